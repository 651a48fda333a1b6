"""What features and probabilities are worth in this job, by how well they predict hidden votes."""

import numpy as np

from ldlcc_ref.crossvote.ballots import Ballots
from ldlcc_ref.crossvote.hidden import Hidden, hide
from ldlcc_ref.crossvote.model import CrossVoteModel, weighted
from ldlcc_ref.crossvote.outside import FEATURES, PROBABILITIES, VOTES_ALONE, Outside
from ldlcc_ref.crossvote.regression import Prior, fit_few
from ldlcc_ref.paper.checks import Floats, Ints

# On the weights of Eq. 8, when they predict a vote and not the truth.
PRIOR = Prior(
    centre=np.array([0.6, 0.4, 0.0, 0.0]),
    deviation=np.array([0.3, 0.5, 5.0, 0.5]),
    lowest=np.array([0.0, -np.inf, 0.0, 0.0]),  # no evidence may count against its own class
)
LEAST_TEMPERATURE = 0.4


def weigh_outside(
    model: CrossVoteModel, ballots: Ballots, outside: Outside, rng: np.random.Generator
) -> tuple[Floats, bool]:
    """The weights of Eq. 8 for each kind of item (4, 4), and whether their search converged.

    Hidden votes are predicted without the outside evidence, and with it. A vote is noisier than the
    truth, so the change in the weights is divided by the weight that the votes had alone.
    """
    weights = np.tile(VOTES_ALONE, (4, 1))
    converged = True
    voted = ballots.sizes() > 0
    for kind in (FEATURES, PROBABILITIES, FEATURES | PROBABILITIES):
        among = (outside.kinds & kind == kind) & voted
        if not among.any():
            # Only a new item can be of this kind. It takes the weights of evidence that was seen.
            seen = FEATURES if outside.ridge else PROBABILITIES
            weights[kind] = weights[kind & seen]
            continue
        hidden = hide(model.crowd, ballots, among, rng)
        scores = weighted(model.weights, hidden.rest)
        terms = outside.terms(scores, model.crowd.frequency, hidden.item)
        alone, alone_converged = _fit_weights(terms, hidden.votes.label, 0)
        joint, joint_converged = _fit_weights(terms, hidden.votes.label, kind)
        weights[kind] += (joint - alone) / max(alone[0], LEAST_TEMPERATURE)
        converged = converged and alone_converged and joint_converged
    return weights, converged


def _fit_weights(terms: Floats, labels: Ints, kind: int) -> tuple[Floats, bool]:
    """The weights (4,) that best predict `labels`, with 0 for evidence that `kind` lacks."""
    used = np.array([True, True, kind & FEATURES, kind & PROBABILITIES], bool)
    prior = Prior(PRIOR.centre[used], PRIOR.deviation[used], PRIOR.lowest[used])
    weights = np.zeros(len(used))
    weights[used], converged = fit_few(terms[used], labels, prior)
    return weights, converged


def hidden_losses(model: CrossVoteModel, hidden: Hidden, outside: Outside) -> tuple[float, float]:
    """The mean log loss on hidden votes: the model's, and that of the other votes' shares."""
    votes = hidden.votes
    guess = votes.skill / np.expm1(votes.lift)
    if_class = guess[:, None] * np.exp(model.crowd.likelihood(votes))
    chance = np.sum(model.before_gold(hidden.rest, outside, hidden.item) * if_class, axis=1)
    shares = (hidden.n_alike + model.crowd.frequency[votes.label]) / (hidden.n_rest + 1)
    return -float(np.log(chance).mean()), -float(np.log(shares).mean())
