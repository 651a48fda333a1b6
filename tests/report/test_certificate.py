import re

import numpy as np
import pytest
from browser import NAMES, Page

from ldlcc_ref.delivery import deliver, next_sheet
from ldlcc_ref.report import render_certificate

N = 600
ITEMS = [f"photo{number}" for number in range(N)]
TRUTH = dict(zip(ITEMS, NAMES * (N // 6), strict=True))
# Every tenth label is wrong, and most of those are doubted.
LABELS = [NAMES[(number + (number % 10 == 0)) % 6] for number in range(N)]
CONFIDENCE = np.where((np.arange(N) % 10 == 0) & (np.arange(N) >= 100), 0.5, 0.98)
RESULT = {"item": ITEMS, "label": LABELS, "confidence": CONFIDENCE}


def answered_sheets(result, **goal):
    sheets = []
    while (columns := next_sheet(result, sheets, **goal).columns)["item"]:
        answers = [TRUTH[item] for item in columns["item"]]
        sheets.append(columns | {title: answers for title in columns if title.startswith("answer")})
    return sheets


@pytest.mark.parametrize(
    "goal, method",
    [({}, "fixed beforehand"), ({"budget": 100}, "one sheet"), ({"positive": "$x$"}, "one class")],
)
def test_the_page_states_the_guarantee_and_what_the_expert_did(goal, method):
    final = deliver(RESULT, answered_sheets(RESULT, **goal))
    page = Page(render_certificate(final, "final.csv"))
    answered = final.columns["source"].count("expert")
    changed = sum(np.array(final.columns["label"]) != LABELS)
    counts = f"{N - answered} kept", f"{answered} from the expert", f"changed {changed} of"
    assert page.has_in_order("final.csv", final.statement, *counts, "Each class", method)
    steps = np.array([row[1:] for row in page.rows if row[0].startswith(("Blind", "Review"))], int)
    assert steps.sum(axis=0).tolist() == [answered, changed]
    assert "photo" not in page.source


def test_class_figures_are_intervals_and_names_stay_text():
    page = Page(render_certificate(deliver(RESULT, answered_sheets(RESULT, budget=100)), "<i>"))
    assert {row[0] for row in page.rows[1:7]} == set(NAMES)
    cells = [cell for row in page.rows[1:7] for cell in row[1:]]
    assert all(re.fullmatch(r"[\d.%]+ to [\d.%]+", cell) for cell in cells)
    assert not {"script", "img", "i"} & set(page.tags)


def test_a_target_that_is_not_shown_is_said_at_the_top():
    final = deliver(RESULT, [next_sheet(RESULT).columns])
    assert Page(render_certificate(final)).has_in_order("not yet shown", "Each class")


def test_workers_are_named_only_on_request():
    votes = ITEMS * 2, ["Ada"] * N + ["Bo"] * N, [*TRUTH.values(), *LABELS]
    final = deliver(RESULT, answered_sheets(RESULT, budget=100), votes=votes)
    by_rank = Page(render_certificate(final)).text
    assert "Worker 2" in by_rank
    assert "Ada" not in by_rank
    assert Page(render_certificate(final, name_workers=True)).has_in_order("Ada", "Bo")


def test_each_question_has_its_own_statement_and_classes():
    both = {title: list(cells) * 2 for title, cells in RESULT.items()}
    both["question"] = ["<b>"] * N + ["kind"] * N
    final = deliver(both, answered_sheets(both, budget=100))
    page = Page(render_certificate(final))
    assert page.has_in_order(*final.statement.splitlines(), "Each class: <b>", "Each class: kind")
