"""Reading a job's inputs, from files or from memory, and joining them on the item id."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ldlcc_ref import formats
from ldlcc_ref.features import Encoder, FeatureTable, encode_features
from ldlcc_ref.formats import counted, listing, matched_spellings
from ldlcc_ref.job.frame_tables import TableReader, is_empty
from ldlcc_ref.job.frame_votes import Originals, VoteReader
from ldlcc_ref.job.settings import Settings, Sources, is_path
from ldlcc_ref.names import NUMBER, as_text
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.votes import Tally, Votes, tally, with_classes, with_items, without_workers


@dataclass(frozen=True, eq=False)
class Job:
    """Arrays (N,) follow `items`. At least one of `votes` and `P` is given."""

    items: tuple[str, ...]
    classes: tuple[str, ...]
    votes: Votes | None
    P: Floats | None  # (N, Q) distributions from elsewhere; NaN for an item without one
    table: FeatureTable | None  # the features before encoding
    X: Floats | None  # (N, M) encoded; rows without features are 0
    has_features: Mask
    gold: Ints  # to learn from; -1 where unknown
    check_gold: Ints | None  # to score against
    originals: Originals
    vote_file: formats.VoteFile | None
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


def read_vote_file(sources: Sources) -> formats.VoteFile:
    return formats.read_votes(
        sources.votes,
        format=sources.format,
        item=sources.item,
        worker=sources.worker,
        label=sources.label,
        classes=_declared(sources),
        missing=list(map(as_text, sources.missing)),
        encoding=sources.encoding,
        sheet=sources.sheet,
    )


def read_gold_file(
    sources: Sources, path: str, items: Sequence[str], classes: Sequence[str]
) -> formats.GoldFile:
    return formats.read_gold(
        path,
        items,
        classes,
        encoding=sources.encoding,
        declared=sources.classes is not None,
        column=sources.gold_column,
        missing=list(map(as_text, sources.missing)),
        strict=True,
    )


def read_job(sources: Sources, settings: Settings, fixed: Vocabulary | None = None) -> Job:
    notes, encoder = list[str](), fixed.encoder if fixed else None
    reader = VoteReader(sources, notes, fitting=fixed is None)
    tables = TableReader(reader)
    vote_file = votes = given = table = X = None
    items, classes = tuple[str, ...](), tuple(_declared(sources) or ())
    if sources.votes is not None:
        if is_path(sources.votes):
            vote_file = read_vote_file(sources) if fixed is None else _read_batch(sources, fixed)
            votes = vote_file.votes
            notes += vote_file.notes
        else:
            votes = reader.votes()
        votes = _without_excluded(votes, settings.exclude_workers, fixed is None, notes)
        votes = votes if fixed is None else _in_classes(votes, fixed.classes)
        items, classes = votes.items, votes.classes

    if is_path(sources.probabilities):
        declared, encoding = _declared(sources), sources.encoding
        given = formats.read_distributions(
            sources.probabilities, classes=declared, encoding=encoding
        )
    elif sources.probabilities is not None:
        given = tables.probabilities(items, classes)
    if given is not None:
        notes += given.notes
        items, classes = items or given.items, classes or given.classes
        classes = fixed.classes if fixed else _with_new(classes, given.classes)

    has_features = np.zeros(len(items), bool)
    if sources.features is not None and not (fixed and is_empty(sources.features)):
        if is_path(sources.features):
            columns = encoder.names if encoder else None
            file = formats.read_features(
                sources.features, items, encoding=sources.encoding, columns=columns
            )
        else:
            file = tables.features(items, encoder)
        table = file.table
        notes += file.notes
        if votes is not None:
            votes = with_items(votes, file.items)
            items = votes.items
        elif extra := sorted(set(file.items).difference(items)):
            notes.append(f"left out, having features but no probabilities: {listing(extra)}")
        X, has_features = _joined(_encoded(table, settings, fixed, notes), file.items, items, 0)
        if encoder:
            has_features &= _joined(encoder.describes(table), file.items, items, 0)[0]

    def gold_labels(argument: str) -> dict[str, str]:
        if (source := getattr(sources, argument)) is None:
            return {}
        if isinstance(source, list | tuple) or not is_path(source):
            file = tables.gold(argument, items, classes)
        else:
            file = read_gold_file(sources, source, items, classes)
        notes.extend(file.notes)
        return file.labels

    known = gold_labels("gold")
    if votes is not None:
        votes = with_classes(votes, [*classes, *known.values()])
    classes = _with_new(classes, sorted({*known.values()})) if votes is None else votes.classes
    held_out = gold_labels("check_gold")
    if learned := held_out.keys() & known.keys():
        notes.append(f"{counted(len(learned), 'item')} in --gold too will not be scored")
    if settings.ordered and fixed is None:
        _check_order(classes, sources.classes)
    return Job(
        items=items,
        classes=classes,
        votes=votes,
        P=None if given is None else _probabilities(given, items, classes, notes),
        table=table,
        X=X,
        has_features=has_features,
        gold=class_indices(known, items, classes),
        check_gold=None if sources.check_gold is None else class_indices(held_out, items, classes),
        originals=reader.originals,
        vote_file=vote_file,
        notes=tuple(notes),
    )


def class_indices(labels: Mapping[str, str], items: Sequence[str], classes: Sequence[str]) -> Ints:
    """(N,): -1 without a label, and Q for a class that the job does not have."""
    if not labels:
        return np.full(len(items), -1)
    index = {name: position for position, name in enumerate(classes)}
    return np.array([index.get(labels[i], len(classes)) if i in labels else -1 for i in items])


def worker_indices(votes: Votes, names: Sequence[str], flag: str) -> list[int]:
    if unknown := [name for name in names if name not in votes.workers]:
        raise ValueError(
            f"{flag} names {listing(unknown)}, but the workers are {listing(votes.workers)}"
        )
    return [votes.workers.index(name) for name in names]


def _declared(sources: Sources) -> list[str] | None:
    return None if sources.classes is None else list(map(as_text, sources.classes))


def _read_batch(sources: Sources, fixed: Vocabulary) -> formats.VoteFile:
    """With the model's classes, so that the batch cannot decide what is a class."""
    try:
        return read_vote_file(replace(sources, classes=sources.classes or fixed.classes))
    except ValueError as error:
        advice = "add it to --missing, or fit a new model"
        raise ValueError(str(error).replace("add it to --classes or --missing", advice)) from None


def _without_excluded(votes: Votes, names: Sequence[str], check: bool, notes: list[str]) -> Votes:
    if not names:
        return votes
    if check:
        worker_indices(votes, names, "--exclude-workers")
    kept = without_workers(votes, np.isin(votes.workers, names))
    if not len(kept):
        raise ValueError("--exclude-workers leaves no vote")
    notes.append(f"{counted(len(votes) - len(kept), 'vote')} of excluded workers left out")
    return kept


def _in_classes(votes: Votes, classes: tuple[str, ...]) -> Votes:
    used = np.bincount(votes.label, minlength=votes.n_classes) > 0
    codes = np.zeros(votes.n_classes, np.int32)
    codes[used] = _positions("votes", [votes.classes[q] for q in np.flatnonzero(used)], classes)
    return replace(votes, label=codes[votes.label], classes=classes)


def _positions(argument: str, names: Sequence[str], classes: Sequence[str]) -> list[int]:
    position = {name: index for index, name in enumerate(classes)}
    class_of = {} if position.keys() >= set(names) else matched_spellings(names, classes)
    if new := [name for name in names if class_of.get(name, name) not in position]:
        raise ValueError(
            f"{argument} has the class {listing(new)}, but the model knows only "
            f"{listing(classes)}; fit a new model, or list such labels in --missing"
        )
    return [position[class_of.get(name, name)] for name in names]


def _with_new(classes: tuple[str, ...], names: Sequence[str]) -> tuple[str, ...]:
    known = matched_spellings(names, classes)
    return classes + tuple(name for name in names if name not in known)


def _probabilities(
    given: formats.DistributionFile,
    items: tuple[str, ...],
    classes: Sequence[str],
    notes: list[str],
) -> Floats:
    if given.items == items and given.classes == classes:
        return given.P
    positions = _positions("--probabilities", given.classes, classes)
    if 2 * len(set(positions)) <= len(classes) or len(set(positions)) < len(positions):
        raise ValueError(
            f"--probabilities has the classes {listing(given.classes)}, which are not the job's "
            f"({listing(classes)}); name its columns like the labels"
        )
    P: Floats = np.zeros((len(given.items), len(classes)))
    P[:, positions] = given.P
    item_of = formats.match_ids(given.items, items)
    if not item_of:
        raise ValueError(f"--probabilities has none of the job's items ({listing(items, 3)})")
    if extra := [name for name in given.items if name not in item_of]:
        notes.append(f"left out, having probabilities but no votes: {listing(extra)}")
    P, found = _joined(P, tuple(item_of.get(name, name) for name in given.items), items, np.nan)
    if not found.all():
        notes.append(f"no probabilities for {counted(int(np.sum(~found)), 'item')}")
    return P


def _encoded(
    table: FeatureTable, settings: Settings, fixed: Vocabulary | None, notes: list[str]
) -> Floats:
    if fixed is None:
        return encode_features(table, nominal=settings.nominal)
    if fixed.encoder is None:
        raise ValueError("the model was fitted without features; leave out --features")
    if absent := sorted(set(fixed.encoder.names).difference(table.names)):
        notes.append(f"feature columns that are absent, and count as missing: {listing(absent)}")
    fitted = {fixed.encoder.names[i]: kinds for i, kinds in fixed.encoder.categories.items()}
    categories = dict(table.categories)
    for index, kinds in table.categories.items():  # a batch's commonest spelling may be another
        usual = matched_spellings(kinds, fitted.get(table.names[index], ()))
        categories[index] = tuple(usual.get(kind, kind) for kind in kinds)
    return fixed.encoder.encode(replace(table, categories=categories))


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


def _check_order(classes: Sequence[str], declared: Sequence[object] | None) -> None:
    if declared is not None:
        return
    if not all(map(NUMBER.fullmatch, classes)) or list(classes) != sorted(classes, key=float):
        raise ValueError(
            f"--ordered needs the order of the grades ({listing(classes)}); give it with --classes"
        )
