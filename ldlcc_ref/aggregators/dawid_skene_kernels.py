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
) -> tuple[Floats, Floats]:
    """`given` and `total` (U,), whose ratio is the chance that a pair's worker gives its label.

    `weight` (N,) is the class's posterior. `given` sums it over the items that got the pair, and
    `total` over all that its worker saw. Both get `shrinkage` votes of the whole crowd's.
    """
    given = np.zeros(len(label))
    total = np.zeros(len(label))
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
        total[u] = seen[np.uintp(worker[u])] + shrinkage
    return given, total


@kernel
def multiply_chances(
    starts: Ints,
    pair: Ints,
    given: Floats,
    total: Floats | None,
    prior: float,
    weight: Floats,
    chance: Floats | None,
) -> None:
    """Replace `weight` (N,) by prior * the product of each item's votes' chances.

    The chance is given[pair], or with `total`, (given[pair] - weight) / (total[pair] - weight),
    which leaves the item out of its own tallies. An item with RUN votes or more gets the logarithm
    of its product. `chance` (V,) keeps the factors.
    """
    for i in range(len(weight)):
        first = np.uintp(starts[i])
        last = np.uintp(starts[i + 1])
        own = weight[i]
        product = prior
        logs = 0.0
        left = RUN  # factors until the product moves into `logs`
        for v in range(first, last):
            u = np.uintp(pair[v])
            factor = given[u] if total is None else (given[u] - own) / (total[u] - own)
            if chance is not None:
                chance[v] = factor
            product *= factor
            left -= 1
            if left == 0:
                logs += np.log(product)
                product = 1.0
                left = RUN
        weight[i] = product if last - first < RUN else logs + np.log(product)


@kernel
def compare_class(
    starts: Ints,
    label: Ints,
    q: int,
    weight: Floats,
    chance: Floats,
    best: Floats,
    ties: Ints,
    first_best: Ints,
    own_leads: Ints,
) -> None:
    """Let class q compete, for each vote (V,), to be the favourite of the item's other votes.

    `weight` and `chance` are from `multiply_chances`. Kept up to date are the `best` score so far,
    how many classes have it, the first of them, and whether the vote's own label is one.
    """
    for i in range(len(weight)):
        in_logs = starts[i + 1] - starts[i] >= RUN
        for v in range(np.uintp(starts[i]), np.uintp(starts[i + 1])):
            score = weight[i] - np.log(chance[v]) if in_logs else weight[i] / chance[v]
            rounding = 1e-11 if in_logs else 1e-11 * score
            if score > best[v] + rounding:
                best[v] = score
                ties[v] = 1
                first_best[v] = q
                own_leads[v] = label[v] == q
            elif score >= best[v] - rounding:
                ties[v] += 1
                own_leads[v] |= label[v] == q
