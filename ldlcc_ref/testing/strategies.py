"""Small jobs for Hypothesis to draw."""

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ldlcc_ref.paper.checks import Floats
from ldlcc_ref.votes import Votes


@st.composite
def votes(draw: st.DrawFn, max_items: int = 8, max_workers: int = 5, max_classes: int = 4) -> Votes:
    """Small jobs. Every item and worker has a vote, but a class may have none.

    max_items: the most items in a job.
    max_workers: the most workers.
    max_classes: the most classes.

    >>> from hypothesis import find
    >>> find(votes(), lambda job: job.n_workers == 2)
    Votes(2 votes, 1 items, 2 workers, 1 classes)
    """
    n_classes = draw(st.integers(1, max_classes))
    pairs = st.tuples(st.integers(0, max_items - 1), st.integers(0, max_workers - 1))
    cast = draw(st.dictionaries(pairs, st.integers(0, n_classes - 1), min_size=1))
    rows = [(item, worker, label) for (item, worker), label in cast.items()]
    return job_of(rows, n_classes)


@st.composite
def distributions(draw: st.DrawFn, max_items: int = 24, max_classes: int = 4) -> Floats:
    """P (N, Q) as shares of a few votes, so that ties, zeros and ones are common.

    max_items: the most rows.
    max_classes: the most columns.

    >>> from hypothesis import find
    >>> find(distributions(), lambda P: P.shape[1] == 2).tolist()
    [[0.5, 0.5]]
    """
    n_items = draw(st.integers(1, max_items))
    n_classes = draw(st.integers(1, max_classes))
    counts = draw(
        arrays(float, (n_items, n_classes), elements=st.integers(0, 3), fill=st.nothing())
    )
    counts[counts.sum(axis=1) == 0] = 1
    return counts / counts.sum(axis=1, keepdims=True)


@st.composite
def features(draw: st.DrawFn, n_items: int, max_features: int = 3) -> Floats:
    """X (N, M) on a small grid, so that equal rows and equal distances are common.

    n_items: the number of rows.
    max_features: the most columns.

    >>> from hypothesis import find
    >>> find(features(2), lambda X: True).tolist()
    [[0.0], [0.0]]
    """
    n_features = draw(st.integers(1, max_features))
    shape = (n_items, n_features)
    return draw(arrays(float, shape, elements=st.integers(-4, 4), fill=st.nothing()))


@st.composite
def scattered(draw: st.DrawFn, centres: Floats) -> Floats:
    """X (N, M) with its rows near the `centres` (N,), and no two distances from a row equal."""
    n_features = draw(st.integers(1, 3))
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    X = np.round(centres[:, None] + rng.normal(size=(len(centres), n_features)), 3)
    distances = np.linalg.norm(X[:, None] - X, axis=2)
    gaps = np.diff(np.sort(distances, axis=1), axis=1)
    assume((gaps > 1e-5).all())
    return X


def job_of(rows: list[tuple[int, int, int]], n_classes: int) -> Votes:
    """Votes from rows of numbers (item, worker, label), named i0, w0, c0 and so on without gaps."""
    item, worker, label = np.transpose(rows)
    items = [f"i{i}" for i in np.unique(item, return_inverse=True)[1]]
    workers = [f"w{r}" for r in np.unique(worker, return_inverse=True)[1]]
    classes = [f"c{q}" for q in range(n_classes)]
    return Votes.from_columns(items, workers, [classes[q] for q in label], classes)
