"""Simulated jobs, run through the command line from file to file."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.speed.measure import require
from ldlcc_ref.formats import read_result
from ldlcc_ref.formats.writing import write_files
from ldlcc_ref.simulation import SimulatedJob, simulate_job
from ldlcc_ref.votes import Votes


def large_job(n_items: int, n_features: int = 1) -> SimulatedJob:
    """Five votes an item, 10 classes, and a worker for every 100 items."""
    sizes = {"n_workers": max(n_items // 100, 16), "n_classes": 10, "votes_per_item": 5}
    return simulate_job(n_items=n_items, n_features=n_features, **sizes)


def write_votes(path: str | Path, votes: Votes) -> None:
    columns = {
        "item": np.array(votes.items, object)[votes.item].tolist(),
        "worker": np.array(votes.workers, object)[votes.worker].tolist(),
        "label": np.array(votes.classes, object)[votes.label].tolist(),
    }
    write_files([(path, columns)], inputs=())


@contextmanager
def command_on(job: SimulatedJob, name: str, features: bool = False) -> Iterator[list[object]]:
    """The words of `ldlcc NAME` on the job's files. Its result is checked when the block ends."""
    with tempfile.TemporaryDirectory() as folder:
        votes, X, out = (Path(folder, file) for file in ("votes.csv", "X.npy", "result.csv"))
        if features:  # the rows of a .npy file are the items 0, 1, 2 and so on
            ids = tuple(map(str, range(job.votes.n_items)))
            job = replace(job, votes=replace(job.votes, items=ids))
        write_votes(votes, job.votes)
        np.save(X, job.features)
        yield ["-m", "ldlcc_ref", name, votes, *["--features", X] * features, "-o", out]
        result = read_result(out)
    require(result.items == job.votes.items, "the result's items are not the job's")
    right = np.array(result.labels) == np.array(job.votes.classes)[job.truth]
    require(result.confidence[right].mean() > result.confidence[~right].mean(), "confidences")
