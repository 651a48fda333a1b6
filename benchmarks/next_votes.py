"""Replay the buying of votes on the real jobs that have ten or more for every item.

    python -m benchmarks.next_votes DATA [MORE_DATA ...] [--seeds N]

Prints a row for each set and the means in docs/guarantees.md, and
fails if four chosen votes an item do worse than five each.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.datasets import DataSet, load_all
from benchmarks.markdown import markdown_table
from ldlcc_ref import CrossVote, cross_vote
from ldlcc_ref.downstream import next_votes
from ldlcc_ref.paper.checks import Ints

FEWEST_VOTES = 10
FIRST = 2  # votes an item, before any is chosen
BUDGET = 4  # votes an item, in all
ROUNDS = 8
EVEN = (3, 4, 5, 6)


def replay(data: DataSet, seed: int) -> list[float]:
    """The accuracy with each even number of votes and with chosen ones; the votes that those
    took, for each item; and the share of labels that they were expected to fix, and did."""
    votes = data.votes
    N = data.votes.n_items
    stock = np.bincount(votes.item)
    shuffled = np.lexsort((np.random.default_rng(seed).random(len(votes)), votes.item))
    turn = np.argsort(shuffled) - (np.cumsum(stock) - stock)[votes.item]

    def fit(bought: Ints) -> CrossVote:
        kept = turn < bought[votes.item]
        columns = {name: getattr(votes, name)[kept] for name in ("item", "worker", "label")}
        return cross_vote(replace(votes, **columns))

    def accuracy(result: CrossVote) -> float:
        return float(np.mean((result.labels == data.gold)[data.gold >= 0]))

    bought = np.full(N, FIRST)
    expected = 0.0
    first = result = fit(bought)
    for _ in range(ROUNDS):
        confidence = np.where(bought < stock, result.confidence, 1)
        chosen = next_votes(confidence, bought, (BUDGET - FIRST) * N // ROUNDS)
        bought[chosen.items] += 1
        expected += chosen.gain.sum() / N
        result = fit(bought)
    even = [accuracy(fit(np.full(N, count))) for count in EVEN]
    return [*even, accuracy(result), bought.mean(), expected, accuracy(result) - accuracy(first)]


def main() -> None:
    parser = argparse.ArgumentParser(description="Replay the buying of votes.")
    parser.add_argument("data", type=Path, nargs="+", help="folders with one folder per data set")
    parser.add_argument("--seeds", type=int, default=10, help="orders in which the votes arrive")
    options = parser.parse_args()
    sets = [d for d in load_all(options.data) if d.votes.counts().sum(1).min() >= FEWEST_VOTES]
    if len(sets) < 2:
        print(f"skipped: fewer than two data sets have {FEWEST_VOTES} votes for every item")
        return
    seeds = range(options.seeds)
    runs = np.array([[replay(data, seed) for seed in seeds] for data in sets])
    rows = dict(zip([data.name for data in sets], runs.mean(1), strict=True))
    rows["mean"] = runs.mean((0, 1))
    header = ["Set", *(f"{count} each" for count in EVEN), "Chosen", "Votes an item"]
    cells = [[name, *(f"{x:.3f}" for x in row)] for name, row in rows.items()]
    print(markdown_table([*header, "Expected gain", "Gain"], cells))
    lead = (runs[..., len(EVEN)] - runs[..., EVEN.index(BUDGET + 1)]).mean(0)
    error = lead.std(ddof=1) / np.sqrt(len(lead))
    print(f"\nChosen less five each: {lead.mean():+.4f}, with a standard error of {error:.4f}.")
    if lead.mean() < -2 * error:
        raise SystemExit("wrong answer: four chosen votes an item do worse than five each")


if __name__ == "__main__":
    main()
