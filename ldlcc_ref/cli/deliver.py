"""ldlcc deliver."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from ldlcc_ref import delivery
from ldlcc_ref.cli.sheet import add_answer_flags
from ldlcc_ref.cli.terminal import say, say_each
from ldlcc_ref.delivery.answers import keep_answers
from ldlcc_ref.formats import check_outputs, read_classes, write_files
from ldlcc_ref.report.certificate import render_certificate


def deliver(options: Namespace) -> int:
    """Merge the expert's answers into the final labels, and state what is guaranteed of them."""
    paths = [options.output, *filter(None, [options.report])]
    check_outputs(paths, [options.result, options.classes, *options.answers])
    for path in paths:
        keep_answers(path, {})
    classes = options.classes and read_classes(options.classes)
    final = delivery.deliver(options.result, options.answers, classes=classes)
    outputs: list[tuple[str, Any]] = [(options.output, final.columns)]
    if options.report:
        outputs.append((options.report, render_certificate(final, Path(options.output).name)))
    write_files(outputs)
    say_each("note", final.notes)
    print(json.dumps(final.figures, indent=2) if options.json else final.statement, flush=True)
    if not final.shown:
        say(f"{final.next_step} To list them, run ldlcc sheet with the same --answers.")
    return 0 if final.shown else 1


def add_flags(parser: ArgumentParser) -> None:
    add_answer_flags(parser, required=True)
    flag = parser.add_argument
    flag("-o", "--output", metavar="FINAL", required=True, help="the labels, such as final.csv")
    flag("--json", action="store_true", help="print the statement and its figures as JSON")
    flag("--report", metavar="PAGE.html", help="a self-contained page for the client")
