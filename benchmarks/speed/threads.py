"""What a second thread gives. The answers must be the same to the last bit."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.speed.jobs import large_job
from benchmarks.speed.measure import Row, race, require
from benchmarks.speed.products import tile_products
from ldlcc_ref import calibrate, cross_vote, majority_vote, nearest_neighbors
from ldlcc_ref.paper.checks import Floats
from ldlcc_ref.simulation import simulate_job


def measure(data: Path, quick: bool) -> Iterator[Row]:
    n, epochs, repeats = (10_000, 2, 1) if quick else (100_000, 40, 5)
    job = simulate_job(n_items=n, n_classes=10, n_features=128)
    P, votes = majority_vote(job.votes), large_job(2 * n).votes

    def fit(threads: int) -> Floats:
        return calibrate(job.features, P, epochs=epochs, refinement=False, threads=threads).outputs

    tasks = {
        f"neighbours, {n // 2:,} × 128": partial(nearest_neighbors, job.features[: n // 2], 3),
        f"{epochs} epochs, {n:,} × 128": fit,
        f"cross-vote, {len(votes):,} votes": lambda threads: (
            cross_vote(votes, threads=threads).distribution
        ),
    }
    for what, task in tasks.items():
        times, answers = race({str(t): partial(task, threads=t) for t in (2, 1)}, repeats)
        require(np.array_equal(*answers.values()), f"{what} depends on the thread count")
        yield Row(what, *times.values())
    bare = {str(t): partial(tile_products, job.features[: n // 2], t) for t in (2, 1)}
    yield Row("the machine's limit: the search's bare products", *race(bare, repeats)[0].values())
