"""From what the user asks for to a ticket, and from a ticket back to each question's plan."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ldlcc_ref.delivery.lineups import line_up, settled_items
from ldlcc_ref.delivery.tickets import Ticket
from ldlcc_ref.downstream.accuracy import AccuracyPlan, plan_accuracy
from ldlcc_ref.downstream.audit import AnyPlan
from ldlcc_ref.downstream.budget import BudgetPlan, plan_budget
from ldlcc_ref.downstream.class_plan import plan_class
from ldlcc_ref.downstream.draw import DEFAULT_RISK, Lineup
from ldlcc_ref.downstream.one_class import ClassPlan
from ldlcc_ref.downstream.review import DEFAULT_TARGET
from ldlcc_ref.formats.classes import Classes
from ldlcc_ref.formats.labels import Labels
from ldlcc_ref.messages import flag, listing, show
from ldlcc_ref.names import as_text
from ldlcc_ref.paper import checks


@dataclass(frozen=True)
class Goal:
    """The arguments of `next_sheet` that fix an audit. None is "not given"."""

    target_accuracy: float | None = None
    budget: int | None = None
    positive: Any = None
    target_recall: float | None = None
    target_precision: float | None = None
    risk: float | None = None
    seed: int | None = None


def new_ticket(by_question: Mapping[str, Labels], goal: Goal) -> tuple[Ticket, dict[str, Lineup]]:
    """The ticket of a new audit, and the lineups that it was planned for."""
    _check_one_goal(goal)
    risk = DEFAULT_RISK if goal.risk is None else goal.risk
    seed = checks.whole_number("--seed", goal.seed or 0, 0)
    positive = None if goal.positive is None else _class_called(goal.positive, by_question)
    lineups = line_up(by_question, positive)

    terms: dict[str, list[Any]] = {}
    for question, lineup in lineups.items():
        plan: AnyPlan
        if positive is not None:
            code = by_question[question].class_names.index(positive)
            plan = plan_class(lineup, code, goal.target_recall, goal.target_precision, risk)
        elif goal.budget is not None:
            plan = _budget_plan(by_question, lineup, goal.budget, risk)
        else:
            target = DEFAULT_TARGET if goal.target_accuracy is None else goal.target_accuracy
            plan = plan_accuracy(lineup, target, risk)
        for name, value in _terms_of(plan, positive, goal.budget, seed).items():
            if value is not None:
                terms.setdefault(name, []).append(value)
    return Ticket.of(terms, by_question, lineups), lineups


def _terms_of(plan: AnyPlan, positive: str | None, budget: int | None, seed: int) -> dict[str, Any]:
    draw = {"risk": plan.risk, "seed": seed}
    if isinstance(plan, ClassPlan):
        targets = {"recall": plan.target_recall, "precision": plan.target_precision}
        sizes = {"inside": plan.size_inside, "outside": plan.size_outside}
        return {"positive": positive, **targets, **draw, **sizes}
    if isinstance(plan, BudgetPlan):
        return {"budget": budget, **draw, "m": plan.doubtful, "n": plan.size}
    looks = {"k": "-".join(map(str, plan.tolerances)), "n": "-".join(map(str, plan.sizes))}
    return {"target": plan.target_accuracy, **draw, **looks}


def plan_in(ticket: Ticket, number: int, labels: Labels) -> AnyPlan:
    """The plan of the question with this `number` in sorted order."""

    def value(name: str) -> Any:
        return json.loads(ticket.term(name, number) or "null")

    def looks(name: str) -> tuple[int, ...]:
        return tuple(map(int, str(ticket.term(name, number)).split("-")))

    positive = ticket.term("positive")
    if positive is not None:
        return ClassPlan(
            positive=labels.class_names.index(positive),
            target_recall=value("recall"),
            target_precision=value("precision"),
            risk=value("risk"),
            size_inside=value("inside"),
            size_outside=value("outside"),
        )
    if ticket.term("budget"):
        return BudgetPlan(risk=value("risk"), doubtful=value("m"), size=value("n"))
    return AccuracyPlan(value("target"), value("risk"), tolerances=looks("k"), sizes=looks("n"))


def keep_to(ticket: Ticket, goal: Goal) -> None:
    """Refuse a goal that is not the one that the audit was drawn for."""
    for name, term, given in (
        ("target-accuracy", "target", goal.target_accuracy),
        ("budget", "budget", goal.budget),
        ("positive", "positive", goal.positive),
        ("target-recall", "recall", goal.target_recall),
        ("target-precision", "precision", goal.target_precision),
        ("risk", "risk", goal.risk),
        ("seed", "seed", goal.seed),
    ):
        drawn = ticket.term(term)
        only_limits_the_review = term == "budget" and drawn is None
        if given is None or only_limits_the_review:
            continue
        if drawn is None or not _agrees(term, given, drawn):
            cause = f"without --{name}" if drawn is None else f"with {flag(name, drawn)}"
            raise ValueError(
                f"the audit was drawn {cause}, and to choose {given} after seeing answers would "
                "void the guarantee; leave it out"
            )


def _agrees(term: str, given: Any, drawn: str) -> bool:
    if term == "positive":
        return Classes((drawn,)).code(as_text(given)) == 0
    return bool(abs(given - float(drawn)) < 1e-12)


def _budget_plan(
    by_question: Mapping[str, Labels], lineup: Lineup, budget: int, risk: float
) -> BudgetPlan:
    """With several questions the budget counts rows, so all of them share one random sample."""
    if len(by_question) == 1:
        return plan_budget(lineup, budget, risk)
    open_items: set[str] = set()
    for labels in by_question.values():
        settled = settled_items(labels).tolist()
        open_items.update(item for i, item in enumerate(labels.items) if not settled[i])
    share = min(checks.whole_number("--budget", budget, 1) / max(len(open_items), 1), 1)
    n_open = int((~lineup.settled).sum())
    plan = plan_budget(lineup, max(round(share * n_open), 1), risk)
    return BudgetPlan(plan.risk, doubtful=0, size=plan.doubtful + plan.size)


def _check_one_goal(goal: Goal) -> None:
    goals = {
        "--target-accuracy": goal.target_accuracy,
        "--budget": goal.budget,
        "--positive": goal.positive,
    }
    given = [name for name, value in goals.items() if value is not None]
    if len(given) > 1:
        raise ValueError(f"give {given[0]} or {given[1]}, but not both")
    has_class_target = goal.target_recall is not None or goal.target_precision is not None
    if has_class_target and goal.positive is None:
        raise ValueError("a recall or a precision is of one class; name it with --positive")


def _class_called(positive: Any, by_question: Mapping[str, Labels]) -> str:
    """The class as the labels spell it. Every question must have it."""
    name = as_text(positive)
    for number, (question, labels) in enumerate(by_question.items()):
        classes = labels.class_names
        code = Classes(classes).code(name)
        if code < 0 or (number > 0 and classes[code] != name):
            of = f" of {show(question)}" if question else ""
            remedy = f"correct --positive, or add {flag('classes', [name])}"
            if len(by_question) > 1:
                remedy = "give only the rows of the questions that have it"
            raise ValueError(
                f"{show(name)} is not one of the classes{of} ({listing(classes)}); {remedy}"
            )
        name = classes[code]
    return name
