"""A wide table of features, against NumPy's own reader."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.speed.measure import Row, race, require
from ldlcc_ref.formats import read_features


def measure(data: Path, quick: bool) -> Iterator[Row]:
    n, m, repeats = (50, 20, 1) if quick else (5000, 1536, 5)
    table = np.column_stack([np.arange(n), np.random.default_rng(0).normal(size=(n, m))])
    header, items = ",".join(["item", *(f"x{j}" for j in range(m))]), list(map(str, range(n)))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "features.csv")
        np.savetxt(path, table, "%.8g", ",", header=header, comments="")
        sides = {
            "ours": lambda: read_features(path, items).table.values,
            "NumPy": lambda: np.loadtxt(path, delimiter=",", skiprows=1)[:, 1:],
        }
        times, found = race(sides, repeats)
    require(np.array_equal(*found.values()), "the features are not NumPy's")
    yield Row(f"a CSV of {n:,} × {m:,}: against `np.loadtxt`", *times.values(), cost=True)
