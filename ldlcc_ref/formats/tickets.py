"""The ticket that ties each row of a sheet to its audit and its item.

A cell reads `TICKET/row=CODE`. If we filled in more than the id, `/shown=CODES` names those columns
and `/sent=CODE` stands for the row's cells. Users store sheets, so a change to a hash or to the
draw needs a new version beside these two.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from urllib.parse import quote, unquote

import numpy as np

from ldlcc_ref.errors import InputError
from ldlcc_ref.formats.tables.headers import header_key
from ldlcc_ref.paper.checks import Ints

TICKET_CHANGED = "the ticket was changed; copy it back from the sheet as it was sent"

_VERSION_1 = r"v1/target=[^/]+/risk=[^/]+/seed=\d+/k=\d+/n=\d+"
_VERSION_2 = r"v2(?:/(?!result=)[a-z_]+=[^/]*)+"
_TICKET = rf"(?:{_VERSION_1}|{_VERSION_2})/result=\w+"
_CELL = re.compile(rf"({_TICKET})/row=(\w+)(?:/shown=([\w+]+))?(?:/sent=(\w+))?")


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]


def column_code(name: str) -> str:
    """Stands for a column's name in a ticket, whatever becomes of its case and punctuation."""
    return digest(header_key(name))[:6]


def _cells_code(cells: Sequence[str]) -> str:
    """Stands for the cells between a row's id and its ticket; "" if that is one blank answer."""
    return "" if list(cells) == [""] else digest(json.dumps(list(cells)))[:8]


@dataclass(frozen=True)
class Ticket:
    """All that is needed to draw an audit again, such as `v2/budget=200/.../result=HASH`."""

    text: str

    @staticmethod
    def of(version: int, terms: Mapping[str, Sequence[object]]) -> "Ticket":
        """Each term has one value, or one for each question. The last term is `result`."""
        parts = [f"v{version}"]
        for name, values in terms.items():
            parts.append(name + "=" + "+".join(quote(str(value), safe="") for value in values))
        return Ticket("/".join(parts))

    @property
    def version(self) -> int:
        return int(self.text[1])

    @property
    def terms(self) -> dict[str, list[str]]:
        terms = {}
        for part in self.text.split("/")[1:]:
            name, _, values = part.partition("=")
            terms[name] = [unquote(value) for value in values.split("+")]
        return terms

    def row_code(self, item: str, random: bool = False) -> str:
        """A hash of the ticket and the item, so that an edit of either one shows.

        In version 2 it also records whether the row belongs to a uniform sample of all items,
        in a way that the expert does not see.
        """
        if self.version == 1:
            return digest(f"{self.text}/{item}")
        return digest(f"{self.text}/{'random' if random else 'chosen'}/{item}")

    def row_codes(self, item: str) -> set[str]:
        """Those that a row of this item may have."""
        return {self.row_code(item), self.row_code(item, random=True)}

    def shuffled(self, items: Iterable[str]) -> Ints:
        """The positions of `items` in the order of the draw, which needs no random generator."""
        if self.version == 1:
            keys = [self.row_code(item) for item in items]
        else:
            keys = [digest(f"{self.text}/draw/{item}") for item in items]
        return np.argsort(np.array(keys, bytes), kind="stable")

    def cell(self, item: str, random: bool, shown: Sequence[str], cells: Sequence[str]) -> str:
        """The names `shown` and the row's `cells` tell what we wrote from what the expert adds."""
        cell = f"{self.text}/row={self.row_code(item, random)}"
        if shown:
            cell += "/shown=" + "+".join(map(column_code, shown))
        sent = _cells_code(cells)
        return f"{cell}/sent={sent}" if sent else cell


@dataclass(frozen=True)
class TicketCell:
    ticket: Ticket
    row_code: str
    shown: frozenset[str]  # each a `column_code`

    def is_for(self, item: str) -> bool:
        return self.row_code in self.ticket.row_codes(item)


def read_ticket(cell: str) -> TicketCell:
    match = _CELL.fullmatch(cell)
    if match is None:
        if re.match(r"v(?![12]/)\d+/", cell):
            raise InputError("a later release wrote this ticket; upgrade ldlcc_ref")
        raise InputError(TICKET_CHANGED)
    text, row_code, shown, _ = match.groups()
    codes = frozenset(shown.split("+") if shown else ())
    return TicketCell(Ticket(text), row_code, codes)


def is_as_sent(row: Sequence[str]) -> bool:
    """Whether a row still has only its id, the cells that we gave it, and its ticket."""
    match = _CELL.fullmatch(row[-1]) if row else None
    return match is not None and (match[4] or "") == _cells_code(row[1:-1])
