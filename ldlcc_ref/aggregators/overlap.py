"""How often two workers, or two items, got the same label where both have a vote."""

import numpy as np
import scipy

from ldlcc_ref.paper.checks import Floats, Ints


class Overlap:
    """Compares `n` subjects over the occasions that they share; each array (V,) is per vote.

    Workers are compared over items, and items over workers.
    """

    def __init__(self, subject: Ints, occasion: Ints, label: Ints, n: int) -> None:
        answer = occasion.astype(np.int64) * (int(label.max()) + 1) + label
        ones = np.ones(len(subject))
        self.present, self.answered = (
            scipy.sparse.csr_array((ones, (subject, column)), shape=(n, int(column.max()) + 1))
            for column in (occasion, np.unique(answer, return_inverse=True)[1])
        )

    def agreement(self, rows: slice, *, otherwise: float) -> Floats:
        """The share of equal labels between the subjects `rows` and all others. (rows, n).

        A pair that shares no occasion gets `otherwise`.
        """
        shared = (self.present @ self.present[rows].T).toarray().T
        equal = (self.answered @ self.answered[rows].T).toarray().T
        return np.divide(equal, shared, out=np.full(shared.shape, otherwise), where=shared > 0)
