"""Messages and progress, on standard error."""

import sys
import time
from collections.abc import Iterable
from datetime import timedelta

from ldlcc_ref.errors import with_flags
from ldlcc_ref.formats.messages import printable

SHORT_SECONDS = 5  # a shorter wait is not worth a forecast
_STEADY_STAGES = ("neighbours", "training")  # the others stop when they converge
_CLEAR_LINE = "\r\x1b[K"


def say(line: str) -> None:
    """One line. Control characters in users' text are spelled out, not obeyed."""
    start = _CLEAR_LINE if sys.stderr.isatty() else ""
    print(start + printable(with_flags(line)), file=sys.stderr, flush=True)


def say_lines(lines: Iterable[str]) -> None:
    for line in lines:
        say(line)


def say_each(kind: str, lines: Iterable[str]) -> None:
    say_lines(f"{kind}: {with_flags(line)}" for line in lines)


class ProgressLine:
    """A progress callback that keeps one line up to date, on a terminal only."""

    def __init__(self) -> None:
        self.left = 0.0  # seconds; 0 while unknown
        self._start = ("", 0, 0.0)  # the stage, its first step, and the time of that
        self._line = ""

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if stage != self._start[0] or done <= self._start[1]:
            self._start = stage, done, now
        _, first, started = self._start
        self.left = 0.0
        if stage in _STEADY_STAGES and now - started > 2:
            self.left = (now - started) * (total - done) / (done - first)

        line = f"{stage}: {done / total:.0%}" if done < total else ""
        if self.left > SHORT_SECONDS:
            line += f", about {timedelta(seconds=round(self.left))} left"
        if line != self._line and sys.stderr.isatty():
            print(_CLEAR_LINE + line, end="", file=sys.stderr, flush=True)
        self._line = line
