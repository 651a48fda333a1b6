"""A data frame meets what was fitted by the names of its columns."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from ldlcc_ref import calibrate, standardize
from ldlcc_ref.paper.network import network_from_arrays, network_to_arrays

OLD = {"kg": [1.0, 3.0], "cm": [10.0, 50.0]}
NEW = {"note": ["a"], "cm": [70.0], "kg": [2.0]}
every_frame = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])


@every_frame
def test_scaling_like_another_frame(frame):
    assert standardize(frame(NEW), like=frame(OLD)).tolist() == [[0, 2]]
    with pytest.raises(ValueError, match="X lacks the column 'cm'"):
        standardize(frame({"kg": [2.0], "inches": [30.0]}), like=frame(OLD))


@every_frame
def test_a_network_trained_on_a_frame_even_once_saved(frame):
    network = calibrate(frame(OLD), np.eye(2), epochs=1).network
    for fitted in (network, network_from_arrays(network_to_arrays(network))):
        np.testing.assert_array_equal(fitted.predict(frame(NEW)), network.predict([[2, 70]]))


def test_columns_without_names_go_by_position():
    for rows in ([[2, 70]], pd.DataFrame([[2, 70]])):
        assert standardize(rows, like=pd.DataFrame(OLD)).tolist() == [[0, 2]]


def test_a_repeated_name_is_refused():
    twice = pd.DataFrame([[70, 2, 3]], columns=["cm", "kg", "kg"])
    with pytest.raises(ValueError, match="a name is repeated"):
        standardize(twice, like=pd.DataFrame(OLD))
