"""Results of version 1 hold the majority, and some classes, only inside the text of `tally`.

This migration is the only code that reads that text.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ldlcc_ref.formats.columns import Column
from ldlcc_ref.paper.checks import Floats, Ints

_COUNT = re.compile(r": ([0-9]{1,15})(?:, |\Z)")


@dataclass(frozen=True, eq=False)
class Tallies:
    kind: Ints  # (N,) each item's position in `leaders`
    leaders: list[tuple[str, ...]]  # the classes with most votes
    share: Floats  # (N,) theirs
    classes: list[str]


def migrate_tallies(tally: Column, votes: Ints, known: Collection[str]) -> Tallies | None:
    """What later versions write as columns; None unless every tally adds up to its `votes`.

    `known` are the classes that other columns name. They may hold what looks like a count.
    """
    awkward = sorted(filter(_COUNT.search, known), key=len, reverse=True)
    tally = tally.compact()
    entries = [_entries(text, awkward) for text in tally.names]
    totals = np.array([sum(counts.values()) for counts in entries])
    if (totals[tally.codes] != votes).any():  # a spreadsheet makes a time of "1: 3"
        return None
    leaders = []
    most = np.full(len(entries), np.nan)
    for position, counts in enumerate(entries):
        most[position] = max(counts.values(), default=np.nan)
        leaders.append(tuple(name for name, count in counts.items() if count == most[position]))
    classes = list({name: None for counts in entries for name in counts})
    return Tallies(tally.codes, leaders, most[tally.codes] / np.maximum(votes, 1), classes)


def _entries(text: str, awkward: list[str]) -> dict[str, int]:
    counts = {}
    start = 0
    while start < len(text):
        known = next((name for name in awkward if text.startswith(f"{name}: ", start)), "")
        count = _COUNT.search(text, start + len(known))
        if count is None:
            return {}
        counts[text[start : count.start()]] = int(count[1])
        start = count.end()
    return counts
