"""How far the workers of a job agree."""

from dataclasses import dataclass

import numpy as np
import scipy

from ldlcc_ref.crossvote.agreement import agreeing_votes
from ldlcc_ref.crossvote.ballots import cells_of
from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.votes import Votes, require_votes


@dataclass(frozen=True, eq=False)
class Agreement:
    """Over the items with two votes or more. A figure that they do not define is NaN."""

    alpha: float  # Krippendorff's: 1 is full agreement, and 0 is that of chance
    raw: float  # the chance that another vote on the item is the same as a given one
    by_class: Floats  # (Q,) the same, given a vote for this class


def agreement(votes: Votes, *, ordered: bool = False) -> Agreement:
    """Alpha, raw agreement and agreement by class. With `ordered`, alpha is the ordinal one.

    alpha = 1 - (n - 1) sum_ck o_ck d_ck / sum_ck n_c n_k d_ck, where o counts the pairs of labels
    that meet on an item and n_c are its row sums. d_ck is 1 for different classes, or for grades in
    order the squared distance between their mean ranks.

    >>> found = agreement(Votes.from_columns([*"11223344"], [*"abababab"], [*"xxxxyyxy"]))
    >>> round(found.alpha, 3), found.raw, found.by_class.round(2)
    (0.533, 0.75, array([0.8 , 0.67]))
    """
    require_votes(votes)
    shared, agreed = agreeing_votes(cells_of(votes))
    total = shared.sum()
    if ordered:
        rank = np.cumsum(shared) - shared / 2 - total / 2  # so that their mean is 0
        observed = _squared_distances(votes, rank[votes.label])
        expected = 2 * total * (shared @ rank**2)
    else:
        observed = total - agreed.sum()
        expected = total**2 - shared @ shared
    return Agreement(
        alpha=float(1 - (total - 1) * observed / expected) if expected else float("nan"),
        raw=float(agreed.sum() / total) if total else float("nan"),
        by_class=agreed / np.where(shared > 0, shared, np.nan),
    )


def _squared_distances(votes: Votes, rank: Floats) -> float:
    """sum_ck o_ck d_ck for the votes' `rank` (V,). An item adds a multiple of its variance."""
    sizes = np.bincount(votes.item)[votes.item]
    from_mean = rank - np.bincount(votes.item, rank)[votes.item] / sizes
    return float(from_mean**2 @ (2 * sizes / np.maximum(sizes - 1, 1)))


def krippendorff_alpha(votes: Votes, *, ordered: bool = False) -> float:
    """Krippendorff's alpha, for nominal labels or, with `ordered`, for grades in order.

    1 is full agreement, and 0 is that of chance. It is NaN when no item has two votes, or when all
    of those items' votes name one class.

    votes: the job's votes, which need no workers.
    ordered: whether `votes.classes` are grades in order.

    >>> votes = Votes.from_columns([*"112233"], [*"ababab"], [1, 1, 2, 3, 3, 3])
    >>> round(krippendorff_alpha(votes), 2), round(krippendorff_alpha(votes, ordered=True), 2)
    (0.55, 0.78)
    """
    return agreement(votes, ordered=ordered).alpha


def cohen_kappa(votes: Votes) -> tuple[Floats, Ints]:
    """Cohen's kappa (R, R) for each pair of workers, and how many items (R, R) both voted on.

    kappa = (p_o - p_e) / (1 - p_e) over the shared items, where p_o is the share on which the two
    agree, and p_e is the share that their own class proportions would give by chance. It is NaN
    without shared items, or when both name one class throughout. It is meant for few workers.

    >>> votes = Votes.from_columns([*"11223344"], [*"abababab"], [*"xxxxyyxy"])
    >>> kappa, shared = cohen_kappa(votes)
    >>> float(kappa[0, 1]), int(shared[0, 1])
    (0.5, 4)
    """
    require_votes(votes, "Cohen's kappa")

    def by_worker(rows: Ints) -> "scipy.sparse.csr_array":
        cells = votes.worker[rows], votes.item[rows]
        shape = votes.n_workers, votes.n_items
        return scipy.sparse.csr_array((np.ones(len(rows)), cells), shape=shape)

    voted = by_worker(np.arange(len(votes)))
    by_item = voted.T.tocsr()
    shared = (voted @ by_item).toarray()
    agreed = np.zeros_like(shared)
    by_chance = np.zeros_like(shared)
    ends = np.cumsum(np.bincount(votes.label))
    for rows in np.split(np.argsort(votes.label, kind="stable"), ends[:-1]):
        said = by_worker(rows)
        agreed += (said @ said.T).toarray()
        said_on_shared = (said @ by_item).toarray()
        by_chance += said_on_shared * said_on_shared.T
    room = shared**2 - by_chance
    kappa = (agreed * shared - by_chance) / np.where(room > 0, room, np.nan)
    return kappa, shared.astype(np.intp)
