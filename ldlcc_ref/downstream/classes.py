"""Each class's count, precision and recall in the final file, from the answers of any audit.

The expert has settled some items. Among the others the audited ones are a random sample, which
bounds each class's false labels and missed members. These are estimates, not a guarantee.
"""

from dataclasses import dataclass

import numpy as np

from ldlcc_ref.downstream.counts import total, unseen_hits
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
    parts = []
    for pool in draw.pools:
        rest, reviewed = _split_at_review(pool, waiting, draw.sampled)
        nothing = np.zeros(len(reviewed), bool)
        parts.append(_errors(lineup.labels[rest], answers[rest], draw.sampled[rest], n_classes))
        parts.append(_errors(lineup.labels[reviewed], answers[reviewed], nothing, n_classes))
    false, missed = np.stack(parts, axis=2)  # (Q, parts, 5) each

    final = np.where(answers >= 0, answers, lineup.labels)
    labelled = np.bincount(final[final >= 0], minlength=n_classes)[:, None]
    removed = -false[..., ::-1]
    right = labelled + total(removed)
    recall = _share(right, right + total(missed)[:, ::-1])
    undefined = np.isnan(recall).any(axis=1, keepdims=True)
    return ClassFigures(
        count=labelled + total(np.concatenate([missed, removed], axis=1)),
        precision=_share(right, labelled),
        recall=np.where(undefined, np.nan, recall),
    )


def class_shares(labels: Ints, gold: Ints, settled: Mask, n_classes: int) -> Floats:
    """Each class's true share (Q, 3) of the items: low end, estimate and high end.

    `gold` (N,) is a random sample of the items that are not `settled`, with -1 elsewhere, and the
    `labels` (N,) did not learn from it. Counting the labels alone would repeat the workers' bias.
    """
    N = len(labels)
    lineup = Lineup(labels, np.arange(N), np.zeros(N), settled)
    draw = Draw(pools=(np.flatnonzero(~settled),), sampled=(gold >= 0) & ~settled)
    answers = np.where(settled, labels, gold)
    return class_figures(lineup, draw, answers, np.zeros(N, bool), n_classes).count / N


def _split_at_review(pool: Ints, waiting: Mask, sampled: Mask) -> tuple[Ints, Ints]:
    """Part off the doubtful end that the expert has seen in full: it is unlike the rest."""
    places = np.flatnonzero(waiting[pool])
    end = places[-1] + 1 if len(places) else 0
    if sampled[pool[end:]].all():  # there was no review
        end = len(pool)
    return pool[:end], pool[end:]


def _errors(labels: Ints, answers: Ints, sampled: Mask, Q: int) -> Floats:
    """Each class's false labels and its missed members (2, Q, 5) among the unanswered items."""

    def by_class(classes: Ints, *kinds: Mask) -> Ints:
        return np.array(
            [np.bincount(classes[kind & (classes >= 0)], minlength=Q) for kind in kinds]
        )

    unanswered = answers < 0
    wrong = ~unanswered & (answers != labels)
    kinds = np.ones(len(labels), bool), sampled, sampled & unanswered, unanswered
    inside = by_class(labels, *kinds)
    outside = np.sum(kinds, axis=1, keepdims=True) - inside
    false = np.vstack([inside, by_class(labels, wrong & sampled, wrong)])
    missed = np.vstack([outside, by_class(answers, wrong & sampled, wrong)])
    return np.array([[unseen_hits(*row) for row in side.T.tolist()] for side in (false, missed)])


def _share(part: Floats, whole: Floats | Ints) -> Floats:
    return part / np.where(whole > 0, whole, np.nan)
