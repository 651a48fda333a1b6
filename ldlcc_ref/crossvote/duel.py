"""Eq. 2 to 5: two readings of an item's votes, and the duel that decides how they are mixed."""

from dataclasses import replace

import numpy as np

from ldlcc_ref.crossvote import constants
from ldlcc_ref.crossvote.regression import Prior, fit_terms, softmax
from ldlcc_ref.crossvote.skill import CrowdFit, fit_crowd
from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.votes import Votes


def duel(votes: Votes, fit: CrowdFit, rng: np.random.Generator) -> tuple[float, float]:
    """The nats that are lost on hidden votes without the Bayes reading, and without the shares."""
    if votes.n_classes > constants.DUEL_CLASSES:
        fit = fit_crowd(_with_merged_classes(votes), np.full(votes.n_items, -1))
    crowd = fit.crowd
    hidden, support, evidence = fit.ballots.hide(np.bincount(votes.item)[votes.item] > 1, rng)
    label = fit.ballots.label[hidden]
    skill, guess = _by_other_votes(fit, hidden)

    support += constants.SMOOTHING * crowd.frequency
    by_bayes = np.log(skill * softmax(evidence + np.log(crowd.prior)) + guess)
    by_shares = np.log(skill * support / support.sum(axis=1, keepdims=True) + guess)
    habits = [np.log(guess), np.broadcast_to(np.log(crowd.frequency), guess.shape)]

    def least_loss(*readings: Floats) -> float:
        is_reading = np.arange(len(readings) + len(habits)) < len(readings)
        prior = Prior(
            centre=is_reading / len(readings),
            deviation=np.ones(len(is_reading)),
            lowest=np.where(is_reading, 0, -np.inf),  # no reading may count against itself
        )
        return fit_terms([*readings, *habits], label, prior)[1]

    with_both = least_loss(by_bayes, by_shares)
    return max(least_loss(by_shares) - with_both, 0), max(least_loss(by_bayes) - with_both, 0)


def trust_from(for_independence: float, against: float) -> float:
    """Eq. 4: how far the workers are trusted to err independently, from 0 to 1."""
    return for_independence**2 / (for_independence**2 + (constants.SUSPICION * against + 1) ** 2)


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
    """The votes in DUEL_CLASSES classes, for which Eq. 1 holds with the same skills."""
    commonest_first = np.argsort(-np.bincount(votes.label), kind="stable")
    merged = commonest_first.argsort() % constants.DUEL_CLASSES
    return replace(
        votes, label=merged[votes.label], classes=votes.classes[: constants.DUEL_CLASSES]
    )
