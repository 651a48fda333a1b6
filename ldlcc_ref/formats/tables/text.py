"""From bytes to text."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TextIO

from ldlcc_ref.formats.messages import MAX_LINE, show
from ldlcc_ref.formats.tables.sources import BLOCK, Source

_MARKED = ("utf-8-sig", "utf-16", "utf-32")  # by a byte-order mark, which outranks `encoding`
_UNMARKED = ("ascii", "utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "cp1252")


@dataclass(frozen=True)
class Text:
    """A source that is known to decode."""

    source: Source
    encoding: str
    head: str  # the first block
    n_lines: int  # up to the last that is not blank
    has_long_line: bool
    paired_quotes: bool

    @contextmanager
    def open(self, by_line: bool = True) -> Iterator[TextIO]:
        """A line ends in LF, CRLF or a bare CR."""
        if by_line and self.has_long_line:
            raise ValueError(
                f"{self.source.name} has a line above the limit of {MAX_LINE:,} characters; "
                "check that it has one row on each line"
            )
        with self.source.open() as stream:
            yield io.TextIOWrapper(stream, self.encoding, newline="")

    def filled_lines(self) -> Iterator[tuple[int, str]]:
        with self.open() as lines:
            yield from (pair for pair in enumerate(map(str.strip, lines), 1) if pair[1])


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
    head = text[:BLOCK]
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
