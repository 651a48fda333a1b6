import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import naive
from jobs import simulated_job
from ldlcc_ref.aggregators import majority_vote
from ldlcc_ref.downstream.correction import correct_labels
from ldlcc_ref.paper.labels import label_entries, winning_labels
from real_sets import load


def logistic_by_descent(X_clean, labels, X):
    """The textbook models with penalty 1: one weight vector for two classes, else one a class."""
    targets = labels[:, None] == np.unique(labels)
    free = np.array([0, 1]) if targets.shape[1] == 2 else 1
    weights, intercepts = np.zeros((X.shape[1], targets.shape[1])), np.zeros(targets.shape[1])

    def predict(points):
        odds = np.exp(points @ weights + intercepts)
        return odds / odds.sum(axis=1, keepdims=True)

    for _ in range(3000):
        error = predict(X_clean) - targets
        weights -= 0.03 * free * (X_clean.T @ error + weights)
        intercepts -= 0.03 * free * error.sum(axis=0)
    return predict(X)


@pytest.mark.parametrize("n_classes, columns, k", [(2, 2, 5), (3, 3, 5), (3, 4, 2), (3, 3, 99)])
def test_it_matches_its_twin(n_classes, columns, k):
    grid, X, _ = simulated_job(0, 45, n_classes=n_classes)
    P = naive.grid_shares(grid, columns)[:, ::-1]
    P[-1] = P[0]  # so that, with a spare column, the first class is never a label
    clean, scores = naive.clnc_style_scores(X, P, P.max(axis=1), logistic_by_descent, k)
    result = correct_labels(X, P, P.max(axis=1), k=k)
    np.testing.assert_array_equal(result.clean, clean)
    np.testing.assert_allclose(result.distribution, scores, atol=1e-5)
    np.testing.assert_array_equal(result.labels, winning_labels(scores))
    assert (result.labels != winning_labels(P)).any()


@given(seed=st.integers(0, 999), n_items=st.integers(1, 15), n_classes=st.integers(1, 4))
def test_clean_labels_stay_and_a_ruled_out_class_is_never_chosen(seed, n_items, n_classes):
    rng = np.random.default_rng(seed)
    P = rng.multinomial(3, np.ones(n_classes) / n_classes, n_items) / 3
    X, confidence, before = (
        rng.integers(3, size=(n_items, 2)) / 2,
        rng.random(n_items),
        winning_labels(P),
    )
    for array in (X, P, confidence, before):
        array.flags.writeable = False
    result = correct_labels(X, P, confidence, labels=before)
    np.testing.assert_array_equal(result.labels[result.clean], before[result.clean])
    np.testing.assert_array_equal(result.distribution[result.clean], P[result.clean])
    assert label_entries(P, result.labels).min() > 0
    np.testing.assert_allclose(result.distribution.sum(axis=1), 1)


def test_the_confidence_decides_which_label_may_change():
    X, P = [[0], [0.1], [0.2], [5], [5.1], [5.2]], np.array([[0.6, 0.4]] * 4 + [[0.4, 0.6]] * 2)
    assert correct_labels(X, P, [1, 1, 1, 0.5, 1, 1], k=1).labels.tolist() == [0, 0, 0, 1, 1, 1]
    assert correct_labels(X, P, [0.5, 1, 1, 1, 1, 1], k=1).labels.tolist() == [0, 0, 0, 0, 1, 1]


def test_a_tie_keeps_the_given_label():
    X, P = [[-1], [1], [0]], [[1, 0], [0, 1], [0.5, 0.5]]
    for label in (0, 1):
        assert correct_labels(X, P, [1, 1, 0.5], labels=[0, 1, label]).labels[2] == label


@pytest.mark.parametrize(
    "change, message",
    [
        ({"confidence": [1]}, "confidence has 1 entries, but there are 2 items"),
        ({"confidence": [1, np.nan]}, "confidence must be finite"),
        ({"X": [[0]]}, "X has 1 rows"),
        ({"X": None}, "noise correction needs features"),
        ({"P": [[1, 1], [0, 1]]}, "must be a distribution"),
        ({"labels": [0, 2]}, "labels must hold class indices"),
        ({"k": 0}, "k must be"),
        ({"penalty": 0}, "penalty must be"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        correct_labels(**{"X": [[0], [1]], "P": np.eye(2), "confidence": [1, 1]} | change)


@pytest.mark.parametrize("name, noise", [("music", 0.2414), ("labelme", 0.165), ("income", 0.2933)])
def test_real_noise_ratios_equal_a_separate_prototypes(name, noise, data_folder):
    job = load(data_folder, name, nominal="codes")
    P = majority_vote(job.votes)
    corrected = correct_labels(job.features, P, P.max(axis=1)).labels
    assert np.mean(corrected != job.gold) == pytest.approx(noise, abs=0.002)
