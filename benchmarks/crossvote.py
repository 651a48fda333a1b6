"""Fit cross-vote's constants again, and score it beside vote shares on every real set.

    python -m benchmarks.crossvote DATA [MORE_DATA ...] [--quick] [--peers FOLDER]

A set is always scored with constants fitted without its family. Fails if the shipped constants are
not those fitted to all sets, or if a figure is past its limit.
"""

import argparse
import sys
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks import crossvote_peers
from benchmarks.datasets import MODEL_LABELLED_SETS, N_SETS, DataSet, family, load_all
from benchmarks.markdown import markdown_table
from benchmarks.shapes import MOST_ECE, decimals, independent_crowds
from ldlcc_ref import (
    Votes,
    auroc,
    brier_score,
    cross_vote,
    expected_calibration_error,
    majority_vote,
)
from ldlcc_ref.crossvote import constants
from ldlcc_ref.crossvote.accuracy import right_count_range
from ldlcc_ref.crossvote.agreement import standing
from ldlcc_ref.crossvote.duel import duel
from ldlcc_ref.crossvote.judgement import floored
from ldlcc_ref.crossvote.regression import softmax
from ldlcc_ref.crossvote.skill import fit_crowd
from ldlcc_ref.downstream import worker_table
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.paper.labels import label_entries, leading_classes, winning_labels

POWERS = np.arange(20, 28) / 20
SUSPICIONS = (200.0, 100.0, 50.0, 25.0)
MOST_EXAMPLES = 1000  # gold labels of one set that constants are fitted to
MUCH_GOLD = 290  # sets with this much can give some, and be scored on the rest
GOLD_GIVEN = 100
SHARES, OURS, FEATURES, GOLD = "vote shares", "cross-vote", "with features", "with random gold"
THREE_SHARES, THREE = "vote shares of three", "cross-vote on three"

Figures = dict[str, float]
Table = dict[str, dict[str, Figures]]  # method -> set -> figures


class Examples:
    """Some of a job's gold labels, with the two readings of their votes and the duel's result."""

    def __init__(self, votes: Votes, gold: Ints) -> None:
        no_gold = np.full(votes.n_items, -1)
        fit = fit_crowd(votes, no_gold)
        self.duel = duel(votes, fit, standing(fit, no_gold), np.random.default_rng(0))
        known = np.flatnonzero(gold >= 0)
        known = known[:: 1 + len(known) // MOST_EXAMPLES]
        part = fit.ballots.on(known)
        cells = part.cells
        self.shares = np.log(
            cells.table(cells.sum(part.skill)) + constants.SMOOTHING * fit.crowd.frequency
        )
        self.bayes = cells.table(cells.sum(part.lift)) + np.log(fit.crowd.prior)
        self.gold = gold[known]

    def outcomes(self, fitted: Figures) -> tuple[Floats, Mask]:
        """With these constants, each label's confidence (n,) and whether it is right."""
        with patch.multiple(constants, **fitted):
            trust = self.duel.trust()
            P = softmax((1 - trust) * constants.POWER * self.shares + trust * self.bayes)
        return floored(P.max(axis=1), P.shape[1]), P.argmax(axis=1) == self.gold


def fit_suspicion() -> float:
    """The most that keeps simulated independent crowds within their limit, with any of the POWERS.

    Real sets would have it higher still. The seeds are not those that benchmarks.shapes scores.
    """
    crowds = chain(*(independent_crowds(np.random.default_rng(seed)) for seed in range(1000, 1003)))
    jobs = [Examples(votes, truth) for _, votes, truth in crowds]

    def mean_error(**fitted: float) -> float:
        return np.mean([expected_calibration_error(*job.outcomes(fitted)) for job in jobs])

    for suspicion in SUSPICIONS:
        if all(mean_error(POWER=power, SUSPICION=suspicion) <= MOST_ECE for power in POWERS):
            return suspicion
    return 0.0


def fit_constants(sets: Sequence[Examples], suspicion: float) -> Figures:
    """The power with the least Brier score, and the least deviation whose ranges hold on 90%."""
    fitted = min(
        ({"POWER": power, "SUSPICION": suspicion} for power in POWERS),
        key=lambda tried: sum(brier_score(*examples.outcomes(tried)) for examples in sets),
    )
    outcomes = [examples.outcomes(fitted) for examples in sets]

    def is_enough(deviation: float) -> bool:
        holds = []
        for confidence, right in outcomes:
            with patch.object(constants, "DEVIATION", deviation):
                low, high = right_count_range(confidence, confidence, confidence > 0, np.zeros(0))
            holds.append(low - 0.5 <= right.sum() <= high + 0.5)
        return np.mean(holds) >= 0.9

    choices = np.arange(1, 65) / 50
    return fitted | {"DEVIATION": choices[bisect_left(choices[:-1], True, key=is_enough)]}


def constants_without_each_family(sets: Sequence[DataSet]) -> dict[str | None, Figures]:
    """Those for each family, and under None those of all sets. Every set counts the same."""
    suspicion = fit_suspicion()
    examples = [(family(data.name), Examples(data.votes, data.gold)) for data in sets]
    return {
        left_out: fit_constants([one for name, one in examples if name != left_out], suspicion)
        for left_out in {None, *(name for name, _ in examples)}
    }


def score(labels: Ints, confidence: Floats, gold: Ints) -> Figures:
    claimed = confidence[gold >= 0]
    right = (labels == gold)[gold >= 0]
    return {
        "accuracy": right.mean(),
        "ECE": expected_calibration_error(claimed, right),
        "Brier": brier_score(claimed, right),
        "AUROC": auroc(claimed, right),
    }


def score_rows(P: Floats, gold: Ints) -> Figures:
    """Of the labels of P (N, Q) and its confidence in them. The accuracy shares ties evenly."""
    P, gold = P[gold >= 0], gold[gold >= 0]
    leading = leading_classes(P)
    accuracy = np.mean(label_entries(leading, gold) / leading.sum(axis=1))
    return score(winning_labels(P), P.max(axis=1), gold) | {"accuracy": accuracy}


def score_ours(data: DataSet, X: Floats | None = None, given: Ints | None = None) -> Figures:
    """The `given` items' gold is learned from, and never scored."""
    scored = data.gold.copy()
    if given is not None:
        scored[given] = -1
    result = cross_vote(data.votes, X, gold=np.where(scored < 0, data.gold, -1), random_gold=True)
    low, high = result.range_of(result.labels, scored >= 0)
    right = (result.labels == scored)[scored >= 0]
    slack = 0.5 / len(right)  # an accuracy moves in whole labels
    holds = low - slack <= right.mean() <= high + slack
    return score_rows(result.distribution, scored) | {"range holds": holds, "width": high - low}


def score_workers(data: DataSet) -> Figures:
    """The worker table without gold, against the accuracy of those with 20 votes on gold items."""
    votes = data.votes
    table = worker_table(votes)
    gold = data.gold[votes.item]
    on_gold = np.bincount(votes.worker, gold >= 0, votes.n_workers)
    used = (on_gold >= 20) & ~np.isnan(table.accuracy)
    if used.sum() < 3:
        return {}
    real = np.bincount(votes.worker, votes.label == gold, votes.n_workers)[used] / on_gold[used]
    estimate, low, high = table.accuracy[used], table.low[used], table.high[used]
    return {
        "bias": np.mean(estimate - real),
        "mean error": np.mean(abs(estimate - real)),
        "correlation": np.corrcoef(estimate, real)[0, 1],
        "interval holds": np.mean((low <= real) & (real <= high)),
        "width": np.mean(high - low),
    }


def with_three_votes(data: DataSet) -> DataSet:
    """The set with at most three votes on an item, drawn by lot, as most jobs have."""
    votes = data.votes
    shuffled = np.lexsort((np.random.default_rng(0).random(len(votes)), votes.item))
    kept = np.sort(shuffled[np.arange(len(votes)) - votes.item.searchsorted(votes.item) < 3])
    fewer = replace(
        votes, item=votes.item[kept], worker=votes.worker[kept], label=votes.label[kept]
    )
    return replace(data, votes=fewer)


def compare(data: DataSet, draws: int) -> dict[str, Figures]:
    found = {SHARES: score_rows(majority_vote(data.votes), data.gold), OURS: score_ours(data)}
    fewer = with_three_votes(data)
    found[THREE_SHARES] = score_rows(majority_vote(fewer.votes), data.gold)
    found[THREE] = score_ours(fewer)
    if data.features is not None:
        found[FEATURES] = score_ours(data, data.features)
    known = np.flatnonzero(data.gold >= 0)
    if len(known) >= MUCH_GOLD:
        rng = np.random.default_rng(0)
        samples = [rng.choice(known, GOLD_GIVEN, replace=False) for _ in range(draws)]
        found[GOLD] = mean_of(score_ours(data, given=sample) for sample in samples)
    if workers := score_workers(data):
        found["worker table"] = workers
    return found


def mean_of(rows: Iterable[Figures]) -> Figures:
    """Each figure's mean over the rows in which it is defined."""
    values = defaultdict(list)
    for row in rows:
        for name, figure in row.items():
            values[name].append(figure)
    return {name: float(np.nanmean(found)) for name, found in values.items()}


def show(title: str, rows: dict[str, Figures]) -> None:
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    lines = [
        [name, *decimals([row.get(column, np.nan) for column in columns])]
        for name, row in rows.items()
    ]
    print(f"\n{title}\n\n{markdown_table(['', *columns], lines)}".replace("nan", ""))


def print_tables(table: Table) -> None:
    def show_means(title: str, methods: Sequence[str], names: Iterable[str]) -> None:
        if sets := [name for name in names if all(name in table[method] for method in methods)]:
            means = {method: mean_of(table[method][name] for name in sets) for method in methods}
            show(f"{title}, {len(sets)} sets", means)

    ours = table[OURS]
    show(
        "Each set",
        {
            name: {f"shares' {c}": v for c, v in table[SHARES][name].items()} | row
            for name, row in ours.items()
        },
    )
    show_means("Votes alone", [SHARES, OURS], ours)
    for column, sign in ("accuracy", 1), ("ECE", -1), ("Brier", -1):
        gains = sign * np.array(
            [row[column] - table[SHARES][name][column] for name, row in ours.items()]
        )
        better, worse = sum(gains > 0.01), sum(gains < -0.01)
        print(f"{column}: better by over .01 on {better} sets, worse on {worse}")
    show_means("At most three votes an item", [THREE_SHARES, THREE], ours)
    show_means("Panels of models", [SHARES, OURS], MODEL_LABELLED_SETS)
    show_means("Features", [SHARES, OURS, FEATURES], ours)
    show_means(f"{GOLD_GIVEN} random gold labels", [SHARES, OURS, GOLD], ours)
    show_means("Workers", ["worker table"], ours)
    show_means("Peers", [SHARES, crossvote_peers.NAMES[0], OURS], ours)
    show_means("Peers, with features", [SHARES, *crossvote_peers.NAMES, FEATURES], ours)


def claims(table: Table, fitted: Figures) -> dict[str, bool]:
    plain, features, gold, workers = (
        mean_of(table[method].values()) for method in (OURS, FEATURES, GOLD, "worker table")
    )
    without_features = mean_of(table[OURS][name] for name in table[FEATURES])
    return {
        "the shipped constants are the fitted ones": all(
            np.isclose(getattr(constants, name), value) for name, value in fitted.items()
        ),
        "accuracy is at least .779": plain["accuracy"] >= 0.779,
        "ECE is at most .090": plain["ECE"] <= 0.090,
        "Brier score is at most .138": plain["Brier"] <= 0.138,
        "features lower the Brier score": features["Brier"] < without_features["Brier"],
        "accuracy with gold is at least .815": gold["accuracy"] >= 0.815,
        "ECE with gold is at most .043": gold["ECE"] <= 0.043,
        "the range holds on 85% of the sets": min(plain["range holds"], gold["range holds"])
        >= 0.85,
        "the range is at most .36 wide": plain["width"] <= 0.36,
        "the range with gold is at most .14 wide": gold["width"] <= 0.14,
        "the worker table's mean error is at most .08": workers["mean error"] <= 0.08,
        "its intervals hold for 85% of the workers": workers["interval holds"] >= 0.85,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("--quick", action="store_true", help="four draws of gold, not ten")
    parser.add_argument("--peers", type=Path, help="run the slow peers, keeping their answers here")
    arguments = parser.parse_args()
    sets = load_all(arguments.data)
    if len({family(data.name) for data in sets}) < 3:
        print("skipped: the folders must hold at least three unrelated data sets")
        return

    fitted = constants_without_each_family(sets)
    print("Fitted to all sets:", *(f"{name} {value:g}" for name, value in fitted[None].items()))
    table: Table = defaultdict(dict)
    for data in sets:
        with patch.multiple(constants, **fitted[family(data.name)]):
            found = compare(data, draws=4 if arguments.quick else 10)
        if arguments.peers:
            for peer, answers in crossvote_peers.answers(data, arguments.peers).items():
                found[peer] = score(*answers, data.gold)
        for method, figures in found.items():
            table[method][data.name] = figures
    print_tables(table)

    if len(sets) != N_SETS:
        print(f"\nnot checked: the shipped constants and the limits are for all {N_SETS} sets")
    elif failed := [claim for claim, is_true in claims(table, fitted[None]).items() if not is_true]:
        sys.exit("\n".join(f"not true: {claim}" for claim in failed))


if __name__ == "__main__":
    main()
