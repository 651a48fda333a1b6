"""The loops over votes behind `dawid_skene.py`, each for one true class."""

import numpy as np

from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.paper.fast.jit import kernel

RUN = 16  # this many factors, each above 1e-18, can be multiplied without underflow


@kernel
def confusion(
    item: Ints,
    pair: Ints,
    worker: Ints,
    label: Ints,
    weight: Floats,
    n_classes: int,
    shrinkage: float,
) -> Floats:
    """The chance (U,) that a pair's worker gives its label.

    `weight` (N,) is the class's posterior. `given` sums it over the items that got the pair, and
    `seen` over all that its worker saw. Both get `shrinkage` votes of the whole crowd's.
    """
    given = np.zeros(len(label))
    seen = np.zeros(worker[-1] + 1)
    crowd = np.zeros(n_classes)
    for v in range(len(item)):
        given[np.uintp(pair[v])] += weight[np.uintp(item[v])]  # unsigned skips the test for -1
    everything = 1.0  # one vote, spread evenly over the labels
    for u in range(len(label)):
        seen[np.uintp(worker[u])] += given[u]
        crowd[np.uintp(label[u])] += given[u]
        everything += given[u]
    scale = shrinkage / everything
    for u in range(len(label)):
        given[u] += scale * (crowd[np.uintp(label[u])] + 1 / n_classes)
        given[u] /= seen[np.uintp(worker[u])] + shrinkage
    return given


@kernel
def multiply_chances(starts: Ints, pair: Ints, chance: Floats, prior: float, out: Floats) -> None:
    """Set `out` (N,) to prior * the product of the chances (U,) of each item's votes.

    An item with RUN votes or more gets the logarithm of its product.
    """
    for i in range(len(out)):
        first = np.uintp(starts[i])
        last = np.uintp(starts[i + 1])
        product = prior
        logs = 0.0
        left = RUN  # factors until the product moves into `logs`
        for v in range(first, last):
            product *= chance[np.uintp(pair[v])]
            left -= 1
            if left == 0:
                logs += np.log(product)
                product = 1.0
                left = RUN
        out[i] = product if last - first < RUN else logs + np.log(product)
