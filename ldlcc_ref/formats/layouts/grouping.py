"""How the cells of one column are spread over those of another."""

import numpy as np

from ldlcc_ref.formats.columns import Column
from ldlcc_ref.paper.checks import Ints


def paired(codes: Ints, column: Column) -> Ints:
    """A number for each pair of a code and the cell beside it."""
    return codes.astype(np.int64) * len(column.names) + column.codes


def n_distinct(codes: Ints) -> int:
    return len(codes) - int(np.count_nonzero(np.diff(np.sort(codes, kind="stable")) == 0))


def varies_within(column: Column, groups: Column) -> bool:
    """Whether two rows of one group differ."""
    last = np.zeros(len(groups.names), column.codes.dtype)
    last[groups.codes] = column.codes
    return bool((last[groups.codes] != column.codes).any())


def recurs(column: Column) -> bool:
    return bool(column.counts().max(initial=0) > 1)


def is_free_text(column: Column) -> bool:
    """Whether it has too many different cells to hold classes."""
    return len(column.names) > 20 and 2 * len(column.names) > column.where(bool).sum()
