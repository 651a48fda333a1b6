"""The test accuracy of a model trained on a crowd's labels, on every real set with features."""

import argparse
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from benchmarks.datasets import DataSet, load_all
from benchmarks.markdown import markdown_table
from ldlcc_ref import calibrate, majority_vote, standardize
from ldlcc_ref.paper.checks import Ints
from ldlcc_ref.sklearn import CrowdClassifier

WAYS = (
    "majority's labels",
    "weighted by vote shares",
    "weighted by LDLCC",
    "cross-vote's labels",
    "cross-vote's soft labels",
)
FOLDS = 3


def predictions(data: DataSet, train: Ints, test: Ints, epochs: int) -> list[Ints]:
    """One for each of `WAYS`. No model sees any gold, or the votes on a test item."""
    X = standardize(data.features, like=data.features[train])
    fit = calibrate(X[train], majority_vote(data.votes)[train], epochs=epochs)
    Y = np.full((data.votes.n_items, data.votes.n_workers), np.nan, np.float32)
    Y[data.votes.item, data.votes.worker] = data.votes.label
    models = []
    for confidence in (np.ones(len(train)), fit.raw_confidence, fit.confidence):
        weights = confidence / confidence.mean()  # so that the penalty weighs as much in each
        models.append(LogisticRegression(max_iter=1000).fit(X[train], fit.labels, weights))
    for soft_labels in (False, True):
        model = CrowdClassifier(LogisticRegression(max_iter=1000), soft_labels=soft_labels)
        models.append(model.fit(X[train], fit.labels, votes=Y[train]))
    return [model.predict(X[test]) for model in models]


def accuracies(data: DataSet, epochs: int) -> np.ndarray:
    predicted = np.empty((len(WAYS), data.votes.n_items))
    for train, test in KFold(FOLDS, shuffle=True, random_state=0).split(data.features):
        predicted[:, test] = predictions(data, train, test, epochs)
    return (predicted == data.gold)[:, data.gold >= 0].mean(axis=1)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.classifier", description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="folders of real sets")
    parser.add_argument("--quick", action="store_true", help="3 sets, 10 epochs: a check only")
    options = parser.parse_args()
    sets = [data for data in load_all(options.data) if data.features is not None]
    epochs = 1000
    if options.quick:
        sets, epochs = sorted(sets, key=lambda data: data.features.size)[:3], 10
    scores = np.array([accuracies(data, epochs) for data in sets])
    names = [*(data.name for data in sets), f"mean of {len(sets)}"]
    rows = []
    for name, figures in zip(names, [*scores, scores.mean(axis=0)], strict=True):
        rows.append([name, *(f"{figure:.3f}" for figure in figures)])
    print(markdown_table(["set", *WAYS], rows))
    for way, column in zip(WAYS[1:], scores.T[1:], strict=True):
        better, worse = np.sum(column > scores[:, 0]), np.sum(column < scores[:, 0])
        print(f"{way}: better than the majority's labels on {better} sets, and worse on {worse}")


if __name__ == "__main__":
    main()
