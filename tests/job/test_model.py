import io
import json
import pickle
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from ldlcc_ref import label_items, load_model
from ldlcc_ref.cli import main
from ldlcc_ref.delivery import next_sheet

KINDS = {
    "crossvote": {},
    "paper": {"aggregator": "mv", "method": "ldlcc", "epochs": 30, "reading": "clipped"},
    "both": {"method": "ldlcc", "epochs": 30, "nominal": "codes"},
    "dawid_skene": {"aggregator": "ds", "method": "none"},
}


@pytest.fixture(scope="module", params=KINDS)
def fit(request, frames):
    return label_items(frames.votes, frames.features, **KINDS[request.param])


@pytest.fixture(scope="module")
def saved(fit, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "job.npz"
    fit.model.save(path)
    return path


def answers(model, frames, ids):
    votes, features = (t[t["task"].isin(ids)] for t in (frames.votes, frames.features))
    return pd.DataFrame(model.label_items(votes, features).columns)


def test_on_its_own_items_a_model_repeats_the_fit(fit, saved, frames):
    again = load_model(saved).label_items(frames.votes, frames.features)
    assert np.mean(np.equal(again.columns["label"], fit.columns["label"])) > 0.93
    assert list(again.columns) == list(fit.columns)
    if fit.options.method == "ldlcc":
        outputs = np.maximum(fit.outcome.calibration.outputs, 0)
        by_features = outputs[range(200), again.codes] / outputs.sum(axis=1)
        expected = (3 * again.raw_confidence + by_features / 4) / 3.25
        np.testing.assert_allclose(again.confidence, expected, atol=1e-6)


@settings(max_examples=8)
@given(batch=st.lists(st.integers(0, 3), min_size=30, max_size=30), seed=st.integers(0, 99))
def test_batches_row_order_and_saving_change_no_answer(fit, saved, frames, batch, seed):
    ids, loaded = frames.ids[:30], load_model(saved)
    shuffled = type(frames)(
        votes=frames.votes.sample(frac=1, random_state=seed),
        features=frames.features.sample(frac=1, random_state=seed).iloc[:, ::-1],
    )
    parts = [answers(loaded, shuffled, ids[np.equal(batch, b)]) for b in set(batch)]
    found = pd.concat(parts).sort_values("item", ignore_index=True)
    assert_frame_equal(
        found, answers(fit.model, frames, ids), rtol=1e-12, atol=1e-12, check_dtype=False
    )


def test_threads_and_pickling_change_no_answer(saved, frames):
    model = load_model(saved)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: answers(model, frames, frames.ids), range(8)))
    for table in found:
        assert_frame_equal(table, answers(pickle.loads(pickle.dumps(model)), frames, frames.ids))


def test_new_workers_new_categories_and_missing_features(fit, frames):
    votes = [1, 1, 1, 2, 2, 2, 3, 3, 3], ["n1", "n2", "n3"] * 3, [2] * 9
    x, y, _ = frames.job.features[frames.job.truth == 2].mean(axis=0)
    features = {"task": [1, 2], "coat": ["curly", None], "x": [x, None], "y": [y, y]}
    result = fit.model.label_items(votes, features)
    assert result.columns["label"] == [2, 2, 2]
    assert ((result.confidence > 0.3) & (result.confidence <= 1)).all()
    assert ["no_features" in words for words in result.columns["status"]] == [False, True, True]
    assert "count as missing: 'z'" in result.notes[0]
    assert fit.model.label_items(votes, {}).columns["label"] == [2, 2, 2]
    with pytest.raises(ValueError, match="fitted with features; give them with --features"):
        fit.model.label_items(votes)
    with pytest.raises(ValueError, match="'7'.*--skip-others"):
        fit.model.label_items(([1], ["n1"], [7]), features)
    skipped = fit.model.label_items(([1, 1], ["n1", "n2"], [7, 0]), {}, skip_others=True)
    assert skipped.columns["votes"].tolist() == [1]


def test_a_new_items_votes_count(fit, frames):
    votes = [1, 1, 1, 2, 2, 2], ["n1", "n2", "n3"] * 2, [2, 2, 2, 2, 2, 0]
    x, y, z = frames.job.features[frames.job.truth == 2].mean(axis=0)
    features = {"task": [1, 2], "x": [x, x], "y": [y, y], "z": [z, z], "coat": ["none"] * 2}
    unanimous, split = fit.model.label_items(votes, features).confidence
    assert unanimous > split


def test_a_batch_does_not_decide_what_is_a_class_or_a_category(frames, tmp_path):
    classes, kinds = ["1", "2", "NA"], {"long": "007", "short": "short", "none": "none"}
    votes = frames.votes.assign(label=frames.votes["label"].map(classes.__getitem__))
    features = frames.features[["task", "coat"]].replace(kinds)
    model = label_items(votes, features, classes=classes).model
    new = pd.DataFrame({"item": [1, 1, 1], "worker": [0, 1, 2], "label": ["NA", "NA", "1"]})
    new.to_csv(tmp_path / "votes.csv", index=False)
    whole = {"item": [1, 2, 3]}
    for coat, written in ("007", "007"), ("short", "SHORT"):
        expected = model.label_items(new, whole | {"coat": [coat, "short", "none"]}).confidence[0]
        one = pd.DataFrame({"item": [1], "coat": [written], "unused": ["12"]})
        one.to_csv(tmp_path / "features.csv", index=False)
        for batch in (new, one), (tmp_path / "votes.csv", tmp_path / "features.csv"):
            assert model.label_items(*batch).confidence[0] == pytest.approx(expected)
    assert model.label_items(new, one[:0]).confidence == model.label_items(new, {}).confidence
    new.assign(label="3").to_csv(tmp_path / "votes.csv", index=False)
    with pytest.raises(ValueError, match="--missing 3"):
        model.label_items(tmp_path / "votes.csv", {})


def test_a_workers_history_counts():
    rows = [(i, w, (i + (w == "liar")) % 2) for i in range(80) for w in ("a", "b", "c", "liar")]
    for options in ({}, KINDS["dawid_skene"]):
        model = label_items(tuple(zip(*rows, strict=True)), **options).model
        new = [1, 1, 2, 2], ["a", "liar"] * 2, [0, 1, 1, 0]
        assert model.label_items(new).columns["label"] == [0, 1]


def test_what_the_fit_could_not_test_stays_assumed():
    model = label_items((range(60), ["w"] * 60, [0, 1] * 30)).model
    result = model.label_items(([1], ["w"], [1]), target_accuracy=0.1)
    assert result.queue["status"] + result.queue["decision"] == ["assumed", "review"]
    assert "when the model was fitted: no item has two votes" in result.warnings[0]


def test_excluded_workers_stay_excluded(frames, tmp_path):
    label_items(frames.votes, exclude_workers=[4]).model.save(tmp_path / "job.npz")
    assert load_model(tmp_path / "job.npz").label_items(([1, 1], [4, 5], [0, 1])).columns[
        "tally"
    ] == ["1: 1"]


def test_a_batch_can_exclude_further_workers(frames):
    model = label_items(frames.votes, exclude_workers=[4]).model
    new = model.label_items(([1, 1, 1], [3, 4, 5], [0, 0, 1]), exclude_workers=[3])
    assert new.columns["tally"] == ["1: 1"]
    assert new.confidence == model.label_items(([1], [5], [1])).confidence


def test_a_model_of_given_probabilities(frames, tmp_path):
    given = pd.DataFrame(frames.job.votes.counts() / 3, frames.ids, ["a", "b", "c"])
    fit = label_items(None, frames.features, probabilities=given, method="ldlcc", epochs=20)
    fit.model.save(tmp_path / "job.npz")
    model = load_model(tmp_path / "job.npz")
    again = model.label_items(None, frames.features, probabilities=given.iloc[:, ::-1])
    assert again.columns["label"] == fit.columns["label"]
    np.testing.assert_allclose(again.confidence, fit.raw_confidence, atol=0.25 / 3.25)
    with pytest.raises(ValueError, match="fitted to probabilities"):
        model.label_items(frames.votes)


def rewritten(path, change):
    arrays = dict(np.load(path))
    about = json.loads(arrays["about"].item())
    change(about, arrays)
    np.savez(file := io.BytesIO(), **arrays | {"about": json.dumps(about).encode()})
    return file.getvalue()


def test_damaged_foreign_and_newer_files(saved, tmp_path):
    whole, path = saved.read_bytes(), tmp_path / "other.npz"
    np.savez(foreign := io.BytesIO(), about=np.array([{}], object))
    np.save(single := io.BytesIO(), np.ones(3))
    middle = len(whole) // 2
    cases = [
        (b"", "not a model"),
        (b"item,label\n", "not a model"),
        (foreign.getvalue(), "not a model"),
        (single.getvalue(), "not a model"),
        (whole[:middle], "damaged"),
        (whole[:middle] + bytes(400) + whole[middle + 400 :], "damaged"),
        (rewritten(saved, lambda about, _: about.update(version=4)), "version 4.*upgrade"),
        (
            rewritten(saved, lambda about, _: about["questions"][0]["classes"].append(9)),
            "is damaged",
        ),
        (rewritten(saved, lambda _, arrays: arrays.popitem()), "is damaged"),
    ]
    for content, message in cases:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=f"other.npz.*{message}"):
            load_model(path)
    with pytest.raises(ValueError, match="absent.npz cannot be opened"):
        load_model(tmp_path / "absent.npz")


def test_a_file_that_unpacks_to_gigabytes_is_refused_by_its_stated_size(tmp_path):
    with zipfile.ZipFile(tmp_path / "job.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("0/history.counts.npy", bytes(1000))
        archive.infolist()[0].file_size = 3 * 10**9
    with pytest.raises(ValueError, match="unpacks to 3,000,000,000 bytes, but the limit"):
        load_model(tmp_path / "job.npz")


def test_saving_replaces_nothing_but_a_model(frames, tmp_path):
    frames.votes.to_csv(tmp_path / "votes.npz", index=False)
    frames.votes.to_csv(tmp_path / "votes.csv", index=False)
    next_sheet(label_items(frames.votes)).save(tmp_path / "audit.xlsx")
    openpyxl.load_workbook(tmp_path / "audit.xlsx").save(tmp_path / "audit.xlsx")
    model = label_items(tmp_path / "votes.npz").model
    refusals = {"votes.npz": "also the input", "votes.csv": "not a model", "audit.xlsx": "answers"}
    for name, message in refusals.items():
        before = (tmp_path / name).read_bytes()
        with pytest.raises(ValueError, match=message):
            model.save(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before
    for _ in range(2):
        model.save(tmp_path / "job")
    assert load_model(tmp_path / "job").classes == ("0", "1", "2")


def test_another_process_applies_it_without_compiling_anything(saved, fit, frames):
    script = f"""
import sys
from ldlcc_ref import load_model
model = load_model({str(saved)!r})
votes, features = ([1, 1], [0, 1], [2, 2]), {{"task": [1], "x": [0.5], "y": [1]}}
print(model.label_items(votes, features).confidence[0])
assert "numba" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    here = fit.model.label_items(([1, 1], [0, 1], [2, 2]), {"task": [1], "x": [0.5], "y": [1]})
    assert done.stdout == f"{here.confidence[0]}\n", done.stderr


def test_the_command_line_saves_and_applies(frames, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frames.votes.to_csv("votes.csv", index=False)
    frames.features.to_csv("features.csv", index=False)
    job = "label votes.csv --features features.csv"
    assert main(f"{job} --save-model job.npz -o fit.csv".split()) == 0
    assert main(f"{job} --model job.npz -o applied.csv --report page.html".split()) == 0
    assert "nothing was learned" in capsys.readouterr().err
    expected = answers(load_model("job.npz"), frames, frames.ids)
    np.testing.assert_allclose(pd.read_csv("applied.csv")["confidence"], expected["confidence"])
    for flags, message in {
        "--model job.npz --method none": "--method belongs to a fit",
        "--model job.npz -o job.npz": "job.npz",
        "--model votes.csv": "not a model",
        "--save-model new.npz --correct": "cannot repeat --correct",
    }.items():
        assert main(f"{job} {flags}".split()) == 2
        assert message in capsys.readouterr().err
