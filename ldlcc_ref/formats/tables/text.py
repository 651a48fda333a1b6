"""From bytes to text: finding the encoding, and checking it on the whole file."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from typing import TextIO

from ldlcc_ref.formats.messages import MAX_LINE, show
from ldlcc_ref.formats.tables.sources import BLOCK, Source

_MARKS = {  # UTF-32's marks come first, as one of them starts with UTF-16's
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
# What other code pages, and damaged UTF-8, look like when they are read as Windows-1252.
_NOT_WESTERN = re.compile(
    r"[^\x00-\x7fÀ-ÖØ-öø-ÿŒœ€£§©®°ºªµ«»¡¿‘’“”–—…\xa0]|[À-ÿ]{3}|[^\x00-\x7f]{4}|[ÂÃ][^\x00-\x7fÀ-ÿ]"
    r"|(?<!\w)[À-ÿ]{2}(?!\w)|(?<!\w)[‘’“”–—…Œ][^\s\d](?!\w)(?![’”])"
)
_ACCENTED_WORD = re.compile(r"\w{0,20}[^\x00-\x7f]\w{0,20}")


@dataclass(frozen=True)
class Text:
    """A source that is known to decode."""

    source: Source
    encoding: str
    head: str = ""  # the first block
    has_long_line: bool = False

    @contextmanager
    def open(self, errors: str = "strict") -> Iterator[TextIO]:
        with self.source.open() as stream:
            yield io.TextIOWrapper(stream, self.encoding, errors, newline="")

    def blocks(self, errors: str = "strict") -> Iterator[str]:
        with self.open(errors) as stream:
            while block := stream.read(BLOCK):
                yield block

    def lines(self) -> AbstractContextManager[TextIO]:
        """As `open`, for reading line by line. A line ends in LF, CRLF or a bare CR."""
        if self.has_long_line:
            raise ValueError(
                f"{self.source.name} has a line above the limit of {MAX_LINE:,} characters; "
                "check that it has one row on each line"
            )
        return self.open()


def filled_lines(text: Text) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, trimmed, with their numbers."""
    with text.lines() as lines:
        yield from ((number, line) for number, line in enumerate(map(str.strip, lines), 1) if line)


def decode(source: Source, encoding: str | None, notes: list[str]) -> Text:
    """A byte-order mark decides, then `encoding`, then UTF-8, then Windows-1252 if plausible."""
    evident = _evident_encoding(source, encoding)
    text = Text(source, evident or "utf-8")
    try:
        return _checked(text)
    except UnicodeError as error:
        if evident is None and "end of data" not in str(error):
            western = Text(source, "cp1252")
            if example := _western_example(western):
                notes.append(
                    f"{source.name} is not UTF-8 and was read as Windows-1252, which gives "
                    f"{show(example)}; if that is wrong, pass --encoding"
                )
                return _checked(western)
    raise ValueError(
        f"{_place_of(text, chr(0xFFFD))} is not valid {text.encoding}, so the file is damaged or "
        "in another encoding; save it as UTF-8, or pass --encoding (cp1252, cp1251, gbk, ...)"
    )


def _evident_encoding(source: Source, encoding: str | None) -> str | None:
    if encoding is not None:
        try:
            "".encode(encoding)
            b"abcd".decode(encoding, "replace")
        except (LookupError, ValueError, TypeError):
            raise ValueError(
                f"{source.name}: the encoding {encoding!r} is unknown; "
                "give --encoding a name such as utf-8, cp1252 or shift_jis"
            ) from None
    with source.open() as stream:
        start = stream.read(4)
    for mark, name in _MARKS.items():
        if start.startswith(mark):
            return name
    unmarked: dict[tuple[int, ...], str] = {(1, 3): "utf-16-le", (0, 2): "utf-16-be"}
    by_zeros = unmarked.get(tuple(i for i, byte in enumerate(start) if byte == 0))
    return by_zeros or encoding


def _checked(text: Text) -> Text:
    head, longest, unbroken = "", 0, 0
    for block in text.blocks():
        if "\0" in block:
            raise ValueError(
                f"{_place_of(text, chr(0))} has a NUL byte, so the file is damaged or not text; "
                "export it again as CSV or JSON"
            )
        head = head or block
        ends = [end for end in (block.find("\n"), block.find("\r")) if end >= 0]
        unbroken += min(ends, default=len(block))
        longest = max(longest, unbroken)
        if ends:
            unbroken = len(block) - 1 - max(block.rfind("\n"), block.rfind("\r"))
    if not head.strip():
        raise ValueError(f"{text.source.name} is empty; export it again")
    return replace(text, head=head, has_long_line=longest > MAX_LINE)


def _western_example(text: Text) -> str | None:
    """A word with an accent, provided that all of the text looks Western European."""
    example = None
    for block in text.blocks("replace"):
        if not block.isascii():
            if _NOT_WESTERN.search(block):
                return None
            example = example or _ACCENTED_WORD.search(block)
    return example[0] if example else None


def _place_of(text: Text, character: str) -> str:
    line = 1
    try:
        for block in text.blocks("replace"):
            before, found, _ = block.partition(character)
            line += before.count("\n") or before.count("\r")
            if found:
                break
    except UnicodeError:  # UTF-16 or UTF-32 was named, and the mark is absent
        pass
    return f"{text.source.name}, line {line}"
