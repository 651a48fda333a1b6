"""When a first small sheet, which the labels then learn from, should pay for itself.

An audit cannot certify the labels that it taught. But the taught labels are better ordered, and
the first sheet's items are settled. benchmarks/audit.py measures what that saves.
"""

from ldlcc_ref.downstream.draw import Lineup

TEACHING_SHEET = 50
_LEAST_AUDIT = 10 * TEACHING_SHEET


def teaching_sheet(lineup: Lineup, expected_answers: int) -> int:
    """The size of that first sheet, or 0 if the audit is too small or the labels were taught."""
    if lineup.settled.any() or expected_answers < _LEAST_AUDIT:
        return 0
    return TEACHING_SHEET
