"""The sample exports, the awkward inputs and the published files, where they are at hand."""

import csv
import json
import shutil

import numpy as np
import pytest

from advice import follow
from jobs import vote_triples
from ldlcc_ref.downstream import krippendorff_alpha
from ldlcc_ref.formats import read_classes, read_features, read_gold, read_votes

CONFLICT, DISCARDED = "conflict with a later answer", "status discarded"
REJECTED = {"status rejected": 1}
LAYOUTS = {
    "long.csv": ("long", {}),
    "crowdkit.csv": ("crowdkit", {}),
    "wide_names.csv": ("wide", {}),
    "wide_cleanlab.csv": ("cleanlab", {}),
    "rodrigues_answers.txt": ("matrix", {}),
    "mturk_batch_results.csv": ("mturk", REJECTED),
    "toloka_assignments.tsv": ("toloka", REJECTED),
    "labelstudio.json": ("labelstudio", {"cancelled": 1, "no label": 1}),
    "labelstudio.csv": ("labelstudio", {"no label": 1}),
    "prodigy.jsonl": ("prodigy", {"status ignore": 1}),
    "doccano": ("doccano", {"no label": 20}),
    "argilla_records.json": ("argilla", {"no label": 1}),
    "argilla_flat.json": ("argilla", {"status discarded": 1, "no label": 1}),
    "sagemaker": ("sagemaker", {}),
    "peerannot_answers.json": ("peerannot", {}),
    "ceka.response.txt": ("ceka", {}),
}


def csv_rows(path):
    with open(path, newline="") as file:
        return [tuple(row) for row in csv.reader(file)][1:]


def check_sample(folder, name, file):
    maps = json.loads((folder / "id_maps.json").read_text()).get(name, {})
    items, workers = maps.get("item", {}), maps.get("worker", {})
    rows = [(items.get(i, i), workers.get(w, w), label) for i, w, label in vote_triples(file.votes)]
    assert sorted(rows) == sorted(csv_rows(folder / "votes.expected.csv"))
    assert (file.format, file.skipped) == LAYOUTS[name]
    assert file.rows_read == 25 + sum(file.skipped.values())
    assert file.votes.n_workers == 4


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("named", [False, True])
def test_each_layout_gives_the_expected_votes(samples_folder, name, named):
    folder = samples_folder / "formats"
    layout = LAYOUTS[name][0] if named else None
    classes = read_classes(str(folder / "classes.txt"))
    check_sample(folder, name, read_votes(folder / name, format=layout, classes=classes))


@pytest.mark.parametrize("name", ["doccano", "sagemaker"])
def test_folders_can_be_zipped(samples_folder, tmp_path, name):
    folder = samples_folder / "formats"
    check_sample(
        folder, name, read_votes(shutil.make_archive(tmp_path / "x", "zip", folder / name))
    )


@pytest.fixture
def hard(samples_folder):
    return lambda pattern: next((samples_folder / "hard_inputs").glob(pattern))


@pytest.mark.parametrize(
    ("pattern", "sizes", "classes", "skipped", "noted"),
    [
        ("01*", (12, 4, 3), "cat dog", 3, None),
        ("02*wins.csv", (18, 6, 3), "bird cat dog", 0, None),
        ("03*", (11, 5, 4), "EU NA None null", 3, "missing="),
        ("04*", (12, 6, 2), "cat dog", 0, None),
        ("05*", (18, 6, 3), "-1 0 1 2 10", 0, "'1.0' as '1'"),
        ("06*", (14, 6, 4), "cat dog", 0, None),
        ("07*", (6, 6, 3), "cat dog", 0, None),
        ("08*", (8, 4, 3), "cat", 0, None),
        ("14*", (8, 4, 3), "cat dog", 0, "1 worker without votes: 'w3'"),
        ("15*", (10, 4, 3), "cat dog;_large éléphant", 0, "'Cat' as 'cat'"),
    ],
)
def test_hard_votes(hard, pattern, sizes, classes, skipped, noted):
    file = read_votes(hard(pattern))
    votes = file.votes
    assert (len(votes), votes.n_items, len(set(votes.worker))) == sizes
    assert list(votes.classes) == [name.replace("_", " ") for name in classes.split()]
    assert file.rows_read - len(votes) == sum(file.skipped.values()) == skipped
    assert noted in " ".join(file.notes) if noted else not file.notes


def test_hard_repeats_ids_and_ties(hard):
    votes = read_votes(hard("01*")).votes
    assert (votes.repeats, votes.conflicts) == (2, 1)
    assert votes.counts()[2:].tolist() == [[1, 2], [0, 3]]
    votes = read_votes(hard("04*")).votes
    assert {"007", "7", "1e3", "1000"} < set(votes.items) and set(votes.workers) == {"01", "1"}
    forward, backward = (read_votes(hard(p)).votes for p in ("09*tie.csv", "09*reversed.csv"))
    assert vote_triples(forward) == vote_triples(backward)
    kept_apart = ["cat", "Cat", "dog; large", "éléphant"]
    assert read_votes(hard("15*"), classes=kept_apart).votes.counts()[3].tolist() == [2, 1, 0, 0]
    assert read_votes(hard("08*"), classes=["cat", "dog"]).votes.n_classes == 2


def test_hard_features_and_gold(hard):
    items = read_votes(hard("10*votes.csv")).votes.items
    same, shuffled = (read_features(hard(p), items) for p in ("10*order.csv", "10*shuffled.csv"))
    assert same.items == shuffled.items == items
    np.testing.assert_array_equal(same.table.values, shuffled.table.values)
    assert read_features(hard("11*"), items).items == (*items, "i13")
    assert set(items) - set(read_features(hard("12*"), items).items) == {"i3"}
    with pytest.raises(ValueError, match="'i3' .* lines 4 and 14"):
        read_features(hard("13*"), items)
    items = read_votes(hard("02*wins.csv")).votes.items
    assert read_features(hard("02*features.csv"), items).items == items
    votes = read_votes(hard("16*votes.csv")).votes
    gold = read_gold(hard("16*.gold.csv"), votes.items, votes.classes)
    assert gold.labels == {"a": "dog", "b": "cat", "e": "bird"}
    assert "unmatched" in gold.notes[0] and "'z'" in gold.notes[0] and "'bird'" in gold.notes[1]


def ballots(votes):
    """The votes without their ids: for each worker, the (item number, label) pairs."""
    pairs = np.column_stack([votes.item, np.array(votes.classes, int)[votes.label]])
    return sorted(pairs[votes.worker == worker].tolist() for worker in np.unique(votes.worker))


def decoded(table):
    return [
        [table.categories[c][int(v)] if c in table.categories else v for c, v in enumerate(row)]
        for row in table.values.tolist()
    ]


@pytest.mark.parametrize(
    ("name", "stem", "arff"),
    [("income", "income94L10", "arff"), ("leaves", "leaves", "arffx")],
)
def test_published_ceka_files(samples_folder, data_folder, name, stem, arff):
    published, ours = samples_folder / "originals", data_folder / name
    votes = read_votes(published / f"{stem}.response.txt").votes
    expected = read_votes(ours / "votes.csv").votes
    assert ballots(votes) == ballots(expected)

    gold = list(read_gold(ours / "gold.csv", expected.items, expected.classes).labels.values())
    for file in (f"{stem}.gold.txt", f"{stem}.{arff}"):
        assert list(read_gold(published / file, votes.items, votes.classes).labels.values()) == gold

    features = read_features(published / f"{stem}.{arff}", votes.items)
    table = read_features(ours / "features.csv", expected.items).table
    assert features.items == votes.items
    assert features.table.names == table.names and "class" not in table.names
    assert decoded(features.table) == decoded(table)


def test_published_answer_matrix(samples_folder, data_folder):
    votes = read_votes(samples_folder / "originals" / "labelme.answers.txt").votes
    assert ballots(votes) == ballots(read_votes(data_folder / "labelme" / "votes.csv").votes)


def test_music_as_published(samples_folder):
    folder = samples_folder / "originals"
    votes = read_votes(folder / "music_genre.response.txt").votes
    assert (len(votes), votes.n_items, votes.n_workers) == (2945, 700, 44)
    assert read_features(folder / "music_genre.arffx", votes.items).items == votes.items
    assert len(read_gold(folder / "music_genre.gold.txt", votes.items, votes.classes).labels) == 700


@pytest.fixture
def more(samples_folder):
    return lambda number: min(
        (samples_folder / "more_formats").glob(f"{number:02}_*"), key=lambda path: len(path.name)
    )


@pytest.mark.parametrize(
    "number", [*range(1, 17), 18, 19, 22, 23, 24, 25, 27, 28, 29, 30, 32, 34, 36, 37, 38]
)
def test_files_shaped_like_real_exports(more, number):
    path = more(number)
    advice = {
        3: {"worker": ":file"},
        6: {"label": "animal"},
        12: {"item": "Input.text,question"},
        36: {"format": "ceka"},
    }
    file = follow(path, advice[number]) if number in advice else read_votes(path)
    expected = [
        ("/".join(item), "" if worker.startswith("anon") else worker, label)
        for *item, worker, label in csv_rows(path.with_suffix(".expected.csv"))
    ]
    assert sorted(vote_triples(file.votes)) == sorted(expected)
    assert file.skipped == {7: {CONFLICT: 1}, 9: {"tainted": 5}, 29: {DISCARDED: 1}}.get(number, {})
    assert file.rows_read == len(expected) + sum(file.skipped.values())


@pytest.mark.parametrize("number", [39, 40])
def test_arff_with_weights_or_tabs(more, number):
    items, a, b, gold = zip(*csv_rows(more(number).with_suffix(".expected.csv")), strict=True)
    table = read_features(more(number), items).table
    np.testing.assert_array_equal(table.values[:, 0], [float(cell or "nan") for cell in a])
    assert tuple(row[1] for row in decoded(table)) == b
    assert tuple(read_gold(more(number), items, ["p", "q"]).labels.values()) == gold


def test_the_files_without_a_list_of_right_votes(more):
    with pytest.raises(ValueError, match="worker-response"):
        read_votes(more(33))
    assert "gold=" in read_votes(more(41)).notes[0]
    assert read_gold(more(41), ["a", "b"], ["no", "yes"]).labels == {"a": "yes"}
    votes = read_votes(more(42)).votes
    assert (votes.n_items, round(krippendorff_alpha(votes), 3)) == (425, 0.743)
    votes = follow(more(43), {"item": "id,data.image"}).votes
    assert sorted(votes.counts().argmax(axis=1)) == [0, 0, 0, 1, 1, 1]
    assert ("t1", "mia", "fraud") in vote_triples(read_votes(more(44)).votes)
    assert vote_triples(read_votes(more(45)).votes)[0] == ("clip.000.wav", "0", "0")
    file = read_votes(more(46))
    assert krippendorff_alpha(file.votes) == 1 and "NA without quotes" in file.notes[0]
    assert len(read_votes(more(46), classes=["1", "2", "3", "NA"]).votes) == 480
    votes = follow(more(48), {"item": "item,question"}).votes
    assert (len(votes), votes.n_items) == (12, 6)
