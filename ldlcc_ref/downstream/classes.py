"""Each class's count, precision and recall in the final file, from the answers of any audit.

The expert has settled some items. Among the others the audited ones are a random sample, which
bounds each class's false labels and missed members. These are estimates, not a guarantee.
"""

from dataclasses import dataclass

import numpy as np

from ldlcc_ref.downstream.counts import negated, total, unseen_hits
from ldlcc_ref.downstream.draw import Draw, Lineup
from ldlcc_ref.paper.checks import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class ClassFigures:
    """Each is (Q, 3): the low end of a 95% interval, the estimate, and the high end."""

    count: Floats  # the items that the expert would put in the class
    precision: Floats  # NaN for a class that is no item's label
    recall: Floats  # NaN for a class that may well have no member


def class_figures(
    lineup: Lineup, draw: Draw, answers: Ints, unsure: Mask, n_classes: int
) -> ClassFigures:
    """The figures of the labels once `answers` (N,), with -1 for none, have replaced them."""
    waiting = (answers < 0) & ~unsure
    false: list[list[Floats]] = [[] for _ in range(n_classes)]
    missed: list[list[Floats]] = [[] for _ in range(n_classes)]
    for pool in draw.pools:
        unreviewed, reviewed = _split_at_review(pool, waiting, draw.sampled)
        nothing = np.zeros(len(reviewed), bool)
        for items, sampled in ((unreviewed, draw.sampled[unreviewed]), (reviewed, nothing)):
            errors = _errors(lineup.labels[items], answers[items], sampled, n_classes)
            for q, (false_here, missed_here) in enumerate(errors):
                false[q].append(false_here)
                missed[q].append(missed_here)

    final = np.where(answers >= 0, answers, lineup.labels)
    labelled = np.bincount(final[final >= 0], minlength=n_classes)[:, None]
    right = labelled + np.array([negated(total(parts)) for parts in false])
    lost = np.array([total(parts) for parts in missed])
    change = [total([*missed[q], *map(negated, false[q])]) for q in range(n_classes)]
    recall = _share(right, right + lost[:, ::-1])
    undefined = np.isnan(recall).any(axis=1, keepdims=True)
    return ClassFigures(
        count=labelled + np.array(change),
        precision=_share(right, labelled),
        recall=np.where(undefined, np.nan, recall),
    )


def _split_at_review(pool: Ints, waiting: Mask, sampled: Mask) -> tuple[Ints, Ints]:
    """Part off the doubtful end that the expert has seen in full: it is unlike the rest."""
    places = np.flatnonzero(waiting[pool])
    end = places[-1] + 1 if len(places) else 0
    if sampled[pool[end:]].all():  # there was no review
        end = len(pool)
    return pool[:end], pool[end:]


def _errors(labels: Ints, answers: Ints, sampled: Mask, Q: int) -> list[tuple[Floats, Floats]]:
    """For each class, its false labels and its missed members among the unanswered items."""

    def by_class(classes: Ints, chosen: Mask) -> Ints:
        return np.bincount(classes[chosen & (classes >= 0)], minlength=Q)

    unanswered = answers < 0
    wrong = ~unanswered & (answers != labels)
    kinds = {
        "items": np.ones(len(labels), bool),
        "sampled": sampled,
        "blank": sampled & unanswered,
        "unanswered": unanswered,
    }
    inside = {name: by_class(labels, chosen) for name, chosen in kinds.items()}
    outside = {name: chosen.sum() - inside[name] for name, chosen in kinds.items()}
    inside |= {"hits": by_class(labels, wrong & sampled), "seen": by_class(labels, wrong)}
    outside |= {"hits": by_class(answers, wrong & sampled), "seen": by_class(answers, wrong)}

    def estimate(side: dict[str, Ints], q: int) -> Floats:
        return unseen_hits(**{name: int(counts[q]) for name, counts in side.items()})

    return [(estimate(inside, q), estimate(outside, q)) for q in range(Q)]


def _share(part: Floats, whole: Floats | Ints) -> Floats:
    return part / np.where(whole > 0, whole, np.nan)
