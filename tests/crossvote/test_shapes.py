"""Simulated job shapes that mislead simpler methods, and what the user is told about them."""

from dataclasses import replace

import numpy as np
import pytest

from jobs import coded_rows, from_rows, from_words, independent_crowd, votes_from_grid
from ldlcc_ref import label_items
from ldlcc_ref.crossvote.algorithm import cross_vote
from ldlcc_ref.crossvote.copies import count_once, speakers
from ldlcc_ref.crossvote.warnings import vote_warnings
from ldlcc_ref.paper.metrics import expected_calibration_error
from ldlcc_ref.votes import Votes
from real_sets import load


def answers(rng, truth, accuracy, n_classes):
    """A grid (N, R) of workers who err independently, and evenly over the wrong classes."""
    shape = len(truth), len(accuracy)
    wrong = (truth[:, None] + rng.integers(1, n_classes, shape)) % n_classes
    return np.where(rng.random(shape) < accuracy, truth[:, None], wrong)


@pytest.mark.parametrize("n_classes", [2, 5, 40])
@pytest.mark.parametrize(("skills", "seen"), [((0.4, 0.9), 0.2), ((0.1, 0.5), 1)])
def test_an_independent_crowd_is_trusted_and_calibrated(skills, seen, n_classes):
    votes, truth = independent_crowd(np.linspace(*skills, 30), 1000, n_classes, seen=seen)
    result = cross_vote(votes)
    right = result.labels == truth
    low, high = result.accuracy_range
    assert result.trust > 0.7
    assert expected_calibration_error(result.confidence, right) < 0.035
    assert low < right.mean() <= high


def test_a_crowd_that_hard_items_mislead_together_is_not_trusted():
    rng = np.random.default_rng(0)
    misleads = rng.beta(0.5, 1.5, (1000, 1))
    grid = rng.integers(2, size=(1000, 1)) ^ (rng.random((1000, 7)) < misleads)
    assert cross_vote(votes_from_grid(grid, 2)).trust < 0.01


def test_two_votes_an_item_cannot_show_independence():
    assert cross_vote(independent_crowd([0.9, 0.5], 3000, 3)[0]).trust == 0


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(("n_workers", "n_items", "n_classes"), [(15, 120, 3), (3, 2000, 2)])
def test_workers_who_only_guess_get_no_trust(n_workers, n_items, n_classes, named):
    votes, _ = independent_crowd([0] * n_workers, n_items, n_classes)
    result = cross_vote(votes if named else Votes.from_columns(votes.item, None, votes.label))
    assert result.trust == 0 and result.confidence.mean() < 1 / n_classes + 0.12
    assert result.accuracy_range[0] < 1 / n_classes
    assert result.warnings == (
        "the workers hardly agree, so the labels may be little better than chance",
    )


def test_two_experts_among_many_guessers_are_found():
    votes, truth = independent_crowd([0.95] * 2 + [0] * 20, 600, 3)
    result = cross_vote(votes)
    assert np.mean(result.labels == truth) > 0.9 and result.confidence.mean() > 0.8
    assert result.warnings == (
        "workers who do little or no better than guessing: '2', '3', '4', '5', '6' and 15 more",
    )


@pytest.mark.parametrize("n_sound", [2, 3, 6])
def test_a_worker_who_swapped_the_classes_is_named(n_sound):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=600)
    result = cross_vote(votes_from_grid(answers(rng, truth, [0.15] + [0.85] * n_sound, 2), 2))
    assert result.warnings == (
        "workers who do worse than guessing, as if they had swapped classes: '0'",
    )
    assert np.mean(result.labels == truth) > 0.8 and result.confidence.mean() > 0.75


def test_the_sample_with_swapped_classes(samples_folder):
    (warning,) = label_items(samples_folder / "misread" / "swapped.csv").warnings
    assert "worse than guessing" in warning and warning.endswith(": 'c'")


def test_copies_are_named_in_a_warning_unless_the_user_grouped_them():
    rng = np.random.default_rng(0)
    grid = answers(rng, rng.integers(2, size=500), [0.9, 0.9, 0.9, 0.7], 2)
    votes = votes_from_grid(grid[:, [0, 1, 2, 3, 3, 3]], 2)
    found, grouped = cross_vote(votes), cross_vote(votes, groups=[[3, 4], [5, 4]])
    assert found.copies == ((3, 4, 5),) and found.warnings[0].endswith("once: '3', '4', '5'")
    assert grouped.copies == grouped.warnings == ()
    assert np.array_equal(found.distribution, grouped.distribution)
    once = cross_vote(votes_from_grid(grid, 2))
    np.testing.assert_allclose(found.distribution, once.distribution, atol=1e-12)


def test_workers_who_share_an_answer_are_found_though_each_pair_seldom_meets():
    rng = np.random.default_rng(0)
    grid = answers(rng, rng.integers(2, size=1000), [0.8] * 100, 2)
    grid[:, :40] = rng.integers(2, size=(1000, 1))
    (block,) = cross_vote(
        votes_from_grid(np.where(rng.random(grid.shape) < 0.05, grid, -1), 2)
    ).copies
    assert len(set(block) ^ set(range(40))) <= 4


def test_experts_who_agree_because_they_are_right_are_no_copies():
    assert cross_vote(independent_crowd([0.96] * 3 + [0.1] * 12, 600, 3)[0]).copies == ()


def test_agreeing_on_one_test_question_makes_no_copies():
    rows = coded_rows(independent_crowd([0.6] * 400, 600, 5, seen=0.0125)[0])
    rows += [(600, worker, 1) for worker in range(100)]
    assert cross_vote(from_rows(rows)).copies == ()


def test_one_group_of_everybody_leaves_no_overlap():
    result = cross_vote(from_words("001 111 000 " * 50, 2), groups=[[0, 1, 2]])
    assert result.assumed.all() and "no item has two votes" in result.warnings[0]


def test_a_group_casts_its_commonest_label_or_each_of_those_tied():
    merged = count_once(from_words("0110 012. 1..0", 3), speakers(4, [[0, 1, 2]]))
    assert merged.counts().tolist() == [[1, 1, 0], [1, 1, 1], [1, 1, 0]]


def test_sources_that_only_say_one_thing_keep_their_labels_but_earn_no_trust():
    rng = np.random.default_rng(0)
    truth, says = rng.integers(2, size=600), np.array([1, 1, 1, 0, 0])
    fires = rng.random((600, 5)) < np.where(truth[:, None] == says, 0.6, 0.1)
    votes = votes_from_grid(np.where(fires, says, -1), 2)
    result, counts = cross_vote(votes), votes.counts()
    unopposed = (counts > 0).sum(axis=1) == 1
    assert np.mean((result.labels == counts.argmax(axis=1))[unopposed]) > 0.99
    assert result.assumed.all() and result.accuracy_range == (0, 1)
    assert "always give the same label" in result.warnings[-1]


def test_one_dissent_gets_one_message():
    result = cross_vote(from_words("001 " + "000 " * 199, 2))
    (message,) = result.warnings
    assert "'0' dominates" in message and "raw agreement is 99.7%" in message
    assert result.confidence.mean() > 0.95 and not result.assumed.any()


def test_constant_workers_are_named_and_do_not_make_the_others_look_random():
    rng = np.random.default_rng(0)
    grid = answers(rng, (rng.random(300) < 0.3).astype(int), [0.9] * 3, 2)
    (message,) = vote_warnings(votes_from_grid(np.hstack([grid, np.ones_like(grid)]), 2))
    assert message.endswith("always give the same label: '3', '4', '5'")


def test_votes_without_workers_are_judged_like_those_of_equal_workers():
    named, _ = independent_crowd([0.7] * 5, 500, 3)
    found = cross_vote(Votes.from_columns(named.item, None, named.label))
    assert found.copies == found.warnings == () and not found.assumed.any()
    assert abs(found.confidence - cross_vote(named).confidence).mean() < 0.03


def test_grades_in_order_give_the_chance_of_being_within_one():
    rng = np.random.default_rng(0)
    truth = rng.integers(7, size=600)
    grid = np.clip(np.round(truth[:, None] + rng.normal(size=(600, 4))), 0, 6).astype(int)
    votes = votes_from_grid(grid, 7)
    assert cross_vote(votes).within_one is None
    for names, grades in [
        (votes.classes, np.arange(7)),
        (tuple("abcdefg"), np.arange(7)),
        (("9", "5", "4", "2.2", "1.2", "1", "-1"), np.array([9, 5, 4, 2.2, 1.2, 1, -1])),
    ]:
        result = cross_vote(replace(votes, classes=names), ordered=True)
        near = abs(grades - grades[result.labels, None]) < 1.01
        np.testing.assert_allclose(result.within_one, (result.distribution * near).sum(axis=1))


def test_the_sample_with_a_gap_between_grades(samples_folder):
    result = label_items(samples_folder / "misread" / "gap.csv", ordered=True)
    assert np.mean(result.columns["within_one"]) == pytest.approx(0.8, abs=0.08)


@pytest.mark.parametrize("name", ["nyt_relevance", "politifact"])
def test_real_workers_who_barely_agree_earn_no_trust(further_data_folder, name):
    data = load(further_data_folder, name)
    result = cross_vote(data.votes)
    low, high = result.accuracy_range
    assert low < np.mean(result.labels == data.gold) < high
    assert result.trust < 0.1


def test_the_real_set_with_a_crowded_item_has_no_copies(data_folder):
    assert cross_vote(load(data_folder, "weather_cf").votes).copies == ()
