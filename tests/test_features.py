import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ldlcc_ref import encode_features, standardize

TABLE = {"age": [30, None, 50, 31], "job": ["vet", "cook", None, "vet"]}


@pytest.mark.parametrize("container", [dict, pd.DataFrame])
def test_both_encodings_fill_missing_values(container):
    one_hot = [[30, 0, 1, 0], [31, 1, 0, 0], [50, 0, 0, 1], [31, 0, 1, 0]]
    assert encode_features(container(TABLE)).tolist() == one_hot
    assert encode_features(container(TABLE), nominal="codes")[:, 1].tolist() == [1, 0, 2, 1]


def test_a_pandas_category_of_numbers_is_nominal():
    frame = pd.DataFrame({"zone": pd.Categorical([10, 20, 10])})
    assert encode_features(frame).tolist() == [[1, 0], [0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"age": [30, "old", 50]}, "'old' in column 'age' is not a number"),
        ({"a": [1], "b": [1, 2]}, "different lengths"),
        ({"a": [1, np.inf]}, "'a' is infinite"),
        ({"id": [f"n{i}" for i in range(1001)]}, "'id' has 1,001 categories"),
        ({}, "table has no rows"),
        (3, "table must be a path, a data frame"),
    ],
)
def test_bad_tables(table, message):
    with pytest.raises(ValueError, match=message):
        encode_features(table)


@given(arrays(float, (6, 2), elements=st.floats(-1.7e308, 1.7e308, allow_subnormal=False)))
def test_any_column_gets_mean_0_and_deviation_1_or_is_0(X):
    scaled = standardize(X)
    np.testing.assert_allclose(scaled.mean(axis=0), 0, atol=1e-12)
    np.testing.assert_allclose(scaled.std(axis=0), (X[0] != X).any(axis=0), atol=1e-12)


def test_new_items_are_scaled_like_the_old():
    old = np.array([[1.0, 0.1], [5, 0.1]], np.float32)
    assert standardize(old).dtype == np.float32
    assert standardize(old).tolist() == [[-1, 0], [1, 0]]
    assert standardize([[9, 4]], like=old).tolist() == [[3, 0]]


@pytest.mark.parametrize("container", [pl.DataFrame, pa.table])
def test_other_frame_libraries_give_the_same_matrix(container):
    assert encode_features(container(TABLE)).tolist() == encode_features(TABLE).tolist()


@pytest.mark.parametrize("container", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_a_column_of_vectors_is_spread(container):
    table = container({"v": [[1.0, 2.0], [3.0, 4.0]], "n": [5, 6]})
    assert encode_features(table).tolist() == [[1, 2, 5], [3, 4, 6]]


def test_new_rows_keep_each_columns_meaning():
    new = {"job": ["vet", "pilot", None], "age": [None, 20, 21]}
    assert encode_features(new, like=TABLE).tolist() == [
        [31, 0, 1, 0],
        [20, 0, 0, 0],
        [21, 0, 0, 1],
    ]
    assert encode_features(new, like=TABLE, nominal="codes")[:, 1].tolist() == [1, 1, 2]
    assert encode_features({"job": ["cook"]}, like=TABLE).tolist() == [[31, 1, 0, 0]]
    assert encode_features({"z": [2]}, like={"z": ["2", "a", "b"]}).tolist() == [[1, 0, 0]]


@pytest.mark.parametrize(
    ("new", "message"),
    [({"age": ["old"]}, "'old' in column 'age'"), ({"x": [1]}, "none of the fitted")],
)
def test_new_rows_that_do_not_fit(new, message):
    with pytest.raises(ValueError, match=message):
        encode_features(new, like=TABLE)


def test_columns_may_share_a_name_or_be_any_iterable():
    twice = pd.concat([pd.DataFrame([1, 2]), pd.DataFrame([3, None])], axis=1)
    assert encode_features(twice).tolist() == [[1, 3], [2, 3]]
    lazy = {"a": map(float, "12"), "b": {"x": 3, "y": 4}.values()}
    assert encode_features(lazy).tolist() == [[1, 3], [2, 4]]


@pytest.mark.parametrize("library", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_a_missing_vector_is_missing_numbers(library):
    table = library({"x": [None, [1.0, 2.0], [3.0, 6.0], None]})
    assert encode_features(table).tolist() == [[2, 4], [1, 2], [3, 6], [2, 4]]
