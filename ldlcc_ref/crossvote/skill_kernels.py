"""The loop over votes behind `skill.py`."""

import numpy as np

from ldlcc_ref.checks import Floats, Ints
from ldlcc_ref.fast.jit import kernel


@kernel
def posteriors(starts: Ints, label: Ints, log_lift: Floats, prior: Floats, truth: Floats) -> Floats:
    """truth_ic <- prior_c * exp(the summed `log_lift` of i's votes for c), normalised. (N, Q).

    `label` and `log_lift` are by vote (V,). Returns the chance that each vote is right (V,).
    """
    right, logs = np.empty(len(label)), np.empty(len(prior))
    for i in range(len(truth)):
        logs[:] = 0.0
        highest = 0.0
        for v in range(starts[i], starts[i + 1]):
            logs[label[v]] += log_lift[v]
            highest = max(highest, logs[label[v]])
        unvoted, mass = np.exp(-highest), 0.0
        for c in range(len(prior)):
            truth[i, c] = prior[c] * (np.exp(logs[c] - highest) if logs[c] else unvoted)
            mass += truth[i, c]
        for c in range(len(prior)):
            truth[i, c] /= mass
        for v in range(starts[i], starts[i + 1]):
            right[v] = truth[i, label[v]]
    return right
