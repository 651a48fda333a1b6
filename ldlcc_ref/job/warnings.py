"""Reasons to doubt a fit."""

import numpy as np

from ldlcc_ref.crossvote.algorithm import CrossVote
from ldlcc_ref.crossvote.warnings import vote_warnings
from ldlcc_ref.downstream.agreement import Agreement
from ldlcc_ref.job.inputs import Job
from ldlcc_ref.job.options import Options
from ldlcc_ref.job.outcome import Outcome, label_shares
from ldlcc_ref.messages import listing

_COLLAPSE = 0.15  # how far LDLCC's mean confidence may lie below the labels' share of the votes
_STRAY_SHARE = 0.05  # of the votes
# Of the chance that another vote on the item is the same. A hard class can be as low as 0.1.
_STRAY_AGREEMENT = 0.05
_SOUND_AGREEMENT = 0.5


def fit_warnings(
    job: Job, options: Options, outcome: Outcome, agreement: Agreement | None
) -> list[str]:
    found = []
    if agreement is not None and options.classes is None:
        found += _stray_classes(job, agreement)
    if isinstance(outcome.crossed, CrossVote):
        found += outcome.crossed.warnings
    elif job.votes is not None:
        found += vote_warnings(job.votes)
    return found + _about_ldlcc(job, outcome)


def uncalibrated_items(job: Job, options: Options) -> list[str]:
    if options.method != "ldlcc" or job.has_features is None or job.has_features.all():
        return []
    lacking = [job.items[i] for i in np.flatnonzero(~job.has_features)]
    return [f"no features, so the confidence is not calibrated: {listing(lacking)}"]


def _stray_classes(job: Job, agreement: Agreement) -> list[str]:
    """Rare answers that nobody repeats, such as a model's error messages, beside sound classes."""
    assert job.votes is not None
    uses = np.bincount(job.votes.label, minlength=len(job.classes))
    is_stray = (uses < _STRAY_SHARE * len(job.votes)) & (agreement.by_class < _STRAY_AGREEMENT)
    if not is_stray.any() or np.count_nonzero(agreement.by_class > _SOUND_AGREEMENT) < 2:
        return []
    strays = [job.classes[q] for q in np.argsort(-uses, kind="stable") if is_stray[q]]
    return [
        f"some answers are rare and seldom repeated, so they may not be classes: {listing(strays)}"
        "; to leave them out, list the classes in --classes and add --skip-others"
    ]


def _about_ldlcc(job: Job, outcome: Outcome) -> list[str]:
    """LDLCC's confidence comes from the features alone, so it can fall far below the votes."""
    fit = outcome.calibration
    if fit is None:
        return []
    if fit.no_better_than_constant:
        return [
            "LDLCC's network fits no better than one constant output: the features say nothing "
            "about the labels, or there were too few epochs; ldlcc label needs neither"
        ]
    before = fit.raw_confidence
    judged = np.ones(len(before), bool)
    if job.votes is not None:
        before = label_shares(job, outcome.labels)[outcome.network_rows]
        judged = job.n_votes[outcome.network_rows] > 1
    if not judged.any() or (before - fit.confidence)[judged].mean() < _COLLAPSE:
        return []
    return [
        f"LDLCC's mean confidence is {fit.confidence[judged].mean():.0%}, far below its labels' "
        f"support ({before[judged].mean():.0%}); it collapses with many classes or with features "
        "that say little, and ldlcc label does not"
    ]
