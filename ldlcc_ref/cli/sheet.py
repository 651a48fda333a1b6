"""ldlcc sheet."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from ldlcc_ref.cli.flags import add_encoding_flag, at_least, share
from ldlcc_ref.cli.terminal import say, say_each
from ldlcc_ref.delivery import Sheet, next_sheet
from ldlcc_ref.formats.class_lists import read_classes
from ldlcc_ref.formats.writing import input_paths


def sheet(options: Namespace) -> None:
    """Write what the expert should answer next: a blind random audit, and then a review."""
    written = next_sheet(
        options.result,
        options.answers,
        target_accuracy=options.target_accuracy,
        budget=options.budget,
        positive=options.positive,
        target_recall=options.target_recall,
        target_precision=options.target_precision,
        risk=options.risk,
        seed=options.seed,
        items=options.items,
        item=options.item,
        show=options.show,
        classes=classes_of(options),
        encoding=options.encoding,
    )
    replace(written, inputs=written.inputs + input_paths(options.classes)).save(options.output)
    say_each("note", written.notes)
    say(written.message)
    say(f"Next: {_next_step(written, options)}.")


def classes_of(options: Namespace) -> list[str] | None:
    if options.classes is None:
        return None
    return list(read_classes(options.classes, encoding=options.encoding))


def _next_step(written: Sheet, options: Namespace) -> str:
    if not written.columns["item"]:
        return "run ldlcc deliver with all the sheets in --answers"
    if written.is_last:
        return (
            f"have {options.output} filled in; run ldlcc deliver with all the sheets in --answers"
        )
    return f"have {options.output} filled in; run ldlcc sheet with all the sheets in --answers"


def add_flags(parser: ArgumentParser) -> None:
    add_answer_flags(parser, required=False)
    parser.add_argument("-o", "--output", metavar="SHEET", required=True, help=".xlsx or .csv")

    flag = parser.add_argument_group("the goal, which the first sheet fixes").add_argument
    flag("--target-accuracy", type=share, metavar="A", help="of the final file (default: 0.95)")
    flag("--budget", type=at_least(1), metavar="N", help="one sheet of N rows, and no target")
    flag("--positive", metavar="CLASS", help="guarantee this class's recall and precision")
    flag("--target-recall", type=share, metavar="R", help="of that class")
    flag("--target-precision", type=share, metavar="P", help="of it (with neither, both are 0.9)")
    flag("--risk", type=share, metavar="R", help="of a false claim (default: 0.05)")
    flag("--seed", type=at_least(0), metavar="N", help="of the draw (default: 0)")

    flag = parser.add_argument_group("what the expert sees").add_argument
    flag("--items", metavar="TABLE", help="item ids with their text, URL or other columns")
    flag("--show", metavar="A,B", action="append", help="the columns of that table to show")
    flag("--item", metavar="COLUMN", help="its column of ids, if that is in doubt")


def add_answer_flags(parser: ArgumentParser, required: bool) -> None:
    flag = parser.add_argument
    flag("result", metavar="LABELS", help="a result, or any table of ids and labels")
    flag(
        "--answers",
        metavar="SHEET",
        nargs="+",
        action="extend",
        default=[],
        required=required,
        help="all the sheets returned so far",
    )
    flag("--classes", metavar="FILE_OR_LIST", help="adds classes that the result does not name")
    add_encoding_flag(parser)
