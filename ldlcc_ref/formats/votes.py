"""From any export to Votes, with every row accounted for."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np

from ldlcc_ref import checks
from ldlcc_ref.formats.answers import Answers, Choices
from ldlcc_ref.formats.layouts import VOTE_FORMATS, WITH_CLASS_NUMBERS, WITHOUT_IDS, read_answers
from ldlcc_ref.formats.messages import MAX_CLASSES, counted, listing, show
from ldlcc_ref.formats.spellings import (
    MISSING_WORDS,
    check_classes,
    check_names,
    label_key,
    likely_slips,
    matched_spellings,
    merged_spellings,
    multi_label,
    numbered_classes,
    spelling_note,
)
from ldlcc_ref.formats.tables.columns import Column, concatenate, respelled
from ldlcc_ref.formats.tables.sources import PathLike, reading
from ldlcc_ref.formats.tables.table import too_many_classes
from ldlcc_ref.votes import Votes, votes_from_codes

REPEAT = "repeat of the same answer"
CONFLICT = "conflict with a later answer"
_ROUNDED_ID = re.compile(r"[0-9]\.[0-9]+[Ee]\+[0-9]+")


@dataclass(frozen=True, eq=False)
class VoteFile:
    """`rows_read` is `len(votes)` plus all that were `skipped`."""

    votes: Votes
    format: str  # several are joined by "+"
    rows_read: int  # where a row or record holds several answers, each one counts
    skipped: Mapping[str, int]  # by reason
    notes: tuple[str, ...]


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
) -> VoteFile:
    """Read one job from files, folders or zips; "-" is standard input.

    The layout is recognised unless `format` names one of VOTE_FORMATS. `item`, `worker` and
    `label` name columns. `classes` fixes the classes and their order, and `missing` lists labels
    that mean no answer. Items and workers that are named but have no vote are kept.
    """
    paths = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    if not paths:
        raise ValueError("sources is empty; give at least one path")
    if format is not None:
        checks.one_of("format", format, VOTE_FORMATS)
    declared = None if classes is None else check_classes("classes", classes)
    no_answer = check_names("missing", missing)
    choices, notes, skipped = Choices(item, worker, label), list[str](), Counter[str]()

    layouts, parts = [], []
    for path in paths:
        for layout, answers in read_answers(path, format, choices, encoding, sheet, notes):
            layouts.append(layout)
            parts.append(_usable(answers, no_answer, declared or (), skipped))
            del answers  # ten million rows are not worth holding twice
    name = parts[0].table.name if len(parts) == 1 else ", ".join(map(str, paths[:3]))
    name += f" and {len(paths) - 3} more" if len(paths) > 3 else ""
    if sum(layout in WITHOUT_IDS for layout in layouts) > 1:
        raise ValueError(
            f"{name}: each file numbers its items from 0, so they cannot be joined; "
            "convert them one at a time, and give the items ids"
        )
    if not any(len(part.lines) for part in parts):
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in skipped.items())
        cause = f"every row was skipped ({reasons})" if skipped else "nothing is under its header"
        raise ValueError(f"{name} has no votes: {cause}; check the export and the columns chosen")

    with reading(name):
        items = respelled(concatenate([part.item for part in parts]))
        workers = respelled(concatenate([part.worker for part in parts]))
        labels = concatenate([part.label for part in parts])
        numbered = all(layout in WITH_CLASS_NUMBERS for layout in layouts)
        if declared is None:
            labels = _found_classes(name, labels, items, parts, notes)
        else:
            labels = _declared_classes(name, labels, declared, numbered, parts, notes)
        codes = items.codes, workers.codes, labels.codes
        votes = votes_from_codes(*codes, items.names, workers.names, labels.names, declared)
    for kind, column in (("item", items), ("worker", workers)):
        notes.extend(f"{name}: {note}" for note in _id_notes(kind, column))
    rows_read = len(labels.codes) + skipped.total()
    skipped.update({REPEAT: votes.repeats, CONFLICT: votes.conflicts})
    return VoteFile(votes, "+".join(dict.fromkeys(layouts)), rows_read, {**+skipped}, tuple(notes))


def _id_notes(kind: str, ids: Column) -> Iterator[str]:
    if idle := ids.names_where(ids.counts() == 0):
        yield f"{counted(len(idle), kind)} without votes: {listing(idle)}"
    odd = [name for name in ids.names if "." in name or not name.isascii()]
    if rounded := list(filter(_ROUNDED_ID.fullmatch, odd)):
        yield f"{kind} ids like {show(rounded[0])} look rounded, and so merged, by a spreadsheet"
    plain = {key: n for n in odd if (key := normalize("NFKC", n).removesuffix(".0")) != n}
    if twins := sorted(plain.keys() & ids.names):
        yield f"{show(twins[0])} and {show(plain[twins[0]])} were kept as different {kind}s"


def _usable(
    answers: Answers, missing: Sequence[str], classes: Sequence[str], skipped: Counter[str]
) -> Answers:
    """The rows that are votes. The others are added to `skipped`, each under its first reason."""
    missing_keys = set(map(label_key, missing))

    def label_fault(label: str) -> str:
        if label in missing or (label not in classes and label_key(label) in missing_keys):
            return "label listed as missing"
        return "" if label else "no label"

    kept = np.ones(len(answers.lines), bool)
    for reasons in (*answers.void, answers.label.renamed(label_fault)):
        counts = reasons.take(kept).counts().tolist()
        skipped.update({r: n for r, n in zip(reasons.names, counts, strict=True) if r and n})
        kept &= ~reasons.where(bool)
    for kind, column in (("item", answers.item), ("worker", answers.worker)):
        if "" in column.names and (blank := kept & ~column.where(bool)).any():
            skipped[f"no {kind}"] += int(blank.sum())
            answers.table.notes.append(
                f"{answers.table.place(answers.lines[blank][0])}: a label has no {kind}; "
                f"{counted(int(blank.sum()), 'such row')} skipped"
            )
            kept &= ~blank
    item, worker = (
        column.take(kept).only(np.fromiter(map(bool, column.names), bool))
        for column in (answers.item, answers.worker)
    )
    label = answers.label.take(kept).compact()
    return Answers(answers.table, answers.lines[kept], item, worker, label)


def _found_classes(
    name: str, labels: Column, items: Column, parts: Sequence[Answers], notes: list[str]
) -> Column:
    class_of = merged_spellings(labels)
    classes = labels.replaced(class_of)
    n_classes, n_votes = len(classes.names), len(labels.codes)
    if n_classes > MAX_CLASSES:
        raise too_many_classes(name, classes.names)
    _refuse_multi_label(labels.names, parts)
    one_per_item = n_classes > 50 and n_classes >= np.count_nonzero(items.counts())
    if one_per_item or (n_classes > 20 and 2 * n_classes > n_votes):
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
    if slips := likely_slips(classes):
        pairs = ", ".join(f"{show(rare)} (like {show(usual)})" for rare, usual in slips[:3])
        notes.append(f"{name}: kept as classes, but used once and perhaps cut or mistyped: {pairs}")
    return classes


def _declared_classes(
    name: str,
    labels: Column,
    classes: Sequence[str],
    numbered: bool,
    parts: Sequence[Answers],
    notes: list[str],
) -> Column:
    class_of = numbered_classes(labels.names, classes) if numbered else {}
    class_of = class_of or matched_spellings(labels.names, classes)
    if unknown := [label for label in labels.names if label not in class_of]:
        _refuse_multi_label([*unknown, *classes], parts, allowed=classes)
        raise ValueError(
            f"{_place(unknown[0], parts)}: the label {show(unknown[0])} is not one of the classes "
            f"{listing(classes)}; correct it, or add it to --classes or --missing"
        )
    if note := spelling_note(class_of):
        notes.append(f"{name}: {note}, following the list of classes")
    return labels.replaced(class_of)


def _refuse_multi_label(
    labels: Sequence[str], parts: Sequence[Answers], allowed: Sequence[str] = ()
) -> None:
    label = multi_label(labels)
    if label is not None and label not in allowed:
        raise ValueError(
            f"{_place(label, parts)}: {show(label)} is a multi-label or structured answer, and a "
            "vote must be one class; keep one, or list it in --classes if it is a class"
        )


def _place(label: str, parts: Sequence[Answers]) -> str:
    """Where `label` is first used."""
    part = next(part for part in parts if label in part.label.names)
    row = part.label.first_row(label)
    return f"{part.table.place(part.lines[row])}, item {show(part.item[row])}"
