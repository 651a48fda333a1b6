"""Audit, cut and review: how to leave at most A errors among N items, whatever their order.

1. Plan: a sample of n affords the tolerance k if it holds k or fewer of any A + k + 1 given items
   with a chance of at most the risk.
2. Audit: the expert answers n items, drawn uniformly without replacement.
3. Cut the order just before the (k + 1)th audited error.
4. Review: the expert answers the rest below the cut. Every answer replaces our label.

Proof. If more than A unaudited errors lie above the cut, then at most k of the first A + k + 1
errors in the order were audited. Those are fixed before the draw, so step 1 bounds the chance.
(If there are fewer errors, make up the number with any other items.)
"""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
import scipy

from ldlcc_ref.downstream.draw import Lineup
from ldlcc_ref.downstream.hypergeometric import chance_at_most
from ldlcc_ref.paper.checks import Floats, Ints, Mask

_MOST_PLACES = 5000  # of the order, at which a forecast looks


@dataclass(frozen=True, eq=False)
class Pool:
    """Items in order, most trusted first, and what the expert has said of each. All are (N,)."""

    items: Ints
    doubt: Floats
    audited: Mask
    fixed: Mask  # an error that an answer has put right
    unanswered: Mask
    unsure: Mask  # unanswered, though the expert has seen it
    unlabelled: Mask  # an error for certain

    @property
    def found(self) -> Mask:
        """The audit's errors. An item without an answer may be one, so it counts as one."""
        return self.audited & (self.fixed | self.unanswered)

    @property
    def waiting(self) -> Mask:
        return self.unanswered & ~self.unsure


def pool_of_errors(lineup: Lineup, sampled: Mask, answers: Ints, unsure: Mask) -> Pool:
    """All unsettled items, where an error is any label that differs from the expert's."""
    items, doubt = lineup.among()
    ours = lineup.labels[items]
    theirs = answers[items]
    return Pool(
        items=items,
        doubt=doubt,
        audited=sampled[items],
        fixed=(theirs >= 0) & (theirs != ours),
        unanswered=theirs < 0,
        unsure=unsure[items],
        unlabelled=ours < 0,
    )


def audit_size(N: int, A: int, k: int, risk: float) -> int:
    """Step 1: the least n that affords k."""

    def affords(n: int) -> bool:
        return chance_at_most(k, N, A + k + 1, n) <= risk

    return bisect_left(range(N), True, key=affords)


def tolerance(N: int, A: int, n: int, risk: float) -> int:
    """Step 1: the largest k that n affords, or -1 if there is none."""

    def too_large(k: int) -> bool:
        return chance_at_most(k, N, A + k + 1, n) > risk

    return bisect_left(range(n), True, key=too_large) - 1


def above_cut(pool: Pool, k: int) -> Mask:
    """Step 3: the items (N,) that the audit vouches for."""
    found_so_far = np.cumsum(pool.found)
    return (found_so_far <= k) & ~pool.audited & ~pool.unlabelled


def still_wrong(pool: Pool, errors: int, among: Mask) -> int:
    """What is left of a bound on errors; if the answers disprove it, all that is unanswered."""
    left = errors - np.sum(pool.fixed & among)
    unknown = pool.unanswered & among
    certain = unknown & (pool.unsure | pool.unlabelled)
    if left < certain.sum():
        return int(unknown.sum())
    return int(min(left, unknown.sum()))


def to_review(pool: Pool, above: Mask, allowed: int, most_wrong: int) -> Ints:
    """Step 4: the items that should bring the bound `most_wrong` down to `allowed`."""
    if pool.unsure.sum() > allowed:
        return pool.items[pool.unsure]
    below = np.flatnonzero(pool.waiting & ~above)[::-1]
    further = np.flatnonzero(pool.waiting & above)[::-1]
    excess = most_wrong - len(below) - allowed
    n_further = 0
    if excess > 0:
        # Each error fixed above the cut makes up for one unsure answer. Ask for twice that, to
        # spare a further round.
        n_further = 1 + int(np.sum(np.cumsum(pool.doubt[further]) < 2 * excess))
    places = np.append(below, further[:n_further])
    always_enough = pool.unanswered.sum() - allowed
    return pool.items[places[:always_enough]]


def expected_cost(doubt: Floats, A: int, k: int, n: int) -> float:
    """The answers that the audit and the review should take, if `doubt` (N,) is true.

    An item is spared if it is not audited, and at most k errors are found above it.
    """
    N = len(doubt)
    if N <= A:
        return n
    rate = n / N
    errors_above = np.cumsum(doubt)[:: 1 + N // _MOST_PLACES]
    spared = (N - n) * scipy.special.pdtr(k, rate * errors_above).mean()
    return max(n, N - max(spared, A))
