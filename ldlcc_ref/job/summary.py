"""The lines that describe a job."""

from collections.abc import Mapping, Sequence

import numpy as np

from ldlcc_ref.aggregators.registry import AGGREGATORS
from ldlcc_ref.downstream.agreement import Agreement
from ldlcc_ref.formats.labels import Labels
from ldlcc_ref.formats.votes import VoteFile
from ldlcc_ref.job.inputs import Job
from ldlcc_ref.job.options import Options
from ldlcc_ref.job.outcome import Outcome, Range
from ldlcc_ref.messages import counted, listing

_METHODS = {"ldlcc": "LDLCC", "crossvote": "cross-vote", "none": "not calibrated"}


def reading_lines(file: VoteFile | None) -> list[str]:
    """The reading as flags, and the columns that it did not use, if a table was read."""
    if file is None or not file.reading:
        return []
    unused = list(filter(None, file.unused))
    return [f"read as: {file.reading}" + (f"; not used: {listing(unused)}" if unused else "")]


def rows_text(file: VoteFile) -> str:
    """What became of the rows."""
    text = (
        f"{counted(file.rows_read, 'row')} = {counted(len(file.votes), 'vote')} + "
        f"{sum(file.skipped.values()):,} skipped"
    )
    reasons = ", ".join(f"{reason}: {count:,}" for reason, count in file.skipped.items())
    return f"{text} ({reasons})" if reasons else text


def job_text(job: Job, agreement: Agreement | None) -> str:
    sizes = [counted(len(job.items), "item")]
    if job.votes is not None:
        sizes.append(counted(len(job.votes), "vote"))
        n_workers = int(np.count_nonzero(np.bincount(job.votes.worker)))
        sizes.append("unnamed workers" if job.votes.anonymous else counted(n_workers, "worker"))
    sizes.append("1 class" if len(job.classes) == 1 else f"{len(job.classes):,} classes")
    if job.X is not None:
        sizes.append(counted(job.X.shape[1], "feature"))
    if agreement is None or np.isnan(agreement.alpha):
        return ", ".join(sizes)
    return f"{', '.join(sizes)}; agreement {agreement.alpha:z.2f} (Krippendorff's alpha)"


def method_lines(options: Options, outcome: Outcome, is_applied: bool) -> list[str]:
    """What gave the labels and the confidence, unless it was a plain fit of cross-vote."""
    is_default = options.aggregator == options.method == "crossvote" and not options.correct
    if is_default and not is_applied:
        return []
    source = _aggregator_title(options)
    if options.correct:
        source += ", then CLNC-style correction (a reconstruction)"
    line = f"labels: {source}; confidence: {_METHODS[options.method]}"
    if is_applied:
        line += "; both by a saved model, and nothing was learned from these items"
    if outcome.calibration is not None and outcome.calibration.refinement is not None:
        high = outcome.calibration.refinement.high
        kept = outcome.calibration.refinement.kept
        line += (
            f"; {high.sum():,} of {len(high):,} items are confident (Eq. 5), and "
            f"{kept.sum():,} of those agree with their neighbours (Eq. 8)"
        )
    return [line]


def _aggregator_title(options: Options) -> str:
    if options.votes is None:
        return "the given probabilities"
    if options.aggregator == "crossvote":
        return "cross-vote"
    if isinstance(options.aggregator, str) and options.aggregator in AGGREGATORS:
        return AGGREGATORS[options.aggregator].title
    return "your own aggregator"


def accuracy_text(labels: Labels, bounds: Range | None) -> str:
    if labels.marked("gold").all():
        return "accuracy: every label is one of the true labels that you gave"
    if not labels.is_supported:
        return "accuracy: unknown, since nothing in this job can show how often a label is right"
    if bounds is None:
        return f"mean confidence: {np.nanmean(labels.confidence):.0%}, which is an estimate"
    return f"accuracy: an estimated {span(bounds)} of the labels are right (90% range)"


def span(bounds: Range) -> str:
    """A range in percent, rounded outwards. No estimate is certain, so it never starts at 100."""
    low = min(np.floor(100 * bounds[0]), 99)
    return f"{low:.0f}% to {np.ceil(100 * bounds[1]):.0f}%"


def merged(by_question: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """Remarks that all questions share stand once, and the others start with their question."""
    first, *others = by_question.values()
    shared = [text for text in first if all(text in texts for texts in others)]
    own = [
        f"{question}: {text}"
        for question, texts in by_question.items()
        for text in texts
        if text not in shared
    ]
    return (*shared, *own)
