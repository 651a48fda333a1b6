"""ldlcc label and ldlcc calibrate."""

import os
import shlex
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import fields
from typing import Any

from ldlcc_ref.aggregators.registry import AGGREGATORS
from ldlcc_ref.cli import flags
from ldlcc_ref.cli.flags import at_least
from ldlcc_ref.cli.terminal import progress_bar, say
from ldlcc_ref.downstream.review import DEFAULT_TARGET
from ldlcc_ref.extras import import_extra
from ldlcc_ref.features import NOMINAL_ENCODINGS
from ldlcc_ref.formats.writing import check_outputs, write_files
from ldlcc_ref.job.api import fit_questions, load_model
from ldlcc_ref.job.model_file import check_model_path, model_bytes
from ldlcc_ref.job.options import METHODS, Options, flag_of
from ldlcc_ref.job.result import QuestionsResult
from ldlcc_ref.paper.algorithm import READINGS

_FILES = ("probabilities", "features", "gold", "check_gold", "classes", "missing", "model")
_LISTS_OF_FILES = ("votes", "answers", "group_workers", "exclude_workers")


def label(options: Namespace) -> None:
    """Give each item the best label that we can, with its confidence."""
    _run(options, {})


def calibrate(options: Namespace) -> None:
    """Keep an aggregator's labels and recalibrate their confidence, as the paper does."""
    defaults = {"method": "ldlcc"}
    if options.votes:
        defaults["aggregator"] = "mv"
    if options.votes and options.features is None:
        defaults["method"] = "crossvote"
    _run(options, defaults)


def _run(options: Namespace, defaults: dict[str, Any]) -> None:
    inputs = _checked_paths(options)
    _check_outputs_can_be_made(options, options.method or defaults.get("method"))
    arguments = _arguments(options)
    questions = flags.questions_of(options)
    votes = options.votes or None
    if options.model:
        results = load_model(options.model).apply(votes, options.features, questions, arguments)
    else:
        with progress_bar() as progress:
            given = Options(votes, options.features, progress=progress, **(defaults | arguments))
            results = fit_questions(given, questions)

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
    summary = results.summary
    write_files(outputs, inputs=inputs)

    path = shlex.quote(options.output or "RESULT")
    say(*summary, f"next, for a guarantee from an expert: ldlcc sheet {path} -o audit.csv")


def _arguments(options: Namespace) -> dict[str, Any]:
    """The keywords of `label_items`, for the flags that were given."""
    names = [field.name for field in fields(Options) if field.name not in ("votes", "features")]
    arguments = {name: getattr(options, name, None) for name in names} | flags.reading_of(options)
    groups = [flags.names_in(text, options.encoding) for text in options.group_workers or ()]
    arguments["group_workers"] = groups or None
    excluded: list[str] = []
    for text in options.exclude_workers or ():
        excluded += flags.names_in(text, options.encoding) or []
    arguments["exclude_workers"] = excluded
    if options.queue and options.budget is None:
        arguments["target_accuracy"] = options.target_accuracy or DEFAULT_TARGET
    return {name: value for name, value in arguments.items() if value is not None}


def _checked_paths(options: Namespace) -> list[str]:
    """The inputs, once it is known that no output would replace one."""
    inputs = [getattr(options, name) for name in _FILES if getattr(options, name)]
    for name in _LISTS_OF_FILES:
        inputs += getattr(options, name) or ()
    if inputs.count("-") > 1:
        raise ValueError("standard input (-) is given twice, but can be read only once")
    tables = [options.output, options.queue, options.worker_table, options.trace, options.report]
    check_outputs(tables, inputs)
    if options.save_model:
        check_outputs([*tables, options.save_model], inputs, allow=(".npz",))
        check_model_path(options.save_model)
    return inputs


def _check_outputs_can_be_made(options: Namespace, method: str | None) -> None:
    """Refuse now what would otherwise fail after a long fit."""
    if options.trace and (method != "ldlcc" or options.model):
        raise ValueError("--trace follows a fit of LDLCC; give --features and --method ldlcc")
    if options.save_model and options.correct:
        raise ValueError("a model cannot repeat --correct; drop it, or --save-model")
    if options.report:
        import_extra("matplotlib", "plot", "--report")


def _page(results: QuestionsResult, options: Namespace) -> str:
    from ldlcc_ref.report.page import render_report  # it needs the extra

    shown = {"votes": ", ".join(options.votes)} if options.votes else {}
    for name in (*_FILES, "answers"):
        if getattr(options, name):
            shown[flag_of(name)] = getattr(options, name)
    return render_report(results.get("", results), shown)


def add_flags(parser: ArgumentParser) -> None:
    """Both commands take every flag, but `label --help` leaves out the paper's."""
    parser.usage = "%(prog)s VOTES [flags]"
    group = parser.add_argument_group("reading the votes")
    flags.add_job_flags(group, "*")
    _add_evidence_flags(parser.add_argument_group("other evidence").add_argument)
    _add_output_flags(parser)

    is_label = parser.prog.endswith("label")
    group = parser.add_argument_group(None if is_label else "the method")

    def flag(name: str, help: str, **keywords: Any) -> None:
        group.add_argument(name, help=SUPPRESS if is_label else help, **keywords)

    _add_method_flags(flag)
    if is_label:
        parser.epilog = "Other aggregators, LDLCC and --seed: see ldlcc calibrate --help."


def _add_evidence_flags(flag: Callable[..., Any]) -> None:
    switch: dict[str, Any] = {"action": "store_true", "default": None}
    workers: dict[str, Any] = {"action": "append", "metavar": "FILE_OR_LIST"}
    flag("--features", metavar="FILE", help="a table with the item ids, or .npy or ARFF")
    flag("--probabilities", metavar="FILE", help="a model's, beside the votes or in their place")
    flag("--gold", metavar="FILE", help="ground truth, which settles its own items")
    flag("--random-gold", **switch, help="that gold is a random sample, so learn from it")
    flag("--answers", metavar="SHEET", nargs="+", action="extend", help="an expert's sheets")
    flag("--check-gold", metavar="FILE", help="ground truth to score against; never learned from")
    flag("--gold-column", metavar="COLUMN", help="the column that holds the ground truth")
    flag("--ordered", **switch, help="the classes are grades, by number or as in --classes")
    flag("--group-workers", **workers, help="workers who count as one; repeat it for each group")
    flag("--exclude-workers", **workers, help="workers whose votes are left out")
    flag("--model", metavar="FILE.npz", help="apply a saved model, and learn nothing")


def _add_output_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    flags.add_output_flag(group)
    flag = group.add_argument
    flag("--distribution", action="store_true", help="add a column p_CLASS for each class")
    flag("--worker-table", metavar="FILE", help="each worker's estimated accuracy")
    flag("--report", metavar="PAGE.html", help="a page with pictures (needs the plot extra)")
    flag("--save-model", metavar="FILE.npz", help="what was learned, for --model")
    flag("--queue", metavar="FILE", help="the labels to review, least trustworthy first")
    flags.add_goal_flags(group)


def _add_method_flags(flag: Callable[..., Any]) -> None:
    aggregators = [*AGGREGATORS, "crossvote"]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    number: dict[str, Any] = {"type": at_least(1), "metavar": "N"}
    switch_off: dict[str, Any] = {"action": "store_false", "default": None}
    flag("--aggregator", "decides the labels (mv); eldp is a reconstruction", choices=aggregators)
    flag("--method", "decides the confidence (ldlcc, if there are features)", choices=METHODS)
    flag("--correct", "CLNC-style correction, a reconstruction", action="store_true", default=None)
    flag("--nominal", "how categories become numbers (one-hot)", choices=NOMINAL_ENCODINGS)
    flag("--k", "LDLCC's neighbours (3)", **number)
    flag("--epochs", "its passes of training (1000)", **number)
    flag("--batch-size", "items in each step of Adam (all)", **number)
    flag("--hidden", "widths of the hidden layers", type=flags.widths, metavar="A,B")
    flag("--dtype", "the precision of training (float32)", choices=("float32", "float64"))
    flag("--reading", "of Eq. 14 (max, as the paper has it)", choices=READINGS)
    flag("--no-refinement", "the ablation LDLCC-1", dest="refinement", **switch_off)
    flag("--no-learning", "the ablation LDLCC-2", dest="learning", **switch_off)
    flag("--trace", "write each item's way through Algorithm 1", metavar="FILE")
    flag("--seed", "one seed gives one result (0)", type=at_least(0), metavar="N")
    flag("--threads", "changes no result (all cores)", default=cores or 1, **number)
