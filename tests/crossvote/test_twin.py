"""The tuned code against the one-page version, and against plain twins of the later steps."""

import numpy as np
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from jobs import from_rows, independent_crowd, votes_from_grid
from ldlcc_ref.crossvote import reference
from ldlcc_ref.crossvote.algorithm import cross_vote
from ldlcc_ref.crossvote.regression import Prior, fit_terms
from ldlcc_ref.crossvote.ridge import fit_ridge
from ldlcc_ref.crossvote.skill import fit_crowd
from strategies import vote_rows


def assert_same(votes):
    found = cross_vote(votes)
    if found.copies or found.model.lone.any() or found.model.roster.constant_workers:
        reject()
    P, trust = reference.cross_vote(
        votes.item, votes.worker, votes.label, votes.n_items, votes.n_classes
    )
    assert found.trust == pytest.approx(trust, rel=2e-3, abs=1e-9)
    np.testing.assert_allclose(found.distribution, P, atol=1e-4 if trust else 1e-9)
    return found


@given(vote_rows())
def test_on_any_small_job(rows):
    assert_same(from_rows(rows + [(f"again {item}", *vote) for item, *vote in rows]))


@settings(max_examples=25)
@given(
    skills=st.lists(st.sampled_from([0, 0.3, 0.6, 0.9]), min_size=3, max_size=7),
    n_classes=st.integers(2, 5),
    seen=st.sampled_from([0.6, 1]),
    seed=st.integers(0, 99),
)
def test_on_simulated_crowds(skills, n_classes, seen, seed):
    frequencies = softmax(np.arange(n_classes) / 3)
    assert_same(
        independent_crowd(skills, 80, n_classes, seen=seen, frequencies=frequencies, seed=seed)[0]
    )


def test_where_the_trust_is_partial():
    votes, _ = independent_crowd([0.3, 0.5, 0.6, 0.8, 0.9], 300, 3, seen=0.8)
    assert 0.2 < assert_same(votes).trust < 0.9


def test_where_classes_are_confused_in_pairs():
    rng = np.random.default_rng(0)
    grid = rng.integers(4, size=(400, 1)) ^ (rng.random((400, 3)) < 0.2)
    assert 0 < assert_same(votes_from_grid(grid, 4)).trust < 0.01


def test_where_all_guess():
    assert assert_same(independent_crowd([0] * 5, 200, 3)[0]).model.smoothing == 5


def likeliest(terms, labels, centre, deviation, lowest):
    """Softmax regression by SciPy. `terms` is (K, n, Q)."""

    def cost(weights):
        logs = log_softmax(np.tensordot(weights, terms, 1), axis=1)
        return (
            np.sum(((weights - centre) / deviation) ** 2) / 2
            - logs[range(len(labels)), labels].sum()
        )

    bounds = [(low, np.inf) for low in lowest]
    return minimize(cost, centre, jac="3-point", bounds=bounds, tol=1e-14).x


@given(st.integers(0, 999), st.sampled_from([0.1, 1, 30]))
def test_the_regression_finds_the_likeliest_weights(seed, scale):
    rng = np.random.default_rng(seed)
    terms, labels = scale * rng.normal(size=(4, 30, 3)), rng.integers(3, size=30)
    terms[1] += 3 * terms[0]
    prior = Prior(rng.random(4), rng.uniform(0.2, 5, 4), np.array([0, 0, -np.inf, 0]))
    weights, _ = fit_terms(list(terms), labels, prior)
    np.testing.assert_allclose(weights, likeliest(terms, labels, *prior), atol=1e-4)


def test_each_prediction_from_features_is_that_of_a_fit_without_its_item():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20, 6))
    targets = np.sin(X[:, :2]) + 0.3 * rng.normal(size=(20, 2))
    ridge, left_out = fit_ridge(X, targets)

    scaled = (X - X.mean(axis=0)) / X.std(axis=0)
    distances = np.sum((scaled[:, None] - scaled) ** 2, axis=2)
    K = np.exp(-distances / np.median(distances[distances > 0]))

    def predicted(penalty, train):
        return K[:, train] @ np.linalg.solve(
            K[train][:, train] + penalty * np.eye(train.sum()), targets[train]
        )

    penalties = 0.03, 0.1, 0.3, 1, 3, 10, 30
    unseen = {
        p: np.array([predicted(p, np.arange(20) != i)[i] for i in range(20)]) for p in penalties
    }
    best = min(penalties, key=lambda p: np.sum((unseen[p] - targets) ** 2))
    np.testing.assert_allclose(left_out, unseen[best], atol=1e-8)
    np.testing.assert_allclose(ridge.predict(X), predicted(best, np.ones(20, bool)), atol=1e-8)


def test_equations_6_and_7():
    votes, truth = independent_crowd(
        [0.2, 0.5, 0.7, 0.9], 120, 3, seen=0.8, frequencies=[0.5, 0.3, 0.2]
    )
    model = (np.random.default_rng(0).dirichlet([1] * 3, 120) + 0.5 * np.eye(3)[truth]) / 1.5
    gold = np.where(np.arange(120) < 40, truth, -1)
    found = cross_vote(votes, probabilities=model, gold=gold, random_gold=True)

    fit = fit_crowd(votes, gold)
    f, t = fit.crowd.frequency, found.trust
    on, said = np.eye(120)[votes.item], np.eye(3)[votes.label]

    def readings(summed):
        shares = np.log(summed @ (said * fit.ballots.skill[:, None]) + f / 2) + np.log(2)
        evidence = summed @ (said * fit.ballots.lift[:, None])
        score = (1 - t) * 1.1 * shares + t * (evidence + np.log(fit.crowd.prior))
        return score, shares, evidence, np.log(f) + 0 * score

    # Eq. 6
    logs = np.log(model + 0.02 / 3)
    score, _, _, common = readings(on @ on.T - np.eye(len(votes)))
    prior = [0.6, 0.4, 0], [0.3, 0.5, 0.5], [0, -np.inf, 0]
    alone = likeliest(np.array([score, common, 0 * score]), votes.label, *prior)
    joint = likeliest(np.array([score, common, logs[votes.item]]), votes.label, *prior)
    a, b, c = [1, 0, 0] + (joint - alone) / max(alone[0], 0.4)
    score, shares, evidence, common = readings(on.T)
    score = a * score + b * common + c * logs

    # Eq. 7
    compressed = -2 * np.arcsinh((evidence.max(axis=1, keepdims=True) - evidence) / 2)
    offsets = [np.tile(row, (120, 1)) for row in np.eye(3)]
    workers = [on.T @ (said * (votes.worker == r)[:, None]) for r in range(4)]
    terms = np.array([score, shares, compressed, common, *offsets, *workers])
    deviation = [0.3] * 4 + [0.4] * 3 + [0.3] * 4
    weights = likeliest(terms[:, :40], gold[:40], np.eye(11)[0], deviation, [0.05] + [-np.inf] * 10)
    P = 0.9999 * softmax(np.tensordot(weights, terms, 1), axis=1) + 0.0001 / 3
    np.testing.assert_allclose(found.distribution[40:], P[40:], atol=1e-4)
