"""What a sound aggregator does."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.paper.labels import label_entries
from ldlcc_ref.testing.search import Trial, check_laws, require
from ldlcc_ref.testing.strategies import job_of
from ldlcc_ref.votes import Votes, tally

_NOISE = 0.05  # by which a mean probability may be on the wrong side


def check_aggregator(
    aggregator: Callable[[Votes], object], *, examples: int = 100, waive: Collection[str] = ()
) -> None:
    """Raise an AssertionError, with the smallest job found, unless an aggregator is sound.

    aggregator: `f(votes)`, which gives a distribution for each item (N, Q), or a `CrossVote`. It
        must leave the votes unchanged, and give the same answer twice.
    examples: how many small jobs to try for each law, before a few large ones.
    waive: the laws that it breaks by design, of "workers", "items", "classes", "unanimous",
        "own_row", "majority", "skill" and "habit". docs/testing.md states them.

    >>> check_aggregator(lambda job: job.counts() / job.counts().sum(axis=1, keepdims=True))
    """
    laws = {
        "workers": renaming_workers_changes_nothing,
        "items": renaming_items_reorders_the_rows,
        "classes": renaming_classes_reorders_the_columns,
        "unanimous": unanimous_votes_lead,
        "own_row": a_row_follows_its_own_votes,
        "majority": the_majority_of_equal_workers_leads,
        "skill": a_better_worker_counts_for_no_less,
        "habit": a_habitual_error_is_not_read_backwards,
    }
    check_laws(aggregator, "distribution", well_formed, laws, examples, waive)


def well_formed(trial: Trial) -> None:
    job = job_of(_any_grid(trial), trial.size.classes)
    P = trial.on_votes(job)
    again = trial.on_votes(job)
    require(again == P, "two calls gave different answers", P, again)


def renaming_workers_changes_nothing(trial: Trial) -> None:
    """Votes are held sorted by worker, so this also reorders each item's votes."""
    grid = _any_grid(trial)
    P = trial.on_votes(job_of(grid, trial.size.classes))
    other = trial.on_votes(job_of(trial.rng.permutation(grid, axis=1), trial.size.classes))
    require(trial.same(P, other), "the answer depends on the order of the votes", P, other)


def renaming_items_reorders_the_rows(trial: Trial) -> None:
    grid = _any_grid(trial)
    order = trial.rng.permutation(len(grid))
    P = trial.on_votes(job_of(grid, trial.size.classes))
    other = trial.on_votes(job_of(grid[order], trial.size.classes))[np.argsort(order)]
    require(trial.same(P, other), "the answer depends on the items' names", P, other)


def renaming_classes_reorders_the_columns(trial: Trial) -> None:
    """Only where no item's votes tie, since a tie may well go to the first class."""
    Q = trial.size.classes
    grid = _any_grid(trial)
    untied = grid[tally(job_of(grid, Q)).leaders() == 1]
    if len(untied) == 0:
        return
    job = job_of(untied, Q)
    new_code = trial.rng.permutation(Q).astype(job.label.dtype)
    names = tuple(trial.rng.permutation(job.classes).tolist())
    P = trial.on_votes(job)
    other = trial.on_votes(replace(job, label=new_code[job.label], classes=names))[:, new_code]
    require(trial.same(P, other), "the answer depends on the classes' names or order", P, other)


def unanimous_votes_lead(trial: Trial) -> None:
    job, truth = _unanimous_job(trial)
    P = trial.on_votes(job)
    require(_leads(P, truth), "a class that has all of an item's votes does not lead its row", P)


def a_row_follows_its_own_votes(trial: Trial) -> None:
    """If all of an item's votes go over to another class, that class gains in the item's row."""
    job, truth = _unanimous_job(trial)
    i = trial.rng.integers(job.n_items)
    q = (truth[i] + trial.rng.integers(1, job.n_classes)) % job.n_classes
    P = trial.on_votes(job)
    label = np.where(job.item == i, q, job.label).astype(job.label.dtype)
    other = trial.on_votes(replace(job, label=label))
    fault = f"{job.classes[q]} gains nothing when all the votes on {job.items[i]} go over to it"
    require(other[i, q] > P[i, q], f"{fault}: {P[i, q]} becomes {other[i, q]}")


def the_majority_of_equal_workers_leads(trial: Trial) -> None:
    """In each round the workers form new teams, and each team dissents once. So nobody is special.

    As many items again are unanimous, so that the workers agree more often than chance.
    """
    R = max(trial.size.workers, 3)
    Q = max(trial.size.classes, 2)
    n_teams = R if R <= 5 else 3
    n_rounds = Q * (1 + trial.size.items // (Q * n_teams))
    team = np.arange(R - R % n_teams) % n_teams
    teams = trial.rng.permuted(np.tile(team, (n_rounds, 1)), axis=1)
    in_round, dissenter = np.divmod(np.arange(n_rounds * n_teams), n_teams)
    truth = in_round % Q
    dissents = teams[in_round] == dissenter[:, None]
    split = (truth[:, None] + dissents * trial.rng.integers(1, Q)) % Q
    unanimous = np.tile(truth[:, None], len(team))
    P = trial.on_votes(job_of(np.vstack([split, unanimous]), Q))
    of_split, of_unanimous = np.split(P, 2)
    require(_leads(of_split, truth), "the majority of equally good workers does not lead", P)
    means = label_entries(of_split, truth).mean(), label_entries(of_unanimous, truth).mean()
    require(means[0] <= means[1] + _NOISE, "a split vote gets more than a unanimous one", *means)


def a_better_worker_counts_for_no_less(trial: Trial) -> None:
    """w0 guesses and w1 never errs, but may be less busy. The last items have only their votes.

    Each pair of answers there comes both ways round, so a rule for ties favours neither worker.
    """
    Q = max(trial.size.classes, 2)
    in_round, truth = np.divmod(np.arange(8 * Q), Q)
    record = np.tile(truth[:, None], max(trial.size.workers, 4))
    record[:, 0] = (truth + in_round) % Q
    record[in_round >= trial.rng.choice([2, 8]), 1] = -1

    pairs = np.column_stack([np.arange(Q), (np.arange(Q) + 1) % Q])
    answers = np.vstack([pairs, pairs[:, ::-1]])
    P = _rows_after(trial, record, answers, Q)
    of_worse, of_better = np.take_along_axis(P, answers, axis=1).mean(axis=0)
    fault = "w0 guesses and w1 never errs, yet where they alone vote, w0's class gets more"
    require(of_worse <= of_better + _NOISE, fault, of_worse, of_better)


def a_habitual_error_is_not_read_backwards(trial: Trial) -> None:
    """w0 always names the class after the true one, and w1 the one before. Then w0 votes alone."""
    Q = max(trial.size.classes, 3)
    record = np.tile(np.arange(Q)[:, None], (4, max(trial.size.workers, 5)))
    record[:, :2] = (record[:, :2] + [1, -1]) % Q
    said = np.arange(Q)
    P = _rows_after(trial, record, said[:, None], Q)
    before, after = P[said, said - 1].mean(), P[said, (said + 1) % Q].mean()
    fault = "w0 always answers one class too high, yet the class above gets more than the one below"
    require(after <= before + _NOISE, fault, after, before)


def _rows_after(trial: Trial, record: Ints, answers: Ints, n_classes: int) -> Floats:
    """P (n, Q) for the first workers' `answers` (n, r), in a job that starts with `record`."""
    last = np.full((len(answers), record.shape[1]), -1)
    last[:, : answers.shape[1]] = answers
    return trial.on_votes(job_of(np.vstack([record, last]), n_classes))[len(record) :]


def _any_grid(trial: Trial) -> Ints:
    """Class indices (N, R), with -1 for no vote. Workers differ in skill, and ties are common."""
    N, R, Q = trial.size
    rng = trial.rng
    knows = rng.random((N, R)) < rng.random(R)
    grid = np.where(knows, rng.integers(Q, size=(N, 1)), rng.integers(Q, size=(N, R)))
    absent = rng.random((N, R)) < rng.choice([0, 0.3, 0.6])
    absent[np.arange(N), rng.integers(R, size=N)] = False
    return np.where(absent, -1, grid)


def _unanimous_job(trial: Trial) -> tuple[Votes, Ints]:
    """A job whose workers never disagree, and each item's class (N,).

    An item has most of the workers, so any two items share one.
    """
    N = trial.size.items
    R = max(trial.size.workers, 3)
    Q = max(trial.size.classes, 2)
    rng = trial.rng
    truth = rng.integers(Q, size=N)
    truth[rng.integers(N) :] = rng.integers(Q)  # these share a class, so others can be rare
    n_voters = rng.integers(max(R // 2 + 1, 3), R + 1, size=(N, 1))
    present = rng.permuted(np.arange(R) < n_voters, axis=1)
    return job_of(np.where(present, truth[:, None], -1), Q), truth


def _leads(P: Floats, labels: Ints) -> Mask:
    """The rows (N,) of P (N, Q) whose label (N,) is ahead of every other class."""
    level_or_ahead = np.count_nonzero(label_entries(P, labels)[:, None] <= P, axis=1)
    return level_or_ahead == 1
