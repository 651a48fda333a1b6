"""What the votes alone teach about a crowd, and the terms that speak for each class."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ldlcc_ref.crossvote.ballots import (
    Ballots,
    Map,
    by_item,
    coincidences,
    row_maxima,
    row_sums,
    softmax,
)
from ldlcc_ref.crossvote.skill import Skills, judge_workers
from ldlcc_ref.paper.checks import Floats, Progress
from ldlcc_ref.votes import Votes

CONFUSION_SHRINKAGE = 5.0  # in votes
SMOOTHING = 0.5  # in votes, spread over the classes by their frequency
GOOD_WORKERS = 0.9  # the quantile of the votes' skill that Eq. 4 reads


class Sums(NamedTuple):
    """All that scoring needs of some items' votes. A vote can be taken out by subtraction."""

    support: Floats  # (n, Q) the summed skill of the votes for each class
    affinity: Floats  # (n, Q) the votes' affinities with each class, weighted by skill
    likelihood: Floats  # (n, Q) the log likelihood of the votes, up to a constant for each item


class Terms(NamedTuple):
    """What speaks for each class, (n, Q) each. The first four are the terms of Eq. 6."""

    share: Floats
    affinity: Floats
    compressed: Floats  # `independent`, with large gaps shrunk to their logarithm
    common: Floats  # the log frequency of the label, which is the same for every item
    independent: Floats  # Eq. 3, measured from the best class


@dataclass(frozen=True, eq=False)
class Crowd:
    """Tables that a vote looks up. The last of the R + 1 rows is for a worker never seen."""

    skill: Floats  # (R + 1,)
    lift: Floats  # (R + 1, Q) added to the log likelihood of the vote's own label
    lean: Floats  # (R + 1, Q) added to that of every class, whatever the label
    confusion: Floats  # (Q, Q) added to that of every class, by the label, whoever gave it
    affinity: Floats  # (Q, Q) log of how much likelier another vote is each class, by the label
    frequency: Floats  # (Q,) of the labels
    prior: Floats  # (Q,) of the classes

    def likelihood(self, ballots: Ballots) -> Floats:
        """Eq. 3 without the prior: the sum of log L over each item's votes. (n, Q)."""
        n_rows, n_classes = self.lean.shape
        logs = ballots.by_label(n_classes, ballots.lift)
        logs += by_item(ballots.starts, ballots.label, n_classes) @ self.confusion
        logs += by_item(ballots.starts, ballots.worker, n_rows) @ self.lean
        return logs

    def sums(self, ballots: Ballots) -> Sums:
        support = by_item(ballots.starts, ballots.label, len(self.prior), ballots.skill)
        return Sums(support.toarray(), support @ self.affinity, self.likelihood(ballots))

    def terms(self, sums: Sums) -> Terms:
        independent = sums.likelihood + np.log(self.prior)
        independent -= row_maxima(independent)
        return Terms(
            share=np.log(sums.support + SMOOTHING * self.frequency),
            affinity=sums.affinity / (row_sums(sums.support) + SMOOTHING),
            compressed=2 * np.arcsinh(independent / 2),
            common=np.broadcast_to(np.log(self.frequency), independent.shape),
            independent=independent,
        )


def study_crowd(
    votes: Votes, ordered: bool, each: Map, progress: Progress
) -> tuple[Crowd, Ballots, float]:
    """The crowd, its votes with their worth, and how far its workers err together."""
    given = np.bincount(votes.label, minlength=votes.n_classes) + 1
    frequency = given / given.sum()
    skills, ballots = judge_workers(votes, frequency, each, progress)
    crowd = Crowd(
        skill=skills.skill,
        lift=np.log1p(skills.skill[:, None] / skills.guess),
        lean=np.zeros(skills.guess.shape),
        confusion=np.zeros((votes.n_classes, votes.n_classes)),
        affinity=affinities(votes, ballots, frequency, skills.skill[-1], ordered),
        frequency=frequency,
        prior=skills.prior,
    )
    truth = np.empty((votes.n_items, votes.n_classes))

    def update_truth(rows: slice) -> None:
        block = ballots.of(rows)
        truth[rows] = softmax(block.by_label(votes.n_classes, block.lift) + np.log(skills.prior))

    list(each(update_truth, ballots.blocks(votes.n_classes)))
    crowd = with_confusion(crowd, skills, ballots, truth)
    return crowd, ballots, dependence(crowd, skills, ballots, each)


def with_confusion(crowd: Crowd, skills: Skills, ballots: Ballots, truth: Floats) -> Crowd:
    """Eq. 2: how much more often each class gets each label than skill and habit explain.

    `truth` (N, Q) is the posterior of Eq. 1.
    """
    n_rows, n_classes = crowd.lean.shape
    sizes = ballots.sizes()
    shared = np.repeat(sizes > 1, sizes).astype(float)
    seen = by_item(ballots.starts, ballots.worker, n_rows, shared).T @ truth
    observed = by_item(ballots.starts, ballots.label, n_classes, shared).T @ truth
    expected = skills.guess.T @ seen + np.diag(skills.skill @ seen)
    ratio = (observed + CONFUSION_SHRINKAGE) / (expected + CONFUSION_SHRINKAGE)
    total = skills.guess @ ratio + skills.skill[:, None] * np.diag(ratio)
    classes = (sizes > 1) @ truth + 1
    return replace(
        crowd, lean=-np.log(total), confusion=np.log(ratio), prior=classes / classes.sum()
    )


def dependence(crowd: Crowd, skills: Skills, ballots: Ballots, each: Map) -> float:
    """Eq. 4: how far two workers' being right on one item may be correlated, given its class."""
    n_rows, n_classes = crowd.lean.shape
    recall = (skills.guess + skills.skill[:, None]) * np.exp(crowd.lean + np.diag(crowd.confusion))
    squared = recall**2

    def moments(rows: slice) -> Floats:
        """The sum over pairs is the square of the sum, less the sum of the squares."""
        block = ballots.of(rows)
        workers = by_item(block.starts, block.worker, n_rows)
        expected = workers @ recall
        squares = workers @ squared
        counts = block.by_label(n_classes)
        own = block.by_label(n_classes, recall[block.worker, block.label])
        products = (counts - expected) ** 2 - (counts - 2 * own + squares)
        variances = (block.sizes() - 1)[:, None] * (expected - squares)
        truth = softmax(crowd.likelihood(block) + np.log(crowd.prior))
        return np.array([np.sum(truth * products), np.sum(truth * variances)])

    products, variances = np.sum(list(each(moments, ballots.blocks(n_classes))), axis=0)
    measured = 0.0
    if variances > 1e-9:
        # Below 0 it shows a misfit too, but only half counts, since the fit itself pushes it down.
        measured = min(max(products, -products / 2) / variances, 1)
    return float(measured) + unseen_dependence(ballots.skill)


def unseen_dependence(skill: Floats) -> float:
    """The last term of Eq. 4. Workers who barely agree look independent, however they err."""
    return float(1 - np.quantile(skill, GOOD_WORKERS)) ** 2


def affinities(
    votes: Votes, ballots: Ballots, frequency: Floats, skill: float, ordered: bool
) -> Floats:
    """Eq. 5: log of how much more often than by chance two labels meet on an item. (Q, Q).

    The counts are shrunk to what two workers of the crowd's `skill` would give. Grades in order
    pool them over all pairs of grades that are equally far apart.
    """
    implied = skill**2 * np.eye(votes.n_classes) + (1 - skill**2) * frequency
    met = coincidences(votes, ballots.skill / skill).toarray() + CONFUSION_SHRINKAGE * implied
    by_chance = np.outer(met.sum(axis=1), met.sum(axis=0) / met.sum())
    if ordered:
        grades = np.arange(votes.n_classes)
        apart = abs(grades - grades[:, None])
        met = np.bincount(apart.flat, met.flat)[apart]
        by_chance = np.bincount(apart.flat, by_chance.flat)[apart]
    return np.log(met / by_chance)
