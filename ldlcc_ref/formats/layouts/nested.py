"""JSON in cells, opened: objects become columns with dotted paths, and lists of votes rows."""

import ast
import json
import re
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from ldlcc_ref.errors import InputError
from ldlcc_ref.formats.layouts.layout import NOBODY, Choices
from ldlcc_ref.formats.layouts.presets import NO_TOOL, Tool
from ldlcc_ref.formats.layouts.roles import usual
from ldlcc_ref.formats.messages import show
from ldlcc_ref.formats.tables.headers import MANY, header_key, role_of
from ldlcc_ref.formats.tables.nesting import cell_text
from ldlcc_ref.formats.tables.records import Record, parse_json, records_table
from ldlcc_ref.formats.tables.table import Table

WORDING = "wording of "  # before an answer's path: the column that holds its question's words
_STUDIO_KEYS = ("choices", "rating", "number", "taxonomy", "selected")  # each wraps an answer
_CHOICE_KEYS = (*_STUDIO_KEYS, "choice", "label")
_SHAPES = ({"start", "end"}, {"startOffset"}, {"width", "height"}, {"points"})
_POINT = {"x", "y"}  # outside a tool's results, these could be two workers
_DRAWN = '{"drawn": true}'  # stands for spans and boxes, which may be huge and are never read
_BRACKETED = re.compile(r"\[.*\]|\{.*\}", re.DOTALL)
_LIST_OF_TEXT = re.compile(r"""[\[ ]*[{'"]""")


def opened(table: Table, tool: Tool, choices: Choices) -> Table:
    """The table with its JSON opened, or itself if its votes are in plain cells."""
    nested = _nested_columns(table, tool, choices)
    if not nested:
        return table
    records = []
    for line, cells in table.rows():
        record: Record = dict(zip(table.header, cells, strict=True))
        for answered in _prodigy_versions(record) if tool.name == "prodigy" else [record]:
            for name in nested:
                _flatten(answered.pop(name, None), name, answered, tool.has_lists)
            records.append((line, answered))

    long = _lists_of_votes(table, [record for _, record in records], choices, tool)
    rows = [(line, row) for line, record in records for row in _rows(table, line, record, long)]
    flat = records_table(table.name, rows.__iter__, table.unit, table.notes)
    starts = tuple(f"{path}." for path in long)
    inner = [index for index, path in enumerate(flat.header) if f"{path}.".startswith(starts)]
    lists = {*flat.lists, *table.lists}.difference(long)
    return replace(flat, path=table.path, inner=frozenset(inner), lists=lists)


def parsed(value: Any) -> Any:
    """What text stands for, if it is JSON or what Python or NumPy prints."""
    if not isinstance(value, str) or not _BRACKETED.fullmatch(value):
        return value
    try:
        return parse_json(value, "")
    except ValueError:
        with_commas = re.sub(r"""(['"])\s+(['"])""", r"\1,\2", value)
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse_json(json.dumps(ast.literal_eval(with_commas)), "")
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return value


def _nested_columns(table: Table, tool: Tool, choices: Choices) -> list[str]:
    """In a table by no known tool only the head is looked at, so that a plain file is read once."""
    indices = table.matching(tool.nested)
    shown = [i for i in indices if _could_open(table, i, {row[i] for row in table.head})]
    if tool is NO_TOOL:
        indices = [index for index in shown if not _is_label_with_strays(table, index)]
        if not indices or _has_plain_votes(table, indices, choices):
            return []
    elif not shown:
        columns = zip(indices, table.columns(indices), strict=True)
        indices = [index for index, column in columns if _could_open(table, index, column.names)]
    return list(dict.fromkeys(table.header[index] for index in indices))


def _could_open(table: Table, index: int, cells: Collection[str]) -> bool:
    name = table.header[index]
    is_joined = MANY.fullmatch(name) and re.search("[,;|]", "".join(cells))
    return bool(name in table.lists or is_joined or any(map(_BRACKETED.fullmatch, cells)))


def _is_label_with_strays(table: Table, index: int) -> bool:
    """Opening the few objects among plain labels would turn them into blanks."""
    cells = [row[index] for row in table.head if row[index]]
    has_both = any(cell[0] == "{" for cell in cells) and any(cell[0] not in "[{" for cell in cells)
    return has_both and role_of(table.header[index]) == "label"


def _has_plain_votes(table: Table, nested: list[int], choices: Choices) -> bool:
    def columns(role: str, given: str | None) -> list[int]:
        return table.matching(re.escape(header_key(given))) if given else usual(table, role)

    workers = columns("worker", choices.worker)
    labels = columns("label", choices.label)
    if not (columns("item", choices.item) and workers and labels) or workers[0] in nested:
        return False
    # A class may look like a list of numbers, as [0, 5] does.
    return not any(_LIST_OF_TEXT.match(row[labels[0]]) for row in table.head)


def _prodigy_versions(record: Record) -> list[Record]:
    """A reviewed task as a record for each session that answered it, and one for the reviewer."""
    versions = parsed(record.pop("versions", None))
    if not isinstance(versions, list) or not versions:
        return [record]
    records = []
    for version in versions:
        if not isinstance(version, dict):
            continue
        answer = {key: version.get(key) for key in ("accept", "answer") if key in record}
        sessions = version.get("sessions") or [version.get("_session_id")]
        for session in sessions if isinstance(sessions, list) else [sessions]:
            records.append(record | answer | {"_annotator_id": session, "_session_id": session})
    return [*records, record | {"is_reviewer": True}]


def _flatten(value: Any, path: str, cells: Record, has_lists: bool) -> None:
    """Put `value` in `cells`: under `path`, or an object's parts under longer paths."""
    value = parsed(value)
    entries = value if isinstance(value, list) else [value]
    is_lone_object = isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict)
    if entries and all(map(_question, entries)):
        _add_answers(entries, path, cells)
    elif is_lone_object and not (has_lists and _is_vote(value[0])):
        _flatten(value[0], path, cells, has_lists)
    elif not isinstance(value, dict) or not value:
        cells[path] = value
    elif _is_shape(value) and not path.startswith(("data", "meta")):
        cells[path] = _DRAWN
    elif len(value) == 1 and next(iter(value)) in _STUDIO_KEYS:
        cells[path] = cell_text(_choice(value))
    elif role_of(path) == "worker" and (value.get("email") or value.get("id")):
        cells[path] = value.get("email") or value["id"]
    else:
        for key, part in value.items():
            _flatten(part, f"{path}.{key}", cells, has_lists)


def _question(entry: Any) -> str:
    """The name in an entry like {"task": "T0", "value": "oak"}."""
    if not isinstance(entry, dict) or "worker" in map(role_of, entry):
        return ""
    if entry.get("type") == "relation":  # Label Studio's arrow between two regions
        return "relation"
    return cell_text(entry.get("from_name") or entry.get("task")) if "value" in entry else ""


def _add_answers(entries: list[Record], path: str, cells: Record) -> None:
    """A cell for each question among Label Studio's results or Zooniverse's annotations."""
    answers = defaultdict(list)
    for entry in entries:
        answer = entry.get("value", {"points": []})
        if isinstance(answer, list) and answer and all(map(_question, answer)):
            _add_answers(answer, path, cells)  # a task that combines several
            continue
        key = f"{path}.{_question(entry)}"
        answers[key].append(answer)
        if entry.get("task_label"):
            cells[WORDING + key] = entry["task_label"]
    for key, given in answers.items():
        if _is_drawing(given):
            cells[key] = _DRAWN
        else:
            cells[key] = cell_text(_choice(given[0] if len(given) == 1 else given))


def _is_drawing(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(_is_drawing, value))
    return isinstance(value, dict) and (_is_shape(value) or value.keys() >= _POINT)


def _is_shape(value: Record) -> bool:
    return any(keys <= value.keys() for keys in _SHAPES)


def _choice(answer: Any) -> Any:
    """What was chosen, out of a tool's wrapping."""
    if isinstance(answer, list):
        return [_choice(part) for part in answer]
    if not isinstance(answer, dict):
        return answer
    if isinstance(answer.get("taxonomy"), list):
        paths = [path if isinstance(path, list) else [path] for path in answer["taxonomy"]]
        return ["/".join(map(cell_text, path)) for path in paths]
    for key in _CHOICE_KEYS:
        if key in answer:
            return answer[key]
    return answer


def _is_vote(entry: Record) -> bool:
    roles = set(map(role_of, entry))
    if "worker" in roles:
        return True
    return "label" in roles and set(entry) != {"rating"} and not _is_drawing(entry)


def _lists_of_votes(table: Table, records: list[Record], choices: Choices, tool: Tool) -> list[str]:
    """The paths whose lists become rows."""
    if not tool.has_lists:
        return []
    first_entry = _first_entries(records)
    given = [f".{name}." for name in (choices.item, choices.worker, choices.label) if name]
    of_objects = [path for path, entry in first_entry.items() if isinstance(entry, dict)]
    found = [
        path
        for path in of_objects
        if _is_vote(first_entry[path]) or any(f".{path}." in name for name in given)
    ]
    if found or tool.name == "sagemaker":  # whose plain lists are one worker's ticks
        return found

    filled = {path for record in records for path, value in record.items() if value}
    plural = {p for p in filled if p in first_entry or p in table.lists or MANY.fullmatch(p)}
    return _lists_side_by_side(plural.difference(of_objects), filled - plural, choices)


def _first_entries(records: list[Record]) -> dict[str, Any]:
    """For each path that holds a list, an entry of it."""
    entries = {}
    for record in records:
        for path, value in record.items():
            if isinstance(value, list) and value:
                entries[path] = value[0]
    return entries


def _lists_side_by_side(plural: set[str], single: set[str], choices: Choices) -> list[str]:
    """Among lists of plain values, those of labels and of what goes with them."""
    role_by_path = {path: role_of(path, plural=True) for path in plural}
    for role in ("item", "worker", "label"):
        given = getattr(choices, role)
        for path in plural:
            if f".{path}".endswith(f".{given}"):
                role_by_path[path] = role
            elif given and role_by_path[path] == role == "label":
                role_by_path[path] = ""
    roles = set(role_by_path.values())
    are_tags = "tokens" in plural or "words" in plural
    if "label" not in roles or are_tags:
        return []
    has_one_worker = choices.worker != NOBODY and (
        choices.worker is not None or "worker" in map(role_of, single)
    )
    if has_one_worker and roles.isdisjoint(("item", "worker")):
        return []  # the list is that worker's one answer
    return sorted(path for path in plural if role_by_path[path] or path.lower().endswith("status"))


def _lists_in(table: Table, line: int, record: Record, long: list[str]) -> dict[str, list[Any]]:
    """Take the lists out of a record."""
    lists = {path: _entries(table, path, record.pop(path, None)) for path in long}
    workers = [path for path in long if role_of(path, plural=True) == "worker"]
    for path in workers:  # in a cell, Argilla's lone list of ticks has lost its outer brackets
        answers = path.removesuffix(".users")
        if answers in lists and len(lists[path]) == 1 and len(lists[answers]) != 1:
            lists[answers] = [lists[answers]]
    sizes = {len(entries) for path, entries in lists.items() if path not in workers}
    for path in workers:
        if sizes and len(lists[path]) not in sizes:
            cause = f"{show(path)} and the list of labels differ in length"
            raise InputError(f"{table.place(line)}: {cause}; export it again")
    return lists


def _rows(table: Table, line: int, record: Record, long: list[str]) -> Iterator[Record]:
    """Row k has entry k of each list."""
    lists = _lists_in(table, line, record, long)
    if not any(lists.values()):
        yield record
    for entries in zip_longest(*lists.values()):
        row = record.copy()
        for path, entry in zip(lists, entries, strict=True):
            if isinstance(entry, dict):
                for key, part in _with_last_review(entry).items():
                    _flatten(part, f"{path}.{key}", row, has_lists=False)
            elif entry is not None or path.endswith("status"):
                row[path] = entry
        yield row


def _entries(table: Table, path: str, value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    if not value:
        return []
    if isinstance(value, str) and MANY.fullmatch(path) and path not in table.lists:
        return re.split("[,;|]", value.strip("[]"))
    return [value]


def _with_last_review(annotation: Record) -> Record:
    """Label Studio's annotation, with its `last_action` from its reviews if it has none."""
    reviews = annotation.get("reviews")
    if annotation.get("last_action") or not isinstance(reviews, list):
        return annotation
    reviews = [review for review in reviews if isinstance(review, dict)]
    reviews.sort(key=lambda review: str(review.get("created_at", "")))
    if reviews and reviews[-1].get("accepted") is False:
        return annotation | {"last_action": "rejected"}
    return annotation
