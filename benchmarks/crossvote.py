"""Refit cross-vote's constants, and score it beside other methods on every real set.

    python -m benchmarks.crossvote DATA [MORE_DATA ...] [--peers FOLDER]

Prints the figures of docs/crossvote.md, and each set's. A set is always scored with constants
fitted without its family. Fails if the shipped constants are not the refitted ones, or if a figure
is past its limit.
"""

import argparse
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from benchmarks import crossvote_peers
from benchmarks.crossvote_fit import (
    MIN_SCORED,
    SURE,
    examples_of,
    fit_constants,
    left_out_constants,
    study_of,
)
from benchmarks.datasets import (
    MODEL_LABELLED_SETS,
    N_SETS,
    ORDERED_SETS,
    DataSet,
    family,
    load_all,
)
from benchmarks.markdown import markdown_table
from benchmarks.shapes import rare_class_scores
from ldlcc_ref.aggregators.majority import majority_vote
from ldlcc_ref.crossvote.algorithm import CrossVote, conclude
from ldlcc_ref.crossvote.constants import Constants
from ldlcc_ref.crossvote.outside import checked_outside
from ldlcc_ref.crossvote.study import Study, study
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.paper.labels import label_entries, leading_classes, winning_labels
from ldlcc_ref.paper.metrics import auroc, brier_score, expected_calibration_error

MUCH_GOLD = 290  # sets with this much can give some, and be scored on the rest
GOLD_GIVEN = 100
GOLD_DRAWS = 10
SHARES = "vote shares"
OURS = "cross-vote"
UNVOUCHED = f"{GOLD_GIVEN} gold labels"
VOUCHED = f"{GOLD_GIVEN} gold labels, vouched random"
WITH_MODEL = ("votes alone", "with probabilities", "with one-hot ones", "with shuffled ones")
MAIN = ("accuracy", "ECE", "Brier")

Figures = dict[str, float]
Table = dict[str, dict[str, Figures]]  # method -> set -> figures


def score(labels: Ints, confidence: Floats, gold: Ints) -> Figures:
    claimed = confidence[gold >= 0]
    right = (labels == gold)[gold >= 0]
    return {
        "accuracy": right.mean(),
        "ECE": expected_calibration_error(claimed, right),
        "Brier": brier_score(claimed, right),
        "AUROC": auroc(claimed, right),
        "confidence": claimed.mean(),
    }


def score_rows(P: Floats, gold: Ints) -> Figures:
    """Of the labels of P (N, Q) and its confidence in them. The accuracy shares ties evenly."""
    P = P[gold >= 0]
    gold = gold[gold >= 0]
    labels = winning_labels(P)
    leading = leading_classes(P)
    figures = score(labels, label_entries(P, labels), gold)
    figures["accuracy"] = np.mean(label_entries(leading, gold) / leading.sum(axis=1))
    return figures


def score_range(result: CrossVote, gold: Ints, among: Mask, prefix: str = "") -> Figures:
    among = among & (gold >= 0)
    if among.sum() < MIN_SCORED:
        return {}
    low, high = result.range_of(result.labels, among)
    right = (result.labels == gold)[among]
    slack = 0.5 / len(right)  # an accuracy moves in whole labels
    return {
        f"{prefix}covered": low - slack <= right.mean() <= high + slack,
        f"{prefix}not below": low - slack <= right.mean(),
        f"{prefix}width": high - low,
    }


def score_result(result: CrossVote, gold: Ints, unseen: Mask) -> Figures:
    """Confidences are scored on the `unseen` items. The range is for all, as a user sees it."""
    figures = score_rows(result.distribution, np.where(unseen, gold, -1))
    figures |= score_range(result, gold, gold >= 0)
    figures |= score_range(result, gold, unseen & (result.confidence >= SURE), "sure: ")
    if result.within_one is not None:
        near = abs(result.labels - gold) <= 1
        figures["within one, claimed"] = result.within_one[gold >= 0].mean()
        figures["within one, true"] = near[gold >= 0].mean()
    return figures


def score_with_gold(job: Study, constants: Constants, gold: Ints, vouched: bool) -> Figures:
    """The mean over random draws of gold to learn from."""
    rng = np.random.default_rng(0)
    scores = []
    for _ in range(GOLD_DRAWS):
        drawn = np.zeros(len(gold), bool)
        drawn[rng.choice(np.flatnonzero(gold >= 0), GOLD_GIVEN, replace=False)] = True
        result = conclude(job, constants, np.where(drawn, gold, -1), vouched)
        scores.append(score_result(result, gold, ~drawn) | {"used": result.gold_is_random})
    return mean_of(scores)


def score_without_gold(job: Study, constants: Constants, gold: Ints) -> Figures:
    result = conclude(job, constants, np.full(len(gold), -1))
    return score_result(result, gold, np.ones(len(gold), bool))


def compare(data: DataSet, job: Study, constants: Constants) -> dict[str, Figures]:
    found = {
        SHARES: score_rows(majority_vote(data.votes), data.gold),
        OURS: score_without_gold(job, constants, data.gold),
    }
    if np.sum(data.gold >= 0) >= MUCH_GOLD:
        found[UNVOUCHED] = score_with_gold(job, constants, data.gold, vouched=False)
        found[VOUCHED] = score_with_gold(job, constants, data.gold, vouched=True)
    if data.name in ORDERED_SETS:
        found["in order"] = score_without_gold(study_of(data, ordered=True), constants, data.gold)
    return found


def compare_peers(data: DataSet, constants: Constants, folder: Path) -> dict[str, Figures]:
    """Other libraries, and a classifier's probabilities: as they are, one-hot, and shuffled."""
    found = {}
    for peer, (labels, confidence) in crossvote_peers.answers(data, folder).items():
        found[peer] = score(labels, confidence, data.gold)
    if data.features is not None:
        P = crossvote_peers.classifier_probabilities(data.votes, data.features)
        one_hot = np.eye(P.shape[1])[P.argmax(axis=1)]
        shuffled = np.random.default_rng(0).permutation(P)
        for name, probabilities in zip(WITH_MODEL, (None, P, one_hot, shuffled), strict=True):
            job = study(data.votes, checked_outside(data.votes, None, None, probabilities))
            found[name] = score_without_gold(job, constants, data.gold)
    return found


def mean_of(rows: Sequence[Figures]) -> Figures:
    """Each figure's mean over the rows that have it."""
    values: dict[str, list[float]] = {}
    for row in rows:
        for name, figure in row.items():
            if not np.isnan(figure):
                values.setdefault(name, []).append(figure)
    return {name: float(np.mean(found)) for name, found in values.items()}


def means(table: Table, methods: Sequence[str], sets: Sequence[str]) -> dict[str, Figures]:
    return {method: mean_of([table[method][name] for name in sets]) for method in methods}


def show(title: str, rows: Mapping[str, Figures], columns: Sequence[str]) -> None:
    lines = []
    for name, row in rows.items():
        cells = [f"{row[c]:.3f}".replace("0.", ".") if c in row else "–" for c in columns]
        lines.append([name, *cells])
    print(f"\n{title}\n\n{markdown_table(['', *columns], lines)}")


def print_means(table: Table) -> None:
    def show_means(title: str, methods: Sequence[str], sets: list[str], columns=MAIN) -> None:
        if sets:
            show(f"{title}, {len(sets)} sets", means(table, methods, sets), columns)

    def sets_of(method: str) -> list[str]:
        return list(table.get(method, ()))

    ranges = ["covered", "width", "sure: covered", "sure: not below"]
    panels = [name for name in table[OURS] if name in MODEL_LABELLED_SETS]
    show_means("No gold", [SHARES, OURS], sets_of(OURS), [*MAIN, "AUROC", *ranges])
    show_means("Panels of models", [SHARES, OURS], panels)
    with_gold = [SHARES, OURS, UNVOUCHED, VOUCHED]
    show_means("Random gold", with_gold, sets_of(VOUCHED), [*MAIN, *ranges, "used"])
    within_one = ["within one, claimed", "within one, true"]
    show_means("Ordered grades", [OURS, "in order"], sets_of("in order"), [*MAIN, *within_one])
    peers = crossvote_peers.NAMES
    show_means("Peers", [SHARES, *peers[:-1], OURS], sets_of(peers[0]))
    show_means("Peers, with features", [SHARES, *peers, OURS], sets_of(peers[-1]))
    show_means("A model's probabilities", WITH_MODEL, sets_of(WITH_MODEL[0]))


def print_sets(table: Table) -> None:
    rows = {}
    for name, ours in table[OURS].items():
        rows[name] = ours | {f"shares' {c}": table[SHARES][name][c] for c in MAIN}
    columns = ["shares' accuracy", "accuracy", "confidence", "shares' ECE", "ECE"]
    show("Each set", rows, [*columns, "shares' Brier", "Brier"])
    print()
    for column, sign in zip(MAIN, (1, -1, -1), strict=True):
        gains = np.array([sign * (row[column] - row[f"shares' {column}"]) for row in rows.values()])
        better = np.sum(gains > 0.01)
        worse = np.sum(gains < -0.01)
        print(f"{column}: better than vote shares by over .01 on {better} sets, worse on {worse}")


def claims_on_sets(table: Table, fitted: Constants) -> dict[str, bool]:
    plain = mean_of(list(table[OURS].values()))
    unvouched = mean_of(list(table[UNVOUCHED].values()))
    vouched = mean_of(list(table[VOUCHED].values()))
    behind = []
    for name in table[VOUCHED]:
        if table[OURS][name]["accuracy"] < table[SHARES][name]["accuracy"] - 0.02:
            behind.append(name)
    shipped = list(asdict(Constants()).values())
    refitted = list(asdict(fitted).values())
    coverage = min(plain["covered"], unvouched["covered"], vouched["covered"])
    claims = {
        "the shipped constants are the refitted ones": np.allclose(shipped, refitted, 0.02, 0.01),
        "accuracy is at least .782": plain["accuracy"] >= 0.782,
        "ECE is at most .078": plain["ECE"] <= 0.078,
        "Brier score is at most .133": plain["Brier"] <= 0.133,
        "no large set but zencrowd is .02 behind its majority": set(behind) <= {"zencrowd"},
        "accuracy on zencrowd is at least .80": table[OURS]["zencrowd"]["accuracy"] >= 0.8,
        "ECE on product is under .05": table[OURS]["product"]["ECE"] < 0.05,
        "accuracy with vouched gold is at least .816": vouched["accuracy"] >= 0.816,
        "ECE with vouched gold is at most .040": vouched["ECE"] <= 0.040,
        "ECE with other gold is at most .045": unvouched["ECE"] <= 0.045,
        "the range covers 85% of the sets": coverage >= 0.85,
        "the range is at most .36 wide": plain["width"] <= 0.36,
        "the range with gold is at most .14 wide": vouched["width"] <= 0.14,
    }
    for name in ("nyt_relevance", "politifact"):  # their workers barely agree
        row = table[OURS][name]
        is_modest = row["covered"] and row["confidence"] < row["accuracy"] + 0.12
        claims[f"there is no false certainty on {name}"] = is_modest
    return claims


def claims_on_rare_classes() -> dict[str, bool]:
    rows = rare_class_scores()
    show("Macro F1 on simulated jobs with a rare class", rows, ["majority", OURS])
    return {
        f"macro F1 is within .01 of the majority's with {name}": row[OURS] >= row["majority"] - 0.01
        for name, row in rows.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("--peers", type=Path, help="run the slow peers, keeping their answers here")
    arguments = parser.parse_args()
    sets = load_all(arguments.data)
    if len({family(data.name) for data in sets}) < 3:
        print("skipped: the folders must hold at least three unrelated data sets")
        return

    jobs = {data.name: study_of(data) for data in sets}
    examples = [examples_of(data, jobs[data.name]) for data in sets]
    constants = left_out_constants(examples)
    fitted = fit_constants(examples)
    print("Fitted on all sets:", *(f"{name} {value:.3g}" for name, value in asdict(fitted).items()))

    table: Table = {}
    for data in sets:
        found = compare(data, jobs[data.name], constants[data.name])
        if arguments.peers:
            found |= compare_peers(data, constants[data.name], arguments.peers)
        for method, figures in found.items():
            table.setdefault(method, {})[data.name] = figures
    print_means(table)
    print_sets(table)

    claims = claims_on_rare_classes()
    if len(sets) == N_SETS:
        claims |= claims_on_sets(table, fitted)
    else:
        print(f"\nnot checked: the shipped constants and the limits are for all {N_SETS} sets")
    failed = [f"not true: {claim}" for claim, is_true in claims.items() if not is_true]
    if failed:
        sys.exit("\n".join(failed))


if __name__ == "__main__":
    main()
