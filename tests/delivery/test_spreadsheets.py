"""Workbooks, and what spreadsheets do to sheets."""

import shutil
import subprocess
from pathlib import Path

import openpyxl
import pytest

from ldlcc_ref.delivery import deliver, next_sheet
from ldlcc_ref.messages import flag

SECTIONS = ["1.1", "1.10", "1.2"]
SECTION_IDS = [f"{chapter}.{section}" for chapter in (1, 2) for section in range(1, 21)]


def fill_in(path, answer_of, saved_as):
    book = openpyxl.load_workbook(path)
    header, *rows = book["answers"].iter_rows()
    answer = [cell.value for cell in header].index("answer")
    for row in rows:
        row[answer].value = answer_of(row[0].value)
        if isinstance(row[answer].value, str):
            row[answer].data_type = "s"
    book.save(saved_as)


def test_the_workbook_is_ready_to_fill_in(desk):
    desk.make(["=a", "b, c"], [f"{i:04}" for i in range(300)])
    texts = {
        "item": desk.result["item"],
        "text": ["=1+1 " + "long " * 40] * 300,
        "url": ["https://a.b/c"] * 300,
    }
    next_sheet("result.csv", items=texts, show=["text", "url"]).save("audit.xlsx")
    book = openpyxl.load_workbook("audit.xlsx")
    page = book["answers"]
    (drop_down,) = page.data_validations.dataValidation
    assert (str(drop_down.sqref), page.freeze_panes) == (f"D2:D{page.max_row}", "A2")
    assert drop_down.formula1 == "classes!$A$1:$A$3"
    assert [cell.value for cell in book["classes"]["A"]] == ["=a", "b, c", "unsure"]
    assert page["B2"].data_type == "s" and page["C2"].hyperlink.target == "https://a.b/c"
    assert page.column_dimensions["B"].width >= 70 and page.row_dimensions[2].height > 45
    fill_in("audit.xlsx", desk.truth.get, "audit.xlsx")
    assert deliver("result.csv", "audit.xlsx").figures["answered"] == page.max_row - 1


def test_a_class_that_looks_like_a_tally_is_one_choice(desk):
    desk.save(
        "votes.csv", [{"item": i, "worker": "w", "label": f"ratio: {i}, low"} for i in (1, 2)]
    )
    desk.run("label -o result.csv", on="votes.csv")
    choices = next_sheet("result.csv").choices["answer"]
    assert choices == ("ratio: 1, low", "ratio: 2, low", "unsure")


def test_classes_that_are_one_number_stay_apart_or_are_refused(desk):
    desk.make(SECTIONS, SECTION_IDS)
    desk.run("sheet --budget 40 -o audit.csv")
    audit = desk.answer("audit.csv")
    clean = desk.deliver("audit.csv")[1]
    assert {row["item"]: row["label"] for row in desk.rows("final.csv")} == desk.truth

    as_numbers = [
        row | {"item": float(row["item"]), "answer": float(row["answer"])} for row in audit
    ]
    desk.save("audit.csv", as_numbers)
    assert "in brackets, such as [1.1]" in desk.deliver("audit.csv", 2)[0]
    for row, written in zip(as_numbers, audit, strict=True):
        row["answer"] = written["answer"] if row["answer"] == 1.2 else f"[{written['answer']}]"
    desk.save("audit.csv", as_numbers)
    assert desk.deliver("audit.csv")[1] == clean

    desk.save("more.csv", [{"item": "1.1", "answer": "1.2"}])
    assert "exactly one item" in desk.deliver("audit.csv more.csv", 2)[0]


@pytest.mark.parametrize("classes", [["0,5", "0.5"], ["0,5", "0.5", "0.50"]])
def test_a_class_with_a_comma_is_answered_as_it_is_spelled(desk, classes):
    desk.make(classes, SECTION_IDS)
    desk.run("sheet --budget 40 -o audit.csv")
    rows = desk.answer("audit.csv")
    offered = {choice.strip("[]"): choice for choice in next_sheet("result.csv").choices["answer"]}
    assert (offered["0,5"], offered["0.5"]) == ("0,5", "[0.5]" if "0.50" in classes else "0.5")
    desk.save("audit.csv", [row | {"answer": offered[row["answer"]]} for row in rows])
    final = deliver("result.csv", "audit.csv").columns
    label_of = dict(zip(final["item"], final["label"], strict=True))
    assert [label_of[row["item"]] for row in rows] == [row["answer"] for row in rows]


def test_one_number_pasted_among_a_workbooks_texts_is_refused(desk):
    desk.make(SECTIONS, SECTION_IDS)
    desk.run("sheet --budget 40 -o blank.xlsx")
    fill_in("blank.xlsx", lambda item: "1.1", "texts.xlsx")
    desk.deliver("texts.xlsx")
    fill_in("blank.xlsx", lambda item: 1.1 if item == "2.7" else "1.10", "pasted.xlsx")
    assert desk.deliver("pasted.xlsx", 2)[0].count("in brackets") == 1


@pytest.mark.parametrize("name", ["sections.csv", "section_ids.csv", "class_with_colon.csv"])
def test_awkward_sample_names_come_back_from_a_workbook(desk, samples_folder, name):
    votes = samples_folder / "faults/defaults" / name
    desk.truth = {row["item"]: row["label"] for row in desk.rows(votes)}
    classes = flag("classes", sorted(set(desk.truth.values())))
    desk.run(f"label {classes} -o result.csv", on=votes)
    desk.run("sheet --budget 20 -o audit.xlsx")
    listed = [cell.value for cell in openpyxl.load_workbook("audit.xlsx")["classes"]["A"]]
    choice_of = {choice.strip("[]"): choice for choice in listed}
    assert set(choice_of) == {*desk.truth.values(), "unsure"}
    fill_in("audit.xlsx", lambda item: choice_of[desk.truth[item]], "audit.xlsx")
    desk.deliver("audit.xlsx")
    assert {row["item"]: row["label"] for row in desk.rows("final.csv")} == desk.truth


@pytest.mark.parametrize("ids", ["tile_x{:04}_y0001.png", "doc\v{}", " {} ", "<r>{}</r>", "={}+1"])
def test_awkward_ids_come_back_from_a_workbook(desk, ids):
    result = {"item": [ids.format(i) for i in range(20)], "label": ["oak"] * 20}
    sheet = next_sheet(result, budget=20, classes=["elm"])
    sheet.columns["answer"] = [
        "elm" if "1" in item[:10] else "oak" for item in sheet.columns["item"]
    ]
    sheet.save("audit.xlsx")
    final = deliver(result, "audit.xlsx", classes=["elm"]).columns
    expected = dict(zip(sheet.columns["item"], sheet.columns["answer"], strict=True))
    assert dict(zip(final["item"], final["label"], strict=True)) == expected


@pytest.mark.parametrize("name", ["tile_ids.xlsx", "ctrl_id.csv"])
def test_awkward_sample_ids_go_through_a_sheet_and_back(desk, samples_folder, name):
    desk.run("label -o result.csv", on=samples_folder / "misread" / name)
    desk.run("sheet --budget 50 -o audit.xlsx")
    labels = desk.rows("result.csv")
    fill_in("audit.xlsx", lambda item: labels[0]["label"], "audit.xlsx")
    desk.deliver("audit.xlsx")
    final = [(row["item"], row["source"]) for row in desk.rows("final.csv")]
    assert final == [(row["item"], "expert") for row in labels]


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_a_round_trip_through_libreoffice(desk):
    desk.make(SECTIONS, SECTION_IDS)
    desk.run("sheet --budget 40 -o blank.xlsx")
    fill_in("blank.xlsx", desk.truth.get, "workbook.xlsx")
    desk.run("sheet --budget 40 -o bare.csv")
    rows = desk.answer("bare.csv")
    listed = {"1.1": "[1.1]", "1.10": "[1.10]", "1.2": "1.2"}
    desk.save("listed.csv", [row | {"answer": listed[row["answer"]]} for row in rows])
    profile = f"-env:UserInstallation={Path('profile').resolve().as_uri()}"
    convert = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "saved"]
    subprocess.run([*convert, "workbook.xlsx", "bare.csv", "listed.csv"], check=True, timeout=120)

    for name in "workbook", "listed":
        desk.deliver(f"saved/{name}.xlsx")
        assert {row["item"]: row["label"] for row in desk.rows("final.csv")} == desk.truth
    assert "in brackets" in desk.deliver("saved/bare.xlsx", 2)[0]
