"""Keeping text from being run as a formula, or trimmed, in a file that a spreadsheet may open."""

import re

from ldlcc_ref.names import NUMBER

FORMULA_STARTS = tuple("=+-@＝＋－＠")
NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def guard(text: str) -> str:
    """Put `'` before what could be a formula, and around text with white space at either end.

    Text that looks guarded already is guarded again, so that `unguard` is an exact inverse.
    """
    core = text.strip("'")
    if core != core.strip():
        return f"'{text}'"
    if core.startswith(FORMULA_STARTS) and not NUMBER.fullmatch(core):
        return f"'{text}"
    return text


def unguard(cell: str) -> str:
    """The text of a cell, without stray spaces and without our guard."""
    cell = cell.strip()
    if cell.startswith("'"):
        for text in (cell[1:], cell[1:-1]):
            if guard(text) == cell:
                return text
    return cell
