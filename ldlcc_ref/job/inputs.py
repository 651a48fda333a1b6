"""A job's inputs, each read by its reader and joined on the item id."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ldlcc_ref.errors import InputError, Message, Option
from ldlcc_ref.features import Encoder, FeatureTable, encode
from ldlcc_ref.formats.classes import Classes
from ldlcc_ref.formats.distributions import distributions_of
from ldlcc_ref.formats.features import FeatureFile, Wanted, features_of
from ldlcc_ref.formats.gold import GoldFile, GoldRules, gold_by_question, gold_of
from ldlcc_ref.formats.joins import Items
from ldlcc_ref.formats.messages import counted, listing, show
from ldlcc_ref.formats.tables import as_table
from ldlcc_ref.formats.votes import Originals, VoteFile, read_questions, read_votes
from ldlcc_ref.job.settings import Settings, Sources
from ldlcc_ref.names import NUMBER, natural_order
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.votes import Tally, Votes, tally, with_classes, with_items, without_workers


@dataclass(frozen=True, eq=False, kw_only=True)
class Job:
    """Arrays (N,) follow `items`. At least one of `votes` and `P` is given."""

    items: tuple[str, ...]
    classes: tuple[str, ...]
    votes: Votes | None
    P: Floats | None = None  # (N, Q) distributions from elsewhere; NaN for an item without one
    table: FeatureTable | None = None  # the features before encoding
    X: Floats | None = None  # (N, M) encoded; rows without features are 0
    has_features: Mask
    gold: Ints  # to learn from; -1 where unknown
    check_gold: Ints | None = None  # to score against
    originals: Originals
    vote_file: VoteFile | None
    notes: tuple[str, ...]

    @cached_property
    def tally(self) -> Tally | None:
        return None if self.votes is None else tally(self.votes)

    @cached_property
    def n_votes(self) -> Ints:
        items = np.empty(0, int) if self.votes is None else self.votes.item
        return np.bincount(items, minlength=len(self.items))


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """What a fitted model fixes about a job's inputs."""

    classes: tuple[str, ...]
    encoder: Encoder | None


@dataclass(frozen=True, eq=False)
class _Features:
    file: FeatureFile
    X: Floats  # a row for each of the file's items
    described: Mask  # the rows that are not mostly gaps


def read_job(sources: Sources, settings: Settings, fixed: Vocabulary | None = None) -> Job:
    """`fixed` is given when a fitted model reads a batch."""
    if sources.votes is None:
        job = _job_of_probabilities(sources, fixed)
    else:
        job = _job_of_votes(read_vote_file(sources, fixed), settings, fixed)
        if fixed is None:
            _check_workers([job], settings.exclude_workers)
    voted = _items_of([job])
    job = _with_features(job, _read_features(sources, settings, voted, fixed))
    if sources.votes is not None and sources.probabilities is not None:
        job = _with_probabilities(job, sources, voted, fixed)
    if sources.gold is not None:
        rules = gold_rules(sources, _items_of([job]), job.classes)
        job = _with_gold(job, gold_labels(sources.gold, rules, sources.encoding))
    if sources.check_gold is not None:
        rules = gold_rules(sources, _items_of([job]), job.classes)
        held_out = gold_labels(sources.check_gold, rules, sources.encoding, "check_gold")
        job = _with_check_gold(job, held_out)
    if settings.ordered and fixed is None and sources.classes is None:
        _check_order(job.classes)
    return job


def read_jobs(
    sources: Sources, settings: Settings, fixed: Mapping[str, Vocabulary] | None = None
) -> dict[str, Job]:
    """A job for each question. Every source is read once."""
    if sources.votes is None or sources.probabilities is not None:
        raise InputError(Option("questions"), " takes votes, and no ", Option("probabilities"))
    jobs = {}
    for question, file in read_question_files(sources, fixed).items():
        jobs[question] = _job_of_votes(file, settings, fixed[question] if fixed else None)
    if fixed is None:
        _check_workers(list(jobs.values()), settings.exclude_workers)
    # All questions were fitted to one table of features, so any of their encoders will do.
    any_fixed = next(iter(fixed.values())) if fixed else None
    features = _read_features(sources, settings, _items_of(list(jobs.values())), any_fixed)
    jobs = {question: _with_features(job, features) for question, job in jobs.items()}

    items = _items_of(list(jobs.values()))
    for name, add in (("gold", _with_gold), ("check_gold", _with_check_gold)):
        source = getattr(sources, name)
        if source is not None:
            rules = {q: gold_rules(sources, items, job.classes) for q, job in jobs.items()}
            files = gold_labels_by_question(source, rules, sources.encoding, name)
            jobs = {question: add(job, files[question]) for question, job in jobs.items()}
    if settings.ordered and fixed is None and sources.classes is None:
        for job in jobs.values():
            _check_order(job.classes)
    return jobs


def read_vote_file(sources: Sources, fixed: Vocabulary | None = None) -> VoteFile:
    """A batch is read with its model's classes, so that it cannot decide what is a class."""
    if fixed is None:
        return read_votes(sources.votes, classes=sources.classes, **_reading(sources))
    classes = fixed.classes if sources.classes is None else sources.classes
    file = read_votes(sources.votes, classes=classes, batch=True, **_reading(sources))
    votes = file.votes
    codes = Classes(fixed.classes).codes(votes.classes).astype(np.int32)[votes.label]
    if codes.min() < 0:
        raise InputError(
            f"the votes have the class {show(votes.classes[votes.label[codes.argmin()]])}, but "
            f"the model knows only {listing(fixed.classes)}; fit a new model, or list it in ",
            Option("missing"),
        )
    return replace(file, votes=replace(votes, label=codes, classes=fixed.classes))


def read_question_files(
    sources: Sources, fixed: Mapping[str, Vocabulary] | None = None
) -> dict[str, VoteFile]:
    if fixed is None:
        questions = sources.questions or "all"
        return read_questions(
            sources.votes, questions, classes=sources.classes, **_reading(sources)
        )
    classes = {question: vocabulary.classes for question, vocabulary in fixed.items()}
    asked = sources.questions if sources.questions not in (None, "all") else list(fixed)
    return read_questions(sources.votes, asked, classes=classes, batch=True, **_reading(sources))


def gold_rules(sources: Sources, items: Items, classes: Sequence[str]) -> GoldRules:
    known = replace(Classes.declared(None, sources.missing), names=tuple(classes))
    return GoldRules(items, known, sources.classes is not None, sources.gold_column, sources.label)


def gold_labels(
    source: Any, rules: GoldRules, encoding: str | None, name: str = "gold"
) -> GoldFile:
    if isinstance(source, GoldFile):
        source = source.labels
    if _is_empty(source):
        return GoldFile({}, ())
    return gold_of(as_table(source, name=name, encoding=encoding, items=rules.items.names), rules)


def gold_labels_by_question(
    source: Any, rules: Mapping[str, GoldRules], encoding: str | None, name: str = "gold"
) -> dict[str, GoldFile]:
    if _is_empty(source):
        return dict.fromkeys(rules, GoldFile({}, ()))
    return gold_by_question(as_table(source, name=name, encoding=encoding), rules)


def class_indices(labels: Mapping[str, str], items: Sequence[str], classes: Sequence[str]) -> Ints:
    """(N,): -1 without a label, and Q for a class that the job does not have."""
    if not labels:
        return np.full(len(items), -1)
    index = {name: position for position, name in enumerate(classes)}
    return np.array([index.get(labels[i], len(classes)) if i in labels else -1 for i in items])


def _reading(sources: Sources) -> dict[str, Any]:
    names = ("format", "item", "worker", "label", "missing", "skip_others", "encoding", "sheet")
    return {name: getattr(sources, name) for name in names}


def _is_empty(source: Any) -> bool:
    """Whether an object in memory has no rows."""
    parts = source.values() if isinstance(source, Mapping) else [source]
    parts = [np.empty(p.shape[0]) if hasattr(p, "toarray") else p for p in parts]  # has no len
    return all(isinstance(p, Sized) and not isinstance(p, str) and len(p) == 0 for p in parts)


def _items_of(jobs: Sequence[Job]) -> Items:
    """All that the jobs' other tables are joined on."""
    names = jobs[0].items
    if any(job.items != names for job in jobs[1:]):
        everything = list({item for job in jobs for item in job.items})
        names = tuple(everything[position] for position in natural_order(everything))
    file = jobs[0].vote_file
    return Items(names) if file is None else Items(names, file.item_column, file.row_items)


def _job_of_votes(file: VoteFile, settings: Settings, fixed: Vocabulary | None) -> Job:
    votes, notes = file.votes, file.notes
    if settings.exclude_workers:
        votes = without_workers(votes, np.isin(votes.workers, settings.exclude_workers))
        if not len(votes):
            raise InputError(Option("exclude_workers"), " leaves no vote")
        notes += (f"{counted(len(file.votes) - len(votes), 'vote')} of excluded workers left out",)
    return Job(
        items=votes.items,
        classes=votes.classes,
        votes=votes,
        has_features=np.zeros(votes.n_items, bool),
        gold=np.full(votes.n_items, -1),
        originals=file.originals,
        vote_file=file,
        notes=notes,
    )


def _check_workers(jobs: Sequence[Job], excluded: Sequence[str]) -> None:
    workers = {name: None for job in jobs if job.votes is not None for name in job.votes.workers}
    unknown = [name for name in excluded if name not in workers]
    if unknown:
        cause = f" names {listing(unknown)}, but the workers are {listing(workers)}"
        raise InputError(Option("exclude_workers"), cause)


def _job_of_probabilities(sources: Sources, fixed: Vocabulary | None) -> Job:
    table = as_table(sources.probabilities, name="probabilities", encoding=sources.encoding)
    voted = fixed.classes if fixed else ()
    given = distributions_of(table, sources.classes, column=sources.item, voted=voted)
    classes = voted or given.classes
    declared = () if sources.classes is None else sources.classes
    typed_classes = dict(zip(given.classes, declared, strict=False))
    return Job(
        items=given.items,
        classes=classes,
        votes=None,
        P=given.in_classes(classes),
        has_features=np.zeros(len(given.items), bool),
        gold=np.full(len(given.items), -1),
        originals=Originals(items=dict(given.typed_items), classes=typed_classes),
        vote_file=None,
        notes=given.notes,
    )


def _with_probabilities(job: Job, sources: Sources, items: Items, fixed: Vocabulary | None) -> Job:
    """Beside the votes. A class that only the probabilities name joins the job."""
    table = as_table(
        sources.probabilities, name="probabilities", encoding=sources.encoding, items=job.items
    )
    given = distributions_of(table, sources.classes, items=items, voted=job.classes)
    if fixed is None:
        known = Classes(job.classes)
        job = _with_new_classes(job, [name for name in given.classes if known.code(name) < 0])
    P, found = _joined(given.in_classes(job.classes), given.items, job.items, np.nan)
    notes = [*job.notes, *given.notes]
    extra = sorted(set(given.items).difference(job.items))
    if extra:
        notes.append(f"left out, having probabilities but no votes: {listing(extra)}")
    if not found.all():
        notes.append(f"no probabilities for {counted(int(np.sum(~found)), 'item')}")
    return replace(job, P=P, notes=tuple(notes))


def _with_new_classes(job: Job, names: Sequence[str]) -> Job:
    """They come last, and have no probability."""
    new = list(set(names).difference(job.classes))
    if not new:
        return job
    classes = job.classes + tuple(new[position] for position in natural_order(new))
    votes = None if job.votes is None else with_classes(job.votes, new)
    P = job.P
    if P is not None:
        P = np.pad(P, ((0, 0), (0, len(new))))
        P[np.isnan(P[:, 0])] = np.nan
    return replace(job, classes=classes, votes=votes, P=P)


def _read_features(
    sources: Sources, settings: Settings, items: Items, fixed: Vocabulary | None
) -> _Features | None:
    if sources.features is None or (fixed is not None and _is_empty(sources.features)):
        return None
    if fixed is None:
        file = features_of(sources.features, items, sources.encoding, None)
        return _Features(file, encode(file.table, settings.nominal), np.ones(len(file.items), bool))
    encoder = fixed.encoder
    if encoder is None:
        raise InputError("the model was fitted without features; leave out ", Option("features"))
    file = features_of(sources.features, items, sources.encoding, Wanted.by(encoder))
    absent = sorted(set(encoder.names).difference(file.table.names))
    if absent:
        note = f"feature columns that are absent, and count as missing: {listing(absent)}"
        file = replace(file, notes=(note, *file.notes))
    return _Features(file, encoder.encode(file.table), encoder.describes(file.table))


def _with_features(job: Job, features: _Features | None) -> Job:
    """An item that has features and no votes joins the job."""
    if features is None:
        return job
    file = features.file
    notes = [*job.notes, *file.notes]
    if job.votes is not None:
        votes, originals = with_items(job.votes, file.items), job.originals
        if originals.items:  # or the ids would come back in two types
            originals = replace(originals, items={**file.typed_items, **originals.items})
        no_gold = np.full(votes.n_items, -1)
        job = replace(job, items=votes.items, votes=votes, gold=no_gold, originals=originals)
    extra = sorted(set(file.items).difference(job.items))
    if extra:
        notes.append(f"left out, having features but no probabilities: {listing(extra)}")
    X, _ = _joined(features.X, file.items, job.items, 0)
    described, _ = _joined(features.described, file.items, job.items, False)
    return replace(job, table=file.table, X=X, has_features=described, notes=tuple(notes))


def _with_gold(job: Job, file: GoldFile) -> Job:
    job = _with_new_classes(job, [file.labels[item] for item in job.items if item in file.labels])
    originals = job.originals
    if originals.classes:
        originals = replace(originals, classes={**file.typed_classes, **originals.classes})
    gold = class_indices(file.labels, job.items, job.classes)
    return replace(job, gold=gold, originals=originals, notes=job.notes + file.notes)


def _with_check_gold(job: Job, file: GoldFile) -> Job:
    held_out = class_indices(file.labels, job.items, job.classes)
    notes = job.notes + file.notes
    n_learned = int(np.sum((held_out >= 0) & (job.gold >= 0)))
    if n_learned:
        items = counted(n_learned, "item")
        notes += (Message(f"{items} in ", Option("gold"), " too will not be scored"),)
    return replace(job, check_gold=held_out, notes=notes)


def _joined(
    values: np.ndarray, ids: tuple[str, ...], items: tuple[str, ...], fill: float
) -> tuple[np.ndarray, Mask]:
    """The rows named by `ids`, in the order of `items`, and which items have one."""
    if ids == items:
        return values, np.ones(len(items), bool)
    row_of = {item: row for row, item in enumerate(ids)}
    rows = np.array([row_of.get(item, -1) for item in items])
    joined = values[rows]
    joined[rows < 0] = fill
    return joined, rows >= 0


def _check_order(classes: Sequence[str]) -> None:
    if not all(map(NUMBER.fullmatch, classes)) or list(classes) != sorted(classes, key=float):
        raise InputError(
            Option("ordered", True),
            f" needs the order of the grades ({listing(classes)}); give it with ",
            Option("classes"),
        )
