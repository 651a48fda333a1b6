"""Pieces of HTML. A plain string is always escaped; only an `Html` passes as it is."""

import html
import re
from collections.abc import Iterable, Sequence

from ldlcc_ref.report.style import STYLE

_HEAD = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
"""
_LONGEST_NAME = 60
# Controls, lone surrogates, and the marks that would reverse the text after them.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


class Html(str):
    """Markup that is safe to embed."""


def join(*parts: str) -> Html:
    return Html("".join(part if isinstance(part, Html) else _escape(part) for part in parts))


def opening_tag(element: str, **attributes: str) -> Html:
    """`<element ...>`, with the attributes that are not empty."""
    written = [f' {key}="{_escape(value)}"' for key, value in attributes.items() if value]
    return Html(f"<{element}{''.join(written)}>")


def tag(element: str, *children: str, kind: str = "", style: str = "") -> Html:
    """An element around `children`. `kind` is its CSS class."""
    opening = opening_tag(element, **{"class": kind, "style": style})
    return Html(f"{opening}{join(*children)}</{element}>")


def document(title: str, *children: str, kind: str) -> str:
    head = join(tag("title", title), tag("style", Html(STYLE)))
    return f"{_HEAD}{head}</head>\n<body>{tag('main', *children, kind=kind)}</body></html>\n"


def section(heading: str, *children: str) -> Html:
    return join(tag("section", tag("h2", heading), *children), "\n")


def paragraph(*sentences: str, kind: str = "") -> Html:
    """The sentences that are not empty, with spaces between them; nothing if all are."""
    escaped = [join(text) for text in sentences if text]
    return tag("p", Html(" ".join(escaped)), kind=kind) if escaped else Html()


def bullets(lines: Iterable[str]) -> Html:
    return tag("ul", *(tag("li", line) for line in lines))


def table(header: Sequence[str], rows: Iterable[Sequence[str]], kind: str = "") -> Html:
    head = tag("thead", _row("th", header))
    body = tag("tbody", *(_row("td", cells) for cells in rows))
    return tag("div", tag("table", head, body, kind=kind), kind="scroll")


def name(value: object) -> Html:
    """An id or a class. A long one loses its middle, since paths and links differ at the end."""
    text = str(value)
    if len(text) > _LONGEST_NAME:
        half = _LONGEST_NAME // 2
        text = f"{text[:half]}…{text[-half:]}"
    return tag("bdi", text)


def _row(element: str, cells: Sequence[str]) -> Html:
    return tag("tr", *(tag(element, cell) for cell in cells))


def _escape(text: str) -> str:
    return html.escape(_UNPRINTABLE.sub("\ufffd", text))
