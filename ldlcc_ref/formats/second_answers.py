"""A worker who gives an item two labels: which one counts, or why that cannot be told."""

from datetime import datetime

import numpy as np

from ldlcc_ref.formats.layouts import FILE
from ldlcc_ref.formats.responses import Responses, groups, tally, varies
from ldlcc_ref.formats.titles import Flags
from ldlcc_ref.messages import listing, show
from ldlcc_ref.paper.checks import Floats, Ints


def are_many(pairs: Ints) -> bool:
    """Whether second answers are too common to be corrections: over 1 in 50, and at least 5."""
    n_second = len(pairs) - len(np.unique(pairs))
    return n_second >= 5 and n_second > len(pairs) / 50


def later_last(votes: Responses, flags: Flags) -> Ints:
    """An order (V,) of the votes in which the answer that counts is each worker's last."""
    is_list = varies(votes.label.codes, votes.forms())
    if is_list.any():
        first = int(is_list.argmax())
        raise ValueError(
            f"{votes.place(first)}: {show(votes.worker[first])} gives {show(votes.item[first])} "
            "several labels at once; read them as check-boxes with `--questions all`, "
            "or as separate votes with `--worker :none`"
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
    paths = [FILE, *filter(None, votes.table.titles[:100])]
    both = votes.take(np.array([one, other]))
    differing = [path for path in paths if len(tally(both.at(path))) > 1]
    ways = "`--keep-last` if the later answer counts, or `--worker :none` if each is a vote"
    if FILE in differing:
        ways = f"`--worker :file` if each file is an annotator, {ways}"
    raise ValueError(
        f"{votes.place(one)}: {show(votes.worker[one])} gives {show(votes.item[one])} the label "
        f"{show(votes.label[one])}, and {show(votes.label[other])} at {votes.place(other)}. The "
        f"rows differ in {listing(differing, 8)}: add to --item any that is the rest of the id. "
        f"Or pass {ways}; check-boxes need --questions 'COLUMN/*'"
    )


def _times(changed: Responses, path: str) -> Floats | None:
    """The ISO times (V,) at `path`, if all can be read and two labels never share one."""
    texts = [text.removesuffix(" UTC") for text in changed.at(path).cells()]
    try:
        times = np.array([datetime.fromisoformat(text).timestamp() for text in texts])
    except (ValueError, OverflowError):
        return None
    moments = groups(changed.pairs(), np.unique(times, return_inverse=True)[1])
    return None if varies(changed.label.codes, moments).any() else times
