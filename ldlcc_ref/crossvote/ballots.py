"""Votes with their worth, summed only over the classes that got some."""

from dataclasses import dataclass, replace

import numpy as np
import scipy
from numpy.typing import ArrayLike

from ldlcc_ref.crossvote import constants
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.votes import Votes

MAX_CELLS = 250_000_000


def sums(group: Ints, values: ArrayLike, n_groups: int = 0) -> Floats:
    """The sum of the `values` in each group."""
    return np.bincount(group, values, n_groups).astype(float, copy=False)


def require_room(shape: tuple[int, int]) -> None:
    if shape[0] * shape[1] > MAX_CELLS:
        raise ValueError(
            f"{shape[0]:,} items by {shape[1]:,} classes are over the limit of {MAX_CELLS:,} for "
            "features, probabilities or a whole distribution; split the job or merge rare classes"
        )


class Cells:
    """The C pairs of an item and a label that it got, out of a table (N, Q)."""

    def __init__(self, item: Ints, label: Ints, shape: tuple[int, int]) -> None:
        place = item * np.int64(shape[1]) + label
        if shape[0] * shape[1] < 8 * len(
            place
        ):  # counting is then several times as fast as sorting
            is_cell = np.bincount(place) > 0
            places, of_vote = is_cell.nonzero()[0], (is_cell.cumsum() - 1)[place]
        else:
            places, of_vote = np.unique(place, return_inverse=True)
        self.shape = shape
        self.of_vote = of_vote  # (V,)
        self.item = places // shape[1]  # (C,)
        self.label = places - self.item * shape[1]

    def sum(self, values: Floats | Mask) -> Floats:
        """Each cell's sum (C,) of the votes' `values` (V,)."""
        return sums(self.of_vote, values)

    def table(self, values: Floats) -> Floats:
        """The cells' `values` (C,) as a table (N, Q), with 0 elsewhere."""
        require_room(self.shape)
        table = np.zeros(self.shape)
        table[self.item, self.label] = values
        return table

    def item_maxima(self, values: Floats, least: Floats | float = 0.0) -> Floats:
        """The highest (N,) of each item's `values` (C,) and its `least` (N,)."""
        highest = np.full(self.shape[0], least)
        np.maximum.at(highest, self.item, values)
        return highest

    def posterior(self, prior: Floats, gain: Floats) -> tuple[Floats, Floats]:
        """Each item's softmax of log `prior` (Q,), plus a `gain` (C,) >= 0 in its cells.

        Returns the cells' chances (C,), and a factor (N,): another class has it times its prior.
        """
        highest = self.item_maxima(gain)
        factor = np.exp(-highest)
        cell_prior = prior[self.label]
        chance = cell_prior * np.exp(gain - highest[self.item])
        total = factor + np.bincount(
            self.item, chance - cell_prior * factor[self.item], len(factor)
        )
        return chance / total[self.item], factor / total


def cells_of(votes: Votes) -> Cells:
    return Cells(votes.item, votes.label, (votes.n_items, votes.n_classes))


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

    def sample(self, among: Mask, rng: np.random.Generator) -> Ints:
        """The votes (n,) to hide: all of those `among` (V,), or enough of them."""
        votes = np.flatnonzero(among)
        most = max(constants.HIDDEN_CELLS // self.cells.shape[1], constants.LEAST_HIDDEN)
        return votes if len(votes) <= most else rng.choice(votes, most, replace=False)

    def rest(self, hidden: Ints, values: Floats) -> Floats:
        """The sums (n, Q) of `values` (V,) over the other votes on each `hidden` vote's item."""
        cells = self.cells
        starts = np.append(0, np.bincount(cells.item, minlength=cells.shape[0]).cumsum())
        by_item = scipy.sparse.csr_array((cells.sum(values), cells.label, starts), cells.shape)
        table = by_item[self.item[hidden]].toarray()
        table[np.arange(len(hidden)), self.label[hidden]] -= values[hidden]
        return table
