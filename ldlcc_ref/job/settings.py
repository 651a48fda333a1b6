"""What a job reads, and how it is run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, get_args

from ldlcc_ref.aggregators.custom import AggregatorFunction
from ldlcc_ref.aggregators.registry import AGGREGATORS, AggregatorName
from ldlcc_ref.downstream.review import checked_goal
from ldlcc_ref.errors import InputError, Message, Option
from ldlcc_ref.features import NOMINAL_ENCODINGS, Nominal
from ldlcc_ref.formats.answers import open_sheets
from ldlcc_ref.formats.writing import input_paths
from ldlcc_ref.names import as_text
from ldlcc_ref.paper import checks

Method = Literal["ldlcc", "crossvote", "none"]
Labeller = AggregatorName | Literal["crossvote"] | AggregatorFunction
METHODS = get_args(Method)
LDLCC_OPTIONS = (
    "k",
    "epochs",
    "batch_size",
    "reading",
    "refinement",
    "learning",
    "dtype",
    "hidden",
    "loss",
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Sources:
    """Each of the first six is a path or an object in memory. The rest say how to read them."""

    votes: Any = None
    features: Any = None
    gold: Any = None
    check_gold: Any = None
    probabilities: Any = None
    answers: Any = None
    questions: str | Sequence[str] | None = None
    format: str | None = None
    item: str | None = None
    worker: str | None = None
    label: str | None = None
    gold_column: str | None = None
    classes: Sequence[Any] | None = None
    missing: Sequence[Any] = ()
    skip_others: bool = False
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        names_of("missing", self.missing)
        if self.classes is not None:
            names_of("classes", self.classes)

    @property
    def paths(self) -> tuple[Path, ...]:
        """The files among the sources, which no output may replace."""
        labels = self.gold, self.check_gold, self.answers
        return input_paths(self.votes, self.features, self.probabilities, *labels)

    @cached_property
    def sheets(self) -> Any:
        """The answers, opened once for all questions."""
        return open_sheets(self.answers, self.encoding)


@dataclass(frozen=True, kw_only=True)
class Settings:
    aggregator: Labeller | None  # None where probabilities stand in for votes
    method: Method
    ldlcc: Mapping[str, Any] = field(default_factory=dict)  # those of LDLCC_OPTIONS that were given
    correct: bool = False
    nominal: Nominal = "one-hot"
    ordered: bool = False
    random_gold: bool = False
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
        checked_goal(self.target_accuracy, self.budget)
        if self.method != "ldlcc" and self.ldlcc:
            raise InputError(
                f"an LDLCC option was given, but the method is {self.method}; drop it, or add ",
                Option("method", "ldlcc"),
            )

    @property
    def uses_crossvote(self) -> bool:
        return "crossvote" in (self.aggregator, self.method)

    def check(self, sources: Sources) -> None:
        """Refuse, before any work, a fit that cannot be made from these sources."""
        if self.aggregator is not None and not callable(self.aggregator):
            checks.one_of("aggregator", self.aggregator, [*AGGREGATORS, "crossvote"])
        if sources.votes is None:
            self._check_without_votes(sources)
        if sources.features is None:
            self._check_without_features()
        if not self.uses_crossvote:
            self._check_without_crossvote(sources)
        if self.random_gold and sources.gold is None:
            raise InputError(
                Option("random_gold"), " vouches for gold labels; give them with ", Option("gold")
            )

    def _check_without_votes(self, sources: Sources) -> None:
        if sources.probabilities is None:
            raise InputError("give either VOTES or ", Option("probabilities"), ", or both")
        if self.method == "crossvote":
            raise InputError(
                needs_votes(Option("method", "crossvote")),
                "; give the votes too, or pass features and ",
                Option("method", "ldlcc"),
            )
        if self.aggregator is not None:
            raise InputError(needs_votes(Option("aggregator")))
        if self.exclude_workers:
            raise InputError(needs_votes(Option("exclude_workers")))
        if sources.questions is not None:
            raise InputError(needs_votes(Option("questions")))

    def _check_without_features(self) -> None:
        if self.aggregator_needs_features:
            option = Option("aggregator", self.aggregator)
        elif self.method == "ldlcc":
            option = Option("method", "ldlcc")
        elif self.correct:
            option = Option("correct", True)
        else:
            return
        raise InputError(option, " needs features; give them with ", Option("features"))

    def _check_without_crossvote(self, sources: Sources) -> None:
        if sources.votes is not None and sources.probabilities is not None:
            what = Message(Option("probabilities"), " beside votes")
        elif self.group_workers:
            what = Message(Option("group_workers"))
        else:
            return
        raise InputError("only cross-vote can use ", what, "; add ", Option("method", "crossvote"))

    @property
    def aggregator_needs_features(self) -> bool:
        if not isinstance(self.aggregator, str) or self.aggregator not in AGGREGATORS:
            return False
        return AGGREGATORS[self.aggregator].needs_features


def needs_votes(option: Option) -> Message:
    return Message(option, " needs votes, not ", Option("probabilities"), " alone")


def names_of(argument: str, values: Iterable[Any]) -> list[str]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"{argument} has {values!r} where a list belongs; put it in brackets")
    return list(map(as_text, values))
