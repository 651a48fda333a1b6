"""What one fit learned, and how it judges items that it never saw."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ldlcc_ref.aggregators.majority import majority_vote
from ldlcc_ref.crossvote.model import CrossVoteModel
from ldlcc_ref.errors import InputError, Option
from ldlcc_ref.features import Encoder
from ldlcc_ref.job.history import History
from ldlcc_ref.job.inputs import Job, Vocabulary
from ldlcc_ref.job.settings import Settings, Sources
from ldlcc_ref.job.steps import Crossed, Outcome, first_labels, network_rows, rows_of, with_rows
from ldlcc_ref.names import as_text
from ldlcc_ref.paper.algorithm import confidence_from_outputs
from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.paper.network import Network
from ldlcc_ref.paper.scaling import Scaling

NETWORK_VOTES = 0.25  # what LDLCC's network is worth on a new item
VOTES_OF_PROBABILITIES = 3  # what given probabilities are worth beside it


@dataclass(frozen=True, eq=False, kw_only=True)
class Learned:
    classes: tuple[Any, ...]  # the caller's own values
    settings: Settings
    warnings: tuple[str, ...]  # the fit's
    withdrawn_by: str = ""  # the evidence that withdrew the fit's cut
    encoder: Encoder | None = None
    scaling: Scaling | None = None  # of the network's inputs
    network: Network | None = None
    history: History | None = None
    crossvote: CrossVoteModel | None = None
    tested: bool = True  # the fitted job could test cross-vote's confidences
    constant_workers: tuple[str, ...] = ()  # their votes alone support no confidence

    @property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(tuple(map(as_text, self.classes)), self.encoder)

    def check(self, sources: Sources) -> None:
        """Refuse sources of another kind than those of the fit."""
        if self.settings.aggregator is None:
            if sources.probabilities is None or sources.votes is not None:
                raise InputError("the model was fitted to probabilities; give it those")
        elif sources.votes is None:
            raise InputError("the model was fitted to votes; give it those")
        elif sources.probabilities is not None and self.crossvote is None:
            raise InputError(
                "only a model of cross-vote can use ", Option("probabilities"), " beside votes"
            )
        if self.encoder is not None and sources.features is None:
            raise InputError(
                "the model was fitted with features; give them with ",
                Option("features"),
                ", or fit a model without them",
            )

    def judge(self, job: Job) -> Outcome:
        crossed = self._crossed(job)
        reached = job.n_votes > 0
        if job.votes is None:
            P = job.P
            reached = np.ones(len(job.items), bool)
        elif crossed is not None and self.settings.aggregator == "crossvote":
            P = crossed.distribution
        elif self.history is not None:
            P = self.history.apply(job.votes)
        else:
            P = majority_vote(job.votes)
        outcome = first_labels(job, self.settings, P, reached, crossed)
        return self._with_network(job, outcome)

    def _crossed(self, job: Job) -> Crossed | None:
        model = self.crossvote
        votes = job.votes
        if model is None or votes is None:
            return None
        described = None if job.X is None else job.has_features
        P = model.apply(votes, job.X, has_features=described, probabilities=job.P)
        telling = np.array([name not in self.constant_workers for name in votes.workers])
        supported = np.bincount(votes.item, telling[votes.worker], votes.n_items) > 0
        if model.uses_features:
            supported |= job.has_features
        return Crossed(P, ~(supported & self.tested), model.uses_features)

    def _with_network(self, job: Job, outcome: Outcome) -> Outcome:
        rows = network_rows(job, outcome)
        if self.network is None or self.scaling is None or job.X is None or not rows.any():
            return outcome
        outputs = self.network.predict(self.scaling.apply(rows_of(job.X, rows)))
        n_votes = VOTES_OF_PROBABILITIES if job.votes is None else job.n_votes[rows]
        confidence = new_item_confidence(
            outcome.confidence[rows], n_votes, outputs, outcome.labels[rows]
        )
        return replace(outcome, confidence=with_rows(outcome.confidence, rows, confidence))


def new_item_confidence(
    raw_confidence: Floats, n_votes: Ints | int, outputs: Floats, labels: Ints
) -> Floats:
    """Our rule for items that LDLCC was not trained on, for which the paper has none. (N,).

    In a fit the network has learned each item's own votes, so Eq. 14 reflects them. On a new item
    it knows only the features. Its share for the label then counts as a quarter of a vote.
    """
    by_features = confidence_from_outputs(np.maximum(outputs, 0), reading="label", labels=labels)
    return (n_votes * raw_confidence + NETWORK_VOTES * by_features) / (n_votes + NETWORK_VOTES)
