"""Whether workers agree more than chance would have them, as a crowd and one by one."""

from typing import NamedTuple

import numpy as np

from ldlcc_ref.crossvote import constants
from ldlcc_ref.crossvote.ballots import Cells, sums
from ldlcc_ref.crossvote.skill import CrowdFit
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.votes import Votes


class Standing(NamedTuple):
    """What the other votes on their items show of the workers."""

    beyond_chance: bool  # the crowd agrees more than guessers would, or one of its workers does
    all_guess: bool  # it does not, though there are votes enough to show it
    guessing: Mask  # (R,)
    worse: Mask  # (R,) than guessing
    unjudged: Mask  # (R,) they show nothing, as for one who only settles disputes


def agreeing_votes(cells: Cells) -> tuple[Floats, Floats]:
    """For each class (Q,): its votes on items with two or more, and how many are agreed with.

    A vote is agreed with by the share of its item's other votes that have the same label.
    """
    count = np.bincount(cells.of_vote)
    others = np.bincount(cells.item, count)[cells.item] - 1
    shared = sums(cells.label, count * (others > 0), cells.shape[1])
    agreed = sums(cells.label, count * (count - 1) / np.maximum(others, 1), cells.shape[1])
    return shared, agreed


def crowd_kappa(cells: Cells) -> tuple[float, float]:
    """Fleiss' kappa, and its standard error if all votes were guesses. NaN if it is undefined."""
    shared, agreed = agreeing_votes(cells)
    if np.count_nonzero(shared) < 2:
        return np.nan, np.nan
    frequency = shared / shared.sum()
    chance = frequency @ frequency
    sizes = np.bincount(cells.item[cells.of_vote])
    pairs = np.sum(2 * sizes[sizes > 1] / (sizes[sizes > 1] - 1))
    variance = pairs * abs(chance + chance**2 - 2 * np.sum(frequency**3))
    room = shared.sum() * (1 - chance)
    return (agreed.sum() - shared.sum() * chance) / room, np.sqrt(variance) / room


def chance_right(fit: CrowdFit, gold: Ints) -> tuple[Floats, Floats]:
    """The chance (V,) that each vote is right, by Eq. 2: with the vote itself, and without it."""
    cells, lift = fit.ballots.cells, fit.ballots.lift
    chance, _ = cells.posterior(fit.crowd.prior, cells.sum(lift))
    truth = gold[cells.item]
    right = np.where(truth >= 0, cells.label == truth, chance)[cells.of_vote]
    return right, right / (right + (1 - right) * np.exp(lift))


def information(worker: Ints, right: Floats, n_workers: int) -> Floats:
    """How many gold labels (R,) would say as much of each worker's accuracy as some votes (n,).

    That is their number, less what is lost by knowing only the chance that each is `right`.
    """
    n_votes = np.bincount(worker, minlength=n_workers)
    mean = (np.bincount(worker, right, n_workers) + 0.5) / (n_votes + 1)
    doubt = np.bincount(worker, right * (1 - right), n_workers)
    return np.maximum(n_votes - doubt / (mean * (1 - mean)), 0)


def standing(fit: CrowdFit, gold: Ints) -> Standing:
    """The workers' standing. A guess is right as often as its label is the class."""
    cast = fit.crowd.cast[:-1]
    worker = fit.ballots.worker[fit.checked]
    right, by_others = chance_right(fit, gold)
    by_chance = fit.crowd.prior[fit.ballots.label[fit.checked]]
    excess = by_others[fit.checked] - by_chance

    def per_worker(values: Floats) -> Floats:
        return sums(worker, values, len(cast))

    z = per_worker(excess) / np.sqrt(per_worker(excess**2) + 1)
    worse = z < -constants.BEYOND_CHANCE
    log_odds_of_skill = per_worker(np.log1p(constants.MODEST_SKILL * excess / by_chance))
    guessing = (log_odds_of_skill < -np.log(constants.GUESSING_ODDS)) & (z < 2) & ~worse
    needed = np.minimum(constants.LEAST_INFORMATION * cast, constants.JUDGED_VOTES)
    too_little = information(worker, right[fit.checked], len(cast)) < needed
    unjudged = too_little & (cast >= constants.JUDGED_VOTES)

    kappa, error = crowd_kappa(fit.ballots.cells)
    beyond_chance = max(z.max(), kappa / error) > constants.BEYOND_CHANCE
    all_guess = not beyond_chance and abs(kappa) + 2 * error < constants.LEAST_KAPPA
    return Standing(beyond_chance, all_guess, guessing, worse, unjudged)


def constant_workers(votes: Votes) -> Mask:
    """Those (R,) who only ever gave one label, more often than its frequency can explain."""
    answers = Cells(votes.worker, votes.label, (votes.n_workers, votes.n_classes))
    given = np.bincount(answers.of_vote)
    frequency = sums(answers.label, given) / len(votes)
    is_only = np.bincount(answers.item)[answers.item] == 1
    is_habit = frequency[answers.label] ** given < constants.NO_COINCIDENCE
    return sums(answers.item, is_only & is_habit, votes.n_workers) > 0
