"""Eq. 1: a worker knows the class with probability `skill`, and otherwise guesses by `habit`.

This is the model of MACE (Hovy et al. 2013), fitted by expectation-maximisation. Only the classes
that got votes on an item are held, so a round costs the same with any number of classes.
"""

from dataclasses import dataclass
from operator import methodcaller

import numpy as np

from ldlcc_ref.crossvote.ballots import Ballots, Map, by_item, vote_blocks
from ldlcc_ref.paper.checks import Floats, Ints, Mask, Progress
from ldlcc_ref.votes import Votes, item_starts

ROUNDS = 30
SETTLED = 1e-4  # it stops early once the right votes shift by less than this share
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


def judge_workers(
    votes: Votes, frequency: Floats, each: Map, progress: Progress
) -> tuple[Skills, Ballots]:
    """The workers' skills, and the votes, each worth what its worker's *other* votes show.

    Workers are judged on shared items alone, those with two votes or more: on the others, a rare
    class cannot be told from a careless worker. `frequency` (Q,) is how often each label is given.
    """
    starts, shape = item_starts(votes), (votes.n_workers + 1, votes.n_classes)
    shared = (np.diff(starts) > 1)[votes.item]
    # An answer is a worker and a label that they gave. The arrays below have one entry for each.
    code = votes.worker * np.int64(votes.n_classes) + votes.label
    is_answer = np.bincount(code, minlength=shape[0] * shape[1]) > 0
    code = (np.cumsum(is_answer, dtype=np.int32) - 1)[code]
    worker, label = np.nonzero(is_answer.reshape(shape))
    given, usual = np.bincount(code[shared], minlength=len(label)), frequency[label]
    cast = np.bincount(worker, given, shape[0])
    blocks = list(
        each(lambda rows: _Cells(votes, rows, shared, code, len(label)), vote_blocks(starts))
    )

    # At first a worker counts as far as their answers vary, or constant ones could capture the fit.
    habit = (given + WORKER_SHRINKAGE * usual) / (cast[worker] + WORKER_SHRINKAGE)
    variety = (1 - np.bincount(worker, habit**2)) / (1 - frequency @ frequency + 1e-12)
    hits = sum(each(methodcaller("start", variety.clip(1e-6, 1)[worker]), blocks))
    knew = ASSUMED_SKILL / (ASSUMED_SKILL + (1 - ASSUMED_SKILL) * usual)  # if the label is right
    prior, before = frequency, np.inf
    for done in range(1, ROUNDS + 1):
        for _ in range(STEPS_PER_ROUND):
            known, last_knew = hits * knew, knew
            worker_known = np.bincount(worker, known, shape[0])
            crowd = (known.sum() + CROWD_SHRINKAGE * ASSUMED_SKILL) / (cast.sum() + CROWD_SHRINKAGE)
            skill, guess = _shrunk(worker_known[worker], cast[worker], given - known, crowd, usual)
            knew = skill / (skill + guess)
        if done == ROUNDS or np.abs(hits - before).sum() < SETTLED * cast.sum():
            break
        progress("worker skill", done, ROUNDS)
        before, hits, seen = hits, 0, 1
        for more_hits, more_seen in each(methodcaller("update", -np.log1p(-knew), prior), blocks):
            hits, seen = hits + more_hits, seen + more_seen
        prior = seen / np.sum(seen)
    progress("worker skill", ROUNDS, ROUNDS)

    guessed, vote_skill, lift = given - known, np.empty(len(votes)), np.empty(len(votes))
    for cells in blocks:
        answer, counted = code[cells.rows], shared[cells.rows]
        own = np.zeros(len(answer))  # the chance that this very vote was known
        own[counted] = cells.right[cells.of_vote] * last_knew[answer[counted]]
        others = worker_known[worker[answer]] - own, cast[worker[answer]] - counted
        skill, guess = _shrunk(*others, guessed[answer] - (counted - own), crowd, usual[answer])
        vote_skill[cells.rows], lift[cells.rows] = skill, np.log1p(skill / guess)
    table = np.zeros(shape)
    table[worker, label] = guessed
    skill, guess = _shrunk(worker_known[:, None], cast[:, None], table, crowd, frequency)
    ballots = Ballots(starts, votes.worker, votes.label, vote_skill, lift)
    return Skills(skill[:, 0], guess, prior), ballots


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
    """The C pairs of an item and a label that it got, among the `shared` votes of some `rows`."""

    def __init__(self, votes: Votes, rows: slice, shared: Mask, answer: Ints, width: int) -> None:
        item, label, answer = (a[rows][shared[rows]] for a in (votes.item, votes.label, answer))
        cell = item * np.int64(votes.n_classes) + label
        order = np.argsort(cell, kind="stable")
        opens_cell = np.diff(cell[order], prepend=-1) > 0
        firsts = np.flatnonzero(opens_cell)
        opens_item = np.diff(item[firsts], prepend=-1) > 0
        self.rows, self.label, self.of_vote = rows, label[order[firsts]], np.empty_like(item)
        self.of_vote[order] = np.cumsum(opens_cell) - 1
        self.item, self.item_firsts = np.cumsum(opens_item) - 1, np.flatnonzero(opens_item)
        self.answers = by_item(np.append(firsts, len(cell)), answer[order], width)  # (C, answers)

    def start(self, weight: Floats) -> Floats:
        """Each answer's right votes, if a cell is right by its share of the `weight` of answers."""
        support = self.answers @ weight
        self.right = support / np.bincount(self.item, support)[self.item]
        return self.answers.T @ self.right

    def update(self, lift: Floats, prior: Floats) -> tuple[Floats, Floats]:
        """The same by Bayes' rule, and how many items each class (Q,) then has."""
        logs = self.answers @ lift
        highest = np.maximum.reduceat(logs, self.item_firsts)
        unvoted = np.exp(-highest)  # every class's likelihood without its own votes
        common = prior[self.label]
        extra = common * (np.exp(logs - highest[self.item]) - unvoted[self.item])
        total = unvoted + np.bincount(self.item, extra)
        extra, unvoted = extra / total[self.item], unvoted / total
        self.right = extra + common * unvoted[self.item]
        seen = np.bincount(self.label, extra, len(prior)) + prior * unvoted.sum()
        return self.answers.T @ self.right, seen
