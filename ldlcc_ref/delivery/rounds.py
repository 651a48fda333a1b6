"""Which items each round asks for, and what the user is told of it."""

from collections.abc import Sequence

import numpy as np

from ldlcc_ref.delivery import wording
from ldlcc_ref.delivery.audits import Audit
from ldlcc_ref.downstream.accuracy import Plan
from ldlcc_ref.downstream.audit import expected_answers
from ldlcc_ref.downstream.budget import BudgetPlan
from ldlcc_ref.downstream.one_class import ClassPlan
from ldlcc_ref.downstream.teaching import teaching_sheet
from ldlcc_ref.errors import InputError, Message, Option
from ldlcc_ref.formats.messages import counted
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Ints


def first_round(audits: Sequence[Audit]) -> tuple[list[Ints], int, str]:
    """The items to ask for under each question, the answers to expect in all, and a forecast."""
    asked = _to_ask(audits)
    total = 0
    for audit, positions in zip(audits, asked, strict=True):
        beyond_the_plan = len(positions) - len(audit.verdict.to_answer)
        total += min(expected_answers(audit.plan, audit.lineup) + beyond_the_plan, len(audit.given))
    plan = audits[0].plan
    items = _items_in(audits, asked)
    if not items:
        asked[0] = audits[0].lineup.order[-1:]
        message = "The expert's earlier answers are enough. This sheet's one row records the goal."
        return asked, 1, message

    size = counted(len(items), "item")
    each = ""
    if len(audits) > 1:
        size += f" and {counted(sum(map(len, asked)), 'answer')}"
        each = f" for each of {len(audits)} questions"
    if isinstance(plan, BudgetPlan):
        message = f"The sheet has {size}, to be answered blind"
        if plan.doubtful:
            message += f": the {plan.doubtful:,} most doubtful, and a random sample of the others"
        message += f". The answers will give a lower bound on the accuracy{each}"
        return asked, total, f"{message}, with {wording.confidence_of(plan)}."

    message = (
        f"The target is {wording.target_of(audits[0])}{each}, with {wording.confidence_of(plan)}. "
        f"The audit has {size}, to be answered blind. "
    )
    if audits[0].labels.has_confidence:
        message += (
            f"With the review that follows, expect about {counted(total, 'answer')} in all; "
            "that is an estimate, only as good as the confidences."
        )
    else:
        message += "Without confidences, nothing says how long the review that follows will be."
    return asked, total, message


def next_round(audits: Sequence[Audit], budget: int | None) -> tuple[list[Ints], int, str]:
    """As `first_round`, once answers have come back."""
    asked = _to_ask(audits)
    done = sum(audit.n_seen for audit in audits)
    total = done + sum(map(len, asked))
    is_budget_audit = isinstance(audits[0].plan, BudgetPlan)
    if all(audit.verdict.shown for audit in audits):
        why = "Every row has come back" if is_budget_audit else "The target is shown"
        return asked, done, f"{why}, so this sheet is empty."

    message = wording.what_is_missing(audits)
    if budget is not None and not is_budget_audit:
        if len(audits) > 1:
            raise InputError(Option("budget"), " cannot cut a review of several questions; drop it")
        if total > checks.whole_number("budget", budget, 1):
            room = max(budget - done, 0)
            message += (
                f" The budget leaves room for {room:,}, so expect to show less than the target."
            )
            return [asked[0][:room]], done + room, message
    if any(audit.verdict.draw.sampled[audit.verdict.to_answer].any() for audit in audits):
        forecast = sum(expected_answers(audit.plan, audit.lineup) for audit in audits)
        return asked, max(total, forecast), message
    so_far = (
        "so far; one more sheet may follow" if isinstance(audits[0].plan, ClassPlan) else "in all"
    )
    return asked, total, f"{message} That makes {total:,} {so_far}."


def advice_before(audits: Sequence[Audit], total: int) -> list[str]:
    """What the user may want to change before the first sheet goes out."""
    plan = audits[0].plan
    advice: list[str] = []
    if len(audits) > 1 and len(audits) * plan.risk > 0.05 + 1e-9:
        shared_risk = float(np.floor(1e6 * 0.05 / len(audits)) / 1e6)
        advice.append(
            Message(
                f"the risk is for each question on its own; for all {len(audits)} statements to "
                "hold together with 95% confidence, draw with ",
                Option("risk", shared_risk),
            )
        )
    is_cross_vote = all("runner_up" in a.labels.columns and a.labels.votes.any() for a in audits)
    if isinstance(plan, Plan) and is_cross_vote:
        size = max(teaching_sheet(audit.lineup, total // len(audits)) for audit in audits)
        if size:
            advice.append(
                Message(
                    "on a job this large, a small first sheet usually pays for itself: "
                    "draw one with ",
                    Option("budget", size),
                    ", run ldlcc label again with that sheet in ",
                    Option("answers"),
                    ", and audit the new result instead",
                )
            )
    return advice


def _to_ask(audits: Sequence[Audit]) -> list[Ints]:
    """The items to ask for under each question.

    An audit of one class favours the items that have its label, so a lone cell would give that
    label away. Each of its rows therefore asks every question that is still open.
    """
    asked = [audit.verdict.to_answer for audit in audits]
    if len(audits) == 1 or not isinstance(audits[0].plan, ClassPlan):
        return asked
    rows = _items_in(audits, asked)
    whole_rows = []
    for audit, needed in zip(audits, asked, strict=True):
        has_row = np.array([item in rows for item in audit.labels.items])
        is_open = (audit.given < 0) & ~audit.unsure
        whole_rows.append(np.union1d(needed, np.flatnonzero(has_row & is_open)))
    return whole_rows


def _items_in(audits: Sequence[Audit], asked: Sequence[Ints]) -> set[str]:
    items: set[str] = set()
    for audit, positions in zip(audits, asked, strict=True):
        items.update(audit.labels.items[i] for i in positions.tolist())
    return items
