"""ldlcc calibrate and ldlcc label."""

import shlex
from argparse import Namespace
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from ldlcc_ref.cli.inputs import sources_of
from ldlcc_ref.cli.terminal import ProgressLine, say, say_each
from ldlcc_ref.extras import import_extra
from ldlcc_ref.formats import check_outputs, read_classes, write_files
from ldlcc_ref.job import summary
from ldlcc_ref.job.inputs import read_job
from ldlcc_ref.job.model import load_model
from ldlcc_ref.job.result import LabelResult
from ldlcc_ref.job.run import run_job
from ldlcc_ref.job.settings import LDLCC_OPTIONS, Labeller, Method, Settings

_INPUTS = ("probabilities", "features", "gold", "check_gold", "classes", "missing", "model")
_READING = ("format", "item", "worker", "label", "sheet")
_FITTING = (
    "aggregator",
    "method",
    "correct",
    "nominal",
    "ordered",
    "group_workers",
    "exclude_workers",
    "gold",
    "save_model",
    "trace",
    *LDLCC_OPTIONS,
)


def label(options: Namespace) -> None:
    """Give each item the best label that we can, with its confidence."""
    _run(options, "crossvote", "crossvote")


def calibrate(options: Namespace) -> None:
    """Keep an aggregator's labels and recalibrate their confidence, as the paper does."""
    _run(options, "mv", "crossvote" if options.votes and options.features is None else "ldlcc")


def _run(options: Namespace, aggregator: Labeller, method: Method) -> None:
    _check_flags(options)
    sources = sources_of(options)
    goal = {name: getattr(options, name) for name in ("target_accuracy", "budget", "distribution")}
    model = options.model and load_model(options.model)
    if model:
        job, settings = model.read_job(sources), replace(model.settings, seed=options.seed, **goal)
    else:
        settings = _settings(options, aggregator if options.votes else None, method, goal)
        settings.check(sources)
        if options.trace and settings.method != "ldlcc":
            raise ValueError("--trace follows LDLCC; give --features and --method ldlcc")
        job = read_job(sources, settings)
    if job.vote_file is not None:
        say(summary.rows_line(job.vote_file))
    say_each("note", job.notes)
    if options.worker_table and job.votes is not None and job.votes.anonymous:
        raise ValueError("these votes name no workers, so there is no table; drop --worker-table")

    result = model.apply(job, settings) if model else run_job(job, settings, ProgressLine())
    outputs: dict[str, Callable[[], Any]] = {
        "queue": lambda: result.queue,
        "worker_table": lambda: result.workers,
        "trace": lambda: result.trace,
        "save_model": lambda: result.model.to_bytes(),
        "report": lambda: _page(result, options),
    }
    files = [(getattr(options, key), make()) for key, make in outputs.items() if vars(options)[key]]
    write_files([*files, (options.output, result.columns)])
    _summarise(result, options.output)


def _settings(
    options: Namespace, aggregator: Labeller | None, method: Method, goal: dict[str, Any]
) -> Settings:
    def names(text: str) -> list[str]:
        return read_classes(text, encoding=options.encoding)

    return Settings(
        aggregator=options.aggregator or aggregator,
        method=options.method or method,
        ldlcc={name: getattr(options, name) for name in _given(options, LDLCC_OPTIONS)},
        correct=bool(options.correct),
        nominal=options.nominal or "one-hot",
        ordered=bool(options.ordered),
        group_workers=[names(group) for group in options.group_workers or ()],
        exclude_workers=[name for text in options.exclude_workers or () for name in names(text)],
        seed=options.seed,
        threads=options.threads,
        **goal,
    )


def _check_flags(options: Namespace) -> None:
    """Refuse, before any work, the flags that cannot go together."""
    if not options.votes and options.probabilities is not None:
        for name in _given(options, (*_READING, "worker_table")):
            raise ValueError(f"{_flag(name)} needs votes, not --probabilities alone")
    if options.model:
        for name in _given(options, _FITTING):
            raise ValueError(
                f"{_flag(name)} belongs to a fit, but --model learns nothing; drop one"
            )
    if options.save_model and options.correct:
        raise ValueError("a model cannot repeat --correct; drop it, or --save-model")
    inputs = [*options.votes, *(getattr(options, name) for name in _INPUTS)]
    if inputs.count("-") > 1:
        raise ValueError("standard input (-) is given twice, but can be read only once")
    inputs += [*(options.group_workers or ()), *(options.exclude_workers or ())]
    tables = [options.output, options.queue, options.worker_table, options.trace, options.report]
    check_outputs(tables, inputs)
    check_outputs([*tables, options.save_model], inputs, allow=(".npz",))
    if options.report:
        import_extra("matplotlib", "plot", "--report")


def _page(result: LabelResult, options: Namespace) -> str:
    from ldlcc_ref.report.page import render_report

    names = _given(options, (*_INPUTS, *_READING, "gold_column", "encoding"))
    files = {_flag(name): getattr(options, name) for name in names}
    return render_report(
        result, ({"votes": ", ".join(options.votes)} if options.votes else {}) | files
    )


def _summarise(result: LabelResult, output: str | None) -> None:
    lines = [summary.job_line(result.job, result.agreement)]
    if result.agreement is not None:
        lines.append(summary.class_agreement_line(result.job, result.agreement))
    lines += summary.fit_lines(result) + summary.verdict_lines(result)
    if result.scores:
        lines += summary.score_table(result.scores, summary.majority_accuracy(result))
    elif result.job.check_gold is not None:
        lines.append("note: --check-gold has no item that can be scored")
    for line in filter(None, lines):
        say(line)
    say_each("warning", result.warnings)
    path = shlex.quote(output or "RESULT")
    say(f"next: a random audit gives a guarantee: ldlcc sheet {path} -o audit.csv")


def _given(options: Namespace, names: Iterable[str]) -> list[str]:
    return [name for name in names if getattr(options, name) is not None]


def _flag(name: str) -> str:
    return f"--{'no-' * (name in ('refinement', 'learning'))}{name.replace('_', '-')}"
