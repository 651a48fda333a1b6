"""A real data set, from its folder of votes.csv, gold.csv and perhaps features.csv."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ldlcc_ref import Votes, encode_features
from ldlcc_ref.formats import read_classes, read_features, read_gold, read_votes


@dataclass(frozen=True, eq=False)
class RealSet:
    votes: Votes
    gold: np.ndarray  # (N,) class indices, -1 where unknown
    features: np.ndarray | None  # (N, M) encoded, not scaled


@cache
def load(data_folder, name, *, nominal="one-hot"):
    """Its classes.txt, if any, gives the class order. Tests share the result, so change nothing."""
    folder = data_folder / name
    order = folder / "classes.txt"
    classes = read_classes(str(order)) if order.exists() else None
    votes = read_votes(folder / "votes.csv", classes=classes, keep_last=True).votes
    known = read_gold(folder / "gold.csv", votes.items, votes.classes).labels
    gold = np.array([votes.classes.index(known[i]) if i in known else -1 for i in votes.items])
    if not (folder / "features.csv").exists():
        return RealSet(votes, gold, None)
    file = read_features(folder / "features.csv", votes.items)
    assert tuple(file.items) == votes.items
    return RealSet(votes, gold, encode_features(file.table, nominal=nominal))
