"""One HTML page that works offline: no script, and nothing fetched."""

from collections.abc import Mapping, Sequence

from ldlcc_ref.errors import Option, with_flags
from ldlcc_ref.formats.messages import counted
from ldlcc_ref.job.result import LabelResult, QuestionsResult
from ldlcc_ref.job.summary import fit_lines
from ldlcc_ref.report.confidence import confidence_sections, gold_section
from ldlcc_ref.report.markup import (
    Html,
    bullets,
    decimal,
    document,
    flag,
    join,
    name,
    paragraph,
    section,
    table,
    tag,
)
from ldlcc_ref.report.outcome import cut_block, estimate_of, headline
from ldlcc_ref.report.queue import queue_section
from ldlcc_ref.report.style import STYLE
from ldlcc_ref.report.workers import workers_section

_TITLE = "Label report"
_MOST_LINES = 50
_MOST_QUESTIONS = 30  # with plots and tables of their own
_CAVEAT = "Workers who are wrong together make any estimate too high."


def render_report(
    result: LabelResult | QuestionsResult, inputs: Mapping[str, object] | None = None
) -> str:
    """The page of `--report`, to be saved as UTF-8.

    result: what `label_items` or `label_questions` returned.
    inputs: names and values, such as those of files, to list among the settings.

    >>> from ldlcc_ref import label_items
    >>> "Next step" in render_report(label_items(([1, 1], ["w1", "w2"], ["cat", "dog"])))
    True
    """
    if isinstance(result, QuestionsResult):
        body = _several_questions(result, inputs or {})
    else:
        body = _one_question(result, inputs or {})
    return document(_TITLE, STYLE, tag("main", body))


def _one_question(result: LabelResult, inputs: Mapping[str, object]) -> Html:
    claim, basis = headline(result)
    header = tag(
        "header",
        paragraph(_TITLE, kind="soft"),
        tag("h1", claim),
        paragraph(basis, _CAVEAT),
        _next_step(),
        _remarks(result.warnings, "warnings"),
        tag("h2", "Without an audit"),
        cut_block(result),
    )
    footer = tag("div", _input_section(result), _settings_section(result, inputs), kind="pair")
    return join(header, _findings(result), footer)


def _several_questions(results: QuestionsResult, inputs: Mapping[str, object]) -> Html:
    """Each question is a job of its own, so no figure is pooled."""
    columns = ["Question", "Items", "Alpha", "Labels right", "To review"]
    rows = [_question_row(question, result) for question, result in results.items()]
    header = tag(
        "header",
        paragraph(_TITLE, kind="soft"),
        tag("h1", f"This job has {counted(len(results), 'question')}, each judged on its own."),
        table(columns, rows, "questions"),
        paragraph("Alpha is the workers’ agreement: 0 is chance, and 1 is perfect.", _CAVEAT),
        _next_step(),
        _remarks(results.warnings, "warnings"),
    )
    shown = list(results)[:_MOST_QUESTIONS]
    parts = [_question_details(question, results[question]) for question in shown]
    if len(results) > len(shown):
        advice = "For the others, name them in ", flag("questions"), "."
        parts.append(paragraph(f"These are the first {len(shown)} questions.", join(*advice)))
    return join(header, *parts, _settings_section(results[shown[0]], inputs))


def _question_row(question: str, result: LabelResult) -> list[str]:
    alpha = float("nan") if result.agreement is None else result.agreement.alpha
    return [
        name(question),
        f"{len(result.job.items):,}",
        decimal(alpha, 3),
        estimate_of(result),
        f"{result.decision.reviewed.count:,}",
    ]


def _question_details(question: str, result: LabelResult) -> Html:
    claim, basis = headline(result)
    opening = section(
        claim,
        paragraph(basis),
        _remarks(result.warnings, "warnings"),
        tag("h3", "Without an audit"),
        cut_block(result),
    )
    summary = tag("summary", name(question))
    return tag("details", summary, opening, _findings(result), _input_section(result))


def _findings(result: LabelResult) -> Html:
    return join(
        confidence_sections(result),
        gold_section(result),
        queue_section(result),
        workers_section(result),
    )


def _next_step() -> Html:
    return tag(
        "p",
        tag("b", "Next step: "),
        "have an expert answer a random audit, which turns an estimate into a guarantee. ",
        tag("code", "ldlcc sheet RESULT -o audit.csv"),
        " writes the sheet.",
        kind="step",
    )


def _input_section(result: LabelResult) -> Html:
    file = result.job.vote_file
    votes = result.job.votes
    counts = {}
    if file is not None:
        counts["Rows read"] = file.rows_read
    if votes is not None:
        counts["Votes kept"] = len(votes)
    if file is not None:
        counts |= {f"Skipped: {reason}": count for reason, count in file.skipped.items() if count}
    return section(
        "What was read and fitted",
        table([], [[what, f"{count:,}"] for what, count in counts.items()], "rows"),
        _remarks([*fit_lines(result), *result.notes], "soft"),
    )


def _settings_section(result: LabelResult, inputs: Mapping[str, object]) -> Html:
    settings = result.settings
    shown = {"seed": settings.seed}
    shown |= {option: value for option, value in vars(settings).items() if value}
    shown.pop("ldlcc", None)
    shown.pop("threads", None)
    if result.job.X is None:
        del shown["nominal"]
    shown |= settings.ldlcc
    rows = [[source, str(value)] for source, value in inputs.items()]
    for option, value in shown.items():
        text = "a function of your own" if callable(value) else str(value)
        rows.append([Option(option).as_flag(), text])
    return section("Settings", table([], rows, "settings"))


def _remarks(lines: Sequence[str], kind: str) -> Html:
    shown = [with_flags(line) for line in lines[:_MOST_LINES]]
    if len(lines) > len(shown):
        shown.append(f"… and {len(lines) - len(shown):,} more.")
    return bullets(shown, kind)
