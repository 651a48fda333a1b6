"""Which column holds the ids, and when rows may go by position."""

import numpy as np
import pandas as pd
import pytest

from ldlcc_ref.errors import InputError
from ldlcc_ref.formats import read_features, read_gold
from ldlcc_ref.formats.joins import join
from ldlcc_ref.formats.tables import as_table

ITEMS = ["1", "2", "3", "4"]
LEAVES = [3, 1, 4, 2]


@pytest.mark.parametrize(("numbers", "ids"), [("id", "leaf_no"), ("row", "task_id")])
def test_row_numbers_beside_the_ids_are_refused_until_one_is_named(numbers, ids):
    table = as_table({numbers: [1, 2, 3, 4], ids: LEAVES, "text": [*"wxyz"]})
    with pytest.raises(InputError, match=f"'{numbers}', '{ids}' could each be.*item="):
        join(table, ITEMS, option="item")
    assert join(table, ITEMS, column=ids).item.tolist() == [2, 0, 3, 1]


def test_features_and_gold_refuse_the_same():
    table = {"id": [1, 2, 3, 4], "leaf_no": LEAVES}
    with pytest.raises(InputError, match="call the right one 'item'"):
        read_features(table | {"x": [0.5, 1.5, 2.5, 3.5]}, ITEMS)
    with pytest.raises(InputError, match="call the right one 'item'"):
        read_gold(table | {"label": [*"abab"]}, ITEMS, ["a", "b"])


@pytest.mark.parametrize(
    "columns",
    [
        {"id": [1, 2, 3, 4], "item": LEAVES},
        {"": [0, 1, 2, 3], "task": LEAVES},
        {"id": [71, 72, 73, 74], "leaf_no": LEAVES},
        {"id": LEAVES, "copy": LEAVES},
        {"legs": [2, 2, 4, 4], "id": LEAVES},
        {"label": [1, 2, 3, 4], "id": LEAVES},
        {"id": ["03", "01", "04", "02"], "x": [0.5] * 4},
    ],
)
def test_one_column_fits(columns):
    assert join(as_table(columns), ITEMS).item.tolist() == [2, 0, 3, 1]


def test_an_export_repeats_its_items_and_may_add_others():
    table = as_table({"text": [*"aabbccdde"], "leaf": [1, 1, 2, 2, 3, 3, 4, 4, 9]})
    assert join(table, ITEMS, repeats=True).item.tolist() == [0, 0, 1, 1, 2, 2, 3, 3, -1]


def test_a_shuffled_index_is_not_taken_for_ids_beside_a_column_that_fits():
    frame = pd.DataFrame({"leaf_no": [1, 2, 0], "x": [0.1, 0.2, 0.3]}, index=[2, 0, 1])
    with pytest.raises(InputError, match="could each be the item"):
        read_features(frame, ["0", "1", "2"])


@pytest.mark.parametrize(
    "items", [["i2", "i10"], ["leaf_01.png", "leaf_02.png"], ["100", "110"], ["a1x0", "a11x0"]]
)
def test_a_file_without_ids_follows_numbered_items(tmp_path, items):
    np.save(tmp_path / "x.npy", np.eye(2))
    file = read_features(tmp_path / "x.npy", items)
    assert list(file.items) == items and "natural order" in file.notes[0]
    with pytest.raises(InputError, match="are not row numbers"):
        read_features(np.eye(2), items)


@pytest.mark.parametrize(
    "items", [["elm", "oak"], ["3f9a", "b07c"], ["cat1", "dog2"], ["1428571428", "9182736450"]]
)
def test_a_file_without_ids_is_refused_where_the_items_have_no_order(tmp_path, items):
    np.save(tmp_path / "x.npy", np.eye(2))
    with pytest.raises(InputError, match="no natural order; save it as a table"):
        read_features(tmp_path / "x.npy", items)


@pytest.mark.parametrize(
    ("name", "right"),
    [("items_row_number", "leaf_no"), ("items_row_number_lacks_three", "task_id")],
)
def test_the_sample_tables_with_row_numbers(samples_folder, name, right):
    table = as_table(samples_folder / "faults" / "defaults" / f"{name}.csv")
    items = list(map(str, range(1, 61)))
    with pytest.raises(InputError, match=f"'{right}' could each be"):
        join(table, items, repeats=True)
    rows = join(table, items, column=right).item
    pairs = [(row, text) for row, text in zip(rows, table[2].cells(), strict=True) if row >= 0]
    assert len(pairs) >= 57 and all(text.split()[1] == items[row] for row, text in pairs)


def test_a_frame_without_ids_keeps_its_whole_numbers_as_features():
    def values(frame):
        return read_features(frame, range(3)).table.values.tolist()

    assert values({"legs": [1, 2, 4], "kg": [5, 6, 9]}) == [[1, 5], [2, 6], [4, 9]]
    assert values(pd.DataFrame([[2, 5], [0, 6], [1, 9]])) == [[2, 5], [0, 6], [1, 9]]
    with pytest.raises(InputError, match="'leaf_no' and the order of the rows could each"):
        values({"leaf_no": [2, 0, 1], "kg": [5, 6, 9]})


def test_an_index_that_holds_no_ids_yields_to_a_column_that_does():
    frame = pd.DataFrame({"tree": [*"pqrs"], "task": LEAVES, "x": [0.3, 0.1, 0.4, 0.2]})
    table = read_features(frame.set_index("tree"), ITEMS).table
    assert table.values[:, table.names.index("x")].tolist() == [0.1, 0.2, 0.3, 0.4]


def test_a_slice_of_a_frame_keeps_row_numbers_that_are_not_ids_from_one():
    gold = pd.Series([*"abab"])[2:]
    assert read_gold(gold, range(4), ["a", "b"]).labels == {"2": "a", "3": "b"}
    with pytest.raises(InputError, match="row numbers but no item ids"):
        read_gold(gold, ITEMS, ["a", "b"])
