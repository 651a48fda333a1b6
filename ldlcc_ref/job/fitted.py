"""What one fit learned, and how it judges items that it never saw."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ldlcc_ref.aggregators.majority import majority_vote
from ldlcc_ref.crossvote.algorithm import CrossVote
from ldlcc_ref.crossvote.model import CrossVoteModel
from ldlcc_ref.crossvote.old_models import OldModel
from ldlcc_ref.features import Encoder, fit_encoder
from ldlcc_ref.job.history import History, tally_history
from ldlcc_ref.job.inputs import Job
from ldlcc_ref.job.options import FITTING, LDLCC, Options, flag_of, names_of
from ldlcc_ref.job.outcome import Outcome, first_outcome, rows_of, with_rows
from ldlcc_ref.messages import listing
from ldlcc_ref.names import as_text
from ldlcc_ref.paper.network import Network
from ldlcc_ref.paper.new_items import VOTES_OF_PROBABILITIES, new_item_confidence
from ldlcc_ref.paper.scaling import Scaling


@dataclass(frozen=True, eq=False, kw_only=True)
class Fitted:
    """The model of one question."""

    classes: tuple[Any, ...]  # the caller's own values
    settings: dict[str, Any]  # the options that the fit fixes; the aggregator is None without votes
    warnings: tuple[str, ...]  # the fit's
    withdrawn_by: str = ""  # as in `Labels`
    encoder: Encoder | None = None
    scaling: Scaling | None = None  # of the network's inputs
    network: Network | None = None
    history: History | None = None
    crossvote: CrossVoteModel | OldModel | None = None

    @cached_property
    def class_names(self) -> tuple[str, ...]:
        return tuple(map(as_text, self.classes))

    def options_for(self, votes: Any, features: Any, arguments: Mapping[str, Any]) -> Options:
        """A batch's options: the fit's settings, and the `arguments` that a fit leaves open."""
        for name in arguments:
            if name in FITTING or name in LDLCC:
                raise ValueError(
                    f"{flag_of(name)} belongs to a fit, but a saved model learns nothing; drop it"
                )
        settings = {**arguments, **self.settings}
        also_excluded = names_of("exclude_workers", arguments.get("exclude_workers", ()))
        settings["exclude_workers"] = [*self.settings["exclude_workers"], *also_excluded]
        options = Options(votes, features, **settings)
        self._check(options)
        return options

    def _check(self, options: Options) -> None:
        """Refuse inputs of another kind than those of the fit."""
        unknown = set(names_of("classes", options.classes or ())).difference(self.class_names)
        if unknown:
            raise ValueError(
                f"--classes has {listing(sorted(unknown))}, which the model does not know; fit a "
                "new model, or pass --skip-others in its place"
            )
        if self.settings["aggregator"] is None:
            if options.probabilities is None or options.votes is not None:
                raise ValueError("the model was fitted to probabilities; give it those alone")
        elif options.votes is None:
            raise ValueError("the model was fitted to votes; give it those")
        elif options.probabilities is not None and self.crossvote is None:
            raise ValueError("only a model of cross-vote can use --probabilities beside votes")
        if self.encoder is not None and options.features is None:
            raise ValueError("the model was fitted with features; give them with --features")
        if self.encoder is None and options.features is not None:
            raise ValueError("the model was fitted without features; leave out --features")

    def judge(self, job: Job, options: Options) -> Outcome:
        if job.classes != self.class_names:
            raise ValueError(
                f"the model knows only the classes {listing(self.class_names)}; fit a new one"
            )
        if job.votes is None:
            outcome = first_outcome(job, options, job.P, np.ones(len(job.items), bool))
            return self._with_network(job, outcome)

        crossed = None
        if self.crossvote is not None:
            crossed = self.crossvote.judge(
                job.votes, job.X, has_features=job.has_features, probabilities=job.P
            )
        if self.history is not None:
            P = self.history.apply(job.votes)
        elif options.method == "crossvote":
            P = None
        elif crossed is not None:
            P = crossed.distribution
        else:
            P = majority_vote(job.votes)
        used_features = self.crossvote is not None and self.crossvote.uses_features
        outcome = first_outcome(job, options, P, job.n_votes > 0, crossed, used_features)
        return self._with_network(job, outcome)

    def _with_network(self, job: Job, outcome: Outcome) -> Outcome:
        if self.network is None or job.X is None or job.has_features is None:
            return outcome
        rows = job.has_features & (outcome.labels >= 0)
        if not rows.any():
            return outcome
        confidence = new_item_confidence(
            self.network,
            self.scaling,
            rows_of(job.X, rows),
            outcome.labels[rows],
            outcome.confidence[rows],
            VOTES_OF_PROBABILITIES if job.votes is None else job.n_votes[rows],
        )
        return replace(outcome, confidence=with_rows(outcome.confidence, rows, confidence))


def learn(job: Job, options: Options, outcome: Outcome, warnings: tuple[str, ...]) -> Fitted:
    """What a model keeps of a fit."""
    calibration = outcome.calibration
    if options.correct or (calibration is not None and calibration.network is None):
        raise ValueError("there is no model of --correct, or of LDLCC without learning")
    # A function cannot be stored. The workers' history stands in for it, under this name.
    aggregator = "function" if callable(options.aggregator) else options.aggregator
    settings = {
        "aggregator": None if job.votes is None else aggregator,
        "method": options.method,
        "nominal": options.nominal,
        "ordered": options.ordered,
        "exclude_workers": options.exclude_workers,
    }
    classes = tuple(job.originals.classes.get(name, name) for name in job.classes)
    fitted = Fitted(classes=classes, settings=settings, warnings=warnings)
    if job.table is not None:
        fitted = replace(fitted, encoder=fit_encoder(job.table, options.nominal))
    if calibration is not None:
        fitted = replace(fitted, network=calibration.network, scaling=calibration.scaling)
    if job.votes is not None and outcome.P is not None and aggregator not in ("mv", "crossvote"):
        fitted = replace(fitted, history=tally_history(job.votes, outcome.P))
    if isinstance(outcome.crossed, CrossVote):
        fitted = replace(fitted, crossvote=outcome.crossed.model)
    return fitted
