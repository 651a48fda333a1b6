"""Workers who give the same answers, right or wrong: find them, and count each block once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy

from ldlcc_ref.crossvote import constants
from ldlcc_ref.crossvote.ballots import Cells
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.votes import Votes

_TINY = 1e-9


def find_copies(votes: Votes) -> list[list[int]]:
    """Blocks of workers who agree among themselves far more than skill explains.

    If workers err independently, Cohen's kappa of a pair is the product of their skills, so
    kappa(inside) kappa(outside) = kappa(across)^2 for any block. Good workers keep to that, and
    copies exceed it. Of two groups that are at odds, the tighter one is taken for the copies.
    """
    cast = np.bincount(votes.worker, minlength=votes.n_workers)
    busiest = np.sort(np.argsort(-cast, kind="stable")[: constants.COMPARED_WORKERS])
    pairs = _Pairs(votes, busiest)
    blocks: list[list[int]] = []
    left = np.ones(len(busiest), bool)
    while True:
        members = pairs.tightest_copies(left)
        if members is None:
            return sorted(blocks)
        blocks.append(busiest[members].tolist())
        left &= ~members


class _Kappa(NamedTuple):
    value: Floats  # (G,) for each group
    margin: Floats  # (G,) about twice its error


class _Pairs:
    """For each two of R workers (R, R): items in common, and agreements beyond chance."""

    def __init__(self, votes: Votes, workers: Ints) -> None:
        number = np.full(votes.n_workers, -1, np.int32)
        number[workers] = np.arange(len(workers))
        kept = np.flatnonzero(number[votes.worker] >= 0)
        sizes = np.bincount(votes.item[kept])
        n_pairs = int(sizes @ sizes)
        stride = 1 + max(len(kept) // constants.COMPARED_VOTES, n_pairs // constants.COMPARED_PAIRS)
        is_sampled = np.zeros(len(sizes), bool)
        is_sampled[np.flatnonzero(sizes)[::stride]] = True
        kept = kept[is_sampled[votes.item[kept]]]
        item = votes.item[kept]
        worker = number[votes.worker[kept]]
        label = votes.label[kept]
        root_weight = np.sqrt(_pair_weights(sizes), dtype=np.float32)[item]

        def meetings(place: Ints) -> Floats:
            """The weighted pairs of votes that have the same `place` (V,). (R, R)."""
            shape = place.max() + 1, len(workers)
            table = scipy.sparse.csr_array((root_weight, (place, worker)), shape=shape)
            met = (table.T @ table).toarray()
            np.fill_diagonal(met, 0)
            return met

        self.shared = meetings(item)
        agreed = meetings(Cells(item, label, (votes.n_items, votes.n_classes)).of_vote)
        habits = np.zeros((len(workers), min(votes.n_classes, constants.COMPARED_CLASSES)))
        np.add.at(habits, (worker, label % habits.shape[1]), 1 / np.bincount(worker)[worker])
        by_chance = self.shared * (habits @ habits.T).astype(np.float32)
        self.beyond = agreed - by_chance
        self.possible = np.maximum(self.shared - by_chance, 0)

    def tight_groups(self, among: Mask) -> Mask:
        """The groups (G, R) that grow from single workers by taking in their like.

        Agreement is pooled over a group, so it is found even if no two share many items.
        """
        excess = np.maximum(self.beyond - constants.COPY_KAPPA * self.possible, 0)
        promise = (excess @ among) * among
        most_promising = np.argsort(-promise, kind="stable")[: constants.COPY_SEEDS]
        seeds = (most_promising[:, None] == np.arange(len(among))) & among
        membership = seeds
        for _ in range(constants.GROWTH_ROUNDS):
            kappa = (membership @ self.beyond) / (membership @ self.possible + _TINY)
            kappa = np.clip(kappa, 0, 1) * among
            best = kappa.max(axis=1, keepdims=True)
            membership = np.maximum(seeds, kappa / (best + _TINY)) ** 4
        groups = kappa > constants.NEARLY_AS_CLOSE * best
        return groups & (groups @ self.shared >= constants.COPY_VOTES)

    def kappa(self, first: Mask, second: Mask) -> _Kappa:
        """Pooled over the pairs across two groups (G, R)."""
        beyond = np.sum(first @ self.beyond * second, axis=1)
        possible = np.sum(first @ self.possible * second, axis=1) + _TINY
        pairs = np.sum(first @ self.shared * second, axis=1)
        if first is second:
            pairs *= 2  # within a group, each pair was counted twice
        return _Kappa(beyond / possible, np.sqrt(pairs + 1) / possible)

    def tightest_copies(self, among: Mask) -> Mask | None:
        """Each kappa is taken at the end of its error that speaks against copying."""
        groups = self.tight_groups(among)
        others = among & ~groups
        inside = self.kappa(groups, groups)
        outside = self.kappa(others, others)
        across = self.kappa(groups, others)
        tight = inside.value - 2 * inside.margin  # twice, as a group was picked for its agreement
        rest = outside.value - outside.margin
        between = np.maximum(across.value, 0) + across.margin

        is_tight = (tight > constants.COPY_KAPPA) & (inside.value > outside.value)
        exceeds_skill = tight * rest > constants.COPY_EXCESS * between**2
        # A few experts among workers who merely guess must not be taken for copies.
        rest_is_credible = rest > np.minimum(
            constants.COPY_EXCESS * between, constants.CREDIBLE_KAPPA
        )
        found = is_tight & exceeds_skill & rest_is_credible
        if not found.any():
            return None
        return groups[np.argmax(tight * found)]


def _pair_weights(sizes: Ints) -> Floats:
    """What a pair of votes counts on items with these `sizes` (N,).

    One test question that 50 workers answer has 1,225 pairs, but is still one item. Counted in
    full, it would make copies of all who agree on it.
    """
    pairs = np.maximum(sizes * (sizes - 1), 1)
    shared = pairs[sizes > 1]
    usual = np.quantile(shared, constants.USUAL_SIZE, method="lower") if len(shared) else 1
    return np.minimum(usual / pairs, 1)


def speakers(n_workers: int, blocks: Sequence[Sequence[int]]) -> Ints:
    """For each worker (R,), the first worker of their block. Blocks that overlap are joined."""
    speaker = np.arange(n_workers)
    for block in blocks:
        if not np.iterable(block) or not all(worker in range(n_workers) for worker in block):
            raise ValueError(f"groups must hold lists of worker indices below {n_workers}")
        joined = np.isin(speaker, speaker[np.array(list(block), int)])
        speaker[joined] = speaker[joined].min(initial=n_workers)
    return speaker


def count_once(votes: Votes, speaker: Ints) -> Votes:
    """On each item, a block casts its commonest label as its `speaker`'s (R,); in a tie, each."""
    block_size = np.bincount(speaker)[speaker]
    if block_size.max() == 1 or block_size[votes.worker].max() == 1:
        return votes
    # A turn is an item and a speaker. A cell is a turn and a label that was given in it.
    turn_codes, turn_of_vote = np.unique(
        votes.item * np.int64(len(speaker)) + speaker[votes.worker], return_inverse=True
    )
    cells, count = np.unique(turn_of_vote * votes.n_classes + votes.label, return_counts=True)
    turn, label = np.divmod(cells, votes.n_classes)
    most = np.maximum.reduceat(count, np.flatnonzero(np.diff(turn, prepend=-1)))
    leading = count == most[turn]
    item, worker = np.divmod(turn_codes[turn[leading]], len(speaker))
    return replace(votes, item=item, worker=worker, label=label[leading])
