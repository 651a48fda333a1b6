"""The page that goes to a client with the delivered labels."""

from collections.abc import Mapping
from typing import Any

from ldlcc_ref.delivery.figures import (
    CLASS_HEADER,
    JUDGE_HEADER,
    by_question,
    class_rows,
    judge_rows,
    judges_verdict,
)
from ldlcc_ref.delivery.final import Delivery
from ldlcc_ref.delivery.wording import percent
from ldlcc_ref.report.markup import (
    Html,
    bullets,
    document,
    join,
    name,
    paragraph,
    section,
    table,
    tag,
)

Figures = Mapping[str, Any]

_MOST_WORKERS = 20
_BUDGET_STEPS = (
    "The expert was given one sheet: a random sample, with the most doubtful items mixed in where "
    "that pays, and without the labels or the votes. The errors in the sample bound those in the "
    "rest."
)
_ONE_CLASS_STEPS = (
    "The expert was given a random sample of the items with the class's label and another of the "
    "rest, mixed, and without the labels or the votes. The errors in each sample set how far down "
    "the order labels could be kept, and the rest went to the expert."
)
_ACCURACY_STEPS = (
    "The expert was given a random sample, without the labels or the votes. It could end only at "
    "a size that was fixed beforehand. The errors in it set how far down the order labels could "
    "be kept, and the rest went to the expert for review."
)


def render_certificate(
    delivery: Delivery, title: str = "Delivered labels", *, name_workers: bool = False
) -> str:
    """A self-contained HTML page, to be saved as UTF-8. It names no item.

    Args:
        delivery: What `deliver` returned.
        title: Shown above the statement, such as the name of the final file.
        name_workers: Whether workers who were scored appear by name, and not by rank.

    >>> from ldlcc_ref.delivery import deliver, next_sheet
    >>> result = {"item": range(500), "label": ["cat"] * 500, "confidence": [0.999] * 500}
    >>> "not yet shown" in render_certificate(deliver(result, [next_sheet(result).columns]))
    True
    """
    questions = by_question(delivery.figures)
    parts = [_header(delivery, questions, title)]
    for question, figures in questions.items():
        under = join(": ", name(question)) if question else ""
        parts.append(section(join("Each class", under), _classes(figures)))
        if "judges" in figures:
            parts.append(section(join("Each worker", under), _judges(figures, name_workers)))
    parts += [
        section("How the labels were checked", _method(questions)),
        section("What the statement means", _meaning(questions)),
        paragraph("The audit's ticket:", tag("code", delivery.figures["ticket"]), kind="soft"),
    ]
    return document(title, *parts, kind="certificate")


def _header(delivery: Delivery, questions: Mapping[str, Figures], title: str) -> Html:
    total = _sum(questions, "items")
    answered = _sum(questions, "answered")
    statements = [figures["statement"] for figures in questions.values()]
    if len(statements) == 1:
        claim = tag("h1", statements[0])
    else:
        heading = tag("h1", f"What is guaranteed for each of {len(statements)} questions")
        claim = join(heading, bullets(statements), paragraph(delivery.figures["risk_covers"]))
    changed = f"who changed {_sum(questions, 'corrected'):,} of them"
    if _sum(questions, "answered_earlier"):
        changed += " in this audit"
    kept = tag("b", f"{total - answered:,} kept"), "as they were, without the expert's answer"
    checked = tag("b", f"{answered:,} from the expert"), changed
    return tag(
        "header",
        paragraph(title, kind="soft"),
        claim,
        paragraph(delivery.next_step, kind="warning"),
        tag("div", tag("span", style=f"width: {1 - answered / total:.1%}"), kind="split"),
        tag("div", *(tag("div", *part, kind="part") for part in (kept, checked)), kind="cards"),
    )


def _sum(questions: Mapping[str, Figures], key: str) -> int:
    return sum(figures[key] for figures in questions.values())


def _table(header: tuple[str, ...], rows: list[tuple[str, ...]]) -> Html:
    body = [[name(first), *figures] for first, *figures in rows]
    return table([title.capitalize() for title in header], body, "figures")


def _classes(figures: Figures) -> Html:
    meaning = (
        "These are 95% intervals, and no part of the guarantee. The count is of the items that "
        "the expert would put in the class. Precision is the share of the class's labels that are "
        "right, and recall the share of its items that have its label."
    )
    return join(_table(CLASS_HEADER, class_rows(figures)), paragraph(meaning, kind="soft"))


def _judges(figures: Figures, name_workers: bool) -> Html:
    judges = figures["judges"]
    workers = list(judges["workers"])
    names = {
        worker: worker if name_workers else f"Worker {rank}"
        for rank, worker in enumerate(workers[:_MOST_WORKERS], 1)
    }
    left_out = f"These are the first {len(names)} of {len(workers):,}."
    return join(
        paragraph(judges_verdict(judges, names)),
        _table(JUDGE_HEADER, judge_rows(judges, names)),
        paragraph(
            "The intervals come from the expert's random answers. They hold together, with "
            f"{percent(1 - figures['risk'])} confidence.",
            "Workers are in the order of their intervals' low ends.",
            left_out if len(workers) > len(names) else "",
            kind="soft",
        ),
    )


def _method(questions: Mapping[str, Figures]) -> Html:
    first = next(iter(questions.values()))
    steps = _ACCURACY_STEPS
    if first["budget"]:
        steps = _BUDGET_STEPS
    elif first["positive"]:
        steps = _ONE_CLASS_STEPS
    order = "The labels were first frozen, and put in order from the most trusted to the least."
    unsure = _sum(questions, "unsure")
    doubts = f"The expert was unsure of {unsure:,}; each counts as an error." if unsure else ""
    return join(
        paragraph(order, steps, "Every answer replaced the earlier label."),
        table(["Step", "Answered", "Changed"], _step_rows(questions), "figures"),
        paragraph(doubts),
    )


def _step_rows(questions: Mapping[str, Figures]) -> list[tuple[str, str, str]]:
    earlier = _sum(questions, "answered_earlier")
    audited = _sum(questions, "audit_answered")
    found = _sum(questions, "audit_corrected")
    reviewed = _sum(questions, "answered") - audited - earlier
    rows = []
    if earlier:
        rows.append(("Answers that the labels were fitted to", f"{earlier:,}", "-"))
    rows.append((f"Blind audit of {_sum(questions, 'audit_size'):,}", f"{audited:,}", f"{found:,}"))
    if reviewed:
        changed = _sum(questions, "corrected") - found
        rows.append(("Review of further items", f"{reviewed:,}", f"{changed:,}"))
    return rows


def _meaning(questions: Mapping[str, Figures]) -> Html:
    first = next(iter(questions.values()))
    claim = "The statement holds" if len(questions) == 1 else "Each statement holds"
    if len(questions) == 1 and first["most_wrong"] is not None:
        claim = (
            f"No more than {first['most_wrong']:,} of the {first['items']:,} labels differ from "
            "what the expert would answer,"
        )
    scope = (
        "The figure is for all labels together. A single class or a subset may be less accurate."
    )
    if first["positive"]:
        scope = "The figures are for one class. They say nothing of errors among the others."
    return bullets(
        [
            f"{claim} unless the sample was unlucky. The chance of drawing a sample that misleads "
            f"is at most {percent(first['risk'])}, however good or bad the labels are.",
            "The labels are compared with the expert's answers, and the expert can be wrong too.",
            scope,
            "It assumes that the audit was drawn once, and answered without seeing the labels.",
        ]
    )
