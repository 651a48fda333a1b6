"""ldlcc deliver."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ldlcc_ref import delivery
from ldlcc_ref.cli.flags import add_vote_flags
from ldlcc_ref.cli.sheet import add_answer_flags, classes_of
from ldlcc_ref.cli.terminal import say, say_each
from ldlcc_ref.delivery import figures
from ldlcc_ref.formats.class_lists import read_classes
from ldlcc_ref.formats.messages import counted, show
from ldlcc_ref.formats.writing import check_outputs, input_paths, write_files, writing
from ldlcc_ref.report.certificate import render_certificate

_VOTE_FLAGS = ("format", "item", "worker", "label", "missing", "skip_others", "sheet")
_MOST_CLASSES = 30  # on a terminal; the JSON has them all
_MOST_WORKERS = 10


def deliver(options: Namespace) -> int:
    """Merge the expert's answers into the final labels, and state what is guaranteed of them."""
    inputs = input_paths(
        options.result, options.answers, options.votes, options.classes, options.missing
    )
    check_outputs([options.output, options.report], inputs)
    if options.name_workers and not (options.votes and options.report):
        raise ValueError("--name-workers is for the page's table; give --votes and --report too")
    final = delivery.deliver(
        options.result,
        options.answers,
        votes=options.votes,
        vote_options=_vote_options(options),
        classes=classes_of(options),
        encoding=options.encoding,
    )
    outputs: list[tuple[str, Any]] = [(options.output, final.columns)]
    if options.report:
        title = Path(options.output).name
        page = render_certificate(final, title, name_workers=options.name_workers)
        outputs.append((options.report, page))
    write_files(outputs, inputs=inputs)

    if not options.json:
        _say_tables(final.figures)
    say_each("note", final.notes)
    with writing("standard output"):
        print(json.dumps(final.figures, indent=2) if options.json else final.statement, flush=True)
    if not final.shown:
        say(f"{final.next_step} To list them, run ldlcc sheet with the same --answers.")
    return 0 if final.shown else 1


def _vote_options(options: Namespace) -> dict[str, Any]:
    given = {name: getattr(options, name) for name in _VOTE_FLAGS if getattr(options, name)}
    if given and not options.votes:
        flag = next(iter(given)).replace("_", "-")
        raise ValueError(f"--{flag} says how to read the votes; give --votes too")
    if "missing" in given:
        given["missing"] = read_classes(given["missing"], encoding=options.encoding)
    return given


def _say_tables(all_figures: Mapping[str, Any]) -> None:
    for question, found in figures.by_question(all_figures).items():
        under = f" of {show(question)}" if question else ""
        say(f"The classes{under} in the final file. These are estimates, with 95% intervals.")
        rows = figures.class_rows(found)
        _say_table(figures.CLASS_HEADER, rows[:_MOST_CLASSES])
        if len(rows) > _MOST_CLASSES:
            say(f"and {len(rows) - _MOST_CLASSES:,} more, which --json lists")
        say("")
        if "judges" in found:
            _say_judges(found["judges"], under)


def _say_judges(judges: Mapping[str, Any], under: str) -> None:
    workers = list(judges["workers"])
    names = {worker: show(worker) for worker in workers[:_MOST_WORKERS]}
    say(f"The votes{under} against the expert's random answers, with 95% intervals.")
    _say_table(figures.JUDGE_HEADER, figures.judge_rows(judges, names))
    if len(workers) > len(names):
        say(f"and {counted(len(workers) - len(names), 'more worker')}, whom --json lists")
    say(figures.judges_verdict(judges, names))
    say("")


def _say_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    lines = [[cell[:40] for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for first, *cells in lines:
        say("  ".join([first.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))


def add_flags(parser: ArgumentParser) -> None:
    add_answer_flags(parser, required=True)
    flag = parser.add_argument
    flag("-o", "--output", metavar="FINAL", required=True, help="the labels, such as final.csv")
    flag("--json", action="store_true", help="print the statement and its figures as JSON")
    flag("--report", metavar="PAGE.html", help="a self-contained page for the client")
    flag("--votes", metavar="VOTES", nargs="+", help="score each worker against the expert")
    flag("--name-workers", action="store_true", help="on the page, in place of numbers")
    add_vote_flags(parser.add_argument_group("reading those votes"))
