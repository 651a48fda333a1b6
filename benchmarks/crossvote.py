"""Refit cross-vote's blend weights, and score it beside other methods on every real set.

    python -m benchmarks.crossvote DATA [--quick]

Prints the tables of docs/crossvote.md. A set is always scored with weights fitted without it. Fails
if the shipped weights are not the refitted ones, or if a mean is worse than its limit. --quick
leaves out LDLCC, the peers and the thinned sets.
"""

import argparse
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import scipy

from benchmarks import crossvote_peers
from benchmarks.datasets import DataSet, load, set_names
from benchmarks.markdown import markdown_table
from ldlcc_ref.aggregators.majority import majority_vote
from ldlcc_ref.checks import Floats, Ints, no_progress
from ldlcc_ref.core.algorithm import calibrate
from ldlcc_ref.core.labels import label_entries, winning_labels
from ldlcc_ref.crossvote.blend import WEIGHTS, blend, gold_examples, gold_loss, refit
from ldlcc_ref.crossvote.signals import Signals, compute_signals
from ldlcc_ref.features import standardize
from ldlcc_ref.metrics import auroc, brier_score, expected_calibration_error
from ldlcc_ref.votes import item_starts

FITTED_SETS = (
    "adult bluebirds company_tweets income labelme leaves music product rte trec weather_amt "
    "weather_cf web"
)
SAME_ITEMS = {"weather_cf": "weather_amt"}  # left out of a fit together
GOLD_GIVEN, GOLD_DRAWS = 50, 10
ECE, BRIER, AUROC, ACCURACY = range(4)
SHARES, CROSS_VOTE, WITH_GOLD, OWN = "vote shares", "cross-vote", "cross-vote, 50 gold", "own"

Table = dict[str, dict[str, Floats]]  # method -> row -> (ECE, Brier, AUROC, accuracy)


def score(labels: Ints, confidence: Floats, gold: Ints) -> Floats:
    claimed, right = confidence[gold >= 0], (labels == gold)[gold >= 0]
    measures = expected_calibration_error, brier_score, auroc
    return np.array([*(measure(claimed, right) for measure in measures), right.mean()])


def score_rows(P: Floats, gold: Ints, labels: Ints | None = None) -> Floats:
    """Score the entries of P (N, Q) for `labels`, by default its own."""
    labels = winning_labels(P) if labels is None else labels
    return score(labels, label_entries(P, labels), gold)


def signals_of(data: DataSet) -> Signals:
    described = np.full(data.votes.n_items, data.features is not None)
    return compute_signals(data.votes, data.features, described, 0, no_progress)


def fit_weights(examples: Sequence[tuple[Floats, Ints]]) -> Floats:
    """The weights (3,) with the least log loss on gold, every set counting equally."""

    def objective(weights: Floats) -> tuple[float, Floats]:
        total, gradient = 0.0, np.zeros(len(weights))
        for terms, labels in examples:
            loss, slope = gold_loss(np.append(weights, np.zeros(terms.shape[2])), terms, labels)
            total += loss / len(labels)
            gradient += slope[: len(weights)] / len(labels)
        return total, gradient

    return scipy.optimize.minimize(objective, np.ones(len(WEIGHTS)), jac=True).x


def weights_without(name: str, examples: Mapping[str, tuple[Floats, Ints]]) -> Floats:
    source = SAME_ITEMS.get(name, name)
    return fit_weights(
        [e for other, e in examples.items() if SAME_ITEMS.get(other, other) != source]
    )


def score_with_gold(signals: Signals, weights: Floats, labels: Ints, gold: Ints) -> Floats:
    """The mean over random draws of gold to learn from. What was drawn is not scored."""
    rng, scores = np.random.default_rng(0), []
    for _ in range(GOLD_DRAWS):
        drawn = np.zeros(len(gold), bool)
        drawn[rng.choice(np.flatnonzero(gold >= 0), GOLD_GIVEN, replace=False)] = True
        refitted, offsets, _ = refit(signals, np.where(drawn, gold, -1), weights)
        P = blend(signals, refitted, offsets)
        scores.append(score_rows(P, np.where(drawn, -1, gold), labels))
    return np.mean(scores, axis=0)


def compare(data: DataSet, signals: Signals, weights: Floats) -> dict[str, Floats]:
    shares, P = majority_vote(data.votes), blend(signals, weights)
    majority = winning_labels(shares)
    return {
        SHARES: score_rows(shares, data.gold),
        CROSS_VOTE: score_rows(P, data.gold, majority),
        WITH_GOLD: score_with_gold(signals, weights, majority, data.gold),
        OWN: score_rows(P, data.gold),
    }


def rivals(data: DataSet) -> dict[str, Floats]:
    found = {
        "crowd-kit Dawid-Skene": score(
            *crossvote_peers.crowd_kit(data.votes, "DawidSkene"), data.gold
        )
    }
    if data.features is not None:
        X = standardize(data.features)
        ldlcc = calibrate(X, majority_vote(data.votes))
        found["LDLCC"] = score(ldlcc.labels, ldlcc.confidence, data.gold)
        found["cleanlab CROWDLAB"] = score(*crossvote_peers.crowdlab(data.votes, X), data.gold)
    return found


def thinned(data: DataSet, per_item: int) -> DataSet:
    """Without features, and with at most `per_item` votes on each item, chosen at random."""
    votes = data.votes
    shuffled = np.lexsort((np.random.default_rng(0).random(len(votes)), votes.item))
    rank = np.arange(len(votes)) - item_starts(votes)[votes.item]
    kept = np.sort(shuffled[rank < per_item])
    fewer = replace(
        votes, item=votes.item[kept], worker=votes.worker[kept], label=votes.label[kept]
    )
    return replace(data, votes=fewer, features=None)


def mean_of(table: Table, method: str, rows: Sequence[str]) -> Floats | None:
    if not rows or any(row not in table[method] for row in rows):
        return None
    return np.mean([table[method][row] for row in rows], axis=0)


def print_table(
    title: str,
    table: Table,
    columns: Mapping[str, str],
    rows: Mapping[str, Sequence[str]],
    measures: Sequence[int],
) -> None:
    """`columns` maps headings to methods, and `rows` maps headings to the sets to average."""
    columns = {heading: method for heading, method in columns.items() if method in table}
    lines = []
    for heading, members in rows.items():
        means = (mean_of(table, method, members) for method in columns.values())
        cells = ("–" if m is None else " / ".join(f"{m[k]:.3f}" for k in measures) for m in means)
        lines.append([heading, *(cell.replace("0.", ".") for cell in cells)])
    print(f"\n{title}\n\n{markdown_table(['', *columns], lines)}")


def failures(table: Table, fitted: Floats) -> list[str]:
    def mean(method: str) -> Floats:
        return np.mean(list(table[method].values()), axis=0)

    holds = {
        f"shipped weights {WEIGHTS} are the refitted ones": np.allclose(fitted, WEIGHTS, 0, 0.002),
        "ECE is at most .082": mean(CROSS_VOTE)[ECE] <= 0.082,
        "Brier score is at most .118": mean(CROSS_VOTE)[BRIER] <= 0.118,
        "AUROC is at least .855": mean(CROSS_VOTE)[AUROC] >= 0.855,
        "ECE with gold is at most .063": mean(WITH_GOLD)[ECE] <= 0.063,
        "Brier score with gold is at most .108": mean(WITH_GOLD)[BRIER] <= 0.108,
        "own labels are at least .812 accurate": mean(OWN)[ACCURACY] >= 0.812,
    }
    return [f"not true: {claim}" for claim, true in holds.items() if not true]


def record(table: Table, row: str, scores: Mapping[str, Floats]) -> None:
    for method, figures in scores.items():
        table.setdefault(method, {})[row] = figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    names = set_names(arguments.data)
    if len({SAME_ITEMS.get(name, name) for name in names}) < 2:
        print(f"skipped: {arguments.data} must hold at least two data sets")
        return

    sets = {name: load(arguments.data, name) for name in names}
    signals = {name: signals_of(data) for name, data in sets.items()}
    examples = {name: gold_examples(signals[name], sets[name].gold) for name in names}
    weights = {name: weights_without(name, examples) for name in names}
    fitted = fit_weights(list(examples.values()))
    print(f"Weights fitted on all {len(names)} sets: {fitted.round(3)}; shipped: {WEIGHTS}")

    table: Table = {}
    for name, data in sets.items():
        record(table, name, compare(data, signals[name], weights[name]))
        if not arguments.quick:
            record(table, name, rivals(data))
    described = [name for name in names if sets[name].features is not None]
    rows = {name: [name] for name in names}
    rows |= {"**mean**": names, "**mean, sets with features**": described}
    methods = {method: method for method in (SHARES, "LDLCC", CROSS_VOTE, WITH_GOLD)}
    print_table("Majority-vote labels: ECE / Brier / AUROC", table, methods, rows, range(3))
    peers = {method: method for method in ("crowd-kit Dawid-Skene", "cleanlab CROWDLAB")}
    methods = {"majority vote": SHARES, **peers, CROSS_VOTE: OWN}
    print_table("Own labels: ECE / Brier / AUROC / accuracy", table, methods, rows, range(4))

    if not arguments.quick:
        thin: Table = {}
        rows = {f"at most {k} votes an item": [f"{name} {k}" for name in names] for k in (2, 3, 5)}
        for name in names:
            for per_item in (2, 3, 5):
                data = thinned(sets[name], per_item)
                record(thin, f"{name} {per_item}", compare(data, signals_of(data), weights[name]))
        methods = {SHARES: SHARES, CROSS_VOTE: CROSS_VOTE, "cross-vote, own labels": OWN}
        print_table("Thinned: ECE / Brier / AUROC / accuracy", thin, methods, rows, range(4))

    if names != FITTED_SETS.split():
        print("\nnot checked: the shipped weights and the limits are for " + FITTED_SETS)
    elif failed := failures(table, fitted):
        sys.exit("\n".join(failed))


if __name__ == "__main__":
    main()
