"""Small files in the shapes of public exports: what is read, and what a refusal advises."""

import csv
import io
import json

import pandas
import pytest

from jobs import vote_triples
from ldlcc_ref.formats import read_votes

VOTES = [("a", "x", "oak"), ("a", "y", "elm"), ("b", "x", "elm")]
UNKNOWN = [("a", "", "elm"), ("a", "", "oak"), ("a", "", "oak"), ("b", "", "elm")]


def table(header, row, votes=VOTES):
    """CSV with a row for each vote."""
    buffer = io.StringIO()
    rows = ([c if isinstance(c, str) else json.dumps(c) for c in row(*vote)] for vote in votes)
    csv.writer(buffer).writerows([header.split(","), *rows])
    return buffer.getvalue()


def by_item(entry):
    return {item: [entry(w, v) for i, w, v in VOTES if i == item] for item in "ab"}


def mturk(columns, row):
    return table(f"HITId,WorkerId,{columns},Approve,Reject", lambda i, w, v: [i, w, *row(i, v)])


def zooniverse(answers):
    header = "classification_id,user_name,workflow_id,metadata,annotations,subject_ids"
    return table(header, lambda i, w, v: [i + w, w, 7, {"a": [1, 2]}, answers(v), i])


def studio(value, **more):
    result = lambda v: [{"from_name": "tree", "value": value(v)}, *more.values()]  # noqa: E731
    tasks = by_item(lambda w, v: {"id": 9, "completed_by": w, "result": result(v)})
    return [
        {"id": i, "data": {"text": i, "choices": [1, 2]}, "annotations": tasks[i]} for i in "ab"
    ]


DRAWING = {"task": "T1", "value": [{"x": 1, "y": 2}, {"x": 3, "y": 4}]}
APPEN = "_unit_id,_id,_tainted,_worker_id,_ip,tree,tree_gold,orig__golden,source,text"
ENTRIES = by_item(lambda w, v: {"annotator": {"id": w}, "label": v, "target": ["p", "q"]})
READ = {
    "a radio button for each class": mturk(
        "Answer.oak.on,Answer.elm.on,Answer.comments", lambda i, v: [v == "oak", v == "elm", ""]
    ),
    "radio buttons named by their value": mturk(
        "Answer.oak.oak,Answer.elm.elm", lambda i, v: [v == "oak", v == "elm"]
    ),
    "a pair of inputs and one answer": mturk(
        "Input.sentence1,Input.sentence2,Answer.q1", lambda i, v: ["same", i + "2", v]
    ),
    "taskAnswers": mturk("Answer.taskAnswers", lambda i, v: [[{"tree": {"label": v}}]]),
    "appen": table(APPEN, lambda i, w, v: [i, i + w, False, w, w, v, "", "", i, "t"]),
    "zooniverse's survey": zooniverse(lambda v: [{"task": "T0", "value": [{"choice": v, "n": 1}]}]),
    "zooniverse's combination": zooniverse(
        lambda v: [{"task": "T9", "value": [{"task": "T0", "value": [v]}]}]
    ),
    "a question and a drawing": zooniverse(lambda v: [{"task": "T0", "value": v}, DRAWING]),
    "a choice and a remark": studio(
        lambda v: {"choices": [v]}, text={"from_name": "why", "value": {"text": ["torn"]}}
    ),
    "a map of records": {i: {"label": "yew", "annotators": ENTRIES[i]} for i in "ab"},
    "a map of lists": ENTRIES,
    "an object of lists": [
        {"id": "a", "annotators": {"label": ["oak", "elm"], "annotator_id": ["x", "y"]}},
        {"id": "b", "annotators": {"label": ["elm"], "annotator_id": ["x"]}},
    ],
    "a map by worker": {
        "a": {"annotators": "x,y", "annotations": {"x": "oak", "y": "elm"}, "soft_label": {"o": 1}},
        "b": {"annotators": "x", "annotations": {"x": "elm"}, "soft_label": {"o": 0}},
    },
    "a map of objects by worker": [
        {"id": "a", "votes": {"x": {"label": "oak", "s": 3}, "y": {"label": "elm", "s": 4}}},
        {"id": "b", "votes": {"x": {"label": "elm", "s": 5}}},
    ],
    "a record for each worker": [
        {"id": 1, "worker": "x", "answers": [{"id": i, "label": v} for i, _, v in VOTES[::2]]},
        {"id": 2, "worker": "y", "answers": [{"id": "a", "label": "elm"}]},
    ],
    "records under a key": {
        "version": 2,
        "rows": [{"item": i, "user": w, "label": v} for i, w, v in VOTES],
    },
    "lists as NumPy prints them": "item,annotators,labels\n"
    "a,['x' 'y'],['oak' 'elm']\nb,['x'],['elm']\n",
    "items in slots": "worker,item1,label1,item2,label2\nx,a,oak,b,elm\ny,a,elm,,\n",
    "workers in slots": "id,rater1_id,rater1_label,rater2_id,rater2_label\n"
    "a,x,oak,y,elm\nb,,,x,elm\n",
    "a form": "Timestamp,Email Address,a,b\n1/2/2025 10:00,x,oak,elm\n1/2/2025 10:05,y,elm,\n",
    "an id under another name": table("rev_id,worker_id,label", lambda *vote: vote),
}


@pytest.mark.parametrize("name", READ)
def test_read_without_flags(save, name):
    file = read_votes(save(READ[name], "export"))
    assert vote_triples(file.votes) == VOTES
    assert file.rows_read == 3 + sum(file.skipped.values())


def test_nested_parquet(tmp_path):
    pandas.DataFrame({"id": [*"ab"], "votes": [*ENTRIES.values()]}).to_parquet(tmp_path / "job")
    assert vote_triples(read_votes(tmp_path / "job").votes) == VOTES


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ({"a": ["oak", "elm", "oak"], "b": ["elm"]}, {}),
        ('item,votes\na,"oak, elm, oak"\nb,elm\n', {}),
        ("item,worker,label\na,,oak\na,,elm\na,,oak\nb,,elm\n", {}),
        ("item,label,count\na,oak,2\na,elm,1\nb,elm,1\n", {"worker": ":none"}),
        ("item,oak,elm,total\na,2,1,3\nb,,1,1\n", {"format": "counts"}),
        ("item,oak,elm\na,2,1\nb,,1\n", {"label": ":header"}),
        (
            [{"id": "a", "n": {"oak": 2, "elm": 1}}, {"id": "b", "n": {"elm": 1}}],
            {"format": "counts", "label": "n"},
        ),
    ],
)
def test_votes_without_workers(save, content, options):
    votes = read_votes(save(content, "export"), **options).votes
    assert votes.anonymous and vote_triples(votes) == UNKNOWN


TWO = mturk("Answer.tree,Answer.size", lambda i, v: [v, "big"])
BOTH = [(f"{i}/{q}", w, v if q == "tree" else "big") for i, w, v in VOTES for q in ("size", "tree")]
ASKED = table("item,worker,label,aspect", lambda i, w, v: [i[0], w, v, i[2:]], BOTH)
SLOTS = "HITId,WorkerId,Input.t1,Input.t2,Answer.tree1,Answer.tree2,Answer.size1,Answer.size2\n"
SLOTS += "h,x,a,b,oak,elm,big,big\nh,y,a,b,elm,,big,\n"
SAME_ID = "id,worker,label,image\n1,x,oak,a\n1,y,elm,a\n1,z,elm,b\n"
MANY = [(str(n), "x", label) for n in range(6) for label in ("oak", "elm")]
GUESTS = "rater,a,b,consent\nx,oak,elm,yes\ny,elm,,yes\n"


@pytest.mark.parametrize(
    ("content", "start", "votes"),
    [
        (TWO, "--label", VOTES),
        (TWO, "--item", BOTH),
        (ASKED, "--item item,", BOTH),
        (SAME_ID, "--item id,", [("1/a", "x", "oak"), ("1/a", "y", "elm"), ("1/b", "z", "elm")]),
        (SAME_ID, "--item id if", [("1", "x", "oak"), ("1", "y", "elm"), ("1", "z", "elm")]),
        (table("item,worker,label", lambda *vote: vote, MANY), "--format", MANY[1::2]),
        ("x a oak\ny a elm\nx b oak\n", "--format ceka", [*VOTES[:2], ("b", "x", "oak")]),
        ("a,x,oak\na,y,elm\nb,x,elm\n", "--item 1", VOTES),
        ("item,label\na,oak\na,elm\na,oak\nb,elm\n", "--worker :none", UNKNOWN),
        (
            json.dumps(
                [{"id": "a", "label": ["elm", "oak", "oak"]}, {"id": "b", "label": ["elm"]}]
            ),
            "--worker :none",
            UNKNOWN,
        ),
        (SLOTS, "--item", BOTH),
        (
            ",1,2\ncoder A,3,3\n",
            "--format transposed",
            [("1", "coder A", "3"), ("2", "coder A", "3")],
        ),
        (
            "id,p_x,p_y,q_x,q_y\na,oak,elm,big,big\n",
            "--label 'p",
            [("a", "p_x", "oak"), ("a", "p_y", "elm")],
        ),
        ("item,label\na,oak\n", "--worker :file", [("a", "export", "oak")]),
        ("item,oak,elm\na,2,1\nb,0,1\n", "--format counts", UNKNOWN),
        ("item,ada,bea\na,2,0\n", "--format wide", [("a", "ada", "2"), ("a", "bea", "0")]),
        ("id,q1,q2\nx,oak,oak\n", "--format transposed", [("q1", "x", "oak"), ("q2", "x", "oak")]),
        (
            "oak,,oak\n,elm,oak\n",
            "--format matrix",
            [("0", "0", "oak"), ("0", "2", "oak"), ("1", "1", "elm"), ("1", "2", "oak")],
        ),
    ],
)
def test_a_refusals_advice_gives_the_votes(save, advised, content, start, votes):
    path = save(content, "export")
    assert sorted(vote_triples(read_votes(path, **advised(path, start)).votes)) == sorted(votes)


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (GUESTS, "'consent' can be read in two ways.*--label A,B", {"label": "a,b"}),
        (
            table("item,worker,label,answer", lambda i, w, v: [i, w, "yew", v]),
            "'label', 'answer' could each",
            {"label": "answer"},
        ),
        (
            table("item,worker,label,tree", lambda i, w, v: [i, w, f"{i}{w}@example.org", v]),
            "or ids.*--label",
            {"label": "tree"},
        ),
        (
            table("item,worker,label,who", lambda i, w, v: [i, [w, "z"], v, w]),
            "is a list.*--worker",
            {"worker": "who"},
        ),
    ],
)
def test_a_doubtful_column_has_to_be_named(save, content, message, options):
    with pytest.raises(ValueError, match=message):
        read_votes(save(content))
    assert vote_triples(read_votes(save(content), **options).votes) == VOTES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "_unit_id,_trusted_judgments,tree,tree:confidence\n1,3,oak,1\n",
            "download the full report",
        ),
        ([{"text": "t", "uid": 1, "labels": ["oak", "elm"]}], "no worker column"),
        ([{"item": 1, "worker": "x", "labels": ["oak", "elm"]}], "multi-label"),
        (
            [{"uid": 1, "label_counter": {"e": 7, "n": 2}, "old_labels": ["e", "e"]}],
            "--label label_counter",
        ),
        ("item,oak,elm\na,0.2,0.8\nb,0.8,0.2\n", "--probabilities"),
        ([{"uid": 1, "tokens": ["a", "b"], "labels": ["O", "O"]}], "no worker column"),
        ("id,comment_id,worker,label\n1,a,x,oak\n2,a,y,elm\n", "'id', 'comment_id' could each"),
        ("item,worker,oak,elm\na,x,1,1\nb,x,0,1\n", "no label column"),
        (json.dumps({"_input_hash": 1, "tokens": [], "answer": "accept"}), "spans"),
    ],
)
def test_what_holds_no_single_votes(save, content, message):
    with pytest.raises(ValueError, match=message):
        read_votes(save(content))


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("2025-01-02 09:00:00 UTC", "2025-01-01 10:00:00 UTC"),
        ("2025-01-01T09:00-05:00", "2025-01-01T10:00Z"),
        ("Fri May 03 09:00:00 PDT 2024", "Wed May 01 10:00:00 PDT 2024"),
        ("10/13/2024 9:00", "9/30/2024 10:00"),
        ("01.10.2024 09:00:00", "30.09.2024 10:00:00"),
        ("46151.5", "46143.25"),
        ("1714558602", "1714558601"),
    ],
)
def test_the_time_decides_which_answer_is_the_later(save, later, earlier):
    text = f"item,worker,label,timestamp\na,x,oak,{later}\na,x,elm,{earlier}\n"
    assert vote_triples(read_votes(save(text)).votes) == VOTES[:1]


def test_dates_that_can_be_ordered_in_two_ways_decide_nothing(save):
    file = read_votes(
        save("item,worker,label,date\na,x,elm,2/1/2025 9:00\na,x,oak,1/2/2025 9:00\n")
    )
    assert vote_triples(file.votes) == VOTES[:1] and "times are unclear" in file.notes[0]


def test_a_folder_for_each_worker_and_files_without_rows(save, tmp_path, advised):
    for worker, rows in (("x", "a,1,oak\nb,1,elm\n"), ("y", "a,1,elm\n"), ("z", "")):
        save(f"item,worker,label\n{rows}", f"job/{worker}/export.csv")
    save("", "job/empty.csv"), save("Trees, mostly", "job/README.txt")
    file = read_votes(tmp_path / "job", **advised(tmp_path / "job", "--worker :file"))
    assert vote_triples(file.votes) == VOTES
    assert "passed over: 'README.txt', 'empty.csv', 'export.csv'" in file.notes[0]


def test_a_worker_who_first_appears_late_in_json_lines(save):
    rows = [{"item": n, "w1": "oak", "w2": "oak"} for n in range(1200)]
    text = "\n".join(map(json.dumps, [*rows, {"item": "z", "w3": "oak"}]))
    assert len(read_votes(save(text)).votes) == 2401


def test_counts_with_uneven_sums_and_with_a_slip(save):
    rows = [
        f"leaf{n},{n % 3},{5 + n % 4 // 3 if n % 2 else 0},{0 if n % 2 else 6}\n" for n in range(20)
    ]
    text = "item,oak,elm,yew\n" + "".join(rows)
    votes = read_votes(save(text)).votes
    assert votes.anonymous and votes.counts()[:2].tolist() == [[0, 0, 6], [5, 1, 0]]
    for options in ({}, {"format": "counts"}):
        with pytest.raises(ValueError, match="line 22 has no count in 'elm'"):
            read_votes(save(text + "z,1,about 2,3\n"), **options)


def test_a_tally_is_told_from_a_worker_called_n(save):
    assert read_votes(save("item,M,N\na,1,2\nb,2,2\n")).votes.workers == ("M", "N")
    assert read_votes(save("item,L,M,N\na,1,1,30\nb,2,2,4\n")).votes.n_items == 34


def test_a_title_does_not_shift_the_rows_of_a_matrix(save):
    assert read_votes(save("Answers,,,\n,,,\n0,,1,1\n,,,\n1,1,,\n")).votes.items == ("0", "1", "2")
    assert vote_triples(read_votes(save(",,,\n0,,0,0\n1,1,,\n")).votes)[0] == ("1", "0", "0")


def test_argillas_objects_of_lists_without_ids(save):
    answers = {"user_id": ["x", "y"], "value": ["oak", "elm"], "status": ["submitted", "discarded"]}
    file = read_votes(save([{"text": "t", "tree": answers, "external_id": None}]))
    assert (vote_triples(file.votes), file.skipped) == (
        [("0", "x", "oak")],
        {"status discarded": 1},
    )


def test_summaries_beside_the_workers_are_no_votes(save):
    text = "id,rater1,rater2,label,adjudicated,mean_score\na,1,1,1,1,1\nb,2,1,2,2,1.5\n"
    assert read_votes(save(text)).votes.workers == ("rater1", "rater2")
