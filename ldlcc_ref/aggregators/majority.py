"""Majority vote (Sheng, Provost and Ipeirotis 2008)."""

from ldlcc_ref.paper.checks import Floats
from ldlcc_ref.paper.labels import vote_shares
from ldlcc_ref.votes import Votes, require_votes


def majority_vote(votes: Votes) -> Floats:
    """P_iq = n_iq / n_i, each class's share of the votes; uniform without votes. (N, Q).

    votes: the job.

    >>> votes = Votes.from_columns([1, 1, 1, 2, 2], list("xyzxy"), list("AABBB"))
    >>> majority_vote(votes).round(2).tolist()
    [[0.67, 0.33], [0.0, 1.0]]
    """
    require_votes(votes)
    return vote_shares(votes.item, votes.label, votes.n_items, votes.n_classes)
