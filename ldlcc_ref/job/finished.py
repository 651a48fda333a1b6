"""A job with its labels. Whatever follows from them is worked out when it is first asked for."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ldlcc_ref.crossvote.algorithm import CrossVote
from ldlcc_ref.downstream.agreement import Agreement, agreement
from ldlcc_ref.downstream.workers import WorkerTable, worker_table
from ldlcc_ref.errors import InputError
from ldlcc_ref.formats.labels import Majority, doubted
from ldlcc_ref.job.cut import Cut, Evidence, Range, make_cut
from ldlcc_ref.job.inputs import Job
from ldlcc_ref.job.known import Known
from ldlcc_ref.job.learned import Learned
from ldlcc_ref.job.scores import outcomes, sign_of_picking
from ldlcc_ref.job.settings import Settings
from ldlcc_ref.job.steps import Outcome, entries, vote_shares
from ldlcc_ref.job.tallies import DistinctTallies, distinct_tallies
from ldlcc_ref.paper.algorithm import Calibration
from ldlcc_ref.paper.checks import Floats, Mask


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Finished:
    """The arrays behind a `LabelResult`. Those of shape (N,) follow the job's items."""

    job: Job
    settings: Settings
    outcome: Outcome
    known: Known
    unheeded_gold: Evidence | None = None  # gold that the confidences did not learn from
    crossvote: CrossVote | None = None
    calibration: Calibration | None = None
    network_rows: Mask | None = None  # the items of `calibration`
    applied: Learned | None = None  # what gave the labels, if nothing was fitted
    inputs: tuple[Path, ...] = ()
    classes_declared: bool = True

    @property
    def confidence(self) -> Floats:
        """The estimated chance (N,) that each label is right; NaN for an item without a label."""
        return self.outcome.confidence

    @property
    def distribution(self) -> Floats:
        """Soft labels (N, Q): cross-vote's if that is the method, and else the aggregator's."""
        return self.outcome.distribution

    @cached_property
    def agreement(self) -> Agreement | None:
        """Krippendorff's `alpha`, `raw` agreement, and agreement `by_class`; None without votes."""
        if self.job.votes is None:
            return None
        return agreement(self.job.votes, ordered=self.settings.ordered)

    @cached_property
    def accuracy_range(self) -> Range | None:
        """A 90% range for the share of right labels. It needs a fit of cross-vote."""
        if self.crossvote is None:
            return None
        return self._range_of(self.outcome.labels >= 0)

    @cached_property
    def raw_confidence(self) -> Floats:
        """Each label's confidence before calibration. Before cross-vote, it is the vote share."""
        P = self.outcome.P
        labels = self.outcome.labels
        only_crossvote = self.settings.aggregator == self.settings.method == "crossvote"
        if P is None or only_crossvote:
            return np.where(labels >= 0, vote_shares(self.job, labels), np.nan)
        return entries(P, labels)

    @property
    def relabels(self) -> bool:
        """Whether the labels set out to improve on the majority's, and not only to be judged."""
        has_votes = self.job.votes is not None
        return has_votes and (self.settings.aggregator == "crossvote" or self.settings.correct)

    @cached_property
    def tallies(self) -> DistinctTallies:
        assert self.job.tally is not None
        return distinct_tallies(self.job.tally, self.job.classes)

    @cached_property
    def majority(self) -> Majority:
        assert self.job.tally is not None
        codes = self.job.tally.majority()
        share = np.where(codes >= 0, vote_shares(self.job, codes), np.nan)
        return Majority(codes, share, self.tallies.kind, self.tallies.ties())

    @cached_property
    def marks(self) -> dict[str, Mask]:
        """The items that each status word applies to."""
        job = self.job
        outcome = self.outcome
        gold = job.gold >= 0
        nothing = np.zeros(len(job.items), bool)
        if job.tally is None:
            no_votes = nothing
            outvoted = nothing
        else:
            no_votes = job.n_votes == 0
            outvoted = job.tally.of(outcome.labels) < job.tally.of(job.tally.majority())
        return {
            "gold": gold,
            "expert": self.known.by_expert,
            "no_votes": no_votes,
            "tie": outcome.tie & ~gold,
            "no_features": nothing if job.X is None else ~job.has_features,
            "from_features": no_votes & (outcome.labels >= 0) & ~gold,
            "overrules_majority": outvoted & ~gold,
            "assumed": outcome.assumed & ~gold,
            "network_disagrees": outcome.network_disagrees & ~gold,
            "corrected": outcome.corrected & ~gold,
        }

    @cached_property
    def correct(self) -> Floats:
        """By the held-out gold: 1 for a right label, 0 for a wrong one, NaN for unknown."""
        if self.job.check_gold is None:
            return np.full(len(self.job.items), np.nan)
        return outcomes(self.outcome.labels, self.job.check_gold, self.marks["gold"])

    @cached_property
    def cut(self) -> Cut:
        evidence = []
        if self.unheeded_gold is not None:
            evidence.append(self.unheeded_gold)
        if self.job.check_gold is not None:
            labels = self.outcome.labels
            scorable = (labels >= 0) & ~self.marks["gold"]
            sign = sign_of_picking(labels, self.confidence, self.job.check_gold, scorable)
            evidence.append(Evidence("check_gold", self.confidence, self.correct, bool(sign)))
        return make_cut(
            self.confidence,
            doubted(self.marks),
            self.settings.target_accuracy,
            self.settings.budget,
            evidence=evidence,
            range_of=None if self.crossvote is None else self._range_of,
            withdrawn_by="" if self.applied is None else self.applied.withdrawn_by,
        )

    @cached_property
    def worker_table(self) -> WorkerTable:
        if self.job.votes is None:
            raise InputError("a worker table needs votes")
        return worker_table(self.job.votes, gold=self.job.gold)

    def _range_of(self, among: Mask) -> Range:
        """Cross-vote's range. It may not have seen every true label, so those are added here."""
        assert self.crossvote is not None
        open_items = among & ~self.marks["gold"]
        if not open_items.any():
            return 1.0, 1.0
        low, high = self.crossvote.range_of(np.maximum(self.outcome.labels, 0), open_items)
        open_share = float(open_items.sum() / among.sum())
        return 1 - open_share * (1 - low), 1 - open_share * (1 - high)
