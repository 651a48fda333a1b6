"""Eq. 4: the duel that decides whether an item's votes are read by Bayes or by their shares."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ldlcc_ref.crossvote import constants
from ldlcc_ref.crossvote.agreement import Standing
from ldlcc_ref.crossvote.regression import Prior, fit_terms, softmax
from ldlcc_ref.crossvote.skill import CrowdFit, fit_crowd
from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.paper.labels import label_entries
from ldlcc_ref.votes import Votes


class Duel(NamedTuple):
    """What hidden votes say of the workers' erring independently."""

    in_favour: float  # the nats that the shares lose
    against: float  # those that Bayes loses, for lack of the shares or of confusions
    reach: float  # from 0 to 1: how far the items have votes enough to show dependence

    def trust(self) -> float:
        doubt = constants.SUSPICION * (self.against + 1)
        return self.reach * self.in_favour**2 / (self.in_favour**2 + doubt**2)


def duel(votes: Votes, fit: CrowdFit, workers: Standing, rng: np.random.Generator) -> Duel:
    """The result of predicting hidden votes from the rest of their items, by each reading."""
    n_others = np.bincount(votes.item)[votes.item] - 1
    # Skills that were fitted to mere guessers would win with noise.
    if not workers.beyond_chance or n_others.max() < 2:
        return Duel(0.0, 0.0, 0.0)
    if votes.n_classes > constants.FEW_CLASSES:
        fit = fit_crowd(_with_merged_classes(votes), np.full(votes.n_items, -1))
    crowd, ballots = fit.crowd, fit.ballots
    hidden = ballots.sample(n_others > 0, rng)
    label = ballots.label[hidden]
    skill, guess = _by_other_votes(fit, hidden)

    shares = ballots.rest(hidden, ballots.skill) + constants.SMOOTHING * crowd.frequency
    shares /= shares.sum(axis=1, keepdims=True)
    bayes = softmax(ballots.rest(hidden, ballots.lift) + np.log(crowd.prior))
    # Bayes may also take all workers as alike, or noise in their records would count against it.
    mean_lift = np.log1p(crowd.mean_skill / (1 - crowd.mean_skill) / crowd.frequency)
    alike = softmax(ballots.rest(hidden, mean_lift[ballots.label]) + np.log(crowd.prior))

    def least_loss(*readings: Floats) -> float:
        terms = [np.log(skill * reading + guess) for reading in readings]
        terms += [np.log(guess), np.broadcast_to(np.log(crowd.frequency), guess.shape)]
        is_reading = np.arange(len(terms)) < len(readings)
        lowest = np.where(is_reading, 0, -np.inf)  # no reading may count against itself
        prior = Prior(is_reading / len(readings), np.ones(len(terms)), lowest)
        return fit_terms(terms, label, prior)[1]

    with_all = least_loss(bayes, alike, shares)
    by_shares = -np.log(label_entries(skill * shares + guess, label)).sum()
    by_bayes = least_loss(bayes, alike)
    return Duel(
        in_favour=max(by_shares - with_all, 0),
        against=max(by_bayes - with_all, 0) + _confusion(bayes, skill * bayes + guess, label),
        reach=float(np.mean(1 - 1 / n_others[hidden] ** 2)),
    )


def _confusion(posterior: Floats, predicted: Floats, label: Ints) -> float:
    """About the nats, beyond luck, that knowing which wrong labels each class gets would gain.

    `posterior` (n, Q) is that of the class, and `predicted` (n, Q) that of the hidden `label`.
    """
    same = np.eye(posterior.shape[1])
    observed = posterior.T @ same[label] * (1 - same)
    expected = posterior.T @ predicted * (1 - same)
    expected *= (observed.sum(axis=1) / expected.sum(axis=1))[:, None]
    variance = (posterior**2).T @ (predicted * (1 - predicted)) + 1
    return max(
        np.sum((observed - expected) ** 2 / variance) / 2 - constants.LUCKY_NATS * same.size, 0
    )


def _by_other_votes(fit: CrowdFit, hidden: Ints) -> tuple[Floats, Floats]:
    """The skill (n, 1) and the guesses (n, Q) of each `hidden` vote's worker, without that vote."""
    crowd = fit.crowd
    worker = fit.ballots.worker[hidden, None]
    known = fit.known[hidden, None]
    classes = np.arange(len(crowd.prior))
    own_guess = (1 - known) * (classes == fit.ballots.label[hidden, None])
    guessed = crowd.guesses_of(worker, classes) - own_guess
    return crowd.skill_and_guess(
        crowd.cast[worker] - 1, crowd.known[worker] - known, guessed, classes
    )


def _with_merged_classes(votes: Votes) -> Votes:
    """The votes in FEW_CLASSES classes, for which Eq. 1 holds with the same skills."""
    commonest_first = np.argsort(-np.bincount(votes.label), kind="stable")
    merged = commonest_first.argsort() % constants.FEW_CLASSES
    return replace(votes, label=merged[votes.label], classes=votes.classes[: constants.FEW_CLASSES])
