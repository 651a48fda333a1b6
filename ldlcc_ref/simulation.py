"""A simulated labelling job, with uneven workers and hard items."""

from dataclasses import dataclass

import numpy as np

from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.votes import Votes, votes_from_codes


@dataclass(frozen=True, eq=False)
class SimulatedJob:
    votes: Votes
    features: Floats  # (N, M) float32
    truth: Ints  # (N,)


def simulate_job(
    *,
    n_items: int = 2000,
    n_workers: int = 40,
    n_classes: int = 5,
    n_features: int = 16,
    votes_per_item: int = 3,
    seed: int = 0,
) -> SimulatedJob:
    """Each item lies part of the way from its class to a decoy class, in features and in votes.

    A worker attends to an item with a probability of their own, and otherwise guesses. One who
    attends is still fooled by the decoy with the item's own probability, so errors are correlated.
    """
    rng = np.random.default_rng(seed)
    truth = rng.integers(n_classes, size=n_items)
    decoy = (truth + rng.integers(1, n_classes, size=n_items)) % n_classes
    hardness = rng.beta(0.6, 3.0, n_items)
    attention = rng.beta(3.0, 1.2, n_workers)

    centres = rng.normal(size=(n_classes, n_features)).astype(np.float32) * (8 / n_features) ** 0.5
    features = rng.standard_normal((n_items, n_features), np.float32)
    features += centres[truth] * (1 - hardness[:, None]).astype(np.float32)
    features += centres[decoy] * hardness[:, None].astype(np.float32)

    # Steps that sum to less than one lap of the workers never meet the same worker twice.
    steps = rng.integers(1, n_workers // votes_per_item + 1, (n_items, votes_per_item))
    worker = ((rng.integers(n_workers, size=(n_items, 1)) + steps.cumsum(1)) % n_workers).ravel()
    item = np.repeat(np.arange(n_items), votes_per_item)
    seen = np.where(rng.random(len(item)) < hardness[item], decoy[item], truth[item])
    guess = rng.integers(n_classes, size=len(item))
    label = np.where(rng.random(len(item)) < attention[worker], seen, guess)

    items, workers, classes = (
        [f"{prefix}{number}" for number in range(count)]
        for prefix, count in (("item", n_items), ("worker", n_workers), ("class", n_classes))
    )
    votes = votes_from_codes(item, worker, label, items, workers, classes)
    return SimulatedJob(votes, features, truth)
