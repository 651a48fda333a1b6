"""Rerun the paper's experiments, and write tables.md and the pictures."""

import argparse
import sys
from pathlib import Path

from tqdm import tqdm

from benchmarks.paper.fits import Fit, data_set, features_file
from benchmarks.paper.pictures import all_pictures
from benchmarks.paper.plan import SETS, all_fits
from benchmarks.paper.published import published_ece
from benchmarks.paper.scores import Experiment
from benchmarks.paper.store import open_store, run_missing
from benchmarks.paper.tables import all_tables

# Cells before calibration that depend on no seed and no open choice, and how close they must be.
CHECKED = {(name, "mv"): 0.00005 for name in SETS} | {
    ("labelme", aggregator): 0.002 for aggregator in ("iwmv", "mnldp", "lagnn")
}


def main() -> int:
    options = parse_arguments()
    n_seeds, epochs = (2, 10) if options.quick else (10, 1000)
    out = options.out or Path("results", "paper-quick" if options.quick else "paper")
    store, fits = open_store(options.data, epochs, out), all_fits(n_seeds)
    done = len(fits) - len(store.missing(fits))
    print(f"{done} of {len(fits)} fits are already in {store.folder}", file=sys.stderr)
    with tqdm(total=len(fits), initial=done, unit="fit", mininterval=1) as bar:
        run_missing(store, fits, options.processes, lambda _, now, __: bar.update(now - bar.n))

    experiment = Experiment(store, n_seeds)
    sections = [f"## {title}\n\n{table}\n" for title, table in all_tables(experiment).items()]
    heading = f"# Means over {n_seeds} seeds, after {epochs} epochs\n"
    key = "• is significantly better than before calibration, and ∘ significantly worse.\n"
    (out / "tables.md").write_text("\n".join([heading, key, *sections]), encoding="utf-8")
    for name, figure in all_pictures(experiment).items():
        figure.savefig(out / f"paper_{name}.png")
    print(f"wrote tables.md and the pictures to {out}")

    wrong = wrong_answers(experiment)
    for line in wrong:
        print(line, file=sys.stderr)
    return 1 if wrong else 0


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.paper", description=__doc__)
    parser.add_argument("data", type=Path, help=f"a folder that holds {', '.join(SETS)}")
    parser.add_argument("--quick", action="store_true", help="2 seeds of 10 epochs: a check only")
    parser.add_argument("--out", type=Path, help="default: results/paper or results/paper-quick")
    parser.add_argument("--processes", type=int, help="default: one for each core")
    options = parser.parse_args()
    if options.processes is not None and options.processes < 1:
        parser.error("--processes must be at least 1")
    for name in SETS:
        for file in ("votes.csv", "gold.csv", features_file(name)):
            if not (path := options.data / name / file).is_file():
                parser.error(f"{path} is missing; docs/reproduction.md has the layout")
        try:
            data_set(options.data, name)
        except ValueError as error:
            parser.error(str(error))
    return options


def wrong_answers(experiment: Experiment) -> list[str]:
    lines = []
    for (name, aggregator), tolerance in CHECKED.items():
        ours = experiment.scores(Fit(name, aggregator, "none"))["ece"].mean()
        paper = published_ece(name, aggregator, "none")
        if not abs(ours - paper) <= tolerance:
            lines.append(f"{aggregator} on {name} has ECE {ours:.4f}, but the paper has {paper}")
    return lines


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        print("interrupted; the same command resumes", file=sys.stderr)
        sys.exit(130)
