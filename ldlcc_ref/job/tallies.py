"""Each item's votes by class. Items share a few tallies, so work is done once for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ldlcc_ref.paper.checks import Ints
from ldlcc_ref.votes import Tally


@dataclass(frozen=True, eq=False)
class DistinctTallies:
    kind: Ints  # (N,) each item's position in `entries`
    entries: list[list[tuple[str, int]]]  # classes with their counts, most votes first

    def texts(self) -> list[str]:
        """Each as a person reads it, such as "cat: 2, dog: 1"."""
        return [", ".join([f"{name}: {count}" for name, count in row]) for row in self.entries]

    def ties(self) -> list[tuple[str, ...]]:
        """For each, the classes that share the lead, if several do."""
        ties = []
        for row in self.entries:
            leaders = tuple(name for name, count in row if count == row[0][1])
            ties.append(leaders if len(leaders) > 1 else ())
        return ties


def distinct_tallies(tally: Tally, classes: Sequence[str]) -> DistinctTallies:
    lengths = np.diff(tally.starts)
    base = int(tally.count.max()) + 1
    kind = np.zeros(len(lengths), np.int64)
    n_kinds = 1
    # Items are of one kind for as long as their first, second, ... entries agree.
    for rank in range(lengths.max()):
        items = np.flatnonzero(lengths > rank)
        cells = tally.starts[items] + rank
        keys = (kind[items] * len(classes) + tally.label[cells]) * base + tally.count[cells]
        distinct, inverse = np.unique(keys, return_inverse=True)
        kind[items] = n_kinds + inverse
        n_kinds += len(distinct)
    _, examples, kind = np.unique(kind, return_index=True, return_inverse=True)

    ends = np.cumsum(lengths[examples])
    cells = np.arange(ends[-1]) + np.repeat(tally.starts[examples + 1] - ends, lengths[examples])
    names = [classes[label] for label in tally.label[cells].tolist()]
    pairs = list(zip(names, tally.count[cells].tolist(), strict=True))
    return DistinctTallies(kind, [pairs[start:end] for start, end in pairwise([0, *ends.tolist()])])
