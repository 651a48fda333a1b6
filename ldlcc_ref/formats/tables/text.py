"""From bytes to text, in the encoding that chardet finds or that the caller names."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TextIO

from ldlcc_ref.errors import InputError, Message, Option
from ldlcc_ref.formats.messages import MAX_LINE, show

# What these files are is beyond doubt, and a command's one `encoding` may be meant for another.
_CERTAIN = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32")
_LIKELY = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "cp1252")
# These are named in a refusal and never assumed: on a short file, chardet may mistake them.
_OTHERS = (
    *("cp1251", "cp1253", "cp1255", "cp1256"),
    *("cp932", "shift_jis_2004", "gb18030", "cp949", "big5hkscs"),
)
_HEAD = 2**20
_ASCII_SAMPLE = 2**16


@dataclass(frozen=True, eq=False)
class Text:
    name: str
    data: bytes  # sound UTF-8, whatever the file's encoding was

    @cached_property
    def head(self) -> str:
        return self.data[:_HEAD].decode(errors="ignore")  # the cut may split a character

    def lines(self) -> TextIO:
        """A line ends in LF, CRLF or a bare CR, which it keeps."""
        if self._has_long_line:
            raise InputError(
                f"{self.name} has a line above the limit of {MAX_LINE:,} bytes; "
                "check that it has one row on each line"
            )
        return io.TextIOWrapper(io.BytesIO(self.data), "utf-8", newline="")

    def filled_lines(self) -> Iterator[tuple[int, str]]:
        """Stripped, with their numbers."""
        for number, line in enumerate(map(str.strip, self.lines()), 1):
            if line:
                yield number, line

    @cached_property
    def _has_long_line(self) -> bool:
        start = 0
        while len(self.data) - start > MAX_LINE:
            last_end = max(self.data.rfind(end, start, start + MAX_LINE + 1) for end in b"\n\r")
            if last_end < 0:
                return True
            start = last_end + 1
        return False


def decoded(name: str, data: bytes, encoding: str | None, notes: list[str]) -> Text:
    import chardet

    if encoding is not None:
        _check_name(name, encoding)
    found = chardet.detect(
        data,
        max_bytes=_ASCII_SAMPLE if data.isascii() else len(data) + 1,  # an accent may come late
        include_encodings=_CERTAIN + _LIKELY + _OTHERS,
        compat_names=False,
    )["encoding"]
    is_named = encoding is not None and found not in _CERTAIN
    chosen = (encoding if is_named else found) or "utf-8"
    if not is_named:
        chosen = _checked_guess(name, data, chosen)
    if chosen != "ascii" or is_named:
        data = _as_utf8(name, data, chosen)
    if b"\0" in data:
        line = _line_of(data, data.index(b"\0"))
        raise InputError(
            f"{name}, line {line} has a NUL byte, so the file is damaged or not text; export it "
            "again, or if it is UTF-16, pass ",
            Option("encoding", "utf-16-le"),
        )
    if not data or data.isspace():
        raise InputError(f"{name} is empty; export it again")
    if chosen == "cp1252" and not is_named:
        reading = f"{name} is not UTF-8 and was read as Windows-1252, which gives {_sample(data)}"
        notes.append(Message(f"{reading}; if that is wrong, pass ", Option("encoding")))
    return Text(name, data)


def _checked_guess(name: str, data: bytes, guess: str) -> str:
    """Refuse any code page but Windows-1252, and that too if the file is damaged UTF-8."""
    if guess != "cp1252" and guess not in _OTHERS:
        return guess
    as_utf8 = data.decode(errors="replace")
    n_bad = as_utf8.count("\ufffd")
    n_sound = len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) - n_bad
    if not n_bad:  # chardet is put off by control characters, such as a terminal's colours
        return "utf-8"
    if guess == "cp1252" and 20 * n_sound < n_bad:  # Western text is hardly ever UTF-8 by chance
        return guess
    line = 1 + as_utf8.count("\n", 0, as_utf8.find("\ufffd"))
    western = Message(" (for Western European text, ", Option("encoding", "cp1252"), ")")
    raise InputError(
        f"{name}, line {line} is not valid utf-8, so the file is damaged or in another encoding; "
        f"correct that line, or if the whole file is in {guess}, pass ",
        Option("encoding", guess),
        "" if guess == "cp1252" else western,
    )


def _check_name(name: str, encoding: str) -> None:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(
            f"{name}: the encoding {encoding!r} is unknown; give ",
            Option("encoding"),
            " a name such as utf-8, cp1252 or shift_jis",
        ) from None


def _as_utf8(name: str, data: bytes, encoding: str) -> bytes:
    try:
        return data.decode(encoding).encode()
    except UnicodeError as error:
        line = _line_of(data, getattr(error, "start", 0))
        raise InputError(
            f"{name}, line {line} is not valid {encoding}, so the file is damaged or in another "
            "encoding; save it as UTF-8, or name the right one with ",
            Option("encoding"),
        ) from None


def _line_of(data: bytes, position: int) -> int:
    return 1 + (data.count(b"\n", 0, position) or data.count(b"\r", 0, position))


def _sample(data: bytes) -> str:
    """The first word that is not ASCII."""
    accent = re.search(rb"[\x80-\xff]", data)
    position = accent.start() if accent else 0
    near = data[max(0, position - 30) : position + 30].decode(errors="ignore")
    words = re.split(r'[,;|"\t\r\n]', near)
    return show(next((word for word in words if not word.isascii()), ""))
