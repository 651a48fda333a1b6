"""What a sheet shows of its items."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

from ldlcc_ref.delivery import deliver, next_sheet


@pytest.fixture
def export(desk):
    rows = [
        {"task": item, "worker": worker, "said": label, "text": f"t{item}", "answer": "Paris"}
        for item, label in zip(desk.result["item"], desk.result["label"], strict=True)
        for worker in "ab"
    ]
    desk.save("export.csv", rows)


def test_columns_must_be_named_and_the_advice_works(desk, export):
    printed = desk.run("sheet --items export.csv -o audit.csv", 2)
    assert "'said', 'text', 'answer'" in printed and not Path("audit.csv").exists()
    desk.run(f"sheet --items export.csv {printed.partition('such as ')[2]} -o audit.csv")
    audit = desk.rows("audit.csv")
    assert list(audit[0]) == ["item", "text", "answer", "ticket"]
    assert all(row["text"] == "t" + row["item"] for row in audit)


def test_a_shown_column_is_not_taken_for_the_experts_own(desk, export):
    desk.run("sheet --items export.csv --show said,answer --show Text -o audit.csv")
    audit = desk.answer("audit.csv")
    assert list(audit[0]) == ["item", "said", "item_answer", "text", "answer", "ticket"]
    assert any(row["said"] != row["answer"] for row in audit)
    desk.deliver("audit.csv", 1)
    assert list(desk.rows("final.csv")[0])[-1] == "confidence"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--items export.csv --show worker", "has another 'worker'"),
        ("--items export.csv --show txt", "no column 'txt'"),
        ("--show text", "--items"),
        ("--items result.csv", "--show"),
    ],
)
def test_what_cannot_be_shown_is_refused(desk, export, flags, cause):
    assert cause in desk.run(f"sheet {flags} -o audit.csv", 2)


def test_the_only_column_is_shown_unless_it_holds_the_classes(desk):
    ids = desk.result["item"]
    sheet = next_sheet("result.csv", items={"item": ids[:100], "text": ["a leaf"] * 100})
    assert set(sheet.columns["text"]) == {"a leaf", None} and "lacks" in sheet.notes[-1]
    with pytest.raises(ValueError, match="holds classes.*show='gold'"):
        next_sheet("result.csv", items={"item": ids, "gold": ["tbd", *desk.result["label"][1:]]})


def test_keys_of_json_objects_are_shown_one_by_one(desk):
    rows = [
        {"id": item, "data": {"text": f"Is {item} true?", "meta": {"guess": label}}}
        for item, label in zip(desk.result["item"], desk.result["label"], strict=True)
    ]
    Path("export.json").write_text(json.dumps(rows))
    with pytest.raises(ValueError, match="'data.text', 'data.meta.guess'"):
        next_sheet("result.csv", items="export.json")
    columns = next_sheet("result.csv", items="export.json", show="data.text").columns
    assert list(columns) == ["item", "data.text", "answer", "ticket"]
    assert columns["data.text"] == [f"Is {item} true?" for item in columns["item"]]


def test_the_ids_of_an_item_table_are_found_by_content_and_never_guessed(desk):
    ids = desk.result["item"]
    sheet = next_sheet("result.csv", items={"id": [f"h{i}" for i in ids], "Input.code": ids})
    assert sheet.columns["id"] == [f"h{i}" for i in sheet.columns["item"]]
    indexed = pd.DataFrame({"id": [f"h{i}" for i in ids]}, pd.Index(ids, name="item"))
    assert next_sheet("result.csv", items=indexed).columns == sheet.columns

    numbered = {"id": range(300), "leaf": ids[::-1], "text": [f"h{i}" for i in ids[::-1]]}
    with pytest.raises(ValueError, match="'id', 'leaf' could each be.*item="):
        next_sheet("result.csv", items=numbered)
    assert (
        next_sheet("result.csv", items=numbered, item="leaf").columns["text"] == sheet.columns["id"]
    )


@pytest.mark.parametrize("letter", ["é", "🌳"])
def test_a_text_too_long_for_a_cell_goes_on_in_the_next(tmp_path, letter):
    result = {"item": ["a", "b"], "label": ["oak", "elm"]}
    text = letter * 40_000 + "the end"
    sheet = next_sheet(result, budget=2, items={"item": ["a", "b"], "text": [text, "short"]})
    assert "would not fit" in sheet.notes[-1]
    sheet.save(tmp_path / "audit.xlsx")
    saved = pd.read_excel(tmp_path / "audit.xlsx", index_col="item")
    pieces = saved.filter(like="text").loc["a"].tolist()
    assert "".join(pieces) == text
    assert max(len(piece.encode("utf-16-le")) for piece in pieces) <= 2 * 32_767
    assert list(deliver(result, saved.assign(answer="oak")).columns)[-1] == "confidence"


@pytest.mark.parametrize(
    ("name", "refusal", "flags", "text"),
    [
        ("items_row_number.csv", "'id', 'leaf_no'", "--item leaf_no", "leaf {} is"),
        ("items_row_number_lacks_three.csv", "'row', 'task_id'", "--item task_id", "leaf {}$"),
        ("items_telling_columns.csv", "'gold_code', 'model_prediction'", "--show text", "leaf {}$"),
        ("items_cp1251.csv", "--encoding cp1251", "--encoding cp1251", "[а-яА-Я ]+ {}$"),
    ],
)
def test_sample_tables_are_refused_and_then_shown_rightly(
    desk, samples_folder, name, refusal, flags, text
):
    folder = samples_folder / "faults/defaults"
    command = f"sheet --items {folder / name} -o audit.csv"
    assert refusal in desk.run(command, 2, on=folder / "result.csv")
    desk.run(f"{command} {flags}", on=folder / "result.csv")
    rows = desk.rows("audit.csv")
    assert list(rows[0]) == ["item", "text", "answer", "ticket"]
    with_text = [row for row in rows if row["text"]]
    assert len(with_text) >= len(rows) - 3
    assert all(re.match(text.format(row["item"]), row["text"]) for row in with_text)


def test_a_stray_quote_loses_no_row_and_deep_json_is_refused(desk, samples_folder):
    folder = samples_folder / "faults/defaults"
    result, table = folder / "result.csv", folder / "items_stray_quote.tsv"
    columns = next_sheet(result, budget=60, items=table).columns
    written = dict(line.split("\t") for line in table.read_text().splitlines()[1:])
    assert dict(zip(columns["item"], columns["text"], strict=True)) == written
    with pytest.raises(ValueError, match="limit of"):
        next_sheet(result, items=folder / "items_nested.csv")
