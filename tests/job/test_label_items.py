import subprocess
import sys
from dataclasses import FrozenInstanceError

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from ldlcc_ref import Votes, calibrate, cross_vote, label_items, majority_vote, standardize
from ldlcc_ref.cli import main
from ldlcc_ref.simulation import simulate_job

PAPER = {"aggregator": "mv", "method": "ldlcc", "epochs": 20}
LIBRARIES = [pd.DataFrame, pl.DataFrame, pa.table, dict]
ROWS = st.dictionaries(
    st.tuples(st.integers(0, 7), st.integers(0, 4)), st.integers(0, 2), min_size=1
)


def table(result):
    return pd.DataFrame(result.columns)


def test_ids_and_labels_keep_their_types_and_the_numbers_are_cross_votes(frames):
    result = label_items(frames.votes)
    merged = frames.gold.merge(table(result), left_on="task", right_on="item")
    assert len(merged) == 200
    assert merged["label_y"].dtype == np.int64
    expected = cross_vote(frames.job.votes)
    assert merged["label_y"].tolist() == expected.labels.tolist()
    np.testing.assert_allclose(result.distribution, expected.distribution)
    assert result.accuracy_range == pytest.approx(expected.accuracy_range)
    assert result.classes == [0, 1, 2]
    assert sorted(result.workers["worker"]) == list(range(9))
    for library in LIBRARIES:
        assert len(library(result.queue)["decision"]) == 200


def test_the_options_choose_the_papers_job(frames):
    result = label_items(frames.votes, frames.features.drop(columns="coat"), **PAPER, k=2, seed=3)
    X, P = standardize(frames.job.features.astype(float)), majority_vote(frames.job.votes)
    expected = calibrate(X, P, epochs=20, k=2, seed=3)
    np.testing.assert_allclose(result.confidence, expected.confidence, atol=1e-6)
    assert result.trace["item"] == frames.ids.tolist()


@settings(max_examples=20)
@given(ROWS, st.sampled_from(LIBRARIES), st.sampled_from([{}, PAPER]), st.randoms())
def test_row_order_and_frame_library_change_no_answer(rows, library, options, random):
    votes = [(item, worker, label) for (item, worker), label in rows.items()]
    features = [(item, item * item % 5, "ab"[item % 2]) for item in range(8)]
    gold = [(item, label) for item, _, label in votes[:1]]
    names = ("item", "worker", "label"), ("item", "x", "kind"), ("item", "label")

    def run(container):
        columns = (map(list, zip(*rows, strict=True)) for rows in (votes, features, gold))
        tables = [
            container(dict(zip(n, c, strict=True))) for n, c in zip(names, columns, strict=True)
        ]
        return table(label_items(*tables, **options))

    expected = run(dict)
    random.shuffle(votes)
    random.shuffle(features)
    assert_frame_equal(run(library), expected, check_exact=True)


def test_every_way_to_give_the_votes(frames, tmp_path):
    votes, expected = frames.votes, label_items(frames.votes)
    wide = votes.pivot(index="task", columns="worker", values="label")
    renamed = votes.set_axis(["doc", "who", "said"], axis=1)
    for result in (
        label_items(tuple(votes[name] for name in votes)),
        label_items(tuple(votes[name].tolist() for name in votes), gold={}),
        label_items(votes.set_index(["task", "worker"])),
        label_items(renamed, item="doc", worker="who", label="said"),
        label_items(wide, format="wide"),
        label_items(wide.rename_axis(index=None)),
        label_items(pl.from_pandas(wide.rename(columns=str).reset_index()), format="wide"),
    ):
        assert_frame_equal(table(result), table(expected))
    votes.to_csv(tmp_path / "votes.csv", index=False)
    votes.to_parquet(tmp_path / "votes.parquet")
    others = tmp_path / "votes.csv", tmp_path / "votes.parquet", frames.job.votes, wide.to_numpy()
    for source in others:
        np.testing.assert_allclose(label_items(source).confidence, expected.confidence)


def test_the_columns_are_those_of_the_result_file(frames, tmp_path):
    frames.votes.to_csv(tmp_path / "votes.csv", index=False)
    assert main(["label", str(tmp_path / "votes.csv"), "-o", str(tmp_path / "out.csv")]) == 0
    assert_frame_equal(pd.read_csv(tmp_path / "out.csv"), table(label_items(frames.votes)))


def test_every_way_to_give_features_and_gold(frames):
    features, gold = frames.features.drop(columns="coat"), frames.gold[::5]
    expected = label_items(frames.votes, features, gold)
    assert expected.columns["status"].count("gold") == 40
    matrix, by_id = features[["x", "y", "z"]].to_numpy(), gold.set_index("task")["label"]
    for result in (
        label_items(frames.votes, features.set_index("task")[::-1], by_id[::-1]),
        label_items(frames.votes, pd.DataFrame(matrix, frames.ids)[::-1], by_id.to_dict()),
        label_items(frames.votes, {"item": frames.ids[::-1], "x": matrix[::-1]}, gold),
        label_items(frames.votes, dict(zip(frames.ids, matrix, strict=True)), gold),
        label_items(frames.votes, features.assign(url=[f"u{i}" for i in frames.ids]), gold),
        label_items(frames.votes, features, pd.concat([gold, gold])),
        label_items(frames.votes, pa.table(features.sort_values("x")), gold),
        label_items(frames.votes, features.assign(**{"class": frames.job.truth}), gold),
        label_items(frames.votes, features.assign(label=frames.gold["label"]), gold),
    ):
        assert_frame_equal(table(result), table(expected))


def test_cleanlabs_inputs_work_as_they_are(frames):
    wide = frames.votes.pivot(index="task", columns="worker", values="label").reset_index(drop=True)
    truth = frames.job.truth
    plain, helped = label_items(wide), label_items(wide, probabilities=0.1 + 0.7 * np.eye(3)[truth])
    accuracy = [np.mean(result.columns["label"] == truth) for result in (plain, helped)]
    assert accuracy[1] > accuracy[0] + 0.05
    named = pd.DataFrame(0.1 + 0.7 * np.eye(3)[truth], frames.ids, ["p_0", "p_1", "p_2"])
    joined = label_items(frames.votes, probabilities=named.iloc[::-1, ::-1])
    np.testing.assert_allclose(joined.confidence, helped.confidence)


def test_blank_labels_and_repeats_are_counted():
    result = label_items(
        ([1, 1, 1, 2], ["a", "a", "b", "a"], ["x", "y", "skip", None]),
        missing=["skip"],
        keep_last=True,
    )
    assert result.columns["label"] == ["y", None]
    assert result.columns["item"] == [1, 2]
    assert sorted(result.job.file.skipped.values()) == [1, 1, 1]
    assert "4 rows = 1 vote + 3 skipped" in str(result)


def test_labels_in_memory_are_respelled_as_in_a_file(tmp_path):
    labels = ["cat", "Cat ", "cat", "dog", " ", "SKIP", "DOG", "dog"]
    votes = pd.DataFrame({"item": [*"aaaabbbb"], "worker": [*"wxyz"] * 2, "label": labels})
    votes.to_csv(tmp_path / "votes.csv", index=False)
    for source in votes, tmp_path / "votes.csv":
        assert label_items(source, missing=["skip"]).columns["tally"] == [
            "cat: 3, dog: 1",
            "dog: 2",
        ]
        apart = label_items(source, missing=["skip"], classes=["cat", "dog", "DOG"])
        assert apart.columns["tally"] == ["cat: 3, dog: 1", "dog: 1, DOG: 1"]


def test_a_table_of_numbers_is_never_misread_as_workers(frames):
    counts, anonymous = frames.job.votes.counts(), label_items(frames.votes, worker=":none")
    with pytest.raises(ValueError, match="--format counts"):
        label_items(counts)
    found = label_items(counts, format="counts")
    np.testing.assert_allclose(found.confidence, anonymous.confidence)
    wide = frames.votes.pivot(index="task", columns="worker", values="label").fillna(-1)
    with pytest.raises(ValueError, match="--missing=-1"):
        label_items(wide, format="wide")
    found = label_items(wide, format="wide", missing=[-1])
    np.testing.assert_allclose(found.confidence, label_items(frames.votes).confidence)


def test_sorted_row_numbers_are_not_taken_for_ids_that_start_at_1(frames):
    votes = frames.votes.assign(task=frames.votes["task"] - 999)
    with pytest.raises(ValueError, match="row numbers, but no item ids"):
        label_items(votes, frames.features[["x", "y"]].sort_values("x"))


def test_votes_without_workers(frames):
    result = label_items(frames.votes[["task", "label"]], worker=":none")
    assert np.mean(result.columns["label"] == frames.job.truth) > 0.65
    assert "unnamed workers" in str(result)
    assert_frame_equal(table(label_items(frames.votes, worker=":none")), table(result))
    with pytest.raises(ValueError, match="worker"):
        result.workers  # noqa: B018


def test_the_tally_and_the_runner_up(frames):
    result = label_items(frames.votes, distribution=True)
    counts = frames.job.votes.counts()
    for row, (text, chances) in enumerate(
        zip(result.columns["tally"], result.distribution, strict=True)
    ):
        order = np.argsort(-counts[row], kind="stable")
        assert text == ", ".join(f"{q}: {counts[row, q]}" for q in order if counts[row, q])
        assert result.columns["runner_up_confidence"][row] == pytest.approx(np.sort(chances)[-2])
    shares = counts[range(200), result.columns["label"]] / 3
    np.testing.assert_array_equal(result.columns["raw_confidence"], shares)


def test_workers_can_be_excluded_or_grouped(frames):
    without = label_items(frames.votes[frames.votes["worker"] != 4])
    np.testing.assert_allclose(
        label_items(frames.votes, exclude_workers=[4]).confidence, without.confidence, atol=1e-3
    )
    grouped = label_items(frames.votes, group_workers=[[0, 1, 2, 3]])
    expected = cross_vote(frames.job.votes, groups=[[0, 1, 2, 3]])
    np.testing.assert_allclose(grouped.confidence, expected.confidence)
    assert not np.allclose(grouped.confidence, label_items(frames.votes).confidence)


def test_ordered_grades(frames):
    result = label_items(frames.votes, ordered=True)
    far = np.where(np.array(result.columns["label"]) == 0, 2, 0)
    expected = 1 - result.distribution[range(200), far] * (np.array(result.columns["label"]) != 1)
    np.testing.assert_allclose(result.columns["within_one"], expected)
    assert result.agreement.alpha != label_items(frames.votes).agreement.alpha


def test_ldlccs_collapse_is_named():
    job = simulate_job(n_items=600, n_classes=4, n_features=2, votes_per_item=3)
    votes = job.votes
    perfect = Votes.from_columns(votes.item, votes.worker, job.truth[votes.item])
    noise, clear = np.random.default_rng(0).normal(size=(600, 2)), np.eye(4)[job.truth]
    paper = PAPER | {"epochs": 200}
    assert "ldlcc label" in " ".join(label_items(perfect, noise, **paper).warnings)
    assert "ldlcc label" not in " ".join(label_items(perfect, clear, **paper).warnings)


def test_the_result_is_frozen_and_prints_as_a_short_summary(frames, capsys):
    result = label_items(frames.votes)
    assert "200 items, 600 votes, 9 workers, 3 classes" in repr(result)
    assert "90% range" in repr(result)
    assert len(repr(result).splitlines()) < 10
    assert capsys.readouterr() == ("", "")
    with pytest.raises(FrozenInstanceError):
        result.options = None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: {"features": f.features.drop(columns="task")}, "no usual title for the ids"),
        (lambda f: {"features": f.job.features}, "200 rows without ids"),
        (lambda f: {"features": pd.concat([f.features, f.features.assign(x=0)])}, "'1000' has"),
        (lambda f: {"features": f.features.assign(task=f.ids * 7)}, "none of its ids"),
        (lambda f: {"features": f.gold}, "only ids, labels"),
        (lambda f: {"gold": f.gold["label"]}, "200 rows without ids"),
        (lambda f: {"gold": f.gold.assign(crowd_label=0), "gold_column": "label"}, "is a result"),
        (lambda f: {"gold": {1000: "unsure"}}, "'unsure'.*--missing.*--classes"),
        (lambda f: {"gold": {"item": [1000] * 2, "label": [0, 1]}}, "other values than on row 0"),
        (lambda f: {"gold": f.gold.assign(truth=0)}, "--gold-column"),
        (lambda f: {"gold": table(label_items(f.votes))}, "is a result"),
        (lambda f: {"random_gold": True}, "--random-gold vouches for gold labels"),
        (lambda f: {"votes": pd.concat([f.votes, f.votes.assign(label=0)])}, "--keep-last"),
        (lambda f: {"votes": f.votes.rename(columns={"worker": "who"})}, "which column is the"),
        (lambda f: {"votes": f.votes[:0]}, "no votes"),
        (lambda f: {"votes": [f.votes[name].tolist() for name in f.votes]}, "a tuple"),
        (lambda f: {"votes": 3}, "votes must be a path"),
        (lambda f: {"votes": ([1, 2], ["w"] * 2, ["lo", "hi"]), "ordered": True}, "--classes"),
        (lambda f: {"label": "absent"}, "'absent'"),
        (lambda f: {"method": "ldlcc"}, "--method ldlcc needs features"),
        (lambda f: {"method": "best"}, "method must be one of"),
        (lambda f: {"epochs": 5}, "add --method ldlcc"),
        (lambda f: {"exclude_workers": ["w99"]}, "--exclude-workers names 'w99'"),
        (lambda f: {"group_workers": [[0, "w99"]]}, "--group-workers names 'w99'"),
        (lambda f: {"group_workers": ["ab"]}, "where a list belongs"),
        (lambda f: {"target_accuracy": 95}, "at most 1"),
    ],
)
def test_bad_input_is_named(frames, change, message):
    with pytest.raises(ValueError, match=message):
        label_items(**{"votes": frames.votes} | change(frames))


def test_a_flag_for_test_questions_is_not_the_gold():
    votes = {"item": [1, 1, 2, 2], "worker": [7, 8] * 2, "label": [True, True, True, False]}
    gold = {"item": [1, 2], "_golden": [False, False], "answer": [True, True]}
    with pytest.raises(ValueError, match="--gold-column"):
        label_items(votes, gold=gold)


def test_no_frame_library_is_imported():
    script = """
import sys
from ldlcc_ref import label_items
label_items({"item": [1, 1], "worker": [1, 2], "label": [0, 1]}, {"item": [1], "x": [0.5]}).queue
assert not {"pandas", "polars", "pyarrow"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)
