"""Rerun the paper's experiments, and write tables.md and the pictures."""

import argparse
import sys
from pathlib import Path

from tqdm import tqdm

from benchmarks.paper.fits import Fit, features_file
from benchmarks.paper.pictures import all_pictures
from benchmarks.paper.plan import SETS, all_fits, users_fits
from benchmarks.paper.scores import Experiment
from benchmarks.paper.store import open_store, run_missing
from benchmarks.paper.tables import all_tables, users_method
from benchmarks.paper.users import find_method
from ldlcc_ref.datasets.published import published_ece

# Cells before calibration that depend on no seed and no open choice, and how close they must be.
CHECKED = {(name, "mv"): 0.00005 for name in SETS} | {
    ("labelme", aggregator): 0.002 for aggregator in ("iwmv", "mnldp", "lagnn")
}
KEY = "• is significantly better than before calibration, and ∘ significantly worse.\n"


def main() -> int:
    options = parse_arguments()
    n_seeds, epochs = (2, 10) if options.quick else (10, 1000)
    out = options.out or Path("results", "paper-quick" if options.quick else "paper")
    store = open_store(options.data, epochs, out)
    fits = all_fits(n_seeds)
    if options.method:
        fits = users_fits(n_seeds, options.method)
        # We cannot tell whether a user's code has changed, so its fits are never reused.
        store.forget([fit for fit in fits if fit.method == options.method])
    done = len(fits) - len(store.missing(fits))
    print(f"{done} of {len(fits)} fits are already in {store.folder}", file=sys.stderr)
    with tqdm(total=len(fits), initial=done, unit="fit", mininterval=1) as bar:
        run_missing(store, fits, options.processes, lambda _, now, __: bar.update(now - bar.n))

    experiment = Experiment(store, n_seeds)
    heading = f"# Means over {n_seeds} seeds, after {epochs} epochs\n"
    if options.method:
        print(heading, KEY, users_method(experiment, options.method), sep="\n")
    else:
        write_results(experiment, heading, out)
    wrong = wrong_answers(experiment)
    for line in wrong:
        print(line, file=sys.stderr)
    return 1 if wrong else 0


def write_results(experiment: Experiment, heading: str, out: Path) -> None:
    sections = [f"## {title}\n\n{table}\n" for title, table in all_tables(experiment).items()]
    (out / "tables.md").write_text("\n".join([heading, KEY, *sections]), encoding="utf-8")
    for name, figure in all_pictures(experiment).items():
        figure.savefig(out / f"paper_{name}.png")
    print(f"wrote tables.md and the pictures to {out}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.paper", description=__doc__)
    flag = parser.add_argument
    flag("data", type=Path, nargs="?", help="a folder with the sets as CSV (default: fetch them)")
    flag("--method", metavar="MODULE:FUNCTION", help="your calibrator, to put beside Table 1")
    flag("--quick", action="store_true", help="2 seeds of 10 epochs: a check only")
    flag("--out", type=Path, help="default: results/paper or results/paper-quick")
    flag("--processes", type=int, help="default: one for each core")
    options = parser.parse_args()
    if options.processes is not None and options.processes < 1:
        parser.error("--processes must be at least 1")
    if options.method:
        find_method(options.method)
    if options.data is not None:
        check_folder(options.data)
    return options


def check_folder(data: Path) -> None:
    for name in SETS:
        for file in ("votes.csv", "gold.csv", features_file(name)):
            path = data / name / file
            if not path.is_file():
                raise ValueError(f"{path} is missing; leave out the folder to fetch the sets")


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
    except (ValueError, ImportError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        print("interrupted; the same command resumes", file=sys.stderr)
        sys.exit(130)
