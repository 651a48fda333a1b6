"""Hypothesis strategies, and laws that any aggregator, calibrator or sharpening should keep.

It needs the extra `hypothesis`. docs/testing.md shows it at work.
"""

from ldlcc_ref.extras import import_extra

import_extra("hypothesis", "hypothesis", "ldlcc_ref.testing")

from ldlcc_ref.testing.aggregator_laws import check_aggregator  # noqa: E402
from ldlcc_ref.testing.calibrator_laws import check_calibrator  # noqa: E402
from ldlcc_ref.testing.sharpening_laws import check_sharpening  # noqa: E402
from ldlcc_ref.testing.strategies import distributions, features, votes  # noqa: E402

__all__ = [
    "check_aggregator",
    "check_calibrator",
    "check_sharpening",
    "distributions",
    "features",
    "votes",
]
