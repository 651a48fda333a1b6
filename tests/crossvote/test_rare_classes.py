"""A rare label is a surprise, which must not pass for evidence."""

import csv

import numpy as np

from jobs import from_rows, from_words, independent_crowd
from ldlcc_ref.crossvote.algorithm import cross_vote
from ldlcc_ref.crossvote.model import CrossVoteModel
from ldlcc_ref.formats import read_votes


def test_one_vote_for_a_rare_class_loses_to_two_and_three_win():
    votes, _ = independent_crowd([0.98] * 3, 4000, 2, frequencies=[0.99, 0.01])
    result = cross_vote(votes)
    for_rare = votes.counts()[:, 1]
    assert np.sum(for_rare == 1) > 50
    assert result.distribution[for_rare == 1, 1].mean() < 0.25
    assert np.array_equal(result.labels, for_rare >= 2)


def test_three_votes_for_a_rare_class_win_even_if_most_such_votes_are_slips():
    votes, _ = independent_crowd([0.8] * 3, 6000, 2, frequencies=[0.99, 0.01])
    for_rare = votes.counts()[:, 1]
    labels = cross_vote(votes).labels
    assert labels[for_rare == 3].all() and not labels[for_rare < 2].any()


def test_one_dissent_loses_to_three():
    assert not cross_vote(from_words("1000 " + "0000 " * 149, 2)).labels.any()


def test_a_class_that_one_vote_names_overrules_no_majority_even_from_the_best_worker():
    rows = []
    for item in range(200):
        truth = item % 2
        rows += [(item, "expert", truth), (item, "careful", truth)]
        rows += [(item, "first guesser", item // 2 % 2), (item, "second guesser", item // 4 % 2)]
    rows += [(200, "expert", "timeout"), (200, "first guesser", 1), (200, "second guesser", 1)]
    rows += [(201, "expert", "the only vote")]
    votes = from_rows(rows)
    result = cross_vote(votes)
    served = CrossVoteModel.from_arrays(result.model.to_arrays()).apply(votes).argmax(axis=1)
    for labels in (result.labels, served):
        assert [votes.classes[label] for label in labels[200:]] == ["1", "the only vote"]

    agreed = [(0, "expert", "timeout"), (0, "careful", "timeout")]
    later = from_rows([*agreed, (0, "first guesser", 1), (0, "second guesser", 1)], votes.classes)
    assert votes.classes[result.model.apply(later).argmax()] == "timeout"


def sample(samples_folder, name):
    """The votes, and each item's label from cross-vote."""
    votes = read_votes(samples_folder / "faults" / "jobs" / f"{name}.csv").votes
    return votes, [votes.classes[label] for label in cross_vote(votes).labels]


def test_the_sample_with_a_rare_class(samples_folder):
    votes, labels = sample(samples_folder, "rare_class")
    with open(samples_folder / "faults" / "jobs" / "rare_class.truth.csv") as file:
        truth = dict(csv.reader(file))
    assert sum(truth[item] != label for item, label in zip(votes.items, labels, strict=True)) <= 3


def test_the_sample_with_one_dissent(samples_folder):
    assert set(sample(samples_folder, "one_dissent")[1]) == {"fine"}


def test_the_sample_with_error_messages(samples_folder):
    votes, labels = sample(samples_folder, "off_list")
    counts = votes.counts()
    for row, label in zip(counts, labels, strict=True):
        if label.lower().strip("*.") not in ("abusive", "civil"):
            assert row[votes.classes.index(label)] == row.max()
