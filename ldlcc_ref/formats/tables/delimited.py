"""CSV and its relatives: finding the separator, and streaming the rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.util import find_spec, module_from_spec
from itertools import chain, islice
from typing import Any

from ldlcc_ref.errors import InputError
from ldlcc_ref.formats.messages import MAX_CELL, MAX_COLUMNS
from ldlcc_ref.formats.tables.cells import Row, Rows, is_empty
from ldlcc_ref.formats.tables.headers import known_names
from ldlcc_ref.formats.tables.plain import PlainLines
from ldlcc_ref.formats.tables.table import HEAD_ROWS, Table, table_under_titles
from ldlcc_ref.formats.tables.text import Text

_SEPARATORS = "\t;,|"  # a tie goes to the first, as a comma may be a decimal comma
_SEP_LINE = re.compile(r'"?sep=([^\r\n"])"?[,;\t ]*(?=[\r\n])', re.IGNORECASE)
_LINE_END = re.compile(r"\r\n?|\n")
_BARE_NUMBERS = re.compile(r"[0-9eE+.\s-]+")
_EMPTY_TAB_CELL = re.compile(r"\t\t|^\t|\t\r?$", re.MULTILINE)
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')

# Our own instance of csv's parser, since its cell limit is shared by all who import it.
_SPEC: Any = find_spec("_csv")
_csv: Any = module_from_spec(_SPEC)
_SPEC.loader.exec_module(_csv)
_csv.field_size_limit(MAX_CELL + 2)  # room for the formula guard


def delimited_table(text: Text, notes: list[str], keep_na: bool) -> Table:
    declared = _SEP_LINE.match(text.head)
    if text.head.startswith("```"):  # Markdown's fence, whose first line passes for a title
        text = Text(text.name, text.data.rstrip().removesuffix(b"```"))
    separator = declared[1] if declared else _separator(text.head)
    if not keep_na:
        text = _without_bare_na(text, separator, notes)
    if separator == "\t" and b'"' in text.data and _has_even_tabs(text):
        rows = partial(_rows_by_line, text)
    else:
        rows = partial(_rows, text, separator, bool(declared))
    plain = PlainLines(text, separator) if separator in _SEPARATORS else None
    table = table_under_titles(text.name, rows, "line", notes, plain=plain)
    return replace(table, separator=separator)


def split_cells(line: str, separator: str = ",") -> Row:
    rows = _sample([line], separator)
    return rows[0] if rows else []


def _reader(lines: Iterable[str], separator: str, strict: bool) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in lines)
    return _csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _sample(lines: Iterable[str], separator: str) -> list[Row]:
    rows = []
    with suppress(_csv.Error):  # reported, with its line, if this separator wins
        filled = (row for row in _reader(lines, separator, strict=False) if not is_empty(row))
        for row in islice(filled, HEAD_ROWS):
            rows.append(row[: MAX_COLUMNS + 1])
    return rows


def _separator(head: str) -> str:
    """The separator that reveals the most column names, then the most rows of one width."""
    if _BARE_NUMBERS.fullmatch(head) and not _EMPTY_TAB_CELL.search(head):
        return " "
    lines = [line + "\n" for line in _LINE_END.split(head, maxsplit=1000)[:1000]]

    def merit(separator: str) -> tuple[int, float]:
        rows = _sample(lines, separator)
        split = [row for row in rows if len(row) > 1]
        if not split:
            return 0, 0.0
        n_alike = max(Counter(map(len, split)).values())
        return max(known_names(row[:100]) for row in split), n_alike / len(rows)

    best = max(_SEPARATORS, key=merit)
    n_names, share_alike = merit(best)
    if n_names or share_alike >= 0.5:
        return best
    _, share_with_spaces = merit(" ")
    return " " if share_with_spaces > 0.5 else best


def _without_bare_na(text: Text, separator: str, notes: list[str]) -> Text:
    """R quotes the header and all text, and writes a missing value as NA without quotes."""
    header, *below = _LINE_END.split(text.head, maxsplit=1)
    is_header_quoted = not _QUOTED.sub("", header).strip(separator) and '"' in header
    if not (is_header_quoted and '"' in "".join(below) and separator.isascii()):
        return text
    inside_cell = rb"[^%b\r\n]" % re.escape(separator.encode())
    bare_na = rb"NA(?<!%bNA)(?!%b)" % (inside_cell, inside_cell)
    if not re.search(bare_na, text.data):
        return text
    data = re.sub(rb'("[^"]*+"?)|' + bare_na, rb"\1", text.data)
    if len(data) < len(text.data):
        notes.append(f"{text.name}: its text is quoted, so NA without quotes was read as empty")
    return Text(text.name, data)


def _has_even_tabs(text: Text) -> bool:
    """Then each line is a row, and a quote that is not closed in its own cell is just text."""
    counts = {line.count("\t") for line in text.lines() if line.strip("\r\n")}
    return len(counts) == 1 and counts != {0}


def _rows_by_line(text: Text) -> Rows:
    for number, line in enumerate(text.lines(), 1):
        cells = line.rstrip("\r\n").split("\t")
        yield number, list(map(_unquoted, cells)) if '"' in line else cells


def _unquoted(cell: str) -> str:
    quoted = cell.strip(" ")
    return quoted[1:-1].replace('""', '"') if _QUOTED.fullmatch(quoted) else cell


def _rows(text: Text, separator: str, skip_first: bool) -> Rows:
    lines: Iterator[str] = text.lines()
    if skip_first:
        lines = chain(["\n"], islice(lines, 1, None))
    reader = _reader(lines, separator, strict=True)
    line = 1
    try:
        for row in reader:
            if reader.line_num > line and _holds_whole_rows(row, separator):
                raise InputError(
                    f"{text.name}, line {line}: a quoted cell runs to line {reader.line_num} and "
                    "seems to hold whole rows; delete the stray quote, or if it is one cell, "
                    "save the table as .xlsx or JSON Lines"
                )
            yield line, row
            line = reader.line_num + 1
    except _csv.Error as error:
        cause = "a quote is not closed, or has text after it; double any quote inside a cell"
        if "limit" in str(error):
            cause = (
                f"a cell is above the limit of {MAX_CELL:,} characters; "
                "look for an unclosed quote, or drop that column"
            )
        raise InputError(f"{text.name}, line {line}: {cause}") from None


def _holds_whole_rows(row: Row, separator: str) -> bool:
    """Whether each line of a row would be a full row of its own, were its quotes just text."""
    if len(row) < 2:
        return False
    lines = [line.split(separator) for line in _LINE_END.split(separator.join(row)) if line]
    if len(lines) < 2 or any(len(cells) != len(row) for cells in lines):
        return False
    quoted = "".join(cell for cell in row if _LINE_END.search(cell))
    if separator in ",;" and quoted.count(separator) == quoted.count(separator + " "):
        return False  # prose
    if len(row) == 2 and separator != "\t":  # one comma on a line is common in any text
        beside = 1 if _LINE_END.search(row[0]) else 0
        return len({_kinds_of_character(cells[beside]) for cells in lines}) == 1
    n_filled = [sum(bool(cell.strip()) for cell in cells) for cells in lines[:2]]
    return 2 * min(n_filled) > len(row)


def _kinds_of_character(cell: str) -> tuple[bool, ...]:
    return tuple(any(map(test, cell.strip())) for test in (str.isdigit, str.isalpha, str.isspace))
