"""Stored models give their recorded answers, which for formats 1 and 2 are those of 681eab9.

The folder `models` has format 1, `version_3` has format 3, and the others have format 2. All were
fitted to simulated votes. Their files are never written again.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from ldlcc_ref import load_model

HERE = Path(__file__).parent
RECORDED = json.loads((HERE / "models_681eab9" / "answers.json").read_text())
ASKED = RECORDED["asked"]
ANSWERS = RECORDED["answers"] | json.loads((HERE / "version_3" / "answers.json").read_text())
# Their networks multiply in float32, whose rounding differs between processors.
WITH_NETWORK = ("models/paper.npz", "models/both.npz", "models_681eab9/ldlcc.npz")


def test_every_stored_model_has_recorded_answers():
    stored = {path.relative_to(HERE).as_posix() for path in HERE.glob("*/*.npz")}
    assert stored == set(ANSWERS)


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("name", ANSWERS)
def test_a_stored_model_gives_its_recorded_answers(name, saved_again, tmp_path):
    recorded = ANSWERS[name]
    model = load_model(HERE / name)
    if saved_again:
        model.save(tmp_path / "again.npz")
        model = load_model(tmp_path / "again.npz")

    if recorded["given"] == ["questions"]:
        result = model.label_questions(ASKED["questions"])
    else:
        result = model.label_items(**{part: ASKED[part] for part in recorded["given"]})
        np.testing.assert_allclose(result.distribution, recorded["distribution"], 0, 1e-9)

    tolerance = 1e-6 if name in WITH_NETWORK else 1e-9
    for title, expected in recorded["columns"].items():
        found = [None if cell != cell else cell for cell in result.columns[title]]  # NaN is None
        assert found == pytest.approx(expected, abs=tolerance), title
