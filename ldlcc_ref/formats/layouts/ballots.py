"""Reading a layout: every cell that could be a vote becomes a ballot. Nothing here is a guess."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ldlcc_ref.formats.columns import Column, concatenate
from ldlcc_ref.formats.layouts.counts import copies
from ldlcc_ref.formats.layouts.fields import EMPTY_LIST, Field, constant
from ldlcc_ref.formats.layouts.grouping import paired
from ldlcc_ref.formats.layouts.layout import KNOWN_ANSWER, Kind, Layout, Slot
from ldlcc_ref.formats.messages import show
from ldlcc_ref.paper.checks import Ints, Mask

_COLUMNS = ("item", "worker", "question", "label", "void")
# Users that are no workers: INCEpTION's curator, and the names of an answer key.
EXPERTS = frozenset({"CURATION_USER", "gold", "GOLD", "Gold", "ground_truth", "groundtruth"})


@dataclass(frozen=True, eq=False)
class Ballots:
    """Possible votes, before any is skipped. Each array and column has an entry for each."""

    name: str  # for messages
    layouts: tuple[Layout, ...]
    kinds: Mapping[str, Kind]  # by question, where it is not a plain choice
    file: Ints  # an index into `layouts`
    row: Ints  # in that layout's table
    item: Column
    worker: Column
    question: Column
    label: Column
    void: Column  # why it is no vote, or ""

    def __len__(self) -> int:
        return len(self.row)

    def take(self, chosen: Mask | Ints) -> "Ballots":
        if chosen.dtype == bool and chosen.all():
            return self
        columns = {name: getattr(self, name).take(chosen) for name in _COLUMNS}
        return replace(self, file=self.file[chosen], row=self.row[chosen], **columns)

    def are_live(self) -> Mask:
        """Those that nothing but their label could keep from being a vote."""
        return ~self.void.where(bool) & self.item.where(bool) & self.worker.where(bool)

    def pairs(self) -> Ints:
        """A number for each pair of an item and a worker."""
        return paired(self.item.codes, self.worker)

    def place(self, index: int) -> str:
        place = self.layouts[self.file[index]].table.at(self.row[index])
        return f"{place}, item {show(self.item[index])}" if self.item[index] else place

    def beside(self, index_in: Callable[[Layout], int | None]) -> Column:
        """For each ballot, its row's cell in a column of its table; "" if that has none."""
        order = np.argsort(self.file, kind="stable")
        ends = np.cumsum(np.bincount(self.file, minlength=len(self.layouts)))
        parts = []
        for layout, rows in zip(self.layouts, np.split(self.row[order], ends[:-1]), strict=True):
            index = index_in(layout)
            parts.append(
                constant("", len(rows)) if index is None else layout.table[index].take(rows)
            )
        return concatenate(parts).take(np.argsort(order))


def read_ballots(layout: Layout) -> Ballots:
    """A ballot for each filled cell of each slot, and for each row of a long table without one."""
    table = layout.table

    @cache
    def read(field: Field) -> Column:
        column = field.read(table)
        return column.replaced({EMPTY_LIST: ""}) if EMPTY_LIST in column.names else column

    filled = [read(slot.label).where(bool) for slot in layout.slots]
    if layout.is_long:
        filled[0] = filled[0] | ~np.any(filled, axis=0)
    parts = []
    for slot, is_ballot in zip(layout.slots, filled, strict=True):
        if slot.keeps_blank:
            is_ballot = is_ballot | (read(slot.item).where(bool) & read(slot.worker).where(bool))
        every_row = _on_every_row(layout, slot, read)
        parts.append(every_row.take(is_ballot if slot.count is None else copies(table, slot.count)))
    return _with_experts_void(replace(_stacked(parts), layouts=(layout,)))


def _on_every_row(layout: Layout, slot: Slot, read: Callable[[Field], Column]) -> Ballots:
    n_rows = layout.table.n_rows
    columns = {name: read(getattr(slot, name)) for name in _COLUMNS}
    kinds = {} if slot.kind == Kind.CHOICE else dict.fromkeys(columns["question"].names, slot.kind)
    file = np.broadcast_to(np.int32(0), n_rows)
    rows = np.arange(n_rows, dtype=np.int32)
    return Ballots(layout.table.name, (), kinds, file, rows, **columns)


def _with_experts_void(ballots: Ballots) -> Ballots:
    if EXPERTS.isdisjoint(ballots.worker.names):
        return ballots
    reason = ballots.worker.renamed(lambda worker: KNOWN_ANSWER if worker in EXPERTS else "")
    return replace(
        ballots, void=ballots.void.combined(reason, lambda first, second: first or second)
    )


def of_all_files(name: str, parts: Sequence[Ballots]) -> Ballots:
    layouts = tuple(layout for part in parts for layout in part.layouts)
    numbered = [
        replace(part, file=np.broadcast_to(np.int32(number), len(part)))
        for number, part in enumerate(parts)
    ]
    return replace(_stacked(numbered), name=name, layouts=layouts)


def _stacked(parts: Sequence[Ballots]) -> Ballots:
    if len(parts) == 1:
        return parts[0]
    columns = {name: concatenate([getattr(part, name) for part in parts]) for name in _COLUMNS}
    kinds = {question: kind for part in parts for question, kind in part.kinds.items()}
    file = np.concatenate([part.file for part in parts])
    row = np.concatenate([part.row for part in parts])
    return Ballots(parts[0].name, (), kinds, file, row, **columns)
