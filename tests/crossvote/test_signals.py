from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

import naive
import naive_crossvote
from jobs import coded_rows, from_rows, from_words, independent_crowd
from ldlcc_ref.checks import no_progress
from ldlcc_ref.crossvote import evidence, signals
from ldlcc_ref.crossvote.hidden import HiddenVotes, fit_evidence_weights, hidden_losses
from ldlcc_ref.crossvote.skill import Skills, judge_workers
from ldlcc_ref.crossvote.skill_kernels import posteriors
from strategies import vote_rows


def job(rows):
    """Votes, with arbitrary class frequencies and skills."""
    votes, rng = from_rows(rows, [f"c{c}" for c in range(4)]), np.random.default_rng(0)
    return votes, rng.dirichlet([5] * 4), rng.uniform(0.1, 1, len(votes))


def hidden_evidence(votes, prior, skill):
    pairs = evidence.count_pairs(votes)
    summary = evidence.summarize(votes, pairs, prior, skill)
    rest = evidence.hide(summary, pairs, prior, votes.item, votes.label, skill)
    return evidence.evidence(rest, prior, None)


@given(vote_rows())
def test_workers_are_judged_as_by_the_naive_twin(rows):
    votes = from_rows(rows)
    prior = naive_crossvote.label_frequencies(coded_rows(votes), votes.n_classes)
    skills, truth = judge_workers(votes, prior, no_progress)
    traits, expected = naive_crossvote.judged_workers(
        coded_rows(votes), votes.n_items, votes.n_classes
    )
    np.testing.assert_allclose(np.column_stack([skills.skill, skills.habit]), traits, atol=1e-8)
    np.testing.assert_allclose(truth, expected, atol=1e-8)


def test_thousands_of_votes_on_one_item_do_not_overflow():
    label, truth = np.repeat([0, 1], [3000, 3001]), np.empty((1, 3))
    lift, prior = np.full(6001, np.log(9)), np.array([0.5, 0.25, 0.25])
    right = posteriors(np.array([0, 6001]), label, lift, prior, truth)
    np.testing.assert_allclose(truth[0], [2 / 11, 9 / 11, 0])
    np.testing.assert_allclose(right[[0, -1]], [2 / 11, 9 / 11])


@given(vote_rows())
def test_evidence_matches_the_naive_twin(rows):
    votes, prior, skill = job(rows)
    coded = coded_rows(votes)
    summary = evidence.summarize(votes, evidence.count_pairs(votes), prior, skill)
    whole, hidden = evidence.evidence(summary, prior, None), hidden_evidence(votes, prior, skill)
    for v, item in enumerate(votes.item):
        expected = naive_crossvote.vote_evidence(coded, skill, prior, item)
        np.testing.assert_allclose(whole[:, item], expected, atol=1e-10)
        expected = naive_crossvote.vote_evidence(coded, skill, prior, item, hidden=v)
        np.testing.assert_allclose(hidden[:, v], expected, atol=1e-10)


@given(vote_rows(), st.data())
def test_the_evidence_for_a_vote_does_not_contain_it(rows, data):
    votes, prior, skill = job(rows)
    v = data.draw(st.integers(0, len(votes) - 1))
    other_label, other_skill = votes.label.copy(), skill.copy()
    other_label[v] = (votes.label[v] + data.draw(st.integers(1, 3))) % 4
    other_skill[v] = 0.05
    np.testing.assert_allclose(
        hidden_evidence(replace(votes, label=other_label), prior, other_skill)[:, v],
        hidden_evidence(votes, prior, skill)[:, v],
        atol=1e-10,
    )


def test_a_votes_weight_does_not_depend_on_whether_it_agreed():
    votes = from_words("000.. 111.. 000.. 111.. 0000. 000.1", 2)
    by_vote = judge_workers(votes, np.array([0.5, 0.5]), no_progress)[0].skill
    assert by_vote[votes.worker == 0].min() > by_vote[votes.worker == 3]
    assert by_vote[votes.worker == 3] == pytest.approx(by_vote[votes.worker == 4])


@pytest.mark.parametrize(("n_workers", "seen", "n_classes"), [(3, 1, 2), (600, 0.007, 30)])
def test_random_votes_cannot_be_predicted(n_workers, seen, n_classes):
    """Any leak of the hidden vote would beat chance, most of all with sparse tables."""
    votes, _ = independent_crowd([0] * n_workers, 400, n_classes, seen=seen)
    X = np.random.default_rng(1).normal(size=(400, 20))
    test = signals.compute_signals(votes, X, np.ones(400, bool), 0, no_progress).test
    assert test.model > 0.99 * np.log(n_classes)


def test_the_hidden_loss_gradient_matches_central_differences():
    rng = np.random.default_rng(0)
    skills = Skills(*rng.uniform(0.1, 0.9, (2, 30)))
    hidden = HiddenVotes(rng.normal(size=(4, 30, 3)), rng.integers(3, size=30), skills)
    weights = rng.normal(size=4)
    expected = naive.slopes_by_differences(lambda: hidden_losses(weights, hidden)[0].sum(), weights)
    np.testing.assert_allclose(hidden_losses(weights, hidden)[1], expected, rtol=1e-6)


def test_the_weights_behind_simulated_votes_are_recovered():
    rng, weights, n = np.random.default_rng(0), np.array([-0.5, 1.5, 0.3, 0.8]), 20_000
    terms = rng.normal(size=(4, n, 3))
    careful = (np.tensordot(weights, terms, 1) + rng.gumbel(size=(n, 3))).argmax(axis=1)
    label = np.where(rng.random(n) < 0.2, rng.integers(3, size=n), careful)
    skills = Skills(np.full(n, 0.6), np.full(n, 1 / 3))
    found, converged = fit_evidence_weights(HiddenVotes(terms, label, skills))
    assert converged
    np.testing.assert_allclose(found, weights, atol=0.06)


def test_recall_and_damping_on_a_worked_example():
    truth, counts = np.array([[1.0, 0], [0, 1]]), np.array([[10, 0], [6, 4]])
    np.testing.assert_allclose(
        signals.recall(truth, counts), (np.array([10, 4]) + 20 * 15 / 22) / 30
    )
    damped = signals.damped_log(np.array([[0.8, 0.2, 0]]))
    np.testing.assert_allclose(damped, [[0, -np.arcsinh(np.log(4)), -7.23]], atol=1e-3)


def test_blocks_change_nothing_and_a_sample_of_hidden_votes_little(monkeypatch):
    votes, _ = independent_crowd(np.linspace(0.3, 0.9, 5), 1500, 3)

    def scores():
        return signals.compute_signals(votes, None, np.zeros(1500, bool), 0, no_progress).next_vote

    expected = scores()
    monkeypatch.setattr(evidence, "BLOCK_CELLS", 20)
    monkeypatch.setattr(signals, "BLOCK_CELLS", 20)
    np.testing.assert_allclose(scores(), expected, atol=1e-9)
    monkeypatch.setattr(signals, "HIDDEN_CELLS", 1)
    sampled = scores()
    assert not np.allclose(sampled, expected)
    assert np.abs(softmax(sampled, axis=1) - softmax(expected, axis=1)).mean() < 0.03
