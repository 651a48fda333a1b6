import numpy as np
import pytest
from matplotlib.figure import Figure

from ldlcc_ref.downstream.review import review_queue
from ldlcc_ref.report import plot_acceptance, plot_confidence, plot_reliability
from ldlcc_ref.report.plots import plot_workers


@pytest.fixture
def ax():
    return Figure().add_subplot()


def line(ax, label):
    (found,) = (line for line in ax.lines if line.get_label() == label)
    return found.get_xydata()


def test_bars_count_the_labels_in_each_bin(ax):
    plot_confidence(ax, [0.5, 0.6, 0.9, np.nan], raw_confidence=[0.5, 0.5, 1, np.nan], bins=2)
    bars = {group.get_label(): [bar.get_height() for bar in group] for group in ax.containers}
    assert bars == {"Before": [2, 1], "After calibration": [1, 2]}


def test_acceptance_is_a_running_mean_over_the_share_of_all_items(ax):
    confidence = [0.6, 1.0, np.nan, 0.8, 0.8]
    queue = review_queue(confidence, budget=3)
    plot_acceptance(ax, confidence, queue=queue, correct=[0, 1, np.nan, np.nan, 0])
    expected = line(ax, "Expected")
    at_each_item = np.interp([0.2, 0.4, 0.6, 0.8], *expected.T)
    assert at_each_item == pytest.approx([1, 0.9, 2.6 / 3, 0.8], abs=1e-4)
    assert expected[-1, 0] == 0.8
    np.testing.assert_allclose(line(ax, "On gold"), [[0.2, 1], [0.6, 1 / 2], [0.8, 1 / 3]])
    np.testing.assert_allclose(line(ax, "Cut"), [[0.4, 0.9]])


def test_the_curve_has_few_points_however_many_items(ax):
    plot_acceptance(ax, np.linspace(0, 1, 100_000))
    assert len(line(ax, "Expected")) <= 400


def test_reliability_shows_each_bin_with_its_binomial_interval(ax):
    plot_reliability(ax, [0.25, 0.25, 0.95, 0.95], [0, 0, 1, 1], raw_confidence=[0.5] * 4)
    np.testing.assert_allclose(line(ax, "After calibration"), [[0.25, 0], [0.95, 1]])
    np.testing.assert_allclose(line(ax, "Before"), [[0.5, 0.5]])
    before, after, intervals = ax.collections
    assert before.get_sizes()[0] > after.get_sizes()[0]  # four labels against two
    whiskers = np.array(intervals.get_segments())[:, :, 1]
    np.testing.assert_allclose(whiskers, [[0, 1 - 0.025**0.5], [0.025**0.5, 1]])


def test_each_worker_keeps_its_interval_when_they_are_sorted(ax):
    plot_workers(ax, *np.array([[0.9, 0.6], [0.8, 0.3], [1.0, 0.7]]))
    assert line(ax, "Estimate").tolist() == [[0, 0.6], [1, 0.9]]
    assert np.array(ax.collections[0].get_segments())[:, :, 1].tolist() == [[0.3, 0.7], [0.8, 1]]


def test_bad_input_is_named(ax):
    with pytest.raises(ValueError, match="confidence"):
        plot_confidence(ax, [2.0])
    with pytest.raises(ValueError, match="correct"):
        plot_acceptance(ax, [0.5, 0.6], correct=[1, 3])
    with pytest.raises(ValueError, match="correct"):
        plot_reliability(ax, [0.5, 0.6], [1])
