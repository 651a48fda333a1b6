"""From a path to bytes: files, standard input, gzip, zip and folders."""

import gzip
import io
import lzma
import os
import sys
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePath
from typing import IO, Any

from ldlcc_ref.errors import InputError
from ldlcc_ref.formats.messages import MAX_UNPACKED, first_line, show
from ldlcc_ref.formats.tables.text import Text, decoded

PathLike = str | os.PathLike[str]
STANDARD_INPUT = "standard input"
ZIP_SIGNATURE = b"PK\x03\x04"
_GZIP_SIGNATURE = b"\x1f\x8b"
_BLOCK = 2**20
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an .xls or password-protected workbook",
    b"ARROW1": "an Arrow file",
    b"%PDF-": "a PDF document",
    b"SQLite format": "an SQLite database",
    b"BZh91AY": "packed with bzip2",
    b"\xfd7zXZ": "packed with xz",
    b"\x28\xb5\x2f\xfd": "packed with Zstandard",
    b"\x80\x04\x95": "a Python pickle",
    b"\x80\x05\x95": "a Python pickle",
}


@dataclass(frozen=True)
class Source:
    """Bytes that can be read more than once, and what messages call them."""

    name: str
    open: Callable[[], Any]
    folders: tuple[str, ...] = ()  # those that it lies in, below the path that was given

    @property
    def path(self) -> PurePath:
        path = PurePath(self.name)
        return path.with_suffix("") if path.suffix.lower() == ".gz" else path

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @cached_property
    def start(self) -> bytes:
        with self.open() as stream:
            return stream.read(100)

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    def text(self, encoding: str | None, notes: list[str]) -> Text:
        return decoded(self.name, self.read(), encoding, notes)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn whatever can go wrong with a file's bytes into an InputError that names it."""
    try:
        yield
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError) as error:
        cause = f"is damaged or cut short ({first_line(error)})"
        raise InputError(f"{name} {cause}; download or export it again") from None
    except OSError as error:
        cause = error.strerror or first_line(error)
        raise InputError(f"{name} cannot be read: {cause}; check the path and its access") from None
    except MemoryError:
        raise InputError(f"{name} does not fit in memory; keep only the columns needed") from None


@contextmanager
def parsing(name: str, kind: str) -> Iterator[None]:
    """Other libraries raise any kind of error, for a damaged file or one that is new to them."""
    try:
        yield
    except (MemoryError, InputError):
        raise
    except Exception as error:
        raise InputError(
            f"{name} cannot be read as {kind} ({first_line(error)}); "
            "export it again if it was cut short, or else save the data as plain CSV"
        ) from None


def name_of(path: PathLike) -> str:
    return STANDARD_INPUT if os.fspath(path) == "-" else os.fspath(path)


def files_at(path: PathLike) -> list[Source]:
    """The file at `path`, or the files in a folder or zip. Use `unpacked` on each one read."""
    name = name_of(path)
    with reading(name):
        source = Source(name, partial(open, path, "rb"))
        if os.fspath(path) == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise InputError(f"nothing is piped to {name}; pipe a file in, or give its path")
            source = _in_memory(Source(name, lambda: nullcontext(sys.stdin.buffer)))
        elif os.path.isdir(path):
            return _folder_files(Path(path))
        elif not os.path.isfile(path):
            source = _in_memory(source)
        return _members(source) if source.start.startswith(ZIP_SIGNATURE) else [source]


def read_lines(path: PathLike, encoding: str | None = None) -> list[tuple[int, str]]:
    """The lines of one text file that are not blank, stripped and with their numbers."""
    files = files_at(path)
    if len(files) != 1:
        raise InputError(f"{path} holds {len(files)} files; give the path of a single file")
    with reading(files[0].name):
        return list(unpacked(files[0]).text(encoding, []).filled_lines())


def unpacked(source: Source) -> Source:
    """The source without its gzip layer, if it has one."""
    if source.start.startswith(_GZIP_SIGNATURE):
        packed = _in_memory(source)
        source = Source(source.name, lambda: gzip.open(packed.open()))  # noqa: SIM115
        for _ in _limited_blocks(source):
            pass  # finds damage and excess before any memory is spent on the content
    for start, kind in _UNREADABLE.items():
        if source.start.startswith(start):
            raise InputError(f"{source.name} is {kind}, which cannot be read; save it as CSV")
    return source


def open_zip(source: Source) -> zipfile.ZipFile:
    """The archive, once its size is known to be safe: zipfile holds members to their word."""
    packed = _in_memory(source)
    with parsing(source.name, "a zip file or workbook"):
        archive = zipfile.ZipFile(packed.open())
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
        raise _too_large(source.name)
    return archive


def _folder_files(folder: Path) -> list[Source]:
    files = []
    for file in sorted(folder.rglob("*")):
        inside = file.relative_to(folder)
        if file.is_file() and not _is_hidden(inside):
            files.append(Source(str(file), partial(open, file, "rb"), inside.parent.parts))
    return files


def _members(source: Source) -> list[Source]:
    archive = open_zip(source)
    names = Counter(archive.namelist())
    if "xl/workbook.xml" in names:
        return [source]
    if "mimetype" in names or "[Content_Types].xml" in names:
        raise InputError(f"{source.name} is an office document but not .xlsx; save it as CSV")
    members = []
    for name in sorted(names):
        inside = PurePath(name)
        if name.endswith("/") or _is_hidden(inside):
            continue
        if names[name] > 1:  # the later one may add to the earlier, or replace it
            raise InputError(
                f"{source.name} holds {names[name]} files called {show(name)}; "
                "unpack it, and keep the right ones under different names"
            )
        shown = f"{source.name}/{' '.join(name.splitlines())}"
        members.append(Source(shown, partial(_member, archive, name, shown), inside.parent.parts))
    return members


def _member(archive: zipfile.ZipFile, name: str, shown: str) -> IO[bytes]:
    try:
        return archive.open(name)
    except (RuntimeError, ValueError) as error:  # a password, or an unknown compression
        raise InputError(
            f"{shown} cannot be unpacked here ({first_line(error)}); "
            "unpack the zip file yourself, and give the path of the folder"
        ) from None


def _in_memory(source: Source) -> Source:
    """For a pipe, which can be read only once, and for packed files, which then need no closing."""
    return Source(source.name, partial(io.BytesIO, b"".join(_limited_blocks(source))))


def _limited_blocks(source: Source) -> Iterator[bytes]:
    size = 0
    with source.open() as stream:
        while block := stream.read(_BLOCK):
            size += len(block)
            if size > MAX_UNPACKED:
                raise _too_large(source.name)
            yield block


def _too_large(name: str) -> InputError:
    return InputError(
        f"{name} yields more than the limit of {MAX_UNPACKED:,} unpacked bytes; "
        "if it really is that large, save it as a plain file and give its path"
    )


def _is_hidden(path: PurePath) -> bool:
    return any(part.startswith((".", "__MACOSX", "~$")) for part in path.parts)
