"""JSON in cells, opened: objects become columns with dotted paths, and lists of votes rows."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from ldlcc_ref.formats.layouts.ballots import Choices
from ldlcc_ref.formats.layouts.presets import LONG, Preset
from ldlcc_ref.formats.layouts.roles import usual
from ldlcc_ref.formats.messages import show
from ldlcc_ref.formats.spellings import STRUCTURE
from ldlcc_ref.formats.tables.headers import MANY, header_key, role_of
from ldlcc_ref.formats.tables.records import Record, cell_text, parse_json, records_table
from ldlcc_ref.formats.tables.table import Table

_CHOICE_KEYS = ("choices", "rating", "taxonomy", "choice", "label")


def unnested(table: Table, preset: Preset, choices: Choices) -> Table:
    head, opened = table.head, table.matching(preset.nested)
    if preset.nested == ".*":
        opened = [i for i in opened if any(_could_open(table, i, row[i]) for row in head)]
    if preset is LONG and all(_is_plain(table, opened, *pair) for pair in choices.roles().items()):
        return table
    if not opened or not head:
        return table
    records, paths = [], dict.fromkeys(table.header[index] for index in opened)
    for line, row in table.cleaned_rows():
        cells = dict(zip(table.header, row, strict=True))
        for path in paths:
            _flatten(cells.pop(path), path, cells, preset.lists)
        records.append((line, cells))
    long = _lists_of_votes(table, [cells for _, cells in records], choices) if preset.lists else []
    flat = [(line, row) for line, cells in records for row in _rows(table, line, cells, long)]
    result = records_table(table.name, flat.__iter__, table.unit, table.notes)
    starts = tuple(f"{path}." for path in long)
    result.inner = frozenset(i for i, p in enumerate(result.header) if f"{p}.".startswith(starts))
    return result


def _is_plain(table: Table, opened: list[int], role: str, given: str | None) -> bool:
    found = table.matching(re.escape(header_key(given))) if given else usual(table, role)
    if role == "label" and found:  # a class may look like a list, as in [0, 5]
        return not any(re.match(r"""[\[ ]*[{'"]""", row[found[0]]) for row in table.head)
    return bool(found) and (role == "item" or found[0] not in opened)


def _could_open(table: Table, index: int, cell: str) -> bool:
    name = table.header[index]
    is_joined = MANY.fullmatch(name) and re.search("[,;|]", cell)
    return bool(name in table.lists or STRUCTURE.match(cell) or is_joined)


def _parsed(value: Any) -> Any:
    """What text stands for, if it is JSON or what Python or NumPy prints."""
    if isinstance(value, str) and (STRUCTURE.match(value) or re.fullmatch(r"\[[0-9.]+\]", value)):
        with suppress(ValueError):
            return parse_json(value, "")
        with (
            suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
            warnings.catch_warnings(action="ignore"),
        ):
            text = json.dumps(ast.literal_eval(re.sub(r"""(['"])\s+(['"])""", r"\1,\2", value)))
            return parse_json(text, "")
    return value


def _flatten(value: Any, path: str, cells: Record, lists: bool) -> None:
    value = _parsed(value)
    entries = value if isinstance(value, list) else [value]
    if entries and all(map(_question, entries)):
        for entry in entries:
            answer, key = entry["value"], f"{path}.{_question(entry)}"
            if isinstance(answer, list) and answer and all(map(_question, answer)):
                _flatten(answer, path, cells, lists)
            else:
                cells[key] = cell_text([cells[key], answer] if key in cells else _choice(answer))
    elif [*map(type, entries)] == [dict] and value is entries and not (lists and _is_vote(*value)):
        _flatten(value[0], path, cells, lists)
    elif not (isinstance(value, dict) and value):
        cells[path] = value
    elif len(value) == 1 and [*value][0] in _CHOICE_KEYS[:3]:
        cells[path] = cell_text(_choice(value))
    elif role_of(path) == "worker" and (keys := [k for k in ("email", "id") if value.get(k)]):
        cells[path] = value[keys[0]]
    else:
        for key, part in value.items():
            _flatten(part, f"{path}.{key}", cells, lists)


def _question(entry: Any) -> str:
    """The name in an entry like {"task": "T0", "value": "oak"}."""
    if not isinstance(entry, dict) or "value" not in entry or "worker" in map(role_of, entry):
        return ""
    return cell_text(entry.get("from_name") or entry.get("task"))


def _choice(answer: Any) -> Any:
    if isinstance(answer, list):
        return list(map(_choice, answer))
    key = next((k for k in _CHOICE_KEYS if isinstance(answer, dict) and k in answer), None)
    if key == "taxonomy" and isinstance(paths := answer[key], list):
        return ["/".join(map(cell_text, p)) if isinstance(p, list) else p for p in paths]
    return answer[key] if key else answer


def _is_vote(entry: Any) -> bool:
    roles = set(map(role_of, entry)) if isinstance(entry, dict) else set()
    return "worker" in roles or ("label" in roles and set(entry) != {"rating"})


def _lists_of_votes(table: Table, records: list[Record], choices: Choices) -> list[str]:
    """The paths whose lists become rows. Beside one worker, a list of labels is one answer."""
    given = [f".{name}." for name in choices.roles().values() if name]
    firsts = {p: v[0] for cells in records for p, v in cells.items() if isinstance(v, list) and v}
    entries = [path for path, first in firsts.items() if isinstance(first, dict)]
    if found := [p for p in entries if _is_vote(firsts[p]) or any(f".{p}." in n for n in given)]:
        return found
    paths = {path for cells in records for path, value in cells.items() if value}
    many = {p for p in paths if p in firsts or p in table.lists or MANY.fullmatch(p)} - {*entries}
    roles = {path: role_of(path, plural=True) for path in many}
    roles |= {p: r for p in many for r, n in choices.roles().items() if f".{p}".endswith(f".{n}")}
    has_worker = choices.worker not in (None, ":none") or "worker" in map(role_of, paths - many)
    if "label" not in roles.values() or many & {"tokens", "words"}:  # then labels are tags
        return []
    if has_worker and not {"item", "worker"} & {*roles.values()}:
        return []
    return sorted(path for path in many if roles[path] or path.lower().endswith("status"))


def _rows(table: Table, line: int, cells: Record, long: list[str]) -> Iterator[Record]:
    """Row k has entry k of each list."""
    lists = {path: cells.pop(path, None) or [] for path in long}
    for path, value in lists.items():
        if not isinstance(value, list):
            is_joined = isinstance(value, str) and MANY.fullmatch(path) and path not in table.lists
            lists[path] = re.split("[,;|]", value.strip("[]")) if is_joined else [value]
    sizes = {len(value) for path, value in lists.items() if role_of(path, plural=True) != "worker"}
    if odd := [path for path, value in lists.items() if sizes and len(value) not in sizes]:
        cause = f"{show(odd[0])} and the list of labels differ in length; export it again"
        raise ValueError(f"{table.place(line)}: {cause}")
    for entries in [*zip_longest(*lists.values())] or [()]:
        row = cells.copy()
        for path, entry in zip(lists, entries, strict=False):
            if isinstance(entry, dict):
                for key, part in entry.items():
                    _flatten(part, f"{path}.{key}", row, False)
            elif entry is not None:
                row[path] = entry
        yield row
