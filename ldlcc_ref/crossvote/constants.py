"""All that was fitted to real jobs' gold, by `python -m benchmarks.crossvote`."""

from dataclasses import dataclass

import numpy as np

from ldlcc_ref.paper.checks import Floats


@dataclass(frozen=True)
class Constants:
    next_vote: float = 0.792  # the weights of Eq. 7
    share: float = 0.047
    damping: float = 249.0
    deviation: float = 0.54  # of the shift in Eq. 10

    def trust(self, dependence: float) -> float:
        return 1 / (1 + self.damping * dependence)

    def weights(self, next_weights: Floats, dependence: float) -> Floats:
        """Eq. 7 as a weight (5,) for each of the `Terms`, given those (4,) of Eq. 6."""
        cautious = self.next_vote * next_weights
        cautious[0] += self.share
        trust = self.trust(dependence)
        return np.append((1 - trust) * cautious, trust)
