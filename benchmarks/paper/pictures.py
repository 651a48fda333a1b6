"""Our equivalents of the paper's Figures 4 to 9. Whiskers are one standard deviation over seeds."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.paper.fits import Fit
from benchmarks.paper.plan import ABLATIONS, AGGREGATORS, CALIBRATORS, SETS
from benchmarks.paper.scores import Experiment
from ldlcc_ref.paper.checks import Floats
from ldlcc_ref.report.plots import AFTER, BEFORE, GUIDE


def all_pictures(experiment: Experiment) -> dict[str, Figure]:
    return {
        "aggregators": aggregators(experiment),
        "calibrators": ece_by_method(experiment, CALIBRATORS),
        "noise": noise_ratios(experiment),
        "bins": error_per_bin(experiment),
        "ablations": ece_by_method(experiment, ABLATIONS),
    }


def aggregators(experiment: Experiment) -> Figure:
    """Figures 4 and 9."""
    figure, axes = _panels(2, 5, sharex="row", sharey=True)
    for name, (above, below) in zip(SETS, axes.T, strict=True):
        scores = {
            title: experiment.scores(Fit(name, key, "none")) for key, title in AGGREGATORS.items()
        }
        _bars(above, {title: 100 * s["accuracy"] for title, s in scores.items()}, "Accuracy (%)", 1)
        above.set_xticks(range(0, 101, 25))
        _bars(below, {title: s["ece"] for title, s in scores.items()}, "ECE before calibration", 3)
    return figure


def ece_by_method(experiment: Experiment, methods: Mapping[str, str]) -> Figure:
    """Figures 5 and 8."""
    figure, axes = _panels(1, 2.3, sharex=True, sharey=True)
    for name, ax in zip(SETS, axes[0], strict=True):
        ece = {t: experiment.scores(Fit(name, method=m))["ece"] for m, t in methods.items()}
        _bars(ax, ece, "ECE", 3)
    return figure


def noise_ratios(experiment: Experiment) -> Figure:
    """Figure 6."""
    figure, axes = _panels(1, 2.2, sharex=True, sharey=True)
    for name, ax in zip(SETS, axes[0], strict=True):
        before, after = experiment.scores(Fit(name, method="none")), experiment.scores(Fit(name))
        ratios = {
            "MV": 100 * (1 - before["accuracy"]),
            "Corrected, with vote shares": 100 * before["noise"],
            "Corrected, with LDLCC": 100 * after["noise"],
        }
        _bars(ax, ratios, "Noise ratio (%)", 1)
    figure.suptitle("Noise correction by the CLNC-style reconstruction", fontsize="medium")
    return figure


def error_per_bin(experiment: Experiment) -> Figure:
    """Figure 7, above the bins' sizes, since an empty bin has no error either."""
    figure, axes = _panels(2, 4.4, sharex=True, sharey="row")
    for name, column in zip(SETS, axes.T, strict=True):
        for method, title, colour, shift in (
            ("none", "MV", BEFORE, 0.03),
            ("ldlcc", "LDLCC", AFTER, 0.07),
        ):
            scores = experiment.scores(Fit(name, method=method))
            for ax, measure in zip(column, ("bin_error", "bin_count"), strict=True):
                mean, deviation = scores[measure].mean(axis=0), scores[measure].std(axis=0, ddof=1)
                middles = np.arange(10) / 10 + shift
                ax.bar(middles, mean, 0.04, color=colour, label=title)
                if method == "ldlcc":
                    ax.vlines(
                        middles, np.maximum(mean - deviation, 0), mean + deviation, GUIDE, lw=1
                    )
        column[1].set(xlabel="Confidence", xlim=(0, 1))
    axes[0, 0].set_ylabel("Total error in the bin")
    axes[1, 0].set_ylabel("Items in the bin")
    axes[1, 0].legend(frameon=False, loc="upper left")
    return figure


def _panels(n_rows: int, height: float, **sharing: Any) -> tuple[Figure, Any]:
    """A column for each data set."""
    figure = Figure((9, height), dpi=100, layout="constrained")
    axes = figure.subplots(n_rows, len(SETS), squeeze=False, **sharing)
    for ax, title in zip(axes[0], SETS.values(), strict=True):
        ax.set_title(title)
    for ax in axes.flat:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _bars(ax: Axes, values: Mapping[str, Floats], label: str, digits: int) -> None:
    for row, (title, runs) in enumerate(values.items()):
        mean, deviation = runs.mean(), runs.std(ddof=1)
        ax.barh(row, mean, 0.7, color=AFTER if title.endswith("LDLCC") else BEFORE)
        ax.hlines(row, mean - deviation, mean + deviation, GUIDE, lw=1.2)
        end = mean + deviation, row
        ax.annotate(f"{mean:.{digits}f}", end, (3, 0), textcoords="offset points", va="center")
    ax.set_yticks(range(len(values)), list(values))
    ax.set(xlabel=label, ylim=(len(values) - 0.4, -0.6))
    ax.margins(x=0.35)
