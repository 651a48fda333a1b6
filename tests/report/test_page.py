import subprocess
import sys

import pytest
from browser import NAMES, Page

from ldlcc_ref import label_items, label_questions
from ldlcc_ref.report import page as page_module
from ldlcc_ref.report import render_report
from ldlcc_ref.simulation import simulate_job

SHARES = {"aggregator": "mv", "method": "none"}


def page_of(result, inputs=None):
    return Page(render_report(result, inputs))


def small(**options):
    """Items a and b are unanimous, c is split, and d has no votes."""
    labels = ["cat"] * 3 + ["dog"] * 3 + ["cat", "cat", "dog", None]
    votes = list("aaabbbcccd"), ["w1", "w2", "w3"] * 3 + ["w1"], labels
    return label_items(votes, **SHARES | options)


def test_pictures_lead_and_the_summary_is_quoted_whole():
    result = small(check_gold={"a": "cat", "b": "dog", "c": "dog"})
    page = page_of(result, {"votes": "v.csv"})
    pictures = ["Confidence", "Against ground truth", "Workers"]
    tables = ["Least certain items", "Weakest workers", "each pair"]
    assert page.has_in_order(*pictures, *result.summary, *tables, "votes: v.csv")
    assert len(page.links) == 3


def test_the_tables_start_with_the_least_certain_item_and_the_weakest_worker():
    rows = page_of(small()).rows
    assert rows[1:3] == [["d", "no_votes", "–", ""], ["c", "cat", "67%", "cat ×2, dog ×1"]]
    worker, votes, _, mistake = rows[
        rows.index(["Worker", "Votes", "Accuracy", "Commonest mistake"]) + 1
    ]
    assert (worker, votes, mistake) == ("w3", "3", "says dog for cat ×1")


def test_no_label_is_said_to_be_accepted():
    assert "accept" not in page_of(label_items(simulate_job(n_items=300).votes)).text.lower()


def test_gold_that_was_learned_from_is_never_drawn(monkeypatch):
    drawn = []

    def record(ax, confidence, correct, raw_confidence):
        drawn.append((confidence.tolist(), correct.tolist()))

    monkeypatch.setattr(page_module, "plot_reliability", record)
    gold = {"a": "cat", "c": "dog"}
    assert "Against ground truth" not in page_of(small(check_gold=gold, gold=gold)).text
    page_of(small(check_gold=gold, gold={"a": "cat"}))
    assert drawn == [([pytest.approx(2 / 3)], [0])]


def test_users_text_stays_text():
    rows = [(i, w, NAMES[(a + b) % 6]) for a, i in enumerate(NAMES) for b, w in enumerate(NAMES)]
    result = label_items(tuple(zip(*rows, strict=True)), **SHARES)
    page = page_of(result, dict(zip(NAMES, NAMES, strict=True)))
    assert "script" not in page.tags
    assert all(link.startswith("data:image/png;") for link in page.links)
    assert all(page.text.count(name) >= 4 for name in NAMES)


def test_unprintable_and_huge_names_do_no_harm():
    votes = ["\u202e" + "x" * 100_000 + ".jpg"] * 2, ["v", "w"], ["a", "b"]
    page = page_of(label_items(votes, **SHARES), {"votes": "\udce9.csv"})
    assert len(page.text.encode()) < 5000
    assert "\u202e" not in page.source
    assert "x.jpg" in page.text


def test_a_large_job_gives_a_small_page():
    votes = simulate_job(n_items=20_000, n_workers=3000, n_classes=40).votes
    page = page_of(label_items(votes, **SHARES))
    assert len(page.source) < 200_000
    assert len(page.rows) == 18
    assert "The 60 busiest workers" in page.text


def test_probabilities_from_elsewhere_need_no_votes():
    given = {"item": ["a", "b"], "cat": [0.999, 0.4], "dog": [0.001, 0.6]}
    page = page_of(label_items(None, probabilities=given, method="none"))
    # Near certainty is not rounded up.
    assert page.rows[1:] == [["b", "dog", "60%", "–"], ["a", "cat", "99%", "–"]]


@pytest.mark.parametrize("workers", [None, ["w"] * 4])
def test_workers_who_are_unnamed_or_never_meet_are_not_judged(workers):
    page = page_of(label_items((list("aabb" if workers is None else "abcd"), workers, [*"xyxx"])))
    assert len(page.links) == 1
    assert "Weakest workers" not in page.text


def test_few_raters_get_a_kappa_for_each_pair():
    # Ann and Bob agree on 3 of 4 items, where chance gives 2. Cy meets only Ann, on one item.
    votes = [*"1122334455"], ["Ann", "Bob"] * 4 + ["Ann", "Cy"], [*"xxxxyyxyxy"]
    rows = page_of(label_items(votes, **SHARES)).rows
    assert rows[-3:] == [["", "Ann", "Bob"], ["Bob", "0.50 (4)"], ["Cy", "0.00 (1)", "– (0)"]]


def test_each_question_has_its_own_pictures_and_tables():
    votes = {"item": [*"112233"], "worker": [*"vwvwvw"], "kind": [*"aabbaa"], "<b>": [*"xyyxxy"]}
    result = label_questions(votes, questions=["kind", "<b>"], **SHARES)
    page = page_of(result)
    assert page.has_in_order(*result.summary, "kindConfidence", "a\xa0×2", "<b>Confid", "x\xa0×1")


def test_one_result_gives_one_page():
    assert render_report(small()) == render_report(small())


def test_matplotlib_loads_late_and_its_global_state_is_left_alone():
    script = """
import sys
from ldlcc_ref import label_items
from ldlcc_ref.report.page import render_report
assert "matplotlib" not in sys.modules
import matplotlib
before = list(dict.items(matplotlib.rcParams))  # resolves no backend
render_report(label_items((["a"], ["w"], ["x"]), aggregator="mv", method="none"))
assert "matplotlib.pyplot" not in sys.modules and list(dict.items(matplotlib.rcParams)) == before
"""
    subprocess.run([sys.executable, "-c", script], check=True)
