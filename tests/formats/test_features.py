import gzip
import io
import tracemalloc

import numpy as np
import pytest

from ldlcc_ref.formats import read_features

ITEMS = ("a", "b", "c")
ARFF = """% leaves
@RELATION 'tree leaves'
@attribute 'blade length' REAL
@attribute edge {smooth, 'saw, fine'}
@attribute remark string
@attribute class {oak,elm}
@data
1.5,'saw, fine','it\\'s torn',oak % checked
?,smooth,x,elm
{0 3, 2 y, 3 elm}
"""


def column(*cells):
    return "item;x\n" + "".join(f"{item};{cell}\n" for item, cell in zip(ITEMS, cells, strict=True))


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def test_rows_join_on_the_id_and_come_in_natural_order(save):
    path = save("edge,ID,x\nsmooth,i10,1\nLobed,i2,\n,i9,3\nsmooth,i10,1.0\n")
    file = read_features(path, ["i1", "i2", "i10"])
    assert (file.items, file.table.names) == (("i2", "i9", "i10"), ("edge", "x"))
    assert file.table.categories == {0: ("Lobed", "smooth")}
    np.testing.assert_array_equal(file.table.values, [[0, np.nan], [np.nan, 3], [1, 1]])
    notes = " ".join(file.notes)
    assert "nominal column: 'edge'" in notes and "1 missing value in 'x'" in notes


def test_spellings_of_one_category(save):
    file = read_features(save(column("lobed", "Lobed", "lobed")), ITEMS)
    assert file.table.categories == {0: ("lobed",)} and "'Lobed' as 'lobed'" in file.notes[0]


def test_ids_match_however_their_accents_are_stored(save):
    assert read_features(save("item,x\né,1\n"), ["e\u0301"]).items == ("e\u0301",)


def test_labels_ids_and_free_text_never_become_features(save):
    items = [f"i{n}" for n in range(12)]
    rows = "".join(f"{n},{item},{n % 2},oak,about {item},{n},\n" for n, item in enumerate(items))
    file = read_features(save(",item,Label,true_label,caption,y,spare\n" + rows), items)
    assert file.table.names == ("y",)
    assert all(name in " ".join(file.notes) for name in ("Label", "true_label", "caption", "spare"))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (("1,5", "-2", "1,234"), [1.5, -2, 1.234]),
        (("1.5", "1.234", "2e3"), [1.5, 1.234, 2000]),
        (("1 234,5", "−2,5", "12\u00a0000"), [1234.5, -2.5, 12000]),
        (("1,234.5", "2,000,000.25", "3"), [1234.5, 2000000.25, 3]),
        (("1.234,5", "2.000.000,25", "3"), [1234.5, 2000000.25, 3]),
        (("１２", " 3 ", "n/a"), [12, 3, np.nan]),
        (("?", "NaN", "1"), [np.nan, np.nan, 1]),
        (("5", "5", "#DIV/0!"), [5, 5, np.nan]),
    ],
)
def test_numbers_as_people_write_them(save, cells, values):
    table = read_features(save(column(*cells)), ITEMS).table
    assert not table.categories
    np.testing.assert_array_equal(table.values[:, 0], values)


@pytest.mark.parametrize(
    "cells", [("1st", "2nd", "3rd"), ("18-25", "26-35", "60+"), ("S", "M", "2")]
)
def test_categories_that_hold_digits(save, cells):
    assert read_features(save(column(*cells)), ITEMS).table.categories == {0: tuple(sorted(cells))}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (column("1", "about 2", "3"), "line 3: 'about 2' in column 'x' is not a plain number"),
        (column("1,234", "12", "5,678"), "line 2: '1,234'.*thousands"),
        (column("1,5", "1.234", "2"), "line 3: '1.234'.*thousands"),
        (column("1,234.5", "2,000", "3"), "line 3: '2,000'.*thousands"),
        (column("1.234", "12", "5.678"), "'1.234' may mark thousands"),
        ("a,1\nb,2\nc,3\n", "no header"),
        (column("$1", "$2", "$3"), "not a plain number"),
        (column("1 kg", "2 kg", "3 kg"), "not a plain number"),
        (column("(1.5)", "2.5-", "3%"), "not a plain number"),
        (column("1_2", "3", "4"), "line 2: '1_2'"),
        (column("1", "inf", "3"), "line 3 has infinity in 'x'"),
        (column("1", "2", "3") + "a;4\n", "item 'a' has different values on lines 2 and 5"),
        (column("1", "2", "3") + ";4\n", "line 5 has no item id"),
        (column("1", "2", "3") + "Total;6\n", "line 5 looks like a row of totals"),
        ("item,x\np,1\nq,2\n", "none of its items"),
        ("x,y\n1,2\n3,4\n5,6\n", "no item column"),
        ("item,label\na,oak\n", "no features"),
        ('{"item": "a", "tags": ["x", "y"]}', "no features.*lists"),
        ('item,x,y\na,"1,2","1,234"\n', "'1,234' in column 'y' may have a thousands"),
        ("item,x\n", "nothing under its header"),
        (npy(np.ones((2, 2))), "2 rows and no ids, but the job has 3 items"),
        (npy(np.ones((3, 2, 2))), "give a matrix"),
        (npy(np.array([None] * 3)), "Object arrays"),
        (npy(np.array(["oak"] * 3)), "no numbers; save a matrix"),
        (npy(np.array([1, np.nan, -np.inf])), r"\[2, 0\] is infinite"),
        (npy(np.ones((3, 2)))[:-8], "cut short"),
        (ARFF.replace("?,smooth", "?,wavy"), "line 9: 'wavy' is not declared"),
        (ARFF.replace("?,smooth", "smooth"), "line 9 does not have one value for each"),
        (ARFF.replace("1.5", "long"), "line 8: 'long'"),
        (ARFF.replace("string", "relational"), "line 5"),
        (ARFF + "1,smooth,x,oak\n", "4 rows and no ids"),
        (ARFF + "@ID-MAP\na\nb\n", "3 rows but 2 ids"),
    ],
)
def test_refusals(save, content, message):
    path = save(content)
    with pytest.raises(ValueError, match=message) as error:
        read_features(path, ITEMS)
    assert str(error.value).startswith(str(path))


def test_arff_leaves_out_the_class_and_keeps_the_declared_order(save):
    file = read_features(save(ARFF), ITEMS)
    assert file.table.names == ("blade length", "edge")
    assert file.table.categories == {1: ("smooth", "saw, fine")}
    np.testing.assert_array_equal(file.table.values, [[1.5, 1], [np.nan, 0], [3, 0]])
    notes = " ".join(file.notes)
    assert "natural order" in notes and "feature): 'class'" in notes


def test_arffx_joins_on_its_id_map(save):
    file = read_features(save(ARFF + "\n@ID-MAP\nz\nb\na\n"), ITEMS)
    assert file.items == ("a", "b", "z")
    np.testing.assert_array_equal(file.table.values[:, 0], [3, np.nan, 1.5])


@pytest.mark.parametrize(
    ("stored", "read"), [("<f4", "f4"), (">f4", "f4"), ("f8", "f8"), ("i2", "f8")]
)
@pytest.mark.parametrize("order", "CF")
def test_npy(save, stored, read, order):
    X = np.arange(6).reshape(3, 2).astype(stored, order=order)
    file = read_features(save(gzip.compress(npy(X))), ["0", "1", "2"])
    assert file.table.values.dtype == read and not file.notes
    np.testing.assert_array_equal(file.table.values, X)


def test_npy_is_not_copied(save):
    X = np.ones((1000, 4000), np.float32)
    path = save(npy(X))
    tracemalloc.start()
    read_features(path, list(map(str, range(1000))))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.3 * X.nbytes


def test_arff_rows_with_weights_or_tabs(save):
    head = ARFF[: ARFF.index("1.5")]
    rows = "1.5\t'saw, fine'\tx\toak\n?,smooth,x,elm,{5}\n{0 3, 2 y, 3 elm}, {0.5}\n"
    values = read_features(save(head + rows), ITEMS).table.values
    np.testing.assert_array_equal(values, [[1.5, 1], [np.nan, 0], [3, 0]])


def test_named_columns_are_kept_whatever_they_look_like(save):
    path = save("item,text,spare,x,label\na,tall,,1,u\nb,wide,,2,v\n")
    table = read_features(path, ITEMS, columns=["text", "spare", "absent"]).table
    assert table.names == ("text", "spare") and table.categories == {0: ("tall", "wide")}


def test_ids_that_lost_their_zeros(save):
    file = read_features(save("item,x\n7,1\n10,2\n"), ["007", "010"])
    assert file.items == ("007", "010") and "'7' as '007'" in file.notes[0]
    with pytest.raises(ValueError, match="'7' could be '007', '07'"):
        read_features(save("item,x\n7,1\n"), ["007", "07"])


@pytest.mark.parametrize(
    ("header", "row"), [("item,x,y,label", "a,1,2,0"), ("x,item,label,y", "1,a,0,2")]
)
def test_a_plain_file_gives_only_its_features(save, header, row):
    table = read_features(save(f"{header}\n{row}\n"), ITEMS).table
    assert (table.names, table.values.tolist()) == (("x", "y"), [[1, 2]])


def test_spellings_of_a_category_in_steady_use_stay_apart():
    genes = ["AA"] * 20 + ["Aa"] * 10 + ["aa"]
    table = read_features({"item": range(31), "gene": genes}, range(31)).table
    assert table.categories == {0: ("AA", "Aa")}
