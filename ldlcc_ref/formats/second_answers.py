"""A worker who gives an item two labels: which one counts, or why that cannot be told."""

import numpy as np

from ldlcc_ref.formats.classes import NO, YES
from ldlcc_ref.formats.layouts import FILE
from ldlcc_ref.formats.responses import Responses, as_unnamed, groups, plain_name, remedy, varies
from ldlcc_ref.formats.titles import Flags
from ldlcc_ref.messages import flag, listing, show
from ldlcc_ref.paper.checks import Floats, Ints


def are_many(pairs: Ints) -> bool:
    """Whether second answers are too common to be corrections: over 1 in 50, and at least 5."""
    n_second = len(pairs) - len(np.unique(pairs))
    return n_second >= 5 and n_second > len(pairs) / 50


def question_name(responses: Responses) -> str:
    """The name of a question that has none but its column's."""
    layout = responses.layout
    is_one_column = not set("*{") & set(layout.label[0]) and not layout.is_grid
    return plain_name(layout.label[0]) if is_one_column else "label"


def later_last(votes: Responses, flags: Flags, question: str) -> Ints:
    """An order (V,) of the votes in which the answer that counts is each worker's last."""
    is_list = varies(votes.label.codes, votes.forms())
    if is_list.any():
        first = int(is_list.argmax())
        raise ValueError(
            f"{votes.place(first)}: {show(votes.worker[first])} gives {show(votes.item[first])} "
            f"several labels at once; read them as check-boxes with `--questions all`, "
            f"or as separate votes with {as_unnamed(votes)}"
        )

    pairs = votes.pairs()
    is_changed = varies(votes.label.codes, pairs)
    if flags.keep_last or not are_many(pairs):
        for path in votes.layout.times:
            times = _times(votes.take(is_changed), path)
            if times is not None:
                key = np.zeros(len(votes))
                key[is_changed] = times
                return np.argsort(key, kind="stable")
    if flags.keep_last:
        return np.argsort(votes.rows(), kind="stable")

    one = int(is_changed.argmax())
    other = int(((pairs == pairs[one]) & (votes.label.codes != votes.label.codes[one])).argmax())
    differing, wider = _differences(votes, one, other)
    ways = [
        *wider,
        "`--keep-last` if the later answer counts",
        f"{as_unnamed(votes)} if each is a vote",
    ]
    if votes.label.names != [NO, YES]:
        group = question or votes.question[0] or question_name(votes)
        ways.append(f"{remedy(flag('questions', [group + '/*']))} if they are check-boxes")
    raise ValueError(
        f"{votes.place(one)}: {show(votes.worker[one])} gives {show(votes.item[one])} the label "
        f"{show(votes.label[one])}, and {show(votes.label[other])} at {votes.place(other)}. "
        f"The rows differ in {listing(differing, 8)}; pass {', or '.join(ways)}"
    )


def _times(changed: Responses, path: str) -> Floats | None:
    """The times (V,) at `path`, unless one cannot be read or two different answers share one."""
    column = changed.at(path)
    try:
        times = np.array(list(map(changed.layout.clock, column.cells())))
    except (ValueError, OverflowError):
        return None
    moments = groups(changed.pairs(), np.unique(times, return_inverse=True)[1])
    return None if varies(changed.label.codes, moments).any() else times


def _differences(votes: Responses, one: int, other: int) -> tuple[list[str], list[str]]:
    """The columns in which two answers differ, and a remedy for each that would part all such."""
    layout = votes.layout
    differing, ways = [], []
    for path in dict.fromkeys([FILE, *filter(None, votes.table.titles[:100])]):
        column = votes.at(path)
        if column[one] == column[other]:
            continue
        differing.append(path)
        parts_all = not varies(votes.label.codes, groups(votes.pairs(), column.codes)).any()
        if not parts_all or path in (*layout.label, *layout.times):
            continue
        n_items = groups(votes.item.codes, column.codes).max() + 1
        if path == FILE:
            ways.append("`--worker :file` if each file is an annotator")
        elif n_items < 0.9 * len(votes):  # or it would make an item of nearly every vote
            ways.append(f"{remedy(flag('item', [*layout.item, path]))} if that is the whole id")
    return differing, ways[:3]
