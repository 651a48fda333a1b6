"""The commands."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import NoReturn

from ldlcc_ref import __version__
from ldlcc_ref.cli import convert, deliver, demo, evaluate, label, more_votes, review, sheet
from ldlcc_ref.errors import InputError

_COMMANDS = (
    ("demo", demo.demo, demo.add_flags),
    ("label", label.label, label.add_flags),
    ("calibrate", label.calibrate, label.add_flags),
    ("sheet", sheet.sheet, sheet.add_flags),
    ("deliver", deliver.deliver, deliver.add_flags),
    ("more-votes", more_votes.more_votes, more_votes.add_flags),
    ("review", review.review, review.add_flags),
    ("evaluate", evaluate.evaluate, evaluate.add_flags),
    ("convert", convert.convert, convert.add_flags),
)


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


def parse(argv: Sequence[str] | None) -> Namespace:
    # No abbreviations: each one would break as soon as a similar flag was added.
    parser = _Parser(
        "ldlcc", description="Calibrated confidences for crowd labels.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"ldlcc {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, command, add_flags in _COMMANDS:
        about = command.__doc__
        subparser = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        subparser.set_defaults(command=command)
        add_flags(subparser)
    return parser.parse_args(argv)
