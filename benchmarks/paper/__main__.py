"""Rerun the paper's experiments, and write tables.md and the pictures."""

import argparse
import sys
from pathlib import Path

from tqdm import tqdm

from benchmarks.paper.contest import contest, contest_fits
from benchmarks.paper.fits import Fit, features_file
from benchmarks.paper.pictures import all_pictures
from benchmarks.paper.plan import AGGREGATORS, SETS, all_fits
from benchmarks.paper.scores import Experiment
from benchmarks.paper.store import Store, open_store, run_missing
from benchmarks.paper.tables import all_tables
from benchmarks.paper.users import find_method
from ldlcc_ref.datasets.published import published_ece

# Cells before calibration that depend on no seed and no open choice, and how close they must be.
CHECKED = {(name, "mv"): 0.00005 for name in SETS} | {
    ("labelme", aggregator): 0.002 for aggregator in ("iwmv", "mnldp", "lagnn")
}
EPOCHS = 1000
KEY = "• is significantly better than before calibration, and ∘ significantly worse.\n"


def main() -> int:
    options = parse_arguments()
    out = options.out or Path("results", "paper-quick" if options.quick else "paper")
    return hold_contest(options, out) if options.method else reproduce(options, out)


def reproduce(options: argparse.Namespace, out: Path) -> int:
    n_seeds, epochs = (2, 10) if options.quick else (10, EPOCHS)
    store = open_store(options.data, epochs, out)
    run(store, all_fits(n_seeds), options.processes)
    experiment = Experiment(store, n_seeds)
    sections = [f"## {title}\n\n{table}\n" for title, table in all_tables(experiment).items()]
    (out / "tables.md").write_text("\n".join([heading(experiment), *sections]), encoding="utf-8")
    for name, figure in all_pictures(experiment).items():
        figure.savefig(out / f"paper_{name}.png")
    print(f"wrote tables.md and the pictures to {out}")

    wrong = wrong_answers(experiment)
    for line in wrong:
        print(line, file=sys.stderr)
    return 1 if wrong else 0


def hold_contest(options: argparse.Namespace, out: Path) -> int:
    """A quick contest has fewer cases, but LDLCC is always trained in full."""
    n_seeds, aggregators = (5, ["mv"]) if options.quick else (10, list(AGGREGATORS))
    store = open_store(options.data, EPOCHS, out)
    fits = contest_fits(options.method, aggregators, n_seeds)
    # We cannot tell whether a user's code has changed, so its fits are never reused.
    store.forget([fit for fit in fits if fit.method == options.method])
    run(store, fits, options.processes)
    experiment = Experiment(store, n_seeds)
    print(heading(experiment), contest(experiment, options.method, aggregators), sep="\n")
    return 0


def run(store: Store, fits: list[Fit], processes: int | None) -> None:
    done = len(fits) - len(store.missing(fits))
    print(f"{done} of {len(fits)} fits are already in {store.folder}", file=sys.stderr)
    with tqdm(total=len(fits), initial=done, unit="fit", mininterval=1) as bar:
        run_missing(store, fits, processes, lambda _, now, __: bar.update(now - bar.n))


def heading(experiment: Experiment) -> str:
    epochs = experiment.store.epochs
    return f"# Means over {experiment.n_seeds} seeds, after {epochs} epochs\n\n{KEY}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.paper", description=__doc__)
    flag = parser.add_argument
    flag("data", type=Path, nargs="?", help="a folder with the sets as CSV (default: fetch them)")
    flag("--method", metavar="MODULE:FUNCTION", help="your calibrator, to set against LDLCC")
    flag("--quick", action="store_true", help="a check only; with --method, majority vote alone")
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
