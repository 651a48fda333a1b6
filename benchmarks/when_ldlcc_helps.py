"""LDLCC's gain against how over-sure the vote shares are, on every real set with features."""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy
from matplotlib.figure import Figure

from benchmarks.datasets import DataSet, load_all
from benchmarks.markdown import markdown_table
from ldlcc_ref import brier_score, calibrate, expected_calibration_error, majority_vote, standardize
from ldlcc_ref.report.plots import AFTER, GUIDE

NAMED_GAIN = 0.024  # the plot names the sets whose ECE moves by this much


@dataclass(frozen=True)
class Effect:
    name: str
    items: int
    over_sure: float  # the mean share of the majority's label, less its accuracy
    shift: float  # of the mean confidence
    ece: tuple[float, float]  # before and after
    brier: tuple[float, float]

    @property
    def gain(self) -> float:
        return self.ece[0] - self.ece[1]


def effect_on(data: DataSet, n_seeds: int, epochs: int) -> Effect:
    """Majority vote and LDLCC's defaults, scored on the items with gold."""
    X, P, known = standardize(data.features), majority_vote(data.votes), data.gold >= 0
    fits = [calibrate(X, P, epochs=epochs, seed=seed) for seed in range(n_seeds)]
    right, shares = (fits[0].labels == data.gold)[known], fits[0].raw_confidence[known]
    calibrated = [fit.confidence[known] for fit in fits]

    def before_and_after(score) -> tuple[float, float]:
        return score(shares, right), np.mean([score(after, right) for after in calibrated])

    return Effect(
        name=data.name,
        items=data.votes.n_items,
        over_sure=shares.mean() - right.mean(),
        shift=np.mean(calibrated) - shares.mean(),
        ece=before_and_after(expected_calibration_error),
        brier=before_and_after(brier_score),
    )


def table(effects: list[Effect]) -> str:
    rows = []
    for effect in effects:
        figures = effect.over_sure, effect.shift, *effect.ece, *effect.brier
        rows.append([effect.name, f"{effect.items:,}", *(f"{figure:.3f}" for figure in figures)])
    scores = ["ECE before", "ECE after", "Brier before", "Brier after"]
    return markdown_table(["set", "items", "too sure by", "confidence moves by", *scores], rows)


def summary(effects: list[Effect]) -> str:
    before, after = np.mean([effect.ece for effect in effects], axis=0)
    by_ece = sum(effect.gain > 0 for effect in effects)
    by_brier = sum(effect.brier[1] < effect.brier[0] for effect in effects)
    return (
        f"Of {len(effects)} sets, LDLCC lowers the ECE on {by_ece} and the Brier score on "
        f"{by_brier}; the mean ECE goes from {before:.3f} to {after:.3f}"
    )


def picture(effects: list[Effect]) -> Figure:
    figure = Figure((7, 4.2), dpi=100, layout="constrained")
    ax = figure.subplots()
    ax.axhline(0, color=GUIDE, lw=0.8)
    ax.axvline(0, color=GUIDE, lw=0.8)
    ax.scatter([e.over_sure for e in effects], [e.gain for e in effects], color=AFTER, zorder=3)
    for effect in effects:
        if abs(effect.gain) >= NAMED_GAIN:
            place = effect.over_sure, effect.gain
            ax.annotate(effect.name, place, (5, -3), textcoords="offset points", fontsize="small")
    ax.set_xlabel("How much too sure the vote shares are (mean share, less accuracy)")
    ax.set_ylabel("Fall in ECE (above 0, LDLCC helps)")
    ax.spines[["top", "right"]].set_visible(False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.when_ldlcc_helps", description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="folders of real sets")
    parser.add_argument("--picture", type=Path, help="such as docs/images/when_ldlcc_helps.png")
    parser.add_argument("--quick", action="store_true", help="one seed of 10 epochs: a check only")
    options = parser.parse_args()
    n_seeds, epochs = (1, 10) if options.quick else (3, 1000)
    sets = [data for data in load_all(options.data) if data.features is not None]
    effects = sorted((effect_on(data, n_seeds, epochs) for data in sets), key=lambda e: e.over_sure)
    print(table(effects))
    print(summary(effects))
    rank = scipy.stats.spearmanr([e.over_sure for e in effects], [e.gain for e in effects])
    print(f"Rank correlation of the gain with being too sure: {rank.statistic:.2f}")
    if options.picture:
        picture(effects).savefig(options.picture)


if __name__ == "__main__":
    main()
