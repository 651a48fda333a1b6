from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from ldlcc_ref.simulation import simulate_job


class Frames(SimpleNamespace):
    """Not printed in full with each of Hypothesis's examples."""

    __repr__ = object.__repr__


@pytest.fixture(scope="session")
def frames():
    """A simulated job of 200 items as frames, with integer ids from 1000 and integer labels."""
    job = simulate_job(n_items=200, n_workers=9, n_classes=3, n_features=3, votes_per_item=3)
    codes, ids = job.votes, 1000 + np.arange(200)
    votes = pd.DataFrame({"task": ids[codes.item], "worker": codes.worker, "label": codes.label})
    features = pd.DataFrame(job.features.astype(float), columns=["x", "y", "z"])
    features["coat"] = np.array(["long", "short", "none"])[(job.truth + (ids % 4 == 0)) % 3]
    features.insert(0, "task", ids)
    gold = pd.DataFrame({"task": ids, "label": job.truth})
    return Frames(job=job, ids=ids, votes=votes, features=features, gold=gold)
