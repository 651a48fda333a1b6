"""Which looks to plan, which to take next, and what the rest of the audit may cost.

The rest is played out in S simulated jobs that fit the answers so far. The order is cut into M
stretches, whose items are treated alike. Only the cost rests on anything here.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from ldlcc_ref.downstream.cut import Pool, audit_size
from ldlcc_ref.downstream.draw import Forecast
from ldlcc_ref.paper.checks import Floats, Ints, Mask

_STRETCHES = 50  # M, at most
_LEVELS = np.arange(-9, 4, 0.05)  # log odds of an error, at the mean doubt
_SLOPES = 1.4 ** np.arange(-3, 4)  # 1 takes the doubts' spread as it is
_LEAST_DOUBT = 0.002
_LEAST_CREDIBLE = 0.02  # confidences that claim fewer errors than this are mostly too high
_USUAL_RATE = 0.03  # of errors, where the confidences do not tell
_TOLERANCES = [2**step - 1 for step in range(12)]
_EVEN = 0.1  # the share of the risk that the looks get alike


@dataclass(frozen=True, eq=False)
class Route:
    """A way through the looks, and how it ends in each simulated job. All are (S,)."""

    price: Floats  # the answers, with the price of each further sheet
    last_look: Ints
    answers: Floats  # those still to give

    @property
    def forecast(self) -> Forecast:
        return Forecast(*map(round, np.quantile(self.answers, [0.05, 0.5, 0.95])))


class Simulation:
    """Jobs like this pool, of whose N items A may stay wrong."""

    def __init__(self, pool: Pool, A: int, S: int = 200) -> None:
        self.pool = pool
        self.A = A
        N = len(pool.items)
        # The stretches are shortest at the doubtful end, where most errors are.
        to_the_end = np.ceil(N * np.linspace(1, 0, _STRETCHES + 1) ** 2)
        self.edges = np.unique(N - to_the_end.astype(int))
        self.lengths = np.diff(self.edges)
        self.seen = self._counts(~pool.waiting)
        self.rates = self._error_rates(S)

    def doubt(self) -> Floats:
        """Each item's chance (N,) of an error, in the light of the answers."""
        return np.repeat(self.rates.mean(axis=0), self.lengths)

    def routes(self, samples: Sequence[Mask], tolerances: Sequence[int]) -> list[Route]:
        """For each look, with its sample (N,), the cheapest route that takes it next."""
        to_sample = [np.count_nonzero(sample & self.pool.waiting) for sample in samples]
        costs = self._answers_to_finish(samples, tolerances)
        best: dict[int, Route] = {}
        for look, answers in reversed(list(enumerate(costs))):
            choices = [Route(answers, np.full(len(answers), look), answers)]
            one_more_sheet = sheet_price(self.seen.sum() + to_sample[look])
            for later, onward in best.items():
                stops = answers <= to_sample[later]  # the review is shorter than that look
                choices.append(
                    Route(
                        price=np.where(stops, answers, onward.price + one_more_sheet),
                        last_look=np.where(stops, look, onward.last_look),
                        answers=np.where(stops, answers, onward.answers),
                    )
                )
            best[look] = min(choices, key=lambda route: route.price.mean())
        return [best[look] for look in range(len(samples))]

    def _error_rates(self, S: int) -> Floats:
        """Rates (S, M) from the posterior. Their log odds are a straight line in the doubts'."""
        logit = scipy.special.logit
        pool = self.pool
        doubt = np.add.reduceat(pool.doubt, self.edges[:-1]) / self.lengths
        doubt = doubt.clip(_LEAST_DOUBT, 1 - _LEAST_DOUBT)
        level = logit(np.average(doubt, weights=self.lengths))
        levels, slopes = (grid.ravel() for grid in np.meshgrid(_LEVELS, _SLOPES))
        log_odds = levels[:, None] + slopes[:, None] * (logit(doubt) - level)

        is_varied = np.quantile(pool.doubt, 0.9) > pool.doubt.min()
        if is_varied and pool.doubt.mean() > _LEAST_CREDIBLE:
            distance = np.hypot(2 * (levels - level), 4 * np.log(slopes))
        else:
            distance = (levels - logit(_USUAL_RATE)) / 2
        log_prior = -1.25 * np.log1p(distance**2)  # heavy tails: any confidences can be far off

        wrong = self._counts(pool.fixed | pool.unsure)
        log_likelihood = log_odds @ wrong - np.log1p(np.exp(log_odds)) @ self.seen
        weights = scipy.special.softmax(log_prior + log_likelihood)
        drawn = np.searchsorted(np.cumsum(weights), (np.arange(S) + 0.5) / S)
        return scipy.special.expit(log_odds[drawn])

    def _answers_to_finish(
        self, samples: Sequence[Mask], tolerances: Sequence[int]
    ) -> list[Floats]:
        """For each look, the answers (S,) still to give if the review follows it."""
        random = np.random.default_rng(0)
        pool = self.pool
        waiting = pool.waiting
        could_stay = waiting & ~pool.unlabelled
        labelled = self._counts(could_stay)
        asked = np.zeros(len(self.lengths), int)
        new_errors = np.zeros(self.rates.shape, int)
        above = np.zeros(self.rates.shape)  # the share of each stretch above the lowest cut
        costs = []
        for sample, k in zip(samples, tolerances, strict=True):
            more = self._counts(sample & waiting) - asked
            asked += more
            new_errors += random.binomial(more, self.rates)
            found = new_errors + self._counts(sample & (pool.fixed | pool.unsure))
            found_before = np.cumsum(found, axis=1) - found
            above = np.maximum(above, np.clip((k + 1 - found_before) / (found + 1), 0, 1))
            spared = np.maximum(above @ (labelled - self._counts(sample & could_stay)), self.A)
            costs.append(np.maximum(np.count_nonzero(waiting) - spared, asked.sum()))
        return costs

    def _counts(self, chosen: Mask) -> Ints:
        """How many of the chosen items (N,) each stretch (M,) has."""
        return np.diff(np.searchsorted(np.flatnonzero(chosen), self.edges))


def sheet_price(n_answered: int) -> float:
    """The answers that one more look must save, since an expert works by the sheet."""
    return 50 + n_answered / 4


def plan_ladder(pool: Pool, A: int, risk: float) -> dict[int, int]:
    """Each look's size, by its tolerance. Most of the risk goes where simulated audits end."""
    N = len(pool.items)
    simulation = Simulation(pool, A, S=600)  # a poor plan cannot be mended later
    turn = np.random.default_rng(0).permutation(N)  # a stand-in for the draw
    tolerances = [k for k in _TOLERANCES if k < N - A]
    looks = _sized(N, A, tolerances, np.full(len(tolerances), risk / 3))
    for _ in range(3):  # a look with more risk is smaller, so more audits end there
        routes = simulation.routes([turn < n for n in looks.values()], list(looks))
        first = int(np.argmin([route.price.mean() for route in routes]))
        ends = np.bincount(routes[first].last_look, minlength=len(looks))[first:]
        shares = _EVEN / len(ends) + (1 - _EVEN) * ends / ends.sum()
        looks = _sized(N, A, list(looks)[first:], shares * risk)
    return looks


def _sized(N: int, A: int, tolerances: list[int], risks: Floats) -> dict[int, int]:
    """The least size for each tolerance at its risk, without a look if the next is no larger."""
    looks: dict[int, int] = {}
    for k, risk in zip(tolerances, risks, strict=True):
        n = audit_size(N, A, k, risk)
        looks = {lower: size for lower, size in looks.items() if size < n}
        looks[k] = n
    return looks
