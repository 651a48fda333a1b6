"""The job as one call."""

from collections.abc import Callable, Sequence
from inspect import signature
from typing import Any, ParamSpec

from ldlcc_ref.formats.writing import PathLike
from ldlcc_ref.job.fit import fit
from ldlcc_ref.job.inputs import Job, about, read_jobs
from ldlcc_ref.job.model_file import read_model
from ldlcc_ref.job.options import Options, check_fit
from ldlcc_ref.job.result import LabelResult, Model, QuestionsResult
from ldlcc_ref.job.truth import with_truth
from ldlcc_ref.messages import listing
from ldlcc_ref.names import NUMBER

Arguments = ParamSpec("Arguments")


def _with_the_arguments_of(
    options: Callable[Arguments, Options],
) -> Callable[[Any], Callable[Arguments, LabelResult]]:
    """So that `help` and type checkers see the arguments, which are listed only in `Options`."""

    def decorate(function: Any) -> Any:
        function.__signature__ = signature(options).replace(return_annotation=LabelResult)
        return function

    return decorate


@_with_the_arguments_of(Options)
def label_items(*tables: Any, **options: Any) -> LabelResult:
    """A label and a confidence for each item: `ldlcc label`, with its flags as arguments.

    The paper's job is `aggregator="mv", method="ldlcc"`. A table is a path, a pandas, polars or
    Arrow frame, or a dict of columns. Tables are joined by item id.

    votes: a table with a row for each vote or a column for each worker, a tuple (items, workers,
        labels), or `Votes`. It may be None if `probabilities` are given.
    features: a table that describes the items, or a dict from ids to vectors.
    gold: true labels, as a table or a dict from ids. Each settles its item, and is never scored.
    random_gold: vouches that `gold` is a random sample, so that cross-vote learns from it.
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
    split: the mark between values that are joined in one cell.
    skip: a list of "COLUMN=VALUE", for rows that are no vote.
    keep_last: whether a worker's later row on an item replaces an earlier one.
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
    target_accuracy: for the estimated cut of `queue`. The default is 0.95.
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
    return fit_questions(Options(*tables, **options), None)[""]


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
    >>> result = label_questions(votes, label="tags")
    >>> list(result), result["tags/red"].columns["label"]
    (['tags/big', 'tags/red'], ['yes'])
    """
    return fit_questions(Options(votes, features, gold, **options), questions)


def load_model(path: PathLike) -> Model:
    """The model that `Model.save` or `--save-model` wrote, in this release or an earlier one.

    path: the .npz file.

    >>> label_items(([1, 1, 2], ["w1", "w2", "w1"], ["cat", "cat", "dog"])).model.save("job.npz")
    >>> load_model("job.npz").classes
    ('cat', 'dog')
    """
    return Model(read_model(path))


def fit_questions(options: Options, questions: str | Sequence[str] | None) -> QuestionsResult:
    """A result for each question. With None, the job is the one question ""."""
    check_fit(options)
    jobs = with_truth(read_jobs(options, questions, options.classes), options)
    _check_workers(list(jobs.values()), options)
    results = {}
    for question, job in jobs.items():
        with about(question):
            if options.ordered and options.classes is None:
                _check_grades(job.classes)
            results[question] = LabelResult.of(job, options, fit(job, options))
    return QuestionsResult(results)


def _check_workers(jobs: Sequence[Job], options: Options) -> None:
    """A name that is no worker's is a slip, and would otherwise pass unseen."""
    workers = {name: None for job in jobs if job.votes is not None for name in job.votes.workers}
    named = {
        "--exclude-workers": options.exclude_workers,
        "--group-workers": [name for group in options.group_workers for name in group],
    }
    for flag, names in named.items():
        unknown = [name for name in names if name not in workers]
        if unknown:
            raise ValueError(
                f"{flag} names {listing(unknown)}, but the workers are {listing(workers)}"
            )


def _check_grades(classes: Sequence[str]) -> None:
    if not all(map(NUMBER.fullmatch, classes)) or list(classes) != sorted(classes, key=float):
        raise ValueError(
            f"--ordered needs the order of the grades ({listing(classes)}); give it with --classes"
        )
