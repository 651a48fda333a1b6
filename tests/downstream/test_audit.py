import numpy as np
import pytest
from scipy.stats import hypergeom

from ldlcc_ref.downstream import check_audit, draw_audit
from ldlcc_ref.downstream.accuracy import allowed_errors, plan_accuracy
from ldlcc_ref.downstream.audit import judge
from ldlcc_ref.downstream.cut import audit_size

RIGHT, WRONG, UNSURE = 0, 1, -1  # the expert's answer to an item whose label is 0


def rounds(audit, truth):
    """Each verdict until nothing new is asked, and how many labels then differ from `truth`."""
    asked = np.zeros(len(truth), bool)
    asked[audit.sample] = True
    while True:
        answers = np.where(asked, truth, -1)
        verdict = check_audit(audit, 0 * truth, answers, unsure=asked & (truth == UNSURE))
        yield verdict, np.sum((truth != RIGHT) & (answers < 0))
        if asked[verdict.to_answer].all():
            return
        asked[verdict.to_answer] = True


@pytest.mark.parametrize(("N", "A", "k"), [(100, 5, 0), (8315, 415, 15), (10**6, 50_000, 300)])
def test_the_audit_is_the_smallest_that_keeps_the_risk(N, A, k):
    n = audit_size(N, A, k, 0.05)
    assert hypergeom.cdf(k, N, A + k + 1, n) <= 0.05 < hypergeom.cdf(k, N, A + k + 1, n - 1)


def test_allowed_errors_are_exact():
    assert [allowed_errors(t, N) for t, N in [(0.9, 10), (0.95, 39), (1.0, 50)]] == [1, 1, 0]


def simulated(N=2000):
    random = np.random.default_rng(0)
    confidence = random.beta(6, 1, N)
    return confidence, (random.random(N) > confidence).astype(int)


def test_the_estimate_of_answers_is_right_when_the_confidences_are():
    confidence, truth = simulated()
    audits = [draw_audit(confidence, seed=seed) for seed in range(10)]
    totals = [len(a.sample) + sum(len(v.to_answer) for v, _ in rounds(a, truth)) for a in audits]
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
    assert not verdict.shown and verdict.most_wrong > np.sum(answers < 0) / 2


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
        ({"risk": 0.95}, "--risk must be below"),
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
    expected = judge(plan, lineup, np.random.default_rng(0).permutation(2000)).forecast.middle
    assert expected < draw_audit(confidence).expected_answers - 400


def test_a_target_that_the_settled_items_meet_needs_no_answer(lineup_of):
    lineup = lineup_of([0] * 100, settled=np.arange(100) >= 5)
    plan = plan_accuracy(lineup, 0.95, 0.05)
    verdict = judge(plan, lineup, np.arange(100))
    assert verdict.shown and verdict.forecast == (0, 0, 0)
