"""What a job reads, and how it is run. Messages name options as flags."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from typing import Any, Literal, get_args

from ldlcc_ref.aggregators.registry import AGGREGATORS, AggregatorName
from ldlcc_ref.downstream.review import checked_goal
from ldlcc_ref.errors import InputError
from ldlcc_ref.features import NOMINAL_ENCODINGS, Nominal
from ldlcc_ref.formats import VOTE_FORMATS
from ldlcc_ref.names import as_text
from ldlcc_ref.paper import checks

Method = Literal["ldlcc", "crossvote", "none"]
Labeller = AggregatorName | Literal["crossvote"]
METHODS = get_args(Method)
LDLCC_OPTIONS = ("k", "epochs", "batch_size", "reading", "refinement", "learning")


@dataclass(frozen=True, eq=False, kw_only=True)
class Sources:
    """Each of the first five is a path or an object in memory. The rest say how to read them."""

    votes: Any = None
    features: Any = None
    gold: Any = None
    check_gold: Any = None
    probabilities: Any = None
    format: str | None = None
    item: str | None = None
    worker: str | None = None
    label: str | None = None
    gold_column: str | None = None
    classes: Sequence[Any] | None = None
    missing: Sequence[Any] = ()
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        names_of("missing", self.missing)
        names_of("classes", () if self.classes is None else self.classes)


@dataclass(frozen=True, kw_only=True)
class Settings:
    aggregator: Labeller | None  # None where probabilities stand in for votes
    method: Method
    ldlcc: Mapping[str, Any] = field(default_factory=dict)  # those of LDLCC_OPTIONS that were given
    correct: bool = False
    nominal: Nominal = "one-hot"
    ordered: bool = False
    group_workers: Sequence[Sequence[str]] = ()
    exclude_workers: Sequence[str] = ()
    target_accuracy: float | None = None
    budget: int | None = None
    distribution: bool = False  # whether the columns include p_CLASS
    seed: int = 0
    threads: int = 1

    def __post_init__(self) -> None:
        checks.one_of("method", self.method, METHODS)
        checks.one_of("nominal", self.nominal, NOMINAL_ENCODINGS)
        if self.aggregator is not None:
            checks.one_of("aggregator", self.aggregator, [*AGGREGATORS, "crossvote"])
        checked_goal(self.target_accuracy, self.budget)
        if self.method != "ldlcc" and self.ldlcc:
            raise ValueError(
                f"an LDLCC option was given, but the method is {self.method}; "
                "drop it, or add --method ldlcc"
            )

    @property
    def uses_crossvote(self) -> bool:
        return "crossvote" in (self.aggregator, self.method)

    def check(self, sources: Sources) -> None:
        """Refuse, before any work, what cannot be done with these sources."""
        if sources.votes is None and sources.probabilities is None:
            raise ValueError("give either VOTES or --probabilities, or both")
        if sources.votes is None and self.method == "crossvote":
            raise ValueError(
                "--method crossvote needs votes, not --probabilities alone; "
                "give the votes too, or pass --method ldlcc and features"
            )
        if sources.votes is None and (self.aggregator or self.exclude_workers):
            flag = "--aggregator" if self.aggregator else "--exclude-workers"
            raise ValueError(f"{flag} needs votes, not --probabilities alone")
        aggregator = AGGREGATORS.get(self.aggregator or "")
        needs_features = {
            f"--aggregator {self.aggregator}": aggregator and aggregator.needs_features,
            "--method ldlcc": self.method == "ldlcc",
            "--correct": self.correct,
        }
        for flag, needs in needs_features.items():
            if needs and sources.features is None:
                raise ValueError(f"{flag} needs features; give them with --features")
        both = sources.votes is not None and sources.probabilities is not None
        if (both or self.group_workers) and not self.uses_crossvote:
            what = "--probabilities beside votes" if both else "--group-workers"
            raise ValueError(f"only cross-vote can use {what}; add --method crossvote")


def is_path(source: Any) -> bool:
    """Whether a source is a path, or a list of them."""
    several = isinstance(source, list | tuple) and source
    return isinstance(source[0] if several else source, str | os.PathLike)


def names_of(argument: str, values: Iterable[Any]) -> list[str]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"{argument} has {values!r} where a list belongs; put it in brackets")
    return list(map(as_text, values))


@contextmanager
def naming_arguments() -> Iterator[None]:
    """Respell the flags in an error as the Python arguments that they stand for."""
    arguments = {option.name for kind in (Sources, Settings) for option in fields(kind)}

    def respelled(flag: re.Match[str]) -> str:
        name, value = flag[1].replace("-", "_"), f'"{flag[2].strip()}"' if flag[2] else ""
        return f"{name}={value}" if name in arguments else flag[0]

    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        values = "|".join(map(re.escape, (*METHODS, *AGGREGATORS, *VOTE_FORMATS)))
        error.args = (re.sub(rf"--([a-z-]+)( (?:{values})(?![\w-]))?", respelled, str(error)),)
        raise
