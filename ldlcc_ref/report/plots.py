"""Three plots. Each draws on the matplotlib Axes that it is given, and touches nothing else."""

from typing import TYPE_CHECKING

import numpy as np
import scipy
from numpy.typing import ArrayLike

from ldlcc_ref.downstream.review import ReviewQueue, acceptance_curve
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats
from ldlcc_ref.paper.metrics import calibration_bins

if TYPE_CHECKING:
    from matplotlib.axes import Axes

AFTER, BEFORE, GOLD, GUIDE = "#1f6fb2", "#9aa3ad", "#c46a00", "#4a5561"
_CURVE_POINTS = 200


def plot_confidence(
    ax: "Axes", confidence: ArrayLike, *, raw_confidence: ArrayLike | None = None, bins: int = 10
) -> None:
    """Bars of how many labels fall in each bin of confidence (N,), before and after. Skips NaN.

    >>> from matplotlib.figure import Figure
    >>> plot_confidence(Figure().add_subplot(), [0.9, 0.7], raw_confidence=[1, 0.5])
    """
    series = _before_and_after(confidence, raw_confidence)
    for position, (name, colour, values) in enumerate(series):
        values = values[~np.isnan(values)]
        table = calibration_bins(values, np.ones(len(values)), bins)
        width = 0.84 / bins / len(series)
        left = table.edges[:-1] + 0.08 / bins + position * width
        ax.bar(left, table.counts, width, align="edge", color=colour, label=name)
    ax.set_xlim(0, 1)
    ax.locator_params(axis="y", integer=True, nbins=6)
    ax.yaxis.set_major_formatter("{x:,.0f}")
    _finish(ax, "Confidence", "Labels")


def plot_acceptance(
    ax: "Axes",
    confidence: ArrayLike,
    *,
    queue: ReviewQueue | None = None,
    correct: ArrayLike | None = None,
) -> None:
    """The accuracy of the accepted labels against their share of all items, best labels first.

    A NaN in `confidence` (N,) is an item without a label. `queue` marks its cut. `correct` (N,)
    adds the measured curve: 1 for a right label, 0 for a wrong one, NaN where there is no gold.

    >>> from matplotlib.figure import Figure
    >>> plot_acceptance(Figure().add_subplot(), [0.9, 0.8, 0.7], correct=[1, 1, 0])
    """
    values = checks.real_array("confidence", confidence, 1)
    labelled = np.flatnonzero(~np.isnan(values))
    claimed = checks.probabilities("confidence", values[labelled])
    best_first = np.argsort(-claimed)
    counts, expected = acceptance_curve(claimed[best_first])
    steps = np.linspace(0, len(labelled), _CURVE_POINTS)
    shown = np.unique(np.searchsorted(counts, steps))
    counts, expected = counts[shown], expected[shown]
    # Within a run of equal confidences, errors grow evenly while their rate does not.
    accepted = np.union1d(steps[1:], counts)
    right = np.interp(accepted, np.append(0, counts), np.append(0, counts * expected))
    ax.plot(accepted / len(values), right / accepted, color=AFTER, lw=2, label="Expected")

    if correct is not None:
        outcome = _outcomes(correct, len(values))[labelled[best_first]]
        scored = np.cumsum(~np.isnan(outcome))[counts - 1]
        measured = np.nancumsum(outcome)[counts - 1] / np.where(scored > 0, scored, np.nan)
        marker = "o" if len(counts) <= 20 else ""
        ax.plot(counts / len(values), measured, color=GOLD, marker=marker, ms=4, label="On gold")
    if queue is not None and queue.target_accuracy is not None:
        ax.axhline(queue.target_accuracy, color=GUIDE, lw=1, ls=":", label="Target")
    if queue is not None and queue.accepted.count:
        cut = queue.accepted.count / len(values), queue.accepted.expected_accuracy
        ax.plot(*cut, "o", color=AFTER, ms=8, mec="white", clip_on=False, zorder=3, label="Cut")

    lowest = min(ax.get_ylim()[0], 0.95)
    ax.set(xlim=(0, 1), ylim=(lowest, 1 + 0.03 * (1 - lowest)))
    ax.locator_params(axis="y", steps=[1, 2, 5, 10], nbins=6)
    ax.yaxis.set_major_formatter("{x:.0%}")
    _finish(ax, "Share of items accepted", "Accuracy of accepted labels")


def plot_reliability(
    ax: "Axes",
    confidence: ArrayLike,
    correct: ArrayLike,
    *,
    raw_confidence: ArrayLike | None = None,
    bins: int = 10,
) -> None:
    """Each bin's share of right labels (N,) against its mean confidence (N,), before and after.

    The whiskers are exact 95% binomial intervals. A NaN confidence is skipped.

    >>> from matplotlib.figure import Figure
    >>> plot_reliability(Figure().add_subplot(), [0.9, 0.8, 0.7], [True, True, False])
    """
    ax.plot([0, 1], [0, 1], color=GUIDE, lw=1, ls=":", label="Ideal")
    for name, colour, values in _before_and_after(confidence, raw_confidence):
        present = ~np.isnan(values)
        right = checks.mask("correct", correct, len(values))
        table = calibration_bins(values[present], right[present], bins)
        used = table.counts > 0
        claimed, accuracy, counts = table.confidence[used], table.accuracy[used], table.counts[used]
        ax.plot(claimed, accuracy, "o-", color=colour, ms=5, clip_on=False, label=name)
        if colour == AFTER:
            hits = np.round(accuracy * counts)
            low = np.where(hits > 0, scipy.special.betaincinv(hits, counts - hits + 1, 0.025), 0)
            high = scipy.special.betaincinv(hits + 1, counts - hits, 0.975)
            ax.vlines(claimed, low, np.where(hits < counts, high, 1), color=colour, alpha=0.35)
    ax.set(xlim=(0, 1), ylim=(0, 1))
    ax.yaxis.set_major_formatter("{x:.0%}")
    _finish(ax, "Confidence", "Labels that match gold")


def _before_and_after(
    confidence: ArrayLike, raw_confidence: ArrayLike | None
) -> list[tuple[str, str, Floats]]:
    after = "After calibration", AFTER, checks.real_array("confidence", confidence, 1)
    if raw_confidence is None:
        return [after]
    before = checks.real_array("raw_confidence", raw_confidence, 1)
    return [after] if np.isnan(before).all() else [("Before", BEFORE, before), after]


def _outcomes(correct: ArrayLike, n_items: int) -> Floats:
    outcome = checks.real_array("correct", correct, 1)
    right = checks.mask("correct", np.where(np.isnan(outcome), 0, outcome), n_items)
    return np.where(np.isnan(outcome), np.nan, right)


def _finish(ax: "Axes", x_label: str, y_label: str) -> None:
    ax.set(xlabel=x_label, ylabel=y_label, axisbelow=True)
    ax.xaxis.set_major_formatter("{x:.0%}")
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color="#e6e9ed")
    ax.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1.01),
        ncols=4,
        frameon=False,
        borderaxespad=0,
        handlelength=1.3,
        handletextpad=0.5,
        columnspacing=1.1,
    )
