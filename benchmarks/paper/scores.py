"""Stored fits, scored against the gold labels."""

from dataclasses import dataclass

import numpy as np

from benchmarks.datasets import DataSet
from benchmarks.paper.fits import Fit, data_set
from benchmarks.paper.store import Store
from ldlcc_ref.paper.checks import Floats
from ldlcc_ref.paper.metrics import auroc, brier_score, calibration_bins, expected_calibration_error

Scores = dict[str, Floats]
"""Each measure's value for each seed."""


@dataclass(frozen=True)
class Experiment:
    store: Store
    n_seeds: int

    def job(self, name: str) -> DataSet:
        return data_set(self.store.data, name)

    def scores(self, fit: Fit, reading: str = "max") -> Scores:
        runs = [self._score(fit.with_seed(seed), reading) for seed in range(self.n_seeds)]
        return {measure: np.array([run[measure] for run in runs]) for measure in runs[0]}

    def _score(self, fit: Fit, reading: str) -> dict[str, float | Floats]:
        arrays, gold = self.store.read(fit), self.job(fit.data_set).gold
        known = gold >= 0
        confidence, correct = arrays[reading][known], (arrays["labels"] == gold)[known]
        bins = calibration_bins(confidence, correct)
        run: dict[str, float | Floats] = {
            "accuracy": correct.mean(),
            "confidence": confidence.mean(),
            "ece": expected_calibration_error(confidence, correct),
            "brier": brier_score(confidence, correct),
            "auroc": auroc(confidence, correct),
            "bin_error": bins.total_error,
            "bin_count": bins.counts.astype(float),
        }
        if "corrected" in arrays:
            run["noise"] = (arrays["corrected"] != gold)[known].mean()
        return run
