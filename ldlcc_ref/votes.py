"""Who gave which label to which item."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from ldlcc_ref.names import code_names, in_order, natural_order
from ldlcc_ref.paper.checks import Ints, Mask

JOINS_BY_ID = "ldlcc_ref.label_items takes data frames and names, and joins them by item id"


@dataclass(frozen=True, eq=False, repr=False)
class Votes:
    """V votes by R workers on N items, in Q classes. Build one with `from_columns`.

    Vote v is `workers[worker[v]]` saying that `items[item[v]]` is `classes[label[v]]`. Votes are
    sorted by item, then worker, with at most one per pair. `items` gives the row order of P and X,
    and `classes` the column order of P. An item, a worker or a class may have no votes.

    Votes whose workers are unknown are `anonymous`: they all belong to one worker with an empty
    name, who may vote on an item many times.
    """

    item: Ints  # (V,)
    worker: Ints  # (V,)
    label: Ints  # (V,)
    items: tuple[str, ...]
    workers: tuple[str, ...]
    classes: tuple[str, ...]
    repeats: int = 0  # rows dropped because the worker's next answer on the item was the same
    conflicts: int = 0  # rows dropped because it was different

    def __post_init__(self) -> None:
        for codes in (self.item, self.worker, self.label):
            codes.flags.writeable = False

    @classmethod
    def from_columns(
        cls,
        items: Iterable[Any],
        workers: Iterable[Any] | None,
        labels: Iterable[Any],
        classes: Iterable[Any] | None = None,
    ) -> "Votes":
        """Votes from three columns of equal length. Every name is kept as text.

        Items and workers are put in natural order. A worker's last answer on an item is the one
        that counts.

        items: the item of each vote.
        workers: the worker of each vote. With None the votes are anonymous, and all of them count.
        labels: the answer of each vote.
        classes: every class, in the order to keep; by default, the labels in natural order.

        >>> Votes.from_columns(["a", "a", "b"], ["w1", "w2", "w1"], ["cat", "dog", "cat"])
        Votes(3 votes, 2 items, 2 workers, 2 classes)
        """
        item, item_names = code_names("items", items)
        worker = None
        worker_names: list[str] = []
        if workers is not None:
            worker, worker_names = code_names("workers", workers)
        label, label_names = code_names("labels", labels)

        n_workers = len(item) if worker is None else len(worker)
        if not len(item) == n_workers == len(label):
            raise ValueError(
                "items, workers and labels must have the same length, "
                f"not {len(item)}, {n_workers} and {len(label)}"
            )
        declared = None
        if classes is not None:
            codes, names = code_names("classes", classes)
            declared = [names[code] for code in codes]
        return votes_from_codes(
            item, worker, label, item_names, worker_names, label_names, declared
        )

    @property
    def n_items(self) -> int:
        return len(self.items)

    @property
    def n_workers(self) -> int:
        return len(self.workers)

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def anonymous(self) -> bool:
        return self.workers == ("",)

    def __len__(self) -> int:
        return len(self.item)

    def __repr__(self) -> str:
        return (
            f"Votes({len(self)} votes, {self.n_items} items, "
            f"{self.n_workers} workers, {self.n_classes} classes)"
        )

    def counts(self) -> Ints:
        """n_iq, the votes for each class on each item. (N, Q)."""
        cell = self.item.astype(np.intp) * self.n_classes + self.label
        counts = np.bincount(cell, minlength=self.n_items * self.n_classes)
        return counts.reshape(self.n_items, self.n_classes)

    @cached_property
    def _tally(self) -> "Tally":
        return _count_cells(self)


@dataclass(frozen=True, eq=False)
class Tally:
    """The cells (C,) of `Votes.counts` that are not 0: by item, then most votes first."""

    item: Ints
    label: Ints
    count: Ints
    starts: Ints  # (N + 1,) item i has the cells from starts[i] up to starts[i + 1]

    def __post_init__(self) -> None:
        for array in (self.item, self.label, self.count, self.starts):
            array.flags.writeable = False  # every caller gets the same tally

    def of(self, labels: Ints) -> Ints:
        """How many votes each item's label (N,) got."""
        counts = self.count * (self.label == labels[self.item])
        return np.bincount(self.item, counts, len(labels)).astype(np.intp)

    @cached_property
    def most(self) -> Ints:
        """How many votes (N,) each item's leading class got."""
        has_votes = self.starts[1:] > self.starts[:-1]
        return has_votes * self.count.take(self.starts[:-1], mode="clip")

    def majority(self) -> Ints:
        """The label (N,) with most votes: the first class in a tie, and -1 without votes."""
        return np.where(self.most > 0, self.label.take(self.starts[:-1], mode="clip"), -1)

    def leaders(self) -> Ints:
        """How many classes (N,) share the most votes."""
        is_leader = self.count == self.most[self.item]
        return np.bincount(self.item[is_leader], minlength=len(self.most))


def tally(votes: Votes) -> Tally:
    """The counts of `votes`, in memory that follows the votes. They are worked out once."""
    return votes._tally


def votes_from_codes(
    item: Ints,
    worker: Ints | None,
    label: Ints,
    items: Sequence[str],
    workers: Sequence[str],
    labels: Sequence[str],
    classes: Sequence[str] | None = None,
) -> Votes:
    """`Votes.from_columns` for codes (V,) that index lists of distinct names, used or not."""
    if len(item) == 0:
        raise ValueError("there are no votes: items, workers and labels are empty")
    item, item_names = _in_natural_order(item, items)
    if classes is None:
        label, class_names = _in_natural_order(label, labels)
    else:
        label, class_names = _in_declared_order(label, labels, classes)

    if worker is None:
        order = np.lexsort((label, item))
        nobody = np.zeros(len(item), np.int32)
        return Votes(item[order], nobody, label[order], item_names, ("",), class_names)

    worker, worker_names = _in_natural_order(worker, workers)
    pair = item * np.int64(len(workers)) + worker
    order = np.argsort(pair, kind="stable")
    pair = pair[order]
    is_last = pair[:-1] != pair[1:]  # of the rows by one worker on one item
    if is_last.all():
        return Votes(
            item[order], worker[order], label[order], item_names, worker_names, class_names
        )

    superseded = np.flatnonzero(~is_last)
    changed = label[order[superseded]] != label[order[superseded + 1]]
    conflicts = int(np.count_nonzero(changed))
    last = np.delete(order, superseded)
    return Votes(
        item[last],
        worker[last],
        label[last],
        item_names,
        worker_names,
        class_names,
        repeats=len(superseded) - conflicts,
        conflicts=conflicts,
    )


def require_votes(value: object, needing_workers: str | None = None) -> None:
    """`value` must be `Votes`. `needing_workers` names a method that anonymous votes rule out."""
    if not isinstance(value, Votes):
        raise ValueError(
            f"votes must be Votes, not {type(value).__name__}; build them with "
            f"Votes.from_columns(items, workers, labels). {JOINS_BY_ID}"
        )
    if needing_workers and value.anonymous:
        raise ValueError(
            f"{needing_workers} needs to know which worker cast each vote, but these votes have no "
            "workers; majority vote (mv) needs none"
        )


def in_item_order(name: str, values: Any, items: Sequence[str]) -> Any:
    """`values`, unless their pandas index lists the `items` in another order."""
    if not hasattr(values, "iloc"):
        return values
    index = values.index
    may_be_row_numbers = index.name is None and index.dtype.kind in "iu"
    if may_be_row_numbers:
        return values
    ids = [str(key) for key in index]
    if ids != list(items) and sorted(ids) == sorted(items):
        raise ValueError(
            f"{name} is indexed by the items, but not in the order of votes.items; reorder its "
            f"rows. {JOINS_BY_ID}"
        )
    return values


def item_starts(votes: Votes) -> Ints:
    """Offsets (N + 1,): the votes on item i are those from starts[i] up to starts[i + 1]."""
    return _starts(votes.item, votes.n_items)


def with_items(votes: Votes, names: Iterable[str]) -> Votes:
    """The same votes, with any of `names` that is new added as an item without votes."""
    new = set(names).difference(votes.items)
    if not new:
        return votes
    item, items = _in_natural_order(votes.item, [*votes.items, *new])
    return replace(votes, item=item, items=items)


def with_classes(votes: Votes, names: Iterable[str]) -> Votes:
    """The same votes, with any of `names` that is new added after the other classes."""
    new = set(names).difference(votes.classes)
    added = tuple(in_order(new))
    return replace(votes, classes=votes.classes + added)


def only_items(votes: Votes, chosen: Mask) -> Votes:
    """The votes on the `chosen` (N,) items. Workers and classes keep their codes."""
    if chosen.all():
        return votes
    rows = chosen[votes.item]
    new_code = np.cumsum(chosen, dtype=np.int32) - 1
    return replace(
        votes,
        item=new_code[votes.item[rows]],
        worker=votes.worker[rows],
        label=votes.label[rows],
        items=tuple(compress(votes.items, chosen.tolist())),
    )


def without_workers(votes: Votes, excluded: Mask) -> Votes:
    """The votes of all but the `excluded` (R,) workers. Everything keeps its code."""
    rows = ~excluded[votes.worker]
    return replace(votes, item=votes.item[rows], worker=votes.worker[rows], label=votes.label[rows])


def without_idle_workers(votes: Votes) -> Votes:
    """The same votes, without the workers who have none. The others are numbered afresh."""
    active, worker = np.unique(votes.worker, return_inverse=True)
    names = tuple(votes.workers[r] for r in active)
    return replace(votes, worker=worker.astype(np.int32), workers=names)


def _count_cells(votes: Votes) -> Tally:
    cells = votes.item * np.int64(votes.n_classes) + votes.label
    cells, count = np.unique(cells, return_counts=True)
    item, label = np.divmod(cells, votes.n_classes)
    order = np.argsort(item * (len(votes) + 1) - count, kind="stable")
    return Tally(item, label[order], count[order], _starts(item, votes.n_items))


def _starts(item: Ints, n_items: int) -> Ints:
    return item.searchsorted(np.arange(n_items + 1, dtype=item.dtype))


def _in_natural_order(codes: Ints, names: Sequence[str]) -> tuple[Ints, tuple[str, ...]]:
    order = natural_order(names)
    rank = np.empty(len(names), np.int32)
    rank[order] = np.arange(len(names))
    return rank[codes], tuple(map(names.__getitem__, order))


def _in_declared_order(
    codes: Ints, names: Sequence[str], classes: Sequence[str]
) -> tuple[Ints, tuple[str, ...]]:
    position = {name: index for index, name in enumerate(classes)}
    if len(position) < len(classes):
        [(repeated, _)] = Counter(classes).most_common(1)
        raise ValueError(f"classes names {repeated!r} more than once")
    for name in names:
        if name not in position:
            raise ValueError(f"labels has {name!r}, which is not in classes; add it there")
    new_code = np.array([position[name] for name in names], np.int32)
    return new_code[codes], tuple(classes)
