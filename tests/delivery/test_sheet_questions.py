"""One sheet for several questions."""

from pathlib import Path

import numpy as np
import openpyxl
import pytest

CLASSES = {"topic": ["food", "sport", "tech"], "tone": ["neg", "pos"]}


@pytest.fixture
def desk(desk):
    """Every item has a topic, and all but the first 20 a tone, which is harder."""
    random = np.random.default_rng(0)
    rows, desk.truth = [], {}
    for question, first, ease in ("topic", 0, 30), ("tone", 20, 3):
        classes = CLASSES[question]
        for item in map(str, range(first, 300)):
            label, confidence = random.integers(len(classes)), 0.5 + random.beta(ease, 1) / 2
            is_wrong = random.random() > confidence
            desk.truth[item, question] = classes[(label + is_wrong) % len(classes)]
            row = {"item": item, "question": question, "label": classes[label]}
            rows.append(row | {"confidence": confidence})
    desk.save("result.csv", rows)
    return desk


def test_each_question_gets_its_own_guarantee(desk):
    sheets = desk.all_sheets()
    audit, *later = map(desk.rows, sheets.split()[1:])
    review = [row for rows in later for row in rows]
    assert list(audit[0]) == ["item", "answer:topic", "answer:tone", "ticket"]
    assert len({row["item"] for row in audit}) == len(audit)

    lines = desk.run(f"deliver {sheets} -o final.csv --report page.html").splitlines()
    assert lines[0].startswith("At least 95% of these 300 labels for 'topic' match")
    assert lines[1].startswith("At least 95% of these 280 labels for 'tone' match")
    assert "on its own; all 2 statements hold together with 90% confidence" in lines[2]
    assert len(lines) <= 5 and lines[2] in Path("page.html").read_text()
    final = desk.rows("final.csv")
    for question in CLASSES:
        rows = [row for row in final if row["question"] == question]
        assert np.mean([row["label"] == desk.truth[row["item"], question] for row in rows]) >= 0.95
        asked = [row for row in audit + review if row[f"answer:{question}"] != "(not asked)"]
        assert sum(row["source"] == "expert" for row in rows) == len(asked) < 0.8 * len(rows)

    desk.save("result.csv", desk.rows("result.csv")[::-1])
    assert desk.figures(sheets)["questions"]["tone"]["statement"] == lines[1]
    (kept,) = Path().glob("*not-for-expert*")
    assert desk.figures(sheets, on=kept)["statement"].splitlines() == lines[:3]


def test_the_cells_that_are_asked_do_not_betray_a_box_that_we_ticked(desk):
    rows = [
        {"item": str(item), "question": box, "label": "no" if item % every else "yes"}
        for box, every in (("diet", 7), ("sleep", 5))
        for item in range(300)
    ]
    desk.save("result.csv", [row | {"confidence": 0.99} for row in rows])
    desk.truth = {(row["item"], row["question"]): row["label"] for row in rows}
    figures = desk.figures(desk.all_sheets("--positive yes"))
    assert [question["recall_at_least"] for question in figures["questions"].values()] == [0.9] * 2
    assert len(desk.rows("sheet_0.csv")) < 300
    assert "(not asked)" not in Path("sheet_0.csv").read_text()


def test_experts_may_each_take_some_questions_and_teach_with_them(desk):
    votes = [row | {"worker": worker} for row in desk.rows("result.csv") for worker in "ab"]
    desk.save("votes.csv", [{k: row[k] for k in row if k != "confidence"} for row in votes])
    whole = desk.figures(desk.all_sheets("--budget 40"))
    for question in CLASSES:
        names = "item", f"answer:{question}", "ticket"
        desk.save(
            f"{question}.csv", [{k: row[k] for k in names} for row in desk.rows("sheet_0.csv")]
        )
    assert desk.figures("--answers topic.csv tone.csv") == whole

    desk.run("label --questions all --answers topic.csv tone.csv -o all.csv", on="votes.csv")
    n_taught = sum("expert" in row["status"] for row in desk.rows("all.csv"))
    assert n_taught == sum(figures["answered"] for figures in whole["questions"].values())
    desk.run("label --questions tone --answers sheet_0.csv -o one.csv", on="votes.csv")
    desk.run("sheet --answers sheet_0.csv -o next.csv", on="one.csv")

    Path("typo.csv").write_text(Path("sheet_0.csv").read_text().replace(":tone", ":tome"))
    assert "no column" in desk.run("label --questions all --answers typo.csv", 2, on="votes.csv")


def test_each_question_has_its_own_drop_down(desk):
    desk.run("sheet --budget 40 -o audit.xlsx")
    book = openpyxl.load_workbook("audit.xlsx")
    assert 40 <= book["answers"].max_row - 1 <= 45
    lists = [d.formula1 for d in book["answers"].data_validations.dataValidation]
    assert lists == ["classes!$A$1:$A$4", "classes!$B$1:$B$3"]
    assert [cell.value for cell in book["classes"]["B"][:3]] == ["neg", "pos", "unsure"]


def test_an_answer_in_the_wrong_column_is_refused(desk):
    desk.run("sheet -o audit.csv")
    audit = desk.answer("audit.csv")
    next(row for row in audit if int(row["item"]) >= 20)["answer:tone"] = "food"
    desk.save("audit.csv", audit)
    assert "'food' is not one of the classes of 'tone'" in desk.deliver("audit.csv", 2)[0]


def test_a_topic_is_not_accepted_as_a_sentiment(desk, samples_folder):
    votes = samples_folder / "faults/questions/two_columns.csv"
    desk.run("label --questions sentiment,topic -o result.csv", on=votes)
    desk.truth = {(row["item"], row["question"]): row["label"] for row in desk.rows("result.csv")}
    desk.run(f"sheet --budget 30 --items {votes} --show text -o audit.csv")
    audit = desk.answer("audit.csv")
    figures = desk.figures(f"--answers audit.csv --votes {votes}")
    assert set(figures["questions"]["topic"]["judges"]["workers"]) == {"a", "b", "c"}
    desk.save("audit.csv", [audit[0] | {"answer:sentiment": "food"}, *audit[1:]])
    assert "'food' is not one of the classes of 'sentiment'" in desk.deliver("audit.csv", 2)[0]
