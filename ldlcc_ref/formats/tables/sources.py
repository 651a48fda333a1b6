"""From a path to streams of bytes: files, standard input, gzip, zip and folders."""

import gzip
import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import IO, Any

from ldlcc_ref.formats.messages import MAX_UNPACKED, first_line

PathLike = str | os.PathLike[str]
STANDARD_INPUT = "standard input"
BLOCK = 2**20

_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an .xls or password-protected workbook",
    b"ARROW1": "an Arrow file",
    b"%PDF-": "a PDF document",
    b"SQLite format": "an SQLite database",
    b"BZh91AY": "packed with bzip2",
    b"\xfd7zXZ": "packed with xz",
    b"\x28\xb5\x2f\xfd": "packed with Zstandard",
    **dict.fromkeys([b"\x80\x04\x95", b"\x80\x05\x95"], "a Python pickle"),
}


@dataclass(frozen=True)
class Source:
    """Bytes that can be read more than once, and what messages call them."""

    name: str
    open: Callable[[], AbstractContextManager[Any]]

    @property
    def path(self) -> PurePath:
        path = PurePath(self.name)
        return path.with_suffix("") if path.suffix.lower() == ".gz" else path

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def is_blank(self) -> bool:
        with self.open() as stream:
            return not stream.read(100).strip(b"[] \t\r\n\xef\xbb\xbf")

    def starts_with(self, signature: bytes) -> bool:
        with self.open() as stream:
            return stream.read(len(signature)) == signature


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn whatever can go wrong with a file's bytes into a ValueError that names it."""
    try:
        yield
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError) as error:
        cause = f"is damaged or cut short ({first_line(error)})"
        raise ValueError(f"{name} {cause}; download or export it again") from None
    except RecursionError:
        raise ValueError(f"{name} is nested past the limit of Python; flatten it") from None
    except OSError as error:
        cause = error.strerror or first_line(error)
        raise ValueError(f"{name} cannot be read: {cause}; check the path and its access") from None
    except MemoryError:
        raise ValueError(f"{name} does not fit in memory; keep only the columns needed") from None


@contextmanager
def opened(path: PathLike) -> Iterator[list[Source]]:
    """The file at `path`, or the files in a folder or zip. Use `unpacked` on each one read."""
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"path must name a file, but it is a {type(path).__name__}")
    name = STANDARD_INPUT if os.fspath(path) == "-" else os.fspath(path)
    with reading(name), ExitStack() as stack:
        if os.fspath(path) == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise ValueError(f"nothing is piped to {name}; pipe a file in, or give its path")
            path = _spool(name, sys.stdin.buffer, stack)
        elif os.path.isdir(path):
            files = sorted(file for file in Path(path).rglob("*") if file.is_file())
            visible = (file for file in files if not _is_hidden(file.relative_to(path)))
            yield [Source(str(file), partial(open, file, "rb")) for file in visible]
            return
        elif not os.path.isfile(path):
            path = _spool(name, stack.enter_context(open(path, "rb")), stack)
        source = Source(name, partial(open, path, "rb"))
        yield _members(source, stack) if source.starts_with(b"PK\x03\x04") else [source]


@contextmanager
def opened_file(path: PathLike) -> Iterator[Source]:
    """As `opened`, where exactly one file is wanted."""
    with opened(path) as sources:
        if len(sources) != 1:
            raise ValueError(f"{path} holds {len(sources)} files; give the path of a single file")
        yield unpacked(sources[0])


def unpacked(source: Source) -> Source:
    """The source without its gzip layer, if it has one."""
    if source.starts_with(b"\x1f\x8b"):
        source = Source(source.name, partial(_gunzip, source))
        with source.open() as stream:
            for _ in _limited_blocks(source.name, stream):
                pass  # finds damage and excess before any memory is spent on the content
    if kinds := [kind for start, kind in _UNREADABLE.items() if source.starts_with(start)]:
        raise ValueError(f"{source.name} is {kinds[0]}, which cannot be read; save it as CSV")
    return source


def open_zip(source: Source, stack: ExitStack) -> zipfile.ZipFile:
    """The archive, once its size is known to be safe: zipfile holds members to their word."""
    try:
        archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(source.open())))
    except (NotImplementedError, ValueError) as error:
        raise zipfile.BadZipFile(error) from None
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
        raise _too_large(source.name)
    return archive


def _members(source: Source, stack: ExitStack) -> list[Source]:
    archive = open_zip(source, stack)
    names = sorted(archive.namelist())
    if "xl/workbook.xml" in names:
        return [source]
    if "mimetype" in names or "[Content_Types].xml" in names:
        raise ValueError(f"{source.name} is an office document but not .xlsx; save it as CSV")
    files = (name for name in names if not name.endswith("/") and not _is_hidden(PurePath(name)))
    return [
        Source(f"{source.name}/{' '.join(name.splitlines())}", partial(_member, archive, name))
        for name in files
    ]


def _member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    try:
        return archive.open(name)
    except (RuntimeError, UnicodeError) as error:  # a password, or an unknown compression
        raise zipfile.BadZipFile(error) from None


@contextmanager
def _gunzip(source: Source) -> Iterator[gzip.GzipFile]:
    with source.open() as packed, gzip.GzipFile(fileobj=packed) as stream:
        yield stream


def _spool(name: str, stream: IO[bytes], stack: ExitStack) -> Path:
    """A pipe can be read only once, so it is copied to a temporary file."""
    path = Path(stack.enter_context(TemporaryDirectory())) / "input"
    with open(path, "wb") as copy:
        copy.writelines(_limited_blocks(name, stream))
    return path


def _limited_blocks(name: str, stream: IO[bytes]) -> Iterator[bytes]:
    size = 0
    while block := stream.read(BLOCK):
        size += len(block)
        if size > MAX_UNPACKED:
            raise _too_large(name)
        yield block


def _too_large(name: str) -> ValueError:
    return ValueError(
        f"{name} yields more than the limit of {MAX_UNPACKED:,} unpacked bytes; "
        "if it really is that large, save it as a plain file and give its path"
    )


def _is_hidden(path: PurePath) -> bool:
    return any(part.startswith((".", "__MACOSX", "~$")) for part in path.parts)
