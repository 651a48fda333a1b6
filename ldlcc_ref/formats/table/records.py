"""JSON and JSON Lines, with a column for each key at the top of a record."""

import json
import re
from typing import Any

from ldlcc_ref.formats.table.cells import parse_json
from ldlcc_ref.formats.table.columns import Table, records_table
from ldlcc_ref.formats.table.memory import object_table
from ldlcc_ref.formats.table.sources import File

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
        texts = {line: text for line, text in enumerate(file.lines(), 1) if not text.isspace()}
        unit, lines = "line", list(texts)
        records = [_parsed(file.name, texts.pop(line), line) for line in lines]
    else:
        whole = _parsed(file.name, file.data.decode())
        if isinstance(whole, dict):
            return object_table(file.name, whole)
        records = whole if isinstance(whole, list) else [whole]
        unit, lines = "record", list(range(1, len(records) + 1))
    for line, record in zip(lines, records, strict=True):
        if not isinstance(record, dict):
            raise ValueError(f"{file.name}, {unit} {line} is not a JSON object; give each row keys")
    return records_table(file.name, records, lines, unit)


def _parsed(name: str, text: str, line: int = 0) -> Any:
    try:
        return parse_json(text)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"{name}, line {line or error.lineno}: not valid JSON at column {error.colno}; remove "
            "any comment, code fence or trailing comma, or export it again if it was cut short"
        ) from None
    except ValueError as error:
        raise ValueError(f"{name}, line {line}: {error}" if line else f"{name}: {error}") from None
