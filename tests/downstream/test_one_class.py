from fractions import Fraction
from itertools import combinations, permutations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import hypergeom

from ldlcc_ref.downstream.audit import judge
from ldlcc_ref.downstream.class_chance import chance_from_runner_up, class_doubt
from ldlcc_ref.downstream.class_plan import plan_class
from ldlcc_ref.downstream.one_class import ClassPlan, allowance, share_risk


def draws(items, size, may_grow=True):
    """Every sample, and every order in which it can grow. All are equally likely."""
    for sample in combinations(items, size):
        rest = [item for item in items if item not in sample]
        for further in permutations(rest) if may_grow else [rest]:
            yield [*sample, *further]


def is_false(verdict, final, truth):
    right = np.sum((final == 1) & (truth == 1))
    claims = (verdict.recall, np.sum(truth == 1)), (verdict.precision, np.sum(final == 1))
    return any(claim is not None and right < claim * whole - 1e-9 for claim, whole in claims)


def failure_rate(sheets, plan, lineup, truth, unsure=False, may_grow=True):
    """The share of all possible draws that lead to a false statement after any sheet."""
    labels, false = lineup.labels, []
    inside = draws(lineup.among(labels == 1)[0], plan.size_inside, may_grow)
    outside = draws(lineup.among(labels != 1)[0], plan.size_outside, may_grow)
    for first, second in product(inside, outside):
        shuffle = np.array([*first, *second, *np.flatnonzero(lineup.settled)])
        steps = sheets(plan, lineup, shuffle, truth, unsure)
        assert np.any(unsure) or (steps[-1][0].shown and len(steps) <= 3)
        false.append(any(is_false(v, np.where(a < 0, labels, a), truth) for v, a in steps))
    return Fraction(sum(false), len(false))


@settings(max_examples=30)
@given(
    job=st.lists(
        st.tuples(st.integers(0, 1), st.floats(0, 1), st.sampled_from("rrwwwu")),
        min_size=5,
        max_size=6,
    ),
    settled=st.integers(0, 4),
    undrawn=st.tuples(st.integers(0, 2), st.integers(1, 3)),
    targets=st.sampled_from([(0.8, 0.8), (0.6, 0.7), (0.75, None), (None, 0.75), (1.0, 0.5)]),
    risk=st.sampled_from([0.2, 0.45]),
)
def test_the_guarantee_holds_for_any_confidences(
    lineup_of, sheets, job, settled, undrawn, targets, risk
):
    """Each item has a label and a doubt, and is right, wrong, or wrong with the expert unsure."""
    labels, doubt, fate = map(np.array, zip(*job, *[(1, 0, "r")] * settled, strict=True))
    lineup = lineup_of(labels, doubt, np.arange(len(labels)) >= len(job))
    sides = np.bincount(labels[: len(job)], minlength=2)[::-1]
    plan = ClassPlan(1, *targets, risk, *np.maximum(sides - undrawn, 0).tolist())
    truth = np.where(fate == "r", labels, 1 - labels)
    assert failure_rate(sheets, plan, lineup, truth, fate == "u") <= Fraction(str(risk))


@pytest.mark.parametrize(("size", "k"), [(4, 0), (7, 1)])
def test_members_missed_where_the_order_trusts_most_use_the_risk(lineup_of, sheets, size, k):
    # Of 9 members 1 may be lost, so the chance is that of k or fewer hits among 2 + k.
    labels = np.array([1] * 6 + [0] * 10)
    truth = np.array([1] * 9 + [0] * 7)
    plan = ClassPlan(1, 0.8, 0.8, 0.35, 6, size)
    rate = failure_rate(sheets, plan, lineup_of(labels), truth, may_grow=False)
    assert rate == pytest.approx(hypergeom.cdf(k, 10, 2 + k, size))
    assert 0.18 < rate <= 0.35


def test_false_labels_where_the_order_trusts_most_keep_the_risk(lineup_of, sheets):
    lineup = lineup_of([1] * 11, settled=np.arange(11) >= 7)
    truth = np.array([0] * 3 + [1] * 8)
    rate = failure_rate(sheets, ClassPlan(1, None, 0.75, 0.3, 4, 0), lineup, truth)
    assert 0 < rate <= 0.3


@pytest.mark.parametrize("targets", [(0.9, 0.9), (0.9, None), (None, 0.9)])
@pytest.mark.parametrize("size", [50, 100])
def test_the_shares_of_the_risk_add_up(targets, size):
    risks = share_risk(ClassPlan(1, *targets, 0.05, size, 50), 100)
    assert risks.recall + risks.precision + risks.members + risks.missed == pytest.approx(0.05)


def test_allowances_are_exact():
    assert [allowance(T, r) for T, r in [(9, 0.9), (8, 0.9), (19, 0.95), (7, 1.0)]] == [1, 0, 1, 0]


@pytest.fixture
def rare(lineup_of):
    """A simulated job with a class of 8%, whose chances are true."""
    random = np.random.default_rng(0)
    chance = random.beta(0.05, 0.6, 4000)
    labels, truth = (chance > 0.5).astype(int), (random.random(4000) < chance).astype(int)
    return lineup_of(labels, class_doubt(labels, 1, np.maximum(chance, 1 - chance))), truth


def test_a_job_takes_three_sheets_at_most_and_about_the_forecast(sheets, rare):
    lineup, truth = rare
    plan, random = plan_class(lineup, 1, None, None, 0.05), np.random.default_rng(1)
    runs = [sheets(plan, lineup, random.permutation(4000), truth) for _ in range(20)]
    assert all(len(steps) <= 3 for steps in runs)
    assert {(steps[-1][0].recall, steps[-1][0].precision) for steps in runs} == {(0.9, 0.9)}
    answered = np.mean([np.sum(steps[-1][1] >= 0) for steps in runs])
    assert answered == pytest.approx(judge(plan, lineup, lineup.order).forecast.middle, rel=0.15)
    assert answered < 0.3 * 4000


def test_precision_alone_asks_for_nothing_outside(sheets, rare):
    lineup, truth = rare
    plan = plan_class(lineup, 1, None, 0.9, 0.05)
    verdict, answers = sheets(plan, lineup, np.arange(4000), truth)[-1]
    assert (verdict.shown, verdict.recall, verdict.precision) == (True, None, 0.9)
    assert set(lineup.labels[answers >= 0]) == {1}


def test_a_few_unsure_answers_are_made_up_for(sheets, rare):
    lineup, truth = rare
    plan, shuffle = plan_class(lineup, 1, 0.9, 0.9, 0.05), np.arange(4000)
    unsure = np.isin(shuffle, judge(plan, lineup, shuffle).to_answer[:2])
    assert sheets(plan, lineup, shuffle, truth, unsure)[-1][0].shown


def test_blank_rows_are_asked_again_before_any_review(rare):
    lineup, truth = rare
    plan, shuffle = plan_class(lineup, 1, 0.9, 0.9, 0.05), np.arange(4000)
    first = judge(plan, lineup, shuffle)
    answers = np.where(np.isin(shuffle, first.to_answer[30:]), truth, -1)
    verdict = judge(plan, lineup, shuffle, answers)
    assert (first.recall, first.precision, verdict.shown) == (0, 0, False)
    assert set(verdict.to_answer) == set(first.to_answer[:30])


def test_a_stop_after_the_first_sheet_still_shows_something(sheets, rare):
    lineup, truth = rare
    verdict, _ = sheets(ClassPlan(1, 0.95, 0.95, 0.05, 150, 1500), lineup, np.arange(4000), truth)[
        0
    ]
    assert not verdict.shown
    assert 0.6 < verdict.recall < 0.95 and 0.6 < verdict.precision < 0.95


def test_a_bound_on_the_members_that_the_answers_disprove_is_dropped(lineup_of):
    answers = np.array([1] * 20 + [-1] * 40 + [0] * 40)
    plan = ClassPlan(1, None, 0.99, 0.05, 20, 0)
    verdict = judge(plan, lineup_of([1] * 100), np.arange(100), answers)
    assert not verdict.shown and verdict.precision == pytest.approx(20 / 60)


def test_a_class_that_is_no_label_is_found_by_the_expert(lineup_of, sheets):
    lineup, truth = lineup_of([0] * 60, 0.01), np.array([1] * 3 + [0] * 57)
    plan = plan_class(lineup, 1, 0.9, 0.9, 0.05)
    verdict, answers = sheets(plan, lineup, np.random.default_rng(0).permutation(60), truth)[-1]
    assert verdict.shown and np.sum(answers == 1) == 3


def test_without_chances_another_labels_doubt_is_shared_out():
    doubt = class_doubt(np.array([1, 0, -1]), 1, np.array([0.9, 0.6, np.nan]), n_classes=3)
    np.testing.assert_allclose(doubt, [0.1, 0.2, 0.5])


def test_what_the_runner_up_leaves_goes_to_the_classes_that_the_label_is_confused_with():
    # Class 0 is confused with class 2 by 4 in all and never with class 3, so the odds are 3 to 1.
    labels, runner_up = np.array([0] * 11 + [2, 3]), np.array([1] + [2] * 10 + [3, -1])
    confidence = np.array([0.5] * 11 + [0.7, 1])
    second = np.array([0.3] + [0.4] * 10 + [0.2, np.nan])
    chance = chance_from_runner_up(labels, 2, confidence, runner_up, second)
    np.testing.assert_allclose(chance, [0.15] + [0.4] * 10 + [0.7, 0])
    renamed = np.array([7, 5, 0, 2, -1])  # stored sheets need the very same figures
    again = chance_from_runner_up(
        renamed[labels[::-1]], 0, confidence[::-1], renamed[runner_up[::-1]], second[::-1]
    )
    assert again[::-1].tolist() == chance.tolist()


def test_a_target_in_percent_is_named(lineup_of):
    with pytest.raises(ValueError, match="--target-recall must be at most 1"):
        plan_class(lineup_of([0, 1]), 1, 90, None, 0.05)
