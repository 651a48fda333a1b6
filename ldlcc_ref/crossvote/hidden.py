"""Hide votes and predict them, to learn what features and probabilities are worth in this job."""

from dataclasses import dataclass

import numpy as np

from ldlcc_ref.crossvote.ballots import Ballots, by_item
from ldlcc_ref.crossvote.model import CrossVoteModel, weighted
from ldlcc_ref.crossvote.outside import FEATURES, PROBABILITIES, Outside
from ldlcc_ref.crossvote.regression import fit_softmax
from ldlcc_ref.paper.checks import Floats, Ints, Mask

SAMPLE_CELLS = 2**19  # hidden votes, times classes and votes an item
MIN_SAMPLE = 2000
VOTES_ALONE = (1.0, 0.0, 0.0, 0.0)  # weights of the terms of Eq. 7
# A Gaussian prior on the same weights, when they predict a vote and not the truth.
CENTRE = np.array([0.6, 0.4, 0.0, 0.0])
DEVIATION = np.array([0.3, 0.5, 5.0, 0.5])
LOWEST = np.array([0.0, -np.inf, 0.0, 0.0])  # no evidence may count against its own class
LEAST_TEMPERATURE = 0.4


@dataclass(frozen=True, eq=False)
class Hidden:
    item: Ints  # (n,)
    votes: Ballots  # the n hidden votes
    rest: Ballots  # for each, the other votes on its item


def hide(ballots: Ballots, among: Mask, n_classes: int, rng: np.random.Generator) -> Hidden:
    """A sample of the votes on the items `among` (N,), or all of them if they are few."""
    sizes = ballots.sizes()
    chosen = np.flatnonzero(np.repeat(among, sizes))
    most = max(int(SAMPLE_CELLS / (n_classes + sizes @ sizes / sizes.sum())), MIN_SAMPLE)
    if len(chosen) > most:
        chosen = np.sort(rng.choice(chosen, most, replace=False))
    item = np.searchsorted(ballots.starts, chosen, side="right") - 1
    return Hidden(item, ballots.take(np.arange(len(item) + 1), chosen), ballots.of(item, chosen))


def weigh_outside(
    model: CrossVoteModel, ballots: Ballots, outside: Outside, rng: np.random.Generator
) -> tuple[Floats, bool]:
    """The weights of Eq. 7 for each kind of item (4, 4), and whether their search converged.

    Hidden votes are predicted without the outside evidence, and with it. A vote is noisier than the
    truth, so the change in the weights is divided by the weight that the votes had alone.
    """
    weights, converged = np.tile(VOTES_ALONE, (4, 1)), True
    for kind in (FEATURES, PROBABILITIES, FEATURES | PROBABILITIES):
        among = (outside.kinds & kind == kind) & (ballots.sizes() > 0)
        if not among.any():
            weights[kind] = weights[kind & FEATURES if outside.ridge else kind & PROBABILITIES]
            continue
        hidden = hide(ballots, among, len(model.classes), rng)
        scores = weighted(model.weights, model.crowd.terms(hidden.rest))
        terms = outside.terms(scores, model.crowd.frequency, hidden.item)
        alone, first = _fit_weights(terms, hidden.votes.label, 0)
        joint, second = _fit_weights(terms, hidden.votes.label, kind)
        weights[kind] += (joint - alone) / max(alone[0], LEAST_TEMPERATURE)
        converged &= first and second
    return weights, converged


def _fit_weights(terms: Floats, labels: Ints, kind: int) -> tuple[Floats, bool]:
    """The weights (4,) that best predict `labels`, with 0 for evidence that `kind` lacks."""
    used = np.array([1, 1, kind & FEATURES, kind & PROBABILITIES]) > 0
    weights = np.zeros(len(used))
    prior = CENTRE[used], DEVIATION[used], LOWEST[used]
    weights[used], converged = fit_softmax(terms[used], labels, *prior)
    return weights, converged


def hidden_losses(model: CrossVoteModel, hidden: Hidden, outside: Outside) -> tuple[float, float]:
    """The mean log loss on hidden votes: the model's, and that of the other votes' shares."""
    crowd, votes, rows = model.crowd, hidden.votes, np.arange(len(hidden.item))
    guess = votes.skill / np.expm1(votes.lift)
    if_class = guess[:, None] * np.exp(crowd.independent(votes)) / crowd.prior
    chance = np.sum(model.distribution(hidden.rest, outside, hidden.item) * if_class, axis=1)
    counts = by_item(hidden.rest.starts, hidden.rest.label, len(crowd.prior)).toarray()
    shares = (counts + crowd.frequency)[rows, votes.label] / (hidden.rest.sizes() + 1)
    return -float(np.log(chance).mean()), -float(np.log(shares).mean())
