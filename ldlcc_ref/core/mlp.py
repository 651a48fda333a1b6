"""The regression network g of section 4.2: its forward pass and its backward pass."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ldlcc_ref import checks
from ldlcc_ref.checks import Floats
from ldlcc_ref.fast.threads import row_blocks

HIDDEN_UNITS = (64, 128)
BLOCK_ROWS = 1024  # rows passed through at once, so that activations stay in the cache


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
        """The outputs o (N, Q), in float64, for items X (N, M) scaled as in training."""
        X = checks.feature_matrix(X)
        if X.shape[1] != self.sizes[0]:
            raise ValueError(f"X has {X.shape[1]} columns, but the network takes {self.sizes[0]}")
        outputs, work = np.empty((len(X), self.sizes[-1])), Workspace(self)
        with np.errstate(over="ignore", invalid="ignore"):
            for rows in row_blocks(len(X), BLOCK_ROWS):
                outputs[rows] = forward(self, X[rows].astype(self.parameters.dtype), work)[-1]
        if not np.isfinite(outputs).all():
            raise ValueError("the network's outputs overflowed; standardize X")
        return outputs


class Workspace:
    """Buffers for one block of rows, made once and used again at every step."""

    def __init__(self, network: Network) -> None:
        dtype = network.parameters.dtype
        self.activations = [aligned(np.empty((BLOCK_ROWS, n), dtype)) for n in network.sizes[1:]]
        self.deltas = [aligned(hidden) for hidden in self.activations[:-1]]
        self.ones = np.ones(BLOCK_ROWS, dtype)
        self.gradient = Network(network.sizes, aligned(network.parameters))


def aligned(array: Floats) -> Floats:
    """A copy that starts on a cache line, which makes small products about a tenth faster."""
    raw = np.empty(array.nbytes + 64, np.uint8)
    copy = raw[-raw.ctypes.data % 64 :][: array.nbytes].view(array.dtype).reshape(array.shape)
    copy[:] = array
    return copy


def initial_network(sizes: Sequence[int], rng: np.random.Generator, dtype: DTypeLike) -> Network:
    """Weights and biases drawn uniformly within +-1/sqrt(fan_in)."""
    draws = [
        rng.uniform(-1, 1, (fan_in + 1) * fan_out) / np.sqrt(fan_in)
        for fan_in, fan_out in pairwise(sizes)
    ]
    return Network(tuple(sizes), aligned(np.concatenate(draws).astype(dtype)))


def forward(network: Network, X: Floats, work: Workspace) -> list[Floats]:
    """a_0 = X (n, M); a_l = relu(a_{l-1} W_l + b_l); the last layer has no ReLU. Returns all a."""
    from ldlcc_ref.fast import kernels

    a = [X]
    for (weights, biases), buffer in zip(network.layers, work.activations, strict=True):
        a.append(np.matmul(a[-1], weights, out=buffer[: len(X)]))
        if len(a) < len(network.sizes):
            kernels.add_bias_relu(a[-1], biases)
        else:
            a[-1] += biases
    return a


def backward(network: Network, a: list[Floats], delta: Floats, work: Workspace) -> Floats:
    """The loss's gradient, laid out like `parameters`, from delta = dL/do (n, Q).

    dW_l = a_{l-1}^T delta_l;  db_l = 1^T delta_l;  delta_{l-1} = (delta_l W_l^T) * [a_{l-1} > 0].
    """
    from ldlcc_ref.fast import kernels

    n = len(delta)
    for layer in reversed(range(len(network.layers))):
        d_weights, d_biases = work.gradient.layers[layer]
        np.matmul(a[layer].T, delta, out=d_weights)
        np.matmul(work.ones[:n], delta, out=d_biases)
        if layer > 0:
            weights, _ = network.layers[layer]
            delta = np.matmul(delta, weights.T, out=work.deltas[layer - 1][:n])
            kernels.relu_backward(delta, a[layer])
    return work.gradient.parameters
