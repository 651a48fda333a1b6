"""From a path to bytes and text: files, standard input, gzip, zip and folders."""

import gzip
import io
import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePath
from typing import IO, Any, TextIO

from ldlcc_ref.formats.messages import MAX_LINE, MAX_UNPACKED, first_line, show

PathLike = str | os.PathLike[str]
STANDARD_INPUT = "standard input"
ZIP_SIGNATURE = b"PK\x03\x04"
_BLOCK = 2**20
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
_MARKED = ("utf-8-sig", "utf-16", "utf-32")  # by a byte-order mark, which outranks `encoding`
_UNMARKED = ("ascii", "utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "cp1252")


@dataclass(frozen=True)
class Source:
    """Bytes that can be read more than once, and what messages call them."""

    name: str
    open: Callable[[], Any]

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


@dataclass(frozen=True)
class Text:
    """A source that is known to decode."""

    source: Source
    encoding: str
    head: str  # the first block
    n_lines: int  # up to the last that is not blank
    has_long_line: bool
    paired_quotes: bool

    def open(self, by_line: bool = True) -> TextIO:
        """A line ends in LF, CRLF or a bare CR."""
        if by_line and self.has_long_line:
            raise ValueError(
                f"{self.source.name} has a line above the limit of {MAX_LINE:,} characters; "
                "check that it has one row on each line"
            )
        return io.TextIOWrapper(self.source.open(), self.encoding, newline="")

    def filled_lines(self) -> Iterator[tuple[int, str]]:
        with self.open() as lines:
            yield from (pair for pair in enumerate(map(str.strip, lines), 1) if pair[1])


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
def parsing() -> Iterator[None]:
    """For `reading` to report: other libraries let any kind of error out of a damaged file."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        raise EOFError(error) from None


@contextmanager
def opened(path: PathLike) -> Iterator[list[Source]]:
    """The file at `path`, or the files in a folder or zip. Use `unpacked` on each one read."""
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"path must name a file, but it is a {type(path).__name__}")
    name = STANDARD_INPUT if os.fspath(path) == "-" else os.fspath(path)
    with reading(name):
        source = Source(name, partial(open, path, "rb"))
        if os.fspath(path) == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise ValueError(f"nothing is piped to {name}; pipe a file in, or give its path")
            source = _in_memory(Source(name, lambda: nullcontext(sys.stdin.buffer)))
        elif os.path.isdir(path):
            files = sorted(file for file in Path(path).rglob("*") if file.is_file())
            visible = (file for file in files if not _is_hidden(file.relative_to(path)))
            yield [Source(str(file), partial(open, file, "rb")) for file in visible]
            return
        elif not os.path.isfile(path):
            source = _in_memory(source)
        yield _members(source) if source.start.startswith(ZIP_SIGNATURE) else [source]


@contextmanager
def opened_file(path: PathLike) -> Iterator[Source]:
    """As `opened`, where exactly one file is wanted."""
    with opened(path) as sources:
        if len(sources) != 1:
            raise ValueError(f"{path} holds {len(sources)} files; give the path of a single file")
        yield unpacked(sources[0])


def unpacked(source: Source) -> Source:
    """The source without its gzip layer, if it has one."""
    if source.start.startswith(b"\x1f\x8b"):
        packed = _in_memory(source)
        source = Source(source.name, lambda: gzip.open(packed.open()))  # noqa: SIM115
        for _ in _limited_blocks(source):
            pass  # finds damage and excess before any memory is spent on the content
    if kinds := [kind for start, kind in _UNREADABLE.items() if source.start.startswith(start)]:
        raise ValueError(f"{source.name} is {kinds[0]}, which cannot be read; save it as CSV")
    return source


def decode(source: Source, encoding: str | None, notes: list[str]) -> Text:
    import chardet

    with source.open() as stream:
        data, name, known = stream.read(), source.name, _MARKED + _UNMARKED
    size = 1 + len(data)
    found = chardet.detect(data, max_bytes=size, include_encodings=known, compat_names=False)
    chosen = (None if found["encoding"] in _MARKED else encoding) or found["encoding"] or "utf-8"
    try:
        text = data.decode(chosen)
    except LookupError:
        remedy = "give --encoding a name such as utf-8, cp1252 or shift_jis"
        raise ValueError(f"{name}: the encoding {encoding!r} is unknown; {remedy}") from None
    except UnicodeError as error:
        line = 1 + data.count(b"\n", 0, getattr(error, "start", 0))
        raise ValueError(
            f"{name}, line {line} is not valid {chosen}, so the file is damaged or in another "
            "encoding; save it as UTF-8, or pass --encoding (cp1252, cp1251, gbk, ...)"
        ) from None
    del data
    head = text[:_BLOCK]
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    if "\0" in text:
        line = 1 + text.count("\n", 0, text.index("\0"))
        raise ValueError(
            f"{name}, line {line} has a NUL byte, so the file is damaged or not text; "
            "export it again, or pass --encoding utf-16-le if it is that"
        )
    if not text or text.isspace():
        raise ValueError(f"{name} is empty; export it again")
    if chosen == "cp1252" and encoding is None:
        words = (w for line in text.split("\n") if not line.isascii() for w in line.split(","))
        notes.append(
            f"{name} is not UTF-8 and was read as Windows-1252, which gives "
            f"{show(next((w for w in words if not w.isascii()), ''))}; if not, pass --encoding"
        )
    start = 0
    while (end := text.rfind("\n", start, start + MAX_LINE + 1)) >= 0:
        start = end + 1
    is_long, is_paired = len(text) - start > MAX_LINE, '"' not in text or text.count('"') % 2 == 0
    n_lines = 1 + text.count("\n", 0, max(len(text) - 999, 0) + len(text[-999:].rstrip()))
    return Text(source, chosen, head, n_lines, is_long, is_paired)


def open_zip(source: Source) -> zipfile.ZipFile:
    """The archive, once its size is known to be safe: zipfile holds members to their word."""
    packed = _in_memory(source)
    with parsing():
        archive = zipfile.ZipFile(packed.open())
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
        raise _too_large(source.name)
    return archive


def _members(source: Source) -> list[Source]:
    archive = open_zip(source)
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
    with parsing():  # a password, or an unknown compression
        return archive.open(name)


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


def _too_large(name: str) -> ValueError:
    return ValueError(
        f"{name} yields more than the limit of {MAX_UNPACKED:,} unpacked bytes; "
        "if it really is that large, save it as a plain file and give its path"
    )


def _is_hidden(path: PurePath) -> bool:
    return any(part.startswith((".", "__MACOSX", "~$")) for part in path.parts)
