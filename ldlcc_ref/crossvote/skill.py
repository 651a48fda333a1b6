"""Eq. 1: a worker knows the class with probability `skill`, and otherwise guesses by `habit`.

This is the model of MACE (Hovy et al. 2013), fitted by expectation-maximisation. Only the classes
that got votes on an item are held, so a round costs the same with any number of classes.
"""

from dataclasses import dataclass

import numpy as np

from ldlcc_ref.checks import Floats, Ints, Progress
from ldlcc_ref.crossvote.ballots import Ballots, by_item
from ldlcc_ref.votes import Votes, item_starts

ROUNDS = 30
# Telling knowledge from a lucky habit is slow, and the votes need not be read again for it.
# Without these steps, workers who always give one answer would pass for experts.
STEPS_PER_ROUND = 4
ASSUMED_SKILL = 0.7
CROWD_SHRINKAGE = 20.0  # votes of assumed skill that are added to the whole crowd's
WORKER_SHRINKAGE = 2.0  # votes of an average worker that are added to each worker's own


@dataclass(frozen=True, eq=False)
class Skills:
    """The last row is for a worker who was never seen."""

    skill: Floats  # (R + 1,)
    guess: Floats  # (R + 1, Q) the chance of guessing each label: (1 - skill) habit
    prior: Floats  # (Q,) how common each class is


def judge_workers(votes: Votes, frequency: Floats, progress: Progress) -> tuple[Skills, Ballots]:
    """The workers' skills, and the votes, each worth what its worker's *other* votes show.

    Workers are judged on shared items alone, those with two votes or more: on the others, a rare
    class cannot be told from a careless worker. `frequency` (Q,) is how often each label is given.
    """
    starts, n_rows = item_starts(votes), votes.n_workers + 1
    shared = (np.diff(starts) > 1)[votes.item]
    answer, answer_worker, answer_label = _pairs(votes.worker, votes.label, votes.n_classes)
    cells = _Cells(votes.item[shared], votes.label[shared], answer[shared], len(answer_label))
    given = np.bincount(answer[shared], minlength=len(answer_label))
    cast = np.bincount(answer_worker, given, n_rows)

    # Each of these has one entry for each answer: a worker, and a label that they gave.
    usual = frequency[answer_label]
    habit = (given + WORKER_SHRINKAGE * usual) / (cast[answer_worker] + WORKER_SHRINKAGE)
    # At first a worker counts as far as their answers vary, or constant ones could capture the fit.
    variety = (1 - np.bincount(answer_worker, habit**2)) / (1 - frequency @ frequency + 1e-12)
    right = cells.shares(variety.clip(1e-6, 1)[answer_worker])
    knew = ASSUMED_SKILL / (ASSUMED_SKILL + (1 - ASSUMED_SKILL) * usual)  # if the label is right
    prior = frequency
    for done in range(ROUNDS):
        hits = cells.answers.T @ right
        for _ in range(STEPS_PER_ROUND):
            known, last_knew = hits * knew, knew
            worker_known = np.bincount(answer_worker, known, n_rows)
            crowd = (known.sum() + CROWD_SHRINKAGE * ASSUMED_SKILL) / (cast.sum() + CROWD_SHRINKAGE)
            counts = worker_known[answer_worker], cast[answer_worker], given - known
            skill, guess = _shrunk(*counts, crowd, usual)
            knew = skill / (skill + guess)
        if done < ROUNDS - 1:
            right, prior = cells.posteriors(np.log1p(skill / guess), prior)
        progress("worker skill", done + 1, ROUNDS)

    guessed = np.zeros((n_rows, votes.n_classes))
    guessed[answer_worker, answer_label] = given - known
    skill, guess = _shrunk(worker_known[:, None], cast[:, None], guessed, crowd, frequency)

    own = np.zeros(len(votes))  # the chance that this very vote was known
    own[shared] = right[cells.of_vote] * last_knew[answer[shared]]
    others = worker_known[votes.worker] - own, cast[votes.worker] - shared
    own += (given - known)[answer] - shared  # now the worker's other guesses of this label
    vote_skill, vote_guess = _shrunk(*others, own, crowd, usual[answer])
    lift = np.log1p(vote_skill / vote_guess)
    skills = Skills(skill[:, 0], guess, prior)
    return skills, Ballots(starts, votes.worker, votes.label, vote_skill, lift)


def _shrunk(
    known: Floats | Ints,
    cast: Floats | Ints,
    guessed_alike: Floats,
    crowd_skill: float,
    usual: Floats,
) -> tuple[Floats, Floats]:
    """Skill and guess, from a worker's votes: those known, all, and guesses of this label."""
    skill = (known + WORKER_SHRINKAGE * crowd_skill) / (cast + WORKER_SHRINKAGE)
    habit = (guessed_alike + WORKER_SHRINKAGE * usual) / (cast - known + WORKER_SHRINKAGE)
    return skill, (1 - skill) * habit


class _Cells:
    """The C pairs of an item and a label that it got."""

    def __init__(self, item: Ints, label: Ints, answer: Ints, n_answers: int) -> None:
        self.of_vote, items, self.label = _pairs(item, label, int(label.max(initial=0)) + 1)
        counts = np.bincount(self.of_vote)
        in_order = answer[np.argsort(self.of_vote, kind="stable")]
        self.answers = by_item(np.append(0, np.cumsum(counts)), in_order, n_answers)  # (C, answers)
        is_first = np.diff(items, prepend=-1) > 0
        self.firsts, self.item = np.flatnonzero(is_first), np.cumsum(is_first) - 1

    def shares(self, weight: Floats) -> Floats:
        """Each cell's share (C,) of its item's votes, given the `weight` of each answer."""
        support = self.answers @ weight
        return support / np.bincount(self.item, support)[self.item]

    def posteriors(self, lift: Floats, prior: Floats) -> tuple[Floats, Floats]:
        """The chance that each cell's label is right (C,), and the next class prior (Q,)."""
        logs = self.answers @ lift
        highest = np.maximum.reduceat(logs, self.firsts)
        unvoted = np.exp(-highest)  # every class's likelihood without its own votes
        extra = prior[self.label] * (np.exp(logs - highest[self.item]) - unvoted[self.item])
        total = unvoted + np.bincount(self.item, extra)
        extra, unvoted = extra / total[self.item], unvoted / total
        seen = np.bincount(self.label, extra, len(prior)) + prior * unvoted.sum() + 1
        return extra + prior[self.label] * unvoted[self.item], seen / seen.sum()


def _pairs(first: Ints, second: Ints, width: int) -> tuple[Ints, Ints, Ints]:
    """A number for each row's pair of codes, and the two codes of each number, in sorted order."""
    codes, number = np.unique(first * np.int64(width) + second, return_inverse=True)
    return number.astype(np.int32), codes // width, codes % width
