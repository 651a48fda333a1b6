"""Votes with their worth, summed only over the classes that got some."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ldlcc_ref.crossvote import constants
from ldlcc_ref.paper.checks import Floats, Ints, Mask


class Cells:
    """The C pairs of an item and a label that it got, out of a table (N, Q)."""

    def __init__(self, item: Ints, label: Ints, shape: tuple[int, int]) -> None:
        place = item * np.int64(shape[1]) + label
        order = place.argsort(kind="stable")  # the quickest kind, as the items are in order
        place = place[order]
        is_first = np.ones(len(place), bool)
        is_first[1:] = place[1:] != place[:-1]
        self.shape = shape
        self.item, self.label = np.divmod(place[is_first], shape[1])  # (C,) each
        self.of_vote = np.empty_like(order)  # (V,)
        self.of_vote[order] = is_first.cumsum() - 1

    def sum(self, values: Floats) -> Floats:
        """Each cell's sum (C,) of the votes' `values` (V,)."""
        return np.bincount(self.of_vote, values)

    def table(self, values: Floats) -> Floats:
        """The cells' `values` (C,) as a table (N, Q), with 0 elsewhere."""
        table = np.zeros(self.shape)
        table[self.item, self.label] = values
        return table

    def item_maxima(self, values: Floats, least: Floats) -> Floats:
        """The highest (N,) of each item's `values` (C,) and its `least` (N,)."""
        highest = least.copy()
        np.maximum.at(highest, self.item, values)
        return highest

    def posterior(self, prior: Floats, gain: Floats) -> tuple[Floats, Floats]:
        """Each item's softmax of log `prior` (Q,), plus `gain` (C,) in its cells.

        Returns the cells' chances (C,), and a factor (N,): another class has it times its prior.
        """
        n_items = self.shape[0]
        highest = self.item_maxima(gain, self._gain_elsewhere)
        factor = np.exp(self._gain_elsewhere - highest)
        cell_prior = prior[self.label]
        chance = cell_prior * np.exp(gain - highest[self.item])
        prior_elsewhere = 1 - np.bincount(self.item, cell_prior, n_items)
        total = np.bincount(self.item, chance, n_items) + factor * prior_elsewhere
        return chance / total[self.item], factor / total

    @cached_property
    def _gain_elsewhere(self) -> Floats:
        """That (N,) of the classes without votes: 0, or -inf for an item that has no such class."""
        n_items, n_classes = self.shape
        return np.where(np.bincount(self.item, minlength=n_items) < n_classes, 0.0, -np.inf)


@dataclass(frozen=True, eq=False)
class Ballots:
    """V votes on N items in Q classes."""

    cells: Cells
    item: Ints  # (V,)
    worker: Ints
    label: Ints
    skill: Floats  # the chance that its worker knows the class
    lift: Floats  # what it adds to the log odds of its label, if workers err independently

    def on(self, items: Ints) -> "Ballots":
        """The votes on some distinct `items` (n,), which are numbered afresh in that order."""
        n_items, n_classes = self.cells.shape
        number = np.full(n_items, -1)
        number[items] = np.arange(len(items))
        kept = number[self.item] >= 0
        item = number[self.item[kept]]
        label = self.label[kept]
        cells = Cells(item, label, (len(items), n_classes))
        return Ballots(cells, item, self.worker[kept], label, self.skill[kept], self.lift[kept])

    def without_strays(self, lone: Mask) -> "Ballots":
        """The same, but a single vote for a `lone` (Q,) class is worthless where two others agree.

        A label that was given once in a whole job may be an error message or a slip. Nothing can
        show that it is a class, and yet its very rarity makes the vote look well informed.
        """
        if not lone[self.label].any():
            return self
        is_single = np.bincount(self.cells.of_vote)[self.cells.of_vote] == 1
        has_agreement = np.bincount(self.item, ~is_single) > 0
        counts = ~(lone[self.label] & is_single & has_agreement[self.item])
        return replace(self, skill=self.skill * counts, lift=self.lift * counts)

    def hide(self, among: Mask, rng: np.random.Generator) -> tuple[Ints, Floats, Floats]:
        """A sample (n,) of the votes `among` (V,), and the rest of each one's item.

        The rest is the summed skill and the summed lift for each class, (n, Q) each.
        """
        hidden = np.flatnonzero(among)
        most = max(constants.HIDDEN_CELLS // self.cells.shape[1], constants.LEAST_HIDDEN)
        if len(hidden) > most:
            hidden = rng.choice(hidden, most, replace=False)
        items, row = np.unique(self.item[hidden], return_inverse=True)
        part = self.on(items)
        support = part.cells.table(part.cells.sum(part.skill))[row]
        evidence = part.cells.table(part.cells.sum(part.lift))[row]
        own = np.arange(len(hidden)), self.label[hidden]
        support[own] -= self.skill[hidden]
        evidence[own] -= self.lift[hidden]
        return hidden, support, evidence
