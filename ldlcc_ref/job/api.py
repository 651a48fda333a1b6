"""The job as one call."""

from collections.abc import Sequence
from dataclasses import fields
from inspect import signature
from typing import Any

from numpy.typing import DTypeLike

from ldlcc_ref.features import Nominal
from ldlcc_ref.job.inputs import read_job, read_jobs
from ldlcc_ref.job.result import LabelResult, QuestionsResult
from ldlcc_ref.job.run import run_job, run_jobs
from ldlcc_ref.job.settings import LDLCC_OPTIONS, Labeller, Method, Settings, Sources, names_of
from ldlcc_ref.paper.algorithm import Reading
from ldlcc_ref.paper.checks import Progress, no_progress
from ldlcc_ref.paper.training import BatchLoss


def label_items(
    votes: Any,
    features: Any = None,
    gold: Any = None,
    *,
    random_gold: bool = False,
    answers: Any = None,
    check_gold: Any = None,
    probabilities: Any = None,
    item: str | None = None,
    worker: str | None = None,
    label: str | None = None,
    gold_column: str | None = None,
    classes: Sequence[Any] | None = None,
    missing: Sequence[Any] = (),
    skip_others: bool = False,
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
    dtype: DTypeLike | None = None,
    hidden: Sequence[int] | None = None,
    loss: BatchLoss | None = None,
    target_accuracy: float | None = None,
    budget: int | None = None,
    distribution: bool = False,
    seed: int = 0,
    threads: int = 1,
    progress: Progress = no_progress,
) -> LabelResult:
    """A label and a confidence for each item: `ldlcc label`, with its flags as arguments.

    The paper's job is `aggregator="mv", method="ldlcc"`. A table is a path, a pandas, polars or
    Arrow frame, or a dict of columns. Tables are joined by item id.

    votes: a table with a row for each vote or a column for each worker, a tuple (items, workers,
        labels), or `Votes`. It may be None if `probabilities` are given.
    features: a table that describes the items, or a dict from ids to vectors.
    gold: true labels, as a table or a dict from ids. They are kept, and never scored.
    random_gold: vouches that `gold` is a random sample, so that cross-vote learns all it can.
    answers: a list of the sheets that an expert returned. Each answer settles its own item, and
        those of the rows that were drawn at random also teach cross-vote.
    check_gold: true labels to score against. They are never learned from.
    probabilities: a model's, as a table with a column for each class.
    item: the column of item ids in `votes`, if its name is not a usual one.
    worker: the column of workers, or ":none".
    label: the column of answers.
    gold_column: the column of true labels in `gold` and `check_gold`.
    classes: the classes, in the order that breaks ties. The default is their natural order.
    missing: answers that mean no answer.
    skip_others: whether an answer outside `classes` is no vote. Otherwise it is refused.
    format: the layout of `votes`, if it is not recognised.
    encoding: of the text files, such as "cp1251".
    sheet: the workbook's sheet that holds the votes.
    aggregator: what decides the labels: "crossvote", a name such as "mv" or "ds", or your own
        function from `Votes` to distributions (N, Q).
    method: what decides the confidence: "crossvote", "ldlcc", or "none" for the aggregator's own.
    correct: whether to relabel doubtful items by CLNC-style correction, a reconstruction.
    nominal: how a column of categories becomes numbers: "one-hot" or "codes".
    ordered: whether the classes are grades, in numeric order or in that of `classes`.
    group_workers: lists of workers whom cross-vote counts as one.
    exclude_workers: workers whose votes are left out.
    k: LDLCC's number of neighbours. For it and the next eight, None is the default of `calibrate`.
    epochs: passes of training.
    batch_size: items in each step of Adam.
    reading: how Eq. 14 treats the network's outputs.
    refinement: False gives the paper's LDLCC-1.
    learning: False gives its LDLCC-2.
    dtype: the precision of training, "float32" or "float64".
    hidden: the widths of the hidden layers.
    loss: a function (outputs, targets) -> (loss, its gradient), in place of Eq. 10.
    target_accuracy: of the accepted labels. The default is 0.95.
    budget: how many items can be reviewed, in place of a target.
    distribution: whether `columns` has a column p_CLASS for each class.
    seed: one seed gives one result on one machine.
    threads: how many to use. It does not change the result.
    progress: called with (stage, done, total) during long work.

    >>> votes = {"task": [1, 1, 1, 2, 2], "worker": [*"abcab"], "label": [0, 0, 1, 1, 1]}
    >>> result = label_items(votes)
    >>> result.columns["item"], result.columns["label"], result.columns["tally"]
    ([1, 2], [0, 1], ['0: 2, 1: 1', '1: 2'])
    """
    sources, settings = _sources_and_settings(locals())
    return run_job(read_job(sources, settings), sources, settings, progress)


def label_questions(
    votes: Any,
    features: Any = None,
    gold: Any = None,
    *,
    questions: str | Sequence[str] = "all",
    **options: Any,
) -> QuestionsResult:
    """`label_items` for each question of a job, and for each check-box as "yes" or "no".

    Nothing is pooled: each question gets the result that its own votes would get alone.

    votes: a table whose questions are named in a column, have a column each, or are ticked.
    features: as for `label_items`. They serve every question.
    gold: true labels, with a column `question` or a column for each question.
    questions: "all", or a list of names. A check-box is "GROUP/BOX", and "GROUP" is all of them.
    options: any other argument of `label_items`. A `budget` is that of each question.

    >>> votes = {"item": [1, 1], "worker": ["a", "b"], "tags": [["red", "big"], ["red"]]}
    >>> result = label_questions(votes)
    >>> list(result), result["tags/red"].columns["label"]
    (['tags/big', 'tags/red'], ['yes'])
    """
    call = signature(label_items).bind(votes, features, gold, **options)
    call.apply_defaults()
    sources, settings = _sources_and_settings(call.arguments | {"questions": questions})
    return run_jobs(read_jobs(sources, settings), sources, settings, call.arguments["progress"])


def _sources_and_settings(arguments: dict[str, Any]) -> tuple[Sources, Settings]:
    """Each argument of `label_items` is the field of that name."""
    given: dict[str, Any] = {f.name: arguments.get(f.name) for f in fields(Sources)}
    sources = Sources(**given)
    given = {f.name: arguments.get(f.name) for f in fields(Settings)}
    given["ldlcc"] = {
        name: arguments[name] for name in LDLCC_OPTIONS if arguments[name] is not None
    }
    given["group_workers"] = [names_of("group_workers", g) for g in arguments["group_workers"]]
    given["exclude_workers"] = names_of("exclude_workers", arguments["exclude_workers"])
    if sources.votes is None and arguments["aggregator"] == "crossvote":
        given["aggregator"] = None
    settings = Settings(**given)
    settings.check(sources)
    return sources, settings
