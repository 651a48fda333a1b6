"""Output files that appear whole or not at all, and never in place of an input."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from ldlcc_ref.formats.tables.sources import PathLike

_OTHER_FORMATS = frozenset(
    ".xlsx .xlsm .xls .ods .json .xml .gz .zip .bz2 .xz .zst .tar .7z .feather .arrow "  # noqa: SIM905
    ".npy .npz .pkl .h5 .arff .db .sqlite .pdf .png .docx".split()
)


@contextmanager
def writing(name: object) -> Iterator[None]:
    """Turn a failed write into a ValueError that names the output."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ValueError(
            f"{name} cannot be written: {error.strerror or error}; make room, or use another path"
        ) from None


@contextmanager
def replacing(path: PathLike, binary: bool = False) -> Iterator[IO[Any]]:
    """A file that takes the place of `path` when the block ends without an error.

    A link is followed, a file keeps its permissions, and a device or pipe is written directly.
    """
    _check_writable(path)
    options: dict[str, Any] = {} if binary else {"encoding": "utf-8", "newline": ""}
    target = Path(os.path.realpath(path))
    with writing(path), ExitStack() as stack:
        if _is_stream(path):
            yield stack.enter_context(open(path, "ab" if binary else "a", **options))
            return
        folder = stack.enter_context(TemporaryDirectory(prefix=".ldlcc-", dir=target.parent))
        temporary = Path(folder, Path(path).name)
        with open(temporary, "wb" if binary else "w", **options) as file:
            with suppress(OSError):  # the target is new, or its file system has no permissions
                temporary.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)


def check_outputs(
    outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None], allow: Iterable[str] = ()
) -> None:
    """Refuse, before any work, an output that cannot be written or would overwrite other files.

    None stands for standard output, or for an input that was not given. `allow` lists
    suffixes that are otherwise refused, such as ".npz".
    """
    sources = [path for path in inputs if path is not None]
    earlier: list[PathLike] = []
    for path in outputs:
        if path is None:
            continue
        if Path(path).suffix.lower() not in allow:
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
            f"{path}: {suffix} files are not written; a table can be .csv, .tsv, .jsonl or .parquet"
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
