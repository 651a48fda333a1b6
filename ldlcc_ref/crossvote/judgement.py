"""Each item's distribution over the classes, and all that is read from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ldlcc_ref.crossvote import constants
from ldlcc_ref.crossvote.ballots import Cells, require_room
from ldlcc_ref.names import NUMBER
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.paper.labels import TOLERANCE, label_entries, winning_labels


def floored(chances: Floats, n_classes: int) -> Floats:
    return (1 - constants.FLOOR) * chances + constants.FLOOR / n_classes


class DenseTable:
    """Distributions (N, Q) that are held whole."""

    def __init__(self, P: Floats) -> None:
        self.P = P

    def whole(self) -> Floats:
        return self.P.copy()

    def entries(self, labels: Ints) -> Floats:
        return label_entries(self.P, labels)

    def best(self, beside: Ints) -> Ints:
        """Each item's likeliest class other than `beside` (N,). A tie goes to the first."""
        return winning_labels(self.P * (np.arange(self.P.shape[1]) != beside[:, None]))


class SparseTable:
    """The same for the floored softmax of log `prior` (Q,), plus a `gain` (C,) >= 0 in `cells`."""

    def __init__(self, cells: Cells, prior: Floats, gain: Floats) -> None:
        self.cells = cells
        self.prior = prior
        self.chance, self.factor = cells.posterior(prior, gain)

    def whole(self) -> Floats:
        require_room(self.cells.shape)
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
        cells = self.cells
        chance = np.where(cells.label == beside[cells.item], -1, self.chance)
        # No class without a cell can pass the commonest, as no gain is negative.
        commonest = np.argsort(-self.prior.round(12), kind="stable")[:2]
        spare = np.where(beside == commonest[0], commonest[-1], commonest[0])
        spare_chance = self.factor * self.prior[spare]
        least = cells.item_maxima(chance, spare_chance) - TOLERANCE
        first = np.where(spare_chance >= least, spare, len(self.prior))
        leads = chance >= least[cells.item]
        np.minimum.at(first, cells.item[leads], cells.label[leads])
        return first


@dataclass(frozen=True, eq=False, repr=False)
class Judgement:
    """What cross-vote says of N items. Every array is (N,), except `distribution`."""

    _table: DenseTable | SparseTable
    _gold: Ints  # a class that is certain, or -1
    assumed: Mask  # nothing in the fitted job could test these confidences

    @cached_property
    def distribution(self) -> Floats:
        """(N, Q). Votes alone need no such table, so it is built when it is first asked for."""
        P = self._table.whole()
        known = np.flatnonzero(self._gold >= 0)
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
        second = self._table.best(beside=self.labels)
        return np.where((self._gold < 0) & (second != self.labels), second, -1)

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
