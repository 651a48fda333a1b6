"""LDLCC through the command line, on simulated items with 128 features."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.jobs import command_on, large_job
from benchmarks.speed.measure import Row, run_python


def ldlcc_row(n_items: int, quick: bool) -> Row:
    n_items, epochs = (n_items // 500 + 500, 50) if quick else (n_items, 1000)
    job = large_job(n_items, 128)
    with command_on(job, "calibrate", features=True) as words:
        run = run_python([*words, "--threads", 2, "--epochs", epochs])
    point = {"curve": "LDLCC, two threads", "size": len(job.votes)}
    return Row(f"{n_items:,} items", run.seconds, gigabytes=run.gigabytes, **point)


def measure(data: Path, quick: bool) -> Iterator[Row]:
    for n_items in (2000, 20_000, 200_000):
        yield ldlcc_row(n_items, quick)
