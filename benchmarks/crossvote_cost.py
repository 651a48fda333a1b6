"""What cross-vote costs on simulated jobs with 9,000 classes, and with a million votes.

    python -m benchmarks.crossvote_cost [--quick]

Times are CPU seconds. With --quick the million votes are left out, and only memory is checked.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ldlcc_ref import cross_vote
from ldlcc_ref.simulation import simulate_job

N_ITEMS = 18_000


def label_in_a_process(n_classes: int) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of `ldlcc label`, with three votes an item."""
    rng = np.random.default_rng(0)
    item = np.repeat(np.arange(N_ITEMS), 3)
    worker = rng.integers(100, size=N_ITEMS)[item] + np.tile([0, 100, 200], N_ITEMS)
    knows = rng.random(len(item)) < rng.uniform(0.6, 0.95, 300)[worker]
    label = np.where(knows, item % n_classes, rng.integers(n_classes, size=len(item)))
    with tempfile.TemporaryDirectory() as folder:
        rows = np.column_stack([item, worker, label])
        np.savetxt(
            Path(folder, "votes.csv"), rows, "%d", ",", header="item,worker,label", comments=""
        )
        words = ["label", str(Path(folder, "votes.csv")), "-o", str(Path(folder, "labels.csv"))]
        process = subprocess.Popen(
            [sys.executable, "-m", "ldlcc_ref", *words], stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"ldlcc label failed with {n_classes:,} classes")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def seconds(run: Callable[[], object]) -> float:
    start = time.process_time()
    run()
    return time.process_time() - start


def race_crowd_kit() -> float:
    """How many times as fast as crowd-kit's Dawid-Skene the fit is. Ours is the median of three."""
    import pandas as pd
    from crowdkit.aggregation import DawidSkene

    votes = simulate_job(
        n_items=200_000, n_workers=2000, n_classes=10, n_features=1, votes_per_item=5
    ).votes
    frame = pd.DataFrame({"task": votes.item, "worker": votes.worker, "label": votes.label})
    theirs = seconds(lambda: DawidSkene().fit(frame))
    ours = np.median([seconds(lambda: cross_vote(votes).confidence) for _ in range(3)])
    print(f"{len(votes):,} votes: {ours:.2f} s, and {theirs:.2f} s for crowd-kit's Dawid-Skene")
    return theirs / ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true")
    quick = parser.parse_args().quick
    costs = {n_classes: label_in_a_process(n_classes) for n_classes in (10, 9000)}
    for n_classes, (cpu, megabytes) in costs.items():
        print(f"{3 * N_ITEMS:,} votes in {n_classes:,} classes: {cpu:.2f} s, {megabytes:.0f} MB")
    claims = {"9,000 classes take under 500 MB": costs[9000][1] < 500}
    if not quick:
        claims["they take under 5 times as long as 10"] = costs[9000][0] < 5 * costs[10][0]
        claims["the fit is 20 times as fast as crowd-kit's"] = race_crowd_kit() >= 20
    if failed := [claim for claim, is_true in claims.items() if not is_true]:
        sys.exit("\n".join(f"not true: {claim}" for claim in failed))


if __name__ == "__main__":
    main()
