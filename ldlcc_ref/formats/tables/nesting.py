"""Lists and objects inside a cell: their text, and the limit on their depth."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from ldlcc_ref.formats.messages import MAX_DEPTH
from ldlcc_ref.names import as_text, is_missing

LISTS = (list, tuple, set, frozenset, np.ndarray)
TOO_DEEP = f"is nested past the limit of {MAX_DEPTH} levels; flatten it"
_NO_BRACKET_OR_QUOTE = bytes(set(range(256)) - set(b'[]{}"'))


def cell_text(value: Any) -> str:
    """Any value as a cell. A list of one choice is that choice; other structures are JSON."""
    if isinstance(value, str):
        return value
    if not isinstance(value, (*LISTS, Mapping)):
        return "" if is_missing(value) else as_text(value)
    value = _as_json(value, MAX_DEPTH)
    if isinstance(value, list) and len(value) == 1 and not isinstance(value[0], dict):
        value = value[0]
    if isinstance(value, list | dict):
        return "" if value == {} else json.dumps(value, ensure_ascii=False)
    return cell_text(value)


def _as_json(value: Any, levels_left: int) -> Any:
    """In the types of JSON. Past the limit, only enough is kept for the table to refuse it."""
    if isinstance(value, str | bool | int):
        return value
    if isinstance(value, np.ndarray | np.bool_):
        return _as_json(value.tolist(), levels_left)
    if not isinstance(value, (*LISTS, Mapping)):
        return None if is_missing(value) else as_text(value)
    if levels_left < 0:
        return []
    if isinstance(value, Mapping):
        return {as_text(key): _as_json(part, levels_left - 1) for key, part in value.items()}
    parts = sorted(value, key=str) if isinstance(value, set | frozenset) else value
    return [_as_json(part, levels_left - 1) for part in parts]


def is_too_deep(text: str) -> bool:
    """Whether the brackets outside JSON's strings go past the limit. Nothing is parsed."""
    if text.count("[") + text.count("{") <= MAX_DEPTH:
        return False
    unescaped = text.encode(errors="ignore").replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = unescaped.translate(None, _NO_BRACKET_OR_QUOTE).replace(b'""', b"")
    brackets = np.frombuffer(b"".join(marks.split(b'"')[::2]), np.uint8)
    opens = (brackets == ord("[")) | (brackets == ord("{"))
    steps = np.where(opens, np.int8(1), np.int8(-1))
    return bool(steps.cumsum(dtype=np.int32).max(initial=0) > MAX_DEPTH)
