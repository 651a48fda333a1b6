"""A delivery's figures as rows of text, for the terminal and the page alike."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ldlcc_ref.paper.checks import Floats

Interval = list[float] | None  # low, estimate, high

CLASS_HEADER = ("class", "count", "share", "precision", "recall")
JUDGE_HEADER = ("", "checked", "accuracy")


def interval(figures: Floats) -> Interval:
    """An interval as a plain value for JSON, which has no NaN."""
    return None if np.isnan(figures).any() else figures.tolist()


def by_question(figures: Mapping[str, Any]) -> Mapping[str, Mapping[str, Any]]:
    """The figures of each question. That of a plain result is called ""."""
    return figures.get("questions", {"": figures})


def class_rows(figures: Mapping[str, Any]) -> list[tuple[str, ...]]:
    """A row of intervals for each class. An estimate may rest on a few items, so none is shown."""
    rows = []
    for name, of_class in figures["classes"].items():
        low, _, high = of_class["count"]
        count = _range(f"{math.floor(low):,}", f"{math.ceil(high):,}")
        share = [value / figures["items"] for value in of_class["count"]]
        shares = map(_percentages, (share, of_class["precision"], of_class["recall"]))
        rows.append((name, count, *shares))
    return rows


def judge_rows(judges: Mapping[str, Any], names: Mapping[str, str]) -> list[tuple[str, ...]]:
    """Rows for our labels, the majority, and the workers in `names`, under the names given."""
    rows: list[tuple[str, ...]] = [("our labels, uncorrected", "", _percentages(judges["labels"]))]
    if not _is_alone(judges):
        rows.append(("the majority", "", _percentages(judges["majority"])))
    for worker, name in names.items():
        score = judges["workers"][worker]
        rows.append((name, f"{score['checked']:,}", _percentages(score["accuracy"])))
    return rows


def judges_verdict(judges: Mapping[str, Any], names: Mapping[str, str]) -> str:
    """A sentence that says which of the workers in `names` beat the panel."""
    if _is_alone(judges):
        return "These votes are one worker's, so there is no panel to beat."
    winners = [name for worker, name in names.items() if judges["workers"][worker]["beats_panel"]]
    if not winners:
        return "No single worker is shown to beat the panel."
    verb = "is" if len(winners) == 1 else "are each"
    return (
        f"{', '.join(winners)} {verb} shown to beat the panel: right more often than both the "
        "majority and our labels, on the same items."
    )


def _is_alone(judges: Mapping[str, Any]) -> bool:
    return bool(len(judges["workers"]) + judges["unchecked"] == 1)


def _percentages(shares: Interval) -> str:
    """The ends, rounded outwards."""
    if shares is None:
        return "-"
    low = math.floor(1000 * shares[0] + 1e-6)
    high = math.ceil(1000 * shares[2] - 1e-6)
    return _range(f"{low / 10:.1f}%", f"{high / 10:.1f}%")


def _range(low: str, high: str) -> str:
    return low if low == high else f"{low} to {high}"
