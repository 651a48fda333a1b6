"""Hide votes, and learn to predict each from the rest of its item."""

from dataclasses import dataclass

import numpy as np

from ldlcc_ref.crossvote.ballots import Ballots
from ldlcc_ref.crossvote.crowd import Crowd, Sums, Terms
from ldlcc_ref.crossvote.regression import Prior, fit_few
from ldlcc_ref.paper.checks import Floats, Ints, Mask

SAMPLE_CELLS = 2**16  # hidden votes times classes
MIN_SAMPLE = 2000
# The weights of Eq. 6 are a sum of these rows, the first three never negative, so that a vote does
# not count against its own label. Unbounded, they would learn just that from a job which asks for
# a third vote where two differ: there, two votes that agree predict a dissent.
NEXT_BASIS = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [-0.5, 0, 1, 0], [0, 0, 0, 1]])
# Its centre is `compressed` alone: what the votes cannot show goes as for independent workers.
NEXT_PRIOR = Prior(
    centre=np.array([0.5, 0.0, 1.0, 0.0]),
    deviation=np.array([0.3, 0.5, 0.3, 0.3]),
    lowest=np.array([0.0, 0.0, 0.0, -np.inf]),
)


@dataclass(frozen=True, eq=False)
class Hidden:
    """n hidden votes."""

    item: Ints  # (n,)
    votes: Ballots  # each on an item of its own
    rest: Terms  # of the other votes on each one's item
    n_rest: Ints  # (n,) how many those are
    n_alike: Floats  # (n,) how many of them have the hidden vote's label


def hide(crowd: Crowd, ballots: Ballots, among: Mask, rng: np.random.Generator) -> Hidden:
    """A sample of the votes on the items `among` (N,), or all of them if they are few.

    Each item is summed once and each vote subtracted, so memory does not grow with pairs of votes.
    """
    n_classes = len(crowd.prior)
    sizes = ballots.sizes()
    chosen = np.flatnonzero(np.repeat(among, sizes))
    most = max(SAMPLE_CELLS // n_classes, MIN_SAMPLE)
    if len(chosen) > most:
        chosen = np.sort(rng.choice(chosen, most, replace=False))
    item = np.searchsorted(ballots.starts, chosen, side="right") - 1
    votes = ballots.take(np.arange(len(chosen) + 1), chosen)

    items, row = np.unique(item, return_inverse=True)
    on_items = ballots.of(items)
    whole = crowd.sums(on_items)
    own = crowd.sums(votes)
    rest = Sums(
        support=whole.support[row] - own.support,
        affinity=whole.affinity[row] - own.affinity,
        likelihood=whole.likelihood[row] - own.likelihood,
    )
    n_alike = on_items.by_label(n_classes)[row, votes.label] - 1
    return Hidden(item, votes, crowd.terms(rest), sizes[item] - 1, n_alike)


def next_vote_weights(
    crowd: Crowd, ballots: Ballots, rng: np.random.Generator
) -> tuple[Floats, bool]:
    """Eq. 6: the weights (4,) that best predict a good worker, and whether they converged."""
    sizes = ballots.sizes()
    shared = sizes > 1
    if not shared.any():
        return NEXT_PRIOR.centre @ NEXT_BASIS, True
    hidden = hide(crowd, ballots, shared, rng)
    terms = np.tensordot(NEXT_BASIS, hidden.rest[: len(NEXT_BASIS)], 1)
    importance = hidden.votes.skill**2
    # A few shared items say little of a job in which most have one vote.
    importance *= sizes[shared].sum() / sizes.sum() / importance.mean()
    found, converged = fit_few(terms, hidden.votes.label, NEXT_PRIOR, importance)
    return found @ NEXT_BASIS, converged
