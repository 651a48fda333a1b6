"""The aggregators by name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Literal

from numpy.typing import ArrayLike

from ldlcc_ref.aggregators.crowd_layer import crowd_layer
from ldlcc_ref.aggregators.dawid_skene import dawid_skene
from ldlcc_ref.aggregators.eldp_style import eldp_style
from ldlcc_ref.aggregators.iwmv import iwmv
from ldlcc_ref.aggregators.kfnn import kfnn
from ldlcc_ref.aggregators.lagnn import lagnn
from ldlcc_ref.aggregators.majority import majority_vote
from ldlcc_ref.aggregators.mnldp import mnldp
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Progress, no_progress
from ldlcc_ref.votes import Votes

AggregatorName = Literal["mv", "iwmv", "ds", "cl", "mnldp", "lagnn", "kfnn", "eldp"]


@dataclass(frozen=True)
class Aggregator:
    title: str
    function: Callable[..., Floats]
    takes: tuple[str, ...] = ()  # which of the arguments of `aggregate` it is passed

    @property
    def needs_features(self) -> bool:
        return "X" in self.takes


AGGREGATORS: Mapping[str, Aggregator] = MappingProxyType(
    {
        "mv": Aggregator("majority vote", majority_vote),
        "iwmv": Aggregator("IWMV", iwmv),
        "ds": Aggregator("Dawid-Skene", dawid_skene, ("progress",)),
        "cl": Aggregator("Crowd Layer", crowd_layer, ("X", "seed", "progress")),
        "mnldp": Aggregator("MNLDP", mnldp, ("X", "progress")),
        "lagnn": Aggregator("LAGNN", lagnn, ("gold", "progress")),
        "kfnn": Aggregator("KFNN", kfnn, ("X", "progress")),
        "eldp": Aggregator("ELDP-style (a reconstruction)", eldp_style, ("X", "progress")),
    }
)


def aggregate(
    name: AggregatorName,
    votes: Votes,
    X: ArrayLike | None = None,
    *,
    gold: ArrayLike | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Floats:
    """The distributions P (N, Q) of a method at its defaults. It ignores what it has no use for.

    name: "mv", "iwmv", "ds", "cl", "mnldp", "lagnn", "kfnn" or "eldp".
    votes: the job.
    X: the features (N, M), not yet scaled, with a row for each of `votes.items`.
    gold: known class indices (N,), with -1 for unknown.
    seed: for a method that draws random numbers.
    progress: called as `progress(stage, done, total)` during long work.

    >>> votes = Votes.from_columns([1, 1, 1, 2, 2], list("xyzxy"), list("AABBB"))
    >>> aggregate("ds", votes).argmax(axis=1).tolist()
    [0, 1]
    """
    checks.one_of("name", name, AGGREGATORS)
    method = AGGREGATORS[name]
    arguments = {"X": X, "gold": gold, "seed": seed, "progress": progress}
    return method.function(votes, **{key: arguments[key] for key in method.takes})
