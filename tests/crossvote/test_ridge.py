import itertools

import numpy as np
import pytest

import naive_crossvote
from ldlcc_ref.checks import no_progress
from ldlcc_ref.crossvote import ridge


def predict(X, targets, has_target):
    return ridge.predict_unseen(X, targets, has_target, np.random.default_rng(0), no_progress)


def smooth_task(n_items):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_items, 3))
    return X, np.sin(X[:, :2]), np.sin(X[:, :2]) + rng.normal(0, 0.3, (n_items, 2))


def test_it_equals_refitting_without_each_item_at_the_best_settings():
    X, _, targets = smooth_task(15)
    known = range(12)
    scale = np.median([sum((X[i] - X[j]) ** 2) for i, j in itertools.permutations(known, 2)])

    def refitted(rate, penalty):
        others = ([j for j in known if j != i] for i in range(15))
        return np.array(
            [
                naive_crossvote.kernel_ridge_prediction(
                    X, targets, training, i, rate / scale, penalty
                )
                for i, training in enumerate(others)
            ]
        )

    candidates = itertools.starmap(refitted, itertools.product(ridge.SHARPNESSES, ridge.RIDGES))
    expected = min(candidates, key=lambda found: np.sum((found - targets)[:12] ** 2))
    np.testing.assert_allclose(predict(X, targets, np.arange(15) < 12), expected, atol=1e-6)


@pytest.mark.parametrize("item", range(8))
def test_no_prediction_sees_its_own_target_when_items_are_sampled(monkeypatch, item):
    limits = {"MAX_TRAINING_ITEMS": 20, "MAX_LANDMARKS": 8, "SHARPNESSES": [1], "RIDGES": [0.1]}
    for name, value in limits.items():
        monkeypatch.setattr(ridge, name, value)
    X, _, targets = smooth_task(40)
    before = predict(X, targets, np.ones(40, bool))
    targets[item] += 100
    np.testing.assert_allclose(
        predict(X, targets, np.ones(40, bool))[item], before[item], atol=1e-9
    )


def test_a_sample_predicts_the_other_items(monkeypatch):
    monkeypatch.setattr(ridge, "MAX_TRAINING_ITEMS", 400)
    monkeypatch.setattr(ridge, "MAX_LANDMARKS", 60)
    X, clean, targets = smooth_task(3000)
    assert np.mean((predict(X, targets, np.ones(3000, bool)) - clean) ** 2) < 0.02
