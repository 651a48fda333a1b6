import numpy as np
import pytest

from ldlcc_ref.downstream.audit import judge
from ldlcc_ref.downstream.budget import BudgetPlan
from ldlcc_ref.downstream.judges import score_judges
from ldlcc_ref.votes import Votes, tally


def panel(said):
    """Votes from an array (workers, items), in which -1 is no vote."""
    worker, item = np.nonzero(np.array(said) >= 0)
    return Votes.from_columns(item, worker, np.array(said)[worker, item], classes=[0, 1])


@pytest.fixture
def scored(lineup_of):
    def score(votes, plan, labels=None, shuffle=None, blank=(), settled=False):
        """The true class is always 1, so a vote of 1 is right."""
        labels = tally(votes).majority() if labels is None else labels
        lineup = lineup_of(labels, settled=settled)
        shuffle = np.arange(len(labels)) if shuffle is None else shuffle
        draw = judge(plan, lineup, shuffle).draw
        answers = np.where(draw.sampled, 1, -1)
        answers[list(blank)] = -1
        return score_judges(votes, lineup, draw, answers)

    return score


def outvoted(wins):
    """Worker 0 is always right, and two others are wrong together on the first `wins` items."""
    return panel([[1] * 200] + [[0] * wins + [1] * (200 - wins)] * 2)


def test_a_judge_is_named_once_it_has_won_enough_against_both_rivals(scored):
    # Three workers and two rivals leave each end a risk of 0.005, between 2^-8 and 2^-7.
    plan = BudgetPlan(0.05, 0, 100)
    assert scored(outvoted(8), plan).beats_panel.tolist() == [True, False, False]
    assert not scored(outvoted(7), plan).beats_panel.any()
    assert not scored(outvoted(50), plan, labels=np.ones(200, int)).beats_panel.any()


def test_a_worker_who_took_only_easy_items_does_not_beat_the_panel(scored):
    found = scored(panel([[1, -1] * 200] + [[1, 0] * 200] * 2), BudgetPlan(0.05, 0, 200))
    assert found.accuracy[0, 0] > found.majority[2]
    assert not found.beats_panel.any()


def test_the_first_of_20_equal_workers_is_seldom_overrated(scored):
    random = np.random.default_rng(0)
    votes = panel([(random.permutation(1000) < 750).astype(int) for _ in range(20)])
    plan = BudgetPlan(0.05, 0, 100)
    draws = [scored(votes, plan, shuffle=random.permutation(1000)) for _ in range(60)]
    assert np.mean([found.accuracy[:, 0].max() > 0.75 for found in draws]) <= 0.05


def test_one_lucky_vote_neither_beats_the_panel_nor_shows_a_perfect_worker(scored):
    votes = panel([[1] + [-1] * 199] + [[0] + [1] * 199] * 2)
    found = scored(votes, BudgetPlan(0.05, 0, 100))
    assert not found.beats_panel.any()
    assert found.accuracy[0].tolist() == pytest.approx([0.005, 1, 1])
    assert found.accuracy[1, 0] > 0.9


def test_a_blank_counts_against_the_judge(scored):
    votes, plan = outvoted(150), BudgetPlan(0.05, 0, 10)
    assert scored(votes, plan).beats_panel[0]
    assert not scored(votes, plan, blank=[0, 1]).beats_panel[0]


def test_the_best_of_many_equal_judges_is_seldom_named(scored):
    random = np.random.default_rng(0)
    right = np.arange(400) % 2
    votes = panel([random.permutation(right) for _ in range(12)] + [right] * 13)
    plan = BudgetPlan(0.05, 0, 40)
    named = [scored(votes, plan, shuffle=random.permutation(400)).beats_panel for _ in range(60)]
    assert np.any(named, axis=1).mean() <= 0.05


def test_doubtful_items_do_not_stand_for_the_job(scored):
    # Worker 0 wins on the 40 doubtful items, and loses on 100 of the 1,000 others.
    first = ([0] + [1] * 9) * 100 + [1] * 40
    votes = panel([first] + [[1] * 1000 + [0] * 40] * 2)
    found = scored(votes, BudgetPlan(0.05, 40, 100))
    assert not found.beats_panel.any()
    assert found.accuracy[0, 1] == pytest.approx(940 / 1040)
    assert found.accuracy[0, 0] < 940 / 1040 < found.accuracy[0, 2]
    assert found.majority[1] == found.labels[1] == pytest.approx(1000 / 1040)


def test_a_worker_whom_no_answer_checks_has_no_score(scored):
    found = scored(panel([[1, 1, 1, 1], [-1, -1, 0, 0]]), BudgetPlan(0.05, 0, 2))
    assert found.answered.tolist() == [2, 0]
    assert np.isnan(found.accuracy[1]).all()


def test_settled_labels_do_not_flatter_ours(scored):
    labels = np.array([1] * 100 + [0] * 100)
    found = scored(outvoted(200), BudgetPlan(0.05, 0, 100), labels, settled=labels == 1)
    assert found.labels[1] == 0
