"""Users' text inside one-line messages."""

import csv
import io
import shlex
from collections.abc import Collection, Sequence
from itertools import islice


def show(text: str) -> str:
    """`text` in quotes, cut to 40 characters, with control characters spelled out."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


def listing(names: Collection[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(show, islice(names, most))) + rest


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: str) -> str:
    """Text for a terminal: control characters are spelled out, not obeyed."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def flag(name: str, value: str | Sequence[str]) -> str:
    """A flag with its value, quoted so that it works when it is typed into a shell.

    >>> print(flag("worker", ["ada", "b, c"]), flag("missing", "-1"))
    --worker 'ada,"b, c"' --missing=-1
    """
    if not isinstance(value, str):
        row = io.StringIO()  # a list is read as a row of CSV, so its names may hold commas
        csv.writer(row).writerow(value)
        value = row.getvalue().removesuffix("\r\n")
    separator = "=" if value.startswith("-") else " "  # or it would pass for another flag
    return f"--{name}{separator}{shlex.quote(value)}"
