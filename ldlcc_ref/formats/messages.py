"""The stated limits, and users' text inside one-line messages."""

from collections.abc import Collection
from itertools import islice

MAX_CLASSES = 10_000
MAX_COLUMNS = 100_000
MAX_CELL = 1_000_000  # characters
MAX_LINE = 8_000_000  # bytes of UTF-8, in a table or JSON Lines
MAX_DEPTH = 100  # levels of lists and objects inside each other
MAX_COUNTED = 200_000_000  # a column of counts, summed and times the number of columns
MAX_CELLS = 250_000_000  # in Parquet, a workbook or JSON, where a tiny file can stand for many
MAX_UNPACKED = 2**30  # bytes from one gzip file, zip file, workbook or pipe


def show(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:37] + "...")


def listing(names: Collection[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(show, islice(names, most))) + rest


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_line(error: BaseException) -> str:
    """What another library has to say, cut to fit in our message."""
    return (str(error).splitlines() or [type(error).__name__])[0][:100]


def printable(text: str) -> str:
    """Text for a terminal: control characters are spelled out, not obeyed."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
