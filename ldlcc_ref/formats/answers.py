"""The answers in returned sheets. Each is used, or refused by its row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ldlcc_ref.errors import InputError, Message, Option
from ldlcc_ref.formats.classes import BLANK, GAP, OTHER, UNSURE, Classes
from ldlcc_ref.formats.joins import INDEX_NAMES
from ldlcc_ref.formats.messages import counted, listing, show
from ldlcc_ref.formats.sheet_rows import (
    NOT_ASKED,
    ItemFinder,
    SheetRows,
    is_question_column,
    may_be_respelled,
    question_column,
    twin_keys,
)
from ldlcc_ref.formats.spellings import id_key
from ldlcc_ref.formats.tables import as_table
from ldlcc_ref.formats.tables.headers import header_key
from ldlcc_ref.formats.tickets import column_code
from ldlcc_ref.paper.checks import Ints, Mask

UNSURE_CHOICE = "unsure"
_MOST_FAULTS = 10


@dataclass(frozen=True, eq=False)
class Answers:
    """What the expert said of N items."""

    given: Ints  # (N,) positions among the classes; -1 for none
    unsure: Mask  # (N,)
    random: Mask  # (N,) the answered items that are a uniform sample of all items
    added: dict[str, dict[int, str]]  # the expert's own columns: the text for each item
    notes: tuple[str, ...]


def open_sheets(sheets: Any, encoding: str | None = None) -> list[SheetRows]:
    """One returned sheet or a list of them, each a path, a frame or a mapping of columns."""
    if not isinstance(sheets, list | tuple):
        sheets = [sheets]
    opened = []
    for number, sheet in enumerate(sheets):
        if not isinstance(sheet, SheetRows):
            sheet = SheetRows(as_table(sheet, name=f"answers[{number}]", encoding=encoding))
        opened.append(sheet)
    return opened


def read_answers(
    sheets: Any,
    items: Sequence[str],
    classes: Sequence[str],
    *,
    question: str = "",
    questions: Sequence[str] = (),
    labels: Ints | None = None,
) -> Answers:
    """Merge the sheets' answers to one question. They may be of any audits of these `items`.

    `questions` are all those of the job. `labels` (N,) are those that a review showed, so that one
    that was typed over is noticed.
    """
    opened = [sheet for sheet in open_sheets(sheets) if not sheet.leaves_out(question, questions)]
    merger = _Merger(items, Classes(tuple(classes)), labels)
    for sheet in opened:
        merger.add_sheet(_AnswerSheet(sheet, question, merger.classes, merger.finder))
    if merger.faults:
        raise _all_in_one(merger.faults)

    notes = [note for sheet in opened for note in sheet.table.notes] + merger.notes
    for code, state in (BLANK, "left blank"), (UNSURE, "marked unsure"):
        named = [items[item] for item in merger.places if merger.given[item] == code]
        if named:
            under = f" under {show(question)}" if question else ""
            notes.append(f"{counted(len(named), 'item')} {state}{under}: {listing(named)}")
    return Answers(
        given=np.maximum(merger.given, -1),
        unsure=merger.given == UNSURE,
        random=merger.random & (merger.given >= 0),
        added=merger.added,
        notes=tuple(notes),
    )


def choices(classes: Sequence[str]) -> list[str]:
    """The classes as an expert should write them: `[1.10]` if a spreadsheet would make it `1.1`."""
    twins = twin_keys(classes)
    return [f"[{name}]" if id_key(name) in twins else name for name in classes]


def _all_in_one(faults: list[Message]) -> InputError:
    parts: list[str] = []
    for fault in faults[:_MOST_FAULTS]:
        parts += [". ", fault]
    if len(faults) > _MOST_FAULTS:
        parts.append(f". And {len(faults) - _MOST_FAULTS:,} more")
    return InputError(*parts[1:])


class _AnswerSheet:
    """One sheet's columns for one question, as text and as codes of `Classes`."""

    def __init__(self, rows: SheetRows, question: str, classes: Classes, finder: ItemFinder):
        self.rows = rows
        self.table = rows.table
        self.question = question
        self.classes = classes
        self.finder = finder
        self.ids = self.table[rows.require("item")].cells()
        self.answer_column = rows.require(question_column("answer", question))
        self.answers = self.table[self.answer_column].cells()
        self.tallies = rows.cells("tally" if rows.find("tally") is not None else "votes")
        self.twins = twin_keys(classes.names)
        self._code_of = {choice: code for code, choice in enumerate(choices(classes.names))}

    def code(self, cell: str) -> int:
        if cell not in self._code_of:
            code = self.classes.code(cell)
            self._code_of[cell] = UNSURE if code == GAP else code
        return self._code_of[cell]

    def is_for_other_questions(self, row: int) -> bool:
        if not self.question:
            return False
        if self.answers[row]:
            return self.answers[row] == NOT_ASKED
        ticket = self.rows.tickets[row]
        return ticket is not None and self.finder.owner(self.ids[row], ticket) is None

    def is_ambiguous(self, row: int) -> bool:
        """Whether the answer is a number that a spreadsheet makes of several classes."""
        cell = self.answers[row]
        is_twin = may_be_respelled(cell) and id_key(cell) in self.twins
        return is_twin and not self._kept_spelling[row]

    @cached_property
    def _kept_spelling(self) -> Mask:
        stored_as_text = self.table.stored_as_text(self.answer_column)
        if stored_as_text.any():
            return stored_as_text
        # CSV has no types, but a spreadsheet that left one `1.10` alone has left them all.
        twins = [cell for cell in set(self.answers) if id_key(cell) in self.twins]
        return np.full(len(self.answers), not all(map(may_be_respelled, twins)))

    @cached_property
    def our_columns(self) -> set[int]:
        """The columns that the sheet was sent with."""
        tickets = [cell for cell in self.rows.tickets if cell is not None]
        codes = set().union(*(cell.shown for cell in tickets))
        names = [title for title in self.table.header if column_code(title) in codes]
        names += ["item", "ticket"]
        if self.question:
            names += [title for title in self.table.header if is_question_column(title)]
        if self._is_unmarked_review():
            names += ["label", "tally", "votes"]
        found = [self.rows.find(name) for name in names]
        return {self.answer_column, *(index for index in found if index is not None)}

    def _is_unmarked_review(self) -> bool:
        """A ticket of version 1 need not list the columns that show our label and the votes."""
        for row, cell in enumerate(self.rows.tickets):
            if cell is None or cell.ticket.version > 1 or cell.shown:
                continue
            if self.tallies[row] or not self.finder.is_drawn_in_version_1(cell):
                return True
        return False

    @cached_property
    def unmarked_texts(self) -> set[str]:
        """Nor need it list those from the table of items, where a text may happen to be a class."""
        if any(cell and (cell.ticket.version > 1 or cell.shown) for cell in self.rows.tickets):
            return set()
        titles = set()
        for index, title in enumerate(self.table.header[: self.answer_column]):
            n_texts = sum(self.code(cell) == OTHER for cell in self.table[index].cells())
            if n_texts > self.table.n_rows / 2:
                titles.add(title)
        return titles

    @cached_property
    def added(self) -> dict[str, list[str]]:
        """The expert's own columns, each under a name of its own."""
        columns: dict[str, list[str]] = {}
        for index, title in enumerate(self.table.header):
            cells = self.table[index].cells()
            is_frame_index = header_key(title) in INDEX_NAMES and _count_rows(cells)
            if index in self.our_columns or is_frame_index or not any(cells):
                continue
            is_new_name = title and title not in columns
            columns[title if is_new_name else f"{title or 'column'} {index + 1}"] = cells
        return columns

    @cached_property
    def our_labels(self) -> list[str]:
        index = self.rows.find(question_column("label", self.question))
        if index is None or index not in self.our_columns:
            return [""] * len(self.ids)
        return self.table[index].cells()


def _count_rows(cells: list[str]) -> bool:
    return all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)


class _Merger:
    """Gathers the rows of all sheets, and what is wrong with any of them."""

    def __init__(self, items: Sequence[str], classes: Classes, labels: Ints | None) -> None:
        self.items = items
        self.classes = classes
        self.labels = labels
        self.finder = ItemFinder(items)
        self.given = np.full(len(items), BLANK)
        self.random = np.zeros(len(items), bool)
        self.places: dict[int, str] = {}
        self.added: dict[str, dict[int, str]] = {}
        self.faults: list[Message] = []
        self.notes: list[str] = []

    def add_sheet(self, sheet: _AnswerSheet) -> None:
        for row in range(len(sheet.rows.tickets)):
            try:
                self._add_row(sheet, row)
            except InputError as error:
                self.faults.append(Message(f"{sheet.table.at(row)}: ", error.message))

    def _add_row(self, sheet: _AnswerSheet, row: int) -> None:
        ticket = sheet.rows.tickets[row]
        if sheet.is_for_other_questions(row):
            return
        remarks = {name: cells[row] for name, cells in sheet.added.items() if cells[row]}
        answer = self._answer(sheet, row)
        for name, remark in remarks.items():
            is_other_class = sheet.code(remark) >= 0 and sheet.code(remark) != answer
            if is_other_class and name not in sheet.unmarked_texts:
                raise _stray(sheet, name, remark)
        if ticket is None and not sheet.ids[row] and answer == BLANK:
            if remarks:
                texts = listing(list(remarks.values()))
                self.notes.append(f"{sheet.table.at(row)} is about no item, and says {texts}")
            return

        item = self.finder.find(sheet.ids[row], ticket)
        if self._is_typed_over(sheet, row, item, answer):
            raise _stray(sheet, question_column("label", sheet.question), sheet.our_labels[row])
        self._record(item, answer, sheet.table.at(row))
        # In version 1 the job's items show the draw, and if those changed, the votes show a review.
        if ticket is not None and not sheet.tallies[row]:
            self.random[item] |= self.finder.is_random(item, ticket)
        for name, remark in remarks.items():
            self._keep(name, item, remark)

    def _answer(self, sheet: _AnswerSheet, row: int) -> int:
        cell = sheet.answers[row]
        if sheet.is_ambiguous(row):
            names = [name for name in self.classes.names if id_key(name) == id_key(cell)]
            raise InputError(
                f"a spreadsheet writes each of the classes {listing(names)} as {show(cell)}; "
                f"put the right one in brackets, such as [{names[0]}]"
            )
        if sheet.code(cell) == OTHER:
            under = f" of {show(sheet.question)}" if sheet.question else ""
            raise InputError(
                f"{show(cell)} is not one of the classes{under} ({listing(self.classes.names)}); "
                f"correct it, write {UNSURE_CHOICE}, or add the class with ",
                Option("classes"),
            )
        return sheet.code(cell)

    def _is_typed_over(self, sheet: _AnswerSheet, row: int, item: int, answer: int) -> bool:
        cell = sheet.our_labels[row]
        if self.labels is None or not cell:
            return False
        harmless = [code for code in (self.labels[item], answer) if code >= 0]
        is_respelled = any(id_key(cell) == id_key(self.classes.names[code]) for code in harmless)
        return not is_respelled and sheet.code(cell) not in harmless

    def _record(self, item: int, answer: int, place: str) -> None:
        earlier = self.given[item]
        if answer >= 0 and earlier >= 0 and answer != earlier:
            names = self.classes.names
            raise InputError(
                f"item {show(self.items[item])} is {show(names[answer])} here, but "
                f"{show(names[earlier])} in {self.places[item]}; agree on one answer"
            )
        if answer >= 0 or earlier == BLANK:  # a class settles an earlier "unsure"
            self.given[item] = answer
            self.places[item] = place

    def _keep(self, name: str, item: int, remark: str) -> None:
        texts = self.added.setdefault(name, {})
        if item not in texts:
            texts[item] = remark
        elif remark != texts[item] and remark not in texts[item].split(" | "):
            texts[item] += f" | {remark}"


def _stray(sheet: _AnswerSheet, name: str, cell: str) -> InputError:
    answer = show(question_column("answer", sheet.question))
    return InputError(
        f"{show(cell)} is under {show(name)}, but not under {answer}; "
        "move it there, or delete that column if it holds no answers"
    )
