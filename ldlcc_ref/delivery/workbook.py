"""A sheet as an .xlsx workbook that is pleasant to fill in."""

import io
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from ldlcc_ref.errors import InputError
from ldlcc_ref.extras import import_extra
from ldlcc_ref.formats.answered import UNTOUCHED
from ldlcc_ref.formats.sheet_rows import NOT_ASKED

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LINK = re.compile(r"https?://\S{1,2000}")

# Excel's limits.
_MOST_ROWS = 2**20 - 1
_MOST_COLUMNS = 2**14
_MOST_LINKS = 65_000
_TALLEST = 400  # points

_NARROWEST = 12  # characters
_WIDEST = 70
_LINE_HEIGHT = 15  # points


def workbook(
    columns: Mapping[str, Sequence[str]], choices: Mapping[str, Sequence[str]], is_blank: bool
) -> bytes:
    """Every cell is text, so that no id loses its zeros and nothing runs as a formula.

    `choices` has the drop-down of each column that is to be filled in. A workbook that `is_blank`
    may be overwritten until a program saves it again.
    """
    n_rows = len(columns["item"])
    if n_rows > _MOST_ROWS or len(columns) > _MOST_COLUMNS:
        raise InputError(
            f"a workbook cannot hold {n_rows:,} rows of {len(columns):,} cells; write a .csv file"
        )
    book = _Book()
    for name, cells in columns.items():
        book.add_column(name, cells, choices.get(name, ()))
    file = io.BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        archive.comment = UNTOUCHED if is_blank else b""
        book.save(archive)
    return file.getvalue()


class _Book:
    """A page of rows to answer, and a hidden page with the lists of the drop-downs."""

    def __init__(self) -> None:
        self.openpyxl = import_extra("openpyxl", "xlsx", "writing a workbook")
        self.book = self.openpyxl.Workbook()
        self.page = self.book.active
        self.page.title = "answers"
        self.lists = self.book.create_sheet("classes")
        self.lists.sheet_state = "hidden"
        self.n_columns = 0
        self.n_lists = 0
        self.n_links = 0
        self.n_lines: dict[int, int] = {}  # that each row needs

        styles = self.openpyxl.styles
        edge = styles.Side("thin", color="D0D5DB")
        self.box = styles.Border(edge, edge, edge, edge)
        self.wrapped = styles.Alignment("left", "top", wrap_text=True)
        self.clipped = styles.Alignment("fill", "top")
        self.head_font = styles.Font("Calibri", 11, bold=True, color="FFFFFF")
        self.head_fill = styles.PatternFill("solid", "1F6FB2")
        self.answer_fill = styles.PatternFill("solid", "FFF8DC")
        self.faint_font = styles.Font("Calibri", 8, color="8A939C")
        self.link_font = styles.Font("Calibri", 11, color="1F6FB2")

    def add_column(self, name: str, texts: Sequence[str], choices: Sequence[str]) -> None:
        self.n_columns += 1
        head = _put(self.page.cell(1, self.n_columns), name)
        head.font = self.head_font
        head.fill = self.head_fill
        longest = 0 if name == "ticket" else max(map(len, [name, *texts, *choices]))
        width = min(max(longest + 5, _NARROWEST), _WIDEST)
        whole_column = self.page.column_dimensions[head.column_letter]
        whole_column.width = width
        whole_column.hidden = set(texts) == {NOT_ASKED}
        whole_column.number_format = "@"  # for rows that the expert adds

        for row, text in enumerate(texts, 2):
            cell = _put(self.page.cell(row, self.n_columns), text)
            cell.border = self.box
            if name == "ticket":
                cell.alignment = self.clipped
                cell.font = self.faint_font
            else:
                self._style(cell, text, is_answer=bool(choices))
                lines = sum(math.ceil(len(line) / (width - 3)) or 1 for line in text.split("\n"))
                self.n_lines[row] = max(self.n_lines.get(row, 1), lines)
        if choices:
            letter = head.column_letter
            self._add_drop_down(f"{letter}2:{letter}{max(len(texts), 1) + 1}", choices)

    def save(self, archive: ZipFile) -> None:
        for row, n_lines in self.n_lines.items():
            self.page.row_dimensions[row].height = min(n_lines * _LINE_HEIGHT + 3, _TALLEST)
        self.page.freeze_panes = "B2" if self.n_lists > 1 else "A2"  # several questions run wide
        self.page.auto_filter.ref = self.page.dimensions
        self.page.print_title_rows = "1:1"
        self.page.page_setup.orientation = "landscape"
        self.page.page_setup.fitToHeight = 0
        self.page.sheet_properties.pageSetUpPr.fitToPage = True

        writer = self.openpyxl.writer.excel.ExcelWriter(self.book, archive)

        # openpyxl's own goes through a temporary file, and prints a traceback if the disk is full.
        def write_in_memory(page: Any) -> None:
            xml = self.openpyxl.worksheet._writer.WorksheetWriter(page, io.BytesIO())
            xml.write()
            page._rels = xml._rels
            archive.writestr(page.path[1:], xml.read())
            writer.manifest.append(page)

        writer.write_worksheet = write_in_memory
        writer.write_data()

    def _style(self, cell: Any, text: str, is_answer: bool) -> None:
        cell.alignment = self.wrapped
        if is_answer and text == NOT_ASKED:
            cell.font = self.faint_font
        elif is_answer:
            cell.fill = self.answer_fill
        elif _LINK.fullmatch(text) and self.n_links < _MOST_LINKS:
            cell.hyperlink = cell.value
            cell.font = self.link_font
            self.n_links += 1

    def _add_drop_down(self, cells: str, choices: Sequence[str]) -> None:
        self.n_lists += 1
        for row, choice in enumerate(choices, 1):
            letter = _put(self.lists.cell(row, self.n_lists), choice).column_letter
        drop_down = self.openpyxl.worksheet.datavalidation.DataValidation(
            type="list",
            formula1=f"classes!${letter}$1:${letter}${len(choices)}",
            allow_blank=True,
            showErrorMessage=True,
            errorStyle="warning",  # the list may lack a class that no worker chose
            error="This is not one of the classes. Choose from the list, or choose unsure.",
        )
        drop_down.add(cells)
        self.page.add_data_validation(drop_down)


def _put(cell: Any, text: str) -> Any:
    cell.number_format = "@"
    if text:
        cell.value = _NOT_IN_XML.sub("\ufffd", text)
        cell.data_type = "s"
    return cell
