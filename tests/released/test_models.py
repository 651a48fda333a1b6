"""Models that earlier releases saved. Their files are never written again."""

import json
from pathlib import Path

import numpy as np
import pytest

from ldlcc_ref import confidence_from_outputs, load_model

VERSION_1 = Path(__file__).with_name("models")
VERSION_2 = Path(__file__).with_name("models_2")
STORED = json.loads((VERSION_1 / "answers.json").read_text())


def applied(kind):
    return load_model(VERSION_1 / f"{kind}.npz").label_items(STORED["votes"], STORED["features"])


def test_a_history_of_version_1_gives_its_stored_answers():
    result = applied("dawid_skene")
    assert result.columns["label"] == STORED["dawid_skene"]["label"]
    np.testing.assert_allclose(result.confidence, STORED["dawid_skene"]["confidence"], atol=1e-5)


@pytest.mark.parametrize(("kind", "reading"), [("paper", "clipped"), ("both", "max")])
def test_a_network_of_version_1_opens_whole(kind, reading):
    """Version 1 answered by Eq. 14, so its answers show that every weight is as it was."""
    result = applied(kind)
    learned = result.applied
    outputs = learned.network.predict(learned.scaling.apply(result.job.X[:3]))
    by_equation_14 = confidence_from_outputs(outputs, reading=reading)
    np.testing.assert_allclose(by_equation_14, STORED[kind]["confidence"][:3], atol=1e-5)
    assert result.columns["label"][:3] == STORED[kind]["label"][:3]
    assert result.confidence.argmax() == 1  # the only item whose votes agree


def test_cross_vote_of_version_1_is_migrated_to_todays_scorer():
    """The last item's two votes differ, so either may win."""
    result = applied("crossvote")
    assert result.columns["label"][:3] == STORED["crossvote"]["label"][:3]
    np.testing.assert_allclose(result.confidence, STORED["crossvote"]["confidence"], atol=0.15)


@pytest.mark.parametrize("kind", ["crossvote", "withdrawn", "questions"])
def test_models_of_version_2_give_their_stored_answers(kind):
    stored = json.loads((VERSION_2 / "answers.json").read_text())
    model = load_model(VERSION_2 / f"{kind}.npz")
    if kind == "questions":
        columns = model.label_questions(stored["asked"]).columns
    else:
        columns = model.label_items(stored["votes"], stored["features"]).columns
    assert columns["label"] == stored[kind]["label"]
    np.testing.assert_allclose(columns["confidence"], stored[kind]["confidence"], atol=1e-5)
    assert ("withdrawn_by" in columns) == (kind == "withdrawn")
