"""One HTML page that works offline: no script, and nothing fetched."""

from collections.abc import Mapping, Sequence

import numpy as np

from ldlcc_ref.downstream.evaluation import Estimate
from ldlcc_ref.downstream.review import Part, ReviewQueue, trusted_confidence
from ldlcc_ref.formats import counted
from ldlcc_ref.job.decision import span
from ldlcc_ref.job.result import LabelResult
from ldlcc_ref.job.summary import fit_lines, majority_accuracy
from ldlcc_ref.report.markup import (
    Html,
    bullets,
    document,
    join,
    paragraph,
    percent,
    picture,
    section,
    table,
    tag,
)
from ldlcc_ref.report.plots import plot_acceptance, plot_confidence, plot_reliability
from ldlcc_ref.report.style import STYLE
from ldlcc_ref.report.tables import queue_section, workers_section

_TITLE = "Label report"
_MOST_LINES = 50


def render_report(result: LabelResult, inputs: Mapping[str, object] | None = None) -> str:
    """The page of `--report`, to be saved as UTF-8. `inputs` are listed among its settings.

    >>> from ldlcc_ref import label_items
    >>> "Next step" in render_report(label_items(([1, 1], ["w1", "w2"], ["cat", "dog"])))
    True
    """
    body = tag(
        "main",
        _answer(result),
        _confidence_sections(result),
        _gold_section(result),
        queue_section(result),
        workers_section(result),
        tag("div", _input_section(result), _settings_section(result, inputs or {}), kind="pair"),
    )
    return document(_TITLE, STYLE, body)


def _answer(result: LabelResult) -> Html:
    verdict, queue, n_items = result.verdict, result.decision, len(result.job.items)
    labels = counted(n_items - queue.unlabelled, "label")
    if (bounds := result.accuracy_range) is not None:
        estimate, basis = span(bounds), "That is a 90% range. Random gold labels narrow it."
    else:
        estimate = percent(float(np.nanmean(result.confidence)), 0)
        basis = "That is the mean confidence, which can be far off. Only cross-vote gives a range."
    headline = f"An estimated {estimate} of the {labels} are right."
    if result.scores:
        found = result.scores["after"].accuracy
        headline = f"Held-out gold finds {percent(found.value)} of the labels right."
        interval = span((found.low, found.high))
        basis = f"Its 95% interval is {interval}. The estimate without it is {estimate}."
    command = tag("code", "ldlcc sheet RESULT -o audit.csv")
    step = tag(
        "p",
        tag("b", "Next step: "),
        "have an expert answer a random audit, which turns this estimate into a guarantee. ",
        command,
        " writes the sheet.",
        kind="step",
    )
    if verdict.objection:
        cut = paragraph(tag("b", _sentence(verdict.line)))
    else:
        cut = join(
            tag(
                "div",
                tag("span", style=f"width:{queue.accepted.count / n_items:.2%}"),
                kind="split",
            ),
            tag(
                "div", _part("accept", queue.accepted), _part("review", queue.reviewed), kind="pair"
            ),
            paragraph(*_how_the_cut_was_made(queue), _sentence(verdict.range_line)),
            paragraph(_sentence(verdict.evidence)),
        )
    return tag(
        "header",
        paragraph(_TITLE, kind="soft"),
        tag("h1", headline),
        paragraph(basis, "Workers who are wrong together make any estimate too high."),
        step,
        bullets(_first_lines(result.warnings), "warnings"),
        tag("h2", "Without an audit"),
        cut,
    )


def _sentence(line: str) -> str:
    return line and f"{line[0].upper()}{line[1:]}."


def _part(verb: str, part: Part) -> Html:
    errors = f"{part.expected_errors:,.{1 if part.expected_errors < 10 else 0}f}"
    detail = f"expected errors: {errors}" if part.count else ""
    return tag("div", tag("b", f"{part.count:,} to {verb}"), detail, kind="part")


def _how_the_cut_was_made(queue: ReviewQueue) -> list[str]:
    if queue.budget is None:
        sentences = [f"The target accuracy is {100 * (queue.target_accuracy or 0):.10g}%."]
    else:
        sentences = [f"The review budget is {counted(queue.budget, 'item')}."]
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


def _confidence_sections(result: LabelResult) -> Html:
    confidence, raw, correct = result.confidence, result.raw_confidence, result.correct
    cut = None if result.verdict.objection else result.decision
    trusted = trusted_confidence(confidence, result.status)
    measured = None if np.isnan(correct).all() else correct
    spread = section(
        "Confidence before and after",
        picture(
            lambda ax: plot_confidence(ax, confidence, raw_confidence=raw),
            "Bars of the number of labels at each confidence, before and after calibration",
        ),
        paragraph(
            "Confidence is the estimated chance that a label is right.",
            "“Before” is the aggregator’s own figure, such as the share of votes.",
            kind="soft",
        ),
    )
    if cut is None or np.isnan(trusted).all():
        return spread
    trade_off = section(
        "Accuracy against share accepted",
        picture(
            lambda ax: plot_acceptance(ax, trusted, queue=cut, correct=measured),
            "A curve of the accuracy of accepted labels against the share accepted",
        ),
        paragraph(
            "The most confident labels are accepted first.",
            f"Accepting every label gives an expected {percent(float(np.nanmean(confidence)))}.",
            kind="soft",
        ),
    )
    return tag("div", spread, trade_off, kind="pair")


def _gold_section(result: LabelResult) -> Html:
    heading = "Reliability against gold"
    correct, learned = result.correct, int(result.marks["gold"].sum())
    scored = ~np.isnan(correct)
    unscored = f"Gold that was learned from ({counted(learned, 'label')}) is never scored."
    if not scored.any():
        flag = tag("code", "--check-gold FILE")
        advice = join("To check the confidences, hold out some gold and pass it with ", flag, ".")
        reason = unscored if learned else "There is no gold to score against."
        return section(heading, paragraph(reason, advice))

    right, after, before = correct[scored], result.confidence[scored], result.raw_confidence[scored]
    diagram = picture(
        lambda ax: plot_reliability(ax, after, right, raw_confidence=before),
        "The share of right labels against confidence, beside the ideal diagonal",
    )
    columns = {stage.title(): scores for stage, scores in result.scores.items()}
    final, majority = columns["After"], majority_accuracy(result)
    scores = [
        ["Calibration error (lower is better)", *(_score(c.ece) for c in columns.values())],
        ["Brier score (lower is better)", *(_score(c.brier) for c in columns.values())],
        ["AUROC (higher is better)", *(_score(c.auroc) for c in columns.values())],
    ]
    text = tag(
        "div",
        paragraph(
            f"Of {counted(final.count, 'label')} with held-out gold,",
            f"{percent(final.accuracy.value)} are right; {percent(after.mean())} was expected.",
            "" if majority is None else f"Majority vote gets {percent(majority)} of them right.",
        ),
        table(["", *columns], scores, "scores"),
        paragraph(
            "Ranges and whiskers are 95% intervals, if gold items were drawn at random. On this",
            f"many labels, perfect confidences would show an error of about {final.ece_floor:.3f}.",
            unscored if learned else "",
            kind="soft",
        ),
    )
    return section(heading, tag("div", diagram, text, kind="pair"))


def _score(estimate: Estimate) -> str:
    if np.isnan(estimate.value):
        return "undefined"
    return join(f"{estimate.value:.3f}", tag("small", f"{estimate.low:.3f}–{estimate.high:.3f}"))


def _input_section(result: LabelResult) -> Html:
    file, votes = result.job.vote_file, result.job.votes
    skipped = {} if file is None else {reason: n for reason, n in file.skipped.items() if n}
    rows = [] if file is None else [["Rows read", f"{file.rows_read:,}"]]
    if votes is not None:
        rows.append(["Votes kept", f"{len(votes):,}"])
    rows += [[f"Skipped: {reason}", f"{count:,}"] for reason, count in skipped.items()]
    return section(
        "What was read and fitted",
        table([], rows, "rows"),
        bullets(_first_lines([*fit_lines(result), *result.notes]), "soft"),
    )


def _settings_section(result: LabelResult, inputs: Mapping[str, object]) -> Html:
    settings = vars(result.settings)
    shown = {"seed": 0} | {k: v for k, v in settings.items() if v and k not in ("ldlcc", "threads")}
    if result.job.X is None:
        del shown["nominal"]
    flags = {f"--{k.replace('_', '-')}": v for k, v in (shown | settings["ldlcc"]).items()}
    rows = [[flag, str(value)] for flag, value in {**inputs, **flags}.items()]
    return section("Settings", table([], rows, "settings"))


def _first_lines(lines: Sequence[str]) -> list[str]:
    rest = len(lines) - _MOST_LINES
    return [*lines[:_MOST_LINES], *([f"… and {rest:,} more."] if rest > 0 else [])]
