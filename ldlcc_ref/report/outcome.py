"""How good the labels are thought to be, and which to accept."""

import numpy as np

from ldlcc_ref.downstream.evaluation import Estimate
from ldlcc_ref.downstream.review import Part, ReviewQueue
from ldlcc_ref.formats.messages import counted
from ldlcc_ref.job.cut import span
from ldlcc_ref.job.result import LabelResult
from ldlcc_ref.report.markup import Html, join, paragraph, percent, sentence, tag


def headline(result: LabelResult) -> tuple[str, str]:
    """The best figure for the accuracy, as a sentence, and what it rests on."""
    measured = _measured_accuracy(result)
    if measured is not None:
        basis = f"Its 95% interval is {span((measured.low, measured.high))}."
        if not result.cut.untested:
            basis += f" The estimate without it is {_estimate(result)}."
        return f"Held-out gold finds {percent(measured.value)} of the labels right.", basis
    if result.cut.untested:
        claim = "Nothing in this job shows how often a label is right."
        return claim, "That takes several votes on an item, or gold labels."
    labels = counted(len(result.job.items) - result.decision.unlabelled, "label")
    claim = f"An estimated {_estimate(result)} of the {labels} are right."
    if result.accuracy_range is None:
        basis = "That is the mean confidence, which can be far off. Only cross-vote gives a range."
        return claim, basis
    return claim, "That is a 90% range. Random gold labels narrow it."


def estimate_of(result: LabelResult) -> str:
    """The headline's figure, for a table."""
    measured = _measured_accuracy(result)
    if measured is not None:
        return f"{span((measured.low, measured.high))} on gold"
    if result.cut.untested:
        return "unknown"
    return f"an estimated {_estimate(result)}"


def _measured_accuracy(result: LabelResult) -> Estimate | None:
    """Gold that was picked by class or by doubt does not measure the job."""
    if result.held_out is None or result.held_out.picked:
        return None
    return result.scores["after"].accuracy


def _estimate(result: LabelResult) -> str:
    if result.accuracy_range is None:
        return percent(float(np.nanmean(result.confidence)), 0)
    return span(result.accuracy_range)


def cut_block(result: LabelResult) -> Html:
    cut = result.cut
    queue = result.decision
    if cut.objection or cut.untested:
        return paragraph(tag("b", sentence(cut.line)))
    accepted = tag("span", style=f"width:{queue.accepted.count / len(queue.order):.2%}")
    return join(
        tag("div", accepted, kind="split"),
        tag("div", _part("accept", queue.accepted), _part("review", queue.reviewed), kind="pair"),
        paragraph(*_how_the_cut_was_made(queue), sentence(cut.range_line)),
        paragraph(sentence(cut.evidence)),
    )


def _part(verb: str, part: Part) -> Html:
    digits = 1 if part.expected_errors < 10 else 0
    detail = f"expected errors: {part.expected_errors:,.{digits}f}" if part.count else ""
    return tag("div", tag("b", f"{part.count:,} to {verb}"), detail, kind="part")


def _how_the_cut_was_made(queue: ReviewQueue) -> list[str]:
    sentences = []
    if queue.target_accuracy is not None:
        sentences.append(f"The target accuracy is {100 * queue.target_accuracy:.10g}%.")
    if queue.budget is not None:
        sentences.append(f"The review budget is {counted(queue.budget, 'item')}.")
    if queue.accepted.count:
        sentences.append(f"The lowest accepted confidence is {percent(queue.threshold)}.")
    if queue.tied:
        sentences.append(
            f"The budget ends among equal confidences: {counted(queue.tied, 'accepted label')} "
            "could as well have been reviewed."
        )
    if queue.unlabelled:
        sentences.append(
            f"The review starts with {counted(queue.unlabelled, 'item')} without a label, "
            "counted as wrong."
        )
    return sentences
