"""Timing, peak memory, and the rows of the table."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from benchmarks.markdown import markdown_table


@dataclass(frozen=True)
class Row:
    what: str
    ours: float | None = None  # seconds
    other: float | None = None
    cost: bool = False  # the ratio is ours over the other, not the other over ours
    gigabytes: float | None = None
    curve: str | None = None  # the line of the plot that gets the point (size, ours, gigabytes)
    size: int | None = None

    def cells(self) -> dict[str, str]:
        times = {"ours, s": self.ours, "other, s": self.other}
        cells = {name: f"{float(f'{t:.3g}'):g}" for name, t in times.items() if t is not None}
        if self.other is not None and self.cost:
            cells["cost"] = f"{self.ours / self.other:.2f}"
        elif self.other is not None:
            cells["speed-up"] = f"{self.other / self.ours:.2f}"
        return cells | ({} if self.gigabytes is None else {"memory, GB": f"{self.gigabytes:.2f}"})


def table(rows: Sequence[Row]) -> str:
    names = ("ours, s", "other, s", "speed-up", "cost", "memory, GB")
    used = [name for name in names if any(name in row.cells() for row in rows)]
    lines = ([row.what, *(row.cells().get(name, "") for name in used)] for row in rows)
    return markdown_table(["", *used], lines)


def race(
    runners: Mapping[str, Callable[[], Any]], repeats: int
) -> tuple[dict[str, float], dict[str, Any]]:
    """Each runner's best wall time and its answer. They take turns, so drift hits all alike."""
    times, answers = dict.fromkeys(runners, float("inf")), {}
    for _ in range(repeats):
        for name, runner in runners.items():
            start = time.perf_counter()
            answers[name] = runner()
            times[name] = min(times[name], time.perf_counter() - start)
    return times, answers


@dataclass(frozen=True)
class Process:
    seconds: float  # wall time
    cpu_seconds: float
    gigabytes: float  # peak resident memory
    said: str  # standard output and error


def run_python(arguments: Sequence[object], **environment: str) -> Process:
    """Run a fresh interpreter to its end."""
    # A child's peak starts at its parent's, so a small go-between does the spawning.
    between = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "code = subprocess.call([sys.executable, *sys.argv[2:]]);"
        "wall, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(wall, used.ru_utime + used.ru_stime, used.ru_maxrss, file=open(sys.argv[1], 'w'));"
        "sys.exit(code)"
    )
    with tempfile.NamedTemporaryFile("r") as figures:
        command = [sys.executable, "-c", between, figures.name, *map(str, arguments)]
        done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
        require(done.returncode == 0, f"python {arguments} failed:\n{done.stderr}")
        seconds, cpu_seconds, peak = map(float, figures.read().split())
    unit = 1 if sys.platform == "darwin" else 1024
    return Process(seconds, cpu_seconds, peak * unit / 1e9, done.stdout + done.stderr)


def race_processes(commands: Mapping[str, Sequence[object]], repeats: int) -> dict[str, Process]:
    """Each command's quickest run. They take turns."""
    runs = [{name: run_python(words) for name, words in commands.items()} for _ in range(repeats)]
    return {name: min((run[name] for run in runs), key=lambda p: p.seconds) for name in commands}


def require(condition: object, failure: str) -> None:
    """A time means nothing if the answer is wrong."""
    if not condition:
        raise SystemExit(f"wrong answer: {failure}")
