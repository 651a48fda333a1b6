"""CSV and its relatives: finding the separator, and streaming the rows."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.util import find_spec, module_from_spec
from itertools import chain, islice
from typing import Any

from ldlcc_ref.formats.messages import MAX_CELL, MAX_COLUMNS
from ldlcc_ref.formats.tables.headers import known_names
from ldlcc_ref.formats.tables.sources import Text
from ldlcc_ref.formats.tables.table import HEAD_ROWS, Row, Rows, Table, is_empty

_SEPARATORS = "\t;,|"  # a tie goes to the first, as a comma may be a decimal comma
_SEP_LINE = re.compile(r'"?sep=([^\r\n"])"?[,;\t ]*(?=[\r\n])', re.IGNORECASE)
_LINE_END = re.compile(r"\r\n?|\n")
_BARE_NUMBERS = re.compile(r"[0-9eE+.\s-]+")


# Our own instance of csv's parser, since its cell limit is shared by all who import it.
_SPEC: Any = find_spec("_csv")
_csv: Any = module_from_spec(_SPEC)
_SPEC.loader.exec_module(_csv)
_csv.field_size_limit(MAX_CELL + 2)  # room for the formula guard


def delimited_table(text: Text, notes: list[str]) -> Table:
    declared = _SEP_LINE.match(text.head)
    separator = declared[1] if declared else _separator(text.head)
    rows = partial(_rows, text, separator, bool(declared), notes)
    table = Table.under_titles(text.source.name, rows, notes)
    top = enumerate(islice(rows(), len(_LINE_END.split(text.head, 500))), 1)
    is_plain = separator != " " and text.paired_quotes and all(n == line for n, (line, _) in top)
    return replace(table, separator=separator, text=text if is_plain else None)


def split_cells(line: str, separator: str = ",") -> Row:
    return next(iter(_sample([line], separator)), [])


def _reader(lines: Iterable[str], separator: str, strict: bool) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in lines)
    return _csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _sample(lines: Iterable[str], separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(_csv.Error):  # reported, with its line, if this separator wins
        filled = (row for row in _reader(lines, separator, False) if not is_empty(row))
        rows.extend(row[: MAX_COLUMNS + 1] for row in islice(filled, HEAD_ROWS))
    return rows


def _separator(head: str) -> str:
    """The separator that reveals the most column names, then the most rows of one width."""
    if _BARE_NUMBERS.fullmatch(head) and not re.search(r"\t\t|^\t|\t\r?$", head, re.MULTILINE):
        return " "
    lines = [line + "\n" for line in _LINE_END.split(head, 1000)[:1000]]

    def merit(separator: str) -> tuple[int, float]:
        rows = _sample(lines, separator)
        split = [row for row in rows if len(row) > 1]
        if not split:
            return 0, 0.0
        alike = max(Counter(map(len, split)).values())
        return max(known_names(row[:100]) for row in split), alike / len(rows)

    best = max(_SEPARATORS, key=merit)
    names, share = merit(best)
    return best if names or share >= 0.5 or merit(" ")[1] <= max(share, 0.5) else " "


def _rows(text: Text, separator: str, skip_first: bool, notes: list[str]) -> Rows:
    name, line, warned = text.source.name, 1, False
    with text.open() as stream:
        lines = chain(["\n"], islice(stream, 1, None)) if skip_first else stream
        reader = _reader(lines, separator, True)
        try:
            for row in reader:
                if reader.line_num > line and not warned and _holds_rows(row, separator):
                    cause = "a quoted cell seems to hold whole rows; stray quote?"
                    notes.extend({f"{name}, line {line}: {cause}"}.difference(notes))
                    warned = True
                yield line, row
                line = reader.line_num + 1
        except _csv.Error as error:
            cause = "a quote is not closed, or has text after it; double any quote inside a cell"
            if "limit" in str(error):
                cause = (
                    f"a cell is above the limit of {MAX_CELL:,} characters; "
                    "look for an unclosed quote, or drop that column"
                )
            raise ValueError(f"{name}, line {line}: {cause}") from None


def _holds_rows(row: Row, separator: str) -> bool:
    """Whether a cell has a row's worth of separators for each line break in it."""
    per_line = len(row) - 1
    return any(0 < c.count(separator) == per_line * len(_LINE_END.findall(c)) for c in row)
