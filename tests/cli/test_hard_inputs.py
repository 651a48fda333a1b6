"""Small awkward jobs, from file to result."""

import csv

import pytest


@pytest.fixture
def run(ldlcc, samples_folder, monkeypatch):
    monkeypatch.chdir(samples_folder / "hard_inputs")

    def calibrate(*arguments):
        assert ldlcc("calibrate", *arguments).rows, "the default method must cope too"
        own = ("--aggregator", "crossvote", "--method", "crossvote", "--distribution")
        done = ldlcc("calibrate", *arguments, *own)
        for row in done.rows.values():
            assert sum(float(p) for key, p in row.items() if key[:2] == "p_") == pytest.approx(1)
        assert "warning" in done.err
        done.labels = " ".join(row["label"] or "-" for row in done.rows.values())
        done.sure = {item: float(row["confidence"] or "nan") for item, row in done.rows.items()}
        return done

    return calibrate


def workers_of(path):
    return {row["worker"]: row for row in csv.DictReader(path.read_text().splitlines())}


def test_repeated_votes(run):
    done = run("01_repeat_vote.csv", "--keep-last")
    assert (done.labels, done.rows["c"]["votes"]) == ("cat dog dog dog", "3")
    assert "15 rows = 12 votes + 3 skipped" in done.err


@pytest.mark.parametrize("features", [[], ["--features", "02_class_never_wins.features.csv"]])
def test_a_class_that_never_wins(run, features):
    done = run("02_class_never_wins.csv", *features)
    assert done.labels == "cat dog cat dog cat dog"
    assert min(float(done.rows[item]["p_bird"]) for item in "ad") > 0


def test_names_that_look_missing(run):
    done = run("03_na_as_class.csv", "--classes", "EU,NA,None,null")
    assert (list(done.rows), done.labels) == ([*"abce", "NA"], "NA None EU - null")
    assert all(text in done.err for text in ("11 votes", "4 workers, 4 classes"))
    assert run("03_na_as_class.csv", "--missing", "NA,null").labels == "- None EU - -"


def test_numeric_ids_and_labels(run):
    cats = [item for item, row in run("04_numeric_ids.csv").rows.items() if row["label"] == "cat"]
    assert cats == ["007", "1e3", "9007199254740992"]
    done = run("05_int_and_float_labels.csv", "--classes=-1,0,1,2,10")
    assert done.labels == "1 0 1 -1 10 2"
    assert ",p_-1,p_0,p_1,p_2,p_10," in done.out


def test_single_votes(run, tmp_path):
    done = run("06_single_vote_item_and_worker.csv", "--worker-table", tmp_path / "workers.csv")
    assert done.labels.endswith("cat dog")
    assert done.sure["e"] < done.sure["a"] < 1
    assert done.sure["f"] < done.sure["b"] < 1
    once = workers_of(tmp_path / "workers.csv")["once"]
    assert once["votes"] == "1"
    assert 0.5 < float(once["accuracy"]) < 0.95


def test_no_overlap(run):
    done = run("07_no_overlap.csv")
    assert done.labels == "cat dog cat dog cat dog"
    assert max(done.sure.values()) < 1
    assert {row["status"] for row in done.rows.values()} == {"assumed"}
    assert "reliability cannot be measured" in done.err
    assert "accuracy: unknown" in done.err


def test_one_class(run):
    done = run("08_one_class.csv")
    assert done.labels == "cat cat cat cat"
    assert "only one class" in done.err
    assert "accuracy: unknown" in done.err
    assert max(run("08_one_class.csv", "--classes", "cat,dog").sure.values()) < 1


def test_exact_ties(run):
    done = run("09_exact_tie.csv")
    assert done.labels == "cat dog cat cat"
    assert [row["status"] for row in done.rows.values()] == ["ok", "ok", "tie", "tie"]
    assert [done.sure["c"], done.sure["d"]] == pytest.approx([0.5, 0.5])
    assert run("09_exact_tie.reversed.csv").out == done.out


def test_features_join_on_the_id(run, ldlcc, tmp_path):
    job = ("10_features.votes.csv", "--features")
    labels = "cat " * 5 + "dog " * 5 + "cat dog"
    done = run(*job, "10_features.same_order.csv")
    assert done.labels == labels
    assert run(*job, "10_features.shuffled.csv").out == done.out

    extra = run(*job, "11_features.item_without_votes.csv")
    assert (extra.labels, extra.rows["i13"]["status"]) == (
        f"{labels} dog",
        "no_votes+from_features",
    )
    assert extra.sure["i13"] < extra.sure["i6"]

    lacking = run(*job, "12_features.item_without_features.csv")
    assert (lacking.labels, lacking.rows["i3"]["status"]) == (labels, "no_features")
    assert "'i3'" in lacking.err

    output = tmp_path / "result.csv"
    refused = ldlcc("calibrate", *job, "13_features.conflicting_rows.csv", "-o", output, status=2)
    assert all(text in refused.err for text in ("'i3'", "4", "14"))
    assert not output.exists()


def test_wide_table_and_spreadsheet_export(run):
    wide = run("14_wide_empty_row_and_column.csv", "--format", "wide")
    assert (wide.labels, wide.rows["c"]["status"]) == ("cat dog - dog", "no_votes")
    assert all(text in wide.err for text in ("8 votes", "3 workers"))
    sheet = run("15_spreadsheet_export.csv")
    assert sheet.labels == "cat dog; large éléphant cat"
    assert all(text in sheet.err for text in ("10 votes", "3 classes", "'Cat'"))


def test_gold(run, ldlcc, tmp_path):
    gold, result = ("--gold", "16_gold.gold.csv"), tmp_path / "result.csv"
    assert "--classes cat,dog,bird" in ldlcc("label", "16_gold.votes.csv", *gold, status=2).err
    gold += ("--classes", "cat,dog,bird")
    done = run("16_gold.votes.csv", *gold, "--worker-table", tmp_path / "workers.csv")
    marked = {item: row["label"] for item, row in done.rows.items() if row["status"] == "gold"}
    assert marked == {"a": "dog", "b": "cat", "e": "bird"}
    assert all(text in done.err for text in ("3 classes", "'z'"))
    assert next(iter(workers_of(tmp_path / "workers.csv"))) == "w3"
    result.write_text(done.out)
    assert "nothing to score" in ldlcc("evaluate", result, *gold, status=2).err
    ldlcc("calibrate", "16_gold.votes.csv", "-o", result)
    assert "accuracy       0.3333" in ldlcc("evaluate", result, *gold).out


def test_counts_convert_to_votes_without_workers_that_read_back(ldlcc, tmp_path):
    counts, votes = tmp_path / "counts.csv", tmp_path / "votes.csv"
    counts.write_text("item,oak,elm\na,2,0\nb,1,1\n")
    ldlcc("convert", counts, "--format", "counts", "-o", votes)
    assert votes.read_text() == "item,worker,label\na,,oak\na,,oak\nb,,elm\nb,,oak\n"
    assert [row["votes"] for row in ldlcc("label", votes, "--worker", ":none").rows.values()] == [
        "2",
        "2",
    ]
