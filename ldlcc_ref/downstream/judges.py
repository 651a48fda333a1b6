"""Each worker or judge against the expert's random answers, and whether one beats the panel.

The test is a sign test on the items where exactly one of the two is right. A judge beats the panel
if it beats both the majority and our labels, which needs no correction. Trying R judges does, so
each is tested at 1/R of the risk. Settled items are left out, since our labels copy the expert's.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from ldlcc_ref.downstream.counts import binomial_interval, total, unseen_hits
from ldlcc_ref.downstream.draw import DEFAULT_RISK, Draw, Lineup
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.votes import Votes, tally


@dataclass(frozen=True, eq=False)
class Judges:
    """An accuracy is the low end of a 95% interval, the estimate and the high end, or all NaN."""

    answered: Ints  # (R,) each worker's votes that a random answer has checked
    accuracy: Floats  # (R, 3) over all items that the worker voted on
    majority: Floats  # (3,)
    labels: Floats  # (3,) ours, before any answer replaced one
    beats_panel: Mask  # (R,) on the items that the worker voted on


@dataclass(frozen=True, eq=False)
class _Checks:
    """What the first sheet says of each item (N,)."""

    pool: Ints  # -1 for a settled item
    n_pools: int
    n_partial: int  # pools that are sampled only in part, and so share the risk
    sampled: Mask
    answer: Ints  # -1 beyond the samples too


def score_judges(
    votes: Votes, lineup: Lineup, draw: Draw, answers: Ints, risk: float = DEFAULT_RISK
) -> Judges:
    """Score `votes`, whose items and classes have the codes of `lineup` and `answers` (N,)."""
    pool = np.full(len(answers), -1)
    for index, items in enumerate(draw.pools):
        pool[items] = index
    n_partial = sum(not draw.sampled[items].all() for items in draw.pools)
    answer = np.where(draw.sampled, answers, -1)
    known = _Checks(pool, len(draw.pools), n_partial, draw.sampled, answer)
    majority = tally(votes).majority()

    checked = known.answer[votes.item] >= 0
    answered = np.bincount(votes.worker[checked], minlength=votes.n_workers)
    cast = np.bincount(votes.worker, minlength=votes.n_workers)
    by_worker = np.split(np.argsort(votes.worker, kind="stable"), np.cumsum(cast)[:-1])
    accuracy = np.full((votes.n_workers, 3), np.nan)
    beats_panel = np.zeros(votes.n_workers, bool)
    for worker in np.flatnonzero(answered):
        items = votes.item[by_worker[worker]]
        said = votes.label[by_worker[worker]]
        accuracy[worker] = _with_luck(_accuracy(known, items, said), len(items))
        beats_panel[worker] = all(
            _beats(known, items, said, rival[items], risk / votes.n_workers)
            for rival in (majority, lineup.labels)
        )

    voted = np.flatnonzero(majority >= 0)
    return Judges(
        answered=answered,
        accuracy=accuracy,
        majority=_accuracy(known, voted, majority[voted]),
        labels=_accuracy(known, np.arange(len(answers)), lineup.labels),
        beats_panel=beats_panel,
    )


def _accuracy(known: _Checks, items: Ints, said: Ints) -> Floats:
    """The share of `said` (n,) that the expert would agree with, on these items (n,)."""
    pools = known.pool[items]
    answer = known.answer[items]
    sampled = known.sampled[items]
    if np.all(answer < 0):
        return np.full(3, np.nan)
    right = (answer >= 0) & (answer == said)
    parts = []
    for index in range(known.n_pools):
        here = pools == index
        hits = int(np.sum(here & right))
        unseen = unseen_hits(
            items=int(here.sum()),
            sampled=int(np.sum(here & sampled)),
            hits=hits,
            blank=int(np.sum(here & sampled & (answer < 0))),
            seen=hits,
            unanswered=int(np.sum(here & (answer < 0))),
        )
        if np.all(answer[here] < 0):  # nothing is known of this pool, so go by the others
            unseen[1] = np.clip(here.sum() * right[answer >= 0].mean(), unseen[0], unseen[2])
        parts.append(hits + unseen)
    return total(parts) / np.sum(pools >= 0)


def _with_luck(accuracy: Floats, n_votes: int) -> Floats:
    """At least as wide as the binomial interval: one right vote of one shows little of a worker."""
    low, estimate, high = accuracy
    right = estimate * n_votes
    least, most = binomial_interval(right, n_votes - right)
    return np.array([min(low, least), estimate, max(high, most)])


def _beats(known: _Checks, items: Ints, said: Ints, rival: Ints, risk: float) -> bool:
    """Whether `said` (n,) has more of these items (n,) right than `rival` (n,), and not by luck.

    A sampled item without an answer counts for the rival.
    """
    differ = said != rival
    pools = known.pool[items]
    answer = known.answer[items]
    sampled = known.sampled[items]
    won = differ & (answer >= 0) & (answer == said)
    lost = differ & sampled & ((answer < 0) | (answer == rival))
    # A worker with few votes can lead on all of them by chance, even if every one was checked.
    by_luck = scipy.special.bdtr(int(lost.sum()), int(won.sum() + lost.sum()), 0.5)
    if by_luck > risk:
        return False

    lead = 0.0  # a lower bound, over the items that were not sampled too
    for index in range(known.n_pools):
        here = pools == index
        wins = int(np.sum(won & here))
        losses = int(np.sum(lost & here))
        unseen = int(np.sum(differ & here & ~sampled))
        if unseen == 0:
            lead += wins - losses
            continue
        # Clopper and Pearson's bound, which from two wins on holds without replacement too.
        least_share = 0.0
        if wins >= 2:
            least_share = scipy.special.betaincinv(wins, losses + 1, risk / known.n_partial)
        # Both may be wrong on an unseen item, so it is not known how many of them decide.
        deciding = wins + losses if least_share > 0.5 else wins + losses + unseen
        lead += deciding * (2 * least_share - 1)
    return lead > 0
