"""What a release promised. The files beside this one are never written again."""

import json
from pathlib import Path

import numpy as np
import pytest

from ldlcc_ref.cli import main
from ldlcc_ref.formats import read_distributions, read_result
from released import interface

FIRST = Path(__file__).with_name("bad20d2")
PROMISED = json.loads((FIRST / "interface.json").read_text())
# Attributes that the release had, but that none of its docs showed.
NEVER_SHOWN = (
    "converged hidden_loss baseline_loss used_features n_gold repeats conflicts n_workers "
    "accepted reviewed unlabelled judged low"
)
FORMATS = (
    "long wide crowdkit cleanlab matrix ceka mturk toloka labelstudio prodigy doccano argilla "
    "peerannot peerannot-by-worker sagemaker"
)


def test_every_released_call_still_works():
    today = interface.library()
    for name, old in PROMISED.items():
        if name.startswith("ldlcc_ref") and name.split(".")[-1] not in NEVER_SHOWN.split():
            new = today[name.replace("ResultFile", "Labels")]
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
