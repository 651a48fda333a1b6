"""From a path to bytes, through folders, zip, gzip and pipes, and from bytes to text."""

import gzip
import io
import os
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any, TextIO

from ldlcc_ref.formats.limits import MAX_LINE, MAX_UNPACKED
from ldlcc_ref.messages import listing, show

PathLike = str | os.PathLike[str]
ZIP_START = b"PK\3\4"
_DATA_FILE = re.compile(
    r"(?!readme|licen[cs]e).*\.([ct]sv|txt|(nd)?jsonl?|xlsx|parquet)(\.gz)?", re.IGNORECASE
)
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32")
_COMMON_ENCODINGS = (
    *(*_UNICODE, "utf-16-le", "utf-16-be", "cp1252", "cp1251", "cp1253", "cp1255", "cp1256"),
    *("cp932", "gb18030", "cp949", "big5hkscs"),
)
_BLOCK = 2**20  # bytes


@dataclass(eq=False)
class File:
    name: str  # for messages
    data: bytes
    folders: tuple[str, ...] = ()  # those that it lies in, below the path that was given
    notes: list[str] = field(default_factory=list)

    @property
    def path(self) -> PurePath:
        return PurePath(os.path.abspath(re.sub(r"(?i)\.gz$", "", self.name)))


@contextmanager
def parsing(name: str, kind: str) -> Iterator[None]:
    """Name the file in any error of a library, which may raise all kinds for a damaged one."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        if str(error).startswith(name):
            raise
        cause = str(error).partition("\n")[0][:100]
        raise ValueError(
            f"{name} cannot be read as {kind} ({cause}); "
            "export it again if it was cut short, or else save the data as plain CSV"
        ) from None


def files_at(path: PathLike) -> Iterator[File]:
    """The file at `path`, or the data files in a folder or zip, each without its gzip layer."""
    name = "standard input" if os.fspath(path) == "-" else os.fspath(path)
    try:
        for file in _packed_files(name, path):
            if file.data.startswith(b"\x1f\x8b"):
                with parsing(file.name, "gzip"):
                    file.data = _read_limited(file.name, gzip.open(io.BytesIO(file.data)))  # noqa: SIM115
            yield file
    except OSError as error:
        cause = f"{error.filename or name} cannot be read: {error.strerror}"
        raise ValueError(f"{cause}; check the path and its access") from None


def _packed_files(name: str, path: PathLike) -> Iterator[File]:
    if os.fspath(path) == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise ValueError(f"nothing is piped to {name}; pipe a file in, or give its path")
        file = File(name, _read_limited(name, sys.stdin.buffer))
    elif os.path.isdir(path):
        inside = [found.relative_to(path) for found in Path(path).rglob("*") if found.is_file()]
        yield from _members(name, inside, lambda member: Path(path, member).read_bytes())
        return
    else:
        with open(path, "rb") as stream:
            file = File(
                name, stream.read() if os.path.isfile(path) else _read_limited(name, stream)
            )
    if file.data.startswith(ZIP_START):
        yield from _unzipped(file)
    else:
        yield file


def _unzipped(file: File) -> list[File]:
    with parsing(file.name, "a zip file or workbook"):
        archive = open_zip(file)
        names = archive.namelist()
        if "[Content_Types].xml" in names or "mimetype" in names:  # an office document
            return [file]
        members = {PurePath(name): name for name in names if not name.endswith("/")}
        if len(set(names)) < len(names):
            raise ValueError(f"{file.name} holds two files of one name; unpack it, and rename one")
        return list(_members(file.name, list(members), lambda path: archive.read(members[path])))


def _members(name: str, paths: list[Any], read: Any) -> Iterator[File]:
    """The only file of a folder or zip, or else those that are named like data."""
    visible = [path for path in sorted(paths) if not any(map(_is_hidden, path.parts))]
    chosen = [path for path in visible if len(visible) == 1 or _DATA_FILE.fullmatch(path.name)]
    if not chosen:
        raise ValueError(f"{name} holds no CSV, JSON, Parquet or .xlsx file; check the path")
    others = [path.name for path in sorted(set(visible) - set(chosen))]
    notes = [f"{name}: files passed over: {listing(others)}"] if others else []
    for path in chosen:
        yield File(f"{name.rstrip('/')}/{path}", read(path), path.parent.parts, notes)
        notes = []


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX", "~$"))


def open_zip(file: File) -> zipfile.ZipFile:
    """The archive, once its size is known to be safe: zipfile holds members to their word."""
    archive = zipfile.ZipFile(io.BytesIO(file.data))
    _check_unpacked(file.name, sum(member.file_size for member in archive.infolist()))
    return archive


def _read_limited(name: str, stream: Any) -> bytes:
    data = io.BytesIO()
    while data.write(stream.read(_BLOCK)):
        _check_unpacked(name, data.tell())
    return data.getvalue()


def _check_unpacked(name: str, size: int) -> None:
    if size > MAX_UNPACKED:
        raise ValueError(
            f"{name} yields more than the limit of {MAX_UNPACKED:,} unpacked bytes; "
            "if it really is that large, save it as a plain file and give its path"
        )


def as_utf8(file: File, encoding: str | None) -> bytes:
    """A file's text in UTF-8. `encoding` is for files that are not plainly Unicode."""
    import chardet

    name, data = file.name, file.data
    sample = data[:1000] if data.isascii() else data  # an accent may come late
    found = chardet.detect(
        sample, max_bytes=len(sample) + 1, include_encodings=_COMMON_ENCODINGS, compat_names=False
    )["encoding"]
    chosen = encoding if encoding and found not in _UNICODE else found or "utf-8"
    if chosen == "cp1252" and not encoding and not data.decode(errors="ignore").isascii():
        chosen = "utf-8"  # part of it is, so it is refused below as damaged
    try:
        data = data if chosen == "ascii" else data.decode(chosen).encode()
    except LookupError:
        raise ValueError(f"--encoding {chosen} is unknown; give a name such as cp1252") from None
    except UnicodeError as error:
        raise ValueError(
            f"{name}, line {_line_at(data, getattr(error, 'start', 0))} is not {chosen} text; "
            "save the data as CSV in UTF-8, or name its encoding, such as --encoding cp1252"
        ) from None
    if b"\0" in data:
        raise ValueError(
            f"{name}, line {_line_at(data, data.index(0))} has a NUL byte, so the file is damaged "
            "or not text; export it again as CSV, or if it is UTF-16, pass --encoding utf-16-le"
        )
    if chosen not in ("ascii", "utf-8", "utf-8-sig"):
        word = re.search(rb"[A-Za-z]{0,10}[\x80-\xff][A-Za-z\x80-\xff]{0,20}", data)
        example = f", as in {show(word[0].decode(errors='ignore'))}" if word else ""
        file.notes.append(f"{name} was read as {chosen}{example}; if wrong, pass --encoding")
    return data


def lines_of(file: File) -> TextIO:
    """The lines of a file in UTF-8. Each ends in LF, CRLF or a bare CR, which it keeps."""
    start = 0
    while len(file.data) - start > MAX_LINE:
        last_end = max(file.data.rfind(end, start, start + MAX_LINE + 1) for end in b"\n\r")
        if last_end < 0:
            raise ValueError(
                f"{file.name}, line {_line_at(file.data, start)} is above the limit of "
                f"{MAX_LINE:,} bytes; check that the file has one row on each line"
            )
        start = last_end + 1
    return io.TextIOWrapper(io.BytesIO(file.data), "utf-8", newline="")


def _line_at(data: bytes, position: int) -> int:
    return 1 + (data.count(b"\n", 0, position) or data.count(b"\r", 0, position))
