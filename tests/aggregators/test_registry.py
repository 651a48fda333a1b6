"""What every aggregator promises."""

import tracemalloc
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings

from jobs import simulated_job, votes_from_grid
from ldlcc_ref import testing
from ldlcc_ref.aggregators import aggregate, crowd_layer, majority_vote
from ldlcc_ref.aggregators.registry import AGGREGATORS, AggregatorName
from ldlcc_ref.paper.labels import winning_labels
from ldlcc_ref.paper.metrics import expected_calibration_error
from ldlcc_ref.testing import check_aggregator
from ldlcc_ref.votes import Votes, with_items
from real_sets import load

every_aggregator = pytest.mark.parametrize("name", AGGREGATORS)
WITH_FEATURES = ["cl", "mnldp", "kfnn", "eldp"]


def quickly(name, votes, X):
    return (
        crowd_layer(votes, X, epochs=30, learning_rate=0.01)
        if name == "cl"
        else aggregate(name, votes, X)
    )


def assert_distributions(P, votes):
    assert P.shape == (votes.n_items, votes.n_classes) and P.dtype == np.float64
    assert P.min() >= 0
    np.testing.assert_allclose(P.sum(axis=1), 1, rtol=1e-12)


WAIVERS = {  # docs/aggregators.md gives the reasons
    "iwmv": ["classes"],
    "cl": ["items", "classes", "majority"],
    "mnldp": ["items", "classes", "unanimous"],
    "kfnn": ["items"],
    "eldp": ["items", "classes", "unanimous"],
}


@every_aggregator
def test_it_passes_our_own_checks(name):
    def aggregator(votes):
        X = majority_vote(votes)  # features that follow the items when those are renamed
        X.flags.writeable = False
        P = quickly(name, votes, X)
        assert_distributions(P, votes)
        return P

    check_aggregator(aggregator, examples=5, waive=WAIVERS.get(name, []))


@every_aggregator
@settings(max_examples=15)
@given(testing.votes())
def test_an_item_without_votes_gets_a_distribution(name, votes):
    X = np.random.default_rng(0).integers(3, size=(9, 2)).astype(float)  # coarse, for ties
    padded = with_items(votes, ["unseen"])
    assert_distributions(quickly(name, padded, X[: padded.n_items]), padded)


@every_aggregator
def test_anonymous_votes_are_aggregated_or_refused_with_the_reason(name):
    grid, X, _ = simulated_job(0)
    item, worker = np.nonzero(grid >= 0)
    votes, X = Votes.from_columns(item, None, grid[item, worker]), X[np.unique(item)]
    if name not in ("mv", "mnldp", "eldp"):
        with pytest.raises(ValueError, match=f"^{AGGREGATORS[name].title} needs to know which"):
            aggregate(name, votes, X)
        return
    P = aggregate(name, votes, X)
    assert_distributions(P, votes)
    if name != "eldp":  # it weighs the workers, when there are any
        named = Votes.from_columns(item, worker, grid[item, worker])
        np.testing.assert_array_equal(P, aggregate(name, named, X))


def test_the_type_of_the_names_lists_them_all():
    assert get_args(AggregatorName) == tuple(AGGREGATORS)


@every_aggregator
@pytest.mark.parametrize(
    "grid, n_classes",
    [([[0]], 1), ([[1]], 3), ([[0], [0], [0]], 1), ([[-1, -1], [1, -1]], 2), ([[0, 1], [1, 0]], 2)],
)
def test_the_smallest_jobs_work_even_with_constant_features(name, grid, n_classes):
    votes = votes_from_grid(grid, n_classes)
    assert_distributions(quickly(name, votes, np.ones((len(grid), 1))), votes)


@every_aggregator
def test_neither_the_order_of_workers_nor_idle_workers_matter(name):
    grid, X, _ = simulated_job(0)
    P = quickly(name, votes_from_grid(grid, 3), X)
    np.testing.assert_allclose(quickly(name, votes_from_grid(grid[:, -2::-1], 3), X), P, atol=1e-5)


@every_aggregator
def test_it_finds_the_classes_of_a_simulated_job(name):
    grid, X, truth = simulated_job(1, n_items=150, n_workers=9)
    assert np.mean(winning_labels(quickly(name, votes_from_grid(grid, 3), X)) == truth) > 0.75


@every_aggregator
def test_the_record_says_what_the_method_uses(name):
    grid, X, truth = simulated_job(2, n_items=12)
    votes, record = votes_from_grid(grid, 3), AGGREGATORS[name]
    plain = aggregate(name, votes, X)
    assert ("gold" in record.takes) != np.array_equal(aggregate(name, votes, X, gold=truth), plain)
    assert record.needs_features == (name in WITH_FEATURES)
    if not record.needs_features:
        np.testing.assert_array_equal(aggregate(name, votes), plain)


@pytest.mark.parametrize("name", WITH_FEATURES)
def test_missing_or_bad_features_get_one_line(name):
    votes = votes_from_grid([[0], [1]], 2)
    with pytest.raises(ValueError, match="needs features") as caught:
        aggregate(name, votes)
    assert str(caught.value).startswith(AGGREGATORS[name].title) and "\n" not in str(caught.value)
    with pytest.raises(ValueError, match="X has 3 rows, but there are 2 items"):
        aggregate(name, votes, np.zeros((3, 1)))
    with pytest.raises(ValueError, match="X must be finite"):
        aggregate(name, votes, [[0.0], [np.nan]])


@pytest.mark.parametrize("name", ["cl", "mnldp", "eldp"])
def test_a_method_that_scales_its_features_ignores_their_units(name):
    grid, X, _ = simulated_job(3)
    votes = votes_from_grid(grid, 3)
    P = quickly(name, votes, X * [1e6, 1, 1e-3] + 5)
    np.testing.assert_allclose(P, quickly(name, votes, X), atol=1e-4)


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(ValueError, match="name must be one of mv, iwmv, ds, cl, mnldp"):
        aggregate("glad", votes_from_grid([[0]], 1))


def numbered(n):
    return tuple(map(str, range(n)))


@pytest.mark.parametrize(
    "name, n_items, n_workers, n_classes, n_features, message",
    [
        ("kfnn", 10_001, 1, 2, 1, "KFNN is limited to 10,000 items, but this job has 10,001"),
        ("kfnn", 2, 1, 2, 5000, "KFNN is limited to 50,000,000 classes x features"),
        ("eldp", 50_001, 1, 2, 1, "limited to 50,000 items"),
        ("lagnn", 5001, 5001, 2, 1, "LAGNN is limited to 5,000 workers"),
        ("lagnn", 2000, 2000, 2, 1, "LAGNN with gold is limited to 20,000,000 parameters"),
        ("cl", 21, 21, 1000, 1, "Crowd Layer is limited to 20,000,000 workers x classes"),
    ],
)
def test_a_job_past_a_limit_is_refused(name, n_items, n_workers, n_classes, n_features, message):
    item = np.arange(n_items)
    votes = Votes.from_columns(item, item % n_workers, item % 2)
    votes, X = replace(votes, classes=numbered(n_classes)), np.zeros((n_items, n_features))
    with pytest.raises(ValueError, match=message):
        aggregate(name, votes, X, gold=item % 2)


@pytest.mark.parametrize("name", ["mv", "iwmv", "ds", "cl", "mnldp"])
def test_memory_follows_the_votes(name):
    item = np.arange(4000)
    votes = Votes.from_columns(item, item, item % 2)
    X = np.random.default_rng(0).normal(size=(len(item), 2))
    quickly(name, votes, X)  # imports and compiles
    tracemalloc.start()
    quickly(name, votes, X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < votes.n_items * votes.n_workers  # under a byte for each cell of the grid


@pytest.mark.parametrize("name", [name for name in AGGREGATORS if name != "cl"])  # it is slow
def test_labelme_has_the_papers_ece_and_no_less_accuracy_than_majority_vote(name, data_folder):
    job = load(data_folder, "labelme")
    P = aggregate(name, job.votes, job.features)
    correct = winning_labels(P) == job.gold
    assert correct.sum() >= np.sum(winning_labels(aggregate("mv", job.votes)) == job.gold)
    published = {"mv": 0.1078, "iwmv": 0.0983, "mnldp": 0.1840, "lagnn": 0.2174}
    if name in published:
        ece = expected_calibration_error(P.max(axis=1), correct)
        assert ece == pytest.approx(published[name], abs=0.002)
