"""Output files that appear whole or not at all, and never in place of an input."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from ldlcc_ref.errors import InputError, Option
from ldlcc_ref.formats.answered import keep_answers
from ldlcc_ref.formats.messages import printable
from ldlcc_ref.formats.table_text import Columns, parquet_bytes, text_blocks
from ldlcc_ref.formats.tables.sources import PathLike

Content = Columns | str | bytes
_OTHER_FORMATS = frozenset(
    {".xlsx", ".xlsm", ".xls", ".ods", ".json", ".xml", ".arff", ".pdf", ".png", ".docx"}
    | {".gz", ".zip", ".bz2", ".xz", ".zst", ".tar", ".7z"}
    | {".feather", ".arrow", ".npy", ".npz", ".pkl", ".h5", ".db", ".sqlite"}
)


def input_paths(*sources: Any) -> tuple[Path, ...]:
    """The files and folders among `sources`, and those that any of them keeps as its `inputs`."""
    paths: list[Path] = []
    for source in sources:
        if isinstance(source, str | os.PathLike):
            paths.append(Path(_on_disk(source)).absolute())
        elif isinstance(source, list | tuple):
            paths.extend(input_paths(*source))
        elif isinstance(getattr(source, "inputs", None), list | tuple):
            paths.extend(input_paths(*source.inputs))
    return tuple(path for path in dict.fromkeys(paths) if os.path.exists(path))


def write_files(
    outputs: Iterable[tuple[PathLike | None, Content]], *, inputs: Iterable[PathLike | None]
) -> None:
    """Write tables, text or bytes: every file is put in place, or none. None is standard output.

    No output may be one of the `inputs`, lie in one, or replace an answered sheet. A table's
    suffix picks JSON Lines, TSV, Parquet or CSV.
    """
    outputs = list(outputs)
    check_outputs([path for path, _ in outputs], inputs, allow=_OTHER_FORMATS)
    with ExitStack() as stack:
        for path, content in outputs:
            if path is not None:
                file = stack.enter_context(_replacing(path))
                _write(file, content, path)
        for path, content in outputs:
            if path is None:
                _write_standard_output(content)


def _write(file: IO[bytes], content: Content, path: PathLike) -> None:
    if isinstance(content, str | bytes):
        file.write(content.encode(errors="replace") if isinstance(content, str) else content)
    elif Path(path).suffix.lower() == ".parquet":
        file.write(parquet_bytes(content))
    else:
        check_suffix(path)
        _write_text(file, text_blocks(content, Path(path).suffix.lower()))
    file.flush()  # so that a full disk shows before any output is put in place


def _write_standard_output(content: Content) -> None:
    if sys.stdout is None:
        raise InputError("standard output is closed; name a file with ", Option("output"))
    if isinstance(content, bytes):
        raise InputError("this output is not text; name a file with ", Option("output"))
    with writing("standard output"):
        sys.stdout.flush()
        file = getattr(sys.stdout, "buffer", sys.stdout)  # UTF-8 whatever the locale
        _write_text(file, [content] if isinstance(content, str) else text_blocks(content, ".csv"))
        file.flush()


def _write_text(file: Any, blocks: Iterable[str]) -> None:
    for block in blocks:
        if file.isatty():
            block = "\n".join(map(printable, block.split("\n")))
        file.write(block if isinstance(file, io.TextIOBase) else block.encode())


@contextmanager
def writing(name: object) -> Iterator[None]:
    """Turn a failed write into an InputError that names the output."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"{name} cannot be written: {error.strerror or error}; make room, or use another path"
        ) from None


@contextmanager
def _replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` when the block ends without an error.

    A link is followed, a file keeps its permissions, and a device or pipe is written directly.
    """
    _check_writable(path)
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
        for source in sources:
            _check_apart(path, source)
        with writing(path):
            keep_answers(path)
        if any(_same_file(path, other) for other in earlier):
            raise InputError(f"{path} is given for two outputs; give each its own path")
        earlier.append(path)


def check_suffix(path: PathLike) -> None:
    suffix = Path(path).suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise InputError(
            f"{path}: {suffix} files are not written; a table can be .csv, .tsv, .jsonl or .parquet"
        )


def _check_apart(output: PathLike, source: PathLike) -> None:
    real = _on_disk(source)
    places = [output, *Path(os.path.realpath(output)).parents]
    if os.path.exists(real) and any(_same_file(place, real) for place in places):
        relation = "inside the input folder" if os.path.isdir(real) else "also the input"
        raise InputError(f"{output} is {relation} {source}; write the output elsewhere")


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
    raise InputError(f"{path} cannot be written: {fault}")


def _is_stream(path: PathLike) -> bool:
    """Whether renaming onto `path` would replace a device, a pipe or a redirection."""
    is_descriptor = os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    return os.path.exists(path) and (is_descriptor or not os.path.isfile(path))


def _same_file(first: PathLike, second: PathLike) -> bool:
    try:
        return os.path.samefile(first, second)
    except OSError:
        return os.path.realpath(first) == os.path.realpath(second)
