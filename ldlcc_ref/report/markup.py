"""Pieces of HTML. A plain string is always escaped; only an `Html` passes as it is."""

import base64
import html
import io
import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from ldlcc_ref.errors import Option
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
    attributes = ""
    if kind:
        attributes += f' class="{_escape(kind)}"'
    if style:
        attributes += f' style="{_escape(style)}"'
    return Html(f"<{element}{attributes}>{join(*children)}</{element}>")


def document(title: str, style: str, body: Html) -> str:
    head = join(tag("title", title), tag("style", Html(style)))
    return f"{_HEAD}{head}</head>\n<body>{body}</body></html>\n"


def section(heading: str, *children: str) -> Html:
    return Html(tag("section", tag("h2", heading), *children) + "\n")


def paragraph(*sentences: str, kind: str = "") -> Html:
    """The sentences that are not empty, with spaces between them."""
    escaped = [join(text) for text in sentences if text]
    return tag("p", Html(" ".join(escaped)), kind=kind)


def sentence(line: str) -> str:
    """A line of the terminal's summary, with a capital and a full stop."""
    if not line:
        return ""
    return f"{line[0].upper()}{line[1:]}."


def flag(option: str, value: str | None = None) -> Html:
    return tag("code", Option(option, value).as_flag())


def bullets(lines: Iterable[str], kind: str = "") -> Html:
    entries = [tag("li", line) for line in lines]
    return tag("ul", *entries, kind=kind) if entries else Html()


def table(header: Sequence[str], rows: Iterable[Sequence[str]], kind: str) -> Html:
    head = tag("thead", _row("th", header)) if header else ""
    body = tag("tbody", *(_row("td", cells) for cells in rows))
    return tag("div", tag("table", head, body, kind=kind), kind="scroll")


def _row(element: str, cells: Sequence[str]) -> Html:
    return tag("tr", *(tag(element, cell) for cell in cells))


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
    if len(text) > _LONGEST_NAME:
        half = _LONGEST_NAME // 2
        text = f"{text[:half]}…{text[-half:]}"
    return tag("bdi", text)


def percent(share: float, digits: int = 1) -> str:
    """A percentage that reads 100% only when it is."""
    if math.isnan(share):
        return "–"
    if share < 1:
        share = min(share, 1 - 0.01 / 10**digits)
    return f"{share:.{digits}%}"


def decimal(value: float, digits: int) -> str:
    return "–" if math.isnan(value) else f"{value:.{digits}f}"


def _escape(text: str) -> str:
    return html.escape(_UNPRINTABLE.sub("\ufffd", text))


def _with_counted_ids(svg: str) -> str:
    """Matplotlib salts its ids at random; numbering them makes one report give one page."""
    for number, salted in enumerate(re.findall(r'id="([a-zA-Z]\w*[0-9a-f]{10}\w*)"', svg)):
        svg = svg.replace(salted, f"id{number}")
    return svg
