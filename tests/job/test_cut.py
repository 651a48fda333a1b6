import numpy as np
import pytest

from ldlcc_ref.formats import Labels
from ldlcc_ref.job.cut import cut_line, cut_of


def labels_with(status="ok", **fields):
    """A hundred sure labels, and a hundred doubtful ones."""
    return Labels(
        items=tuple(map(str, range(200))),
        class_names=("a",),
        classes=("a",),
        codes=np.zeros(200, int),
        confidence=np.repeat([0.99, 0.4], 100),
        table={"status": [status] * 200},
        **fields,
    )


def line_of(labels, target=0.95, budget=None, right=None, bounds=None):
    correct = None if right is None else (np.arange(200) < right).astype(float)
    return cut_line(labels, cut_of(labels, target, budget), correct, bounds)


def test_gold_says_how_many_accepted_labels_were_right():
    assert "accept 100 (--check-gold finds 95 of 100 right)" in line_of(labels_with(), right=95)


@pytest.mark.parametrize(
    "evidence",
    [{"right": 94}, {"bounds": (0.7, 0.94)}, {"right": 90, "target": None, "budget": 100}],
)
def test_accept_is_not_said_beside_evidence_against_it(evidence):
    line = line_of(labels_with(), **evidence)
    assert "accept" not in line
    assert "the other 100 fall short" in line


def test_a_stored_withdrawal_is_obeyed():
    labels = labels_with(withdrawn_by="gold")
    assert cut_of(labels, 0.5, None).review.all()
    assert cut_of(labels, None, 100).review.sum() == 100
    assert "accept" not in line_of(labels, 0.5) + line_of(labels, None, 100)


def test_untested_confidences_give_no_count_of_errors():
    assert line_of(labels_with("assumed")).endswith("review 200, which is every label")
