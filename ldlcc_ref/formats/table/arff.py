"""Weka's dense ARFF, and CEKA's ARFFX, which lists the rows' ids under `@ID-MAP`."""

import re

from ldlcc_ref.formats.table.columns import Table
from ldlcc_ref.formats.table.sources import File

_START = re.compile(rb"(\s*+%[^\r\n]*+)*+\s*+@(relation|attribute)\s", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"%.*|({_QUOTED}|[{{}}]|[^\s,{{}}%]+)")  # or a comment
Lines = list[tuple[int, list[str]]]  # numbers, and tokens


def is_arff(file: File) -> bool:
    return bool(_START.match(file.data))


def arff_table(file: File) -> Table:
    """A column for each attribute, and then `item` if the file lists ids."""
    attributes, rows, ids = _sections(file)
    titles: list[str] = []
    categories = {}
    for line, tokens in attributes:
        if len(tokens) < 3 or tokens[0].lower() != "@attribute":
            raise ValueError(f"{file.name}, line {line} is no @attribute; put @data above the rows")
        if tokens[2] == "{":
            categories[len(titles)] = tuple(dict.fromkeys(tokens[3:-1]))
        titles.append(tokens[1])
    for line, tokens in rows:
        if len(tokens) != len(titles) or "{" in tokens:
            raise ValueError(
                f"{file.name}, line {line} does not have one value for each attribute; check its "
                "commas and quotes, and save sparse or weighted rows as plain ones"
            )
    if not rows or len(ids) not in (0, len(rows)):
        raise ValueError(f"{file.name} lacks rows under @data or ids for them; export it again")
    cells = [[tokens[index] for _, tokens in rows] for index in range(len(titles))]
    if ids:
        titles.append("item")
        cells.append([" ".join(tokens) for _, tokens in ids])
    lines = [line for line, _ in rows]
    return Table(file.name, titles, cells, lines, "line", is_array=not ids, categories=categories)


def _sections(file: File) -> tuple[Lines, Lines, Lines]:
    """The lines above @data, under it, and under @ID-MAP."""
    sections: dict[str, Lines] = {"@relation": [], "@data": [], "@id-map": []}
    section = sections["@relation"]
    for line, text in enumerate(file.lines(), 1):
        tokens = [_value(token) for token in _TOKEN.findall(text) if token]
        if tokens and tokens[0].lower() in sections:
            section = sections[tokens[0].lower()]
        elif tokens:
            section.append((line, tokens))
    return sections["@relation"], sections["@data"], sections["@id-map"]


def _value(token: str) -> str:
    if token[0] in "'\"":
        return re.sub(r"\\(.)", r"\1", token[1:-1])
    return "" if token == "?" else token
