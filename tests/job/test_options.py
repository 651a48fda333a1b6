"""Gold, an expert's answers, and variants of the paper's job."""

import numpy as np
import pytest

from ldlcc_ref import calibrate, label_items, load_model, majority_vote, standardize
from ldlcc_ref.delivery import next_sheet

N = 600


@pytest.fixture(scope="module")
def bloc():
    """Two workers share their mistakes, and outvote a third who is always right."""
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=N)
    shared = truth ^ (rng.random(N) < 0.3)
    answers = np.column_stack([shared, shared ^ (rng.random(N) < 0.05), truth])
    return (np.repeat(range(N), 3), ["a", "b", "c"] * N, answers.ravel()), truth


def answered(sheet, truth):
    return {**sheet.columns, "answer": [truth[item] for item in sheet.columns["item"]]}


def test_a_sheets_random_rows_teach_as_vouched_gold_does(bloc):
    votes, truth = bloc
    first = label_items(votes)
    sheet = answered(next_sheet(first, target_accuracy=0.98), truth)
    taught = label_items(votes, answers=[sheet])
    gold = dict(zip(sheet["item"], sheet["answer"], strict=True))
    vouched = label_items(votes, gold=gold, random_gold=True)
    np.testing.assert_array_equal(taught.confidence, vouched.confidence)
    assert {taught.columns["status"][item] for item in gold} == {"gold+expert"}
    others = np.setdiff1d(range(N), sheet["item"])
    before, after = (np.mean((r.columns["label"] == truth)[others]) for r in (first, taught))
    assert after > before + 0.1


def test_other_answers_settle_only_their_own_items(bloc):
    votes, truth = bloc
    first = label_items(votes)
    audit = answered(next_sheet(first), truth)
    review = answered(next_sheet(first, [audit]), truth)
    assert len(review["item"]) > 20
    audited = label_items(votes, answers=[audit])
    reviewed = label_items(votes, answers=[audit, review])
    others = np.setdiff1d(range(N), review["item"])
    np.testing.assert_array_equal(reviewed.confidence[others], audited.confidence[others])
    assert [reviewed.columns["label"][item] for item in review["item"]] == review["answer"]
    assert (reviewed.confidence[review["item"]] == 1).all()
    assert reviewed.accuracy_range[0] > audited.accuracy_range[0]


def test_gold_that_nobody_vouches_for_settles_only_its_own_items(bloc):
    votes, truth = bloc
    result = label_items(votes, gold=dict(enumerate(truth[:100])))
    np.testing.assert_array_equal(result.confidence[100:], label_items(votes).confidence[100:])
    np.testing.assert_array_equal(result.distribution[:100], np.eye(2)[truth[:100]])
    assert result.columns["runner_up"][:100] == [None] * 100
    assert "--random-gold" in repr(result)


def test_the_worker_table_learns_from_the_expert(bloc):
    votes, truth = bloc
    first = label_items(votes)
    sheet = answered(next_sheet(first, budget=150), truth)
    assert first.workers["worker"][-1] == "c"
    assert label_items(votes, answers=[sheet]).workers["worker"][0] == "c"


def test_gold_and_an_answer_must_agree(bloc):
    votes, truth = bloc
    sheet = answered(next_sheet(label_items(votes)), truth)
    item = sheet["item"][0]
    with pytest.raises(ValueError, match=f"item '{item}' is .* in --gold, but .* in --answers"):
        label_items(votes, gold={item: 1 - truth[item]}, answers=[sheet])


def test_stray_answers_get_advice_that_works():
    rows = [(i, w, ["civil", "rude"][i % 2]) for i in range(200) for w in "abc"]
    rows += [(i, "d", f"ERROR {i % 7}") for i in range(20)]
    votes = tuple(zip(*rows, strict=True))
    assert "--classes and add --skip-others" in label_items(votes).warnings[0]
    result = label_items(votes, classes=["civil", "rude"], skip_others=True)
    assert not any("--skip-others" in text for text in result.warnings)
    assert (result.classes, result.agreement.alpha) == (["civil", "rude"], 1)


def test_the_variants_of_ldlcc_reach_calibrate(frames):
    def absolute(outputs, targets):
        return np.abs(outputs - targets).sum(axis=1).mean(), np.sign(outputs - targets) / len(
            targets
        )

    job = frames.job
    variant = {"dtype": "float64", "hidden": (5,), "loss": absolute, "epochs": 20}
    X = job.features.astype(float)
    result = label_items(job.votes, X, aggregator="mv", method="ldlcc", **variant)
    expected = calibrate(standardize(X), majority_vote(job.votes), **variant)
    np.testing.assert_array_equal(result.confidence, expected.confidence)


def test_a_function_as_the_aggregator(frames, tmp_path):
    def shares(votes):
        return votes.counts() / votes.counts().sum(axis=1, keepdims=True)

    result = label_items(frames.votes, aggregator=shares)
    expected = label_items(frames.votes, aggregator="mv")
    assert result.columns["label"] == expected.columns["label"]
    np.testing.assert_array_equal(result.confidence, expected.confidence)
    result.model.save(tmp_path / "job.npz")
    new = load_model(tmp_path / "job.npz").label_items(([1, 1], [0, 1], [2, 2]))
    assert new.columns["label"] == [2]
    assert "your own aggregator" in repr(new)
