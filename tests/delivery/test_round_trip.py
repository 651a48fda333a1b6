import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from ldlcc_ref.delivery import deliver, next_sheet
from ldlcc_ref.delivery.frozen import Ticket, freeze
from ldlcc_ref.downstream.audit import Plan
from ldlcc_ref.formats import read_result, write_table

STORED = Path(__file__).with_name("version_1")


def test_two_sheets_give_a_file_that_meets_the_target(desk):
    audit, review = desk.both_sheets()
    assert list(audit[0]) == ["item", "answer", "ticket"]
    assert list(review[0]) == ["item", "label", "votes", "answer", "ticket"]
    asked = {row["item"] for row in audit + review}
    assert len(asked) == len(audit) + len(review) < 250
    assert desk.deliver()[0] == (
        "At least 95% of these 300 labels match the expert's, with 95% confidence; "
        f"the expert answered {len(asked)}.\n"
    )
    final = desk.rows("final.csv")
    assert [row["item"] for row in final] == desk.result["item"]
    for row, ours in zip(final, desk.result["label"], strict=True):
        right = ("expert", desk.truth[row["item"]]) if row["item"] in asked else ("crowd", ours)
        assert (row["source"], row["label"], row["crowd_label"]) == (*right, ours)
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


def test_a_budget_sets_the_target_and_then_limits_the_review(desk):
    printed = desk.run("sheet --budget 90 -o audit.csv")
    target = float(re.search(r"should show ([\d.]+)%", printed)[1]) / 100
    audit = desk.answer("audit.csv")
    assert 0.8 < target < 0.95 and f"target={target:.3g}/" in audit[0]["ticket"]
    desk.run(f"sheet --answers audit.csv --budget {len(audit) + 2} -o review.csv")
    assert len(desk.rows("review.csv")) == 2


def test_every_form_of_a_result_draws_the_same_audit(desk):
    frame = pd.DataFrame(desk.result)
    frame[::-1].round(9).to_excel("resaved.xlsx", index=False)
    forms = [read_result("result.csv"), SimpleNamespace(columns=desk.result), frame, "resaved.xlsx"]
    expected = next_sheet("result.csv").columns
    assert all(next_sheet(form).columns == expected for form in forms)
    assert next_sheet(frame, seed=1).columns["item"] != expected["item"]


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
    write_table("result.csv", desk.result)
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


def test_the_workbook_is_ready_to_fill_in(desk):
    desk.make(["=a", "b, c"], [f"{i:04}" for i in range(300)])
    texts = {
        "item": range(300),
        "text": ["=1+1 " + "long " * 40] * 300,
        "url": ["https://a.b/c"] * 300,
    }
    next_sheet("result.csv", items=texts).save("audit.xlsx")
    book = openpyxl.load_workbook("audit.xlsx")
    page = book["answers"]
    (drop_down,) = page.data_validations.dataValidation
    assert (str(drop_down.sqref), page.freeze_panes) == (f"D2:D{page.max_row}", "A2")
    assert drop_down.formula1 == "classes!$A$1:$A$3"
    assert [cell.value for cell in book["classes"]["A"]] == ["=a", "b, c", "unsure"]
    assert page["B2"].data_type == "s" and page["C2"].hyperlink.target == "https://a.b/c"
    assert page.column_dimensions["B"].width == 70 and page.row_dimensions[2].height > 45
    for row in page.iter_rows(min_row=2):
        row[3].value, row[3].data_type = desk.truth[row[0].value], "s"
    book.save("audit.xlsx")
    assert deliver("result.csv", "audit.xlsx").figures["answered"] == page.max_row - 1


def test_an_export_gives_its_text_but_nothing_that_tells_of_a_label(desk):
    rows = [
        {"task": item, "worker": worker, "said": label, "text": f"t{item}", "answer": "Paris"}
        for item, label in zip(desk.result["item"], desk.result["label"], strict=True)
        for worker in "ab"
    ]
    desk.save("export.csv", rows)
    printed = desk.run("sheet --items export.csv -o audit.csv")
    assert "within an item: 'worker'" in printed and "a label away: 'said'" in printed
    audit = desk.rows("audit.csv")
    assert list(audit[0]) == ["item", "text", "item_answer", "answer", "ticket"]
    assert all(row["text"] == "t" + row["item"] for row in audit)
    assert list(next_sheet("result.csv", items="result.csv").columns) == [
        "item",
        "answer",
        "ticket",
    ]


def test_no_shape_of_export_shows_its_votes_in_the_blind_sheet(desk):
    rows = [
        {
            "id": item,
            "data": {"text": f"Is {item}, true, or not?", "meta": {"guess": label}},
            "subject": {item: "leaf.jpg"},
            "turns": [{"say": "Hello"}, {"say": "Goodbye"}],
            "annotations": [{"result": [{"value": {"choices": [label]}}]}],
            "labels": [label] * 3,
            "joined": f"{label}|{label}",
            "counts": {label: 3},
            "n_true": 3 * (label == "true"),
            "fact:confidence": 0.7,
        }
        for item, label in zip(desk.result["item"], desk.result["label"], strict=True)
    ]
    Path("export.json").write_text(json.dumps(rows))
    columns = next_sheet("result.csv", items="export.json").columns
    assert list(columns) == ["item", "data.text", "subject", "turns", "answer", "ticket"]
    assert columns["data.text"] == [f"Is {item}, true, or not?" for item in columns["item"]]


def test_a_result_that_a_spreadsheet_respelled_keeps_its_classes(desk):
    labels = desk.result["label"]
    saved = {"label": [label.upper() for label in labels], "tally": [f"{q}: 3" for q in labels]}
    write_table("result.csv", desk.result | saved)
    assert next_sheet("result.csv").classes == ("FALSE", "TRUE")
    write_table("gold.csv", {"item": desk.result["item"], "gold": labels})
    assert "on the same items is 1.0000" in desk.run("evaluate --gold gold.csv")
    write_table("result.csv", desk.result | {"tally": ["01:03"] * len(labels)})
    assert "majority" not in desk.run("evaluate --gold gold.csv")


def test_no_command_writes_over_answers(desk):
    audit, _ = desk.both_sheets()
    for command in "review", "more-votes --budget 5", "label":
        assert "holds answers" in desk.run(f"{command} -o audit.csv", 2)
    assert desk.rows("audit.csv") == audit


def test_the_ids_of_an_item_table_are_found_by_content_and_never_guessed(desk):
    ids = desk.result["item"]
    sheet = next_sheet("result.csv", items={"id": [f"h{i}" for i in ids], "Input.code": ids})
    assert sheet.columns["id"] == [f"h{i}" for i in sheet.columns["item"]]
    indexed = pd.DataFrame({"id": [f"h{i}" for i in ids]}, pd.Index(ids, name="item"))
    assert next_sheet("result.csv", items=indexed).columns == sheet.columns
    by_vote = {"id": range(600), "leaf": ids[::-1] * 2}
    for table in {"a": ids, "b": ids[::-1]}, {"item": ["x"], "text": ["y"]}, by_vote:
        with pytest.raises(ValueError, match="needs one column"):
            next_sheet("result.csv", items=table)


def test_the_draw_favours_no_item():
    result = {"item": range(40), "label": [0] * 40, "confidence": np.linspace(0.9, 1, 40)}
    frozen = freeze(result)
    tickets = [Ticket(Plan(0.8, 0.05, 0, 10), seed, frozen.fingerprint) for seed in range(1000)]
    counts = np.bincount(np.concatenate([ticket.draw(frozen).sample for ticket in tickets]))
    assert np.abs(counts - 250).max() < 4 * np.sqrt(1000 * 0.25 * 0.75)


@pytest.mark.parametrize("column", ["answer", "mine"])
@pytest.mark.parametrize("command", ["sheet", "deliver --answers audit.csv"])
def test_a_sheet_with_answers_is_never_overwritten(desk, command, column):
    desk.run("sheet -o audit.csv")
    desk.run("sheet -o audit.csv")
    desk.save("worked.csv", [row | {column: "true"} for row in desk.rows("audit.csv")])
    before = Path("worked.csv").read_bytes()
    assert "answers; write to a new file" in desk.run(f"{command} -o worked.csv", 2)
    assert Path("worked.csv").read_bytes() == before


def test_sheets_of_version_1_still_open(desk):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    printed, final = desk.deliver()
    assert "At least 80% of these 40 labels match the expert's, with 90% confidence" in printed
    delivered = [(row["item"], row["label"], row["check"]) for row in desk.rows("final.csv")]
    assert delivered == [tuple(row.values()) for row in desk.rows("expected.csv")]


def test_the_manuals_example_runs(capsys):
    manual = (Path(__file__).parents[2] / "docs/audit.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    assert capsys.readouterr().out.startswith("At least 95% of these 2,000 labels")
