"""Check the review queue against gold, for docs/guarantees.md.

    python -m benchmarks.review DATA [MORE_DATA ...] [--quick]

No method is given the gold that scores it.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.datasets import DataSet, load_all
from benchmarks.markdown import markdown_table
from ldlcc_ref import calibrate, cross_vote, majority_vote, standardize
from ldlcc_ref.downstream import review_queue
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.paper.labels import winning_labels

TARGET = 0.95
BUDGET_SHARE = 0.2
ENOUGH_GOLD = 20  # labels, for an accuracy on gold to be worth stating


def methods(data: DataSet, with_ldlcc: bool) -> Iterator[tuple[str, Ints, Floats, Mask]]:
    """Each method's labels, its confidences, and which of them it doubts."""
    fit = cross_vote(data.votes, data.features)
    P = majority_vote(data.votes)
    yield "cross-vote", fit.labels, fit.confidence, fit.assumed
    yield "vote shares", winning_labels(P), P.max(axis=1), np.zeros(len(P), bool)
    if with_ldlcc and data.features is not None:
        paper = calibrate(standardize(data.features), P)
        yield "LDLCC", paper.labels, paper.confidence, paper.disagrees


def check_queue(data: DataSet, labels: Ints, confidence: Floats, doubted: Mask) -> list[float]:
    """The share accepted, its accuracy (NaN on too little gold), and the errors a budget finds."""
    known = data.gold >= 0
    wrong = labels != data.gold
    accepted = ~review_queue(confidence, target_accuracy=TARGET, doubted=doubted).review
    scored = wrong[accepted & known]
    # Shuffled, so that row order cannot settle equal confidences in a method's favour.
    rows = np.random.default_rng(0).permutation(np.flatnonzero(known))
    order = review_queue(confidence[rows], doubted=doubted[rows]).order
    reviewed = rows[order[: round(BUDGET_SHARE * len(rows))]]
    caught = wrong[reviewed].sum() / max(wrong[rows].sum(), 1)
    accuracy = 1 - scored.mean() if len(scored) >= ENOUGH_GOLD else np.nan
    return [accepted.mean(), accuracy, caught]


def print_queues(sets: list[DataSet], with_ldlcc: bool) -> None:
    checks = {
        (data.name, name): check_queue(data, labels, confidence, doubted)
        for data in sets
        for name, labels, confidence, doubted in methods(data, with_ldlcc)
    }
    described = [data for data in sets if data.features is not None]
    groups = [(f"all {len(sets)}", sets, ["cross-vote", "vote shares"])]
    if described and with_ldlcc:
        names = ["cross-vote", "vote shares", "LDLCC"]
        groups.append((f"{len(described)} with features", described, names))
    rows = []
    for title, group, names in groups:
        for name in names:
            share, accuracy, caught = np.array([checks[data.name, name] for data in group]).T
            accuracy = accuracy[~np.isnan(accuracy)]
            figures = f"{share.mean():.0%}", f"{accuracy.mean():.1%}", f"{accuracy.min():.1%}"
            met = f"{np.sum(accuracy >= TARGET)} of {len(accuracy)}"
            rows.append([title, name, *figures, met, f"{caught.mean():.0%}"])
            if caught.mean() <= BUDGET_SHARE:
                raise SystemExit(f"wrong answer: {name} finds no more errors than a random review")
    header = ["sets", "method", "accepted", "real accuracy", "worst set", "target met"]
    print(markdown_table([*header, f"errors in the first {BUDGET_SHARE:.0%}"], rows))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.review", description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="folders of data sets")
    parser.add_argument("--quick", action="store_true", help="leave out LDLCC")
    options = parser.parse_args()
    sets = load_all(options.data)
    if len(sets) < 2:
        print("skipped: the folders hold fewer than two data sets")
        return
    print_queues(sets, with_ldlcc=not options.quick)


if __name__ == "__main__":
    main()
