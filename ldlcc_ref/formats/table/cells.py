"""The text of one cell: from any value, with JSON in it, and guarded from a spreadsheet."""

import ast
import json
import re
import sys
import warnings
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from ldlcc_ref.formats.limits import MAX_DEPTH
from ldlcc_ref.messages import show
from ldlcc_ref.names import NUMBER, as_text, is_missing

LISTS = (list, tuple, set, frozenset, np.ndarray)
NESTED = (*LISTS, Mapping)
FORMULA_STARTS = tuple("=+-@＝＋－＠")
_TOO_DEEP = f"lists and objects are nested past the limit of {MAX_DEPTH} levels; flatten them"
_GAPS = frozenset({"", "na", "n/a", "<na>", "nan", "none", "null", "\\n", *"?-."})
_ERROR = re.compile(r"#(N/A|NAME\?|(REF|DIV/0|VALUE|NUM|NULL|SPILL|CALC|ERROR)!)")
_STRUCTURE = re.compile(r"""\{\s*["'}0-9]|\[\s*([-"'\[{\]0-9]|[Tt]rue|[Ff]alse|null|None)""")
_NO_BRACKET_OR_QUOTE = bytes(set(range(256)) - set(b'[]{}"'))


def is_error(text: str) -> bool:
    """Whether `text` is what a spreadsheet shows for a failed formula, such as `#REF!`."""
    return bool(_ERROR.fullmatch(text))


def is_gap(text: str) -> bool:
    """Whether `text` is empty, or a program's word for a missing value."""
    return text.lower() in _GAPS or is_error(text)


def guard(text: str) -> str:
    """`text` with `'` before what could be a formula, and around outer white space.

    Text that looks guarded already is guarded again, so that `unguard` is an exact inverse.
    """
    core = text.strip("'")
    if core != core.strip():
        return f"'{text}'"
    if core.startswith(FORMULA_STARTS) and not NUMBER.fullmatch(core):
        return f"'{text}"
    return text


def unguard(cell: str) -> str:
    """The text of a cell, without stray spaces and without our guard."""
    cell = cell.strip()
    if cell.startswith("'"):
        for text in (cell[1:], cell[1:-1]):
            if guard(text) == cell:
                return text
    return cell


def cell_text(value: Any) -> str:
    """Any value as text: empty if it is missing, and JSON if it is a list or a dict."""
    if isinstance(value, str):
        return value
    if isinstance(value, NESTED):
        return json.dumps(_as_json(value, MAX_DEPTH), ensure_ascii=False)
    return "" if is_missing(value) else as_text(value)


def _as_json(value: Any, levels_left: int) -> Any:
    if isinstance(value, str | int):
        return value
    if not isinstance(value, NESTED):
        return cell_text(value) or None
    if not levels_left:
        raise ValueError(_TOO_DEEP)
    if isinstance(value, Mapping):
        return {as_text(key): _as_json(part, levels_left - 1) for key, part in value.items()}
    return [_as_json(part, levels_left - 1) for part in opened(value)]


def opened(value: Any) -> Any:
    """The list or dict that a cell holds, as JSON or as pandas writes one; else the cell itself."""
    if isinstance(value, str) and _STRUCTURE.match(value):
        with suppress(json.JSONDecodeError):
            return parse_json(value)
        not_a_literal = suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError)
        with not_a_literal, warnings.catch_warnings(action="ignore"):
            return opened(ast.literal_eval(value))
    if isinstance(value, np.ndarray):
        return np.atleast_1d(value).tolist()
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return list(value) if isinstance(value, tuple) else value


def parse_json(text: str) -> Any:
    """The value in `text`. Numbers stay text, as they are written, since they may be ids."""
    if text.count("[") + text.count("{") > MAX_DEPTH and _depth(text) > MAX_DEPTH:
        raise ValueError(_TOO_DEEP)
    return _DECODER.decode(text)


def _depth(text: str) -> int:
    """How deep the brackets outside JSON's strings go."""
    unescaped = text.encode(errors="ignore").replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = unescaped.translate(None, _NO_BRACKET_OR_QUOTE).replace(b'""', b"")
    brackets = np.frombuffer(b"".join(marks.split(b'"')[::2]), np.uint8)
    steps = np.where(np.isin(brackets, list(b"[{")), np.int8(1), np.int8(-1))
    return int(steps.cumsum(dtype=np.int32).max(initial=0))


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = {sys.intern(key): value for key, value in pairs}  # JSON Lines repeats each key
    if len(record) < len(pairs):
        key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise ValueError(f"an object has the key {show(key)} twice; keep one")
    return record


_DECODER = json.JSONDecoder(
    parse_int=str,
    parse_float=str,
    parse_constant=lambda word: None if word == "NaN" else word,
    object_pairs_hook=_unique_keys,
)
