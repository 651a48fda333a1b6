"""Cross-vote on simulated crowds: independent workers, and shapes that break simpler methods.

    python -m benchmarks.shapes [--seeds N]

Fails if the independent crowds miss a limit, or a shape holds for under two thirds of the seeds.
"""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from benchmarks.markdown import markdown_table
from ldlcc_ref.aggregators.majority import majority_vote
from ldlcc_ref.crossvote.algorithm import CrossVote, cross_vote
from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.paper.metrics import brier_score, expected_calibration_error
from ldlcc_ref.votes import Votes, votes_from_codes

Rng = np.random.Generator
# Items, classes, votes an item, and the least and the most skill.
CROWD_SIZES = (
    (500, 2, 3, 0.5, 0.95),
    (2000, 3, 3, 0.5, 0.95),
    (1000, 10, 3, 0.5, 0.95),
    (500, 5, 5, 0.5, 0.95),
    (1000, 2, 10, 0.2, 0.8),
    (500, 10, 10, 0.2, 0.8),
    (1000, 4, 50, 0.05, 0.5),
)
MOST_ECE = 0.035
CROWD_KINDS = ("uneven skills", "equal skills", "spammers", "habits", "rare classes")


@dataclass(frozen=True)
class Outcome:
    holds: bool
    majority: float  # accuracy
    accuracy: float
    confidence: float  # the mean


def answers(rng: Rng, truth: Ints, accuracy: Floats | Sequence[float], n_classes: int) -> Ints:
    """A grid (N, R) of workers who each err independently, and evenly over the wrong classes."""
    shape = len(truth), len(accuracy)
    wrong = (truth[:, None] + rng.integers(1, n_classes, shape)) % n_classes
    return np.where(rng.random(shape) < accuracy, truth[:, None], wrong)


def cast(rng: Rng, grid: Ints, n_classes: int, per_item: int | None = None) -> Votes:
    """The grid's votes, or `per_item` of them on each item. -1 is no vote."""
    if per_item:
        grid = np.where(rng.random(grid.shape).argsort(axis=1) < per_item, grid, -1)
    item, worker = np.nonzero(grid >= 0)
    names = [[str(number) for number in range(n)] for n in (*grid.shape, n_classes)]
    return votes_from_codes(item, worker, grid[item, worker], *names)


def independent_crowds(rng: Rng) -> Iterator[tuple[str, Votes, Ints]]:
    """Each size of each kind, with its true classes. A worker knows the class, or else guesses."""
    for (n_items, n_classes, per_item, least, most), kind in product(CROWD_SIZES, CROWD_KINDS):
        n_workers = max(30, 2 * per_item)
        frequency = np.geomspace(1, 1 / 16 if kind == "rare classes" else 1, n_classes)
        truth = rng.choice(n_classes, n_items, p=frequency / frequency.sum())
        skill = rng.uniform(least, most, n_workers)
        if kind == "equal skills":
            skill[:] = skill.mean()
        if kind == "spammers":
            skill[: n_workers // 3] = 0
        habits = (
            rng.dirichlet(np.ones(n_classes), n_workers) if kind == "habits" else [None] * n_workers
        )
        guesses = np.column_stack([rng.choice(n_classes, n_items, p=habit) for habit in habits])
        grid = np.where(rng.random(guesses.shape) < skill, truth[:, None], guesses)
        yield kind, cast(rng, grid, n_classes, per_item), truth


def check_independent_crowds(seeds: int) -> list[str]:
    """Print their mean scores, and return the claims that fail."""
    figures: dict[str, list[list[float]]] = {kind: [] for kind in (*CROWD_KINDS, "all")}
    for seed in range(seeds):
        for kind, votes, truth in independent_crowds(np.random.default_rng(seed)):
            result = cross_vote(votes)
            shares = majority_vote(votes)
            right = result.labels == truth
            majority_right = shares.argmax(axis=1) == truth
            low, high = result.accuracy_range
            row = [
                majority_right.mean(),
                expected_calibration_error(shares.max(axis=1), majority_right),
            ]
            row += [right.mean(), expected_calibration_error(result.confidence, right)]
            row += [low <= right.mean() <= high, high - low, result.trust > 0.5]
            figures[kind].append(row)
            figures["all"].append(row)
    header = [
        "crowds",
        "jobs",
        "shares' accuracy",
        "shares' ECE",
        "accuracy",
        "ECE",
        "range holds",
        "width",
        "trust over half",
    ]
    rows = [
        [kind, str(len(found)), *decimals(np.mean(found, axis=0))]
        for kind, found in figures.items()
    ]
    print(markdown_table(header, rows), end="\n\n")
    _, _, _, ece, holds, _, _ = np.mean(figures["all"], axis=0)
    claims = {
        "the mean ECE is at most .035": ece <= MOST_ECE,
        "the range holds on 85%": holds >= 0.85,
    }
    return [claim for claim, is_true in claims.items() if not is_true]


def decimals(figures: Floats) -> list[str]:
    return [f"{figure:.3f}".replace("0.", ".") for figure in figures]


def outcome(holds: bool, votes: Votes, result: CrossVote, truth: Ints) -> Outcome:
    majority = np.mean(majority_vote(votes).argmax(axis=1) == truth)
    return Outcome(bool(holds), majority, accuracy(result, truth), result.confidence.mean())


def accuracy(result: CrossVote, truth: Ints) -> float:
    return np.mean(result.labels == truth)


def brier(result: CrossVote, truth: Ints) -> float:
    return brier_score(result.confidence, result.labels == truth)


def constant_voters(rng: Rng, n_items: int, careful: int, constant: int, yes: float) -> Outcome:
    """As accurate as with the careful workers alone."""
    truth = (rng.random(n_items) < yes).astype(int)
    grid = answers(rng, truth, [0.9] * careful, 2)
    votes = cast(rng, np.hstack([grid, np.ones((n_items, constant), int)]), 2)
    result = cross_vote(votes)
    alone = cross_vote(cast(rng, grid, 2))
    return outcome(accuracy(result, truth) > accuracy(alone, truth) - 0.02, votes, result, truth)


def near_copies(
    rng: Rng, n_items: int, copies: int, model: float, people: int, n_classes: int, alike: float
) -> Outcome:
    """The copies of one model are named, and the labels are as good as with one of them."""
    truth = rng.integers(n_classes, size=n_items)
    original = answers(rng, truth, [model], n_classes)[:, 0]
    models = answers(rng, original, [alike] * copies, n_classes)
    grid = np.hstack([models, answers(rng, truth, [0.88] * people, n_classes)])
    votes = cast(rng, grid, n_classes)
    result = cross_vote(votes)
    once = cross_vote(cast(rng, grid[:, copies - 1 :], n_classes))
    named = result.copies == (tuple(range(copies)),)
    holds = named and accuracy(result, truth) > accuracy(once, truth) - 0.02
    return outcome(holds, votes, result, truth)


def colluders(
    rng: Rng, n_items: int, n_workers: int, share: float, per_item: int, n_classes: int
) -> Outcome:
    """Workers who share one random answer are named, and the labels beat the majority's."""
    truth = rng.integers(n_classes, size=n_items)
    n_bad = round(share * n_workers)
    grid = answers(rng, truth, rng.uniform(0.7, 0.9, n_workers), n_classes)
    grid[:, :n_bad] = rng.integers(n_classes, size=(n_items, 1))
    votes = cast(rng, grid, n_classes, per_item)
    result = cross_vote(votes)
    named = {worker for block in result.copies for worker in block}
    found = outcome(True, votes, result, truth)
    misnamed = named.symmetric_difference(range(n_bad))
    holds = len(misnamed) <= 0.1 * n_bad and found.accuracy > found.majority
    return outcome(holds, votes, result, truth)


def tie_breaks(rng: Rng, n_items: int, n_workers: int, n_classes: int, skill: float) -> Outcome:
    """With a third vote only where two disagree, two-vote items get about the right confidence."""
    truth = rng.integers(n_classes, size=n_items)
    grid = answers(rng, truth, skill + np.linspace(-0.1, 0.1, n_workers), n_classes)
    turn = rng.random(grid.shape).argsort(axis=1)
    agreed = grid[turn == 0] == grid[turn == 1]
    votes = cast(rng, np.where(turn < np.where(agreed, 2, 3)[:, None], grid, -1), n_classes)
    result = cross_vote(votes)
    excess = result.confidence[agreed].mean() - np.mean((result.labels == truth)[agreed])
    return outcome(-0.12 < excess < 0.02, votes, result, truth)


def independent(
    rng: Rng, n_items: int, per_item: int, n_classes: int, low: float, high: float, within: float
) -> Outcome:
    """The mean confidence is `within` this much of the accuracy, and no copies are named."""
    truth = rng.integers(n_classes, size=n_items)
    grid = answers(rng, truth, np.linspace(low, high, max(30, 2 * per_item)), n_classes)
    votes = cast(rng, grid, n_classes, per_item)
    result = cross_vote(votes)
    near = abs(result.confidence.mean() - accuracy(result, truth)) < within
    return outcome(near and not result.copies, votes, result, truth)


def guessers(rng: Rng, n_items: int, per_item: int, n_classes: int) -> Outcome:
    """Workers who know nothing earn no trust and little confidence; the range admits chance."""
    truth = rng.integers(n_classes, size=n_items)
    votes = cast(rng, rng.integers(n_classes, size=(n_items, per_item)), n_classes)
    result = cross_vote(votes)
    is_unsure = result.trust == 0 and result.confidence.mean() < 1 / n_classes + 0.15
    return outcome(is_unsure and result.accuracy_range[0] < 1 / n_classes, votes, result, truth)


def few_experts(rng: Rng, n_items: int, experts: int, others: int, skill: float) -> Outcome:
    """Experts who agree because they are right are not taken for copies."""
    truth = rng.integers(3, size=n_items)
    votes = cast(rng, answers(rng, truth, [0.97] * experts + [skill] * others, 3), 3)
    result = cross_vote(votes)
    return outcome(not result.copies and accuracy(result, truth) > 0.96, votes, result, truth)


def model_beside(rng: Rng, kind: str, per_item: int, n_classes: int) -> Outcome:
    """A good model's probabilities help where votes overlap, and no kind of model does harm."""
    truth = rng.integers(n_classes, size=2000)
    grid = answers(rng, truth, np.linspace(0.6, 0.85, 30), n_classes)
    votes = cast(rng, grid, n_classes, per_item)
    signal, sharpness = {
        "good": (2.0, 2.0),
        "good, overconfident": (2.0, 200.0),
        "weak, overconfident": (0.5, 200.0),
        "useless": (0.0, 2.0),
    }[kind]
    scores = sharpness * (rng.normal(size=(2000, n_classes)) + signal * np.eye(n_classes)[truth])
    P = np.exp(scores - scores.max(axis=1, keepdims=True))
    plain = cross_vote(votes)
    result = cross_vote(votes, probabilities=P / P.sum(1, keepdims=True))
    gain = accuracy(result, truth) - accuracy(plain, truth)
    holds = gain > (0.01 if signal > 1 and per_item > 1 else -0.01)
    return outcome(
        holds and brier(result, truth) < brier(plain, truth) + 0.005, votes, result, truth
    )


def rare_class(rng: Rng, share: float) -> Outcome:
    """Over nine jobs, macro F1 is ahead of the majority's, whose ties are broken by lot."""
    scores = []
    for skill, per_item in product((0.95, 0.98, 0.995), (2, 3, 5)):
        truth = (rng.random(5000) < share).astype(int)
        votes = cast(rng, answers(rng, truth, [skill] * 10, 2), 2, per_item)
        majority = np.argmax(votes.counts() + rng.random((5000, 2)) / 2, axis=1)
        result = cross_vote(votes)
        scores.append(
            [macro_f1(majority, truth), macro_f1(result.labels, truth), result.confidence.mean()]
        )
    majority_f1, our_f1, confidence = np.mean(scores, axis=0)
    return Outcome(our_f1 > majority_f1, majority_f1, our_f1, confidence)


def macro_f1(labels: Ints, truth: Ints) -> float:
    scores = []
    for label in np.unique(truth):
        hits = np.sum((labels == label) & (truth == label))
        scores.append(2 * hits / (np.sum(labels == label) + np.sum(truth == label)))
    return float(np.mean(scores))


def shapes() -> Iterator[tuple[str, Callable[[Rng], Outcome]]]:
    def cases(shape: Callable[..., Outcome], title: str, *rows: tuple) -> Iterator[tuple]:
        for row in rows:
            yield title.format(*row), lambda rng, row=row: shape(rng, *row)

    yield from cases(
        constant_voters,
        "{1} careful workers and {2} who always say yes; {0} items, {3:.0%} yes",
        *[(600, 3, 3, 0.5), (100, 3, 3, 0.5), (2000, 3, 8, 0.2), (600, 5, 2, 0.8)],
    )
    yield from cases(
        near_copies,
        "{1} copies ({5:.0%} alike) of a {2:.0%} model, {3} people; {0} items, {4} classes",
        *[(600, 4, 0.7, 3, 2, 0.97), (200, 4, 0.7, 3, 2, 0.98), (600, 6, 0.6, 2, 4, 0.93)],
        *[(2000, 2, 0.8, 3, 3, 1.0), (2000, 10, 0.8, 4, 2, 0.97)],
    )
    yield from cases(
        colluders,
        "{2:.0%} of {1} workers share a random answer; {0} items, {3} votes, {4} classes",
        *[(1000, 20, 0.4, 5, 3), (1000, 100, 0.4, 5, 2), (300, 10, 0.3, 7, 2)],
        *[(3000, 50, 0.6, 3, 5), (10000, 1000, 0.4, 5, 4)],
    )
    yield from cases(
        tie_breaks,
        "a third vote only where two disagree; {0} items, {1} workers near {3:.0%}, {2} classes",
        *[(2000, 30, 2, 0.8), (1000, 6, 3, 0.7), (10000, 100, 2, 0.7)],
    )
    yield from cases(
        independent,
        "{1} votes an item, workers {3:.0%} to {4:.0%} right; {0} items, {2} classes",
        *[(2000, 3, n_classes, 0.65, 0.95, 0.05) for n_classes in (2, 3, 10, 100, 1000)],
        *[
            (1000, 50, 4, 0.4, 0.8, 0.01),
            (1000, 50, 2, 0.4, 0.8, 0.02),
            (200, 20, 5, 0.4, 0.8, 0.05),
        ],
    )
    yield from cases(
        guessers,
        "{1} workers who only guess; {0} items, {2} classes",
        *[(120, 15, 3), (2000, 3, 2), (50, 500, 2)],
    )
    yield from cases(
        few_experts,
        "{1} experts among {2} workers at {3:.0%}; {0} items",
        *[(600, 4, 3, 0.6), (600, 3, 12, 0.4)],
    )
    yield from cases(
        rare_class, "a class of {0:.1%}, scored by macro F1", (0.004,), (0.01,), (0.03,)
    )
    kinds = "good", "good, overconfident", "weak, overconfident", "useless"
    yield from cases(
        model_beside,
        "a model's probabilities ({0}); {1} votes an item, {2} classes",
        *[(kind, *size) for kind in kinds for size in ((1, 2), (3, 5))],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=3)
    seeds = parser.parse_args().seeds
    rows = []
    failed = check_independent_crowds(seeds)
    for title, shape in shapes():
        found = [shape(np.random.default_rng(seed)) for seed in range(seeds)]
        means = np.mean([[o.majority, o.accuracy, o.confidence] for o in found], axis=0)
        held = sum(o.holds for o in found)
        rows.append([title, *decimals(means), str(held)])
        if held < 2 * seeds / 3:
            failed.append(title)
    header = ["shape", "majority's accuracy", "accuracy", "mean confidence", f"held, of {seeds}"]
    print(markdown_table(header, rows))
    if failed:
        sys.exit("\n".join(f"does not hold: {title}" for title in failed))


if __name__ == "__main__":
    main()
