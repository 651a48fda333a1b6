"""Scores against gold labels, with intervals that show how little a small sample can tell."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ldlcc_ref.downstream.counts import TAIL, binomial_interval
from ldlcc_ref.paper import checks, metrics
from ldlcc_ref.paper.checks import Floats, Ints, Mask

_LARGEST_RESAMPLE = 2000  # beyond it, spreads are scaled by the square-root law


@dataclass(frozen=True)
class Estimate:
    """A score on the sample, and a 95% interval for its value on all items like these."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Evaluation:
    count: int  # labels scored
    accuracy: Estimate
    ece: Estimate
    brier: Estimate
    auroc: Estimate  # NaN throughout when the labels are all right or all wrong
    ece_floor: float  # the mean ECE that perfect calibration would show on this many labels


def evaluate(
    confidence: ArrayLike,
    correct: ArrayLike,
    *,
    bins: int = 10,
    resamples: int = 1000,
    seed: int = 0,
) -> Evaluation:
    """Accuracy, ECE, Brier score and AUROC, each with a 95% interval.

    The intervals assume that the gold items were drawn at random. Each allows for outcomes that
    the sample may happen to lack, so a flawless sample does not pass for certainty.

    confidence: (N,) of each label.
    correct: (N,) whether each label is right.
    bins: of the ECE.
    resamples: of the bootstrap for ECE and the Brier score; at least 100.
    seed: picks the resamples.

    >>> evaluate([0.9, 0.8, 0.7, 0.6], [True, True, False, True]).accuracy.value
    0.75
    """
    claimed, right = checks.outcomes(confidence, correct)
    resamples = checks.whole_number("resamples", resamples, 100)
    rng = np.random.default_rng(checks.whole_number("seed", seed, 0))
    bins = checks.whole_number("bins", bins, 1)
    in_bin = metrics.bin_indices(claimed, bins, checks.rounding(confidence))
    N = len(claimed)

    scores = _means(right - claimed, in_bin, bins)
    size = min(N, _LARGEST_RESAMPLE)
    shifts = np.empty((resamples, 1 + bins))
    for shift in shifts:
        rows = rng.integers(N, size=size)
        outcomes = right[rows]
        invented = rng.binomial(size, 4 / (size + 4))  # as if two were right and two wrong
        outcomes[:invented] = rng.random(invented) < 0.5
        resampled = _means(outcomes - claimed[rows], in_bin[rows], bins)
        shift[:] = (resampled - scores) * np.sqrt(size / N)

    brier = metrics.brier_score(claimed, right)
    # The invented outcomes raise the score, so the low end goes by shifts in either direction.
    down = np.quantile(np.abs(shifts[:, 0]), 1 - 2 * TAIL)
    up = np.quantile(shifts[:, 0], 1 - TAIL)
    return Evaluation(
        count=N,
        accuracy=_spanning(right.mean(), binomial_interval(right.sum(), N - right.sum())),
        brier=_spanning(brier, [brier - down, brier + up]),
        ece=_ece(scores[1:], shifts[:, 1:]),
        auroc=_auroc(claimed, right),
        ece_floor=_ece_floor(claimed, in_bin, resamples, rng),
    )


def recall_by_class(labels: Ints, gold: Ints, n_classes: int) -> tuple[Ints, Ints]:
    """For each class (Q,), how many of its gold items have the right label, and how many it has.

    `labels` and `gold` are (N,), with -1 for none. Unlike accuracy, these shares hold for the job
    even if the gold was picked by class.
    """
    known = gold >= 0
    right = np.bincount(gold[known & (labels == gold)], minlength=n_classes)
    return right, np.bincount(gold[known], minlength=n_classes)


def _means(gaps: Floats, in_bin: Ints, bins: int) -> Floats:
    """The Brier score and each bin's signed term of ECE (1 + T,), from outcome less confidence."""
    sums: Floats = np.append(gaps @ gaps, np.bincount(in_bin, gaps, bins))
    return sums / len(gaps)


def _spanning(value: float, ends: ArrayLike) -> Estimate:
    """The narrowest range within 0 and 1 that holds `value` and both `ends`."""
    figures = np.clip(np.append(ends, value), 0, 1)
    return Estimate(float(value), float(figures.min()), float(figures.max()))


def _ece(gaps: Floats, shifts: Floats) -> Estimate:
    """Noise in the gaps (T,) only ever inflates ECE, so its percentiles lie too high.

    The low end instead takes off all that the noise (B, T) could have added.
    """
    value = np.abs(gaps).sum()
    low = value - np.quantile(np.abs(shifts).sum(axis=1), 1 - TAIL)
    high = np.quantile(np.abs(gaps + shifts).sum(axis=1), 1 - TAIL)
    return _spanning(value, [low, high])


def _auroc(claimed: Floats, right: Mask) -> Estimate:
    """DeLong's interval, once the right and the wrong labels each gain a confidence of 0 and 1."""
    of_right = np.sort(np.append(claimed[right], [0, 1]))
    of_wrong = np.sort(np.append(claimed[~right], [0, 1]))
    wins = _share_below(of_wrong, of_right)
    losses = _share_below(of_right, of_wrong)
    margin = 1.96 * np.sqrt(wins.var(ddof=1) / len(wins) + losses.var(ddof=1) / len(losses))
    value = metrics.auroc(claimed, right)
    return _spanning(value, [wins.mean() - margin, max(wins.mean(), value) + margin])


def _share_below(rising: Floats, values: Floats) -> Floats:
    """For each value, the share of `rising` that is lower. An equal one counts half."""
    below = np.searchsorted(rising, values, "left")
    not_above = np.searchsorted(rising, values, "right")
    return (below + not_above) / (2 * len(rising))


def _ece_floor(claimed: Floats, in_bin: Ints, resamples: int, rng: np.random.Generator) -> float:
    """The mean ECE if each bin's labels are right at exactly the bin's mean confidence."""
    counts = np.bincount(in_bin)
    expected = np.bincount(in_bin, claimed)
    rates = np.clip(expected / np.maximum(counts, 1), 0, 1)
    right = rng.binomial(counts, rates, (resamples, len(counts)))
    return float(np.abs(right - expected).sum(axis=1).mean() / counts.sum())
