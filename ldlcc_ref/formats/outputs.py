"""Output files that appear whole or not at all, and never in place of an input."""

import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from ldlcc_ref.formats.sources import PathLike

_OTHER_FORMATS = frozenset(
    ".xlsx .xlsm .xls .ods .json .xml .gz .zip .bz2 .xz .zst .tar .7z .parquet .feather .arrow "  # noqa: SIM905
    ".npy .npz .pkl .h5 .arff .db .sqlite .pdf .png .docx".split()
)


@contextmanager
def replacing(path: PathLike) -> Iterator[TextIO]:
    """A UTF-8 text file that takes the place of `path` when the block ends without an error.

    Nest the blocks to write several outputs or none. A link is followed, a file keeps its
    permissions, and a device or pipe is written directly. The file's name has the target's suffix.
    """
    _check_writable(path)
    temporary = None
    try:
        if _is_stream(path):
            with open(path, "a", encoding="utf-8", newline="") as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        temporary = target.with_name(f".ldlcc-{secrets.token_hex(6)}{Path(path).suffix[:20]}")
        with open(temporary, "x", encoding="utf-8", newline="") as file:
            with suppress(OSError):  # the target is new, or its file system has no permissions
                temporary.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ValueError(
            f"{path} cannot be written: {error.strerror or error}; make room, or use another path"
        ) from None
    finally:
        if temporary is not None:
            with suppress(OSError):
                temporary.unlink()


def check_outputs(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None]) -> None:
    """Refuse, before any work, an output that cannot be written or would overwrite other files.

    None stands for standard output, or for an input that was not given.
    """
    sources = [path for path in inputs if path is not None]
    earlier: list[PathLike] = []
    for path in outputs:
        if path is None:
            continue
        check_suffix(path)
        _check_writable(path)
        if os.path.exists(path) and not os.path.isfile(path):
            continue  # a device or a pipe
        places = [path, *Path(os.path.realpath(path)).parents]
        for source in sources:
            real = "/dev/stdin" if os.fspath(source) == "-" else source
            if os.path.exists(real) and any(_same_file(place, real) for place in places):
                relation = "inside the input folder" if os.path.isdir(real) else "also the input"
                raise ValueError(f"{path} is {relation} {source}; write the output elsewhere")
        if any(_same_file(path, other) for other in earlier):
            raise ValueError(f"{path} is given for two outputs; give each its own path")
        earlier.append(path)


def check_suffix(path: PathLike) -> None:
    if (suffix := Path(path).suffix.lower()) in _OTHER_FORMATS:
        raise ValueError(
            f"{path}: {suffix} files are not written; a table can be .csv, .tsv or .jsonl"
        )


def _check_writable(path: PathLike) -> None:
    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    if os.path.isdir(target) or not os.path.basename(path):
        fault = "it names a folder; add a file name"
    elif os.path.exists(path) and not os.access(path, os.W_OK):
        fault = "it is read-only; change that, or use another path"
    elif _is_stream(path):
        return
    elif not os.path.isdir(folder):
        fault = f"the folder {folder} does not exist; create it first"
    elif not os.access(folder, os.W_OK | os.X_OK):
        fault = f"the folder {folder} is read-only; use another"
    elif len(os.fsencode(os.path.basename(target))) > 255:
        fault = "its name is too long; shorten it"
    else:
        return
    raise ValueError(f"{path} cannot be written: {fault}")


def _is_stream(path: PathLike) -> bool:
    """Whether renaming onto `path` would replace a device, a pipe or a redirection."""
    is_descriptor = os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    return os.path.exists(path) and (is_descriptor or not os.path.isfile(path))


def _same_file(first: PathLike, second: PathLike) -> bool:
    try:
        return os.path.samefile(first, second)
    except OSError:
        return os.path.realpath(first) == os.path.realpath(second)
