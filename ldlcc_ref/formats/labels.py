"""The one type for a result, whether it is fresh, stored, or anyone's table of labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ldlcc_ref.formats.columns import Column
from ldlcc_ref.paper.checks import Floats, Ints, Mask

RESULT_COLUMNS = ("item", "label", "confidence", "raw_confidence", "votes", "status")
STATUS_WORDS = (
    "gold",
    "expert",
    "no_votes",
    "tie",
    "no_features",
    "from_features",
    "overrules_majority",
    "assumed",
    "network_disagrees",
    "corrected",
)


@dataclass(frozen=True, eq=False)
class Majority:
    """What plain counting says of N items."""

    codes: Ints  # the first of the classes with most votes; -1 without votes
    share: Floats  # of the item's votes; NaN without votes
    tie: Ints  # each item's position in `ties`
    ties: Sequence[tuple[str, ...]]  # classes that share the lead; empty where one leads alone


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Labels:
    """N items with their labels, in the order of their table.

    `items`, `labels`, `confidence`, `raw_confidence`, `votes` and `status` are public.
    """

    items: tuple[str, ...]
    classes: tuple[str, ...]
    codes: Ints  # positions in `classes`; -1 for no label
    confidence: Floats  # NaN for none
    raw_confidence: Floats
    votes: Ints  # 0 where the table does not say
    marks: Mapping[str, Mask]  # the items that each status word applies to
    columns: Mapping[str, Any]  # the whole table; ids and labels have the caller's types
    class_values: tuple[Any, ...]  # the caller's value for each of `classes`
    majority: Majority | None = None  # if the labels set out to improve on it
    withdrawn_by: str = ""  # the evidence that contradicted these confidences, if any did
    inputs: tuple[Path, ...] = ()  # files that must never be overwritten
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"Labels({len(self.items):,} items, {len(self.classes):,} classes)"

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Each item's label as text, or "" for none."""
        names = np.array([*self.classes, ""], object)
        return tuple(names[self.codes].tolist())

    @property
    def status(self) -> tuple[str, ...]:
        """Each item's status as it is written. To test for a word, use `marked`."""
        return tuple(self.columns.get("status", ["ok"] * len(self.items)))

    @property
    def has_confidence(self) -> bool:
        return not np.isnan(self.confidence).all()

    def marked(self, word: str) -> Mask:
        """The items (N,) whose status has `word`."""
        return self.marks[word]

    @property
    def doubted(self) -> Mask:
        return doubted(self.marks)


def doubted(marks: Mapping[str, Mask]) -> Mask:
    """The items (N,) whose confidence nothing supports."""
    return marks["assumed"] | marks["network_disagrees"]


def status_column(marks: Mapping[str, Mask]) -> list[str]:
    """Each item's words joined by "+", or "ok"."""
    patterns = np.zeros(len(marks["gold"]), np.int32)
    for bit, word in enumerate(STATUS_WORDS):
        patterns[marks[word]] |= 1 << bit
    texts = np.empty(1 << len(STATUS_WORDS), object)
    for pattern in np.flatnonzero(np.bincount(patterns)):
        words = [word for bit, word in enumerate(STATUS_WORDS) if pattern & (1 << bit)]
        texts[pattern] = "+".join(words) or "ok"
    return texts[patterns].tolist()


def status_marks(status: Column) -> dict[str, Mask]:
    """The inverse of `status_column`. A word that a later release added is passed over."""
    words_of = [text.split("+") for text in status.names]
    marks = {}
    for word in STATUS_WORDS:
        has_word = np.array([word in words for words in words_of], bool)
        marks[word] = has_word[status.codes]
    return marks
