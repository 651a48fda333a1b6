"""The two loops over votes behind `confusion.py`."""

import numpy as np

from ldlcc_ref.checks import Floats, Ints
from ldlcc_ref.fast.jit import kernel

_RUN = 16  # this many factors, each above 1e-18, can be multiplied without underflow


@kernel
def add_rows(item: Ints, answer: Ints, truth: Floats, tally: Floats) -> None:
    """tally[answer_v] += truth[item_v] for every vote v."""
    for v in range(len(item)):
        i, a = np.uintp(item[v]), np.uintp(answer[v])  # unsigned indices skip the test for -1
        for c in range(truth.shape[1]):
            tally[a, c] += truth[i, c]


@kernel
def multiply_chances(
    starts: Ints, answer: Ints, given: Floats, total: Floats | None, prior: Floats, truth: Floats
) -> float:
    """Replace each row of `truth` by its posterior, and return the largest change.

    The posterior is prior * prod_v chance_v, normalised. The chance is given[answer_v], or with
    `total`, (given[answer_v] - old row) / (total[answer_v] - old row). Only items with many votes
    pay for logarithms.
    """
    n_classes = len(prior)
    product, logs, change = np.empty(n_classes), np.zeros(n_classes), 0.0
    for i in range(len(truth)):
        first, n_votes = np.uintp(starts[i]), np.uintp(starts[i + 1] - starts[i])
        for c in range(n_classes):
            running = prior[c]  # one class at a time, so that the product stays in a register
            for position in range(n_votes):
                a = np.uintp(answer[first + position])
                if total is None:
                    running *= given[a, c]
                else:
                    running *= (given[a, c] - truth[i, c]) / (total[a, c] - truth[i, c])
                if position % _RUN == _RUN - 1:
                    logs[c] += np.log(running)
                    running = 1.0
            product[c] = running
        if n_votes >= _RUN:
            highest = logs.max()
            for c in range(n_classes):
                product[c] *= np.exp(logs[c] - highest)
                logs[c] = 0.0
        mass = 0.0
        for c in range(n_classes):
            mass += product[c]
        scale = 1 / mass
        for c in range(n_classes):
            change = max(change, abs(product[c] * scale - truth[i, c]))
            truth[i, c] = product[c] * scale
    return change
