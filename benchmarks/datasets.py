"""Real data sets, each a folder with votes.csv, gold.csv and perhaps features.csv."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ldlcc_ref import encode_features
from ldlcc_ref.features import Nominal
from ldlcc_ref.formats import read_classes, read_features, read_gold, read_votes
from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.votes import Votes

PAPER_SETS = ("music", "labelme", "income")
N_SETS = 52  # in the three folders together
# Their classes are grades in order.
ORDERED_SETS = (
    "headlines_crowd",
    "headlines_students",
    "llm_relevance",
    "llm_stars",
    "metaphor",
    "nyt_relevance",
    "politifact",
    "valence",
    "web",
)
# Their workers are language models, not people.
MODEL_LABELLED_SETS = ("llm_exam", "llm_pairs", "llm_relevance", "llm_stars", "llm_word_relations")
# Sets of one study or one crowd, which a fit must leave out together.
_RELATED = (
    ("butterflies", "retina", "characters"),
    ("objects_sketch", "objects_stylized"),
    ("trec", "trec_adaptive"),
    ("rte", "temporal", "valence", "word_sense"),
    ("headlines_crowd", "headlines_students"),
    ("polarity", "polarity_amt"),
    ("llm_stars", "llm_word_relations"),
    ("entities", "trial_words"),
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
    """The name of the first set in this one's family."""
    for related in _RELATED:
        if name in related:
            return related[0]
    return name


def load_all(folders: list[Path]) -> list[DataSet]:
    """Every set in any of the folders, in the order of their names."""
    sets = [load(folder, name) for folder in folders for name in set_names(folder)]
    return sorted(sets, key=lambda data: data.name)


def load(
    data: Path,
    name: str,
    *,
    nominal: Nominal = "one-hot",
    features_file: str = "features.csv",
    declared_classes: bool = True,
) -> DataSet:
    """One set. Its classes.txt, if any, gives the class order unless `declared_classes` is off."""
    folder = data / name
    order = folder / "classes.txt"
    classes = read_classes(str(order)) if declared_classes and order.exists() else None
    # In three sets, some workers answered an item twice.
    votes = read_votes(folder / "votes.csv", classes=classes, keep_last=True).votes
    known = read_gold(folder / "gold.csv", votes.items, votes.classes).labels
    gold = np.array([votes.classes.index(known[i]) if i in known else -1 for i in votes.items])
    if not (folder / features_file).exists():
        return DataSet(name, votes, gold, None)
    file = read_features(folder / features_file, votes.items)
    if file.items != votes.items:
        raise ValueError(f"{folder / features_file} must have one row for each item with votes")
    return DataSet(name, votes, gold, encode_features(file.table, nominal=nominal))
