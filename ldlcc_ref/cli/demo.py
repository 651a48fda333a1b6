"""ldlcc demo."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np

from ldlcc_ref.aggregators.majority import majority_vote
from ldlcc_ref.cli.convert import write_votes
from ldlcc_ref.cli.flags import at_least
from ldlcc_ref.cli.terminal import ProgressLine, say
from ldlcc_ref.datasets.published import published_ece
from ldlcc_ref.datasets.sets import PUBLICATIONS, PaperSet, load_paper_set
from ldlcc_ref.delivery import deliver, next_sheet
from ldlcc_ref.downstream.evaluation import evaluate
from ldlcc_ref.formats.writing import write_files
from ldlcc_ref.job.api import label_items
from ldlcc_ref.job.result import LabelResult
from ldlcc_ref.job.summary import score_table, verdict_lines
from ldlcc_ref.paper.algorithm import calibrate
from ldlcc_ref.paper.checks import Floats, Mask, Progress
from ldlcc_ref.paper.labels import label_entries
from ldlcc_ref.paper.metrics import auroc, brier_score, expected_calibration_error
from ldlcc_ref.paper.scaling import standardize
from ldlcc_ref.simulation import SimulatedJob, simulate_job
from ldlcc_ref.votes import Votes


def demo(options: Namespace) -> None:
    """Take a simulated job from votes to a guarantee, or rerun one of the paper's sets."""
    if options.data_set is None:
        _simulated_demo(options.seed, options.save)
    else:
        _paper_demo(options.data_set, options.seed, options.save)


def add_flags(parser: ArgumentParser) -> None:
    flag = parser.add_argument
    flag("data_set", nargs="?", choices=PUBLICATIONS, help="a set of the paper's, to download once")
    flag("--seed", type=at_least(0), default=0, metavar="N", help="default: 0")
    flag("--save", metavar="FOLDER", help="write the job's files to this new folder")


def _paper_demo(name: str, seed: int, folder: str | None) -> None:
    job, publication = load_paper_set(name), PUBLICATIONS[name]
    if folder is not None:
        _save(job, Path(folder))
    print(f"{publication.title}: {_size(job.votes)}, collected by {publication.credit}.")
    print(f"Majority vote, then LDLCC at the paper's settings with the seed {seed}.\n", flush=True)
    X, P = standardize(job.features), majority_vote(job.votes)
    result = calibrate(X, P, seed=seed, progress=ProgressLine())
    right = result.labels == job.truth
    before, after = result.raw_confidence, result.confidence
    rows = {"ECE in the paper": [published_ece(name, "mv", step) for step in ("none", "ldlcc")]}
    scores = {"ECE": expected_calibration_error, "Brier score": brier_score, "AUROC": auroc}
    for title, score in scores.items():
        rows[f"{title} here"] = [score(before, right), score(after, right)]
    print(f"{'':18}before   after")
    for title, (first, second) in rows.items():
        print(f"{title:18}{first:.4f}  {second:.4f}")
    print(
        "\nLower is better for ECE and Brier score, and higher for AUROC.\nAnother seed can move "
        "the ECE by .01 or more.\ndocs/reproduction.md has the whole of Table 1, and says where "
        "we differ from it."
    )


def _simulated_demo(seed: int, folder: str | None) -> None:
    job, progress = simulate_job(seed=seed), ProgressLine()
    if folder is not None:
        _save(job, Path(folder))
    print(
        f"A simulated job: {_size(job.votes)}. The workers differ in skill.\n\n"
        "1. Three confidences in the majority's labels, scored against the truth.\n"
        "Lower is better for ECE and Brier score, and higher for AUROC.\n",
        flush=True,
    )
    result = label_items(job.votes, job.features, seed=seed, progress=progress)
    confidences, right = compare_methods(job, result, seed, progress)
    print("\n".join(score_table({name: evaluate(c, right) for name, c in confidences.items()})))
    print(f"\n{explanation(confidences['vote shares'], confidences['LDLCC'], right)}")
    print("For a real job on which it helps, run: ldlcc demo labelme")

    votes = job.votes
    truth = {item: votes.classes[q] for item, q in zip(votes.items, job.truth, strict=True)}
    print("\n2. ldlcc label: cross-vote's own labels.", *verdict_lines(result), sep="\n")
    print(
        f"In truth, {_accuracy(result.columns, truth):.1%} of all labels are right.\nCross-vote "
        "allows for the shared mistakes of real crowds, so it is often too modest on "
        "simulated ones."
    )
    _deliver(result, truth)


def explanation(shares: Floats, calibrated: Floats, right: Mask) -> str:
    """Why LDLCC does as it does on this job, from the job's own figures."""
    accuracy, before, after = right.mean(), shares.mean(), calibrated.mean()
    state = "too modest" if before < accuracy else "too sure"
    direction = "lowers" if after < before else "raises"
    is_nearer = abs(after - accuracy) < abs(before - accuracy)
    effect = "nearer to the accuracy" if is_nearer else "further from the accuracy"
    return fill(
        f"Why LDLCC does as it does here: {accuracy:.0%} of the labels are right, and the vote "
        f"shares claim {before:.0%}, so they are {state}. LDLCC's network smooths the shares over "
        f"items with like features, which {direction} the mean confidence to {after:.0%}: "
        f"{effect}. It sees no true label, so it cannot tell which way the shares are off.",
        width=96,
    )


def _deliver(result: LabelResult, truth: dict[str, str]) -> None:
    print("\n3. ldlcc sheet and ldlcc deliver, with the truth playing the expert.")
    answers: list[dict[str, Any]] = []
    sheet = next_sheet(result)
    while sheet.columns["item"]:
        items = sheet.columns["item"]
        print(f"The {'random audit' if sheet.blind else 'review'} takes {len(items):,} answers.")
        answers.append({**sheet.columns, "answer": [truth[item] for item in items]})
        sheet = next_sheet(result, answers)
    final = deliver(result, answers)
    print(f"In truth, {_accuracy(final.columns, truth):.1%} are now right.")
    print(final.statement)


def _size(votes: Votes) -> str:
    return (
        f"{len(votes):,} votes by {votes.n_workers} workers on {votes.n_items:,} items in "
        f"{votes.n_classes} classes"
    )


def _accuracy(columns: dict[str, Any], truth: dict[str, str]) -> float:
    pairs = zip(columns["item"], columns["label"], strict=True)
    return float(np.mean([truth[item] == label for item, label in pairs]))


def compare_methods(
    job: SimulatedJob, ours: LabelResult, seed: int, progress: Progress
) -> tuple[dict[str, Floats], Mask]:
    """Each method's confidence in the majority's labels, and which of those labels are right."""
    X, P = standardize(job.features), majority_vote(job.votes)
    paper = calibrate(X, P, seed=seed, progress=progress)
    confidences = {
        "vote shares": paper.raw_confidence,
        "LDLCC": paper.confidence,
        "cross-vote": label_entries(ours.distribution, paper.labels),
    }
    return confidences, paper.labels == job.truth


def _save(job: SimulatedJob | PaperSet, folder: Path) -> None:
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise ValueError(f"{folder} already exists; give --save a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    ids = {"item": job.votes.items}
    features = {f"x{m}": column for m, column in enumerate(job.features.T)}
    write_votes(str(folder / "votes.csv"), job.votes)
    gold = {**ids, "label": [job.votes.classes[q] for q in job.truth]}
    tables = [(folder / "features.csv", {**ids, **features}), (folder / "gold.csv", gold)]
    write_files(tables, inputs=())
    say(f"wrote votes.csv, features.csv and gold.csv to {folder}")
