"""Adam (Kingma and Ba 2015, Algorithm 1) on one array of parameters."""

import numpy as np

from .checks import Floats

BETA1 = 0.9
BETA2 = 0.999
EPSILON = 1e-8
FLUSH_EVERY = 50  # steps


class Adam:
    """Updates the parameters `theta` in place."""

    def __init__(self, theta: Floats, rate: float) -> None:
        self.theta = theta
        self.rate = rate
        self.t = 0  # steps taken
        self.m = np.zeros_like(theta)  # the running mean of the gradient
        self.v = np.zeros_like(theta)  # and of its square

    def step(self, g: Floats) -> None:
        """theta <- theta - rate * m_hat / (sqrt(v_hat) + epsilon), for the gradient g.

        m_hat is m / c1 and sqrt(v_hat) is sqrt(v) / c2. The fraction is expanded by c2.
        """
        self.t += 1
        self.m *= BETA1
        self.m += (1 - BETA1) * g
        self.v *= BETA2
        self.v += (1 - BETA2) * g**2
        c1 = 1 - BETA1**self.t
        c2 = (1 - BETA2**self.t) ** 0.5
        self.theta -= self.m / (np.sqrt(self.v) + EPSILON * c2) * (self.rate * c2 / c1)

        # Not in the article: a dead unit's moments decay into denormal numbers, which are slow.
        if self.t % FLUSH_EVERY == 0:
            for moment in (self.m, self.v):
                moment[np.abs(moment) < np.finfo(moment.dtype).tiny * 1e8] = 0
