"""JSON and JSON Lines as numbered records, and flat records as a table."""

import json
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from ldlcc_ref.formats.messages import MAX_COLUMNS, listing, show
from ldlcc_ref.formats.tables.sources import Source
from ldlcc_ref.formats.tables.table import Row, Table, in_chunks
from ldlcc_ref.formats.tables.text import Text, filled_lines

Record = dict[str, Any]
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]])')
_NEXT_RECORD = re.compile(r"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{")
_LINES_SUFFIXES = (".jsonl", ".ndjson")
_KEY_SAMPLE = 1000  # records whose keys make the header


@dataclass(frozen=True, eq=False)
class Records:
    source: Source
    numbered: Callable[[], Iterator[tuple[int, Record]]]
    unit: str  # what the numbers count
    notes: list[str]

    def first(self) -> Record:
        return next(self.numbered())[1]


def is_json(text: Text) -> bool:
    return text.source.suffix in (".json", *_LINES_SUFFIXES) or bool(_JSON_START.match(text.head))


def read_records(text: Text, notes: list[str]) -> Records:
    """The objects on the lines of JSON Lines, or in a JSON list; a lone object is one record."""
    source = text.source
    named_so = source.suffix in _LINES_SUFFIXES and not text.head.lstrip().startswith("[")
    if named_so or _NEXT_RECORD.match(text.head):
        return Records(source, partial(_line_records, text), "line", notes)
    with text.open() as stream:
        parse_json(text.head, source.name, partial_text=True)  # refuses deep nesting at once
        document = parse_json(stream.read(), source.name)
    if isinstance(document, dict) and len(document) == 1 and "answers" not in document:
        (inner,) = document.values()
        document = inner if isinstance(inner, list) else document  # as in {"data": [...]}
    found = document if isinstance(document, list) else [document]
    if not any(found):
        raise ValueError(f"{source.name} holds no records; export it again")
    for number, record in enumerate(found, 1):
        _check_object(record, f"{source.name}, record {number}")
    return Records(source, partial(enumerate, found, 1), "record", notes)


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
    if isinstance(value, list) and len(value) < 2:
        value = value[0] if value else None
    if isinstance(value, str):
        return value
    return "" if value in (None, {}, []) else json.dumps(value, ensure_ascii=False)


def cell_texts(values: Iterable[Any]) -> Row:
    return [value if type(value) is str else cell_text(value) for value in values]


def records_table(records: Records) -> Table:
    """One column per key."""
    sample = islice(records.numbered(), _KEY_SAMPLE)
    keys = dict.fromkeys(key for _, record in sample for key in record)
    if not 0 < len(keys) <= MAX_COLUMNS:
        raise ValueError(
            f"{records.source.name} has {len(keys):,} different keys, where 1 to the limit of "
            f"{MAX_COLUMNS:,} are needed; write one object per row, with one key per column"
        )

    def rows() -> Iterator[tuple[int, Row]]:
        late: set[str] = set()
        for number, record in records.numbered():
            if not record.keys() <= keys.keys():
                late.update(record.keys() - keys.keys())
            yield number, cell_texts(map(record.get, keys))
        if late:
            table.note(
                f"ignored keys that are in none of the first {_KEY_SAMPLE:,} records: "
                f"{listing(sorted(late))}"
            )

    header = [key.strip() for key in keys]
    name, notes = records.source.name, records.notes
    table = Table(
        name, header, lambda: in_chunks(rows()), notes, unit=records.unit, clean=str.strip
    )
    return table


def _line_records(text: Text) -> Iterator[tuple[int, Record]]:
    for number, line in filled_lines(text):
        record = parse_json(line, text.source.name, number)
        if not isinstance(record, dict):
            _check_object(record, f"{text.source.name}, line {number}")
        yield number, record


def _check_object(record: Any, place: str) -> None:
    if not isinstance(record, dict):
        raise ValueError(
            f"{place} is not a JSON object; write each row with its column names, "
            'like {"item": "a", "worker": "w", "label": "cat"}'
        )
