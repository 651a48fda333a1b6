"""Votes that are already in memory: a data frame, columns or an array."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np

from ldlcc_ref.formats import (
    GOLD_NAMES,
    VoteFile,
    counted,
    find_columns,
    header_key,
    label_key,
    listing,
    matched_spellings,
)
from ldlcc_ref.frames import cells, frame_columns
from ldlcc_ref.job.settings import Sources
from ldlcc_ref.names import as_text, is_missing
from ldlcc_ref.votes import Votes, with_items

_ROLES = ("item", "worker", "label")
LABELS_OR_ROW_NUMBERS = {
    *GOLD_NAMES,
    "label",
    "labels",
    "class",
    "ytrue",
    "index",
    "unnamed0",
    "indexlevel0",
}


@dataclass(frozen=True, eq=False)
class Originals:
    """The caller's own values, by the names that stand for them. Text stands for itself."""

    items: dict[str, Any] = field(default_factory=dict)
    workers: dict[str, Any] = field(default_factory=dict)
    classes: dict[str, Any] = field(default_factory=dict)


def by_name(values: Iterable[Any]) -> dict[str, Any]:
    return {as_text(value): value for value in set(values) if not isinstance(value, str)}


class VoteReader:
    """Reads the votes, and remembers what the job's other tables are joined on."""

    def __init__(self, sources: Sources, notes: list[str], *, fitting: bool) -> None:
        self.sources, self.notes, self.originals = sources, notes, Originals()
        self.fitting = fitting  # a model's batch may be too small to guess anything from
        self.id_column: Any = sources.item
        self.rows: Sequence[str] | None = None  # the items that a bare array's rows stand for
        self.no_answer = {"", *(label_key(as_text(value)) for value in sources.missing)}

    def votes(self) -> Votes:
        given, declared = self.sources.votes, self.sources.classes
        given = given.votes if isinstance(given, VoteFile) else given
        if isinstance(given, Votes):
            self.rows = given.items
            if declared is None and len(self.no_answer) == 1:
                return given
            who = None if given.anonymous else np.array(given.workers)[given.worker]
            given = np.array(given.items)[given.item], who, np.array(given.classes)[given.label]
        items, workers, labels = self._vote_columns(given)
        try:
            named, people, uses = set(items), set(workers or ()), Counter(labels)
        except TypeError:
            raise ValueError(
                "votes holds lists; give each row one item, worker and label"
            ) from None
        workers = None if all(map(is_missing, people)) else workers
        if blank := set(filter(self.is_no_answer, uses)):
            kept = [label not in blank for label in labels]
            self.notes.append(f"{counted(kept.count(False), 'row')} without a label left out")
            items, labels = list(compress(items, kept)), list(compress(labels, kept))
            workers = workers and list(compress(workers, kept))
        uses = Counter({label: n for label, n in uses.items() if label not in blank})
        if respelled := self._respelled(uses):
            self.notes.append(f"votes: read {listing(sorted(respelled))} as the usual spelling")
            labels = [respelled.get(label, label) for label in labels]
        votes = Votes.from_columns(items, workers, labels, declared)
        if self.fitting and votes.conflicts > max(4, len(labels) / 10):
            raise ValueError(
                f"votes: {votes.conflicts:,} of {len(labels):,} answers contradict the same worker "
                "on the same item; give each question its own item id, or drop the earlier answers"
            )
        if dropped := votes.repeats + votes.conflicts:
            self.notes.append(
                f"{counted(dropped, 'row')} left out for the same worker's later answer on the "
                f"item, which differs in {votes.conflicts:,}"
            )
        self.originals.items.update(by_name(named))
        self.originals.workers.update(by_name(people))
        self.originals.classes.update(by_name(uses) | by_name(() if declared is None else declared))
        unvoted = [as_text(item) for item in named if not is_missing(item)] if blank else []
        return with_items(votes, [*unvoted, *(self.rows or ())])

    def is_no_answer(self, label: Any) -> bool:
        return is_missing(label) or label_key(as_text(label)) in self.no_answer

    def _respelled(self, uses: Counter[Any]) -> dict[str, str]:
        """As in a file, a text takes its class's declared spelling, or else the commonest."""
        texts = sorted(
            (v for v in uses if isinstance(v, str)), key=lambda v: (-uses[v], len(v), v.swapcase())
        )
        usual = {label_key(text): text for text in reversed(texts)}.values() if self.fitting else ()
        classes = usual if self.sources.classes is None else map(as_text, self.sources.classes)
        return {a: b for a, b in matched_spellings(texts, list(classes)).items() if a != b}

    def _vote_columns(self, given: Any) -> tuple[list[Any], Any, list[Any]]:
        if _are_three_columns(given):
            named = {role: c for role, c in zip(_ROLES, given, strict=True) if c is not None}
            columns = frame_columns("votes", named)
            workers = cells(columns["worker"]) if "worker" in columns else None
            return cells(given[0]), workers, cells(given[2])
        if isinstance(given, np.ndarray) and given.ndim == 2:
            given = dict(enumerate(given.T))
        elif isinstance(given, list | tuple):
            raise ValueError("votes must be a data frame, or a tuple (items, workers, labels)")
        columns = frame_columns("votes", given)
        item, worker, label = (self._find(role, columns) for role in _ROLES)
        self.id_column = item
        layout, anonymous = self.sources.format, self.sources.worker == ":none"
        if layout not in (None, "long", "wide", "counts"):
            raise ValueError('for votes in memory, format must be "long", "wide" or "counts"')
        if layout in ("wide", "counts") or (layout, worker, label) == (None,) * 3:
            return self._grid(given, columns)
        if item is None or label is None or (worker is None and len(columns) > 2 and not anonymous):
            role = "item" if item is None else "label" if label is None else "worker"
            raise ValueError(
                f"votes has no {role} column among {listing(list(map(str, columns)))}; "
                f"name it with --{role}" + ', or pass worker=":none"' * (role == "worker")
            )
        workers = None if worker is None else cells(columns[worker])
        return cells(columns[item]), workers, cells(columns[label])

    def _grid(self, given: Any, columns: dict[Any, Any]) -> tuple[Any, Any, Any]:
        """One row for each item, and one column for each worker or for each class's count."""
        index = getattr(given, "index", None)
        if self.id_column is None and getattr(index, "name", None) is not None:
            self.id_column = given.index.name
        ids = columns.pop(self.id_column, index)
        layout = self.sources.format
        if aside := [
            n for n in columns if not layout and header_key(str(n)) in LABELS_OR_ROW_NUMBERS
        ]:
            self.notes.append(f"votes: left out, as gold or row numbers: {listing(aside)}")
        answers = {name: cells(column) for name, column in columns.items() if name not in aside}
        ids = range(max(map(len, answers.values()), default=0)) if ids is None else cells(ids)
        self.rows = id_names("votes", ids, once=True)
        self.originals.items.update(by_name(ids))
        rows = [
            # Blanks turn a column of whole numbers into floats.
            (item, worker, int(label) if isinstance(label, float) and label % 1 == 0 else label)
            for worker, column in answers.items()
            for item, label in zip(ids, column, strict=True)
            if not is_missing(label)
        ]
        if not rows:
            raise ValueError("votes is empty")
        if layout == "counts":
            if not all(isinstance(count, int) and count >= 0 for _, _, count in rows):
                raise ValueError("votes must hold only the ids and whole numbers to be counts")
            rows = [(item, None, name) for item, name, count in rows for _ in range(count)]
        elif layout is None and self.fitting:
            _check_numbers(answers, "-1" in self.no_answer or self.sources.classes is not None)
            _check_shared_labels(answers)
        items, workers, labels = map(list, zip(*rows, strict=True))
        return items, workers, labels

    def _find(self, role: str, columns: Collection[Any]) -> Any:
        names, chosen = list(columns), getattr(self.sources, role)
        if (role, chosen) == ("worker", ":none"):
            return None
        if chosen is not None and chosen not in names:
            raise ValueError(
                f"votes has no column {chosen!r}, only {listing(list(map(str, names)))}"
            )
        taken = [getattr(self.sources, other) for other in _ROLES]
        names = [name for name in names if name not in taken]
        found = [chosen] if chosen is not None else [names[i] for i in find_columns(names)[role]]
        if len(found) > 1:
            raise ValueError(f"votes: the {role} could be {listing(found)}; name it with --{role}")
        return found[0] if found else None


def _are_three_columns(given: Any) -> bool:
    if isinstance(given, list) and len(given) == 3:  # unless it could as well be three rows
        return not isinstance(given[0], Mapping | tuple) and np.size(given[0]) != 3
    return isinstance(given, tuple) and len(given) == 3


def id_names(argument: str, ids: Sequence[Any], once: bool) -> list[str]:
    if any(map(is_missing, ids)):
        raise ValueError(f"{argument} has a row without an item id; drop it")
    names = list(map(as_text, ids))
    if once and len(set(names)) < len(names):
        twice = Counter(names).most_common(1)[0][0]
        raise ValueError(f"{argument} has several rows for the item {twice!r}; keep one")
    return names


def _check_numbers(answers: Mapping[Any, list[Any]], declared: bool) -> None:
    """A full table of numbers may hold something other than each worker's labels."""
    table = list(answers.values())
    if not all(isinstance(cell, Real) and cell == cell for column in table for cell in column):
        return
    numbers = np.array(table, float)
    if numbers.min() == -1 and not declared:
        raise ValueError(
            "votes holds -1; pass missing=[-1] if it is no vote, or --format wide if it is a class"
        )
    # Workers agree, which spreads the rows' sums. Counts compete, which steadies them.
    if numbers.min() >= 0 and 2 * numbers.sum(axis=0).var() < numbers.var(axis=1).sum():
        raise ValueError(
            "votes can be read in two ways; pass --format counts if its columns count each "
            "class's votes, or --format wide if they are each worker's labels"
        )


def _check_shared_labels(answers: Mapping[Any, list[Any]]) -> None:
    """Workers use the same labels. A column of ids shows a long table with unusual names."""
    given = {w: [as_text(v) for v in column if not is_missing(v)] for w, column in answers.items()}
    users = Counter(label for labels in given.values() for label in set(labels))
    longest = max(map(len, given.values()))
    for worker, labels in given.items():
        if len(labels) == longest and 2 * sum(users[label] > 1 for label in labels) < longest:
            raise ValueError(
                f"votes has no worker or label column, yet its column {worker!r} is unlike the "
                "others; drop it, or name the columns with --item, --worker and --label, or if "
                "each column is a worker, pass --format wide"
            )
