"""Whether workers agree more than chance would have them, as a crowd and one by one."""

from typing import NamedTuple

import numpy as np

from ldlcc_ref.crossvote import constants
from ldlcc_ref.crossvote.skill import CrowdFit
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.votes import Votes, tally


def agreeing_votes(votes: Votes) -> tuple[Floats, Floats]:
    """For each class (Q,): its votes on items with two or more, and how many are agreed with.

    A vote is agreed with by the share of its item's other votes that have the same label.
    """
    cells = tally(votes)
    others = np.bincount(votes.item)[cells.item] - 1
    shared = cells.count * (others > 0)
    agreed = shared * (cells.count - 1) / np.maximum(others, 1)
    return (
        np.bincount(cells.label, shared, votes.n_classes),
        np.bincount(cells.label, agreed, votes.n_classes),
    )


def crowd_kappa(votes: Votes) -> tuple[float, float]:
    """Fleiss' kappa, and its standard error if all votes were guesses."""
    shared, agreed = agreeing_votes(votes)
    if np.count_nonzero(shared) < 2:
        return 0.0, np.inf
    frequency = shared / shared.sum()
    chance = frequency @ frequency
    sizes = np.bincount(votes.item)
    sizes = sizes[sizes > 1]
    variance = (chance + chance**2 - 2 * np.sum(frequency**3)) * np.sum(2 * sizes / (sizes - 1))
    room = shared.sum() * (1 - chance)
    return (agreed.sum() - shared.sum() * chance) / room, np.sqrt(max(variance, 0)) / room


def chance_right(fit: CrowdFit, gold: Ints) -> tuple[Floats, Floats]:
    """The chance (V,) that each vote is right, by Eq. 2: with the vote itself, and without it."""
    ballots = fit.ballots
    cells = ballots.cells
    right = cells.posterior(fit.crowd.prior, cells.sum(ballots.lift))[0][cells.of_vote]
    truth = gold[ballots.item]
    right = np.where(truth >= 0, ballots.label == truth, right)
    return right, right / (right + (1 - right) * np.exp(ballots.lift))


class Standing(NamedTuple):
    """Which workers (R,) the other votes show to be..."""

    better: Mask  # than guessing,
    guessing: Mask
    worse: Mask


def standing(fit: CrowdFit, gold: Ints) -> Standing:
    """Each worker's standing. A guess is right as often as its label is the class by chance."""
    ballots = fit.ballots
    n_workers = len(fit.crowd.cast) - 1

    def per_worker(values: Floats) -> Floats:
        return np.bincount(ballots.worker, values * fit.checked, n_workers)

    _, by_others = chance_right(fit, gold)
    by_chance = fit.crowd.prior[ballots.label]
    excess = by_others - by_chance
    z = per_worker(excess) / np.sqrt(per_worker(excess**2) + 1)
    # The log of how much likelier the votes are if the worker knows some items than if none.
    if_skilled = per_worker(np.log1p(constants.MODEST_SKILL * excess / by_chance))
    worse = z < -constants.BEYOND_CHANCE
    guessing = (if_skilled < -np.log(constants.GUESSING_ODDS)) & (z < 2) & ~worse
    return Standing(z > constants.BEYOND_CHANCE, guessing, worse)


def constant_workers(votes: Votes) -> Mask:
    """Those (R,) who only ever gave one label, more often than its frequency can explain."""
    cast = np.bincount(votes.worker, minlength=votes.n_workers)
    last_label = np.zeros(votes.n_workers, np.intp)
    last_label[votes.worker] = votes.label
    varied = np.bincount(votes.worker, votes.label != last_label[votes.worker], votes.n_workers) > 0
    frequency = np.bincount(votes.label) / len(votes)
    return ~varied & (frequency[last_label] ** cast < constants.NO_COINCIDENCE)
