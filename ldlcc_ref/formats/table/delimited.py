"""CSV and its relatives, through the standard csv module."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from ldlcc_ref.formats.limits import MAX_CELL
from ldlcc_ref.formats.table.columns import Table
from ldlcc_ref.formats.table.rows import HEAD_ROWS, Block, Row, table_of_rows
from ldlcc_ref.formats.table.sources import File

_BLOCK_ROWS = 256  # few enough for the cache, and not to wake the garbage collector
_SEPARATORS = "\t;,|"  # a tie goes to the first, as a comma may be a decimal comma
_DECIMAL_COMMA = re.compile(r"\0-?(0,\d+|\d+,(\d\d?|\d{4,}))(e[-+]\d+)? *\0", re.I)  # not 1,234
_LINE_END = re.compile(r"\r\n?|\n")
_STRAY_QUOTE = re.compile(rb'"(?<![^\t\r\n]")(?!(?:[^"\t\r\n]|"")*+"(?![^\t\r\n]))')


def delimited_table(file: File, has_header: bool) -> Table:
    """The table in a file of UTF-8 text. Without a header, spaces may part the cells."""
    head = list(islice(filter(str.strip, file.lines()), HEAD_ROWS))
    separators = _SEPARATORS if has_header else _SEPARATORS + " "
    separator = max(separators, key=lambda separator: _rows_alike(head, separator))
    callers_limit = csv.field_size_limit(MAX_CELL + 2)  # with room for the formula guard
    try:
        table = table_of_rows(file.name, "line", _blocks(file, separator), has_header)
    finally:
        csv.field_size_limit(callers_limit)
    first_cells = "\0".join(block for cells in table.cells for block in cells.blocks[:1])
    table.has_decimal_commas = bool(_DECIMAL_COMMA.search(f"\0{first_cells}\0"))
    return table


def _reader(lines: Iterable[str], separator: str, **options: Any) -> Any:
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, **options)


def _rows_alike(lines: list[str], separator: str) -> int:
    """How many of the lines `separator` splits, counting twice those of the usual width."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):  # reported, with its line, if this separator wins
        rows = _reader(lines, separator, strict=separator != "\t")
        widths.update(len(row) for row in rows if len(row) > 1)
    return widths.total() + max(widths.values(), default=0)


def _blocks(file: File, separator: str) -> Iterator[Block]:
    """The rows, after the lines that they start on."""
    quoting = csv.QUOTE_NONE if separator == "\t" and _has_plain_quotes(file) else csv.QUOTE_MINIMAL
    reader = _reader(file.lines(), separator, quoting=quoting, strict=True)
    while True:
        start = reader.line_num + 1
        rows: list[Row] = []
        try:
            rows.extend(islice(reader, _BLOCK_ROWS))
        except csv.Error:
            raise ValueError(
                f"{file.name}, line {_starts(file, start, rows, separator)[-1]} has a stray quote, "
                f"or a cell above the limit of {MAX_CELL:,} characters; double any quote in a cell"
            ) from None
        if not rows:
            return
        lines = range(start, reader.line_num + 1)
        yield lines if len(lines) == len(rows) else _starts(file, start, rows, separator)[:-1], rows


def _has_plain_quotes(file: File) -> bool:
    """Whether tab-separated text was written without quoting, so that a quote is just text."""
    if not _STRAY_QUOTE.search(file.data):
        return False
    return len({line.count("\t") for line in file.lines() if line.strip("\r\n")}) == 1


def _starts(file: File, first: int, rows: list[Row], separator: str) -> list[int]:
    """The line on which each row starts, and then the next, where cells hold line breaks."""
    starts = [first]
    for row in rows:
        text = separator.join(row).replace(separator + " ", " ")  # prose has `, `
        lines = [line.split(separator) for line in _LINE_END.split(text)]
        are_rows = all(len(line) == len(row) > max(1, 2 * line.count("")) for line in lines)
        if len(lines) > 1 and are_rows:
            raise ValueError(
                f"{file.name}, line {starts[-1]}: a quoted cell seems to hold whole rows; delete "
                "the stray quote, or if it is one cell, save the table as .xlsx or JSON Lines"
            )
        starts.append(starts[-1] + len(lines))
    return starts
