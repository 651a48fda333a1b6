"""LDLCC from end to end: Algorithm 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints, Mask, Progress, no_progress
from ldlcc_ref.paper.labels import given_or_winning_labels, label_entries, leading_classes
from ldlcc_ref.paper.network import HIDDEN_UNITS, Network, initial_network
from ldlcc_ref.paper.refine import Refinement, refine
from ldlcc_ref.paper.training import squared_error, train

Reading = Literal["max", "clipped", "label"]
READINGS: tuple[Reading, ...] = get_args(Reading)


@dataclass(frozen=True, eq=False)
class Calibration:
    """The result of Algorithm 1, with every intermediate. A step that was off leaves None."""

    labels: Ints  # (N,) the aggregated labels, which LDLCC never changes
    confidence: Floats  # (N,) Eq. 14
    raw_confidence: Floats  # (N,) each label's entry in P
    outputs: Floats  # (N, Q) o
    disagrees: Mask  # (N,) the largest output is not the label's
    refinement: Refinement | None
    network: Network | None
    losses: Floats | None  # (epochs,) Eq. 10

    def trace(self, classes: Sequence[str] | None = None) -> dict[str, NDArray[Any]]:
        """Algorithm 1 item by item: columns (N,) in the order of its steps, for a data frame.

        Labels and neighbours are indices. Outside X_h, the neighbours and s are -1. `classes`
        name the columns of targets and outputs. A step that was off has no columns.

        >>> trace = calibrate([[0], [1], [2]], [[0.8, 0.2], [0.8, 0.2], [0.6, 0.4]]).trace()
        >>> trace["neighbor_1"].tolist(), trace["target_0"].tolist()
        ([1, 0, -1], [1.0, 1.0, 0.6])
        """
        y, step, Q = self.labels, self.refinement, self.outputs.shape[1]
        names = range(Q) if classes is None else classes
        if len(set(names)) != Q or len(names) != Q:
            raise ValueError(f"classes must be {Q} different names")
        columns: dict[str, NDArray[Any]] = {"label": y, "raw_confidence": self.raw_confidence}
        if step is not None:
            neighbors, s = np.full((len(y), step.neighbors.shape[1]), -1), np.full(len(y), -1)
            neighbors[step.high] = step.neighbors
            s[step.high] = (y[step.neighbors] != y[step.high, None]).any(axis=1)
            columns |= {"class_mean": step.class_means[y], "high": step.high}
            columns |= {f"neighbor_{rank}": near for rank, near in enumerate(neighbors.T, 1)}
            columns |= {"s": s, "sharpened": step.kept}
            columns |= {f"target_{name}": step.targets[:, q] for q, name in enumerate(names)}
        columns |= {f"output_{name}": self.outputs[:, q] for q, name in enumerate(names)}
        return columns | {"confidence": self.confidence}


def calibrate(
    X: ArrayLike,
    P: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    k: int = 3,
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
    """Calibrate the labels of the distributions P (N, Q), given the features X (N, M).

    X is used as given, so `standardize` it first. `labels` (N,) default to each row's most
    probable class. `reading` is that of `confidence_from_outputs`. `refinement=False` is the
    paper's LDLCC-1 and `learning=False` its LDLCC-2. `dtype` is the precision of training.

    >>> result = calibrate([[0], [1], [2]], [[0.8, 0.2], [0.8, 0.2], [0.6, 0.4]])
    >>> result.confidence.round(2).tolist()
    [1.0, 1.0, 0.6]
    """
    P = checks.distributions(P)
    X = checks.feature_matrix(X, len(P))
    y = given_or_winning_labels(P, labels)
    k, epochs = checks.whole_number("k", k, 1), checks.whole_number("epochs", epochs, 1)
    threads = checks.whole_number("threads", threads, 1)
    learning_rate = checks.positive_number("learning_rate", learning_rate)
    if batch_size is not None:
        batch_size = checks.whole_number("batch_size", batch_size, 1)
    checks.one_of("reading", reading, READINGS)
    dtype = checks.precision(dtype)
    rng = np.random.default_rng(checks.whole_number("seed", seed, 0))

    # Lines 1 to 18.
    step = refine(X, P, labels=y, k=k, threads=threads, progress=progress) if refinement else None
    targets = P if step is None else step.targets

    # Line 19.
    network, losses = None, None
    if learning:
        network = initial_network((X.shape[1], *HIDDEN_UNITS, P.shape[1]), rng, dtype)
        losses = train(
            network,
            X,
            squared_error(targets.astype(dtype)),
            rng,
            epochs=epochs,
            learning_rate=learning_rate,
            batch_size=batch_size,
            threads=threads,
            progress=progress,
        )

    # Lines 20 to 23.
    outputs = targets.copy() if network is None else network.predict(X)
    return Calibration(
        labels=y,
        confidence=confidence_from_outputs(outputs, reading=reading, labels=y),
        raw_confidence=label_entries(P, y),
        outputs=outputs,
        disagrees=~leading_classes(outputs)[np.arange(len(y)), y],
        refinement=step,
        network=network,
        losses=losses,
    )


def confidence_from_outputs(
    outputs: ArrayLike, *, reading: Reading = "max", labels: ArrayLike | None = None
) -> Floats:
    """Eq. 14: max_q o_q / ||o||_1, floored at 0, and 1/Q if o is all 0. (N, Q) -> (N,).

    That is the reading "max". "clipped" first sets negative outputs to 0. "label" takes the output
    of the item's own label, from `labels` (N,), in place of the largest.

    >>> confidence_from_outputs([[0.5, 0.25, -0.25]]).tolist()
    [0.5]
    """
    o = checks.finite_array("outputs", outputs, 2).astype(np.float64, order="C")
    checks.one_of("reading", reading, READINGS)
    if reading == "clipped":
        o = np.maximum(o, 0)
    largest = np.abs(o).max(axis=1, keepdims=True)
    o = np.divide(o, largest, out=np.ones_like(o), where=largest > 0)  # the norm cannot overflow
    if reading != "label":
        top = o.max(axis=1)
    elif labels is None:
        raise ValueError('reading="label" needs labels')
    else:
        top = label_entries(o, checks.class_indices("labels", labels, *o.shape))
    return np.maximum(top, 0) / np.abs(o).sum(axis=1)
