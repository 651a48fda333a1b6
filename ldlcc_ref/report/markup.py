"""Pieces of HTML. A plain string is always escaped; only an `Html` passes as it is."""

import base64
import html
import io
import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from ldlcc_ref.extras import import_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes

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


def tag(element: str, *children: str, kind: str = "", style: str = "") -> Html:
    """An element around `children`. `kind` is its CSS class."""
    pairs = ("class", kind), ("style", style)
    attributes = "".join(f' {key}="{_escape(value)}"' for key, value in pairs if value)
    return Html(f"<{element}{attributes}>{join(*children)}</{element}>")


def document(title: str, style: str, body: Html) -> str:
    head = join(tag("title", title), tag("style", Html(style)))
    return f"{_HEAD}{head}</head>\n<body>{body}</body></html>\n"


def section(heading: str, *children: str) -> Html:
    return Html(tag("section", tag("h2", heading), *children) + "\n")


def paragraph(*sentences: str, kind: str = "") -> Html:
    return tag("p", Html(" ".join(map(join, filter(None, sentences)))), kind=kind)


def bullets(lines: Iterable[str], kind: str = "") -> Html:
    entries = [tag("li", line) for line in lines]
    return tag("ul", *entries, kind=kind) if entries else Html()


def table(header: Sequence[str], rows: Iterable[Sequence[str]], kind: str) -> Html:
    head = tag("thead", tag("tr", *(tag("th", cell) for cell in header))) if header else ""
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    return tag("div", tag("table", head, body, kind=kind), kind="scroll")


def picture(draw: Callable[["Axes"], None], description: str) -> Html:
    """A plot as an embedded SVG image, drawn without pyplot."""
    figures = import_extra("matplotlib.figure", "plot", "the report")
    figure = figures.Figure(figsize=(4.4, 3.2), layout="constrained")
    draw(figure.add_subplot())
    svg = io.StringIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    data = base64.b64encode(_with_counted_ids(svg.getvalue()).encode()).decode()
    return Html(f'<img alt="{_escape(description)}" src="data:image/svg+xml;base64,{data}">')


def name(text: str) -> Html:
    """An id or a class. A long one loses its middle, since paths and links differ at the end."""
    half = _LONGEST_NAME // 2
    return tag("bdi", text if len(text) <= _LONGEST_NAME else f"{text[:half]}…{text[-half:]}")


def percent(share: float, digits: int = 1) -> str:
    """A percentage that reads 100% only when it is."""
    if math.isnan(share):
        return "–"
    return f"{share if share >= 1 else min(share, 1 - 0.01 / 10**digits):.{digits}%}"


def _escape(text: str) -> str:
    return html.escape(_UNPRINTABLE.sub("\ufffd", text))


def _with_counted_ids(svg: str) -> str:
    """Matplotlib salts its ids at random; numbering them makes one report give one page."""
    for number, salted in enumerate(re.findall(r'id="([a-zA-Z]\w*[0-9a-f]{10}\w*)"', svg)):
        svg = svg.replace(salted, f"id{number}")
    return svg
