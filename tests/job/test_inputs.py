"""A job's other tables: one result from a frame and its file, and each question's own inputs."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from ldlcc_ref import label_items, load_model
from ldlcc_ref.job.inputs import read_jobs
from ldlcc_ref.job.options import Options
from ldlcc_ref.job.truth import with_truth

ITEMS = ["a", "b", "c"]
VOTES = {"item": ITEMS * 2, "worker": [*"uuuvvv"], "label": ["cat", "dog", "cat"] * 2}
NUMBERED = {"item": [0, 1, 2] * 2, "worker": [*"uuuvvv"], "label": [0, 1, 2] * 2}


def jobs_of(votes, questions, **arguments):
    options = Options(votes, **arguments)
    return with_truth(read_jobs(options, questions, options.classes), options)


def job_of(votes=VOTES, **arguments):
    return jobs_of(votes, None, **arguments)[""]


@pytest.mark.parametrize(
    ("argument", "columns", "expected"),
    [
        ("gold", {"label": ["dog", "cat", "n/a"]}, [1, 0, -1]),
        ("gold", {"item": ["a ", "b", "c"], "label": ["DOG", None, "cat"]}, [1, -1, 0]),
        ("features", {"x": [1, "?", "NA"]}, [[1], [1], [1]]),
        ("features", {"x": [1, 2, 3], "class_id": [0, 1, 0]}, [[1], [2], [3]]),
        ("features", {"x": ["Long", "long", "short"]}, [[1, 0], [1, 0], [0, 1]]),
        ("features", {"x": [True, "true", False]}, [[1], [1], [0]]),
        ("features", {"item": [*"abca"], "x": [1, 2, 3, 1]}, [[1], [2], [3]]),
        ("features", {"v": [[1, 2], [3, 4], [5, 6]]}, [[1, 2], [3, 4], [5, 6]]),
        ("probabilities", {"dog": [0.33] * 3, "cat": [0.66] * 3}, [[2 / 3, 1 / 3]] * 3),
        ("probabilities", {"p_dog": [0.25] * 3}, [[0.75, 0.25]] * 3),
    ],
)
def test_a_frame_and_its_csv_agree(tmp_path, argument, columns, expected):
    frame = pd.DataFrame({"item": ITEMS} | columns)
    frame.to_csv(tmp_path / "table.csv", index=False)
    field = {"gold": "gold", "features": "X", "probabilities": "P"}[argument]
    for source in (frame, frame.to_dict("list"), tmp_path / "table.csv"):
        np.testing.assert_allclose(getattr(job_of(**{argument: source}), field), expected)


@pytest.mark.parametrize("classes", [[2, 0, 1], ["c", "a", "b"]])
@pytest.mark.parametrize("with_votes", [True, False])
def test_an_array_of_probabilities_follows_the_declared_classes(classes, with_votes):
    votes = NUMBERED | {"label": classes * 2} if with_votes else None
    job = job_of(votes, probabilities=np.eye(3), classes=classes)
    assert [job.classes[q] for q in job.P.argmax(axis=1)] == list(map(str, classes))


def test_the_sample_with_digits_out_of_order(samples_folder):
    case = json.loads((samples_folder / "faults/reports/digit_class_order.json").read_text())
    given = {"probabilities": np.array(case["probabilities"]), "classes": case["classes"]}
    assert label_items(None, method="none", **given).columns["label"] == case["truth"]


def test_a_model_with_digits_out_of_order_does_not_guess_an_arrays_columns():
    model = label_items(NUMBERED, probabilities=np.eye(3), classes=[2, 0, 1]).model
    with pytest.raises(ValueError, match="--classes"):
        model.label_items(NUMBERED, probabilities=np.eye(3))


def test_a_class_that_only_gold_names_keeps_its_type_and_has_no_probability():
    gold = {"gold": {0: 3, 1: 1}, "classes": [0, 1, 2, 3]}
    job = job_of(NUMBERED, probabilities=pd.DataFrame(np.eye(3)).assign(item=range(3)), **gold)
    assert job.P.shape == (3, 4) and not job.P[:, 3].any()
    assert label_items(NUMBERED, **gold).columns["label"] == [3, 1, 2]


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.coo_array])
def test_sparse_features(kind):
    X = np.array([[0, 1.5], [2, 0], [0, 0]])
    np.testing.assert_array_equal(job_of(NUMBERED, features=kind(X)).X, X)
    by_id = {"item": ITEMS[::-1], "x": kind(X)}
    np.testing.assert_array_equal(job_of(features=by_id).X, X[::-1])
    with pytest.raises(ValueError, match="above the limit"):
        job_of(NUMBERED, features=kind((3, 10**8)))


def test_the_callers_matrix_is_not_shared():
    X = np.eye(3)
    assert not np.shares_memory(job_of(NUMBERED, features=X).table.values, X)


def test_a_model_takes_columns_by_name_and_a_matrix_only_of_the_fitted_width(tmp_path):
    frame = pd.DataFrame({"item": [0, 1, 2], "kg": [1.0, 2, 3], "zip": ["007", "a", "b"]})
    label_items(NUMBERED, frame).model.save(tmp_path / "named.npz")
    named = load_model(tmp_path / "named.npz")
    batch = pd.DataFrame({"zip": [7, 7, 7], "spare": "x", "kg": [5, 6, 7], "item": [0, 1, 2]})
    found = named.label_items(NUMBERED, batch).job.X
    assert found.tolist() == [[5, 1, 0, 0], [6, 1, 0, 0], [7, 1, 0, 0]]
    with pytest.raises(ValueError, match="none of the fitted columns, 'kg', 'zip'"):
        named.label_items(NUMBERED, np.ones((3, 2)))

    unnamed = label_items(NUMBERED, np.eye(3)).model
    np.save(tmp_path / "x.npy", np.eye(3))
    for same in (
        tmp_path / "x.npy",
        dict(enumerate(np.eye(3))),
        {"item": [0, 1, 2], "x": np.eye(3)},
    ):
        np.testing.assert_array_equal(unnamed.label_items(NUMBERED, same).job.X, np.eye(3))
    for narrower in (np.ones((3, 2)), {"item": [0, 1, 2], "x": np.ones((3, 2))}):
        with pytest.raises(ValueError, match="fitted"):
            unnamed.label_items(NUMBERED, narrower)


QUESTIONS = pd.concat(
    [
        pd.DataFrame(VOTES).assign(question="animal"),
        pd.DataFrame(VOTES).assign(question="blurred", label=["no", "no", "yes"] * 2),
        pd.DataFrame(VOTES).assign(question="size", label=["big", "small", "big"] * 2),
    ]
)


@pytest.mark.parametrize(
    "gold",
    [
        {"item": [*"aba"], "question": ["animal", "animal", "blurred"], "label": ["dog", "cat", 1]},
        {"id": [*"ab"], "Blurred": [True, None], "animal": ["dog", "cat"], "size": [None, None]},
    ],
)
def test_each_question_gets_its_own_gold_and_all_share_the_features(gold):
    features = {"item": ITEMS, "x": [0.5, 1.5, 2.5]}
    jobs = jobs_of(QUESTIONS, "all", gold=gold, features=features)
    found = {question: job.gold.tolist() for question, job in jobs.items()}
    assert found == {"animal": [1, 0, -1], "blurred": [1, -1, -1], "size": [-1, -1, -1]}
    assert jobs["animal"].X is jobs["size"].X and jobs["size"].X[:, 0].tolist() == features["x"]


def test_gold_that_names_no_question_is_refused():
    with pytest.raises(ValueError, match="item, question and label"):
        jobs_of(QUESTIONS, "all", gold={"item": ["a"], "label": ["cat"]})


def test_label_studios_ground_truth_outranks_the_votes(tmp_path):
    def annotation(worker, label, is_truth=False):
        result = [{"from_name": "tree", "type": "choices", "value": {"choices": [label]}}]
        return {"completed_by": worker, "result": result, "ground_truth": is_truth}

    votes = [annotation(1, "oak"), annotation(2, "oak")]
    tasks = [
        {"id": 1, "data": {"text": "x"}, "annotations": [*votes, annotation(3, "elm", True)]},
        {"id": 2, "data": {"text": "y"}, "annotations": [annotation(1, "elm")]},
    ]
    path = tmp_path / "export.json"
    path.write_text(json.dumps(tasks))
    job = job_of(path, gold=path)
    assert (len(job.votes), job.classes, job.gold.tolist()) == (3, ("elm", "oak"), [0, -1])
