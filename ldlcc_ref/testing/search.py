"""Looking for a job on which a method breaks a law, and then for the smallest such job."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from itertools import product
from textwrap import shorten
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats
from ldlcc_ref.votes import Votes


class Size(NamedTuple):
    """About how large a law makes its job. It uses more of anything that it needs more of."""

    items: int
    workers: int
    classes: int


# Past a byte's count, past the product of chances that a float holds, and past one-digit names.
LARGE = (Size(300, 5, 3), Size(3, 1200, 2), Size(24, 8, 16))
TRIES_WHEN_SHRINKING = 10  # at each size


class Trial:
    """One try of a method. A law draws its job from `rng`. Each call is noted for the report."""

    def __init__(self, method: Callable[..., Any], field: str, size: Size, seed: int) -> None:
        self.method = method
        self.field = field  # where the answer is, if the method gives one of our own results
        self.size = size
        self.rng = np.random.default_rng(seed)
        self.notes: list[str] = []
        self.rounding = 0.0  # of the type of the method's last answer

    def on_votes(self, job: Votes) -> Floats:
        """The distributions (N, Q) that the method makes of `job`."""
        rows = zip(job.item[:50], job.worker[:50], job.label[:50], strict=True)
        named = [(job.items[i], job.workers[r], job.classes[q]) for i, r, q in rows]
        self._note(f"{job}, classes = {job.classes}", f"(item, worker, label) = {named}")
        inputs = [job.item, job.worker, job.label]
        return self._answer([job], inputs, (job.n_items, job.n_classes))

    def on_arrays(self, X: Floats, P: Floats, shape: tuple[int, ...]) -> Floats:
        """What the method makes of X (N, M) and P (N, Q), which must have this `shape`."""
        self._note(f"X {X.shape} = {X[:100].tolist()}", f"P {P.shape} = {P[:100].tolist()}")
        return self._answer([X, P], [X, P], shape)

    def same(self, first: Floats, second: Floats, tolerance: float = 1e-5) -> NDArray[np.bool_]:
        """The entries of two answers that are equal, within `tolerance` or their rounding."""
        return np.abs(first - second) <= max(tolerance, self.rounding)

    def _note(self, *lines: str) -> None:
        job = "\n".join(shorten(line, 500, placeholder=" ...") for line in lines)
        if job not in self.notes:
            self.notes.append(job)

    def _answer(
        self, arguments: list[Any], inputs: list[NDArray[Any]], shape: tuple[int, ...]
    ) -> Floats:
        """Call the method, and hold it to what every answer must be."""
        before = [array.copy() for array in inputs]
        try:
            result = self.method(*arguments)
            given = getattr(result, self.field, result)
            answer = np.array(given, float)
        except Exception as error:
            raise AssertionError(f"it raised {error!r}") from error
        self.rounding = checks.rounding(given)

        require(all(map(np.array_equal, inputs, before)), "the input was changed")
        require(answer.shape == shape, f"the answer's shape is {answer.shape}, not {shape}")
        inside = (answer >= -self.rounding) & (answer <= 1 + max(self.rounding, 1e-9))
        require(inside, "the answer is not within 0 and 1", answer)
        if answer.ndim == 2:
            off = np.abs(answer.sum(axis=1) - 1)
            require(off <= checks.row_sum_slack(given), "a row does not sum to 1", answer)
        return answer


Law = Callable[[Trial], None]
Attempt = Callable[[Size, int], AssertionError | None]


def require(holds: Any, fault: str, *answers: Any) -> None:
    """Raise `fault` unless all of `holds` is true, with the first entries where it is not."""
    if np.all(holds):
        return
    lines = [fault]
    for index in np.argwhere(~np.asarray(holds))[: 4 if answers else 0].tolist():
        values = [np.asarray(answer)[tuple(index)].round(6).tolist() for answer in answers]
        lines.append(f"  {index or 'mean'}: {' against '.join(map(str, values))}")
    raise AssertionError("\n".join(lines))


def check_laws(
    method: Callable[..., Any],
    field: str,
    form: Law,
    laws: Mapping[str, Law],
    examples: int,
    waive: Collection[str],
    least_items: int = 8,
) -> None:
    """Hold `method` to its `form`, which cannot be waived, and then to each of the other `laws`.

    Those are tried on `least_items` or more. On fewer, a sound method may have too little to learn
    from, or meet a symmetry that only rounding breaks.
    """
    examples = checks.whole_number("examples", examples, 1)
    waived = [waive] if isinstance(waive, str) else list(waive)
    for name in waived:
        checks.one_of("each name in waive", name, laws)

    _search(partial(_attempt, method, field, form, []), _sizes(examples, 1))
    for name, law in laws.items():
        if name not in waived:
            advice = f"If the method breaks this law by design, pass waive={[*waived, name]}."
            _search(partial(_attempt, method, field, law, [advice]), _sizes(examples, least_items))


def _attempt(
    method: Callable[..., Any], field: str, law: Law, advice: list[str], size: Size, seed: int
) -> AssertionError | None:
    """The report of a broken law, or None if it holds on this job."""
    trial = Trial(method, field, size, seed)
    try:
        law(trial)
    except AssertionError as fault:
        report = AssertionError("\n".join([str(fault), *trial.notes, *advice]))
        report.__cause__ = fault.__cause__
        return report
    return None


def _sizes(examples: int, least_items: int) -> list[Size]:
    """The same small sizes every time, and then a few large ones."""
    rng = np.random.default_rng(0)
    small = rng.integers([least_items, 1, 1], [2 * least_items + 8, 7, 5], (examples, 3))
    large = [size._replace(items=max(size.items, least_items)) for size in LARGE]
    return [Size(*row) for row in small.tolist()] + large * (1 + examples // 50)


def _search(attempt: Attempt, sizes: list[Size]) -> None:
    for seed, size in enumerate(sizes):
        fault = attempt(size, seed)
        if fault is not None:
            raise _smallest(attempt, size, fault)


def _smallest(attempt: Attempt, size: Size, fault: AssertionError) -> AssertionError:
    """The fault on the smallest job that can be reached from `size`."""
    for smaller, seed in product(_smaller_sizes(size), range(TRIES_WHEN_SHRINKING)):
        found = attempt(smaller, seed)
        if found is not None:
            return _smallest(attempt, smaller, found)
    return fault


def _smaller_sizes(size: Size) -> Iterator[Size]:
    """With one count cut to 1, by a half, by a quarter, and so on."""
    for name, count in size._asdict().items():
        cut = count - 1
        while cut > 0:
            yield size._replace(**{name: count - cut})
            cut //= 2
