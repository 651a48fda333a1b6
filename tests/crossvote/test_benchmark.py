import numpy as np

from benchmarks import crossvote as benchmark
from benchmarks import crossvote_fit as fit
from benchmarks.datasets import DataSet
from jobs import independent_crowd
from ldlcc_ref.crossvote.constants import Constants


def simulated_set(name, seed):
    return DataSet(name, *independent_crowd(np.linspace(0.1, 0.7, 4), 120, 3, seed=seed), None)


def test_a_sets_whole_family_is_left_out_of_its_constants():
    sets = [simulated_set(name, i) for i, name in enumerate(["weather_amt", "weather_cf", "web"])]
    examples = [fit.examples_of(data, fit.study_of(data)) for data in sets]
    found = fit.left_out_constants(examples)
    assert found["weather_amt"] == found["weather_cf"] == fit.fit_constants(examples[2:])
    assert found["web"] == fit.fit_constants(examples[:2]) != found["weather_cf"]


def test_gold_that_was_learned_from_is_not_scored(monkeypatch):
    data, scored = simulated_set("", 0), []
    monkeypatch.setattr(
        benchmark, "score_rows", lambda P, data: scored.append((P, data.gold)) or {}
    )
    benchmark.score_with_gold(fit.study_of(data), Constants(), data, 50)
    assert len(scored) == benchmark.GOLD_DRAWS
    for P, gold in scored:
        assert np.array_equal(P.max(axis=1) == 1, gold < 0) and np.sum(gold < 0) == 50
