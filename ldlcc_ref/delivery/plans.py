"""From what the user asks for to a ticket, and from a ticket back to its plans."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ldlcc_ref.delivery.frozen import Frozen, freeze, settled_items
from ldlcc_ref.downstream.accuracy import Plan, plan_accuracy
from ldlcc_ref.downstream.audit import AnyPlan
from ldlcc_ref.downstream.budget import BudgetPlan, plan_budget
from ldlcc_ref.downstream.class_plan import plan_class
from ldlcc_ref.downstream.draw import DEFAULT_RISK, Lineup
from ldlcc_ref.downstream.one_class import ClassPlan
from ldlcc_ref.downstream.review import DEFAULT_TARGET
from ldlcc_ref.errors import InputError, Option
from ldlcc_ref.formats.classes import Classes
from ldlcc_ref.formats.labels import Labels
from ldlcc_ref.formats.messages import listing, show
from ldlcc_ref.formats.tickets import Ticket
from ldlcc_ref.names import as_text
from ldlcc_ref.paper import checks

# The term of a ticket that stores each argument.
_TERMS = {
    "target_accuracy": "target",
    "budget": "budget",
    "target_recall": "recall",
    "target_precision": "precision",
    "risk": "risk",
    "seed": "seed",
}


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


def new_ticket(by_question: Mapping[str, Labels], goal: Goal) -> tuple[Ticket, Frozen]:
    """Plan an audit of each question. What version 1 can say is said in version 1."""
    _check_one_goal(goal)
    risk = DEFAULT_RISK if goal.risk is None else goal.risk
    seed = checks.whole_number("seed", goal.seed or 0, 0)
    positive = None if goal.positive is None else _class_called(goal.positive, by_question)
    is_plain = list(by_question) == [""] and not settled_items(by_question[""]).any()
    version = 1 if is_plain and positive is None and goal.budget is None else 2
    frozen = freeze(by_question, version, positive)

    terms: dict[str, list[Any]] = {}
    for question, lineup in frozen.lineups.items():
        if positive is not None:
            code = by_question[question].classes.index(positive)
            for_class = plan_class(lineup, code, goal.target_recall, goal.target_precision, risk)
            own = _class_terms(for_class, positive, seed)
        elif goal.budget is not None:
            budget = checks.whole_number("budget", goal.budget, 1)
            own = _budget_terms(_budget_plan(by_question, lineup, budget, risk), budget, seed)
        else:
            target = DEFAULT_TARGET if goal.target_accuracy is None else goal.target_accuracy
            own = _accuracy_terms(plan_accuracy(lineup, target, risk), seed)
        for name, value in own.items():
            terms.setdefault(name, []).append(value)
    terms = {name: values if len(set(values)) > 1 else values[:1] for name, values in terms.items()}
    return Ticket.of(version, {**terms, "result": [frozen.fingerprint]}), frozen


def plan_in(ticket: Ticket, number: int, labels: Labels) -> AnyPlan:
    """The plan of the question with this `number`."""
    terms = ticket.terms

    def value(name: str) -> Any:
        values = terms.get(name, ["null"])
        return json.loads(values[number] if len(values) > 1 else values[0])

    positive = positive_in(ticket)
    if positive is not None:
        return ClassPlan(
            positive=labels.classes.index(positive),
            target_recall=value("recall"),
            target_precision=value("precision"),
            risk=value("risk"),
            size_inside=value("inside"),
            size_outside=value("outside"),
        )
    if "budget" in terms:
        return BudgetPlan(risk=value("risk"), doubtful=value("m"), size=value("n"))
    return Plan(value("target"), value("risk"), tolerance=value("k"), size=value("n"))


def positive_in(ticket: Ticket) -> str | None:
    return ticket.terms["positive"][0] if "positive" in ticket.terms else None


def keep_to(ticket: Ticket, goal: Goal) -> None:
    """Refuse a goal that is not the one that the audit was drawn for."""
    for argument, term in _TERMS.items():
        given = getattr(goal, argument)
        drawn = json.loads(ticket.terms.get(term, ["null"])[0])
        only_limits_the_review = argument == "budget" and drawn is None
        if given is None or only_limits_the_review:
            continue
        if drawn is None or abs(given - drawn) > 1e-12:
            raise _too_late(argument, drawn, given)
    if goal.positive is not None:
        positive = positive_in(ticket)
        if positive is None or Classes((positive,)).code(as_text(goal.positive)) < 0:
            raise _too_late("positive", positive, goal.positive)


def _too_late(argument: str, drawn: Any, given: Any) -> InputError:
    return InputError(
        "the audit was drawn without " if drawn is None else "the audit was drawn with ",
        Option(argument, drawn),
        f", and to choose {given} after seeing answers would void the guarantee; leave it out",
    )


def _accuracy_terms(plan: Plan, seed: int) -> dict[str, Any]:
    return {
        "target": plan.target_accuracy,
        "risk": plan.risk,
        "seed": seed,
        "k": plan.tolerance,
        "n": plan.size,
    }


def _budget_terms(plan: BudgetPlan, budget: int, seed: int) -> dict[str, Any]:
    return {"budget": budget, "risk": plan.risk, "seed": seed, "m": plan.doubtful, "n": plan.size}


def _class_terms(plan: ClassPlan, positive: str, seed: int) -> dict[str, Any]:
    terms = {
        "positive": positive,
        "recall": plan.target_recall,
        "precision": plan.target_precision,
        "risk": plan.risk,
        "seed": seed,
        "inside": plan.size_inside,
        "outside": plan.size_outside,
    }
    return {name: value for name, value in terms.items() if value is not None}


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
    n_open = int((~lineup.settled).sum())
    share = min(budget / max(len(open_items), 1), 1)
    plan = plan_budget(lineup, max(round(share * n_open), 1), risk)
    return BudgetPlan(plan.risk, doubtful=0, size=plan.doubtful + plan.size)


def _check_one_goal(goal: Goal) -> None:
    names = ("target_accuracy", "budget", "positive")
    given = [name for name in names if getattr(goal, name) is not None]
    if len(given) > 1:
        raise InputError("give ", Option(given[0]), " or ", Option(given[1]), ", but not both")
    for name in ("target_recall", "target_precision"):
        if getattr(goal, name) is not None and goal.positive is None:
            raise InputError(Option(name), " is for one class; name it with ", Option("positive"))


def _class_called(positive: Any, by_question: Mapping[str, Labels]) -> str:
    """The class as the labels spell it. Every question must have it."""
    name = as_text(positive)
    for number, (question, labels) in enumerate(by_question.items()):
        code = Classes(labels.classes).code(name)
        if code < 0 or (number > 0 and labels.classes[code] != name):
            of = f" of {show(question)}" if question else ""
            cause = f"{show(name)} is not one of the classes{of} ({listing(labels.classes)}); "
            if len(by_question) > 1:
                raise InputError(cause, "give only the rows of the questions that have it")
            raise InputError(
                cause, "correct ", Option("positive"), ", or add ", Option("classes", name)
            )
        name = labels.classes[code]
    return name
