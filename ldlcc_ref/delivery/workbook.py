"""A sheet as an .xlsx workbook that is pleasant to fill in."""

import io
import math
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any
from zipfile import ZipFile, is_zipfile

from ldlcc_ref.delivery.answers import NOT_ASKED
from ldlcc_ref.extras import import_extra
from ldlcc_ref.formats.table.workbook import put, workbook_bytes

Texts = Mapping[str, Sequence[str]]

# The comment of the workbook's zip archive. A program that saves the workbook again drops it.
_UNTOUCHED = b"a blank sheet, as ldlcc_ref wrote it"
_LINK = re.compile(r"https?://[!-~]{1,600}")
_MOST_LINKS = 65_000  # Excel's limit
_NARROWEST = 12  # characters
_WIDEST = 70
_LINE_HEIGHT = 15  # points
_TALLEST = 400

_TEXT = {"num_format": "@", "valign": "top", "text_wrap": True}
_HEADER = {"num_format": "@", "bold": True, "font_color": "#FFFFFF", "bg_color": "#1F6FB2"}
_TICKET = {"num_format": "@", "valign": "top", "align": "fill", "font_color": "#8A939C"}


def sheet_workbook(columns: Texts, choices: Texts) -> bytes:
    """A workbook whose cells are all text, with a drop-down for each column in `choices`."""
    file = io.BytesIO(workbook_bytes(columns, "answers", partial(_decorate, columns, choices)))
    with ZipFile(file, "a") as archive:
        archive.comment = _UNTOUCHED
    return file.getvalue()


def was_saved_again(path: PurePath) -> bool:
    """Whether a file is a workbook that another program saved, perhaps with notes or colours."""
    if not is_zipfile(path):
        return False
    with ZipFile(str(path)) as archive:
        return archive.comment != _UNTOUCHED


def _decorate(columns: Texts, choices: Texts, book: Any, page: Any) -> None:
    n_rows = max(len(columns["item"]), 1)
    lists = book.add_worksheet("classes")
    lists.hide()
    for index, (title, cells) in enumerate(columns.items()):
        put(page, 0, index, title, book.add_format(_HEADER))
        if title == "ticket":
            page.set_column(index, index, _NARROWEST, book.add_format(_TICKET))
            continue
        longest = max(map(len, [title, *cells, *choices.get(title, ())]))
        width = min(max(longest + 5, _NARROWEST), _WIDEST)
        is_idle = set(cells) == {NOT_ASKED}
        page.set_column(index, index, width, book.add_format(_TEXT), {"hidden": is_idle})
    _fit_rows(page, columns)
    _add_links(book, page, columns)

    for number, (title, names) in enumerate(choices.items()):
        for row, name in enumerate(names):
            put(lists, row, number, name)
        index = list(columns).index(title)
        _add_drop_down(book, page, (1, index, n_rows, index), (0, number, len(names) - 1, number))

    page.freeze_panes(1, int(len(choices) > 1))  # several questions run wide
    page.autofilter(0, 0, n_rows, len(columns) - 1)


def _fit_rows(page: Any, columns: Texts) -> None:
    """Make room for wrapped text, which not every spreadsheet does by itself."""

    def n_lines(text: str) -> int:
        return sum(math.ceil(len(line) / (_WIDEST - 3)) or 1 for line in text.split("\n"))

    for row, (*cells, _ticket) in enumerate(zip(*columns.values(), strict=True), 1):
        page.set_row(row, min(max(map(n_lines, cells)) * _LINE_HEIGHT + 3, _TALLEST))


def _add_links(book: Any, page: Any, columns: Texts) -> None:
    style = book.add_format(_TEXT | {"font_color": "#1F6FB2"})
    links = []
    for index, cells in enumerate(columns.values()):
        links += [(row, index, text) for row, text in enumerate(cells, 1) if _LINK.fullmatch(text)]
    for row, index, text in links[:_MOST_LINKS]:
        page.write_url(row, index, text, style, text)


def _add_drop_down(book: Any, page: Any, cells: tuple[int, ...], listed: tuple[int, ...]) -> None:
    """Offer the `listed` cells of the hidden page in `cells`, and colour those to be filled in."""
    utility = import_extra("xlsxwriter.utility", "xlsx", "writing a workbook")
    drop_down = {
        "validate": "list",
        "source": "=classes!" + utility.xl_range_abs(*listed),
        "error_type": "warning",  # the list may lack a class that no worker chose
        "error_message": "This is not one of the classes. Choose from the list, or choose unsure.",
    }
    page.data_validation(*cells, drop_down)
    yellow = book.add_format({"bg_color": "#FFF8DC", "border": 1, "border_color": "#D0D5DB"})
    page.conditional_format(*cells, {"type": "blanks", "format": yellow})
