"""Votes as sparse matrices, so that a sum over each item's votes is one product."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import scipy

from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.paper.fast.threads import row_blocks
from ldlcc_ref.votes import Votes, item_starts

BLOCK_CELLS = 2**17  # items times classes that are worked on at once
BLOCK_VOTES = 2**17

Map = Callable[..., Iterator[Any]]  # `map`, or its like over threads


@dataclass(frozen=True, eq=False)
class Ballots:
    """The V votes on n items, each with its worth. Item i has those from starts[i] on."""

    starts: Ints  # (n + 1,)
    worker: Ints  # (V,)
    label: Ints  # (V,)
    skill: Floats  # (V,) the chance that its worker knows the class
    lift: Floats  # (V,) how much it raises the log odds of its label

    def sizes(self) -> Ints:
        return np.diff(self.starts)

    def blocks(self, n_classes: int) -> list[slice]:
        return row_blocks(len(self.starts) - 1, 1 + BLOCK_CELLS // n_classes)

    def of(self, items: Ints | slice, without: Ints | None = None) -> "Ballots":
        """The votes on `items` (n,), each `without` (n,) one of its votes if that is given."""
        if isinstance(items, slice):
            starts = self.starts[items.start : items.stop + 1]
            return self.take(starts - starts[0], slice(starts[0], starts[-1]))
        sizes = self.sizes()[items] - (without is not None)
        starts = np.append(0, np.cumsum(sizes))
        rows = np.arange(starts[-1]) + np.repeat(self.starts[items] - starts[:-1], sizes)
        if without is not None:
            rows += rows >= np.repeat(without, sizes)
        return self.take(starts, rows)

    def take(self, starts: Ints, rows: Ints | slice) -> "Ballots":
        columns = self.worker, self.label, self.skill, self.lift
        return Ballots(starts, *(column[rows] for column in columns))  # type: ignore[arg-type]


def by_item(
    starts: Ints, column: Ints, width: int, values: Floats | None = None
) -> "scipy.sparse.csr_array":
    """The matrix (n, width) to which each vote adds its value, or 1, in its `column` (V,)."""
    values = np.ones(len(column)) if values is None else values
    return scipy.sparse.csr_array((values, column, starts), shape=(len(starts) - 1, width))


def coincidences(votes: Votes, weight: Floats | None = None) -> "scipy.sparse.csr_array":
    """Krippendorff's table (Q, Q): how often two votes on one item have these two labels.

    A pair among n votes counts 1 / (n - 1), times the `weight` (V,) of each of the two.
    """
    starts = item_starts(votes)
    total = scipy.sparse.csr_array((votes.n_classes, votes.n_classes))
    for rows in vote_blocks(starts):
        item, label = votes.item[rows] - votes.item[rows.start], votes.label[rows]
        own, sizes = np.ones(len(item)) if weight is None else weight[rows], np.bincount(item)
        scaled = own * ((sizes > 1) / np.maximum(sizes - 1, 1))[item]
        firsts = np.append(0, np.cumsum(sizes))
        first, second = (by_item(firsts, label, votes.n_classes, w) for w in (scaled, own))
        second = second.copy()
        second.sum_duplicates()  # or the product would visit every pair of an item's votes
        with_itself = np.bincount(label, scaled * own, votes.n_classes)
        total += first.T @ second - scipy.sparse.diags_array(with_itself)
    return total.maximum(0)


def vote_blocks(starts: Ints) -> list[slice]:
    """Slices of the votes that fit a processor's cache and split no item."""
    wanted = np.append(np.arange(0, starts[-1], BLOCK_VOTES), starts[-1])
    edges = np.unique(starts[np.searchsorted(starts, wanted)])
    return [slice(first, end) for first, end in pairwise(edges.tolist())]


def softmax(scores: Floats) -> Floats:
    """Row by row. (n, Q) -> (n, Q). SciPy's would slow the start of a process that serves."""
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)
    return weights
