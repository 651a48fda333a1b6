"""Each worker's record against an aggregator's labels, which stands in for it on new items."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ldlcc_ref.crossvote.regression import softmax
from ldlcc_ref.paper.checks import Floats
from ldlcc_ref.votes import Votes

MAX_CELLS = 50_000_000
_CROWD_VOTES = 2.0  # votes of the whole crowd in each row of a worker's confusion matrix


@dataclass(frozen=True, eq=False)
class History:
    workers: tuple[str, ...]
    counts: Floats  # (R, Q, Q) how often a worker gave label l (axis 1) to class q (axis 2)

    def apply(self, votes: Votes) -> Floats:
        """P_iq ~ prior_q * prod_votes P(label | q, worker). (N, Q). A new worker is the crowd."""
        row = np.array([self._rows.get(name, -1) for name in votes.workers])
        scores = np.tile(np.log(self.counts.sum(axis=(0, 1)) + 1), (votes.n_items, 1))
        np.add.at(scores, votes.item, self._log_confusion[row[votes.worker], votes.label])
        return softmax(scores)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.workers)}

    @cached_property
    def _log_confusion(self) -> Floats:
        """(R + 1, Q, Q), with the crowd last."""
        crowd = self.counts.sum(axis=0) + 1 / self.counts.shape[1]
        crowd /= crowd.sum(axis=0)
        shrunk = np.concatenate([self.counts + _CROWD_VOTES * crowd, crowd[None]])
        return np.log(shrunk / shrunk.sum(axis=1, keepdims=True))


def tally_history(votes: Votes, P: Floats) -> History:
    R = votes.n_workers
    Q = votes.n_classes
    if R * Q * Q > MAX_CELLS:
        raise ValueError(
            f"a model of this aggregator needs workers x classes² numbers, and the limit is "
            f"{MAX_CELLS:,}; use --aggregator crossvote or mv"
        )
    counts = np.zeros((R, Q, Q))
    np.add.at(counts, (votes.worker, votes.label), P[votes.item])
    return History(votes.workers, counts)
