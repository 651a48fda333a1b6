"""The commands."""

import sys
from argparse import ArgumentParser, HelpFormatter, Namespace
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import NoReturn

from ldlcc_ref.version import __version__

# Each command's module. It has `add_flags`, and a function that is named like the command.
_MODULES = {
    "demo": "demo",
    "label": "label",
    "calibrate": "label",
    "sheet": "sheet",
    "deliver": "deliver",
    "more-votes": "more_votes",
    "review": "review",
    "evaluate": "evaluate",
    "convert": "convert",
}
_WIDE = partial(HelpFormatter, max_help_position=34, width=100)  # one line for each flag


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}; see {self.prog} --help")


def parse(argv: Sequence[str] | None) -> Namespace:
    # No abbreviations: each one would break as soon as a similar flag was added.
    parser = _Parser(
        "ldlcc", description="Calibrated confidences for crowd labels.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"ldlcc {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    words = sys.argv[1:] if argv is None else list(argv)
    chosen = [name for name in _MODULES if words[:1] == [name]]  # the others need not be loaded
    for name in chosen or _MODULES:
        module = import_module(f"ldlcc_ref.cli.{_MODULES[name]}")
        command = getattr(module, name.replace("-", "_"))
        about = command.__doc__
        subparser = commands.add_parser(
            name, help=about, description=about, allow_abbrev=False, formatter_class=_WIDE
        )
        subparser.set_defaults(command=command)
        module.add_flags(subparser)
    return parser.parse_args(words)
