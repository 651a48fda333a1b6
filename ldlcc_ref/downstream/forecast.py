"""What the rest of an audit may cost, and which of its looks to take next.

The rest is played out in many simulated jobs that fit the answers so far. No guarantee rests on
anything here, so it may read the answers freely.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from ldlcc_ref.downstream.cut import Pool
from ldlcc_ref.paper.checks import Floats, Ints, Mask

_JOBS = 200  # S
_STRETCHES = 50  # M; the items of one stretch of the order are treated alike
_LEVELS = np.arange(-9, 4, 0.05)  # log odds of an error, at the mean doubt
_SLOPES = np.array([0.25, 0.5, 0.75, 1, 1.25])  # 1 takes the doubts' spread as it is
_LEAST_DOUBT = 0.002
_LEAST_MEAN_DOUBT = 0.02  # labels that claim fewer errors seldom have so few
_SHEET_PRICE = 0.05  # a further sheet must save this share of the answers


@dataclass(frozen=True, eq=False)
class Route:
    """The best way on from one look, in each of S simulated jobs."""

    price: Floats  # (S,) the logarithm of all answers, with the price of the sheets
    last_look: Ints  # (S,)
    answers: Floats  # (S,) those still to give


def price_of(answers: Floats | int, pool: Pool) -> Floats:
    """What one more sheet and these further answers cost. In logarithms, no rare job dominates."""
    return np.log(np.sum(~pool.waiting) + answers + 1) + _SHEET_PRICE


def error_rates(pool: Pool) -> Floats:
    """Rates of errors (S, M) along the order, drawn from their posterior given the answers.

    The log odds of an error are a straight line in those of the doubt. Before any answer its level
    is near the doubts' own, with heavy tails, since confidences can be far off.
    """
    logit = scipy.special.logit
    doubt = _sums(pool.doubt) / _sums(np.ones(len(pool.doubt)))
    doubt = doubt.clip(_LEAST_DOUBT, 1 - _LEAST_DOUBT)
    mean_doubt = doubt @ _sums(np.ones(len(pool.doubt))) / len(pool.doubt)
    levels, slopes = (grid.reshape(-1, 1) for grid in np.meshgrid(_LEVELS, _SLOPES))
    rates = scipy.special.expit(levels + slopes * (logit(doubt) - logit(mean_doubt)))

    expected_level = logit(max(mean_doubt, _LEAST_MEAN_DOUBT))
    log_prior = -1.5 * np.log1p((levels[:, 0] - expected_level) ** 2 / 0.5)
    wrong = _sums(pool.fixed | pool.unsure)
    right = _sums(~pool.waiting) - wrong
    weights = scipy.special.softmax(log_prior + np.log(rates) @ wrong + np.log1p(-rates) @ right)
    quantiles = (np.arange(_JOBS) + 0.5) / _JOBS
    return rates[np.searchsorted(np.cumsum(weights), quantiles)]


def by_item(rates: Floats, N: int) -> Floats:
    """The rates (M,) of the stretches, for each of their items (N,)."""
    return np.repeat(rates, np.diff(_starts(N), append=N))


def routes(
    pool: Pool, rates: Floats, samples: Sequence[Mask], tolerances: Sequence[int], A: int
) -> list[Route]:
    """For each look, the best route that takes it next. Its sample is a mask (N,) of the pool."""
    to_sample = [np.sum(sample & pool.waiting) for sample in samples]
    found: dict[int, Route] = {}
    costs = _answers_to_finish(pool, rates, samples, tolerances, A)
    for look in reversed(range(len(samples))):
        answers = costs[look]
        needs_review = answers > to_sample[look] + 0.5
        price = price_of(answers, pool) + _SHEET_PRICE * needs_review
        choices = [Route(price, np.full(_JOBS, look), answers)]
        for later, onward in found.items():
            stops = answers <= to_sample[later]
            choices.append(
                Route(
                    price=np.where(stops, price, onward.price + _SHEET_PRICE),
                    last_look=np.where(stops, look, onward.last_look),
                    answers=np.where(stops, answers, onward.answers),
                )
            )
        found[look] = min(choices, key=lambda route: route.price.mean())
    return [found[look] for look in range(len(samples))]


def _answers_to_finish(
    pool: Pool, rates: Floats, samples: Sequence[Mask], tolerances: Sequence[int], A: int
) -> list[Floats]:
    """For each look, the answers (S,) still to give if the review follows it."""
    random = np.random.default_rng(0)
    waiting = pool.waiting
    asked = np.zeros(rates.shape[1], int)
    new_errors = np.zeros(rates.shape, int)
    above = np.zeros(rates.shape)  # the share of each stretch that lies above the lowest cut
    costs = []
    for sample, k in zip(samples, tolerances, strict=True):
        more = _sums(sample & waiting) - asked
        asked += more
        new_errors += random.binomial(more, rates)
        found = new_errors + _sums(sample & (pool.fixed | pool.unsure))
        found_before = np.cumsum(found, axis=1) - found
        above = np.maximum(above, np.clip((k + 1 - found_before) / (found + 1), 0, 1))
        spared = above @ _sums(waiting & ~sample & ~pool.unlabelled)
        costs.append(np.maximum(waiting.sum() - np.maximum(spared, A), asked.sum()))
    return costs


def _starts(N: int) -> Ints:
    """Where each stretch starts. They are shortest at the doubtful end, where most errors are."""
    to_the_end = np.ceil(N * np.linspace(1, 0, _STRETCHES, endpoint=False) ** 2)
    return np.unique(N - to_the_end.astype(int))


def _sums(values: Floats | Mask) -> Floats:
    """The sum (M,) of the values (N,) in each stretch."""
    return np.add.reduceat(values, _starts(len(values)), dtype=np.result_type(values, int))
