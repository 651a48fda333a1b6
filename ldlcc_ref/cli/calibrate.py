"""ldlcc calibrate."""

from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from ldlcc_ref.aggregators.registry import AGGREGATORS
from ldlcc_ref.checks import Ints
from ldlcc_ref.cli import summary
from ldlcc_ref.cli.evaluate import score, score_table
from ldlcc_ref.cli.inputs import Job, read_job
from ldlcc_ref.cli.pipeline import Outcome, ldlcc_settings, run_job
from ldlcc_ref.cli.review import queue_columns
from ldlcc_ref.cli.terminal import ProgressLine, say, say_each
from ldlcc_ref.downstream.agreement import krippendorff_alpha
from ldlcc_ref.downstream.review import review_queue
from ldlcc_ref.downstream.workers import WorkerTable, worker_table
from ldlcc_ref.extras import import_extra
from ldlcc_ref.formats.outputs import check_outputs, replacing
from ldlcc_ref.formats.writing import write_table
from ldlcc_ref.report.contents import Report
from ldlcc_ref.report.page import render_page
from ldlcc_ref.votes import Votes

_INPUTS = ("probabilities", "features", "gold", "check_gold", "classes", "missing")
_NEED_VOTES = (
    "aggregator",
    "worker_table",
    "format",
    "item",
    "worker",
    "label",
    "missing",
    "sheet",
)


def calibrate(options: Namespace) -> None:
    """Give each item a label and a calibrated confidence."""
    _settle(options)
    job, progress = read_job(options), ProgressLine()
    alpha = float("nan") if job.votes is None else krippendorff_alpha(job.votes)
    if job.vote_file is not None:
        say(summary.rows_line(job.vote_file))
    say(summary.job_line(job, alpha))
    say_each("note", job.notes)

    workers = page = None
    # Before the fit, so that a job too large for the worker table costs no long run.
    if job.votes is not None and (options.worker_table or options.report):
        workers = worker_table(job.votes, gold=job.gold, progress=progress)
    outcome = run_job(job, options, progress)
    goal = {"target_accuracy": options.target_accuracy, "budget": options.budget}
    queue = review_queue(outcome.confidence, **goal)
    result = _result_columns(job, outcome, options.distribution)
    tables = [(options.queue, queue_columns(result, queue))] if options.queue else []
    about = summary.method_lines(job, outcome, options)
    warnings = summary.warnings(job, outcome, options)

    if options.worker_table:
        assert job.votes is not None and workers is not None
        tables.append((options.worker_table, _worker_columns(job.votes, workers)))
    if options.report:
        report = Report(
            items=job.items,
            classes=job.classes,
            labels=outcome.labels,
            confidence=outcome.confidence,
            raw_confidence=result["raw_confidence"],
            queue=queue,
            status=result["status"],
            votes=job.votes,
            workers=workers,
            alpha=alpha,
            check_gold=job.check_gold,
            learned_gold=job.gold >= 0,
            rows_read=job.vote_file.rows_read if job.vote_file else None,
            skipped=job.vote_file.skipped if job.vote_file else {},
            notes=[*about, *job.notes],
            warnings=warnings,
            settings=_settings(options),
        )
        page = render_page(report)

    with ExitStack() as files:  # every file is put in place, or none
        for path, columns in tables:
            write_table(files.enter_context(replacing(path)), columns)
        if page is not None:
            print(page, end="", file=files.enter_context(replacing(options.report)), flush=True)
        write_table(options.output, result)

    for line in (*about, summary.decision_line(queue), *_check_lines(job, outcome, options.seed)):
        say(line)
    say_each("warning", warnings)


def _settle(options: Namespace) -> None:
    """Fill in the defaults that depend on other flags, and refuse what cannot work."""
    if bool(options.votes) == (options.probabilities is not None):
        raise ValueError("give either VOTES or --probabilities; see ldlcc calibrate --help")
    if options.probabilities is not None:
        for name in _NEED_VOTES:
            if getattr(options, name) is not None:
                raise ValueError(f"--{name.replace('_', '-')} needs votes, not --probabilities")
        if options.method == "crossvote":
            raise ValueError("--method crossvote needs votes, not --probabilities")
    elif options.aggregator is None:
        options.aggregator = "mv"
    if options.method is None:
        options.method = "crossvote" if options.votes and options.features is None else "ldlcc"

    aggregator = AGGREGATORS.get(options.aggregator)
    needs_features = {
        f"--aggregator {options.aggregator}": aggregator and aggregator.needs_features,
        "--method ldlcc": options.method == "ldlcc",
        "--correct": options.correct,
    }
    for flag, needs in needs_features.items():
        if needs and options.features is None:
            raise ValueError(f"{flag} needs features; give them with --features")
    if options.method != "ldlcc" and ldlcc_settings(options):
        raise ValueError(f"an LDLCC flag was given, but the method is {options.method}; drop it")

    inputs = [*options.votes, *(getattr(options, name) for name in _INPUTS)]
    if inputs.count("-") > 1:
        raise ValueError("standard input (-) is given twice, but can be read only once")
    outputs = [options.output, options.queue, options.worker_table, options.report]
    check_outputs(outputs, inputs)
    if options.report:
        import_extra("matplotlib", "plot", "--report")


def _result_columns(job: Job, outcome: Outcome, with_distribution: bool) -> dict[str, Any]:
    columns = {
        "item": job.items,
        "label": _names(job.classes, outcome.labels),
        "confidence": outcome.confidence,
        "raw_confidence": outcome.raw_confidence,
        "votes": outcome.n_votes,
        "status": outcome.status(),
    }
    if with_distribution:
        columns |= {f"p_{name}": outcome.distribution[:, q] for q, name in enumerate(job.classes)}
    return columns


def _worker_columns(votes: Votes, table: WorkerTable) -> dict[str, Any]:
    columns = {
        "worker": np.array(votes.workers, object),
        "votes": table.votes,
        "accuracy": table.accuracy,
        "accuracy_low": table.low,
        "accuracy_high": table.high,
        "mistook": _names(votes.classes, table.mistook),
        "mistook_for": _names(votes.classes, table.mistook_for),
        "mistook_count": table.mistook_count,
    }
    return {name: column[table.order] for name, column in columns.items()}


def _names(classes: Sequence[str], indices: Ints) -> Any:
    """Class names, with None for the index -1."""
    return np.array([*classes, None], object)[indices]


def _settings(options: Namespace) -> dict[str, object]:
    """The flags that shaped the result, as the user would type them."""
    names = (*_INPUTS, *_NEED_VOTES, "encoding", "method", "seed", "target_accuracy", "budget")
    given = {name: getattr(options, name) for name in names if name != "worker_table"}
    given |= ldlcc_settings(options) | {"correct": options.correct or None}
    given["nominal"] = options.features and options.nominal
    flags = {
        f"--{key.replace('_', '-')}": value for key, value in given.items() if value is not None
    }
    return ({"votes": ", ".join(options.votes)} if options.votes else {}) | flags


def _check_lines(job: Job, outcome: Outcome, seed: int) -> list[str]:
    if job.check_gold is None:
        return []
    scored = (job.check_gold >= 0) & (outcome.labels >= 0)
    if not scored.any():
        return ["note: --check-gold has no item that can be scored"]
    right = (outcome.labels == job.check_gold)[scored]
    return score_table(
        score(outcome.raw_confidence[scored], outcome.confidence[scored], right, seed)
    )
