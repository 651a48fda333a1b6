"""A worker who gives an item two labels: which one counts, or why that cannot be told."""

import numpy as np

from ldlcc_ref.formats.layouts import Word
from ldlcc_ref.formats.responses import Responses, groups, uses_of, varies
from ldlcc_ref.messages import listing, show
from ldlcc_ref.paper.checks import Floats, Ints


def are_many(pairs: Ints) -> bool:
    """Whether second answers are too common to be corrections: over 1 in 50, and at least 5."""
    n_second = len(pairs) - len(np.unique(pairs))
    return n_second >= 5 and n_second > len(pairs) / 50


def later_last(votes: Responses, keep_last: bool) -> Responses:
    """The votes in an order in which the answer that counts is each worker's last."""
    lists = votes.take(varies(votes.label.codes, votes.submissions()))
    if len(lists):
        raise ValueError(
            f"{lists.place()}: {show(lists.worker[0])} gives {show(lists.item[0])} several labels "
            "at once; read them as check-boxes with `--questions all`, or as separate votes with "
            "`--worker :none`"
        )
    pairs = votes.pairs()
    is_changed = varies(votes.label.codes, pairs)
    changed = votes.take(is_changed)
    if keep_last or not are_many(pairs):
        for path in votes.layout.times:
            times = _times(changed, path)
            if times is not None:
                order = np.flatnonzero(is_changed)[np.argsort(times, kind="stable")]
                return votes.take(np.concatenate([np.flatnonzero(~is_changed), order]))
    if keep_last:
        return votes.take(np.argsort(votes.rows(), kind="stable"))
    raise _two_labels(changed)


def _times(changed: Responses, path: str) -> Floats | None:
    """The times (V,) at `path`, if all can be read and two labels never share one."""
    try:
        times = np.array(list(map(changed.layout.seconds, changed.at(path).cells())))
    except (ValueError, OverflowError):
        return None
    moments = groups(changed.pairs(), np.unique(times, return_inverse=True)[1])
    return None if varies(changed.label.codes, moments).any() else times


def _two_labels(changed: Responses) -> ValueError:
    """The error that shows two rows of one worker on one item, and where they differ."""
    pairs, labels = changed.pairs(), changed.label.codes
    other = np.argmax((pairs == pairs[0]) & (labels != labels[0]))
    both = changed.take(np.array([0, other]))
    paths = [Word.FILE, *filter(None, both.table.titles[:100])]
    differing = [path for path in paths if len(uses_of(both.at(path))) > 1]
    by_file = "`--worker :file` if each file is an annotator, " if Word.FILE in differing else ""
    return ValueError(
        f"{both.place(0)}: {show(both.worker[0])} gives {show(both.item[0])} the label "
        f"{show(both.label[0])}, and {show(both.label[1])} at {both.place(1)}. The rows differ in "
        f"{listing(differing, 8)}: add to --item any that is the rest of the id. Or pass {by_file}"
        "`--keep-last` if the later answer counts, or `--worker :none` if each is a vote; "
        "check-boxes need --questions 'COLUMN/*'"
    )
