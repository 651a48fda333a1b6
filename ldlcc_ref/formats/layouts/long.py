"""The layout of a table whose rows name the worker: one answer on each, or several side by side."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ldlcc_ref.errors import InputError, Option
from ldlcc_ref.formats.layouts import fields, question_column, roles
from ldlcc_ref.formats.layouts.answers import Answer, answer_columns, as_answers, is_plausible
from ldlcc_ref.formats.layouts.counts import TALLY
from ldlcc_ref.formats.layouts.fields import Cells, Field, Renamed, Text
from ldlcc_ref.formats.layouts.grouping import n_distinct, paired, recurs
from ldlcc_ref.formats.layouts.layout import (
    EMPTY,
    HEADER,
    NOBODY,
    OTHER_QUESTION,
    UNKNOWN_WORKER,
    UNNAMED_QUESTION,
    Choices,
    Kind,
    Layout,
    Slot,
    options,
)
from ldlcc_ref.formats.layouts.nested import WORDING, parsed
from ldlcc_ref.formats.layouts.owners import Owners, find_owners
from ldlcc_ref.formats.layouts.presets import NO_TOOL, Tool, Void
from ldlcc_ref.formats.layouts.sides import check_sides
from ldlcc_ref.formats.messages import listing
from ldlcc_ref.formats.spellings import yes_or_no
from ldlcc_ref.formats.tables.headers import TOTALS, header_key, role_of
from ldlcc_ref.formats.tables.table import Table


def long_layout(table: Table, tool: Tool, choices: Choices, format: str) -> Layout:
    """A slot for each question's column, with the item and the worker that go with it."""
    _read_likely_columns(table, tool, choices)
    offered = table.matching(tool.answers)
    named = roles.select(table, "label", choices.label, offered) if choices.label else []
    owners = find_owners(table, tool, choices, named)
    if not named:
        _check_no_list_of_votes(table)

    every = choices.by_question and not _has_question_column(owners, choices)
    if tool is NO_TOOL and len(named or roles.usual(table, "label")) != 1:
        _check_no_totals(owners)
    columns = named or answer_columns(owners, every)
    if not columns:
        table.only("label", columns)  # which refuses
    answers = as_answers(table, columns, tool, choices)
    if not named:
        answers = _wanted(table, answers, tool, choices)
    used = owners.columns().union(offered, columns)

    slots = _Slots(owners, tool, choices, used, answers)
    layout = Layout(
        format,
        table,
        tuple(slots.of(answer) for answer in answers),
        owners.item_name(answers[0].path),
        is_long=True,
        label_names=slots.label_names(offered),
    )
    layout = _with_question_column(layout, owners, tool, choices, used)
    if len(answers) == 1:
        layout = _with_counts(layout, choices, used)
        if not choices.is_firm:
            check_sides(layout, used)
    if tool is NO_TOOL and not choices.batch:
        _check_ids_are_items(layout, choices, used)
        _check_status_is_the_votes(layout, choices, used)
    layout = _with_other_questions(layout, answers, offered, tool, choices)
    _note_known_answers(table)
    return replace(layout, content=_content(layout, tool, choices, used))


def _read_likely_columns(table: Table, tool: Tool, choices: Choices) -> None:
    """All that a plain table will be asked for, so that its file is read in one pass."""
    likely = table.matching(f"{tool.answers}|{roles.QUESTION}")
    for role in ("item", "worker", "label"):
        given = getattr(choices, role)
        if roles.is_name(given):
            names = set(map(header_key, roles.listed(table, given)))
            likely += [i for i, name in enumerate(table.header) if header_key(name) in names]
        elif given is None:
            likely += roles.usual(table, role)
    for pattern in (*tool.items, *tool.workers, *(void.column for void in tool.voids)):
        likely += table.matching(pattern)
    table.columns(likely)


def _has_question_column(owners: Owners, choices: Choices) -> bool:
    """Then the questions share one column of answers, and do not have one each."""
    if owners.question is not None:
        return True
    labels = roles.usual(owners.table, "label", owners.columns())
    if len(labels) != 1 or owners.workers == [NOBODY]:
        return False
    slot = Slot(owners.any_item(), owners.any_worker(), Cells(labels[0]))
    used = owners.columns().union(labels)
    return question_column.other_column(owners.table, slot, choices, used) is not None


def _wanted(table: Table, answers: list[Answer], tool: Tool, choices: Choices) -> list[Answer]:
    """Without a tool's remarks and drawings. A saved model's question is the one in its classes."""
    if choices.questions:
        return answers
    if choices.batch and not choices.by_question and (tool is not NO_TOOL):
        return [answer for answer in answers if _holds_a_class(table, answer, choices)] or answers
    if not tool.answers:
        return answers
    likely = [a for a in answers if any(is_plausible(table, index) for index in a.columns)]
    left_out = [answer.question for answer in answers if answer not in likely]
    if likely and left_out and choices.by_question:
        table.note(f"left out as remarks, drawings or unanswered: {listing(left_out)}")
    return likely or answers


def _holds_a_class(table: Table, answer: Answer, choices: Choices) -> bool:
    labels = answer.label.read(table).compact()
    return any(choices.classes.code(label) >= 0 for label in labels.names)


@dataclass(frozen=True)
class _Slots:
    """Makes the slot of each of a table's answers."""

    owners: Owners
    tool: Tool
    choices: Choices
    used: frozenset[int]
    answers: list[Answer]

    def of(self, answer: Answer) -> Slot:
        title = self._titles.get(answer.path)
        item = self.owners.item(answer.path) if title is None else Text(title)
        question = (
            self._question(answer) if title is None else Text(self._unnamed(UNNAMED_QUESTION))
        )
        worker = self.owners.worker(answer.path)
        void = self._void(answer.path)
        keeps_blank = self.choices.by_question and title is None
        return Slot(item, worker, answer.label, question, void, answer.kind, None, keeps_blank)

    def label_names(self, offered: list[int]) -> dict[str, str]:
        """For each question, the shortest `label` that picks it."""
        table = self.owners.table
        names = {}
        for answer in self.answers:
            question = self._question(answer)
            if isinstance(question, Text) and question.text not in names:
                picked = roles.best_fits(table, question.text, offered or range(len(table.header)))
                is_enough = set(answer.columns) <= set(picked)
                names[question.text] = question.text if is_enough else answer.path
        return names

    @cached_property
    def _titles(self) -> dict[str, str]:
        """By path, the items that head the answers' columns, as in MTurk's `Answer.leaf7`."""
        paths = [answer.path for answer in self.answers]
        titles = roles.short_names(paths, ".:_")
        if self.choices.item != HEADER:
            if len(paths) < 2 or self.choices.item is not None:
                return {}
            columns = self.owners.table.columns(sorted(self.owners.columns()))
            if not set(titles) <= {name for column in columns for name in column.names}:
                return {}
        return dict(zip(paths, titles, strict=True))

    def _unnamed(self, name: str) -> str:
        """Files that each hold one question may call its column anything."""
        return name if self.choices.by_question or self.owners.has_question_in_item else ""

    def _question(self, answer: Answer) -> Field:
        table = self.owners.table
        if WORDING + answer.path in table.header:  # a task's key may be used again for another
            wording = table.header.index(WORDING + answer.path)
            if len(set(table[wording].names) - {""}) > 1:
                return Cells(wording)
        name = answer.question
        if self.owners.is_numbered(answer.path) and not self._numbers_are_questions:
            name = roles.stem(name)
        is_lone = self.tool is NO_TOOL and len(self.answers) == 1 and answer.kind == Kind.CHOICE
        return Text(self._unnamed(name) if is_lone else name)

    @cached_property
    def _numbers_are_questions(self) -> bool:
        """Answer1 and Answer2 are two questions if they share no label."""
        if self.choices.batch:
            return False
        first: dict[str, set[str]] = {}
        for answer in self.answers:
            labels = answer.label.read(self.owners.table)
            shared = first.setdefault(roles.stem(answer.path), set(labels.names)) & {*labels.names}
            if not any(shared) and labels.where(bool).sum() > 9:
                return True
        return False

    @cached_property
    def _void_columns(self) -> dict[Void, list[int]]:
        taken = self.used if self.tool is NO_TOOL else ()
        matching = self.owners.table.matching
        return {v: [i for i in matching(v.column) if i not in taken] for v in self.tool.voids}

    def _void(self, path: str) -> Field:
        reasons = []
        for void, columns in self._void_columns.items():
            for index in roles.beside(self.owners.table, path, columns):
                reasons.append(Renamed(Cells(index), void.reason_for))
        return fields.first_filled(*reasons) if reasons else EMPTY


def _with_question_column(
    layout: Layout, owners: Owners, tool: Tool, choices: Choices, used: Collection[int]
) -> Layout:
    """With the questions that a column names, and with questions as items if that was asked for."""
    table, slots = layout.table, layout.slots
    index = owners.question
    is_named = isinstance(slots[0].question, Text) and slots[0].worker != Text(UNKNOWN_WORKER)
    if index is None and len(slots) == 1 and is_named:
        index = question_column.other_column(table, slots[0], choices, used)
    if index is not None:
        slots = tuple(_asked_in(slot, Cells(index), tool, choices, len(slots)) for slot in slots)
        may_pool = index == owners.question and (tool is NO_TOOL or choices.item is not None)
        layout = replace(
            layout,
            question_name=table.header[index],
            question_is_guess=index != owners.question,
            may_pool=may_pool,
        )
    if owners.has_question_in_item:
        slots = tuple(
            replace(slot, item=fields.joined(slot.item, slot.question), question=EMPTY)
            for slot in slots
        )
    return replace(layout, slots=slots)


def _asked_in(slot: Slot, column: Field, tool: Tool, choices: Choices, n_slots: int) -> Slot:
    if tool.tag:
        label = Renamed(slot.label, yes_or_no) if choices.by_question else slot.label
        question = fields.joined(Text("label"), column)
        return replace(slot, label=label, question=question, kind=Kind.BOX)
    return replace(slot, question=column if n_slots == 1 else fields.joined(column, slot.question))


def _with_counts(layout: Layout, choices: Choices, used: Collection[int]) -> Layout:
    tallies = [index for index in layout.table.matching(TALLY) if index not in used]
    if choices.worker != NOBODY or not tallies:
        return layout
    return replace(layout, slots=(replace(layout.slots[0], count=tallies[0]),))


def _with_other_questions(
    layout: Layout, answers: list[Answer], offered: list[int], tool: Tool, choices: Choices
) -> Layout:
    """With slots in which a tool's answers to other questions are counted as skipped."""
    if choices.by_question:
        return layout
    read = {index for answer in answers for index in answer.columns}
    others = as_answers(layout.table, [i for i in offered if i not in read], tool, choices)
    item = layout.slots[0].item
    slots = [Slot(item, EMPTY, other.label, void=OTHER_QUESTION) for other in others]
    return replace(layout, slots=(*layout.slots, *slots))


def _check_no_totals(owners: Owners) -> None:
    """Sums under columns of 0 and 1 would hide that they are flags."""
    table = owners.table
    ends_without_worker = table.n_rows and not owners.any_worker().read(table)[-1]
    if ends_without_worker and header_key(table[0][-1]) in TOTALS:
        raise InputError(f"{table.at(-1)} looks like a row of totals; delete it")


def _check_no_list_of_votes(table: Table) -> None:
    """A list that repeats a label holds votes, and the label beside it is probably made of them."""
    labels = roles.usual(table, "label")
    for index, name in enumerate(table.header):
        if not labels or index in labels or role_of(name, plural=True) != "label":
            continue
        for row in table.head:
            entries = parsed(row[index])
            if isinstance(entries, list) and len(set(map(str, entries))) < len(entries):
                raise InputError(
                    f"{table.name}: {table.named([index])} looks like a list of votes; pass ",
                    options(label=name, worker=NOBODY),
                    " to read those, or else ",
                    Option("label", table.header[labels[0]]),
                )


def _check_ids_are_items(layout: Layout, choices: Choices, used: Collection[int]) -> None:
    """An `id` that differs on every row may number the rows, while another column has the items."""
    table, slot = layout.table, layout.slots[0]
    if choices.item is not None or header_key(layout.item_name) not in ("id", "uid"):
        return
    worker = slot.worker.read(table)
    if recurs(slot.item.read(table)) or len(worker.names) < 2:
        return
    rest = [index for index in range(len(table.header)) if index not in used]
    rivals = []
    for index, column in zip(rest, table.columns(rest), strict=True):
        is_once_each = n_distinct(paired(column.codes, worker)) > 0.9 * table.n_rows
        if is_once_each and len(column.names) < 0.9 * table.n_rows:
            rivals.append(index)
    if rivals:
        roles.only(table, "item", [*rivals, table.header.index(layout.item_name)])


def _check_status_is_the_votes(layout: Layout, choices: Choices, used: Collection[int]) -> None:
    """A status that only ever rejects whole items may be the items' own, as a loan's is."""
    table = layout.table
    if choices.format is not None:
        return
    statuses = [(index, void) for void in NO_TOOL.voids for index in table.matching(void.column)]
    for index, void in statuses:
        if index in used:
            continue
        is_void = table[index].where(void.reason_for)
        item = layout.slots[0].item.read(table)
        n_void = np.bincount(item.codes[is_void], minlength=len(item.names))
        is_hit = n_void > 0
        if n_void.max(initial=0) > 1 and (n_void == item.counts())[is_hit].all():
            word = table[index][int(is_void.argmax())]
            raise InputError(
                f"{table.name}: {table.named([index])} is {listing([word])} on whole items only; "
                "rename the column if it describes the items, or skip those rows with ",
                Option("format", layout.format),
            )


def _note_known_answers(table: Table) -> None:
    known = [index for index in table.matching("golden:.+|.+_gold") if any(table[index].names)]
    if known:
        cause = f"{table.named(known)} holds known answers"
        table.note(f"{cause}; to use them, pass it as ", Option("gold"), " too")


def _content(layout: Layout, tool: Tool, choices: Choices, used: Collection[int]) -> int | None:
    """The column that shows what an id stands for, unless the id is sure to be the item's."""
    is_vague = tool is not NO_TOOL or header_key(layout.item_name) in ("id", "uid")
    if choices.item is not None or not is_vague:
        return None
    for pattern in tool.contents:
        for index in layout.table.matching(pattern):
            if index not in used:
                return index
    return None
