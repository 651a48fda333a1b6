import numpy as np
import pytest
import scipy

from benchmarks.paper.significance import corrected_t_test, significant_change

D = np.array([0.02, 0.01, 0.03, 0.015, 0.025, 0.005, 0.02, 0.03, 0.01, 0.035])


def test_a_worked_example():
    assert corrected_t_test(D, 0 * D) == pytest.approx((4.35286, 0.0018426), rel=5e-5)
    assert corrected_t_test(D, 0 * D, rho=0) == pytest.approx((6.32456, 0.00013694), rel=5e-5)


def test_without_the_correction_it_is_scipys_paired_test():
    first, second = np.random.default_rng(0).random((2, 7))
    assert corrected_t_test(first, second, 0) == pytest.approx(scipy.stats.ttest_rel(first, second))


def test_differences_that_do_not_vary():
    assert corrected_t_test(D, D) == (0, 1)
    assert corrected_t_test([0.1] * 3, [0.3] * 3) == (-np.inf, 0)


def test_a_change_has_a_sign_only_when_significant():
    assert [significant_change(0 * D, after) for after in (D, -D, D - 0.011)] == [1, -1, 0]


@pytest.mark.parametrize(
    "arguments, message",
    [
        (([1], [2]), "two or more pairs"),
        (([1, 2], [1, 2, 3]), "lengths are 2 and 3"),
        (([1, np.nan], [1, 2]), "first must be finite"),
        (([1, 2], [1, 3], -1), "rho must be"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        corrected_t_test(*arguments)
