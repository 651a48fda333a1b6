import io

import numpy as np
import pytest

from ldlcc_ref.features import fit_encoder
from ldlcc_ref.formats import read_features, read_votes

ITEMS = ("a", "b", "c")
ARFF = """@relation leaves
@attribute length real
@attribute edge {smooth, saw}
@attribute class {oak,elm}
@data
1.5,saw,oak
?,smooth,elm
3,smooth,elm
"""


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def test_rows_come_in_natural_order_with_their_gaps_and_categories(save):
    path = save("edge,ID,x\nsmooth,i10,1\nLobed,i2,\n,i9,3\nsmooth,i1,2\nSmooth,i3,2\n")
    file = read_features(path, ["i1", "i2", "i10"])
    assert (file.items, file.table.names) == (("i1", "i2", "i3", "i9", "i10"), ("edge", "x"))
    assert file.table.categories == {0: ("Lobed", "smooth")}
    np.testing.assert_array_equal(file.table.values.T, [[1, 0, 1, np.nan, 1], [2, np.nan, 2, 3, 1]])
    assert "2 missing values" in file.notes[0]


def test_spellings_of_a_category_in_steady_use_stay_apart():
    genes = ["AA"] * 20 + ["Aa"] * 10 + ["aa"]
    table = read_features({"item": range(31), "gene": genes}, range(31)).table
    assert table.categories == {0: ("AA", "Aa")}


@pytest.mark.parametrize(
    "title",
    "Label true_label isGold ground-truth class y y_true class_id userID index notes".split(),
)
def test_a_title_of_gold_or_ids_is_no_feature(title):
    file = read_features({"item": ITEMS, title: [0, 1, 1], "humid": [1, 2, 4]}, ITEMS)
    assert file.table.names == ("humid",) and repr(title) in file.notes[0]


def test_free_text_and_empty_columns_are_left_out():
    n = np.arange(12)
    table = {"item": n, "caption": [f"leaf {i}" for i in n]}
    table |= {"spare": [None] * 12, "x": n * 2, "y": n % 2}
    assert read_features(table, n).table.names == ("x", "y")


def test_gold_under_any_title_is_no_feature():
    table = {"item": ITEMS, "species": ["oak", "Elm", "oak"], "wet": ["no", "yes", "no"]}
    with pytest.raises(ValueError, match="'species' holds the job's classes.*title it 'gold'"):
        read_features(table, ITEMS, classes=["elm", "oak"])
    named = read_features(table, ITEMS, classes=["no", "yes"], gold_column="Species")
    assert named.table.names == ("wet",)


def test_named_columns_are_kept_whatever_they_look_like(save):
    path = save("item,label,spare,x\na,tall,,1\nb,wide,,2\n")
    table = read_features(path, ITEMS, columns=["label", "spare", "absent"]).table
    assert table.names == ("label", "spare") and table.categories == {0: ("tall", "wide")}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("item,x\na,1\nb,about 2\nc,3\n", "line 3: 'about 2' in column 'x'"),
        ("item,x\na,1 kg\nb,2 kg\nc,3 kg\n", "line 2: '1 kg' in column 'x'"),
        ("item,x\na,$1\nb,$2\nc,$3\n", r"line 2: '\$1' in column 'x'"),
        ('item,x\na,"1,200.5"\nb,−2e3\nc,NA\n', "line 2: '1,200.5' in column 'x'"),
        ("item,x\na,[1. 2.]\nb,[3. 4.]\n", r"line 2: '\[1. 2.\]' in column 'x'"),
        ("item,x\na,1\nb,inf\n", "line 3: 'x' is infinite"),
        ("item,label\na,oak\n", "no features"),
        (npy(np.array([1, np.nan, -np.inf])), "row 2: .* is infinite"),
        (npy(np.full(3, np.nan)), "no features"),
    ],
)
def test_refusals(save, content, message):
    with pytest.raises(ValueError, match=message):
        read_features(save(content), ITEMS if isinstance(content, str) else range(3))


@pytest.mark.parametrize("cells", [("1st", "2nd", "3rd"), ("18-25", "26-35", "60+")])
def test_categories_that_hold_digits(cells):
    assert read_features({"item": ITEMS, "x": cells}, ITEMS).table.categories == {0: cells}


def test_arff_leaves_out_the_class_and_keeps_the_declared_order(save):
    table = read_features(save(ARFF), range(3)).table
    assert (table.names, table.categories) == (("length", "edge"), {1: ("smooth", "saw")})
    np.testing.assert_array_equal(table.values, [[1.5, 1], [np.nan, 0], [3, 0]])
    file = read_features(save(ARFF + "@ID-MAP\nc\nb\na\n"), ITEMS)
    np.testing.assert_array_equal(file.table.values[:, 0], [3, np.nan, 1.5])


@pytest.mark.parametrize(("stored", "read"), [(">f4", "f4"), ("f8", "f8"), ("i2", "f8")])
def test_a_matrix_keeps_its_precision_and_is_the_callers_no_longer(save, stored, read):
    X = np.arange(6).reshape(3, 2).astype(stored)
    for source in (X, save(npy(X))):
        values = read_features(source, range(3)).table.values
        assert values.dtype == read and values.tolist() == X.tolist()
        assert not np.shares_memory(values, X)


FIT = {
    "item": ITEMS,
    "zip": ["007", "x1", "x2"],
    "v": [[1, 2], [3, 4], [5, 9]],
    "coat": ["long", None, "short"],
}


@pytest.mark.parametrize("nominal", ["one-hot", "codes"])
@pytest.mark.parametrize("row", range(3))
def test_a_batch_of_one_row_is_read_as_the_fit_was(nominal, row):
    table = read_features(FIT, ITEMS).table
    encoder = fit_encoder(table, nominal)
    batch = {title: FIT[title][row : row + 1] for title in reversed(FIT)} | {"label": ["oak"]}
    one = read_features(batch, batch["item"], like=encoder).table
    assert encoder.encode(one).tolist() == [encoder.encode(table)[row].tolist()]


def test_a_batch_that_is_unlike_the_fit():
    encoder = fit_encoder(read_features(FIT, ITEMS).table, "one-hot")
    file = read_features({"item": ["z"], "zip": [7], "v": [None]}, ["z"], like=encoder)
    assert encoder.encode(file.table).tolist() == [[1, 0, 0, 3, 4, 0, 0, 1]]
    assert not encoder.describes(file.table)[0] and "absent columns" in file.notes[0]
    assert read_features({}, ["z"], like=encoder).items == ()
    for batch, message in [
        ({"item": ["z"], "v": [[1]]}, "vectors of 1 number"),
        ({"item": ["z"], "v": [[1, 2, 3]]}, "vectors of 3 numbers"),
        ({"item": ["z"], "v0": ["tall"]}, "'tall' in column 'v0'"),
        ({"item": ["z"], "kg": [1]}, "none of the fitted columns"),
        ({"z": [1, 2, 3, 4]}, "none of the fitted columns"),
    ]:
        with pytest.raises(ValueError, match=message):
            read_features(batch, ["z"], like=encoder)


def test_the_samples(samples_folder):
    folder = samples_folder / "hard_inputs"
    items = read_votes(folder / "10_features.votes.csv").votes.items
    same, shuffled, extra, lacking, conflicting = sorted(folder.glob("1?_features.[sic]*"))
    values = read_features(same, items).table.values
    np.testing.assert_array_equal(read_features(shuffled, items).table.values, values)
    assert read_features(extra, items).items == (*items, "i13")
    np.testing.assert_array_equal(
        read_features(lacking, items).table.values, np.delete(values, 2, 0)
    )
    with pytest.raises(ValueError, match="line 14: item 'i3' has other values"):
        read_features(conflicting, items)
