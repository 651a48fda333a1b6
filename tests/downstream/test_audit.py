from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.stats import hypergeom

from ldlcc_ref.downstream import check_audit, draw_audit
from ldlcc_ref.downstream.accuracy import Plan, allowed_errors, plan_accuracy
from ldlcc_ref.downstream.audit import Audit, expected_answers, judge
from ldlcc_ref.downstream.cut import audit_size
from ldlcc_ref.downstream.teaching import teaching_sheet

RIGHT, WRONG, UNSURE = 0, 1, -1  # the expert's answer to an item whose label is 0


def rounds(audit, truth, at_once=None):
    """Each verdict until nothing new is asked, and how many labels then differ from `truth`."""
    asked = np.zeros(len(truth), bool)
    asked[audit.sample] = True
    while True:
        answers = np.where(asked, truth, -1)
        verdict = check_audit(audit, 0 * truth, answers, unsure=asked & (truth == UNSURE))
        yield verdict, np.sum((truth != RIGHT) & (answers < 0))
        if asked[verdict.to_answer].all():
            return
        asked[verdict.to_answer[:at_once]] = True


def failure_rate(drawn, truth):
    """The share of all possible samples that lead to a false verdict at any stop."""
    samples = list(combinations(range(len(truth)), drawn.plan.size))
    misleading = 0
    for sample in samples:
        audit = Audit(drawn.plan, drawn.order, drawn.doubt, np.array(sample))
        steps = list(rounds(audit, truth, at_once=2))
        assert steps[-1][0].shown or UNSURE in truth
        misleading += any(wrong > verdict.most_wrong for verdict, wrong in steps)
    return Fraction(misleading, len(samples))


@settings(max_examples=60)
@given(
    job=st.lists(
        st.tuples(
            st.floats(0, 1) | st.just(np.nan), st.sampled_from([RIGHT, WRONG, WRONG, UNSURE])
        ),
        min_size=4,
        max_size=9,
    ),
    target=st.sampled_from([0.5, 0.6, 0.75, 0.9, 1]),
    risk=st.sampled_from([0.05, 0.2, 0.4]),
)
@example(job=[(1, WRONG)] * 4 + [(0, RIGHT)] * 6, target=0.7, risk=0.2)  # surest where wrong
@example(job=[(1, WRONG)] * 10, target=0.7, risk=0.05)
def test_the_guarantee_holds_for_any_confidences(job, target, risk):
    confidence, truth = map(np.array, zip(*job, strict=True))
    drawn = draw_audit(confidence, target_accuracy=target, risk=risk)
    assert failure_rate(drawn, truth) <= Fraction(str(risk))


@pytest.mark.parametrize("k", [0, 1, 2])
def test_every_placing_of_errors_keeps_the_risk_and_the_worst_uses_it(k):
    N, A, risk = 6, 1, 0.3
    n = audit_size(N, A, k, risk)
    drawn = Audit(Plan(0.8, risk, k, n), np.arange(N), np.zeros(N), np.arange(n))
    rates = [failure_rate(drawn, bits >> np.arange(N) & 1) for bits in range(2**N)]
    assert max(rates) <= risk
    assert max(rates) >= hypergeom.cdf(k, N, A + k + 1, n) - 1e-9


@pytest.mark.parametrize(("N", "A", "k"), [(100, 5, 0), (8315, 415, 15), (10**6, 50_000, 300)])
def test_the_audit_is_the_smallest_that_keeps_the_risk(N, A, k):
    n = audit_size(N, A, k, 0.05)
    assert hypergeom.cdf(k, N, A + k + 1, n) <= 0.05 < hypergeom.cdf(k, N, A + k + 1, n - 1)


def test_the_two_bounds_share_one_risk():
    # The cut rests on the first errors, and the bound on all errors mostly on the others.
    truth = np.array([WRONG] * 3 + [RIGHT] * 3 + [WRONG] * 7)
    drawn = Audit(Plan(0.8, 0.2, 0, 5), np.arange(13), np.zeros(13), np.arange(5))
    assert hypergeom.cdf(0, 13, 3, 5) <= failure_rate(drawn, truth) + 1e-9 <= 0.2


def test_allowed_errors_are_exact():
    assert [allowed_errors(t, N) for t, N in [(0.9, 10), (0.95, 39), (1.0, 50)]] == [1, 1, 0]


def simulated(N=2000):
    random = np.random.default_rng(0)
    confidence = random.beta(6, 1, N)
    return confidence, (random.random(N) > confidence).astype(int)


def test_the_estimate_of_answers_is_right_when_the_confidences_are():
    confidence, truth = simulated()
    audits = [draw_audit(confidence, seed=seed) for seed in range(20)]
    totals = [len(a.sample) + len(next(rounds(a, truth))[0].to_answer) for a in audits]
    assert np.mean(totals) == pytest.approx(audits[0].expected_answers, rel=0.1)


def test_errors_fixed_above_the_cut_make_up_for_unsure_answers():
    confidence, truth = simulated()
    audit = draw_audit(confidence)
    truth[audit.sample[:5]] = UNSURE
    verdict, wrong = list(rounds(audit, truth))[-1]
    assert verdict.shown and wrong <= 100


def test_a_blank_audit_item_is_asked_again_before_any_review():
    confidence, truth = simulated()
    audit = draw_audit(confidence)
    answers = truth.copy()
    answers[audit.order[:1500]] = -1
    answers[audit.sample] = truth[audit.sample]
    answers[audit.sample[:120]] = -1
    verdict = check_audit(audit, 0 * truth, answers)
    assert not verdict.shown and list(verdict.to_answer) == list(audit.sample[:120])


def test_a_bound_that_the_answers_disprove_is_dropped():
    audit, labels = draw_audit(np.ones(200)), np.zeros(200, int)
    answers = np.full(200, -1)
    answers[audit.sample] = 0
    assert check_audit(audit, labels, answers).shown
    answers[np.flatnonzero(answers < 0)[:30]] = 1
    verdict = check_audit(audit, labels, answers)
    assert not verdict.shown and verdict.most_wrong == np.sum(answers < 0)
    answers[verdict.to_answer] = 0
    assert check_audit(audit, labels, answers).shown


def test_items_without_a_label_are_reviewed():
    audit = draw_audit([1] * 198 + [np.nan] * 2, seed=1)
    labels, answers = np.array([0] * 198 + [-1] * 2), np.full(200, -1)
    answers[audit.sample] = 0
    assert (
        {198, 199} - set(audit.sample)
        == set(check_audit(audit, labels, answers).to_answer)
        != set()
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"risk": 0.95}, "risk= must be below"),
        ({"target_accuracy": 95}, "at most 1"),
        ({"target_accuracy": 0.9, "budget": 5}, "not both"),
        ({"budget": 0}, "budget"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        draw_audit([0.9] * 50, **options)


def test_settled_items_are_never_asked_for_and_count_as_right(lineup_of, sheets):
    confidence, truth = simulated()
    settled = confidence < 0.8
    lineup = lineup_of(np.where(settled, truth, 0), 1 - confidence, settled)
    plan = plan_accuracy(lineup, 0.95, 0.05)
    verdict, answers = sheets(plan, lineup, np.arange(2000), truth)[-1]
    assert (verdict.shown, verdict.most_wrong) == (True, 100)
    assert not np.any(settled & (answers >= 0))
    assert expected_answers(plan, lineup) < draw_audit(confidence).expected_answers - 400


def test_a_target_that_the_settled_items_meet_needs_no_answer(lineup_of):
    lineup = lineup_of([0] * 100, settled=np.arange(100) >= 5)
    plan = plan_accuracy(lineup, 0.95, 0.05)
    assert judge(plan, lineup, np.arange(100)).shown
    assert expected_answers(plan, lineup) == 0


def test_teaching_is_advised_once_and_only_before_a_large_audit(lineup_of):
    fresh, taught = lineup_of([0, 0]), lineup_of([0, 0], settled=[True, False])
    assert teaching_sheet(fresh, 2000) == 50
    assert teaching_sheet(fresh, 200) == teaching_sheet(taught, 2000) == 0
