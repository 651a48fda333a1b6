"""Replay every kind of audit on real jobs, with gold playing the expert.

    python -m benchmarks.audit DATA MORE_DATA FURTHER_DATA [--quick]

Prints the figures of docs/guarantees.md and a row for each set. It fails if a statement is false
more often than its risk allows, if an interval covers too seldom, or if a cost has grown.
Cross-vote's constants are fitted without each set's family.
"""

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.stats import binom

from benchmarks.crossvote_fit import examples_of, left_out_constants, study_of
from benchmarks.datasets import MODEL_LABELLED_SETS, N_SETS, DataSet, load_all
from benchmarks.markdown import markdown_table
from ldlcc_ref import majority_vote
from ldlcc_ref.crossvote.algorithm import CrossVote, conclude
from ldlcc_ref.crossvote.constants import Constants
from ldlcc_ref.crossvote.study import Study
from ldlcc_ref.downstream.accuracy import allowed_errors, plan_accuracy
from ldlcc_ref.downstream.audit import AnyPlan, expected_answers, judge
from ldlcc_ref.downstream.budget import plan_budget
from ldlcc_ref.downstream.class_chance import chance_from_runner_up, class_doubt
from ldlcc_ref.downstream.class_plan import plan_class
from ldlcc_ref.downstream.classes import class_figures
from ldlcc_ref.downstream.draw import Lineup, Verdict
from ldlcc_ref.downstream.judges import score_judges
from ldlcc_ref.downstream.teaching import TEACHING_SHEET, teaching_sheet
from ldlcc_ref.job.columns import runner_up
from ldlcc_ref.paper.checks import Floats, Ints, Mask
from ldlcc_ref.paper.labels import winning_labels
from ldlcc_ref.votes import Votes, only_items, tally

RISK = 0.05
TARGET = 0.95
CLASS_TARGET = 0.9
BUDGET = 200
ENOUGH_GOLD = 500
ENOUGH_MEMBERS = 100
LEAST_SHOWN = 0.805  # the mean accuracy that the budget must show
MOST_ANSWERED = 0.51  # the mean share of the items that one class may cost
FALSE_ALARM = 0.002  # the chance that a sound procedure fails one check by bad luck


@dataclass(frozen=True, eq=False)
class Job:
    """The items of a set that have gold, as one method labelled them."""

    name: str
    votes: Votes
    truth: Ints  # (N,)
    labels: Ints  # (N,)
    distribution: Floats  # (N, Q)
    assumed: Mask  # (N,)
    settled: Mask  # (N,)
    has_distribution: bool = False  # whether the result was written with each class's chance

    def lineup(self, positive: int | None = None) -> Lineup:
        """In the order of the doubts, about the label or about one class. Ties fall at random."""
        confidence = self.distribution[np.arange(len(self.labels)), self.labels]
        if positive is None:
            doubt = np.maximum(1 - confidence, self.assumed / 2)
        else:
            doubt = class_doubt(
                self.labels, positive, confidence, self.chance(positive, confidence)
            )
        ties = np.random.default_rng(0).random(len(doubt))
        order = np.lexsort((ties, doubt.round(6)))
        return Lineup(self.labels, order, doubt[order], self.settled)

    def chance(self, positive: int, confidence: Floats) -> Floats:
        if self.has_distribution:
            return self.distribution[:, positive]
        second = runner_up(self.distribution, self.labels)
        return chance_from_runner_up(self.labels, positive, confidence, *second)


@dataclass(frozen=True, eq=False)
class Replay:
    """One draw of an audit, taken to its end."""

    job: Job
    lineup: Lineup
    answers: list[Ints]  # after each sheet
    verdicts: list[Verdict]

    @property
    def share_answered(self) -> float:
        return float(np.mean((self.answers[-1] >= 0) | self.job.settled))

    def final_labels(self, sheet: int = -1) -> Ints:
        return np.where(self.answers[sheet] >= 0, self.job.truth, self.job.labels)

    def held(self) -> bool:
        """Whether every statement along the way was true."""
        for sheet, verdict in enumerate(self.verdicts):
            if np.sum(self.final_labels(sheet) != self.job.truth) > verdict.most_wrong:
                return False
        return True

    def class_held(self, positive: int) -> bool:
        for sheet, verdict in enumerate(self.verdicts):
            _, precision, recall = true_figures(self.final_labels(sheet), self.job)
            if recall[positive] < verdict.recall or precision[positive] < verdict.precision:
                return False
        return True

    def coverage(self, sheet: int = -1) -> Floats:
        """The share of classes whose interval holds the true count, precision and recall. (3,)."""
        answers = self.answers[sheet]
        Q = self.job.votes.n_classes
        nobody = np.zeros(len(answers), bool)
        found = class_figures(self.lineup, self.verdicts[sheet].draw, answers, nobody, Q)
        intervals = np.array([found.count, found.precision, found.recall])
        true = true_figures(self.final_labels(sheet), self.job)
        stated = ~np.isnan(intervals[..., 0]) & ~np.isnan(true)
        return np.sum(covers(intervals, true) & stated, axis=1) / stated.sum(axis=1)


def job_of(data: DataSet, fit: CrossVote) -> Job:
    known = data.gold >= 0
    columns = data.gold, fit.labels, fit.distribution, fit.assumed, np.zeros_like(known)
    return Job(data.name, only_items(data.votes, known), *(column[known] for column in columns))


def with_vote_shares(job: Job) -> Job:
    shares = majority_vote(job.votes)
    nothing = np.zeros_like(job.assumed)
    return replace(job, labels=winning_labels(shares), distribution=shares, assumed=nothing)


def replays(job: Job, lineup: Lineup, plan: AnyPlan, draws: int, seed: int = 0) -> list[Replay]:
    random = np.random.default_rng(seed)
    done = []
    for _ in range(draws):
        shuffle = random.permutation(len(job.truth))
        replay = Replay(job, lineup, [], [])
        answers = np.full(len(shuffle), -1)
        verdict = judge(plan, lineup, shuffle)
        while not (replay.verdicts and verdict.shown):
            require(len(replay.verdicts) < 3, f"three sheets did not finish {job.name}")
            answers = answers.copy()
            answers[verdict.to_answer] = job.truth[verdict.to_answer]
            verdict = judge(plan, lineup, shuffle, answers)
            replay.answers.append(answers)
            replay.verdicts.append(verdict)
        done.append(replay)
    return done


def true_figures(labels: Ints, job: Job) -> Floats:
    """Each class's count, precision and recall. (3, Q)."""
    Q = job.votes.n_classes
    right = np.bincount(labels[labels == job.truth], minlength=Q)
    members = np.bincount(job.truth, minlength=Q)
    labelled = np.bincount(labels, minlength=Q)
    with np.errstate(invalid="ignore"):
        return np.array([members, right / labelled, right / members])


def covers(intervals: Floats, true: Floats) -> Mask:
    return (intervals[..., 0] <= true + 1e-9) & (true - 1e-9 <= intervals[..., 2])


def require(condition: bool, fault: str) -> None:
    if not condition:
        raise SystemExit(f"wrong answer: {fault}")


def require_rate(shares: Sequence[float], draws: int, what: str) -> None:
    """Each set's share of good draws, and their mean, must be 0.95 within sampling error."""
    floor = binom.ppf(FALSE_ALARM / len(shares), draws, 1 - RISK) / draws
    pooled = binom.ppf(FALSE_ALARM, draws * len(shares), 1 - RISK) / (draws * len(shares))
    print(
        f"{what}: {np.mean(shares):.3f} in all and {min(shares):.3f} on the worst set, "
        f"where sampling error reaches down to {pooled:.3f} and {floor:.3f}."
    )
    require(np.mean(shares) >= pooled and min(shares) >= floor, f"too seldom: {what}")


def require_coverage(coverage: Sequence[Floats], draws: int) -> None:
    for figure, shares in zip(("count", "precision", "recall"), np.array(coverage).T, strict=True):
        require_rate(shares.tolist(), draws, f"The interval of a class's {figure} covered")


def print_table(title: str, header: list[str], rows: dict[str, Iterable[float]]) -> Floats:
    """Print a row for each set and their means, which are returned."""
    means = np.mean([list(row) for row in rows.values()], axis=0)
    with_means = {**rows, f"mean of {len(rows)}": means}
    cells = [[name, *(f"{x:.3f}" for x in row)] for name, row in with_means.items()]
    print(f"\n## {title}\n\n{markdown_table(['Set', *header], cells)}\n")
    return means


def accuracy_target(jobs: list[Job], draws: int, method: str) -> None:
    rows = {}
    held = []
    coverage = []
    early_coverage = []
    for job in jobs:
        lineup = job.lineup()
        N = len(job.truth)
        plan = plan_accuracy(lineup, TARGET, RISK)
        done = replays(job, lineup, plan, draws)
        held.append(np.mean([replay.held() for replay in done]))
        coverage.append(np.mean([replay.coverage() for replay in done], axis=0))
        early_coverage.append(np.mean([replay.coverage(0) for replay in done], axis=0))
        allowed = allowed_errors(TARGET, N)
        right_cut = np.mean(np.cumsum((job.labels != job.truth)[lineup.order]) > allowed)
        trusting_cut = np.mean(np.cumsum(lineup.doubt) > allowed)
        answered = np.mean([replay.share_answered for replay in done])
        forecast = expected_answers(plan, lineup) / N
        rows[job.name] = [forecast, answered, held[-1], right_cut, trusting_cut]
        rows[job.name].append(trusting_cut >= right_cut)
    header = ["Forecast", "Answered", "Held", "The right cut", "The confidences' cut", "It held"]
    print_table(f"A target of {TARGET:.0%}, with {method}", header, rows)
    require_rate(held, draws, "Every statement held")
    require_coverage(coverage, draws)
    print("At a stop after the first sheet:")
    require_coverage(early_coverage, draws)


def budget(jobs: list[Job], draws: int) -> None:
    rows = {}
    held = []
    coverage = []
    for job in jobs:
        lineup = job.lineup()
        N = len(job.truth)
        plan = plan_budget(lineup, BUDGET, RISK)
        done = replays(job, lineup, plan, draws)
        uniform = replays(job, lineup, replace(plan, doubtful=0, size=BUDGET), draws)
        held.append(np.mean([replay.held() for replay in done]))
        coverage.append(np.mean([replay.coverage() for replay in done], axis=0))
        rows[job.name] = [
            1 - np.mean([replay.verdicts[-1].most_wrong for replay in done]) / N,
            1 - np.mean([replay.verdicts[-1].most_wrong for replay in uniform]) / N,
            np.mean([replay.final_labels() == job.truth for replay in done]),
            plan.doubtful / BUDGET,
            held[-1],
        ]
    header = ["Shown", "If all were uniform", "True accuracy", "Share doubtful", "Held"]
    shown, *_ = print_table(f"A budget of {BUDGET} answers", header, rows)
    require_rate(held, draws, "The statement held")
    require_coverage(coverage, draws)
    require(shown >= LEAST_SHOWN, f"the budget shows less than {LEAST_SHOWN}")


def rare_class(job: Job) -> int | None:
    """The rarest class that has enough members, and at most a quarter of the items."""
    members = np.bincount(job.truth)
    fitting = np.flatnonzero((members >= ENOUGH_MEMBERS) & (members <= len(job.truth) / 4))
    return int(fitting[members[fitting].argmin()]) if len(fitting) else None


def class_target(jobs: list[Job], draws: int, method: str) -> float:
    """Returns the mean share that the expert answered."""
    rows = {}
    held = []
    coverage = []
    for job in jobs:
        positive = rare_class(job)
        if positive is None:
            continue
        lineup = job.lineup(positive)
        plan = plan_class(lineup, positive, CLASS_TARGET, CLASS_TARGET, RISK)
        done = replays(job, lineup, plan, draws)
        held.append(np.mean([replay.class_held(positive) for replay in done]))
        coverage.append(np.mean([replay.coverage() for replay in done], axis=0))
        rows[job.name] = [
            expected_answers(plan, lineup) / len(job.truth),
            np.mean([replay.share_answered for replay in done]),
            np.mean([len(replay.verdicts) for replay in done]),
            held[-1],
        ]
    title = f"Recall and precision of {CLASS_TARGET:.0%} for a rare class, with {method}"
    _, answered, *_ = print_table(title, ["Forecast", "Answered", "Sheets", "Held"], rows)
    require_rate(held, draws, "Every statement held")
    require_coverage(coverage, draws)
    return float(answered)


def judges(jobs: list[Job], draws: int) -> None:
    rows = {}
    covered = []
    sound = []
    for job in jobs:
        votes = job.votes
        lineup = job.lineup()
        majority = tally(votes).majority()
        cast = np.bincount(votes.worker, minlength=votes.n_workers)
        own, of_majority, of_ours = (
            np.bincount(votes.worker, said == job.truth[votes.item], votes.n_workers)
            for said in (votes.label, majority[votes.item], job.labels[votes.item])
        )
        better = own > np.maximum(of_majority, of_ours)
        scores = [
            score_judges(votes, lineup, replay.verdicts[0].draw, replay.answers[0], RISK)
            for replay in replays(job, lineup, plan_budget(lineup, BUDGET, RISK), draws)
        ]
        covered.append(np.mean([covers(score.accuracy, own / cast) for score in scores]))
        sound.append(np.mean([not np.any(score.beats_panel & ~better) for score in scores]))
        rows[job.name] = [
            np.max(own / cast),
            np.mean(majority == job.truth),
            np.mean(job.labels == job.truth),
            np.mean([(own / cast)[np.nanargmax(score.accuracy[:, 1])] for score in scores]),
            np.mean([score.beats_panel.any() for score in scores]),
        ]
    header = ["Best judge", "Majority", "Our labels", "The judge ranked first", "One is named"]
    print_table(f"Panels of models, with {BUDGET} answers", header, rows)
    require_rate(covered, draws, "The interval of a judge's accuracy covered")
    require_rate(sound, draws, "No judge was named wrongly")


def taught(data: DataSet, study: Study, constants: Constants, seed: int) -> Job:
    """The job, labelled again after a first sheet of random answers."""
    known = np.flatnonzero(data.gold >= 0)
    asked = np.random.default_rng(seed).choice(known, TEACHING_SHEET, replace=False)
    gold = np.full(len(data.gold), -1)
    gold[asked] = data.gold[asked]
    job = job_of(data, conclude(study, constants, gold, random_gold=True))
    settled = gold[known] >= 0
    return replace(job, labels=np.where(settled, job.truth, job.labels), settled=settled)


def teaching(jobs: list[Job], lessons: dict[str, list[Job]], draws: int) -> None:
    def share_answered(job: Job, draws: int, seed: int) -> float:
        lineup = job.lineup()
        done = replays(job, lineup, plan_accuracy(lineup, TARGET, RISK), draws, seed)
        return float(np.mean([replay.share_answered for replay in done]))

    groups: dict[bool, dict[str, Iterable[float]]] = {True: {}, False: {}}
    for job in jobs:
        lineup = job.lineup()
        again = lessons[job.name]
        forecast = expected_answers(plan_accuracy(lineup, TARGET, RISK), lineup)
        after = [share_answered(one, draws // len(again), 1 + i) for i, one in enumerate(again)]
        advised = teaching_sheet(lineup, forecast) > 0
        groups[advised][job.name] = [share_answered(job, draws, 0), np.mean(after)]
    header = ["Answered", f"Answered, with a first sheet of {TEACHING_SHEET}"]
    if groups[False]:
        print_table("Teaching, where it is not advised", header, groups[False])
    if groups[True]:
        without, with_it = print_table("Teaching, where it is advised", header, groups[True])
        require(with_it < without, "the advised first sheet does not pay for itself")


def main() -> None:
    parser = argparse.ArgumentParser(description="Replay the audits with gold as the expert.")
    parser.add_argument("data", type=Path, nargs="+", help="folders with one folder per data set")
    parser.add_argument("--quick", action="store_true", help="fewer draws and no comparisons")
    options = parser.parse_args()
    sets = load_all(options.data)
    if len(sets) < N_SETS:
        print(f"skipped: the folders hold {len(sets)} of the {N_SETS} data sets")
        return
    studies = {data.name: study_of(data) for data in sets}
    constants = left_out_constants([examples_of(data, studies[data.name]) for data in sets])
    jobs = []
    for data in sets:
        no_gold = np.full(data.votes.n_items, -1)
        jobs.append(job_of(data, conclude(studies[data.name], constants[data.name], no_gold)))
    large = [job for job in jobs if len(job.truth) >= ENOUGH_GOLD]

    draws = 30 if options.quick else 100
    accuracy_target(jobs, draws, "cross-vote")
    budget(large, draws)
    answered = class_target(jobs, draws, "cross-vote")
    require(answered <= MOST_ANSWERED, f"one class costs more than {MOST_ANSWERED} of the items")
    judges([job for job in jobs if job.name in MODEL_LABELLED_SETS], draws)
    if options.quick:
        return
    by_shares = [with_vote_shares(job) for job in jobs]
    accuracy_target(by_shares, draws // 2, "vote shares")
    for method, others in (("cross-vote's", jobs), ("vote shares'", by_shares)):
        in_full = [replace(job, has_distribution=True) for job in others]
        class_target(in_full, draws // 2, f"{method} whole distribution")
    lessons = {
        data.name: [taught(data, studies[data.name], constants[data.name], s) for s in range(10)]
        for data in sets
    }
    teaching(jobs, lessons, draws // 2)


if __name__ == "__main__":
    main()
