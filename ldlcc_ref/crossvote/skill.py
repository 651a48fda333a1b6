"""Eq. 1: a worker knows the class with probability `skill`, and otherwise guesses by habit.

This is the model of MACE (Hovy et al. 2013), fitted by expectation-maximisation. It serves both
cross-vote and the worker table.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ldlcc_ref.crossvote import constants
from ldlcc_ref.crossvote.ballots import Ballots, Cells, cells_of, sums
from ldlcc_ref.paper.checks import Floats, Ints, Mask, Progress, no_progress
from ldlcc_ref.votes import Votes


@dataclass(frozen=True, eq=False)
class Crowd:
    """Each worker's record on checked votes. The last of the R + 1 workers is one never seen."""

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
        nearest = self.answers[:-1].searchsorted(wanted)
        return self.guessed[nearest] * (self.answers[nearest] == wanted)

    def by_record(self, worker: Ints, label: Ints) -> tuple[Floats, Floats]:
        """`skill_and_guess` for new votes."""
        guessed = self.guesses_of(worker, label)
        return self.skill_and_guess(self.cast[worker], self.known[worker], guessed, label)

    def skill_and_guess(
        self, cast: Floats, known: Floats, guessed: Floats, label: Ints
    ) -> tuple[Floats, Floats]:
        """The chances of knowing the class and of guessing `label`, given such a record."""
        made_up = constants.WORKER_VOTES
        skill = (known + made_up * self.mean_skill) / (cast + made_up)
        made_up = len(self.prior) ** 2  # a habit over many classes needs many guesses to show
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
    cells = cells_of(votes)
    answers = Cells(votes.worker, votes.label, (votes.n_workers, votes.n_classes))
    is_open = (np.bincount(votes.item, minlength=votes.n_items) > 1) & (gold < 0)
    checked = (is_open | (gold >= 0))[votes.item]
    uses = np.bincount(votes.label, minlength=votes.n_classes) + 1
    given = answers.sum(checked)
    cast = sums(answers.item, given, votes.n_workers + 1)
    keys = answers.item * votes.n_classes + answers.label
    crowd = Crowd(uses / uses.sum(), uses / uses.sum(), cast, np.zeros(len(cast)), keys, given)

    crowd, known = _expect_and_maximise(crowd, cells, answers, is_open, gold, progress)
    worker, label = votes.worker.astype(np.intp), votes.label.astype(np.intp)  # quicker indices
    guessed = crowd.guessed[answers.of_vote] - (checked - known)
    skill, guess = crowd.skill_and_guess(
        cast[worker] - checked, crowd.known[worker] - known, guessed, label
    )
    ballots = Ballots(cells, votes.item, worker, label, skill, np.log1p(skill / guess))
    return CrowdFit(crowd, ballots, checked, known)


def _expect_and_maximise(
    start: Crowd, cells: Cells, answers: Cells, is_open: Mask, gold: Ints, progress: Progress
) -> tuple[Crowd, Floats]:
    """The crowd, and the chance (V,) that each vote was known. At the `start`, none was.

    The class of an item that `is_open` (N,) is inferred from its votes.
    """
    worker, label = answers.item, answers.label
    open_cell = is_open[cells.item]
    gold_cell = cells.label == gold[cells.item]

    def credited(known: Floats) -> Crowd:
        by_worker = sums(worker, known, len(start.cast))
        return replace(start, known=by_worker, guessed=start.guessed - known)

    support = cells.sum(_variety(start, answers)[answers.of_vote])
    right = open_cell * support / np.bincount(cells.item, support)[cells.item] + gold_cell
    hits = answers.sum(right[cells.of_vote])
    seen = np.bincount(cells.label, right, len(start.prior)) + 1
    assumed = constants.ASSUMED_SKILL
    known_if_right = assumed / (assumed + (1 - assumed) * start.frequency[label])
    for done in range(constants.ROUNDS):
        progress("worker skill", done, constants.ROUNDS)
        known_before = hits * known_if_right
        for _ in range(constants.STEPS_PER_ROUND):
            crowd = credited(hits * known_if_right)
            skill, guess = crowd.skill_and_guess(
                crowd.cast[worker], crowd.known[worker], crowd.guessed, label
            )
            known_if_right = skill / (skill + guess)

        prior = seen / seen.sum()
        chance, factor = cells.posterior(prior, cells.sum(np.log1p(skill / guess)[answers.of_vote]))
        factor *= is_open
        right = open_cell * chance + gold_cell
        # The classes without votes on an item have their share of it too.
        seen = prior * (factor.sum() - np.bincount(cells.label, factor[cells.item], len(prior)))
        seen += np.bincount(cells.label, right, len(prior)) + 1
        hits = answers.sum(right[cells.of_vote])
        shift = np.abs(hits * known_if_right - known_before).sum()
        if shift <= constants.SETTLED * start.cast.sum():
            break
    progress("worker skill", constants.ROUNDS, constants.ROUNDS)
    crowd = replace(credited(hits * known_if_right), prior=seen / seen.sum())
    return crowd, right[cells.of_vote] * known_if_right[answers.of_vote]


def _variety(start: Crowd, answers: Cells) -> Floats:
    """How far the answers (A,) of each one's worker vary, as a share of how far anyone's do.

    At first a worker counts by this, or constant ones could capture the fit.
    """
    made_up = constants.WORKER_VOTES
    habit = start.guessed + made_up * start.frequency[answers.label]
    habit /= start.cast[answers.item] + made_up
    differ = 1 - np.bincount(answers.item, habit**2)[answers.item]
    return np.clip(differ / (1 - start.frequency @ start.frequency + 1e-12), 1e-6, 1)
