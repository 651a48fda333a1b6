"""A worker's several answers on one item: which is the later, or whether they mean more."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ldlcc_ref.errors import InputError, Message, Option
from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.layouts import times
from ldlcc_ref.formats.layouts.ballots import Ballots
from ldlcc_ref.formats.layouts.fields import Cells
from ldlcc_ref.formats.layouts.grouping import n_distinct, paired
from ldlcc_ref.formats.layouts.layout import FILE, NOBODY, UNKNOWN_WORKER, Choices, Layout, options
from ldlcc_ref.formats.messages import show
from ldlcc_ref.paper.checks import Ints, Mask


@dataclass(frozen=True)
class _Again:
    """How many of the `n` votes follow another by the same worker on the same item."""

    n: int
    repeats: int  # of an answer that the worker gave before
    conflicts: int

    @staticmethod
    def among(votes: Ballots) -> "_Again":
        pairs = votes.pairs()
        n_pairs = n_distinct(pairs)
        if n_pairs == len(votes):
            return _Again(len(votes), 0, 0)
        n_answers = n_distinct(paired(pairs, votes.label))
        return _Again(len(votes), len(votes) - n_answers, n_answers - n_pairs)

    @property
    def are_too_many(self) -> bool:
        are_most = 2 * (self.repeats + self.conflicts) > self.n
        return self.conflicts > 4 and (10 * self.conflicts > self.n or are_most)


def later_last(votes: Ballots, choices: Choices) -> Ints | slice:
    """The order that puts a worker's later answer last. Too many second answers are refused."""
    if UNKNOWN_WORKER in votes.worker.names:
        return slice(None)
    again = _Again.among(votes)
    if not again.repeats and not again.conflicts:
        return slice(None)
    if choices.worker is None and not choices.batch:
        _check_files_are_not_workers(votes)
    if not again.conflicts:
        return slice(None)
    if not choices.is_firm and not choices.batch:
        _check_are_second_answers(votes, again, choices)
    return np.lexsort((votes.row, votes.file, _latest(votes, choices)))


def are_ticks(votes: Ballots, choices: Choices) -> bool:
    """Whether a worker's answers on an item are check-boxes, with a row for each tick."""
    if UNKNOWN_WORKER in votes.worker.names:
        return False
    if any(layout.format not in ("long", "crowdkit") for layout in votes.layouts):
        return False
    again = _Again.among(votes)
    if not again.conflicts or 4 * again.repeats > again.conflicts:  # nobody ticks a box twice
        return False
    votes = votes.take(_latest(votes, choices))
    groups = _groups(votes.pairs() * len(votes.layouts) + votes.file)
    is_several = _differ_within(votes.label.codes, groups)
    if _Again.among(votes.take(is_several)).conflicts > max(4, again.n / 10):
        return True

    # An item that deserves two ticks gets them from several workers. Changes of mind are spread.
    _, first = np.unique(groups, return_index=True)
    n_workers = np.bincount(votes.item.codes[first])
    n_several = np.bincount(votes.item.codes[first], is_several[first])
    both = n_several @ (n_several - 1)
    return bool(both > 0 and both >= 0.3 * (n_several @ (n_workers - 1)))


def _check_files_are_not_workers(votes: Ballots) -> None:
    pairs = votes.pairs()
    n_pairs = n_distinct(pairs)
    is_one_each = n_pairs < 1.1 * np.count_nonzero(votes.item.counts())
    in_other_files = n_distinct(pairs * len(votes.layouts) + votes.file) - n_pairs
    if is_one_each and 5 * in_other_files > len(votes):
        raise InputError(
            f"{votes.name}: the files have the same worker on the same items; pass ",
            Option("worker", FILE),
            " if each file is another person's, or else name the column with ",
            Option("worker"),
        )


def _check_are_second_answers(votes: Ballots, again: _Again, choices: Choices) -> None:
    may_be_ticks = not choices.by_question and are_ticks(votes, choices)
    if not may_be_ticks and not again.are_too_many:
        return
    ticks: list[str | Option] = []
    if may_be_ticks:
        ticks = [Option("questions", "all"), " if each row ticks a check-box, "]
    raise InputError(
        f"{votes.name}: {again.repeats + again.conflicts:,} of {again.n:,} answers follow another "
        f"by the same worker on the same item, and {again.conflicts:,} contradict it; pass ",
        *ticks,
        Option("worker", NOBODY),
        " if all are votes, as a model's samples are, or ",
        firmly(votes),
        " to keep only the later answer, or check ",
        Option("item"),
        ", which takes several columns",
    )


def firmly(ballots: Ballots) -> Message:
    """The options that confirm a reading."""
    layout = ballots.layouts[0]
    return options(format=layout.format, item=layout.item_name)


def _latest(votes: Ballots, choices: Choices) -> Mask:
    """The votes that no column of times shows to be earlier than a contradicting one."""
    is_latest = np.ones(len(votes), bool)
    clocks = {id(layout): _clocks(layout) for layout in votes.layouts}

    def clock(rank: int, layout: Layout) -> int | None:
        found = clocks[id(layout)]
        return found[rank] if rank < len(found) else None

    open_rows = np.arange(len(votes))
    for rank in range(max(map(len, clocks.values()))):
        open_rows = open_rows[is_latest[open_rows]]
        rest = votes.take(open_rows)
        open_rows = open_rows[_differ_within(rest.label.codes, _groups(rest.pairs()))]
        if len(open_rows):
            rest = votes.take(open_rows)
            is_latest[open_rows] = _latest_by(rest, rest.beside(partial(clock, rank)), choices)
    return is_latest


def _clocks(layout: Layout) -> list[int]:
    labels = {slot.label for slot in layout.slots}
    return [index for index in times.clock_columns(layout.table) if Cells(index) not in labels]


def _latest_by(votes: Ballots, clock: Column, choices: Choices) -> Mask:
    """By one column. It decides only where it is filled on all of a worker's answers."""
    groups = _groups(votes.pairs())
    has_blank = np.bincount(groups, ~clock.where(bool))[groups] > 0
    decides = _differ_within(clock.codes, groups) & ~has_blank
    is_latest = np.ones(len(votes), bool)
    clock = clock.take(decides).compact()
    if not clock.names or times.are_durations(clock.names):
        return is_latest

    groups = groups[decides]
    outcomes = []
    for seconds in times.readings(clock.names):
        when = np.array(seconds)[clock.codes]
        last = np.full(len(votes), -np.inf)
        np.maximum.at(last, groups, when)
        outcomes.append(when == last[groups])
    if outcomes and all((outcome == outcomes[0]).all() for outcome in outcomes):
        is_latest[decides] = outcomes[0]
    elif not choices.is_firm:
        index = int(np.argmax(np.ptp(np.array(outcomes, int), axis=0))) if outcomes else 0
        raise InputError(
            f"{votes.take(decides).place(index)}: a worker gave two answers, and times like "
            f"{show(clock[index])} do not show which is the later; write them like "
            "2025-03-04 10:00, or let the last row count with ",
            firmly(votes),
        )
    return is_latest


def _groups(keys: Ints) -> Ints:
    return np.unique(keys, return_inverse=True)[1]


def _differ_within(codes: Ints, groups: Ints) -> Mask:
    """The rows whose group holds more than one code."""
    some = np.zeros(len(groups), codes.dtype)
    some[groups] = codes
    return np.bincount(groups, some[groups] != codes)[groups] > 0
