"""Each worker's accuracy against the expert's random answers, beside the majority and our labels.

The intervals share one risk, so they hold together, and the luckiest worker's holds too.
Settled items are left out, since there our labels copy the expert's.
"""

from dataclasses import dataclass

import numpy as np

from ldlcc_ref.downstream.counts import binomial_interval, total, unseen_hits
from ldlcc_ref.downstream.draw import DEFAULT_RISK, Draw, Lineup
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.votes import Votes, tally


@dataclass(frozen=True, eq=False)
class Judges:
    """An accuracy is the low end of an interval, the estimate and the high end, or all NaN."""

    answered: Ints  # (R,) each worker's votes that a random answer has checked
    accuracy: Floats  # (R, 3) over all items that the worker voted on
    majority: Floats  # (3,)
    labels: Floats  # (3,) ours, before any answer replaced one
    beats_panel: Mask  # (R,) where it differs from either, its interval is wholly above theirs


def score_judges(
    votes: Votes, lineup: Lineup, draw: Draw, answers: Ints, risk: float = DEFAULT_RISK
) -> Judges:
    """The scores of `votes`, whose items and classes have the codes of `lineup` and `answers`."""
    pool = np.full(len(answers), -1)
    for index, items in enumerate(draw.pools):
        pool[items] = index
    answer = np.where(draw.sampled, answers, -1)
    majority = tally(votes).majority()
    tail = risk / 2 / (votes.n_workers + 2)

    def accuracy(items: Ints, said: Ints) -> Floats:
        return _accuracy(said, answer[items], draw.sampled[items], pool[items], tail)

    def beats(items: Ints, said: Ints, rival: Ints) -> bool:
        differ = said != rival[items]
        low, _, _ = accuracy(items[differ], said[differ])
        _, _, rivals_high = accuracy(items[differ], rival[items[differ]])
        return bool(low > rivals_high)

    answered = np.bincount(votes.worker[answer[votes.item] >= 0], minlength=votes.n_workers)
    cast = np.bincount(votes.worker, minlength=votes.n_workers)
    by_worker = np.split(np.argsort(votes.worker, kind="stable"), np.cumsum(cast)[:-1])
    scores = np.full((votes.n_workers, 3), np.nan)
    beats_panel = np.zeros(votes.n_workers, bool)
    for worker in np.flatnonzero(answered):
        items = votes.item[by_worker[worker]]
        said = votes.label[by_worker[worker]]
        scores[worker] = accuracy(items, said)
        beats_panel[worker] = beats(items, said, majority) and beats(items, said, lineup.labels)

    voted = np.flatnonzero(majority >= 0)
    ours = accuracy(np.arange(len(answers)), lineup.labels)
    return Judges(answered, scores, accuracy(voted, majority[voted]), ours, beats_panel)


def _accuracy(said: Ints, answer: Ints, sampled: Mask, pool: Ints, tail: float) -> Floats:
    """The share (3,) of `said` that the expert would agree with. All arrays are (n,)."""
    checked = answer >= 0
    if not checked.any():
        return np.full(3, np.nan)
    right = checked & (answer == said)
    parts = []
    for index in np.unique(pool[pool >= 0]):
        here = pool == index
        items = int(here.sum())
        unanswered = int(np.sum(here & ~checked))
        if unanswered == items:  # nothing is known of this pool, so go by the others
            parts.append(np.array([0, 0, items * right[checked].mean(), items, items]))
            continue
        n_sampled = int(np.sum(here & sampled))
        blank = int(np.sum(here & sampled & ~checked))
        hits = int(np.sum(here & right))
        parts.append(hits + unseen_hits(items, n_sampled, blank, unanswered, hits, hits, tail))

    # One right vote of one shows little of a worker, even though every vote was checked.
    n_votes = np.count_nonzero(pool >= 0)
    low, estimate, high = total(np.array(parts))
    least, most = binomial_interval(estimate, n_votes - estimate, tail)
    return np.array([min(low / n_votes, least), estimate / n_votes, max(high / n_votes, most)])
