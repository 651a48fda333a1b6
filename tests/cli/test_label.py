import csv
import json
from pathlib import Path

import numpy as np
import pytest

from ldlcc_ref import calibrate, cross_vote, majority_vote, standardize
from ldlcc_ref.aggregators.registry import AGGREGATORS
from released.interface import help_text

pytestmark = pytest.mark.usefixtures("job")
WITH_FEATURES = ("calibrate", "votes.csv", "--features", "features.csv")
QUICK = (*WITH_FEATURES, "--epochs", 20)


def column(run, name):
    return np.array([float(row[name]) for row in run.rows.values()])


def marked(run, word):
    return {item for item, row in run.rows.items() if word in row["status"].split("+")}


def keep_lines(source, target, lines):
    header, *rest = Path(source).read_text().splitlines(keepends=True)
    Path(target).write_text(header + "".join(rest[lines]))


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ([], {}),
        (["--k", 1, "--seed", 4, "--batch-size", 32], {"k": 1, "seed": 4, "batch_size": 32}),
        (["--no-refinement", "--reading", "label"], {"refinement": False, "reading": "label"}),
        (["--no-learning"], {"learning": False}),
        (["--dtype", "float64", "--hidden", "6,5"], {"dtype": "float64", "hidden": (6, 5)}),
    ],
)
def test_ldlcc_equals_the_library(ldlcc, job, flags, options):
    run = ldlcc(*QUICK, *flags)
    X, P = standardize(job.features.astype(float)), majority_vote(job.votes)
    expected = calibrate(X, P, epochs=20, **options)
    assert run.out.startswith("item,label,confidence,raw_confidence,votes,status\n")
    assert tuple(run.rows) == job.votes.items
    np.testing.assert_array_equal(column(run, "confidence"), expected.confidence)
    np.testing.assert_array_equal(column(run, "raw_confidence"), P.max(axis=1))
    assert len(marked(run, "network_disagrees")) == expected.disagrees.sum()
    assert len(marked(run, "tie")) == np.sum(job.votes.counts().max(axis=1) == 1)


def test_without_features_the_method_is_cross_vote(ldlcc, job):
    run = ldlcc("calibrate", "votes.csv", "--distribution")
    expected = cross_vote(job.votes).distribution
    found = np.column_stack([column(run, f"p_{name}") for name in job.votes.classes])
    np.testing.assert_allclose(found, expected)
    majority = job.votes.counts().argmax(axis=1)
    np.testing.assert_allclose(column(run, "confidence"), expected[range(150), majority])
    assert "labels: majority vote; confidence: cross-vote" in run.err


@pytest.mark.parametrize("aggregator", [*AGGREGATORS, "crossvote"])
def test_each_aggregator_marks_the_labels_that_overrule_the_majority(ldlcc, job, aggregator):
    run = ldlcc(*WITH_FEATURES, "--aggregator", aggregator, "--method", "none")
    labels = [job.votes.classes.index(row["label"]) for row in run.rows.values()]
    counts = job.votes.counts()
    outvoted = np.flatnonzero(counts[range(150), labels] < counts.max(axis=1))
    assert marked(run, "overrules_majority") == {job.votes.items[i] for i in outvoted}
    assert np.mean(labels == job.truth) > 0.6
    np.testing.assert_array_equal(column(run, "confidence"), column(run, "raw_confidence"))


@pytest.mark.parametrize("flags", [[], ["--aggregator", "mnldp"], ["--correct"]])
def test_an_item_without_features_keeps_its_vote_share(ldlcc, job, flags):
    keep_lines("features.csv", "features.csv", slice(1, None))
    run = ldlcc(*QUICK, *flags)
    assert marked(run, "no_features") == {"item0"}
    assert float(run.rows["item0"]["confidence"]) == majority_vote(job.votes)[0].max()
    assert "not calibrated: 'item0'" in run.err


@pytest.mark.parametrize(
    ("flags", "has_label"),
    [([], False), (["--aggregator", "mnldp"], True), (["--method", "crossvote"], True)],
)
def test_an_item_without_votes_has_a_label_only_if_features_can_give_one(ldlcc, flags, has_label):
    keep_lines("votes.csv", "votes.csv", slice(3, None))
    run = ldlcc(*WITH_FEATURES, *flags)
    row = run.rows["item0"]
    assert (bool(row["label"]), bool(row["confidence"]), row["votes"]) == (
        has_label,
        has_label,
        "0",
    )
    assert marked(run, "no_votes") == {"item0"}
    assert marked(run, "from_features") == ({"item0"} if has_label else set())


def test_probabilities_from_elsewhere_give_the_same_confidence_as_their_votes(ldlcc):
    ldlcc("calibrate", "votes.csv", "--method", "none", "--distribution", "-o", "shares.csv")
    given = ldlcc("calibrate", "--probabilities", "shares.csv", *QUICK[2:])
    np.testing.assert_allclose(column(given, "confidence"), column(ldlcc(*QUICK), "confidence"))


@pytest.mark.parametrize("method", ["ldlcc", "crossvote", "none"])
def test_correction_marks_each_changed_label(ldlcc, method):
    fit = QUICK if method == "ldlcc" else WITH_FEATURES
    plain = ldlcc(*fit, "--method", method)
    corrected = ldlcc(*fit, "--method", method, "--correct")
    changed = {i for i, row in corrected.rows.items() if row["label"] != plain.rows[i]["label"]}
    assert marked(corrected, "corrected") == changed != set()
    for item, row in plain.rows.items():
        assert item in changed or row.items() <= corrected.rows[item].items()
        assert corrected.rows[item]["majority"] == row["label"]
    assert "a reconstruction" in corrected.err


def test_statuses_describe_the_corrected_labels(ldlcc, job):
    run = ldlcc(*WITH_FEATURES, "--method", "none", "--correct")
    labels = [job.votes.classes.index(row["label"]) for row in run.rows.values()]
    counts = job.votes.counts()
    outvoted = np.flatnonzero(counts[range(150), labels] < counts.max(axis=1))
    assert marked(run, "overrules_majority") == {job.votes.items[i] for i in outvoted} != set()


@pytest.mark.parametrize("features", [[], ["--features", "features.csv"]])
def test_label_is_calibrate_with_cross_vote_as_both_defaults(ldlcc, features):
    both = ("--aggregator", "crossvote", "--method", "crossvote")
    assert (
        ldlcc("label", "votes.csv", *features).out
        == ldlcc("calibrate", "votes.csv", *features, *both).out
    )


def test_cross_votes_labels_are_scored_beside_the_vote_shares_and_the_majority(ldlcc, job):
    run = ldlcc("label", "votes.csv", "--check-gold", "gold.csv", "-o", "result.csv")
    scores = json.loads(ldlcc("evaluate", "result.csv", "--gold", "gold.csv", "--json").out)
    counts = job.votes.counts()
    right = counts.argmax(axis=1) == job.truth
    assert scores["before"]["accuracy"] == right.mean() != scores["after"]["accuracy"]
    assert scores["before"]["brier"] == pytest.approx(
        np.mean((counts.max(axis=1) / 3 - right) ** 2)
    )
    leading = counts == counts.max(axis=1, keepdims=True)
    majority = np.mean(leading[range(150), job.truth] / leading.sum(axis=1))
    assert scores["majority_accuracy"] == pytest.approx(majority)
    assert f"with ties shared, its accuracy is {majority:.4f}" in run.err


def test_the_summary_is_short_and_gives_no_cut_unless_asked(ldlcc):
    lines = ldlcc("label", "votes.csv", "-o", "result.csv").err.splitlines()
    assert [line.split()[0] for line in lines] == ["read", "job:", "accuracy:", "next,"]
    assert "estimated cut" in ldlcc("label", "votes.csv", "--queue", "queue.csv").err


def test_the_help_of_label_is_short_and_its_hidden_flags_work(ldlcc):
    assert len(help_text("label").splitlines()) <= 50
    assert "--epochs" in help_text("calibrate")
    assert "--epochs" not in help_text("label")
    paper = ("--aggregator", "mv", "--method", "ldlcc")
    assert ldlcc("label", *QUICK[1:], *paper).out == ldlcc(*QUICK).out


def test_accept_is_not_printed_beside_gold_that_contradicts_it(ldlcc):
    Path("other.csv").write_text("item,label\n" + "".join(f"item{i},class0\n" for i in range(150)))
    run = ldlcc("label", "votes.csv", "--target-accuracy", 0.7, "--check-gold", "other.csv")
    assert "fall short of 70% (--check-gold finds" in run.err
    assert "accept" not in run.err


def test_more_votes_brings_the_users_columns(ldlcc):
    ldlcc("label", "votes.csv", "-o", "result.csv")
    Path("mine.csv").write_text("item,url\n" + "".join(f"item{i},u{i}\n" for i in range(150)))
    run = ldlcc("more-votes", "result.csv", "--budget", 9, "--items", "mine.csv", "--show", "url")
    assert len(run.rows) == 9
    assert all(row["url"] == item.replace("item", "u") for item, row in run.rows.items())


def test_doubted_labels_are_never_accepted(ldlcc):
    ldlcc(*QUICK, "--budget", 0, "-o", "result.csv", "--queue", "queue.csv")
    queue = ldlcc("review", "result.csv", "--budget", 0)
    reviewed = {item for item, row in queue.rows.items() if row["decision"] == "review"}
    assert reviewed == marked(queue, "network_disagrees") != set()
    assert queue.out == Path("queue.csv").read_text()
    keep_lines("votes.csv", "single.csv", slice(None, None, 3))
    assert "which is every label" in ldlcc("label", "single.csv", "--target-accuracy", 0.1).err


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_review_keeps_every_column(ldlcc, suffix):
    ldlcc("label", "votes.csv", "--distribution", "-o", "result.csv", "--queue", f"queue.{suffix}")
    ldlcc("review", "result.csv", "-o", f"again.{suffix}")
    assert Path(f"again.{suffix}").read_text() == Path(f"queue.{suffix}").read_text()
    header, *lines = Path("result.csv").read_text().splitlines()
    Path("mine.csv").write_text(
        "\n".join([f"{header},url", *(f"{line},00{n}" for n, line in enumerate(lines))])
    )
    assert ldlcc("review", "mine.csv").rows["item7"]["url"] == "007"


def test_a_result_is_not_gold_but_an_experts_column_in_it_is(ldlcc):
    header, *lines = ldlcc("label", "votes.csv").out.splitlines()
    answers = ["class2", "class1", "unsure"] + [""] * 147
    rows = [f"{line},{answer}" for line, answer in zip(lines, answers, strict=True)]
    Path("back.csv").write_text("\n".join([f"{header},expert", *rows]))
    job = ("label", "votes.csv", "--gold", "back.csv")
    assert "--gold-column" in ldlcc(*job, status=2).err
    assert "--missing" in ldlcc(*job, "--gold-column", "expert", status=2).err
    run = ldlcc(*job, "--gold-column", "expert", "--missing", "unsure")
    assert {item: run.rows[item]["label"] for item in marked(run, "gold")} == {
        "item0": "class2",
        "item1": "class1",
    }


@pytest.mark.parametrize(("ours", "theirs"), [("true", "TRUE"), ("TRUE", "true")])
@pytest.mark.parametrize("classes", [[], ["--classes", "true,false"]])
def test_evaluate_matches_spellings(ldlcc, ours, theirs, classes):
    header = "item,label,confidence,raw_confidence,votes,status"
    Path("result.csv").write_text(f"{header}\na,{ours},0.9,1,2,ok\nb,false,0.8,1,2,ok\n")
    Path("gold.csv").write_text(f"item,label\na,{theirs}\nb,{theirs}\n")
    scores = json.loads(
        ldlcc("evaluate", "result.csv", "--gold", "gold.csv", "--json", *classes).out
    )
    assert scores["after"]["accuracy"] == 0.5


def test_the_trace_names_items_and_ends_in_the_confidence(ldlcc, job):
    run = ldlcc(*QUICK, "--trace", "trace.csv")
    trace = list(csv.DictReader(Path("trace.csv").read_text().splitlines()))
    assert [(row["item"], row["confidence"]) for row in trace] == [
        (i, row["confidence"]) for i, row in run.rows.items()
    ]


def test_the_encoding_reaches_the_files_of_classes_and_missing_labels(ldlcc):
    files = {
        "v.csv": "item,worker,label\na,w,да\nb,w,нет\nb,v,пас\n",
        "c.txt": "нет\nда\n",
        "m.txt": "пас\n",
    }
    for name, text in files.items():
        Path(name).write_text(text, "cp1251")
    run = ldlcc(
        "label", "v.csv", "--classes", "c.txt", "--missing", "m.txt", "--encoding", "cp1251"
    )
    assert [row["tally"] for row in run.rows.values()] == ["да: 1", "нет: 1"]


@pytest.mark.parametrize("command", ["review", "more-votes --budget 1", "evaluate --gold g.csv"])
def test_the_encoding_reaches_a_stored_result(ldlcc, command):
    header = "item,label,confidence,raw_confidence,votes,status"
    Path("r.csv").write_text(f"{header}\nдуб,дуб,0.5,0.5,2,tie\n", "cp1251")
    Path("g.csv").write_text("item,label\nдуб,дуб\n", "cp1251")
    assert "дуб" in ldlcc(*command.split(), "r.csv", "--encoding", "cp1251").out


@pytest.mark.parametrize("flag", ["-o", "--queue", "--save-model"])
def test_no_output_replaces_an_answered_sheet(ldlcc, flag):
    ldlcc("label", "votes.csv", "-o", "result.csv")
    ldlcc("sheet", "result.csv", "-o", "audit.csv")
    answered = Path("audit.csv").read_text().replace(",,", ",class1,")
    Path("audit.csv").write_text(answered)
    assert "may hold answers" in ldlcc("label", "votes.csv", flag, "audit.csv", status=2).err
    assert Path("audit.csv").read_text() == answered
    run = ldlcc("label", "votes.csv", "--answers", "audit.csv")
    assert len(marked(run, "expert")) == answered.count("class1") > 0


@pytest.mark.parametrize("method", ["ldlcc", "crossvote"])
def test_gold_is_kept_and_never_scored(ldlcc, job, method):
    keep_lines("gold.csv", "few.csv", slice(40))
    flags = ("--method", method, "--gold", "few.csv", "--check-gold", "gold.csv")
    run = ldlcc(*WITH_FEATURES, *flags)
    assert marked(run, "gold") == set(job.votes.items[:40])
    assert [row["label"] for row in run.rows.values()][:40] == [f"class{q}" for q in job.truth[:40]]
    assert (column(run, "confidence")[:40] == 1).all()
    assert "the gold's 110 items" in run.err

    Path("result.csv").write_text(run.out)
    scores = json.loads(ldlcc("evaluate", "result.csv", "--gold", "gold.csv", "--json").out)
    assert (scores["scored"], scores["not_scored"]["learned_from"]) == (110, 40)
    assert "nothing to score" in ldlcc("evaluate", "result.csv", "--gold", "few.csv", status=2).err


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_every_output_and_review_of_a_stored_result(ldlcc, suffix):
    outputs = ("--queue", "queue.csv", "--worker-table", "workers.csv", "--report", "page.html")
    ldlcc("calibrate", "votes.csv", "--budget", 10, "-o", f"result.{suffix}", *outputs)
    review = ldlcc("review", f"result.{suffix}", "--budget", 10)
    assert review.out == Path("queue.csv").read_text()
    assert [row["decision"] for row in review.rows.values()] == ["review"] * 10 + ["accept"] * 140
    assert (np.diff(column(review, "confidence")) >= 0).all()
    assert "estimate" in review.err
    workers = list(csv.DictReader(Path("workers.csv").read_text().splitlines()))
    assert sum(int(row["votes"]) for row in workers) == 450
    assert next(iter(review.rows)) in Path("page.html").read_text()


def test_odd_names_stay_text(ldlcc):
    names = ["=1+1", "<script>", "$x$"]
    lines = [f"{name},{worker},{name}\n" for name in names for worker in names]
    Path("odd.csv").write_text("item,worker,label\n" + "".join(lines))
    ldlcc("calibrate", "odd.csv", "-o", "result.csv", "--report", "page.html", "--budget", 3)
    assert "\n'=1+1,'=1+1," in Path("result.csv").read_text()
    page = Path("page.html").read_text()
    assert "<script" not in page
    assert all(text in page for text in ("=1+1", "&lt;script&gt;", "$x$"))
    ldlcc("review", "result.csv", "-o", "queue.jsonl")
    stored = map(json.loads, Path("queue.jsonl").read_text().splitlines())
    assert {row["item"] for row in stored} == set(names)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "give either VOTES or --probabilities"),
        ("absent.csv", "absent.csv"),
        ("votes.csv --aggregator kfnn", "--aggregator kfnn needs features"),
        ("votes.csv --method ldlcc", "--method ldlcc needs features"),
        ("votes.csv --correct", "--correct needs features"),
        ("votes.csv --epochs 5", "the method is crossvote"),
        ("votes.csv --seed -1", "not a whole number"),
        ("votes.csv --target-accuracy 95", "such as 0.95"),
        ("votes.csv --target-accuracy 0.9 --budget 3", "not allowed with"),
        ("votes.csv --feat features.csv", "unrecognized arguments"),
        ("votes.csv --queue votes.csv", "also the input"),
        ("votes.csv --gold gold.csv --report gold.csv", "also the input"),
        ("votes.csv --report absent/page.html", "does not exist"),
        ("votes.csv --trace trace.csv", "--trace follows a fit of LDLCC"),
        ("votes.csv --method none --group-workers a,b", "only cross-vote can use"),
        ("- --gold -", "given twice"),
        ("--probabilities features.csv --aggregator ds", "--aggregator needs votes"),
        ("--probabilities features.csv --method crossvote", "crossvote needs votes"),
    ],
)
def test_bad_usage_gets_one_line_and_no_output(ldlcc, arguments, message):
    run = ldlcc("calibrate", *arguments.split(), "-o", "result.csv", status=2)
    assert message in run.err
    assert run.err.count("\n") == 1
    assert not Path("result.csv").exists()
