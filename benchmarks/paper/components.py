"""Music's 31 attributes, which are principal components of its 124 audio features."""

import numpy as np

from ldlcc_ref.paper.checks import Floats

VARIANCE_COVERED = 0.95  # as the header of the published ARFF file records


def principal_components(features: Floats) -> Floats:
    """The fewest components that cover 95% of the standardised variance. (N, M) -> (N, C).

    They keep the published file's scale, because KFNN reads features unscaled.
    """
    standardised = (features - features.mean(axis=0)) / features.std(axis=0, ddof=1)
    directions, sizes, _ = np.linalg.svd(standardised, full_matrices=False)
    covered = np.cumsum(sizes**2) / np.sum(sizes**2)
    return (directions * sizes)[:, : np.searchsorted(covered, VARIANCE_COVERED) + 1]
