"""CSV and its relatives: finding the separator, and streaming the rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.util import find_spec, module_from_spec
from itertools import accumulate, chain, islice
from typing import Any

from ldlcc_ref.formats.messages import MAX_CELL, MAX_COLUMNS
from ldlcc_ref.formats.tables.headers import known_names
from ldlcc_ref.formats.tables.sources import Text
from ldlcc_ref.formats.tables.table import CHUNK_ROWS, HEAD_ROWS, Chunk, Row, Table, is_empty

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
    longest = max(map(len, _LINE_END.split(text.head, HEAD_ROWS)[:HEAD_ROWS]))
    chunk_rows = max(1, min(CHUNK_ROWS, 2**20 // longest if longest else CHUNK_ROWS))
    chunks = partial(_chunks, text, separator, chunk_rows, bool(declared), notes)
    table = Table.under_titles(text.source.name, chunks, notes)
    is_plain = separator != " " and text.paired_quotes and isinstance(next(chunks())[0], range)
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


def _chunks(
    text: Text, separator: str, size: int, skip_first: bool, notes: list[str]
) -> Iterator[Chunk]:
    name, warned = text.source.name, False
    with text.open() as stream:
        lines = chain(["\n"], islice(stream, 1, None)) if skip_first else stream
        for numbers, rows in _parsed(name, _reader(lines, separator, True), size):
            if not warned and (line := _swallowed_rows(numbers, rows, separator)):
                note = f"{name}, line {line}: a quoted cell seems to hold whole rows; stray quote?"
                notes.extend({note}.difference(notes))
                warned = True
            yield numbers, rows


def _swallowed_rows(numbers: Sequence[int], rows: list[Row], separator: str) -> int | None:
    """The line of a cell that has a row's worth of separators for each line break in it."""
    if not isinstance(numbers, range):
        for line, row in zip(numbers, rows, strict=True):
            for cell in row:
                if 0 < cell.count(separator) == len(_LINE_END.findall(cell)) * (len(row) - 1):
                    return line
    return None


def _parsed(name: str, reader: Any, size: int) -> Iterator[Chunk]:
    while True:
        start = reader.line_num + 1
        rows: list[Row] = []
        try:
            rows.extend(islice(reader, size))
        except _csv.Error as error:
            cause = "a quote is not closed, or has text after it; double any quote inside a cell"
            if "limit" in str(error):
                cause = (
                    f"a cell is above the limit of {MAX_CELL:,} characters; "
                    "look for an unclosed quote, or drop that column"
                )
            raise ValueError(f"{name}, line {_line_starts(start, rows)[-1]}: {cause}") from None
        if not rows:
            return
        one_line_each = reader.line_num + 1 - start == len(rows)
        numbers = range(start, start + len(rows))
        yield (numbers if one_line_each else _line_starts(start, rows)[:-1]), rows


def _line_starts(start: int, rows: list[Row]) -> list[int]:
    """The line on which each row starts, and then the next row's."""
    heights = (1 + len(_LINE_END.findall(" ".join(row))) for row in rows)
    return list(accumulate(heights, initial=start))
