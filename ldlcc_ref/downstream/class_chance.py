"""Each item's chance of being wrong about one class, from whatever its result holds.

An audit of that class orders the items by it, and stored sheets rest on that order. So these
figures are part of the sheet's format, and must not depend on the order of rows or of classes.
"""

import numpy as np

from ldlcc_ref.paper.checks import Floats, Ints

_UNIT = 10**6  # sums of whole millionths are exact in any order


def class_doubt(
    labels: Ints,
    positive: int,
    confidence: Floats,
    chance: Floats | None = None,
    n_classes: int = 2,
) -> Floats:
    """Each item's chance (N,) of being wrong about the class `positive`.

    `chance` (N,) is that of being a member. Without it, the doubt of another label is shared
    equally among the other classes. A figure that is NaN counts as one half.
    """
    inside = labels == positive
    if chance is None:
        chance = np.where(inside, confidence, (1 - confidence) / max(n_classes - 1, 1))
    return np.nan_to_num(np.where(inside, 1 - chance, chance), nan=0.5)


def chance_from_runner_up(
    labels: Ints, positive: int, confidence: Floats, runner_up: Ints, second: Floats
) -> Floats:
    """The chance (N,) of being a member, from the two likeliest classes and their chances.

    All arrays are (N,), with -1 and NaN for none. What the two leave is shared among the other
    classes, by the square root of how much each is confused with the label in the whole job.
    """
    N = len(labels)
    second = np.where(runner_up >= 0, np.nan_to_num(second), 0)
    runner_up = np.where(runner_up >= 0, runner_up, labels)
    # An item without a label has the code -1, which is harmless as one more class.
    classes, codes = np.unique(np.concatenate([labels, runner_up, [positive]]), return_inverse=True)
    first = codes[:N]
    rival = codes[N:-1]
    wanted = codes[-1]

    confused = np.zeros((len(classes), len(classes)), np.int64)
    np.add.at(confused, (first, rival), np.rint(second * _UNIT).astype(np.int64))
    weight = np.floor(np.sqrt(confused + confused.T + _UNIT // 2))
    np.fill_diagonal(weight, 0)
    others = weight.sum(axis=1)[first] - weight[first, rival]
    share = weight[first, wanted] / np.maximum(others, 1)
    left = np.maximum(1 - confidence - second, 0)
    return np.select([first == wanted, rival == wanted], [confidence, second], left * share)
