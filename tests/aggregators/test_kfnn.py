import numpy as np
import pytest

import naive
from jobs import simulated_job, votes_from_grid
from ldlcc_ref import encode_features
from ldlcc_ref.aggregators import kfnn
from ldlcc_ref.aggregators.kfnn import nearest_first, whiten
from ldlcc_ref.formats import read_features
from ldlcc_ref.paper.labels import winning_labels
from real_sets import load


@pytest.mark.parametrize(
    "n_items, n_classes",
    [(140, 3), (20, 3), (40, 5)],
    ids=["enhanced, two blocks", "small groups", "groups of one and none"],
)
def test_it_matches_its_twin(n_items, n_classes):
    grid, X, _ = simulated_job(0, n_items)
    grid[0, :-1], X[5:9] = n_classes - 1, X[4]
    expected = naive.kfnn_distributions(grid, X, n_classes)
    np.testing.assert_allclose(kfnn(votes_from_grid(grid, n_classes), X), expected, atol=1e-9)


def test_equal_distances_go_to_the_lower_index_despite_rounding():
    steps = np.random.default_rng(0).integers(-50, 50, (30, 4))
    X = np.vstack([np.zeros(4), steps, -steps])  # rows j and j + 30 mirror each other in row 0
    order = nearest_first([whiten(X, X[:20]), whiten(X, X[20:])], slice(0, 1))[0]
    assert order[0] == 0
    assert (order[2::2] - order[1::2] == 30).all()


def test_a_covariance_too_large_for_the_ridge_still_works():
    grid, X, truth = simulated_job(0, 90)
    P = kfnn(votes_from_grid(grid, 3), np.tile(X, 4) * 1e12)
    assert np.mean(winning_labels(P) == truth) > 0.7


def test_values_that_would_overflow_are_refused():
    with pytest.raises(ValueError, match="too large for KFNN"):
        kfnn(votes_from_grid([[0], [0]], 1), [[0], [1e200]])


def test_the_order_of_category_codes_matters_on_income(data_folder, samples_folder):
    job = load(data_folder, "income", nominal="codes")
    row_numbers = [item.removeprefix("i") for item in job.votes.items]
    arff = read_features(samples_folder / "originals" / "income94L10.arff", row_numbers)
    declared = encode_features(arff.table, nominal="codes")
    right = [
        np.sum(winning_labels(kfnn(job.votes, X)) == job.gold) for X in (job.features, declared)
    ]
    assert right == [403, 463]
