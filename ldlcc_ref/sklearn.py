"""A scikit-learn classifier that learns from a crowd's votes."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from ldlcc_ref.aggregators.majority import majority_vote
from ldlcc_ref.crossvote.algorithm import cross_vote
from ldlcc_ref.extras import import_extra
from ldlcc_ref.names import is_missing
from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.paper.labels import winning_labels
from ldlcc_ref.votes import Votes

import_extra("sklearn", "sklearn", "CrowdClassifier")

from sklearn.base import BaseEstimator, ClassifierMixin, clone  # noqa: E402
from sklearn.pipeline import Pipeline  # noqa: E402
from sklearn.utils import _safe_indexing, check_consistent_length, get_tags, indexable  # noqa: E402
from sklearn.utils.metaestimators import available_if  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import check_is_fitted, has_fit_parameter  # noqa: E402

__all__ = ["CrowdClassifier"]

_LEAST_WEIGHT = 0.01  # lighter rows are dropped, so that many classes do not multiply the work


class CrowdClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Trains a classifier on cross-vote's soft labels, which rest on the votes alone.

    Each item is given once for each likely class, with that class's chance as its sample weight.
    A classifier that takes no sample weights gets each item once, with its likeliest class.
    In cross-validation pass a splitter, such as `cv=KFold(5)`: scikit-learn cannot stratify votes.

    classifier: any scikit-learn classifier, or a Pipeline that ends in one.
    missing: values that mean no vote, beside None, NaN and "". Votes of -1 beside votes of 0 are
        refused until this is `[-1]`, or `[]` if -1 is a class.

    >>> from sklearn.linear_model import LogisticRegression
    >>> X = [[0], [1], [8], [9]]
    >>> Y = [["cat", "cat", None], ["cat", "cat", "dog"], [None, "dog", "dog"], ["dog"] * 3]
    >>> CrowdClassifier(LogisticRegression()).fit(X, Y).predict([[0], [9]]).tolist()
    ['cat', 'dog']
    """

    def __init__(self, classifier: Any, *, missing: Sequence[Any] | None = None) -> None:
        self.classifier = classifier
        self.missing = missing

    def fit(self, X: Any, y: Any) -> Self:
        """`y` is (items, workers), with blanks where nobody voted, or one label for each item."""
        item, worker, answers = _filled_cells(X, y, self.missing)
        check_classification_targets(answers)
        classes, label = np.unique(answers, return_inverse=True)
        voted = np.unique(item)
        P = _soft_labels(Votes.from_columns(item, worker, label))

        weight_argument = _weight_argument(self.classifier)
        is_used = np.arange(len(classes)) == winning_labels(P)[:, None]
        if weight_argument is not None:
            is_used |= P >= _LEAST_WEIGHT
        rows, columns = np.nonzero(is_used)
        weights = {} if weight_argument is None else {weight_argument: P[rows, columns]}
        repeated = _safe_indexing(indexable(X)[0], voted[rows])
        self.classifier_ = clone(self.classifier).fit(repeated, classes[columns], **weights)
        self.classes_ = self.classifier_.classes_
        return self

    def predict(self, X: Any) -> Any:
        check_is_fitted(self)
        return self.classifier_.predict(X)

    @available_if(lambda self: hasattr(self.classifier, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        check_is_fitted(self)
        return self.classifier_.predict_proba(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of an item's votes that match the prediction, averaged over the items.

        With one true label for each item, that is the accuracy.
        """
        item, _, answers = _filled_cells(X, y, self.missing)
        weights = 1 / np.bincount(item)[item]
        if sample_weight is not None:
            weights *= np.asarray(sample_weight)[item]
        return float(np.average(self.predict(X)[item] == answers, weights=weights))

    @property
    def n_features_in_(self) -> int:
        return self.classifier_.n_features_in_

    @property
    def feature_names_in_(self) -> Any:
        return self.classifier_.feature_names_in_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.classifier).input_tags
        return tags


def _filled_cells(X: Any, y: Any, missing: Sequence[Any] | None) -> tuple[Ints, Ints, Any]:
    """The row (V,), the column (V,) and the value (V,) of each vote."""
    if y is None:
        raise ValueError("CrowdClassifier requires y to be passed, but the target y is None")
    check_consistent_length(X, y)
    grid = np.asarray(y, dtype=object)
    if grid.ndim == 1:
        grid = grid[:, None]
    blanks = [] if missing is None else list(missing)
    is_vote = np.vectorize(lambda cell: not (is_missing(cell) or cell in blanks), otypes=[bool])
    item, worker = np.nonzero(is_vote(grid))
    answers = grid[item, worker].tolist()
    if not answers:
        raise ValueError(
            "y holds no votes; give it a row for each item and a column for each worker"
        )
    if missing is None and grid.shape[1] > 1 and -1 in answers and 0 in answers:
        raise ValueError(
            "y holds -1, which may be a class or no vote; pass missing=[-1] if it is no vote, "
            "and missing=[] if it is a class"
        )
    return item, worker, np.array(answers)


def _soft_labels(votes: Votes) -> Floats:
    """(N, Q). Where the job cannot test cross-vote's confidence, the votes stand as they are."""
    result = cross_vote(votes)
    return np.where(result.assumed[:, None], majority_vote(votes), result.distribution)


def _weight_argument(classifier: Any) -> str | None:
    """The keyword by which `fit` takes sample weights, if it does."""
    if isinstance(classifier, Pipeline):
        name, last = classifier.steps[-1]
        argument = _weight_argument(last)
        return None if argument is None else f"{name}__{argument}"
    return "sample_weight" if has_fit_parameter(classifier, "sample_weight") else None
