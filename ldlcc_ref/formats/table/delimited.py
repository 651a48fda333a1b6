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
from ldlcc_ref.formats.table.rows import BLOCK_ROWS, HEAD_ROWS, Block, Row, table_of_rows
from ldlcc_ref.formats.table.sources import File, lines_of

_SEPARATORS = "\t;,|"  # a tie goes to the first, as a comma may be a decimal comma
_DECIMAL_COMMA = re.compile(rb'[;|\t] ?"?-?(0,\d+|\d+,(\d\d?|\d{4,}))"? ?[;|\t\r\n]')
_LINE_END = re.compile(r"\r\n?|\n")
_STRAY_QUOTE = re.compile(rb'"(?<![^\t\r\n]")(?!(?:[^"\t\r\n]|"")*+"(?![^\t\r\n]))')


def delimited_table(file: File, has_header: bool) -> Table:
    """The table in a file of UTF-8 text."""
    separator = _separator(file)
    quoting = csv.QUOTE_NONE if separator == "\t" and _has_plain_quotes(file) else csv.QUOTE_MINIMAL
    reader = _reader(lines_of(file), separator, quoting=quoting, strict=True)
    callers_limit = csv.field_size_limit(MAX_CELL + 2)  # with room for the formula guard
    try:
        table = table_of_rows(file.name, "line", _blocks(file.name, reader, separator), has_header)
    finally:
        csv.field_size_limit(callers_limit)
    table.has_decimal_commas = separator != "," and bool(_DECIMAL_COMMA.search(file.data[: 2**16]))
    return table


def _reader(lines: Iterable[str], separator: str, **options: Any) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, **options)


def _separator(file: File) -> str:
    """The separator that splits the most of the first rows into one number of cells."""
    head = list(islice(filter(str.strip, lines_of(file)), HEAD_ROWS))

    def rows_alike(separator: str) -> int:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):  # reported, with its line, if this separator wins
            rows = _reader(head, separator, strict=separator != "\t")
            widths.update(len(row) for row in rows if len(row) > 1)
        return max(widths.values(), default=0)

    best = max(_SEPARATORS, key=rows_alike)
    is_spaced = rows_alike(" ") == len(head) and 2 * rows_alike(best) <= len(head)
    return " " if is_spaced else best


def _has_plain_quotes(file: File) -> bool:
    """Whether tab-separated text was written without quoting, so that a quote is just text."""
    if not _STRAY_QUOTE.search(file.data):
        return False
    return len({line.count("\t") for line in lines_of(file) if line.strip("\r\n")}) == 1


def _blocks(name: str, reader: Any, separator: str) -> Iterator[Block]:
    while True:
        start = reader.line_num + 1
        rows: list[Row] = []
        try:
            rows.extend(islice(reader, BLOCK_ROWS))
        except csv.Error as error:
            cause = "a quote is not closed, or has text after it; double any quote inside a cell"
            if "limit" in str(error):
                cause = (
                    f"a cell is above the limit of {MAX_CELL:,} characters; "
                    "look for an unclosed quote, or drop that column"
                )
            line = _starts(name, start, rows, separator)[-1]
            raise ValueError(f"{name}, line {line}: {cause}") from None
        if not rows:
            return
        if reader.line_num + 1 - start == len(rows):
            yield range(start, reader.line_num + 1), rows
        else:
            yield _starts(name, start, rows, separator)[:-1], rows


def _starts(name: str, first: int, rows: list[Row], separator: str) -> list[int]:
    """The line on which each row starts, and then the next, where cells hold line breaks."""
    starts = [first]
    for row in rows:
        lines = _LINE_END.split(separator.join(row))
        if len(lines) > 1 and _are_whole_rows(lines, len(row), separator):
            raise ValueError(
                f"{name}, line {starts[-1]}: a quoted cell seems to hold whole rows; delete the "
                "stray quote, or if it is one cell, save the table as .xlsx or JSON Lines"
            )
        starts.append(starts[-1] + len(lines))
    return starts


def _are_whole_rows(lines: list[str], width: int, separator: str) -> bool:
    """Whether each line would be a full row but for two stray quotes. Prose has `, `."""
    widths = {1 + line.count(separator) - line.count(separator + " ") for line in lines}
    if width == 1 or widths != {width}:
        return False
    return all(2 * sum(map(bool, line.split(separator))) > width for line in lines)
