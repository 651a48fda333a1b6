"""Eq. 1: a worker knows the class with probability `skill`, and otherwise guesses by habit.

This is the model of MACE (Hovy et al. 2013), fitted by expectation-maximisation. It serves both
cross-vote and the worker table.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ldlcc_ref.crossvote import constants
from ldlcc_ref.crossvote.ballots import Ballots, Cells
from ldlcc_ref.paper.checks import Floats, Ints, Mask, Progress, no_progress
from ldlcc_ref.votes import Votes


@dataclass(frozen=True, eq=False)
class Crowd:
    """Each worker's record on checked votes. The last of R + 1 workers is one never seen."""

    frequency: Floats  # (Q,) of the labels
    prior: Floats  # (Q,) of the classes
    cast: Floats  # (R + 1,) votes
    known: Floats  # (R + 1,) how many of them were known, and not guessed
    answers: Ints  # (A,) sorted: worker * Q + label, for each label that a worker gave
    guessed: Floats  # (A,) how many of those votes were guessed

    @cached_property
    def mean_skill(self) -> float:
        made_up = constants.CROWD_VOTES
        return (self.known.sum() + made_up * constants.ASSUMED_SKILL) / (self.cast.sum() + made_up)

    def guesses_of(self, worker: Ints, label: Ints) -> Floats:
        """How often each `worker` guessed that `label`."""
        wanted = worker * np.int64(len(self.prior)) + label
        nearest = np.minimum(self.answers.searchsorted(wanted), len(self.answers) - 1)
        return self.guessed[nearest] * (self.answers[nearest] == wanted)

    def skill_and_guess(
        self, cast: Floats, known: Floats, guessed: Floats, label: Ints
    ) -> tuple[Floats, Floats]:
        """The chances of knowing the class and of guessing `label`, for workers with this record."""
        made_up = constants.WORKER_VOTES
        skill = (known + made_up * self.mean_skill) / (cast + made_up)
        made_up = constants.HABIT_VOTES * len(self.prior) ** 2
        habit = (guessed + made_up * self.frequency[label]) / (cast - known + made_up)
        return skill, (1 - skill) * habit


@dataclass(frozen=True, eq=False)
class CrowdFit:
    crowd: Crowd
    ballots: Ballots  # each vote is worth what its worker's other votes show
    checked: Mask  # (V,) the vote's item has another vote, or gold
    known: Floats  # (V,) the chance that a checked vote was known


def fit_crowd(votes: Votes, gold: Ints, progress: Progress = no_progress) -> CrowdFit:
    """The workers' records, and each vote's worth. `gold` (N,) is a random sample, -1 elsewhere.

    Workers are judged on checked votes alone: elsewhere, a rare class looks like a slip.
    """
    cells = Cells(votes.item, votes.label, (votes.n_items, votes.n_classes))
    is_shared = np.bincount(votes.item, minlength=votes.n_items) > 1
    checked = (is_shared | (gold >= 0))[votes.item]
    answers = Cells(votes.worker, votes.label, (votes.n_workers, votes.n_classes))
    crowd, known = _expect_and_maximise(votes, cells, answers, checked, gold, progress)

    skill, guess = crowd.skill_and_guess(
        cast=crowd.cast[votes.worker] - checked,
        known=crowd.known[votes.worker] - known,
        guessed=crowd.guessed[answers.of_vote] - (checked - known),
        label=votes.label,
    )
    ballots = Ballots(cells, votes.item, votes.worker, votes.label, skill, np.log1p(skill / guess))
    return CrowdFit(crowd, ballots, checked, known)


def _expect_and_maximise(
    votes: Votes, cells: Cells, answers: Cells, checked: Mask, gold: Ints, progress: Progress
) -> tuple[Crowd, Floats]:
    """The crowd, and the chance (V,) that each vote was known. `answers` are workers by labels."""
    worker = answers.item
    given = answers.sum(checked)
    frequency = (np.bincount(votes.label, minlength=votes.n_classes) + 1.0) / (
        len(votes) + votes.n_classes
    )
    cast = np.bincount(worker, given, votes.n_workers + 1)
    keys = worker * votes.n_classes + answers.label
    crowd = Crowd(frequency, frequency, cast, np.zeros(len(cast)), keys, given)

    # At first a worker counts as far as their answers vary, or constant ones could capture the fit.
    support = cells.sum(_variety(crowd, answers)[votes.worker])
    right = support / np.bincount(cells.item, support)[cells.item]
    assumed = constants.ASSUMED_SKILL
    known_if_right = assumed / (assumed + (1 - assumed) * frequency[answers.label])

    is_open = (np.bincount(votes.item, minlength=votes.n_items) > 1) & (gold < 0)
    open_cell = is_open[cells.item]
    gold_cell = cells.label == gold[cells.item]
    gold_counts = np.bincount(gold[gold >= 0], minlength=votes.n_classes)
    prior = frequency
    hits = np.full(len(given), np.inf)
    factor = np.zeros(votes.n_items)
    for done in range(1, constants.ROUNDS + 1):
        right = right * open_cell + gold_cell
        hits, hits_before = answers.sum(right[cells.of_vote]), hits
        for _ in range(constants.STEPS_PER_ROUND):
            credited = known_if_right
            known = hits * credited
            crowd = replace(
                crowd, known=np.bincount(worker, known, len(cast)), guessed=given - known
            )
            skill, guess = crowd.skill_and_guess(
                cast[worker], crowd.known[worker], crowd.guessed, answers.label
            )
            known_if_right = skill / (skill + guess)
        excess = (right - factor[cells.item] * prior[cells.label]) * open_cell
        seen = np.bincount(cells.label, excess, votes.n_classes) + prior * (factor @ is_open)
        prior = (seen + gold_counts + 1) / (seen + gold_counts + 1).sum()
        if (
            done == constants.ROUNDS
            or np.abs(hits - hits_before).sum() <= constants.SETTLED * cast.sum()
        ):
            break
        progress("worker skill", done, constants.ROUNDS)
        right, factor = cells.posterior(prior, cells.sum(np.log1p(skill / guess)[answers.of_vote]))
    progress("worker skill", constants.ROUNDS, constants.ROUNDS)
    return replace(crowd, prior=prior), right[cells.of_vote] * credited[answers.of_vote]


def _variety(crowd: Crowd, answers: Cells) -> Floats:
    """How often two of a worker's votes differ (R,), over how often two of anyone's do."""
    made_up = constants.WORKER_VOTES
    habit = (crowd.guessed + made_up * crowd.frequency[answers.label]) / (
        crowd.cast[answers.item] + made_up
    )
    differ = 1 - np.bincount(answers.item, habit**2, answers.shape[0])
    return np.clip(differ / (1 - crowd.frequency @ crowd.frequency + 1e-12), 1e-6, 1)
