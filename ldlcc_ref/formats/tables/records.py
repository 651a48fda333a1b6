"""JSON and JSON Lines as numbered records, and records as a table."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from ldlcc_ref.errors import InputError
from ldlcc_ref.formats.messages import MAX_COLUMNS, show
from ldlcc_ref.formats.spellings import STRUCTURE
from ldlcc_ref.formats.tables.cells import Rows
from ldlcc_ref.formats.tables.headers import known_names, role_of
from ldlcc_ref.formats.tables.nesting import TOO_DEEP, cell_text, is_too_deep
from ldlcc_ref.formats.tables.table import Table, check_cells
from ldlcc_ref.formats.tables.text import Text

Record = dict[str, Any]
Numbered = Callable[[], Iterable[tuple[int, Record]]]
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]])')
_NEXT_RECORD = re.compile(r"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{")
_LINES_SUFFIXES = (".jsonl", ".ndjson")


def is_json(text: Text, suffix: str) -> bool:
    return suffix in (".json", *_LINES_SUFFIXES) or bool(_JSON_START.match(text.head))


def json_table(text: Text, suffix: str, notes: list[str]) -> Table:
    """From JSON Lines, a list of objects, or a map by id or by column."""
    is_list = text.head.lstrip().startswith("[")
    if (suffix in _LINES_SUFFIXES and not is_list) or _NEXT_RECORD.match(text.head):
        return records_table(text.name, partial(_parsed_lines, text), "line", notes)
    found = parse_json(text.data.decode(), text.name)
    records = _map_records(found) if isinstance(found, dict) else found
    if not isinstance(records, list):
        records = [records]
    return records_table(text.name, partial(enumerate, records, 1), "record", notes)


def _parsed_lines(text: Text) -> Iterator[tuple[int, Record]]:
    for number, line in text.filled_lines():
        yield number, parse_json(line, text.name, number)


def _map_records(found: Record) -> list[Any]:
    """The rows that one JSON object stands for."""
    kinds = set(map(type, found.values()))
    names_columns = known_names(list(found)[:100]) > 0
    if kinds == {list}:
        first = next(iter(found.values()))
        if len(found) == 1 and set(map(type, first)) == {dict}:  # as in {"data": [...]}
            return first
        if not names_columns:
            return [{"id": key, "votes": votes} for key, votes in found.items()]
    if kinds == {dict}:
        return _column_records(found) if names_columns else _id_records(found)
    if kinds <= {str, bool, type(None)} and not any(map(role_of, found)):
        return [{"id": key, "value": value} for key, value in found.items()]
    return [found]


def _column_records(columns: dict[str, Record]) -> list[Record]:
    """{column: {row: cell}}, as pandas writes a frame."""
    keys = dict.fromkeys(key for cells in columns.values() for key in cells)
    return [{name: cells.get(key) for name, cells in columns.items()} for key in keys]


def _id_records(entries: dict[str, Record]) -> list[Record]:
    """{id: record}, or {id: {id: value}}."""
    inner = {key: value for entry in entries.values() for key, value in entry.items()}
    are_records = any(
        role_of(key) or STRUCTURE.match(cell_text(value)) for key, value in inner.items()
    )
    if are_records:
        id_name = "key" if "id" in inner else "id"
        return [{id_name: key, **entry} for key, entry in entries.items()]
    records = []
    for outer_key, entry in entries.items():
        for inner_key, value in (entry or {"": None}).items():
            records.append({"outer key": outer_key, "inner key": inner_key, "value": value})
    return records


def _unique_keys(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return record


# Numbers stay as written, since they may be ids.
_DECODER = json.JSONDecoder(
    parse_int=str,
    parse_float=str,
    parse_constant=lambda word: None if word == "NaN" else word,
    object_pairs_hook=_unique_keys,
)


def parse_json(text: str, name: str, line: int = 0) -> Any:
    place = f"{name}, line {line}" if line else name
    if is_too_deep(text):
        raise InputError(f"{place} {TOO_DEEP}")
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        rest = text[error.pos : error.pos + 20]
        near = show(rest) if rest.strip() else "the end"
        raise InputError(
            f"{name}, line {line or error.lineno}: not valid JSON at {near} "
            f"({error.msg.removesuffix(' at')}); remove any comment, code fence or trailing "
            "comma, or export it again if it was cut short"
        ) from None
    except KeyError as error:
        key = show(error.args[0])
        raise InputError(f"{place}: an object has the key {key} twice; keep one") from None


def records_table(name: str, numbered: Numbered, unit: str, notes: list[str]) -> Table:
    """One column per key. A nested value stays in its cell, as JSON."""
    keys: dict[str, Any] = {}
    lists: set[str] = set()
    n_rows = 0
    for number, record in numbered():
        n_rows += 1
        if not isinstance(record, dict):
            raise InputError(
                f"{name}, {unit} {number} is not a JSON object; write each row with its column "
                'names, like {"item": "a", "worker": "w", "label": "cat"}'
            )
        keys.update(record)
        lists.update([key for key, value in record.items() if type(value) is list])
    if not 0 < len(keys) <= MAX_COLUMNS:
        raise InputError(
            f"{name} has {len(keys):,} different keys, where 1 to the limit of "
            f"{MAX_COLUMNS:,} are needed; write one object per row, with one key per column"
        )
    check_cells(name, n_rows, len(keys))

    def rows() -> Rows:
        for number, record in numbered():
            yield number, list(map(cell_text, map(record.get, keys)))

    table = Table.of_rows(name, [key.strip() for key in keys], rows, unit, notes)
    table.lists = {key.strip() for key in lists}
    return table
