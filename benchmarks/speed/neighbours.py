"""Exact neighbours against scikit-learn's brute force, FAISS's flat search and SciPy's k-d tree."""

import os
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from unittest import mock

import numpy as np
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_info

from benchmarks.speed.measure import Row, race, require, run_python
from benchmarks.speed.products import tile_products
from ldlcc_ref import nearest_neighbors
from ldlcc_ref.paper.checks import Floats, Ints

K = 3


def ours(X: Floats) -> Ints:
    return nearest_neighbors(X, K)


def scikit_learn(X: Floats) -> Ints:
    return NearestNeighbors(n_neighbors=K, algorithm="brute").fit(X).kneighbors()[1]


def faiss_flat(X: Floats) -> Ints:
    index = import_module("faiss").IndexFlatL2(X.shape[1])
    index.add(X)
    return index.search(X, K + 1)[1][:, 1:]


def scipy_tree(X: Floats) -> Ints:
    return KDTree(X).query(X, K + 1)[1][:, 1:]


def load_faiss_with_numpys_kernels() -> None:
    """FAISS bundles an old OpenBLAS, which falls back to slow kernels on a processor it does not
    know. Naming the ones that NumPy chose makes the race fair."""
    chosen = [p["architecture"] for p in threadpool_info() if p["internal_api"] == "openblas"]
    with mock.patch.dict(os.environ, {"OPENBLAS_CORETYPE": chosen[0]} if chosen else {}):
        import_module("faiss")


def faiss_as_installed(shape: tuple[int, ...]) -> float:
    """Seconds on random rows, in a process where FAISS chooses its own kernels."""
    code = f"""
import faiss, numpy, timeit
X = numpy.random.default_rng(0).standard_normal({shape}, "f4")
index = faiss.IndexFlatL2(X.shape[1])
index.add(X)
print(min(timeit.repeat(lambda: index.search(X, {K + 1}), number=1, repeat=2)))
"""
    return float(run_python(["-c", code]).said.split()[0])


def measure(data: Path, quick: bool) -> Iterator[Row]:
    n, repeats = (1500, 1) if quick else (20_000, 5)
    rng = np.random.default_rng(0)
    if not quick:
        load_faiss_with_numpys_kernels()

    for n_features in (16, 128, 512):
        X = rng.standard_normal((n, n_features), np.float32)
        sides = {"ours": ours, "scikit-learn": scikit_learn, "FAISS, tuned": faiss_flat}
        sides["products"] = tile_products
        race({side: partial(search, X[:600]) for side, search in sides.items()}, 1)  # warm up
        times, found = race({side: partial(search, X) for side, search in sides.items()}, repeats)
        for peer in ("scikit-learn", "FAISS, tuned"):
            # The peers round in float32, so they may swap a near tie.
            require(np.mean(found[peer] == found["ours"]) > 0.999, f"{peer}, {n_features} features")
        times["FAISS as installed"] = faiss_as_installed(X.shape)
        for peer in ("scikit-learn", "FAISS as installed", "FAISS, tuned"):
            what = f"{n_features} features: against {peer}"
            yield Row(what, times["ours"], times[peer])
        what = f"{n_features} features: against its bare products"
        yield Row(what, times["ours"], times["products"], cost=True)

    for n_features in (1, 2, 4, 8):
        X = rng.standard_normal((n, n_features))
        times, found = race({"ours": partial(ours, X), "tree": partial(scipy_tree, X)}, 3 * repeats)
        require(np.array_equal(*found.values()), f"k-d tree, {n_features} features")
        yield Row(f"{n_features}-column data: against SciPy's k-d tree", *times.values())

    X = rng.standard_normal((n, 16), np.float32)
    tied = {
        "copies of 100 rows": X[rng.integers(100, size=n)],
        "half are copies of one row": X[np.arange(n) * rng.integers(2, size=n)],
        "0/1 features": np.float32(X > 0),
    }
    sides = {name: partial(ours, rows) for name, rows in {"random": X, **tied}.items()}
    times, found = race(sides, repeats)
    for name, rows in tied.items():
        distances = ((rows[1:].astype(float) - rows[0]) ** 2).sum(axis=1)
        require(np.array_equal(found[name][0], 1 + distances.argsort(kind="stable")[:K]), name)
        yield Row(f"16 features, {name}: against random", times[name], times["random"], cost=True)
