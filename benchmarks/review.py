"""Check the review queue's expected errors, and the worker table, against gold.

    python -m benchmarks.review DATA [--quick]

Prints the tables of docs/review.md. No method is given the gold that scores it.
"""

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks import crossvote_fit
from benchmarks.datasets import DataSet, family, load, set_names
from benchmarks.markdown import markdown_table
from ldlcc_ref.aggregators.majority import majority_vote
from ldlcc_ref.checks import Floats, Ints, Mask
from ldlcc_ref.core.algorithm import calibrate
from ldlcc_ref.core.labels import label_entries, winning_labels
from ldlcc_ref.downstream import workers
from ldlcc_ref.downstream.agreement import krippendorff_alpha
from ldlcc_ref.downstream.review import review_queue
from ldlcc_ref.features import standardize

QUICK_SETS = ("bluebirds", "music", "rte")
TARGET = 0.95
BUDGET_SHARE = 0.2
ENOUGH_GOLD = 20  # labels or votes, for an accuracy on gold to be worth stating
CROWD_WORTHS = (20, 30, 40, 50, 70, 100)


@dataclass(frozen=True)
class Errors:
    """The items of one part of a queue that have gold."""

    count: int
    expected: float
    real: int

    @property
    def accuracy(self) -> float | None:
        return 1 - self.real / self.count if self.count >= ENOUGH_GOLD else None


@dataclass(frozen=True)
class QueueCheck:
    name: str
    method: str
    has_features: bool
    share_accepted: float
    accepted: Errors
    reviewed: Errors
    caught: float  # the share of all errors that a fixed budget finds


def held_out_cross_vote(sets: list[DataSet]) -> dict[str, Floats]:
    """Each set's distributions (N, Q), with blend weights fitted to the other sets' gold."""
    return {name: found.distribution for name, found in crossvote_fit.held_out(sets).items()}


def confidences(data: DataSet, labels: Ints, cross_voted: Floats) -> dict[str, Floats]:
    P = majority_vote(data.votes)
    found = {"cross-vote": label_entries(cross_voted, labels)}
    if data.features is not None:
        found["LDLCC"] = calibrate(standardize(data.features), P).confidence
    return found | {"vote shares": label_entries(P, labels)}


def check_queue(data: DataSet, method: str, labels: Ints, confidence: Floats) -> QueueCheck:
    known = data.gold >= 0
    wrong = known & (labels != data.gold)

    def errors(part: Mask) -> Errors:
        scored = part & known
        return Errors(scored.sum(), np.sum(1 - confidence[scored]), wrong[scored].sum())

    review = review_queue(confidence, target_accuracy=TARGET).review
    # Shuffled, so that row order cannot settle equal confidences in a method's favour.
    rows = np.random.default_rng(0).permutation(np.flatnonzero(known))
    spent = review_queue(confidence[rows], budget=round(BUDGET_SHARE * len(rows))).review
    return QueueCheck(
        name=data.name,
        method=method,
        has_features=data.features is not None,
        share_accepted=1 - review.mean(),
        accepted=errors(~review),
        reviewed=errors(review),
        caught=wrong[rows][spent].sum() / wrong.sum(),
    )


def print_queue_summary(checks: list[QueueCheck]) -> None:
    groups = [("cross-vote", False), ("vote shares", False)]
    groups += [("cross-vote", True), ("LDLCC", True), ("vote shares", True)]
    rows = []
    for method, need_features in groups:
        group = [c for c in checks if c.method == method and c.has_features >= need_features]
        accuracy = [c.accepted.accuracy for c in group if c.accepted.accuracy is not None]
        if accuracy:
            rows.append(
                [
                    f"{len(group)} with features" if need_features else f"all {len(group)}",
                    method,
                    f"{np.mean([c.share_accepted for c in group]):.0%}",
                    f"{np.mean(accuracy):.1%}",
                    f"{min(accuracy):.1%}",
                    f"{sum(a >= TARGET for a in accuracy)} of {len(accuracy)}",
                    f"{np.mean([c.caught for c in group]):.0%}",
                ]
            )
    header = ["sets", "confidence", "accepted", "real accuracy", "worst set", "target met"]
    print_table([*header, f"errors in the first {BUDGET_SHARE:.0%}"], rows)


def print_queues(checks: list[QueueCheck]) -> None:
    header = ["set", "confidence", "accepted", "real accuracy"]
    header += ["accepted: expected / real errors", "reviewed: expected / real errors"]
    rows = (
        [
            c.name,
            c.method,
            f"{c.share_accepted:.0%}",
            "-" if c.accepted.accuracy is None else f"{c.accepted.accuracy:.1%}",
            *(f"{part.expected:.0f} / {part.real}" for part in (c.accepted, c.reviewed)),
        ]
        for c in checks
    )
    print_table(header, rows)


def check_workers(data: DataSet, crowd_worth: float) -> Floats:
    """Workers compared, mean error, mean absolute error, correlation, coverage, mean width."""
    votes = data.votes
    with mock.patch.object(workers, "_CROWD_WORTH", crowd_worth):
        table = workers.worker_table(votes)
    gold = data.gold[votes.item]
    on_gold = np.bincount(votes.worker, gold >= 0, votes.n_workers)
    used = on_gold >= ENOUGH_GOLD
    real = np.bincount(votes.worker, votes.label == gold, votes.n_workers)[used] / on_gold[used]
    estimate, low, high = table.accuracy[used], table.low[used], table.high[used]
    means = estimate - real, abs(estimate - real), (low <= real) & (real <= high), high - low
    bias, error, coverage, width = np.mean(means, axis=1)
    return np.array([used.sum(), bias, error, np.corrcoef(estimate, real)[0, 1], coverage, width])


def print_workers(sets: list[DataSet]) -> Floats:
    """Each set's intervals use the largest crowd worth that covers 95% on the other tasks."""
    figures = np.array([[check_workers(data, worth) for worth in CROWD_WORTHS] for data in sets])
    tasks = np.array([family(data.name) for data in sets])

    def choice(among: Mask) -> int:
        return int(np.flatnonzero(figures[among, :, 4].mean(axis=0) >= 0.95).max(initial=0))

    def cells(row: Floats) -> list[str]:
        return [
            f"{row[1]:+.3f}",
            f"{row[2]:.3f}",
            f"{row[3]:.2f}",
            f"{row[4]:.0%}",
            f"{row[5]:.2f}",
        ]

    held_out = np.array([figures[i, choice(tasks != task)] for i, task in enumerate(tasks)])
    rows = [
        [data.name, f"{krippendorff_alpha(data.votes):.2f}", f"{row[0]:.0f}", *cells(row)]
        for data, row in zip(sets, held_out, strict=True)
    ]
    header = ["set", "alpha", "workers", "bias", "mean error", "correlation", "covered", "width"]
    print_table(header, [*rows, ["**mean**", "", "", *cells(held_out.mean(axis=0))]])
    print(f"Crowd worth chosen on all these sets: {CROWD_WORTHS[choice(tasks != '')]}.")
    return held_out.mean(axis=0)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(markdown_table(header, rows), end="\n\n")


def main() -> None:
    parser = argparse.ArgumentParser(description="Check the review queue and the worker table.")
    parser.add_argument("data", type=Path, help="a folder with one folder per data set")
    parser.add_argument("--quick", action="store_true", help="three sets; fail on wrong answers")
    options = parser.parse_args()
    names = [name for name in set_names(options.data) if name in QUICK_SETS or not options.quick]
    if len(names) < 2:
        print(f"skipped: {options.data} holds fewer than two of the data sets")
        return
    sets = [load(options.data, name) for name in names]

    checks, cross_voted = [], held_out_cross_vote(sets)
    for data in sets:
        labels = winning_labels(majority_vote(data.votes))
        for method, confidence in confidences(data, labels, cross_voted[data.name]).items():
            checks.append(check_queue(data, method, labels, confidence))
    print_queue_summary(checks)
    print_queues(checks)
    _, _, error, _, coverage, _ = print_workers(sets)

    if options.quick and min(check.caught for check in checks) <= BUDGET_SHARE:
        raise SystemExit("wrong answer: a review queue finds no more errors than a random one")
    if options.quick and (error > 0.08 or coverage < 0.9):
        raise SystemExit("wrong answer: the worker table is far from the workers' accuracy on gold")


if __name__ == "__main__":
    main()
