"""Rows of class scores, one for each item."""

from typing import Any

import numpy as np
import scipy

from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.votes import Votes


def normalize_rows(weights: Floats | Ints) -> Floats:
    """Divide non-negative rows (N, Q) by their sums; a row of zeros becomes uniform."""
    totals = weights.sum(axis=1, keepdims=True)
    uniform = np.full(weights.shape, 1 / weights.shape[1])
    return np.divide(weights, totals, out=uniform, where=totals > 0)


def margins(distributions: Floats) -> Floats:
    """The largest entry minus the second largest, over the last axis. (..., Q) -> (...)."""
    ordered = np.sort(distributions, axis=-1)
    if ordered.shape[-1] == 1:
        return ordered[..., 0]
    return ordered[..., -1] - ordered[..., -2]


def sparse_rows(values: Floats, columns: Ints, width: int) -> Any:
    """A sparse matrix (n, width) whose row i has values[i] (k,) in the columns[i] (k,)."""
    n, k = values.shape
    starts = np.arange(n + 1) * k
    return scipy.sparse.csr_array((values.ravel(), columns.ravel(), starts), shape=(n, width))


def weighted_counts(votes: Votes, weights: Floats) -> Floats:
    """S_iq, the summed `weights` (R,) of the workers who gave item i the label q. (N, Q)."""
    cell = votes.item.astype(np.intp) * votes.n_classes + votes.label
    sums = np.bincount(cell, weights[votes.worker], votes.n_items * votes.n_classes)
    return sums.astype(np.float64, copy=False).reshape(votes.n_items, -1)
