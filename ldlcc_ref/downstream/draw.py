"""What every kind of audit starts from, and what it concludes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints, Mask

DEFAULT_RISK = 0.05


@dataclass(frozen=True, eq=False)
class Lineup:
    """N labels, frozen before the draw. Only an audit's cost rests on `order` and `doubt`."""

    labels: Ints  # (N,) class indices, -1 for none
    order: Ints  # (N,) item indices, most trusted first
    doubt: Floats  # (N,) along `order`: the estimated chance of an error
    settled: Mask  # (N,) the label is an earlier answer of the expert, so it is never drawn

    def among(self, chosen: Mask | bool = True) -> tuple[Ints, Floats]:
        """The chosen items that are not settled, most trusted first, and their doubts."""
        kept = (chosen & ~self.settled)[self.order]
        return self.order[kept], self.doubt[kept]


@dataclass(frozen=True, eq=False)
class Draw:
    """Pools that share out the unsettled items. Each pool has a uniform sample of its own."""

    pools: tuple[Ints, ...]  # item indices, most trusted first
    sampled: Mask  # (N,) the samples together; of a ladder, the largest look that is complete


class Forecast(NamedTuple):
    """An estimate of the answers that are still to be given, as a range and its middle."""

    low: int
    middle: int
    high: int

    @staticmethod
    def exactly(count: int) -> "Forecast":
        return Forecast(count, count, count)


@dataclass(frozen=True, eq=False)
class Verdict:
    """What the answers so far show about the labels, once each answer has replaced ours."""

    shown: bool  # whether the target is; for a budget, whether every row has come back
    most_wrong: int  # at the plan's risk, no more labels than this differ from the expert's
    to_answer: Ints  # item indices to ask for next, in the sheet's order; empty once shown
    is_review: bool  # whether those were chosen for being doubtful, and not drawn at random
    draw: Draw
    forecast: Forecast  # it includes `to_answer`
    recall: float | None = None  # lower bounds for the class of an audit that has such a target
    precision: float | None = None


def draw_from(pools: list[Ints], sizes: list[int], shuffle: Ints) -> Draw:
    """Sample each pool by taking those of its items that come first in `shuffle` (N,)."""
    sampled = np.zeros(len(shuffle), bool)
    for pool, size in zip(pools, sizes, strict=True):
        sampled[shuffled(pool, shuffle)[:size]] = True
    return Draw(tuple(pools), sampled)


def shuffled(items: Ints, shuffle: Ints) -> Ints:
    """The items in the order that `shuffle` (N,) gives them."""
    chosen = np.zeros(len(shuffle), bool)
    chosen[items] = True
    return shuffle[chosen[shuffle]]


def mixed(groups: list[Ints], shuffle: Ints) -> Ints:
    """The groups' items in one random order, so that a row's place does not betray its group.

    A small sample lies at the head of `shuffle` (N,), so each group is stretched to one length.
    """
    rank = np.empty(len(shuffle))
    rank[shuffle] = np.arange(1, len(shuffle) + 1)
    places = [rank[group] / (rank[group].max(initial=0) + 1) for group in groups]
    return np.concatenate(groups)[np.argsort(np.concatenate(places), kind="stable")]


def other_odds(doubt: Floats, factors: tuple[float, ...] = (1 / 3, 1, 3)) -> list[Floats]:
    """The doubts with their odds times each factor. Their level is often off, so plans try all."""
    return [doubt * factor / (1 - doubt + doubt * factor) for factor in factors]


def checked_risk(risk: float) -> float:
    risk = checks.positive_number("--risk", risk)
    if risk >= 0.5:
        raise ValueError(f"--risk must be below 0.5 (0.05 gives 95% confidence), not {risk:g}")
    return risk


def checked_target(flag: str, target: float) -> float:
    target = checks.positive_number(flag, target)
    if target > 1:
        raise ValueError(f"{flag} must be at most 1 (0.95 means 95%), not {target:g}")
    return target
