"""The columns that `--items TABLE --show A,B` brings into a sheet or a final file."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from ldlcc_ref.delivery.answers import ReturnedSheet, is_answer_column
from ldlcc_ref.formats.joins import read_item_columns
from ldlcc_ref.formats.table import cell_text, open_table, title_key

LONGEST_CELL = 32_767  # a spreadsheet's limit, in UTF-16 code units


def shown_columns(
    source: Any,
    items: Sequence[str],
    show: str | Iterable[str] | None,
    item: str | None,
    encoding: str | None,
    sheets: Sequence[ReturnedSheet] = (),
) -> tuple[dict[str, list[Any]], list[str]]:
    """The columns `show` of the table `source`, with a cell for each of `items`, and notes.

    The table may be one of the returned `sheets`, for a column that the expert added.
    """
    if source is None:
        if show is not None or item is not None:
            raise ValueError("--show and --item name columns of a table; give it with --items")
        return {}, []
    table = open_table(source, name="items", encoding=encoding)
    for sheet in sheets:
        if table.path and table.path == sheet.table.path:
            return read_item_columns(sheet.with_true_ids(items), items, show), []
    columns = read_item_columns(table, items, show, item=item)
    return columns, list(table.notes)


def beside(ours: Collection[str], shown: Mapping[str, list[Any]]) -> dict[str, list[Any]]:
    """The `shown` columns, under titles that no reader would take for one of `ours`."""
    taken = {"", "answer", "ticket", *map(title_key, ours)}
    columns = {}
    for title, cells in shown.items():
        while title_key(title) in taken or is_answer_column(title):
            title = f"item_{title}"
        taken.add(title_key(title))
        columns[title] = cells
    return columns


def in_cells_that_fit(columns: Mapping[str, list[Any]]) -> dict[str, list[Any]]:
    """The columns, where a text too long for a spreadsheet's cell goes on in further ones."""
    fitted = {}
    for title, cells in columns.items():
        pieces = [_pieces(cell_text(cell)) for cell in cells]
        for number in range(max([1, *map(len, pieces)])):
            part = f"{title} (part {number + 1})" if number else title
            fitted[part] = [texts[number] if number < len(texts) else None for texts in pieces]
    return fitted


def _pieces(text: str) -> list[str]:
    room = LONGEST_CELL - 2  # for the apostrophes that guard a cell
    pieces = []
    while text:
        piece = text[:room]
        excess = len(piece.encode("utf-16-le", "replace")) // 2 - room  # an emoji counts as two
        if excess > 0:
            piece = piece[: max(len(piece) - excess, room // 2)]
        pieces.append(piece)
        text = text[len(piece) :]
    return pieces
