"""A saved model on items that it never saw, against a fit on everything and the vote shares.

python -m benchmarks.models DATA [MORE_DATA ...] [--ldlcc]
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.datasets import DataSet, load_all
from benchmarks.markdown import markdown_table
from ldlcc_ref import brier_score, label_items, load_model
from ldlcc_ref.paper.checks import Mask
from ldlcc_ref.votes import only_items

PAPER = {"aggregator": "mv", "method": "ldlcc"}
FEWEST_ITEMS = 1000  # for cross-vote
MOST_ITEMS = 6000  # for LDLCC
TOLERANCE = 0.01
WAYS = ("vote shares", "whole fit", "model")


def part_of(data: DataSet, rows: Mask) -> tuple[Any, Any]:
    return only_items(data.votes, rows), None if data.features is None else data.features[rows]


def scores(data: DataSet, rows: Mask, labels: Any, confidence: Any) -> list[float]:
    gold = data.gold[rows]
    right = np.array(labels) == np.array(data.votes.classes)[gold]
    known = gold >= 0
    return [right[known].mean(), brier_score(confidence[known], right[known])]


def held_out(data: DataSet) -> Mask:
    """A random fifth of the items with gold, and of the others."""
    rng = np.random.default_rng(0)
    new = np.zeros(data.votes.n_items, bool)
    for items in np.flatnonzero(data.gold >= 0), np.flatnonzero(data.gold < 0):
        new[rng.permutation(items)[: len(items) // 5]] = True
    return new


def compare(data: DataSet, options: dict[str, Any]) -> np.ndarray:
    """Accuracy and Brier score on the held-out items, for each of WAYS. (3, 2)."""
    new = held_out(data)
    rows = []
    shares = label_items(data.votes, aggregator="mv", method="none")
    for result in shares, label_items(data.votes, data.features, **options):
        labels = np.array(result.columns["label"])
        rows.append(scores(data, new, labels[new], result.confidence[new]))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "job.npz")
        label_items(*part_of(data, ~new), **options).model.save(path)
        applied = load_model(path).label_items(*part_of(data, new)).columns
    rows.append(scores(data, new, applied["label"], applied["confidence"]))
    return np.array(rows)


def table_row(method: str, figures: np.ndarray) -> list[str]:
    """`figures` is (sets, 3, 2)."""
    brier = figures[:, :, 1]
    worst = (brier[:, 2] - brier[:, 0]).max()
    means = [f"{mean:.3f}" for mean in figures.mean(axis=0).T.ravel()]
    return [method, str(len(figures)), *means, f"{worst:+.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.models", description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="folders of data sets")
    parser.add_argument("--ldlcc", action="store_true", help="LDLCC too, which takes longer")
    flags = parser.parse_args()
    sets = load_all(flags.data)
    large = [data for data in sets if data.votes.n_items >= FEWEST_ITEMS]
    described = [d for d in sets if d.features is not None and d.votes.n_items <= MOST_ITEMS]

    figures = {}
    if large:
        figures["cross-vote"] = np.array([compare(data, {}) for data in large])
    if described and flags.ldlcc:
        figures["LDLCC"] = np.array([compare(data, PAPER) for data in described])
    if not figures:
        print(f"skipped: no data set has {FEWEST_ITEMS:,} items")
        return
    header = [f"{score}, {way}" for score in ("accuracy", "Brier") for way in WAYS]
    rows = [table_row(method, found) for method, found in figures.items()]
    print(markdown_table(["method", "sets", *header, "worst set, model less shares"], rows))

    if "cross-vote" in figures:
        _, whole, model = figures["cross-vote"].mean(axis=0)
        if max(whole[0] - model[0], model[1] - whole[1]) > TOLERANCE:
            raise SystemExit("wrong answer: cross-vote's model is worse than a fit on everything")
    if "LDLCC" in figures:
        shares, _, model = figures["LDLCC"].mean(axis=0)
        if model[1] > shares[1]:
            raise SystemExit("wrong answer: LDLCC's model is worse than the vote shares")


if __name__ == "__main__":
    main()
