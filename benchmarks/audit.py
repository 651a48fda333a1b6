"""Replay the audit on real jobs, with gold playing the expert.

    python -m benchmarks.audit DATA [MORE_DATA ...] [--draws N] [--compare]

Prints a row for each set and the means in docs/audit.md, and
fails if the guarantee does not hold on some set.
"""

import argparse
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.stats import binom

from benchmarks.crossvote_fit import held_out
from benchmarks.datasets import load_all
from benchmarks.markdown import markdown_table
from ldlcc_ref import majority_vote
from ldlcc_ref.delivery.frozen import freeze
from ldlcc_ref.downstream import Audit, check_audit
from ldlcc_ref.downstream.audit import allowed_errors, make_plan
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.paper.labels import winning_labels

TARGET, RISK = 0.95, 0.05
FALSE_ALARM = 0.01  # that a sound procedure fails this benchmark on some set


@dataclass(frozen=True)
class Replay:
    items: int
    expected: float  # the share of items that the plan expects the expert to answer
    answered: float  # the mean share that the expert did answer
    held: float  # the share of draws whose final file met the target
    held_early: float  # the same for the lesser claim, at a stop right after the audit
    limit: float  # the share to answer if the right cut were known
    unaudited: float  # the share to answer at the cut where the confidences expect the target
    unaudited_held: bool


def replay(
    distribution: Floats, assumed: Mask, gold: Ints, draws: int, random: np.random.Generator
) -> Replay:
    rows = np.flatnonzero(gold >= 0)
    labels, truth = winning_labels(distribution)[rows], gold[rows]
    N, wrong, allowed = len(rows), labels != truth, allowed_errors(TARGET, len(rows))
    confidence, status = distribution[rows, labels], np.where(assumed[rows], "assumed", "ok")
    frozen = freeze({"item": rows, "label": labels, "confidence": confidence, "status": status})
    planned = Audit(make_plan(frozen.doubt, TARGET, None, RISK), frozen.order, frozen.doubt, rows)
    outcomes = []
    for _ in range(draws):
        audit = replace(planned, sample=random.choice(N, planned.plan.size, replace=False))
        answers = np.full(N, -1)
        answers[audit.sample] = truth[audit.sample]
        verdict = check_audit(audit, labels, answers)
        held_early = np.sum(wrong & (answers < 0)) <= verdict.most_wrong
        answers[verdict.to_answer] = truth[verdict.to_answer]
        if not check_audit(audit, labels, answers).shown:
            raise SystemExit("wrong answer: the audit and one review did not show the target")
        outcomes.append(
            [np.mean(answers >= 0), np.sum(wrong & (answers < 0)) <= allowed, held_early]
        )

    def answered_below(errors: Floats) -> float:
        return float(np.mean(np.cumsum(errors) > allowed))

    unaudited = answered_below(planned.doubt)
    limit = answered_below(wrong[planned.order])
    return Replay(
        N, planned.expected_answers / N, *np.mean(outcomes, 0), limit, unaudited, unaudited >= limit
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Replay the audit with gold as the expert.")
    parser.add_argument("data", type=Path, nargs="+", help="folders with one folder per data set")
    parser.add_argument("--draws", type=int, default=500, help="of the audit, for each set")
    parser.add_argument("--compare", action="store_true", help="also replay with vote shares")
    options = parser.parse_args()
    if len(sets := load_all(options.data)) < 2:
        print("skipped: the folders hold fewer than two data sets")
        return
    results, random = held_out(sets), np.random.default_rng(0)
    replays: dict[str, list[Replay]] = defaultdict(list)
    for data in sets:
        result = results[data.name]
        methods = {"cross-vote": (result.distribution, result.assumed)}
        if options.compare:
            methods["vote shares"] = majority_vote(data.votes), np.zeros_like(result.assumed)
        for name, method in methods.items():
            replays[name].append(replay(*method, data.gold, options.draws, random))
    ours = replays["cross-vote"]
    rows = [
        [
            data.name,
            f"{r.items:,}",
            *(f"{x:.3f}" for x in (r.expected, r.answered, r.held, r.held_early)),
        ]
        for data, r in zip(sets, ours, strict=True)
    ]
    header = ["Set", "Items", "Share expected", "Share answered", "Held", "Held at an early stop"]
    print(markdown_table(header, rows), end="\n\n")
    means = {
        f"The audit, with {name}": [(r.answered, r.held) for r in rs]
        for name, rs in replays.items()
    }
    means["No audit: cut where cross-vote expects 95%"] = [
        (r.unaudited, r.unaudited_held) for r in ours
    ]
    means["The right cut of cross-vote's order, if it were known"] = [(r.limit, 1) for r in ours]
    rows = [[name, *(f"{x:.3f}" for x in np.mean(pairs, 0))] for name, pairs in means.items()]
    print(markdown_table([f"Mean of {len(sets)} sets", "Share answered", "Held"], rows))

    floor = binom.ppf(FALSE_ALARM / (2 * len(sets)), options.draws, 1 - RISK) / options.draws
    lowest = min(min(r.held, r.held_early) for r in ours)
    print(f"\nThe lowest share held is {lowest:.3f}; sampling error reaches down to {floor:.3f}.")
    if lowest < floor:
        raise SystemExit("wrong answer: the guarantee fails more often than its risk allows")


if __name__ == "__main__":
    main()
