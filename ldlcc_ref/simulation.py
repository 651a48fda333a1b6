"""A simulated labelling job, shaped like the paper's LabelMe set."""

from dataclasses import dataclass

import numpy as np

from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.votes import Votes, votes_from_codes

_LABELME_VOTES = {1: 0.05, 2: 0.36, 3: 0.59}  # the share of its items with that many votes


@dataclass(frozen=True, eq=False)
class SimulatedJob:
    votes: Votes
    features: Floats  # (N, M) float32
    truth: Ints  # (N,)


def simulate_job(
    *,
    n_items: int = 1000,
    n_workers: int = 59,
    n_classes: int = 8,
    n_features: int = 16,
    votes_per_item: int | None = None,
    seed: int = 0,
) -> SimulatedJob:
    """Votes, features and true classes, where the classes are confused in pairs.

    Each item lies part of the way from its class to the other of its pair, in features and in
    votes. A worker attends with a chance of their own, and otherwise guesses. One who attends is
    still misled with the item's own chance, so the workers are often wrong together.

    The defaults match LabelMe's votes: how often two of them agree, how often the majority is
    right, and its mean share. They were not chosen by any method's score.

    n_items, n_workers, n_classes, n_features: the job's size. Workers have very uneven loads.
    votes_per_item: the same number for every item, in place of LabelMe's one to three.
    seed: one seed gives one job.

    >>> simulate_job(n_items=10, votes_per_item=2).votes.counts().sum().item()
    20
    """
    rng = np.random.default_rng(seed)
    truth = rng.integers(n_classes, size=n_items)
    decoy = (truth ^ 1) % n_classes  # 0 with 1, 2 with 3; an odd last class with 0
    misleading = rng.beta(0.25, 1, n_items)
    attention = rng.beta(9, 1, n_workers)

    if votes_per_item is None:
        n_votes = rng.choice(list(_LABELME_VOTES), n_items, p=list(_LABELME_VOTES.values()))
    else:
        n_votes = np.full(n_items, votes_per_item)
    most_votes = int(n_votes.max())
    item, turn = np.nonzero(np.arange(most_votes) < n_votes[:, None])
    worker = _distinct_workers(rng, n_items, n_workers, most_votes)[item, turn]
    seen = np.where(rng.random(len(item)) < misleading[item], decoy[item], truth[item])
    guess = rng.integers(n_classes, size=len(item))
    label = np.where(rng.random(len(item)) < attention[worker], seen, guess)

    centres = rng.normal(size=(n_classes, n_features)).astype(np.float32) * (8 / n_features) ** 0.5
    features = rng.standard_normal((n_items, n_features), np.float32)
    features += centres[truth] * (1 - misleading[:, None]).astype(np.float32)
    features += centres[decoy] * misleading[:, None].astype(np.float32)

    items = [f"item{number}" for number in range(n_items)]
    workers = [f"worker{number}" for number in range(n_workers)]
    classes = [f"class{number}" for number in range(n_classes)]
    votes = votes_from_codes(item, worker, label, items, workers, classes)
    return SimulatedJob(votes, features, truth)


def _distinct_workers(rng: np.random.Generator, n_items: int, n_workers: int, count: int) -> Ints:
    """For each item, `count` different workers (N, count), drawn by their loads."""
    if count > n_workers:
        raise ValueError(f"{count} votes on an item need n_workers of at least {count}")
    # LabelMe's least busy worker has 3 votes, where the mean is 43.
    load = 3 + rng.exponential(40, n_workers)
    chosen = np.empty((n_items, count), np.int64)
    for turn in range(count):
        waiting = np.arange(n_items)
        while len(waiting):
            drawn = rng.choice(n_workers, len(waiting), p=load / load.sum())
            chosen[waiting, turn] = drawn
            has_voted = (chosen[waiting, :turn] == drawn[:, None]).any(axis=1)
            waiting = waiting[has_voted]
    return chosen
