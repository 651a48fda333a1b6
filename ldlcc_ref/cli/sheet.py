"""ldlcc sheet."""

from argparse import ArgumentParser, Namespace

from ldlcc_ref.cli.flags import at_least, share
from ldlcc_ref.cli.terminal import say, say_each
from ldlcc_ref.delivery import next_sheet
from ldlcc_ref.formats import check_outputs, read_classes


def sheet(options: Namespace) -> None:
    """Write what the expert should answer next: a blind random audit, and then a review."""
    inputs = [options.result, options.items, options.classes, *options.answers]
    check_outputs([options.output], inputs, allow=[".xlsx"])
    written = next_sheet(
        options.result,
        options.answers,
        target_accuracy=options.target_accuracy,
        budget=options.budget,
        risk=options.risk,
        seed=options.seed,
        items=options.items,
        classes=options.classes and read_classes(options.classes),
    )
    written.save(options.output)
    say_each("note", written.notes)
    say(written.message)
    budget = f" and --budget {options.budget}" if options.budget else ""
    if not written.columns["item"]:
        say("Next: run ldlcc deliver with the same --answers.")
    elif written.blind:
        say(f"Next: have {options.output} filled in; run ldlcc sheet with it in --answers{budget}.")
    else:
        say(f"Next: have {options.output} filled in; run ldlcc deliver with all the sheets.")


def add_flags(parser: ArgumentParser) -> None:
    add_answer_flags(parser, required=False)
    flag = parser.add_mutually_exclusive_group().add_argument
    flag("--target-accuracy", type=share, metavar="A", help="of the final file (default: 0.95)")
    flag("--budget", type=at_least(1), metavar="N", help="answers in all, in place of a target")
    flag = parser.add_argument
    flag("--risk", type=share, metavar="R", help="of a false claim (default: 0.05)")
    flag("--seed", type=at_least(0), metavar="N", help="of the draw (default: 0)")
    flag("--items", metavar="TABLE", help="item ids with their text, URL or other columns to show")
    flag("-o", "--output", metavar="SHEET", required=True, help=".xlsx or .csv")


def add_answer_flags(parser: ArgumentParser, required: bool) -> None:
    flag = parser.add_argument
    flag("result", metavar="RESULT", help="what ldlcc label or calibrate wrote")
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
