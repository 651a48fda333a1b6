"""A sheet as an .xlsx workbook that is pleasant to fill in."""

import io
import math
import re
from typing import Any

from ldlcc_ref.delivery.frozen import texts
from ldlcc_ref.extras import import_extra

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LINK = re.compile(r"https?://\S{1,2000}")
_MOST_ROWS, _MOST_LINKS = 2**20 - 1, 65_000  # Excel's limits
_WIDEST, _LINE_HEIGHT, _TALLEST = 70, 15, 400


def workbook(columns: dict[str, list[Any]], choices: list[str]) -> bytes:
    """Every cell is text, so that no id loses its zeros and nothing runs as a formula."""
    openpyxl = import_extra("openpyxl", "xlsx", "writing a workbook")
    styles = openpyxl.styles
    if (n_rows := len(columns["item"])) > _MOST_ROWS:
        raise ValueError(f"a workbook cannot hold {n_rows:,} rows; write a .csv file")
    book = openpyxl.Workbook()
    page, lists = book.active, book.create_sheet("classes")
    page.title, page.freeze_panes, lists.sheet_state = "answers", "A2", "hidden"
    for row, choice in enumerate(choices, 1):
        _put(lists.cell(row, 1), choice)
    drop_down = openpyxl.worksheet.datavalidation.DataValidation(
        type="list",
        formula1=f"classes!$A$1:$A${len(choices)}",
        allow_blank=True,
        showErrorMessage=True,
        errorStyle="warning",  # the list may lack a class that no worker chose
        error="This is not one of the classes. Choose from the list, or choose unsure.",
    )
    page.add_data_validation(drop_down)

    lines, links = [1] * n_rows, 0
    edge = styles.Side("thin", color="D0D5DB")
    box, yellow = styles.Border(edge, edge, edge, edge), styles.PatternFill("solid", "FFF8DC")
    grey, blue = (
        styles.Font("Calibri", 8, color="8A939C"),
        styles.Font("Calibri", 11, color="1F6FB2"),
    )
    for number, (name, column) in enumerate(columns.items(), 1):
        head, values = _put(page.cell(1, number), name), texts(column)
        head.font = styles.Font("Calibri", 11, bold=True, color="FFFFFF")
        head.fill = styles.PatternFill("solid", "1F6FB2")
        longest = max(map(len, [name, *values, *(choices if name == "answer" else ())]))
        width = 12 if name == "ticket" else min(max(longest + 4, 12), _WIDEST)
        page.column_dimensions[head.column_letter].width = width
        place = styles.Alignment(
            "fill" if name == "ticket" else "left", "top", wrap_text=name != "ticket"
        )
        for row, value in enumerate(values):
            cell = _put(page.cell(row + 2, number), value)
            cell.alignment, cell.border = place, box
            if name == "ticket":
                cell.font = grey
                continue
            if name == "answer":
                cell.fill = yellow
            elif _LINK.fullmatch(value) and (links := links + 1) <= _MOST_LINKS:
                cell.hyperlink, cell.font = cell.value, blue
            needed = sum(math.ceil(len(part) / (width - 3)) or 1 for part in value.split("\n"))
            lines[row] = max(lines[row], needed)
        if name == "answer":
            drop_down.add(f"{head.column_letter}2:{head.column_letter}{max(n_rows, 1) + 1}")
    for row, needed in enumerate(lines, 2):
        page.row_dimensions[row].height = min(needed * _LINE_HEIGHT + 3, _TALLEST)
    page.auto_filter.ref = page.dimensions
    page.page_setup.orientation, page.page_setup.fitToHeight = "landscape", 0
    page.sheet_properties.pageSetUpPr.fitToPage, page.print_title_rows = True, "1:1"
    book.save(file := io.BytesIO())
    return file.getvalue()


def _put(cell: Any, text: str) -> Any:
    cell.number_format = "@"
    if text:
        cell.value, cell.data_type = _NOT_IN_XML.sub("\ufffd", text), "s"
    return cell
