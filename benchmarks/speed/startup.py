"""Small jobs, in CPU time, against importing the libraries that they rest on."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.jobs import command_on, large_job
from benchmarks.speed.measure import Row, race_processes, require, run_python

IMPORTS = ["-c", "import numba, scipy.optimize, scipy.special"]
DEMO = ["-m", "ldlcc_ref", "demo"]


def measure(data: Path, quick: bool) -> Iterator[Row]:
    imports = run_python(["-X", "importtime", "-m", "ldlcc_ref", "--help"]).said
    require("numpy" in imports and "numba" not in imports, "--help loads Numba")

    with tempfile.TemporaryDirectory() as cache:
        first = run_python(DEMO, NUMBA_CACHE_DIR=cache)
        require(any(Path(cache).rglob("*.nbc")), "no kernel was cached")
    with command_on(large_job(1600), "label") as job:
        runs = race_processes({"imports": IMPORTS, "job": job, "demo": DEMO}, 1 if quick else 7)
    require(first.said == runs["demo"].said, "the first demo differs from later ones")
    rows = {
        "`ldlcc label` on 8,000 votes": runs["job"],
        "`ldlcc demo`": runs["demo"],
        "the first `ldlcc demo`, which compiles": first,
    }
    for what, run in rows.items():
        yield Row(what, run.cpu_seconds, runs["imports"].cpu_seconds, cost=True)
