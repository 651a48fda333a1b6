"""ldlcc deliver."""

import json
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ldlcc_ref import delivery
from ldlcc_ref.cli.flags import add_vote_flags, reading_of
from ldlcc_ref.cli.sheet import add_answer_flags, command, flags_given, unused_name
from ldlcc_ref.cli.terminal import say
from ldlcc_ref.delivery import figures
from ldlcc_ref.formats.table import open_table
from ldlcc_ref.formats.writing import check_outputs, input_paths, write_files, writing
from ldlcc_ref.job.options import READING
from ldlcc_ref.messages import flag, show
from ldlcc_ref.report.certificate import render_certificate

_MOST_ROWS = 20  # of a table on a terminal


def deliver(options: Namespace) -> int:
    """Merge the expert's answers into the final labels, and state what is guaranteed of them."""
    sources = options.result, options.answers, options.items, options.votes
    inputs = input_paths(*sources, options.classes, options.missing)
    check_outputs([options.output, options.report], inputs)
    if options.name_workers and not (options.votes and options.report):
        raise ValueError("--name-workers is for the page's table; give --votes and --report too")
    for_votes = flags_given(options, *sorted(set(READING) - {"item", "encoding"}))
    if for_votes and not options.votes:
        raise ValueError(f"{for_votes[0]} says how to read the votes; give --votes too")

    reading = reading_of(options)
    items = open_table(options.items, encoding=options.encoding) if options.items else None
    is_of_the_votes = options.votes and not (items and items.find_all(options.item or ""))
    final = delivery.deliver(
        options.result,
        options.answers,
        items=items,
        item=None if is_of_the_votes else options.item,
        show=options.show,
        classes=reading.pop("classes", None),
        votes=options.votes,
        vote_options=reading,
        encoding=options.encoding,
    )
    outputs: list[tuple[str, Any]] = [(options.output, final.columns)]
    if options.report:
        title = Path(options.output).name
        page = render_certificate(final, title, name_workers=options.name_workers)
        outputs.append((options.report, page))
    write_files(outputs, inputs=inputs)

    if options.votes and not options.json:
        _say_tables(final, options)
    with writing("standard output"):
        print(json.dumps(final.figures, indent=2) if options.json else final.statement, flush=True)
    if final.notes:
        say("note: " + "; ".join(final.notes))
    if final.shown:
        say(f"Wrote {options.output}.")
        return 0
    sheet = unused_name("sheet.xlsx" if options.answers[-1].endswith(".xlsx") else "sheet.csv")
    drawing = f"{command('sheet', options, options.answers)} -o {sheet}"
    say(f"{final.next_step} Next, with any --items and --show as before: {drawing}")
    return 1


def _say_tables(final: delivery.Delivery, options: Namespace) -> None:
    for question, found in figures.by_question(final.figures).items():
        under = f" of {show(question)}" if question else ""
        say(f"The classes{under} in the final file, as 95% confidence intervals:")
        _say_table(figures.CLASS_HEADER, figures.class_rows(found))
        judges = found["judges"]
        names = {worker: show(worker) for worker in judges["workers"]}
        say(f"The votes{under} against the expert's random answers, as confidence intervals:")
        _say_table(figures.JUDGE_HEADER, figures.judge_rows(judges, names))
        say(figures.judges_verdict(judges, names))
        if any(score["beats_panel"] for score in judges["workers"].values()):
            say(f"To give that worker more weight: {_relabel(options, question, found)}")
        say("")


def _relabel(options: Namespace, question: str, found: Mapping[str, Any]) -> str:
    """The command that fits the labels to the expert's answers."""
    words = [shlex.join(["ldlcc", "label", *options.votes, "--answers", *options.answers])]
    words += flags_given(options, *READING)
    if options.classes or options.skip_others:  # `label` takes the whole list
        words.append(flag("classes", list(found["classes"])))
    if question:
        words.append(flag("questions", [question]))
    return " ".join([*words, "-o", unused_name("taught.csv")])


def _say_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    lines = [[cell[:40] for cell in row] for row in (header, *rows[:_MOST_ROWS])]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for first, *cells in lines:
        say("  ".join([first.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))
    if len(rows) > _MOST_ROWS:
        say(f"and {len(rows) - _MOST_ROWS:,} more, which --json lists")


def add_flags(parser: ArgumentParser) -> None:
    add_answer_flags(parser, required=True)
    add = parser.add_argument
    add("-o", "--output", metavar="FINAL", required=True, help="such as final.csv or final.xlsx")
    add("--items", metavar="TABLE", help="a table with the item ids: the export, or a sheet")
    add("--show", metavar="A,B", action="append", help="its columns to add to the final file")
    add("--json", action="store_true", help="print the statement and its figures as JSON")
    add("--report", metavar="PAGE.html", help="a self-contained page for the client")
    add("--votes", metavar="VOTES", nargs="+", help="score each class and worker")
    add("--name-workers", action="store_true", help="on the page, in place of numbers")
    add_vote_flags(parser.add_argument_group("reading those votes"))
