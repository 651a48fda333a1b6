"""Finished fits on disk, and the worker processes that add the missing ones."""

import hashlib
import os
import signal
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import ldlcc_ref
from benchmarks.paper.fits import Arrays, Fit, data_set, distributions, outcome
from benchmarks.paper.plan import SETS
from ldlcc_ref.paper.checks import Progress

_BLAS_SETTINGS = "OPENBLAS_NUM_THREADS OMP_NUM_THREADS MKL_NUM_THREADS VECLIB_MAXIMUM_THREADS"


@dataclass(frozen=True)
class Store:
    data: Path | None  # None for the published files
    epochs: int
    folder: Path

    def path(self, fit: Fit) -> Path:
        name = "_".join(map(str, vars(fit).values()))
        return self.folder / (name.replace(":", "-") + ".npz")

    def forget(self, fits: list[Fit]) -> None:
        for fit in fits:
            self.path(fit).unlink(missing_ok=True)

    def read(self, fit: Fit) -> Arrays:
        with np.load(self.path(fit)) as saved:
            return dict(saved)

    def add(self, fit: Fit) -> None:
        """Run one fit. Its file appears whole or not at all."""
        if fit.method == "none":
            P = distributions(fit, self.data, self.epochs)
        else:
            P = self.read(fit.before)["P"].astype(float)
        arrays = outcome(fit, P, self.data, self.epochs)
        partial = self.path(fit).with_suffix(f".{os.getpid()}.part")
        with partial.open("wb") as file:
            np.savez(file, **arrays)  # type: ignore[arg-type]
        partial.replace(self.path(fit))

    def missing(self, fits: list[Fit]) -> list[Fit]:
        return [fit for fit in fits if not self.path(fit).exists()]


def open_store(data: Path | None, epochs: int, out: Path) -> Store:
    """Its folder is named after all that a fit depends on, so a stale fit is never found."""
    package, here = Path(ldlcc_ref.__file__).parent, Path(__file__).parent
    code = [
        here / "fits.py",
        here / "components.py",
        here / "rivals.py",
        here.parent / "datasets.py",
    ]
    code += sorted(package.rglob("*.py"))
    digest = hashlib.sha256(repr([epochs, *map(version, ("numpy", "scipy", "numba"))]).encode())
    for name in SETS:
        job = data_set(data, name)
        for array in (job.votes.item, job.votes.worker, job.votes.label, job.features):
            digest.update(array.tobytes())
    for path in code:
        digest.update(path.name.encode() + hashlib.sha256(path.read_bytes()).digest())
    folder = out / "fits" / digest.hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    return Store(data, epochs, folder)


def run_missing(store: Store, fits: list[Fit], processes: int | None, progress: Progress) -> None:
    """Add the fits that the store lacks: the aggregations, then what calibrates them."""
    os.environ.update(dict.fromkeys(_BLAS_SETTINGS.split(), "1"))  # read by each new process
    missing = store.missing(fits)
    done = len(fits) - len(missing)
    quiet_on_ctrl_c = signal.SIGINT, signal.SIG_DFL
    pool = ProcessPoolExecutor(processes, get_context("spawn"), signal.signal, quiet_on_ctrl_c)
    try:
        for aggregating in (True, False):
            stage = [fit for fit in missing if (fit.method == "none") == aggregating]
            for finished in as_completed([pool.submit(store.add, fit) for fit in stage]):
                finished.result()
                done += 1
                progress("fits", done, len(fits))
    finally:
        pool.shutdown(cancel_futures=True)
