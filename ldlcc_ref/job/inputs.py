"""A job's inputs, each read by its reader and joined on the item id."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ldlcc_ref.features import Encoder, FeatureTable, encode
from ldlcc_ref.formats.distributions import read_distributions
from ldlcc_ref.formats.features import FeatureFile, read_features
from ldlcc_ref.formats.joins import Items
from ldlcc_ref.formats.votes import Originals, VoteFile, read_questions, read_votes
from ldlcc_ref.job.options import READING, Options
from ldlcc_ref.messages import counted, listing, show
from ldlcc_ref.names import in_order
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.votes import Votes, with_classes, with_items, without_workers


@dataclass(frozen=True, eq=False, kw_only=True)
class Job:
    """One question. Arrays (N,) follow `items`. At least one of `votes` and `P` is given."""

    items: tuple[str, ...]
    classes: tuple[str, ...]
    originals: Originals
    file: VoteFile | None = None
    votes: Votes | None = None
    P: Floats | None = None  # (N, Q) a model's probabilities; NaN for an item without any
    table: FeatureTable | None = None  # the features before encoding
    X: Floats | None = None  # (N, M) encoded; rows without features are 0
    has_features: Mask | None = None
    gold: Ints | None = None  # true labels, each of which settles its item; -1 for none
    random_gold: Ints | None = None  # those of them that are a random sample, and so may teach
    by_expert: Mask | None = None  # those that came from an expert's sheets
    check_gold: Ints | None = None  # to score against
    notes: tuple[str, ...] = ()

    @cached_property
    def n_votes(self) -> Ints:
        items = np.empty(0, int) if self.votes is None else self.votes.item
        return np.bincount(items, minlength=len(self.items))


@contextmanager
def about(question: str) -> Iterator[None]:
    """Start any error with the question that it is about. An ordinary job is the question ""."""
    try:
        yield
    except ValueError as error:
        if not question:
            raise
        raise ValueError(f"question {show(question)}: {error}") from None


def read_vote_files(options: Options, questions: Any, classes: Any) -> dict[str, VoteFile]:
    """The votes on each of `questions`, or on the one question "" if that is None."""
    reading = options.given(READING)
    if questions is None:
        return {"": read_votes(options.votes, classes=classes, **reading)}
    return read_questions(options.votes, questions, classes=classes, **reading)


def read_jobs(
    options: Options, questions: Any, classes: Any, encoder: Encoder | None = None
) -> dict[str, Job]:
    """A job for each question. A saved model passes its own `classes` and `encoder`."""
    if questions is not None and options.probabilities is not None:
        raise ValueError("--questions takes votes, and no --probabilities")
    if options.votes is None:
        jobs = {"": _job_of_probabilities(options, classes)}
    else:
        files = read_vote_files(options, questions, classes)
        jobs = {name: _job_of_votes(file, options.exclude_workers) for name, file in files.items()}
    items = items_of(jobs)

    if options.features is not None:
        file = read_features(
            options.features,
            items,
            encoding=options.encoding,
            like=encoder,
            classes=next(iter(jobs.values())).classes,
            gold_column=options.gold_column,
        )
        if file.items:  # a saved model's batch may have none
            jobs = _with_features(jobs, file, options, encoder)
    if options.votes is not None and options.probabilities is not None:
        jobs[""] = _with_probabilities(jobs[""], options, items)
    return jobs


def items_of(jobs: Mapping[str, Job]) -> Items:
    """The ids of all questions, on which the other tables are joined."""
    first, *others = jobs.values()
    names = first.items
    if any(job.items != names for job in others):
        everything = set(names).union(*(job.items for job in others))
        names = tuple(in_order(everything))
    if first.file is None:
        return Items(names)
    return Items(names, first.file.item_column, first.file.row_items)


def _job_of_votes(file: VoteFile, excluded: Sequence[str]) -> Job:
    votes = file.votes
    notes = tuple(file.notes)
    if excluded:
        votes = without_workers(votes, np.isin(votes.workers, excluded))
        if not len(votes):
            raise ValueError("--exclude-workers leaves no vote")
        notes += (f"{counted(len(file.votes) - len(votes), 'vote')} of excluded workers left out",)
    return Job(
        items=votes.items,
        classes=votes.classes,
        originals=file.originals,
        file=file,
        votes=votes,
        notes=notes,
    )


def _job_of_probabilities(options: Options, classes: Any) -> Job:
    file = read_distributions(
        options.probabilities, classes=classes, encoding=options.encoding, item=options.item
    )
    values = dict(zip(file.classes, () if classes is None else classes, strict=False))
    originals = Originals(items=dict(file.typed_items), classes=values)
    return Job(
        items=file.items, classes=file.classes, originals=originals, P=file.P, notes=file.notes
    )


def _with_probabilities(job: Job, options: Options, items: Items) -> Job:
    """Beside the votes. A class that only the probabilities name joins the job."""
    file = read_distributions(
        options.probabilities,
        classes=options.classes,
        encoding=options.encoding,
        items=items,
        voted=job.classes,
    )
    assert job.votes is not None
    votes = with_classes(job.votes, file.classes)
    rows = _rows_of(file.items, job.items)
    P = _taken(file.in_classes(votes.classes), rows, np.nan)
    notes = job.notes + file.notes
    if len(file.items) != len(job.items) or rows.min() < 0:
        notes += (
            f"the probabilities of {counted(len(file.items), 'item')} cover "
            f"{np.sum(rows >= 0):,} of the job's {len(job.items):,}",
        )
    return replace(job, votes=votes, classes=votes.classes, P=P, notes=notes)


def _with_features(
    jobs: dict[str, Job], file: FeatureFile, options: Options, encoder: Encoder | None
) -> dict[str, Job]:
    """An item with features and no votes joins an ordinary job, but no question of several."""
    if encoder is None:
        X = encode(file.table, options.nominal)
        described = np.ones(len(X), bool)
    else:
        X = encoder.encode(file.table)
        described = encoder.describes(file.table)

    joined = {}
    for question, job in jobs.items():
        if job.items != file.items and not question:
            job = _with_items(job, file)
        rows = _rows_of(file.items, job.items)
        joined[question] = replace(
            job,
            table=file.table,
            X=_taken(X, rows, 0),
            has_features=_taken(described, rows, False),
            notes=job.notes + file.notes,
        )
    return joined


def _with_items(job: Job, file: FeatureFile) -> Job:
    if job.votes is None:
        extra = sorted(set(file.items).difference(job.items))
        note = f"left out, having features but no probabilities: {listing(extra)}"
        return replace(job, notes=(*job.notes, note)) if extra else job
    votes = with_items(job.votes, file.items)
    originals = job.originals
    if originals.items:  # or the ids would come back in two types
        originals = replace(originals, items={**file.typed_items, **originals.items})
    return replace(job, items=votes.items, votes=votes, originals=originals)


def _rows_of(ids: tuple[str, ...], items: tuple[str, ...]) -> Ints:
    """Each item's position (N,) in `ids`, or -1."""
    if ids == items:
        return np.arange(len(items))
    row_of = {item: row for row, item in enumerate(ids)}
    return np.array([row_of.get(item, -1) for item in items])


def _taken(values: np.ndarray, rows: Ints, fill: float) -> np.ndarray:
    """Those `rows` of `values`, with `fill` for -1. A table that is in order is not copied."""
    if len(rows) == len(values) and (rows == np.arange(len(rows))).all():
        return values
    taken = values[rows]
    taken[rows < 0] = fill
    return taken
