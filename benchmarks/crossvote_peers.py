"""Other libraries' labels (N,) and confidences (N,), with their default settings."""

import warnings
from pathlib import Path

import numpy as np

from benchmarks.datasets import DataSet
from ldlcc_ref.aggregators.majority import majority_vote
from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.paper.labels import winning_labels
from ldlcc_ref.paper.scaling import standardize
from ldlcc_ref.votes import Votes

NAMES = ("crowd-kit DawidSkene", "cleanlab CROWDLAB")


def answers(data: DataSet, folder: Path) -> dict[str, tuple[Ints, Floats]]:
    """Those of every peer that can run on `data`. They are slow, so `folder` keeps them."""
    folder.mkdir(parents=True, exist_ok=True)
    found = {}
    for name in NAMES if data.features is not None else NAMES[:-1]:
        method = name.split()[1]
        path = folder / f"{data.name}.{method}.npz"
        if not path.exists() and method == "CROWDLAB":
            np.savez(path, *crowdlab(data.votes, data.features))
        elif not path.exists():
            np.savez(path, *dawid_skene(data.votes))
        with np.load(path) as saved:
            found[name] = saved["arr_0"], saved["arr_1"]
    return found


def dawid_skene(votes: Votes) -> tuple[Ints, Floats]:
    import pandas as pd
    from crowdkit.aggregation import DawidSkene

    table = pd.DataFrame({"task": votes.item, "worker": votes.worker, "label": votes.label})
    with warnings.catch_warnings(action="ignore"):
        P = DawidSkene().fit_predict_proba(table).sort_index()
    return P.idxmax(axis=1).to_numpy(int), P.max(axis=1).to_numpy()


def classifier_probabilities(votes: Votes, X: Floats) -> Floats:
    """5-fold logistic regression of the majority's labels on X (N, M). (N, Q)."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    majority = winning_labels(majority_vote(votes))
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    predicted = np.zeros((votes.n_items, votes.n_classes))
    with warnings.catch_warnings(action="ignore"):
        predicted[:, np.unique(majority)] = cross_val_predict(
            LogisticRegression(max_iter=1000),
            standardize(X),
            majority,
            cv=folds,
            method="predict_proba",
        )
    return predicted


def crowdlab(votes: Votes, X: Floats) -> tuple[Ints, Floats]:
    """CROWDLAB over `classifier_probabilities`."""
    from cleanlab.multiannotator import get_label_quality_multiannotator

    wide = np.full((votes.n_items, votes.n_workers), np.nan)
    wide[votes.item, votes.worker] = votes.label
    predicted = classifier_probabilities(votes, X)
    np.random.seed(0)  # noqa: NPY002  # cleanlab draws its last tie-break from the global generator
    with warnings.catch_warnings(action="ignore"):
        found = get_label_quality_multiannotator(wide, predicted, verbose=False)["label_quality"]
    return found["consensus_label"].to_numpy(int), found["consensus_quality_score"].to_numpy()
