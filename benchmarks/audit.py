"""Replay every kind of audit on simulated and real jobs, with the truth playing the expert.

    python -m benchmarks.audit DATA MORE_DATA FURTHER_DATA [--quick]

Prints the figures of docs/guarantees.md. It fails if a statement is false more often than its risk
allows, if an interval or the forecast covers too seldom, or if a cost has grown.
"""

import argparse
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import binom

from benchmarks.audit_rivals import betting_test, one_look, pac_labels
from benchmarks.datasets import MODEL_LABELLED_SETS, N_SETS, DataSet, load_all
from benchmarks.markdown import markdown_table
from ldlcc_ref import cross_vote
from ldlcc_ref.downstream.accuracy import AccuracyPlan, allowed_errors, plan_accuracy
from ldlcc_ref.downstream.audit import TEACHING_SHEET, AnyPlan, judge, teaching_pays
from ldlcc_ref.downstream.budget import plan_budget
from ldlcc_ref.downstream.class_chance import chance_from_runner_up, class_doubt
from ldlcc_ref.downstream.class_plan import plan_class
from ldlcc_ref.downstream.classes import class_figures
from ldlcc_ref.downstream.draw import Lineup, Verdict
from ldlcc_ref.downstream.judges import score_judges
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.votes import only_items, tally

RISK = 0.05
TARGET = 0.95
BUDGET = 200
FALSE_ALARM = 0.002  # the chance that a sound procedure fails one check by bad luck
NO_CONFIDENCE = 0.05  # the doubt that `ldlcc sheet` gives to a label without one
# The items, what their confidences are, the doubt that this gives, and the share that is wrong.
GOOD_FILES = [
    (10_000, "no confidences", NO_CONFIDENCE, 0.004),
    (10_000, "all 1.0", 0, 0.018),
    (100_000, "no confidences", NO_CONFIDENCE, 0.005),
    (100_000, "all 0.999", 0.001, 0.02),
    (100_000, "all 1.0", 0, 0.021),
]
COSTS = ["Answers", "Median", "Sheets", "One look", "Betting", "PAC labels", "Forecast held"]


@dataclass(frozen=True, eq=False)
class Job:
    lineup: Lineup
    truth: Ints  # (N,)
    unsure: Mask  # (N,) the expert cannot answer these


@dataclass(frozen=True, eq=False)
class Step:
    """An audit before its first sheet, or after any."""

    job: Job
    asked: Mask  # (N,)
    answers: Ints  # (N,)
    verdict: Verdict

    @property
    def final(self) -> Ints:
        return np.where(self.answers >= 0, self.answers, self.job.lineup.labels)

    def true_figures(self) -> Floats:
        """Each class's count, precision and recall. (3, Q)."""
        truth = self.job.truth
        Q = max(truth.max(), self.final.max()) + 1
        right = np.bincount(truth[self.final == truth], minlength=Q)
        members = np.bincount(truth, minlength=Q)
        with np.errstate(invalid="ignore"):
            return np.array(
                [members, right / np.bincount(self.final, minlength=Q), right / members]
            )

    def holds(self) -> bool:
        return bool(np.sum(self.final != self.job.truth) <= self.verdict.most_wrong)

    def coverage(self) -> float:
        """The share of the classes' intervals that hold the true figure."""
        true = self.true_figures()
        unsure = self.asked & self.job.unsure
        found = class_figures(self.job.lineup, self.verdict.draw, self.answers, unsure, len(true.T))
        intervals = np.array([found.count, found.precision, found.recall])
        return float(covers(intervals, true)[~np.isnan(intervals[..., 0] + true)].mean())


def job_of(labels: Ints, doubt: Floats, truth: Ints, settled: Mask | bool = False) -> Job:
    """In the order of the doubts. Ties fall at random."""
    N = len(labels)
    order = np.lexsort((np.random.default_rng(0).random(N), doubt.round(6)))
    lineup = Lineup(labels, order, doubt[order], np.full(N, settled))
    return Job(lineup, truth, np.zeros(N, bool))


def simulated(doubt: Floats, wrong: Mask) -> Job:
    return job_of(np.zeros(len(doubt), int), doubt, wrong.astype(int))


def real(data: DataSet, taught: Mask | bool = False, positive: int | None = None) -> Job:
    """The items that have gold, as cross-vote labels them once it has the `taught` ones' gold."""
    known = data.gold >= 0
    given = np.full(len(known), -1)
    given[known] = np.where(taught, data.gold[known], -1)
    fit = cross_vote(data.votes, data.features, gold=given, random_gold=True)
    doubt = np.maximum(1 - fit.confidence, fit.assumed / 2)
    if positive is not None:
        second = fit.runner_up, fit.runner_up_confidence
        chance = chance_from_runner_up(fit.labels, positive, fit.confidence, *second)
        doubt = class_doubt(fit.labels, positive, fit.confidence, chance)
    return job_of(fit.labels[known], doubt[known], data.gold[known], taught)


def replay(job: Job, plan: AnyPlan, shuffle: Ints) -> list[Step]:
    """One draw, until nothing new is asked for."""
    asked = np.zeros(len(shuffle), bool)
    steps = []
    while True:
        answers = np.where(asked & ~job.unsure, job.truth, -1)
        verdict = judge(plan, job.lineup, shuffle, answers, asked & job.unsure)
        steps.append(Step(job, asked, answers, verdict))
        if asked[verdict.to_answer].all():
            return steps
        asked = asked.copy()
        asked[verdict.to_answer] = True


def shuffles(job: Job, draws: int, seed: int = 0) -> Iterator[Ints]:
    random = np.random.default_rng(seed)
    return (random.permutation(len(job.truth)) for _ in range(draws))


def forecasts_held(steps: list[Step]) -> bool:
    """Whether every forecast along the way held the work that was then left."""
    total = steps[-1].asked.sum()
    ranges = [(step.verdict.forecast, total - step.asked.sum()) for step in steps]
    return all(forecast.low <= left <= forecast.high for forecast, left in ranges)


def covers(intervals: Floats, true: Floats) -> Mask:
    return (intervals[..., 0] <= true + 1e-9) & (true - 1e-9 <= intervals[..., 2])


def require(condition: bool | np.bool_, fault: str) -> None:
    if not condition:
        raise SystemExit(f"wrong answer: {fault}")


def require_rate(outcomes: Sequence[Any], what: str) -> None:
    """The mean must be 0.95, within sampling error."""
    floor = binom.ppf(FALSE_ALARM, len(outcomes), 1 - RISK) / len(outcomes)
    print(f"{what}: {np.mean(outcomes):.3f} of {len(outcomes):,} draws.")
    require(np.mean(outcomes) >= floor, f"too seldom: {what}")


def print_table(title: str, header: list[str], rows: Mapping[str, Iterable[Any]]) -> None:
    cells = [[name, *(f"{x:.{0 if x > 20 else 3}f}" for x in row)] for name, row in rows.items()]
    print(f"\n## {title}\n\n{markdown_table(['', *header], cells)}\n")


def compare(job: Job, draws: int, held: list[float], covered: list[float]) -> Floats:
    """The figures of COSTS. Each draw adds whether its statements held, and its coverage."""
    lineup = job.lineup
    N = len(job.truth)
    A = allowed_errors(TARGET, N)
    plan = plan_accuracy(lineup, TARGET, RISK)
    k, n = one_look(lineup.doubt, A, RISK)
    wrong = (lineup.labels != job.truth)[lineup.order]
    random = np.random.default_rng(1)
    rows = []
    for shuffle in shuffles(job, draws):
        steps = replay(job, plan, shuffle)
        require(steps[-1].verdict.shown, "an audit ended without showing its target")
        held.append(all(step.holds() for step in steps))
        covered.append(steps[-1].coverage())
        single = replay(job, AccuracyPlan(TARGET, RISK, (k,), (n,)), shuffle)[-1].asked.sum()
        betting = betting_test(wrong, shuffle, A, RISK)
        pac = pac_labels(wrong, random.integers(N, size=n), A, RISK)
        ours = steps[-1].asked.sum(), len(steps) - 1
        rows.append([*ours, single, betting, pac, forecasts_held(steps)])
    return np.insert(np.mean(rows, axis=0), 1, np.median(rows, axis=0)[0])


def target_accuracy(jobs: Mapping[str, Job], draws: int) -> None:
    random = np.random.default_rng(0)
    held: list[float] = []
    rows = {}
    for N, name, doubt, share in GOOD_FILES:
        job = simulated(np.full(N, float(doubt)), random.permutation(N) < share * N)
        row = rows[f"{N:,} labels, {name}, {share:.1%} wrong"] = compare(job, draws, held, [])
        require(row[1] <= 800 and row[2] <= 4, f"a good file of {N:,} labels costs too much")
    doubts = random.beta(0.3, 3.2, 10_000)
    calibrated = [simulated(doubts, random.random(10_000) < doubts) for _ in range(10)]
    row = np.mean([compare(job, 2 * draws, held, []) for job in calibrated], axis=0)
    rows[f"10,000 labels, calibrated, {doubts.mean():.1%} wrong"] = row
    require(row[0] <= 1.04 * row[3], "with calibrated confidences the looks cost over 4% more")

    covered: list[float] = []
    held = []
    of_sets = {}
    for name, job in jobs.items():
        N = len(job.truth)
        of_sets[name] = compare(job, draws, held, covered) / [N, N, 1, N, N, N, 1]
    row = rows[f"{len(jobs)} real sets, as shares"] = np.mean(list(of_sets.values()), axis=0)
    print_table(f"{TARGET:.0%} accuracy on each real set, as shares of the items", COSTS, of_sets)
    print_table(f"{TARGET:.0%} accuracy", COSTS, rows)
    require(row[0] <= 1.04 * row[3], "on the real sets the looks cost over 4% more")
    require(np.mean([row[-1] for row in rows.values()]) >= 0.8, "the forecast misses too often")
    require_rate(held, "On the real sets, every statement held")
    require_rate(covered, "The classes' intervals covered")


def least_favourable(draws: int) -> None:
    """The errors come first in the order, and are just enough to make one look's cut fail."""
    N = 2000
    A = allowed_errors(TARGET, N)
    for name, doubt in (("equal", np.zeros(N)), ("graded", np.linspace(0, 1, N) ** 10)):
        job = simulated(doubt, np.zeros(N, bool))
        plan = plan_accuracy(job.lineup, TARGET, RISK)
        place = np.argsort(job.lineup.order)
        for errors in [A + k + 1 for k in plan.tolerances[:3]]:
            for n_unsure in (0, errors // 10):
                hard = Job(job.lineup, (place < errors).astype(int), place < n_unsure)
                runs = [replay(hard, plan, shuffle) for shuffle in shuffles(job, draws, errors)]
                held = [all(step.holds() for step in steps) for steps in runs]
                require_rate(held, f"{name} doubts, {errors} errors, {n_unsure} of them unsure")


def budget(jobs: Mapping[str, Job], draws: int) -> None:
    ends = []
    for job in jobs.values():
        plan = plan_budget(job.lineup, BUDGET, RISK)
        ends += [replay(job, plan, shuffle)[-1] for shuffle in shuffles(job, draws)]
    shown = np.mean([1 - end.verdict.most_wrong / len(end.final) for end in ends])
    true = np.mean([np.mean(end.final == end.job.truth) for end in ends])
    print_table(f"{BUDGET} answers", ["Shown", "True"], {f"{len(jobs)} sets": [shown, true]})
    require_rate([end.holds() for end in ends], "The statement held")
    require_rate([end.coverage() for end in ends], "The classes' intervals covered")
    require(shown >= 0.805, "the budget shows less than 0.805")


def one_class(sets: list[DataSet], draws: int) -> None:
    """Of each set, the rarest class that has from 100 items to a quarter of them."""
    rows = []
    held = []
    covered = []
    for data in sets:
        members = np.bincount(data.gold[data.gold >= 0])
        fitting = np.flatnonzero((members >= 100) & (members <= members.sum() / 4))
        if len(fitting) == 0:
            continue
        positive = int(fitting[members[fitting].argmin()])
        job = real(data, positive=positive)
        plan = plan_class(job.lineup, positive, 0.9, 0.9, RISK)
        for shuffle in shuffles(job, draws):
            steps = replay(job, plan, shuffle)
            stated = [(step.verdict.precision, step.verdict.recall) for step in steps]
            true = np.array([step.true_figures()[1:, positive] for step in steps])
            held.append(not np.any(true < np.array(stated)))
            covered.append(steps[-1].coverage())
            rows.append([steps[-1].asked.mean(), len(steps) - 1, forecasts_held(steps)])
    means = np.mean(rows, axis=0)
    header = ["Share answered", "Sheets", "Forecast held"]
    print_table("90% recall and precision", header, {f"{len(rows) // draws} sets": means})
    require_rate(held, "Every statement held")
    require_rate(covered, "The classes' intervals covered")
    require(means[0] <= 0.53, "one class costs more than 0.53 of the items")


def judges(panels: list[DataSet], jobs: Mapping[str, Job], draws: int) -> None:
    rows = {}
    sound = []
    for data in panels:
        job = jobs[data.name]
        votes = only_items(data.votes, data.gold >= 0)
        cast = np.bincount(votes.worker)
        majority = tally(votes).majority()
        own, of_majority, of_ours = (
            np.bincount(votes.worker, said == job.truth[votes.item]) / cast
            for said in (votes.label, majority[votes.item], job.lineup.labels[votes.item])
        )
        better = own > np.maximum(of_majority, of_ours)
        plan = plan_budget(job.lineup, BUDGET, RISK)
        named = []
        for shuffle in shuffles(job, draws):
            end = replay(job, plan, shuffle)[-1]
            found = score_judges(votes, job.lineup, end.verdict.draw, end.answers, RISK)
            sound.append(covers(found.accuracy, own).all() and better[found.beats_panel].all())
            named.append(found.beats_panel.any())
        best = own.argmax()
        rows[data.name] = [own[best], of_majority[best], of_ours[best], np.mean(named)]
    header = ["Best judge", "Majority", "Our labels", "A judge is named"]
    print_table(f"Panels of models, with {BUDGET} answers", header, rows)
    require_rate(sound, "All intervals covered, and no judge was named wrongly")


def teaching(sets: list[DataSet], jobs: Mapping[str, Job], draws: int) -> None:
    """All answers with and without teaching, where it is advised."""
    rows = {}
    for data in sets:
        job = jobs[data.name]
        plan = plan_accuracy(job.lineup, TARGET, RISK)
        first = judge(plan, job.lineup, next(shuffles(job, 1)))
        if not teaching_pays(job.lineup, first, 0):
            continue
        shares = []
        for lesson, shuffle in zip(shuffles(job, draws, 1), shuffles(job, draws), strict=True):
            taught = real(data, lesson < TEACHING_SHEET)
            end = replay(taught, plan_accuracy(taught.lineup, TARGET, RISK), shuffle)[-1]
            plain = replay(job, plan, shuffle)[-1]
            shares.append([plain.asked.mean(), np.mean(end.asked | taught.lineup.settled)])
        rows[data.name] = np.mean(shares, axis=0)
    means = rows[f"mean of {len(rows)}"] = np.mean(list(rows.values()), axis=0)
    print_table("Teaching, where it is advised", ["One audit", "With teaching"], rows)
    require(means[1] < means[0], "the advised first sheet does not pay for itself")


def main() -> None:
    parser = argparse.ArgumentParser(description="Replay the audits with gold as the expert.")
    parser.add_argument("data", type=Path, nargs="+", help="folders with one folder per data set")
    parser.add_argument("--quick", action="store_true", help="fewer draws and fewer parts")
    options = parser.parse_args()
    sets = load_all(options.data)
    if len(sets) < N_SETS:
        print(f"skipped: the folders hold {len(sets)} of the {N_SETS} data sets")
        return
    jobs = {data.name: real(data) for data in sets}
    draws = 10 if options.quick else 50
    target_accuracy(jobs, draws)
    budget({name: job for name, job in jobs.items() if len(job.truth) >= 500}, draws)
    one_class(sets, draws)
    judges([data for data in sets if data.name in MODEL_LABELLED_SETS], jobs, draws)
    if not options.quick:
        least_favourable(400)
        teaching(sets, jobs, 10)


if __name__ == "__main__":
    main()
