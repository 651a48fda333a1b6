"""The shared samples of jobs that once went wrong."""

import json
from pathlib import Path

import pytest

from ldlcc_ref.formats import read_result


@pytest.fixture
def jobs(samples_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return samples_folder / "faults" / "jobs"


def scores_of(ldlcc, labels, gold):
    return json.loads(ldlcc("evaluate", labels, "--gold", gold, "--json").out)


def test_a_job_of_one_answer_gets_one_message(ldlcc, jobs):
    run = ldlcc("label", jobs / "all_no.csv", "--classes", "no,yes")
    assert "accuracy: unknown, since nothing in this job can show" in run.err
    assert "wrong)" not in run.err
    assert "estimated" not in run.err


def test_a_models_error_messages_are_named(ldlcc, jobs):
    assert "may not be classes" in ldlcc("label", jobs / "off_list.csv").err


def test_scores_are_said_to_be_of_the_golds_own_items(ldlcc, jobs):
    gold = jobs / "balanced_gold.gold.csv"
    run = ldlcc("label", jobs / "balanced_gold.csv", "--check-gold", gold, "-o", "result.csv")
    assert "scores on the gold's 100 items" in run.err
    assert scores_of(ldlcc, "result.csv", gold)["recall"] == {"pass": [50, 50], "fail": [29, 50]}


def test_random_gold_corrects_a_lenient_judges_share(ldlcc, jobs):
    gold = jobs / "share.gold.csv"
    low, _, high = scores_of(ldlcc, jobs / "share.csv", gold)["shares"]["happy"]
    assert 0.25 < low < 0.312 < high < 0.36


def test_one_column_of_probabilities(ldlcc, jobs):
    scores = scores_of(ldlcc, jobs / "one_probability.csv", jobs / "one_probability.gold.csv")
    assert scores["after"]["ece"] == pytest.approx(0.0438, abs=5e-5)


def test_a_class_that_looks_like_a_tally(ldlcc, jobs):
    votes = jobs.parent / "defaults" / "class_with_colon.csv"
    ldlcc("label", votes, "-o", "result.csv")
    Path("gold.csv").write_text('item,gold\n1,"ratio: 1, low"\n2,"ratio: 2, high"\n')
    assert read_result("result.csv").class_names == ("ratio: 1, low", "ratio: 2, high")
    scores = scores_of(ldlcc, "result.csv", "gold.csv")
    assert scores["majority_accuracy"] == 1
