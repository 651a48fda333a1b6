"""Paths into a table, and the places of the values that they lead to.

A path is a column's title, or dotted keys into JSON, also JSON inside a cell. Lists on the way are
entered, `*` matches part of a title or a key, and `{a,b}` is either word. A value's place is its
row, then its position in each list and what each star matched. A label belongs to the item and the
worker whose places start its own.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress
from typing import Any

import numpy as np

from ldlcc_ref.formats.table import Column, Table, cell_text, concatenate, opened
from ldlcc_ref.messages import show
from ldlcc_ref.names import as_text, coded
from ldlcc_ref.paper.checks import Ints, Mask

INDEX = ":index"  # the path of the first column, which R and pandas leave without a title
_SAMPLE = 200  # values that are looked into, to list the keys below a path
_MOST_KEYS = 30  # an object with more is taken for a map by id, and its keys are listed as `*`


class Match(str):
    """What a star matched. Its `header` is the word around that: `Q1`, where `Q*` took `1`."""

    header: str


Place = tuple[int | Match, ...]


@dataclass(frozen=True)
class Found:
    """The V values at a path. Value v is in row `rows[v]`, and there at `places[place[v]]`."""

    values: Column
    rows: Ints
    place: Ints
    places: list[Place]

    def take(self, chosen: Ints | Mask) -> "Found":
        return Found(self.values.take(chosen), self.rows[chosen], self.place[chosen], self.places)

    def headers(self, star: int, default: str) -> Column:
        """The header of each value's first (0) or last (-1) star."""
        headers = []
        for place in self.places:
            stars = [part.header for part in place if isinstance(part, Match)]
            headers.append(stars[star] if stars else default)
        return Column.of(headers).take(self.place)


def together(parts: Sequence[Found]) -> Found:
    """The values of all the parts."""
    if len(parts) == 1:
        return parts[0]
    parts = parts or [_Walk().found()]
    starts = np.cumsum([0, *(len(part.places) for part in parts)]).tolist()
    return Found(
        concatenate([part.values for part in parts]),
        np.concatenate([part.rows for part in parts]),
        np.concatenate([part.place + start for part, start in zip(parts, starts, strict=False)]),
        [place for part in parts for place in part.places],
    )


def compact(column: Column) -> Column:
    """The column without the names that no row holds."""
    uses = np.bincount(column.codes, minlength=len(column.names))
    if np.count_nonzero(uses) == len(uses):
        return column
    new_code = np.cumsum(uses > 0, dtype=np.int32) - 1
    return Column(new_code[column.codes], list(compress(column.names, uses.tolist())))


def whole_column(values: Column, place: Place = ()) -> Found:
    """A value for each row, all at one place."""
    n_rows = len(values)
    return Found(values, np.arange(n_rows, dtype=np.int32), np.zeros(n_rows, np.int32), [place])


class Paths:
    """Finds values in one table. JSON in its cells is parsed once, however many paths enter it."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._nodes: dict[int, list[Any]] = {}

    def columns(self, path: str) -> list[tuple[int, Place, str]]:
        """Each column in which `path` starts: its index, its stars, and the rest of the path."""
        titles = self.table.titles
        if path == INDEX:
            return [(0, (), "")]
        if titles.count(path) == 1:
            return [(titles.index(path), (), "")]
        steps = [(index, _step(path, title)) for index, title in enumerate(titles)]
        found = [(index, *step) for index, step in steps if step]
        if "*" in path or (found and path not in titles):
            return found
        index = self.table.find(path) if path else None  # in another case; or two, which it refuses
        return [] if index is None else [(index, (), "")]

    def find(
        self,
        path: str,
        split: str = "",
        keep: Callable[[str], bool] | None = None,
        besides: Collection[int] = (),
        whole: bool = False,
    ) -> Found:
        """The values at `path`. A plain column is taken whole, and only nested ones are walked.

        split: a mark that joins several values in one text.
        keep: which texts are wanted; by default all, even empty ones.
        besides: columns that a star does not match.
        whole: whether a list at the end of the path is one value, as in an id.
        """
        parts = []
        for index, stars, rest in self.columns(path):
            if stars and index in besides:
                continue
            if split or self.table.is_nested(index):
                part = self._walk(index, rest, stars, _Walk(split, whole))
            elif not rest:
                part = whole_column(self.table.column(index), stars)
            else:
                continue
            parts.append(part.take(part.values.where(keep)) if keep else part)
        return together(parts)

    def beside(self, path: str, labels: Found, split: str = "", whole: bool = False) -> Column:
        """For each label, the value at `path` with the longest place that starts its own."""
        is_not_entered = whole or (labels.places == [()] and not split)
        if is_not_entered and self.table.titles.count(path) == 1:
            return self.table.column(self.table.titles.index(path)).take(labels.rows)
        found = self.find(path, split, keep=bool, whole=whole)
        place, places = coded(found.places)
        code_of = {place: code for code, place in enumerate(places)}
        keys = found.rows * np.int64(len(places)) + place[found.place]
        order = np.argsort(keys, kind="stable")
        keys = np.append(keys[order], np.iinfo(np.int64).max)

        owner = np.full(len(labels.rows), -1)
        for depth in sorted(set(map(len, places))):
            start = np.array([code_of.get(own[:depth], -1) for own in labels.places])[labels.place]
            wanted = labels.rows * np.int64(len(places)) + start
            position = np.searchsorted(keys, wanted)
            has_owner = (start >= 0) & (keys[position] == wanted)
            owner[has_owner] = order[position[has_owner]]
        return concatenate([found.values, Column.of([""])]).take(owner)

    def _walk(self, index: int, path: str, stars: Place, walk: "_Walk") -> Found:
        if index not in self._nodes:
            self._nodes[index] = list(self.table.values(index))
        nodes = self._nodes[index]
        for row, node in enumerate(nodes):
            try:
                nodes[row] = opened(node)
                walk.follow(row, nodes[row], path, stars)
            except ValueError as error:
                raise ValueError(f"{self.table.place(row)}: {error}") from None
        return walk.found()


@lru_cache(maxsize=10_000)
def _step(path: str, key: Any) -> tuple[Place, str] | None:
    """If `path` starts with `key`: what its stars matched, and the rest. A key may hold dots."""
    key = as_text(key)
    for head, rest in _heads(path):
        if found := head.fullmatch(key):
            stars = [Match(text) for text in found.groups()]
            for star in stars:
                star.header = str(star)
            if len(stars) == 1 and stars[0] != key:
                before = re.split("[.:]", key[: found.start(1)])[-1]
                after = re.split("[.:]", key[found.end(1) :])[0]
                stars[0].header = before + stars[0] + after
            return tuple(stars), rest
    return None


@lru_cache(maxsize=1_000)
def _heads(path: str) -> list[tuple[re.Pattern[str], str]]:
    """Each start of `path` as a pattern, longest first, with what follows it."""
    parts = path.split(".")
    heads = []
    for n_parts in range(len(parts), 0, -1):
        if n_parts > 1 and set(parts[:n_parts]) == {"*"}:
            continue  # in `*.*`, the first star takes a whole key
        pattern = re.escape(".".join(parts[:n_parts])).replace(r"\*", "(.+)")
        pattern = re.sub(r"\\{([\w,]+)\\}", lambda words: _either(words[1]), pattern)
        heads.append((re.compile(pattern, re.DOTALL), ".".join(parts[n_parts:])))
    return heads


def _either(words: str) -> str:
    return f"(?:{words.replace(',', '|')})"


@dataclass
class _Walk:
    """Gathers the values at a path, as `Paths.find` describes. An empty list is an empty value."""

    split: str = ""
    whole: bool = False
    rows: list[int] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)

    def follow(self, row: int, node: Any, path: str, place: Place) -> None:
        if not isinstance(node, dict | list):
            node = opened(node)
        if not path or (isinstance(node, list) and not node):
            self._take(row, node, place)
        elif isinstance(node, list):
            for position, entry in enumerate(node):
                self.follow(row, entry, path, (*place, position))
        elif isinstance(node, dict):
            for key, entry in node.items():
                if step := _step(path, key):
                    self.follow(row, entry, step[1], place + step[0])

    def _take(self, row: int, node: Any, place: Place) -> None:
        if self.split and isinstance(node, str) and self.split in node:
            node = node.split(self.split)
        entries = node if isinstance(node, list) and not self.whole else []
        if not entries:
            self._add(row, node, place)
        for position, entry in enumerate(entries):
            self._add(row, entry, (*place, position))

    def _add(self, row: int, value: Any, place: Place) -> None:
        text = cell_text(value).strip()
        self.rows.append(row)
        self.places.append(place)
        self.texts.append("" if text in ("[]", "{}") else text)

    def found(self) -> Found:
        return Found(Column.of(self.texts), np.array(self.rows, np.int32), *coded(self.places))


def map_entries(table: Table) -> list[Any]:
    """The values of a table that is one object of objects, like `{id: {...}}`; else none."""
    entries = list((table.mapping or {}).values())
    return entries if all(isinstance(entry, dict) for entry in entries) else []


def paths_in(table: Table) -> list[str]:
    """The table's titles. In place of a nested column, the paths that its first values have."""
    if entries := map_entries(table):
        return list(_paths_below("*", entries))
    paths: list[str] = []
    for index, title in enumerate(table.titles):
        paths += _paths_below(title, table.values(index)) if table.is_nested(index) else [title]
    return paths


def _paths_below(path: str, nodes: list[Any]) -> Iterator[str]:
    below: dict[str, list[Any]] = {}
    waiting = nodes[:_SAMPLE]
    for node in waiting:
        node = opened(node)
        if isinstance(node, list):
            waiting += node[:_SAMPLE]
        elif isinstance(node, dict):
            for key, entry in node.items():
                below.setdefault(as_text(key), []).append(entry)
    if len(below) > _MOST_KEYS:
        below = {"*": [entry for entries in below.values() for entry in entries]}
    if not below:
        yield path
    for key, entries in below.items():
        yield from _paths_below(f"{path}.{key}", entries)


def no_such_path(table: Table, path: str, flag: str) -> ValueError:
    """The error for a path that leads nowhere. Paths that end with it come first."""
    paths = sorted(paths_in(table), key=lambda known: not known.endswith(f".{path}"))
    return ValueError(f"{table.name} has no column {show(path)}; {flag} takes {in_full(paths)}")


def in_full(paths: Sequence[str]) -> str:
    """Paths for a message, long enough to be typed from it."""
    rest = f" and {len(paths) - _MOST_KEYS:,} more" if len(paths) > _MOST_KEYS else ""
    return ", ".join(repr(path[:100]) for path in paths[:_MOST_KEYS]) + rest


def column_at(table: Table, path: str, flag: str = "--show") -> tuple[Ints, list[str]]:
    """A text for each row, as codes (n_rows,) and names. Several in a row make one JSON list."""
    found = Paths(table).find(path)
    if len(table) and not len(found.rows):
        raise no_such_path(table, path, flag)
    if np.array_equal(found.rows, np.arange(len(table))):
        return found.values.codes, list(found.values.names)
    texts: list[list[str]] = [[] for _ in range(len(table))]
    for row, text in zip(found.rows.tolist(), found.values.cells(), strict=True):
        texts[row].append(text)
    return coded(cell_text(own) if len(own) > 1 else "".join(own) for own in texts)
