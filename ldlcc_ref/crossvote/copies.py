"""Workers who give the same answers, right or wrong: find them, and count each block once."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy

from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.votes import Votes

MAX_WORKERS = 1000  # only the busiest are compared
MAX_PAIRS = 50_000_000  # of votes on one item; past it, some of the items are enough
SEEDS = 64  # workers from whom groups are grown at one time
MIN_SHARED = 20  # votes that a member shares with the rest of the block
MIN_KAPPA = 0.6
CREDIBLE_KAPPA = 0.25
MIN_EXCESS = 1.5


def find_copies(votes: Votes) -> list[list[int]]:
    """Blocks of workers who agree among themselves far more than skill explains.

    If workers err independently, Cohen's kappa of a pair is the product of their skills, so
    kappa(inside) kappa(outside) = kappa(across)^2 for any block. Good workers keep to that, and
    copies exceed it. Of two groups that are at odds, the tighter one is taken for the copies.
    """
    cast = np.bincount(votes.worker, minlength=votes.n_workers)
    busiest = np.sort(np.argsort(-cast, kind="stable")[:MAX_WORKERS])
    pairs = _Pairs(votes, busiest)
    blocks, left = [], np.ones(len(busiest), bool)
    while (members := pairs.tightest_copies(left)) is not None:
        blocks.append(busiest[members].tolist())
        left &= ~members
    return sorted(blocks)


class _Pairs:
    """For each two of R workers (R, R): items in common, and agreements beyond chance."""

    def __init__(self, votes: Votes, workers: Ints) -> None:
        number = np.full(votes.n_workers, -1, np.int32)
        number[workers] = np.arange(len(workers))
        kept = number[votes.worker] >= 0
        sizes = np.bincount(votes.item[kept])
        if (stride := 1 + sizes @ sizes // MAX_PAIRS) > 1:
            kept &= np.isin(votes.item, np.flatnonzero(sizes)[::stride])
        item, worker, label = votes.item[kept], number[votes.worker[kept]], votes.label[kept]

        def counted(row: Ints) -> "scipy.sparse.csr_array":
            row = np.unique(row, return_inverse=True)[1]
            shape = row.max() + 1, len(workers)
            return scipy.sparse.csr_array((np.ones(len(row)), (row, worker)), shape=shape)

        by_worker = counted(item), counted(item * np.int64(votes.n_classes) + label)
        self.shared, agreed = ((table.T @ table).toarray() for table in by_worker)
        habits = counted(label).toarray()
        habits /= np.maximum(habits.sum(axis=0), 1)
        np.fill_diagonal(self.shared, 0)
        np.fill_diagonal(agreed, 0)
        by_chance = self.shared * (habits.T @ habits)
        self.beyond, self.possible = agreed - by_chance, self.shared - by_chance

    def tight_groups(self, among: Mask) -> Mask:
        """The groups (G, R) that grow from single workers by taking in their like.

        Agreement is pooled over a group, so it is found even if no two share many items.
        """
        promise = np.maximum(self.beyond - MIN_KAPPA * self.possible, 0) @ among * among
        seeds = np.argsort(-promise, kind="stable")[:SEEDS, None] == np.arange(len(among))
        weights = seeds = seeds & among
        for _ in range(6):
            kappa = np.clip(weights @ self.beyond / (weights @ self.possible + 1e-9), 0, 1) * among
            best = kappa.max(axis=1, keepdims=True)
            weights = np.maximum(seeds, kappa / (best + 1e-9)) ** 4
        groups = kappa > 0.8 * best
        return groups & (groups @ self.shared >= MIN_SHARED)

    def kappa(self, first: Mask, second: Mask) -> tuple[Floats, Floats]:
        """Pooled (G,) over the pairs across two groups (G, R), and about twice its error."""
        beyond, possible, pairs = (
            np.sum(first @ table * second, axis=1)
            for table in (self.beyond, self.possible, self.shared)
        )
        pairs *= 2 if first is second else 1  # within a group, each pair was counted twice
        return beyond / (possible + 1e-9), np.sqrt(pairs + 1) / (possible + 1e-9)

    def tightest_copies(self, among: Mask) -> Mask | None:
        """Each kappa is taken at the end of its error that speaks against copying."""
        groups = self.tight_groups(among)
        others = among & ~groups
        inside, inside_error = self.kappa(groups, groups)
        outside, outside_error = self.kappa(others, others)
        across, across_error = self.kappa(groups, others)
        tight = inside - 2 * inside_error  # twice, since a group was picked for its agreement
        rest, between = outside - outside_error, np.maximum(across, 0) + across_error
        found = (tight > MIN_KAPPA) & (inside > outside) & (tight * rest > MIN_EXCESS * between**2)
        # A few experts among workers who merely guess must not be taken for copies.
        found &= rest > np.minimum(MIN_EXCESS * between, CREDIBLE_KAPPA)
        return groups[np.argmax(tight * found)] if found.any() else None


def speakers(n_workers: int, blocks: Sequence[Sequence[int]]) -> Ints:
    """For each worker (R,), the first worker of their block. Blocks that overlap are joined."""
    speaker = np.arange(n_workers)
    for block in blocks:
        joined = np.isin(speaker, speaker[list(block)])
        speaker[joined] = speaker[joined].min(initial=n_workers)
    return speaker


def count_once(votes: Votes, speaker: Ints) -> Votes:
    """On each item, a block casts its commonest label as its `speaker`'s (R,); in a tie, each."""
    in_block = (np.bincount(speaker)[speaker] > 1)[votes.worker]
    if not in_block.any():
        return votes
    pair = votes.item * np.int64(len(speaker)) + speaker[votes.worker]
    pairs, number = np.unique(pair, return_inverse=True)
    cells, count = np.unique(number * votes.n_classes + votes.label, return_counts=True)
    number, label = np.divmod(cells, votes.n_classes)
    most = np.maximum.reduceat(count, np.flatnonzero(np.diff(number, prepend=-1)))
    leading = count == most[number]
    item, worker = np.divmod(pairs[number[leading]], len(speaker))
    return replace(votes, item=item, worker=worker, label=label[leading])
