"""Which columns of a long table hold answers, and to what questions."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ldlcc_ref.errors import InputError, Option
from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.layouts import fields, roles
from ldlcc_ref.formats.layouts.fields import Cells, Field, Renamed, SetFlag
from ldlcc_ref.formats.layouts.grouping import is_free_text, recurs, varies_within
from ldlcc_ref.formats.layouts.layout import UNNAMED_QUESTION, Choices, Kind
from ldlcc_ref.formats.layouts.owners import Owners
from ldlcc_ref.formats.layouts.presets import NO_TOOL, Tool
from ldlcc_ref.formats.messages import listing
from ldlcc_ref.formats.spellings import NO, YES, is_ticked, label_key, yes_or_no
from ldlcc_ref.formats.tables.headers import GOLD_NAMES, REMARKS, ROLES, header_key, role_of
from ldlcc_ref.formats.tables.table import Table

_FLAG_STYLES = ({"", "false", "true"}, {"", "0", "1"}, {"", "x", "on"})
_PROSE = REMARKS | {"explanation", "rationale", "justification", "why"}
_CODES = ".+[_ .]id"  # such as species_id, which may be the answer as a number
_ABOUT_THE_WORK = (
    ".*(time|timestamp|duration|seconds|status)|.*confidence.*|unnamed0|score|(.*[_ .])?(ids?|at"
    "|date|secs|ms|conf|trust|weight|state|index|order|round|batch|session|version|ip|n|count)"
)


@dataclass(frozen=True)
class Answer:
    """One question's column, or its group of columns of which one is set."""

    path: str  # as `label` would take it
    question: str
    columns: tuple[int, ...]
    label: Field
    kind: Kind = Kind.CHOICE


def answer_columns(owners: Owners, every: bool) -> list[int]:
    """The columns of answers when the user names none. With `every`, all questions are wanted."""
    table, tool = owners.table, owners.tool
    if tool.answers:
        return table.matching(tool.answers)
    others = [*table.matching(tool.own), *table.matching("|".join(tool.contents))]
    for void in tool.voids:
        others += table.matching(void.column)
    taken = owners.columns().union(others)
    rest = [index for index, name in enumerate(table.header) if name and index not in taken]
    unused = [index for index in range(len(table.header)) if index not in owners.columns()]
    questions = {index: question_of(table.header[index], tool) for index in unused}
    asked = [index for index in unused if owners.choices.asks_for(_box_of(questions[index]))]
    if tool is not NO_TOOL:
        return sorted({*asked, *_among_task_data(owners, rest)})

    unlikely = {*table.matching(_ABOUT_THE_WORK), *table.matching("|".join(GOLD_NAMES))}
    codes = [index for index in table.matching(_CODES) if index in rest]
    rest = [index for index in rest if index not in unlikely]
    if not every:
        return _usual_answer(owners, rest, codes)
    return _every_answer(owners, rest, asked)


def _every_answer(owners: Owners, rest: list[int], asked: list[int]) -> list[int]:
    table, choices = owners.table, owners.choices
    table.columns(rest)
    slots = roles.numbered(table, "label")
    flags = [index for index in rest if _flag_style(table[index]) is not None]
    if not choices.batch:
        flags = [index for index in flags if table[index].where(is_ticked).any()]
    named = roles.usual(table, "label", owners.columns())
    found = slots or sorted({*asked, *named, *flags, *_answer_like(owners, rest)})
    if not found:  # then the workers agree on everything
        found = [index for index in rest if is_plausible(table, index)]
    used = owners.columns().union(found)
    left_out = [index for index, name in enumerate(table.header) if name and index not in used]
    if left_out and not choices.questions:
        cause = f"not read as questions: {table.named(left_out)}"
        table.note(f"{cause}; name them in ", Option("questions"), " if they are")
    return found


def _among_task_data(owners: Owners, rest: list[int]) -> list[int]:
    """What varies within an item is an answer. So may anything else that looks like classes."""
    table, choices = owners.table, owners.choices
    if choices.batch:
        return rest
    table.columns(rest)
    marked = [index for index in rest if f"{table.header[index]}_gold" in table.header]
    rest = [index for index in rest if is_plausible(table, index)] or rest
    rest = [index for index in rest if len(table[index].names) > 1] or rest
    item = owners.any_item().read(table)
    varying = [index for index in rest if varies_within(table[index], item)]
    n_items = np.count_nonzero(item.counts())
    recurring = [index for index in rest if sum(map(bool, table[index].names)) < n_items]
    return sorted({*varying, *(marked or recurring)}) or rest


def _usual_answer(owners: Owners, rest: list[int], codes: list[int]) -> list[int]:
    """The column with a label's name, and any other that could as well hold answers."""
    table, choices = owners.table, owners.choices
    named = roles.usual(table, "label", owners.columns())
    slots = roles.numbered(table, "label")
    if slots and (not named or len(owners.columns()) > 2):
        return slots
    if not named:
        return _unnamed_answers(owners, rest)
    label = roles.only(table, "label", named)
    if choices.batch:
        return [label]
    others = [index for index in sorted({*rest, *codes}) if index != label]
    rivals = [i for i in _rivals(owners, label, others) if i not in codes or recurs(table[i])]
    return sorted([label, *rivals])


def _rivals(owners: Owners, label: int, rest: list[int]) -> list[int]:
    """Beside `sentiment`, any column may be another question. Beside `label`, only one like it.

    But a `label` that never differs within an item may be the truth, or what was judged.
    """
    table = owners.table
    item = owners.any_item().read(table)
    if table.inner:
        rest = [index for index in rest if index in table.inner]
    is_topical = header_key(table.header[label].rpartition(".")[2]) in ROLES["label"][-1]
    may_be_given = rest and recurs(item) and not varies_within(table[label], item)
    if not is_topical and not may_be_given:
        rest = [index for index in rest if role_of(table.header[index]) == "label"]
        if rest and not recurs(item):
            table.note(f"the label is {table.named([label])}, not {table.named(rest)}")
            return []
    return [i for i in _answer_like(owners, rest) if not _is_recoding(table[i], table[label])]


def _unnamed_answers(owners: Owners, rest: list[int]) -> list[int]:
    table, choices = owners.table, owners.choices
    table.columns(rest)
    one_hot = [index for group in _one_hot_groups(table, rest, choices) for index in group]
    if one_hot:
        return one_hot
    likely = [] if choices.batch else _answer_like(owners, rest)
    if len(likely) > 1:
        return likely
    cause = f"no label column is recognised among {listing(table.header, 12)}"
    advice = roles.one_of(table, "label", likely or rest) if rest else Option("label")
    raise InputError(f"{table.name}: {cause}; name it with ", advice)


def _answer_like(owners: Owners, indices: list[int]) -> list[int]:
    """The columns of classes that describe neither the item nor the worker."""
    table = owners.table
    if not indices:
        return []
    table.columns(indices)
    item, worker = owners.any_item().read(table), owners.any_worker().read(table)
    found = [i for i in indices if len(table[i].names) > 1 and is_plausible(table, i)]
    if recurs(item):
        found = [index for index in found if varies_within(table[index], item)]
    if recurs(worker):
        found = [index for index in found if varies_within(table[index], worker)]
    return found


def _is_recoding(one: Column, other: Column) -> bool:
    return not varies_within(one, other) and not varies_within(other, one)


def is_plausible(table: Table, index: int) -> bool:
    """Whether a column holds something other than remarks, free text or drawings."""
    column = table[index]
    n_filled = column.where(fields.is_answer).sum()
    is_drawn = 2 * column.where(re.compile(r"\[?\{").match).sum() > n_filled
    parts = {header_key(part) for part in roles.stem(table.header[index]).split(".")}
    return bool(n_filled) and not is_drawn and not is_free_text(column) and not parts & _PROSE


def question_of(path: str, tool: Tool) -> str:
    """`tree` for `Answer.tree.label`. It does not depend on the table's other columns."""
    name = roles.without_ending(path)
    return re.sub(f"^{tool.prefix}", "", name, flags=re.IGNORECASE) or name


def _box_of(question: str) -> str:
    group, _, box = question.rpartition(".")
    return f"{group}/{box}" if group else box


def as_answers(table: Table, indices: list[int], tool: Tool, choices: Choices) -> list[Answer]:
    """The columns as answers. Flags are one answer if one of them is set, or else check-boxes."""
    if len({table.header[index] for index in indices}) < len(indices):
        roles.only(table, "label", indices)
    answers = []
    may_be_flags = [] if indices == roles.numbered(table, "label") else indices
    for group in _one_hot_groups(table, may_be_flags, choices, tool):
        answers.append(_one_hot_answer(table, group, tool))
    grouped = {index for answer in answers for index in answer.columns}

    boxes = _boxes(table, [index for index in may_be_flags if index not in grouped], tool, choices)
    is_only_ticked = not any(table[index].where(_is_spelled_out).any() for index in boxes)
    for index in indices:
        path = table.header[index]
        if index in boxes:
            label: Field = Cells(index)
            if choices.by_question:
                blank = fields.Text(NO if is_only_ticked else "")
                label = fields.first_filled(Renamed(label, yes_or_no), blank)
            answers.append(
                Answer(path, _box_of(question_of(path, tool)), (index,), label, Kind.BOX)
            )
        elif index not in grouped:
            kind = Kind.TICKS if _holds_ticks(table, index, tool, choices) else Kind.CHOICE
            answers.append(Answer(path, question_of(path, tool), (index,), Cells(index), kind))
    return sorted(answers, key=lambda answer: answer.columns)


def _boxes(table: Table, indices: list[int], tool: Tool, choices: Choices) -> list[int]:
    if choices.boxes is not None:
        names = [_box_of(question_of(table.header[index], tool)) for index in indices]
        return [index for index, name in zip(indices, names, strict=True) if name in choices.boxes]
    flags = [index for index in indices if _flag_style(table[index]) is not None]
    return flags if len(flags) > 1 else []


def _is_spelled_out(cell: str) -> bool:
    """Where no cell says yes or no in so many words, a blank is a box that was left unticked."""
    return yes_or_no(cell) == NO or label_key(cell) == YES


def _holds_ticks(table: Table, index: int, tool: Tool, choices: Choices) -> bool:
    """Whether the tool or an empty list shows check-boxes, even if nobody ticked two."""
    if choices.batch or (choices.label and not choices.by_question):
        return False
    if tool.name == "prodigy" and tool.answers == "accept":
        is_blank = ~table[index].where(fields.is_answer)
        styles = {s for i in table.matching("config.choice_style") for s in table[i].names if s}
        for answer in table.matching("answer"):
            is_blank &= table[answer].where("accept".__eq__)
        return "multiple" in styles or (not styles and bool(is_blank.any()))
    if "multi-select" in table.header[index]:
        return True
    return choices.by_question and fields.EMPTY_LIST in table[index].names


def _flag_style(column: Column) -> int | None:
    """Which way of writing a flag the column keeps to, if any."""
    keys = set(map(label_key, column.names[:9]))
    if len(column.names) <= 9 and any(keys):
        for style, words in enumerate(_FLAG_STYLES):
            if keys <= words:
                return style
    return None


def _one_hot_groups(
    table: Table, indices: list[int], choices: Choices, tool: Tool = NO_TOOL
) -> list[list[int]]:
    """Columns of flags, of which at most one is set on any row and one on most rows."""
    if len(indices) < 2:
        return []
    if choices.batch and not choices.by_question:
        named = [index for index in indices if _ends_in_class(table.header[index], choices)]
        flags = [i for i in named if _flag_style(table[i]) is not None or not any(table[i].names)]
        return [flags] if len(flags) > 1 else []

    boxes = [] if choices.boxes is None else _boxes(table, indices, tool, choices)
    alike = defaultdict[tuple[int, str | None], list[int]](list)
    for index in indices:
        style = _flag_style(table[index])
        if style is not None and index not in boxes:
            alike[style, None].append(index)
            alike[style, table.header[index].removesuffix(".on").rpartition(".")[0]].append(index)
    found: list[list[int]] = []
    for group in sorted(alike.values(), key=len, reverse=True):
        is_free = all(set(group).isdisjoint(other) for other in found)
        if len(group) > 1 and is_free and _is_one_hot(table, group, choices):
            found.append(group)
    return found


def _is_one_hot(table: Table, group: list[int], choices: Choices) -> bool:
    n_set = fields.are_set(table, tuple(group)).sum(axis=0)
    is_shown = np.any([table[index].where(bool) for index in group], axis=0)
    return n_set.max(initial=0) <= 1 and (choices.batch or n_set.sum() >= 0.7 * is_shown.sum())


def _ends_in_class(path: str, choices: Choices) -> bool:
    name = roles.without_ending(path)
    ends = [name, *(name[mark.end() :] for mark in re.finditer("[.:_]", name))]
    return any(choices.classes.code(end) >= 0 for end in ends)


def _one_hot_answer(table: Table, group: list[int], tool: Tool) -> Answer:
    paths = [table.header[index] for index in group]
    # MTurk heads a radio button `Answer.NAME.VALUE`, and the two are often the same.
    classes = [re.sub(r"^(.+)\.\1$", r"\1", name) for name in roles.short_names(paths, ".:_")]
    if len(set(classes)) < len(classes):
        roles.only(table, "label", group)
    table.note(f"the label is whichever of {listing(paths)} is set")
    parent = os.path.commonprefix(paths).rpartition(".")[0]
    question = os.path.commonprefix([question_of(path, tool) for path in paths]).rpartition(".")[0]
    path = parent if question else ",".join(paths)
    label = SetFlag(tuple(group), tuple(classes))
    return Answer(path, question or UNNAMED_QUESTION, tuple(group), label)
