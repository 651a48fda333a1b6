"""The job as one call."""

from collections.abc import Sequence
from typing import Any

from ldlcc_ref.features import Nominal
from ldlcc_ref.job.inputs import read_job
from ldlcc_ref.job.result import LabelResult
from ldlcc_ref.job.run import run_job
from ldlcc_ref.job.settings import Labeller, Method, Settings, Sources, names_of, naming_arguments
from ldlcc_ref.paper.algorithm import Reading
from ldlcc_ref.paper.checks import Progress, no_progress


def label_items(
    votes: Any,
    features: Any = None,
    gold: Any = None,
    *,
    check_gold: Any = None,
    probabilities: Any = None,
    item: str | None = None,
    worker: str | None = None,
    label: str | None = None,
    gold_column: str | None = None,
    classes: Sequence[Any] | None = None,
    missing: Sequence[Any] = (),
    format: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    aggregator: Labeller = "crossvote",
    method: Method = "crossvote",
    correct: bool = False,
    nominal: Nominal = "one-hot",
    ordered: bool = False,
    group_workers: Sequence[Sequence[Any]] = (),
    exclude_workers: Sequence[Any] = (),
    k: int | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    reading: Reading | None = None,
    refinement: bool | None = None,
    learning: bool | None = None,
    target_accuracy: float | None = None,
    budget: int | None = None,
    distribution: bool = False,
    seed: int = 0,
    threads: int = 1,
    progress: Progress = no_progress,
) -> LabelResult:
    """A label and a confidence for each item: `ldlcc label`, with its flags as arguments.

    `votes` is a pandas, polars or Arrow table or a mapping of columns, with a row for each vote or
    a column for each worker. It can also be a tuple (items, workers, labels), `Votes` or a path.
    `features`, `gold`, `check_gold` and `probabilities` are joined to it by item id. Each is a
    table with an item column or index, a mapping from ids, or a path.

    `aggregator` decides the labels, and `method` their confidence. The paper's job is
    `aggregator="mv", method="ldlcc"`.

    >>> votes = {"task": [1, 1, 1, 2, 2], "worker": [*"abcab"], "label": [0, 0, 1, 1, 1]}
    >>> result = label_items(votes)
    >>> result.columns["item"], result.columns["label"], result.columns["tally"]
    ([1, 2], [0, 1], ['0: 2, 1: 1', '1: 2'])
    """
    ldlcc = {"k": k, "epochs": epochs, "batch_size": batch_size, "reading": reading}
    ldlcc |= {"refinement": refinement, "learning": learning}
    with naming_arguments():
        sources = Sources(
            votes=votes,
            features=features,
            gold=gold,
            check_gold=check_gold,
            probabilities=probabilities,
            format=format,
            item=item,
            worker=worker,
            label=label,
            gold_column=gold_column,
            classes=classes,
            missing=missing,
            encoding=encoding,
            sheet=sheet,
        )
        settings = Settings(
            aggregator=None if votes is None and aggregator == "crossvote" else aggregator,
            method=method,
            ldlcc={name: value for name, value in ldlcc.items() if value is not None},
            correct=correct,
            nominal=nominal,
            ordered=ordered,
            group_workers=[names_of("group_workers", group) for group in group_workers],
            exclude_workers=names_of("exclude_workers", exclude_workers),
            target_accuracy=target_accuracy,
            budget=budget,
            distribution=distribution,
            seed=seed,
            threads=threads,
        )
        settings.check(sources)
        return run_job(read_job(sources, settings), settings, progress)
