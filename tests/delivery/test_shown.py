"""The columns that come along into a sheet or a final file."""

import json
from pathlib import Path

import pandas as pd
import pytest

from ldlcc_ref.delivery import deliver, next_sheet


@pytest.fixture
def export(desk):
    rows = [
        {"item": item, "worker": worker, "said": label, "text": f"t{item}", "answer": "Paris"}
        for item, label in zip(desk.result["item"], desk.result["label"], strict=True)
        for worker in "ab"
    ]
    desk.save("export.csv", rows)


def test_nothing_is_shown_unless_it_is_named(desk, export):
    desk.write("texts.csv", {"item": desk.result["item"], "text": ["a leaf"] * 300})
    assert "--show" in desk.run("sheet --items texts.csv -o audit.csv", 2)
    assert not Path("audit.csv").exists()
    desk.run("sheet --items export.csv --show text -o audit.csv")
    audit = desk.rows("audit.csv")
    assert list(audit[0]) == ["item", "text", "answer", "ticket"]
    assert all(row["text"] == "t" + row["item"] for row in audit)


def test_a_shown_column_is_not_taken_for_the_answers(desk, export):
    desk.run("sheet --items export.csv --show said,answer --show Text -o audit.csv")
    audit = desk.answer("audit.csv")
    assert list(audit[0]) == ["item", "said", "item_answer", "text", "answer", "ticket"]
    assert any(row["said"] != row["answer"] for row in audit)
    desk.deliver("audit.csv", 1)
    assert list(desk.rows("final.csv")[0])[-1] == "confidence"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--items export.csv --show worker", "'worker'"),
        ("--items export.csv --show txt", "'txt'"),
        ("--show text", "--items"),
        ("--items result.csv", "--show"),
    ],
)
def test_what_cannot_be_shown_is_refused(desk, export, flags, cause):
    assert cause in desk.run(f"sheet {flags} -o audit.csv", 2)


def test_items_that_the_table_lacks_are_noted(desk):
    texts = {"item": desk.result["item"][:100], "text": ["a leaf"] * 100}
    sheet = next_sheet("result.csv", items=texts, show="text")
    assert set(sheet.columns["text"]) == {"a leaf", None} and "lacks" in sheet.notes[0]


def test_the_users_columns_join_the_final_file_and_never_pass_for_ours(desk):
    desk.both_sheets()
    ids = desk.result["item"][::-1]
    theirs = {"leaf": ids, "text": [f"=t{item}" for item in ids], "label": ["x"] * 300}
    desk.write("texts.csv", theirs | {"answer": ["y"] * 300, "item_id": range(300)})
    flags = "--items texts.csv --item leaf --show text,label,answer,item_id"
    for _ in range(2):
        desk.run(f"deliver --answers audit.csv review.csv {flags} -o final.xlsx")
    final = pd.read_excel("final.xlsx", dtype=str, engine="openpyxl")
    assert list(final)[6:] == ["text", "item_label", "item_answer", "item_id"]
    assert set(next_sheet("final.xlsx").columns["item"]) < set(ids)
    assert final["text"].tolist() == [f"=t{item}" for item in desk.result["item"]]
    assert "also the input" in desk.run(f"deliver --answers audit.csv {flags} -o texts.csv", 2)


def test_the_experts_comments_reach_the_final_file_only_when_asked_for(desk):
    audit, _ = desk.both_sheets()
    audit[0]["comment"] = "the client is wrong"
    desk.save("audit.csv", audit)
    assert b"client" not in desk.deliver()[1]
    desk.deliver("audit.csv review.csv --items audit.csv --show comment")
    comments = {row["item"]: row["comment"] for row in desk.rows("final.csv") if row["comment"]}
    assert comments == {audit[0]["item"]: "the client is wrong"}


def test_keys_of_json_objects_are_shown_one_by_one(desk):
    rows = [
        {"id": item, "data": {"text": f"Is {item} true?", "meta": {"guess": label}}}
        for item, label in zip(desk.result["item"], desk.result["label"], strict=True)
    ]
    Path("export.json").write_text(json.dumps(rows))
    with pytest.raises(ValueError, match="data.meta.guess"):
        next_sheet("result.csv", items="export.json")
    columns = next_sheet("result.csv", items="export.json", show="data.text").columns
    assert list(columns) == ["item", "data.text", "answer", "ticket"]
    assert columns["data.text"] == [f"Is {item} true?" for item in columns["item"]]


def test_a_text_too_long_for_a_workbook_goes_through_a_csv_file(desk):
    result = {"item": ["a", "b"], "label": ["oak", "elm"]}
    texts = {"item": ["a", "b"], "text": ["é" * 200_000, "short"]}
    sheet = next_sheet(result, budget=2, items=texts, show="text")
    with pytest.raises(ValueError, match="write a .csv file"):
        sheet.save("audit.xlsx")
    sheet.columns["answer"] = ["oak", "oak"]
    sheet.save("audit.csv")
    assert deliver(result, "audit.csv").columns["label"] == ["oak", "oak"]
