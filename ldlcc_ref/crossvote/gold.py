"""What gold labels may teach, and how unsure a job's accuracy remains."""

import numpy as np
import scipy

from ldlcc_ref.checks import Floats, Ints, Mask
from ldlcc_ref.crossvote.ballots import softmax

FALSE_ALARM = 0.002  # of each test of a random sample
MAX_CELLS = 2**21  # gold labels times classes that are learned from
# Gaussian priors on the power, on a pull to the commoner labels, and on each offset of Eq. 9
POWER_DEVIATION, FREQUENCY_DEVIATION, OFFSET_DEVIATION = 0.5, 0.4, 0.4
DOUBT_DEVIATION = 0.1
Z_90 = 1.645


def how_picked(labels: Ints, confidence: Floats, majority: Ints, gold: Ints) -> str | None:
    """What shows that the items with `gold` (N,) are no random sample, or None if nothing does.

    `labels` and `confidence` (N,) are cross-vote's before it saw any gold.
    """
    known = gold >= 0
    n, n_items = int(known.sum()), len(gold)
    for given in (labels, majority):
        if _are_corrections(given[known] != gold[known], 1 - confidence.mean()):
            return "nearly all of them contradict the votes"
    counts = np.bincount(labels)
    drawn = np.bincount(labels[known], minlength=len(counts))
    # Binomial tails are heavier than those of a draw without replacement, so this is cautious.
    too_many = scipy.special.bdtrc(drawn - 1, n, counts / n_items)
    too_few = scipy.special.bdtr(drawn, n, counts / n_items)
    if min(too_many.min(), too_few.min()) * max(len(counts), 2) < FALSE_ALARM:
        return "their classes are not in the job's proportions"
    ordered = np.sort(confidence.round(9))
    below, not_above = (np.searchsorted(ordered, confidence[known].round(9), s) for s in _SIDES)
    z = ((below + not_above).mean() / (2 * n_items) - 0.5) * np.sqrt(12 * n)
    if 2 * scipy.special.ndtr(-abs(z)) < FALSE_ALARM:
        return f"they are {'surer' if z > 0 else 'less sure'} items than the rest"
    return None


_SIDES = ("left", "right")


def _are_corrections(wrong: Mask, expected_error: float) -> bool:
    """Whether a list of corrections explains `wrong` (n,) ten times better than a random sample.

    The sample's error rate has a wide Beta prior, since a crowd may be wrong together.
    """
    errors, right = int(wrong.sum()), int((~wrong).sum())
    rate = np.clip(expected_error, 0.1, 0.9)
    prior = 4 * rate, 4 * (1 - rate)
    if_random = scipy.special.betaln(errors + prior[0], right + prior[1])
    if_random -= scipy.special.betaln(*prior)
    return errors * np.log(0.95) + right * np.log(0.05) - if_random > np.log(10)


def fit_level(P: Floats, gold: Ints, frequency: Floats) -> tuple[Floats, Floats, bool]:
    """The level (2,) and offsets (Q,) of Eq. 9 for P (n, Q) and `gold` (n,), and convergence.

    The priors let a few labels move them little, and many much.
    """
    logs, common, rows = np.log(P), np.log(frequency), np.arange(len(gold))
    centre = np.append([1.0, 0.0, 0.0], np.zeros(len(frequency)))
    deviations = [POWER_DEVIATION, DOUBT_DEVIATION, FREQUENCY_DEVIATION]
    precision = np.append(deviations, np.full(len(frequency), OFFSET_DEVIATION)) ** -2

    def objective(parameters: Floats) -> tuple[float, Floats]:
        (power, doubt, pull), offsets = parameters[:3], parameters[3:]
        tempered = softmax(power * logs + pull * common + offsets)
        sure = tempered[rows, gold]
        chance = (1 - doubt) * sure + doubt * frequency[gold] + 1e-12
        tempered[rows, gold] -= 1
        by_score = tempered * ((1 - doubt) * sure / chance)[:, None]
        by_class, by_doubt = by_score.sum(axis=0), np.sum((sure - frequency[gold]) / chance)
        gradient = np.append([np.sum(by_score * logs), by_doubt, by_class @ common], by_class)
        prior = precision * (parameters - centre)
        loss = prior @ (parameters - centre) / 2 - np.log(chance).sum()
        return loss / len(gold), (gradient + prior) / len(gold)

    bounds = [(0.05, None), (1e-4, 0.99)] + [(None, None)] * (len(centre) - 2)
    found = scipy.optimize.minimize(objective, centre, jac=True, method="L-BFGS-B", bounds=bounds)
    return found.x[:2], found.x[2] * common + found.x[3:], bool(found.success)


def log_odds(confidence: Floats) -> Floats:
    """The two things (2, n) on which a job's true log odds of being right depend: Eq. 10."""
    inside = np.clip(confidence, 1e-6, 1 - 1e-6)
    return np.stack([np.ones(len(inside)), np.log(inside / (1 - inside))])


def narrowed(covariance: Floats, confidence: Floats) -> Floats:
    """The covariance (2, 2) of Eq. 10's shift and slope, after random checks of `confidence`."""
    x = log_odds(confidence)
    return np.linalg.inv(np.linalg.inv(covariance) + (x * confidence * (1 - confidence)) @ x.T)


def right_count_range(
    chance: Floats, confidence: Floats, is_own: Mask, covariance: Floats
) -> tuple[float, float]:
    """Eq. 10: a 90% range for how many of n labels are right, each with its `chance` (n,).

    `confidence` (n,) is that of cross-vote's own label, and `is_own` (n,) says it is that one.
    """
    x, expected = log_odds(confidence), chance.sum()
    gradient = x @ (chance * (is_own - confidence))
    step = covariance @ gradient / np.sqrt(gradient @ covariance @ gradient + 1e-300)

    def distance(z: float) -> float:
        own = 1 / (1 + np.exp(-np.clip(x[1] + z * step @ x, -30, 30)))
        moved = np.where(is_own, own, chance * (1 - own) / np.maximum(1 - confidence, 1e-6))
        return float(np.sqrt((moved.sum() - expected) ** 2 + z**2 * moved @ (1 - moved)))

    return max(expected - distance(-Z_90), 0.0), min(expected + distance(Z_90), len(chance))
