"""Looking for the smallest job on which a method breaks a law."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from numpy.typing import ArrayLike, NDArray

from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Floats
from ldlcc_ref.votes import Votes

PHASES = (Phase.generate, Phase.shrink)


class Trial:
    """One try of a method. A law draws its input here, and each call is noted for the report."""

    def __init__(self, method: Callable[..., ArrayLike], data: st.DataObject) -> None:
        self.method = method
        self.draw = data.draw
        self.notes: list[str] = []
        self.rounding = 0.0  # of the type of the method's last answer

    def on_votes(self, job: Votes) -> Floats:
        """The distributions (N, Q) that the method makes of `job`."""
        rows = zip(job.item, job.worker, job.label, strict=True)
        named = [(job.items[i], job.workers[r], job.classes[q]) for i, r, q in rows]
        self._note(f"votes (item, worker, label) = {named}\nclasses = {job.classes}")
        inputs = [job.item, job.worker, job.label]
        return self._answer([job], inputs, (job.n_items, job.n_classes))

    def on_arrays(self, X: Floats, P: Floats, shape: tuple[int, ...]) -> Floats:
        """What the method makes of X (N, M) and P (N, Q), which must have this `shape`."""
        self._note(f"X = {X.tolist()}\nP = {P.tolist()}")
        return self._answer([X, P], [X, P], shape)

    def _note(self, case: str) -> None:
        if case not in self.notes:
            self.notes.append(case)

    def _answer(
        self, arguments: list[Any], inputs: list[NDArray[Any]], shape: tuple[int, ...]
    ) -> Floats:
        """Call the method, and hold it to what every answer must be."""
        before = [array.copy() for array in inputs]
        try:
            given_answer = self.method(*arguments)
            answer = np.array(given_answer, float)
        except Exception as error:
            raise AssertionError(f"it raised {error!r}") from error
        self.rounding = checks.rounding(given_answer)

        require(all(map(np.array_equal, inputs, before)), "the input was changed")
        require(answer.shape == shape, f"the answer's shape is {answer.shape}, not {shape}")
        inside = (answer >= -self.rounding) & (answer <= 1 + max(self.rounding, 1e-9))
        require(inside.all(), "the answer is not within 0 and 1", answer)
        if answer.ndim == 2:
            off = np.abs(answer.sum(axis=1) - 1).max()
            require(off <= checks.row_sum_slack(given_answer), "a row does not sum to 1", answer)
        return answer

    def same(self, first: Floats, second: Floats, tolerance: float = 1e-5) -> bool:
        """Whether two answers are equal, within `tolerance` or the rounding of their type."""
        return bool(np.abs(first - second).max() <= max(tolerance, self.rounding))


Law = Callable[[Trial], None]


def require(holds: bool | np.bool_, fault: str, *answers: Floats) -> None:
    if holds:
        return
    shown = " and ".join(str(answer.tolist()) for answer in answers)
    raise AssertionError(f"{fault}: {shown}" if answers else fault)


def check_laws(
    method: Callable[..., ArrayLike],
    form: Law,
    laws: Mapping[str, Law],
    examples: int,
    waive: Collection[str],
) -> None:
    """Hold `method` to its `form`, which cannot be waived, and then to each of the other `laws`."""
    examples = checks.whole_number("examples", examples, 1)
    waived = [waive] if isinstance(waive, str) else list(waive)
    for name in waived:
        checks.one_of("each name in waive", name, laws)

    _search(method, form, examples, [])
    for name, law in laws.items():
        if name not in waived:
            advice = f"If the method breaks this law by design, pass waive={[*waived, name]}."
            _search(method, law, examples, [advice])


def _search(method: Callable[..., ArrayLike], law: Law, examples: int, advice: list[str]) -> None:
    """Try `law` on the same examples every time."""

    @settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        phases=PHASES,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.data())
    def run(data: st.DataObject) -> None:
        trial = Trial(method, data)
        try:
            law(trial)
        except AssertionError as fault:
            report = "\n".join([str(fault), *trial.notes, *advice])
            raise AssertionError(report) from fault.__cause__

    run()
