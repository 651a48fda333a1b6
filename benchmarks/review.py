"""Check the review queue and the worker table against gold, for docs/guarantees.md.

    python -m benchmarks.review DATA [MORE_DATA ...]

No method is given the gold that scores it.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.crossvote_fit import held_out
from benchmarks.datasets import DataSet, load_all, set_names
from benchmarks.markdown import markdown_table
from ldlcc_ref import CrossVote, calibrate, majority_vote, standardize
from ldlcc_ref.downstream import review_queue, worker_table
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.paper.labels import winning_labels

TARGET = 0.95
BUDGET_SHARE = 0.2
ENOUGH_GOLD = 20  # labels or votes, for an accuracy on gold to be worth stating


def methods(data: DataSet, fit: CrossVote) -> Iterator[tuple[str, Ints, Floats, Mask]]:
    """Each method's labels, its confidences, and which of them it doubts."""
    P = majority_vote(data.votes)
    yield "cross-vote", fit.labels, fit.confidence, fit.assumed
    yield "vote shares", winning_labels(P), P.max(axis=1), np.zeros(len(P), bool)
    if data.features is not None:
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


def print_queues(sets: list[DataSet]) -> None:
    fits = held_out(sets)
    checks = {
        (data.name, name): check_queue(data, *result)
        for data in sets
        for name, *result in methods(data, fits[data.name])
    }
    described = [data for data in sets if data.features is not None]
    groups = [(f"all {len(sets)}", sets, ["cross-vote", "vote shares"])]
    if described:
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
    print(markdown_table([*header, f"errors in the first {BUDGET_SHARE:.0%}"], rows), end="\n\n")


def check_workers(data: DataSet) -> Floats:
    """Mean error, mean absolute error, coverage, mean width and correlation; NaN if too few."""
    votes = data.votes
    table = worker_table(votes)
    gold = data.gold[votes.item]
    on_gold = np.bincount(votes.worker, gold >= 0, votes.n_workers)
    used = on_gold >= ENOUGH_GOLD
    if used.sum() < 3:
        return np.full(5, np.nan)
    real = np.bincount(votes.worker, votes.label == gold, votes.n_workers)[used] / on_gold[used]
    estimate = table.accuracy[used]
    low = table.low[used]
    high = table.high[used]
    means = estimate - real, abs(estimate - real), (low <= real) & (real <= high), high - low
    return np.append(np.mean(means, axis=1), np.corrcoef(estimate, real)[0, 1])


def print_workers(sets: list[DataSet], folders: list[Path]) -> None:
    figures = {data.name: check_workers(data) for data in sets}
    rows = []
    for folder in folders:
        names = [name for name in set_names(folder) if not np.isnan(figures[name]).any()]
        bias, error, covered, width, correlation = np.mean([figures[n] for n in names], axis=0)
        cells = f"{bias:+.3f}", f"{error:.3f}", f"{correlation:.2f}", f"{covered:.0%}"
        rows.append([folder.name, str(len(names)), *cells, f"{width:.2f}"])
        poor = [name for name in names if figures[name][2] < 0.5]
        if poor:
            print(f"The intervals cover under half of the workers on {', '.join(poor)}.\n")
        if error > 0.15 or correlation < 0.5:
            raise SystemExit("wrong answer: the worker table is far from the accuracy on gold")
    header = ["folder", "sets", "bias", "mean error", "correlation", "covered", "width"]
    print(markdown_table(header, rows))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.review", description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="folders of data sets")
    folders = parser.parse_args().data
    sets = load_all(folders)
    if len(sets) < 2:
        print("skipped: the folders hold fewer than two data sets")
        return
    print_queues(sets)
    print_workers(sets, folders)


if __name__ == "__main__":
    main()
