import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs import from_rows, independent_crowd, simulated_job, votes_from_grid
from ldlcc_ref.aggregators.majority import majority_vote
from ldlcc_ref.crossvote import ballots
from ldlcc_ref.crossvote.algorithm import cross_vote
from ldlcc_ref.paper.metrics import brier_score
from ldlcc_ref.votes import Votes, tally, with_items
from strategies import vote_rows

GRID, FEATURES, _ = simulated_job(0)
VOTES = votes_from_grid(GRID, 3)
CLASSES = [f"c{c}" for c in range(4)]


@given(vote_rows(), st.booleans(), st.data())
def test_any_job_gives_distributions_that_keep_gold_and_are_never_certain(rows, with_X, data):
    votes = from_rows(rows, CLASSES)

    def column(values):
        return np.array([data.draw(values) for _ in votes.items])

    gold = column(st.sampled_from([-1, -1, -1, 0, 3]))
    features = {}
    if with_X:
        X = column(st.tuples(st.floats(-1e30, 1e30), st.integers(0, 1)))
        features = {"X": X, "has_features": column(st.sampled_from([True, True, False]))}
    result = cross_vote(votes, gold=gold, random_gold=True, **features)
    P, known = result.distribution, gold >= 0
    np.testing.assert_allclose(P.sum(axis=1), 1)
    np.testing.assert_allclose(result.confidence, P.max(axis=1))
    assert ((P[~known] > 0) & (P[~known] < 1)).all()
    assert np.array_equal(P[known], np.eye(4)[gold[known]])
    assert np.array_equal(result.labels[known], gold[known])
    assert not result.assumed[known].any()


@given(vote_rows(), st.booleans(), st.data())
def test_all_that_is_read_without_the_distribution_agrees_with_it(rows, random_gold, data):
    votes = with_items(from_rows(rows, [*CLASSES, "unused", "unused too"]), ["no votes"])
    gold, asked = (
        np.array([data.draw(st.sampled_from([-1, -1, 0, 2, 5])) for _ in votes.items]) for _ in "12"
    )
    result = cross_vote(votes, gold=gold, random_gold=random_gold)
    P, items = result.distribution, np.arange(votes.n_items)
    ranked = np.argsort(-P.round(11), axis=1, kind="stable")
    assert np.array_equal(result.labels, ranked[:, 0])
    assert np.array_equal(result.runner_up, np.where(gold < 0, ranked[:, 1], -1))
    second = np.where(gold < 0, P[items, ranked[:, 1]], np.nan)
    np.testing.assert_allclose(result.runner_up_confidence, second)
    assert np.array_equal(result.tie, np.isclose(second, result.confidence, rtol=1e-10))
    np.testing.assert_allclose(
        result.chance_of(asked), np.where(asked < 0, np.nan, P[items, asked])
    )


@given(vote_rows(), st.permutations(range(4)))
def test_the_order_of_classes_does_not_matter(rows, order):
    expected = cross_vote(from_rows(rows, CLASSES)).distribution[:, order]
    found = cross_vote(from_rows(rows, [CLASSES[c] for c in order])).distribution
    np.testing.assert_allclose(found, expected, atol=1e-5)


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from([0, 0, 0, 1, 2])), min_size=1))
def test_without_overlap_the_labels_are_the_votes(answers):
    votes = from_rows([(item, worker, label) for item, (worker, label) in enumerate(answers)])
    result = cross_vote(votes)
    assert result.labels.tolist() == votes.label.tolist() and result.assumed.all()


@pytest.mark.parametrize("seed", range(5))
def test_a_few_shared_items_do_not_overturn_the_single_votes(seed):
    rng = np.random.default_rng(seed)
    truth = rng.choice(4, 400, p=[0.6, 0.2, 0.15, 0.05])
    rows = [
        (item, worker, truth[item] if rng.random() < 0.7 else rng.integers(4))
        for item in range(400)
        for worker in rng.choice(150, 3 if item < 4 else 1, replace=False)
    ]
    result = cross_vote(from_rows(rows))
    assert result.labels[4:].tolist() == [label for item, _, label in rows if item >= 4]
    assert 0.55 < result.confidence.mean() < 0.9


@pytest.mark.parametrize("frequencies", [None, [0.9, 0.08, 0.02]])
def test_it_beats_vote_shares_on_a_simulated_uneven_crowd(frequencies):
    skills = np.linspace(0.1, 0.95, 10)
    votes, truth = independent_crowd(skills, 1500, 3, seen=0.5, frequencies=frequencies)
    shares, result = majority_vote(votes), cross_vote(votes)
    majority, items = shares.argmax(axis=1), np.arange(1500)
    ours, theirs = (
        brier_score(P[items, majority], majority == truth) for P in (result.distribution, shares)
    )
    assert ours < 0.8 * theirs
    assert np.mean(result.labels == truth) > np.mean(majority == truth) + 0.02


def test_useful_features_help_and_useless_ones_do_no_harm():
    votes, truth = independent_crowd([0.5, 0.5], 400, 3)
    noise = np.random.default_rng(1).normal(size=(400, 3))
    plain, useless, useful = (
        np.mean(cross_vote(votes, X).distribution[np.arange(400), truth])
        for X in (None, noise, noise + 4 * np.eye(3)[truth])
    )
    assert useful > plain + 0.1 and abs(useless - plain) < 0.02


def test_gold_exposes_a_crowd_that_is_wrong_together():
    votes, believed = independent_crowd([0.9] * 5, 600, 2)
    truth = np.where(np.random.default_rng(1).random(600) < 0.3, 1 - believed, believed)
    gold = np.where(np.arange(600) < 100, truth, -1)
    assert cross_vote(votes).confidence.mean() > 0.9
    assert cross_vote(votes, gold=gold, random_gold=True).confidence[100:].mean() == pytest.approx(
        0.7, abs=0.08
    )


def test_the_units_of_the_features_do_not_matter_and_inputs_are_unchanged():
    X, gold = FEATURES * [1e-9, 1, 1e9] + [0, 50, 0], np.append(2, np.full(29, -1))
    X.flags.writeable = gold.flags.writeable = False
    found, expected = (cross_vote(VOTES, x, gold=gold).distribution for x in (X, FEATURES))
    np.testing.assert_allclose(found, expected, atol=1e-6)
    assert np.array_equal(cross_vote(VOTES, X, gold=gold).distribution, found)


def test_rows_outside_has_features_are_ignored():
    described = np.arange(30) >= 5
    found = cross_vote(
        VOTES, np.where(described[:, None], FEATURES, np.nan), has_features=described
    )
    expected = cross_vote(VOTES, FEATURES, has_features=described)
    assert np.array_equal(found.distribution, expected.distribution)
    assert found.used_features and found.warnings[-1].endswith("'0', '1', '2', '3', '4'")


def test_features_on_too_few_items_are_set_aside():
    result = cross_vote(VOTES, FEATURES, has_features=np.arange(30) < 2)
    assert not result.used_features and "features were not used" in result.warnings[-1]
    assert np.array_equal(result.distribution, cross_vote(VOTES).distribution)


def test_constant_features_add_nothing():
    found = cross_vote(VOTES, np.ones((30, 2))).distribution
    np.testing.assert_allclose(found, cross_vote(VOTES).distribution, atol=0.01)


def test_thousands_of_votes_on_an_item():
    votes, truth = independent_crowd([0.99] * 3000, 10, 3)
    result = cross_vote(votes)
    assert np.array_equal(result.labels, truth)
    assert ((result.confidence > 0.99) & (result.confidence < 1)).all()


@pytest.mark.parametrize("named", [True, False])
def test_memory_follows_the_votes_on_a_crowded_item(named):
    def peak(n_votes):
        items = [0] * n_votes + [1, 1]
        workers = range(len(items)) if named else None
        votes = Votes.from_columns(items, workers, np.arange(len(items)) % 3 == 0)
        tracemalloc.start()
        cross_vote(votes)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(8000) - peak(2000) < 6000 * 2000  # bytes; hiding by copies took 70,000 a vote


def test_hundreds_of_classes():
    votes, truth = independent_crowd([0.8] * 4, 900, 300)
    result = cross_vote(votes)
    right = result.labels == truth
    assert right.mean() > 0.95
    assert result.confidence[~right].mean() < 0.7 < 0.9 < result.confidence[right].mean()


def test_memory_follows_the_votes_with_thousands_of_classes_and_workers():
    rng = np.random.default_rng(0)
    truth = np.repeat(rng.integers(5000, size=6000), 3)
    label = np.where(rng.random(18_000) < 0.8, truth, rng.integers(5000, size=18_000))
    votes = Votes.from_columns(np.arange(18_000) // 3, rng.integers(900, size=18_000), label)
    tracemalloc.start()
    gold = np.where(np.arange(6000) < 60, tally(votes).majority(), -1)
    gold[:30] = 0  # the votes on these are wrong
    result = cross_vote(votes, gold=gold, random_gold=True, ordered=True)
    served = result.model.judge(votes)
    assert result.accuracy_range[0] < result.within_one.mean() < 1
    assert np.mean(served.labels == result.labels) > 0.9 and served.tie.mean() < 0.1
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8 * votes.n_items * votes.n_classes / 3


def test_threads_change_nothing():
    votes, truth = independent_crowd([0.6] * 2, 1100, 3)
    X = np.random.default_rng(0).normal(truth[:, None], size=(1100, 2))
    one, four = (cross_vote(votes, X, threads=n).distribution for n in (1, 4))
    assert np.array_equal(one, four)


def test_every_stage_reports_its_end():
    last = {}
    cross_vote(VOTES, FEATURES, progress=lambda stage, *counts: last.update({stage: counts}))
    assert len(last) == 2 and all(done == total for done, total in last.values())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"X": FEATURES[1:]}, "X has 29 rows"),
        ({"X": np.full((30, 2), np.nan), "has_features": np.arange(30) > 6}, r"X\[7, 0\]"),
        ({"X": FEATURES, "has_features": [True]}, "has_features has 1 entries"),
        ({"has_features": np.ones(30)}, "without X"),
        ({"gold": np.full(30, 3)}, "gold must hold class indices"),
        ({"seed": -1}, "seed"),
        ({"threads": 0}, "threads"),
        ({"probabilities": np.full((30, 2), 0.5)}, "30 by 3, but its shape"),
        ({"probabilities": np.full((30, 3), 0.5)}, "row 0 is neither"),
        ({"probabilities": np.tile([np.nan, 0.5, 0.5], (30, 1))}, "row 0 is neither"),
        ({"groups": [[0, 6]]}, "worker indices below 6"),
        ({"groups": [0, 1]}, "lists of worker indices"),
        ({"groups": [["0", "1"]]}, "lists of worker indices"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        cross_vote(VOTES, **options)


def test_only_a_table_of_all_items_and_classes_has_a_limit(monkeypatch):
    monkeypatch.setattr(ballots, "MAX_CELLS", 89)
    result = cross_vote(VOTES)
    assert len(result.labels) == 30
    for needs_one in (lambda: result.distribution, lambda: cross_vote(VOTES, FEATURES)):
        with pytest.raises(ValueError, match="30 items by 3 classes are over"):
            needs_one()
