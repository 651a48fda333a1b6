"""Scores against gold labels, with intervals that show how little a small sample can tell."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ldlcc_ref.paper import checks, metrics
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.paper.fast.threads import row_blocks

_TAILS = (0.025, 0.975)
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


@dataclass(frozen=True, eq=False)
class _Sample:
    claimed: Floats  # (N,)
    right: Mask  # (N,)
    in_bin: Ints  # (N,)
    bins: int  # T


def evaluate(
    confidence: ArrayLike,
    correct: ArrayLike,
    *,
    bins: int = 10,
    resamples: int = 1000,
    seed: int = 0,
) -> Evaluation:
    """Accuracy, ECE, Brier score and AUROC, each with a 95% interval.

    Each interval spans two bootstraps: one of the sample as it is, and one of the sample padded
    with outcomes that it may happen to lack, so that a flawless sample does not pass for certainty.
    They assume that the gold items were drawn at random.

    confidence: (N,) of each label.
    correct: (N,) whether each label is right.
    bins: of the ECE.
    resamples: of each bootstrap; at least 100.
    seed: picks the resamples.

    >>> evaluate([0.9, 0.8, 0.7, 0.6], [True, True, False, True]).accuracy.value
    0.75
    """
    claimed, right = checks.outcomes(confidence, correct)
    resamples = checks.whole_number("resamples", resamples, 100)
    rng = np.random.default_rng(checks.whole_number("seed", seed, 0))
    bins = checks.whole_number("bins", bins, 1)
    in_bin = metrics.bin_indices(claimed, bins, checks.rounding(confidence))
    sample = _Sample(claimed, right, in_bin, bins)

    scores = _means(sample)
    size = min(len(claimed), _LARGEST_RESAMPLE)
    draws = [_bootstrap(sample, size, resamples, padded, rng) for padded in (False, True)]
    shifts = (np.array(draws) - scores) * np.sqrt(size / len(claimed))  # (2, B, 2 + T)
    return Evaluation(
        count=len(claimed),
        accuracy=_percentiles(scores[0], shifts[..., 0]),
        brier=_percentiles(scores[1], shifts[..., 1]),
        ece=_ece(scores[2:], shifts[..., 2:]),
        auroc=_auroc(claimed, right, resamples, rng),
        ece_floor=_ece_floor(sample, resamples, rng),
    )


def recall_by_class(labels: Ints, gold: Ints, n_classes: int) -> tuple[Ints, Ints]:
    """For each class (Q,), how many of its gold items have the right label, and how many it has.

    `labels` and `gold` are (N,), with -1 for none. Unlike accuracy, these shares hold for the job
    even if the gold was picked by class.
    """
    known = gold >= 0
    right = np.bincount(gold[known & (labels == gold)], minlength=n_classes)
    return right, np.bincount(gold[known], minlength=n_classes)


def _means(sample: _Sample) -> Floats:
    """Accuracy, Brier score, then each bin's signed term of ECE. (2 + T,)."""
    gaps = np.bincount(sample.in_bin, sample.right - sample.claimed, sample.bins)
    brier = metrics.brier_score(sample.claimed, sample.right)
    return np.concatenate([[sample.right.mean(), brier], gaps / len(sample.right)])


def _bootstrap(
    sample: _Sample, size: int, resamples: int, padded: bool, rng: np.random.Generator
) -> Floats:
    """`_means` of each resample of `size` labels. (B, 2 + T).

    The padding is two right and two wrong labels, with confidences like the others.
    """
    sums = np.empty((resamples, 2 + sample.bins))
    for row in sums:
        rows = rng.integers(len(sample.right), size=size)
        dice, coins = rng.random((2, size))
        outcome = sample.right[rows]
        if padded:
            is_padding = dice < 4 / (size + 4)
            outcome[is_padding] = coins[is_padding] < 0.5
        gap = outcome - sample.claimed[rows]
        row[0] = np.count_nonzero(outcome)
        row[1] = gap @ gap
        row[2:] = np.bincount(sample.in_bin[rows], gap, sample.bins)
    return sums / size


def _percentiles(value: float, shifts: Floats) -> Estimate:
    """The narrowest range that holds `value` and the middle 95% of both bootstraps (2, B)."""
    ends = np.clip(value + np.quantile(shifts, _TAILS, axis=1), 0, 1)
    return Estimate(float(value), float(ends.min(initial=value)), float(ends.max(initial=value)))


def _ece(gaps: Floats, shifts: Floats) -> Estimate:
    """Noise in the gaps (T,) only ever inflates ECE, so its percentiles lie too high.

    The low end instead takes off all that the noise (2, B, T) could have added.
    """
    value = np.abs(gaps).sum()
    low = value - np.quantile(np.abs(shifts).sum(axis=2), _TAILS[1], axis=1).max()
    high = _percentiles(value, np.abs(gaps + shifts).sum(axis=2) - value).high
    return Estimate(float(value), float(max(low, 0)), high)


def _auroc(claimed: Floats, right: Mask, resamples: int, rng: np.random.Generator) -> Estimate:
    """Right and wrong labels are resampled apart, so that a rare outcome is never left out."""
    value = metrics.auroc(claimed, right)
    if np.isnan(value):
        return Estimate(value, value, value)
    sides = [claimed[right], claimed[~right]]
    sizes = [min(len(side), _LARGEST_RESAMPLE) for side in sides]
    padded = [np.append(side, [0, 1]) for side in sides]  # the least and the most confidence
    draws = [_resampled_aurocs(pools, sizes, resamples, rng) for pools in (sides, padded)]
    scale = np.sqrt(min(sizes) / min(map(len, sides)))
    return _percentiles(value, (np.array(draws) - value) * scale)


def _resampled_aurocs(
    sides: list[Floats], sizes: list[int], resamples: int, rng: np.random.Generator
) -> Floats:
    """AUROC (B,) by the rank sum: the mean of putting a right label after, and before, its equals.

    Each label's key is twice its confidence's rank, with the last bit telling right from wrong.
    """
    of_right, of_wrong = sides
    n_right, n_wrong = sizes
    _, ranks = np.unique(np.append(of_right, of_wrong), return_inverse=True)
    right_keys = 2 * ranks[: len(of_right)] + 1
    wrong_keys = 2 * ranks[len(of_right) :]
    places = np.arange(n_right + n_wrong, dtype=np.int32)
    rank_sums = []
    for block in row_blocks(resamples, 32):
        keys = np.empty((block.stop - block.start, len(places)), np.int32)
        for row in keys:
            row[:n_right] = right_keys[rng.integers(len(of_right), size=n_right)]
            row[n_right:] = wrong_keys[rng.integers(len(of_wrong), size=n_wrong)]
        after = np.sort(keys) & 1  # 1 at the places of the right labels
        before = 1 - (np.sort(keys ^ 1) & 1)
        rank_sums.append(np.einsum("bn,n->b", after + before, places) / 2)
    return (np.concatenate(rank_sums) - n_right * (n_right - 1) / 2) / (n_right * n_wrong)


def _ece_floor(sample: _Sample, resamples: int, rng: np.random.Generator) -> float:
    """Simulate each bin's right labels at exactly the bin's mean confidence."""
    counts = np.bincount(sample.in_bin, minlength=sample.bins)
    expected = np.bincount(sample.in_bin, sample.claimed, sample.bins)
    rates = np.clip(expected / np.maximum(counts, 1), 0, 1)
    right = rng.binomial(counts, rates, (resamples, sample.bins))
    return float(np.abs(right - expected).sum(axis=1).mean() / counts.sum())
