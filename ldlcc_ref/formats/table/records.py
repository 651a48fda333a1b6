"""JSON and JSON Lines, with a column for each key at the top of a record."""

import json
import re
from array import array
from collections.abc import Iterable, Iterator
from typing import Any

from ldlcc_ref.formats.table.cells import parse_json
from ldlcc_ref.formats.table.columns import Table, record_columns
from ldlcc_ref.formats.table.memory import object_table
from ldlcc_ref.formats.table.sources import File, lines_of
from ldlcc_ref.messages import show

_JSON_START = re.compile(rb'\s*+(\{\s*+["}]|\[\s*+[\[{\]])')
_SECOND_RECORD = re.compile(rb"\s*+\{[^\r\n]*+(?<![,\[{:])[\r\n]\s*+\{")
_LINES_SUFFIXES = (".jsonl", ".ndjson")


def is_json(file: File) -> bool:
    suffix = file.path.suffix.lower()
    return suffix in (".json", *_LINES_SUFFIXES) or bool(_JSON_START.match(file.data))


def json_table(file: File) -> Table:
    """A row for each line of JSON Lines or entry of a list, or one row for a single object."""
    is_named_lines = file.path.suffix.lower() in _LINES_SUFFIXES
    if _SECOND_RECORD.match(file.data) or (is_named_lines and file.data[:1] != b"["):
        return _records_table(file.name, _parsed_lines(file), "line")
    whole = _parsed(file.name, file.data.decode())
    if isinstance(whole, dict):
        return object_table(file.name, whole)
    records = whole if isinstance(whole, list) else [whole]
    return _records_table(file.name, enumerate(records, 1), "record")


def _parsed_lines(file: File) -> Iterator[tuple[int, Any]]:
    for line, text in enumerate(lines_of(file), 1):
        if not text.isspace():
            yield line, _parsed(file.name, text, line)


def _parsed(name: str, text: str, line: int = 0) -> Any:
    try:
        return parse_json(text)
    except json.JSONDecodeError as error:
        rest = text[error.pos : error.pos + 20].strip()
        raise ValueError(
            f"{name}, line {line or error.lineno}: not valid JSON at "
            f"{show(rest) if rest else 'the end'}; remove any comment, code fence or trailing "
            "comma, or export it again if it was cut short"
        ) from None
    except ValueError as error:
        raise ValueError(f"{name}, line {line}: {error}" if line else f"{name}: {error}") from None


def _records_table(name: str, numbered: Iterable[tuple[int, Any]], unit: str) -> Table:
    seen: dict[str, str] = {}

    def shared(value: Any) -> Any:
        """Text that recurs is held once, which halves the memory."""
        return seen.setdefault(value, value) if type(value) is str else value

    lines = array("i")
    records = []
    for line, record in numbered:
        if not isinstance(record, dict):
            raise ValueError(
                f"{name}, {unit} {line} is not a JSON object; write each row with its titles, "
                'like {"item": "a", "worker": "w", "label": "cat"}'
            )
        lines.append(line)
        records.append({shared(key): shared(value) for key, value in record.items()})
    columns = record_columns(name, records)
    return Table(name, list(map(str.strip, columns)), list(columns.values()), lines, unit)
