"""Each sample that was once misread gives its right votes, or a refusal whose advice does."""

import csv
from dataclasses import dataclass, field

import pytest

from advice import advice_in, follow, read, refusal
from jobs import vote_triples
from ldlcc_ref.downstream.agreement import krippendorff_alpha
from ldlcc_ref.errors import Option, with_flags
from ldlcc_ref.formats.gold import read_gold
from ldlcc_ref.formats.votes import read_questions, read_votes

TREES = "ash elm oak"


@dataclass
class Right:
    """The votes, items and classes of a file, read with `given` and then with `advice`."""

    votes: int
    items: int
    classes: str
    skipped: dict = field(default_factory=dict)
    given: dict = field(default_factory=dict)
    advice: dict | None = None


KNOWN, REJECTED, OTHER = "known answer", "status rejected", "another question"
RIGHT = {
    "reading/ls_choice_and_26_spans.json": Right(2, 1, "ash elm", {OTHER: 2}, {"label": "tree"}),
    "reading/stored_label_beside_votes.jsonl": Right(
        30, 6, TREES, advice={"label": "metadata.crowd_labels", "worker": ":none"}
    ),
    "reading/onehot_no_item_name.csv": Right(
        300, 300, "ash elm fir oak yew", given={"item": "example_no", "label": "tree*"}
    ),
    "reading/onehot_two_column_item.csv": Right(
        36, 12, TREES, given={"item": "page,line", "worker": "annotator_id", "label": "tree*"}
    ),
    "reading/toloka_two_inputs.tsv": Right(60, 20, "no yes"),
    "reading/zoo_flat_extract.csv": Right(
        24, 8, "No Yes", given={"worker": "user_name"}, advice={"label": "val"}
    ),
    "reading/mturk_spans_and_radio.csv": Right(
        36, 12, "high low", {OTHER: 36}, {"item": "Input.text,question"}
    ),
    "reading/mturk_free_text_first.csv": Right(6, 2, TREES, {OTHER: 12}, advice={"label": "tree"}),
    "reading/mturk_marked_reject.csv": Right(8, 4, TREES, {REJECTED: 4}),
    "reading/mturk_blank_braces.csv": Right(35, 12, TREES, {"no label": 1}),
    "reading/appen_json_lists.csv": Right(18, 6, TREES),
    "reading/counts_repeated_id.csv": Right(
        300, 30, TREES, given={"format": "counts"}, advice={"item": ":row"}
    ),
    "reading/counts_no_header.csv": Right(
        300, 30, "0 1 2", advice={"format": "counts", "item": "1"}
    ),
    "reading/three_columns_no_header.txt": Right(24, 8, "0 1", advice={"format": "ceka"}),
    "reading/matrix_first_row_recurs.csv": Right(15, 5, "0 1 2"),
    "reading/ls_legacy_skipped.json": Right(7, 4, TREES, {"cancelled": 1}),
    "reading/ls_pairwise.json": Right(8, 4, "left right"),
    "reading/argilla_flat_status_null.json": Right(8, 4, TREES),
    "reading/xlsx_formula_error_cr.xlsx": Right(16, 6, TREES, {"no label": 2}),
    "reading/parquet_nanoseconds.parquet": Right(12, 4, TREES),
    "defaults/classes_by_case.csv": Right(24, 8, "A a B b", advice={"classes": list("AaBb")}),
    "defaults/cp1251.csv": Right(8, 4, "берёза осина сосна", advice={"encoding": "cp1251"}),
    "defaults/stray_quote.tsv": Right(4, 4, "elm oak"),
    "defaults/sections.csv": Right(36, 12, "1.1 1.10 1.2"),
    "defaults/section_ids.csv": Right(36, 12, "elm oak"),
    "defaults/status_rejected.csv": Right(4, 2, "elm oak", {REJECTED: 2}),
    "defaults/r_wide_na.csv": Right(7, 4, "elm oak"),
    "defaults/ids_7_and_7_0.csv": Right(6, 2, "elm oak"),
    "reports/prodigy_review.jsonl": Right(30, 10, "billing delivery returns", {KNOWN: 10}),
    "reports/curator_row.csv": Right(60, 30, "claim other premise", {KNOWN: 30}),
    "reports/trailing_zeros.csv": Right(60, 20, "0 0.5 1"),
    "reports/grade_none_no_ids.csv": Right(
        24, 8, "none mild severe", given={"classes": ["none", "mild", "severe"]}
    ),
    "reports/ls_upload_prefix": Right(
        16, 8, "cracked intact", advice={"item": ":upload", "worker": ":file"}
    ),
    "outside/range_index.parquet": Right(36, 12, TREES),
    "outside/error_cells.xlsx": Right(3, 2, "elm oak", {"no label": 3}),
    "outside/merged_items.xlsx": Right(6, 2, TREES),
    "outside/ls_rejected_reviews.json": Right(3, 3, "oak", {REJECTED: 6}),
    "outside/ls_ground_truth.json": Right(6, 3, "elm", {KNOWN: 3}),
    "outside/ls_unanimous_with_rating.csv": Right(18, 6, TREES, advice={"label": "tree"}),
    "outside/appen_unanimous_with_rating.csv": Right(18, 6, TREES, advice={"label": "tree"}),
    "jobs/repeated_samples.csv": Right(1000, 200, "accept reject", advice={"worker": ":none"}),
}
REFUSED = {
    "reading/prodigy_image_boxes.jsonl": "boxes",
    "defaults/second_tab.xlsx": "'week 1', 'week 2'",
    "defaults/rounded_ids.csv": "were rounded",
    "defaults/unclear_dates.csv": "do not show which is the later",
    "reports/swapped_sides.csv": "change places",
    "outside/long_ids.xlsx": "were rounded",
    "outside/same_name.zip": "2 files called 'votes.csv'",
    "outside/stray_byte.csv": "line 6",
}
# For each question, its votes for each class.
QUESTIONS = {
    "reading/zoo_task_key_reused.csv": {"Is it blurred?": [4, 8], "Which tree?": [4, 4, 4]},
    "outside/partitions": {"state": [2, 2], "tree": [2, 2]},
    "questions/question_column.csv": {
        "spam": [220, 230],
        "tone": [234, 216],
        "topic": [159, 123, 168],
    },
    "questions/two_columns.csv": {"sentiment": [96, 84], "topic": [58, 50, 72]},
    "questions/box_columns.csv": {"joy": [78, 42], "anger": [47, 73]},
    "questions/mturk_on_checkboxes.csv": {"oak": [20, 16], "elm": [20, 16], "ash": [21, 15]},
    "questions/tags_in_a_cell.csv": {
        "label/diet": [225, 135],
        "label/exercise": [213, 147],
        "label/physio": [198, 162],
        "label/sleep": [237, 123],
    },
    "questions/mturk_bar_checkboxes.csv": {
        "trees/ash": [27, 9],
        "trees/elm": [18, 18],
        "trees/oak": [18, 18],
    },
    "questions/doccano_csv": {"label/ash": [12, 4], "label/elm": [8, 8], "label/oak": [8, 8]},
    "questions/forms_semicolon_checkboxes.csv": {"label/elm": [8, 16], "label/oak": [8, 16]},
    "questions/tags_in_rows_few.csv": {
        "label/diet": [426, 174],
        "label/exercise": [459, 141],
        "label/physio": [462, 138],
        "label/sleep": [402, 198],
    },
    "questions/sm_multi": {
        "crowd-classifier-multi-select/elm": [6, 6],
        "crowd-classifier-multi-select/oak": [0, 12],
    },
    "questions/prodigy_choice_none.jsonl": {
        "accept/ash": [6, 2],
        "accept/elm": [6, 2],
        "accept/oak": [6, 2],
    },
    "questions/prodigy_binary_two_labels.jsonl": {"label/elm": [4, 4], "label/oak": [4, 4]},
}


@pytest.fixture
def faults(samples_folder):
    return samples_folder / "faults"


@pytest.mark.parametrize("name", RIGHT)
def test_the_right_votes(faults, name):
    right = RIGHT[name]
    if right.advice is None:
        file = read_votes(faults / name, **right.given)
    else:
        file = follow(faults / name, right.advice, **right.given)
    assert (len(file.votes), file.votes.n_items) == (right.votes, right.items)
    assert file.votes.classes == tuple(right.classes.split())
    assert file.skipped == right.skipped
    assert file.rows_read == right.votes + sum(right.skipped.values())


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_cause(faults, name):
    assert REFUSED[name] in with_flags(refusal(faults / name))


@pytest.mark.parametrize("name", QUESTIONS)
def test_each_question_is_read_apart(faults, name):
    files = follow(faults / name, {"questions": "all"})
    found = {question: file.votes.counts().sum(axis=0).tolist() for question, file in files.items()}
    assert found == QUESTIONS[name]


@pytest.mark.parametrize(
    "name", [*(name for name in RIGHT if RIGHT[name].advice), *REFUSED, *QUESTIONS]
)
def test_every_piece_of_advice_can_be_followed(faults, name):
    given = RIGHT[name].given if name in RIGHT else {}
    for advice in advice_in(refusal(faults / name, **given)):
        assert read(faults / name, **given | advice)


@pytest.mark.parametrize(
    "name",
    [
        "defaults/pm_times.csv",
        "defaults/pm_slashes.csv",
        "defaults/dates_no_time.csv",
        "outside/toloka_started.tsv",
    ],
)
def test_the_later_answer_counts(faults, name):
    assert [label for _, _, label in vote_triples(read_votes(faults / name).votes)] == ["elm"]


@pytest.mark.parametrize(
    ("name", "n_gold"),
    [
        ("reports/prodigy_review.jsonl", 10),
        ("reports/curator_row.csv", 30),
        ("outside/ls_ground_truth.json", 3),
    ],
)
def test_a_reviewers_answers_serve_as_gold(faults, name, n_gold):
    votes = read_votes(faults / name).votes
    gold = read_gold(faults / name, votes.items, [*votes.classes, "oak"]).labels
    assert len(gold) == n_gold
    assert ("oak" in gold.values()) == name.startswith("outside")


def test_every_row_of_ticks_is_counted(faults):
    file = read_questions(faults / "questions/tags_in_rows_few.csv")["label/diet"]
    assert (file.rows_read, file.skipped) == (651, {"further tick of one answer": 51})


def test_no_advice_picks_free_text_or_swaps_item_and_worker(faults):
    options = refusal(faults / "reading/mturk_free_text_first.csv").options
    assert [option.value for option in options if option.name == "label"] == ["shape", "tree"]
    assert advice_in(refusal(faults / "reading/three_columns_no_header.txt")) == [
        {"format": "ceka"}
    ]
    assert refusal(faults / "reading/onehot_no_item_name.csv", label="tree*").options == (
        Option("item"),
    )
    assert not read_votes(faults / "reading/matrix_first_row_recurs.csv").notes


def test_agreement_is_that_of_the_right_votes(faults):
    def alpha(file):
        return round(krippendorff_alpha(file.votes), 3)

    assert alpha(read_votes(faults / "reports/grade_none_no_ids.csv")) == 0.503
    strays = read_votes(
        faults / "jobs/off_list.csv", classes=["abusive", "civil"], skip_others=True
    )
    assert (strays.votes.n_classes, alpha(strays)) == (2, 0.678)
    by_question = read_questions(faults / "questions/question_column.csv")
    assert list(map(alpha, by_question.values())) == [-0.038, 0.032, 0.769]
    for name in ("tags_in_a_cell.csv", "tags_in_rows_few.csv"):
        assert set(map(alpha, read_questions(faults / "questions" / name).values())) == {1}


@pytest.mark.parametrize("name", ["chest_findings", "city_sounds", "six_emotions"])
def test_real_jobs_with_several_questions(question_data_folder, name):
    path = question_data_folder / name / "votes.csv"
    files = follow(path, {"questions": "all"})
    found = [
        [item, worker, question, label]
        for question, file in files.items()
        for item, worker, label in vote_triples(file.votes)
    ]
    assert sorted(found) == sorted(list(csv.reader(path.read_text().splitlines()))[1:])
