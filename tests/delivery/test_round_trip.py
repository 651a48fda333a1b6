import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ldlcc_ref import label_items, label_questions
from ldlcc_ref.delivery import deliver, next_sheet
from ldlcc_ref.delivery.tickets import Ticket
from ldlcc_ref.formats import read_result


def test_two_sheets_give_a_file_that_meets_the_target(desk):
    audit, review = desk.both_sheets()
    assert list(audit[0]) == list(review[0]) == ["item", "answer", "ticket"]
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
    assert "enough" in desk.run("sheet --answers audit.csv review.csv -o third.csv")
    assert desk.rows("third.csv") == []
    desk.deliver("audit.csv review.csv third.csv")


def test_stopping_early_says_what_is_shown_and_what_is_next(desk):
    audit, review = desk.both_sheets()
    printed = desk.run("deliver --answers audit.csv -o final.csv --json --report page.html", 1)
    figures = json.JSONDecoder().raw_decode(printed)[0]
    right = np.mean([row["label"] == desk.truth[row["item"]] for row in desk.rows("final.csv")])
    assert 0.75 < figures["accuracy_at_least"] <= right
    assert (figures["shown"], figures["answered"]) == (False, len(audit))
    assert figures["to_answer"] == len(review) and "not yet shown" in figures["next_step"]
    assert figures["next_step"] in Path("page.html").read_text()
    desk.run("deliver --answers audit.csv review.csv -o final.csv --report page.html")
    assert "not yet shown" not in Path("page.html").read_text()


def test_a_budget_cuts_a_review_short(desk):
    audit, review = desk.both_sheets()
    desk.run(f"sheet --answers audit.csv --budget {len(audit) + 2} -o short.csv")
    review.sort(key=lambda row: desk.result["confidence"][int(row["item"])])
    assert {row["item"] for row in desk.rows("short.csv")} == {row["item"] for row in review[:2]}


@pytest.mark.parametrize("version", [1, 3])
def test_the_draw_favours_no_item(version):
    items = list(map(str, range(40)))
    tickets = [Ticket(f"v{version}/seed={seed}/result=0") for seed in range(1000)]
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
    desk.run("sheet -o audit.csv")
    audit = desk.answer("audit.csv")
    assert 0.2 < np.mean([int(row["item"]) < 100 for row in audit]) < 0.5
    desk.run(f"sheet --answers audit.csv --budget {len(audit) + 5} -o short.csv")
    assert [100 <= int(row["item"]) < 120 for row in desk.rows("short.csv")] == [True] * 5
    desk.deliver("audit.csv", 1)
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
    assert next_sheet("result.csv").choices["answer"] == ("FALSE", "TRUE", "unsure")


def test_each_printed_next_step_works_and_leads_to_the_final_file(desk):
    """The confidences are far too high, so this takes several looks."""
    random = np.random.default_rng(0)
    items = list(map(str, range(5000)))
    desk.truth = {item: "oak" if random.random() > 0.025 else "red elm" for item in items}
    desk.write("my labels.csv", {"item": items, "label": ["oak"] * 5000, "confidence": [1] * 5000})
    desk.write("texts.csv", {"leaf": items, "a text": items})
    flags = "--classes 'red elm' --items texts.csv --item leaf --show 'a text' -o 'the audit.csv'"
    printed = desk.run(f"sheet {flags}", on="my labels.csv")
    sizes = []
    while ": ldlcc sheet" in printed or "filled in" in printed:
        rows = desk.answer(re.search(r"Wrote (.*?), with", printed)[1])
        assert list(rows[0]) == ["item", "a text", "answer", "ticket"]
        sizes.append(len(rows))
        printed = desk.follow(printed, "sheet" if ": ldlcc sheet" in printed else "deliver")
    assert len(sizes) > 1 and sum(sizes) < 1500
    assert f"the expert answered {sum(sizes):,}." in desk.follow(printed, "deliver")


def test_deliver_prints_four_lines_at_most_and_its_next_step_works(desk):
    audit, review = desk.both_sheets()
    audit[0]["answer"], audit[1]["answer"] = "", "unsure"
    desk.save("audit.csv", audit, delimiter=";")
    printed = desk.deliver(status=1)[0]
    assert len(printed.splitlines()) <= 4 and "left blank" in printed and "unsure" in printed
    desk.follow(printed, "sheet")
    assert audit[0]["item"] in [row["item"] for row in desk.rows("sheet.csv")]


def test_each_sheet_forecasts_the_work_that_is_left(desk):
    first = next_sheet("result.csv")
    low, _, high = first.forecast
    audit, review = desk.both_sheets()
    assert len(audit) <= low < len(audit) + len(review) < high <= 300
    assert f"an estimated {low} to {high} answers" in first.message and not first.is_last
    second = next_sheet("result.csv", "audit.csv")
    assert second.forecast == (len(review),) * 3 and second.is_last


def test_a_final_file_that_is_audited_again_keeps_the_crowds_labels(desk):
    desk.both_sheets()
    desk.run("deliver --answers audit.csv review.csv -o first.xlsx")
    sheets = desk.all_sheets("--target-accuracy 0.99", on="first.xlsx")
    desk.figures(sheets, on="first.xlsx")
    final = desk.rows("final.csv")
    assert [row["crowd_label"] for row in final] == desk.result["label"]
    assert any(row["check"] == "earlier" and row["label"] != row["crowd_label"] for row in final)


@pytest.mark.parametrize("goal", [{}, {"positive": "b"}])
@pytest.mark.parametrize("form", ["fresh", "questions", "probabilities", "predictions"])
def test_the_kept_labels_stand_for_any_form_of_result(desk, form, goal):
    random = np.random.default_rng(0)
    votes = {"item": np.arange(240) // 4, "worker": list("wxyz") * 60}
    answers = {"p": random.choice(list("abc"), 240), "q": random.choice(list("bd"), 240)}
    chances = dict(zip("abc", random.dirichlet([1, 1, 1], 60).T, strict=True))
    result = {
        "fresh": lambda: label_items(votes | {"label": answers["p"]}),
        "questions": lambda: label_questions(
            votes | answers, questions=["p", "q"], distribution=True
        ),
        "probabilities": lambda: {"item": range(60), **chances},
        "predictions": lambda: {"id": range(240), "prediction": answers["p"]},
    }[form]()
    sheet = next_sheet(result, **goal)
    kept = sheet.save("audit.csv")
    assert deliver(kept, "audit.csv").figures == deliver(result, sheet.columns).figures
