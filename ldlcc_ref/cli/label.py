"""ldlcc label and ldlcc calibrate."""

import os
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Mapping
from typing import Any

from ldlcc_ref.aggregators.registry import AGGREGATORS
from ldlcc_ref.cli import flags
from ldlcc_ref.cli.flags import at_least
from ldlcc_ref.cli.inputs import sources_of
from ldlcc_ref.cli.terminal import ProgressLine, say, say_each, say_lines
from ldlcc_ref.errors import InputError, Option
from ldlcc_ref.extras import import_extra
from ldlcc_ref.features import NOMINAL_ENCODINGS
from ldlcc_ref.formats.class_lists import read_classes
from ldlcc_ref.formats.writing import check_outputs, write_files
from ldlcc_ref.job import summary
from ldlcc_ref.job.inputs import Job, read_job, read_jobs
from ldlcc_ref.job.model_file import model_bytes
from ldlcc_ref.job.result import LabelResult, QuestionsResult, check_model_path, load_model
from ldlcc_ref.job.run import run_jobs
from ldlcc_ref.job.settings import LDLCC_OPTIONS, METHODS, Labeller, Method, Settings, needs_votes
from ldlcc_ref.paper.algorithm import READINGS

_FILES = ("probabilities", "features", "gold", "check_gold", "classes", "missing", "model")
_READING = ("format", "item", "worker", "label", "sheet", "questions")
_FITTING = (
    "aggregator",
    "method",
    "correct",
    "nominal",
    "ordered",
    "group_workers",
    "exclude_workers",
    "gold",
    "random_gold",
    "answers",
    "save_model",
    "trace",
    *LDLCC_OPTIONS,
)


def label(options: Namespace) -> None:
    """Give each item the best label that we can, with its confidence."""
    _run(options, "crossvote", "crossvote")


def calibrate(options: Namespace) -> None:
    """Keep an aggregator's labels and recalibrate their confidence, as the paper does."""
    has_only_votes = options.votes and options.features is None
    _run(options, "mv", "crossvote" if has_only_votes else "ldlcc")


def _run(options: Namespace, aggregator: Labeller, method: Method) -> None:
    _check_flags(options)
    inputs = _checked_paths(options)
    results = _apply(options) if options.model else _fit(options, aggregator, method)

    outputs: list[tuple[str | None, Any]] = [(options.output, results.columns)]
    if options.queue:
        outputs.append((options.queue, results.queue))
    if options.worker_table:
        outputs.append((options.worker_table, results.workers))
    if options.trace:
        outputs.append((options.trace, results.trace))
    if options.save_model:
        outputs.append((options.save_model, model_bytes(results.model.by_question)))
    if options.report:
        outputs.append((options.report, _page(results, options)))
    write_files(outputs, inputs=inputs)

    if "" in results:
        _summarise(results[""])
    else:
        _summarise_questions(results)
    path = shlex.quote(options.output or "RESULT")
    say(f"next: a random audit gives a guarantee: ldlcc sheet {path} -o audit.csv")


def _fit(options: Namespace, aggregator: Labeller, method: Method) -> QuestionsResult:
    sources = sources_of(options)
    settings = _settings(options, aggregator if options.votes else None, method)
    settings.check(sources)
    if options.trace and settings.method != "ldlcc":
        raise InputError("--trace follows LDLCC; give --features and --method ldlcc")
    if sources.questions is None:
        jobs = {"": read_job(sources, settings)}
    else:
        jobs = read_jobs(sources, settings)
    _after_reading(jobs, options)
    results = run_jobs(jobs, sources, settings, ProgressLine())
    say_each("note", summary.merged({name: r.known.notes for name, r in results.items()}))
    return results


def _apply(options: Namespace) -> QuestionsResult:
    sources = sources_of(options)
    model = load_model(options.model)
    jobs = model.read(sources)
    _after_reading(jobs, options)
    return model.apply(jobs, sources, _goal(options))


def _after_reading(jobs: Mapping[str, Job], options: Namespace) -> None:
    files = {name: job.vote_file for name, job in jobs.items() if job.vote_file is not None}
    if files:
        say_lines(summary.rows_lines(files))
    say_each("note", summary.merged({name: job.notes for name, job in jobs.items()}))
    anonymous = any(job.votes is not None and job.votes.anonymous for job in jobs.values())
    if options.worker_table and anonymous:
        raise InputError("these votes name no workers, so there is no table; drop --worker-table")


def _goal(options: Namespace) -> dict[str, Any]:
    names = "target_accuracy", "budget", "distribution", "seed"
    return {name: getattr(options, name) for name in names}


def _settings(options: Namespace, aggregator: Labeller | None, method: Method) -> Settings:
    def workers(texts: list[str] | None) -> list[list[str]]:
        return [read_classes(text, encoding=options.encoding) for text in texts or ()]

    return Settings(
        aggregator=options.aggregator or aggregator,
        method=options.method or method,
        ldlcc={name: getattr(options, name) for name in _given(options, LDLCC_OPTIONS)},
        correct=bool(options.correct),
        nominal=options.nominal or "one-hot",
        ordered=bool(options.ordered),
        random_gold=bool(options.random_gold),
        group_workers=workers(options.group_workers),
        exclude_workers=[name for names in workers(options.exclude_workers) for name in names],
        threads=options.threads,
        **_goal(options),
    )


def _check_flags(options: Namespace) -> None:
    """Refuse, before any work, the flags that cannot go together."""
    about_votes = _given(options, (*_READING, "worker_table"))
    if about_votes and not options.votes and options.probabilities is not None:
        raise InputError(needs_votes(Option(about_votes[0])))
    about_a_fit = _given(options, _FITTING)
    if about_a_fit and options.model:
        flag = _flag(about_a_fit[0])
        raise InputError(f"{flag} belongs to a fit, but --model learns nothing; drop one")
    if options.save_model and options.correct:
        raise InputError("a model cannot repeat --correct; drop it, or --save-model")
    if options.report:
        import_extra("matplotlib", "plot", "--report")


def _checked_paths(options: Namespace) -> list[str]:
    """The inputs, once it is known that no output would replace one."""
    inputs = [*options.votes, *(getattr(options, name) for name in _given(options, _FILES))]
    for name in _given(options, ("answers", "group_workers", "exclude_workers")):
        inputs += getattr(options, name)
    if inputs.count("-") > 1:
        raise InputError("standard input (-) is given twice, but can be read only once")
    tables = [options.output, options.queue, options.worker_table, options.trace, options.report]
    check_outputs(tables, inputs)
    if options.save_model:
        check_outputs([*tables, options.save_model], inputs, allow=(".npz",))
        check_model_path(options.save_model)
    return inputs


def _page(results: QuestionsResult, options: Namespace) -> str:
    from ldlcc_ref.report.page import render_report  # it needs the extra

    shown = {"votes": ", ".join(options.votes)} if options.votes else {}
    for name in _given(options, (*_FILES, *_READING, "answers", "gold_column", "encoding")):
        shown[_flag(name)] = getattr(options, name)
    return render_report(results.get("", results), shown)


def _summarise(result: LabelResult) -> None:
    lines = [summary.job_line(result.job, result.agreement)]
    if result.agreement is not None:
        lines.append(summary.class_agreement_line(result.job, result.agreement))
    lines += summary.fit_lines(result)
    lines += summary.verdict_lines(result)
    lines += _score_lines(result)
    say_lines(filter(None, lines))
    say_each("warning", result.warnings)


def _summarise_questions(results: QuestionsResult) -> None:
    say(summary.method_line(next(iter(results.values()))))
    for question, result in results.items():
        say(summary.question_line(question, result))
        say_lines(f"  {line}" for line in _score_lines(result))
    say_each("warning", results.warnings)


def _score_lines(result: LabelResult) -> list[str]:
    if result.held_out is not None:
        return summary.score_lines(result.held_out)
    if result.job.check_gold is not None:
        return ["note: --check-gold has no item that can be scored"]
    return summary.taught_share_lines(result)


def _given(options: Namespace, names: Iterable[str]) -> list[str]:
    return [name for name in names if getattr(options, name, None) is not None]


def _flag(name: str) -> str:
    if name in ("refinement", "learning"):
        return f"--no-{name}"
    return Option(name).as_flag()


def add_flags(parser: ArgumentParser) -> None:
    _add_input_flags(parser)
    _add_method_flags(parser)
    _add_ldlcc_flags(parser)
    _add_output_flags(parser)


def _add_input_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("input")
    flags.add_job_flags(group, "*")
    flag = group.add_argument
    flag("--probabilities", metavar="FILE", help="a model's, beside the votes or in their place")
    flag("--features", metavar="FILE", help="a table with item ids, or .npy or ARFF")
    flag("--nominal", choices=NOMINAL_ENCODINGS, help="default: one-hot")
    flag("--gold", metavar="FILE", help="true labels to keep and learn from; never scored")
    flag("--random-gold", action="store_true", default=None, help="they are a random sample")
    flag("--answers", metavar="SHEET", nargs="+", action="extend", help="sheets to learn from")
    flag("--check-gold", metavar="FILE", help="true labels to score against; never learned from")
    flag("--gold-column", metavar="COLUMN", help="the column that holds those true labels")
    flag("--model", metavar="FILE.npz", help="apply a saved model, and learn nothing")


def _add_method_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("method")
    flag = group.add_argument
    flag(
        "--aggregator",
        choices=[*AGGREGATORS, "crossvote"],
        help="decides the labels (label: crossvote; calibrate: mv); eldp is a reconstruction",
    )
    flag(
        "--method",
        choices=METHODS,
        help="decides the confidence (label: crossvote; calibrate: ldlcc if there are features)",
    )
    switch: dict[str, Any] = {"action": "store_true", "default": None}
    flag("--correct", **switch, help="CLNC-style noise correction, a reconstruction")
    flag("--ordered", **switch, help="the classes are grades, by number or as in --classes")
    workers: dict[str, Any] = {"action": "append", "metavar": "FILE_OR_LIST"}
    flag("--group-workers", **workers, help="workers who count as one; repeat it for each group")
    flag("--exclude-workers", **workers, help="workers whose votes are left out")
    flags.add_seed_flag(group)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    flag("--threads", type=at_least(1), metavar="N", default=cores or 1, help="default: all cores")


def _add_ldlcc_flags(parser: ArgumentParser) -> None:
    flag = parser.add_argument_group("LDLCC").add_argument
    flag("--k", type=at_least(1), metavar="N", help="neighbours (default: 3)")
    flag("--epochs", type=at_least(1), metavar="N", help="default: 1000")
    flag("--batch-size", type=at_least(1), metavar="N", help="default: the full batch")
    flag("--hidden", type=flags.widths, metavar="A,B", help="widths of the hidden layers")
    flag("--dtype", choices=("float32", "float64"), help="of training (default: float32)")
    flag("--reading", choices=READINGS, help="of Eq. 14 (default: max, as the paper has it)")
    flag("--no-refinement", dest="refinement", action="store_false", default=None, help="LDLCC-1")
    flag("--no-learning", dest="learning", action="store_false", default=None, help="LDLCC-2")


def _add_output_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    flags.add_output_flag(group)
    flag = group.add_argument
    flag("--distribution", action="store_true", help="add a column p_CLASS for each class")
    flag("--queue", metavar="FILE", help="the review queue, least trustworthy first")
    flag("--worker-table", metavar="FILE", help="each worker's estimated accuracy")
    flag("--trace", metavar="FILE", help="each item's way through the paper's Algorithm 1")
    flag("--save-model", metavar="FILE.npz", help="what was learned, for --model")
    flag("--report", metavar="PAGE.html", help="a self-contained page (needs the plot extra)")
    flags.add_goal_flags(group)
