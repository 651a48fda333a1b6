"""Whether gold labels look like a random sample, and what they teach if they are one."""

from dataclasses import replace

import numpy as np
import scipy

from ldlcc_ref.crossvote.ballots import Ballots
from ldlcc_ref.crossvote.crowd import Crowd
from ldlcc_ref.crossvote.model import WITHOUT_GOLD, Lesson, gold_terms
from ldlcc_ref.crossvote.regression import Prior, fit_few, fit_many
from ldlcc_ref.paper.checks import Floats, Ints, Mask

MIN_GOLD = 10  # fewer cannot show how they were picked
MAX_GOLD_CELLS = 2**21  # gold labels times classes that are learned from
FALSE_ALARM = 0.002  # of each test of a random sample
# The deviations of the Gaussian priors of Eq. 9.
TERM_DEVIATIONS = (0.3, 0.3, 0.6, 0.3, 0.4)
OFFSET_DEVIATION = 0.4
WORKER_DEVIATION = 0.3
LEAST_POWER = 0.05


def how_picked(
    labels: Ints, confidence: Floats, gold: Ints, majority: Ints | None = None
) -> str | None:
    """What shows that the items with `gold` (N,) are no random sample, or None if nothing does.

    `labels` and `confidence` (N,) may be any method's, but must owe nothing to this gold. Items
    with the label -1 are left out. `majority` (N,) is the majority's labels, if there are votes.
    """
    if majority is None:
        majority = labels
    labelled = labels >= 0
    labels = labels[labelled]
    confidence = confidence[labelled]
    gold = gold[labelled]
    known = gold >= 0
    if known.sum() < MIN_GOLD or known.all():
        return None

    truth = gold[known]
    for given in (labels, majority[labelled]):
        if _by_design(given[known] != truth, 1 - confidence.mean()):
            return "nearly all of them contradict the votes"
    commonest = np.bincount(truth).argmax()
    if _by_design(truth == commonest, np.mean(labels == commonest)):
        return "nearly all of them are of one class"
    if _has_other_proportions(labels, known):
        return "their classes are not in the job's proportions"
    z = _rank_sum_z(confidence, known)
    if 2 * scipy.special.ndtr(-abs(z)) < FALSE_ALARM:
        return f"they are {'surer' if z > 0 else 'less sure'} items than the rest"
    return None


def _by_design(has_trait: Mask, expected_share: float) -> bool:
    """Whether picking for a trait (n,) explains it ten times better than a random sample does.

    The trait's true share has a wide Beta prior, since a crowd may be wrong together.
    """
    with_it = int(has_trait.sum())
    without = len(has_trait) - with_it
    alpha, beta = 4 * np.clip([expected_share, 1 - expected_share], 0.1, 1)
    if_random = scipy.special.betaln(with_it + alpha, without + beta)
    if_random -= scipy.special.betaln(alpha, beta)
    if_picked = with_it * np.log(0.95) + without * np.log(0.05)
    return bool(expected_share < 0.7 and if_picked - if_random > np.log(10))


def _has_other_proportions(labels: Ints, drawn: Mask) -> bool:
    """Binomial tails are heavier than those of a draw without replacement, so this is cautious."""
    shares = np.bincount(labels) / len(labels)
    counts = np.bincount(labels[drawn], minlength=len(shares))
    too_many = scipy.special.bdtrc(counts - 1, counts.sum(), shares)
    too_few = scipy.special.bdtr(counts, counts.sum(), shares)
    return bool(min(too_many.min(), too_few.min()) * max(len(shares), 2) < FALSE_ALARM)


def _rank_sum_z(confidence: Floats, drawn: Mask) -> float:
    """How many deviations the `drawn` items' mean rank is above that of a random draw."""
    ranked = np.sort(confidence.round(9))
    theirs = confidence[drawn].round(9)
    ranks = (ranked.searchsorted(theirs, "left") + ranked.searchsorted(theirs, "right")) / 2
    return float((ranks.mean() / len(ranked) - 0.5) * np.sqrt(12 * len(theirs)))


def is_surprising(P: Floats, gold: Ints) -> bool:
    """Whether `gold` (n,) contradicts P (n, Q) plainly, and half as often again as P expects.

    A crowd that is wrong together does this, and so do corrections mixed into a random sample.
    """
    errors = np.sum(P.argmax(axis=1) != gold)
    expected = 1 - P.max(axis=1).mean()
    by_chance = scipy.special.bdtrc(errors - 1, len(gold), expected)
    return bool(errors > 1.5 * expected * len(gold) and by_chance < FALSE_ALARM / 2)


def learn_power(crowd: Crowd, P: Floats, gold: Ints) -> tuple[Lesson, bool]:
    """Eq. 9 with the power alone, which changes no label. The rest is as in `learn_from_gold`."""
    prior = Prior(np.ones(1), np.array(TERM_DEVIATIONS[:1]), np.array([LEAST_POWER]))
    power, converged = fit_few(np.log(P)[None], gold, prior)
    weights = np.append(power, WITHOUT_GOLD[1:])
    return replace(Lesson.nothing(crowd), gold_weights=weights), converged


def learn_from_gold(
    crowd: Crowd, ballots: Ballots, P: Floats, gold: Ints, weigh_workers: bool
) -> tuple[Lesson, bool]:
    """The weights of Eq. 9, and whether their search converged.

    `ballots` and P (n, Q) are those of the items with `gold` (n,). The priors let a few labels move
    the result little, and many much.
    """
    n_items, n_classes = P.shape
    terms = np.stack(gold_terms(P, crowd.terms(crowd.sums(ballots))))
    counts = scipy.sparse.kron(np.ones((n_items, 1)), scipy.sparse.eye_array(n_classes))
    workers: Ints = np.zeros(0, np.intp)
    if weigh_workers:
        workers, by_worker = _votes_by_worker(ballots, n_classes)
        counts = scipy.sparse.hstack([counts, by_worker])

    deviation = np.concatenate(
        [
            TERM_DEVIATIONS,
            np.full(n_classes, OFFSET_DEVIATION),
            np.full(len(workers), WORKER_DEVIATION),
        ]
    )
    centre = np.zeros(len(deviation))
    centre[: len(terms)] = WITHOUT_GOLD
    lowest = np.full(len(deviation), -np.inf)
    lowest[0] = LEAST_POWER
    found, converged = fit_many(terms, counts.tocsr(), gold, Prior(centre, deviation, lowest))

    weights, offsets, of_workers = np.split(found, [len(terms), len(terms) + n_classes])
    worker_weights = np.zeros(len(crowd.skill))
    worker_weights[workers] = of_workers
    return Lesson(weights, offsets, worker_weights), converged


def _votes_by_worker(ballots: Ballots, n_classes: int) -> tuple[Ints, "scipy.sparse.csr_array"]:
    """The J workers who voted, and the votes (n Q, J) that each gave to each item and class."""
    sizes = ballots.sizes()
    workers, column = np.unique(ballots.worker, return_inverse=True)
    row = np.repeat(np.arange(len(sizes)), sizes) * n_classes + ballots.label
    shape = len(sizes) * n_classes, len(workers)
    return workers, scipy.sparse.csr_array((np.ones(len(row)), (row, column)), shape=shape)
