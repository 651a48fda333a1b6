"""JSON and JSON Lines as numbered records, and flat records as a table."""

import json
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from ldlcc_ref.formats.messages import MAX_COLUMNS, show
from ldlcc_ref.formats.spellings import STRUCTURE
from ldlcc_ref.formats.tables.headers import known_names, role_of
from ldlcc_ref.formats.tables.sources import Text
from ldlcc_ref.formats.tables.table import Rows, Table

Record = dict[str, Any]
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]])')
_NEXT_RECORD = re.compile(r"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{")
_LINES_SUFFIXES = (".jsonl", ".ndjson")
Numbered = Callable[[], Iterable[tuple[int, Record]]]


def is_json(text: Text) -> bool:
    return text.source.suffix in (".json", *_LINES_SUFFIXES) or bool(_JSON_START.match(text.head))


def read_records(text: Text) -> tuple[Numbered, str]:
    """The objects of JSON Lines, of a list or of a map by id, and what their numbers count."""
    name = text.source.name
    named_so = text.source.suffix in _LINES_SUFFIXES and not text.head.lstrip().startswith("[")
    if named_so or _NEXT_RECORD.match(text.head):
        return lambda: ((n, parse_json(line, name, n)) for n, line in text.filled_lines()), "line"
    with text.open(by_line=False) as stream:
        parse_json(text.head, name, partial_text=True)  # refuses deep nesting at once
        found = parse_json(stream.read(), name)
    if isinstance(found, dict) and {type(value) for value in found.values()} in ({dict}, {list}):
        found = _by_key(found)
    return partial(enumerate, found if isinstance(found, list) else [found], 1), "record"


def _by_key(found: Record) -> Any:
    """A map's entries as rows, unless its keys name columns."""
    first = next(iter(found.values()))
    if isinstance(first, list) and len(found) == 1 and {*map(type, first)} == {dict}:
        return first
    if known_names(list(found)[:100]):
        if isinstance(first, list):
            return found
        columns = found.items()  # as pandas writes them
        return [{column: cells.get(key) for column, cells in columns} for key in first]
    if isinstance(first, list):
        return [{"id": key, "votes": votes} for key, votes in found.items()]
    inner = {key: value for entry in found.values() for key, value in entry.items()}
    if any(role_of(key) or STRUCTURE.match(cell_text(value)) for key, value in inner.items()):
        return [{"key" if "id" in inner else "id": key, **entry} for key, entry in found.items()]
    cells = ((key, *pair) for key in found for pair in found[key].items() or [("", None)])
    return [{"outer key": a, "inner key": b, "value": value} for a, b, value in cells]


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


def parse_json(text: str, name: str, line: int = 0, *, partial_text: bool = False) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        if partial_text:
            return None
        near = show(text[error.pos : error.pos + 20]) if text[error.pos :].strip() else "the end"
        line = line or error.lineno
        cause = (
            f"not valid JSON at {near} ({error.msg.removesuffix(' at')}); remove any comment, "
            "code fence or trailing comma, or export it again if it was cut short"
        )
    except KeyError as error:
        cause = f"an object has the key {show(error.args[0])} twice; keep one"
    except RecursionError:
        cause = f"JSON is nested past the limit of about {sys.getrecursionlimit():,}; flatten it"
    raise ValueError(f"{name}, line {line}: {cause}" if line else f"{name}: {cause}")


def cell_text(value: Any) -> str:
    """A JSON value as a cell. A list of one choice is that choice; other structures stay JSON."""
    if isinstance(value, list) and len(value) < 2 and dict not in map(type, value):
        value = value[0] if value else None
    if isinstance(value, str):
        return value
    return "" if value in (None, {}, []) else json.dumps(value, ensure_ascii=False, default=str)


def records_table(name: str, numbered: Numbered, unit: str, notes: list[str]) -> Table:
    """One column per key. A nested value stays in its cell, as JSON."""
    keys, lists = dict[str, Any](), set[str]()
    for number, record in numbered():
        if not isinstance(record, dict):
            raise ValueError(
                f"{name}, {unit} {number} is not a JSON object; write each row with its column "
                'names, like {"item": "a", "worker": "w", "label": "cat"}'
            )
        keys |= record
        lists.update([key for key, value in record.items() if type(value) is list])
    if not 0 < len(keys) <= MAX_COLUMNS:
        raise ValueError(
            f"{name} has {len(keys):,} different keys, where 1 to the limit of "
            f"{MAX_COLUMNS:,} are needed; write one object per row, with one key per column"
        )

    def rows() -> Rows:
        for number, record in numbered():
            yield number, [v if type(v) is str else cell_text(v) for v in map(record.get, keys)]

    header = [key.strip() for key in keys]
    return Table(name, header, rows, notes, unit, str.strip, lists=lists)
