"""Tables whose rows name the worker: one answer on each row, or several side by side."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from shlex import quote

import numpy as np

from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.layouts import ballots, roles
from ldlcc_ref.formats.layouts.ballots import Ballots, Choices, constant, short_names
from ldlcc_ref.formats.layouts.presets import LONG, Preset
from ldlcc_ref.formats.layouts.roles import Roles, Source, find_roles, stem
from ldlcc_ref.formats.messages import listing
from ldlcc_ref.formats.spellings import label_key
from ldlcc_ref.formats.tables.headers import ITEM_NAMES, header_key
from ldlcc_ref.formats.tables.table import Table

Paths = dict[str, Column]
_NUMBER = re.compile("[0-9]+")
_NO_VOTE = re.compile("rejected|cancell?ed|discarded|skipped|ignored|draft|expired", re.IGNORECASE)


def read_long(table: Table, preset: Preset, choices: Choices) -> Ballots:
    """Ballots for each column of answers, with the item and the worker that go with it."""
    found, status = find_roles(table, preset, choices), table.matching(preset.void[0])
    table.columns([*found.ids, *found.labels, *found.asked, *status] or [0])
    others = _answers(table, found.asked)
    likely = {path: column for path, column in others.items() if roles.is_plausible(path, column)}
    may_join = preset is not LONG or len(found.ids) < 3  # slots of 0 and 1 are not one-hot
    if not (answers := _answers(table, found.labels, may_join) or likely or others):
        table.only("label", [], "name it with --label, or pass --format transposed or counts")
    slots, questions, item_name = _slots(table, found, answers, choices.item)
    for index, path in enumerate(answers if status else ()):
        (state,) = _beside(table, path, "status", [status], True).values()
        slots[index] = replace(slots[index], void=state.renamed(partial(_why, preset)))

    if found.by_question:
        pairs = zip(slots, (constant(table, question) for question in questions), strict=True)
        slots = [replace(slot, item=slot.item.combined(name, _together)) for slot, name in pairs]
    elif len({*questions}) > 1:
        raise ValueError(
            f"{table.name} answers {listing(sorted({*questions}), 8)}; pick one, as in --label "
            f"{quote(questions[0])}, or keep all with --item {quote(f'{item_name},question')}"
        )
    for path in others.keys() - answers.keys():
        slots.append(ballots.on_each_row(table, "", "", others[path], "another question"))
    result = slots[0]
    if len(slots) > 1:  # an empty cell is no ballot, but a row without any answer is one
        filled = [slot.label.where(bool) for slot in slots]
        filled[0] |= ~np.any(filled, axis=0)
        result = ballots.stacked(map(Ballots.take, slots, filled))
    elif choices.worker == ":none" and (tally := table.matching(ballots.TALLY)):
        result = result.take(ballots.repeats(table, tally[0]))
    _note_other_columns(table, status)
    used = {*found.ids, *found.labels, *found.asked}
    data = None if choices.item else _item_data(table, preset, result.item, item_name, used)
    return replace(result, item_name=item_name, data=data)


def _slots(
    table: Table, found: Roles, answers: Paths, given: str | None
) -> tuple[list[Ballots], list[str], str]:
    """For each answer, its ballots and its question; and what --item would call the items."""
    titles = short_names([*answers], ".:_")
    inputs = (name for index in found.ids for name in table[index].names)
    by_header = given == ":header" or (len(titles) > 1 and not given and {*titles} <= {*inputs})
    slots, questions, first = [], [], dict[str, Column]()
    is_mixed = False  # whether numbered answers share no label, and so are different questions
    for (path, label), title in zip(answers.items(), titles, strict=True):
        beside, header = partial(_beside, table, path), {":header": constant(table, title)}
        items = header if by_header else beside("item", found.items, bool(given))
        workers, name = beside("worker", found.workers, True), next(iter(items))
        item, worker = _merged(items, _together), _merged(workers, lambda a, b: a or b)
        slots.append(ballots.on_each_row(table, item, worker, label))
        is_slot = any(_same_slot(table, path, other) for other in (*items, *workers))
        questions.append("" if by_header else stem(path) if is_slot else path)
        shared = {*first.setdefault(questions[-1], label).names} & {*label.names}
        is_mixed |= is_slot and not any(shared) and bool(label.where(bool).sum() > 9)
    name = stem(name) if _same_slot(table, path, name) else name
    return slots, short_names([*answers] if is_mixed else questions), given or name


def _answers(table: Table, indices: list[int], may_join: bool = True) -> Paths:
    """The columns by path. A one-hot group of them becomes one."""
    found = {table.header[index]: table[index] for index in indices}
    if len(found) < len(indices):
        table.only("label", indices)
    for group in roles.one_hot_groups(table, indices if may_join else []):
        paths, flags = [table.header[index] for index in group], roles.are_set(table, group)
        names = [re.sub(r"^(.+)\.\1$", r"\1", name) for name in short_names(paths, ".:_")]
        label = Column((flags.argmax(axis=0) + 1) * flags.any(axis=0), ["", *names])
        table.note(f"the label is whichever of {listing(paths)} is set")
        found = {path: column for path, column in found.items() if path not in paths}
        found[os.path.commonprefix(paths).rpartition(".")[0] or ",".join(paths)] = label
    return found


def _beside(table: Table, path: str, role: str, sources: list[Source], every: bool) -> Paths:
    """The columns that go with the answer at `path`: from `every` source, or the first to fit."""
    found, start, header = {}, path.removesuffix(".value") + ".", table.header
    for source in sources:
        if isinstance(source, str):
            is_row, name = source == ":row", ballots.STAND_INS.get(source, "")
            found[source] = ballots.row_numbers(table) if is_row else constant(table, name)
            continue
        near = [index for index in source if header[index].startswith(start)]
        near = near or [index for index in source if _same_slot(table, path, header[index])]
        near = [i for i in near if stem(header[i]).lower().endswith("id")] or near or source
        if len(near) == 1 or every or (not found and source is sources[-1]):
            found[header[near[0]]] = table[table.only(role, near)]
    return found if every else dict([*found.items()][:1])


def _same_slot(table: Table, first: str, second: str) -> bool:
    """Whether two paths have one number, in series of the same numbers: Worker2 and Answer2."""

    def numbers(path: str) -> tuple[list[str], set[str]]:
        series = (name for name in table.header if stem(name).startswith(stem(path)))
        return _NUMBER.findall(path)[:1], {n for name in series for n in _NUMBER.findall(name)[:1]}

    is_alike = _NUMBER.findall(first)[:1] == _NUMBER.findall(second)[:1] != []
    return is_alike and numbers(first) == numbers(second) and len(numbers(first)[1]) > 1


def _merged(columns: Paths, join: Callable[[str, str], str]) -> Column:
    return reduce(lambda first, second: first.combined(second, join), columns.values())


def _together(first: str, second: str) -> str:
    return first and f"{first}/{second.replace('/', '%2F')}"


def _why(preset: Preset, status: str) -> str:
    (_, pattern, reason), key = preset.void, label_key(status)
    return (reason or f"status {key[:30] or 'empty'}") if re.fullmatch(pattern, key) else ""


def _note_other_columns(table: Table, status: list[int]) -> None:
    for index in [] if status else table.matching(r"(.+\.)?status")[-1:]:
        if bad := [*filter(_NO_VOTE.fullmatch, table[index].names)]:
            table.note(f"rows whose status is {listing(bad)} count as votes; if not, delete them")
    if gold := [i for i in table.matching("golden:.+|.+_gold") if any(table[i].names)]:
        table.note(f"{table.named(gold)} holds known answers; to use them, pass it as --gold too")


def _item_data(table: Table, preset: Preset, ids: Column, name: str, used: set[int]) -> int | None:
    """The column that shows what an id stands for, unless the id is sure to be the item's."""
    is_vague = preset is LONG and header_key(name) in ("id", "uid")
    if is_vague and len(table.header) > 3 and ids.counts().max(initial=0) == 1:
        if rivals := sorted({*table.matching("|".join([*ITEM_NAMES, ".+_id"]))} - used):
            table.only("item", [table.header.index(name), *rivals])
        table.note("no two rows have one id; if it numbers the rows, name the items with --item")
    data = [i for pattern in preset.data.split() for i in table.matching(pattern) if i not in used]
    return data[0] if data and (is_vague or preset is not LONG) else None
