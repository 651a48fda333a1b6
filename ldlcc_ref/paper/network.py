"""The regression network g of section 4.2: its forward pass and its backward pass."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats
from ldlcc_ref.paper.fast.gradients import BLOCK_ROWS, Workspace, aligned
from ldlcc_ref.paper.fast.threads import row_blocks

HIDDEN_UNITS = (64, 128)


@dataclass(frozen=True, eq=False)
class Network:
    """Dense layers of `sizes` (M, 64, 128, Q) with ReLU between them, in one flat vector."""

    sizes: tuple[int, ...]
    parameters: Floats

    @cached_property
    def layers(self) -> list[tuple[Floats, Floats]]:
        """Each layer's weights (fan_in, fan_out) and biases (fan_out,): views of `parameters`."""
        layers, start = [], 0
        for fan_in, fan_out in pairwise(self.sizes):
            block = self.parameters[start : start + (fan_in + 1) * fan_out].reshape(-1, fan_out)
            layers.append((block[:-1], block[-1]))
            start += block.size
        return layers

    def predict(self, X: ArrayLike) -> Floats:
        """The outputs o (N, Q), in float64, for items X (N, M) scaled as in training.

        Each row is multiplied on its own, so that not even its rounding depends on the others.
        """
        X = checks.feature_matrix(X)
        if X.shape[1] != self.sizes[0]:
            raise ValueError(f"X has {X.shape[1]} columns, but the network takes {self.sizes[0]}")
        *hidden, last = Network(self.sizes, self.parameters.astype(np.float64)).layers
        outputs = np.empty((len(X), self.sizes[-1]))
        with np.errstate(over="ignore", invalid="ignore"):
            for rows in row_blocks(len(X), BLOCK_ROWS):
                a = np.ascontiguousarray(X[rows], np.float64)[:, None]  # a stack of (1, M) rows
                for weights, biases in hidden:
                    a = np.maximum(a @ weights + biases, 0)
                outputs[rows] = (a @ last[0] + last[1])[:, 0]
        if not np.isfinite(outputs).all():
            raise ValueError("the network's outputs overflowed; standardize X")
        return outputs


def initial_network(sizes: Sequence[int], rng: np.random.Generator, dtype: DTypeLike) -> Network:
    """Weights and biases drawn uniformly within +-1/sqrt(fan_in)."""
    draws = [
        rng.uniform(-1, 1, (fan_in + 1) * fan_out) / np.sqrt(fan_in)
        for fan_in, fan_out in pairwise(sizes)
    ]
    return Network(tuple(sizes), aligned(np.concatenate(draws).astype(dtype)))


def forward(network: Network, X: Floats, work: Workspace) -> list[Floats]:
    """a_0 = X (n, M); a_l = relu(a_{l-1} W_l + b_l); the last layer has no ReLU. Returns all a."""
    a = [X]
    for layer, (weights, biases) in enumerate(network.layers[:-1]):
        a.append(work.relu(layer, a[-1], weights, biases))
    weights, biases = network.layers[-1]
    return [*a, a[-1] @ weights + biases]


def backward(network: Network, a: list[Floats], delta: Floats, work: Workspace) -> Floats:
    """The loss's gradient, laid out like `parameters`, from delta = dL/do (n, Q).

    dW_l = a_{l-1}^T delta_l;  db_l = 1^T delta_l;  delta_{l-1} = (delta_l W_l^T) * [a_{l-1} > 0].
    """
    gradient: list[Floats] = []
    for layer, (weights, _) in reversed(list(enumerate(network.layers))):
        gradient = [a[layer].T @ delta, work.column_sums(delta), *gradient]
        if layer > 0:
            delta = work.product_where_positive(layer - 1, delta, weights.T, a[layer])
    return np.concatenate(gradient, axis=None)


def network_to_arrays(network: Network) -> dict[str, NDArray[Any]]:
    """Plain arrays, which `numpy.savez` stores without pickle."""
    return {"sizes": np.array(network.sizes), "parameters": network.parameters.copy()}


def network_from_arrays(arrays: Mapping[str, ArrayLike]) -> Network:
    """The network that `network_to_arrays` was given, or a ValueError if the arrays are damaged."""
    widths = checks.finite_array("sizes", arrays.get("sizes", ()), 1)
    parameters = checks.finite_array("parameters", arrays.get("parameters", ()), 1)
    sizes = tuple(checks.whole_number("sizes", int(width), 1) for width in widths)
    if len(parameters) != sum((fan_in + 1) * fan_out for fan_in, fan_out in pairwise(sizes)):
        raise ValueError(f"{len(parameters)} parameters do not fit a network of sizes {sizes}")
    return Network(sizes, parameters.copy())
