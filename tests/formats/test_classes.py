"""Which text is which class, and which is no answer."""

import numpy as np
import pytest

from ldlcc_ref.errors import InputError
from ldlcc_ref.formats.classes import BLANK, GAP, LISTED, OTHER, UNSURE, Classes, found_classes
from ldlcc_ref.formats.columns import Column
from ldlcc_ref.names import coded


def classes_of(*items):
    """The classes found in items that are each given as their votes, with spaces between."""
    votes = [(str(item), label) for item, labels in enumerate(items) for label in labels.split()]
    ids, labels = (Column(*coded(column)) for column in zip(*votes, strict=True))
    return sorted(set(found_classes("votes", labels, ids).values()))


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("oak", 0),
        (" OAK. ", 0),
        ("None", 1),
        ("0.50", 2),
        ("1.1", 3),
        ("1.10", 4),
        ("1.100", OTHER),
        ("size: 1, low", 5),
        ("size", OTHER),
        ("", BLANK),
        ("#REF!", BLANK),
        ("Pass", LISTED),
        ("n/a", GAP),
        ("Don't know?", UNSURE),
    ],
)
def test_a_text_is_a_class_or_has_a_reason(text, code):
    classes = Classes(("oak", "none", "0.5", "1.1", "1.10", "size: 1, low"), missing=("pass",))
    assert classes.code(text) == code


def test_a_word_for_a_gap_is_a_vote_except_among_numbers():
    assert Classes().no_votes(["none", "mild", ""]) == {"": BLANK}
    assert Classes().no_votes(["none", "1", "2"]) == {"none": GAP}
    assert Classes(("none", "1", "2")).no_votes(["none", "1", "2"]) == {}


def test_class_numbers_count_from_zero_or_one():
    classes = Classes(("elm", "oak"))
    assert classes.spellings(["1", "0"], numbered=True) == {"0": "elm", "1": "oak"}
    assert classes.spellings(["1", "2"], numbered=True) == {"1": "elm", "2": "oak"}
    assert classes.spellings(["1", "2"]) == {}


def test_numbers_that_meet_on_items_are_one_class_and_sections_are_two():
    assert classes_of("0.5 0.50 0.5", "0.50 0.5 0.5", "1 1.00 1") == ["0.5", "1"]
    assert classes_of("1.1 1.1", "1.10 1.10", "1.2 1.2") == ["1.1", "1.10", "1.2"]
    sometimes_confused = ["1.1 1.1 1.1", "1.10 1.10 1.10"] * 6 + ["1.1 1.10 1.1"]
    assert classes_of(*sometimes_confused) == ["1.1", "1.10"]


@pytest.mark.parametrize(
    ("items", "apart", "merged"),
    [
        (["A A", "a a", "A A", "a a", "B B"], ["A", "a", "B"], ["a", "B"]),
        (["0.5 0.5", "1 1", "0.50 0.50", "1.00 1"], ["0.5", "0.50", "1"], ["0.5", "1"]),
    ],
)
def test_spellings_that_keep_to_their_own_items_are_refused_with_both_lists(items, apart, merged):
    with pytest.raises(InputError) as caught:
        classes_of(*items)
    assert [option.value for option in caught.value.options] == [apart, merged]
    for advice in (apart, merged):
        assert Classes(tuple(advice)).codes(" ".join(items).split()).min() >= 0


def test_case_that_varies_at_random_is_one_class():
    rng = np.random.default_rng(0)
    for share in np.linspace(0.05, 0.5, 10):
        votes = rng.choice(["Oak", "oak"], (60, 3), p=[share, 1 - share])
        assert len(classes_of(*map(" ".join, votes))) == 1
