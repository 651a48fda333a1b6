"""The plots. Each draws on the matplotlib Axes that it is given, and touches nothing else."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ldlcc_ref.downstream.counts import binomial_interval
from ldlcc_ref.downstream.review import ReviewQueue, acceptance_curve
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats
from ldlcc_ref.paper.metrics import calibration_bins

if TYPE_CHECKING:
    from matplotlib.axes import Axes

AFTER = "#1f6fb2"
BEFORE = "#9aa3ad"
GOLD = "#c46a00"
GUIDE = "#4a5561"
_CURVE_POINTS = 200


def plot_confidence(
    ax: "Axes", confidence: ArrayLike, *, raw_confidence: ArrayLike | None = None, bins: int = 10
) -> None:
    """Bars of how many labels fall in each bin of confidence, before and after calibration.

    ax: where to draw.
    confidence: (N,) after calibration. NaN is skipped.
    raw_confidence: (N,) before it.
    bins: how many, of equal width.

    >>> from matplotlib.figure import Figure
    >>> plot_confidence(Figure().add_subplot(), [0.9, 0.7], raw_confidence=[1, 0.5])
    """
    stages = _stages(confidence, raw_confidence)
    width = 0.84 / bins / len(stages)
    for position, (name, colour, values) in enumerate(stages):
        present = values[~np.isnan(values)]
        table = calibration_bins(present, np.ones(len(present)), bins)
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

    ax: where to draw.
    confidence: (N,) of each label. NaN is an item without a label.
    queue: its cut and its target are marked.
    correct: (N,) adds the measured curve: 1 for a right label, 0 for a wrong one, NaN for no gold.

    >>> from matplotlib.figure import Figure
    >>> plot_acceptance(Figure().add_subplot(), [0.9, 0.8, 0.7], correct=[1, 1, 0])
    """
    values = checks.real_array("confidence", confidence, 1)
    N = len(values)
    labelled = np.flatnonzero(~np.isnan(values))
    claimed = checks.probabilities("confidence", values[labelled])
    best_first = np.argsort(-claimed)
    counts, expected = acceptance_curve(claimed[best_first])
    steps = np.linspace(0, len(labelled), _CURVE_POINTS)
    shown = np.unique(np.searchsorted(counts, steps))
    counts = counts[shown]
    expected = expected[shown]
    # Within a run of equal confidences, errors grow evenly while their rate does not.
    accepted = np.union1d(steps[1:], counts)
    right = np.interp(accepted, np.append(0, counts), np.append(0, counts * expected))
    ax.plot(accepted / N, right / accepted, color=AFTER, lw=2, label="Expected")

    if correct is not None:
        outcome = checks.real_array("correct", correct, 1)
        is_right = checks.mask("correct", np.nan_to_num(outcome), N)
        order = labelled[best_first]
        scored = np.cumsum(~np.isnan(outcome[order]))[counts - 1]
        measured = np.cumsum(is_right[order])[counts - 1] / np.where(scored > 0, scored, np.nan)
        marker = "o" if len(counts) <= 20 else ""
        ax.plot(counts / N, measured, color=GOLD, marker=marker, ms=4, label="On gold")
    if queue is not None and queue.target_accuracy is not None:
        ax.axhline(queue.target_accuracy, color=GUIDE, lw=1, ls=":", label="Target")
    if queue is not None and queue.accepted.count:
        cut = queue.accepted.count / N, queue.accepted.expected_accuracy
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
    """Each bin's share of right labels against its mean confidence, with exact 95% intervals.

    A dot's area grows with its bin's share of the labels.

    ax: where to draw.
    confidence: (N,) after calibration. NaN is skipped.
    correct: (N,) whether each label is right.
    raw_confidence: (N,) of the same labels, before calibration.
    bins: how many, of equal width.

    >>> from matplotlib.figure import Figure
    >>> plot_reliability(Figure().add_subplot(), [0.9, 0.8, 0.7], [True, True, False])
    """
    ax.plot([0, 1], [0, 1], color=GUIDE, lw=1, ls=":", label="Ideal")
    for name, colour, values in _stages(confidence, raw_confidence):
        present = ~np.isnan(values)
        right = checks.mask("correct", correct, len(values))
        table = calibration_bins(values[present], right[present], bins)
        used = table.counts > 0
        claimed, accuracy, counts = table.confidence[used], table.accuracy[used], table.counts[used]
        ax.plot(claimed, accuracy, color=colour, label=name)
        area = 8 + 300 * counts / counts.sum()
        ax.scatter(claimed, accuracy, area, color=colour, clip_on=False, zorder=2)
        if colour == AFTER:
            n_right = np.round(accuracy * counts)
            low, high = binomial_interval(n_right, counts - n_right)
            ax.vlines(claimed, low, high, color=colour, alpha=0.35)
    ax.set(xlim=(0, 1), ylim=(0, 1))
    ax.yaxis.set_major_formatter("{x:.0%}")
    _finish(ax, "Confidence", "Labels that match gold")


def plot_workers(ax: "Axes", accuracy: Floats, low: Floats, high: Floats) -> None:
    """Each worker's estimated accuracy (R,) inside its interval, from the lowest to the highest."""
    order = np.argsort(accuracy)
    places = np.arange(len(order))
    ax.plot(places, accuracy[order], "o", color=AFTER, ms=3.5, label="Estimate")
    ax.vlines(places, low[order], high[order], color=AFTER, alpha=0.35, label="95% interval")
    ax.set(xlim=(-1, len(order)), ylim=(0, 1.02), xticks=[])
    ax.yaxis.set_major_formatter("{x:.0%}")
    _finish(ax, "Workers, lowest first", "Votes that are right")


def _stages(confidence: ArrayLike, raw: ArrayLike | None) -> list[tuple[str, str, Floats]]:
    """The name, colour and values (N,) of the confidence before, if there is one, and after."""
    after = ("After calibration", AFTER, checks.real_array("confidence", confidence, 1))
    before = checks.real_array("raw_confidence", [np.nan] if raw is None else raw, 1)
    if np.isnan(before).all():
        return [after]
    return [("Before", BEFORE, before), after]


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
