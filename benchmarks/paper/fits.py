"""One fit of one method. Gold labels play no part in it."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.datasets import DataSet, load
from benchmarks.paper.components import principal_components
from benchmarks.paper.rivals import RIVALS, rival_confidence
from benchmarks.paper.users import users_confidence
from ldlcc_ref import CrossVote, cross_vote
from ldlcc_ref.aggregators import aggregate, crowd_layer
from ldlcc_ref.datasets.sets import load_paper_set
from ldlcc_ref.downstream.correction import correct_labels
from ldlcc_ref.paper.algorithm import READINGS, calibrate, confidence_from_outputs
from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.paper.labels import label_entries, winning_labels
from ldlcc_ref.paper.scaling import standardize

Arrays = dict[str, Floats | Ints]
UNSEEDED = ("none", "ldlcc-2", "constant", "crossvote")


@dataclass(frozen=True)
class Fit:
    """The defaults are the paper's settings. Equal fits are run once, whichever table asks."""

    data_set: str
    aggregator: str = "mv"
    method: str = "ldlcc"  # or "none", "ldlcc-1", "ldlcc-2", or as `outcome` lists them
    k: int = 3
    length: float = 1  # of training, as a multiple of the run's epochs
    batch_size: int | None = None
    nominal: str = "codes"
    seed: int = 0

    def with_seed(self, seed: int) -> "Fit":
        """A fit that draws no random number is the same fit for every seed."""
        random = self.aggregator == "cl" or self.method not in UNSEEDED
        return replace(self, seed=seed if random else 0)

    @property
    def before(self) -> "Fit":
        """The aggregation that this fit calibrates."""
        return Fit(self.data_set, self.aggregator, "none").with_seed(self.seed)


@cache
def data_set(data: Path | None, name: str, nominal: str = "codes") -> DataSet:
    """From the folder `data`, or else as the paper's group published it."""
    if data is None:
        published = load_paper_set(name, nominal)
        return DataSet(name, published.votes, published.truth, published.features)
    job = load(data, name, nominal=nominal, features_file=features_file(name))
    if name == "music":
        return replace(job, features=principal_components(job.features))
    return job


def features_file(name: str) -> str:
    return "features124.csv" if name == "music" else "features.csv"


@cache
def cross_voted(data: Path | None, name: str) -> CrossVote:
    job = data_set(data, name)
    return cross_vote(job.votes, job.features)


def distributions(fit: Fit, data: Path | None, epochs: int) -> Floats:
    """P (N, Q) before calibration."""
    job = data_set(data, fit.data_set)
    if fit.aggregator == "cl":
        return crowd_layer(job.votes, job.features, epochs=epochs, seed=fit.seed)
    return aggregate(fit.aggregator, job.votes, job.features)


def outcome(fit: Fit, P: Floats, data: Path | None, epochs: int) -> Arrays:
    """The labels (N,), and confidences (N,) under "max" and any other reading of Eq. 14.

    Majority vote, before and after LDLCC at the paper's settings, also gets "corrected" labels.
    """
    job = data_set(data, fit.data_set, fit.nominal)
    X, labels = standardize(job.features), winning_labels(P)
    arrays: Arrays = {"labels": labels}
    if fit.method == "none":
        arrays |= {"P": P, "max": label_entries(P, labels)}
    elif fit.method == "constant":
        arrays["max"] = np.full(len(P), label_entries(P, labels).mean())
    elif fit.method == "crossvote":
        arrays["max"] = cross_voted(data, fit.data_set).chance_of(labels)
    elif ":" in fit.method:
        offered = {"votes": job.votes, "epochs": epochs, "seed": fit.seed}
        arrays["max"] = users_confidence(fit.method, X, P, **offered)
    elif fit.method in RIVALS:
        Q = P.shape[1]
        arrays["max"] = rival_confidence(fit.method, X, labels, Q, epochs=epochs, seed=fit.seed)
    else:
        outputs = calibrate(
            X,
            P,
            k=fit.k,
            epochs=round(epochs * fit.length),
            seed=fit.seed,
            batch_size=fit.batch_size,
            refinement=fit.method != "ldlcc-1",
            learning=fit.method != "ldlcc-2",
        ).outputs
        for reading in READINGS:
            arrays[reading] = confidence_from_outputs(outputs, reading=reading, labels=labels)
    if fit in (Fit(fit.data_set, method="none"), Fit(fit.data_set, seed=fit.seed)):
        arrays["corrected"] = correct_labels(job.features, P, arrays["max"]).labels
    return arrays
