"""Whether gold labels look like a random sample, and what they teach if they do."""

from collections.abc import Sequence

import numpy as np
import scipy

from ldlcc_ref.crossvote.model import WITHOUT_GOLD, gold_terms
from ldlcc_ref.crossvote.regression import fit_softmax
from ldlcc_ref.paper.checks import Floats, Ints, Mask

MIN_GOLD = 10  # fewer cannot show how they were picked, so nothing is learned from them
MAX_GOLD_CELLS = 2**21  # gold labels times classes that are learned from
FALSE_ALARM = 0.002  # of each test of a random sample
# Of the Gaussian priors of Eq. 8: its four weights, a pull to the commoner labels, each offset.
DEVIATIONS = (0.3, 0.3, 0.6, 0.3, 0.4)
OFFSET_DEVIATION = 0.4
LEAST_POWER = 0.05


def how_picked(
    labels: Ints, confidence: Floats, gold: Ints, majority: Ints | None = None
) -> str | None:
    """What shows that the items with `gold` (N,) are no random sample, or None if nothing does.

    `labels` and `confidence` (N,) may be any method's, but must owe nothing to this gold. Items
    with the label -1 are left out. `majority` (N,) is the majority's labels, if there are votes.
    """
    labelled = labels >= 0
    majority = (labels if majority is None else majority)[labelled]
    labels, confidence, gold = labels[labelled], confidence[labelled], gold[labelled]
    known = gold >= 0
    if known.sum() < MIN_GOLD or known.all():
        return None
    truth, commonest = gold[known], np.bincount(gold[known]).argmax()
    for given in (labels, majority):
        if _by_design(given[known] != truth, 1 - confidence.mean()):
            return "nearly all of them contradict the votes"
    if _by_design(truth == commonest, np.mean(labels == commonest)):
        return "nearly all of them are of one class"

    counts = np.bincount(labels)
    drawn = np.bincount(labels[known], minlength=len(counts))
    # Binomial tails are heavier than those of a draw without replacement, so this is cautious.
    too_many = scipy.special.bdtrc(drawn - 1, len(truth), counts / len(gold))
    too_few = scipy.special.bdtr(drawn, len(truth), counts / len(gold))
    if min(too_many.min(), too_few.min()) * max(len(counts), 2) < FALSE_ALARM:
        return "their classes are not in the job's proportions"

    ranked, theirs = np.sort(confidence.round(9)), confidence[known].round(9)
    twice_ranks = ranked.searchsorted(theirs, "left") + ranked.searchsorted(theirs, "right")
    z = (twice_ranks.mean() / (2 * len(gold)) - 0.5) * np.sqrt(12 * len(truth))
    if 2 * scipy.special.ndtr(-abs(z)) < FALSE_ALARM:
        return f"they are {'surer' if z > 0 else 'less sure'} items than the rest"
    return None


def _by_design(has_trait: Mask, expected_share: float) -> bool:
    """Whether picking for a trait (n,) explains it ten times better than a random sample does.

    The trait's true share has a wide Beta prior, since a crowd may be wrong together.
    """
    with_it, without = int(has_trait.sum()), int((~has_trait).sum())
    prior = 4 * np.clip([expected_share, 1 - expected_share], 0.1, 1)
    if_random = scipy.special.betaln(with_it + prior[0], without + prior[1])
    if_random -= scipy.special.betaln(*prior)
    if_picked = with_it * np.log(0.95) + without * np.log(0.05)
    return expected_share < 0.7 and if_picked - if_random > np.log(10)


def is_surprising(P: Floats, gold: Ints) -> bool:
    """Whether `gold` (n,) contradicts P (n, Q) plainly, and half as often again as P expects.

    A crowd that is wrong together does this, and so do corrections mixed into a random sample.
    """
    errors, expected = np.sum(P.argmax(axis=1) != gold), 1 - P.max(axis=1).mean()
    by_chance = scipy.special.bdtrc(errors - 1, len(gold), expected)
    return bool(errors > 1.5 * expected * len(gold) and by_chance < FALSE_ALARM / 2)


def learn_from_gold(
    P: Floats, terms: Sequence[Floats], gold: Ints, frequency: Floats, vouched: bool
) -> tuple[Floats, Floats, bool]:
    """The weights (4,) and offsets (Q,) of Eq. 8, and whether their search converged.

    P and `terms` (n, Q) are those of the items with `gold` (n,). The priors let a few labels move
    the result little, and many much. Surprising gold sets only the power, which changes no label.
    """
    common, n_weights = np.log(frequency), len(WITHOUT_GOLD)
    deviation = np.append(DEVIATIONS, np.full(len(common), OFFSET_DEVIATION))
    point, lowest = np.zeros(len(deviation)), np.full(len(deviation), -np.inf)
    point[:n_weights], lowest[0] = WITHOUT_GOLD, LEAST_POWER
    stacked = np.stack(np.broadcast_arrays(*gold_terms(P, terms), common))
    free = slice(1 if not vouched and is_surprising(P, gold) else None)
    prior = point[free], deviation[free], lowest[free]
    point[free], converged = fit_softmax(stacked[free], gold, *prior)
    return point[:n_weights], point[n_weights] * common + point[n_weights + 1 :], converged
