"""`cross_vote` as a whole against its plain twin, which fixes every sign, weight and count."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import naive_crossvote
from jobs import coded_rows, from_rows, simulated_job, votes_from_grid
from ldlcc_ref.crossvote import ballots
from ldlcc_ref.crossvote.algorithm import cross_vote
from strategies import vote_rows

GRID, X, TRUTH = simulated_job(0, n_items=24, n_workers=5)
EVIDENCE = {
    "X": X,
    "probabilities": (np.eye(3)[TRUTH] + np.random.default_rng(0).dirichlet([1] * 3, 24)) / 2,
    "random_gold": True,
    "gold": np.where(np.arange(24) % 2, -1, TRUTH),
}


def assert_same(votes, tolerance, **options):
    found = cross_vote(votes, **options)
    P, *losses = naive_crossvote.cross_vote(
        coded_rows(votes), votes.n_items, votes.n_classes, **options
    )
    np.testing.assert_allclose(found.distribution, P, atol=tolerance)
    np.testing.assert_allclose([found.hidden_loss, found.baseline_loss], losses, atol=tolerance)


@settings(max_examples=25)
@given(vote_rows(), st.booleans())
def test_on_any_votes(rows, ordered):
    assert_same(from_rows(rows, ["c0", "c1", "c2", "c3"]), 1e-5, ordered=ordered)


@pytest.mark.parametrize(
    "given", ["X", "probabilities", "gold", "X probabilities gold random_gold"]
)
def test_with_other_evidence(given):
    assert_same(votes_from_grid(GRID, 3), 1e-3, **{name: EVIDENCE[name] for name in given.split()})


def test_when_workers_err_together_and_the_job_takes_several_blocks(monkeypatch):
    monkeypatch.setattr(ballots, "BLOCK_CELLS", 12)
    monkeypatch.setattr(ballots, "BLOCK_VOTES", 16)
    rng = np.random.default_rng(0)
    easy = np.repeat(np.arange(14)[:, None] % 3, 6, axis=1)
    votes = votes_from_grid(np.vstack([easy, rng.integers(3, size=(8, 6))]), 3)
    assert cross_vote(votes).model.weights[-1] < 0.05  # so Eq. 4 measured something
    assert_same(votes, 1e-5)
