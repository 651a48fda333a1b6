"""Where one more crowd vote is worth most."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints

# Wrong labels put right by one vote, net, per unit of (1 - confidence) / votes: a rough figure
# from replays of real jobs, which benchmarks/next_votes.py checks.
GAIN = 0.25
LEAST_GAIN = 1 / 200


@dataclass(frozen=True, eq=False)
class NextVotes:
    """Items that should each get one more vote. None are listed if more votes will not help."""

    items: Ints  # (B,) item indices, the most worthwhile first
    gain: Floats  # (B,) a rough estimate of the wrong labels that the vote puts right
    worthwhile: int  # how many items would be listed without a budget


def next_votes(confidence: ArrayLike, votes: ArrayLike, budget: int) -> NextVotes:
    """Choose the items that should each get one more vote.

    A vote is worth most where a label is doubtful and rests on few votes. An item is left out if
    200 such votes should fix less than one label.

    confidence: (N,) of each label. NaN counts as one half.
    votes: (N,) how many votes each item has.
    budget: the most items to list.

    >>> next_votes([0.6, 0.6, 0.99, 0.6], [5, 2, 2, 40], budget=3).items.tolist()
    [1, 0]
    """
    budget = checks.whole_number("budget", budget, 0)
    values = checks.real_array("confidence", confidence, 1)
    doubt = 1 - checks.probabilities("confidence", np.where(np.isnan(values), 0.5, values))
    counts = checks.finite_array("votes", votes, 1)
    if len(counts) != len(doubt) or counts.min() < 0:
        raise ValueError(f"votes must hold a count of 0 or more for each of {len(doubt)} items")
    gain = GAIN * np.where(counts > 0, doubt / np.maximum(counts, 1), 1)
    worthwhile = int(np.sum(gain >= LEAST_GAIN))
    items = np.argsort(-gain, kind="stable")[: min(budget, worthwhile)]
    return NextVotes(items, gain[items], worthwhile)
