"""Eq. 1: a worker knows the class with probability `skill`, and otherwise guesses by `habit`.

This is the model of MACE (Hovy et al. 2013), fitted by expectation-maximisation. Only the classes
that got votes on an item are held, so a round costs the same with any number of classes.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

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


class _Answers(NamedTuple):
    """The A pairs of a worker and a label that they gave. Only votes on shared items count."""

    of_vote: Ints  # (V,)
    worker: Ints  # (A,)
    label: Ints  # (A,)
    given: Ints  # (A,) votes
    usual: Floats  # (A,) the label's frequency in the job
    cast: Floats  # (R + 1,) each worker's votes


class _Credit(NamedTuple):
    """How many votes were known, and not guessed."""

    if_right: Floats  # (A,) the chance of that for a right vote
    by_answer: Floats  # (A,)
    by_worker: Floats  # (R + 1,)
    crowd_skill: float


def judge_workers(
    votes: Votes, frequency: Floats, each: Map, progress: Progress
) -> tuple[Skills, Ballots]:
    """The workers' skills, and the votes, each worth what its worker's *other* votes show.

    Workers are judged on shared items alone, those with two votes or more: on the others, a rare
    class cannot be told from a careless worker. `frequency` (Q,) is how often each label is given.
    """
    starts = item_starts(votes)
    shared = (np.diff(starts) > 1)[votes.item]
    answers = _answers(votes, shared, frequency)
    blocks = list(each(partial(_Cells, votes, shared, answers), vote_blocks(starts)))
    credit, prior = _fit(blocks, answers, frequency, each, progress)

    vote_skill = np.empty(len(votes))
    lift = np.empty(len(votes))
    for cells in blocks:
        skill, guess = _by_other_votes(cells, shared[cells.rows], answers, credit)
        vote_skill[cells.rows] = skill
        lift[cells.rows] = np.log1p(skill / guess)
    ballots = Ballots(starts, votes.worker, votes.label, vote_skill, lift)

    guessed = np.zeros((votes.n_workers + 1, votes.n_classes))
    guessed[answers.worker, answers.label] = answers.given - credit.by_answer
    skill, guess = _shrunk(
        credit.by_worker[:, None], answers.cast[:, None], guessed, credit.crowd_skill, frequency
    )
    return Skills(skill[:, 0], guess, prior), ballots


def _answers(votes: Votes, shared: Mask, frequency: Floats) -> _Answers:
    cell = votes.worker * np.int64(votes.n_classes) + votes.label
    is_answer = np.bincount(cell, minlength=votes.n_workers * votes.n_classes) > 0
    of_vote = (np.cumsum(is_answer, dtype=np.int32) - 1)[cell]
    worker, label = np.divmod(np.flatnonzero(is_answer), votes.n_classes)
    given = np.bincount(of_vote[shared], minlength=len(label))
    cast = np.bincount(worker, given, votes.n_workers + 1).astype(float)
    return _Answers(of_vote, worker, label, given, frequency[label], cast)


def _fit(
    blocks: list["_Cells"], answers: _Answers, frequency: Floats, each: Map, progress: Progress
) -> tuple[_Credit, Floats]:
    """Expectation-maximisation. Also returns the classes' prior (Q,)."""
    start = partial(_Cells.start, weight=_variety(answers, frequency))
    hits = sum(each(start, blocks), np.zeros(len(answers.label)))
    if_right: Floats = ASSUMED_SKILL / (ASSUMED_SKILL + (1 - ASSUMED_SKILL) * answers.usual)
    prior = frequency
    hits_before: Floats = np.full(len(hits), np.inf)
    for done in range(1, ROUNDS + 1):
        for _ in range(STEPS_PER_ROUND):
            credit = _credit(answers, hits, if_right)
            if_right = _known_if_right(answers, credit)
        shift = np.abs(hits - hits_before).sum()
        if done == ROUNDS or shift < SETTLED * answers.cast.sum():
            break
        progress("worker skill", done, ROUNDS)

        hits_before = hits
        hits = np.zeros(len(hits))
        seen = np.ones(len(prior))
        update = partial(_Cells.update, lift=-np.log1p(-if_right), prior=prior)
        for more_hits, more_seen in each(update, blocks):
            hits += more_hits
            seen += more_seen
        prior = seen / seen.sum()
    progress("worker skill", ROUNDS, ROUNDS)
    return credit, prior


def _variety(answers: _Answers, frequency: Floats) -> Floats:
    """At first a worker counts as far as their answers vary, or constant ones could capture the
    fit. (A,).
    """
    cast = answers.cast[answers.worker]
    habit = (answers.given + WORKER_SHRINKAGE * answers.usual) / (cast + WORKER_SHRINKAGE)
    variety = (1 - np.bincount(answers.worker, habit**2)) / (1 - frequency @ frequency + 1e-12)
    return variety.clip(1e-6, 1)[answers.worker]


def _credit(answers: _Answers, hits: Floats, if_right: Floats) -> _Credit:
    """`hits` (A,) is how many of each answer's votes are right."""
    known = hits * if_right
    by_worker = np.bincount(answers.worker, known, len(answers.cast)).astype(float)
    crowd_known = known.sum() + CROWD_SHRINKAGE * ASSUMED_SKILL
    return _Credit(if_right, known, by_worker, crowd_known / (answers.cast.sum() + CROWD_SHRINKAGE))


def _known_if_right(answers: _Answers, credit: _Credit) -> Floats:
    skill, guess = _shrunk(
        known=credit.by_worker[answers.worker],
        cast=answers.cast[answers.worker],
        guessed_alike=answers.given - credit.by_answer,
        crowd_skill=credit.crowd_skill,
        usual=answers.usual,
    )
    return skill / (skill + guess)


def _by_other_votes(
    cells: "_Cells", shared: Mask, answers: _Answers, credit: _Credit
) -> tuple[Floats, Floats]:
    """Skill and guess for each vote of a block, with that vote taken out of its worker's counts."""
    answer = answers.of_vote[cells.rows]
    worker = answers.worker[answer]
    own_known = np.zeros(len(answer))
    own_known[shared] = cells.right[cells.of_vote] * credit.if_right[answer[shared]]
    guessed = answers.given - credit.by_answer
    return _shrunk(
        known=credit.by_worker[worker] - own_known,
        cast=answers.cast[worker] - shared,
        guessed_alike=guessed[answer] - (shared - own_known),
        crowd_skill=credit.crowd_skill,
        usual=answers.usual[answer],
    )


def _shrunk(
    known: Floats, cast: Floats, guessed_alike: Floats, crowd_skill: float, usual: Floats
) -> tuple[Floats, Floats]:
    """Skill and guess, from a worker's votes: those known, all, and guesses of this label."""
    skill = (known + WORKER_SHRINKAGE * crowd_skill) / (cast + WORKER_SHRINKAGE)
    habit = (guessed_alike + WORKER_SHRINKAGE * usual) / (cast - known + WORKER_SHRINKAGE)
    return skill, (1 - skill) * habit


class _Cells:
    """The C pairs of an item and a label that it got, among the `shared` votes of some `rows`."""

    right: Floats  # (C,) the chance that the label is the item's class

    def __init__(self, votes: Votes, shared: Mask, answers: _Answers, rows: slice) -> None:
        kept = shared[rows]
        item = votes.item[rows][kept]
        label = votes.label[rows][kept]
        answer = answers.of_vote[rows][kept]
        cell = item * np.int64(votes.n_classes) + label
        order = np.argsort(cell, kind="stable")  # it moves no vote to another item
        opens_cell = np.diff(cell[order], prepend=-1) > 0
        firsts = np.flatnonzero(opens_cell)
        opens_item = np.diff(item[firsts], prepend=-1) > 0

        self.rows = rows
        self.label = label[order[firsts]].astype(np.intp)  # (C,)
        self.item = np.cumsum(opens_item) - 1  # (C,)
        self.n_items = np.count_nonzero(opens_item)
        self.of_vote = np.empty_like(item)
        self.of_vote[order] = np.cumsum(opens_cell) - 1
        starts = np.append(firsts, len(cell))
        self.answers = by_item(starts, answer[order], len(answers.label))  # (C, A)

    def start(self, weight: Floats) -> Floats:
        """Each answer's right votes, if a cell is right by its share of the `weight` of answers."""
        support = self.answers @ weight
        self.right = support / np.bincount(self.item, support)[self.item]
        return self.answers.T @ self.right

    def update(self, lift: Floats, prior: Floats) -> tuple[Floats, Floats]:
        """The same by Bayes' rule, and how many items each class (Q,) then has."""
        logs = self.answers @ lift
        highest = np.full(self.n_items, -np.inf)
        np.maximum.at(highest, self.item, logs)
        unvoted = np.exp(-highest)  # every class's likelihood without its own votes
        common = prior[self.label]
        extra = common * (np.exp(logs - highest[self.item]) - unvoted[self.item])
        total = unvoted + np.bincount(self.item, extra)
        extra /= total[self.item]
        unvoted /= total
        self.right = extra + common * unvoted[self.item]
        seen = np.bincount(self.label, extra, len(prior)) + prior * unvoted.sum()
        return self.answers.T @ self.right, seen
