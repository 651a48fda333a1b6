"""An audit in progress: the labels, the ticket, the answers so far, and what those show."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ldlcc_ref.delivery.frozen import Frozen, freeze, settled_items
from ldlcc_ref.delivery.plans import plan_in, positive_in
from ldlcc_ref.downstream.audit import AnyPlan, judge
from ldlcc_ref.downstream.draw import Lineup, Verdict
from ldlcc_ref.errors import InputError, Option
from ldlcc_ref.formats.answers import Answers, open_sheets, read_answers
from ldlcc_ref.formats.labels import Labels
from ldlcc_ref.formats.messages import listing, show
from ldlcc_ref.formats.sheet_rows import SheetRows
from ldlcc_ref.formats.tickets import Ticket
from ldlcc_ref.formats.writing import input_paths
from ldlcc_ref.job.labels import labels_by_question
from ldlcc_ref.paper.checks import Ints, Mask


@dataclass(frozen=True, eq=False)
class Audit:
    """The audit of one question. That of a plain result is called ""."""

    question: str
    labels: Labels
    lineup: Lineup
    plan: AnyPlan
    shuffle: Ints  # (N,) the items in the order of the draw
    answers: Answers

    @cached_property
    def given(self) -> Ints:
        """The expert's answers (N,), with those that the labels already held."""
        is_earlier = self.lineup.settled & (self.answers.given < 0)
        return np.where(is_earlier, self.labels.codes, self.answers.given)

    @cached_property
    def unsure(self) -> Mask:
        return self.answers.unsure & (self.given < 0)

    @cached_property
    def verdict(self) -> Verdict:
        return judge(self.plan, self.lineup, self.shuffle, self.given, self.unsure)

    @cached_property
    def uniform_sample(self) -> Mask:
        """The items (N,) of the first sheet that a draw from all items alike would have given."""
        in_turn = self.shuffle[~self.lineup.settled[self.shuffle]]
        sample = np.zeros(len(self.shuffle), bool)
        sample[in_turn] = np.logical_and.accumulate(self.verdict.draw.sampled[in_turn])
        return sample

    @property
    def n_seen(self) -> int:
        """The items that the expert has looked at in this audit."""
        seen = (self.given >= 0) | self.unsure
        return int(np.sum(seen & ~self.lineup.settled))


class Case:
    """The labels of each question, and the sheets that have come back.

    A sheet of an earlier result may be among them, if these labels were fitted to its answers.
    """

    def __init__(
        self, result: Any, answers: Any, classes: Iterable[Any] | None, encoding: str | None
    ) -> None:
        self.by_question = labels_by_question(result, classes=classes, encoding=encoding)
        sheets = open_sheets(answers, encoding)
        self.inputs = input_paths(answers, list(self.by_question.values()))
        self.drawn = self._drawn_audit(sheets)  # None before the first sheet

        self._sheets: list[SheetRows] = []
        self._earlier: list[SheetRows] = []
        for sheet in sheets:
            places = sheet.first_places()
            others = [ticket for ticket in places if not self._is_drawn(ticket)]
            if others:
                self._check_taught(sheet, others[0], places[others[0]])
                self._earlier.append(sheet)
            else:
                self._refuse_other_questions(sheet)
                self._sheets.append(sheet)
        if self.drawn is None:
            self._refuse_picked_items()

    def audits(self, ticket: Ticket, frozen: Frozen) -> list[Audit]:
        """One for each question, in the result's order."""
        audits = []
        for question, labels in self.by_question.items():
            answers = self._answers(self._sheets, question, labels.codes)
            if self._earlier:  # what was unsure there may be asked again
                merged = self._answers(self._earlier + self._sheets, question)
                answers = replace(answers, given=merged.given, added=merged.added)
            plan = plan_in(ticket, list(frozen.lineups).index(question), labels)
            shuffle = ticket.shuffled(labels.items)
            audits.append(Audit(question, labels, frozen.lineups[question], plan, shuffle, answers))
        return audits

    def notes(self, audits: Sequence[Audit]) -> list[str]:
        """What the readers had to say, each once."""
        notes = [note for audit in audits for note in (*audit.labels.notes, *audit.answers.notes)]
        return list(dict.fromkeys(notes))

    def _answers(
        self, sheets: Sequence[SheetRows], question: str, shown: Ints | None = None
    ) -> Answers:
        labels = self.by_question[question]
        return read_answers(
            sheets,
            labels.items,
            labels.classes,
            question=question,
            questions=list(self.by_question),
            labels=shown,
        )

    def _is_drawn(self, ticket: Ticket) -> bool:
        return self.drawn is not None and ticket == self.drawn[0]

    def _drawn_audit(self, sheets: Sequence[SheetRows]) -> tuple[Ticket, Frozen] | None:
        """The one audit of these labels that the sheets are of."""
        places: dict[Ticket, str] = {}
        for sheet in reversed(sheets):
            places |= sheet.first_places()
        drawn = None
        for ticket in reversed(places):
            frozen = self._frozen_for(ticket)
            if frozen is None:
                continue
            if drawn is not None:
                raise InputError(
                    f"{places[drawn[0]]} ({drawn[0].text}) and {places[ticket]} ({ticket.text}) "
                    "are of different audits; keep to the first one drawn"
                )
            drawn = ticket, frozen
        return drawn

    def _frozen_for(self, ticket: Ticket) -> Frozen | None:
        """The labels in the ticket's order, unless it was drawn from other labels."""
        positive = positive_in(ticket)
        if positive is not None and not self._has_class(positive):
            return None
        if ticket.version == 1 and len(self.by_question) > 1:
            return None
        frozen = freeze(self.by_question, ticket.version, positive)
        return frozen if [frozen.fingerprint] == ticket.terms["result"] else None

    def _check_taught(self, sheet: SheetRows, ticket: Ticket, place: str) -> None:
        """Refuse a sheet of another result, unless these labels hold most of its answers."""
        n_answers = 0
        n_held = 0
        for question, labels in self.by_question.items():
            settled = settled_items(labels)
            if settled.any():
                given = self._answers([sheet], question).given
                n_answers += int(np.sum(given >= 0))
                n_held += int(np.sum(settled & (given == labels.codes)))
        if n_held > n_answers / 2:
            return
        positive = positive_in(ticket)
        if positive is not None and not self._has_class(positive):
            raise InputError(
                f"{place} is of an audit of the class {show(positive)}, which the result lacks; "
                "if it is the right result, add ",
                Option("classes", positive),
            )
        raise InputError(
            f"{place} was drawn from another result, or the result was refitted or edited since, "
            "as when a spreadsheet saves 007 as 7; give the result as it was, or keep the "
            "answers by running ldlcc label with ",
            Option("answers"),
            " and start a new audit of that result",
        )

    def _has_class(self, name: str) -> bool:
        return all(name in labels.classes for labels in self.by_question.values())

    def _refuse_picked_items(self) -> None:
        """Answers without a ticket may add to an audit, but cannot stand for one."""
        for sheet in self._sheets:
            for question in self.by_question:
                self._answers([sheet], question)  # it may be no sheet at all
            if sheet.table.n_rows:
                raise InputError(
                    f"{sheet.table.name} has no tickets, so nothing shows that its items were "
                    "drawn at random; give a sheet from ldlcc sheet, with its column 'ticket'"
                )

    def _refuse_other_questions(self, sheet: SheetRows) -> None:
        """Nothing would read the answers to a question that the result does not have."""
        others = sheet.other_questions(self.by_question)
        if others and "" not in self.by_question:
            raise InputError(
                f"{sheet.table.name}: {show(others[0])} repeats a column, or is none of the "
                f"result's questions ({listing(self.by_question)}); rename or delete it"
            )
