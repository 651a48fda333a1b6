"""From any export to Votes, with every row accounted for."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from typing import Any
from unicodedata import normalize

import numpy as np

from ldlcc_ref.formats import spellings
from ldlcc_ref.formats.columns import Column, concatenate
from ldlcc_ref.formats.layouts import read_ballots
from ldlcc_ref.formats.layouts.ballots import STAND_INS, Ballots, Choices
from ldlcc_ref.formats.layouts.checks import check_ids, time_order
from ldlcc_ref.formats.layouts.presets import VOTE_FORMATS
from ldlcc_ref.formats.messages import MAX_CLASSES, counted, listing, show
from ldlcc_ref.formats.spellings import MISSING_WORDS, label_key, spelling_note
from ldlcc_ref.formats.tables import read_table
from ldlcc_ref.formats.tables.sources import STANDARD_INPUT, PathLike, opened, reading
from ldlcc_ref.names import NUMBER
from ldlcc_ref.paper import checks
from ldlcc_ref.votes import Votes, votes_from_codes

_WITH_CLASS_NUMBERS = {"cleanlab", "matrix", "ceka", "peerannot", "peerannot-by-worker"}
REPEAT = "repeat of the same answer"
CONFLICT = "conflict with a later answer"
_WORKER_ID = re.compile(r"A(?=.*[0-9])[0-9A-Z]{11,20}|[0-9a-f]{24,32}|[\w.]+@\w+\.[\w.]+")
_ROUNDED_ID = re.compile(r"[0-9]\.[0-9]+[Ee]\+[0-9]+")


@dataclass(frozen=True, eq=False)
class Originals:
    """The caller's own values, by the names that stand for them. Text stands for itself."""

    items: dict[str, Any] = field(default_factory=dict)
    workers: dict[str, Any] = field(default_factory=dict)
    classes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class VoteFile:
    """`rows_read` is `len(votes)` plus all that were `skipped`."""

    votes: Votes
    format: str  # several are joined by "+"
    rows_read: int  # where a row or record holds several answers, each one counts
    skipped: Mapping[str, int]  # by reason
    notes: tuple[str, ...]
    originals: Originals = field(default_factory=Originals)
    item_column: str | None = None
    row_items: tuple[str, ...] | None = None


def read_votes(
    sources: PathLike | Sequence[PathLike],
    *,
    format: str | None = None,
    item: str | None = None,
    worker: str | None = None,
    label: str | None = None,
    classes: Sequence[str] | None = None,
    missing: Iterable[str] = (),
    encoding: str | None = None,
    sheet: str | None = None,
    skip_others: bool = False,
    batch: bool = False,
) -> VoteFile:
    """Read one job from files, folders or zips; "-" is standard input.

    The layout is recognised unless `format` names it. `item`, `worker` and `label` name columns,
    as the flags do. `classes` fixes the classes and their order, and `missing` lists labels that
    mean no answer. Items and workers that are named but have no vote are kept.

    >>> from pathlib import Path
    >>> _ = Path("votes.csv").write_text("item,ada,bea\\na,oak,elm\\nb,elm,elm")
    >>> read_votes("votes.csv").votes
    Votes(4 votes, 2 items, 2 workers, 2 classes)
    """
    paths = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    if not paths:
        raise ValueError("sources is empty; give at least one path")
    if format is not None:
        checks.one_of("format", format, VOTE_FORMATS)
    declared = None if classes is None else spellings.check_classes("classes", classes)
    no_answer = spellings.check_names("missing", missing)
    choices, notes, skipped = Choices(format, item, worker, label), list[str](), Counter[str]()
    read, parts = partial(read_table, encoding=encoding, notes=notes, sheet=sheet), list[Ballots]()
    for path in paths:
        with opened(path) as files:
            parts += read_ballots(str(path), files, choices, read, notes)
    name = parts[0].table.name if len(parts) == 1 else ", ".join(map(str, paths[:3]))
    name += f" and {len(paths) - 3} more" if len(paths) > 3 else ""
    with reading(name):  # the checks read further columns
        rows_read, layouts = sum(len(part.rows) for part in parts), [p.format for p in parts]
        reason_for = _label_faults(name, parts, no_answer, declared or (), notes)
        parts = [_usable(_with_workers(part, parts), reason_for, skipped) for part in parts]
        if not any(len(part.rows) for part in parts):
            reasons = ", ".join(f"{reason}: {count:,}" for reason, count in skipped.items())
            cause = f"every row was skipped ({reasons})" if skipped else "no cell holds one"
            raise ValueError(f"{name} has no votes: {cause}; check the export and the columns")
        items = concatenate([part.item for part in parts]).respelled()
        workers = concatenate([part.worker for part in parts]).respelled()
        labels = concatenate([part.label for part in parts])
        check_ids(parts, items, workers, choices)
        if declared is None:
            labels = _found_classes(name, labels, items, parts, notes)
        else:
            labels = _declared_classes(name, labels, declared, parts, notes)
        anonymous = STAND_INS[":none"] in workers.names
        order = slice(None) if anonymous else time_order(parts, items, workers, labels, choices)
    del parts  # ten million rows are not worth holding twice
    codes = items.codes[order], None if anonymous else workers.codes[order], labels.codes[order]
    votes = votes_from_codes(*codes, items.names, workers.names, labels.names, declared)
    for kind, column in (("item", items), ("worker", workers)):
        notes.extend(f"{name}: {note}" for note in _id_notes(kind, column))
    skipped.update({REPEAT: votes.repeats, CONFLICT: votes.conflicts})
    return VoteFile(votes, "+".join(dict.fromkeys(layouts)), rows_read, {**+skipped}, tuple(notes))


def _id_notes(kind: str, ids: Column) -> Iterator[str]:
    if idle := list(compress(ids.names, (ids.counts() == 0).tolist())):
        yield f"{counted(len(idle), kind)} without votes: {listing(idle)}"
    is_plain = (text := "".join(ids.names)).isascii() and "." not in text
    odd = [] if is_plain else [name for name in ids.names if "." in name or not name.isascii()]
    if rounded := list(filter(_ROUNDED_ID.fullmatch, odd)):
        yield f"{kind} ids like {show(rounded[0])} look rounded, and so merged, by a spreadsheet"
    plain = {key: n for n in odd if (key := normalize("NFKC", n).removesuffix(".0")) != n}
    if twins := plain and sorted(plain.keys() & ids.names):
        yield f"{show(twins[0])} and {show(plain[twins[0]])} were kept as different {kind}s"


def _with_workers(part: Ballots, parts: Sequence[Ballots]) -> Ballots:
    """With the file's name where that is the worker. An empty column of workers means nobody."""
    worker, file = part.worker, part.file
    if len(part.rows) and not any(worker.names):
        part.table.note("no worker is named, so the votes were read as by unknown workers")
        worker = worker.renamed(lambda _: STAND_INS[":none"])
    if STAND_INS[":file"] in worker.names:
        if file.stem in ("all", STANDARD_INPUT, ""):
            raise ValueError(
                f"{part.table.name} does not say who gave each label; give one file for each "
                "worker, or name their column with --worker"
            )
        is_alike = len(parts) > 1 and len({other.file.stem for other in parts}) == 1
        worker = worker.replaced({STAND_INS[":file"]: file.parent.name if is_alike else file.stem})
        worker = worker if part.label.where(bool).any() else worker.renamed(lambda _: "")
    return replace(part, worker=worker)


def _label_faults(
    name: str, parts: list[Ballots], missing: list[str], classes: Sequence[str], notes: list[str]
) -> dict[str, str]:
    """Why a label is no vote. `NA` is a class among words, but not among numbers."""
    labels = {label for part in parts for label in part.label.names[: 2 * MAX_CLASSES]} - {""}
    keys, others = set(map(label_key, missing)), labels.difference(classes)
    listed = {*missing} | {label for label in others if label_key(label) in keys}
    gaps = {label for label in others - listed if label_key(label) in MISSING_WORDS}
    if gaps and (rest := labels - listed - gaps) and all(map(NUMBER.fullmatch, rest)):
        notes.append(f"{name}: among numbers, {listing(sorted(gaps))} is no vote; see --classes")
    else:
        gaps = set()
    return dict.fromkeys({"", *gaps}, "no label") | dict.fromkeys(listed, "label listed as missing")


def _usable(part: Ballots, reason_for: dict[str, str], skipped: Counter[str]) -> Ballots:
    """The ballots that are votes. The others are added to `skipped`, under their first reason."""
    kept = np.ones(len(part.rows), bool)
    for reasons in (part.void, part.label.renamed(lambda label: reason_for.get(label, ""))):
        if any(reasons.names):
            counts = reasons.take(kept).counts().tolist()
            skipped.update({r: n for r, n in zip(reasons.names, counts, strict=True) if r and n})
            kept &= ~reasons.where(bool)
    for kind, column in (("item", part.item), ("worker", part.worker)):
        if "" in column.names and (blank := np.flatnonzero(kept & ~column.where(bool))).size:
            skipped[f"no {kind}"] += len(blank)
            rows = counted(len(blank), "such row")
            part.table.notes.append(f"{part.place(blank[0])} has no {kind}; {rows} skipped")
            kept[blank] = False
    part = part if kept.all() else part.take(kept)
    item, worker = (c.only(np.fromiter(map(bool, c.names), bool)) for c in (part.item, part.worker))
    return replace(part, item=item, worker=worker, label=part.label.compact())


def _found_classes(
    name: str, labels: Column, items: Column, parts: list[Ballots], notes: list[str]
) -> Column:
    class_of = spellings.merged_spellings(labels) if len(labels.names) < 2 * MAX_CLASSES else {}
    classes = labels.replaced(class_of)
    n_classes, n_votes = len(classes.names), len(labels.codes)
    if n_classes > MAX_CLASSES:
        raise spellings.too_many_classes(name, classes.names)
    _check_single(labels.names, (), parts)
    one_per_item = n_classes > 50 and n_classes >= np.count_nonzero(items.counts())
    people = [label for label in classes.names if _WORKER_ID.fullmatch(label)]
    if one_per_item or len(people) > 2 or (n_classes > 20 and 2 * n_classes > n_votes):
        raise ValueError(
            f"{name} has {n_classes:,} different labels in {n_votes:,} rows, such as "
            f"{show(classes.names[0])}, so they look like free text or ids; pick another column "
            "with --label, or list them with --classes if they are classes"
        )
    if note := spelling_note(class_of):
        notes.append(f"{name}: {note}; list both in --classes to keep them apart")
    if odd := [label for label in classes.names if label_key(label) in MISSING_WORDS]:
        notes.append(
            f"{name}: kept as classes, though they look like missing values: {listing(odd)}; "
            "list them in --missing to skip them"
        )
    if slips := spellings.likely_slips(classes):
        pairs = ", ".join(f"{show(rare)} (like {show(usual)})" for rare, usual in slips[:3])
        notes.append(f"{name}: kept as classes, but used once and perhaps cut or mistyped: {pairs}")
    return classes


def _declared_classes(
    name: str, labels: Column, classes: Sequence[str], parts: list[Ballots], notes: list[str]
) -> Column:
    numbered = all(part.format in _WITH_CLASS_NUMBERS for part in parts)
    class_of = spellings.as_classes(labels.names, classes, numbered)
    if unknown := [label for label in labels.names if label not in class_of]:
        _check_single(unknown, classes, parts)
        raise ValueError(
            f"{_place(unknown[0], parts)}: the label {show(unknown[0])} is not one of the classes "
            f"{listing(classes)}; correct it, or add it to --classes or --missing"
        )
    if note := spelling_note(class_of):
        notes.append(f"{name}: {note}, following the list of classes")
    return labels.replaced(class_of)


def _check_single(labels: Sequence[str], classes: Sequence[str], parts: list[Ballots]) -> None:
    if label := spellings.multi_label(labels, classes):
        raise ValueError(
            f"{_place(label, parts)}: {show(label)} is a multi-label or structured answer, and a "
            "vote must be one class; keep one, list it in --classes if it is a class, or pass "
            "--worker :none if it is a list of votes"
        )


def _place(label: str, parts: Sequence[Ballots]) -> str:
    """Where `label` is first used."""
    part = next(part for part in parts if label in part.label.names)
    return part.place(part.label.first_row(label))
