import numpy as np
import pytest

from ldlcc_ref import expected_calibration_error
from ldlcc_ref.formats import read_distributions, read_gold


def test_distributions_are_ordered_and_renormalised(save):
    path = save("oak;id;elm;ash;prediction\n0,33;i10;0,33;0,33;oak\n0,5;i2;0,25;0,25;oak\n")
    file = read_distributions(path)
    assert (file.items, file.classes) == (("i2", "i10"), ("ash", "elm", "oak"))
    np.testing.assert_allclose(file.P, [[0.25, 0.25, 0.5], [1 / 3] * 3], rtol=1e-15)
    file = read_distributions(path, classes=["Oak", "yew", "elm", "ash"])
    assert file.P[0].tolist() == [0.5, 0, 0.25, 0.25]
    with pytest.raises(ValueError, match="do not match the classes"):
        read_distributions(path, classes=["oak", "elm"])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b,0.5,0.4", "line 3 does not sum"),
        ("b,60,40", "line 3 has a value outside"),
        ("b,1.1,-0.1", "line 3 has a value outside"),
        ("b,1,", "line 3 lacks a probability"),
        ("b,half,0.5", "line 3: 'half'"),
        ("a,0.5,0.5", "line 3: item 'a' has other values"),
    ],
)
def test_rows_that_are_not_distributions(save, row, message):
    with pytest.raises(ValueError, match=message):
        read_distributions(save(f"item,oak,elm\na,1,0\n{row}\n"))


@pytest.mark.parametrize(
    ("header", "classes", "expected"),
    [
        ("p_1", None, {"0": 0.75, "1": 0.25}),
        ("p_no", None, {"no": 0.25, "yes": 0.75}),
        ("prob_spam", ["spam", "ham"], {"spam": 0.25, "ham": 0.75}),
    ],
)
def test_one_column_is_two_classes(save, header, classes, expected):
    file = read_distributions(save(f"item,{header}\na,0.25\n"), classes=classes)
    assert dict(zip(file.classes, file.P[0], strict=True)) == expected


@pytest.mark.parametrize(
    ("header", "classes", "message"),
    [
        ("p_spam", None, "name both with --classes"),
        ("probability", ["spam", "ham"], "title it p_CLASS"),
        ("p_oak", ["oak", "elm", "ash"], "a column for each"),
    ],
)
def test_one_column_whose_classes_are_open(save, header, classes, message):
    with pytest.raises(ValueError, match=message):
        read_distributions(save(f"item,{header}\na,0.25\n"), classes=classes)


def test_the_sample_with_one_probability(samples_folder):
    file = read_distributions(samples_folder / "faults/jobs/one_probability.csv")
    path = samples_folder / "faults/jobs/one_probability.gold.csv"
    gold = read_gold(path, file.items, file.classes).labels
    right = [file.classes[q] == gold[i] for i, q in zip(file.items, file.P.argmax(1), strict=True)]
    assert expected_calibration_error(file.P.max(1), right) == pytest.approx(0.0438, abs=5e-5)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_rounding_is_allowed_for_in_every_type(dtype):
    ten_tenths = np.full(10, 0.1, np.float32).cumsum()[-1]  # just over 1
    P = np.array([[ten_tenths, 1 - ten_tenths], [1 / 3, 2 / 3]], dtype)
    found = read_distributions(P).P
    assert found[0].tolist() == [1, 0]
    np.testing.assert_allclose(found[1], [1 / 3, 2 / 3], atol=1e-3)


def test_two_printed_digits_show_in_float32():
    P = read_distributions(np.array([[0.33, 0.66]], np.float32)).P
    np.testing.assert_allclose(P, [[1 / 3, 2 / 3]], rtol=1e-6)


def test_an_arrays_columns_follow_the_classes():
    file = read_distributions([[0.1, 0.2, 0.7]], classes=[2, 0, 1])
    np.testing.assert_allclose(file.in_classes(("0", "1", "2")), [[0.2, 0.7, 0.1]])
    with pytest.raises(ValueError, match="list the class of each with --classes"):
        read_distributions([[0.3, 0.7]], items=[0], voted=["elm", "oak"])
    with pytest.raises(ValueError, match="list the class of each with --classes"):
        read_distributions([[0.3, 0.7]], items=[0], voted=["1", "0"])


def test_beside_votes_the_classes_are_spelled_as_in_the_votes():
    table = {"leaf": [7, 8], "P Oak": [0.25, None], "p_elm": [0.75, None], "note": ["", ""]}
    file = read_distributions(table, items=[7, 8], voted=["elm", "oak"], item="leaf")
    assert (file.items, file.classes, file.P.tolist()) == (("7",), ("elm", "oak"), [[0.75, 0.25]])
    with pytest.raises(ValueError, match="do not match the classes"):
        read_distributions(table, items=[7, 8], voted=["ash"], item="leaf")


def test_a_score_beside_a_label_may_be_that_labels(save):
    text = "item,label,{}\na,negative,0.9\n"
    with pytest.raises(ValueError, match="p_CLASS"):
        read_distributions(save(text.format("score")))
    assert read_distributions(save(text.format("p_negative"))).P[0, 0] == pytest.approx(0.9)
