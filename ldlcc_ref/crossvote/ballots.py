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

    def of(self, items: Ints | slice) -> "Ballots":
        """The votes on `items` (n,)."""
        if isinstance(items, slice):
            starts = self.starts[items.start : items.stop + 1]
            return self.take(starts - starts[0], slice(starts[0], starts[-1]))
        sizes = self.starts[items + 1] - self.starts[items]
        starts = np.append(0, np.cumsum(sizes))
        rows = np.arange(starts[-1]) + np.repeat(self.starts[items] - starts[:-1], sizes)
        return self.take(starts, rows)

    def take(self, starts: Ints, rows: Ints | slice) -> "Ballots":
        return Ballots(
            starts, self.worker[rows], self.label[rows], self.skill[rows], self.lift[rows]
        )

    def by_label(self, n_classes: int, values: Floats | None = None) -> Floats:
        """Each item's votes for each class (n, Q), counting 1 each or else their `values` (V,)."""
        return by_item(self.starts, self.label, n_classes, values).toarray()


def by_item(
    starts: Ints, column: Ints, width: int, values: Floats | None = None
) -> "scipy.sparse.csr_array":
    """The matrix (n, width) to which each vote adds its value, or 1, in its `column` (V,)."""
    if values is None:
        values = np.ones(len(column))
    if len(column) < 2**31:
        starts = starts.astype(np.int32)  # or SciPy would widen a copy of `column`
    return scipy.sparse.csr_array((values, column, starts), shape=(len(starts) - 1, width))


def coincidences(votes: Votes, weight: Floats | None = None) -> "scipy.sparse.csr_array":
    """Krippendorff's table (Q, Q): how often two votes on one item have these two labels.

    A pair among n votes counts 1 / (n - 1), times the `weight` (V,) of each of the two.
    """
    total = scipy.sparse.csr_array((votes.n_classes, votes.n_classes))
    for rows in vote_blocks(item_starts(votes)):
        item = votes.item[rows] - votes.item[rows.start]
        label = votes.label[rows]
        sizes = np.bincount(item)
        starts = np.append(0, np.cumsum(sizes))
        own = np.ones(len(item)) if weight is None else weight[rows]
        per_pair = (sizes > 1) / np.maximum(sizes - 1, 1)
        scaled = own * per_pair[item]

        first = by_item(starts, label, votes.n_classes, scaled)
        second = by_item(starts, label, votes.n_classes, own).copy()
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
    weights = scores - row_maxima(scores)
    np.exp(weights, out=weights)
    weights /= row_sums(weights)
    return weights


def row_maxima(table: Floats) -> Floats:
    """(n, Q) -> (n, 1). On short rows, `max` is several times as fast in column order."""
    return np.asfortranarray(table).max(axis=1, keepdims=True)


def row_sums(table: Floats) -> Floats:
    """(n, Q) -> (n, 1). On short rows this is several times as fast as `sum`."""
    return np.einsum("nq->n", table)[:, None]
