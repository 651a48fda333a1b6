"""How often two workers, or two items, got the same label where both have a vote."""

from typing import Any

import numpy as np
import scipy

from ldlcc_ref.paper.checks import Floats, Ints


class Overlap:
    """Compares `n` subjects over the occasions that they share; each array (V,) is per vote.

    Workers are compared over items, and items over workers.
    """

    def __init__(self, subject: Ints, occasion: Ints, label: Ints, n: int) -> None:
        pair = occasion.astype(np.int64) * (int(label.max()) + 1) + label
        _, answer = np.unique(pair, return_inverse=True)  # a number for each occasion and label
        self.present = _incidence(subject, occasion, n)
        self.answered = _incidence(subject, answer, n)

    def agreement(self, rows: slice, *, otherwise: float) -> Floats:
        """The share of equal labels between the subjects `rows` and all others. (rows, n).

        A pair that shares no occasion gets `otherwise`.
        """
        shared = (self.present @ self.present[rows].T).toarray().T
        equal = (self.answered @ self.answered[rows].T).toarray().T
        return np.divide(equal, shared, out=np.full(shared.shape, otherwise), where=shared > 0)


def _incidence(row: Ints, column: Ints, n_rows: int) -> Any:
    """A sparse matrix with a 1 at each (row, column)."""
    shape = (n_rows, int(column.max()) + 1)
    return scipy.sparse.csr_array((np.ones(len(row)), (row, column)), shape=shape)
