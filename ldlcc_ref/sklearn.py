"""A scikit-learn classifier that learns from a crowd's votes."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np

from ldlcc_ref.aggregators.majority import majority_vote
from ldlcc_ref.crossvote.algorithm import cross_vote
from ldlcc_ref.extras import import_extra
from ldlcc_ref.names import is_missing
from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.paper.labels import winning_labels
from ldlcc_ref.votes import Votes

import_extra("sklearn", "sklearn", "CrowdClassifier")

from sklearn import config_context  # noqa: E402
from sklearn.base import BaseEstimator, ClassifierMixin, clone  # noqa: E402
from sklearn.pipeline import Pipeline  # noqa: E402
from sklearn.utils import _safe_indexing, check_consistent_length, get_tags, indexable  # noqa: E402
from sklearn.utils.metaestimators import available_if  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import check_is_fitted, has_fit_parameter  # noqa: E402

__all__ = ["CrowdClassifier"]

_LEAST_WEIGHT = 0.01  # lighter rows are dropped, so that many classes do not multiply the work


class CrowdClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier trained on the labels that cross-vote finds in the votes alone.

    classifier: any scikit-learn classifier, or a Pipeline that ends in one.
    missing: values that mean no vote, beside None, NaN, "" and masked cells. Votes of -1 beside
        votes of 0 are refused until this is `[-1]`, or `[]` if -1 is a class.
    soft_labels: by default each item is given once, with its likeliest class. True repeats it for
        each likely class, with that class's chance as its sample weight. That suits only a
        classifier that neither balances its classes nor holds rows out of its own fit.

    >>> from sklearn.linear_model import LogisticRegression
    >>> X = [[0], [1], [8], [9]]
    >>> y = ["cat", "cat", "dog", "dog"]
    >>> Y = [["cat", "cat", None], ["cat", "cat", "dog"], [None, "dog", "dog"], ["dog"] * 3]
    >>> CrowdClassifier(LogisticRegression()).fit(X, y, votes=Y).predict([[0], [9]]).tolist()
    ['cat', 'dog']
    """

    __metadata_request__fit: ClassVar = {"votes": True}

    def __init__(
        self, classifier: Any, *, missing: Sequence[Any] | None = None, soft_labels: bool = False
    ) -> None:
        self.classifier = classifier
        self.missing = missing
        self.soft_labels = soft_labels

    def fit(self, X: Any, y: Any, votes: Any = None) -> Self:
        """This classifier, trained on the items that have a vote.

        X: the features, with a row for each item.
        y: a label for each item, such as the majority's. It is for scikit-learn's splits and
            scorers, and is not trained on. Without `votes`, it is taken as the votes.
        votes: a table (items, workers), with blanks where nobody voted.
        """
        item, worker, answers = _filled_cells(X, y if votes is None else votes, self.missing)
        check_classification_targets(answers)
        classes, label = np.unique(answers, return_inverse=True)
        P = _distributions(Votes.from_columns(item, worker, label))

        is_used = np.arange(len(classes)) == winning_labels(P)[:, None]
        weights = {}
        if self.soft_labels:
            is_used |= P >= _LEAST_WEIGHT
            weights[_weight_argument(self.classifier)] = P[is_used]
        rows, columns = np.nonzero(is_used)
        inputs = _safe_indexing(indexable(X)[0], np.unique(item)[rows])
        with config_context(enable_metadata_routing=False):  # the weights name their own step
            self.classifier_ = clone(self.classifier).fit(inputs, classes[columns], **weights)
        self.classes_ = self.classifier_.classes_
        return self

    def predict(self, X: Any) -> Any:
        check_is_fitted(self)
        return self.classifier_.predict(X)

    @available_if(lambda self: hasattr(self.classifier, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        check_is_fitted(self)
        return self.classifier_.predict_proba(X)

    @available_if(lambda self: hasattr(self.classifier, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        check_is_fitted(self)
        return self.classifier_.decision_function(X)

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
    if np.ma.is_masked(y):
        grid = np.where(y.mask, np.nan, grid)
    if grid.ndim == 1:
        grid = grid[:, None]
    if grid.ndim != 2:
        raise ValueError("the votes must be a dense table of items by workers")
    blanks = [] if missing is None else list(missing)
    is_vote = np.vectorize(lambda cell: not (is_missing(cell) or cell in blanks), otypes=[bool])
    item, worker = np.nonzero(is_vote(grid))
    answers = grid[item, worker].tolist()
    if not answers:
        raise ValueError("there are no votes: every cell is blank")
    if missing is None and grid.shape[1] > 1 and -1 in answers and 0 in answers:
        raise ValueError(
            "a cell holds -1, which may be a class or no vote; pass missing=[-1] if it is no vote, "
            "and missing=[] if it is a class"
        )
    return item, worker, np.array(answers)


def _distributions(votes: Votes) -> Floats:
    """(N, Q). Where the job cannot test cross-vote's confidence, the votes stand as they are."""
    result = cross_vote(votes)
    return np.where(result.assumed[:, None], majority_vote(votes), result.distribution)


def _weight_argument(classifier: Any) -> str:
    """The keyword by which `fit` takes sample weights."""
    if isinstance(classifier, Pipeline):
        name, last = classifier.steps[-1]
        return f"{name}__{_weight_argument(last)}"
    if not has_fit_parameter(classifier, "sample_weight"):
        raise ValueError(f"{classifier} takes no sample weights, so leave out soft_labels=True")
    return "sample_weight"
