"""What a result has to say about itself, as lines of text."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ldlcc_ref.aggregators.registry import AGGREGATORS
from ldlcc_ref.crossvote.warnings import vote_warnings
from ldlcc_ref.downstream.agreement import Agreement
from ldlcc_ref.downstream.evaluation import Estimate, Evaluation
from ldlcc_ref.formats import VoteFile, counted, listing
from ldlcc_ref.job.decision import span
from ldlcc_ref.job.inputs import Job
from ldlcc_ref.job.steps import vote_shares

if TYPE_CHECKING:
    from ldlcc_ref.job.result import LabelResult

SCORES = {"accuracy": "accuracy", "ece": "ECE", "brier": "Brier score", "auroc": "AUROC"}
_METHODS = {"ldlcc": "LDLCC", "crossvote": "cross-vote", "none": "not calibrated"}
_FEW_ITEMS = 100
_COLLAPSE = 0.15  # how far LDLCC's mean confidence may lie below the labels' share of the votes


def rows_line(file: VoteFile) -> str:
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in file.skipped.items())
    return (
        f"read ({file.format}): {counted(file.rows_read, 'row')} = "
        f"{counted(len(file.votes), 'vote')} + {sum(file.skipped.values()):,} skipped"
        + (f" ({reasons})" if reasons else "")
    )


def job_line(job: Job, agreement: Agreement | None) -> str:
    n_classes = len(job.classes)
    sizes = [counted(len(job.items), "item"), f"{n_classes:,} class{'es' * (n_classes > 1)}"]
    if job.X is not None:
        sizes.append(counted(job.X.shape[1], "feature"))
    if job.votes is not None:
        n_workers = int(np.count_nonzero(np.bincount(job.votes.worker)))
        sizes.insert(1, "unnamed workers" if job.votes.anonymous else counted(n_workers, "worker"))
    return f"job: {', '.join(sizes)}" + (f"; {agreement_text(agreement)}" if agreement else "")


def agreement_text(agreement: Agreement) -> str:
    alpha = "undefined" if np.isnan(agreement.alpha) else f"{agreement.alpha:.3f}"
    raw = "" if np.isnan(agreement.raw) else f", and raw agreement is {agreement.raw:.1%}"
    return f"agreement (Krippendorff's alpha) is {alpha}{raw}"


def class_agreement_line(job: Job, agreement: Agreement) -> str:
    shown = [q for q in np.argsort(agreement.by_class) if not np.isnan(agreement.by_class[q])]
    parts = [f"{job.classes[q]} {agreement.by_class[q]:.0%}" for q in shown[:6]]
    rest = f" and {len(shown) - len(parts):,} more" if len(shown) > len(parts) else ""
    return f"agreement by class, lowest first: {', '.join(parts)}{rest}" if parts else ""


def method_line(result: "LabelResult") -> str:
    settings = result.settings
    titles = {None: "the given probabilities", "crossvote": "cross-vote"}
    source = titles.get(settings.aggregator) or AGGREGATORS[settings.aggregator or ""].title
    if settings.correct:
        source += ", then CLNC-style correction (a reconstruction)"
    reason = ""
    if result.applied is not None:
        reason = ", from a fitted model; nothing was learned from these items"
        if result.applied.history is not None:
            source = f"each worker's record against {source}"
    elif settings.method == "crossvote" and result.job.X is None:
        reason = " (there are no features)"
    return f"labels: {source}; confidence: {_METHODS[settings.method]}{reason}"


def fit_lines(result: "LabelResult") -> list[str]:
    """What the labels and the confidence rest on."""
    lines = [method_line(result)]
    if result.calibration is not None and (step := result.calibration.refinement) is not None:
        lines.append(
            f"refinement: {step.high.sum():,} of {len(step.high):,} items are confident (Eq. 5), "
            f"and {step.kept.sum():,} of those agree with their neighbours (Eq. 8)"
        )
    if result.calibration is not None and result.calibration.losses is not None:
        first, last = result.calibration.losses[[0, -1]]
        lines.append(f"training: the loss of Eq. 10 went from {first:.3g} to {last:.3g}")
    if (fit := result.crossvote) is not None:
        votes = "votes" if result.job.P is None else "votes, a model's probabilities"
        features = "features" if fit.used_features else "no features"
        gold = counted(fit.n_gold, "gold label") if fit.gold_is_random else "no gold"
        ending = "converged" if fit.converged else "did not converge"
        lines.append(f"cross-vote: rests on {votes}, {features} and {gold}; the fit {ending}")
        lines.append(
            f"hidden votes: predicted with log loss {fit.hidden_loss:.3f}, against "
            f"{fit.baseline_loss:.3f} for plain vote shares (lower is better)"
        )
    if marked := [f"{word} {mask.sum():,}" for word, mask in result.marks.items() if mask.any()]:
        lines.append(f"status: {', '.join(marked)}")
    return lines


def verdict_lines(result: "LabelResult") -> list[str]:
    """How good the labels are thought to be, and which to accept."""
    verdict, bounds = result.verdict, result.accuracy_range
    lines = [
        bounds and f"accuracy: an estimated {span(bounds)} of all labels are right (90% range)",
        verdict.line,
        verdict.range_line,
        "" if verdict.objection else verdict.evidence,
    ]
    return [line for line in lines if isinstance(line, str) and line]


def warnings(result: "LabelResult") -> list[str]:
    job, method, n_gold = result.job, result.settings.method, int(result.marks["gold"].sum())
    if result.applied is not None:
        found = [f"when the model was fitted: {text}" for text in result.applied.warnings]
        if method == "ldlcc":
            found.append(
                "LDLCC's network never saw the votes on a new item, so its confidence rests on "
                "the features alone; a model of cross-vote uses both"
            )
    elif result.crossvote is not None:
        found = list(result.crossvote.warnings)
    else:
        found = [] if job.votes is None else list(vote_warnings(job.votes))
        if n_gold:
            found.append("gold labels are kept, but only --method crossvote calibrates with them")
    if method == "ldlcc" and not job.has_features.all():
        lacking = [job.items[i] for i in np.flatnonzero(~job.has_features)]
        found.append(f"no features, so the confidence is not calibrated: {listing(lacking)}")
    is_small = len(job.items) < _FEW_ITEMS and result.applied is None
    if is_small and not any("check calibration" in line for line in found):
        size = counted(len(job.items), "item")
        found.append(f"a job of {size} is too small to check calibration")
    return found + _collapse_warning(result)


def _collapse_warning(result: "LabelResult") -> list[str]:
    """LDLCC's confidence comes from the features alone, so it can fall far below the votes."""
    job, fit = result.job, result.calibration
    if fit is None:
        return []
    before, judged, source = fit.raw_confidence, np.ones(len(fit.labels), bool), "probability"
    if job.tally is not None:
        rows, source = result.network_rows, "share of the votes"
        before = vote_shares(job, result.outcome.labels)[rows]
        judged = job.n_votes[rows] > 1
    if not judged.any() or (before - fit.confidence)[judged].mean() < _COLLAPSE:
        return []
    return [
        f"LDLCC's mean confidence is {fit.confidence[judged].mean():.0%}, far below its labels' "
        f"{source} ({before[judged].mean():.0%}); it collapses with many classes or with features "
        "that say little, and ldlcc label does not"
    ]


def majority_accuracy(result: "LabelResult") -> float | None:
    """The accuracy of majority vote on the scored items, with ties shared evenly."""
    job, scored = result.job, ~np.isnan(result.correct)
    if job.tally is None or job.check_gold is None or result.settings.aggregator == "mv":
        return None
    leads = job.tally.of(job.check_gold) == job.tally.of(job.tally.majority())
    shared = np.where(job.n_votes > 0, job.tally.leaders(), len(job.classes))
    return float((leads / shared)[scored].mean())


def score_table(scores: Mapping[str, Evaluation], majority: float | None = None) -> list[str]:
    """One column for each way of giving confidence to the same labels."""
    columns = list(scores.values())
    rows = [["", *scores]]
    rows += [[title, *(_cell(getattr(c, key)) for c in columns)] for key, title in SCORES.items()]
    rows.append(["ECE by chance", *(f"{column.ece_floor:.4f}" for column in columns)])
    lines = [
        f"{counted(columns[0].count, 'label')} scored, with 95% bootstrap intervals",
        *((f"{row[0]:15}" + "".join(f"{cell:25}" for cell in row[1:])).rstrip() for row in rows),
    ]
    if majority is not None:
        lines.append(f"majority vote's accuracy on the same items is {majority:.4f} (ties shared)")
    return lines


def _cell(estimate: Estimate) -> str:
    if np.isnan(estimate.value):
        return "undefined"
    return f"{estimate.value:.4f} ({estimate.low:.3f}-{estimate.high:.3f})"
