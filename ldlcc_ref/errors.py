"""Messages that name options, which the command line and Python spell differently."""

import csv
import io
import shlex
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Option:
    """An argument by its Python name, and the value to give it if the message advises one."""

    name: str
    value: Any = None

    def as_argument(self) -> str:
        if self.value is None:
            return f"{self.name}="
        return f"{self.name}={self.value!r}"

    def as_flag(self) -> str:
        """Quoted for a shell, so that it works when it is typed."""
        flag = "--" + self.name.replace("_", "-")
        if self.value is None or self.value is True:
            return flag
        text = str(self.value)
        if isinstance(self.value, list | tuple):
            row = io.StringIO()  # a list is read as a row of CSV, so its names may hold commas
            csv.writer(row).writerow(self.value)
            text = row.getvalue().removesuffix("\r\n")
        separator = "=" if text.startswith("-") else " "  # or it would pass for another flag
        return flag + separator + shlex.quote(text)


class Message(str):
    """Text joined from plain text, options and other messages. As a string it is Python's wording.

    Put a message inside another as a part: an f-string would keep only that wording.

    >>> message = Message("it may be wide; pass ", Option("format", "wide"))
    >>> print(message)
    it may be wide; pass format='wide'
    >>> print(with_flags(message))
    it may be wide; pass --format wide
    """

    parts: tuple[str | Option, ...]

    def __new__(cls, *parts: str | Option) -> Self:
        flat: list[str | Option] = []
        for part in parts:
            flat.extend(part.parts if isinstance(part, Message) else [part])
        words = [part.as_argument() if isinstance(part, Option) else part for part in flat]
        message = super().__new__(cls, "".join(words))
        message.parts = tuple(flat)
        return message


class InputError(ValueError):
    """Bad input. It takes the parts of a `Message`, and keeps the options that those name."""

    def __init__(self, *parts: str | Option) -> None:
        self.message = Message(*parts)
        self.options = tuple(part for part in self.message.parts if isinstance(part, Option))
        super().__init__(self.message)


def with_flags(text: str | BaseException) -> str:
    """The command line's wording of any text or error."""
    if isinstance(text, InputError):
        text = text.message
    if not isinstance(text, Message):
        return str(text)
    return "".join(part.as_flag() if isinstance(part, Option) else part for part in text.parts)
