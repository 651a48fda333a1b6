"""The testing kit catches each kind of fault, and names a small case."""

import re
from functools import partial
from itertools import count
from pathlib import Path

import faulty_later
import numpy as np
import pytest

import faulty
from ldlcc_ref import cross_vote, majority_vote, refine
from ldlcc_ref.testing import check_aggregator, check_calibrator, check_sharpening, search

CALLS = count(2)


def first_vote_wins(votes):
    return np.eye(votes.n_classes)[votes.label[np.unique(votes.item, return_index=True)[1]]]


def overwrites_the_labels(votes):
    votes.label.flags.writeable = True
    votes.label[:] = 0
    return majority_vote(votes)


def sorts_in_place(X, P):
    P.sort(axis=1)
    return P[:, -1]


@pytest.mark.parametrize(
    ("aggregator", "fault", "n_votes"),
    [
        (lambda votes: majority_vote(votes).T, r"shape is \(\d, \d\), not", 1),
        (lambda votes: votes.counts(), "not within 0 and 1", 2),
        (lambda votes: majority_vote(votes) / 2, "does not sum to 1", 1),
        (lambda votes: majority_vote(votes) * np.nan, "not within 0 and 1", 1),
        (lambda votes: 1 / 0, "it raised ZeroDivisionError", 1),
        (overwrites_the_labels, "the input was changed", 1),
        (first_vote_wins, "depends on the order of the votes", 2),
    ],
)
def test_a_faulty_aggregator_is_caught_on_the_fewest_votes(aggregator, fault, n_votes):
    with pytest.raises(AssertionError, match=fault) as caught:
        check_aggregator(aggregator, examples=40)
    assert f"Votes({n_votes} votes" in str(caught.value)


@pytest.mark.parametrize(
    ("calibrator", "fault"),
    [
        (lambda X, P: P, "shape is"),
        (lambda X, P: P.max(axis=1) - 0.6, "not within 0 and 1"),
        (lambda X, P: P.max(axis=1) + 1e-6, "not within 0 and 1"),
        (lambda X, P: P.max(axis=1) / next(CALLS), "two calls gave different answers"),
        (sorts_in_place, "the input was changed"),
        (lambda X, P: X.fill(0) or P.max(axis=1), "the input was changed"),
    ],
)
def test_a_faulty_calibrator_is_caught_on_one_item(calibrator, fault):
    with pytest.raises(AssertionError, match=fault) as caught:
        check_calibrator(calibrator)
    assert "\nX (1, " in str(caught.value)


def only(law, monkeypatch):
    """Make every check try one law alone, and stop at the first job that breaks it."""
    real_search = search._search

    def search_one(attempt, sizes):
        if f"'{law}']" in str(attempt.args[-1]):
            real_search(attempt, sizes)

    monkeypatch.setattr(search, "_search", search_one)
    monkeypatch.setattr(search, "TRIES_WHEN_SHRINKING", 0)


def slipped(slip):
    return partial(faulty.sharpening, slip=slip)


@pytest.mark.parametrize(
    ("check", "method", "law"),
    [
        (check_aggregator, faulty.classes_counted_from_one, "unanimous"),
        (check_aggregator, faulty.softmax_of_costs, "own_row"),
        (check_aggregator, faulty.rows_sorted_as_text, "unanimous"),
        (check_aggregator, faulty.columns_in_order_of_appearance, "classes"),
        (check_aggregator, faulty.counter_never_reset, "items"),
        (check_aggregator, faulty.blanks_count_as_the_first_class, "classes"),
        (check_aggregator, faulty.repeated_index_adds_once, "majority"),
        (check_aggregator, faulty.prior_multiplied_in_for_every_vote, "unanimous"),
        (check_aggregator, faulty.last_class_left_out_of_the_loop, "classes"),
        (check_calibrator, faulty.second_column_as_if_binary, "label"),
        (check_calibrator, faulty.doubt_in_place_of_confidence, "doubt"),
        (check_calibrator, faulty.sorted_and_never_unsorted, "items"),
        (check_calibrator, faulty.softmax_over_the_items, "label"),
        (check_calibrator, faulty.last_batch_dropped, "items"),
        (check_sharpening, slipped("one mean for all classes"), "confident"),
        (check_sharpening, slipped("above the mean"), "complete"),
        (check_sharpening, slipped("neighbours outside X_h"), "complete"),
        (check_sharpening, slipped("most neighbours suffice"), "neighbors"),
    ],
)
def test_eighteen_of_the_twenty_faulty_methods_break_a_law(check, method, law, monkeypatch):
    only(law, monkeypatch)
    with pytest.raises(AssertionError, match=rf"by design, pass waive=\['{law}'\]"):
        check(method)


@pytest.mark.parametrize(
    ("check", "method", "law"),
    [
        (check_calibrator, lambda X, P: np.full(len(P), 0.7), "doubt"),
        (check_calibrator, lambda X, P: P.max(axis=1) ** (1 + 3 * P.argmax(axis=1)), "label"),
        (check_sharpening, lambda X, P: (P + refine(X, P).targets) / 2, "one_hot"),
        (check_sharpening, lambda X, P: refine(X, P, k=2).targets, "neighbors"),
    ],
)
def test_further_faults_break_a_law(check, method, law, monkeypatch):
    only(law, monkeypatch)
    with pytest.raises(AssertionError, match=f"waive=.'{law}'"):
        check(method)


def trusting_the_worst(votes):
    weights = 1 / faulty.agreement_with_majority(votes) ** 0.5
    return faulty.normalised(faulty.weighted_vote(votes, weights))


def counted_in_bytes(votes):
    return faulty.normalised(votes.counts().astype(np.uint8) + 0.01)


def ranks_reversed(X, P):
    return P.max() + P.max(axis=1).min() - P.max(axis=1)


def heeding_the_farthest(X, P):
    return P[faulty.squared_distances(X).argmax(axis=1), P.argmax(axis=1)]


@pytest.mark.parametrize(
    ("check", "method", "law"),
    [
        (check_aggregator, trusting_the_worst, "skill"),
        (check_aggregator, lambda votes: faulty.normalised(votes.counts().clip(0, 5)), "majority"),
        (check_aggregator, lambda v: majority_vote(v)[:, np.argsort(v.classes)], "unanimous"),
        (check_aggregator, counted_in_bytes, "majority"),
        (check_calibrator, ranks_reversed, "ranking"),
        (check_calibrator, lambda X, P: np.full(len(P), P.max(axis=1).mean()), "ranking"),
        (check_calibrator, lambda X, P: P[:, :10].max(axis=1), "label"),
        (check_calibrator, heeding_the_farthest, "neighbors"),
    ],
)
def test_faults_of_weight_ranking_and_size_break_a_law(check, method, law, monkeypatch):
    only(law, monkeypatch)
    with pytest.raises(AssertionError, match=f"waive=.'{law}'"):
        check(method, examples=1)


LATER_AGGREGATORS = """log_odds_never_clipped confusion_matrix_transposed weights_sorted_as_text
    chances_multiplied_without_logarithms accuracy_divided_by_all_items accuracy_by_integer_division
    normalised_by_class_first item_ends_off_by_one pairs_packed_for_a_hundred_workers""".split()
LATER_CALIBRATORS = """certainty_falls_in_no_bin constant_feature_divided_by_zero
    class_means_of_the_classes_present neighbours_weighted_by_distance neighbours_within_blocks_only
    order_applied_in_place_of_its_inverse stretched_from_the_least_to_the_most
    platt_scaling_with_the_sign_lost""".split()


@pytest.mark.parametrize("name", LATER_AGGREGATORS + LATER_CALIBRATORS)
def test_seventeen_of_the_twenty_later_methods_are_caught(name, monkeypatch):
    monkeypatch.setattr(search, "TRIES_WHEN_SHRINKING", 0)
    check = check_aggregator if name in LATER_AGGREGATORS else check_calibrator
    with pytest.raises(AssertionError, match="^(?!it raised)"):
        check(getattr(faulty_later, name), examples=30)


def test_the_sound_twin_of_two_of_them_keeps_every_law():
    check_aggregator(faulty_later.one_round_of_dawid_skene, examples=10)


def test_a_failure_shows_a_small_job_and_only_the_entries_that_differ():
    with pytest.raises(AssertionError) as caught:
        check_calibrator(faulty.sorted_and_never_unsorted)
    assert "\nX (2, " in str(caught.value)
    assert len(re.findall(r"\n  \[\d\]: [\d.]+ against [\d.]+", str(caught.value))) == 2


def test_a_fault_of_large_jobs_is_shown_at_the_size_where_it_starts():
    with pytest.raises(AssertionError, match="majority of equally good") as caught:
        check_aggregator(counted_in_bytes, examples=1)
    assert "384 workers" in str(caught.value)  # two thirds of them are 256
    assert len(str(caught.value)) < 1000


def test_the_methods_own_error_is_the_cause():
    with pytest.raises(AssertionError) as caught:
        check_aggregator(lambda votes: 1 / 0)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_a_waiver_lifts_its_own_law_and_no_other():
    check_aggregator(faulty.repeated_index_adds_once, examples=5, waive=["majority"])
    with pytest.raises(AssertionError, match=r"waive=\['items', 'majority'\]"):
        check_aggregator(faulty.repeated_index_adds_once, examples=5, waive="items")
    with pytest.raises(ValueError, match="each name in waive must be one of items, label, doubt"):
        check_calibrator(lambda X, P: P.max(axis=1), waive=["shape"])


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_a_sound_method_passes_in_any_precision(dtype):
    check_aggregator(lambda votes: majority_vote(votes).astype(dtype), examples=8)
    just_above_1 = np.nextafter(dtype(1), dtype(2))
    check_calibrator(lambda X, P: P.max(axis=1).astype(dtype) * just_above_1, examples=8)


def test_cross_vote_keeps_every_law():
    check_aggregator(cross_vote, examples=5)


def test_our_sharpening_and_the_sound_twin_of_the_faulty_ones_keep_every_law():
    check_sharpening(partial(refine, k=2), k=2, examples=10)
    check_sharpening(faulty.sharpening, examples=10)


def test_the_manual_shows_what_really_happens(capsys):
    page = (Path(__file__).parents[1] / "docs" / "testing.md").read_text("utf-8")
    wrong, *_, own_property = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    names = {}
    exec(wrong + own_property, names)
    assert f"```text\n{capsys.readouterr().out}```" in page
    names["test_kept_items_are_one_hot"]()
