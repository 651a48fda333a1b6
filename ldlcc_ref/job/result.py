"""A finished job. Whatever follows from the labels is worked out when it is first asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ldlcc_ref.crossvote.algorithm import CrossVote, within_one
from ldlcc_ref.downstream.agreement import Agreement, agreement
from ldlcc_ref.downstream.evaluation import Evaluation, evaluate
from ldlcc_ref.downstream.review import DOUBTED, ReviewQueue
from ldlcc_ref.downstream.scoring import held_out_outcomes
from ldlcc_ref.downstream.workers import WorkerTable, worker_table
from ldlcc_ref.formats import RESULT_COLUMNS
from ldlcc_ref.job import columns, steps, summary
from ldlcc_ref.job.columns import Columns, typed
from ldlcc_ref.job.decision import Decision, Range, decide
from ldlcc_ref.job.inputs import Job
from ldlcc_ref.job.settings import Settings
from ldlcc_ref.paper.algorithm import Calibration
from ldlcc_ref.paper.checks import Floats, Ints, Mask

if TYPE_CHECKING:
    from ldlcc_ref.job.model import Model


@dataclass(frozen=True, eq=False, repr=False)
class LabelResult:
    """What `label_items` found. Each table is a dict of columns, ready for any data frame.

    The attributes that have a docstring are public. Arrays (N,) follow `columns["item"]`.

    >>> from ldlcc_ref import label_items
    >>> result = label_items(([7, 7, 8, 8], ["w1", "w2"] * 2, ["cat", "cat", "dog", "dog"]))
    >>> result.columns["item"], result.columns["label"]
    ([7, 8], ['cat', 'dog'])
    """

    job: Job
    settings: Settings
    outcome: steps.Outcome
    crossvote: CrossVote | None = None
    calibration: Calibration | None = None
    network_rows: Mask | None = None  # the items of `calibration`
    applied: "Model | None" = None  # the model that gave the labels, if nothing was fitted

    def __repr__(self) -> str:
        lines = [summary.job_line(self.job, self.agreement), summary.method_line(self)]
        lines += summary.verdict_lines(self) + [f"warning: {text}" for text in self.warnings]
        return "\n".join(lines + [f"note: {text}" for text in self.notes])

    @cached_property
    def columns(self) -> Columns:
        """The result file's columns. Ids and labels have the types that they came with."""
        job, outcome, classes = self.job, self.outcome, self.job.originals.classes
        items, labels = typed(job.items, job.originals.items), self.outcome.labels
        first = items, typed(job.classes, classes, labels), outcome.confidence, self.raw_confidence
        table = dict(zip(RESULT_COLUMNS, (*first, job.n_votes, self.status), strict=True))
        if self.settings.distribution:
            table |= {f"p_{name}": self.distribution[:, q] for q, name in enumerate(job.classes)}
        if job.tally is not None and self.settings.aggregator == "crossvote":
            table["tally"] = columns.tally_column(job.tally, job.classes)
            other, chance = columns.runner_up(self.distribution, labels)
            table |= {
                "runner_up": typed(job.classes, classes, other),
                "runner_up_confidence": chance,
            }
        if self.settings.ordered and self.settings.method == "crossvote":
            chance = within_one(self.distribution, labels)
            table["within_one"] = np.where(labels >= 0, chance, np.nan)
        return table

    @property
    def confidence(self) -> Floats:
        """The estimated chance (N,) that each label is right; NaN for an item without a label."""
        return self.outcome.confidence

    @property
    def classes(self) -> list[Any]:
        """The classes, in the order of the columns of `distribution`."""
        return typed(self.job.classes, self.job.originals.classes)

    @property
    def distribution(self) -> Floats:
        """Soft labels (N, Q): cross-vote's if that is the method, and else the aggregator's."""
        return self.outcome.distribution

    @property
    def decision(self) -> ReviewQueue:
        """Which labels to accept and which to review, with the errors expected of each part."""
        return self.verdict.queue

    @cached_property
    def queue(self) -> Columns:
        """`columns` with the least trustworthy label first, and a `decision` column."""
        return columns.queue_columns(self.columns, self.decision)

    @cached_property
    def accuracy_range(self) -> Range | None:
        """A 90% range for the share of right labels. It needs a fit of cross-vote."""
        labelled = self.outcome.labels >= 0
        return self.crossvote.range_of(self._some_labels, labelled) if self.crossvote else None

    @property
    def accepted_range(self) -> Range | None:
        """The same for the accepted labels, if there are any."""
        return self.verdict.accepted_range if self.decision.accepted.count else None

    @cached_property
    def workers(self) -> Columns:
        """Each worker's estimated accuracy and commonest confusion, best first."""
        return columns.worker_columns(self.job, self.worker_table)

    @cached_property
    def agreement(self) -> Agreement | None:
        """Krippendorff's `alpha`, `raw` agreement, and agreement `by_class`; None without votes."""
        votes = self.job.votes
        return None if votes is None else agreement(votes, ordered=self.settings.ordered)

    @cached_property
    def scores(self) -> dict[str, Evaluation]:
        """Scores against `check_gold`, "before" and "after" calibration; empty without any."""
        scored = ~np.isnan(self.correct)
        stages = {"before": self.raw_confidence, "after": self.confidence} if scored.any() else {}
        right, seed = self.correct[scored], self.settings.seed
        return {name: evaluate(c[scored], right, seed=seed) for name, c in stages.items()}

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """Reasons to doubt the confidences. Read them: the library prints nothing."""
        return tuple(summary.warnings(self))

    @property
    def notes(self) -> tuple[str, ...]:
        """What was left out or respelled in reading the inputs."""
        return self.job.notes

    @cached_property
    def trace(self) -> Columns:
        """Each item's way through the paper's Algorithm 1. It needs a fit of LDLCC."""
        if self.calibration is None or self.network_rows is None:
            raise ValueError('a trace needs a fit of LDLCC; pass method="ldlcc" and features')
        return columns.trace_columns(self.job, self.calibration, self.network_rows)

    @cached_property
    def model(self) -> "Model":
        """What was learned, to be saved or applied to other items."""
        from ldlcc_ref.job.model import model_of

        return self.applied or model_of(self)

    @cached_property
    def raw_confidence(self) -> Floats:
        return steps.raw_confidence(self.job, self.settings, self.outcome)

    @cached_property
    def marks(self) -> dict[str, Mask]:
        return steps.marks(self.job, self.outcome)

    @cached_property
    def status(self) -> Sequence[str]:
        return columns.status_column(self.marks)

    @cached_property
    def correct(self) -> Floats:
        job = self.job
        gold = np.full(len(job.items), -1) if job.check_gold is None else job.check_gold
        return held_out_outcomes(self.outcome.labels, self.confidence, gold, job.gold >= 0)

    @cached_property
    def verdict(self) -> Decision:
        doubted = np.any([self.marks[word] for word in DOUBTED], axis=0)
        range_of = partial(self.crossvote.range_of, self._some_labels) if self.crossvote else None
        goal = self.settings.target_accuracy, self.settings.budget
        return decide(self.confidence, doubted, *goal, self.correct, range_of)

    @cached_property
    def worker_table(self) -> WorkerTable:
        if self.job.votes is None:
            raise ValueError("a worker table needs votes")
        return worker_table(self.job.votes, gold=self.job.gold)

    @property
    def _some_labels(self) -> Ints:
        return np.maximum(self.outcome.labels, 0)
