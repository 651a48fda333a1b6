"""The columns that `--items TABLE --show A,B` brings into a sheet or a final file."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from ldlcc_ref.delivery.answers import is_answer_column
from ldlcc_ref.formats.joins import read_item_columns
from ldlcc_ref.formats.table import open_table, title_key


def shown_columns(
    source: Any,
    items: Sequence[str],
    show: str | Iterable[str] | None,
    item: str | None,
    encoding: str | None,
) -> tuple[dict[str, list[Any]], list[str]]:
    """The columns `show` of the table `source`, with a cell for each of `items`, and notes."""
    if source is None:
        if show is not None or item is not None:
            raise ValueError("--show and --item name columns of a table; give it with --items")
        return {}, []
    table = open_table(source, name="items", encoding=encoding)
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
