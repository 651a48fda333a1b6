"""Messages and progress, on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from ldlcc_ref.messages import printable
from ldlcc_ref.paper.checks import Progress, no_progress


def say(*lines: str) -> None:
    """Control characters in users' text are spelled out, not obeyed."""
    for line in lines:
        print(printable(line), file=sys.stderr, flush=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A callback that draws tqdm's bar on a terminal, if the `progress` extra is installed."""
    if not sys.stderr.isatty() or find_spec("tqdm") is None:
        yield no_progress
        return
    from tqdm import tqdm

    with tqdm(leave=False, delay=1) as bar:

        def show(stage: str, done: int, total: int) -> None:
            if stage != bar.desc or done < bar.n:
                bar.set_description_str(stage, refresh=False)
                bar.reset(total)
            bar.update(done - bar.n)

        yield show
