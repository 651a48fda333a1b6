"""Several questions are several ordinary jobs."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from ldlcc_ref import label_items, label_questions, load_model
from ldlcc_ref.cli import main

CLASSES = {"topic": ["food", "rent", "pets"], "tone": ["glad", "sad"], "spam": ["no", "yes"]}
NAMES = ["item", "worker", "question", "label"]


@st.composite
def long_votes(draw):
    """Each question is put to its own items and workers."""
    rows = []
    for question, classes in CLASSES.items():
        places = st.tuples(st.sampled_from("uvwxyz"), st.sampled_from(["w1", "w2", "w3", "w4"]))
        answers = draw(st.dictionaries(places, st.sampled_from(classes), min_size=1))
        rows += [(item, worker, question, label) for (item, worker), label in answers.items()]
    return pd.DataFrame(draw(st.permutations(rows)), columns=NAMES)


@pytest.fixture(scope="module")
def job():
    """Workers agree on the topic, less on the tone, and guess at spam."""
    rng = np.random.default_rng(0)
    votes = []
    gold = []
    for (question, classes), skill in zip(CLASSES.items(), (0.95, 0.7, 0), strict=True):
        for item in range(120):
            truth = rng.choice(classes)
            gold.append((f"i{item}", question, truth))
            for worker in ("w1", "w2", "w3"):
                label = truth if rng.random() < skill else rng.choice(classes)
                votes.append((f"i{item}", worker, question, label))
    return pd.DataFrame(votes, columns=NAMES), pd.DataFrame(gold, columns=["item", *NAMES[2:]])


def own(table, question):
    return table[table["question"] == question].drop(columns="question").reset_index(drop=True)


@settings(max_examples=15)
@given(votes=long_votes(), aggregator=st.sampled_from(["crossvote", "mv", "iwmv"]))
def test_each_question_equals_its_own_votes_run_alone(votes, aggregator):
    result = label_questions(votes, aggregator=aggregator, distribution=True)
    assert set(result) == set(CLASSES)
    long = pd.DataFrame(result.columns)
    for question in CLASSES:
        alone = label_items(own(votes, question), aggregator=aggregator, distribution=True)
        expected = pd.DataFrame(alone.columns)
        assert_frame_equal(pd.DataFrame(result[question].columns), expected, check_exact=True)
        found = own(long, question)[expected.columns]
        assert found.to_csv() == expected.to_csv()
        assert result[question].warnings == alone.warnings


def test_gold_and_features_reach_each_question(job):
    votes, gold = job
    features = {"item": gold["item"][:120], "x": (gold["label"][:120] == "food") * 1.0}
    result = label_questions(votes, features, gold[::4], check_gold=gold)
    for question in CLASSES:
        learned = own(gold[::4], question)
        alone = label_items(own(votes, question), features, learned, check_gold=own(gold, question))
        np.testing.assert_array_equal(result[question].confidence, alone.confidence)
        assert result[question].scores["after"].count == 90


def test_a_warning_names_its_question(job):
    (warning,) = label_questions(job[0]).warnings
    assert warning.startswith("spam: ")


def test_a_model_answers_each_question_as_its_own_model_does(job, tmp_path):
    votes, _ = job
    label_questions(votes).model.save(tmp_path / "job.npz")
    model = load_model(tmp_path / "job.npz")
    batch = votes[votes["item"] == "i7"]
    new = model.label_questions(batch)
    assert set(model.questions) == set(new) == set(CLASSES)
    for question in CLASSES:
        alone = label_items(own(votes, question)).model.label_items(own(batch, question))
        assert_frame_equal(pd.DataFrame(new[question].columns), pd.DataFrame(alone.columns))
    assert list(model.label_questions(batch, questions=["tone"])) == ["tone"]
    with pytest.raises(ValueError, match="has no question 'size'"):
        model.label_questions(batch, questions=["size"])
    with pytest.raises(ValueError, match="call its label_questions"):
        model.label_items(batch)


def test_a_box_that_nobody_in_a_batch_ticked_is_no():
    ticks = [["red"], ["red"], ["big", "red"], ["big"], [], []]
    model = label_questions({"item": [*"aabbcc"], "worker": [*"vwvwvw"], "tags": ticks}).model
    new = model.label_questions({"item": ["d"], "worker": ["v"], "tags": [["red"]]})
    assert new["tags/big"].columns["tally"] == ["no: 1"]
    assert new["tags/red"].columns["tally"] == ["yes: 1"]


def test_every_command_takes_the_long_result(job, tmp_path, monkeypatch, capsys):
    def ldlcc(command, status=0):
        assert main(command.split()) == status
        return capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    votes, gold = job
    votes.to_csv("votes.csv", index=False)
    gold.to_csv("gold.csv", index=False)
    assert "--questions all" in ldlcc("label votes.csv", status=2).err

    outputs = "-o result.csv --queue queue.csv --save-model job.npz --report page.html"
    said = ldlcc(f"label votes.csv --questions all --distribution {outputs}").err
    scores = json.loads(ldlcc("evaluate result.csv --gold gold.csv --json").out)["questions"]
    for question in CLASSES:
        alone = label_items(own(votes, question), check_gold=own(gold, question))
        (line,) = [line for line in said.splitlines() if line.startswith(f"{question}: 120 items")]
        assert f"agreement {alone.agreement.alpha:z.2f}" in line
        assert scores[question]["after"]["brier"] == alone.scores["after"].brier.value
        assert question in Path("page.html").read_text("utf-8")
    assert ldlcc("review result.csv").out == Path("queue.csv").read_text()

    ldlcc("more-votes result.csv --budget 30 -o more.csv")
    assert pd.read_csv("more.csv")["question"].value_counts().idxmax() == "spam"
    ldlcc("label votes.csv --model job.npz -o again.csv")
    assert_frame_equal(pd.read_csv("again.csv").iloc[:, :3], pd.read_csv("result.csv").iloc[:, :3])
    ldlcc("convert votes.csv --questions tone,spam -o two.csv")
    assert pd.read_csv("two.csv")["question"].value_counts().to_dict() == {"tone": 360, "spam": 360}
    assert (
        ldlcc("label two.csv --questions tone").out == ldlcc("label votes.csv --questions tone").out
    )


def test_the_shared_sample_is_not_pooled(samples_folder):
    result = label_questions(samples_folder / "faults" / "questions" / "question_column.csv")
    alphas = {question: round(found.agreement.alpha, 3) for question, found in result.items()}
    assert alphas == {"topic": 0.769, "tone": 0.032, "spam": -0.038}
