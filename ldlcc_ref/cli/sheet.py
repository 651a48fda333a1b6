"""ldlcc sheet."""

import os
import re
import shlex
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from itertools import count
from pathlib import Path

from ldlcc_ref.cli.flags import add_encoding_flag, add_item_flags, at_least, names_in, share
from ldlcc_ref.cli.terminal import say
from ldlcc_ref.delivery import Sheet, next_sheet
from ldlcc_ref.downstream.audit import TEACHING_SHEET
from ldlcc_ref.formats.writing import input_paths
from ldlcc_ref.messages import counted, flag

_GOAL = ("target_accuracy", "budget", "positive", "target_recall", "target_precision", "risk")
_SHOWING = ("items", "show", "item")


def sheet(options: Namespace) -> None:
    """Write what the expert should answer next, without our labels or the votes."""
    keywords = {name: getattr(options, name) for name in (*_GOAL, *_SHOWING, "seed", "encoding")}
    classes = names_in(options.classes, options.encoding)
    written = next_sheet(options.result, options.answers, classes=classes, **keywords)
    say(*(f"note: {note}" for note in written.notes), written.message)
    if written.should_teach:
        say(_teaching_advice(options))

    written = replace(written, inputs=written.inputs + input_paths(options.classes))
    kept = written.save(options.output)
    rows = counted(len(written.columns["item"]), "item")
    private = f" Keep {kept} for yourself: it holds the labels." if kept else ""
    say(f"Wrote {options.output}, with {rows} for the expert.{private}")
    say(*_next_steps(written, options))


def _teaching_advice(options: Namespace) -> str:
    advice = "With this much work left, it usually pays to teach first. In place of this sheet"
    first = unused_name(Path(options.output).with_stem("first"))
    drawing = command("sheet", options, [], *_SHOWING)
    return f"{advice}, send a small one: {drawing} --budget {TEACHING_SHEET} -o {first}"


def _next_steps(written: Sheet, options: Namespace) -> list[str]:
    delivering = f"-o {unused_name('final.csv')}"
    if not written.columns["item"]:
        return [f"Next: {command('deliver', options, options.answers)} {delivering}"]
    sheets = [*options.answers, options.output]
    opening = f"{'Without teaching' if written.should_teach else 'Next'}, once it is filled in"
    if not written.is_last:
        drawing = command("sheet", options, sheets, "budget", *_SHOWING)
        return [f"{opening}: {drawing} -o {unused_name(options.output)}"]
    steps = [f"{opening}: {command('deliver', options, sheets)} {delivering}"]
    if options.budget == TEACHING_SHEET and not options.answers:
        steps.append(f"Or, if it is to teach, {_relabel(sheets)}.")
    return steps


def _relabel(sheets: list[str]) -> str:
    flags = f"--answers {shlex.join(sheets)} -o {unused_name('taught.csv')}"
    return f"run your ldlcc label command again with `{flags}`, and audit that result"


def command(name: str, options: Namespace, sheets: list[str], *kept: str) -> str:
    """A command on the same result that can be typed, with `sheets` and the `kept` flags."""
    answers = ["--answers", *sheets] if sheets else []
    words = shlex.join(["ldlcc", name, options.result, *answers])
    return " ".join([words, *flags_given(options, "classes", "encoding", *kept)])


def flags_given(options: Namespace, *names: str) -> list[str]:
    """Those of the flags `names` that the user gave, as they can be typed again."""
    typed = []
    for name in names:
        given = getattr(options, name)
        for value in given if isinstance(given, list) else [given]:
            if value is True:
                typed.append("--" + name.replace("_", "-"))
            elif value:
                typed.append(flag(name, str(value)))
    return typed


def unused_name(path: str | Path) -> str:
    """The path, or else the first like audit_2.xlsx that no file has, quoted for the shell."""
    path = Path(path)
    stem = re.sub(r"_\d\d?$", "", path.stem)
    numbers = count(2)
    while os.path.lexists(path):
        path = path.with_stem(f"{stem}_{next(numbers)}")
    return shlex.quote(str(path))


def add_flags(parser: ArgumentParser) -> None:
    add_answer_flags(parser, required=False)
    parser.add_argument("-o", "--output", metavar="SHEET", required=True, help=".xlsx or .csv")

    add = parser.add_argument_group("the goal, which the first sheet fixes").add_argument
    add("--target-accuracy", type=share, metavar="A", help="of the final file (default: 0.95)")
    add("--budget", type=at_least(1), metavar="N", help="one sheet of N rows, and no target")
    add("--positive", metavar="CLASS", help="guarantee this class's recall and precision")
    add("--target-recall", type=share, metavar="R", help="of that class")
    add("--target-precision", type=share, metavar="P", help="of it (with neither, both are 0.9)")
    add("--risk", type=share, metavar="R", help="of a false claim (default: 0.05)")
    add("--seed", type=at_least(0), metavar="N", help="of the draw (default: 0)")

    add_item_flags(parser.add_argument_group("what the expert sees"))


def add_answer_flags(parser: ArgumentParser, required: bool) -> None:
    parser.add_argument("result", metavar="LABELS", help="a result, or any table of ids and labels")
    parser.add_argument(
        "--answers",
        metavar="SHEET",
        nargs="+",
        action="extend",
        default=[],
        required=required,
        help="all the sheets returned so far",
    )
    parser.add_argument("--classes", metavar="FILE_OR_LIST", help="adds to the result's classes")
    add_encoding_flag(parser)
