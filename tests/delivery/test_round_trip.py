import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ldlcc_ref import label_items
from ldlcc_ref.delivery import deliver, next_sheet
from ldlcc_ref.formats import read_result
from ldlcc_ref.formats.tickets import Ticket


def test_two_sheets_give_a_file_that_meets_the_target(desk):
    audit, review = desk.both_sheets()
    assert list(audit[0]) == ["item", "answer", "ticket"]
    assert list(review[0]) == ["item", "label", "votes", "answer", "ticket"]
    asked = {row["item"] for row in audit + review}
    assert len(asked) == len(audit) + len(review) < 250
    assert desk.deliver()[0].startswith(
        "At least 95% of these 300 labels match the expert's, with 95% confidence; "
        f"the expert answered {len(asked)}.\n"
    )
    final = desk.rows("final.csv")
    assert [row["item"] for row in final] == desk.result["item"]
    for row, ours in zip(final, desk.result["label"], strict=True):
        right = ("expert", desk.truth[row["item"]]) if row["item"] in asked else ("crowd", ours)
        assert (row["source"], row["label"], row["crowd_label"]) == (*right, ours)
    for row, ours in zip(final, desk.result["confidence"], strict=True):
        assert float(row["confidence"]) == (1 if row["item"] in asked else ours)
    assert sum(row["label"] != desk.truth[row["item"]] for row in final) <= 15
    assert "shown" in desk.run("sheet --answers audit.csv review.csv -o third.csv")
    assert desk.rows("third.csv") == []
    desk.deliver("audit.csv review.csv third.csv")


def test_stopping_early_says_what_is_shown_and_what_is_next(desk):
    audit, review = desk.both_sheets()
    printed = desk.run("deliver --answers audit.csv -o final.csv --json --report page.html", 1)
    figures = json.JSONDecoder().raw_decode(printed)[0]
    right = np.mean([row["label"] == desk.truth[row["item"]] for row in desk.rows("final.csv")])
    assert 0.8 < figures["accuracy_at_least"] <= right
    assert (figures["shown"], figures["answered"]) == (False, len(audit))
    assert f"{len(review)} items to review" in figures["next_step"]
    assert figures["next_step"] in Path("page.html").read_text()
    desk.run("deliver --answers audit.csv review.csv -o final.csv --report page.html")
    assert "not yet shown" not in Path("page.html").read_text()


def test_a_budget_cuts_a_review_short(desk):
    audit, review = desk.both_sheets()
    desk.run(f"sheet --answers audit.csv --budget {len(audit) + 2} -o short.csv")
    assert desk.answer("short.csv") == review[:2]


@pytest.mark.parametrize("version", [1, 2])
def test_the_draw_favours_no_item(version):
    items = list(map(str, range(40)))
    tickets = [Ticket.of(version, {"seed": [seed], "result": ["0"]}) for seed in range(1000)]
    counts = np.bincount(np.concatenate([ticket.shuffled(items)[:10] for ticket in tickets]))
    assert np.abs(counts - 250).max() < 4 * np.sqrt(1000 * 0.25 * 0.75)


def test_every_form_of_a_result_draws_the_same_audit(desk):
    frame = pd.DataFrame(desk.result)
    frame[::-1].round(9).to_excel("resaved.xlsx", index=False)
    forms = [read_result("result.csv"), desk.result, frame, "resaved.xlsx"]
    expected = next_sheet("result.csv").columns
    assert all(next_sheet(form).columns == expected for form in forms)
    assert next_sheet(frame, seed=1).columns["item"] != expected["item"]


@pytest.mark.parametrize("flags", ["", "--distribution"])
def test_a_fresh_result_and_its_file_draw_the_same_audit_of_a_class(desk, flags):
    labels = np.random.default_rng(0).choice(list("abcd"), 240, p=[0.55, 0.2, 0.15, 0.1])
    votes = {"item": np.arange(240) // 4, "worker": list("wxyz") * 60, "label": labels}
    desk.write("votes.csv", votes)
    desk.run(f"label {flags} -o result.csv", on="votes.csv")
    fresh = next_sheet(label_items("votes.csv", distribution=bool(flags)), positive="a")
    assert deliver("result.csv", fresh.columns).figures["positive"] == "a"
    with pytest.raises(ValueError, match="also the input"):
        fresh.save("votes.csv")


def test_ids_and_labels_keep_their_types():
    result = {"item": np.arange(100), "label": [True, False] * 50, "confidence": [0.99] * 100}
    audit = pd.DataFrame(next_sheet(result).columns).assign(answer=True)
    final = deliver(result, audit).columns
    assert final["item"] == list(range(100))
    assert final["label"] == [i % 2 == 0 or i in set(audit["item"]) for i in range(100)]
    assert set(map(type, final["label"])) == {bool}


def test_gold_is_audited_like_any_label_and_doubted_labels_are_reviewed_first(desk):
    desk.result["status"] = ["gold"] * 100 + ["network_disagrees"] * 20 + ["ok"] * 180
    desk.result["confidence"][:120] = 1
    desk.write("result.csv", desk.result)
    audit, review = desk.both_sheets()
    assert 0.2 < np.mean([int(row["item"]) < 100 for row in audit]) < 0.5
    assert 100 <= int(review[0]["item"]) < 120
    desk.deliver()
    assert {row["source"] for row in desk.rows("final.csv")[:100]} == {"gold", "expert"}


def test_an_item_that_still_has_no_label_is_noted():
    result = {"item": range(100), "label": ["a"] * 50 + [None] * 50, "confidence": [0.9] * 100}
    final = deliver(result, next_sheet(result).columns)
    assert final.statement.startswith("At least 0% ")
    assert final.notes[-1].startswith("50 items still without a label")


def test_a_result_that_a_spreadsheet_respelled_keeps_its_classes(desk):
    labels = desk.result["label"]
    saved = {"label": [label.upper() for label in labels], "tally": [f"{q}: 3" for q in labels]}
    desk.write("result.csv", desk.result | saved)
    assert next_sheet("result.csv").classes == ("FALSE", "TRUE")
    desk.write("gold.csv", {"item": desk.result["item"], "gold": labels})
    assert "on the same items is 1.0000" in desk.run("evaluate --gold gold.csv")
    desk.write("result.csv", desk.result | {"tally": ["01:03"] * len(labels)})
    assert "majority" not in desk.run("evaluate --gold gold.csv")


def test_sheets_of_version_1_still_open(desk):
    shutil.copytree(Path(__file__).with_name("version_1"), ".", dirs_exist_ok=True)
    printed, final = desk.deliver()
    assert "At least 80% of these 40 labels match the expert's, with 90% confidence" in printed
    delivered = [(row["item"], row["label"], row["check"]) for row in desk.rows("final.csv")]
    assert delivered == [tuple(row.values()) for row in desk.rows("expected.csv")]


def test_a_text_that_version_1_showed_may_be_a_class(desk):
    shutil.copytree(Path(__file__).with_name("version_1"), ".", dirs_exist_ok=True)
    statement = desk.deliver()[0].splitlines()[0]
    audit = desk.rows("audit.csv")
    other = next(row["answer"] for row in audit if row["answer"] != audit[0]["answer"])
    texts = [other] + ["some words"] * (len(audit) - 1)
    desk.save("audit.csv", [{"said": text} | row for text, row in zip(texts, audit, strict=True)])
    assert desk.deliver()[0].startswith(statement)
    desk.save("audit.csv", [{"mine": other} | audit[0], *audit[1:]])
    assert "is under 'mine'" in desk.deliver(status=2)[0]


@pytest.mark.parametrize("kind", ["budget", "positive", "taught", "questions"])
def test_sheets_of_version_2_still_open(desk, kind):
    shutil.copytree(Path(__file__).with_name("version_2") / kind, ".", dirs_exist_ok=True)
    sheets = " ".join(sorted(map(str, Path().glob("sheet_*.csv"))))
    assert desk.deliver(sheets)[0].startswith(Path("statement.txt").read_text("utf-8"))
    assert desk.rows("final.csv") == desk.rows("expected.csv")


def test_the_manuals_example_runs(capsys):
    manual = (Path(__file__).parents[2] / "docs/audit.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    assert capsys.readouterr().out.startswith("At least 95% of these 2,000 labels")
