"""What a caller gets: a result, a result for several questions, and a model.

They share a file because a result gives a model, and a model gives results.
"""

import os
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ldlcc_ref.downstream.evaluation import Evaluation
from ldlcc_ref.downstream.review import ReviewQueue
from ldlcc_ref.errors import InputError, Option
from ldlcc_ref.formats.labels import Labels
from ldlcc_ref.formats.messages import counted, listing
from ldlcc_ref.formats.tables.sources import PathLike
from ldlcc_ref.formats.writing import write_files
from ldlcc_ref.job import summary
from ldlcc_ref.job.columns import (
    Columns,
    long_table,
    queue_columns,
    result_columns,
    trace_columns,
    typed,
    worker_columns,
)
from ldlcc_ref.job.cut import Range
from ldlcc_ref.job.finished import Finished
from ldlcc_ref.job.inputs import Job, read_job, read_jobs
from ldlcc_ref.job.known import only_gold
from ldlcc_ref.job.learn import learn
from ldlcc_ref.job.learned import Learned
from ldlcc_ref.job.model_file import model_bytes, read_model
from ldlcc_ref.job.scores import Scores, score
from ldlcc_ref.job.settings import Sources
from ldlcc_ref.job.warnings import score_warnings, warnings_of


class LabelResult(Finished):
    """What `label_items` found. Each table is a dict of columns, ready for any data frame.

    docs/python.md lists the public attributes. Arrays (N,) follow `columns["item"]`.

    >>> from ldlcc_ref import label_items
    >>> result = label_items(([7, 7, 8, 8], ["w1", "w2"] * 2, ["cat", "cat", "dog", "dog"]))
    >>> result.columns["item"], result.columns["label"]
    ([7, 8], ['cat', 'dog'])
    """

    def __repr__(self) -> str:
        lines = [summary.job_line(self.job, self.agreement), summary.method_line(self)]
        lines += summary.verdict_lines(self)
        return _with_remarks(lines, self.warnings, self.notes)

    @cached_property
    def columns(self) -> Columns:
        """The result file's columns. Ids and labels have the types that they came with."""
        return result_columns(self)

    @property
    def classes(self) -> list[Any]:
        """The classes, in the order of the columns of `distribution`."""
        return typed(self.job.classes, self.job.originals.classes)

    @property
    def decision(self) -> ReviewQueue:
        """Which labels to accept and which to review, with the errors expected of each part."""
        return self.cut.queue

    @cached_property
    def queue(self) -> Columns:
        """`columns` with the least trustworthy label first, and a `decision` column."""
        return queue_columns(self.columns, self.decision)

    @property
    def accepted_range(self) -> Range | None:
        """As `accuracy_range`, for the accepted labels if there are any."""
        return self.cut.accepted_range if self.decision.accepted.count else None

    @cached_property
    def workers(self) -> Columns:
        """Each worker's estimated accuracy and commonest confusion, best first."""
        return worker_columns(self)

    @property
    def scores(self) -> dict[str, Evaluation]:
        """Scores against `check_gold`, "before" and "after"; empty without any."""
        return {} if self.held_out is None else self.held_out.evaluations

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """Reasons to doubt the confidences. Read them: the library prints nothing."""
        return (*warnings_of(self), *score_warnings(self.held_out))

    @property
    def notes(self) -> tuple[str, ...]:
        """What was left out or respelled in reading the inputs."""
        return (*summary.skipped_lines(self.job), *self.job.notes)

    @cached_property
    def trace(self) -> Columns:
        """Each item's way through the paper's Algorithm 1. It needs a fit of LDLCC."""
        if self.calibration is None:
            raise InputError(
                "a trace needs a fit of LDLCC; pass features and ", Option("method", "ldlcc")
            )
        return trace_columns(self)

    @cached_property
    def model(self) -> "Model":
        """What was learned, to be saved or applied to other items."""
        return Model({"": learn(self)}, self.inputs)

    @cached_property
    def labels(self) -> Labels:
        return Labels(
            items=self.job.items,
            classes=self.job.classes,
            class_values=tuple(self.classes),
            codes=self.outcome.labels,
            confidence=self.confidence,
            raw_confidence=self.raw_confidence,
            votes=self.job.n_votes,
            marks=self.marks,
            columns=self.columns,
            majority=self.majority if self.relabels else None,
            withdrawn_by=self.cut.withdrawn_by,
            inputs=self.inputs,
        )

    @cached_property
    def held_out(self) -> Scores | None:
        if self.job.check_gold is None:
            return None
        is_rival = self.relabels or self.settings.aggregator not in (None, "mv")
        majority = self.majority if is_rival else None
        return score(self.labels, majority, self.job.check_gold, self.settings.seed)


class QuestionsResult(Mapping[str, LabelResult]):
    """What `label_questions` found: a `LabelResult` for each question, by its name.

    Its tables are those of the questions, one under another, with a first column `question`.

    >>> from ldlcc_ref import label_questions
    >>> votes = {"item": [7, 7], "worker": ["w1", "w2"], "kind": ["cat", "cat"], "age": [1, 1]}
    >>> result = label_questions(votes, questions=["kind", "age"])
    >>> result["kind"].columns["label"], result.columns["label"]
    (['cat'], ['cat', 1])
    """

    def __init__(self, results: Mapping[str, LabelResult]) -> None:
        self._results = dict(results)

    def __getitem__(self, question: str) -> LabelResult:
        return self._results[question]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __repr__(self) -> str:
        lines = [summary.question_line(question, result) for question, result in self.items()]
        return _with_remarks(lines, self.warnings, self.notes)

    @cached_property
    def columns(self) -> Columns:
        """The result file's columns, with a row for each question and item."""
        return self._long("columns")

    @cached_property
    def queue(self) -> Columns:
        """Each question's own queue."""
        return self._long("queue")

    @cached_property
    def workers(self) -> Columns:
        """Each worker's estimated accuracy on each question."""
        return self._long("workers")

    @cached_property
    def trace(self) -> Columns:
        """Each question's trace. It needs a fit of LDLCC."""
        return self._long("trace")

    @property
    def warnings(self) -> tuple[str, ...]:
        """Those of all questions. One that is not true of them all starts with its question."""
        return summary.merged({question: result.warnings for question, result in self.items()})

    @property
    def notes(self) -> tuple[str, ...]:
        """The same for the notes."""
        return summary.merged({question: result.notes for question, result in self.items()})

    @cached_property
    def model(self) -> "Model":
        """What was learned for every question, to be saved or applied to other items."""
        learned = {question: learn(result) for question, result in self.items()}
        return Model(learned, next(iter(self.values())).inputs)

    def _long(self, table: str) -> Columns:
        return long_table({question: getattr(result, table) for question, result in self.items()})


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A fitted job. Get one from a result's `model`, or from `load_model`.

    `classes`, `questions`, `label_items`, `label_questions` and `save` are public.

    >>> from ldlcc_ref import label_items, load_model
    >>> old = [1, 1, 2, 2], ["w1", "w2"] * 2, ["cat", "cat", "dog", "dog"]
    >>> label_items(old).model.save("job.npz")
    >>> load_model("job.npz").label_items(([3, 3], ["w1", "w9"], ["dog", "dog"])).columns["label"]
    ['dog']
    """

    by_question: Mapping[str, Learned]  # an ordinary job is the one question ""
    inputs: tuple[Path, ...] = ()  # of the fit

    def __repr__(self) -> str:
        first = next(iter(self.by_question.values()))
        size = counted(len(self.questions), "question")
        if not self.questions:
            size = f"{len(first.classes)} classes"
        return f"Model({size}, {first.settings.aggregator}, {first.settings.method})"

    @property
    def questions(self) -> tuple[str, ...]:
        """The questions that it answers; none for an ordinary job."""
        return tuple(filter(None, self.by_question))

    @property
    def classes(self) -> tuple[Any, ...]:
        """The classes of an ordinary job."""
        self._require_ordinary()
        return self.by_question[""].classes

    def label_items(
        self,
        votes: Any,
        features: Any = None,
        *,
        probabilities: Any = None,
        item: str | None = None,
        worker: str | None = None,
        label: str | None = None,
        missing: Sequence[Any] = (),
        skip_others: bool = False,
        format: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        target_accuracy: float | None = None,
        budget: int | None = None,
        distribution: bool = False,
    ) -> LabelResult:
        """As `ldlcc_ref.label_items`, but nothing is learned: no item's answer depends on another.

        votes, probabilities: those of the new items.
        features: needed if the fit had any. An item that they lack is judged by its votes.
        item, worker, label, missing, format, encoding, sheet: how to read them, as in a fit.
        skip_others: whether an answer that is none of the model's classes is no vote.
        target_accuracy, budget, distribution: as in a fit.
        """
        self._require_ordinary()
        sources = Sources(
            votes=votes,
            features=features,
            probabilities=probabilities,
            item=item,
            worker=worker,
            label=label,
            missing=missing,
            skip_others=skip_others,
            format=format,
            encoding=encoding,
            sheet=sheet,
        )
        goal = {"target_accuracy": target_accuracy, "budget": budget, "distribution": distribution}
        return self.apply(self.read(sources), sources, goal)[""]

    def label_questions(
        self,
        votes: Any,
        features: Any = None,
        *,
        questions: str | Sequence[str] = "all",
        target_accuracy: float | None = None,
        budget: int | None = None,
        distribution: bool = False,
        **reading: Any,
    ) -> QuestionsResult:
        """As `label_items`, for a model of several questions.

        votes, features: those of the new items.
        questions: "all" of the model's, or a list of some.
        target_accuracy, budget, distribution: for each question, as in a fit.
        reading: the arguments of `label_items` that say how to read the votes, such as `item`.
        """
        sources = Sources(votes=votes, features=features, questions=questions, **reading)
        goal = {"target_accuracy": target_accuracy, "budget": budget, "distribution": distribution}
        return self.apply(self.read(sources), sources, goal)

    def save(self, path: PathLike) -> None:
        """Write an .npz file without pickles, whole or not at all.

        path: where. An input of the fit, or an expert's sheet, is never replaced.
        """
        check_model_path(path)
        write_files([(path, model_bytes(self.by_question))], inputs=self.inputs)

    def read(self, sources: Sources) -> dict[str, Job]:
        first = next(iter(self.by_question.values()))
        first.check(sources)
        if self.questions:
            fixed = {name: self.by_question[name].vocabulary for name in self._asked(sources)}
            return read_jobs(replace(sources, questions=list(fixed)), first.settings, fixed)
        if sources.questions is not None:
            raise InputError(
                "the model was fitted to one question; give it those votes alone, without ",
                Option("questions"),
            )
        return {"": read_job(sources, first.settings, first.vocabulary)}

    def apply(
        self, jobs: Mapping[str, Job], sources: Sources, goal: Mapping[str, Any]
    ) -> QuestionsResult:
        """`goal` holds the settings that a fit does not fix."""
        results = {}
        for question, job in jobs.items():
            learned = self.by_question[question]
            classes = dict(zip(job.classes, learned.classes, strict=True))
            results[question] = LabelResult(
                job=replace(job, originals=replace(job.originals, classes=classes)),
                settings=replace(learned.settings, **goal),
                outcome=learned.judge(job),
                known=only_gold(job),
                applied=learned,
                inputs=self.inputs + sources.paths,
            )
        return QuestionsResult(results)

    def _asked(self, sources: Sources) -> list[str]:
        """The questions that `sources` names. A group's name stands for all of its boxes."""
        if sources.questions is None or sources.questions == "all":
            return list(self.questions)
        names = [sources.questions] if isinstance(sources.questions, str) else sources.questions
        asked = []
        for name in names:
            found = [q for q in self.questions if q == name or q.startswith(f"{name}/")]
            if not found:
                raise InputError(
                    f"the model has no question {name!r}, only {listing(self.questions)}; change ",
                    Option("questions"),
                )
            asked += found
        return asked

    def _require_ordinary(self) -> None:
        if self.questions:
            raise InputError(
                f"the model has the questions {listing(self.questions)}; call its label_questions"
            )


def load_model(path: PathLike) -> Model:
    """Open what `Model.save` or `--save-model` wrote, in this release or an earlier one.

    path: the .npz file.

    >>> from ldlcc_ref import label_items
    >>> label_items(([1, 1, 2], ["w1", "w2", "w1"], ["cat", "cat", "dog"])).model.save("job.npz")
    >>> load_model("job.npz").classes
    ('cat', 'dog')
    """
    return Model(read_model(path))


def check_model_path(path: PathLike) -> None:
    """A model may replace a model. Any other file may be the source of a caller's frame."""
    holds_something = os.path.isfile(path) and os.path.getsize(path) > 0
    if holds_something and Path(path).suffix != ".npz" and not zipfile.is_zipfile(path):
        raise InputError(f"{path} exists and is not a model; save to a new .npz file")


def _with_remarks(lines: list[str], warnings: Sequence[str], notes: Sequence[str]) -> str:
    remarks = [f"warning: {text}" for text in warnings] + [f"note: {text}" for text in notes]
    return "\n".join(lines + remarks)
