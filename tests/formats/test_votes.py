"""Each layout of votes, and the rules for labels."""

import gzip
import io
import json
import re
import sys
import zipfile

import pandas
import pytest

from advice import follow, refusal
from jobs import vote_triples
from ldlcc_ref.errors import with_flags
from ldlcc_ref.formats import read_gold, read_votes

LONG = "item,worker,label\na,x,oak\na,y,elm\nb,x,elm\n"
VOTES = [("a", "x", "oak"), ("a", "y", "elm"), ("b", "x", "elm")]
NUMBERED = [("0", "0", "oak"), ("0", "1", "elm"), ("1", "0", "elm")]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def annotation(worker, *choices, question="tree", **more):
    result = [{"from_name": question, "type": "choices", "value": {"choices": choices}}]
    return {"completed_by": worker, "result": result, **more}


def task(item, *annotations):
    return {"id": item, "data": {"photo": f"{item}.png"}, "annotations": annotations}


def choice(item, worker, label, answer="accept"):
    return {"_input_hash": item, "_session_id": worker, "accept": [label], "answer": answer}


def flat(item, labels, users, states):
    keys = ("id", "tree.responses", "tree.responses.users", "tree.responses.status")
    return dict(zip(keys, (item, labels, users, states), strict=True))


def nested(item, **labels):
    return {"id": item, "responses": {"q": [{"user_id": w, "value": v} for w, v in labels.items()]}}


MTURK = (
    "HITId,WorkerId,AssignmentStatus,Input.leaf,Answer.tree,Approve,Reject\n"
    "h1,x,Approved,a,oak\nh1,y,Submitted,a,elm\nh2,x,Approved,b,elm\nh2,y,Rejected,b,oak\n"
)
TOLOKA = (
    "INPUT:leaf\tOUTPUT:tree\tGOLDEN:tree\tASSIGNMENT:worker_id\tASSIGNMENT:status\n"
    "a\toak\telm\tx\tAPPROVED\nb\telm\t\tx\tAPPROVED\n\t\t\t\t\n"
    "a\telm\telm\ty\tSUBMITTED\nb\toak\t\ty\tEXPIRED\n"
)
LABEL_STUDIO = [
    task("a", annotation("x", "oak"), annotation({"id": 5, "email": "y"}, "elm")),
    task("b", annotation("x", "elm"), annotation("y", "oak", "elm", was_cancelled=True)),
]
ARGILLA = [
    flat("a", ["oak", "elm"], ["x", "y"], ["submitted"] * 2),
    flat("b", ["elm", "oak"], ["x", "y"], ["submitted", "draft"]),
]
PRODIGY = lines(*(choice(*vote) for vote in VOTES), choice("b", "y", "oak", "ignore"))
STATUS = (
    "item,worker,label,status\na,x,oak,done\na,y,elm,\nb,x,elm,done\n"
    "b,y,oak,Rejected\nb,z,oak,draft\n"
)
MTURK_MARKED = (
    "HITId,WorkerId,Answer.tree,Approve,Reject\n"
    "a,x,oak,x,\na,y,elm,x,\nb,x,elm,x,\nb,y,oak,,careless\nb,z,{},,\n"
)
STUDIO_REVIEWED = [
    task(
        "a",
        annotation("x", "oak", last_action="accepted"),
        annotation("y", "elm", last_action="updated", reviews=[{"accepted": False}]),
        annotation("z", "elm", last_action="rejected"),
        annotation("lead", "oak", ground_truth=True),
    ),
    task(
        "b",
        annotation("x", "elm", reviews=[{"accepted": False}, {"accepted": True}]),
        annotation("y", "oak", reviews=[{"accepted": False}]),
        annotation("z", "oak", skipped=True),
    ),
]
PRODIGY_REVIEWED = lines(
    choice("a", "lead", "oak") | {"versions": [choice(*VOTES[0]), choice(*VOTES[1])]},
    choice("b", "lead", "oak") | {"versions": [choice("b", "?", "elm") | {"sessions": ["x"]}]},
)
# In the Label Studio table, `label` is uploaded task data and `tree` is the answer.
STUDIO_TABLE = "annotation_id,annotator,tree,id,label\n1,x,oak,a,u\n2,y,elm,a,u\n3,x,elm,b,v\n"


@pytest.mark.parametrize(
    ("content", "layout", "skipped"),
    [
        (LONG, "long", {}),
        ("Answer,Rater ID,Image\noak,x,a\nelm,y,a\nelm,x,b\n", "long", {}),
        (LONG.replace("item,worker", "task,performer"), "crowdkit", {}),
        ("item,x,y\na,oak,elm\nb,elm,\n", "wide", {}),
        ("id,text,x,y\na,tall,oak,elm\nb,wide,elm,\n", "wide", {}),
        ("id,text,worker,label\na,t,x,oak\na,t,y,elm\nb,t,x,elm\n", "long", {}),
        (",x,y\na,oak,elm\nb,elm,\n", "wide", {}),
        ("x,id,gold,y,remark\noak,a,oak,elm,torn\nelm,b,oak,,blurred\n", "wide", {}),
        (MTURK, "mturk", {"status rejected": 1}),
        (TOLOKA, "toloka", {"status expired": 1}),
        (LABEL_STUDIO, "labelstudio", {"cancelled": 1}),
        (STUDIO_TABLE, "labelstudio", {}),
        (PRODIGY, "prodigy", {"status ignore": 1}),
        (ARGILLA, "argilla", {"status draft": 1}),
        ([nested("a", x="oak", y="elm"), nested("b", x="elm")], "argilla", {}),
        ({"a": {"x": "oak", "y": "elm"}, "b": {"x": "elm"}}, "peerannot", {}),
        (lines(*({"id": i, "user": w, "label": [v]} for i, w, v in VOTES)), "long", {}),
        ({"rows": [{"item": i, "worker": w, "label": v} for i, w, v in VOTES]}, "long", {}),
        ({"item": [*"aab"], "worker": [*"xyx"], "label": ["oak", "elm", "elm"]}, "long", {}),
        (pandas.DataFrame(VOTES, columns=["item", "worker", "label"]).to_json(), "long", {}),
        (STATUS, "long", {"status rejected": 1, "status draft": 1}),
        (LONG + "a,CURATION_USER,oak\n", "long", {"known answer": 1}),
        (MTURK_MARKED, "mturk", {"status rejected": 1, "no label": 1}),
        (STUDIO_REVIEWED, "labelstudio", {"status rejected": 2, "cancelled": 1, "known answer": 1}),
        ([task(i, annotation(w, v, ground_truth=True)) for i, w, v in VOTES], "labelstudio", {}),
        ("question_id,text,x,y\na,same,oak,elm\nb,same,elm,\n", "wide", {}),
        (PRODIGY_REVIEWED, "prodigy", {"known answer": 2}),
        (LONG + "b,y,\n,y,oak\nb,,oak\n", "long", {"no label": 1, "no item": 1, "no worker": 1}),
    ],
)
def test_layouts_are_recognised_by_content(save, content, layout, skipped):
    file = read_votes(save(content, "export"))
    assert vote_triples(file.votes) == VOTES
    assert (file.format, file.skipped) == (layout, skipped)
    assert file.rows_read == 3 + sum(skipped.values())


@pytest.mark.parametrize(
    ("content", "layout"),
    [
        ("0 1\n1 -1\n", "matrix"),
        ("0.0e+00 1.0e+00 \n1.0e+00 -1.0e+00 \n", "matrix"),
        ("1 2\n2 -1\n", "matrix"),
        ("0,1\n0.0,1.0\n1.0,NaN\n", "cleanlab"),
        ("0\t0\t0\n1 0\t1\n0 1 1\n", "ceka"),
        ({"0": {"0": 0, "1": 1}, "1": {"0": 1}}, "peerannot"),
        ({"0": {"0": 0, "1": 1}, "1": {"0": 1}}, "peerannot-by-worker"),
    ],
)
def test_class_numbers_index_the_list_of_classes(save, content, layout):
    file = read_votes(save(content, "export"), format=layout, classes=["oak", "elm"])
    assert vote_triples(file.votes) == NUMBERED
    assert "as 'elm'" in file.notes[-1]


@pytest.mark.parametrize(
    ("content", "gold"),
    [
        (STUDIO_REVIEWED, {"a": "oak"}),
        (PRODIGY_REVIEWED, {"a": "oak", "b": "oak"}),
        (LONG + "b,CURATION_USER,oak\n", {"b": "oak"}),
        (TOLOKA, {"a": "elm"}),
        ("_unit_id,_worker_id,tree,tree_gold\na,x,oak,elm\na,y,elm,elm\nb,x,elm,\n", {"a": "elm"}),
    ],
)
def test_an_exports_known_answers_serve_as_gold(save, content, gold):
    path = save(content, "export")
    assert "--gold" in " ".join(map(with_flags, read_votes(path).notes))
    assert read_gold(path, ["a", "b"], ["elm", "oak"]).labels == gold


def test_peerannot_by_worker_swaps_the_keys(save):
    path = save({"x": {"a": "oak", "b": "elm"}, "y": {"a": "elm"}}, "answers.json")
    assert vote_triples(read_votes(path, format="peerannot-by-worker").votes) == VOTES
    assert "peerannot-by-worker" in read_votes(path).notes[0]


def test_rows_without_ids_keep_their_number_past_an_empty_row(save):
    votes = read_votes(save("x,y,Notes\n0,0,torn\n,,\n1,1,\n")).votes
    assert votes.counts().tolist() == [[2, 0], [0, 0], [0, 2]]


def test_doccano_folder_and_zip(save, tmp_path):
    files = {
        "x.jsonl": lines({"id": "a", "label": ["oak"]}, {"id": "b", "label": ["elm"]}),
        "y.jsonl": lines({"id": "a", "label": ["elm"]}, {"id": "b", "label": []}),
        "admin.jsonl": lines({"id": "c", "label": []}),
        ".DS_Store": "\0",
    }
    with zipfile.ZipFile(tmp_path / "job.zip", "w") as archive:
        for name, text in files.items():
            archive.write(save(text, f"job/{name}"), name)
    for name in ("job", "job.zip"):
        votes = read_votes(tmp_path / name).votes
        assert vote_triples(votes) == VOTES
        assert (votes.items, votes.workers) == (("a", "b", "c"), ("x", "y"))
    with pytest.raises(ValueError, match="does not say who"):
        read_votes(save(files["x.jsonl"], "all.jsonl"))


def test_sagemaker_folder(save, tmp_path):
    for item in "01":
        answers = [
            {"workerId": worker, "answerContent": {"crowd-classifier": {"label": label}}}
            for number, worker, label in NUMBERED
            if number == item
        ]
        save({"answers": answers}, f"job/worker-response/iteration-1/{item}/t.json")
    assert vote_triples(read_votes(tmp_path / "job").votes) == NUMBERED


@pytest.mark.parametrize("nothing", [{}, {"q": {}}, {"q": {"label": {}}}, {"q": {"labels": [[]]}}])
def test_an_empty_json_answer_is_counted_but_is_no_class(save, tmp_path, nothing):
    contents = {"x": {"q": {"label": "oak"}}, "y": nothing}
    answers = [{"workerId": w, "answerContent": content} for w, content in contents.items()]
    save({"answers": answers}, "job/worker-response/iteration-1/0/t.json")
    file = read_votes(tmp_path / "job")
    assert (file.votes.classes, file.rows_read, file.skipped) == (("oak",), 2, {"no label": 1})


def test_several_files_gzip_and_standard_input(save, monkeypatch):
    piped = gzip.compress(b"item,x,y\na,oak,elm\nb,elm,\n")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped)))
    first = save(gzip.compress(b"item,worker,label\na,x,ELM\nb,x,elm\na,y,elm\n"), "1.csv.gz")
    file = read_votes([first, "-"])
    assert vote_triples(file.votes) == VOTES
    assert (file.format, file.rows_read) == ("long+wide", 6)
    assert file.skipped == {"repeat of the same answer": 2, "conflict with a later answer": 1}


def test_columns_and_questions_can_be_named(save):
    path = save("leaf,who,tree,label\na,x,oak,1\na,y,elm,1\nb,x,elm,1\n")
    assert vote_triples(read_votes(path, item="leaf", worker="WHO", label="tree").votes) == VOTES
    path = save("leaf,x,y,z\na,oak,elm,elm\nb,elm,,oak\n")
    assert vote_triples(read_votes(path, item="leaf", worker="x,y").votes) == VOTES
    path = save([task("a", annotation("x", "oak"), annotation("x", "big", question="size"))])
    file = follow(path, {"label": "tree"}, item="photo")
    assert vote_triples(file.votes) == [("a.png", "x", "oak")]
    assert file.skipped == {"another question": 1}


def labelled(*labels):
    return "item,worker,label\n" + "".join(f'{i // 3},w{i},"{v}"\n' for i, v in enumerate(labels))


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["Oak", "oak", "Oak", "ＯＡＫ", "oak."], ("Oak",)),
        (["Oak", "oak"], ("oak",)),
        (["2.0", "10", "−1", "2"], ("-1", "2", "10")),
        (["1", "1.0", "unsure"], ("1", "unsure")),
        (["1.1"] * 6 + ["1.10"] * 6, ("1.1", "1.10")),
        (["e\u0301rable", "érable"], ("érable",)),
        (["C", "C#", "C++", "oak, red"], ("C", "C#", "C++", "oak, red")),
    ],
)
def test_spellings_of_one_class(save, labels, classes):
    for order in (labels, labels[::-1]):
        assert read_votes(save(labelled(*order))).votes.classes == classes


def test_ids_stay_as_written(save):
    ids = ["007", "7", "7.0", "7.1", "1e+05", "A", "a", "NA", "e\u0301"]
    text = "item,worker,label\n" + "".join(f"{name},x,oak\n" for name in ids)
    assert sorted(read_votes(save(text)).votes.items) == sorted(ids)
    big = lines({"item": 2**64, "worker": 1.5, "label": True})
    assert vote_triples(read_votes(save(big)).votes) == [(str(2**64), "1.5", "True")]


def test_ids_that_were_saved_as_floats_are_the_whole_numbers(save):
    votes = read_votes(save("item,worker,label\n7,4,oak\n7.0,5,oak\n8.0,4.0,elm\n")).votes
    assert vote_triples(votes) == [("7", "4", "oak"), ("7", "5", "oak"), ("8", "4", "elm")]


def test_workers_who_differ_only_in_case_are_noted(save):
    assert "'x' and 'X' were kept as different" in read_votes(save(LONG + "b,X,oak\n")).notes[0]


def test_a_gap_in_a_matrixs_first_row_does_not_make_it_a_header(save):
    assert read_votes(save("n/a,,1,0\n2,1,,1\n")).votes.counts().tolist() == [[1, 1, 0], [0, 2, 1]]


def test_two_sagemaker_jobs_are_not_pooled(save, tmp_path):
    answers = [{"workerId": "x", "answerContent": {"q": {"label": "oak"}}}]
    for job in ("first", "second"):
        save({"answers": answers}, f"jobs/{job}/worker-response/iteration-1/0/t.json")
    advised = str(refusal(tmp_path / "jobs")).rpartition("such as ")[2]
    assert vote_triples(read_votes(advised).votes) == [("0", "x", "oak")]


def test_other_answers_are_skipped_on_request(save):
    path = save(LONG + 'b,y,"Sorry, no"\nb,z,oak|elm\n')
    file = read_votes(path, classes=["oak", "elm"], skip_others=True)
    assert (vote_triples(file.votes), file.skipped) == (VOTES, {"not one of the classes": 2})
    file = follow(save(LONG + "b,y,ERROR\n"), {"skip_others": True}, classes=["oak", "elm"])
    assert vote_triples(file.votes) == VOTES


def test_a_word_for_nothing_can_be_a_class_in_a_table_without_ids(save):
    file = read_votes(save("rater1,rater2\nnone,none\nmild,none\n"), classes=["none", "mild"])
    assert file.votes.counts().tolist() == [[2, 0], [1, 1]]


def test_missing_labels_are_skipped_only_on_request(save):
    path = save(labelled("oak", "NA", "na", "elm"))
    assert "--missing" in with_flags(read_votes(path).notes[-1])
    file = read_votes(path, missing=["NA"])
    assert file.votes.classes == ("elm", "oak")
    assert file.skipped == {"label listed as missing": 2}


def test_a_label_cut_short_is_noted(save):
    assert "'el' is kept as a class, but may be 'elm'" in read_votes(save(LONG + "b,y,el")).notes[0]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("1 0 0\n2 0 1\n", {}, "--format ceka .* --format matrix"),
        ("1,2,3,4\n0,1,1,0\n", {}, "--format matrix .* --format cleanlab"),
        ("p,q,r\n0,1,0\n0,2,1\n", {}, "--format cleanlab.*--item, --worker and --label"),
        ("item,who,tree\na,x,oak\na,y,elm\n", {}, "line 3: item 'a' is also on line 2.*--worker"),
        ("item,who,tree\na,x,oak\nb,y,elm\n", {}, "two ways.*--format wide.*--worker"),
        ("a,x,oak\na,y,elm\n", {}, "no header.*--format ceka"),
        ("item,label\na,oak\n", {}, "no worker column"),
        ("id,text,worker,label\n1,t,x,oak\n2,t,y,oak\n", {}, "'text', 'id' could each be the item"),
        ("item,worker,label\n1.23457E+17,x,oak\n", {}, "item ids like '1.23457E.17' were rounded"),
        ("Leaf 1,Leaf 2\noak,elm\nelm,elm\n", {}, "--format cleanlab.*--format transposed"),
        ("a,b,Timestamp\noak,elm,1/2/2025\nelm,elm,1/3/2025\n", {}, "--format transposed"),
        ("item,oak,elm,yew\na,,1,0\nb,0,5,0\nc,2,0,3\n", {}, "--format counts"),
        ("item,worker,oak,elm\na,x,1,0\nb,x,1,0\nTotal,,2,0\n", {}, "row of totals"),
        ("a,4,3\nb,4,1\n", {"format": "counts"}, "no header.*--item 1"),
        ("item,worker,label,label\na,x,oak,elm\n", {}, "different names"),
        ("item,x,x\na,oak,oak\n", {}, "two columns called 'x'"),
        ("item,x,y\na,1,1\nb,2,2\nTotal,3,3\n", {}, "line 4 looks like a row of totals"),
        (LONG, {"item": "leaf"}, "no column 'leaf'"),
        (LONG, {"item": "label", "label": "label"}, "three different columns"),
        (LONG, {"format": "ceka"}, "no header"),
        (LONG, {"format": "matrix"}, "line 1 is .*no header"),
        (LONG, {"format": "prodigy"}, "not a prodigy export"),
        (LONG, {"sheet": "votes"}, "not an .xlsx"),
        (LONG, {"classes": ["oak"]}, "line 3, item 'a': the label 'elm' is not one of"),
        (LONG, {"missing": ["oak", "elm"]}, "every row was skipped"),
        ("item,worker,label\n", {}, "no votes"),
        ("0 5\n0 -1\n", {"format": "matrix", "classes": ["oak", "elm"]}, "'5' is not one of"),
        (labelled("oak", "elm", "oak|elm"), {}, "line 4.*multi-label"),
        (labelled("oak", "elm", "elm, oak"), {"classes": ["oak", "elm"]}, "multi-label"),
        (labelled("oak", "{'a': 1}"), {}, "structured"),
        (labelled("oak", "['a', 'b']"), {}, "multi-label"),
        ([task("a", annotation("x", "oak", "elm"))], {}, "record 1, item 'a'.*multi-label"),
        (labelled(*(f"I think {n}" for n in range(40))), {}, "free text or ids"),
        (labelled(*(f"photo{n // 3}" for n in range(300))), {}, "free text or ids"),
        ([{"id": 1, "data": {}, "annotations": [{"result": []}]}], {}, "no worker column"),
        ([flat("a", ["oak"], ["x", "y"], None)], {}, "differ in length"),
        ('{"a": {"x": 0}, "a": {"y": 1}}', {}, "the key 'a' twice"),
        ('[{"item": "\\ud800", "worker": "x", "label": "oak"}]', {}, "not valid text"),
    ],
)
def test_refusals_name_the_file_and_the_cause(save, content, options, message):
    path = save(content)
    text = with_flags(refusal(path, **options))
    assert re.search(message, text), text
    assert text.startswith(str(path)) and "\n" not in text


def test_files_without_ids_are_not_joined(save):
    with pytest.raises(ValueError, match="cannot be joined"):
        read_votes([save("0 1\n", "1.txt"), save("1 1\n", "2.txt")], format="matrix")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "csv"}, "format must be one of"),
        ({"classes": "oak,elm"}, "classes must be a sequence"),
        ({"classes": ["oak", "oak"]}, "more than once"),
        ({"skip_others": True}, "needs the list of classes"),
        ({"missing": "NA"}, "missing must be a sequence"),
        ({"encoding": "base64"}, "encoding 'base64' is unknown"),
    ],
)
def test_bad_arguments(save, options, message):
    with pytest.raises(ValueError, match=message):
        read_votes(save(LONG), **options)


def test_a_column_of_codes_may_be_the_answer_beside_a_vague_name():
    votes = {
        "item": [1, 1, 2, 2, 3, 3, 4, 4],
        "worker": ["w1", "w2"] * 4,
        "species_id": [7, 8, 8, 8, 7, 7, 8, 7],
        "category": ["new", "old", "new", "old", "old", "new", "new", "new"],
    }
    with pytest.raises(ValueError, match="species_id.*category"):
        read_votes(votes)
    assert read_votes(votes, label="species_id").votes.classes == ("7", "8")
    row_ids = votes | {"species_id": range(8)}
    assert read_votes(row_ids).votes.classes == ("new", "old")
