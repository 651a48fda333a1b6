"""The ladder of looks: its risk over every draw of small jobs, and its cost on large ones."""

from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import combinations, product

import numpy as np
import pytest
from scipy.stats import hypergeom

from ldlcc_ref.downstream.accuracy import AccuracyPlan, allowed_errors, most_errors, plan_accuracy
from ldlcc_ref.downstream.audit import judge, teaching_pays
from ldlcc_ref.downstream.cut import Pool
from ldlcc_ref.downstream.draw import Forecast

RIGHT, WRONG, UNSURE = 0, 1, -1  # the expert's answer to an item whose label is 0


def every_draw(N, sizes):
    """Each nest of samples of these sizes, as masks (looks, N). All are equally likely."""
    nests = [[np.zeros(N, bool)]]
    for size in sizes:
        nests = [
            [*nest, nest[-1] | np.isin(np.arange(N), more)]
            for nest in nests
            for more in combinations(np.flatnonzero(~nest[-1]), size - nest[-1].sum())
        ]
    return [nest[1:] for nest in nests]


def can_mislead(plan, truth, samples, stops):
    """Whether the statement is false once any of these sets of items (N,) has been asked."""
    N = len(truth)
    for asked in stops:
        unanswered = ~asked | (truth == UNSURE)
        pool = Pool(
            items=np.arange(N),
            doubt=np.zeros(N),
            audited=samples[0],
            fixed=asked & (truth == WRONG),
            unanswered=unanswered,
            unsure=asked & (truth == UNSURE),
            unlabelled=np.zeros(N, bool),
        )
        looks = [replace(pool, audited=sample) for sample in samples]
        stated = most_errors(plan, looks, allowed_errors(plan.target_accuracy, N))
        if np.sum(unanswered & (truth != RIGHT)) > stated:
            return True
    return False


def failure_rate(plan, truth, stops):
    draws = every_draw(len(truth), plan.sizes)
    return Fraction(sum(can_mislead(plan, truth, draw, stops) for draw in draws), len(draws))


@cache
def every_stop(N):
    return np.array(list(product([False, True], repeat=N)))


def sparing_the_errors(truth):
    """Every stop at which all right labels are answered, which makes each bound lowest."""
    stops = every_stop(len(truth))
    return stops[stops[:, truth == RIGHT].all(axis=1)]


# Of 6 labels 2 may be wrong. The two cuts fail with chances of 1/5 each.
TWO_LOOKS = AccuracyPlan(0.6, 0.41, (0, 1), (2, 3))


@pytest.mark.parametrize("truth", [(1, 1, 1, 1, 0), (0, 1, 1, -1, 1), (1, -1, 1, 0, 0)])
def test_a_rule_that_knows_the_truth_and_may_ask_for_any_items_keeps_the_risk(truth):
    plan = AccuracyPlan(0.8, 0.45, (0, 1), (2, 4))
    assert 0 < failure_rate(plan, np.array(truth), every_stop(5)) <= plan.risk


def test_every_placing_of_four_errors_keeps_the_risk_and_needs_more_than_one_looks_share():
    truths = [truth.astype(int) for truth in every_stop(6) if truth.sum() == 4]
    rates = [failure_rate(TWO_LOOKS, truth, sparing_the_errors(truth)) for truth in truths]
    assert Fraction(1, 5) < max(rates) <= TWO_LOOKS.risk


@pytest.mark.parametrize("risk", [0.41, 0.49])
@pytest.mark.parametrize("truth", [(1,) * 6, (1, 1, 1, 1, 1, 0), (1, -1, 1, 1, 0, 1)])
def test_the_cuts_and_the_bounds_on_all_errors_share_one_risk(truth, risk):
    truth = np.array(truth)
    assert failure_rate(replace(TWO_LOOKS, risk=risk), truth, sparing_the_errors(truth)) <= risk


def test_the_verdict_states_the_bound_that_was_enumerated(lineup_of):
    truth = np.array([1, 0, 1, 1, 0, 1])
    misled = []
    for first, second in every_draw(6, TWO_LOOKS.sizes):
        shuffle = np.lexsort((~second, ~first))
        verdict = judge(TWO_LOOKS, lineup_of([0] * 6), shuffle, np.where(second, truth, -1))
        misled.append(truth[~second].sum() > verdict.most_wrong)
        assert misled[-1] == can_mislead(TWO_LOOKS, truth, [first, second], [second])
    assert any(misled)


@pytest.mark.parametrize("N", [1, 2, 19, 21, 300, 20_000])
@pytest.mark.parametrize(("target", "risk"), [(0.95, 0.05), (0.7, 0.3), (1, 0.01)])
@pytest.mark.parametrize("power", [0, 10])
def test_a_planned_ladder_rises_and_stays_within_its_risk(lineup_of, N, target, risk, power):
    plan = plan_accuracy(lineup_of([0] * N, np.linspace(0, 1, N) ** power), target, risk)
    k, n = np.array(plan.tolerances), np.array(plan.sizes)
    assert np.all(np.diff(n) > 0) and n[-1] <= N
    assert hypergeom.cdf(k, N, allowed_errors(target, N) + k + 1, n).sum() <= 0.95 * risk + 1e-12


def costs(sheets, lineup, truth, draws, unsure=False):
    """The answers and the sheets of each draw."""
    random = np.random.default_rng(0)
    plan = plan_accuracy(lineup, 0.95, 0.05)
    runs = [
        sheets(plan, lineup, random.permutation(len(truth)), truth, unsure) for _ in range(draws)
    ]
    assert all(steps[-1][0].shown for steps in runs)
    return np.array([(np.sum(steps[-1][1] >= 0), len(steps)) for steps in runs]).T


@pytest.mark.parametrize("doubt", [0, 0.05])
def test_good_labels_with_useless_confidences_take_a_few_small_sheets(lineup_of, sheets, doubt):
    truth = (np.arange(10_000) % 55 == 0).astype(int)
    answers, n_sheets = costs(sheets, lineup_of(0 * truth, doubt), truth, 15)
    assert np.median(answers) <= 800 and n_sheets.mean() <= 4


def test_an_unsure_answer_does_not_send_a_good_file_to_review(lineup_of, sheets):
    truth = (np.arange(10_000) % 55 == 0).astype(int)
    unsure = np.arange(10_000) % 150 == 1
    answers, _ = costs(sheets, lineup_of(0 * truth), truth, 10, unsure)
    assert answers.max() < 3000


def after_the_first_sheet(lineup, truth, **options):
    plan = plan_accuracy(lineup, 0.95, 0.05)
    shuffle = np.random.default_rng(0).permutation(len(truth))
    first = judge(plan, lineup, shuffle)
    answers = np.where(first.draw.sampled, truth, -1)
    return first, judge(plan, lineup, shuffle, answers, **options)


def test_the_forecast_follows_the_answers(lineup_of):
    lineup = lineup_of([0] * 10_000)
    first, good = after_the_first_sheet(lineup, (np.arange(10_000) % 40 == 0).astype(int))
    _, poor = after_the_first_sheet(lineup, (np.arange(10_000) % 4 == 0).astype(int))
    assert first.forecast.low == len(first.to_answer) and first.forecast.high > 8000
    assert len(good.to_answer) <= good.forecast.low <= good.forecast.high < 5000
    assert 7000 < poor.forecast.low <= poor.forecast.high < 9500


def test_a_look_is_drawn_along_the_shuffle_and_only_if_there_is_room(lineup_of):
    lineup, truth = lineup_of([0] * 10_000), (np.arange(10_000) % 40 == 0).astype(int)
    first, second = after_the_first_sheet(lineup, truth)
    asked = np.append(first.to_answer, second.to_answer)
    assert not second.is_review
    assert asked.tolist() == np.random.default_rng(0).permutation(10_000)[: len(asked)].tolist()
    assert second.draw.sampled.sum() == len(first.to_answer)
    assert after_the_first_sheet(lineup, truth, room=2)[1].is_review


def test_teaching_is_advised_once_and_only_before_a_large_audit(lineup_of):
    doubt = np.linspace(0, 0.6, 5000)
    lineup = lineup_of([0] * 5000, doubt)
    verdict, _ = after_the_first_sheet(lineup, lineup.labels)
    assert teaching_pays(lineup, verdict, 0)
    assert not teaching_pays(lineup, verdict, 1)
    assert not teaching_pays(lineup, replace(verdict, forecast=Forecast(100, 499, 900)), 0)
    assert not teaching_pays(replace(lineup, settled=doubt == 0), verdict, 0)


def test_one_missing_label_among_certain_ones_is_planned_for(lineup_of, sheets):
    labels = np.array([0] * 1999 + [-1])
    answers, _ = costs(sheets, lineup_of(labels, labels < 0), np.zeros(2000, int), 1)
    assert answers[0] < 400
