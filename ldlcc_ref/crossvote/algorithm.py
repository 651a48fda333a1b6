"""Cross-vote from end to end: fit a model to a job, and say how far to trust its labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from ldlcc_ref.aggregators.needs import gold_indices
from ldlcc_ref.crossvote import constants
from ldlcc_ref.crossvote.accuracy import right_count_range
from ldlcc_ref.crossvote.agreement import constant_workers, standing
from ldlcc_ref.crossvote.ballots import Ballots
from ldlcc_ref.crossvote.copies import count_once, find_copies, speakers
from ldlcc_ref.crossvote.duel import duel
from ldlcc_ref.crossvote.gold import learn_from_gold
from ldlcc_ref.crossvote.judgement import Judgement, grades_of
from ldlcc_ref.crossvote.model import CrossVoteModel, Outside
from ldlcc_ref.crossvote.outside import checked_features, from_probabilities, learn_features, weigh
from ldlcc_ref.crossvote.roster import Roster
from ldlcc_ref.crossvote.skill import fit_crowd
from ldlcc_ref.crossvote.warnings import naming, vote_warnings
from ldlcc_ref.messages import listing
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints, Progress, no_progress
from ldlcc_ref.votes import Votes, require_votes

_UNDESCRIBED = "judged from votes alone, for lack of features"
_COPIES = "workers who agree far more than skill explains, as copies would, were counted once"


@dataclass(frozen=True, eq=False, repr=False)
class CrossVote(Judgement):
    """A job's `labels` and `confidence` (N,), and its `distribution` (N, Q), one-hot on gold items.

    The confidence of any aggregator's labels is `chance_of(labels)`.
    """

    model: CrossVoteModel
    warnings: tuple[str, ...]
    trust: float  # of Eq. 4: how far the workers are trusted to err independently
    copies: tuple[tuple[int, ...], ...]  # blocks of workers that were found and counted once
    _ordered: bool

    @property
    def used_features(self) -> bool:
        return self.model.uses_features

    @property
    def gold_is_random(self) -> bool:
        return self.model.lesson is not None

    @property
    def within_one(self) -> Floats | None:
        """The chance (N,) that each ordered label is at most one grade from the truth."""
        grades = grades_of(self.model.classes)
        return self.chance_within_one(self.labels, grades) if self._ordered else None

    @cached_property
    def accuracy_range(self) -> tuple[float, float]:
        """An estimated 90% range for the share of `labels` that are right."""
        return self.range_of(self.labels)

    def range_of(self, labels: ArrayLike, among: ArrayLike | None = None) -> tuple[float, float]:
        """The same range for other labels. One whose confidence is `assumed` may be right or wrong.

        labels: a class index (N,) for every item.
        among: a mask (N,) of the items to count. If it has none, the range is NaN.

        >>> result = cross_vote(Votes.from_columns([*"111222"], [*"abcabc"], [*"xxxyyy"]))
        >>> result.range_of([1, 0])[1] < result.accuracy_range[1]
        True
        """
        labels = checks.class_indices("labels", labels, len(self.labels), len(self.model.classes))
        chosen = np.ones(len(labels), bool)
        if among is not None:
            chosen = checks.mask("among", among, len(labels))
        if not chosen.any():
            return float("nan"), float("nan")

        judged = chosen & ~self.assumed
        checked: Floats = np.zeros(0)
        if self.gold_is_random:
            before_gold = Judgement(self._table, np.full(len(labels), -1), self.assumed)
            checked = before_gold.confidence[self._gold >= 0]
        is_own = labels == self.labels
        low, high = right_count_range(
            self.chance_of(labels)[judged], self.confidence[judged], is_own[judged], checked
        )
        return float(low / chosen.sum()), float((high + np.sum(chosen & ~judged)) / chosen.sum())


def cross_vote(
    votes: Votes,
    X: ArrayLike | None = None,
    *,
    has_features: ArrayLike | None = None,
    probabilities: ArrayLike | None = None,
    gold: ArrayLike | None = None,
    random_gold: bool = False,
    ordered: bool = False,
    groups: Sequence[Sequence[int]] = (),
    seed: int = 0,
    threads: int = 1,
    progress: Progress = no_progress,
) -> CrossVote:
    """A label and a confidence for every item, from its votes and all else that is known.

    votes: the job's `Votes`. Every array's rows follow `votes.items`.
    X: features (N, M), which are encoded but need not be scaled.
    has_features: a mask (N,) of the rows of X to use. The default is all of them.
    probabilities: (N, Q), from a model that was not trained on these items' votes, with a row of
        NaN where it gave none. The columns follow `votes.classes`, unless a frame's name them.
    gold: known class indices (N,), with -1 for unknown. They settle their own items.
    random_gold: you vouch that the gold items were drawn at random. Gold then also teaches how far
        to believe each worker, and may overturn what the votes agree on.
    ordered: `votes.classes` are grades in order, so the result has `within_one`.
    groups: lists of the indices of workers who count as one.
    seed: draws the samples that keep large jobs quick.
    threads: how many to use for the features. It changes no result.
    progress: called as progress(stage, done, total).

    >>> votes = Votes.from_columns([*"111222333"], [*"abcabcabc"], [*"xxxyyyxxy"])
    >>> result = cross_vote(votes)
    >>> result.labels, result.confidence.argmin()
    (array([0, 1, 0]), np.int64(2))
    """
    require_votes(votes)
    rng = np.random.default_rng(checks.whole_number("seed", seed, 0))
    threads = checks.whole_number("threads", threads, 1)
    truth = gold_indices(votes, gold)
    sample = truth if random_gold else np.full(votes.n_items, -1)
    if X is None and has_features is not None:
        raise ValueError("has_features was given without X")
    features = None if X is None else checked_features(votes, X, has_features)
    predicted = None if probabilities is None else from_probabilities(votes, probabilities)

    copies = find_copies(count_once(votes, speakers(votes.n_workers, groups)))
    model, ballots, trust, warnings = _from_votes(votes, [*groups, *copies], sample, rng, progress)
    if copies:
        blocks = [listing([votes.workers[worker] for worker in block], 8) for block in copies]
        warnings.append(f"{_COPIES}: {'; '.join(blocks)}")

    outside = {}
    if features is not None:
        learned = learn_features(features, ballots, rng, threads, progress)
        if learned is None:
            warnings.append("features were not used: too few items have both features and votes")
        else:
            ridge, outside["features"] = learned
            model = replace(model, ridge=replace(ridge, feature_names=checks.column_names(X) or ()))
            lacking = ~features.has & (np.bincount(votes.item, minlength=votes.n_items) > 0)
            warnings += naming(_UNDESCRIBED, votes.items, lacking)
    if predicted is not None:
        outside["probabilities"] = predicted
    model = _with_outside(model, ballots, outside, rng)
    if np.any(sample >= 0):
        model = _with_gold(model, ballots, outside, sample, rng)
    return CrossVote(
        _table=model.table(ballots, outside),
        _gold=truth,
        assumed=model.assumed(votes, outside) & (truth < 0),
        model=model,
        warnings=tuple(warnings),
        trust=trust,
        copies=tuple(map(tuple, copies)),
        _ordered=ordered,
    )


def _from_votes(
    votes: Votes,
    blocks: Sequence[Sequence[int]],
    sample: Ints,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[CrossVoteModel, Ballots, float, list[str]]:
    """The model of Eq. 1 to 5, the votes with their worth, the trust, and any warnings."""
    speaker = speakers(votes.n_workers, blocks)
    named = judged = count_once(votes, speaker)
    uses = np.bincount(named.label, minlength=votes.n_classes)
    n_gold = int(np.sum(sample >= 0))
    has_checks = np.bincount(named.item).max() > 1 or n_gold >= constants.ENOUGH_GOLD
    constant = tuple(compress(votes.workers, constant_workers(votes)))
    tested = bool(has_checks and np.count_nonzero(uses) > 1)
    roster = Roster(votes.classes, votes.workers, speaker, constant, tested)
    if roster.informed(votes).sum() < np.count_nonzero(np.bincount(votes.item)) / 2:
        # Most items have only rules that say one thing or abstain, which Eq. 1 would ignore.
        judged = replace(named, worker=np.zeros_like(named.worker), workers=("",))
        roster = replace(roster, workers=("",), speaker=np.zeros(1, int))

    fit = fit_crowd(judged, sample, progress)
    workers = standing(fit, sample)
    trust = float(duel(judged, fit, workers, rng).trust())
    model = CrossVoteModel(
        roster=roster,
        lone=uses == 1,
        crowd=fit.crowd,
        smoothing=constants.GUESSERS_SMOOTHING if workers.all_guess else constants.SMOOTHING,
        reading_weights=np.array([(1 - trust) * constants.POWER, trust]),
        outside_weights={},
    )
    warnings = vote_warnings(named, n_gold, workers if judged is named else None)
    return model, fit.ballots.without_strays(model.lone), trust, warnings


def _with_outside(
    model: CrossVoteModel, ballots: Ballots, outside: Outside, rng: np.random.Generator
) -> CrossVoteModel:
    """The model with Eq. 6. Each kind of evidence is weighed by what it adds to those before it."""
    for kind, evidence in outside.items():
        hidden = ballots.sample(evidence.has[ballots.item], rng)
        items = ballots.item[hidden]
        support, lifts = ballots.rest(hidden, ballots.skill), ballots.rest(hidden, ballots.lift)
        gains = model.gain(support, lifts, np.arange(len(model.classes)))
        earlier = {name: outside[name].on(items) for name in model.outside_weights}
        scores, labels = model.scores(gains, earlier), ballots.label[hidden]
        weights = weigh(kind, scores, model.crowd.frequency, evidence.rows[items], labels)
        model = replace(model, outside_weights={**model.outside_weights, kind: weights})
    return model


def _with_gold(
    model: CrossVoteModel, ballots: Ballots, outside: Outside, gold: Ints, rng: np.random.Generator
) -> CrossVoteModel:
    """The model with Eq. 7, from a random sample of `gold` (N,)."""
    most = min(constants.TRAINING_ITEMS, 1 + constants.GOLD_CELLS // len(model.classes))
    items = rng.permutation(np.flatnonzero(gold >= 0))[:most]
    ballots = ballots.on(items)
    cells = ballots.cells
    gains = cells.table(model.gain(cells.sum(ballots.skill), cells.sum(ballots.lift), cells.label))
    scores = model.scores(gains, {kind: evidence.on(items) for kind, evidence in outside.items()})
    return replace(model, lesson=learn_from_gold(model.crowd, ballots, scores, gold[items]))
