"""Messages and progress, on standard error."""

import sys
import time
from collections.abc import Iterable

from ldlcc_ref.errors import with_flags

SHORT_SECONDS, LONG_SECONDS = 5, 20  # the least that a terminal, and a log, is told of
_STEADY_STAGES = ("neighbours", "training")  # the others stop when they converge


def say(line: str) -> None:
    """One line. Control characters in users' text are spelled out, not obeyed."""
    printable = "".join(c if c.isprintable() else repr(c)[1:-1] for c in with_flags(line))
    print(("\r\x1b[K" if sys.stderr.isatty() else "") + printable, file=sys.stderr, flush=True)


def say_each(kind: str, lines: Iterable[str]) -> None:
    for line in lines:
        say(f"{kind}: {with_flags(line)}")


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(5, 5 * round(seconds / 5))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class ProgressLine:
    """A progress callback. A terminal gets a live line; a log gets one forecast per long stage."""

    def __init__(self) -> None:
        self.stage, self.forecast_given, self.drawn = "", False, 0.0
        self.left = 0.0  # seconds; 0 while unknown
        self.ticks: list[tuple[float, int]] = []  # the stage's first two, as (time, done)

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if stage != self.stage or done <= self.ticks[0][1]:
            self.stage, self.ticks, self.forecast_given = stage, [], False
        self.ticks = [*self.ticks, (now, done)][:2]
        started, first = self.ticks[-1]  # the step before it may have included compiling
        self.left = 0.0
        if stage in _STEADY_STAGES and now - started > 2 and done > first:
            self.left = (now - started) * (total - done) / (done - first)
        if sys.stderr.isatty():
            if done >= total or now - self.drawn > 0.1:
                rest = f", about {duration(self.left)} left" if self.left > SHORT_SECONDS else ""
                line = f"{stage}: {done / total:.0%}{rest}" if done < total else ""
                print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
                self.drawn = now
        elif self.left > LONG_SECONDS and not self.forecast_given:
            say(f"{stage}: about {duration(self.left)} left")
            self.forecast_given = True
