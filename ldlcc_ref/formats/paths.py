"""Paths into a table, and the places of the values that they lead to.

A path is a column's title, or dotted keys into JSON, also JSON inside a cell. Lists on the way are
entered, `*` matches part of a title or a key, and `{a,b}` is either word. A value's place is its
position in each list, as in "2 of 3", and what each star matched. A label belongs to the item and
the worker in its row whose places start its own, so lists of unequal length are never paired.
"""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, compress
from typing import Any

import numpy as np

from ldlcc_ref.formats.table import Column, Table, cell_text, concatenate, opened
from ldlcc_ref.messages import show
from ldlcc_ref.names import as_text
from ldlcc_ref.paper.checks import Ints

INDEX = ":index"  # the path of the first column, which R and pandas leave without a title
_CONTAINERS = (dict, list)
_SAMPLE = 200  # values that are looked into, to list the keys below a path
_MOST_KEYS = 30  # an object with more is taken for a map by id, and its keys are listed as `*`

Place = tuple[tuple[int, int] | str, ...]


@dataclass(frozen=True)
class Found:
    """The V values at a path, with the row and the place of each."""

    values: Column
    rows: Ints
    places: list[Place]

    def only(self, keep: Callable[[str], bool] | None) -> "Found":
        if keep is None:
            return self
        chosen = np.flatnonzero(self.values.where(keep))
        places = [self.places[value] for value in chosen.tolist()]
        return Found(self.values.take(chosen), self.rows[chosen], places)

    def are_in_lists(self) -> bool:
        return any(isinstance(part, tuple) for place in set(self.places) for part in place)


class Paths:
    """Finds values in one table. JSON in its cells is parsed once, however many paths enter it."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._parsed: dict[int, list[Any]] = {}

    def columns(self, path: str) -> list[tuple[int, Place, str]]:
        """Each column in which `path` starts: its index, what stars matched, and the rest."""
        titles = self.table.titles
        if path == INDEX:
            return [(0, (), "")]
        if path not in titles:
            steps = [(index, _step(path, title)) for index, title in enumerate(titles)]
            found = [(index, *step) for index, step in steps if step]
            if found or "*" in path:
                return found
        index = self.table.find(path)  # which allows another case, and refuses two such columns
        return [] if index is None else [(index, (), "")]

    def find(
        self,
        path: str,
        split: str = "",
        keep: Callable[[str], bool] | None = None,
        taken: Collection[int] = (),
    ) -> Found:
        """The values at `path`. A plain column is taken whole, and only nested ones are walked.

        split: a mark that joins several values in one text.
        keep: which texts are wanted; by default all, even empty ones.
        taken: columns that a star does not match.
        """
        parts = []
        walk = _Walk(split)
        for index, stars, rest in self.columns(path):
            if stars and index in taken:
                continue
            if split or self.table.is_nested(index):
                self._walk_column(walk, index, rest, stars)
            elif not rest:
                column = self.table.column(index)
                whole = Found(column, np.arange(len(column)), [stars] * len(column))
                parts.append(whole.only(keep))
        if walk.rows or not parts:
            walked = Found(Column.of(walk.texts), np.array(walk.rows, int), walk.places)
            parts.append(walked.only(keep))
        return parts[0] if len(parts) == 1 else _together(parts)

    def by_row(self, path: str) -> Column:
        """A text for each row. Several values in a row make one JSON list."""
        found = self.find(path)
        if np.array_equal(found.rows, np.arange(len(self.table))):
            return found.values
        texts: list[list[str]] = [[] for _ in range(len(self.table))]
        for row, text in zip(found.rows.tolist(), found.values.cells(), strict=True):
            texts[row].append(text)
        return Column.of(cell_text(own) if len(own) > 1 else "".join(own) for own in texts)

    def _walk_column(self, walk: "_Walk", index: int, path: str, stars: Place) -> None:
        if index not in self._parsed:
            self._parsed[index] = list(self.table.values(index))
        cells = self._parsed[index]
        for row, cell in enumerate(cells):
            try:
                cells[row] = opened(cell)
                walk.follow(cells[row], path, row, stars)
            except ValueError as error:
                raise ValueError(f"{self.table.place(row)}: {error}") from None


def _together(parts: list[Found]) -> Found:
    values = concatenate([part.values for part in parts])
    rows = np.concatenate([part.rows for part in parts])
    return Found(values, rows, [place for part in parts for place in part.places])


class _Walk:
    """Gathers the values at a path. An empty list is an empty value."""

    def __init__(self, split: str) -> None:
        self.split = split
        self.texts: list[str] = []
        self.rows: list[int] = []
        self.places: list[Place] = []

    def follow(self, node: Any, path: str, row: int, place: Place) -> None:
        if not isinstance(node, _CONTAINERS):
            node = opened(node)
        if path and isinstance(node, dict):
            for key, entry in node.items():
                if step := _step(path, key):
                    stars, rest = step
                    self.follow(entry, rest, row, place + stars)
        elif isinstance(node, list) and node:
            for position, entry in enumerate(node):
                own = (*place, (position, len(node)))
                if path:
                    self.follow(entry, path, row, own)
                else:
                    self.add(entry, row, own)
        elif not path and self.split and isinstance(node, str) and self.split in node:
            self.follow(node.split(self.split), path, row, place)
        elif not path or isinstance(node, list):
            self.add(node, row, place)

    def add(self, value: Any, row: int, place: Place) -> None:
        text = cell_text(value).strip()
        self.texts.append("" if text in ("[]", "{}") else text)
        self.rows.append(row)
        self.places.append(place)


@lru_cache(maxsize=10_000, typed=True)
def _step(path: str, key: Any) -> tuple[Place, str] | None:
    """If `path` starts with `key`: what its stars matched, and the rest. A key may hold dots."""
    for start, rest in _starts(path):
        if found := start.fullmatch(as_text(key)):
            return found.groups(), rest
    return None


@lru_cache(maxsize=1_000)
def _starts(path: str) -> list[tuple[re.Pattern[str], str]]:
    """Each start of `path` as a pattern, longest first, with what follows it."""
    parts = path.split(".")
    starts = []
    for n_parts in range(len(parts), 0, -1):
        if n_parts > 1 and set(parts[:n_parts]) == {"*"}:
            continue  # in `*.*`, the first star takes a whole key
        pattern = re.escape(".".join(parts[:n_parts])).replace(r"\*", "(.+)")
        for words in re.findall(r"\\{([\w,]+)\\}", pattern):
            pattern = pattern.replace(rf"\{{{words}\}}", f"(?:{words.replace(',', '|')})")
        starts.append((re.compile(pattern, re.DOTALL), ".".join(parts[n_parts:])))
    return starts


def beside(found: Found, labels: Found) -> Ints:
    """For each label, the value in its row with the longest place that starts its own, or -1."""
    spots = zip(found.rows.tolist(), found.places, strict=True)
    value_at = {spot: value for value, spot in enumerate(spots)}
    chosen = np.full(len(labels.rows), -1)
    for depth in sorted(set(map(len, found.places))):
        spots = zip(labels.rows.tolist(), labels.places, strict=True)
        values = np.array([value_at.get((row, place[:depth]), -1) for row, place in spots], int)
        chosen = np.where(values < 0, chosen, values)
    return chosen


def compact(column: Column) -> Column:
    """The column without the names that no row holds."""
    uses = np.bincount(column.codes, minlength=len(column.names))
    if np.count_nonzero(uses) == len(uses):
        return column
    new_code = np.cumsum(uses > 0, dtype=np.int32) - 1
    return Column(new_code[column.codes], list(compress(column.names, uses.tolist())))


def column_at(table: Table, path: str, flag: str = "--show") -> tuple[Ints, list[str]]:
    """The text at `path` in each row, as codes (n_rows,) and names."""
    column = Paths(table).by_row(path)
    if len(table) and not any(column.names) and path not in (*table.titles, *paths_in(table)):
        raise no_such_path(table, path, flag)
    return column.codes, list(column.names)


def paths_in(table: Table) -> list[str]:
    """The table's titles. In place of a nested column, the paths that its first values have."""
    entries = list((table.mapping or {}).values())
    if entries and all(isinstance(entry, dict) for entry in entries):
        return list(_paths_below("*", entries))
    paths: list[str] = []
    for index, title in enumerate(table.titles):
        paths += _paths_below(title, table.values(index)) if table.is_nested(index) else [title]
    return paths


def _paths_below(path: str, nodes: list[Any]) -> Iterator[str]:
    below: dict[str, list[Any]] = {}
    waiting = nodes[:_SAMPLE]
    for node in map(opened, waiting):
        if isinstance(node, list):
            waiting += node[:_SAMPLE]
        elif isinstance(node, dict):
            for key, entry in node.items():
                below.setdefault(as_text(key), []).append(entry)
    if len(below) > _MOST_KEYS:
        below = {"*": list(chain.from_iterable(below.values()))}
    if not below:
        yield path
    for key, entries in below.items():
        yield from _paths_below(f"{path}.{key}", entries)


def no_such_path(table: Table, path: str, flag: str) -> ValueError:
    """The error for a path that leads nowhere."""
    return ValueError(
        f"{table.name} has no column {show(path)}; {flag} takes {choices(table, path)}"
    )


def choices(table: Table, near: str = "") -> str:
    """The table's paths for a message, long enough to be typed. Those with `near` come first."""
    paths = sorted(paths_in(table), key=lambda path: near not in path)
    rest = f" and {len(paths) - _MOST_KEYS:,} more" if len(paths) > _MOST_KEYS else ""
    return ", ".join(repr(path[:100]) for path in paths[:_MOST_KEYS]) + rest
