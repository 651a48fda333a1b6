"""Real data sets, each a folder with votes.csv, gold.csv and perhaps features.csv."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ldlcc_ref.features import encode_features
from ldlcc_ref.formats import read_classes, read_features, read_gold, read_votes
from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.votes import Votes

PAPER_SETS = ("music", "labelme", "income")
ORDERED_SETS = ("llm_relevance", "metaphor", "valence", "web")  # their classes are grades in order
# Sets of one study or one crowd, which a fit must leave out together.
_RELATED = (
    ("butterflies", "retina", "characters"),
    ("objects_sketch", "objects_stylized"),
    ("trec", "trec_adaptive"),
    ("rte", "valence", "word_sense"),
    ("weather_amt", "weather_cf"),
)


@dataclass(frozen=True, eq=False)
class DataSet:
    name: str
    votes: Votes
    gold: Ints  # (N,) class indices, -1 where unknown
    features: Floats | None  # (N, M) encoded, not scaled


def set_names(data: Path) -> list[str]:
    return sorted(path.parent.name for path in data.glob("*/votes.csv"))


def family(name: str) -> str:
    return next((related[0] for related in _RELATED if name in related), name)


def load_all(folders: list[Path]) -> list[DataSet]:
    sets = [load(folder, name) for folder in folders for name in set_names(folder)]
    return sorted(sets, key=lambda data: data.name)


def load(
    data: Path,
    name: str,
    *,
    nominal: str = "one-hot",
    features_file: str = "features.csv",
    declared_classes: bool = True,
) -> DataSet:
    """One set. Its classes.txt, if any, gives the class order unless `declared_classes` is off."""
    folder = data / name
    order = folder / "classes.txt"
    classes = read_classes(str(order)) if declared_classes and order.exists() else None
    votes = read_votes(folder / "votes.csv", classes=classes).votes
    known = read_gold(folder / "gold.csv", votes.items, votes.classes).labels
    gold = np.array([votes.classes.index(known[i]) if i in known else -1 for i in votes.items])
    if not (folder / features_file).exists():
        return DataSet(name, votes, gold, None)
    file = read_features(folder / features_file, votes.items)
    if file.items != votes.items:
        raise ValueError(f"{folder / features_file} must have one row for each item with votes")
    return DataSet(name, votes, gold, encode_features(file.table, nominal=nominal))
