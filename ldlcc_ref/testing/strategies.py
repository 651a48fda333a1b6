"""Small jobs for Hypothesis to draw, and the parts of the laws' own jobs."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.votes import Votes, votes_from_codes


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
    grid = np.full((max_items, max_workers), -1)
    for pair, label in cast.items():
        grid[pair] = label
    return job_of(grid, n_classes)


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


def any_job(
    rng: np.random.Generator, n_items: int, n_votes: int, n_classes: int
) -> tuple[Floats, Floats]:
    """X (N, M) on a small grid, and vote shares P (N, Q): ties, zeros and equal rows are common."""
    X = rng.integers(-2, 3, (n_items, rng.integers(1, 4))).astype(float)
    counts = rng.multinomial(n_votes, rng.dirichlet(np.ones(n_classes), n_items))
    return X, counts / n_votes


def scattered(rng: np.random.Generator, centres: Floats) -> Floats:
    """X (N, M) with its rows near the `centres` (N,), and no two distances from a row equal."""
    X = centres[:, None] + rng.normal(size=(len(centres), rng.integers(1, 4)))
    short = X.round(3)  # easier to read in a report
    distances = np.sort(np.linalg.norm(short[:, None] - short, axis=2), axis=1)
    return short if (np.diff(distances, axis=1) > 1e-5).all() else X


def job_of(grid: Ints, n_classes: int) -> Votes:
    """Votes from class indices (N, R), with -1 for none, named i0, w0, c0 and so on."""
    voted = grid >= 0
    grid = grid[voted.any(axis=1)][:, voted.any(axis=0)]
    item, worker = np.nonzero(grid >= 0)
    items = [f"i{i}" for i in range(grid.shape[0])]
    workers = [f"w{r}" for r in range(grid.shape[1])]
    classes = [f"c{q}" for q in range(n_classes)]
    return votes_from_codes(item, worker, grid[item, worker], items, workers, classes)
