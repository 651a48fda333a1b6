"""Reasons to doubt a result."""

import numpy as np

from ldlcc_ref.crossvote.warnings import Concern, vote_warnings
from ldlcc_ref.errors import Message, Option
from ldlcc_ref.formats.messages import counted, listing
from ldlcc_ref.job.finished import Finished
from ldlcc_ref.job.scores import Scores
from ldlcc_ref.job.steps import vote_shares

_FEW_ITEMS = 100
_COLLAPSE = 0.15  # how far LDLCC's mean confidence may lie below the labels' share of the votes
_STRAY_SHARE = 0.05  # of the votes
# Of the chance that another vote on the item is the same. A hard class can be as low as 0.1.
_NO_AGREEMENT = 0.05
_STRAY_AGREEMENT = 0.2
_SOUND_AGREEMENT = 0.5
_MOST_ADVISED = 12  # classes that a message spells out


def warnings_of(result: Finished) -> list[str]:
    found: list[str] = []
    if result.applied is not None:
        found += [Message("when the model was fitted: ", text) for text in result.applied.warnings]
    else:
        found += _about_the_fit(result)
    job = result.job
    if result.settings.method == "ldlcc" and not job.has_features.all():
        lacking = [job.items[i] for i in np.flatnonzero(~job.has_features)]
        found.append(f"no features, so the confidence is not calibrated: {listing(lacking)}")
    return found


def score_warnings(scores: Scores | None) -> list[str]:
    if scores is None or not scores.picked:
        return []
    return [
        f"the gold labels are not a random sample ({scores.picked}), so they cannot show the "
        "job's accuracy, and the other scores describe only their own items"
    ]


def _about_the_fit(result: Finished) -> list[str]:
    job = result.job
    if result.crossvote is not None:
        cautions = list(result.crossvote.warnings)
    else:
        cautions = [] if job.votes is None else vote_warnings(job.votes)
    found = [*_stray_classes(result), *cautions]
    if result.crossvote is None and result.marks["gold"].any():
        advice = Option("method", "crossvote")
        found.append(Message("gold labels are kept, but only ", advice, " calibrates with them"))
    said_so = any(caution.concern is Concern.LITTLE_OVERLAP for caution in cautions)
    if len(job.items) < _FEW_ITEMS and not said_so:
        size = counted(len(job.items), "item")
        found.append(f"a job of {size} is too small to check calibration")
    if result.calibration is not None and result.calibration.no_better_than_constant:
        found.append(
            "LDLCC's network fits no better than one constant output: the features say nothing "
            "about the labels, or there were too few epochs"
        )
    return found + _collapse(result)


def _stray_classes(result: Finished) -> list[str]:
    """Rare answers that nobody repeats, beside classes on which the workers agree."""
    votes = result.job.votes
    if result.classes_declared or votes is None or result.agreement is None:
        return []
    uses = np.bincount(votes.label, minlength=votes.n_classes)
    repeated = np.nan_to_num(result.agreement.by_class, nan=1)
    strays = (uses < _STRAY_SHARE * len(votes)) & (repeated < _STRAY_AGREEMENT)
    sound = repeated > _SOUND_AGREEMENT
    plainly_stray = strays & (repeated < _NO_AGREEMENT)
    if not plainly_stray.any() or np.count_nonzero(sound & (uses > 0)) < 2:
        return []
    commonest_first = np.argsort(-uses, kind="stable")
    names = [votes.classes[q] for q in commonest_first if strays[q]]
    kept = [name for q, name in enumerate(votes.classes) if not strays[q]]
    fits_a_flag = len(kept) <= _MOST_ADVISED and not any("," in name for name in kept)
    return [
        Message(
            f"some answers are rare and seldom repeated, so they may not be classes: "
            f"{listing(names)}; to leave them out, pass ",
            Option("classes", kept if fits_a_flag else None),
            " ",
            Option("skip_others", True),
        )
    ]


def _collapse(result: Finished) -> list[str]:
    """LDLCC's confidence comes from the features alone, so it can fall far below the votes."""
    job = result.job
    fit = result.calibration
    if fit is None:
        return []
    if job.tally is None:
        source = "probability"
        before = fit.raw_confidence
        judged = np.ones(len(before), bool)
    else:
        source = "share of the votes"
        before = vote_shares(job, result.outcome.labels)[result.network_rows]
        judged = job.n_votes[result.network_rows] > 1
    if not judged.any() or (before - fit.confidence)[judged].mean() < _COLLAPSE:
        return []
    return [
        f"LDLCC's mean confidence is {fit.confidence[judged].mean():.0%}, far below its labels' "
        f"{source} ({before[judged].mean():.0%}); it collapses with many classes or with features "
        "that say little, and ldlcc label does not"
    ]
