"""ldlcc demo."""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ldlcc_ref.aggregators.majority import majority_vote
from ldlcc_ref.cli.flags import at_least
from ldlcc_ref.cli.terminal import progress_bar, say
from ldlcc_ref.crossvote.algorithm import cross_vote
from ldlcc_ref.datasets.published import published_ece
from ldlcc_ref.datasets.sets import PUBLICATIONS, PaperSet, load_paper_set
from ldlcc_ref.delivery import deliver, next_sheet
from ldlcc_ref.formats.writing import write_files
from ldlcc_ref.paper.algorithm import calibrate
from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.paper.metrics import auroc, brier_score, expected_calibration_error
from ldlcc_ref.paper.scaling import standardize
from ldlcc_ref.simulation import SimulatedJob, simulate_job

_SCORES = {
    "accuracy": lambda _, right: right.mean(),
    "mean confidence": lambda confidence, _: confidence.mean(),
    "ECE (lower is better)": expected_calibration_error,
    "Brier score (lower is better)": brier_score,
    "AUROC (higher is better)": auroc,
}


@dataclass(frozen=True, eq=False)
class Comparison:
    by_method: dict[str, tuple[Ints, Floats]]  # labels (N,), and the confidence in them (N,)
    accuracy_range: tuple[float, float]  # cross-vote's


def add_flags(parser: ArgumentParser) -> None:
    flag = parser.add_argument
    flag("data_set", nargs="?", choices=PUBLICATIONS, help="a set of the paper's, to download once")
    flag("--seed", type=at_least(0), default=0, metavar="N", help="default: 0")
    flag("--save", metavar="FOLDER", help="write the job's files to this new folder")


def demo(options: Namespace) -> None:
    """Take a simulated job from votes to a guarantee, or rerun one of the paper's sets."""
    name = options.data_set
    job = load_paper_set(name) if name else simulate_job(seed=options.seed)
    if options.save is not None:
        save_job(job, Path(options.save))
        say(f"wrote votes.csv, features.csv, gold.csv and items.csv to {options.save}")
    print(_introduction(job, name), flush=True)

    comparison = compare_methods(job, options.seed)
    print(f"\n{'':29}" + "".join(f"{method:>13}" for method in comparison.by_method))
    for title, score in _SCORES.items():
        pairs = comparison.by_method.values()
        print(_row(title, [score(confidence, labels == job.truth) for labels, confidence in pairs]))
    if name:
        published = [published_ece(name, "mv", method) for method in ("none", "ldlcc")]
        print(_row("ECE in the paper", [ece for ece in published if ece is not None]))

    low, high = comparison.accuracy_range
    print(
        "\nLDLCC, the paper's method, keeps the majority's labels; cross-vote, ours, picks its own."
    )
    print(
        f"Neither saw the truth. Cross-vote's 90% range for its accuracy: {low:.3f} to {high:.3f}."
    )
    if name:
        print("Another --seed can move LDLCC's ECE by .01 or more; see docs/reproduction.md.")
    else:
        print(
            "\nThen a simulated expert audits cross-vote's labels, and reviews the doubtful ones:"
        )
        print(_audit(job, *comparison.by_method["cross-vote"]))
        print("\nNext: ldlcc demo --save job, then ldlcc label job/votes.csv -o result.csv")


def compare_methods(job: SimulatedJob | PaperSet, seed: int) -> Comparison:
    """What vote shares, LDLCC at the paper's settings, and cross-vote make of one job."""
    X = job.features.astype(np.float64)  # as a CSV is read, so the saved job gives these figures
    with progress_bar() as progress:
        paper = calibrate(standardize(X), majority_vote(job.votes), seed=seed, progress=progress)
    ours = cross_vote(job.votes, X, seed=seed)
    by_method = {
        "vote shares": (paper.labels, paper.raw_confidence),
        "LDLCC": (paper.labels, paper.confidence),
        "cross-vote": (ours.labels, ours.confidence),
    }
    return Comparison(by_method, ours.accuracy_range)


def save_job(job: SimulatedJob | PaperSet, folder: Path) -> None:
    """Write the votes, the features, the true labels, and a stand-in for each item's text."""
    is_empty_folder = folder.is_dir() and not any(folder.iterdir())
    if folder.exists() and not is_empty_folder:
        raise ValueError(f"{folder} already exists; give --save a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    votes = job.votes
    features = {f"x{m}": column for m, column in enumerate(job.features.T)}
    tables: dict[str, dict[str, Any]] = {
        "votes.csv": {
            "item": np.take(votes.items, votes.item).tolist(),
            "worker": np.take(votes.workers, votes.worker).tolist(),
            "label": np.take(votes.classes, votes.label).tolist(),
        },
        "features.csv": {"item": votes.items, **features},
        "gold.csv": {"item": votes.items, "label": np.take(votes.classes, job.truth).tolist()},
        "items.csv": {"item": votes.items, "text": [f"The text of {i}" for i in votes.items]},
    }
    write_files([(folder / name, columns) for name, columns in tables.items()], inputs=())


def _introduction(job: SimulatedJob | PaperSet, name: str | None) -> str:
    votes = job.votes
    size = (
        f"{len(votes):,} votes by {votes.n_workers} workers on {votes.n_items:,} items in "
        f"{votes.n_classes} classes"
    )
    if name:
        return f"{PUBLICATIONS[name].title}: {size}.\nCollected by {PUBLICATIONS[name].credit}."
    return (
        f"A simulated job: {size}.\n"
        "It imitates LabelMe, the set on which LDLCC helps most. On most public sets, LDLCC does "
        "not help."
    )


def _row(title: str, figures: list[float]) -> str:
    return f"{title:29}" + "".join(f"{figure:13.4f}" for figure in figures)


def _audit(job: SimulatedJob | PaperSet, labels: Ints, confidence: Floats) -> str:
    """The statement of `ldlcc deliver`, once every sheet is answered with the true labels."""
    result = {"item": range(len(labels)), "label": labels, "confidence": confidence}
    answered: list[dict[str, Any]] = []
    while (sheet := next_sheet(result, answered)).columns["item"]:
        answered.append({**sheet.columns, "answer": job.truth[sheet.columns["item"]]})
    return deliver(result, answered).statement
