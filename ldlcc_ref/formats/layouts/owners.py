"""Whose an answer is: the columns of a long table that hold its item and its worker."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ldlcc_ref.errors import InputError, Message, Option
from ldlcc_ref.formats.layouts import fields, question_column, roles
from ldlcc_ref.formats.layouts.fields import Cells, Field, Renamed, RowNumber, Text
from ldlcc_ref.formats.layouts.grouping import recurs
from ldlcc_ref.formats.layouts.layout import (
    EMPTY,
    FILE,
    HEADER,
    NOBODY,
    ROW,
    UNKNOWN_WORKER,
    UPLOAD,
    Choices,
)
from ldlcc_ref.formats.layouts.presets import NO_TOOL, Tool
from ldlcc_ref.formats.messages import listing
from ldlcc_ref.formats.tables.headers import role_of
from ldlcc_ref.formats.tables.table import Table

Place = list[int] | str  # the columns that could hold a role, or a word like :row


@dataclass(frozen=True)
class Owners:
    table: Table
    tool: Tool
    choices: Choices
    items: list[Place]  # all together if the user named them, and otherwise the first that fits
    workers: list[Place]  # the first that is filled
    question: int | None  # the column that names it
    has_question_in_item: bool  # whether each question on an item is an item of its own

    def columns(self) -> frozenset[int]:
        question = [] if self.question is None else [self.question]
        return frozenset([*_indices(self.items), *_indices(self.workers), *question])

    def item(self, path: str) -> Field:
        """The item of the answer at `path`."""
        return fields.joined(*map(self._field, self._item_parts(path)))

    def worker(self, path: str) -> Field:
        """The worker who gave the answer at `path`."""
        parts = [self._one_beside(path, "worker", place) for place in self.workers]
        return fields.first_filled(*map(self._field, parts))

    def any_item(self) -> Field:
        """An item for each row, before the answers are known."""
        places = self.items if self.choices.item else self.items[:1]
        return fields.joined(*(self._field(p if isinstance(p, str) else p[0]) for p in places))

    def any_worker(self) -> Field:
        place = self.workers[0]
        return self._field(place if isinstance(place, str) else place[0])

    def item_name(self, path: str) -> str:
        """What the user would call the items."""
        if self.choices.item is not None:
            return self.choices.item
        names = [p if isinstance(p, str) else self.table.header[p] for p in self._item_parts(path)]
        return ",".join(roles.stem(n) if roles.same_slot(self.table, path, n) else n for n in names)

    def is_numbered(self, path: str) -> bool:
        """Whether the answer at `path` has an item or a worker of its own number."""
        names = [self.table.header[index] for index in _indices(self.items + self.workers)]
        return any(roles.same_slot(self.table, path, name) for name in names)

    def _item_parts(self, path: str) -> Sequence[int | str]:
        if self.choices.item is not None:
            return [self._one_beside(path, "item", place) for place in self.items]
        for place in self.items:
            if isinstance(place, str):
                return [place]
            near = roles.beside(self.table, path, place)
            is_answers_own = self.tool is not NO_TOOL and near != place
            if len(near) == 1 or is_answers_own:
                return near
        if self.tool is NO_TOOL:
            return [roles.only(self.table, "item", near)]
        return near  # a task's inputs, where the export has no id for it

    def _one_beside(self, path: str, role: str, place: Place) -> int | str:
        if isinstance(place, str):
            return place
        return roles.only(self.table, role, roles.beside(self.table, path, place))

    def _field(self, part: int | str) -> Field:
        if isinstance(part, int):
            return Cells(part)
        if part == ROW:
            return RowNumber()
        if part == UPLOAD:
            return Renamed(Cells(_upload_column(self.table)), fields.upload_name)
        words = {NOBODY: UNKNOWN_WORKER, FILE: self.choices.file_name}
        return Text(words[part] or "") if part in words else EMPTY


def find_owners(table: Table, tool: Tool, choices: Choices, labels: Collection[int]) -> Owners:
    """`labels` are the columns that the user named as such."""
    names = roles.listed(table, choices.item)
    has_question_in_item = "question" in names[1:] and not table.matching("question")
    if has_question_in_item:
        names.remove("question")
    items = [_place(table, "item", name, (ROW, HEADER, UPLOAD)) for name in names]

    if choices.worker is not None:
        workers = [_place(table, "worker", choices.worker, (ROW, FILE, NOBODY))]
    elif tool is NO_TOOL:
        workers = _usual_workers(table, choices, {*labels, *_indices(items)})
    else:
        workers = _tool_places(table, tool, "worker", tool.workers)
    if workers == [FILE] and choices.file_name is None:
        raise InputError(
            f"{table.name} does not say who gave each label; give one file for each worker, or "
            "name their column with ",
            Option("worker"),
        )

    taken = {*labels, *_indices(items + workers)}
    question = _question(table, tool, choices, taken)
    if not items and tool is NO_TOOL:
        items = _usual_items(table, taken if question is None else {*taken, question})
    elif not items:
        items = _tool_places(table, tool, "item", tool.items)
    if not set(labels).isdisjoint(_indices(items + workers)) or items[0] == workers[0]:
        raise InputError(
            f"{table.name}: item, worker and label must be three different columns; see ",
            roles.ALL_ROLES,
        )
    return Owners(table, tool, choices, items, workers, question, has_question_in_item)


def _indices(places: list[Place]) -> list[int]:
    return [index for place in places if isinstance(place, list) for index in place]


def _place(table: Table, role: str, name: str, words: tuple[str, ...]) -> Place:
    return name if name in words else roles.select(table, role, name)


def _question(table: Table, tool: Tool, choices: Choices, taken: set[int]) -> int | None:
    if tool is NO_TOOL:
        return question_column.named_column(table, choices, taken)
    return next((index for index in table.matching(tool.tag) if index not in taken), None)


def _tool_places(table: Table, tool: Tool, role: str, patterns: tuple[str, ...]) -> list[Place]:
    places: list[Place] = []
    for pattern in patterns:
        columns = table.matching(pattern)
        if ROW in patterns:  # which stands in for ids that are left empty
            columns = [index for index in columns if any(table[index].names)]
        if pattern in (ROW, FILE):
            places.append(pattern)
        elif columns:
            places.append(columns)
    if not places:
        remedy = Message(f"it is not a {tool.name} export; see ", Option("format"), " and ")
        table.only(role, [], Message(remedy, Option(role)))
    return places


def _usual_items(table: Table, taken: set[int]) -> list[Place]:
    named = roles.usual(table, "item", taken)
    slots = roles.numbered(table, "item")
    if slots and roles.numbered(table, "label"):
        return [slots, named] if named else [slots]
    if named:
        return [[roles.only(table, "item", named)]]
    if table.inner or roles.numbered(table, "worker"):
        return [ROW]
    ids = [index for index in table.matching(".+[_ ]ids?") if index not in taken]
    ids = [index for index in ids if role_of(table.header[index]) != "worker"]
    if not ids and table.index is not None and table.header[table.index]:
        ids = [index for index in [table.index] if index not in taken]
    if len(ids) > 1:  # those that differ on every row are the votes' own
        ids = [index for index in ids if len(table[index].names) < table.n_rows] or ids
    index = roles.only(table, "item", ids)
    table.note(f"the items are from {table.named([index])}; see ", Option("item"))
    return [[index]]


def _usual_workers(table: Table, choices: Choices, taken: set[int]) -> list[Place]:
    named = roles.usual(table, "worker", taken)
    if named:
        return [[roles.only(table, "worker", named)]]
    slots = roles.numbered(table, "worker")
    if slots and roles.numbered(table, "label"):
        return [slots]
    if _has_no_room_for_workers(table, choices, taken):
        return [NOBODY]
    advice: list[str | Option] = ["name it with ", Option("worker"), ", or pass "]
    if choices.file_name is not None:
        advice += [Option("worker", FILE), " if each file is one worker's, or "]
    raise InputError(
        f"{table.name}: no worker column is recognised among {listing(table.header, 12)}; ",
        *advice,
        Option("worker", NOBODY),
        " if the workers are unknown, or list the columns of votes or counts with ",
        Option("label"),
    )


def _has_no_room_for_workers(table: Table, choices: Choices, taken: set[int]) -> bool:
    """Whether the labels are clearly several workers' votes, and nothing could name those."""
    labels = {*roles.usual(table, "label"), *taken}
    for index in labels.intersection(table.inner or ()):
        # A list that repeats a label is of votes, and is not one worker's ticks.
        by_record = table[index].combined(RowNumber().read(table), "{} {}".format)
        if choices.batch or recurs(by_record):
            return True
    if len(table.header) != 2 or table.inner:
        return False
    if table.path is None:  # there is no file that could be the worker
        return True
    items = roles.usual(table, "item")
    return bool(items) and len(table[items[0]].names) < 0.9 * table.n_rows


def _upload_column(table: Table) -> int:
    for row in table.head:
        for index, cell in enumerate(row):
            if fields.UPLOAD_PREFIX.match(cell):
                return index
    raise InputError(f"{table.name} has no uploads of Label Studio's; see ", Option("item"))
