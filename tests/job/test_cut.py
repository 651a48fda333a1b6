import numpy as np
import pytest

from ldlcc_ref.job.cut import Evidence, make_cut

CONFIDENCE = np.repeat([0.99, 0.4], 100)
NOBODY = np.zeros(200, bool)


def cut_with(right, witness="check_gold", target=0.95, budget=None):
    """The first `right` labels are right, and the others wrong."""
    evidence = Evidence(witness, CONFIDENCE, (np.arange(200) < right).astype(float))
    return make_cut(CONFIDENCE, NOBODY, target, budget, evidence=[evidence])


def cut_in_range(low, high):
    return make_cut(CONFIDENCE, NOBODY, 0.95, None, range_of=lambda among: (low, high))


def test_a_range_that_straddles_the_target_is_called_too_wide():
    wide = cut_in_range(0.801, 0.991)
    assert "accept 100" in wide.line
    assert "80% to 100% right (90% range), which is too wide" in wide.range_line
    assert "too wide" not in cut_in_range(0.96, 1).range_line


@pytest.mark.parametrize(
    ("cut", "witness"),
    [
        (cut_with(94), "check_gold"),
        (cut_with(85, "gold"), "gold"),
        (cut_in_range(0.7, 0.94), "range"),
        (make_cut(CONFIDENCE, NOBODY, 0.5, None, withdrawn_by="gold"), "gold"),
    ],
)
def test_contrary_evidence_withdraws_a_targets_cut(cut, witness):
    assert "accept" not in cut.line + cut.range_line
    assert "review 200" in cut.line
    assert cut.queue.review.all()
    assert cut.withdrawn_by == witness


def test_an_objection_is_kept_for_later_cuts_even_if_this_one_accepts_nothing():
    assert cut_with(110, target=0.999).withdrawn_by == "check_gold"
    assert not cut_with(135, target=0.999).withdrawn_by


def test_gold_that_bears_the_target_out_is_shown_beside_it():
    cut = cut_with(95)
    assert "accept 100" in cut.line
    assert "95 of 100 right" in cut.evidence


def test_gold_that_was_not_held_out_must_miss_the_target_by_more_than_chance():
    assert "accept 100" in cut_with(93, "gold").line


def test_a_budget_is_kept_but_its_estimate_is_withdrawn():
    cut = cut_with(90, target=None, budget=100)
    assert cut.queue.review.sum() == 100
    assert "accept" not in cut.line
    assert "accept" in cut_with(98, target=None, budget=100).line


def test_untested_confidences_give_no_count_of_errors():
    line = make_cut(CONFIDENCE, ~NOBODY, 0.95, None).line
    assert "accept none, review 200, since nothing" in line
    assert "wrong" not in line
