"""The regression network g of section 4.2: its forward pass and its backward pass."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import checks
from .checks import Floats
from .fast.gradients import BLOCK_ROWS, Workspace, aligned
from .fast.threads import row_blocks

HIDDEN_UNITS = (64, 128)


@dataclass(frozen=True, eq=False)
class Network:
    """Dense layers with ReLU between them, and all their parameters in one flat vector."""

    sizes: tuple[int, ...]  # the paper's are (M, 64, 128, Q)
    parameters: Floats
    columns: tuple[str, ...] | None = None  # the names of the inputs, if X was a data frame

    @cached_property
    def layers(self) -> list[tuple[Floats, Floats]]:
        """Each layer's weights (fan_in, fan_out) and biases (fan_out,): views of `parameters`."""
        layers = []
        start = 0
        for fan_in, fan_out in pairwise(self.sizes):
            end = start + (fan_in + 1) * fan_out
            block = self.parameters[start:end].reshape(fan_in + 1, fan_out)
            layers.append((block[:-1], block[-1]))
            start = end
        return layers

    def predict(self, X: ArrayLike) -> Floats:
        """The outputs o (N, Q), in float64.

        X: items (N, M), scaled as in training. If the network was trained on a data frame, a
            frame's columns are found by name.
        """
        return outputs_of(self, self.inputs(X))

    def inputs(self, X: ArrayLike, n_items: int | None = None) -> Floats:
        """X (N, M), checked, with a frame's columns in the order of training."""
        X = checks.feature_matrix(checks.columns_by_name("X", X, self.columns), n_items)
        if X.shape[1] != self.sizes[0]:
            raise ValueError(f"X has {X.shape[1]} columns, but the network takes {self.sizes[0]}")
        return X


def initial_network(sizes: Sequence[int], rng: np.random.Generator, dtype: DTypeLike) -> Network:
    """Weights and biases drawn uniformly within +-1/sqrt(fan_in)."""
    draws = []
    for fan_in, fan_out in pairwise(sizes):
        draws.append(rng.uniform(-1, 1, (fan_in + 1) * fan_out) / np.sqrt(fan_in))
    return Network(tuple(sizes), aligned(np.concatenate(draws).astype(dtype)))


def forward(network: Network, X: Floats, work: Workspace) -> list[Floats]:
    """a_0 = X (n, M); a_l = relu(a_{l-1} W_l + b_l); the last layer has no ReLU. Returns all a."""
    from . import kernels

    a = [X]
    for layer, (weights, biases) in enumerate(network.layers[:-1]):
        z = np.matmul(a[-1], weights, out=work.activations[layer][: len(X)])
        kernels.add_bias_relu(z, biases)
        a.append(z)
    weights, biases = network.layers[-1]
    a.append(a[-1] @ weights + biases)
    return a


def backward(network: Network, a: list[Floats], delta: Floats, work: Workspace) -> Floats:
    """The loss's gradient, laid out like `parameters`, from delta = dL/do (n, Q).

    dW_l = a_{l-1}^T delta_l;  db_l = 1^T delta_l;  delta_{l-1} = (delta_l W_l^T) * [a_{l-1} > 0].
    """
    from . import kernels

    ones = np.ones(len(delta), delta.dtype)
    gradient: list[Floats] = []
    for layer in reversed(range(len(network.layers))):
        d_weights = a[layer].T @ delta
        d_biases = ones @ delta
        gradient = [d_weights, d_biases, *gradient]
        if layer > 0:
            weights, _ = network.layers[layer]
            delta = np.matmul(delta, weights.T, out=work.deltas[layer - 1][: len(delta)])
            kernels.relu_backward(delta, a[layer])
    return np.concatenate(gradient, axis=None)


def outputs_of(network: Network, X: Floats) -> Floats:
    """The forward pass of a trained network, in float64 and without Numba. (N, M) -> (N, Q).

    Each row is multiplied on its own, so that not even its rounding depends on the others.
    """
    layers = Network(network.sizes, network.parameters.astype(np.float64)).layers
    outputs = np.empty((len(X), network.sizes[-1]))
    with np.errstate(over="ignore", invalid="ignore"):
        for rows in row_blocks(len(X), BLOCK_ROWS):
            a = np.ascontiguousarray(X[rows], np.float64)[:, None]  # a stack of (1, M) rows
            for weights, biases in layers[:-1]:
                a = np.maximum(a @ weights + biases, 0)
            weights, biases = layers[-1]
            outputs[rows] = (a @ weights + biases)[:, 0]
    if not np.isfinite(outputs).all():
        raise ValueError("the network's outputs overflowed; standardize X")
    return outputs


def network_to_arrays(network: Network) -> dict[str, NDArray[Any]]:
    """Plain arrays, which `numpy.savez` stores without pickle."""
    arrays = {"sizes": np.array(network.sizes), "parameters": network.parameters.copy()}
    if network.columns is not None:
        arrays["columns"] = np.array(network.columns)
    return arrays


def network_from_arrays(arrays: Mapping[str, ArrayLike]) -> Network:
    """The network that `network_to_arrays` was given, or a ValueError if the arrays are damaged."""
    widths = checks.finite_array("sizes", arrays.get("sizes", ()), 1)
    parameters = checks.finite_array("parameters", arrays.get("parameters", ()), 1)
    sizes = checks.widths("sizes", [int(width) for width in widths])
    if len(parameters) != sum((fan_in + 1) * fan_out for fan_in, fan_out in pairwise(sizes)):
        raise ValueError(f"{len(parameters)} parameters do not fit a network of sizes {sizes}")
    columns = None
    if "columns" in arrays:
        columns = tuple(str(name) for name in np.ravel(arrays["columns"]))
    return Network(sizes, parameters.copy(), columns)
