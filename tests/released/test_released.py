"""What a release promised. The files beside this one are never written again."""

import json
from pathlib import Path

import numpy as np
import pytest

from ldlcc_ref.cli import main
from ldlcc_ref.formats import read_distributions, read_result
from ldlcc_ref.formats.results import read_labels
from released import interface

FIRST = Path(__file__).with_name("bad20d2")
PROMISED = json.loads((FIRST / "interface.json").read_text())
THIRD = Path(__file__).with_name("681eab9")  # from simulated votes
# What that release read from each file. Files of one job in several formats share an entry.
READ = {
    name: by_question
    for names, by_question in json.loads((THIRD / "read.json").read_text()).items()
    for name in names.split()
}
STATUS_WORDS = "gold expert no_votes tie overrules_majority assumed"
# Attributes that the release had, but that none of its docs showed.
NEVER_SHOWN = (
    "converged hidden_loss baseline_loss used_features n_gold repeats conflicts n_workers "
    "accepted reviewed unlabelled judged low tied"
)
FORMATS = (
    "long wide crowdkit cleanlab matrix ceka mturk toloka labelstudio prodigy doccano argilla "
    "peerannot peerannot-by-worker sagemaker"
)


def test_every_released_call_still_works():
    today = interface.library()
    promised = {
        name.replace("ResultFile", "Labels"): old
        for name, old in PROMISED.items()
        if name.startswith("ldlcc_ref") and name.split(".")[-1] not in NEVER_SHOWN.split()
    }
    assert sorted(set(promised) - set(today)) == []
    for name, old in promised.items():
        new = today[name]
        positional = [parameter for parameter in old if not parameter.startswith("*")]
        assert new[: len(positional)] == positional, name
        assert set(old) <= set(new), name
        assert all("=" in parameter for parameter in set(new) - set(old)), name


def test_every_released_flag_still_exists():
    today = interface.commands()
    for name, flags in PROMISED.items():
        if name.startswith("ldlcc "):
            assert set(flags) <= set(today[name.split()[1]]), name


@pytest.mark.parametrize("layout", FORMATS.split())
def test_every_released_format_is_still_a_choice(layout, capsys):
    main(["convert", "absent.csv", "--format", layout])
    assert "absent.csv" in capsys.readouterr().err


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl"])
@pytest.mark.parametrize("kind", ["result", "queue"])
def test_stored_results_open_whole(kind, suffix, tmp_path):
    path = FIRST / f"{kind}.{suffix}"
    result = read_result(path)
    rows = dict(
        zip(
            result.items,
            zip(result.labels, result.confidence, result.status, strict=True),
            strict=True,
        )
    )
    assert len(rows) == 24
    assert rows["007"] == ("-1", 0.5300888427266995, "ok")
    assert rows["=1+1"] == ("dog", 0.8014447704220337, "ok")
    assert rows["é, ü"][0] == "dog"
    assert rows["item23"][::2] == ("", "no_votes")
    assert read_distributions(path).classes == ("-1", "cat", "dog")
    assert main(["review", str(path), "-o", str(tmp_path / "queue.csv")]) == 0
    assert main(["sheet", str(path), "-o", str(tmp_path / "sheet.csv")]) == 0


def test_the_released_command_gives_the_released_result(tmp_path, monkeypatch):
    monkeypatch.chdir(FIRST)
    flags = "votes.csv --features features.csv --gold gold.csv --epochs 60 --distribution"
    assert main(["calibrate", *flags.split(), "-o", str(tmp_path / "result.csv")]) == 0
    texts = [(folder / "result.csv").read_text("utf-8") for folder in (FIRST, tmp_path)]
    assert texts[0].partition("\n")[0] == texts[1].partition("\n")[0]
    old, new = read_result("result.csv"), read_result(tmp_path / "result.csv")
    assert (old.items, old.labels, old.status) == (new.items, new.labels, new.status)
    np.testing.assert_array_equal(old.raw_confidence, new.raw_confidence)
    np.testing.assert_allclose(old.confidence, new.confidence, atol=1e-3)  # float32, any BLAS


@pytest.mark.parametrize("name", READ)
def test_files_of_681eab9_are_read_as_that_release_read_them(name):
    found = read_labels(THIRD / name)
    assert list(found) == list(READ[name])
    for labels, old in zip(found.values(), READ[name].values(), strict=True):
        assert [list(labels.items), list(labels.labels)] == [old["items"], old["labels"]]
        assert list(labels.class_names) == old["classes"]
        assert labels.withdrawn_by == old["withdrawn_by"]
        for measure in ("confidence", "raw_confidence", "votes"):
            np.testing.assert_array_equal(getattr(labels, measure), np.array(old[measure], float))
        columns, marked = labels.columns, dict(old["marked"])
        if "final" in name:  # its source `gold` is now a status, which a second audit keeps
            marked["gold"] = [row for row, by in enumerate(columns["source"]) if by == "gold"]
            assert set(columns) == {*old["columns"], "status"}
        else:
            assert (list(columns), list(labels.status)) == (old["columns"], old["status"])
        for word in STATUS_WORDS.split():
            assert np.flatnonzero(labels.marked(word)).tolist() == marked.get(word, [])
        if majority := old["majority"]:
            assert columns["majority"] == [[*old["classes"], None][q] for q in majority["codes"]]
            assert list(map(json.loads, columns["majority_tie"])) == majority["ties"]
            shares = np.array(majority["share"], float)
            np.testing.assert_array_equal(columns["majority_share"], shares)


@pytest.mark.parametrize("name", READ)
def test_files_of_681eab9_serve_the_commands(name, tmp_path):
    assert main(["review", str(THIRD / name), "-o", str(tmp_path / "queue.csv")]) == 0
    assert main(["sheet", str(THIRD / name), "--budget", "5", "-o", str(tmp_path / "s.csv")]) == 0
    stored, queue = read_labels(THIRD / name), read_labels(tmp_path / "queue.csv")
    for question, labels in stored.items():
        again = queue[question]
        assert again.class_names == labels.class_names
        pairs = sorted(zip(again.items, again.labels, strict=True))
        assert pairs == sorted(zip(labels.items, labels.labels, strict=True))
        if labels.withdrawn_by:
            assert set(again.columns["decision"]) == {"review"}
