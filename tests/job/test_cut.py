import numpy as np
import pytest

from ldlcc_ref.job.decision import decide

CONFIDENCE, NOBODY = np.repeat([0.99, 0.4], 100), np.zeros(200, bool)


def outcomes(right):
    return (np.arange(200) < right).astype(float)


def test_a_range_that_straddles_the_target_is_called_too_wide():
    wide = decide(CONFIDENCE, NOBODY, 0.95, None, range_of=lambda among: (0.801, 0.991))
    assert "accept 100" in wide.line
    assert "80% to 100% right (90% range), which is too wide" in wide.range_line
    assert (
        "too wide"
        not in decide(CONFIDENCE, NOBODY, 0.95, None, None, lambda _: (0.96, 1)).range_line
    )


@pytest.mark.parametrize(
    "evidence", [{"correct": outcomes(94)}, {"range_of": lambda among: (0.7, 0.94)}]
)
def test_contrary_evidence_withdraws_a_targets_cut(evidence):
    decision = decide(CONFIDENCE, NOBODY, 0.95, None, **evidence)
    assert "accept" not in decision.line + decision.range_line
    assert "review 200" in decision.line
    assert decision.queue.review.all()


def test_gold_that_bears_the_target_out_is_shown_beside_it():
    decision = decide(CONFIDENCE, NOBODY, 0.95, None, outcomes(95))
    assert "accept 100" in decision.line
    assert "95 of 100 right" in decision.evidence


def test_a_budget_is_kept_but_its_estimate_is_withdrawn():
    decision = decide(CONFIDENCE, NOBODY, None, 100, outcomes(90))
    assert decision.queue.review.sum() == 100
    assert "accept" not in decision.line
    assert "accept" in decide(CONFIDENCE, NOBODY, None, 100, outcomes(98)).line
