"""The confidence of items that LDLCC was not trained on. The rule is ours: the paper has none.

In a fit the network learns each item's own votes, so Eq. 14 reflects them. Of a new item it knows
only the features, so there it counts as a fraction of one more vote.
"""

import numpy as np

from .checks import Floats, Ints
from .labels import label_entries
from .network import Network, outputs_of
from .scaling import Scaling

NETWORK_VOTES = 0.25  # what the network is worth
VOTES_OF_PROBABILITIES = 3  # what a distribution is worth if its votes are not known


def new_item_confidence(
    network: Network,
    scaling: Scaling | None,
    X: Floats,
    labels: Ints,
    raw_confidence: Floats,
    n_votes: Floats | Ints | int,
) -> Floats:
    """(n p + s / 4) / (n + 1/4), on input that has been checked. X (N, M), the rest (N,) -> (N,).

    p is the raw confidence, and s the label's share of the positive outputs, or 1/Q without any.
    """
    outputs = outputs_of(network, X if scaling is None else scaling.apply(X))
    positive = np.maximum(outputs, 0)
    positive[~positive.any(axis=1)] = 1
    s = label_entries(positive, labels) / positive.sum(axis=1)
    return (n_votes * raw_confidence + NETWORK_VOTES * s) / (n_votes + NETWORK_VOTES)
