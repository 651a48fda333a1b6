import numpy as np
import pytest
import scipy

from ldlcc_ref.downstream import evaluation
from ldlcc_ref.downstream.evaluation import evaluate
from ldlcc_ref.paper import metrics


def sample(n, seed=0, power=1):
    """Confidences, and outcomes that are right with chance confidence ** power."""
    rng = np.random.default_rng(seed)
    confidence = rng.beta(4, 1, n)
    return confidence, rng.random(n) < confidence**power


def test_values_are_the_plain_metrics_and_one_seed_gives_one_result():
    data = sample(80)
    result = evaluate(*data, bins=5, resamples=100)
    assert result.count == 80
    assert result.accuracy.value == data[1].mean()
    assert result.ece.value == pytest.approx(metrics.expected_calibration_error(*data, 5))
    assert result.brier.value == metrics.brier_score(*data)
    assert result.auroc.value == metrics.auroc(*data)
    assert result == evaluate(*data, bins=5, resamples=100)
    assert result != evaluate(*data, bins=5, resamples=100, seed=1)


def test_a_float32_confidence_on_a_bins_edge_stays_in_its_bin():
    found = evaluate(np.array([0.25, 0.3], np.float32), [True, False], resamples=100)
    assert found.ece.value == pytest.approx(0.225)


def test_recall_counts_each_classs_gold_items():
    labels, gold = np.array([0, 1, 1, -1, 0]), np.array([0, 0, 1, 1, -1])
    right, total = evaluation.recall_by_class(labels, gold, 3)
    assert (right.tolist(), total.tolist()) == ([1, 1, 0], [2, 2, 0])


@pytest.mark.parametrize(("right", "n"), [(3, 3), (0, 3), (50, 50), (45, 50), (110, 119)])
def test_accuracy_has_the_exact_binomial_interval(right, n):
    found = evaluate(np.full(n, 0.9), np.arange(n) < right).accuracy
    exact = scipy.stats.binomtest(right, n).proportion_ci()
    assert (found.low, found.high) == pytest.approx(exact)


@pytest.mark.parametrize("n", [1, 50, 100_000])
def test_a_flawless_sample_is_not_certainty(n):
    result = evaluate(np.ones(n), np.ones(n), resamples=200)
    assert result.accuracy.low < result.accuracy.high == 1
    assert result.brier.high > 0
    assert result.ece.high > 0
    assert np.isnan([result.auroc.value, result.auroc.low, result.auroc.high]).all()


def test_three_labels_in_perfect_order_say_nothing_of_auroc():
    found = evaluate([0.9, 0.8, 0.7], [1, 1, 0]).auroc
    assert found.value == 1
    assert found.low < 0.5


@pytest.mark.parametrize("power", [1, 2])
def test_intervals_hold_the_population_values(power):
    confidence, correct = sample(200_000, power=power)
    truth = {
        "accuracy": correct.mean(),
        "ece": np.mean(confidence - confidence**power),
        "brier": metrics.brier_score(confidence, correct),
        "auroc": metrics.auroc(confidence, correct),
    }
    results = [evaluate(*sample(50, seed, power), resamples=100) for seed in range(1, 41)]
    for score, value in truth.items():
        estimates = [getattr(result, score) for result in results]
        assert np.mean([e.low <= value <= e.high for e in estimates]) >= 0.9, score


def test_the_floor_is_what_perfect_calibration_scores():
    typical = np.mean([metrics.expected_calibration_error(*sample(100, s)) for s in range(200)])
    assert evaluate(*sample(100), resamples=200).ece_floor == pytest.approx(typical, rel=0.2)


def test_real_miscalibration_is_told_from_noise():
    assert evaluate(*sample(1000, power=2), resamples=200).ece.low > 0.04


def test_a_large_sample_gets_the_width_of_its_own_size():
    confidence, correct = sample(200_000)
    found = evaluate(confidence, correct, resamples=400).brier
    normal_width = 2 * 1.96 * np.std((correct - confidence) ** 2) / np.sqrt(len(correct))
    assert found.high - found.low == pytest.approx(normal_width, rel=0.2)


def test_a_few_errors_in_a_large_sample_leave_auroc_uncertain():
    confidence, _ = sample(100_000)
    found = evaluate(confidence, np.arange(100_000) >= 5, resamples=200).auroc
    assert found.high - found.low > 0.3


@pytest.mark.parametrize(
    ("correct", "options", "message"),
    [
        ([1], {}, "correct"),
        ([1, 2], {}, "correct"),
        ([1, 0], {"resamples": 5}, "resamples"),
        ([1, 0], {"seed": -1}, "seed"),
        ([1, 0], {"bins": 0}, "bins"),
    ],
)
def test_bad_input_is_named(correct, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate([0.5, 0.6], correct, **options)
