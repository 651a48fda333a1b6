"""Every argument of a job, and the checks that need no data."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from numpy.typing import DTypeLike

from ldlcc_ref.aggregators.custom import AggregatorFunction
from ldlcc_ref.aggregators.registry import AGGREGATORS, AggregatorName
from ldlcc_ref.downstream.review import checked_goal
from ldlcc_ref.features import NOMINAL_ENCODINGS, Nominal
from ldlcc_ref.formats.writing import input_paths
from ldlcc_ref.names import as_text
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.algorithm import Reading
from ldlcc_ref.paper.checks import Progress, no_progress
from ldlcc_ref.paper.training import BatchLoss

Method = Literal["ldlcc", "crossvote", "none"]
METHODS = get_args(Method)
# Groups of options: how votes are read, how LDLCC runs, and what a saved model cannot be told.
READING = "format item worker label split skip keep_last missing skip_others encoding sheet".split()
LDLCC = "k epochs batch_size reading refinement learning dtype hidden loss".split()
FITTING = "aggregator method correct nominal ordered group_workers gold random_gold answers".split()


@dataclass(eq=False)
class Options:
    """The arguments of `label_items`, which describes them. Each is a flag of `ldlcc label`."""

    votes: Any
    features: Any = None
    gold: Any = None
    _: KW_ONLY
    random_gold: bool = False
    answers: Any = None
    check_gold: Any = None
    probabilities: Any = None
    gold_column: str | None = None
    classes: Sequence[Any] | None = None

    format: str | None = None
    item: str | None = None
    worker: str | None = None
    label: str | None = None
    missing: Sequence[Any] = ()
    skip_others: bool = False
    encoding: str | None = None
    sheet: str | None = None
    split: str | None = None
    skip: Sequence[str] = ()
    keep_last: bool = False

    aggregator: AggregatorName | Literal["crossvote"] | AggregatorFunction = "crossvote"
    method: Method = "crossvote"
    correct: bool = False
    nominal: Nominal = "one-hot"
    ordered: bool = False
    group_workers: Sequence[Sequence[Any]] = ()
    exclude_workers: Sequence[Any] = ()

    k: int | None = None
    epochs: int | None = None
    batch_size: int | None = None
    reading: Reading | None = None
    refinement: bool | None = None
    learning: bool | None = None
    dtype: DTypeLike | None = None
    hidden: Sequence[int] | None = None
    loss: BatchLoss | None = None

    target_accuracy: float | None = None
    budget: int | None = None
    distribution: bool = False
    seed: int = 0
    threads: int = 1
    progress: Progress = no_progress

    def __post_init__(self) -> None:
        checked_goal(self.target_accuracy, self.budget)
        self.exclude_workers = names_of("exclude_workers", self.exclude_workers)
        self.group_workers = [names_of("group_workers", group) for group in self.group_workers]

    def given(self, names: Iterable[str]) -> dict[str, Any]:
        """The arguments among `names` that are not None."""
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    @property
    def paths(self) -> tuple[Path, ...]:
        """The files among the inputs, which no output may replace."""
        truths = self.gold, self.check_gold, self.answers
        return input_paths(self.votes, self.features, self.probabilities, *truths)

    @property
    def labels_by_crossvote(self) -> bool:
        return self.votes is not None and self.aggregator == "crossvote"

    @property
    def uses_crossvote(self) -> bool:
        return self.labels_by_crossvote or self.method == "crossvote"

    @property
    def aggregator_needs_features(self) -> bool:
        is_named = isinstance(self.aggregator, str) and self.aggregator in AGGREGATORS
        return is_named and AGGREGATORS[str(self.aggregator)].needs_features


def check_fit(options: Options) -> None:
    """Refuse, before any work, a fit that cannot be made."""
    checks.one_of("method", options.method, METHODS)
    checks.one_of("nominal", options.nominal, NOMINAL_ENCODINGS)
    if not callable(options.aggregator):
        checks.one_of("aggregator", options.aggregator, [*AGGREGATORS, "crossvote"])
    if options.method != "ldlcc" and options.given(LDLCC):
        raise ValueError(
            f"an LDLCC option was given, but the method is {options.method}; "
            "drop it, or add --method ldlcc"
        )
    if options.random_gold and options.gold is None:
        raise ValueError("--random-gold vouches for gold labels; give them with --gold")
    if options.votes is None:
        _check_without_votes(options)
    if options.features is None:
        _check_without_features(options)
    if not options.uses_crossvote:
        _check_without_crossvote(options)


def _check_without_votes(options: Options) -> None:
    if options.probabilities is None:
        raise ValueError("give either VOTES or --probabilities, or both")
    if options.method == "crossvote":
        raise ValueError(
            "--method crossvote needs votes; give them too, or pass --features and --method ldlcc"
        )
    about_votes = {
        "--aggregator": options.aggregator != "crossvote",
        "--exclude-workers": options.exclude_workers,
        "--format": options.format,
        "--worker": options.worker,
        "--label": options.label,
        "--sheet": options.sheet,
    }
    for flag, is_given in about_votes.items():
        if is_given:
            raise ValueError(f"{flag} needs votes, not --probabilities alone; drop it")


def _check_without_features(options: Options) -> None:
    needing_features = {
        f"--aggregator {options.aggregator}": options.aggregator_needs_features,
        "--method ldlcc": options.method == "ldlcc",
        "--correct": options.correct,
    }
    for flag, is_given in needing_features.items():
        if is_given:
            raise ValueError(f"{flag} needs features; give them with --features")


def _check_without_crossvote(options: Options) -> None:
    has_both = options.votes is not None and options.probabilities is not None
    if has_both or options.group_workers:
        what = "--probabilities beside votes" if has_both else "--group-workers"
        raise ValueError(f"only cross-vote can use {what}; add --method crossvote")


def names_of(argument: str, values: Iterable[Any]) -> list[str]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"{argument} has {values!r} where a list belongs; put it in brackets")
    return list(map(as_text, values))


def flag_of(argument: str) -> str:
    """The flag that an argument of `label_items` is on the command line."""
    switches_off = argument in ("refinement", "learning")
    return ("--no-" if switches_off else "--") + argument.replace("_", "-")
