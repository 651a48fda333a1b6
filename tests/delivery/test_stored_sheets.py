"""Sheets that users have stored give the statement and the final file that they gave."""

import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent
STORED = sorted(str(path.parent.relative_to(HERE)) for path in HERE.glob("*/*/statement.txt"))


def test_sheets_of_version_1_still_open(desk):
    shutil.copytree(HERE / "version_1", ".", dirs_exist_ok=True)
    printed, _ = desk.deliver()
    assert "At least 80% of these 40 labels match the expert's, with 90% confidence" in printed
    delivered = [(row["item"], row["label"], row["check"]) for row in desk.rows("final.csv")]
    assert delivered == [tuple(row.values()) for row in desk.rows("expected.csv")]


@pytest.mark.parametrize("folder", STORED)
def test_stored_sheets_give_what_they_gave(desk, folder):
    shutil.copytree(HERE / folder, ".", dirs_exist_ok=True)
    sheets = " ".join(sorted(map(str, Path().glob("sheet_*"))))
    assert desk.deliver(sheets)[0].startswith(Path("statement.txt").read_text("utf-8"))
    assert desk.rows("final.csv") == desk.rows("expected.csv")


def test_a_stored_audit_goes_on_blind_with_the_same_items(desk):
    shutil.copytree(HERE / "version_1", ".", dirs_exist_ok=True)
    desk.run("sheet --answers audit.csv -o next.csv")
    stored = {row["item"]: row["ticket"] for row in desk.rows("review.csv")}
    assert {row["item"]: row["ticket"] for row in desk.rows("next.csv")} == stored
    assert list(desk.rows("next.csv")[0]) == ["item", "answer", "ticket"]


def test_a_stored_workbook_is_replaced_only_if_it_is_blank(desk):
    shutil.copytree(HERE / "681eab9/budget_workbook", ".", dirs_exist_ok=True)
    assert "may hold answers" in desk.run("sheet -o sheet_1.xlsx", 2)
    desk.run("sheet -o blank.xlsx")
