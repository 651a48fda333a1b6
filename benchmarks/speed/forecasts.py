"""The progress line's estimates of the time left, against the time that was left."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.speed.jobs import large_job
from benchmarks.speed.measure import Row
from ldlcc_ref import calibrate, majority_vote, nearest_neighbors
from ldlcc_ref.cli.terminal import SHORT_SECONDS, ProgressLine


def measure(data: Path, quick: bool) -> Iterator[Row]:
    job = large_job(1000 if quick else 100_000, 128)
    line, ticks = ProgressLine(), dict[str, list[tuple[float, float]]]()

    def progress(stage: str, done: int, total: int) -> None:
        line(stage, done, total)
        ticks.setdefault(stage, []).append((time.monotonic(), line.left))

    nearest_neighbors(job.features, 3, progress=progress)
    P, epochs = majority_vote(job.votes), 5 if quick else 150
    calibrate(job.features, P, epochs=epochs, refinement=False, progress=progress)
    for stage, seen in ticks.items():
        now, estimates = np.array(seen).T
        shown = estimates > SHORT_SECONDS
        if shown.any():
            estimates, left = estimates[shown], now[-1] - now[shown]
            worst = np.abs(np.log(estimates / left)).argmax()
            what = f"{stage}: the worst estimate, against the time that was left"
            yield Row(what, estimates[worst], left[worst], cost=True)
