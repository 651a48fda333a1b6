"""A sheet's rows: one for each item that any question asks about."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ldlcc_ref.delivery.audits import Audit
from ldlcc_ref.delivery.frozen import texts
from ldlcc_ref.formats.sheet_rows import NOT_ASKED, question_column
from ldlcc_ref.formats.tickets import Ticket
from ldlcc_ref.paper.checks import Ints


class Rows:
    """`asked` has, for each of `audits`, the positions of its items to answer, in order."""

    def __init__(self, audits: Sequence[Audit], asked: Sequence[Ints], ticket: Ticket) -> None:
        self.audits = audits
        self.ticket = ticket
        self.asked = [
            {audit.labels.items[i]: i for i in positions.tolist()}
            for audit, positions in zip(audits, asked, strict=True)
        ]
        self.blind = any(audit.verdict.blind and len(audit.verdict.to_answer) for audit in audits)

        self.ids: dict[str, Any] = {}  # the caller's own id for every item of any question
        for audit in audits:
            self.ids.update(zip(audit.labels.items, audit.labels.columns["item"], strict=True))
        self.all_items = list(self.ids)
        self.items = self._in_order()
        position = {item: i for i, item in enumerate(self.all_items)}
        self.positions = [position[item] for item in self.items]

    def columns(self, details: Mapping[str, list[Any]]) -> dict[str, list[Any]]:
        """The whole sheet, with the `details` of its items."""
        shown = dict(details)
        by_question: dict[str, list[Any]] = {}
        for audit, asked in zip(self.audits, self.asked, strict=True):
            if not self.blind and not audit.question:
                shown |= self._label_and_votes(audit, asked)
            elif not self.blind and asked:
                name = question_column("label", audit.question)
                by_question[name] = self._own(audit, asked, "label")
            blanks = [None if item in asked else NOT_ASKED for item in self.items]
            by_question[question_column("answer", audit.question)] = blanks

        middle = shown | by_question
        not_random = self._not_random()
        tickets = []
        for item, *cells in zip(self.items, *map(texts, middle.values()), strict=True):
            tickets.append(self.ticket.cell(item, item not in not_random, list(shown), cells))
        return {"item": [self.ids[item] for item in self.items], **middle, "ticket": tickets}

    def _in_order(self) -> list[str]:
        """A review starts with the most doubtful. In a blind sheet, a row's place says nothing."""
        rank: dict[str, int] = {}
        for asked in self.asked:
            for place, item in enumerate(asked):
                rank[item] = min(place, rank.get(item, place))
        if self.blind:
            return sorted(rank, key=self.ticket.row_code)
        return sorted(rank, key=rank.__getitem__)

    def _label_and_votes(self, audit: Audit, asked: Mapping[str, int]) -> dict[str, list[Any]]:
        votes = "tally" if "tally" in audit.labels.columns else "votes"
        names = [name for name in ("label", votes) if name in audit.labels.columns]
        return {name: self._own(audit, asked, name) for name in names}

    def _own(self, audit: Audit, asked: Mapping[str, int], name: str) -> list[Any]:
        column = audit.labels.columns[name]
        cells = column.tolist() if isinstance(column, np.ndarray) else column
        return [cells[asked[item]] if item in asked else None for item in self.items]

    def _not_random(self) -> set[str]:
        """The items that are outside the uniform sample of some question."""
        items: set[str] = set()
        for audit in self.audits:
            outside = np.flatnonzero(~audit.uniform_sample)
            items.update(audit.labels.items[i] for i in outside.tolist())
        return items
