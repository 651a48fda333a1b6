"""Dawid and Skene (1979): a confusion matrix for each worker, by expectation-maximisation."""

from ldlcc_ref import checks
from ldlcc_ref.aggregators.confusion import (
    class_prior,
    index_answers,
    shrunk_confusion,
    tally,
    update_truth,
)
from ldlcc_ref.aggregators.majority import majority_vote
from ldlcc_ref.checks import Floats, Progress, no_progress
from ldlcc_ref.votes import Votes

_SMOOTHING = 0.01  # in votes: just enough that no answer is impossible


def dawid_skene(
    votes: Votes,
    *,
    max_rounds: int = 100,
    tolerance: float = 1e-4,
    progress: Progress = no_progress,
) -> Floats:
    """Class posteriors (N, Q), assuming that workers err independently given the true class.

    From the vote shares, alternate between estimating the class prior and the confusion matrices,
    and P_iq ~ prior_q prod_w C_w(l_iw | q), until no entry of P moves by more than `tolerance`.
    An item without votes gets the prior.

    >>> votes = Votes.from_columns([1, 1, 1, 2, 2], list("xyzxy"), list("AABBB"))
    >>> dawid_skene(votes).argmax(axis=1).tolist()
    [0, 1]
    """
    checks.votes(votes, "Dawid-Skene")
    max_rounds = checks.whole_number("max_rounds", max_rounds, 1)
    tolerance = checks.positive_number("tolerance", tolerance)
    answers = index_answers(votes)
    truth = majority_vote(votes)
    for done in range(max_rounds):
        progress("Dawid-Skene", done, max_rounds)
        prior = class_prior(answers, truth, _SMOOTHING)
        confusion = shrunk_confusion(answers, tally(answers, truth), _SMOOTHING)
        change = update_truth(answers, confusion, prior, truth, leave_out=False)
        if change <= tolerance:
            break
    progress("Dawid-Skene", max_rounds, max_rounds)
    return truth
