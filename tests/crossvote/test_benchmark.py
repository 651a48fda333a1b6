import numpy as np

from benchmarks import crossvote as benchmark
from benchmarks import crossvote_fit as fit
from benchmarks.datasets import DataSet
from jobs import independent_crowd
from ldlcc_ref.crossvote.algorithm import cross_vote
from ldlcc_ref.crossvote.constants import Constants
from ldlcc_ref.crossvote.model import floored


def simulated_set(name, seed):
    return DataSet(name, *independent_crowd(np.linspace(0.1, 0.7, 4), 120, 3, seed=seed), None)


def test_a_sets_whole_family_is_left_out_of_its_constants():
    sets = [simulated_set(name, i) for i, name in enumerate(["weather_amt", "weather_cf", "web"])]
    examples = [fit.examples_of(data, fit.study_of(data)) for data in sets]
    found = fit.left_out_constants(examples)
    assert found["weather_amt"] == found["weather_cf"] == fit.fit_constants(examples[2:])
    assert found["web"] == fit.fit_constants(examples[:2]) != found["weather_cf"]


def test_gold_that_was_learned_from_is_not_scored(monkeypatch):
    data = simulated_set("", 0)
    scored = []
    monkeypatch.setattr(benchmark, "score_rows", lambda P, gold: scored.append((P, gold)) or {})
    benchmark.score_with_gold(fit.study_of(data), Constants(), data.gold, vouched=True)
    assert len(scored) == benchmark.GOLD_DRAWS
    for P, gold in scored:
        assert np.array_equal(P.max(axis=1) == 1, gold < 0)
        assert np.sum(gold < 0) == benchmark.GOLD_GIVEN


def test_the_fit_scores_what_cross_vote_does_and_follows_its_gradient():
    data = simulated_set("", 0)
    examples = fit.examples_of(data, fit.study_of(data))
    expected = cross_vote(data.votes).distribution
    np.testing.assert_allclose(floored(examples.distributions(Constants()).T), expected)

    def loss(point):
        return examples.loss(Constants(point[0], point[1], np.exp(point[2])))

    point = np.array([0.7, 0.2, 3.0])
    slopes = [(loss(point + step)[0] - loss(point - step)[0]) / 2e-6 for step in 1e-6 * np.eye(3)]
    np.testing.assert_allclose(loss(point)[1], slopes, atol=1e-7)
