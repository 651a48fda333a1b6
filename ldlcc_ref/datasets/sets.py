"""Music, LabelMe and Income, read from the files that the paper's group published."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ldlcc_ref.datasets.archives import fetch, unpack
from ldlcc_ref.features import Nominal
from ldlcc_ref.formats.features import encode_features, read_features
from ldlcc_ref.formats.gold import read_gold
from ldlcc_ref.formats.votes import read_votes
from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.votes import Votes


@dataclass(frozen=True)
class Publication:
    title: str
    credit: str  # who collected the votes
    archive: str
    files: list[str]  # how the names of its members end


PUBLICATIONS = {
    "music": Publication(
        "Music",
        "Rodrigues, Pereira and Ribeiro 2013",
        "WSLC.zip",
        [f"dataset/real/music_genre.{kind}" for kind in ("response.txt", "arffx", "gold.txt")],
    ),
    "labelme": Publication(
        "LabelMe",
        "Rodrigues et al. 2017",
        "DCTNC.rar",
        [f"datasets/labelme/labelme.{kind}" for kind in ("answers.txt", "csv")],
    ),
    "income": Publication(
        "Income",
        "the CEKA project (Zhang et al. 2015)",
        "Code and Datasets.zip",
        [
            f"dataset/real-world/income/income94L10.{kind}"
            for kind in ("response.txt", "arff", "gold.txt")
        ],
    ),
}


@dataclass(frozen=True, eq=False)
class PaperSet:
    votes: Votes
    features: Floats  # (N, M) encoded, not scaled
    truth: Ints  # (N,) the gold labels, as class indices


def load_paper_set(name: str, nominal: Nominal = "codes") -> PaperSet:
    """One of `PUBLICATIONS`, fetched if need be. The paper codes categories as numbers."""
    publication = PUBLICATIONS[name]
    archive = fetch(publication.archive)
    with TemporaryDirectory() as folder:
        paths = unpack(archive, publication.files, Path(folder))
        if name == "labelme":
            return _read_matrix_set(*paths)
        votes, features, gold = paths
        return _read_ceka_set(votes, features, gold, nominal)


def _read_ceka_set(responses: Path, arff: Path, gold: Path, nominal: Nominal) -> PaperSet:
    votes = read_votes(responses, format="ceka").votes
    features = encode_features(read_features(arff, votes.items).table, nominal=nominal)
    truth = read_gold(gold, votes.items, votes.classes).labels
    return PaperSet(votes, features, np.array([votes.classes.index(truth[i]) for i in votes.items]))


def _read_matrix_set(answers: Path, table: Path) -> PaperSet:
    """Both files have a row for each item, and no ids. The table's last column is the class."""
    grid = np.loadtxt(answers, dtype=np.intp)
    item, worker = np.nonzero(grid >= 0)  # some columns hold no vote, and are no worker
    votes = Votes.from_columns(item, worker, grid[item, worker])
    rows = np.loadtxt(table, delimiter=",", skiprows=1)
    return PaperSet(votes, rows[:, :-1], rows[:, -1].astype(np.intp))
