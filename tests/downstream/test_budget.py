from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.stats import hypergeom

from ldlcc_ref.downstream import check_audit, draw_audit
from ldlcc_ref.downstream.audit import judge
from ldlcc_ref.downstream.budget import BudgetPlan, plan_budget
from ldlcc_ref.downstream.hypergeometric import fewest_hits, most_hits

# What becomes of an item whose label is 0. Those without an answer are wrong, which is the worst.
RIGHT, WRONG, UNSURE, BLANK = range(4)


def failure_rate(plan, lineup, fate):
    """The share of all possible samples whose statement is false."""
    trusted = lineup.order[: len(fate) - plan.doubtful]
    samples = list(combinations(trusted, plan.size))
    false = 0
    for sample in samples:
        shuffle = np.append(sample, np.setdiff1d(lineup.order, sample))
        asked = np.isin(np.arange(len(fate)), judge(plan, lineup, shuffle).to_answer)
        answers = np.where(asked & (fate <= WRONG), fate, -1)
        verdict = judge(plan, lineup, shuffle, answers, asked & (fate == UNSURE))
        false += np.sum((fate != RIGHT) & (answers < 0)) > verdict.most_wrong
    return Fraction(int(false), len(samples))


@settings(max_examples=40)
@given(
    job=st.lists(
        st.tuples(st.floats(0, 1), st.sampled_from([RIGHT, RIGHT, WRONG, WRONG, UNSURE, BLANK])),
        min_size=5,
        max_size=9,
    ),
    budget=st.integers(1, 6),
    risk=st.sampled_from([0.05, 0.2, 0.4]),
)
@example(job=[(0, WRONG)] * 4 + [(0.9, RIGHT)] * 6, budget=5, risk=0.2)  # surest where wrong
@example(job=[(0, BLANK)] * 3 + [(0, UNSURE)] * 3 + [(0, RIGHT)] * 3, budget=4, risk=0.2)
def test_the_statement_holds_for_any_confidences(lineup_of, job, budget, risk):
    doubt, fate = map(np.array, zip(*job, strict=True))
    lineup = lineup_of([0] * len(job), doubt)
    assert failure_rate(plan_budget(lineup, budget, risk), lineup, fate) <= Fraction(str(risk))


def test_the_whole_risk_is_used(lineup_of):
    # Four of ten items miss all of three errors in 1/6 of the samples.
    fate = np.array([WRONG] * 3 + [RIGHT] * 7 + [WRONG, UNSURE])
    lineup = lineup_of([0] * 12)
    assert failure_rate(BudgetPlan(0.167, 2, 4), lineup, fate) == Fraction(1, 6)
    assert failure_rate(BudgetPlan(0.166, 2, 4), lineup, fate) == 0


@pytest.mark.parametrize(("k", "N", "n"), [(0, 1000, 200), (17, 8315, 200), (3, 20, 19)])
def test_the_bounds_invert_the_hypergeometric_distribution(k, N, n):
    high, low = most_hits(k, N, n, 0.05), fewest_hits(k, N, n, 0.05)
    assert hypergeom.cdf(k, N, high + 1, n) <= 0.05 < hypergeom.cdf(k, N, high, n)
    assert low == 0 or hypergeom.sf(k - 1, N, low - 1, n) <= 0.05
    assert hypergeom.sf(k - 1, N, low, n) > 0.05


def test_200_clean_answers_show_98_percent_of_labels_without_a_confidence():
    audit, labels = draw_audit(np.full(1000, np.nan), budget=200), np.zeros(1000, int)
    answers = np.full(1000, -1)
    answers[audit.sample] = 0
    verdict = check_audit(audit, labels, answers)
    assert audit.plan == BudgetPlan(0.05, 0, 200)
    assert (verdict.shown, verdict.most_wrong, len(verdict.to_answer)) == (True, 13, 0)


def test_doubtful_items_are_bought_and_hidden_among_the_sample(lineup_of):
    lineup = lineup_of([0] * 5000, [0.01] * 4940 + [0.6] * 60)
    plan = plan_budget(lineup, 200, 0.05)
    sheet = judge(plan, lineup, np.random.default_rng(0).permutation(5000)).to_answer
    assert 20 <= plan.doubtful <= 60
    assert len(set(sheet)) == 200
    places = np.flatnonzero(sheet >= 5000 - plan.doubtful)
    assert len(places) == plan.doubtful
    assert 70 < places.mean() < 130


def test_a_blank_row_is_asked_again_and_an_unsure_one_is_not(lineup_of):
    plan, lineup, shuffle = BudgetPlan(0.05, 0, 50), lineup_of([0] * 100), np.arange(100)
    answers = np.array([-1, -1] + [0] * 48 + [-1] * 50)
    verdict = judge(plan, lineup, shuffle, answers, shuffle == 1)
    assert (verdict.shown, verdict.to_answer.tolist()) == (False, [0])
    assert judge(plan, lineup, shuffle, answers, shuffle <= 1).shown


def test_settled_items_take_none_of_the_budget(lineup_of, sheets):
    lineup = lineup_of([0] * 100, settled=np.arange(100) < 70)
    [(verdict, answers)] = sheets(plan_budget(lineup, 40, 0.05), lineup, np.arange(100), [1] * 100)
    assert np.flatnonzero(answers >= 0).tolist() == list(range(70, 100))
    assert verdict.most_wrong == 0
