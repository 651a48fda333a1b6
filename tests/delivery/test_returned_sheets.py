from pathlib import Path

import pytest

HARMLESS = {
    "sorted": lambda rows: sorted(rows, key=lambda row: row["item"]),
    "upper case": lambda rows: [row | {"answer": row["answer"].upper() + " "} for row in rows],
    "zeros stripped": lambda rows: [row | {"item": int(row["item"])} for row in rows],
    "pandas' index": lambda rows: [{"": number, **row} for number, row in enumerate(rows)],
    "headers retyped": lambda rows: [{k.title(): v for k, v in row.items()} for row in rows],
    "rows repeated": lambda rows: rows + rows[:3],
    "ids cleared": lambda rows: [row | {"item": ""} for row in rows],
    "own columns": lambda rows: [row | {"label": "true", "comment": "private"} for row in rows],
    "a footer": lambda rows: [*rows, {"item": "done on Friday"}],
    "a full stop": lambda rows: [row | {"answer": row["answer"] + "."} for row in rows],
    "a ticket cleared": lambda rows: [rows[0] | {"ticket": ""}, *rows[1:]],
}


@pytest.mark.parametrize("change", HARMLESS)
def test_harmless_changes_give_the_same_file(desk, change):
    audit, review = desk.both_sheets()
    clean = desk.deliver()
    desk.save("audit.csv", HARMLESS[change](audit), delimiter=";")
    desk.save("review.csv", HARMLESS[change](review))
    assert desk.deliver() == clean


def test_two_experts_may_share_a_sheet_either_way(desk):
    audit, review = desk.both_sheets()
    clean = desk.deliver()
    desk.save("a.csv", audit[:30] + review[:5])
    desk.save("b.csv", [row | {"answer": ""} for row in audit[:30]] + audit[30:] + review[5:])
    assert desk.deliver("b.csv a.csv") == desk.deliver("a.csv b.csv") == clean


def test_the_ticket_tells_ids_apart_that_a_spreadsheet_merged(desk):
    long = [str(1234567890123456000 + i) for i in range(100)]
    desk.make(["01", "02"], [*long, *(f"{i:0{width}}" for i in range(100) for width in (3, 4))])
    sheets = dict(zip(["audit.csv", "review.csv"], desk.both_sheets(), strict=True))
    clean = desk.deliver()
    for path, rows in sheets.items():
        saved = [r | {"item": f"{int(r['item']):.6G}", "answer": int(r["answer"])} for r in rows]
        desk.save(path, saved)
    assert desk.deliver() == clean


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"answer": "ture"}, "'ture' is not one of the classes"),
        ({"item": "0299x"}, "the ticket is for"),
        ({"item": "0299"}, "the ticket is for"),
        ({"item": "9999", "ticket": ""}, "'9999' is not the id"),
        ({"ticket": "v1/target"}, "ticket was changed"),
        ({"ticket": "v4/anything"}, "later release"),
        ({"item": "", "ticket": ""}, "is not the id"),
    ],
)
def test_a_doubtful_row_is_refused_by_its_place(desk, change, cause):
    audit, _ = desk.both_sheets()
    audit[3] |= change
    desk.save("audit.csv", audit)
    printed, _ = desk.deliver(status=2)
    assert "audit.csv, line 5" in printed and cause in printed
    assert not Path("final.csv").exists()


def test_the_readers_notes_are_passed_on(desk):
    desk.both_sheets()
    Path("audit.csv").write_text("Leaves, first batch\n\n" + Path("audit.csv").read_text())
    for printed in desk.deliver()[0], desk.run("sheet --answers audit.csv -o again.csv"):
        assert "note: audit.csv" in printed and "title" in printed


def test_a_sheet_in_another_code_page_is_read_once_it_is_named(desk):
    desk.make(["берёза", "тополь"], [f"{i:04}" for i in range(300)])
    desk.both_sheets()
    clean = desk.deliver()[1]
    Path("audit.csv").write_text(Path("audit.csv").read_text("utf-8"), "cp1251")
    assert desk.deliver("audit.csv review.csv --encoding cp1251")[1] == clean


def test_experts_who_disagree_are_refused_with_both_places(desk):
    audit, _ = desk.both_sheets()
    desk.save(
        "b.csv", [audit[0] | {"answer": {"true": "false", "false": "true"}[audit[0]["answer"]]}]
    )
    printed, _ = desk.deliver("audit.csv b.csv", 2)
    assert "b.csv, line 2" in printed and "audit.csv, line 2" in printed


def test_a_new_class_must_be_declared(desk):
    _, review = desk.both_sheets()
    desk.save("review.csv", [review[0] | {"answer": "neither"}, *review[1:]])
    assert "--classes" in desk.deliver(status=2)[0]
    assert b",neither,expert," in desk.deliver("audit.csv review.csv --classes neither,TRUE")[1]


@pytest.mark.parametrize("lost", ["deleted", "blank", "swapped"])
def test_an_audit_row_without_an_answer_counts_against_the_target(desk, lost):
    audit, review = desk.both_sheets()
    unasked = min(set(desk.truth) - {row["item"] for row in audit + review})
    instead = {
        "deleted": [],
        "blank": [audit[0] | {"answer": ""}],
        "swapped": [{"item": unasked, "answer": desk.result["label"][int(unasked)]}],
    }
    desk.save("audit.csv", audit[1:] + instead[lost])
    assert "rows have not come back" in desk.deliver(status=1)[0]
    desk.run("sheet --answers audit.csv review.csv -o again.csv")
    assert desk.answer("again.csv") == audit[:1]
    desk.deliver("audit.csv review.csv again.csv")


def test_unsure_is_no_class_and_is_settled_or_made_up_for(desk):
    audit, review = desk.both_sheets()
    desk.save("review.csv", [review[0] | {"answer": "Unsure"}, *review[1:]])
    assert "1 item marked unsure" in desk.deliver(status=1)[0]
    row = desk.rows("final.csv")[int(review[0]["item"])]
    assert (row["label"], row["source"], row["check"]) == (row["crowd_label"], "crowd", "unsure")
    desk.save("settled.csv", review[:1])
    desk.deliver("settled.csv audit.csv review.csv")
    sheets = "audit.csv review.csv"
    while "are enough" not in desk.run(f"sheet --answers {sheets} -o {len(sheets)}.csv"):
        desk.answer(f"{len(sheets)}.csv")
        sheets += f" {len(sheets)}.csv"
    desk.deliver(sheets)
    assert sum(row["source"] == "crowd" for row in desk.rows("final.csv")) > 50


@pytest.mark.parametrize("edit", ["label", "confidence", "item"])
def test_a_result_that_changed_is_refused_for_the_labels_that_were_kept(desk, edit):
    desk.both_sheets()
    clean = desk.deliver()[1]
    (kept,) = Path().glob("*not-for-expert*")
    other = {"true": "false", "false": "true"}[desk.result["label"][0]]
    desk.result[edit][0] = {"label": other, "confidence": 0.1, "item": "new"}[edit]
    desk.write("result.csv", desk.result)
    desk.run("sheet -o other.csv")
    assert f"in its place give {kept.absolute()}," in desk.deliver(status=2)[0]
    desk.run("deliver --answers audit.csv review.csv -o final.csv", on=kept)
    assert Path("final.csv").read_bytes() == clean

    Path("returned").mkdir()
    Path("audit.csv").rename("returned/done.csv")
    assert kept.name in desk.deliver("returned/done.csv", 2)[0]


@pytest.mark.parametrize(
    "flag", ["--seed 1", "--target-accuracy 0.9", "--risk 0.1", "--positive true"]
)
def test_the_audit_cannot_be_changed_after_seeing_answers(desk, flag):
    desk.both_sheets()
    assert "void the guarantee" in desk.run(f"sheet --answers audit.csv {flag} -o new.csv", 2)
    desk.run("sheet --answers audit.csv --seed 0 --target-accuracy 95% --risk 5% -o new.csv")
    desk.run(f"sheet {flag} -o new.csv")
    assert "different audits" in desk.deliver("audit.csv new.csv", 2)[0]


def test_a_target_edited_on_every_row_is_refused(desk):
    desk.both_sheets()
    Path("audit.csv").write_text(Path("audit.csv").read_text().replace("=0.95", "=0.8"))
    assert "ticket was changed" in desk.deliver("audit.csv", 2)[0]


def test_a_ticket_that_no_longer_parses_is_refused_by_its_row(desk):
    desk.run("sheet -o audit.csv")
    rows = desk.rows("audit.csv")
    desk.save("audit.csv", [row | {"ticket": row["ticket"].replace("0.05", "low")} for row in rows])
    assert "line 2: the ticket was changed" in desk.run("sheet --answers audit.csv -o next.csv", 2)


def test_drawn_items_that_must_be_settled_are_asked_again(desk):
    desk.run("sheet -o audit.csv")
    audit = desk.answer("audit.csv")
    desk.save("audit.csv", [row | {"answer": "unsure"} for row in audit[:20]] + audit[20:])
    assert "must settle" in desk.run("sheet --answers audit.csv -o again.csv")
    assert {row["item"] for row in desk.rows("again.csv")} == {row["item"] for row in audit[:20]}


def test_answers_that_the_user_picked_are_no_audit(desk):
    desk.save("gold.csv", [{"item": item, "answer": label} for item, label in desk.truth.items()])
    assert "drawn at random" in desk.deliver("gold.csv", 2)[0]
    desk.both_sheets()
    assert "no column 'answer'" in desk.deliver("audit.csv result.csv", 2)[0]
