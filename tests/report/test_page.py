import base64
import re
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np

from ldlcc_ref import label_items, label_questions
from ldlcc_ref.report import render_report
from ldlcc_ref.report.markup import percent
from ldlcc_ref.simulation import simulate_job

SHARES = {"aggregator": "mv", "method": "none"}


class Page(HTMLParser):
    def __init__(self, result, inputs=None):
        super().__init__()
        self.source, self.text, self.tags, self.links = render_report(result, inputs), "", [], []
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for key, value in attrs if key in ("src", "href")]

    def handle_data(self, data):
        self.text += data * (self.tags[-1:] != ["style"])


def small(**options):
    """Items a and b are unanimous, c is split, and d has no votes."""
    labels = ["cat"] * 3 + ["dog"] * 3 + ["cat", "cat", "dog", None]
    votes = list("aaabbbcccd"), ["w1", "w2", "w3"] * 3 + ["w1"], labels
    return label_items(votes, **SHARES | options)


def assert_in_order(page, phrases):
    positions = [page.text.index(phrase) for phrase in phrases]
    assert positions == sorted(positions)


def test_the_page_keeps_its_order():
    page = Page(small(check_gold={"a": "cat", "b": "dog", "c": "dog"}, seed=7), {"votes": "v.csv"})
    in_order = [
        "Held-out gold finds 66.7% of the labels right.",
        "Next step",
        "2 to accept",
        "1 item without a label",
        "2 of 2 right",
        "Confidence before and after",
        "Accuracy against share accepted",
        "Of 3 labels with held-out gold, 66.7% are right",
        "d– no votes",
        "ccator dog (33%)66.7%66.7%cat ×2 w1, w2dog ×1 w3",
        "3 workers cast 9 votes",
        "raw agreement is 77.8%",
        "says dog for cat ×1",
        "Votes kept9",
        "Skipped: no label1",
        "votesv.csv--seed7",
    ]
    assert_in_order(page, in_order)
    assert len(page.links) == 3
    for link in page.links:
        svg = base64.b64decode(link.removeprefix("data:image/svg+xml;base64,")).decode()
        ids = {element.get("id") for element in ElementTree.fromstring(svg).iter()}
        assert set(re.findall(r'(?:href="|url\()#([^")]+)', svg)) <= ids


def test_it_opens_with_the_range_and_shows_the_likelier_label():
    result = label_items(simulate_job(n_items=400).votes, aggregator="mv")
    low, page = int(100 * result.accuracy_range[0]), Page(result)
    assert_in_order(page, [f"An estimated {low}% to", "Next step", "ldlcc sheet", "Review queue"])
    worst = result.distribution[result.decision.order[0]]
    assert f"likelier: class{worst.argmax()} ({worst.max():.0%})" in page.text


def test_gold_that_was_learned_from_is_never_scored():
    gold = {"a": "cat", "b": "cat"}
    only_fitted = Page(small(check_gold=gold, gold=gold))
    assert "learned from (2 labels) is never scored" in only_fitted.text
    assert "--check-gold" in only_fitted.text
    assert len(only_fitted.links) == 2
    mixed = Page(small(check_gold=gold, gold={"a": "cat"}))
    assert "Of 1 label with held-out gold, 0.0% are right" in mixed.text


def test_nothing_is_accepted_beside_gold_that_contradicts_it():
    votes = range(40), ["w"] * 40, ["x", "y"] * 20
    page = Page(label_items(votes, check_gold=dict.fromkeys(range(40), "x"), **SHARES))
    assert "held-out gold finds 20 of 40 right" in page.text
    assert "accept" not in page.text.lower()
    assert "Accuracy cannot be measured" in page.text
    assert "alpha) is undefined" in page.text


def test_users_text_stays_text():
    names = ["=1+1", "<script>", "$x$", '"><img src=x>', "$\\bad{$", "&amp;"]
    rows = [(i, w, names[(a + b) % 6]) for a, i in enumerate(names) for b, w in enumerate(names)]
    result = label_items(tuple(zip(*rows, strict=True)), **SHARES)
    page = Page(result, dict(zip(names, names, strict=True)))
    assert "script" not in page.tags
    assert all(link.startswith("data:image/svg+xml;") for link in page.links)
    assert all(page.text.count(name) >= 6 for name in names)


def test_unprintable_and_huge_names_do_no_harm():
    votes = ["\u202e" + "x" * 100_000 + ".jpg"] * 2, ["v", "w"], ["a", "b"]
    source = Page(label_items(votes, **SHARES), {"votes": "\udce9.csv"}).source
    assert len(source.encode()) < 150_000
    assert "\u202e" not in source
    assert "x.jpg" in source


def test_a_large_job_gives_a_small_page():
    votes = np.random.default_rng(0).integers([20_000, 3000, 40], size=(100_000, 3))
    page = Page(label_items(tuple(votes.T), **SHARES))
    assert len(page.source) < 200_000
    assert page.tags.count("tr") < 60


def test_probabilities_from_elsewhere_need_no_votes():
    given = {"item": ["a", "b", "c"], "cat": [0.9, 0.9, 0.6], "dog": [0.1, 0.1, 0.4]}
    page = Page(label_items(None, probabilities=given, method="none", budget=2))
    assert "came without votes" in page.text
    assert "The review budget is 2 items" in page.text
    assert "1 accepted label could as well have been reviewed" in page.text


def test_votes_without_workers_have_no_worker_table():
    page = Page(label_items((["a", "a", "b", "b"], None, ["x", "y", "x", "x"])))
    assert "do not name their workers" in page.text


def test_few_raters_get_a_kappa_for_each_pair():
    # Ann and Bob agree on 3 of 4 items, where chance gives 2. Cy meets only Ann, on one item.
    votes = [*"1122334455"], ["Ann", "Bob"] * 4 + ["Ann", "Cy"], [*"xxxxyyxyxy"]
    assert "AnnBobBob0.504 itemsCy0.001 item–0 items" in Page(label_items(votes, **SHARES)).text


def test_gold_that_was_picked_by_class_gives_recall_and_no_accuracy():
    labels = np.repeat(["rare"] * 30 + ["usual"] * 570, 2)
    votes = np.repeat(range(600), 2), ["v", "w"] * 600, labels
    gold = dict.fromkeys(range(40), "rare") | dict.fromkeys(range(40, 80), "usual")
    page = Page(label_items(votes, check_gold=gold, **SHARES))
    assert_in_order(page, ["An estimated", "no random sample", "rare30 of 4075%", "usual40 of 40"])
    assert "87.5% of the labels" not in page.text
    assert "Brier" not in page.text


def test_before_is_the_majoritys_label_with_its_share():
    job = simulate_job(n_items=300)
    votes = job.votes
    gold = dict(zip(votes.items, np.array(votes.classes)[job.truth], strict=True))
    counts = votes.counts()
    right = counts.argmax(axis=1) == job.truth
    brier = np.mean((counts.max(axis=1) / counts.sum(axis=1) - right) ** 2)
    page = Page(label_items(votes, check_gold=gold))
    assert_in_order(page, ["the majority’s label", f"Brier score (lower is better){brier:.3f}"])


def test_a_job_that_nothing_tests_gets_no_estimate():
    page = Page(label_items((range(40), ["w"] * 40, ["x", "y"] * 20)))
    assert "Nothing in this job shows how often a label is right." in page.text
    assert "An estimated" not in page.text


def test_each_question_has_its_own_figures():
    votes = {"item": [*"112233"], "worker": [*"vwvwvw"], "kind": [*"aabbaa"], "<b>": [*"xyyxxy"]}
    page = Page(label_questions(votes, questions=["kind", "<b>"], **SHARES))
    rows = ["kind31.000an estimated 100%0", "<b>3-0.667an estimated 50%3"]
    details = ["100% of the 3 labels", "alpha) is 1.000", "50% of the 3 labels", "is -0.667"]
    assert_in_order(page, ["2 questions", *rows, *details, "Settings"])
    assert (page.tags.count("h1"), page.tags.count("details")) == (1, 2)


def test_one_result_gives_one_page():
    assert render_report(small()) == render_report(small())


def test_near_certainty_is_not_rounded_up():
    assert [percent(0.99999), percent(0.999, 0), percent(1)] == ["99.9%", "99%", "100.0%"]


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
