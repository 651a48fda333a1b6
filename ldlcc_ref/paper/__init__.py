"""LDLCC on plain arrays: N items, M features, Q classes and K neighbours.

This folder stands alone. Copy it into any project, under any name; it needs NumPy and Numba.
`calibrate` in algorithm.py is Algorithm 1, and calls the rest. In the paper's order:

    labels.py      section 3     majority vote, an item's label and its confidence
    metrics.py     Eq. 3         the expected calibration error, and two scores to read beside it
    refine.py      Eq. 4 to 9    sharpening the distributions of the confident items
    neighbors.py   Eq. 6         the K nearest items
    kernels.py     Eq. 6 and 7   their loops and ReLU's, which Numba compiles
    network.py     section 4.2   the network, forward and backward
    training.py    Eq. 10        the loss, and the loop over epochs
    adam.py        section 5.1   the optimiser
    algorithm.py   Eq. 14        the calibrated confidence, and Algorithm 1 from end to end
    scaling.py     section 5.1   standardising the features

new_items.py is our rule for items outside the fit, and storage.py saves a fit. Those need no Numba.
checks.py refuses bad input. Every formula is in the files above. fast/ has memory, threads, the sum
of a large batch's blocks, and a quicker way to a large job's neighbours, which finds the same ones.
"""

from .algorithm import Calibration, calibrate, confidence_from_outputs
from .labels import vote_shares
from .metrics import auroc, brier_score, calibration_bins, expected_calibration_error
from .neighbors import nearest_neighbors
from .refine import Refinement, refine
from .scaling import standardize

__all__ = [
    "Calibration",
    "Refinement",
    "auroc",
    "brier_score",
    "calibrate",
    "calibration_bins",
    "confidence_from_outputs",
    "expected_calibration_error",
    "nearest_neighbors",
    "refine",
    "standardize",
    "vote_shares",
]
