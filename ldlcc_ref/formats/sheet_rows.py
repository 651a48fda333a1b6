"""The rows of a returned sheet, and which item each is about."""

import heapq
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ldlcc_ref.errors import InputError
from ldlcc_ref.formats.guards import unguard
from ldlcc_ref.formats.joins import Items
from ldlcc_ref.formats.messages import listing, show
from ldlcc_ref.formats.spellings import id_key
from ldlcc_ref.formats.tables.headers import header_key
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.formats.tickets import TICKET_CHANGED, Ticket, TicketCell, read_ticket
from ldlcc_ref.names import NUMBER

NOT_ASKED = "(not asked)"  # fills the cell of a question that this row's item need not answer
_LONGEST_EXACT_NUMBER = 11  # digits; a spreadsheet may round a longer one


def question_column(role: str, question: str) -> str:
    """`answer` or `label`, or, with several questions, such as `answer:topic`."""
    return f"{role}:{question}" if question else role


def is_question_column(title: str, roles: Sequence[str] = ("answer", "label")) -> bool:
    role, colon, _ = title.partition(":")
    return bool(colon) and header_key(role) in roles


@dataclass(frozen=True, eq=False)
class SheetRows:
    """A returned sheet, with its tickets read."""

    table: Table

    def __post_init__(self) -> None:
        self.table.columns(range(len(self.table.header)))  # in one pass over the file

    def find(self, name: str) -> int | None:
        """The first column called `name`, or else called so but for case and punctuation."""
        if name in self.table.header:
            return self.table.header.index(name)
        keys = [header_key(title) for title in self.table.header]
        return keys.index(header_key(name)) if header_key(name) in keys else None

    def require(self, name: str) -> int:
        index = self.find(name)
        if index is None:
            raise InputError(
                f"{self.table.name} has no column {show(name)}, only {listing(self.table.header)}; "
                "give a sheet from ldlcc sheet, with its header as it was"
            )
        return index

    def cells(self, name: str) -> list[str]:
        """A column that the sheet lacks is empty."""
        index = self.find(name)
        return [""] * self.table.n_rows if index is None else self.table[index].cells()

    def other_questions(self, questions: Iterable[str]) -> list[str]:
        """The filled columns of answers that none of the `questions` would read."""
        read = {self.find(question_column("answer", name)) for name in questions}
        others = []
        for index, title in enumerate(self.table.header):
            is_unread = is_question_column(title, ["answer"]) and index not in read
            if is_unread and any(self.table[index].cells()):
                others.append(title)
        return others

    def leaves_out(self, question: str, questions: Sequence[str]) -> bool:
        """Whether the sheet was split by its columns, and this part has the other `questions`."""
        kept = [
            name for name in questions if self.find(question_column("answer", name)) is not None
        ]
        return bool(kept) and question not in kept and not self.other_questions(questions)

    @cached_property
    def tickets(self) -> list[TicketCell | None]:
        """For each row; None if it has none."""
        tickets = []
        for row, cell in enumerate(self.cells("ticket")):
            try:
                tickets.append(read_ticket(cell) if cell else None)
            except InputError as error:
                raise InputError(f"{self.table.at(row)}: ", error.message) from None
        return tickets

    def first_places(self) -> dict[Ticket, str]:
        """Each audit that the rows are of, and where it is first seen."""
        places: dict[Ticket, str] = {}
        for row, cell in enumerate(self.tickets):
            if cell is not None and cell.ticket not in places:
                places[cell.ticket] = self.table.at(row)
        return places


class ItemFinder:
    """Finds a row's item by its ticket, which survives what a spreadsheet does to an id."""

    def __init__(self, items: Sequence[str]) -> None:
        self.items = Items(items)
        self._owners: dict[Ticket, dict[str, str]] = {}
        self._last_drawn: dict[Ticket, str] = {}

    def find(self, id_cell: str, ticket: TicketCell | None) -> int:
        """The item's position."""
        if ticket is None:
            return self._by_id(id_cell)
        item = self.owner(id_cell, ticket)
        if item is None:
            if ticket.is_for(id_cell):
                raise InputError(f"the job has no item {show(id_cell)}; delete the row")
            raise InputError(TICKET_CHANGED)
        if id_cell and not self._could_be(id_cell, item):
            raise InputError(
                f"the item is {show(id_cell)}, but the ticket is for {show(item)}; "
                "undo a sort of only some columns, or clear the item if a spreadsheet rewrote it"
            )
        return self.items.position[item]

    def owner(self, id_cell: str, cell: TicketCell) -> str | None:
        """The item that a ticket was made for. All are tried only if the id was rewritten."""
        if cell.is_for(id_cell):
            return id_cell if id_cell in self.items.position else None
        if cell.ticket not in self._owners:
            self._owners[cell.ticket] = {
                code: item for item in self.items.names for code in cell.ticket.row_codes(item)
            }
        return self._owners[cell.ticket].get(cell.row_code)

    def is_random(self, item: int, cell: TicketCell) -> bool:
        """Whether the row is part of a uniform sample of all items."""
        ticket = cell.ticket
        if ticket.version > 1:
            return cell.row_code == ticket.row_code(self.items.names[item], random=True)
        return self.is_drawn_in_version_1(cell)

    def is_drawn_in_version_1(self, cell: TicketCell) -> bool:
        """Its sample is the n lowest codes."""
        ticket = cell.ticket
        if ticket not in self._last_drawn:
            codes = map(ticket.row_code, self.items.names)
            lowest = heapq.nsmallest(int(ticket.terms["n"][0]), codes)
            self._last_drawn[ticket] = max(lowest, default="")
        return cell.row_code <= self._last_drawn[ticket]

    def _by_id(self, id_cell: str) -> int:
        if not id_cell:
            raise InputError("the row has an answer but no item; add the item, or delete the row")
        item = self.items.matches([id_cell]).get(id_cell)
        if item is None:
            raise InputError(f"the result has no item {show(id_cell)}; correct it")
        if may_be_respelled(id_cell) and id_key(id_cell) in self._twin_keys:
            raise InputError(
                f"a spreadsheet writes several of the ids as {show(id_cell)}; "
                "answer it in a row that has its ticket"
            )
        return self.items.position[item]

    @cached_property
    def _twin_keys(self) -> set[str]:
        return twin_keys(self.items.names)

    def _could_be(self, cell: str, item: str) -> bool:
        """Whether a spreadsheet could have made `cell` of `item`: it keeps six digits at worst."""
        number = cell.replace(",", ".")
        if id_key(unguard(item)) in (id_key(cell), id_key(number)):
            return True
        are_numbers = NUMBER.fullmatch(number) and NUMBER.fullmatch(item)
        if cell in self.items.position or not are_numbers or len(item) <= _LONGEST_EXACT_NUMBER:
            return False
        return math.isclose(float(number), float(item), rel_tol=1e-5)


def twin_keys(names: Sequence[str]) -> set[str]:
    """The `id_key` of names that a spreadsheet would make equal, such as `1.1` and `1.10`."""
    seen, twins = set(), set()
    for key in map(id_key, filter(NUMBER.fullmatch, names)):
        if key in seen:
            twins.add(key)
        seen.add(key)
    return twins


def may_be_respelled(cell: str) -> bool:
    """Whether a cell is a number as a spreadsheet or pandas writes it: `1.1`, but not `1.10`."""
    return bool(NUMBER.fullmatch(cell)) and cell in (f"{float(cell):.15g}", str(float(cell)))
