import json

import pytest


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [("music", 0.1263, 0.140), ("labelme", 0.1078, 0.086), ("income", 0.0402, 0.065)],
)
def test_ece_on_the_papers_sets(ldlcc, data_folder, tmp_path, name, before, after):
    """`before` is the paper's; `after` is a separate implementation's, give or take its seed."""
    folder, result = data_folder / name, tmp_path / "result.csv"
    order = ["--classes", folder / "classes.txt"] if name == "music" else []
    features = ["--features", folder / "features.csv", "--nominal", "codes"]
    ldlcc("calibrate", folder / "votes.csv", *features, *order, "-o", result)
    scores = json.loads(ldlcc("evaluate", result, "--gold", folder / "gold.csv", "--json").out)
    assert scores["before"]["ece"] == pytest.approx(before, abs=5e-5)
    assert abs(scores["after"]["ece"] - after) < abs(before - after) / 2  # no change would fail


@pytest.mark.parametrize(
    ("name", "high", "kept"), [("music", 335, 72), ("labelme", 663, 258), ("income", 337, 194)]
)
def test_counts_after_equations_5_and_8(ldlcc, data_folder, name, high, kept):
    features = ["--features", data_folder / name / "features.csv", "--nominal", "codes"]
    run = ldlcc("calibrate", data_folder / name / "votes.csv", *features, "--no-learning")
    assert f"; {high} of" in run.err
    assert f"and {kept} of those" in run.err
