"""Reading votes: paths, refusals with their remedies, questions, and votes in memory."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from advice import follow, read, refusal, triples
from ldlcc_ref.formats.classes import BLANK, OTHER, Classes, read_classes
from ldlcc_ref.formats.paths import column_at
from ldlcc_ref.formats.table import open_table
from ldlcc_ref.formats.votes import known_answers, read_questions, read_votes
from ldlcc_ref.votes import Votes


def table(text):
    """A dict of columns from rows that are parted by spaces."""
    titles, *rows = (row.split(",") for row in text.split())
    return {title: [row[n] for row in rows] for n, title in enumerate(titles)}


def said(file):
    return " ".join(",".join(vote) for vote in triples(file))


def studio(*annotations, id=1, text="a leaf"):
    return {"id": id, "data": {"text": text}, "annotations": list(annotations)}


def annotation(worker, more=None, **answers):
    result = [{"from_name": name, "value": {"choices": own}} for name, own in answers.items()]
    return {"completed_by": worker, "result": result} | (more or {})


def test_unknown_titles_get_the_columns_and_the_command_to_complete(save):
    path = save("clip,who,label\nv1,ada,oak\nv1,bea,elm\nv2,cy,elm\n")
    lines = [" ".join(line.split()) for line in refusal(path).splitlines()]
    assert lines[0].endswith("the titles do not say which column is the item and the worker.")
    assert lines[3:6] == ["clip 2 'v1'", "who 3 'ada'", "label 2 'oak'"]
    assert "Name the columns: --item COLUMN --worker COLUMN" in lines
    assert any("--format wide" in line for line in lines)
    assert any("--format counts" in line for line in lines)


def test_the_refusal_lists_nested_paths_and_spells_out_control_characters():
    message = refusal([{"a\x1b[2J": 1, "votes": [{"by": "ada"}, {"by": "bea"}]}], "--label votes")
    assert "\x1b" not in message
    assert "votes.by 2 'ada'" in " ".join(message.split())


def test_the_reading_can_be_typed_and_names_what_it_left():
    votes = table("clip,frame,rater,label,seconds v,1,ada,oak,3 v,2,ada,elm,4")
    file = read(votes, "--item clip,frame")
    assert (file.reading, file.unused) == (
        "--item clip,frame --worker rater --label label",
        ("seconds",),
    )
    assert said(read(votes, file.reading)) == "v/1,ada,oak v/2,ada,elm"


def test_two_ids_that_would_join_to_one_are_refused():
    votes = table("site,clip,worker,label x/y,z,ada,oak x,y/z,bea,elm")
    assert "join to the one id 'x/y/z'" in refusal(votes, "--item site,clip")
    votes = table("site,clip,worker,label x/y,z,ada,oak x,y/w,bea,elm")
    assert said(read(votes, "--item site,clip")) == "x/y/w,bea,elm x/y/z,ada,oak"


@pytest.mark.parametrize("title", ["a,b", "a.b", "a*", "a|b", "{a}"])
def test_a_title_is_taken_whole_whatever_it_holds(title):
    votes = {"item": ["i"], "worker": ["w"], title: ["oak"], "ab": ["elm"], "a": ["ash"]}
    assert (
        said(read_votes(votes, label=title)) == said(read_votes(votes, label=[title])) == "i,w,oak"
    )


# A table, its flags, a remedy of its refusal, and the votes that then result.
REMEDIES = [
    ("item,worker,label a,x,oak a,x,elm", "", "--keep-last", "a,x,elm"),
    ("item,worker,label a,x,oak a,x,elm", "", "--worker :none", "a,,elm a,,oak"),
    ("item,worker,label a,x,oak a,,elm", "", "--skip worker=", "a,x,oak"),
    ("item,worker,label a,x,oak ,y,elm", "", "--skip item=", "a,x,oak"),
    ("item,worker,label a,x,oak a,y,NA", "", "--missing NA", "a,x,oak"),
    ("item,worker,label a,x,oak a,y,NA", "", "--classes NA,oak", "a,x,oak a,y,NA"),
    ("item,x,y a,oak,oak b,oak,-", "--format wide", "--missing=-", "a,x,oak a,y,oak b,x,oak"),
    ("id,f,user,label 1,a,x,oak 2,a,y,elm 3,b,x,oak", "", "--item f", "a,x,oak a,y,elm b,x,oak"),
    ("id,f,user,label 1,a,x,oak 2,a,y,elm 3,b,x,oak", "", "--item id", "1,x,oak 2,y,elm 3,x,oak"),
    ("item,worker,label a,x,1 a,y,-1 b,x,2", "", "--missing=-1", "a,x,1 b,x,2"),
    ("item,worker,label a,x,1 a,y,? b,x,2 b,y,-", "--missing=-", "--missing='-,?'", "a,x,1 b,x,2"),
    ("item,worker,label a,x,0.5 a,y,0.50", "", "--classes 0.5", "a,x,0.5 a,y,0.5"),
    ("item,worker,label a,x,A a,y,A b,x,a b,y,a", "", "--classes A,a", "a,x,A a,y,A b,x,a b,y,a"),
    ("item,worker,label a,x,oak a,y,elm", "--classes oak", "--skip-others", "a,x,oak"),
    ("item,worker,label,status a,x,oak,ok a,y,elm,Spam", "", "--skip status=Spam", "a,x,oak"),
    ("item,worker,label,text a,x,oak,s a,y,elm,t", "", "--item item,text", "a/s,x,oak a/t,y,elm"),
    (
        "item,worker,label,text a,x,oak,s a,y,elm,t",
        "",
        "--format long --item item",
        "a,x,oak a,y,elm",
    ),
    (
        "item,x,y,note a,oak,oak,torn",
        "--format wide",
        "--format wide --label x,y",
        "a,x,oak a,y,oak",
    ),
    (
        "item,x,y,gold a,oak,oak,oak",
        "--format wide",
        "--format wide --label x,y",
        "a,x,oak a,y,oak",
    ),
    ("item,worker,oak a,1,1 a,,1", "--format counts", "--skip worker=", "a,1,oak"),
    ("id,oak 5,1 5,2", "--format counts", "--item :row", "0,,oak 1,,oak 1,,oak"),
    ("x,y 1,2", "", "--format counts --item :row", "0,,x 0,,y 0,,y"),
    ("x,y 1,2", "", "--format cleanlab", "0,x,1 0,y,2"),
]


@pytest.mark.parametrize(("text", "flags", "remedy", "votes"), REMEDIES)
def test_a_remedy_works(text, flags, remedy, votes):
    assert said(follow(table(text), remedy, flags)) == votes


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        ("item,id,worker,label a,1,x,oak", "", "which column is the item"),
        ("item,worker,label a,x,oak", "--label tree", "no column 'tree'"),
        ("item,worker,label a,x,oak", "--skip state=bad", "no column 'state'"),
        ("item,worker,label a,x,oak", "--skip state", "COLUMN=VALUE"),
        ("item,worker,label a,x,oak", "--skip label=oak", "no votes; skipped were label=oak: 1"),
        ("item,worker,label a,x,oak", "--questions tone", "no answers to the question 'tone'"),
        ("item,worker,label a,x,oak", "--skip-others", "--classes"),
        ('item,worker,label a,{"id":1},oak', "", "is not one worker"),
        ('item,worker,label a,x,{"start":1}', "", "takes 'label.start'"),
        ("item,worker,label 1.2E+17,x,oak", "", "rounded"),
        ("item,worker,label #REF!,x,oak", "", "lost by a spreadsheet"),
        ("id,n,worker,label a,1,x,oak a,2,x,elm", "", "differ in 'n', 'label'"),
        ("item,label,count a,oak,2", "--worker :none", "has a tally"),
        ("item,x,y,final a,oak,oak,oak", "--format wide", "'final' may hold no votes"),
        ("item,oak,elm,n_raters a,2,1,3", "--format counts", "a tally in 'n_raters'"),
        ("item,worker,label a,x|y,oak|elm b,x|y,elm|ash", "", "--split alone"),
        ("item,worker,oak a,x,2", "--format counts", "no tick of one worker"),
        ("item,oak,elm a,0.5,0.5", "--format counts", "no count"),
        ("item,oak a,999999999999999999999999", "--format counts", "limit"),
        ("item,worker,joy,fear a,x,on, b,x,,on", "--questions all", "--format counts"),
        ("item,worker,label " + " ".join(f"i{n},x,t{n}" for n in range(30)), "", "free text"),
    ],
)
def test_a_refusal_names_its_cause(text, flags, cause):
    assert cause in refusal(table(text), flags)


def test_times_settle_a_few_second_answers_but_not_many():
    def corrected(n_items):
        rows = (f"i{n},x,elm,2024-01-02 i{n},x,oak,2024-01-01" for n in range(n_items))
        return table("item,worker,label,date " + " ".join(rows))

    assert {label for _, _, label in triples(read(corrected(4)))} == {"elm"}
    assert {label for _, _, label in triples(follow(corrected(5), "--keep-last"))} == {"elm"}
    assert "--keep-last" in refusal(
        table("item,worker,label,date a,x,oak,2024-01-01 a,x,elm,2024-01-01")
    )


@pytest.mark.parametrize(
    ("titles", "later", "earlier"),
    [
        (
            "HITId WorkerId Answer.tree SubmitTime",
            "Fri Apr 02 09:00:00 PDT 2021",
            "Wed Mar 03 10:00:00 PST 2021",
        ),
        ("_unit_id _worker_id tree _created_at", "10/1/2021 08:00:00", "9/2/2021 09:00:00"),
        ("_input_hash _annotator_id accept _timestamp answer", "1000000000", "999999999"),
    ],
)
def test_a_tools_own_time_settles_a_second_answer(titles, later, earlier):
    cells = [("a", "x", "elm", later, "accept"), ("a", "x", "oak", earlier, "accept")]
    rows = [dict(zip(titles.split(), row, strict=False)) for row in cells]
    assert said(read(rows)) == said(read(rows[::-1])) == "a,x,elm"


def test_a_tools_rejections_hold_under_any_flags():
    turk = table("HITId,WorkerId,AssignmentStatus,Answer.t H,x,Approved,elm H,y,Rejected,oak")
    for flags in ("", "--format long", "--item HITId --worker WorkerId --label Answer.t"):
        assert said(read(turk, flags)) == "H,x,elm"


def test_a_status_in_any_file_or_inside_json_is_noticed():
    first, second = (
        table("item,worker,label a,x,oak"),
        table("item,worker,label,status a,y,elm,spam"),
    )
    assert (
        said(follow([pd.DataFrame(first), pd.DataFrame(second)], "--skip status=spam")) == "a,x,oak"
    )
    votes = [
        {"by": "x", "say": "oak", "status": "ok"},
        {"by": "y", "say": "elm", "status": "draft"},
    ]
    nested = follow([{"id": 1, "v": votes}], "--skip v.status=draft", "--worker v.by --label v.say")
    assert said(nested) == "1,x,oak"
    assert said(follow(second, "--format long")) == "a,y,elm"


def test_spellings_of_one_class_merge():
    file = read(table("item,worker,label a,x,Oak. a,y,oak b,y,oak c,x,é c,y,e\u0301 d,x,é"))
    assert set(file.votes.classes) == {"oak", "é"}
    assert file.notes[0].startswith("2 spellings read as another")
    grades = {"item": [1, 2, 3, 4], "worker": [1] * 4, "label": ["1", "1.0", "0,5", "0.5"]}
    assert read(grades).votes.classes == ("0.5", "1")
    assert Classes(("A", "a", "b")).codes(["a", "B", "", "#REF!"]).tolist() == [1, 2, BLANK, BLANK]
    assert Classes(("1.1", "1.10")).codes(["1.10", "1.100"]).tolist() == [1, OTHER]


def test_an_id_in_both_unicode_forms_is_one_and_any_other_stays_as_written():
    file = read(table("item,worker,label é,x,oak e\u0301,y,oak a\u0301,y,oak"))
    assert set(file.votes.items) == {"é", "a\u0301"}


def test_a_matrix_that_numpy_saved(tmp_path):
    np.savetxt(tmp_path / "votes.txt", [[0, -1], [1, 1]])
    assert said(read(tmp_path / "votes.txt", "--format matrix")) == "0,0,0 1,0,1 1,1,1"


@pytest.mark.parametrize(
    ("who", "labels", "split"),
    [
        (["x", "y", "z"], ["oak", "elm"], ""),
        (["x", "y"], ["oak", "elm", "ash"], ""),
        (["x", "y"], "oak", ""),
        ("x;y;z", "oak;elm", "--split ;"),
        ("x;y", "oak", "--split ;"),
    ],
)
def test_lists_of_unequal_length_are_refused(who, labels, split):
    rows = [{"id": 1, "who": ["x"], "said": ["ash"]}, {"id": 2, "who": who, "said": labels}]
    flags = f"--worker who --label said {split}"
    assert "row 1: the lists 'who' and 'said' differ in length" in refusal(rows, flags)
    nested = [{"id": row["id"], "v": row} for row in rows]
    flags = f"--worker v.who --label v.said {split}"
    assert "row 1: a vote has no worker, or its lists differ in length" in refusal(nested, flags)
    assert said(follow(nested, "--skip v.who=", flags)) == "1,x,ash"


def test_a_list_of_statuses_goes_with_one_of_labels():
    row = {"id": 1, "worker": ["x", "y"], "label": ["oak", "elm"], "status": ["", "spam"]}
    assert said(follow([row], "--skip status=spam")) == "1,x,oak"
    assert "differ in length" in refusal([row | {"status": ["spam"]}])


def test_a_list_of_items_goes_with_one_of_labels():
    rows = [{"worker": "x", "item": ["a", "b"], "label": ["oak", "elm"]}]
    assert said(read(rows)) == "a,x,oak b,x,elm"
    assert "differ in length" in refusal([rows[0] | {"label": ["oak"]}])


def test_an_id_may_hold_a_list_or_the_mark_of_a_split():
    assert said(read([{"item": ["a", "b"], "worker": "x", "label": "left"}])) == '["a", "b"],x,left'
    toloka = [{"INPUT:pair": ["a", "b"], "ASSIGNMENT:worker_id": "x", "OUTPUT:best": ["left"]}]
    assert said(read(toloka)) == '["a", "b"],x,left'
    ticks = {"item": ["a"], "worker": ["Smith, J"], "label": ["oak, elm"]}
    assert said(read(ticks, "--split , --questions all")["label/elm"]) == "a,Smith, J,yes"


def test_counts_can_be_read_without_their_workers():
    file = read(table("item,worker,oak a,1,2"), "--format counts --worker :none")
    assert said(file) == "a,,oak a,,oak"


def test_an_array_that_may_be_counts_or_three_columns_is_refused():
    counts = np.array([[2, 1], [1, 2]] * 5)
    assert len(follow(counts, "--format counts --item :row").votes) == 30
    assert len(read(counts, "--format counts").votes) == 30
    assert "as a tuple" in refusal([["a", "b"], ["x", "y"], ["oak", "elm"]])


def test_an_item_without_votes_is_kept_but_not_in_a_question_that_nobody_was_asked():
    assert read(table("item,worker,label a,x,oak b,x,")).votes.items == ("a", "b")
    files = read(table("item,worker,tree,kind a,x,yes,oak b,x,no,"), "--questions all")
    assert {name: file.votes.items for name, file in files.items()} == {
        "tree": ("a", "b"),
        "kind": ("a",),
    }


def test_a_worker_who_ticks_nothing_says_no_to_every_box():
    task = studio(
        annotation(1, tags=["oak", "elm"], sure=["yes"]), annotation(2, sure=["no"]), annotation(3)
    )
    files = follow([task], "--questions all")
    assert said(files["tags/oak"]) == "1,1,yes 1,2,no 1,3,no"
    assert said(files["sure"]) == "1,1,yes 1,2,no"


def test_a_corrected_list_replaces_the_first_and_a_correction_makes_no_boxes():
    early = annotation(1, {"updated_at": "2024-01-01"}, tags=["oak", "elm"])
    late = annotation(1, {"updated_at": "2024-01-02"}, tags=["oak"])
    assert said(read([studio(late, early)], "--questions all")["tags/elm"]) == "1,1,no"
    twice = table("item,worker,question,label a,x,tree,oak a,x,tree,elm")
    assert said(follow(twice, "--keep-last", "--questions all")["tree"]) == "a,x,elm"
    assert list(read(twice, "--questions tree/*")) == [
        "tree/elm",
        "tree/oak",
    ]


def test_a_saved_models_batch_may_lack_a_question_or_a_box():
    classes = {"tags/oak": ["no", "yes"], "tags/elm": ["no", "yes"], "tone": ["calm", "rude"]}
    files = read_questions(table("item,worker,tags a,x,Oak"), list(classes), classes=classes)
    assert {name: said(file) for name, file in files.items()} == {
        "tags/oak": "a,x,yes",
        "tags/elm": "a,x,no",
    }
    with pytest.raises(ValueError, match="--split"):
        read_questions(table("item,worker,tags a,x,oak;elm"), list(classes), classes=classes)


def test_later_iterations_of_sagemaker_are_other_items(save):
    answer = {"answers": [{"workerId": "x", "answerContent": {"crowd": {"label": "oak"}}}]}
    paths = [save(answer, f"iteration-{n}/0/t.json") for n in (1, 2)]
    assert read(paths).votes.items == ("0", "iteration-2/0")


def test_known_answers_are_no_votes_and_serve_as_gold():
    tasks = [studio(annotation(1, {"ground_truth": True}, t=["oak"]), annotation(2, t=["elm"]))]
    assert said(read(tasks)) == "1,2,elm"
    assert known_answers(open_table(tasks)) == [("1", "oak")]
    toloka = table(
        "INPUT:a,OUTPUT:t,GOLDEN:t,ASSIGNMENT:worker_id i,elm,oak,x i,oak,oak,y j,elm,,x"
    )
    assert known_answers(open_table(toloka)) == [("i", "oak")]
    assert known_answers(open_table(table("item,label a,oak"))) is None


def test_a_path_gives_a_text_for_each_row():
    tasks = open_table([{"data": {"text": "a"}}, {"data": {}}, {"data": '{"text": ["b", "c"]}'}])
    codes, texts = column_at(tasks, "data.text")
    assert [texts[code] for code in codes] == ["a", "", '["b", "c"]']
    with pytest.raises(ValueError, match=r"--show takes 'data\.text'"):
        column_at(tasks, "text")


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, lambda c: tuple(c.values())])
def test_values_from_python_keep_their_types(make):
    file = read_votes(make({"item": [7, 7], "worker": [1, 2], "label": [True, False]}))
    assert said(file) == "7,1,True 7,2,False"
    own = file.originals
    assert (own.items, own.workers) == ({"7": 7}, {"1": 1, "2": 2})
    assert own.classes == {"True": True, "False": False}


def test_an_array_or_a_frame_without_usual_titles_is_wide():
    array = np.array([[0, np.nan], [np.nan, np.nan], [1, 1]])
    file = read_votes(array, classes=["oak", "elm"])
    assert (said(file), file.row_items) == ("0,0,oak 2,0,elm 2,1,elm", ("0", "1", "2"))
    assert (file.originals.items["2"], file.originals.workers["1"]) == (2, 1)
    file = read_votes(pd.DataFrame(array, index=["c", "b", "a"], columns=["x", "y"]))
    assert (said(file), file.row_items) == ("a,x,1 a,y,1 c,x,0", ("c", "b", "a"))


def test_votes_are_read_again_under_other_classes():
    votes = Votes.from_columns(["a", "a", "b"], None, ["oak", "elm", "pass"])
    assert read_votes(votes).votes is votes
    file = read_votes(votes, classes=["oak", "elm"], missing=["pass"])
    assert (said(file), file.votes.items) == ("a,,elm a,,oak", ("a", "b"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.txt", "red oak\nelm, small\n"),
        ("c.txt", 'red oak,"elm, small"'),
        ("c.json", '["red oak", "elm, small"]'),
        ("c.csv", 'n,class\n1,red oak\n2,"elm, small"\n'),
        ("c.csv", 'class\nred oak\n"elm, small"\n'),
    ],
)
def test_a_list_of_classes(save, name, text):
    assert read_classes(save(text, name)) == ["red oak", "elm, small"]


def test_a_table_of_classes_needs_its_title(save):
    with pytest.raises(ValueError, match="no column 'class'"):
        read_classes(save("oak\nelm\n"))


def test_the_real_sets_are_read_as_they_are_written(
    data_folder, more_data_folder, further_data_folder
):
    for folder in (data_folder, more_data_folder, further_data_folder):
        for path in sorted(folder.glob("*/votes.csv")):
            if path.stat().st_size < 200_000:
                rows = pd.read_csv(path, dtype=str, keep_default_na=False)
                rows = rows.drop_duplicates(["item", "worker"], keep="last").values.tolist()
                assert triples(read(path, "--keep-last")) == sorted(map(tuple, rows)), path
