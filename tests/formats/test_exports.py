"""Small files in the shapes of public exports: what is read, and what a refusal advises."""

import csv
import io
import json

import pandas
import pytest

from advice import advice_in, follow, read, refusal
from jobs import vote_triples
from ldlcc_ref.errors import with_flags
from ldlcc_ref.formats import read_votes

VOTES = [("a", "x", "oak"), ("a", "y", "elm"), ("b", "x", "elm")]
UNKNOWN = [("a", "", "elm"), ("a", "", "oak"), ("a", "", "oak"), ("b", "", "elm")]


def table(header, *rows):
    """CSV. A cell that is no text is written as JSON."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(header.split(","))
    for row in rows:
        writer.writerow([cell if isinstance(cell, str) else json.dumps(cell) for cell in row])
    return buffer.getvalue()


def zooniverse(oak, elm):
    """VOTES, where `oak` and `elm` are the annotations that stand for those answers."""
    return table(
        "classification_id,user_name,workflow_id,metadata,annotations,subject_ids",
        [1, "x", 7, {"a": [1, 2]}, oak, "a"],
        [2, "y", 7, {"a": [1, 2]}, elm, "a"],
        [3, "x", 7, {"a": [1, 2]}, elm, "b"],
    )


def studio(*more_results):
    """VOTES as Label Studio's JSON, with further results in each annotation."""
    tasks = {item: {"id": item, "data": {"text": item}, "annotations": []} for item in "ab"}
    for item, worker, label in VOTES:
        result = [{"from_name": "tree", "value": {"choices": [label]}}, *more_results]
        tasks[item]["annotations"].append({"id": 9, "completed_by": worker, "result": result})
    return list(tasks.values())


DRAWING = {"task": "T1", "value": [{"x": 1, "y": 2}, {"x": 3, "y": 4}]}
SPAN = {"from_name": "part", "value": {"start": 0, "end": 4, "labels": ["stem"]}}
ARROW = {"type": "relation", "from_id": "p", "to_id": "q"}
MARKS = {"entities": [{"startOffset": 0, "endOffset": 4, "label": "stem"}]}
ENTRIES = {
    "a": [
        {"annotator": {"id": "x"}, "label": "oak", "target": ["p", "q"]},
        {"annotator": {"id": "y"}, "label": "elm", "target": ["p", "q"]},
    ],
    "b": [{"annotator": {"id": "x"}, "label": "elm", "target": ["p", "q"]}],
}
READ = {
    "a radio button for each class": "HITId,WorkerId,Answer.oak.on,Answer.elm.on,Answer.comments\n"
    "a,x,true,false,\na,y,false,true,\nb,x,false,true,\n",
    "radio buttons named by their value": "HITId,WorkerId,Answer.oak.oak,Answer.elm.elm\n"
    "a,x,true,false\na,y,false,true\nb,x,false,true\n",
    "a pair of inputs and one answer": "HITId,WorkerId,Input.sentence1,Input.sentence2,Answer.q1\n"
    "a,x,same,p,oak\na,y,same,p,elm\nb,x,same,q,elm\n",
    "taskAnswers, with one span each": table(
        "HITId,WorkerId,Answer.taskAnswers",
        ["a", "x", [{"tree": {"label": "oak"}, "marks": MARKS}]],
        ["a", "y", [{"tree": {"label": "elm"}, "marks": MARKS}]],
        ["b", "x", [{"tree": {"label": "elm"}, "marks": MARKS}]],
    ),
    "an explanation beside the answer": "HITId,WorkerId,Answer.explanation,Answer.tree\n"
    "a,x,lobed,oak\na,y,toothed,elm\nb,x,toothed,elm\n",
    "appen": "_unit_id,_id,_tainted,_worker_id,_ip,tree,tree_gold,orig__golden,source,text\n"
    "a,1,false,x,x,oak,,,p,t\na,2,false,y,y,elm,,,p,t\nb,3,false,x,x,elm,,,q,t\n",
    "appen's lists of one": table(
        "_unit_id,_worker_id,tree", ["a", "x", ["oak"]], ["a", "y", ["elm"]], ["b", "x", ["elm"]]
    ),
    "zooniverse's survey": zooniverse(
        oak=[{"task": "T0", "value": [{"choice": "oak", "n": 1}]}],
        elm=[{"task": "T0", "value": [{"choice": "elm", "n": 1}]}],
    ),
    "zooniverse's combination": zooniverse(
        oak=[{"task": "T9", "value": [{"task": "T0", "value": ["oak"]}]}],
        elm=[{"task": "T9", "value": [{"task": "T0", "value": ["elm"]}]}],
    ),
    "a question and a drawing": zooniverse(
        oak=[{"task": "T0", "value": "oak"}, DRAWING],
        elm=[{"task": "T0", "value": "elm"}, {"task": "T1", "value": []}],
    ),
    "a choice and a remark": studio({"from_name": "why", "value": {"text": ["torn"]}}),
    "a choice, many spans and an arrow": studio(*[SPAN] * 200, ARROW),
    "a map of records": {item: {"label": "yew", "annotators": ENTRIES[item]} for item in "ab"},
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
    "an id under another name": "rev_id,worker_id,label\na,x,oak\na,y,elm\nb,x,elm\n",
    "the item's own question": "item,question,worker,label\n"
    "a,Which?,x,oak\na,Which?,y,elm\nb,And this?,x,elm\n",
    "the label's number beside it": "item,worker,label,answer\na,x,oak,0\na,y,elm,1\nb,x,elm,1\n",
    "each class's flag beside the label": "item,worker,label,oak,elm\n"
    "a,x,oak,true,false\na,y,elm,false,true\nb,x,elm,false,true\n",
    "work that was not approved": "item,worker,label,approved\n"
    "a,x,oak,true\na,y,elm,\nb,x,elm,true\nb,y,oak,false\n",
    "a cancelled row in Label Studio's CSV": "annotation_id,annotator,id,tree,was_cancelled\n"
    "1,x,a,oak,False\n2,y,a,elm,False\n3,x,b,elm,False\n4,y,b,oak,True\n",
    "a tainted judgment in a list": [
        {"id": "a", "judgments": [{"worker_id": w, "label": v} for _, w, v in VOTES[:2]]},
        {"id": "b", "judgments": [{"worker_id": "x", "label": "elm", "tainted": False}]},
        {"id": "b", "judgments": [{"worker_id": "y", "label": "oak", "tainted": True}]},
    ],
    "a worker's traits": "item,worker,tag,country\na,x,oak,fi\na,y,elm,no\nb,x,elm,fi\n",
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
        ("item,label\na,oak\na,elm\na,oak\nb,elm\n", {}),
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


TWO = "HITId,WorkerId,Answer.tree,Answer.size\na,x,oak,big\na,y,elm,big\nb,x,elm,big\n"
BOTH = [
    ("a/size", "x", "big"),
    ("a/size", "y", "big"),
    ("a/tree", "x", "oak"),
    ("a/tree", "y", "elm"),
    ("b/size", "x", "big"),
    ("b/tree", "x", "elm"),
]
ASKED = (
    "item,worker,label,aspect\na,x,oak,tree\na,y,elm,tree\nb,x,elm,tree\n"
    "a,x,big,size\na,y,big,size\nb,x,big,size\n"
)
SLOTS = (
    "HITId,WorkerId,Input.t1,Input.t2,Answer.tree1,Answer.tree2,Answer.size1,Answer.size2\n"
    "h,x,a,b,oak,elm,big,big\nh,y,a,b,elm,,big,\n"
)
SAME_ID = "id,worker,label,image\n1,x,oak,a\n1,y,elm,a\n1,z,elm,b\n"
TWICE = [(str(number), "x", label) for number in range(6) for label in ("oak", "elm")]
SAMPLES = [(item, "model", label) for item in "abcde" for label in ["oak"] * 19 + ["elm"]]
RATED = (
    "annotation_id,annotator,id,tree,sure\n"
    "1,x,a,elm,very\n2,y,a,elm,quite\n3,x,b,elm,very\n4,x,c,oak,very\n"
)
STORED = [
    {"id": "a", "label": "oak", "annotator": "editor", "crowd_labels": ["elm", "oak", "oak"]},
    {"id": "b", "label": "elm", "annotator": "editor", "crowd_labels": ["elm"]},
]
ADVISED = {
    "one of two questions": (TWO, {"label": "tree"}, VOTES),
    "questions as items": (TWO, {"item": "HITId,question"}, BOTH),
    "a column that parts second answers": (ASKED, {"item": "item,aspect"}, BOTH),
    "questions in slots as items": (SLOTS, {"item": "Input.t,question"}, BOTH),
    "an id with two images": (
        SAME_ID,
        {"item": "id,image"},
        [("1/a", "x", "oak"), ("1/a", "y", "elm"), ("1/b", "z", "elm")],
    ),
    "one item after all": (
        SAME_ID,
        {"item": "id"},
        [("1", "x", "oak"), ("1", "y", "elm"), ("1", "z", "elm")],
    ),
    "ids of the rows": (
        "id,leaf,worker,label\n1,a,x,oak\n2,a,y,elm\n3,b,x,elm\n",
        {"item": "leaf"},
        VOTES,
    ),
    "second answers": (
        table("item,worker,label", *TWICE),
        {"format": "long", "item": "item"},
        TWICE[1::2],
    ),
    "a model's samples": (
        table("item,worker,label", *SAMPLES),
        {"worker": ":none"},
        [(item, "", label) for item, _, label in SAMPLES],
    ),
    "the worker first": (
        "x a oak\ny a elm\nx b oak\n",
        {"format": "ceka"},
        [*VOTES[:2], ("b", "x", "oak")],
    ),
    "the item first": (
        "a,x,oak\na,y,elm\nb,x,elm\n",
        {"item": "1", "worker": "2", "label": "3"},
        VOTES,
    ),
    "lists of labels": (
        [{"id": "a", "label": ["elm", "oak", "oak"]}, {"id": "b", "label": ["elm"]}],
        {"worker": ":none"},
        UNKNOWN,
    ),
    "votes beside a stored label": (STORED, {"label": "crowd_labels", "worker": ":none"}, UNKNOWN),
    "a row for each coder": (
        ",1,2\ncoder A,3,3\n",
        {"format": "transposed"},
        [("1", "coder A", "3"), ("2", "coder A", "3")],
    ),
    "items in the header": (
        "id,q1,q2\nx,oak,oak\n",
        {"format": "transposed"},
        [("q1", "x", "oak"), ("q2", "x", "oak")],
    ),
    "workers paired with questions": (
        "id,p_x,p_y,q_x,q_y\na,oak,elm,big,big\n",
        {"label": "p_*"},
        [("a", "p_x", "oak"), ("a", "p_y", "elm")],
    ),
    "one worker's file": ("item,label\na,oak\n", {"worker": ":file"}, [("a", "export", "oak")]),
    "few counts": ("item,oak,elm\na,2,1\nb,0,1\n", {"format": "counts"}, UNKNOWN),
    "counts without a header": (
        "a,1,2,0\nb,1,0,0\n",
        {"format": "counts", "item": "1"},
        [("a", "", "0"), ("a", "", "1"), ("a", "", "1"), ("b", "", "0")],
    ),
    "few numbers": (
        "item,ada,bea\na,2,0\n",
        {"format": "wide"},
        [("a", "ada", "2"), ("a", "bea", "0")],
    ),
    "an id on two rows": (
        "item,x,y\na,oak,oak\na,elm,\n",
        {"item": ":row"},
        [("0", "x", "oak"), ("0", "y", "oak"), ("1", "x", "elm")],
    ),
    "NA in a full grid": ("item,x,y\na,oak,elm\nb,elm,NA\n", {"missing": ["NA"]}, VOTES),
    "-1 in a full grid": (
        "item,w1,w2\na,0,0\nb,1,-1\n",
        {"missing": ["-1"]},
        [("a", "w1", "0"), ("a", "w2", "0"), ("b", "w1", "1")],
    ),
    "words without a header": (
        "oak,,oak\n,elm,oak\n",
        {"format": "matrix"},
        [("0", "0", "oak"), ("0", "2", "oak"), ("1", "1", "elm"), ("1", "2", "oak")],
    ),
    "a form's other column": (
        "rater,a,b,consent\nx,oak,elm,yes\ny,elm,,yes\n",
        {"label": "a,b"},
        VOTES,
    ),
    "a label that never varies": (
        "item,worker,label,answer\na,x,yew,oak\na,y,yew,elm\nb,x,yew,elm\n",
        {"label": "answer"},
        VOTES,
    ),
    "the truth under the name of a label": (
        "item,worker,label,guess\na,x,oak,oak\na,y,oak,elm\nb,x,elm,elm\n",
        {"label": "guess"},
        VOTES,
    ),
    "a summary beside a series of raters": (
        "item,rater a,rater b,resolved\na,oak,elm,oak\nb,elm,,elm\n",
        {"label": "rater a,rater b"},
        [("a", "rater a", "oak"), ("a", "rater b", "elm"), ("b", "rater a", "elm")],
    ),
    "a form's column that few filled in": (
        "rater,a,b,anything else\nx,oak,elm,\ny,elm,,fun\n",
        {"label": "a,b"},
        VOTES,
    ),
    "a worker named once for a block of rows": (
        "item,worker,label\na,x,oak\n" + "".join(f"{item},,elm\n" for item in "bcdef"),
        {"format": "long", "item": "item"},
        VOTES[:1],
    ),
    "counts beside a list of older votes": (
        [
            {"id": "a", "label_counts": {"oak": 20, "elm": 10}, "old_labels": ["yew", "yew"]},
            {"id": "b", "label_counts": {"elm": 30}, "old_labels": ["yew", "elm"]},
            {"id": "c", "label_counts": {"oak": 30}, "old_labels": ["oak", "oak"]},
        ],
        {"label": "label_counts"},
        [("a", "", "oak"), ("a", "", "oak"), ("a", "", "elm")] * 10
        + [("b", "", "elm"), ("c", "", "oak")] * 30,
    ),
    "counts beside their sum": (
        table("item,oak,elm,seen", *[(n, n % 3, 2 - n % 3, 2) for n in range(12)]),
        {"format": "counts", "label": "oak,elm"},
        [(str(n), "", "oak" if k < n % 3 else "elm") for n in range(12) for k in range(2)],
    ),
    "an answer without a usual name": (
        "item,worker,tree\na,x,oak\na,y,elm\nb,x,elm\n",
        {"label": "tree"},
        VOTES,
    ),
    "a unanimous answer beside a rating": (
        RATED,
        {"label": "tree"},
        [("a", "x", "elm"), ("a", "y", "elm"), ("b", "x", "elm"), ("c", "x", "oak")],
    ),
    "a status of whole items": (
        "item,worker,label,status\na,x,oak,rejected\na,y,elm,rejected\nb,x,elm,open\n",
        {"format": "long"},
        VOTES[2:],
    ),
    "dates in two orders": (
        "item,worker,label,date\na,x,elm,2/1/2025 9:00\na,x,oak,1/2/2025 9:00\n",
        {"format": "long", "item": "item"},
        VOTES[:1],
    ),
    "times in no known form": (
        "item,worker,label,date\na,x,elm,3. Mai\na,x,oak,2. Mai\n",
        {"format": "long", "item": "item"},
        VOTES[:1],
    ),
}


@pytest.mark.parametrize("name", ADVISED)
def test_a_refusals_advice_gives_the_votes(save, name):
    content, advice, votes = ADVISED[name]
    file = follow(save(content, "export"), advice)
    assert sorted(vote_triples(file.votes)) == sorted(votes)


@pytest.mark.parametrize("name", ADVISED)
def test_all_advice_can_be_followed(save, name):
    path = save(ADVISED[name][0], "export")
    for advice in advice_in(refusal(path)):
        assert read(path, **advice)


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (
            "item,worker,label,tree\na,x,p@example.org,oak\na,y,q@example.org,elm\n"
            "b,x,r@example.org,elm\n",
            "or ids; pick another column with --label",
            {"label": "tree"},
        ),
        (
            'item,worker,label,who\na,"[1, 2]",oak,x\na,"[1, 3]",elm,y\nb,"[1, 2]",elm,x\n',
            "--worker",
            {"worker": "who"},
        ),
    ],
)
def test_a_doubtful_column_has_to_be_named(save, content, message, options):
    assert message in with_flags(refusal(save(content)))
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
        ("item,worker\na,x\n", "no label column"),
        ("worker,page,tree.oak,tree.elm\nx,1,1,0\nx,2,0,1\ny,1,1,0\ny,2,1,0\n", "--item"),
        ([{"_input_hash": 1, "_view_id": "image_manual", "answer": "accept"}], "boxes"),
        (
            [{"id": 1, "data": {}, "annotations": [{"completed_by": 1, "result": [SPAN]}]}],
            "structured",
        ),
        (json.dumps({"_input_hash": 1, "tokens": [], "answer": "accept"}), "spans"),
    ],
)
def test_what_holds_no_single_votes(save, content, message):
    assert message in with_flags(refusal(save(content)))


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("2025-01-02 09:00:00 UTC", "2025-01-01 10:00:00 UTC"),
        ("2025-01-01T09:00-05:00", "2025-01-01T10:00Z"),
        ("Fri May 03 09:00:00 PDT 2024", "Wed May 01 10:00:00 PDT 2024"),
        ("10/13/2024 9:00", "9/30/2024 10:00"),
        ("01.10.2024 09:00:00", "30.09.2024 10:00:00"),
        ("3/25/2025 2:00:00 PM", "3/25/2025 9:00:00 AM"),
        ("3/25/2025 12:10 pm", "3/25/2025 12:20 am"),
        ("Mon 03 Mar 2025 02:00:00 PM", "Mon 03 Mar 2025 09:00:00 AM"),
        ("2025/03/04 2:00:00 PM GMT+1", "2025/03/04 9:00:00 AM GMT+1"),
        ("26/03/2025", "25/03/2025"),
        ("04/03/2025 10:00", "04/03/2025 9:00"),
        ("46151.5", "46143.25"),
        ("1714558602", "1714558601"),
    ],
)
def test_the_time_decides_which_answer_is_the_later(save, later, earlier):
    text = f"item,worker,label,timestamp\na,x,oak,{later}\na,x,elm,{earlier}\n"
    assert vote_triples(read_votes(save(text)).votes) == VOTES[:1]


@pytest.mark.parametrize(
    ("header", "later", "earlier"),
    [
        ("logged", "2025-03-01 12:00", "2025-03-01 10:00"),
        ("date,time", "2025-03-01,14:00", "2025-03-01,9:00"),
        ("created_at,updated_at", "2025-03-01,2025-03-09", "2025-03-02,2025-03-02"),
        ("time,created_at", "3.5,2025-03-02", "12.5,2025-03-01"),
    ],
)
def test_any_column_of_times_decides(save, header, later, earlier):
    text = f"item,worker,label,{header}\na,x,oak,{later}\na,x,elm,{earlier}\n"
    assert vote_triples(read_votes(save(text)).votes) == VOTES[:1]


def test_a_folder_for_each_worker_and_files_without_rows(save, tmp_path):
    for worker, rows in (("x", "a,1,oak\nb,1,elm\n"), ("y", "a,1,elm\n"), ("z", "")):
        save(f"item,worker,label\n{rows}", f"job/{worker}/export.csv")
    save("", "job/empty.csv")
    save("Trees, mostly", "job/README.txt")
    file = follow(tmp_path / "job", {"worker": ":file"})
    assert vote_triples(file.votes) == VOTES
    assert all(name in " ".join(file.notes) for name in ("README.txt", "empty.csv", "export.csv"))


def test_two_peoples_uploads_of_one_image(save, tmp_path):
    for number, (worker, label) in enumerate([("x", "oak"), ("y", "elm")]):
        row = f"{number},1,{number},/data/upload/{number}/{number}bcdef12-a.png,{label}"
        save(f"annotation_id,annotator,id,image,tree\n{row}\n", f"job/{worker}.csv")
    file = follow(tmp_path / "job", {"item": ":upload", "worker": ":file"})
    assert vote_triples(file.votes) == [("a.png", "x", "oak"), ("a.png", "y", "elm")]


def test_tolokas_inputs_together_are_the_item(save):
    text = "INPUT:left\tINPUT:right\tOUTPUT:same\tASSIGNMENT:worker_id\np\tq\tno\tx\np\tr\tyes\tx\n"
    assert vote_triples(read_votes(save(text)).votes) == [("p/q", "x", "no"), ("p/r", "x", "yes")]


def test_a_side_is_no_class_if_the_things_change_places(save):
    header = "item,worker,model_a,model_b,choice\n"
    changing = header + "a,x,oak,elm,a\na,y,elm,oak,a\nb,x,yew,elm,b\nb,y,yew,elm,tie\n"
    votes = follow(save(changing), {"item": "item,model_a,model_b"}).votes
    assert votes.items == ("a/elm/oak", "a/oak/elm", "b/yew/elm")
    flags = header + "a,x,true,false,a\na,y,false,true,b\n"
    assert read_votes(save(flags)).votes.classes == ("a", "b")
    steady = header + "a,x,oak,elm,a\na,y,oak,elm,b\nb,x,elm,oak,b\n"
    assert read_votes(save(steady)).votes.classes == ("a", "b")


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


def test_argillas_answers_without_a_status_all_count(save):
    row = {"id": "a", "q.responses": ["oak", "elm"], "q.responses.users": ["x", "y"]}
    file = read_votes(save([row | {"q.responses.status": [None, None]}]))
    assert (vote_triples(file.votes), file.notes) == (VOTES[:2], ())


def test_summaries_beside_the_workers_are_no_votes(save):
    text = "id,rater1,rater2,label,adjudicated,mean_score,is_test\na,1,1,1,1,1,1\nb,2,1,2,2,1.5,1\n"
    assert read_votes(save(text)).votes.workers == ("rater1", "rater2")


def test_the_inputs_that_share_an_answers_number_are_its_item(save):
    text = "HITId,WorkerId,Input.q1,Input.a1,Input.q2,Input.a2,Answer.ok1,Answer.ok2\n"
    votes = read_votes(save(text + "h,x,p,q,r,s,yes,no\n")).votes
    assert vote_triples(votes) == [("p/q", "x", "yes"), ("r/s", "x", "no")]


def test_label_studios_number_is_an_answer(save):
    file = read_votes(save(studio({"from_name": "lobes", "value": {"number": 5}})), label="lobes")
    assert file.votes.classes == ("5",)


@pytest.mark.parametrize("mark", [".", "*"])
def test_a_statistics_packages_mark_among_numbers_is_no_vote(save, mark):
    assert read_votes(save(f"id,r1,r2\na,1,{mark}\nb,2,2\n")).votes.classes == ("1", "2")


def test_na_in_a_full_matrix_of_words(save):
    path = save("oak,NA,oak,elm\noak,elm,NA,elm\n")
    assert {"format": "matrix"} in advice_in(refusal(path))
    assert follow(path, {"missing": ["NA"]}, format="matrix").votes.classes == ("elm", "oak")


def test_a_row_of_units_does_not_shift_the_rows_below(save):
    path = save("rater1,rater2\n-,-\n" + "1,2\n2,2\n" * 3)
    assert "line 2 holds only '-'" in str(refusal(path))
    assert read_votes(path, missing=["-"]).votes.n_items == 7


def test_a_rare_class_is_no_row_of_units_and_no_remark(save):
    assert read_votes(save("ada,bea\nyew,yew\n" + "oak,oak\nelm,elm\n" * 3)).votes.n_items == 7
    assert read_votes(save("ada,bea,cem\n0,0,\n0,0,\n0,0,1\n")).votes.n_workers == 3
