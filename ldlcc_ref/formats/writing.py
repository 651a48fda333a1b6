"""Output files that appear whole or not at all, and never in place of an input."""

import csv
import io
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from ldlcc_ref.extras import import_extra
from ldlcc_ref.formats.messages import printable
from ldlcc_ref.formats.guards import FORMULA_STARTS, NOT_TEXT, guard
from ldlcc_ref.formats.tables.sources import PathLike

Columns = Mapping[str, Sequence[Any] | NDArray[Any]]
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]')  # any separator that a spreadsheet might split on
_NEEDS_CARE = re.compile(rf"""[\s"',;|\0\ud800-\udfff{re.escape("".join(FORMULA_STARTS))}]""")
_OTHER_FORMATS = frozenset(
    ".xlsx .xlsm .xls .ods .json .xml .gz .zip .bz2 .xz .zst .tar .7z .feather .arrow "  # noqa: SIM905
    ".npy .npz .pkl .h5 .arff .db .sqlite .pdf .png .docx".split()
)


def write_table(path: PathLike | IO[Any] | None, columns: Columns) -> None:
    """Write columns of equal length to a path, to a file from `replacing`, or to standard output.

    The suffix picks JSON Lines, TSV, Parquet or CSV. Floats read back exactly, and None and NaN
    are an empty cell or null. In CSV and TSV, text that could be run as a formula gets a leading
    apostrophe, which this package's readers remove.
    """
    lengths = {name: len(cells) for name, cells in columns.items()}
    if len(set(lengths.values())) != 1:
        raise ValueError(f"columns must be one or more, of equal length, not {lengths}")
    if isinstance(path, str | os.PathLike):
        check_suffix(path)
        write_files([(path, columns)])
        return
    file = sys.stdout if path is None else path
    if file is None:
        raise ValueError("standard output is closed; name a file with -o")
    suffix = "" if path is None else Path(str(getattr(file, "name", ""))).suffix.lower()
    with writing("standard output") if path is None else ExitStack():
        file.flush()
        raw: Any = getattr(file, "buffer", file)  # UTF-8 whatever the locale
        if suffix == ".parquet":
            arrow = import_extra("pyarrow", "parquet", "writing Parquet")
            table = arrow.table({name: _plain(cells) for name, cells in columns.items()})
            import_extra("pyarrow.parquet", "parquet", "").write_table(table, raw)
        else:
            for block in _blocks(columns, suffix):
                if file.isatty():
                    block = "\n".join(map(printable, block.split("\n")))
                raw.write(block if isinstance(raw, io.TextIOBase) else block.encode())
        raw.flush()


def input_paths(*sources: Any) -> tuple[Path, ...]:
    """The files and folders among `sources`, and those that any of them keeps as its `inputs`."""
    paths: list[Path] = []
    for source in sources:
        if isinstance(source, str | os.PathLike):
            paths.append(Path("/dev/stdin" if os.fspath(source) == "-" else source).absolute())
        elif isinstance(source, list | tuple):
            paths.extend(input_paths(*source))
        elif isinstance(getattr(source, "inputs", None), list | tuple):
            paths.extend(input_paths(*source.inputs))
    return tuple(path for path in dict.fromkeys(paths) if os.path.exists(path))


def write_files(
    outputs: Iterable[tuple[PathLike | None, Columns | str | bytes]],
    *,
    inputs: Iterable[PathLike | None] = (),
) -> None:
    """Write tables, text or bytes: every file is put in place, or none. None is standard output."""
    outputs = list(outputs)
    check_outputs([path for path, _ in outputs], inputs, allow=_OTHER_FORMATS)
    for path, content in outputs:
        if path is not None and not isinstance(content, str | bytes):
            check_suffix(path)
    with ExitStack() as stack:
        for path, content in sorted(outputs, key=lambda output: output[0] is None):
            file = None if path is None else stack.enter_context(replacing(path))
            if not isinstance(content, str | bytes):
                write_table(file, content)
            elif file is not None:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()  # so that a full disk shows before any output is put in place


def _blocks(columns: Columns, suffix: str) -> Iterator[str]:
    as_json, separator = suffix in (".jsonl", ".ndjson"), "\t" if suffix == ".tsv" else ","
    if not as_json:
        yield _csv([[name] for name in columns], separator)
    step = 1 + 100_000 // len(columns)
    for start in range(0, len(next(iter(columns.values()))), step):
        cells = [_plain(column[start : start + step]) for column in columns.values()]
        if as_json:
            dumps = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str).encode
            rows = zip(*cells, strict=True)
            yield "".join(dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows)
        else:
            yield _csv(cells, separator)


def _plain(column: Any) -> list[Any]:
    """Python's own values, with None for NaN."""
    values = column.tolist() if hasattr(column, "tolist") else column
    if isinstance(column, np.ndarray) and column.dtype != object and (column == column).all():
        return values
    if not (kinds := set(map(type, values))) <= {str, int, float, type(None)}:
        values = [value.item() if isinstance(value, np.generic) else value for value in values]
    return list(values) if kinds <= {str, int} else [v if v == v else None for v in values]


def _csv(columns: list[list[Any]], separator: str) -> str:
    return "\n".join(map(separator.join, zip(*map(_cells, columns), strict=True))) + "\n"


def _cells(values: list[Any]) -> Iterable[str]:
    """For speed, csv.writer sees only the distinct texts that need quotes."""
    if (kinds := set(map(type, values))) <= {int, float, type(None)}:
        return ["" if value is None else f"{value!r}" for value in values]
    if kinds == {str} and not _NEEDS_CARE.search("".join(values)):
        return values
    texts = ["" if value is None else str(value) for value in values]
    cell_of = {text: guard(text) for text in set(texts)}
    if NOT_TEXT.search("".join(cell_of)):
        raise ValueError("columns holds a character that CSV cannot store; remove it")
    for value in filter(_NEEDS_QUOTES.search, cell_of):
        buffer = io.StringIO()
        csv.writer(buffer, quoting=csv.QUOTE_ALL, lineterminator="").writerow([cell_of[value]])
        cell_of[value] = buffer.getvalue()
    return map(cell_of.__getitem__, texts)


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
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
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
