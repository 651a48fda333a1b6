"""ldlcc demo."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import numpy as np

from ldlcc_ref.aggregators.majority import majority_vote
from ldlcc_ref.cli.convert import write_votes
from ldlcc_ref.cli.flags import at_least
from ldlcc_ref.cli.terminal import ProgressLine, say
from ldlcc_ref.delivery import deliver, next_sheet
from ldlcc_ref.downstream.evaluation import evaluate
from ldlcc_ref.formats import write_table
from ldlcc_ref.job.api import label_items
from ldlcc_ref.job.result import LabelResult
from ldlcc_ref.job.summary import score_table, verdict_lines
from ldlcc_ref.paper.algorithm import calibrate
from ldlcc_ref.paper.checks import Floats, Mask, Progress
from ldlcc_ref.paper.labels import label_entries
from ldlcc_ref.paper.scaling import standardize
from ldlcc_ref.simulation import SimulatedJob, simulate_job


def demo(options: Namespace) -> None:
    """Calibrate a simulated job, score it, and deliver it with a guarantee; needs no file."""
    job, progress = simulate_job(seed=options.seed), ProgressLine()
    if options.save is not None:
        _save(job, Path(options.save))
    votes = job.votes
    print(
        f"A simulated job: {len(votes):,} votes by {votes.n_workers} uneven workers on "
        f"{votes.n_items:,} items in {votes.n_classes} classes.\n\n"
        "1. Three confidences in the majority's labels, scored against the truth.\n"
        "Lower is better for ECE and Brier score, and higher for AUROC.\n",
        flush=True,
    )
    result = label_items(votes, job.features, seed=options.seed, progress=progress)
    confidences, right = compare_methods(job, result, progress)
    print("\n".join(score_table({name: evaluate(c, right) for name, c in confidences.items()})))

    truth = {item: votes.classes[q] for item, q in zip(votes.items, job.truth, strict=True)}
    print("\n2. ldlcc label: cross-vote's own labels.", *verdict_lines(result), sep="\n")
    print(f"In truth, {np.mean(result.outcome.labels == job.truth):.1%} of all labels are right.")

    print("\n3. ldlcc sheet and ldlcc deliver, with the truth playing the expert.")
    answers: list[dict[str, Any]] = []
    while items := (sheet := next_sheet(result, answers)).columns["item"]:
        print(f"The {'random audit' if sheet.blind else 'review'} takes {len(items):,} answers.")
        answers.append({**sheet.columns, "answer": [truth[item] for item in items]})
    final = deliver(result, answers)
    delivered = zip(final.columns["item"], final.columns["label"], strict=True)
    print(f"In truth, {np.mean([truth[i] == q for i, q in delivered]):.1%} are now right.")
    print(final.statement)


def add_flags(parser: ArgumentParser) -> None:
    flag = parser.add_argument
    flag("--seed", type=at_least(0), default=0, metavar="N", help="default: 0")
    flag("--save", metavar="FOLDER", help="write the simulated job to this new folder")


def compare_methods(
    job: SimulatedJob, ours: LabelResult, progress: Progress
) -> tuple[dict[str, Floats], Mask]:
    """Each method's confidence in the majority's labels, and which of those labels are right."""
    X, P = standardize(job.features), majority_vote(job.votes)
    paper = calibrate(X, P, seed=ours.settings.seed, progress=progress)
    confidences = {
        "vote shares": paper.raw_confidence,
        "LDLCC": paper.confidence,
        "cross-vote": label_entries(ours.distribution, paper.labels),
    }
    return confidences, paper.labels == job.truth


def _save(job: SimulatedJob, folder: Path) -> None:
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise ValueError(f"{folder} already exists; give --save a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    ids = {"item": job.votes.items}
    features = {f"x{m}": column for m, column in enumerate(job.features.T)}
    write_votes(str(folder / "votes.csv"), job.votes)
    write_table(folder / "features.csv", {**ids, **features})
    write_table(folder / "gold.csv", {**ids, "label": [job.votes.classes[q] for q in job.truth]})
    say(f"wrote votes.csv, features.csv and gold.csv to {folder}")
