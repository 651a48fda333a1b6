"""What the votes alone teach about a crowd, and the terms that speak for each class."""

from dataclasses import dataclass, replace

import numpy as np

from ldlcc_ref.crossvote.ballots import Ballots, Map, by_item, coincidences, softmax
from ldlcc_ref.crossvote.skill import Skills, judge_workers
from ldlcc_ref.paper.checks import Floats, Progress
from ldlcc_ref.votes import Votes

CONFUSION_SHRINKAGE = 5.0  # in votes
SMOOTHING = 0.5  # in votes, spread over the classes by their frequency
UNSEEN_DEPENDENCE = 0.005  # what one pair of votes on each item could not reveal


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

    def independent(self, ballots: Ballots) -> Floats:
        """Eq. 3: the log posterior if workers err independently, up to a constant. (n, Q)."""
        starts, (n_rows, n_classes) = ballots.starts, self.lean.shape
        logs = by_item(starts, ballots.label, n_classes, ballots.lift).toarray()
        logs += by_item(starts, ballots.label, n_classes) @ self.confusion
        logs += by_item(starts, ballots.worker, n_rows) @ self.lean
        return logs + np.log(self.prior)

    def terms(self, ballots: Ballots) -> list[Floats]:
        """Eq. 6: the share, the affinity, and the independent posterior. (n, Q) each."""
        support = by_item(ballots.starts, ballots.label, len(self.prior), ballots.skill)
        dense, independent = support.toarray(), self.independent(ballots)
        independent -= independent.max(axis=1, keepdims=True)
        return [
            np.log(dense + SMOOTHING * self.frequency),
            support @ self.affinity / (dense.sum(axis=1, keepdims=True) + SMOOTHING),
            independent,
        ]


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
        truth[rows] = softmax(crowd.independent(ballots.of(rows)))

    list(each(update_truth, ballots.blocks(votes.n_classes)))
    crowd = with_confusion(crowd, skills, ballots, truth)
    return crowd, ballots, dependence(crowd, skills, ballots, each)


def with_confusion(crowd: Crowd, skills: Skills, ballots: Ballots, truth: Floats) -> Crowd:
    """Eq. 2: how much more often each class gets each label than skill and habit explain."""
    starts, sizes, (n_rows, n_classes) = ballots.starts, ballots.sizes(), crowd.lean.shape
    shared = np.repeat(sizes > 1, sizes).astype(float)
    seen = by_item(starts, ballots.worker, n_rows, shared).T @ truth
    observed = by_item(starts, ballots.label, n_classes, shared).T @ truth
    expected = skills.guess.T @ seen + np.diag(skills.skill @ seen)
    ratio = (observed + CONFUSION_SHRINKAGE) / (expected + CONFUSION_SHRINKAGE)
    total = skills.guess @ ratio + skills.skill[:, None] * np.diag(ratio)
    classes = (sizes > 1) @ truth + 1
    return replace(
        crowd, lean=-np.log(total), confusion=np.log(ratio), prior=classes / classes.sum()
    )


def dependence(crowd: Crowd, skills: Skills, ballots: Ballots, each: Map) -> float:
    """Eq. 4: the correlation between two workers' being right on one item, given its class."""
    recall = (skills.guess + skills.skill[:, None]) * np.exp(crowd.lean + np.diag(crowd.confusion))
    squared = recall**2

    def moments(rows: slice) -> Floats:
        block = ballots.of(rows)
        workers = by_item(block.starts, block.worker, len(recall))
        counts, own = (
            by_item(block.starts, block.label, len(crowd.prior), values).toarray()
            for values in (None, recall[block.worker, block.label])
        )
        expected, squares = workers @ recall, workers @ squared
        products = (counts - expected) ** 2 - (counts - 2 * own + squares)
        variances = (block.sizes() - 1)[:, None] * (expected - squares)
        truth = softmax(crowd.independent(block))
        return np.array([np.sum(truth * products), np.sum(truth * variances)])

    products, variances = np.sum(list(each(moments, ballots.blocks(len(crowd.prior)))), axis=0)
    # Below 0 it shows a misfit too, but only half counts, since the fit itself pushes it down.
    measured = min(max(products, -products / 2) / variances, 1) if variances > 1e-9 else 0
    size = np.mean(np.repeat(ballots.sizes(), ballots.sizes()))  # of the average vote's item
    return float(measured + UNSEEN_DEPENDENCE / max(size * (size - 1) / 2, 1))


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
        apart = abs(np.arange(votes.n_classes) - np.arange(votes.n_classes)[:, None])
        met, by_chance = (np.bincount(apart.flat, table.flat)[apart] for table in (met, by_chance))
    return np.log(met / by_chance)
