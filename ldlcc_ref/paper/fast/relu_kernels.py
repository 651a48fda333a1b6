"""ReLU and its slope, each in one pass over memory. Callers import this module late."""

from ldlcc_ref.paper.checks import Floats
from ldlcc_ref.paper.fast.jit import kernel


@kernel
def add_bias_relu(z: Floats, bias: Floats) -> None:
    """z <- max(z + bias, 0). (n, units), (units,). NaN stays NaN."""
    for i in range(z.shape[0]):
        for unit in range(z.shape[1]):
            value = z[i, unit] + bias[unit]
            z[i, unit] = 0 if value < 0 else value


@kernel
def relu_backward(delta: Floats, activation: Floats) -> None:
    """delta <- delta * [activation > 0]. Both (n, units)."""
    for i in range(delta.shape[0]):
        for unit in range(delta.shape[1]):
            delta[i, unit] *= activation[i, unit] > 0
