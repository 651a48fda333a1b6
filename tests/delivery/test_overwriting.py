"""No answer and no input is ever overwritten."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from ldlcc_ref.delivery import deliver, next_sheet
from ldlcc_ref.formats.table import open_table


def answered(frame):
    return frame.assign(answer="true")


def with_a_comment(frame, path):
    next_sheet("result.csv").save(path)
    book = openpyxl.load_workbook(path)
    book.active["A2"].comment = openpyxl.comments.Comment("surely false", "")
    book.save(path)


def as_open_document(frame, path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")


WORKED_ON = {
    "plain.csv": lambda frame, path: answered(frame).to_csv(path, index=False),
    "own_column.csv": lambda frame, path: frame.assign(mine="true").to_csv(path, index=False),
    "no_tickets.csv": lambda frame, path: answered(frame)[["item", "answer"]].to_csv(path),
    "no_header.csv": lambda frame, path: answered(frame).to_csv(path, header=False),
    "utf_16.tsv": lambda frame, path: answered(frame).to_csv(path, sep="\t", encoding="utf-16"),
    "plain.parquet": lambda frame, path: answered(frame).to_parquet(path),
    "plain.jsonl": lambda frame, path: answered(frame).to_json(path, orient="records", lines=True),
    "plain.xlsx": lambda frame, path: answered(frame).to_excel(path),
    "comment.xlsx": with_a_comment,
    "misnamed.csv": as_open_document,
}


@pytest.mark.parametrize("name", WORKED_ON)
def test_a_sheet_that_was_worked_on_is_never_overwritten(desk, name):
    sheet = next_sheet("result.csv")
    WORKED_ON[name](pd.DataFrame(sheet.columns), name)
    before = Path(name).read_bytes()
    assert "may hold answers" in desk.run(f"sheet -o {name}", 2)
    with pytest.raises(ValueError, match="may hold answers|are not written"):
        deliver("result.csv", sheet.columns).save(name)
    assert Path(name).read_bytes() == before


def test_no_command_writes_over_answers(desk):
    audit, _ = desk.both_sheets()
    for command in (
        "review -o audit.csv",
        "more-votes --budget 5 -o audit.csv",
        "deliver --answers review.csv -o audit.csv",
        "deliver --answers review.csv -o final.csv --report audit.csv",
    ):
        assert "may hold answers" in desk.run(command, 2)
    assert desk.rows("audit.csv") == audit


@pytest.mark.parametrize("name", ["audit.csv", "audit.xlsx"])
def test_a_blank_sheet_may_be_written_again(desk, name):
    desk.write("texts.csv", {"item": desk.result["item"], "text": ["a leaf"] * 300})
    for flags in "", "--budget 20 --items texts.csv --show text", "--items texts.csv --show text":
        desk.run(f"sheet {flags} -o {name}")
    assert open_table(name).column(1).names == ["a leaf"]


def test_a_remark_inside_a_shown_text_is_kept(desk):
    desk.write("texts.csv", {"item": desk.result["item"], "text": ["=a, leaf"] * 300})
    desk.run("sheet --items texts.csv --show text -o audit.csv")
    desk.run("sheet --items texts.csv --show text -o audit.csv")
    Path("audit.csv").write_text(Path("audit.csv").read_text().replace("leaf", "leaf: true", 1))
    assert "may hold answers" in desk.run("sheet --items texts.csv --show text -o audit.csv", 2)


def test_a_workbook_that_was_filled_in_from_python_is_kept(desk):
    sheet = next_sheet("result.csv")
    sheet.columns["answer"][0] = "true"
    sheet.save("audit.xlsx")
    assert "may hold answers" in desk.run("sheet -o audit.xlsx", 2)


def test_save_spares_the_inputs_even_from_another_folder(desk):
    desk.write("texts.csv", {"item": desk.result["item"], "text": ["a leaf"] * 300})
    sheet = next_sheet("result.csv", items="texts.csv", show="text")
    final = deliver("result.csv", sheet.columns)
    os.mkdir("elsewhere")
    os.chdir("elsewhere")
    for saved, path in (sheet, "../result.csv"), (sheet, "../texts.csv"), (final, "../result.csv"):
        with pytest.raises(ValueError, match="also the input"):
            saved.save(path)


def test_a_workbook_that_cannot_be_written_gives_one_line(desk):
    resource = pytest.importorskip("resource")
    done = subprocess.run(
        [sys.executable, "-B", "-m", "ldlcc_ref", "sheet", "result.csv", "-o", "audit.xlsx"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])},
        capture_output=True,
        text=True,
    )
    _, error = done.stderr.splitlines()
    assert error.startswith("ldlcc: error: audit.xlsx cannot be written")
    assert done.returncode == 2 and os.listdir() == ["result.csv"]


def test_kept_labels_are_never_replaced(desk):
    desk.run("sheet -o audit.csv")
    (kept,) = Path().glob("*not-for-expert*")
    assert desk.rows(kept) == desk.rows("result.csv")
    desk.result["confidence"] -= 0.001
    desk.write("result.csv", desk.result)
    before = kept.read_bytes()
    assert kept.name in desk.run("sheet -o audit.csv")
    assert kept.read_bytes() == before
