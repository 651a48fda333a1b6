"""Measure time and memory beside the peers, and write the table and plot of docs/performance.md."""

import argparse
import compileall
import json
import os
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

import ldlcc_ref
from benchmarks.speed.measure import Row, table

PARTS = {
    "training": "Training, 1000 epochs",
    "neighbours": "Exact neighbours",
    "threads": "Two threads against one",
    "votes": "Many votes",
    "reading": "Reading",
    "commands": "From a result to a final file",
    "items": "LDLCC on many items",
    "serving": "A saved model",
    "startup": "Starting up",
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with the paper's three sets")
    parser.add_argument("--quick", action="store_true", help="tiny jobs: check answers, not times")
    parser.add_argument("--only", nargs="+", choices=PARTS, help="other parts keep their last rows")
    options = parser.parse_args()
    for library in ("OPENBLAS", "MKL", "OMP"):  # read when NumPy and the peers are first imported
        os.environ[f"{library}_NUM_THREADS"] = "1"
    compileall.compile_dir(Path(ldlcc_ref.__file__).parent, quiet=1)  # as pip did for the peers
    out = Path("results", "speed-quick" if options.quick else "speed")
    out.mkdir(parents=True, exist_ok=True)

    for part in options.only or PARTS:
        rows = list(import_module(f"benchmarks.speed.{part}").measure(options.data, options.quick))
        (out / f"{part}.json").write_text(json.dumps([asdict(row) for row in rows]))
        if rows:
            print(f"{part}: answers agree" if options.quick else table(rows) + "\n", flush=True)

    saved = {
        title: [Row(**row) for row in json.loads(path.read_text())]
        for part, title in PARTS.items()
        if (path := out / f"{part}.json").exists()
    }
    sections = (f"## {title}\n\n{table(rows)}\n" for title, rows in saved.items())
    (out / "tables.md").write_text("\n".join(sections), encoding="utf-8")
    every_row = [row for rows in saved.values() for row in rows]
    import_module("benchmarks.speed.plot").cost_against_size(every_row).savefig(out / "cost.png")
    print(f"wrote tables.md and cost.png to {out}")


if __name__ == "__main__":
    main()
