"""Each item's distribution over the classes, and all that is read from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ldlcc_ref.crossvote import constants
from ldlcc_ref.crossvote.ballots import Cells
from ldlcc_ref.names import NUMBER
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.paper.labels import TOLERANCE, label_entries, winning_labels

MAX_CELLS = 250_000_000  # items times classes, where each of them needs a number


def require_room(n_items: int, n_classes: int, purpose: str) -> None:
    if n_items * n_classes > MAX_CELLS:
        raise ValueError(
            f"{n_items:,} items in {n_classes:,} classes are too many for {purpose}: the items times "
            f"the classes may be at most {MAX_CELLS:,}; split the job or merge rare classes"
        )


def floored(chances: Floats, n_classes: int) -> Floats:
    return (1 - constants.FLOOR) * chances + constants.FLOOR / n_classes


class DenseTable:
    """Distributions (N, Q) that are held whole."""

    def __init__(self, P: Floats) -> None:
        self.P = P

    def whole(self) -> Floats:
        return self.P

    def entries(self, labels: Ints) -> Floats:
        return label_entries(self.P, labels)

    def best(self, beside: Ints) -> Ints:
        """Each item's likeliest class other than `beside` (N,). A tie goes to the first."""
        return winning_labels(self.P * (np.arange(self.P.shape[1]) != beside[:, None]))


class SparseTable:
    """The same for the floored softmax of log `prior` (Q,) plus `gain` (C,) in some `cells`."""

    def __init__(self, cells: Cells, prior: Floats, gain: Floats) -> None:
        self.cells = cells
        self.prior = prior
        self.chance, self.factor = cells.posterior(prior, gain)

    def whole(self) -> Floats:
        require_room(*self.cells.shape, "a whole distribution")
        P = np.outer((1 - constants.FLOOR) * self.factor, self.prior)
        P += constants.FLOOR / len(self.prior)
        P[self.cells.item, self.cells.label] = floored(self.chance, len(self.prior))
        return P

    def entries(self, labels: Ints) -> Floats:
        chance = self.factor * self.prior[labels]
        wanted = self.cells.label == labels[self.cells.item]
        chance[self.cells.item[wanted]] = self.chance[wanted]
        return floored(chance, len(self.prior))

    def best(self, beside: Ints) -> Ints:
        item, label, chance = self._candidates
        chance = np.where(label == beside[item], -1, chance)
        highest = np.zeros(len(beside))
        np.maximum.at(highest, item, chance)
        leads = chance >= highest[item] - TOLERANCE
        first = np.full(len(beside), len(self.prior) - 1)
        np.minimum.at(first, item[leads], label[leads])
        return first

    @cached_property
    def _candidates(self) -> tuple[Ints, Ints, Floats]:
        """Item, class and chance of the cells, and of each item's two likeliest other classes."""
        n_items, n_classes = self.cells.shape
        item = self.cells.item
        by_prior = np.argsort(-self.prior.round(12), kind="stable")
        ranks = np.sort(item * n_classes + by_prior.argsort()[self.cells.label]) % n_classes
        # An item's k-th lowest rank, less k, is how many likelier classes have no cell.
        gaps = ranks - (np.arange(len(item)) - item.searchsorted(item))
        first = np.bincount(item[gaps < 1], minlength=n_items)
        second = np.bincount(item[gaps < 2], minlength=n_items) + 1
        spare_rank = np.append(first, second)
        exists = np.flatnonzero(spare_rank < n_classes)
        spare_item = exists % n_items
        spare_label = by_prior[spare_rank[exists]]
        return (
            np.append(item, spare_item),
            np.append(self.cells.label, spare_label),
            np.append(self.chance, self.factor[spare_item] * self.prior[spare_label]),
        )


@dataclass(frozen=True, eq=False, repr=False)
class Judgement:
    """What cross-vote says of N items. Every array is (N,), except `distribution`."""

    _table: DenseTable | SparseTable
    _gold: Ints  # a class that is certain, or -1
    classes: tuple[str, ...]
    assumed: Mask  # nothing in the fitted job could test these confidences

    @cached_property
    def distribution(self) -> Floats:
        """(N, Q). Votes alone need no such table, so it is built when it is first asked for."""
        P = self._table.whole()
        known = np.flatnonzero(self._gold >= 0)
        if len(known):
            P[known] = 0
            P[known, self._gold[known]] = 1
        return P

    @cached_property
    def labels(self) -> Ints:
        """The likeliest classes. A tie goes to the first."""
        return np.where(self._gold >= 0, self._gold, self._table.best(beside=self._gold))

    @cached_property
    def confidence(self) -> Floats:
        return self.chance_of(self.labels)

    @cached_property
    def runner_up(self) -> Ints:
        """The next likeliest classes, or -1 where there is none."""
        exists = (self._gold < 0) & (len(self.classes) > 1)
        return np.where(exists, self._table.best(beside=self.labels), -1)

    @cached_property
    def runner_up_confidence(self) -> Floats:
        return self.chance_of(self.runner_up)

    @property
    def tie(self) -> Mask:
        return self.runner_up_confidence >= self.confidence - TOLERANCE

    def chance_of(self, labels: Ints) -> Floats:
        """The chance that each of `labels` is right, and NaN for a label of -1."""
        chance = np.where(self._gold >= 0, labels == self._gold, self._table.entries(labels))
        chance[labels < 0] = np.nan
        return chance

    def chance_within_one(self, labels: Ints, grades: Floats) -> Floats:
        """The chance that the truth is at most 1 from each of `labels`, by the `grades` (Q,)."""
        order = np.argsort(grades)
        reach = 1 + 1e-9  # 2.2 - 1.2 is a little over 1
        first = grades[order].searchsorted(grades[labels] - reach)
        end = grades[order].searchsorted(grades[labels] + reach)
        total = np.zeros(len(labels))
        for step in range((end - first).max()):
            neighbour = order.take(first + step, mode="clip")
            total += self.chance_of(neighbour) * (first + step < end)
        return np.where(labels >= 0, np.minimum(total, 1), np.nan)


def grades_of(classes: Sequence[str]) -> Floats:
    """Where ordered classes lie (Q,): at their values if all are numbers, and otherwise 1 apart."""
    if all(NUMBER.fullmatch(name) for name in classes):
        return np.array(classes, float)
    return np.arange(len(classes), dtype=float)
