"""Which column holds the ids, when rows may go by position, and the columns of --items."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from ldlcc_ref.formats import read_features, read_gold
from ldlcc_ref.formats.joins import Items, read_item_columns
from ldlcc_ref.formats.table import open_table

X = np.array([[3.0, 4.0], [1.0, 2.0]])


def by_item(source, items):
    file = read_features(source, items)
    return dict(zip(file.items, file.table.values.tolist(), strict=True))


@pytest.mark.parametrize(
    ("content", "votes_title"),
    [
        ("id,item,x\n1,b,2\n2,a,1\n", "id"),
        ("id,Leaf,x\n1,b,2\n2,a,1\n", "leaf"),
        ("x,Task ID\n2,b\n1,a\n", "HITId"),
        (",x\nb,2\na,1\n", None),
        ("item,x\nb,2\na,1\nb,2.0\n", None),
        ({"b": 2, "a": 1}, None),
        ({"b": {"x": 2}, "a": {"x": 1}}, None),
    ],
)
def test_the_title_names_the_ids(save, content, votes_title):
    assert by_item(save(content), Items(("a", "b"), votes_title)) == {"a": [1], "b": [2]}


def test_an_id_of_several_columns_is_joined_as_in_the_votes(save):
    path = save("video,frame,x\nv,2,5\nv,1,4\n")
    assert by_item(path, Items(("v/1", "v/2"), "video,frame")) == {"v/1": [4], "v/2": [5]}


@pytest.mark.parametrize(
    "source",
    [
        {8: X[0], 7: X[1]},
        {"item": [8, 7], "x": X},
        {"item": [8, 7], "x": sparse.csr_array(X)},
        pd.DataFrame(X, index=[8, 7]),
        pd.DataFrame(X, index=pd.Index([8, 7], name="task")),
        pd.Series(list(X), index=[8, 7]),
        [{"id": 8, "x": [3, 4]}, {"id": 7, "x": [1, 2]}],
    ],
)
def test_forms_in_memory(source):
    assert by_item(source, [7, 8]) == {"7": [1, 2], "8": [3, 4]}
    assert read_features(source, [7]).typed_items["8"] == 8


def test_a_mapping_may_have_more_ids_than_a_table_may_have_columns():
    assert len(read_gold(dict.fromkeys(range(100_001), "a"), range(9), ["a"]).labels) == 9


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("leaf,x\n007,1\n", "no usual title.*'leaf', 'x'; title the column of ids 'item'"),
        ("id,task,x\n007,a,1\n", "several columns of ids: 'id', 'task'"),
        ("item,x\np,1\n", r"none of its ids \('p'\) is in the job \('007'"),
        ("item,x\n7,1\n100,2\n", "the id '7' where the job has '007'"),
        ("item,x\n100,1\n100,2\n", "line 3: item '100' has other values"),
        ("item,x\n100,1\n,2\n", "line 3 has no item id"),
        ("item,x\n100,1\nTotal,1\n", "line 3 looks like a row of totals"),
        (",x\n0,1\n100,2\n", "row numbers"),
        ("item,x\n", "no rows"),
    ],
)
def test_refusals(save, content, message):
    with pytest.raises(ValueError, match=message):
        read_features(save(content), ["007", "100"])


def test_only_an_array_goes_by_position(tmp_path):
    in_order = {"0": [3, 4], "1": [1, 2]}
    assert by_item(X, range(2)) == by_item(sparse.csr_array(X), range(2)) == in_order
    assert by_item(X, Items(("a", "b"), row_items=("b", "a"))) == {"a": [1, 2], "b": [3, 4]}
    with pytest.raises(ValueError, match="no usual title"):
        read_features(pd.DataFrame(X, columns=["p", "q"]), range(2))
    for items in ([1, 2], [1], ["a", "b"], range(3)):
        with pytest.raises(ValueError, match="2 rows without ids"):
            read_features(X, items)

    np.save(tmp_path / "x.npy", X)
    assert by_item(tmp_path / "x.npy", range(2)) == in_order
    with pytest.raises(ValueError, match="2 rows without ids"):
        read_features(tmp_path / "x.npy", Items(("a", "b"), row_items=("b", "a")))


cells = st.lists(st.sampled_from(["1", "2", "3", "oak", "elm", ""]), min_size=3, max_size=3)


@given(ids=cells, others=cells, labels=cells, flags=cells)
def test_cells_never_choose_the_columns_of_gold(ids, others, labels, flags):
    table = {"leaf": others, "id": ids, "is_gold": flags, "label": labels}
    try:
        found = read_gold(table, ["1", "2", "3"], ["1", "2", "3", "oak", "elm"]).labels
    except ValueError:
        return
    assert found == {
        i: label for i, label in zip(ids, labels, strict=True) if label and i.isdigit()
    }


def test_an_export_gives_each_item_its_cells(save):
    rows = [("b", "one", "x"), ("a", "", "y"), ("a", "two", "z"), ("d", "other", "x")]
    table = open_table(save([{"id": i, "data": {"text": t}, "vote": v} for i, t, v in rows]))
    shown = read_item_columns(table, ["a", "b", "c", "a"], "data.text,id")
    assert shown == {"data.text": ["two", "one", None, "two"], "id": ["a", "b", None, "a"]}
    assert "lacks 1 item: 'c'" in table.notes[0]
    assert read_item_columns(table, [], ["id"]) == {"id": []}
    with pytest.raises(ValueError, match="leave 'vote' out of --show"):
        read_item_columns(table, ["a"], "vote")
    with pytest.raises(ValueError, match=r"needs --show.*'data\.text'"):
        read_item_columns(table, ["a"], None)


def test_row_numbers_beside_the_ids_are_refused_until_one_is_named():
    leaves = list(range(12, 0, -1))
    table = {"id": range(1, 13), "leaf_no": leaves, "text": [f"leaf {n}" for n in leaves]}
    with pytest.raises(ValueError, match="'id' may hold row numbers.*--item"):
        read_item_columns(table, [2], "text")
    assert read_item_columns(table, [2], "text", item="leaf_no") == {"text": ["leaf 2"]}


@pytest.mark.parametrize(
    ("name", "item"), [("items_row_number", "leaf_no"), ("items_row_number_lacks_three", "task_id")]
)
def test_the_sample_tables_with_row_numbers(samples_folder, name, item):
    path, items = samples_folder / f"faults/defaults/{name}.csv", list(map(str, range(1, 61)))
    with pytest.raises(ValueError, match="may hold row numbers"):
        read_item_columns(path, items, "text")
    texts = read_item_columns(path, items, "text", item=item)["text"]
    assert (
        sum(text is not None and text.split()[1] == i for i, text in zip(items, texts, strict=True))
        >= 57
    )
