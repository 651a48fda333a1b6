"""What an aggregator checks before it starts work."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.votes import JOINS_BY_ID, Votes, in_item_order, require_votes


def required_features(method: str, votes: Votes, X: ArrayLike | None) -> Floats:
    """Finite features (N, M), one row for each item of `votes`."""
    require_votes(votes)
    if X is None:
        raise ValueError(f"{method} needs features (X); without them, use mv, iwmv, ds or lagnn")
    return checks.feature_matrix(in_item_order("X", X, votes.items), votes.n_items)


def gold_indices(votes: Votes, gold: ArrayLike | None) -> Ints:
    """A class index for each item of `votes` (N,), or -1 where there is no gold."""
    if gold is None:
        return np.full(votes.n_items, -1)
    if _has_names(gold):
        raise ValueError(
            "gold must hold one class index for each item, not names; "
            f"votes.classes.index(name) gives one. {JOINS_BY_ID}"
        )
    gold = in_item_order("gold", gold, votes.items)
    return checks.class_indices("gold", gold, votes.n_items, votes.n_classes, allow_unknown=True)


def _has_names(gold: ArrayLike) -> bool:
    if isinstance(gold, np.ndarray) and gold.dtype.kind in "iuf":
        return False
    cells = np.array(gold, object).flat
    return isinstance(gold, Mapping) or any(isinstance(cell, str) for cell in cells)


def within_limit(method: str, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise ValueError(
            f"{method} is limited to {limit:,} {unit}, but this job has {size:,}; "
            "use mv, iwmv or mnldp, which have no such limit"
        )
