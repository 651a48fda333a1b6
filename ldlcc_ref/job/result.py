"""What a caller gets: a result, a result for several questions, and a model.

They share a file because a result gives a model, and a model gives results.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ldlcc_ref.downstream.agreement import Agreement, agreement
from ldlcc_ref.downstream.evaluation import Evaluation
from ldlcc_ref.downstream.review import ReviewQueue
from ldlcc_ref.formats.columns import Columns, long_table, taken
from ldlcc_ref.formats.labels import Labels
from ldlcc_ref.formats.writing import PathLike, write_files
from ldlcc_ref.job import columns, summary
from ldlcc_ref.job.columns import typed
from ldlcc_ref.job.cut import cut_line, cut_of, queue_columns
from ldlcc_ref.job.fitted import Fitted, learn
from ldlcc_ref.job.inputs import Job, read_jobs
from ldlcc_ref.job.model_file import check_model_path, model_bytes
from ldlcc_ref.job.options import Options
from ldlcc_ref.job.outcome import Outcome, Range, all_marks, label_shares, range_of, with_rows
from ldlcc_ref.job.scores import Scores, scorable, score, score_lines
from ldlcc_ref.job.truth import with_truth
from ldlcc_ref.job.warnings import fit_warnings, uncalibrated_items
from ldlcc_ref.messages import counted, listing, show
from ldlcc_ref.paper.checks import Floats, Mask
from ldlcc_ref.paper.labels import label_entries


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LabelResult(Labels):
    """What `label_items` found. Each table is a dict of columns, ready for any data frame.

    docs/python.md lists the public attributes. Arrays (N,) follow `columns["item"]`. All but the
    labels and their confidence are worked out when they are first asked for.

    >>> from ldlcc_ref import label_items
    >>> result = label_items(([7, 7, 8, 8], ["w1", "w2"] * 2, ["cat", "cat", "dog", "dog"]))
    >>> result.columns["item"], result.columns["label"]
    ([7, 8], ['cat', 'dog'])
    """

    classes: list[Any]
    job: Job
    options: Options
    outcome: Outcome
    applied: Fitted | None = None  # what gave the labels, if nothing was fitted

    @classmethod
    def of(
        cls, job: Job, options: Options, outcome: Outcome, applied: Fitted | None = None
    ) -> "LabelResult":
        own_classes = typed(job.classes, job.originals.classes)
        return cls(
            items=job.items,
            class_names=job.classes,
            classes=own_classes if applied is None else list(applied.classes),
            codes=outcome.labels,
            confidence=outcome.confidence,
            withdrawn_by="" if applied is None else applied.withdrawn_by,
            inputs=options.paths,
            job=job,
            options=options,
            outcome=outcome,
            applied=applied,
        )

    def __repr__(self) -> str:
        return "\n".join(self.summary)

    @cached_property
    def columns(self) -> Columns:
        """The result file's columns. Ids and labels have the types that they came with."""
        table: Columns = {
            "item": typed(self.items, self.job.originals.items),
            "label": taken(self.classes, self.codes),
            "confidence": self.confidence,
            "raw_confidence": self.raw_confidence,
            "votes": self.job.n_votes,
            "status": columns.status_column(self.marks),
        }
        if self.options.distribution:
            for q, name in enumerate(self.class_names):
                table[f"p_{name}"] = self.distribution[:, q]
        table |= columns.evidence_columns(self.job, self.options, self.outcome, self.classes)
        if self.withdrawn_by:
            table["withdrawn_by"] = [self.withdrawn_by] * len(self.items)
        # A model's batches all have the same columns.
        if self.applied is None and not self.options.distribution:
            table |= columns.other_classes_column(table, self.class_names, self.classes)
        return table

    @cached_property
    def marks(self) -> dict[str, Mask]:
        return all_marks(self.job, self.outcome)

    @cached_property
    def raw_confidence(self) -> Floats:
        """Each label's confidence (N,) before calibration: the aggregator's, or its vote share."""
        P = self.outcome.P
        if P is None or self.options.aggregator == self.options.method == "crossvote":
            return label_shares(self.job, self.codes)
        return np.where(self.codes >= 0, label_entries(P, self.codes), np.nan)

    @cached_property
    def distribution(self) -> Floats:
        """Soft labels (N, Q): cross-vote's if that is the method, and else the aggregator's."""
        soft = self.outcome.P
        if self.outcome.crossed is not None and self.options.method == "crossvote":
            soft = self.outcome.crossed.distribution
        assert soft is not None
        gold = self.job.gold
        if gold is None:
            return soft
        return with_rows(soft, gold >= 0, gold[gold >= 0, None] == np.arange(soft.shape[1]))

    @cached_property
    def agreement(self) -> Agreement | None:
        """Krippendorff's `alpha`, `raw` agreement, and agreement `by_class`; None without votes."""
        if self.job.votes is None:
            return None
        return agreement(self.job.votes, ordered=self.options.ordered)

    @cached_property
    def accuracy_range(self) -> Range | None:
        """An estimated 90% range for the share of right labels. It needs a fit of cross-vote."""
        return range_of(self.job, self.outcome, self.codes >= 0)

    @cached_property
    def accepted_range(self) -> Range | None:
        """As `accuracy_range`, for the accepted labels if there are any."""
        return range_of(self.job, self.outcome, ~self.decision.review)

    @cached_property
    def decision(self) -> ReviewQueue:
        """An estimate of which labels to accept and which to review. It is no guarantee."""
        return cut_of(self, self.options.target_accuracy, self.options.budget)

    @cached_property
    def queue(self) -> Columns:
        """`columns` with the least trustworthy label first, and a `decision` column."""
        return queue_columns(self, self.decision)

    @cached_property
    def workers(self) -> Columns:
        """Each worker's estimated accuracy and commonest confusion, best first."""
        return columns.worker_columns(self.job, self.classes)

    @cached_property
    def trace(self) -> Columns:
        """Each item's way through the paper's Algorithm 1. It needs a fit of LDLCC."""
        return columns.trace_columns(self.job, self.outcome, self.classes)

    @cached_property
    def correct(self) -> Floats:
        """By `check_gold` (N,): 1 for a right label, 0 for a wrong one, and NaN if not scored."""
        gold = self.job.check_gold
        if gold is None:
            return np.full(len(self.items), np.nan)
        return np.where(scorable(self) & (gold >= 0), self.codes == gold, np.nan)

    @cached_property
    def held_out(self) -> Scores | None:
        gold = self.job.check_gold
        return None if gold is None else score(self, gold, self.options.seed)

    @property
    def scores(self) -> dict[str, Evaluation]:
        """Scores against `check_gold`, "before" and "after"; empty without any."""
        return {} if self.held_out is None else self.held_out.evaluations

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """Reasons to doubt the confidences. Read them: the library prints nothing."""
        if self.applied is None:
            found = fit_warnings(self.job, self.options, self.outcome, self.agreement)
        else:
            found = [f"when the model was fitted: {text}" for text in self.applied.warnings]
        return (*found, *uncalibrated_items(self.job, self.options))

    @property
    def notes(self) -> tuple[str, ...]:
        """What was left out in reading the inputs, and what the true labels were used for."""
        file = self.job.file
        if file is not None and any(file.skipped.values()):
            return (summary.rows_text(file), *self.job.notes)
        return self.job.notes

    @property
    def summary(self) -> list[str]:
        """The lines that `ldlcc label` prints."""
        return QuestionsResult({"": self}).summary

    @cached_property
    def model(self) -> "Model":
        """What was learned, to be saved or applied to other items."""
        fitted = self.applied or learn(self.job, self.options, self.outcome, self.warnings)
        return Model({"": fitted}, self.inputs)

    def lines(self, question: str) -> list[str]:
        """The summary's lines on this question: its counts, its accuracy, its scores and cut."""
        sizes = summary.job_text(self.job, self.agreement)
        accuracy = summary.accuracy_text(self, self.accuracy_range)
        details = []
        if self.held_out is not None:
            details += score_lines(self.held_out)
        elif self.job.check_gold is not None:
            details.append("--check-gold has no item that can be scored")
        asks_for_cut = self.options.target_accuracy is not None or self.options.budget is not None
        if asks_for_cut or self.held_out is not None:
            details.append(cut_line(self, self.decision, self.correct, self.accepted_range))
        if question:
            return [f"{question}: {sizes}; {accuracy}", *(f"  {line}" for line in details)]
        return [f"job: {sizes}", accuracy, *details]


class QuestionsResult(Mapping[str, LabelResult]):
    """What `label_questions` found: a `LabelResult` for each question, by its name.

    Its tables are those of the questions, one under another, with a first column `question`.

    >>> from ldlcc_ref import label_questions
    >>> votes = {"item": [7, 7], "worker": ["w1", "w2"], "kind": ["cat", "cat"], "age": [1, 1]}
    >>> result = label_questions(votes, label="kind,age")
    >>> result["kind"].columns["label"], sorted(map(str, result.columns["label"]))
    (['cat'], ['1', 'cat'])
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
        return "\n".join(self.summary)

    @cached_property
    def columns(self) -> Columns:
        """The result file's columns, with a row for each question and item."""
        return long_table({question: result.columns for question, result in self.items()})

    @cached_property
    def queue(self) -> Columns:
        """Each question's own queue."""
        return long_table({question: result.queue for question, result in self.items()})

    @cached_property
    def workers(self) -> Columns:
        """Each worker's estimated accuracy on each question."""
        return long_table({question: result.workers for question, result in self.items()})

    @cached_property
    def trace(self) -> Columns:
        """Each question's trace. It needs a fit of LDLCC."""
        return long_table({question: result.trace for question, result in self.items()})

    @property
    def warnings(self) -> tuple[str, ...]:
        """Those of all questions. One that is not true of them all starts with its question."""
        return summary.merged({question: result.warnings for question, result in self.items()})

    @property
    def notes(self) -> tuple[str, ...]:
        """The same for the notes."""
        return summary.merged({question: result.notes for question, result in self.items()})

    @property
    def summary(self) -> list[str]:
        """The lines that `ldlcc label` prints."""
        first = next(iter(self.values()))
        lines = summary.reading_lines(first.job.file)
        lines += summary.method_lines(first.options, first.outcome, first.applied is not None)
        for question, result in self.items():
            lines += result.lines(question)
        if self.notes:
            lines.append(f"note: {'; '.join(self.notes)}")
        return lines + [f"warning: {text}" for text in self.warnings]

    @cached_property
    def model(self) -> "Model":
        """What was learned for every question, to be saved or applied to other items."""
        fitted = {question: result.model.by_question[""] for question, result in self.items()}
        return Model(fitted, next(iter(self.values())).inputs)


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

    by_question: Mapping[str, Fitted]  # an ordinary job is the one question ""
    inputs: tuple[Path, ...] = ()  # of the fit

    def __repr__(self) -> str:
        if self.questions:
            return f"Model({counted(len(self.questions), 'question')})"
        return f"Model({len(self.classes):,} classes)"

    @property
    def questions(self) -> tuple[str, ...]:
        """The questions that it answers; none for an ordinary job."""
        return tuple(filter(None, self.by_question))

    @property
    def classes(self) -> tuple[Any, ...]:
        """The classes of an ordinary job."""
        self._require_ordinary()
        return self.by_question[""].classes

    def label_items(self, votes: Any, features: Any = None, **options: Any) -> LabelResult:
        """The result for new items. Nothing is learned, so no item's answer depends on another.

        votes: those of the new items.
        features: needed if the fit had any. An item that they lack is judged by its votes.
        options: the arguments of `ldlcc_ref.label_items` that read the inputs or shape the result,
            and `exclude_workers`, which adds to the workers that the fit left out.
        """
        self._require_ordinary()
        return self.apply(votes, features, None, options)[""]

    def label_questions(
        self,
        votes: Any,
        features: Any = None,
        *,
        questions: str | Sequence[str] = "all",
        **options: Any,
    ) -> QuestionsResult:
        """As `label_items`, for a model of several questions.

        votes, features, options: as for `label_items`.
        questions: "all" of the model's, or a list of some.
        """
        return self.apply(votes, features, questions, options)

    def save(self, path: PathLike) -> None:
        """Write an .npz file without pickles, whole or not at all.

        path: where. An input of the fit, or an expert's sheet, is never replaced.
        """
        check_model_path(path)
        write_files([(path, model_bytes(self.by_question))], inputs=self.inputs)

    def apply(
        self, votes: Any, features: Any, questions: Any, arguments: Mapping[str, Any]
    ) -> QuestionsResult:
        first = next(iter(self.by_question.values()))
        options = first.options_for(votes, features, arguments)
        if self.questions:
            asked = self._asked(questions)
            classes = {question: self.by_question[question].class_names for question in asked}
            jobs = read_jobs(options, asked, classes, first.encoder)
        elif questions is None:
            jobs = read_jobs(options, None, first.class_names, first.encoder)
        else:
            raise ValueError("the model was fitted to one question; leave out --questions")

        results = {}
        for question, job in with_truth(jobs, options).items():
            fitted = self.by_question[question]
            results[question] = LabelResult.of(job, options, fitted.judge(job, options), fitted)
        return QuestionsResult(results)

    def _asked(self, questions: Any) -> list[str]:
        """The model's own names for `questions`. A group's name stands for all of its boxes."""
        if questions is None or questions == "all":
            return list(self.questions)
        asked = []
        for name in [questions] if isinstance(questions, str) else questions:
            found = [q for q in self.questions if q == name or q.startswith(f"{name}/")]
            if not found:
                raise ValueError(
                    f"the model has no question {show(name)}, only {listing(self.questions)}; "
                    "change --questions"
                )
            asked += found
        return asked

    def _require_ordinary(self) -> None:
        if self.questions:
            raise ValueError(
                f"the model has the questions {listing(self.questions)}; call its label_questions"
            )
