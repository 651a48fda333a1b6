"""Which columns a name or a role stands for."""

import os
import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from typing import TypeGuard

from ldlcc_ref.errors import InputError, Message, Option
from ldlcc_ref.formats.layouts.layout import WORDS, separated
from ldlcc_ref.formats.messages import listing, show
from ldlcc_ref.formats.tables.delimited import split_cells
from ldlcc_ref.formats.tables.headers import ROLES, candidates, header_key, role_of
from ldlcc_ref.formats.tables.table import Table

QUESTION = r"question(_?(id|name|key))?"
ALL_ROLES = Message(Option("item"), ", ", Option("worker"), " and ", Option("label"))
_DIGITS = re.compile("[0-9]+")


def is_name(given: str | None) -> TypeGuard[str]:
    """As opposed to nothing, or a word like :row."""
    return given is not None and given not in WORDS


def listed(table: Table, given: str | None) -> list[str]:
    """The names in `A,B`, unless a column is called just that."""
    if given is None:
        return []
    if given in table.header:
        return [given]
    return [name.strip() for name in split_cells(given) if name]


def select(table: Table, role: str, given: str, among: Sequence[int] = ()) -> list[int]:
    """The columns that the user means by names, parts of paths or patterns; first from `among`."""
    found: set[int] = set()
    for name in listed(table, given) or [given]:
        everywhere = range(len(table.header))
        columns = best_fits(table, name, among) or best_fits(table, name, everywhere)
        if not columns:
            raise InputError(
                f"{table.name} has no column {show(name)} for ",
                Option(role),
                f"; choose from {listing(table.header, 12)}",
            )
        found.update(columns)
    return sorted(found)


def best_fits(table: Table, name: str, among: Sequence[int]) -> list[int]:
    def is_alike(path: str) -> bool:
        if "*" in name:
            return fnmatchcase(path, name)
        return header_key(path) == header_key(name) != ""

    def is_end(path: str) -> bool:
        return path.endswith((f".{name}", f":{name}"))

    def is_part(path: str) -> bool:
        return f".{name}." in f".{path}." or f".{name}." in f".{stem(path)}."

    for fits in (name.__eq__, is_alike, is_end, is_part):
        found = [index for index in among if fits(table.header[index])]
        if found:
            return found
    return []


def usual(table: Table, role: str, taken: Collection[int] = ()) -> list[int]:
    """The columns with the likeliest names for `role`. In opened records, a path's end counts."""
    names = ["" if index in taken else name for index, name in enumerate(table.header)]
    if table.inner is None:
        return candidates(names, ROLES[role])

    ends = [name.rpartition(".")[2] for name in names]
    inner_ends = [end if index in table.inner else "" for index, end in enumerate(ends)]
    found = candidates(inner_ends, ROLES[role])
    if not found:
        found = [i for i, end in enumerate(inner_ends) if role_of(end, plural=True) == role]
    # An id inside a list of votes is the vote's own, unless the record is a worker's.
    record_is_workers = bool(candidates(table.header, ROLES["worker"]))
    if found and (role != "item" or record_is_workers):
        return found
    ends = ["" if inner == "id" else end for inner, end in zip(inner_ends, ends, strict=True)]
    return candidates(names, ROLES[role]) or candidates(ends, ROLES[role])


def numbered(table: Table, role: str) -> list[int]:
    """Columns like Answer1 and Answer2."""
    found = [
        index
        for index, name in enumerate(table.header)
        if stem(name) != name and role_of(stem(name), plural=role == "label") == role
    ]
    return found if len(found) > 1 else []


def stem(path: str) -> str:
    """`Answer.tree_2` without its number."""
    return re.sub(r"[_ -]?[0-9]+", "", path)


def same_slot(table: Table, first: str, second: str) -> bool:
    """Whether two paths have one number, in series of the same numbers: Worker2 and Answer2."""
    if _number(first) is None or _number(first) != _number(second):
        return False
    series = _series(table, first)
    return len(series) > 1 and series == _series(table, second)


def _number(path: str) -> str | None:
    digits = _DIGITS.search(path)
    return digits[0] if digits else None


def _series(table: Table, path: str) -> set[str | None]:
    start = stem(path)
    return {_number(name) for name in table.header if stem(name).startswith(start)} - {None}


def beside(table: Table, path: str, columns: list[int]) -> list[int]:
    """Those of `columns` that go with the answer at `path`, or else all of them."""
    if len(columns) == 1:
        return columns
    start = path.removesuffix(".value") + "."
    near = [index for index in columns if table.header[index].startswith(start)]
    if not near:
        near = [index for index in columns if same_slot(table, path, table.header[index])]
    ids = [index for index in near if stem(table.header[index]).lower().endswith("id")]
    return ids or near or columns


def only(table: Table, role: str, found: Sequence[int]) -> int:
    """The one column in `found`. None or several are an error."""
    remedy = Message("pass ", one_of(table, role, found)) if len(found) > 1 else ""
    return table.only(role, found, remedy)


def one_of(table: Table, role: str, found: Sequence[int]) -> Message:
    """The options that name each of the first few columns."""
    return separated(" or ", [Option(role, table.header[index]) for index in found[:3]])


def short_names(paths: Sequence[str], marks: str = ".:") -> list[str]:
    """Sibling paths without the start that they share, and without an ending like `.label`."""
    names = [without_ending(path) for path in paths]
    shared = os.path.commonprefix([name[:-1] for name in names])
    start = 1 + max(shared.rfind(mark) for mark in marks)
    return [name[start:] for name in names]


def without_ending(path: str) -> str:
    return re.sub(r"\.(labels?|value|responses|on)$", "", path)
