"""What a sound aggregator does."""

from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import product

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st
from numpy.typing import ArrayLike

from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.testing.search import Trial, check_laws, require
from ldlcc_ref.testing.strategies import job_of, votes
from ldlcc_ref.votes import Votes, tally, votes_from_codes


def check_aggregator(
    aggregator: Callable[[Votes], ArrayLike], *, examples: int = 100, waive: Collection[str] = ()
) -> None:
    """Raise an AssertionError, with the smallest job found, unless an aggregator is sound.

    aggregator: `f(votes)`, which gives a distribution for each item (N, Q). It must leave the votes
        unchanged, and give the same answer twice.
    examples: how many jobs to try for each law.
    waive: the laws that it breaks by design, of "workers", "items", "classes", "unanimous",
        "own_row" and "majority". docs/testing.md states them.

    >>> check_aggregator(lambda job: job.counts() / job.counts().sum(axis=1, keepdims=True))
    """
    laws = {
        "workers": renaming_workers_changes_nothing,
        "items": renaming_items_reorders_the_rows,
        "classes": renaming_classes_reorders_the_columns,
        "unanimous": unanimous_votes_lead,
        "own_row": a_row_follows_its_own_votes,
        "majority": the_majority_of_equal_workers_leads,
    }
    check_laws(aggregator, well_formed, laws, examples, waive)


def well_formed(trial: Trial) -> None:
    job = trial.draw(votes())
    P = trial.on_votes(job)
    again = trial.on_votes(job)
    require(np.array_equal(P, again), "two calls gave different answers", P, again)


def renaming_workers_changes_nothing(trial: Trial) -> None:
    """Votes are held sorted by worker, so this also reorders each item's votes."""
    job = trial.draw(votes())
    new_code = _permutation(trial, job.n_workers)
    P = trial.on_votes(job)
    other = trial.on_votes(_sorted(replace(job, worker=new_code[job.worker])))
    require(trial.same(P, other), "the answer depends on the order of the votes", P, other)


def renaming_items_reorders_the_rows(trial: Trial) -> None:
    job = trial.draw(votes())
    new_code = _permutation(trial, job.n_items)
    P = trial.on_votes(job)
    other = trial.on_votes(_sorted(replace(job, item=new_code[job.item])))
    require(trial.same(P, other[new_code]), "the answer depends on the items' names", P, other)


def renaming_classes_reorders_the_columns(trial: Trial) -> None:
    """Only where no item's votes tie, since a tie may well go to the first class."""
    job = trial.draw(votes())
    assume(tally(job).leaders().max() == 1)
    new_code = _permutation(trial, job.n_classes)
    names = tuple(trial.draw(st.permutations(job.classes)))
    P = trial.on_votes(job)
    other = trial.on_votes(replace(job, label=new_code[job.label], classes=names))
    fault = "the answer depends on the classes' names or order"
    require(trial.same(P, other[:, new_code]), fault, P, other)


def unanimous_votes_lead(trial: Trial) -> None:
    job, truth = _unanimous_job(trial)
    P = trial.on_votes(job)
    require(_leads(P, truth), "a class that has all of an item's votes does not lead its row", P)


def a_row_follows_its_own_votes(trial: Trial) -> None:
    """If all of an item's votes go over to another class, that class gains in the item's row."""
    job, truth = _unanimous_job(trial)
    i = trial.draw(st.integers(0, job.n_items - 1))
    q = (truth[i] + trial.draw(st.integers(1, job.n_classes - 1))) % job.n_classes
    P = trial.on_votes(job)
    label = np.where(job.item == i, q, job.label).astype(job.label.dtype)
    other = trial.on_votes(replace(job, label=label))
    fault = f"{job.classes[q]} gains nothing when all the votes on {job.items[i]} go over to it"
    require(other[i, q] > P[i, q], fault, P, other)


def the_majority_of_equal_workers_leads(trial: Trial) -> None:
    """Each worker dissents once from each class, so no worker and no class is special."""
    n_workers = trial.draw(st.integers(3, 5))
    n_classes = trial.draw(st.integers(2, 4))
    shift = trial.draw(st.integers(1, n_classes - 1))
    rows = []
    truth = []
    for item, (label, dissenter) in enumerate(product(range(n_classes), range(n_workers))):
        truth.append(label)
        for worker in range(n_workers):
            answer = (label + shift) % n_classes if worker == dissenter else label
            rows.append((item, worker, answer))
    P = trial.on_votes(job_of(rows, n_classes))
    require(_leads(P, np.array(truth)), "the majority of equally good workers does not lead", P)


def _unanimous_job(trial: Trial) -> tuple[Votes, Ints]:
    """A job whose workers never disagree, and each item's class (N,).

    An item has at least three of five workers, so any two items share one.
    """
    n_classes = trial.draw(st.integers(2, 4))
    n_items = trial.draw(st.integers(1, 16))  # past ten, names sort differently as text
    n_mixed = trial.draw(st.integers(1, n_items))  # the rest share a class, so others can be rare
    labels = st.integers(0, n_classes - 1)
    truth = [trial.draw(labels) for _ in range(n_mixed)]
    truth += [trial.draw(labels)] * (n_items - n_mixed)
    rows = []
    for item, label in enumerate(truth):
        absent = trial.draw(st.sets(st.integers(0, 4), max_size=2))
        rows += [(item, worker, label) for worker in range(5) if worker not in absent]
    return job_of(rows, n_classes), np.array(truth)


def _leads(P: Floats, labels: Ints) -> bool:
    """Whether each label (N,) is ahead of every other class in its row of P (N, Q)."""
    own = P[np.arange(len(P)), labels]
    level_or_ahead = np.count_nonzero(own[:, None] <= P, axis=1)
    return bool((level_or_ahead == 1).all())


def _permutation(trial: Trial, n: int) -> Ints:
    return np.array(trial.draw(st.permutations(range(n))), np.int32)


def _sorted(job: Votes) -> Votes:
    """`job` with its votes back in the order that `Votes` promises."""
    names = job.items, job.workers, job.classes
    return votes_from_codes(job.item, job.worker, job.label, *names, classes=job.classes)
