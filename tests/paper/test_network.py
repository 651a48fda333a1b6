"""A trained network, saved and applied elsewhere."""

import numpy as np
import pytest

from ldlcc_ref import calibrate, confidence_from_outputs
from ldlcc_ref.paper.network import network_from_arrays, network_to_arrays


def fitted(n_features=37, n_classes=9, dtype=np.float32):
    rng = np.random.default_rng(0)
    X, P = rng.normal(size=(1100, n_features)), rng.dirichlet([1] * n_classes, 1100)
    return X, calibrate(X, P, epochs=2, refinement=False, dtype=dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(1, 2), (37, 9)])
def test_a_saved_network_repeats_the_fit_to_the_bit_in_any_batches(shape, dtype, tmp_path):
    X, result = fitted(*shape, dtype)
    np.savez(tmp_path / "network.npz", **network_to_arrays(result.network))
    with np.load(tmp_path / "network.npz", allow_pickle=False) as arrays:
        network = network_from_arrays(arrays)
    order = np.random.default_rng(1).permutation(len(X))
    for rows in np.split(order, [1, 2, 4, 7, 40]):
        found = confidence_from_outputs(network.predict(np.asfortranarray(X[rows])))
        np.testing.assert_array_equal(found, result.confidence[rows])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"sizes": [1, 1]}, "parameters is empty"),
        ({"parameters": [1.0, 2.0]}, "sizes is empty"),
        ({"sizes": [1, 2], "parameters": [1.0, 2.0]}, "2 parameters do not fit"),
        ({"sizes": [0, 2], "parameters": [1.0, 2.0]}, "sizes must be"),
        ({"sizes": [1, 1], "parameters": [1.0, np.nan]}, "parameters must be finite"),
    ],
)
def test_damaged_arrays_are_refused(arrays, message):
    with pytest.raises(ValueError, match=message):
        network_from_arrays(arrays)


def test_a_network_shares_no_memory_with_its_arrays():
    arrays = {"sizes": [1, 1], "parameters": np.ones(2)}
    network = network_from_arrays(arrays)
    arrays["parameters"][:] = network_to_arrays(network)["parameters"][:] = 0
    assert network.predict([[1]]).tolist() == [[2]]


@pytest.mark.parametrize("second_weight", [1, 0])  # infinity, and infinity times 0
def test_outputs_that_overflow_are_refused(second_weight):
    network = network_from_arrays({"sizes": [1, 1, 1], "parameters": [1e300, 0, second_weight, 0]})
    with pytest.raises(ValueError, match="overflowed"):
        network.predict([[1], [1e300]])
