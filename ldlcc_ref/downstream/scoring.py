"""The one rule for which labels gold may score."""

import numpy as np

from ldlcc_ref.paper.checks import Floats, Ints, Mask


def held_out_outcomes(labels: Ints, confidence: Floats, gold: Ints, learned: Mask) -> Floats:
    """(N,): 1 for a right label, 0 for a wrong one, and NaN where it may not be scored.

    A label is scored if it exists, has a confidence and has gold that was not `learned` from.
    """
    scored = (labels >= 0) & ~np.isnan(confidence) & (gold >= 0) & ~learned
    return np.where(scored, labels == gold, np.nan)
