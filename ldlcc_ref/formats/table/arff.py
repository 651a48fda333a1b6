"""Weka's ARFF, dense or sparse, and CEKA's ARFFX, which lists the rows' ids under `@ID-MAP`."""

import re

from ldlcc_ref.formats.limits import check_size
from ldlcc_ref.formats.table.columns import Table
from ldlcc_ref.formats.table.sources import File, lines_of
from ldlcc_ref.messages import counted, show

_START = re.compile(rb"(\s*+%[^\r\n]*+)*+\s*+@(relation|attribute)\s", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"%.*|({_QUOTED}|[{{}}]|[^\s,{{}}%]+)")  # or a comment
_TYPES = ("{", "numeric", "real", "integer", "string", "date")
Lines = list[tuple[int, list[str]]]  # numbers, and tokens


def is_arff(file: File) -> bool:
    return bool(_START.match(file.data))


def arff_table(file: File) -> Table:
    """A column for each attribute, and then `item` if the file lists ids."""
    name = file.name
    declarations, data, id_map = _sections(file)
    titles, categories = [], {}
    for index, (line, tokens) in enumerate(declarations):
        if len(tokens) < 3 or tokens[2].lower() not in _TYPES:
            raise ValueError(
                f"{name}, line {line}: {show(' '.join(tokens))} is not an @attribute that is "
                "numeric, a string, a date or {a, list}; correct it, or put @data above the rows"
            )
        titles.append(_value(tokens[1]))
        if tokens[2] == "{":
            categories[index] = tuple(dict.fromkeys(map(_value, tokens[3:-1])))
    check_size(name, len(data), len(titles))
    zeros = [(categories.get(index) or ("0",))[0] for index in range(len(titles))]
    rows = [_row(f"{name}, line {line}", tokens, zeros) for line, tokens in data]
    if not rows or len(id_map) not in (0, len(rows)):
        raise ValueError(
            f"{name} has {counted(len(rows), 'row')} under @data and {counted(len(id_map), 'id')} "
            "under @ID-MAP; it may have been cut short, so export it again"
        )
    cells = list(map(list, zip(*rows, strict=True)))
    if id_map:
        titles.append("item")
        cells.append([" ".join(tokens) for _, tokens in id_map])
    lines = [line for line, _ in data]
    return Table(name, titles, cells, lines, "line", is_array=not id_map, categories=categories)


def _sections(file: File) -> tuple[Lines, Lines, Lines]:
    """The lines above @data, under it, and under @ID-MAP."""
    declarations: Lines = []
    sections: dict[str, Lines] = {"@data": [], "@id-map": []}
    section = declarations
    for line, text in enumerate(lines_of(file), 1):
        tokens = list(filter(None, _TOKEN.findall(text)))
        word = tokens[0].lower() if tokens else "@relation"
        if word in sections:
            section = sections[word]
        elif word != "@relation":
            section.append((line, tokens))
    return declarations, sections["@data"], sections["@id-map"]


def _row(place: str, tokens: list[str], zeros: list[str]) -> list[str]:
    """A row's values. In a sparse one, `{1 x, 4 y}`, the others are 0 or the first category."""
    if len(tokens) > 3 and tokens[-3] == "{":
        tokens = tokens[:-3]  # the row's weight
    row = list(map(_value, tokens))
    if tokens[0] == "{" and tokens[-1] == "}" and len(tokens) % 2 == 0:
        listed = dict(zip(row[1:-1:2], row[2:-1:2], strict=True))
        row = [listed.pop(str(index), zero) for index, zero in enumerate(zeros)] + list(listed)
    if len(row) != len(zeros):
        raise ValueError(
            f"{place} does not have one value for each of the {len(zeros)} attributes; "
            "check its commas and quotes, and that the file was not cut short"
        )
    return row


def _value(token: str) -> str:
    if token[0] in "'\"":
        return re.sub(r"\\(.)", r"\1", token[1:-1])
    return "" if token == "?" else token
