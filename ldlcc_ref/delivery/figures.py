"""A delivery's figures as rows of text, for the terminal and the page alike."""

import math
from collections.abc import Mapping
from typing import Any

Interval = list[float] | None  # low, estimate, high

CLASS_HEADER = ("class", "count", "share", "precision", "recall")
JUDGE_HEADER = ("", "checked", "accuracy")
_TOO_WIDE = 750  # thousandths; the estimate in such an interval rests on two answers at most


def by_question(figures: Mapping[str, Any]) -> Mapping[str, Mapping[str, Any]]:
    """The figures of each question. That of a plain result is called ""."""
    return figures.get("questions", {"": figures})


def class_rows(figures: Mapping[str, Any]) -> list[tuple[str, ...]]:
    rows = []
    for name, of_class in figures["classes"].items():
        low, estimate, high = of_class["count"]
        count = f"{estimate:,.0f} ({math.floor(low):,} to {math.ceil(high):,})"
        share = [value / figures["items"] for value in of_class["count"]]
        shares = map(_percentages, (share, of_class["precision"], of_class["recall"]))
        rows.append((name, count, *shares))
    return rows


def judge_rows(judges: Mapping[str, Any], names: Mapping[str, str]) -> list[tuple[str, ...]]:
    """The panel, and then the workers in `names`, each under the name given there."""
    rows: list[tuple[str, ...]] = [
        ("our labels, uncorrected", "", _percentages(judges["labels"])),
    ]
    if not _is_alone(judges):
        rows.append(("the majority", "", _percentages(judges["majority"])))
    for worker, name in names.items():
        score = judges["workers"][worker]
        rows.append((name, f"{score['checked']:,}", _percentages(score["accuracy"])))
    return rows


def judges_verdict(judges: Mapping[str, Any], names: Mapping[str, str]) -> str:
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


def _percentages(interval: Interval) -> str:
    """The ends are rounded outwards."""
    if interval is None:
        return "-"
    low, estimate, high = (1000 * share for share in interval)
    low, high = math.floor(low + 1e-6), math.ceil(high - 1e-6)
    value = "unknown" if high - low > _TOO_WIDE else f"{round(estimate) / 10:.1f}%"
    return f"{value} ({low / 10:.1f} to {high / 10:.1f})"
