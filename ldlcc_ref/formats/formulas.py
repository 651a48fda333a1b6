"""Keeping text from being run as a spreadsheet formula, in a way that can be undone."""

from ldlcc_ref.names import NUMBER

FORMULA_STARTS = tuple("=+-@＝＋－＠")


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
    if cell[:1] == "'":
        for text in (cell[1:], cell[1:-1]):
            if guard(text) == cell:
                return text
    return cell
