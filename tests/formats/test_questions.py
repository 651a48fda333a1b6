"""Several questions and check-boxes, in each shape that they come in."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from advice import follow, refusal
from jobs import vote_triples
from ldlcc_ref.formats.votes import read_questions, read_votes

BOXES = ["elm", "oak"]
TICKS = [
    ("a", "x", ["elm", "oak"]),
    ("a", "y", ["oak", "elm"]),
    ("b", "x", ["oak"]),
    ("b", "y", ["elm"]),
    ("c", "x", []),
]


def answers(files):
    return {question: vote_triples(file.votes) for question, file in files.items()}


def yes_or_no(ticks, group):
    return {
        group + box: [(item, worker, "yes" if box in on else "no") for item, worker, on in ticks]
        for box in BOXES
    }


def records(row, ticks=TICKS):
    """A record for each item and worker, with the cells that `row` makes of the ticks."""
    return [{"item": item, "worker": worker} | row(ticked) for item, worker, ticked in ticks]


def prodigy(item, worker, **cells):
    return {"_input_hash": item, "_annotator_id": worker, "answer": "accept"} | cells


def studio(ticks):
    tasks = {item: {"id": item, "data": {}, "annotations": []} for item, _, _ in ticks}
    for item, worker, ticked in ticks:
        result = [{"from_name": "tags", "value": {"choices": ticked}}] if ticked else []
        tasks[item]["annotations"].append({"completed_by": worker, "result": result})
    return list(tasks.values())


SHAPES = {
    "lists": (records(lambda ticked: {"labels": ticked}), "labels/"),
    "semicolons": (records(lambda ticked: {"label": ";".join(ticked)}), "label/"),
    "commas": (records(lambda ticked: {"label": ", ".join(ticked)}), "label/"),
    "bars": (records(lambda ticked: {"tag": "|".join(ticked)}), "tag/"),
    "0 and 1": (records(lambda ticked: {box: int(box in ticked) for box in BOXES}), ""),
    "x or blank": (records(lambda ticked: dict.fromkeys(BOXES) | dict.fromkeys(ticked, "x")), ""),
    "a group": (records(lambda ticked: {f"tags.{box}": box in ticked for box in BOXES}), "tags/"),
    "rows": (
        [{"item": i, "worker": w, "label": box} for i, w, on in TICKS for box in on or [""]],
        "label/",
    ),
    "label studio": (studio(TICKS), "tags/"),
    "argilla": (
        [
            {"id": "a", "t.responses": [BOXES, BOXES], "t.responses.users": ["x", "y"]},
            {"id": "b", "t.responses": [["oak"], ["elm"]], "t.responses.users": ["x", "y"]},
            {"id": "c", "t.responses": [[]], "t.responses.users": ["x"]},
        ],
        "t/",
    ),
    "prodigy's choice": ([prodigy(i, w, accept=ticked) for i, w, ticked in TICKS], "accept/"),
    "prodigy's passes": (
        [
            prodigy(item, worker, label=box, answer="accept" if box in ticked else "reject")
            for box in BOXES
            for item, worker, ticked in TICKS
        ],
        "label/",
    ),
}


@pytest.mark.parametrize("name", SHAPES)
def test_check_boxes_are_questions_of_yes_or_no(save, name):
    content, group = SHAPES[name]
    expected = yes_or_no(TICKS, group)
    oak = group + "oak"
    for source in (content, save(json.dumps(content), "export")):
        assert answers(follow(source, {"questions": "all"})) == expected
    assert answers(read_questions(content, [oak])) == {oak: expected[oak]}
    if group:
        assert answers(read_questions(content, [group[:-1]])) == expected


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("item", "abc")
def test_one_item_alone_is_read_as_in_the_whole_job(name, item):
    content, group = SHAPES[name]
    batch = [row for row in content if item in (row.get(k) for k in ("item", "id", "_input_hash"))]
    if name == "label studio" and item == "c":  # its records then name no question at all
        batch.append(content[1])
    classes = {group + box: ["no", "yes"] for box in BOXES}
    found = answers(read_questions(batch, list(classes), classes=classes, batch=True))
    found = {box: [vote for vote in votes if vote[0] == item] for box, votes in found.items()}
    assert found == yes_or_no([tick for tick in TICKS if tick[0] == item], group)


def test_a_form_has_a_row_for_each_worker(save):
    path = save("Timestamp,Email Address,a,b\n1/2/2025,x,elm;oak,oak\n1/2/2025,y,oak;elm,elm\n")
    assert answers(follow(path, {"questions": "all"})) == yes_or_no(TICKS[:4], "label/")


def test_a_missing_answer_is_no_vote_on_any_box():
    rows = records(lambda ticked: {"label": ";".join(ticked) or "pass"})
    files = read_questions(rows, missing=["pass"])
    assert answers(files) == yes_or_no(TICKS[:4], "label/")
    assert files["label/oak"].rows_read == 5


def test_an_empty_list_shows_check_boxes_though_nobody_ticked_two():
    assert answers(read_questions(records(lambda on: {"label": on}, TICKS[2:]))) == yes_or_no(
        TICKS[2:], "label/"
    )


LABELS = {"topic": ["food", "sport", "tech"], "tone": ["cold", "warm"]}
cells = st.fixed_dictionaries({q: st.sampled_from([*LABELS[q], ""]) for q in LABELS})
jobs = st.dictionaries(
    st.tuples(st.sampled_from("abcd"), st.sampled_from("xyz")), cells, min_size=1
)


def by_column(job):
    return [{"item": item, "worker": worker} | row for (item, worker), row in job.items()]


def by_row(job):
    return [
        {"item": item, "worker": worker, "question": question, "label": label}
        for (item, worker), row in job.items()
        for question, label in row.items()
    ]


@pytest.mark.parametrize("shape", [by_column, by_row])
@settings(max_examples=25)
@given(jobs)
def test_each_question_is_read_as_its_own_votes_alone(shape, job):
    answered = [question for question in LABELS if any(row[question] for row in job.values())]
    files = read_questions(shape(job), answered) if answered else {}
    assert list(files) == answered
    for question, file in files.items():
        rows = [{"item": i, "worker": w, "label": row[question]} for (i, w), row in job.items()]
        alone = read_votes(rows)
        assert vote_triples(file.votes) == vote_triples(alone.votes)
        assert (file.votes.items, file.votes.classes) == (alone.votes.items, alone.votes.classes)
        assert (file.rows_read, file.skipped) == (alone.rows_read, alone.skipped)


TWO = {
    "tone": [("a", "x", "warm"), ("a", "y", "cold"), ("b", "x", "cold")],
    "topic": [("a", "x", "food"), ("a", "y", "tech"), ("b", "x", "tech")],
}
ROWS = (
    "a,x,topic,food\na,y,topic,tech\nb,x,topic,tech\na,x,tone,warm\na,y,tone,cold\nb,x,tone,cold\n"
)


@pytest.mark.parametrize(
    "content",
    [
        "item,worker,question,label\n" + ROWS,
        "id,worker,question,answer\n" + ROWS,
        "item,worker,aspect,label\n" + ROWS,
        "item,question,x,y\na,tone,warm,cold\nb,tone,cold,\na,topic,food,tech\nb,topic,tech,\n",
        "item,worker,tone,topic,seconds\na,x,warm,food,1\na,y,cold,tech,2\nb,x,cold,tech,2\n",
        "HITId,WorkerId,Answer.tone,Answer.topic.food,Answer.topic.tech,Answer.comment\n"
        "a,x,warm,true,false,hm\na,y,cold,false,true,\nb,x,cold,false,true,\n",
    ],
)
def test_a_file_of_two_questions_is_refused_with_their_names(save, content):
    path = save(content)
    assert all(f"'{question}'" in str(refusal(path)) for question in TWO)
    assert answers(follow(path, {"questions": "all"})) == TWO
    assert answers(read_questions(path, ["topic"])) == {"topic": TWO["topic"]}


def test_files_of_one_question_each_are_not_pooled(save, tmp_path):
    for question, votes in TWO.items():
        rows = "".join(f"{item},{question}-{worker},{label}\n" for item, worker, label in votes)
        save(f"HITId,WorkerId,Answer.{question}\n{rows}", f"job/{question}.csv")
    assert list(follow(tmp_path / "job", {"questions": "all"})) == ["tone", "topic"]


def test_naming_every_column_does_not_pool_questions(save):
    path = save("item,worker,question,label\n" + ROWS)
    assert "2 questions" in str(refusal(path, format="long", item="item", label="label"))


def test_each_question_can_have_its_own_classes(save):
    path = save("item,worker,question,label\n" + ROWS)
    files = read_questions(path, classes={"tone": ["warm", "mild", "cold"]})
    assert files["tone"].votes.classes == ("warm", "mild", "cold")
    assert files["topic"].votes.classes == ("food", "tech")
    assert "choose from 'tone', 'topic'" in str(refusal(path, questions=["mood"]))
    assert list(read_questions(path, ["mood", "tone"], batch=True)) == ["tone"]


def test_a_column_that_is_left_out_is_named_and_can_be_asked_for(save):
    path = save("item,worker,tone_score,confidence\na,x,1,3\na,y,2,4\nb,x,2,4\n")
    (file,) = read_questions(path).values()
    assert "not read as questions: 'confidence'" in file.notes[0]
    assert read_questions(path, ["confidence"])["confidence"].votes.classes == ("3", "4")


def test_workers_may_agree_on_everything():
    assert answers(read_questions(records(lambda on: {"tags": on}, TICKS[:2]))) == yes_or_no(
        TICKS[:2], "tags/"
    )
    same = {"item": [1, 1], "worker": ["x", "y"], "tags": [["oak", "elm"], ["oak", "elm"]]}
    assert list(read_questions(same)) == ["tags/elm", "tags/oak"]


def test_too_many_questions_are_refused():
    rows = [{"item": 1, "worker": 1, "question": number, "label": "oak"} for number in range(1001)]
    assert "limit of 1,000 questions" in str(refusal(rows, questions="all"))
