"""The answers in returned sheets. Each is used, or refused by its row.

Only the columns `item`, `ticket` and those of the answers are read.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np

from ldlcc_ref.delivery.tickets import TICKET_CHANGED, Ticket, read_ticket
from ldlcc_ref.formats.classes import BLANK, OTHER, Classes
from ldlcc_ref.formats.table import Table, is_gap, open_table, title_key
from ldlcc_ref.messages import counted, listing, show
from ldlcc_ref.names import NUMBER, text_key
from ldlcc_ref.paper.checks import Ints, Mask

NOT_ASKED = "(not asked)"  # fills the cell of a question that this row's item need not answer
UNSURE_CHOICE = "unsure"

_UNSURE = -3  # beside the codes of `Classes`
_UNSURE_WORDS = re.compile(
    r"(unsure|not sure|uncertain|unclear|unknown|undecided|ambiguous|skip(ped)?|maybe|idk|tbd|todo"
    r"|(i )?(don.?t|do not) know|(can.?t|cannot) (tell|say)|no (answer|idea))?[?!.]*"
)
_OFTEN_LOST = re.compile("[\x00-\x1f\ufffd]")  # control characters, and what stands in for them
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")  # in a workbook, a character by its number
_MOST_FAULTS = 10
_LONGEST_EXACT_NUMBER = 11  # digits; a spreadsheet may round a longer one


@dataclass(frozen=True, eq=False)
class Answers:
    """What the expert said of N items."""

    given: Ints  # (N,) positions among the classes; -1 for none
    unsure: Mask  # (N,)
    random: Mask  # (N,) the answered items that are a uniform sample of all items
    notes: tuple[str, ...]


class ReturnedSheet:
    """A sheet's table, with the id, the ticket and the ticket's code of each row."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.ids = table.column(table.require("item")).cells()
        self.tickets: list[Ticket | None] = [None] * len(table)
        self.codes = [""] * len(table)
        self.places: dict[Ticket, str] = {}  # where each audit is first seen
        index = table.find("ticket")
        for row, cell in enumerate([] if index is None else table.column(index).cells()):
            if not cell:
                continue
            try:
                ticket, self.codes[row] = read_ticket(cell)
            except ValueError as error:
                raise ValueError(f"{table.place(row)}: {error}") from None
            self.tickets[row] = ticket
            self.places.setdefault(ticket, table.place(row))

    def column_for(self, question: str, questions: Sequence[str]) -> int | None:
        """The column of answers; None if the sheet was split and has only other `questions`."""
        present = {title_key(title) for title in self.table.titles if is_answer_column(title)}
        known = {title_key(answer_column(name)) for name in questions}
        if present and present <= known:
            return self.table.find(answer_column(question))
        return self.table.require(answer_column(question))


def answer_column(question: str) -> str:
    """The title `answer`, or, with several questions, one such as `answer:topic`."""
    return f"answer:{question}" if question else "answer"


def is_answer_column(title: str) -> bool:
    """Whether a title is one such as `answer:topic`."""
    role, colon, _ = title.partition(":")
    return bool(colon) and title_key(role) == "answer"


def choices(classes: Sequence[str]) -> list[str]:
    """The classes as an expert should write them: `[1.10]` if a spreadsheet would make it `1.1`."""
    uses = Counter(map(_value, filter(NUMBER.fullmatch, classes)))
    is_twin = [NUMBER.fullmatch(name) and uses[_value(name)] > 1 for name in classes]
    return [f"[{name}]" if twin else name for name, twin in zip(classes, is_twin, strict=True)]


def open_sheets(answers: Any, encoding: str | None = None) -> list[ReturnedSheet]:
    """The sheets in `answers`: one or a list, each a path, a frame or a mapping of columns."""
    sources = answers if isinstance(answers, list | tuple) else [answers]
    return [
        ReturnedSheet(open_table(source, name=f"answers[{number}]", encoding=encoding))
        for number, source in enumerate(sources)
    ]


def read_answers(
    sheets: Sequence[ReturnedSheet],
    items: Sequence[str],
    classes: Sequence[str],
    *,
    question: str = "",
    questions: Sequence[str] = (),
) -> Answers:
    """The sheets' answers to one of the job's `questions`. They may be of any audits of `items`."""
    merger = _Merger(items, classes, question)
    for sheet in sheets:
        index = sheet.column_for(question, questions)
        if index is not None:
            merger.add(sheet, index)
    if merger.faults:
        rest = len(merger.faults) - _MOST_FAULTS
        more = f". And {rest:,} more" if rest > 0 else ""
        raise ValueError(". ".join(merger.faults[:_MOST_FAULTS]) + more)

    given = merger.given
    notes = [note for sheet in sheets for note in sheet.table.notes]
    for code, state in (BLANK, "left blank"), (_UNSURE, "marked unsure"):
        named = [items[item] for item in merger.places if given[item] == code]
        if named:
            under = f" under {show(question)}" if question else ""
            notes.append(f"{counted(len(named), 'item')} {state}{under}: {listing(named, 3)}")
    random = merger.random & (given >= 0)
    return Answers(np.maximum(given, -1), given == _UNSURE, random, tuple(notes))


class _Merger:
    """The answers to one question from the rows of all sheets, and what is wrong with any row."""

    def __init__(self, items: Sequence[str], classes: Sequence[str], question: str) -> None:
        self.items = items
        self.finder = _ItemFinder(items)
        self.classes = Classes(tuple(classes))
        self.question = question
        self.given = np.full(len(items), BLANK)
        self.random = np.zeros(len(items), bool)
        self.places: dict[int, str] = {}  # where each item got its answer
        self.faults: list[str] = []
        self.code_of = {choice: code for code, choice in enumerate(choices(classes))}
        self.offered = set(self.code_of)
        self.twins = {_value(name): name for name in classes[::-1] if name not in self.offered}

    def add(self, sheet: ReturnedSheet, index: int) -> None:
        cells = sheet.table.column(index).cells()
        ambiguous = self._ambiguous_rows(sheet.table, index)
        found = set()
        for row, cell in enumerate(cells):
            if cell == NOT_ASKED or not (cell or sheet.tickets[row]):
                continue
            try:
                code = self._code(cell, row in ambiguous)
                item = self.finder.find(sheet, row)
                self._record(item, code, sheet.table.place(row))
                found.add((item, sheet.codes[row]))
            except ValueError as error:
                if cell or not self.question:  # a blank row may be of other questions only
                    self.faults.append(f"{sheet.table.place(row)}: {error}")
        if self.faults:
            return

        in_sheet = [self.items[item] for item, _ in found]
        for ticket in sheet.places:
            codes = ticket.random_codes(in_sheet, self.items)
            self.random[[item for item, code in found if code in codes]] = True

    def _ambiguous_rows(self, table: Table, index: int) -> set[int]:
        """The rows whose answer is a number that a spreadsheet makes of several classes."""
        column = table.column(index)
        is_twin = column.where(lambda cell: cell not in self.offered and _value(cell) in self.twins)
        rows = np.flatnonzero(is_twin).tolist()
        suspects = {row for row in rows if _may_be_respelled(column[row])}
        texts = {row for row in rows if table.is_stored_as_text(row, index)}
        # CSV has no types, but a spreadsheet that left one `1.10` alone has left them all.
        if not texts and len(suspects) < len(rows):
            return set()
        return suspects - texts

    def _code(self, cell: str, is_ambiguous: bool) -> int:
        if is_ambiguous:
            raise ValueError(
                f"a spreadsheet writes several of the classes as {show(cell)}; "
                f"put the right one in brackets, such as [{self.twins[_value(cell)]}]"
            )
        if cell not in self.code_of:
            code = self.classes.code(cell)
            if code == OTHER and (is_gap(cell) or _UNSURE_WORDS.fullmatch(text_key(cell))):
                code = _UNSURE
            if code == OTHER and cell.endswith("."):
                code = self.classes.code(cell[:-1])
            self.code_of[cell] = code
        if self.code_of[cell] == OTHER:
            under = f" of {show(self.question)}" if self.question else ""
            raise ValueError(
                f"{show(cell)} is not one of the classes{under} ({listing(self.classes.names)}); "
                f"correct it, write {UNSURE_CHOICE}, or add the class with --classes"
            )
        return self.code_of[cell]

    def _record(self, item: int, code: int, place: str) -> None:
        earlier = self.given[item]
        if code >= 0 and earlier >= 0 and code != earlier:
            names = self.classes.names
            raise ValueError(
                f"item {show(self.items[item])} is {show(names[code])} here, but "
                f"{show(names[earlier])} in {self.places[item]}; agree on one answer"
            )
        if code >= 0 or earlier == BLANK:  # a class settles an earlier "unsure"
            self.given[item] = code
            self.places[item] = place


class _ItemFinder:
    """Finds a row's item by its ticket, which survives what a spreadsheet does to an id."""

    def __init__(self, items: Sequence[str]) -> None:
        self.items = items
        self._owners: dict[Ticket, dict[str, str]] = {}

    def find(self, sheet: ReturnedSheet, row: int) -> int:
        """The position of the row's item."""
        cell, ticket, code = sheet.ids[row], sheet.tickets[row], sheet.codes[row]
        if ticket is None:
            return self._position[self._by_id(cell)]
        if code not in ticket.row_codes(cell):
            return self._position[self._by_ticket(cell, ticket, code)]
        if cell not in self._position:
            raise ValueError(f"the job has no item {show(cell)}; delete the row")
        return self._position[cell]

    def _by_ticket(self, cell: str, ticket: Ticket, code: str) -> str:
        if ticket not in self._owners:
            codes = {code: item for item in self.items for code in ticket.row_codes(item)}
            self._owners[ticket] = codes
        item = self._owners[ticket].get(code)
        if item is None:
            raise ValueError(TICKET_CHANGED)
        if cell and not self._could_be(cell, item):
            raise ValueError(
                f"the item is {show(cell)}, but the ticket is for {show(item)}; "
                "undo a sort of only some columns, or clear the item if a spreadsheet rewrote it"
            )
        return item

    def _could_be(self, cell: str, item: str) -> bool:
        """Whether a spreadsheet could have made `cell` of `item`: it keeps six digits at worst."""
        if cell in self._position:  # another item's id
            return _may_be_respelled(cell) and _value(cell) == _value(item)
        saved, sent = _value(cell), _value(item)
        is_long = len(item) > _LONGEST_EXACT_NUMBER
        if is_long and isinstance(saved, Decimal) and isinstance(sent, Decimal):
            return math.isclose(saved, sent, rel_tol=1e-5)
        return saved == sent

    def _by_id(self, cell: str) -> str:
        alike = self._by_value.get(_value(cell), [])
        if cell in alike and not _may_be_respelled(cell):
            return cell
        if len(alike) != 1:
            raise ValueError(
                f"the row has no ticket, and {show(cell)} is not the id of exactly one item; "
                "correct it, or answer in a row that has its ticket"
            )
        return alike[0]

    @cached_property
    def _position(self) -> dict[str, int]:
        return {item: position for position, item in enumerate(self.items)}

    @cached_property
    def _by_value(self) -> dict[object, list[str]]:
        items: dict[object, list[str]] = {}
        for item in self.items:
            items.setdefault(_value(item), []).append(item)
        return items


def _value(text: str) -> object:
    """What is left of a cell once a spreadsheet has saved it: `007`, `7,0` and `7` are one."""
    text = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
    text = _OFTEN_LOST.sub("", unicodedata.normalize("NFC", text)).strip("' ")
    number = text.replace(",", ".")
    if NUMBER.fullmatch(number) and len(number.lower().partition("e")[2]) < 5:
        return Decimal(number)
    return text.lower() if text.lower() in ("true", "false") else text


def _may_be_respelled(cell: str) -> bool:
    """Whether a cell is a number as a spreadsheet or pandas writes it: `1.1`, but not `1.10`."""
    number = cell.replace(",", ".")
    if not NUMBER.fullmatch(number):
        return False
    return number in (f"{float(number):.15g}", str(float(number)))
