"""The one type for a result, whether it is fresh, stored, or anyone's table of labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ldlcc_ref.paper.checks import Floats, Ints, Mask

RESULT_COLUMNS = ("item", "label", "confidence", "raw_confidence", "votes", "status")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Labels:
    """N items with their labels, in the order of their table.

    `items`, `labels`, `confidence`, `raw_confidence`, `votes`, `status` and `columns` are public.
    """

    items: tuple[str, ...]
    class_names: tuple[str, ...]
    classes: Sequence[Any]  # the caller's own value for each of `class_names`
    codes: Ints  # (N,) positions in `class_names`; -1 for no label
    confidence: Floats  # (N,) NaN for none
    table: Mapping[str, Any] = field(default_factory=dict)  # what the labels were read from
    withdrawn_by: str = ""  # what a stored result or model says contradicted its confidences
    inputs: tuple[Path, ...] = ()  # files that must never be overwritten

    def __repr__(self) -> str:
        return f"Labels({len(self.items):,} items, {len(self.classes):,} classes)"

    @cached_property
    def columns(self) -> dict[str, Any]:
        """The whole table: lists, or arrays for numbers. Ids and labels have the caller's types."""
        return dict(self.table)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Each item's label as text, or "" for none."""
        names = np.array([*self.class_names, ""], object)
        return tuple(names[self.codes].tolist())

    @cached_property
    def status(self) -> tuple[str, ...]:
        """Each item's status: "ok", or words joined by "+". To test for a word, use `marked`."""
        return tuple(self.columns.get("status", ["ok"] * len(self.items)))

    @property
    def raw_confidence(self) -> Floats:
        """Each label's confidence (N,) before calibration; NaN where the table does not say."""
        return self.columns.get("raw_confidence", np.full(len(self.items), np.nan))

    @property
    def votes(self) -> Ints:
        """Each item's number of votes (N,); 0 where the table does not say."""
        return self.columns.get("votes", np.zeros(len(self.items), int))

    @property
    def has_confidence(self) -> bool:
        return not np.isnan(self.confidence).all()

    @property
    def doubted(self) -> Mask:
        """The items (N,) whose confidence nothing supports."""
        return self.marked("assumed", "network_disagrees")

    @property
    def is_supported(self) -> bool:
        """Whether any label has a confidence that something supports."""
        return not np.all(self.doubted | np.isnan(self.confidence))

    def marked(self, *words: str) -> Mask:
        """The items (N,) whose status has any of `words`."""
        matching = {text for text in set(self.status) if set(words) & set(text.split("+"))}
        if not matching:
            return np.zeros(len(self.items), bool)
        return np.fromiter(map(matching.__contains__, self.status), bool, len(self.items))
