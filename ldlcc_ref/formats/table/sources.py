"""From a path to bytes, through folders, zip, gzip and pipes, and from bytes to text."""

import gzip
import io
import os
import re
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import filterfalse
from pathlib import Path, PurePath
from typing import Any, TextIO

from ldlcc_ref.formats.limits import MAX_LINE, MAX_UNPACKED
from ldlcc_ref.messages import listing

PathLike = str | os.PathLike[str]
ZIP_START = b"PK\3\4"
_HIDDEN = re.compile(r"(^|/)(\.|__MACOSX|~\$|((readme|licen[cs]e)(\.\w+)?)?$)", re.IGNORECASE)
_DATA = re.compile(r"\.([ct]sv|txt|(nd)?jsonl?|xlsx|parquet)(\.gz)?$", re.IGNORECASE)
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32")
_COMMON_ENCODINGS = (
    *(*_UNICODE, "utf-16-le", "utf-16-be", "cp1252", "cp1251", "cp1253", "cp1255", "cp1256"),
    *("cp932", "gb18030", "cp949", "big5hkscs"),
)


@dataclass(eq=False)
class File:
    name: str  # for messages
    data: bytes
    notes: list[str] = field(default_factory=list)

    @property
    def path(self) -> PurePath:
        return PurePath(os.path.abspath(re.sub(r"(?i)\.gz$", "", self.name)))

    def lines(self) -> TextIO:
        """The lines of UTF-8 text. Each ends in LF, CRLF or a bare CR, which it keeps."""
        start = 0
        while len(self.data) - start > MAX_LINE:
            last_end = max(self.data.rfind(end, start, start + MAX_LINE + 1) for end in b"\n\r")
            if last_end < 0:
                raise ValueError(
                    f"{self.name} has a line above the limit of {MAX_LINE:,} bytes; check that it "
                    "has one row on each line"
                )
            start = last_end + 1
        return io.TextIOWrapper(io.BytesIO(self.data), "utf-8", newline="")


@contextmanager
def parsing(name: str, kind: str) -> Iterator[None]:
    """Name the file in any error of a library, which may raise all kinds for a damaged one."""
    try:
        yield
    except Exception as error:
        if isinstance(error, MemoryError) or str(error).startswith(name):
            raise
        cause = str(error).partition("\n")[0][:100]
        raise ValueError(
            f"{name} cannot be read as {kind} ({cause}); "
            "export it again if it was cut short, or else save the data as plain CSV"
        ) from None


def files_at(path: PathLike) -> list[File]:
    """The file at `path`, or the data files in a folder or zip, each without its gzip layer."""
    try:
        files = _files_on_disk(os.fspath(path))
    except OSError as error:
        cause = f"{error.filename or path} cannot be read: {error.strerror}"
        raise ValueError(f"{cause}; check the path and its access") from None
    for file in files:
        if file.data.startswith(b"\x1f\x8b"):
            with parsing(file.name, "gzip"), gzip.open(io.BytesIO(file.data)) as stream:
                file.data = _read_limited(file.name, stream)
    return files


def only_file(path: PathLike) -> File:
    file, *others = files_at(path)
    if others:
        raise ValueError(f"{path} holds several files; give the path of a single file")
    return file


def _files_on_disk(name: str) -> list[File]:
    if name == "-" and sys.stdin is not None:
        return _unzipped(File("standard input", _read_limited("standard input", sys.stdin.buffer)))
    if os.path.isdir(name):
        paths = filter(Path.is_file, Path(name).rglob("*"))
        names = [path.relative_to(name).as_posix() for path in paths]
        return _members(name, names, lambda member: Path(name, member).read_bytes())
    with open(name, "rb") as stream:
        data = stream.read() if os.path.isfile(name) else _read_limited(name, stream)
    return _unzipped(File(name, data))


def _unzipped(file: File) -> list[File]:
    if not file.data.startswith(ZIP_START):
        return [file]
    with parsing(file.name, "a zip file or workbook"):
        archive = open_zip(file)
        names = archive.namelist()
        if "[Content_Types].xml" in names or "mimetype" in names:  # an office document
            return [file]
        if len(set(names)) < len(names):
            raise ValueError(f"{file.name} holds two files of one name; unpack it, and rename one")
        return _members(file.name, names, archive.read)


def _members(folder: str, names: list[str], read: Callable[[str], bytes]) -> list[File]:
    """The files that are named like data. The first has a note of the others."""
    visible = sorted(filterfalse(_HIDDEN.search, names), key=PurePath)
    files = [File(os.path.join(folder, name), read(name)) for name in filter(_DATA.search, visible)]
    if not files:
        raise ValueError(f"{folder} holds no CSV, JSON, Parquet or .xlsx file; give a file's path")
    if others := list(filterfalse(_DATA.search, visible)):
        files[0].notes.append(f"{folder}: files passed over: {listing(others)}")
    return files


def open_zip(file: File) -> zipfile.ZipFile:
    """The archive, once its size is known to be safe: zipfile holds members to their word."""
    archive = zipfile.ZipFile(io.BytesIO(file.data))
    _check_unpacked(file.name, sum(member.file_size for member in archive.infolist()))
    return archive


def _read_limited(name: str, stream: Any) -> bytes:
    data = io.BytesIO()
    while data.write(stream.read(2**20)):
        _check_unpacked(name, data.tell())
    return data.getvalue()


def _check_unpacked(name: str, size: int) -> None:
    if size > MAX_UNPACKED:
        cause = f"{name} yields more than the limit of {MAX_UNPACKED:,} unpacked bytes"
        raise ValueError(f"{cause}; save it as a plain file, and give its path")


def as_utf8(file: File, encoding: str | None) -> bytes:
    """A file's text in UTF-8. `encoding` is for files that are not plainly Unicode."""
    import chardet

    data = file.data
    if data.isascii() and b"\0" not in data:
        return data
    found = chardet.detect(
        data, max_bytes=len(data), include_encodings=_COMMON_ENCODINGS, compat_names=False
    )["encoding"]
    chosen = encoding if encoding and found not in _UNICODE else found or "utf-8"
    if chosen == "cp1252" and not encoding and not data.decode(errors="ignore").isascii():
        chosen = "utf-8"  # part of it is, so it is refused below as damaged
    try:
        data = data.decode(chosen).encode()
        fault = data.find(b"\0")
    except LookupError:
        raise ValueError(f"--encoding {chosen} is unknown; give a name such as cp1252") from None
    except UnicodeDecodeError as error:
        fault = error.start
    if fault >= 0:
        raise ValueError(
            f"{file.name}, line {len(data[: fault + 1].splitlines())} is not {chosen} text, or has "
            "a NUL byte; save it as CSV in UTF-8, or name its encoding, such as --encoding cp1252"
        )
    if not chosen.startswith("utf-8"):
        file.notes.append(f"{file.name} was read as {chosen}; if that is wrong, pass --encoding")
    return data
