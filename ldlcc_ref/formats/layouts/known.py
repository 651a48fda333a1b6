"""The known answers that an export holds beside its votes, as a table of gold labels."""

import re
from dataclasses import replace

import numpy as np

from ldlcc_ref.errors import InputError, Option
from ldlcc_ref.formats.layouts.ballots import EXPERTS, Ballots, read_ballots
from ldlcc_ref.formats.layouts.detect import detect_layout
from ldlcc_ref.formats.layouts.fields import Cells, constant
from ldlcc_ref.formats.layouts.layout import KNOWN_ANSWER, OTHER_QUESTION, Choices, Layout
from ldlcc_ref.formats.layouts.presets import NO_TOOL, recognise_tool
from ldlcc_ref.formats.layouts.questions import by_question
from ldlcc_ref.formats.layouts.roles import usual
from ldlcc_ref.formats.messages import listing
from ldlcc_ref.formats.tables.table import Table


def known_answers(
    table: Table, question: str | None = None, item: str | None = None, label: str | None = None
) -> Table | None:
    """The columns `item` and `gold`, if `table` is an export that marks some answers as true.

    Those are Prodigy's reviewer's, Label Studio's ground truth, a curator's, and the columns
    `GOLDEN:*` of Toloka and `*_gold` of Appen. `item` and `label` are as for the votes, and
    `question` picks one of several; the table has no rows if that one has no known answer.
    """
    choices = Choices(item=item, label=label, questions=None if question is None else (question,))
    if not _may_hold_some(table, choices):
        return None
    choices = replace(choices, file_name="export")
    try:
        layout = detect_layout(replace(table, notes=[]), choices)
    except InputError:  # it is no export of votes after all
        return None
    known = _in_rows(layout) or _in_columns(layout)
    if not known:
        return None
    known = replace(known, void=known.void.renamed(lambda _: ""), worker=constant("?", len(known)))
    if question is not None:
        known = _on_question(known, question, choices)
    elif len(known.question.compact().names) > 1:
        questions = listing(known.question.compact().names)
        raise InputError(f"{table.name} has known answers to {questions}; see ", Option("label"))
    columns = [known.item.compact(), known.label.compact()]
    lines = layout.table.lines[known.row]
    gold = Table.of_columns(table.name, ["item", "gold"], columns, lines, table.unit, table.notes)
    return replace(gold, path=table.path)


def _on_question(known: Ballots, question: str, choices: Choices) -> Ballots:
    try:
        return by_question(known, replace(choices, batch=True), [])[question]
    except (InputError, KeyError):
        return known.take(np.zeros(len(known), bool))


def _may_hold_some(table: Table, choices: Choices) -> bool:
    """From the header and the workers alone, as most files of gold labels are no exports."""
    try:
        tool = recognise_tool(table, choices)
    except InputError:  # Appen's aggregated report and the like may still serve as gold
        return False
    if tool is NO_TOOL:
        return any(not EXPERTS.isdisjoint(table[i].names) for i in usual(table, "worker"))
    return tool.name in ("toloka", "appen") or any(v.reason == KNOWN_ANSWER for v in tool.voids)


def _in_rows(layout: Layout) -> Ballots:
    ballots = read_ballots(layout)
    return ballots.take(ballots.void.where(KNOWN_ANSWER.__eq__))


def _in_columns(layout: Layout) -> Ballots | None:
    """Each answer's twin: `GOLDEN:tree` for `OUTPUT:tree`, and `tree_gold` for `tree`."""
    header = layout.table.header
    slots = []
    for slot in layout.slots:
        if not isinstance(slot.label, Cells) or slot.void == OTHER_QUESTION:
            continue
        name = header[slot.label.index]
        twin = re.sub("^OUTPUT:", "GOLDEN:", name) if layout.format == "toloka" else f"{name}_gold"
        if twin != name and twin in header:
            slots.append(replace(slot, label=Cells(header.index(twin)), keeps_blank=False))
    return read_ballots(replace(layout, slots=tuple(slots), is_long=False)) if slots else None
