import numpy as np
import pytest

from ldlcc_ref.downstream.accuracy import plan_accuracy
from ldlcc_ref.downstream.audit import judge
from ldlcc_ref.downstream.budget import BudgetPlan
from ldlcc_ref.downstream.class_plan import plan_class
from ldlcc_ref.downstream.classes import class_figures, class_shares
from ldlcc_ref.downstream.hypergeometric import fewest_hits, most_hits


def figures(lineup, step, n_classes=2, unsure=False):
    verdict, answers = step
    return class_figures(lineup, verdict.draw, answers, np.full(len(answers), unsure), n_classes)


def covers(found, final, truth):
    """Whether each interval (3, Q) holds the true count, precision and recall."""
    right, members = np.bincount(final[final == truth]), np.bincount(truth)
    true = np.array([members, right / np.bincount(final), right / members])
    low, _, high = np.moveaxis([found.count, found.precision, found.recall], 2, 0)
    return (low <= true + 1e-9) & (true <= high + 1e-9)


def test_a_job_that_is_answered_in_full_has_exact_figures(lineup_of, sheets):
    lineup = lineup_of([0, 0, 1, -1])
    [step] = sheets(BudgetPlan(0.05, 0, 4), lineup, np.arange(4), [0, 1, 1, 1])
    found = figures(lineup, step, 3)
    assert found.count.tolist() == [[1, 1, 1], [3, 3, 3], [0, 0, 0]]
    assert np.all(found.precision[:2] == 1) and np.all(found.recall[:2] == 1)
    assert np.isnan([found.precision[2], found.recall[2]]).all()


def test_one_pool_gives_the_hypergeometric_interval(lineup_of, sheets):
    lineup, truth = lineup_of([0] * 1000), np.array([1] * 20 + [0] * 980)
    [step] = sheets(BudgetPlan(0.05, 0, 100), lineup, np.arange(1000), truth)
    found = figures(lineup, step)
    low, high = fewest_hits(20, 1000, 100, 0.025), most_hits(20, 1000, 100, 0.025)
    assert found.count[1].tolist() == [low, 200, high]
    np.testing.assert_allclose(found.recall[1], [20 / high, 0.1, 20 / low])
    np.testing.assert_allclose(found.precision[0], np.array([1000 - high, 800, 1000 - low]) / 980)


def test_a_lenient_judges_count_is_put_right(lineup_of, sheets):
    truth = np.array([1] * 900 + [0] * 2100)
    lineup = lineup_of([0] * 50 + [1] * 1350 + [0] * 1600)
    shuffle = np.random.default_rng(0).permutation(3000)
    [step] = sheets(BudgetPlan(0.05, 0, 250), lineup, shuffle, truth)
    low, _, high = figures(lineup, step).count[1]
    assert 700 < low < 900 < high < 1100


@pytest.mark.parametrize("kind", ["accuracy", "budget", "class"])
def test_the_intervals_cover_when_the_expert_is_unsure_of_errors(lineup_of, sheets, kind):
    random = np.random.default_rng(0)
    doubt, labels = random.beta(1, 5, 600), random.choice(3, 600, p=[0.6, 0.3, 0.1])
    truth = np.where(random.random(600) < doubt, (labels + 1) % 3, labels)
    unsure = (truth != labels) & (random.random(600) < 0.3)
    lineup = lineup_of(labels, doubt)
    plan = {
        "accuracy": lambda: plan_accuracy(lineup, 0.85, 0.05),
        "budget": lambda: BudgetPlan(0.05, 50, 150),
        "class": lambda: plan_class(lineup, 1, 0.7, 0.7, 0.05),
    }[kind]()
    covered, widths = [], []
    for _ in range(30):
        verdict, answers = sheets(plan, lineup, random.permutation(600), truth, unsure)[-1]
        found = class_figures(lineup, verdict.draw, answers, unsure & verdict.draw.sampled, 3)
        covered.append(covers(found, np.where(answers >= 0, answers, labels), truth))
        widths.append(np.ptp(found.precision[0]))
    assert np.mean(covered) >= 0.95
    assert np.mean(widths) < 0.25


@pytest.mark.parametrize("kind", ["accuracy", "budget"])
def test_the_intervals_cover_with_200_unsure_answers_that_are_all_errors(lineup_of, kind):
    random = np.random.default_rng(0)
    labels = random.choice(3, 3000, p=[0.6, 0.3, 0.1])
    doubt = random.beta(1, 8, 3000)
    wrong = random.random(3000) < doubt
    truth = np.where(wrong, (labels + 1) % 3, labels)
    unsure = np.isin(np.arange(3000), random.choice(np.flatnonzero(wrong), 200, replace=False))
    lineup = lineup_of(labels, doubt)
    plan = plan_accuracy(lineup, 0.9, 0.05) if kind == "accuracy" else BudgetPlan(0.05, 300, 700)
    covered = []
    for _ in range(50):
        asked = np.zeros(3000, bool)
        shuffle = random.permutation(3000)
        verdict = judge(plan, lineup, shuffle)
        for _ in range(2):
            asked[verdict.to_answer] = True
            answers = np.where(asked & ~unsure, truth, -1)
            verdict = judge(plan, lineup, shuffle, answers, asked & unsure)
        found = class_figures(lineup, verdict.draw, answers, asked & unsure, 3)
        covered.append(covers(found, np.where(answers >= 0, answers, labels), truth))
    assert np.mean(covered, axis=0).min() >= 0.94


def test_class_shares_correct_the_labels_bias():
    labels = np.repeat([0, 1], 500)
    truth = np.repeat([0, 1, 2], [700, 250, 50])
    gold = np.where(np.arange(1000) % 5 == 0, truth, -1)
    shares = class_shares(labels, gold, np.zeros(1000, bool), 3)
    np.testing.assert_allclose(shares[:, 1], [0.7, 0.25, 0.05])
    assert np.all(shares[:, 2] - shares[:, 0] < 0.15)
