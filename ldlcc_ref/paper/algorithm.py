"""LDLCC from end to end: Algorithm 1."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import checks
from .checks import Floats, Ints, Mask, Progress, no_progress
from .labels import given_or_winning_labels, label_entries, leading_classes
from .network import HIDDEN_UNITS, Network
from .new_items import VOTES_OF_PROBABILITIES, new_item_confidence
from .refine import Refinement, refinement_steps
from .scaling import Scaling, standard_scaling
from .storage import read_fields, write_fields
from .training import BatchLoss, Training, learn

Reading = Literal["max", "clipped", "label"]
READINGS: tuple[Reading, ...] = get_args(Reading)


@dataclass(frozen=True, eq=False)
class Calibration:
    """The result of Algorithm 1, with every intermediate. A step that was off leaves None."""

    labels: Ints  # (N,) the aggregated labels, which LDLCC never changes
    confidence: Floats  # (N,) Eq. 14
    raw_confidence: Floats  # (N,) each label's entry in P, in P's own precision
    outputs: Floats  # (N, Q) o
    disagrees: Mask  # (N,) the largest output is not the label's
    refinement: Refinement | None
    network: Network | None
    losses: Floats | None  # (epochs,) Eq. 10
    no_better_than_constant: bool = False  # the network learned nothing that tells items apart
    scaling: Scaling | None = None  # of the features, with standardize=True

    def apply(
        self,
        X: ArrayLike,
        P: ArrayLike,
        n_votes: ArrayLike = VOTES_OF_PROBABILITIES,
        *,
        labels: ArrayLike | None = None,
    ) -> Floats:
        """The confidence (N,) in the labels of new items, by our own rule. It needs no Numba.

        The network counts as a quarter of a vote beside each item's own votes.

        X: the new items' features (N, M), in the form that `calibrate` was given. If you scaled
            those yourself, scale these alike: `standardize(X, like=fitted_features)`.
        P: their label distributions (N, Q).
        n_votes: how many votes each has (N,), or one number for all.
        labels: class indices (N,); by default, each row's most probable class.

        >>> fit = calibrate([[10], [20], [30]], [[1, 0], [1, 0], [0, 1]], standardize=True)
        >>> fit.apply([[10], [30]], [[0.6, 0.4], [0.6, 0.4]], n_votes=5).round(2).tolist()
        [0.62, 0.57]
        """
        if self.network is None:
            raise ValueError("new items need a network, but this was fitted with learning=False")
        P = checks.distributions(P)
        Q = self.network.sizes[-1]
        if P.shape[1] != Q:
            raise ValueError(f"P has {P.shape[1]} columns, but the fit had {Q} classes")
        X = self.network.inputs(X, len(P))
        y = given_or_winning_labels(P, labels)
        n = checks.vote_counts(n_votes, len(P))
        return new_item_confidence(self.network, self.scaling, X, y, label_entries(P, y), n)

    def save(self, path: str | PathLike[str]) -> None:
        """Write every field to a NumPy .npz file without pickles, for `Calibration.load`.

        path: the file, which is replaced if it exists.
        """
        write_fields(path, vars(self))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Calibration":
        """The calibration that `save` wrote.

        path: its file.
        """
        return cls(**read_fields(path))

    def trace(self, classes: Sequence[str] | None = None) -> dict[str, NDArray[Any]]:
        """Algorithm 1 item by item: columns (N,) in the order of its steps, for a data frame.

        Labels and neighbours are indices. Outside X_h, the neighbours and s are -1. A step that
        was off has no columns.

        classes: Q names for the columns of targets and outputs; by default, their numbers.

        >>> trace = calibrate([[0], [1], [2]], [[0.8, 0.2], [0.8, 0.2], [0.6, 0.4]]).trace()
        >>> trace["neighbor_1"].tolist(), trace["target_0"].tolist()
        ([1, 0, -1], [1.0, 1.0, 0.6])
        """
        Q = self.outputs.shape[1]
        names = range(Q) if classes is None else classes
        if len(set(names)) != Q or len(names) != Q:
            raise ValueError(f"classes must be {Q} different names")

        columns: dict[str, NDArray[Any]] = {"label": self.labels}
        columns["raw_confidence"] = self.raw_confidence
        if self.refinement is not None:
            columns.update(_refinement_columns(self.refinement, self.labels))
            for q, name in enumerate(names):
                columns[f"target_{name}"] = self.refinement.targets[:, q]
        for q, name in enumerate(names):
            columns[f"output_{name}"] = self.outputs[:, q]
        columns["confidence"] = self.confidence
        return columns


def calibrate(
    X: ArrayLike,
    P: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    standardize: bool = False,
    k: int = 3,
    hidden: Sequence[int] = HIDDEN_UNITS,
    loss: BatchLoss | None = None,
    epochs: int = 1000,
    seed: int = 0,
    learning_rate: float = 0.001,
    batch_size: int | None = None,
    reading: Reading = "max",
    refinement: bool = True,
    learning: bool = True,
    dtype: DTypeLike = np.float32,
    threads: int = 1,
    progress: Progress = no_progress,
) -> Calibration:
    """Algorithm 1: a calibrated confidence for each item's label.

    X: the features (N, M). By default they are used as given, and should be standardised.
    P: the label distributions (N, Q), from any aggregator.
    labels: class indices (N,); by default, each row's most probable class.
    standardize: True standardises X first, and keeps that scaling for `Calibration.apply`.
    k: how many neighbours must share an item's label, not counting the item itself.
    hidden: the widths of the hidden layers. With none, the network is linear.
    loss: `f(outputs, targets) -> (loss, gradient)` in place of Eq. 10. It is given a whole batch
        (n, Q), and returns the batch's mean loss and that number's gradient in the outputs (n, Q).
    epochs: how many times training passes over the items.
    seed: decides the first weights and the mini-batches.
    learning_rate: Adam's step size.
    batch_size: the items in a shuffled mini-batch; by default, every step sees them all.
    reading: how Eq. 14 is read; see `confidence_from_outputs`.
    refinement: False skips section 4.1, which is the paper's LDLCC-1.
    learning: False skips section 4.2, which is the paper's LDLCC-2.
    dtype: the precision of training, float32 or float64.
    threads: how many threads may work. The result does not depend on it.
    progress: called as `progress(stage, done, total)` during long work.

    >>> result = calibrate([[0], [1], [2]], [[0.8, 0.2], [0.8, 0.2], [0.6, 0.4]])
    >>> result.confidence.round(2).tolist()
    [1.0, 1.0, 0.6]
    """
    given_type = checks.float_type(P)
    columns = checks.column_names(X)
    P = checks.distributions(P)
    scaling = standard_scaling(X) if standardize else None
    X = checks.feature_matrix(X, len(P))
    if scaling is not None:
        X = scaling.apply(X)
    y = given_or_winning_labels(P, labels)
    k = checks.whole_number("k", k, 1)
    threads = checks.whole_number("threads", threads, 1)
    checks.one_of("reading", reading, READINGS)
    if batch_size is not None:
        batch_size = checks.whole_number("batch_size", batch_size, 1)
    training = Training(
        hidden=checks.widths("hidden", hidden),
        loss=None if loss is None else partial(checks.loss_and_gradient, loss),
        epochs=checks.whole_number("epochs", epochs, 1),
        seed=checks.whole_number("seed", seed, 0),
        learning_rate=checks.positive_number("learning_rate", learning_rate),
        batch_size=batch_size,
        dtype=checks.precision(dtype),
        threads=threads,
    )

    # Lines 1 to 18: label distribution refinement.
    refined = None
    targets = P
    if refinement:
        refined = refinement_steps(X, P, y, k, checks.ROUNDING[given_type], threads, progress)
        targets = refined.targets

    # Lines 19 to 23: label distribution learning.
    fit = learn(X, targets, training, progress) if learning else None
    outputs = fit.outputs if fit else targets.copy()
    confidence = read_confidence(outputs, reading, y)
    return Calibration(
        labels=y,
        confidence=confidence if fit else confidence.astype(given_type),
        raw_confidence=label_entries(P, y).astype(given_type),
        outputs=outputs,
        disagrees=~leading_classes(outputs)[np.arange(len(y)), y],
        refinement=refined,
        network=replace(fit.network, columns=columns) if fit else None,
        losses=fit.losses if fit else None,
        no_better_than_constant=fit.no_better_than_constant if fit else False,
        scaling=scaling,
    )


def confidence_from_outputs(
    outputs: ArrayLike, *, reading: Reading = "max", labels: ArrayLike | None = None
) -> Floats:
    """Eq. 14: max_q o_q / ||o||_1, floored at 0, and 1/Q if o is all 0. (N, Q) -> (N,).

    outputs: the network's outputs o (N, Q).
    reading: "max" is the equation as written. "clipped" first sets negative outputs to 0. "label"
        takes the output of the item's own label in place of the largest.
    labels: class indices (N,), which the reading "label" needs.

    >>> confidence_from_outputs([[0.5, 0.25, -0.25]]).tolist()
    [0.5]
    """
    o = checks.finite_array("outputs", outputs, 2)
    checks.one_of("reading", reading, READINGS)
    if reading != "label":
        return read_confidence(o, reading, None)
    if labels is None:
        raise ValueError('reading="label" needs labels')
    return read_confidence(o, reading, checks.class_indices("labels", labels, *o.shape))


def read_confidence(outputs: Floats, reading: Reading, labels: Ints | None) -> Floats:
    """Eq. 14, on input that has been checked. (N, Q), (N,) -> (N,)."""
    o = np.ascontiguousarray(outputs, np.float64)
    if reading == "clipped":
        o = np.maximum(o, 0)

    # Dividing a row by its largest entry changes no ratio, and keeps the norm from overflowing.
    largest = np.abs(o).max(axis=1, keepdims=True)
    o = np.divide(o, largest, out=np.ones_like(o), where=largest > 0)

    top = o.max(axis=1)
    if reading == "label" and labels is not None:
        top = label_entries(o, labels)
    return np.maximum(top, 0) / np.abs(o).sum(axis=1)


def _refinement_columns(step: Refinement, labels: Ints) -> dict[str, NDArray[Any]]:
    """Eq. 4 to 8 as columns (N,) of the trace."""
    columns: dict[str, NDArray[Any]] = {"class_mean": step.class_means[labels], "high": step.high}
    for rank, neighbor in enumerate(step.neighbors.T, start=1):
        column = np.full(len(labels), -1)
        column[step.high] = neighbor
        columns[f"neighbor_{rank}"] = column
    s = np.full(len(labels), -1)
    s[step.high] = (labels[step.neighbors] != labels[step.high, None]).any(axis=1)
    columns["s"] = s
    columns["sharpened"] = step.kept
    return columns
