"""An audit in progress: the labels, the ticket, the answers so far, and what those show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ldlcc_ref.delivery.answers import Answers, ReturnedSheet, read_answers
from ldlcc_ref.delivery.lineups import line_up, settled_items
from ldlcc_ref.delivery.plans import Goal, keep_to, new_ticket, plan_in
from ldlcc_ref.delivery.tickets import Ticket
from ldlcc_ref.downstream.audit import AnyPlan, judge
from ldlcc_ref.downstream.draw import Lineup, Verdict
from ldlcc_ref.formats.labels import Labels
from ldlcc_ref.messages import flag
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Ints, Mask


@dataclass(frozen=True, eq=False)
class QuestionAudit:
    """The audit of one question. That of a plain result is called ""."""

    question: str
    labels: Labels
    ticket: Ticket
    is_new: bool  # whether no sheet of it has come back
    lineup: Lineup
    plan: AnyPlan
    shuffle: Ints  # (N,) the items in the order of the draw
    answers: Answers
    limit: int | None  # on the answers in all, if a budget came after the target

    @cached_property
    def given(self) -> Ints:
        """The expert's answers (N,), with those that the labels already held."""
        is_earlier = self.lineup.settled & (self.answers.given < 0)
        return np.where(is_earlier, self.labels.codes, self.answers.given)

    @cached_property
    def unsure(self) -> Mask:
        return self.answers.unsure & (self.given < 0)

    @cached_property
    def final(self) -> Ints:
        """The labels (N,) once each answer has replaced ours."""
        return np.where(self.given >= 0, self.given, self.labels.codes)

    @cached_property
    def verdict(self) -> Verdict:
        return judge(self.plan, self.lineup, self.shuffle, self.given, self.unsure, self.room)

    @property
    def n_seen(self) -> int:
        """The number of items that the expert has looked at in this audit."""
        seen = (self.given >= 0) | self.unsure
        return int(np.sum(seen & ~self.lineup.settled))

    @property
    def room(self) -> int:
        """The most answers that the next sheet may ask for."""
        return len(self.given) if self.limit is None else max(self.limit - self.n_seen, 0)


def open_audits(
    by_question: Mapping[str, Labels], sheets: Sequence[ReturnedSheet], goal: Goal
) -> list[QuestionAudit]:
    """Each question's audit, in the result's order: that of the `sheets`, or else a new one.

    A sheet of an earlier result may be among them, if these labels were fitted to its answers.
    """
    drawn = _drawn_audit(by_question, sheets)
    ticket, lineups = drawn or new_ticket(by_question, goal)
    own = _own_sheets(by_question, sheets, ticket if drawn else None)

    limit = None
    if goal.budget is not None and ticket.term("budget") is None:
        limit = checks.whole_number("--budget", goal.budget, 1)
        if len(by_question) > 1:
            raise ValueError("--budget cannot cut a review of several questions; drop it")

    audits = []
    for question, labels in by_question.items():
        answers = _answers(by_question, question, own)
        if len(own) < len(sheets):  # what was unsure in an earlier sheet may be asked again
            answers = replace(answers, given=_answers(by_question, question, sheets).given)
        plan = plan_in(ticket, list(lineups).index(question), labels)
        shuffle = ticket.shuffled(labels.items)
        lineup = lineups[question]
        audit = QuestionAudit(
            question, labels, ticket, not drawn, lineup, plan, shuffle, answers, limit
        )
        audits.append(audit)
    if drawn:
        keep_to(ticket, goal)
    return audits


def _own_sheets(
    by_question: Mapping[str, Labels], sheets: Sequence[ReturnedSheet], drawn: Ticket | None
) -> list[ReturnedSheet]:
    """The sheets of the `drawn` audit. Answers without a ticket may add to one, but are none."""
    own = []
    for sheet in sheets:
        others = [ticket for ticket in sheet.places if ticket != drawn]
        if others:
            _check_taught(by_question, sheet, others[0])
        elif drawn is None and len(sheet.table):
            raise ValueError(
                f"{sheet.table.name} has no tickets, so nothing shows that its items were drawn "
                "at random; give a sheet from ldlcc sheet, with its column 'ticket'"
            )
        else:
            own.append(sheet)
    return own


def _answers(
    by_question: Mapping[str, Labels], question: str, sheets: Sequence[ReturnedSheet]
) -> Answers:
    items, classes = by_question[question].items, by_question[question].class_names
    return read_answers(sheets, items, classes, question=question, questions=list(by_question))


def _drawn_audit(
    by_question: Mapping[str, Labels], sheets: Sequence[ReturnedSheet]
) -> tuple[Ticket, dict[str, Lineup]] | None:
    """The one audit of these labels that the sheets are of, if any."""
    places = {ticket: place for sheet in sheets for ticket, place in sheet.places.items()}
    drawn = None
    for ticket, place in places.items():
        if _lacks_class(by_question, ticket):
            continue
        lineups = line_up(by_question, ticket.term("positive"))
        if not ticket.is_of(by_question, lineups):
            continue
        if drawn is not None:
            raise ValueError(
                f"{places[drawn[0]]} and {place} are of different audits, or one ticket was "
                "changed; keep to the first one drawn"
            )
        if not ticket.spares_earlier_answers:
            for question, lineup in lineups.items():
                lineups[question] = replace(lineup, settled=np.zeros_like(lineup.settled))
        drawn = ticket, lineups
    return drawn


def _lacks_class(by_question: Mapping[str, Labels], ticket: Ticket) -> bool:
    positive = ticket.term("positive")
    if positive is None:
        return False
    return any(positive not in labels.class_names for labels in by_question.values())


def _check_taught(by_question: Mapping[str, Labels], sheet: ReturnedSheet, ticket: Ticket) -> None:
    """Refuse a sheet of another result, unless these labels hold most of its answers."""
    n_answers = 0
    n_held = 0
    for question, labels in by_question.items():
        settled = settled_items(labels)
        if settled.any():
            given = _answers(by_question, question, [sheet]).given
            n_answers += int(np.sum(given >= 0))
            n_held += int(np.sum(settled & (given == labels.codes)))
    if n_held > n_answers / 2:
        return

    kept = Path(sheet.table.path or ticket.kept_name).with_name(ticket.kept_name)
    remedy = f"give the result as it was: ldlcc sheet keeps it as {kept.name}, beside the sheet"
    if _lacks_class(by_question, ticket):
        remedy = f"if it is the right result, add {flag('classes', [str(ticket.term('positive'))])}"
    elif kept.exists():
        remedy = f"in its place give {kept}, which has the labels as they were"
    raise ValueError(
        f"{sheet.places[ticket]} was drawn from other labels than this result's; {remedy}"
    )
