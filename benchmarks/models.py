"""A saved model on items that it never saw, against a fit on everything.

python -m benchmarks.models DATA [MORE_DATA] [--ldlcc]
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.datasets import DataSet, load_all
from benchmarks.markdown import markdown_table
from ldlcc_ref import brier_score, label_items, load_model
from ldlcc_ref.paper.checks import Mask
from ldlcc_ref.votes import only_items

METHODS = {"cross-vote": {}, "LDLCC": {"aggregator": "mv", "method": "ldlcc"}}
FEWEST_ITEMS, TOLERANCE = 1000, 0.01


def part_of(data: DataSet, rows: Mask) -> tuple[Any, Any]:
    return only_items(data.votes, rows), None if data.features is None else data.features[rows]


def apply_saved(path: Path, votes: Any, features: Any) -> dict[str, Any]:
    return load_model(path).label_items(votes, features).columns


def scores(data: DataSet, rows: Mask, labels: Any, confidence: Any) -> list[float]:
    known = data.gold[rows] >= 0
    right = (np.array(labels) == np.array(data.votes.classes)[data.gold[rows]])[known]
    return [right.mean(), brier_score(confidence[known], right)]


def compare(data: DataSet, options: dict[str, Any], elsewhere: ProcessPoolExecutor) -> list[float]:
    """Accuracy and Brier score on a random fifth: the whole fit's, then the model's."""
    n_items = data.votes.n_items
    new = np.random.default_rng(0).permutation(n_items) < n_items // 5
    whole = label_items(data.votes, data.features, **options).columns
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "job.npz")
        label_items(*part_of(data, ~new), **options).model.save(path)
        applied = elsewhere.submit(apply_saved, path, *part_of(data, new)).result()
    fitted = scores(data, new, np.array(whole["label"])[new], whole["confidence"][new])
    return fitted + scores(data, new, applied["label"], applied["confidence"])


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.models", description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="folders of data sets")
    parser.add_argument("--ldlcc", action="store_true", help="LDLCC too, which takes longer")
    flags = parser.parse_args()
    sets = [d for d in load_all(flags.data) if d.votes.n_items >= FEWEST_ITEMS]
    rows, gaps = [], []
    with ProcessPoolExecutor(1, get_context("spawn")) as elsewhere:
        for name, options in METHODS.items():
            usable = [data for data in sets if data.features is not None or not options]
            if usable and (flags.ldlcc or not options):
                means = np.mean([compare(data, options, elsewhere) for data in usable], axis=0)
                rows.append([name, str(len(usable)), *(f"{x:.3f}" for x in means[[0, 2, 1, 3]])])
                gaps += [means[0] - means[2], means[3] - means[1]]
    if not rows:
        print(f"skipped: no data set has {FEWEST_ITEMS:,} items")
        return
    header = ["accuracy, whole fit", "accuracy, model", "Brier, whole fit", "Brier, model"]
    print(markdown_table(["method", "sets", *header], rows))
    if max(gaps[:2]) > TOLERANCE:
        raise SystemExit("wrong answer: cross-vote's model is worse than a fit on everything")


if __name__ == "__main__":
    main()
