"""Every sample of votes gives its right votes, with flags if need be, or is refused with its cause.

A size is (votes, items, workers, classes), and a job with several questions has one for each.
"""

import csv
import json

import pytest

from advice import read, refusal, remedies, triples

SAME = "the sixteen layouts' one job"
EXPECTED = "as in the file beside it"
PETS = "--classes cat,dog,bird"
BOX = "--questions all"


def alike(group, names, size):
    return {group + name: size for name in names.split()}


UNAIDED = {
    "formats/argilla_flat.json": SAME,
    "formats/argilla_records.json": SAME,
    "formats/crowdkit.csv": SAME,
    "formats/doccano": SAME,
    "formats/labelstudio.csv": SAME,
    "formats/labelstudio.json": SAME,
    "formats/long.csv": SAME,
    "formats/mturk_batch_results.csv": SAME,
    "formats/prodigy.jsonl": SAME,
    "formats/sagemaker": SAME,
    "formats/toloka_assignments.tsv": SAME,
    "formats/ceka.response.txt": SAME,
    "more_formats/05_doccano_meta_user": EXPECTED,
    "more_formats/07_labelstudio_newest_first.csv": EXPECTED,
    "more_formats/09_appen_tainted.csv": EXPECTED,
    "more_formats/10_mturk_several_inputs.csv": EXPECTED,
    "more_formats/15_toloka_several_inputs.tsv": EXPECTED,
    "more_formats/22_zooniverse.csv": EXPECTED,
    "more_formats/23_labelstudio_taxonomy.json": EXPECTED,
    "more_formats/25_doccano_csv": EXPECTED,
    "more_formats/27_prodigy_binary.jsonl": EXPECTED,
    "more_formats/28_prodigy_no_session": EXPECTED,
    "more_formats/30_argilla_flat.csv": EXPECTED,
    "more_formats/32_sagemaker_consolidation.json": EXPECTED,
    "more_formats/38_zip_with_readme": EXPECTED,
    "more_formats/41_toloka_golden.tsv": (6, 2, 3, 2),
    "more_formats/44_timestamps.csv": (3, 1, 3, 2),
    "more_formats/45_ceka_text_ids.response.txt": (12, 4, 3, 2),
    "more_formats/47_grades.csv": (606, 202, 3, 5),
    "hard_inputs/02_class_never_wins.csv": (18, 6, 3, 3),
    "hard_inputs/04_numeric_ids.csv": (12, 6, 2, 2),
    "hard_inputs/06_single_vote_item_and_worker.csv": (14, 6, 4, 2),
    "hard_inputs/07_no_overlap.csv": (6, 6, 3, 2),
    "hard_inputs/08_one_class.csv": (8, 4, 3, 1),
    "hard_inputs/09_exact_tie.csv": (8, 4, 2, 2),
    "hard_inputs/10_features.votes.csv": (24, 12, 2, 2),
    "hard_inputs/15_spreadsheet_export.csv": (10, 4, 3, 3),
    "hard_inputs/16_gold.votes.csv": (15, 5, 3, 2),
    "originals/income94L10.response.txt": (6000, 600, 67, 2),
    "originals/leaves.response.txt": (3840, 384, 83, 6),
    "originals/music_genre.response.txt": (2945, 700, 44, 10),
    "faults/reading/appen_json_lists.csv": (18, 6, 3, 3),
    "faults/reading/argilla_flat_status_null.json": (8, 4, 2, 3),
    "faults/reading/ls_choice_and_26_spans.json": (2, 1, 2, 2),
    "faults/reading/ls_legacy_skipped.json": (7, 4, 2, 3),
    "faults/reading/ls_pairwise.json": (8, 4, 2, 2),
    "faults/reading/mturk_blank_braces.csv": (35, 12, 3, 3),
    "faults/reading/mturk_marked_reject.csv": (8, 4, 2, 3),
    "faults/reading/parquet_nanoseconds.parquet": (12, 4, 3, 3),
    "faults/reading/toloka_two_inputs.tsv": (60, 20, 6, 2),
    "faults/reading/xlsx_formula_error_cr.xlsx": (16, 6, 3, 3),
    "faults/defaults/class_with_colon.csv": (18, 6, 3, 2),
    "faults/defaults/cp1251.csv": (8, 4, 2, 3),
    "faults/defaults/ids_7_and_7_0.csv": (6, 2, 3, 2),
    "faults/defaults/section_ids.csv": (36, 12, 3, 2),
    "faults/defaults/stray_quote.tsv": (4, 4, 1, 2),
    "faults/reports/grade_none_no_ids.csv": (24, 8, 3, 3),
    "faults/reports/rater_pairs.csv": (152, 40, 4, 3),
    "faults/outside/error_cells.xlsx": (3, 2, 2, 2),
    "faults/outside/ls_ground_truth.json": (6, 3, 2, 1),
    "faults/outside/ls_rejected_reviews.json": (3, 3, 1, 1),
    "faults/outside/merged_items.xlsx": (6, 2, 3, 3),
    "faults/outside/toloka_started.tsv": (1, 1, 1, 2),
    "misread/ctrl_id.csv": (18, 6, 3, 2),
    "misread/ls_history.csv": (24, 8, 3, 3),
    "misread/tile_ids.xlsx": (24, 8, 3, 3),
    "misread/toloka_rejected_time.tsv": (16, 8, 2, 3),
    "misread/worker_named_gold.csv": (9, 3, 3, 2),
    "misread/zoo_unknown_label.csv": (22, 8, 3, 3),
}

WITH_FLAGS = {
    "formats/peerannot_answers.json": (f"--format peerannot {PETS}", SAME),
    "formats/rodrigues_answers.txt": (f"--format matrix {PETS}", SAME),
    "formats/wide_cleanlab.csv": (f"--format cleanlab {PETS}", SAME),
    "formats/wide_names.csv": ("--format wide", SAME),
    "more_formats/01_mace_blank_matrix.csv": ("--format matrix", EXPECTED),
    "more_formats/02_vote_counts.csv": ("--format counts", EXPECTED),
    "more_formats/03_labelstudio_file_per_person": ("--worker :file", EXPECTED),
    "more_formats/04_worker_answer_pairs.csv": (
        "--item HITID --worker 'Worker*' --label 'Answer*'",
        EXPECTED,
    ),
    "more_formats/06_labelstudio_data_label.csv": ("--label animal", EXPECTED),
    "more_formats/08_row_per_rater.csv": ("--format transposed --worker ID --label i*", EXPECTED),
    "more_formats/11_mturk_radio_booleans.csv": (
        "--format counts --label Answer.animal.*",
        EXPECTED,
    ),
    "more_formats/12_mturk_task_answers.csv": (
        "--format counts --label Answer.taskAnswers.animal.*",
        (15, 5, 3, 3),
    ),
    "more_formats/13_mturk_items_per_hit.csv": (
        "--item Input.text* --label Answer.animal*",
        EXPECTED,
    ),
    "more_formats/14_mturk_answer_named_by_item.csv": ("--item :header", EXPECTED),
    "more_formats/16_one_hot.csv": ("--format counts --label cat,dog,bird", EXPECTED),
    "more_formats/18_list_of_labels.jsonl": (
        "--item pairID --worker :none --label annotator_labels",
        EXPECTED,
    ),
    "more_formats/19_lewidi_2023.json": (
        "--item :key --worker *.annotators --label *.annotations --split ,",
        EXPECTED,
    ),
    "more_formats/24_labelstudio_rating.csv": ("--label rating.rating", EXPECTED),
    "more_formats/29_argilla_v1.jsonl": (
        "--item external_id --worker animal.user_id --label animal.value"
        " --skip animal.status=discarded",
        EXPECTED,
    ),
    "more_formats/34_qualtrics.csv": (
        "--format transposed --worker ResponseId --label Q*",
        EXPECTED,
    ),
    "more_formats/36_headerless_triples.txt": ("--format ceka", EXPECTED),
    "more_formats/37_slot_columns.jsonl": ("--worker label0,label1,label2", EXPECTED),
    "more_formats/43_two_installations": ("--item id,data.image", (15, 6, 5, 2)),
    "more_formats/46_r_export.csv": ("--format wide --missing NA", (240, 120, 4, 3)),
    "more_formats/48_two_questions.csv": ("--item item,question", (12, 6, 2, 4)),
    "hard_inputs/01_repeat_vote.csv": ("--keep-last", (12, 4, 3, 2)),
    "hard_inputs/03_na_as_class.csv": ("--classes EU,NA,None,null", (11, 5, 4, 4)),
    "hard_inputs/05_int_and_float_labels.csv": ("--classes=-1,0,1,2,10", (18, 6, 3, 5)),
    "hard_inputs/14_wide_empty_row_and_column.csv": ("--format wide", (8, 4, 3, 2)),
    "originals/labelme.answers.txt": ("--format matrix", (2547, 1000, 59, 8)),
    "faults/reading/counts_no_header.csv": ("--format counts --item 1", (300, 30, 1, 3)),
    "faults/reading/counts_repeated_id.csv": (
        "--format counts --item :row --label oak,elm,ash",
        (300, 30, 1, 3),
    ),
    "faults/reading/matrix_first_row_recurs.csv": ("--format matrix", (15, 5, 4, 3)),
    "faults/reading/mturk_free_text_first.csv": ("--label Answer.tree", (6, 2, 3, 3)),
    "faults/reading/mturk_spans_and_radio.csv": (
        "--format counts --label Answer.taskAnswers.sure.*",
        (36, 12, 3, 2),
    ),
    "faults/reading/onehot_no_item_name.csv": (
        "--format counts --item example_no --label tree.*",
        (300, 300, 3, 5),
    ),
    "faults/reading/onehot_two_column_item.csv": (
        "--format counts --item page,line",
        (36, 12, 3, 3),
    ),
    "faults/reading/stored_label_beside_votes.jsonl": (
        "--worker :none --label metadata.crowd_labels",
        (30, 6, 1, 3),
    ),
    "faults/reading/three_columns_no_header.txt": ("--item 2 --worker 1 --label 3", (24, 8, 3, 2)),
    "faults/reading/zoo_flat_extract.csv": (
        "--item subject_ids --worker user_name --label val",
        (24, 8, 3, 2),
    ),
    "faults/reading/zoo_task_key_reused.csv": (
        BOX,
        {"Is it blurred?": (12, 4, 3, 2), "Which tree?": (12, 4, 3, 3)},
    ),
    "faults/defaults/classes_by_case.csv": ("--classes A,a,B,b", (24, 8, 3, 4)),
    "faults/defaults/r_wide_na.csv": ("--missing NA", (7, 4, 3, 2)),
    "faults/defaults/sections.csv": ("--classes 1.1,1.10,1.2", (36, 12, 3, 3)),
    "faults/defaults/status_rejected.csv": ("--skip status=rejected", (4, 2, 3, 2)),
    "faults/reports/curator_row.csv": ("--skip annotator=CURATION_USER", (60, 30, 2, 3)),
    "faults/reports/ls_upload_prefix": ("--item :upload --worker :file", (16, 8, 2, 2)),
    "faults/reports/trailing_zeros.csv": ("--classes 0,0.5,1", (60, 20, 3, 3)),
    "faults/outside/appen_unanimous_with_rating.csv": ("--label tree", (18, 6, 3, 3)),
    "faults/outside/ls_unanimous_with_rating.csv": ("--label tree", (18, 6, 3, 3)),
    "faults/outside/partitions": (BOX, alike("", "state tree", (4, 2, 2, 2))),
    "faults/outside/range_index.parquet": ("--format wide", (36, 12, 3, 3)),
    "faults/questions/box_columns.csv": (
        f"--format counts --label joy,anger {BOX}",
        alike("", "anger joy", (120, 40, 3, 2)),
    ),
    "faults/questions/doccano_csv": (
        f"--split # {BOX}",
        alike("label/", "ash elm oak", (16, 8, 2, 2)),
    ),
    "faults/questions/forms_semicolon_checkboxes.csv": (
        f"--format transposed --worker Timestamp --split ; {BOX}",
        alike("label/", "elm oak", (24, 4, 6, 2)),
    ),
    "faults/questions/mturk_bar_checkboxes.csv": (
        f"--split | {BOX}",
        alike("trees/", "ash elm oak", (36, 12, 3, 2)),
    ),
    "faults/questions/mturk_on_checkboxes.csv": (
        f"--format counts {BOX}",
        alike("", "ash elm oak", (36, 12, 3, 2)),
    ),
    "faults/questions/prodigy_binary_two_labels.jsonl": (BOX, alike("", "elm oak", (8, 4, 2, 2))),
    "faults/questions/prodigy_choice_none.jsonl": (
        BOX,
        alike("accept/", "ash elm oak", (8, 4, 2, 2)),
    ),
    "faults/questions/question_column.csv": (
        BOX,
        {"spam": (450, 150, 3, 2), "tone": (450, 150, 3, 2), "topic": (450, 150, 3, 3)},
    ),
    "faults/questions/sm_multi": (
        BOX,
        alike("crowd-classifier-multi-select/", "elm oak", (12, 4, 3, 2)),
    ),
    "faults/questions/tags_in_a_cell.csv": (
        f"--split ; {BOX}",
        alike("label/", "diet exercise physio sleep", (360, 120, 3, 2)),
    ),
    "faults/questions/tags_in_rows_few.csv": (
        BOX,
        alike("label/", "diet exercise physio sleep", (600, 200, 3, 2)),
    ),
    "faults/questions/two_columns.csv": (
        BOX,
        {"sentiment": (180, 60, 3, 2), "topic": (180, 60, 3, 3)},
    ),
    "faults/jobs/repeated_samples.csv": ("--worker :none", (1000, 200, 1, 2)),
    "misread/answer_correct.csv": ("--label correct", (120, 40, 5, 2)),
    "misread/approved.csv": ("--format long", (120, 40, 5, 3)),
    "misread/by_judge.json": ("--format peerannot-by-worker", (120, 40, 3, 3)),
    "misread/composite_query.csv": ("--item query,doc_id", (180, 60, 74, 2)),
    "misread/counts_size.csv": ("--format counts --label cat,dog", (18, 6, 1, 2)),
    "misread/counts_yes_no.csv": ("--format counts", (7225, 200, 1, 2)),
    "misread/follow_up.csv": (
        f"--label animal,species {BOX}",
        {"animal": (2400, 600, 10, 2), "species": (906, 310, 10, 3)},
    ),
    "misread/frame100.csv": ("--item video_id,frame", (6000, 2000, 100, 3)),
    "misread/mturk_repost": ("--item Input.review_id", (5, 2, 3, 2)),
    "misread/nested_responses.jsonl": (
        "--item leaves.leaf --worker leaves.responses.worker_id --label leaves.responses.response",
        (120, 40, 8, 3),
    ),
    "misread/none_among_numbers.csv": ("--classes none,1,2", (120, 40, 5, 3)),
    "misread/potato_scales": (
        "--worker :folder --label label_annotations.health.*",
        (90, 30, 3, 5),
    ),
    "misread/question_beats_id.csv": ("--format long", (120, 40, 53, 2)),
    "misread/slots_with_ids.csv": (
        "--worker annotator1_id,annotator2_id,annotator3_id"
        " --label annotator1,annotator2,annotator3",
        (120, 40, 8, 3),
    ),
    "misread/wide_resolved.csv": ("--worker ann,bob,cy", (120, 40, 3, 3)),
    "misread/zoo_dropdown_blank.csv": ("--label annotations.value.label", (21, 8, 3, 3)),
}

# A file, its flags, and the cause that the refusal names.
REFUSED = [
    ("more_formats/33_sagemaker_output.manifest", "", "which column is the item, the worker"),
    ("more_formats/42_patterns_with_tally.csv", "--format wide", "'n' may hold no votes"),
    ("faults/reading/prodigy_image_boxes.jsonl", "", "spans or boxes"),
    ("faults/defaults/dates_no_time.csv", "", "differ in 'label', 'date'"),
    ("faults/defaults/pm_slashes.csv", "", "differ in 'label', 'timestamp'"),
    ("faults/defaults/pm_times.csv", "", "differ in 'label', 'submit_time'"),
    ("faults/defaults/rounded_ids.csv", "", "rounded"),
    ("faults/defaults/second_tab.xlsx", "", "--sheet"),
    ("faults/defaults/unclear_dates.csv", "", "differ in 'label', 'timestamp'"),
    ("faults/reports/prodigy_review.jsonl", "", "review"),
    ("faults/reports/swapped_sides.csv", "", "--item item,left,right"),
    ("faults/outside/long_ids.xlsx", "", "rounded"),
    ("faults/outside/same_name.zip", "", "one name"),
    ("faults/outside/stray_byte.csv", "", "line 6"),
    ("misread/counts_large.csv", "--format counts", "limit"),
    ("misread/same_name.csv", "", "'rubric' gives 'i0'"),
]
# Flags that go only half of the way.
HALF_WAY = [
    ("faults/reading/counts_repeated_id.csv", "--format counts", "--item :row"),
    ("faults/reading/onehot_no_item_name.csv", "--label tree*", "--item COLUMN"),
    (
        "faults/reading/onehot_two_column_item.csv",
        "--item page,line --label tree*",
        "--format counts",
    ),
    ("faults/reading/toloka_two_inputs.tsv", "--item INPUT:left", "--item INPUT:left,INPUT:right"),
    ("faults/reports/ls_upload_prefix", "--item :upload", "--worker :file"),
    ("more_formats/08_row_per_rater.csv", "--format transposed --worker ID", "'Start time'"),
    ("more_formats/46_r_export.csv", "--format wide", "--missing NA"),
    ("misread/by_judge.json", "", "--format peerannot-by-worker"),
    ("misread/composite_query.csv", "--item doc_id", "differ in 'query'"),
    ("misread/frame100.csv", "--item video_id", "differ in 'frame'"),
    ("misread/mturk_repost", "", "--item Input.review_id"),
]


def size(file):
    if isinstance(file, dict):
        return {question: size(own) for question, own in file.items()}
    return len(triples(file)), file.votes.n_items, file.votes.n_workers, file.votes.n_classes


def rows_of(path):
    with open(path, newline="", encoding="utf-8") as lines:
        rows = list(csv.reader(lines))[1:]
    return sorted((item, "" if "anon" in worker else worker, label) for item, worker, label in rows)


def check(path, flags, right):
    file = read(path, flags)
    if right == SAME:
        maps = json.loads((path.parent / "id_maps.json").read_text()).get(path.name, {})
        maps = [maps.get(role, {}) for role in ("item", "worker", "label")]
        votes = [tuple(map(dict.get, maps, vote, vote)) for vote in triples(file)]
        assert sorted(votes) == rows_of(path.parent / "votes.expected.csv")
    elif right == EXPECTED:
        assert triples(file) == rows_of(path.with_suffix(".expected.csv"))
    else:
        assert size(file) == right


@pytest.mark.parametrize("name", UNAIDED)
def test_read_unaided(samples_folder, name):
    check(samples_folder / name, "", UNAIDED[name])


@pytest.mark.parametrize("name", WITH_FLAGS)
def test_refused_unaided_and_read_with_flags(samples_folder, name):
    refusal(samples_folder / name)
    check(samples_folder / name, *WITH_FLAGS[name])


@pytest.mark.parametrize(("name", "flags", "words"), REFUSED + HALF_WAY)
def test_refused_with_the_cause(samples_folder, name, flags, words):
    assert words in refusal(samples_folder / name, flags)


def leads_to_votes(path, flags, earlier):
    """Whether a remedy gives votes, or a new refusal of which one remedy does."""
    try:
        return bool(read(path, flags))
    except ValueError as error:
        further = [remedy for remedy in remedies(str(error)) if remedy not in earlier]
    return any(leads_to_votes(path, f"{flags} {way}", earlier + further) for way in further)


@pytest.mark.parametrize(
    ("name", "flags"), [(name, "") for name in WITH_FLAGS] + [row[:2] for row in REFUSED + HALF_WAY]
)
def test_every_remedy_works(samples_folder, name, flags):
    path = samples_folder / name
    ways = remedies(refusal(path, flags))
    assert [way for way in ways if not leads_to_votes(path, f"{flags} {way}", [way])] == []


def test_the_later_answer_is_found_by_its_time(samples_folder):
    assert ("t1", "mia", "fraud") in triples(
        read(samples_folder / "more_formats/44_timestamps.csv")
    )
    toloka = read(samples_folder / "faults/outside/toloka_started.tsv")
    assert triples(toloka) == [("leaf 1", "w1", "elm")]
