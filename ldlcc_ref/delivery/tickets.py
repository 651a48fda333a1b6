"""The ticket that ties each row of a sheet to its audit and its item. No other file knows versions.

A cell reads `TICKET/row=HASH`, and then `/sent=HASH` if we filled in more than the id. Users store
sheets, so a change to a hash or to the draw needs a new version.

1. A target accuracy with one look, for one question.
2. Also a budget, one class, several questions and earlier answers. A row says if it is random.
3. A ladder of looks.
"""

import heapq
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from ldlcc_ref.downstream.draw import Lineup
from ldlcc_ref.formats.labels import Labels
from ldlcc_ref.paper.checks import Ints

TICKET_CHANGED = "the ticket was changed; copy it back from the sheet as it was sent"

_VERSION = 3
_TICKET = r"v[123](?:/(?!result=)[a-z_]+=[^/]*)+/result=\w+"
_CELL = re.compile(rf"({_TICKET})/row=(\w+)(?:/shown=[\w+]+)?(?:/sent=(\w+))?")


def digest(text: str) -> str:
    """The first 16 hexadecimal digits of the text's SHA-256."""
    return sha256(text.encode()).hexdigest()[:16]


def digests(texts: Iterable[str], start: str = "") -> Ints:
    """The `digest` of `start` and each text, as numbers (N,)."""
    begun = sha256(start.encode())
    hashes = []
    for text in texts:
        whole = begun.copy()  # a ticket of many questions is long, so it is hashed once
        whole.update(text.encode())
        hashes.append(whole.digest())
    return np.frombuffer(b"".join(hashes), ">u8")[::4].astype(np.uint64)


@dataclass(frozen=True)
class Ticket:
    """All that is needed to draw an audit again, such as `v3/budget=200/.../result=HASH`."""

    text: str

    @staticmethod
    def of(
        terms: Mapping[str, Sequence[object]],
        by_question: Mapping[str, Labels],
        lineups: Mapping[str, Lineup],
    ) -> "Ticket":
        """A new ticket for these labels. Each of `terms` has a value for each question."""
        parts = [f"v{_VERSION}"]
        for name, values in terms.items():
            differing = values if len(set(values)) > 1 else values[:1]
            parts.append(name + "=" + "+".join(quote(str(value), safe="") for value in differing))
        parts.append("result=" + _fingerprint(_VERSION, by_question, lineups))
        return Ticket("/".join(parts))

    def term(self, name: str, number: int = 0) -> str | None:
        """The term's value for the question with this `number` in sorted order, if it has one."""
        if name not in self._terms:
            return None
        values = self._terms[name].split("+")
        return unquote(values[number] if len(values) > 1 else values[0])

    @property
    def kept_name(self) -> str:
        """The name of the file that keeps the labels from which the audit was drawn."""
        return f"labels-{self._terms['result'][:10]}.not-for-expert.csv"

    @property
    def spares_earlier_answers(self) -> bool:
        """Whether labels that are answers of the expert were left out of the draw."""
        return self._version > 1

    def is_of(self, by_question: Mapping[str, Labels], lineups: Mapping[str, Lineup]) -> bool:
        """Whether the audit was drawn from these labels, in this order."""
        return _fingerprint(self._version, by_question, lineups) == self._terms["result"]

    def shuffled(self, items: Iterable[str]) -> Ints:
        """The positions (N,) of `items` in the order of the draw, which needs no generator."""
        start = f"{self.text}/" if self._version == 1 else f"{self.text}/draw/"
        return np.argsort(digests(items, start), kind="stable")

    def row_code(self, item: str, is_random: bool = False) -> str:
        """A hash of the ticket and the item, so that an edit of either one shows.

        It also records, unseen by the expert, whether the row is of a uniform sample of all items.
        """
        kind = "random/" if is_random else "chosen/"
        whole = self._begun.copy()
        whole.update((item if self._version == 1 else kind + item).encode())
        return str(whole.hexdigest()[:16])

    def row_codes(self, item: str) -> set[str]:
        """The codes that a row of this item may have."""
        return {self.row_code(item), self.row_code(item, is_random=True)}

    def random_codes(self, in_sheet: Iterable[str], items: Iterable[str]) -> set[str]:
        """The codes that mark a row as random, given the items of its sheet and of the job."""
        if self._version == 1:
            return set(heapq.nsmallest(int(self._terms["n"]), map(self.row_code, items)))
        return {self.row_code(item, is_random=True) for item in in_sheet}

    def cell(self, item: str, is_random: bool, cells: Sequence[str]) -> str:
        """The ticket of a row that has these `cells` between its id and its ticket."""
        cell = f"{self.text}/row={self.row_code(item, is_random)}"
        sent = _cells_code(cells)
        return f"{cell}/sent={sent}" if sent else cell

    @cached_property
    def _begun(self) -> Any:
        return sha256(f"{self.text}/".encode())

    @cached_property
    def _version(self) -> int:
        return int(self.text[1])

    @cached_property
    def _terms(self) -> dict[str, str]:
        return dict(part.split("=", 1) for part in self.text.split("/")[1:])


def read_ticket(cell: str) -> tuple[Ticket, str]:
    """The ticket in a cell, and its row's code."""
    match = _CELL.fullmatch(cell)
    if match is not None:
        return Ticket(match[1]), match[2]
    if re.match(r"v(?![123]/)\d+/", cell):
        raise ValueError("a later release wrote this ticket; upgrade ldlcc_ref")
    raise ValueError(TICKET_CHANGED)


def is_as_sent(row: Sequence[str]) -> bool:
    """Whether a row still has only its id, the cells that we gave it, and its ticket."""
    match = _CELL.fullmatch(row[-1])
    return match is not None and (match[3] or "") == _cells_code(row[1:-1])


def _cells_code(cells: Sequence[str]) -> str:
    """A hash of the cells between a row's id and its ticket; "" if that is one blank answer."""
    return "" if list(cells) == [""] else digest(json.dumps(list(cells)))[:8]


def _fingerprint(
    version: int, by_question: Mapping[str, Labels], lineups: Mapping[str, Lineup]
) -> str:
    """A hash of the ids and labels of each question, in the order of its lineup."""
    contents = []
    for question in sorted(by_question):
        items, labels = by_question[question].items, by_question[question].labels
        order = lineups[question].order
        pairs = [(items[i], labels[i]) for i in order.tolist()]
        settled = np.flatnonzero(lineups[question].settled[order]).tolist()
        contents.append([question, pairs, settled])
    if version == 1 and len(contents) == 1:
        return digest(json.dumps(pairs))
    return digest(json.dumps(contents))
