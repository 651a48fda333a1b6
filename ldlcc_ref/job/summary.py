"""What a result has to say about itself, as lines of text."""

from collections.abc import Mapping, Sequence

import numpy as np

from ldlcc_ref.aggregators.registry import AGGREGATORS
from ldlcc_ref.downstream.agreement import Agreement
from ldlcc_ref.downstream.evaluation import Estimate, Evaluation
from ldlcc_ref.errors import Message
from ldlcc_ref.formats.messages import counted, show
from ldlcc_ref.formats.votes import VoteFile
from ldlcc_ref.job.cut import span
from ldlcc_ref.job.finished import Finished
from ldlcc_ref.job.inputs import Job
from ldlcc_ref.job.scores import Scores, class_shares
from ldlcc_ref.paper.checks import Floats

SCORES = {"accuracy": "accuracy", "ece": "ECE", "brier": "Brier score", "auroc": "AUROC"}
_METHODS = {"ldlcc": "LDLCC", "crossvote": "cross-vote", "none": "not calibrated"}
_MOST_CLASSES = 6


def rows_lines(files: Mapping[str, VoteFile]) -> tuple[str, ...]:
    """What became of the rows, for each question."""
    lines = merged({question: [_rows_line(file)] for question, file in files.items()})
    if len(lines) < len(files):
        return (f"{lines[0]}, for each of {len(files):,} questions",)
    return lines


def skipped_lines(job: Job) -> list[str]:
    """The same line, but only if some row was no vote."""
    if job.vote_file is None or not any(job.vote_file.skipped.values()):
        return []
    return [_rows_line(job.vote_file)]


def _rows_line(file: VoteFile) -> str:
    line = (
        f"read ({file.format}): {counted(file.rows_read, 'row')} = "
        f"{counted(len(file.votes), 'vote')} + {sum(file.skipped.values()):,} skipped"
    )
    if not file.skipped:
        return line
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in file.skipped.items())
    return f"{line} ({reasons})"


def job_line(job: Job, agreement: Agreement | None) -> str:
    line = f"job: {_sizes(job)}"
    return line if agreement is None else f"{line}; {agreement_text(agreement)}"


def _sizes(job: Job) -> str:
    sizes = [counted(len(job.items), "item")]
    if job.votes is not None and job.votes.anonymous:
        sizes.append("unnamed workers")
    elif job.votes is not None:
        sizes.append(counted(int(np.count_nonzero(np.bincount(job.votes.worker))), "worker"))
    sizes.append("1 class" if len(job.classes) == 1 else f"{len(job.classes):,} classes")
    if job.X is not None:
        sizes.append(counted(job.X.shape[1], "feature"))
    return ", ".join(sizes)


def agreement_text(agreement: Agreement) -> str:
    text = f"agreement (Krippendorff's alpha) is {_alpha(agreement)}"
    if np.isnan(agreement.raw):
        return text
    return f"{text}, and raw agreement is {agreement.raw:.1%}"


def _alpha(agreement: Agreement) -> str:
    return "undefined" if np.isnan(agreement.alpha) else f"{agreement.alpha:.3f}"


def class_agreement_line(job: Job, agreement: Agreement) -> str:
    by_class = agreement.by_class
    parts = [
        f"{job.classes[q]} {by_class[q]:.0%}"
        for q in np.argsort(by_class)
        if not np.isnan(by_class[q])
    ]
    return f"agreement by class, lowest first: {_first_few(parts)}" if parts else ""


def _first_few(parts: list[str]) -> str:
    text = ", ".join(parts[:_MOST_CLASSES])
    if len(parts) > _MOST_CLASSES:
        text += f" and {len(parts) - _MOST_CLASSES:,} more"
    return text


def question_line(question: str, result: Finished) -> str:
    parts = [_sizes(result.job)]
    if result.agreement is not None:
        parts.append(f"alpha {_alpha(result.agreement)}")
    if result.accuracy_range is not None and not result.cut.untested:
        parts.append(f"an estimated {span(result.accuracy_range)} right (90% range)")
    parts.append(result.cut.line)
    return f"{question}: {'; '.join(parts)}"


def merged(by_question: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """Remarks that all questions share stand once, and the others start with their question."""
    first, *others = by_question.values()
    shared = [text for text in first if all(text in texts for texts in others)]
    own = [
        Message(f"{question}: ", text)
        for question, texts in by_question.items()
        for text in texts
        if text not in shared
    ]
    return (*shared, *own)


def method_line(result: Finished) -> str:
    settings = result.settings
    source = _aggregator_title(settings.aggregator)
    if settings.correct:
        source += ", then CLNC-style correction (a reconstruction)"
    method = _METHODS[settings.method]
    if result.applied is not None:
        if result.applied.history is not None:
            source = f"each worker's record against {source}"
        method += ", from a fitted model; nothing was learned from these items"
    elif settings.method == "crossvote" and result.job.X is None:
        method += " (there are no features)"
    return f"labels: {source}; confidence: {method}"


def _aggregator_title(aggregator: object) -> str:
    if aggregator is None:
        return "the given probabilities"
    if aggregator == "crossvote":
        return "cross-vote"
    if isinstance(aggregator, str) and aggregator in AGGREGATORS:
        return AGGREGATORS[aggregator].title
    return "your own aggregator"


def fit_lines(result: Finished) -> list[str]:
    """What the labels and the confidence rest on."""
    lines = [method_line(result), *_ldlcc_lines(result), *_crossvote_lines(result)]
    marked = [f"{word} {mask.sum():,}" for word, mask in result.marks.items() if mask.any()]
    if marked:
        lines.append(f"status: {', '.join(marked)}")
    return lines


def _ldlcc_lines(result: Finished) -> list[str]:
    fit = result.calibration
    lines = []
    if fit is not None and fit.refinement is not None:
        high = fit.refinement.high
        lines.append(
            f"refinement: {high.sum():,} of {len(high):,} items are confident (Eq. 5), "
            f"and {fit.refinement.kept.sum():,} of those agree with their neighbours (Eq. 8)"
        )
    if fit is not None and fit.losses is not None:
        loss = "your loss" if "loss" in result.settings.ldlcc else "the loss of Eq. 10"
        lines.append(f"training: {loss} went from {fit.losses[0]:.3g} to {fit.losses[-1]:.3g}")
    return lines


def _crossvote_lines(result: Finished) -> list[str]:
    fit = result.crossvote
    if fit is None:
        return []
    votes = "votes" if result.job.P is None else "votes, a model's probabilities"
    features = "features" if fit.used_features else "no features"
    gold = counted(fit.n_gold, "gold label") if fit.gold_is_random else "no gold"
    ending = "converged" if fit.converged else "did not converge"
    return [
        f"cross-vote: rests on {votes}, {features} and {gold}; the fit {ending}",
        f"hidden votes: predicted with log loss {fit.hidden_loss:z.3f}, against "
        f"{fit.baseline_loss:z.3f} for plain vote shares (lower is better)",
    ]


def verdict_lines(result: Finished) -> list[str]:
    """How good the labels are thought to be, and which to accept."""
    cut = result.cut
    lines = []
    if result.accuracy_range is not None and not cut.untested:
        bounds = span(result.accuracy_range)
        lines.append(f"accuracy: an estimated {bounds} of all labels are right (90% range)")
    lines.append(cut.line)
    if cut.range_line:
        lines.append(cut.range_line)
    if cut.evidence and not cut.objection:
        lines.append(cut.evidence)
    return lines


def score_lines(scores: Scores) -> list[str]:
    """The table of scores, and the recall of each class."""
    lines = score_table(scores.evaluations)
    if scores.before_is_majority:
        lines.append("before is the majority's label, with its share of the votes")
    if scores.majority_accuracy is not None:
        accuracy = f"{scores.majority_accuracy:.4f}"
        lines.append(f"majority vote's accuracy on the same items is {accuracy} (ties shared)")
    lowest_first = sorted(scores.recall.items(), key=lambda pair: pair[1][0] / pair[1][1])
    parts = [f"{show(name)} {right:,} of {total:,}" for name, (right, total) in lowest_first]
    if parts:
        lines.append(f"recall by class, lowest first: {_first_few(parts)}")
    return lines + _share_lines(scores.shares)


def taught_share_lines(result: Finished) -> list[str]:
    """The classes' true shares, by the random gold that the fit learned from."""
    job = result.job
    if job.tally is None or result.crossvote is None or not result.crossvote.gold_is_random:
        return []
    nothing = np.zeros(len(job.items), bool)
    majority = job.tally.majority()
    return _share_lines(class_shares(majority, job.classes, result.known.teaching, nothing))


def _share_lines(shares: Mapping[str, Floats]) -> list[str]:
    commonest_first = sorted(shares.items(), key=lambda pair: -pair[1][1])
    parts = [f"{show(name)} {span((low, high))}" for name, (low, _, high) in commonest_first]
    if not parts:
        return []
    return [f"true shares, if the gold is a random sample (95% intervals): {_first_few(parts)}"]


def score_table(scores: Mapping[str, Evaluation]) -> list[str]:
    """One column for each way of giving labels and confidences."""
    columns = list(scores.values())
    rows = [["", *scores]]
    for key, title in SCORES.items():
        rows.append([title, *(_cell(getattr(column, key)) for column in columns)])
    if not np.isnan(columns[-1].ece_floor):
        rows.append(["ECE by chance", *(f"{column.ece_floor:.4f}" for column in columns)])
    lines = [f"{counted(columns[-1].count, 'label')} scored, with 95% bootstrap intervals"]
    for title, *cells in rows:
        line = title.ljust(15) + "".join(cell.ljust(25) for cell in cells)
        lines.append(line.rstrip())
    return lines


def _cell(estimate: Estimate) -> str:
    if np.isnan(estimate.value):
        return "undefined"
    return f"{estimate.value:.4f} ({estimate.low:.3f}-{estimate.high:.3f})"
