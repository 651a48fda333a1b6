"""Gold, an expert's answers, and variants of the paper's job."""

import numpy as np
import pytest

from ldlcc_ref import calibrate, label_items, load_model, majority_vote, standardize
from ldlcc_ref.delivery import next_sheet
from ldlcc_ref.errors import Option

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


def test_gold_and_an_answer_must_agree(bloc):
    votes, truth = bloc
    sheet = answered(next_sheet(label_items(votes)), truth)
    item = sheet["item"][0]
    with pytest.raises(ValueError, match=f"item '{item}' is .* in gold=, but .* in answers="):
        label_items(votes, gold={item: 1 - truth[item]}, answers=[sheet])


def test_gold_picked_by_class_gives_recall_and_no_accuracy():
    truth = np.repeat(["pass", "fail"], [900, 100])
    said = np.repeat(["pass", "fail", "pass"], [900, 50, 50])
    votes = np.repeat(range(1000), 2), ["a", "b"] * 1000, np.repeat(said, 2)
    picked = [*range(50), *range(900, 1000, 2)]
    result = label_items(votes, check_gold={item: truth[item] for item in picked})
    assert np.isnan(result.scores["after"].accuracy.value)
    assert result.held_out.recall == {"pass": (50, 50), "fail": (25, 50)}
    assert "not a random sample" in result.warnings[-1]
    fair = label_items(votes, check_gold={item: truth[item] for item in range(0, 1000, 10)})
    assert fair.scores["after"].accuracy.value == 0.95


def test_gold_that_contradicts_the_votes_withdraws_ldlccs_cut(frames):
    paper = {"aggregator": "mv", "method": "ldlcc", "epochs": 150, "target_accuracy": 0.7}
    right = frames.gold[:80]
    assert label_items(frames.votes, frames.features, right, **paper).decision.accepted.count > 100
    wrong = right.assign(label=(right["label"] + 1) % 3)
    result = label_items(frames.votes, frames.features, wrong, **paper)
    assert result.decision.review.all()
    assert "since the gold" in repr(result)


def test_stray_answers_get_advice_that_works():
    rows = [(i, w, ["civil", "rude"][i % 2]) for i in range(200) for w in "abc"]
    rows += [(i, "d", f"ERROR {i % 7}") for i in range(20)]
    votes = tuple(zip(*rows, strict=True))
    options = [part for part in label_items(votes).warnings[0].parts if isinstance(part, Option)]
    result = label_items(votes, **{option.name: option.value for option in options})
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


def test_an_error_names_arguments_and_leaves_a_users_text_alone():
    with pytest.raises(ValueError, match="group_workers= names '--gold', but"):
        label_items(([1, 1], ["a", "b"], [0, 1]), group_workers=[["--gold", "a"]])
    with pytest.raises(ValueError, match="random_gold= vouches for gold labels"):
        label_items(([1, 1], ["a", "b"], [0, 1]), random_gold=True)
