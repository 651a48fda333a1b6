import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import naive
from ldlcc_ref import nearest_neighbors
from ldlcc_ref.paper import neighbors
from ldlcc_ref.paper.fast import kdtree, search, tiles

ROUTES = "all pairs", "tree", "tiles"
N = 1100  # three tiles, the last one ragged
AWKWARD = {
    "random": lambda rng, m: rng.normal(size=(N, m)),
    "float32": lambda rng, m: rng.normal(size=(N, m)).astype(np.float32),
    "ties on a grid": lambda rng, m: rng.integers(0, 3, (N, m)) * 0.1,
    "duplicate rows": lambda rng, m: rng.normal(size=(150, m))[rng.integers(150, size=N)],
    "all rows equal": lambda rng, m: np.full((N, m), 0.3),
    "signed zeros": lambda rng, m: rng.choice([0.0, -0.0, 1.0], (N, m), p=[0.45, 0.45, 0.1]),
    "tight clusters far out": lambda rng, m: (
        1e8 * rng.normal(size=(4, m))[rng.integers(4, size=N)] + 1e-4 * rng.normal(size=(N, m))
    ),
    "clusters at float32's edge": lambda rng, m: (
        rng.normal(size=(40, m))[rng.integers(40, size=N)] + 3e-4 * rng.normal(size=(N, m))
    ),
    "unequal columns": lambda rng, m: rng.integers(0, 9, (N, m)) * np.logspace(12, -12, m),
    "one outlier": lambda rng, m: np.vstack([rng.normal(size=(N, m)), np.full(m, 1e40)]),
    "huge": lambda rng, m: rng.normal(size=(N, m)) * 1e140,
    "squares underflow": lambda rng, m: rng.normal(size=(N, m)) * 1e-161,
    "sorted": lambda rng, m: np.sort(rng.normal(size=(N, m)), axis=0),
}


def force(patch, route):
    """Send every search down one route, whatever its size."""
    patch.setattr(neighbors, "is_large", lambda *_: route != "all pairs")
    for name in ("search_tree", "search_tiles"):
        patch.setattr(search, name, kdtree.search_tree if route == "tree" else tiles.search_tiles)


@pytest.mark.parametrize("n_features", [2, 19])
@pytest.mark.parametrize("kind", AWKWARD)
def test_equal_to_naive_search(kind, n_features, monkeypatch):
    X = AWKWARD[kind](np.random.default_rng(0), n_features)
    expected = naive.neighbors(X, 4)
    for route in ROUTES:
        force(monkeypatch, route)
        for threads in (1, 3):
            np.testing.assert_array_equal(nearest_neighbors(X, 4, threads=threads), expected)


@pytest.mark.parametrize("route", ROUTES)
@given(data=st.data())
def test_any_values_any_k_any_candidates(route, data):
    n, m = data.draw(st.integers(2, 70)), data.draw(st.integers(1, 4))
    X = data.draw(arrays(float, (n, m), elements=st.floats(-1e100, 1e100)))
    among = data.draw(arrays(bool, n))
    among[[0, -1]] = True
    k = data.draw(st.integers(1, int(among.sum()) - 1))
    with pytest.MonkeyPatch.context() as patch:
        force(patch, route)
        found = nearest_neighbors(X, k, among=among)
    np.testing.assert_array_equal(found, naive.neighbors(X, k, among))


@pytest.mark.parametrize("n_features", [1, 12])
def test_candidates_that_end_inside_a_tile(n_features, monkeypatch):
    monkeypatch.setattr(neighbors, "is_large", lambda *_: True)
    rng = np.random.default_rng(1)
    X, among = rng.integers(0, 400, (1700, n_features)), rng.random(1700) < 0.4
    found = nearest_neighbors(X, 3, among=among, threads=2)
    np.testing.assert_array_equal(found, naive.neighbors(X, 3, among))


@pytest.mark.parametrize("route", ROUTES)
def test_read_only_and_strided_input(route, monkeypatch):
    force(monkeypatch, route)
    X = np.asfortranarray(np.random.default_rng(2).normal(size=(60, 6)))[::2, ::2]
    X.flags.writeable = False
    np.testing.assert_array_equal(nearest_neighbors(X, 2), naive.neighbors(X, 2))


@pytest.mark.parametrize(
    ("X", "k", "message"),
    [
        ([[0], [1]], 2, "k must be below the 2 rows"),
        ([[0], [1]], 0, "k must be a whole number"),
        ([[0], [1]], 1.0, "k must be a whole number"),
        ([[0], [np.nan]], 1, r"X\[1, 0\] is nan"),
        ([[0], [1e146]], 1, "too large to square"),
        ([[0], [-1e146]], 1, "too large to square"),
    ],
)
def test_bad_input(X, k, message):
    with pytest.raises(ValueError, match=message):
        nearest_neighbors(X, k)


def test_the_largest_allowed_values_still_give_exact_neighbours():
    assert nearest_neighbors([[-1e145], [1e145], [1e144]], 1).tolist() == [[2], [2], [1]]
