"""The `ldlcc` command: arguments and messages."""

import os
import sys
from collections.abc import Sequence
from typing import NoReturn

_BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def run() -> NoReturn:
    """The entry point. It owns its process, and gives the cores to `--threads`, not the BLAS."""
    for variable in _BLAS_THREADS:
        os.environ.setdefault(variable, "1")
    try:
        sys.exit(main())
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. Returns its exit status: 2 for bad input or usage, 130 after Ctrl-C."""
    try:
        return _run_command(argv)
    except KeyboardInterrupt:
        print("ldlcc: interrupted", file=sys.stderr, flush=True)
        return 130


def _run_command(argv: Sequence[str] | None) -> int:
    # These load NumPy, which must wait until `run` has set the BLAS's threads.
    from ldlcc_ref.cli.arguments import parse
    from ldlcc_ref.cli.terminal import say

    try:
        options = parse(argv)
        if sys.stdout is None and getattr(options, "output", None) is None:
            raise ValueError("standard output is closed, so there is nowhere to write")
        return options.command(options) or 0
    except MemoryError:
        say("ldlcc: error: out of memory; split the job, or use fewer features or classes")
        return 2
    except BrokenPipeError:
        raise
    except (ValueError, ImportError, OSError) as error:
        say(*f"ldlcc: error: {error}".split("\n"))
        return 2
