import pytest

from ldlcc_ref.errors import InputError
from ldlcc_ref.formats import read_classes, read_gold, read_votes

ITEMS, CLASSES = ("a", "b", "c"), ("oak", "elm")


@pytest.mark.parametrize(
    "content",
    [
        "item,label\nb,elm\na,oak\n",
        "Truth;ID\r\nOAK;a\r\nelm ;b\r\nElm;b\r\n;c\r\n",
        "item,label,gold\na,elm,oak\nb,oak,elm\nc,oak,NA\n",
        "leaf,species\na,oak\nb,elm\nz,ash\n",
        "a\toak\nb\telm\n",
        '{"item": "a", "label": "oak"}\n{"item": "b", "label": "elm"}\n',
        "@relation r\n@attribute x real\n@attribute class {elm,oak}\n@data\n1,oak\n2,elm\n3,?\n",
    ],
)
def test_forms_of_gold(save, content):
    labels = read_gold(save(content), ITEMS, CLASSES).labels
    assert list(labels.items()) == [("a", "oak"), ("b", "elm")]


def test_new_classes_and_unmatched_items_are_reported(save):
    gold = read_gold(save("item,label\na,1.0\nb,2.0\nz,0\n"), ITEMS, ["0", "1"])
    assert gold.labels == {"a": "1", "b": "2"}
    assert "unmatched item" in gold.notes[0] and "new classes: '2'" in gold.notes[1]


def test_class_numbers_stand_for_names_only_in_a_declared_order(save):
    path = save("0\t1\n1\t0\n")
    assert read_gold(path, ["0", "1"], CLASSES, declared=True).labels == {"0": "elm", "1": "oak"}
    with pytest.raises(ValueError, match="none of its labels"):
        read_gold(path, ["0", "1"], CLASSES)
    with pytest.raises(ValueError, match="none of its labels"):  # the first class, or the second?
        read_gold(save("0\t1\n"), ["0", "1"], CLASSES, declared=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("item,label\na,oak\nb,elm\na,elm\n", "item 'a' has different values on lines 2 and 4"),
        ("item,label\nz,oak\n", "none of its items"),
        ("item,label\na,yes\nb,no\n", "none of its labels"),
        ("item,label\na,\n", "no labels"),
        ("item,label\na,oak\n,elm\n", "line 3 has no item id"),
        ("item,label\na,oak|elm\n", "line 2.*multi-label"),
        ("item,first,second\na,oak,elm\n", "could each be the label"),
        ("@relation r\n@attribute x real\n@data\n1\n2\n3\n", "no gold attribute"),
    ],
)
def test_refusals(save, content, message):
    with pytest.raises(ValueError, match=message):
        read_gold(save(content), ITEMS, CLASSES)


def test_lists_of_classes(save):
    assert read_classes("N/A") == ["N/A"] and read_classes("n.a.") == ["n.a."]
    expected = ["oak, red", "elm", "0.5"]
    assert read_classes('"oak, red", elm,0.5') == expected
    assert read_classes(str(save("\ufeffoak, red\r\n\r\n elm\r\n0.5", "classes.txt"))) == expected
    assert read_classes(str(save('label\n"oak, red"\nelm\n0.5\n', "classes.csv"))) == expected
    assert read_classes(str(save(["oak, red", "elm", 0.5], "classes.json"))) == expected
    assert read_classes(str(save("oak,elm\n", "classes.txt"))) == read_classes("oak,elm")


@pytest.mark.parametrize(
    ("given", "message"),
    [("oak,oak", "more than once"), ("oak,,elm", "empty"), ("absent.txt", "cannot be read")],
)
def test_bad_lists_of_classes(given, message):
    with pytest.raises(ValueError, match=message):
        read_classes(given)


RESULT = "item,label,confidence,raw_confidence,votes,status,expert\n"
RESULT += "a,elm,1,1,3,ok,oak\nb,oak,1,1,3,ok,\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (RESULT, "a result, queue or final file"),
        ("item,label,expert\na,elm,oak\nb,oak,\n", "'label', 'expert' could each be"),
        ("item,label,checked by Jo,expert\na,elm,oak,oak\n", "'checked by Jo'"),
    ],
)
def test_an_added_column_has_to_be_named(save, content, message):
    with pytest.raises(ValueError, match=f"{message}.*gold_column="):
        read_gold(save(content), ITEMS, CLASSES)
    assert read_gold(save(content), ITEMS, CLASSES, column="expert").labels == {"a": "oak"}


def test_our_own_labels_are_never_gold(save):
    with pytest.raises(ValueError, match="not the truth"):
        read_gold(save(RESULT), ITEMS, CLASSES, column="label")


@pytest.mark.parametrize("word", ["unsure", "Don't know", "oka", "elms"])
def test_a_slip_is_no_class(save, word):
    path = save(f"item,label\na,oak\nb,{word}\nc,yew\n")
    with pytest.raises(ValueError, match="line 3: .*missing=.*classes="):
        read_gold(path, ITEMS, CLASSES)
    gold = read_gold(path, ITEMS, CLASSES, missing=[word.upper()])
    assert gold.labels == {"a": "oak", "c": "yew"}
    classes = [*CLASSES, word, "yew"]
    assert read_gold(path, ITEMS, classes, declared=True).labels["b"] == word
    with pytest.raises(ValueError, match="line 4: 'yew'"):
        read_gold(path, ITEMS, classes[:3], declared=True)


def test_the_encoding_reaches_a_list_of_classes(save):
    path = save("дуб\nвяз\n".encode("cp1251"), "classes.txt")
    assert read_classes(str(path), encoding="cp1251") == ["дуб", "вяз"]


def test_a_flag_for_test_questions_is_not_the_gold(save):
    report = "_unit_id,_golden,_worker_id,tree,tree_gold\na,false,w,oak,\nb,false,w,oak,elm\n"
    assert read_gold(save(report), ITEMS, CLASSES).labels == {"b": "elm"}
    flags = save("item,golden\n" + "".join(f"{item},false\n" for item in "abcd"))
    with pytest.raises(ValueError, match=r"none of its labels \('false'\)"):
        read_gold(flags, list("abcd"), CLASSES)


@pytest.mark.parametrize(
    ("header", "column"),
    [("crowd_label", None), ("crowd_label", "label"), ("raw_confidence", "runner_up")],
)
def test_no_column_of_ours_is_gold(save, header, column):
    with pytest.raises(ValueError, match="not the truth"):
        read_gold(
            save(f"item,label,runner_up,{header}\na,oak,elm,\n"), ITEMS, CLASSES, column=column
        )


@pytest.mark.parametrize("label", ["<b>oak</b>&nbsp;", "oak I think but ask again"])
def test_a_class_inside_other_text_is_no_new_class(save, label):
    with pytest.raises(ValueError, match="is not one of the classes"):
        read_gold(save(f"item,label\na,elm\nb,{label}\n"), ITEMS, CLASSES)


@pytest.mark.parametrize("mark", ["-1", "99", "-100"])
def test_a_mark_for_no_gold_is_no_class(mark):
    gold = {"a": 1, "b": int(mark)}
    with pytest.raises(InputError) as caught:
        read_gold(gold, ITEMS, [0, 1])
    missing, classes = (option.value for option in caught.value.options)
    assert read_gold(gold, ITEMS, [0, 1], missing=missing).labels == {"a": "1"}
    assert read_gold(gold, ITEMS, classes, declared=True).labels == {"a": "1", "b": mark}


def test_gold_that_counts_from_one_is_not_read_against_votes_that_count_from_zero():
    with pytest.raises(ValueError, match="'2' is not one of the classes"):
        read_gold({"a": 1, "b": 2, "c": 1, "d": 2}, [*"abcd"], [0, 1])


def test_none_is_gold_where_it_is_a_class():
    gold = {"a": "none", "b": "mild"}
    assert read_gold(gold, ITEMS, ["none", "mild"]).labels == gold
    assert read_gold(gold, ITEMS, ["severe", "mild"]).labels == {"b": "mild"}


@pytest.mark.parametrize(
    ("votes", "gold", "missing", "n_gold"),
    [
        ("reports/gold_minus_one.csv", "reports/gold_minus_one.gold.csv", ["-1"], 30),
        ("outside/range_index.parquet", "outside/range_index.gold.csv", [], 12),
    ],
)
def test_samples_whose_majority_is_right(samples_folder, votes, gold, missing, n_gold):
    votes = read_votes(samples_folder / "faults" / votes).votes
    path = samples_folder / "faults" / gold
    labels = read_gold(path, votes.items, votes.classes, missing=missing).labels
    majority = dict(zip(votes.items, votes.counts().argmax(axis=1), strict=True))
    assert len(labels) == n_gold
    assert labels == {item: votes.classes[majority[item]] for item in labels}


@pytest.mark.parametrize(
    "content",
    [
        "sep=,\n# from the field guide\nclass,\noak,\nred elm,\n",
        "Trees\nid;name;remark\n0;oak;\n1;red elm;rare\n",
        "```\noak\nred elm\n```\n",
    ],
)
def test_a_list_of_classes_as_a_spreadsheet_saves_it(save, content):
    assert read_classes(save(content, "classes.csv")) == ["oak", "red elm"]


def test_a_title_is_no_class(save):
    with pytest.raises(ValueError, match="'Trees' above what may be its header"):
        read_classes(save("Trees\nclass\noak\n", "classes.csv"))


@pytest.mark.parametrize("name", ["correct", "target"])
def test_a_word_with_other_meanings_does_not_outrank_label(save, name):
    path = save(f"item,label,{name}\na,0,1\nb,1,1\n")
    with pytest.raises(ValueError, match="could each be the label"):
        read_gold(path, ["a", "b"], ["0", "1"])
    assert read_gold(path, ["a", "b"], ["0", "1"], column="label").labels == {"a": "0", "b": "1"}


def test_a_json_map_from_ids_to_labels(save):
    path = save({"a": "oak", "b": None}, "gold.json")
    assert read_gold(path, ["a", "b"], ["elm", "oak"]).labels == {"a": "oak"}
