"""Columns of times, and the orders in which their text can be read."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.names import NUMBER

# From the name that best says when an answer was last given, to that which says it least.
_CLOCK_NAMES = (
    ".*(updated|modified|edited)(at|on|time|date)?",
    ".*(submit|submitted|submission|completed|completion|finished|answered)(at|on|time|date)",
    ".*submitted|end(time|date)",
    ".*created(at|on)?|date|datetime|.*timestamp|ts",
    "time",
    ".*start(ed)?(at|time|date)?",
)
_DATE = re.compile(
    r"[0-9]{1,4}([-/.])[0-9]{1,2}\1[0-9]{1,4}([ T,].*)?|.{6,20}[0-9]:[0-9]{2}(:[0-9]{2})?\b.{0,20}"
)
_TWELVE_HOURS = re.compile(
    r"\b([0-9]{1,2})((?::[0-9]{2}){0,2}(?:\.[0-9]+)?)\s*([ap])\.?m\b\.?", re.I
)
_UNIX_OR_SPREADSHEET = re.compile(r"([0-9]{10,19}|[45][0-9]{4})(\.[0-9]+)?")
_DAYS = (
    *("%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", "%b %d %Y", "%B %d %Y"),
    *("%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%d %b %Y", "%d %B %Y", "%d.%m.%Y", "%d.%m.%y"),
    *("%Y/%m/%d", "%Y-%m-%d", ""),  # the last is a time of day alone
)
_HOURS = ("%H:%M:%S", "%H:%M", "", "%H:%M:%S.%f")


def clock_columns(table: Table) -> list[int]:
    """The columns that may say when a vote was given, the best first. Any of dates is one."""
    found = []
    for name in _CLOCK_NAMES:
        columns = [i for i in table.matching(name) if table.header[i].count(".") < 2]
        found += sorted(columns, key=lambda index: index not in (table.inner or ()))
    for row in table.head[:5]:
        found += [index for index, cell in enumerate(row) if _DATE.fullmatch(cell)]
    return list(dict.fromkeys(found))


def are_durations(texts: Sequence[str]) -> bool:
    """Numbers that are neither Unix's nor a spreadsheet's times."""
    return all(map(NUMBER.fullmatch, texts)) and not all(map(_UNIX_OR_SPREADSHEET.fullmatch, texts))


def readings(texts: Sequence[str]) -> list[list[float]]:
    """The seconds of each text, for every way in which all of them can be read."""
    from email.utils import parsedate_to_datetime

    if all(map(NUMBER.fullmatch, texts)):
        return [[float(text) for text in texts]]
    texts = [_TWELVE_HOURS.sub(_in_24_hours, text) for text in texts]
    found = []
    for read in (_iso, parsedate_to_datetime, *map(_reader, _DAYS)):
        try:
            times = [read(text) for text in texts]
            found.append([time.replace(tzinfo=time.tzinfo or UTC).timestamp() for time in times])
        except (ValueError, OverflowError, TypeError, IndexError):
            continue
    return found


def _in_24_hours(match: re.Match[str]) -> str:
    hour = int(match[1]) % 12 + (12 if match[3].lower() == "p" else 0)
    return f"{hour:02}{match[2] or ':00'}"


def _iso(text: str) -> datetime:
    return datetime.fromisoformat(text.removesuffix(" UTC"))


def _reader(day: str) -> Callable[[str], datetime]:
    def read(text: str) -> datetime:
        # Google Forms adds the owner's zone, which is the same on every row.
        text = re.sub(r" (GMT[-+:0-9]*|[A-Z]{3,4})$", "", text.replace(",", ""))
        for hour in _HOURS:
            try:
                return datetime.strptime(text, f"{day} {hour}".strip())
            except ValueError:
                continue
        raise ValueError(text)

    return read
