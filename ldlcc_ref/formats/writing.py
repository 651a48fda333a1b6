"""Output files that appear whole or not at all, and never in place of an input or of answers."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import product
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
_OTHER_FORMATS = (".xls", ".ods", ".json", ".arff", ".gz", ".zip", ".feather", ".npy", ".npz")
_TICKET = re.compile(rb"/row=[0-9a-f]{16}")
_SHEET_TITLE = re.compile(rb'(?im)(^|[,;|\t{]) ?"?(answer|ticket)"?([,;|:\t\r]|$)')


def input_paths(*sources: Any) -> tuple[Path, ...]:
    """The files and folders among `sources`, in a list of them, or kept as their `inputs`."""
    paths: list[Path] = []
    for source in sources:
        for member in source if isinstance(source, list | tuple) else [source]:
            if isinstance(member, str | os.PathLike):
                paths.append(Path("/dev/stdin" if member == "-" else member).absolute())
            elif isinstance(getattr(member, "inputs", None), list | tuple):
                paths.extend(input_paths(*member.inputs))
    return tuple(path for path in dict.fromkeys(paths) if os.path.exists(path))


def write_files(
    outputs: Iterable[tuple[PathLike | None, Content]],
    *,
    inputs: Iterable[PathLike | None],
    is_untouched: IsUntouched | None = None,
) -> None:
    """Write tables, text or bytes: every file is put in place, or none. None is standard output."""
    outputs = list(outputs)
    texts = [path for path, content in outputs if path and isinstance(content, str | bytes)]
    allow = [Path(path).suffix.lower() for path in texts]
    check_outputs([path for path, _ in outputs], inputs, allow, is_untouched)
    with ExitStack() as stack:
        for path, content in sorted(outputs, key=lambda output: output[0] is None):
            if path is not None:
                _write(stack.enter_context(_replacing(path)), content, Path(path).suffix.lower())
            elif sys.stdout is None or isinstance(content, bytes):
                raise ValueError("this output cannot be printed; name a file with --output")
            else:
                with writing("standard output"):
                    sys.stdout.flush()
                    _write(getattr(sys.stdout, "buffer", sys.stdout), content, "")  # as UTF-8


def _write(file: Any, content: Content, suffix: str) -> None:
    for part in [content] if isinstance(content, str | bytes) else file_parts(content, suffix):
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
        cause = error.strerror or error
        raise ValueError(
            f"{name} cannot be written: {cause}; mend that, or use another path"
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
            os.fsync(file.fileno())
        temporary.replace(target)


def check_outputs(
    outputs: Iterable[PathLike | None],
    inputs: Iterable[PathLike | None],
    allow: Iterable[str] = (),
    is_untouched: IsUntouched | None = None,
) -> None:
    """Refuse, before any work, an output that cannot be written or would overwrite other work.

    None is standard output, or an input that was not given. `allow` lists suffixes that are no
    table's, such as ".npz". An expert's sheet is replaced only if it `is_untouched`.
    """
    sources = input_paths(*inputs)
    earlier: list[Path] = []
    for path in outputs:
        if path is None or (_is_stream(path) and not os.path.isfile(path)):
            continue
        _check_writable(path, allow)
        target = Path(os.path.realpath(path))
        for place, source in product(filter(Path.exists, [target, *target.parents]), sources):
            if place.samefile(source):
                relation = "inside the input folder" if source.is_dir() else "also the input"
                raise ValueError(f"{path} is {relation} {source}; write the output elsewhere")
        if target.exists() and _may_hold_answers(target, is_untouched):
            raise ValueError(f"{path} may hold answers; write to a new file, or delete it if not")
        if target in earlier:
            raise ValueError(f"{path} is given for two outputs; give each its own path")
        earlier.append(target)


def _check_writable(path: PathLike, allow: Iterable[str]) -> None:
    if Path(path).suffix.lower() in set(_OTHER_FORMATS).difference(allow):
        raise ValueError(f"{path}: such files are not written; use .csv, .jsonl, .xlsx or .parquet")
    if os.path.basename(path) in ("", "-"):
        raise ValueError(f"{path} is no file's name; give one, or none to have a table printed")
    folder = Path(os.path.realpath(path)).parent
    if not os.path.exists(folder):
        raise ValueError(f"{path} cannot be written: {folder} does not exist; create it first")
    with writing(path):  # the system names any other cause
        TemporaryDirectory(prefix=".ldlcc-", dir=folder).cleanup()
        with suppress(FileNotFoundError):
            open(path, "r+b").close()


def _may_hold_answers(path: Path, is_untouched: IsUntouched | None) -> bool:
    """Whether a file is an expert's sheet that was worked on, or could be one and is damaged."""
    with open(path, "rb") as file:
        start = file.read(2**16)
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


def _is_stream(path: PathLike) -> bool:
    """Whether renaming onto `path` would replace a device, a pipe or a redirection."""
    is_descriptor = os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    is_file_or_folder = os.path.isfile(path) or os.path.isdir(path)
    return os.path.exists(path) and (is_descriptor or not is_file_or_folder)
