"""Dawid-Skene and cross-vote on up to ten million simulated votes, against crowd-kit."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from crowdkit.aggregation import DawidSkene

from benchmarks.speed.jobs import command_on, large_job
from benchmarks.speed.measure import Row, race, race_processes, require, run_python
from ldlcc_ref import Votes
from ldlcc_ref.aggregators import dawid_skene
from ldlcc_ref.simulation import simulate_job


def race_dawid_skene(votes: Votes, repeats: int) -> tuple[float, float, int]:
    """Seconds for crowd-kit's default fit, for as many rounds of ours, and that many."""
    frame = pd.DataFrame({"task": votes.item, "worker": votes.worker, "label": votes.label})
    rounds, stages = len(DawidSkene().fit(frame).loss_history_), []

    def ours() -> np.ndarray:
        stages.clear()
        never = 1e-300
        return dawid_skene(
            votes, max_rounds=rounds, tolerance=never, progress=lambda *step: stages.append(step)
        )

    times, found = race({"theirs": lambda: DawidSkene().fit(frame), "ours": ours}, repeats)
    require(len(stages) == rounds, "our Dawid-Skene ran fewer rounds")
    same = found["ours"].argmax(axis=1) == found["theirs"].labels_.sort_index()
    require(same.mean() > 0.97, f"only {same.mean():.1%} of labels are crowd-kit's")
    return times["theirs"], times["ours"], rounds


def measure(data: Path, quick: bool) -> Iterator[Row]:
    n, repeats = (2000, 1) if quick else (200_000, 3)
    runs = {}
    for n_items in (n // 10, n, 10 * n):
        job = large_job(n_items)
        size = len(job.votes)
        with command_on(job, "label") as words, tempfile.TemporaryDirectory() as folder:
            commands = {"alone": [*words, "--threads", 1]}
            if n_items <= n:
                extras = "--report", Path(folder, "p.html"), "--worker-table", Path(folder, "w.csv")
                commands["report"] = [*commands["alone"], *extras]
            found = race_processes(commands, repeats if n_items <= n else 1)
        run = runs[n_items] = found["alone"]
        point = {"curve": "cross-vote, one thread", "size": size}
        yield Row(f"{size:,} votes", run.seconds, gigabytes=run.gigabytes, **point)
        if n_items <= n:
            what = "the same with a report and a worker table: against the run alone"
            yield Row(what, found["report"].seconds, run.seconds, cost=True)
        if n_items == n:
            theirs, ours, rounds = race_dawid_skene(job.votes, repeats)
            yield Row("the run alone: against crowd-kit's Dawid-Skene fit", run.seconds, theirs)
            yield Row(f"{rounds} rounds of our Dawid-Skene: against that fit", ours, theirs)
    what = f"the same: against {size // 10:,} votes"
    yield Row(what, runs[10 * n].seconds, runs[n].seconds, cost=True)

    job = simulate_job(
        n_items=n // 2, n_workers=300, n_classes=n // 200, n_features=1, votes_per_item=3
    )
    with command_on(job, "label") as words:
        run = run_python(words)
    what = f"{len(job.votes):,} votes, three an item, in {job.votes.n_classes:,} classes"
    yield Row(what, run.seconds, gigabytes=run.gigabytes)
