"""Dawid and Skene (1979): a confusion matrix for each worker, by expectation-maximisation.

A pair is a worker with a label that they have given; there are U of them. Tallies are kept by pair
and for one true class at a time, so the posteriors are the only table that grows with the classes.
"""

import numpy as np

from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats, Ints, Progress, no_progress
from ldlcc_ref.votes import Votes, item_starts, require_votes

MAX_CELLS = 500_000_000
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
    and P_iq ~ prior_q prod_w C_w(l_iw | q). An item without votes gets the prior.

    votes: the job, with its workers.
    max_rounds: the most rounds to run.
    tolerance: it stops once no entry of P moves by more than this.
    progress: called as `progress(stage, done, total)` during long work.

    >>> votes = Votes.from_columns([1, 1, 1, 2, 2], list("xyzxy"), list("AABBB"))
    >>> dawid_skene(votes).argmax(axis=1).tolist()
    [0, 1]
    """
    require_votes(votes, "Dawid-Skene")
    max_rounds = checks.whole_number("max_rounds", max_rounds, 1)
    tolerance = checks.positive_number("tolerance", tolerance)
    fit = Posteriors(votes)
    change = np.empty_like(fit.by_class)
    for done in range(1, max_rounds + 1):
        change[:] = fit.by_class
        fit.update()
        change -= fit.by_class
        settled = max(change.max(), -change.min()) <= tolerance
        progress("Dawid-Skene", max_rounds if settled else done, max_rounds)
        if settled:
            break
    del change  # with many classes, a third table would not fit
    return np.ascontiguousarray(fit.by_class.T)


class Posteriors:
    """Each class's posterior for each item, `by_class` (Q, N). It starts as the vote shares."""

    def __init__(self, votes: Votes) -> None:
        N, Q = votes.n_items, votes.n_classes
        if max(N, votes.n_workers) * Q > MAX_CELLS:
            raise ValueError(
                f"votes has too many classes ({Q}): its tables would exceed {MAX_CELLS:,} cells; "
                "merge rare classes, or split the job"
            )
        self.item = votes.item
        self.starts = item_starts(votes)
        self.pair, self.worker, self.label = _number_pairs(votes)
        self.n_votes = np.diff(self.starts)
        cell = votes.label * np.int64(N) + votes.item
        counts = np.bincount(cell, np.ones(len(votes)), Q * N).astype(np.float64, copy=False)
        self.by_class = counts.reshape(Q, N)
        self.by_class[:, self.n_votes == 0] = 1
        self.by_class /= self.by_class.sum(axis=0)

    def update(self) -> None:
        """One round, in place: the prior and the confusions, then the posteriors."""
        from ldlcc_ref.aggregators.dawid_skene_kernels import RUN, confusion, multiply_chances

        truth = self.by_class
        priors = truth @ (self.n_votes > 0) + _SMOOTHING
        for q, prior in enumerate(priors):
            chance = confusion(
                self.item, self.pair, self.worker, self.label, truth[q], len(truth), _SMOOTHING
            )
            multiply_chances(self.starts, self.pair, chance, prior, truth[q])

        in_logs = np.flatnonzero(self.n_votes >= RUN)  # their products came back as logarithms
        logs = truth[:, in_logs]
        truth[:, in_logs] = np.exp(logs - logs.max(axis=0))
        truth /= truth.sum(axis=0)


def _number_pairs(votes: Votes) -> tuple[Ints, Ints, Ints]:
    """Each vote's pair (V,), and each pair's worker (U,) and label (U,)."""
    number = np.zeros((votes.n_workers, votes.n_classes), np.int32)
    number[votes.worker, votes.label] = 1
    worker, label = np.nonzero(number)
    number[worker, label] = np.arange(len(label))
    return number[votes.worker, votes.label], worker.astype(np.int32), label.astype(np.int32)
