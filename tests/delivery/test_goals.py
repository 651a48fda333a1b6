"""A budget, a target for one class, answers that teach, and the figures that come with them."""

from pathlib import Path

import numpy as np
import pytest
import scipy

from ldlcc_ref.delivery import deliver, next_sheet
from ldlcc_ref.delivery.answers import open_sheets, read_answers


def covers(interval, value):
    return interval[0] <= value <= interval[2]


def class_truth(desk, name):
    """The count, precision and recall that final.csv really has."""
    final = desk.rows("final.csv")
    labelled = {row["item"] for row in final if row["label"] == name}
    members = {item for item, label in desk.truth.items() if label == name}
    right = len(labelled & members)
    return {
        "count": len(members),
        "precision": right / len(labelled),
        "recall": right / len(members),
    }


@pytest.fixture
def panel(desk):
    """Three weak workers who outvote a good judge."""
    random = np.random.default_rng(0)
    truth = random.integers(2, size=600)
    desk.truth = {str(item): "ab"[label] for item, label in enumerate(truth)}
    fooled = random.random(600) < 0.25
    rows = []
    for worker in "weak_1", "weak_2", "weak_3", "judge":
        wrong = random.random(600) < 0.03
        said = truth ^ wrong ^ (fooled & (worker != "judge"))
        rows += [{"item": i, "worker": worker, "label": "ab"[q]} for i, q in enumerate(said)]
    desk.save("votes.csv", rows)
    desk.run("label -o result.csv", on="votes.csv")


def test_a_budget_is_one_blind_sheet_with_the_exact_bound(desk):
    desk.run("sheet --budget 120 -o audit.csv")
    audit = desk.answer("audit.csv")
    assert len(audit) == 120 and list(audit[0]) == ["item", "answer", "ticket"]
    figures = desk.figures("--answers audit.csv")
    terms = dict(term.split("=") for term in figures["ticket"].split("/")[1:])
    m, n = int(terms["m"]), int(terms["n"])
    doubtful = np.argsort(desk.result["confidence"])[:m]
    asked = [int(row["item"]) for row in audit]
    assert m > 10 and set(doubtful) < set(asked)
    assert 0.3 < np.flatnonzero(np.isin(asked, doubtful)).mean() / 120 < 0.7

    sample = set(asked) - set(doubtful)
    found = sum(desk.result["label"][i] != desk.truth[f"{i:04}"] for i in sample)
    possible = scipy.stats.hypergeom.cdf(found, 300 - m, np.arange(300 - m), n) > 0.05
    assert figures["most_wrong"] == possible.sum() - 1 - found
    assert "enough" in desk.run("sheet --answers audit.csv --budget 120 -o none.csv")
    assert "void" in desk.run("sheet --answers audit.csv --budget 150 -o none.csv", 2)


@pytest.mark.parametrize("goal", [{}, {"budget": 600}, {"positive": "rare"}])
def test_the_answers_marked_random_favour_no_kind_of_item(goal):
    items, confidence = list(map(str, range(2000))), np.linspace(1, 0.5**4, 2000) ** 0.25
    labels = ["common"] * 1700 + ["rare"] * 300
    result = {"item": items, "label": labels, "confidence": confidence}
    first = next_sheet(result, **goal).columns
    first["answer"] = [labels[int(item)] if int(item) < 1000 else "rare" for item in first["item"]]
    second = next_sheet(result, first).columns
    second["answer"] = ["common"] * len(second["item"])
    answers = read_answers(open_sheets([first, second]), items, ["common", "rare"])
    places = np.flatnonzero(answers.random)
    assert len(places) > 50
    assert scipy.stats.kstest(places / 2000, "uniform").pvalue > 0.01


@pytest.mark.parametrize("goal", ["", "--budget 150", "--positive true"])
def test_each_class_gets_intervals_when_they_are_asked_for(desk, goal):
    sheets = desk.all_sheets(goal)
    figures = desk.figures(sheets)["classes"]["true"]
    assert all(covers(figures[name], value) for name, value in class_truth(desk, "true").items())
    printed = desk.run(f"deliver {sheets} -o final.csv --report page.html")
    recall = f"{np.floor(1000 * figures['recall'][0] + 1e-6) / 10:.1f}%"
    assert recall not in printed.splitlines()[1] and recall in Path("page.html").read_text()


def test_a_poorly_labelled_class_is_pointed_out_with_a_command_that_works(desk):
    desk.write("result.csv", {"item": range(1000), "label": ["junk mail"] * 40 + ["ham"] * 960})
    desk.truth = {str(item): "junk mail" if item < 10 else "ham" for item in range(1000)}
    printed = desk.run(f"deliver {desk.all_sheets('--budget 400')} -o final.csv")
    assert "'junk mail' may be much worse" in printed
    flags = printed.partition("on the final file with ")[2].splitlines()[0]
    desk.run(f"sheet {flags} -o sheet.csv", on="final.csv")
    asked = [{row["item"] for row in desk.rows(path)} for path in ("sheet_0.csv", "sheet.csv")]
    assert asked[1] and asked[1].isdisjoint(asked[0])


def test_a_class_that_the_sample_missed_is_not_called_perfect(desk):
    desk.write("result.csv", {"item": range(1000), "label": ["spam"] * 5 + ["ham"] * 995})
    desk.truth = dict.fromkeys(map(str, range(1000)), "ham")
    printed = desk.run(f"deliver {desk.all_sheets('--budget 40')} -o final.csv")
    assert all(int(row["item"]) >= 5 for row in desk.rows("sheet_0.csv"))
    assert "'spam' may be much worse" in printed


def test_a_class_that_no_label_has(desk):
    desk.write("result.csv", {"item": range(50), "label": ["no"] * 50})
    desk.truth = dict.fromkeys(map(str, range(50)), "no")
    assert "add --classes yes" in desk.run("sheet --positive yes -o audit.csv", 2)
    desk.run("sheet --positive yes --classes yes -o audit.csv")
    desk.answer("audit.csv")
    assert "add --classes yes" in desk.deliver("audit.csv", 2)[0]
    assert "none of which is of that class" in desk.deliver("audit.csv --classes yes", 1)[0]


def test_a_target_for_one_class_is_all_blind_and_met(desk):
    sheets = desk.all_sheets("--positive TRUE --target-recall 0.95 --target-precision 0.8")
    assert all(
        list(desk.rows(path)[0]) == ["item", "answer", "ticket"] for path in sheets.split()[1:]
    )
    figures = desk.figures(sheets)
    assert (
        "'true' has a recall of at least 95% and a precision of at least 80%"
        in figures["statement"]
    )
    assert figures["accuracy_at_least"] is None and figures["answered"] < 300
    truth = class_truth(desk, "true")
    assert truth["recall"] >= 0.95 and truth["precision"] >= 0.8
    assert desk.figures(f"{sheets} --classes other,true")["statement"] == figures["statement"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--positive maybe", "not one of the classes"),
        ("--target-recall 0.9", "name it with --positive"),
        ("--positive true --budget 9", "--budget or --positive"),
        ("--target-accuracy 0.9 --budget 9", "not both"),
    ],
)
def test_a_goal_that_makes_no_sense_is_refused(desk, flags, cause):
    assert cause in desk.run(f"sheet {flags} -o audit.csv", 2)


def test_any_table_of_labels_can_be_audited():
    labels = {"id": range(1000), "prediction": ["cat", "dog"] * 500}
    sheet = next_sheet(labels, budget=200).columns
    sheet["answer"] = [labels["prediction"][item] for item in sheet["item"]]
    final = deliver(labels, sheet)
    assert final.statement.startswith("At least 98.7% of these 1,000")
    assert set(final.columns["confidence"]) == {None, 1}


def test_a_judge_who_beats_the_panel_is_shown_but_not_named_to_the_client(desk, panel):
    desk.run("sheet --budget 150 -o audit.csv")
    desk.answer("audit.csv")
    flags = "--answers audit.csv --votes votes.csv --report page.html"
    judges = desk.figures(flags)["judges"]
    assert [name for name, score in judges["workers"].items() if score["beats_panel"]] == ["judge"]
    assert covers(judges["workers"]["judge"]["accuracy"], 0.97) and covers(judges["majority"], 0.75)
    page = Path("page.html").read_text()
    assert "Worker 1 is shown to beat" in page and "judge" not in page and "weak_" not in page
    printed = desk.run(f"deliver {flags} --name-workers -o final.csv")
    assert "'judge' is shown to beat" in printed and "weak_1" in Path("page.html").read_text()

    desk.follow(printed, "label")
    answered = {row["item"] for row in desk.rows("audit.csv")}
    accuracy = {}
    for path in "result.csv", "taught.csv":
        others = [row for row in desk.rows(path) if row["item"] not in answered]
        accuracy[path] = np.mean([row["label"] == desk.truth[row["item"]] for row in others])
    assert accuracy["taught.csv"] > accuracy["result.csv"] + 0.05


def test_answers_that_taught_are_never_asked_for_again(desk, panel):
    desk.run("sheet --budget 50 -o first.csv")
    first = desk.answer("first.csv")
    desk.run("label --answers first.csv -o result.csv", on="votes.csv")
    sheets = desk.all_sheets("--answers first.csv")
    asked = {row["item"] for path in sheets.split()[1:] for row in desk.rows(path)}
    assert asked.isdisjoint(row["item"] for row in first)
    figures = desk.figures(f"{sheets} first.csv")
    assert (figures["answered"], figures["answered_earlier"]) == (len(asked) + 50, 50)
    row = desk.rows("final.csv")[int(first[0]["item"])]
    assert (row["source"], row["check"]) == ("expert", "earlier")

    changed = first[0] | {"answer": "ba"[first[0]["answer"] == "b"]}
    desk.save("first.csv", [changed, *first[1:]])
    assert desk.figures(f"{sheets} first.csv")["statement"] == figures["statement"]
    assert desk.rows("final.csv")[int(changed["item"])]["label"] == changed["answer"]
    desk.save("first.csv", [changed])
    assert "other labels" in desk.deliver(f"first.csv {sheets}", 2)[0]


def test_a_goal_that_earlier_answers_meet_is_the_one_delivered(desk, panel):
    desk.run("sheet --budget 450 -o first.csv")
    desk.answer("first.csv")
    desk.run("label --answers first.csv -o result.csv", on="votes.csv")
    figures = desk.figures(desk.all_sheets("--target-accuracy 0.7"))
    assert (figures["target_accuracy"], figures["answered"]) in [(0.7, 450), (0.7, 451)]


def test_answers_off_the_list_do_not_flatter_a_judge_unasked(desk, panel):
    sheets = desk.all_sheets("--budget 150")
    votes = desk.rows("votes.csv")
    for vote in votes:
        if vote["worker"] == "weak_1" and vote["label"] != desk.truth[vote["item"]]:
            vote["label"] = "c"
    desk.save("other.csv", votes)
    assert "--skip-others" in desk.deliver("sheet_0.csv --votes other.csv", 2)[0]
    for flag, accuracy in ("--skip-others", 1), ("--classes c", 0.75):
        judges = desk.figures(f"{sheets} --votes other.csv {flag}")["judges"]
        assert covers(judges["workers"]["weak_1"]["accuracy"], accuracy)

    desk.save("other.csv", [vote for vote in votes if vote["worker"] == "judge"])
    printed = desk.deliver("sheet_0.csv --votes other.csv")[0]
    assert "no panel to beat" in printed and "the majority" not in printed


def test_a_first_small_sheet_is_advised_only_for_a_large_job_from_votes(desk):
    random = np.random.default_rng(0)
    labels = np.repeat(random.integers(2, size=3000), 3) ^ (random.random(9000) < 0.3)
    desk.write(
        "votes.csv", {"item": np.arange(9000) // 3, "worker": [*"abc"] * 3000, "label": labels}
    )
    desk.run("label -o large.csv", on="votes.csv")
    assert "--budget" not in desk.run("sheet -o audit.csv")
    printed = desk.run("sheet -o audit.csv", on="large.csv")
    printed = desk.follow(printed.partition("Wrote")[0], "sheet")
    desk.truth = {row["item"]: row["label"] for row in desk.rows("large.csv")}
    assert len(desk.answer("first.csv")) == 50
    desk.run("label -o large.csv " + printed.split("`")[1], on="votes.csv")
    assert "teaching" not in desk.run("sheet -o audit.csv", on="taught.csv")


@pytest.fixture
def jobs(samples_folder):
    return samples_folder / "faults/jobs"


def test_a_rare_class_is_not_hidden_behind_the_accuracy(desk, jobs):
    desk.take_truth(jobs / "recall.truth.csv")
    desk.run("label -o result.csv", on=jobs / "recall.csv")
    figures = desk.figures(desk.all_sheets())["classes"]["responsive"]
    truth = class_truth(desk, "responsive")
    assert all(covers(figures[name], value) for name, value in truth.items())

    for path in Path().glob("sheet_*"):
        path.unlink()
    sheets = desk.all_sheets("--positive responsive --risk 0.001")  # nearly any draw passes
    assert len(sheets.split()[1:]) <= 3
    figures = desk.figures(sheets)
    truth = class_truth(desk, "responsive")
    assert truth["recall"] >= figures["recall_at_least"] == 0.9
    assert truth["precision"] >= figures["precision_at_least"] == 0.9


def test_a_lenient_judges_share_is_corrected(desk, jobs):
    desk.take_truth(jobs / "share.truth.csv")
    sheets = desk.all_sheets("--budget 250", on=jobs / "share.csv")
    count = desk.figures(sheets, on=jobs / "share.csv")["classes"]["happy"]["count"]
    assert 0.22 < count[0] / 3000 < 0.312 < count[2] / 3000 < 0.39


def test_one_model_without_an_error_in_200_answers(desk, jobs):
    desk.truth = {row["item"]: row["label"] for row in desk.rows(jobs / "one_model.csv")}
    sheets = desk.all_sheets("--budget 200", on=jobs / "one_model.csv")
    assert desk.figures(sheets, on=jobs / "one_model.csv")["accuracy_at_least"] >= 0.98


def test_one_column_of_probabilities_is_two_classes(desk, jobs):
    desk.take_truth(jobs / "one_probability.gold.csv")
    sheets = desk.all_sheets("--target-accuracy 0.9", on=jobs / "one_probability.csv")
    assert list(desk.figures(sheets, on=jobs / "one_probability.csv")["classes"]) == ["0", "1"]
    assert (
        np.mean([row["label"] == desk.truth[row["item"]] for row in desk.rows("final.csv")]) > 0.9
    )
