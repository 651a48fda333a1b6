"""MNLDP, and the ELDP-style reconstruction that is built on it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import naive
from jobs import simulated_job, votes_from_grid
from ldlcc_ref.aggregators import eldp_style, mnldp
from ldlcc_ref.aggregators.mnldp import neighbor_share, neighbor_weights
from ldlcc_ref.paper.checks import no_progress


@pytest.mark.parametrize("seed, k, eta", [(0, 5, 0.5), (1, 1, 0.5), (2, 3, 0.0)])
def test_both_match_their_twins(seed, k, eta):
    grid, X, _ = simulated_job(seed)
    starts = {mnldp: naive.grid_shares(grid, 3), eldp_style: naive.eldp_style_start(grid, X, 3)}
    for method, start in starts.items():
        expected = naive.propagated_distributions(grid, X, start, k, eta)
        P = method(votes_from_grid(grid, 3), X, k=k, eta=eta)
        np.testing.assert_allclose(P, expected, atol=1e-6)


@given(arrays(float, (6, 2), elements=st.integers(0, 3).map(float)))
def test_weights_are_the_best_of_all_subsets_even_among_duplicate_and_collinear_points(X):
    others = np.array([np.delete(np.arange(6), i) for i in range(6)])
    expected = [naive.convex_weights_by_subsets(X[i], X[others[i]]) for i in range(6)]
    np.testing.assert_allclose(neighbor_weights(X, others, no_progress), expected, atol=1e-5)


def test_alpha_holds_for_thousands_of_votes():
    votes = votes_from_grid([[0] * 4000, [0, 1] * 2000], 2)
    np.testing.assert_allclose(neighbor_share(votes, 0.5), [0.5, 1])


@pytest.mark.parametrize("method", [mnldp, eldp_style])
@pytest.mark.parametrize("option, value", [("eta", 0.6), ("eta", np.nan), ("eta", "a"), ("k", 0)])
def test_bad_options_are_named(method, option, value):
    with pytest.raises(ValueError, match=f"{option} must be"):
        method(votes_from_grid([[0], [1]], 2), [[0], [1]], **{option: value})
