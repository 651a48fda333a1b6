"""Refit cross-vote's constants, and score it beside other methods on every real set.

    python -m benchmarks.crossvote DATA [MORE_DATA ...] [--peers FOLDER]

Prints the tables of docs/crossvote_results.md. A set is always scored with constants fitted without
its family. Fails if the shipped constants are not the refitted ones, or a mean is past its limit.
"""

import argparse
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from benchmarks import crossvote_peers
from benchmarks.crossvote_fit import SURE, examples_of, fit_constants, left_out_constants, study_of
from benchmarks.datasets import ORDERED_SETS, DataSet, family, load_all
from benchmarks.markdown import markdown_table
from ldlcc_ref.aggregators.majority import majority_vote
from ldlcc_ref.crossvote.algorithm import Constants, CrossVote, conclude
from ldlcc_ref.crossvote.outside import checked_outside
from ldlcc_ref.crossvote.study import Study, study
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.paper.labels import label_entries, leading_classes, winning_labels
from ldlcc_ref.paper.metrics import auroc, brier_score, expected_calibration_error

N_SETS = 32  # that the shipped constants and the limits are for
GOLD_GIVEN, GOLD_DRAWS = 50, 10
WITH_MODEL = "votes alone", "with probabilities", "with one-hot ones", "with shuffled ones"

Figures = dict[str, float]
Table = dict[str, dict[str, Figures]]  # method -> set -> figures


def score(labels: Ints, confidence: Floats, gold: Ints) -> Figures:
    claimed, right = confidence[gold >= 0], (labels == gold)[gold >= 0]
    return {
        "ECE": expected_calibration_error(claimed, right),
        "Brier": brier_score(claimed, right),
        "AUROC": auroc(claimed, right),
        "accuracy": right.mean(),
    }


def score_rows(P: Floats, data: DataSet) -> Figures:
    """The confidence that P (N, Q) gives the majority's labels, then P's own labels."""
    majority, own, known = (
        winning_labels(majority_vote(data.votes)),
        winning_labels(P),
        data.gold >= 0,
    )
    leading = leading_classes(P[known])
    of_own = score(own, label_entries(P, own), data.gold)
    return score(majority, label_entries(P, majority), data.gold) | {
        "accuracy": label_entries(leading / leading.sum(axis=1)[:, None], data.gold[known]).mean(),
        "own ECE": of_own["ECE"],
        "own Brier": of_own["Brier"],
        "log loss": -np.log(np.maximum(label_entries(P[known], data.gold[known]), 1e-6)).mean(),
    }


def score_range(result: CrossVote, gold: Ints, among: Mask, prefix: str = "") -> Figures:
    among = among & (gold >= 0)
    if among.sum() < 20:
        return {}
    low, high = result.range_of(result.labels, among)
    right = (result.labels == gold)[among]
    slack = 0.5 / len(right)  # an accuracy moves in whole labels
    covers = low - slack <= right.mean() <= high + slack
    found = {"covered": covers, "not below": low - slack <= right.mean(), "width": high - low}
    return {prefix + name: figure for name, figure in found.items()}


def score_result(result: CrossVote, data: DataSet, unseen: Mask) -> Figures:
    """Confidences are scored on the `unseen` items. The range is for all, as a user sees it."""
    figures = score_rows(result.distribution, replace(data, gold=np.where(unseen, data.gold, -1)))
    figures |= score_range(result, data.gold, np.ones(len(unseen), bool))
    figures |= score_range(result, data.gold, unseen & (result.confidence >= SURE), "sure: ")
    if result.within_one is not None:
        near = abs(result.labels - data.gold) <= 1
        figures["within one, claimed"] = result.within_one[data.gold >= 0].mean()
        figures["within one, true"] = near[data.gold >= 0].mean()
    return figures


def score_with_gold(job: Study, constants: Constants, data: DataSet, n_gold: int) -> Figures:
    """The mean over random draws of gold to learn from."""
    rng, scores = np.random.default_rng(0), []
    for _ in range(GOLD_DRAWS):
        drawn = np.zeros(len(data.gold), bool)
        drawn[rng.choice(np.flatnonzero(data.gold >= 0), n_gold, replace=False)] = True
        result = conclude(job, constants, np.where(drawn, data.gold, -1))
        scores.append(score_result(result, data, ~drawn) | {"used": result.gold_is_random})
    return mean_of(scores)


def compare(data: DataSet, job: Study, constants: Constants) -> dict[str, Figures]:
    no_gold, everything = np.full(len(data.gold), -1), np.ones(len(data.gold), bool)
    result = conclude(job, constants, no_gold)
    found = {
        "vote shares": score_rows(majority_vote(data.votes), data),
        "cross-vote": score_result(result, data, everything),
        "cross-vote, 50 gold": score_with_gold(job, constants, data, GOLD_GIVEN),
    }
    if data.name in ORDERED_SETS:
        found["in order"] = score_result(
            conclude(study_of(data, True), constants, no_gold), data, everything
        )
    return found


def score_probabilities(data: DataSet, constants: Constants) -> dict[str, Figures]:
    """A classifier's probabilities in place of the features: as they are, one-hot, and shuffled."""
    P = crossvote_peers.classifier_probabilities(data.votes, data.features)
    kinds = None, P, np.eye(P.shape[1])[P.argmax(axis=1)], np.random.default_rng(0).permutation(P)
    found = {}
    for name, probabilities in zip(WITH_MODEL, kinds, strict=True):
        job = study(data.votes, checked_outside(data.votes, None, None, probabilities))
        found[name] = score_rows(conclude(job, constants, np.full(len(P), -1)).distribution, data)
    return found


def mean_of(rows: Sequence[Figures]) -> Figures:
    names = dict.fromkeys(name for row in rows for name in row)
    values = {name: [row.get(name, np.nan) for row in rows] for name in names}
    return {name: np.nanmean(v) for name, v in values.items() if not np.isnan(v).all()}


def show(title: str, rows: Mapping[str, Figures], columns: Sequence[str]) -> None:
    lines = [
        [name, *(f"{row[c]:.3f}".replace("0.", ".") if c in row else "–" for c in columns)]
        for name, row in rows.items()
    ]
    print(f"\n{title}\n\n{markdown_table(['', *columns], lines)}")


def print_tables(table: Table) -> None:
    def means(methods: Sequence[str], sets: Sequence[str] = ()) -> dict[str, Figures]:
        present = [method for method in methods if method in table]
        return {m: mean_of([table[m][name] for name in sets or table[m]]) for m in present}

    four = ["ECE", "Brier", "AUROC", "accuracy"]
    ours = ["cross-vote", "cross-vote, 50 gold"]
    show("Confidence in the majority's labels", means(["vote shares", *ours]), four)
    show(
        "The 90% range",
        means(ours),
        ["covered", "width", "sure: covered", "sure: not below", "used"],
    )
    for peer in ("crowd-kit DawidSkene", "cleanlab CROWDLAB"):
        if peer in table:
            full = [m for m in crossvote_peers.NAMES if table[m].keys() >= table[peer].keys()]
            rows = means(["vote shares", *full, "cross-vote"], list(table[peer]))
            show(f"Own labels, {len(table[peer])} sets", rows, ["own ECE", "own Brier", "accuracy"])
    if WITH_MODEL[0] in table:
        show("A model's probabilities", means(WITH_MODEL), ["own ECE", "own Brier", "accuracy"])
    if "in order" in table:
        rows = means(["cross-vote", "in order"], list(table["in order"]))
        show("Ordered grades", rows, [*four, "log loss", "within one, claimed", "within one, true"])
    by_set = {
        name: {f"shares' {c}": table["vote shares"][name][c] for c in four}
        | {"ECE, 50 gold": table[ours[1]][name]["ECE"], **row}
        for name, row in table["cross-vote"].items()
    }
    columns = ["shares' ECE", "ECE", "ECE, 50 gold", "shares' Brier", "Brier", "shares' accuracy"]
    show("Each set", by_set, [*columns, "accuracy"])


def failures(table: Table, sets: Sequence[DataSet], fitted: Constants) -> list[str]:
    mean = {method: mean_of(list(rows.values())) for method, rows in table.items()}
    plain, checked = mean["cross-vote"], mean["cross-vote, 50 gold"]
    gains = [
        table["cross-vote"][data.name]["accuracy"] - table["vote shares"][data.name]["accuracy"]
        for data in sets
        if np.sum(data.gold >= 0) >= 250
    ]
    shipped, refitted = (list(asdict(constants).values()) for constants in (Constants(), fitted))
    holds = {
        "the shipped constants are the refitted ones": np.allclose(shipped, refitted, 0.02, 0.01),
        "Brier score is at most .131": plain["Brier"] <= 0.131,
        "ECE is at most .098": plain["ECE"] <= 0.098,
        "own labels are at least .788 accurate": plain["accuracy"] >= 0.788,
        "no large set is .02 less accurate than its majority": min(gains) >= -0.02,
        "ECE with gold is at most .056": checked["ECE"] <= 0.056,
        "the range covers 85% of the sets": min(plain["covered"], checked["covered"]) >= 0.85,
        "the range is at most .36 wide": plain["width"] <= 0.36,
        "the range with gold is at most .14 wide": checked["width"] <= 0.14,
    }
    return [f"not true: {claim}" for claim, true in holds.items() if not true]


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
    constants, fitted = left_out_constants(examples), fit_constants(examples)
    print("Fitted on all sets:", *(f"{name} {value:.3g}" for name, value in asdict(fitted).items()))

    table: Table = {}
    for data in sets:
        found = compare(data, jobs[data.name], constants[data.name])
        if arguments.peers:
            for peer, answers in crossvote_peers.answers(data, arguments.peers).items():
                own = score(*answers, data.gold)
                found[peer] = own | {"own ECE": own["ECE"], "own Brier": own["Brier"]}
            if data.features is not None:
                found |= score_probabilities(data, constants[data.name])
        for method, figures in found.items():
            table.setdefault(method, {})[data.name] = figures
    print_tables(table)
    if len(sets) != N_SETS:
        print(f"\nnot checked: the shipped constants and the limits are for all {N_SETS} sets")
    elif failed := failures(table, sets, fitted):
        sys.exit("\n".join(failed))


if __name__ == "__main__":
    main()
