"""Output files that appear whole or not at all, and never in place of an input or of answers."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from ldlcc_ref.formats.output import Columns, file_parts
from ldlcc_ref.formats.table import PathLike, Table, open_table
from ldlcc_ref.formats.table.workbook import WORKBOOK_STARTS
from ldlcc_ref.messages import printable

__all__ = ["Columns", "PathLike", "check_outputs", "input_paths", "write_files", "writing"]

Content = Columns | str | bytes
IsUntouched = Callable[[Table], bool]
_OTHER_FORMATS = frozenset(
    {".xlsm", ".xls", ".ods", ".json", ".xml", ".arff", ".pdf", ".png", ".docx"}
    | {".gz", ".zip", ".bz2", ".xz", ".zst", ".tar", ".7z"}
    | {".feather", ".arrow", ".npy", ".npz", ".pkl", ".h5", ".db", ".sqlite"}
)
_BYTES_SEARCHED = 2**16
_TICKET = re.compile(rb"/row=[0-9a-f]{16}")
_SHEET_TITLE = re.compile(rb'(?im)(^|[,;|\t{]) ?"?(answer|ticket)"?([,;|:\t\r]|$)')


def input_paths(*sources: Any) -> tuple[Path, ...]:
    """The files and folders among `sources`, in a list of them, or kept as their `inputs`."""
    paths: list[Path] = []
    for source in sources:
        for member in source if isinstance(source, list | tuple) else [source]:
            if isinstance(member, str | os.PathLike):
                paths.append(Path(_on_disk(member)).absolute())
            elif isinstance(getattr(member, "inputs", None), list | tuple):
                paths.extend(input_paths(*member.inputs))
    return tuple(path for path in dict.fromkeys(paths) if os.path.exists(path))


def write_files(
    outputs: Iterable[tuple[PathLike | None, Content]],
    *,
    inputs: Iterable[PathLike | None],
    is_untouched: IsUntouched | None = None,
) -> None:
    """Write tables, text or bytes: every file is put in place, or none. None is standard output.

    A table's suffix picks JSON Lines, TSV, Parquet, a workbook or CSV. See `check_outputs`.
    """
    outputs = list(outputs)
    check_outputs([path for path, _ in outputs], inputs, _OTHER_FORMATS, is_untouched)
    with ExitStack() as stack:
        for path, content in outputs:
            if path is not None:
                _write(stack.enter_context(_replacing(path)), content, path)
        for path, content in outputs:
            if path is None:
                if sys.stdout is None or isinstance(content, bytes):
                    raise ValueError("this output cannot be printed; name a file with --output")
                with writing("standard output"):
                    sys.stdout.flush()
                    _write(getattr(sys.stdout, "buffer", sys.stdout), content, "")  # as UTF-8


def _write(file: Any, content: Content, path: PathLike) -> None:
    if isinstance(content, str | bytes):
        parts: Iterable[str | bytes] = [content]
    else:
        _check_suffix(path)
        parts = file_parts(content, Path(path).suffix.lower())
    for part in parts:
        if isinstance(part, str) and file.isatty():
            part = "\n".join(map(printable, part.split("\n")))
        if isinstance(part, str) and not isinstance(file, io.TextIOBase):
            part = part.encode(errors="backslashreplace")
        file.write(part)
    file.flush()  # so that a full disk shows before any output is put in place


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
def _replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` when the block ends without an error.

    A link is followed, a file keeps its permissions, and a device or pipe is written directly.
    """
    target = Path(os.path.realpath(path))
    with writing(path), ExitStack() as stack:
        if _is_stream(path):
            yield stack.enter_context(open(path, "ab"))
            return
        folder = stack.enter_context(TemporaryDirectory(prefix=".ldlcc-", dir=target.parent))
        temporary = Path(folder, Path(path).name)
        with open(temporary, "wb") as file:
            with suppress(OSError):  # the target is new, or its file system has no permissions
                temporary.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)


def check_outputs(
    outputs: Iterable[PathLike | None],
    inputs: Iterable[PathLike | None],
    allow: Iterable[str] = (),
    is_untouched: IsUntouched | None = None,
) -> None:
    """Refuse, before any work, an output that cannot be written or would overwrite other work.

    None stands for standard output, or for an input that was not given. `allow` lists suffixes
    that are otherwise refused, such as ".npz". An expert's sheet is replaced only if it
    `is_untouched`.
    """
    sources = [path for path in inputs if path is not None]
    earlier: list[PathLike] = []
    for path in outputs:
        if path is None:
            continue
        if Path(path).suffix.lower() not in allow:
            _check_suffix(path)
        _check_writable(path)
        if os.path.exists(path) and not os.path.isfile(path):
            continue  # a device or a pipe
        for source in sources:
            _check_apart(path, source)
        if os.path.isfile(path) and _may_hold_answers(path, is_untouched):
            raise ValueError(
                f"{path} may hold answers; write to a new file, or delete it first if it holds none"
            )
        if any(_same_file(path, other) for other in earlier):
            raise ValueError(f"{path} is given for two outputs; give each its own path")
        earlier.append(path)


def _may_hold_answers(path: PathLike, is_untouched: IsUntouched | None) -> bool:
    """Whether a file is an expert's sheet that was worked on, or could be one and is damaged."""
    with writing(path), open(path, "rb") as file:
        start = file.read(_BYTES_SEARCHED)
    text = start.replace(b"\0", b"")  # UTF-16 then reads like UTF-8
    is_packed = start.startswith((*WORKBOOK_STARTS, b"PAR1")) and b".npy" not in start[:200]
    if not is_packed and not _TICKET.search(text) and not _SHEET_TITLE.search(text):
        return False
    try:
        table = open_table(path)
    except (ValueError, ImportError):
        return True
    if table.find_all("ticket"):
        return not (is_untouched and is_untouched(table))
    return bool(table.find_all("answer") or _TICKET.search(text))


def _check_suffix(path: PathLike) -> None:
    suffix = Path(path).suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise ValueError(
            f"{path}: {suffix} files are not written; "
            "a table can be .csv, .tsv, .jsonl, .xlsx or .parquet"
        )


def _check_apart(output: PathLike, source: PathLike) -> None:
    real = _on_disk(source)
    places = [output, *Path(os.path.realpath(output)).parents]
    if os.path.exists(real) and any(_same_file(place, real) for place in places):
        relation = "inside the input folder" if os.path.isdir(real) else "also the input"
        raise ValueError(f"{output} is {relation} {source}; write the output elsewhere")


def _on_disk(source: PathLike) -> PathLike:
    """Standard input may be redirected from a file."""
    return "/dev/stdin" if os.fspath(source) == "-" else source


def _check_writable(path: PathLike) -> None:
    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    if os.fspath(path) == "-":
        fault = "that is no file's name; leave the output out to have a table printed"
    elif os.path.isdir(target) or not os.path.basename(path):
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
