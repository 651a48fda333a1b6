"""The classes and workers that a model knows, and which of a job's votes it counts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ldlcc_ref.crossvote.copies import count_once
from ldlcc_ref.paper.checks import Ints, Mask
from ldlcc_ref.votes import Votes, require_votes


@dataclass(frozen=True, eq=False)
class Roster:
    classes: tuple[str, ...]
    workers: tuple[str, ...]
    speaker: Ints  # (R,) the worker as whom each one counts
    constant_workers: tuple[str, ...]  # they always gave one label
    tested: bool  # the job could test the confidences

    def counted(self, votes: Votes) -> tuple[Votes, Ints]:
        """The votes with each block counted once, and each one's speaker (V,): R for a new one."""
        require_votes(votes)
        if votes.classes != self.classes:
            raise ValueError(
                "votes must have the model's classes, in its order; "
                "pass classes=model.classes to Votes.from_columns"
            )
        new = len(self.workers)
        speakers = [self._speaker_of.get(name, new) for name in votes.workers]
        if len(set(speakers)) < len(speakers):
            first_of: dict[int, int] = {}
            # New workers each speak for themselves.
            firsts = [r if s == new else first_of.setdefault(s, r) for r, s in enumerate(speakers)]
            votes = count_once(votes, np.array(firsts))
        return votes, np.array(speakers)[votes.worker]

    def informed(self, votes: Votes) -> Mask:
        """The items (N,) with a vote by a worker whose answers vary."""
        varies = np.array([name not in self._constant for name in votes.workers])
        return np.bincount(votes.item, varies[votes.worker], votes.n_items) > 0

    @cached_property
    def _speaker_of(self) -> dict[str, int]:
        return dict(zip(self.workers, self.speaker.tolist(), strict=True))

    @cached_property
    def _constant(self) -> set[str]:
        return set(self.constant_workers)
