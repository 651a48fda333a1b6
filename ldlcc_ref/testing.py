"""Hypothesis strategies, and checks of what any aggregator or calibrator should promise.

It needs the extra `hypothesis`. docs/testing.md shows it at work.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ldlcc_ref.extras import import_extra
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats
from ldlcc_ref.votes import Votes, votes_from_codes

import_extra("hypothesis", "hypothesis", "ldlcc_ref.testing")

from hypothesis import HealthCheck, Phase, given, settings  # noqa: E402
from hypothesis import strategies as st  # noqa: E402
from hypothesis.extra.numpy import arrays  # noqa: E402

__all__ = ["check_aggregator", "check_calibrator", "distributions", "features", "votes"]

_ROUNDING = 1e-5  # admits a method that works in float32


@st.composite
def votes(draw: st.DrawFn, max_items: int = 8, max_workers: int = 5, max_classes: int = 4) -> Votes:
    """Small jobs. Every item and worker has a vote, but a class may have none.

    >>> from hypothesis import find
    >>> find(votes(), lambda job: job.n_workers == 2)
    Votes(2 votes, 1 items, 2 workers, 1 classes)
    """
    classes = [f"c{q}" for q in range(draw(st.integers(1, max_classes)))]
    pairs = st.tuples(st.integers(0, max_items - 1), st.integers(0, max_workers - 1))
    cast = draw(st.dictionaries(pairs, st.sampled_from(classes), min_size=1))
    item, worker = (np.unique(codes, return_inverse=True)[1] for codes in zip(*cast, strict=True))
    items, workers = [f"i{i}" for i in item], [f"w{r}" for r in worker]
    return Votes.from_columns(items, workers, list(cast.values()), classes)


@st.composite
def distributions(draw: st.DrawFn, max_items: int = 24, max_classes: int = 4) -> Floats:
    """P (N, Q) as shares of a few votes, so that ties, zeros and ones are common.

    >>> from hypothesis import find
    >>> find(distributions(), lambda P: P.shape[1] == 2).tolist()
    [[0.5, 0.5]]
    """
    shape = draw(st.integers(1, max_items)), draw(st.integers(1, max_classes))
    counts = draw(arrays(float, shape, elements=st.integers(0, 3), fill=st.nothing()))
    counts[counts.sum(axis=1) == 0] = 1
    return counts / counts.sum(axis=1, keepdims=True)


@st.composite
def features(draw: st.DrawFn, n_items: int, max_features: int = 3) -> Floats:
    """X (n_items, M) on a small grid, so that equal rows and equal distances are common.

    >>> from hypothesis import find
    >>> find(features(2), lambda X: True).tolist()
    [[0.0], [0.0]]
    """
    shape = n_items, draw(st.integers(1, max_features))
    return draw(arrays(float, shape, elements=st.integers(-4, 4), fill=st.nothing()))


def check_aggregator(aggregator: Callable[[Votes], ArrayLike], *, examples: int = 100) -> None:
    """Raise an AssertionError, with the smallest job found, unless `aggregator(votes)` is sound.

    It must give a distribution for each item (N, Q), leave the votes unchanged, and give the same
    answer twice and when each item's votes come in another order.

    >>> check_aggregator(lambda job: job.counts() / job.counts().sum(axis=1, keepdims=True))
    """

    def check(data: st.DataObject, case: list[str]) -> None:
        job = data.draw(votes())
        rows = zip(job.item, job.worker, job.label, strict=True)
        named = [(job.items[i], job.workers[r], job.classes[q]) for i, r, q in rows]
        case += [f"votes (item, worker, label) = {named}", f"classes = {job.classes}"]
        shape = job.n_items, job.n_classes
        P = _sound_answer(lambda: aggregator(job), [job.item, job.worker, job.label], shape)
        _require(np.abs(P.sum(axis=1) - 1).max() <= _ROUNDING, "a row does not sum to 1", P)

        # Votes are held sorted by worker, so only renaming the workers can reorder them.
        renamed = np.array(data.draw(st.permutations(range(job.n_workers))))
        case.append(f"workers renamed to {[job.workers[r] for r in renamed]}")
        names = job.items, job.workers, job.classes, job.classes
        reordered = votes_from_codes(job.item, renamed[job.worker], job.label, *names)
        other = np.asarray(aggregator(reordered), float)
        same = other.shape == shape and np.abs(other - P).max() <= _ROUNDING
        _require(same, "the answer depends on the order of the votes", P, other)

    _search(check, examples)


def check_calibrator(
    calibrator: Callable[[Floats, Floats], ArrayLike], *, examples: int = 100
) -> None:
    """Raise an AssertionError, with the smallest job found, unless `calibrator(X, P)` is sound.

    It must give a confidence from 0 to 1 for each item (N,), leave X and P unchanged, and give the
    same answer twice.

    >>> check_calibrator(lambda X, P: P.max(axis=1))
    """

    def check(data: st.DataObject, case: list[str]) -> None:
        P = data.draw(distributions())
        X = data.draw(features(len(P)))
        case += [f"X = {X.tolist()}", f"P = {P.tolist()}"]
        _sound_answer(lambda: calibrator(X, P), [X, P], (len(P),))

    _search(check, examples)


def _sound_answer(
    call: Callable[[], ArrayLike], inputs: list[NDArray[Any]], shape: tuple[int, ...]
) -> Floats:
    """The answer of `call`, once it has kept the promises that every method makes."""
    before = [array.copy() for array in inputs]
    answer = np.array(call(), float)
    _require(all(map(np.array_equal, inputs, before)), "the input was changed")
    _require(answer.shape == shape, f"the answer's shape is {answer.shape}, not {shape}")
    inside = (answer >= 0) & (answer <= 1 + 1e-9)
    _require(inside.all(), "the answer is not within 0 and 1", answer)
    again = np.array(call(), float)
    _require(np.array_equal(answer, again), "two calls gave different answers", answer, again)
    return answer


def _require(holds: bool | np.bool_, fault: str, *answers: Floats) -> None:
    if not holds:
        shown = " and ".join(str(answer.tolist()) for answer in answers)
        raise AssertionError(f"{fault}: {shown}" if answers else fault)


def _search(check: Callable[[st.DataObject, list[str]], None], examples: int) -> None:
    """Run `check` on the same examples every time. It describes its case in the list."""

    @settings(
        max_examples=checks.whole_number("examples", examples, 1),
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate, Phase.shrink],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.data())
    def run(data: st.DataObject) -> None:
        case: list[str] = []
        try:
            check(data, case)
        except Exception as error:
            fault = str(error) if isinstance(error, AssertionError) else f"it raised {error!r}"
            raise AssertionError("\n".join([fault, *case])) from error

    run()
