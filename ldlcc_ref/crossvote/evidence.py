"""What an item's votes say of each class, with or without one of them."""

from dataclasses import dataclass

import numpy as np

from ldlcc_ref.checks import Floats, Ints
from ldlcc_ref.fast.threads import row_blocks
from ldlcc_ref.votes import Votes

SMOOTHING = 0.5  # in votes, spread over the classes by their frequency
BLOCK_CELLS = 2**18


@dataclass(frozen=True, eq=False)
class Summary:
    """All that the evidence needs to know about n sets of votes."""

    support: Floats  # (n, Q) the summed skill of the votes for each class
    affinity: Floats  # (n, Q) the votes' `affinities`, each times its skill, summed


@dataclass(frozen=True, eq=False)
class Pairs:
    """Which labels meet on the same item."""

    counts: Ints  # (N, Q) votes for each class
    weight: Floats  # (N,) of each pair of an item's votes, so that every vote counts once
    together: Floats  # (Q, Q) over all items


def count_pairs(votes: Votes) -> Pairs:
    counts = votes.counts()
    weight = 1 / np.maximum(counts.sum(axis=1) - 1, 1)
    weighted = counts * weight[:, None]
    return Pairs(counts, weight, weighted.T @ counts - np.diag(weighted.sum(axis=0)))


def affinities(pairs: Pairs, prior: Floats, item: Ints, label: Ints) -> Floats:
    """log P(another vote is c | one is `label`) / prior_c, on all items but `item`. (n, Q)."""
    others = pairs.counts[item]
    others[np.arange(len(item)), label] -= 1
    own_pairs = others * (pairs.counts[item, label] * pairs.weight[item])[:, None]
    met = np.maximum(pairs.together[label] - own_pairs, 0) + prior
    return np.log(met / met.sum(axis=1, keepdims=True) / prior)


def summarize(votes: Votes, pairs: Pairs, prior: Floats, skill: Floats) -> Summary:
    """Every item's votes, weighted by `skill` (V,). (N, Q) each."""
    shape = pairs.counts.shape
    cell = votes.item.astype(np.intp) * votes.n_classes + votes.label
    support = np.asarray(np.bincount(cell, skill, pairs.counts.size), float).reshape(shape)
    affinity = np.zeros(shape)
    items, labels = np.nonzero(pairs.counts)
    for rows in row_blocks(len(items), 1 + BLOCK_CELLS // votes.n_classes):
        item, label = items[rows], labels[rows]
        terms = support[item, label][:, None] * affinities(pairs, prior, item, label)
        firsts = np.flatnonzero(np.diff(item, prepend=-1))
        affinity[item[firsts]] += np.add.reduceat(terms, firsts)
    return Summary(support, affinity)


def hide(
    summary: Summary, pairs: Pairs, prior: Floats, item: Ints, label: Ints, skill: Floats
) -> Summary:
    """For each of n votes, the summary of the other votes on its item. (n, Q) each."""
    support = summary.support[item]
    support[np.arange(len(item)), label] -= skill
    own = skill[:, None] * affinities(pairs, prior, item, label)
    return Summary(np.maximum(support, 0), summary.affinity[item] - own)


def evidence(summary: Summary, prior: Floats, predicted: Floats | None) -> Floats:
    """The terms for each class: its frequency, its support, its affinity to the votes, and what the
    features `predicted` (n, Q), if any. (3 or 4, n, Q)."""
    terms = [
        np.broadcast_to(np.log(prior), summary.support.shape),
        np.log(summary.support + SMOOTHING * prior),
        summary.affinity / (summary.support.sum(axis=1, keepdims=True) + SMOOTHING),
    ]
    return np.stack(terms if predicted is None else [*terms, predicted])
