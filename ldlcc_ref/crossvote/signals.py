"""The three signals that are blended into a distribution. None of them uses gold."""

from dataclasses import dataclass

import numpy as np

from ldlcc_ref.aggregators.rows import normalize_rows
from ldlcc_ref.checks import Floats, Ints, Mask, Progress
from ldlcc_ref.crossvote.evidence import (
    BLOCK_CELLS,
    Pairs,
    Summary,
    count_pairs,
    evidence,
    hide,
    summarize,
)
from ldlcc_ref.crossvote.hidden import HiddenVotes, fit_evidence_weights, hidden_losses
from ldlcc_ref.crossvote.ridge import predict_unseen
from ldlcc_ref.crossvote.skill import Skills, judge_workers
from ldlcc_ref.fast.threads import row_blocks
from ldlcc_ref.features import standardize
from ldlcc_ref.votes import Votes

HIDDEN_CELLS = 2**20  # votes times classes in the sample of hidden votes
MIN_HIDDEN_VOTES = 2000
RECALL_SHRINKAGE = 20.0  # in votes
_TINY = 1e-300


@dataclass(frozen=True, eq=False)
class HiddenTest:
    """Mean log loss on the hidden votes, in nats."""

    model: float
    vote_shares: float  # of the item's other votes
    frequencies: float  # of the classes over the whole job
    converged: bool


@dataclass(frozen=True, eq=False)
class Signals:
    next_vote: Floats  # (N, Q) scores of what one more careful worker would say
    independent: Floats  # (N, Q) damped log posterior if workers err independently
    missed: Floats  # (Q,) -log of how often workers recognise each class
    test: HiddenTest


def compute_signals(
    votes: Votes, X: Floats | None, has_features: Mask, seed: int, progress: Progress
) -> Signals:
    """X holds the rows of the items in `has_features` (N,), unscaled."""
    rng = np.random.default_rng(seed)
    prior = (np.bincount(votes.label, minlength=votes.n_classes) + 1) / (
        len(votes) + votes.n_classes
    )
    skills, truth = judge_workers(votes, prior, progress)
    pairs = count_pairs(votes)
    predicted = None if X is None else from_features(X, has_features, pairs.counts, rng, progress)
    progress("hidden votes", 0, 1)
    scores, test = next_vote(votes, pairs, prior, skills, predicted, has_features, rng)
    progress("hidden votes", 1, 1)
    return Signals(scores, damped_log(truth), -np.log(recall(truth, pairs.counts)), test)


def from_features(
    X: Floats, has_features: Mask, counts: Ints, rng: np.random.Generator, progress: Progress
) -> Floats:
    """Each item's centred vote shares as other items' votes predict them; else 0. (N, Q)."""
    shares = normalize_rows(counts[has_features])
    voted = counts[has_features].sum(axis=1) > 0
    shares -= shares[voted].mean(axis=0)
    predicted = np.zeros(counts.shape)
    predicted[has_features] = predict_unseen(standardize(X), shares, voted, rng, progress)
    return predicted


def next_vote(
    votes: Votes,
    pairs: Pairs,
    prior: Floats,
    skills: Skills,
    predicted: Floats | None,
    has_features: Mask,
    rng: np.random.Generator,
) -> tuple[Floats, HiddenTest]:
    """Weigh the evidence on hidden votes, then score (N, Q) each item from all of its votes.

    Items with features and items without get separate weights.
    """
    summary = summarize(votes, pairs, prior, skills.skill)
    size = max(HIDDEN_CELLS // votes.n_classes, MIN_HIDDEN_VOTES)
    scores = np.empty(pairs.counts.shape)
    losses, converged = np.zeros(3), True
    for group, extra in ((~has_features, None), (has_features, predicted)):
        if not group.any():
            continue
        in_group = np.flatnonzero(group[votes.item])
        chosen = in_group if len(in_group) else np.arange(len(votes))
        if len(chosen) > size:
            chosen = np.sort(rng.choice(chosen, size, replace=False))
        item, label = votes.item[chosen], votes.label[chosen]
        own = Skills(skills.skill[chosen], skills.habit[chosen])
        rest = hide(summary, pairs, prior, item, label, own.skill)
        hidden = HiddenVotes(evidence(rest, prior, _rows(extra, item)), label, own)
        weights, success = fit_evidence_weights(hidden)
        converged &= success
        shares = (pairs.counts[item, label] - 1 + prior[label]) / pairs.counts[item].sum(axis=1)
        by_vote = hidden_losses(weights, hidden)[0], -np.log(shares), -np.log(prior[label])
        losses += np.mean(by_vote, axis=1) * len(in_group) / len(votes)

        items = np.flatnonzero(group)
        for block in row_blocks(len(items), 1 + BLOCK_CELLS // votes.n_classes):
            rows = items[block]
            whole = Summary(summary.support[rows], summary.affinity[rows])
            scores[rows] = np.tensordot(weights, evidence(whole, prior, _rows(extra, rows)), 1)
    model, vote_shares, frequencies = losses.tolist()
    return scores, HiddenTest(model, vote_shares, frequencies, converged)


def damped_log(truth: Floats) -> Floats:
    """-asinh of each class's log odds against the best. (N, Q).

    Independence makes the odds grow far too fast, since a hard item misleads many workers at once.
    """
    return -np.arcsinh(np.log(truth.max(axis=1, keepdims=True) / np.maximum(truth, _TINY)))


def recall(truth: Floats, counts: Ints) -> Floats:
    """The share of right votes on each class's shared items, shrunk to the overall share. (Q,)."""
    n_votes = counts.sum(axis=1)
    weights = truth * (n_votes > 1)[:, None]
    right, cast = np.einsum("iq,iq->q", weights, counts), n_votes @ weights
    overall = (right.sum() + 1) / (cast.sum() + 2)
    return (right + RECALL_SHRINKAGE * overall) / (cast + RECALL_SHRINKAGE)


def _rows(array: Floats | None, rows: Ints) -> Floats | None:
    return None if array is None else array[rows]
