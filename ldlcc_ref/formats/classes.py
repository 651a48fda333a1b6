"""From the text of a label to its class, by one rule of spelling."""

import csv
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ldlcc_ref.formats.limits import MAX_CLASSES
from ldlcc_ref.formats.table import cell_text, is_error, open_table, opened, read_text
from ldlcc_ref.messages import listing, show
from ldlcc_ref.names import NUMBER, as_text, text_key
from ldlcc_ref.paper.checks import Ints

BLANK = -1  # the code of no answer: an empty cell, a spreadsheet's error, or a word in `missing`
OTHER = -2  # the code of text that spells no class
NO, YES = "no", "yes"  # the classes of a check-box
TICKS = {"1": 1, "true": 1, "on": 1, "x": 1, YES: 1, "0": 0, "false": 0, "off": 0, NO: 0}

_DECIMAL_COMMA = re.compile(r"[+-]?[0-9]+,[0-9]{1,2}")
_PRINTED_FLOAT = re.compile(r"-?([0-9]{1,15}\.0+|[0-9](\.[0-9]+)?e[+-][0-9]{2})")
_TABLES = (".csv", ".tsv", ".xlsx", ".parquet")


@dataclass(frozen=True)
class Classes:
    """A job's classes in order, and the labels that the user lists as no answer.

    >>> Classes(("oak", "1"), missing=("pass",)).codes(["OAK", "1.0", "pass", "elm"]).tolist()
    [0, 1, -1, -2]
    """

    names: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    originals: dict[str, Any] = field(default_factory=dict, compare=False)  # a caller's values

    @staticmethod
    def declared(classes: Iterable[Any] | None, missing: Iterable[Any] = ()) -> "Classes":
        """The caller's arguments, checked. Without `classes` there are no names."""
        no_answers = tuple(check_names("--missing", missing))
        if classes is None:
            return Classes((), no_answers)
        if isinstance(classes, Iterator):
            classes = list(classes)
        return Classes(tuple(check_classes("--classes", classes)), no_answers, by_text(classes))

    def code(self, text: str) -> int:
        """The position of the class that `text` spells, or else BLANK or OTHER."""
        if text in self.missing:
            return BLANK
        if text in self._position:
            return self._position[text]
        key = spelling(text)
        if not key or is_error(text) or key in map(spelling, self.missing):
            return BLANK
        if self.names == (NO, YES):
            return TICKS.get(key, OTHER)
        return self._by_spelling.get(key, self._by_spelling.get(_number(key), OTHER))

    def codes(self, texts: Iterable[str]) -> Ints:
        """The `code` of each text, (V,)."""
        texts = list(texts)
        code_of = {text: self.code(text) for text in set(texts)}
        return np.array([code_of[text] for text in texts], np.int64)

    @cached_property
    def _position(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def _by_spelling(self) -> dict[str | float, int]:
        """Each class under its spelling and its value. What two share stands for neither."""
        found: dict[str | float, int] = {}
        for position, name in enumerate(self.names):
            for key in {spelling(name), _number(spelling(name))}:
                found[key] = OTHER if key in found else position
        return found


def spelling(text: str) -> str:
    """What labels share if they differ in case, Unicode form, a full stop or a number's form."""
    key = text_key(text)
    if _DECIMAL_COMMA.fullmatch(key):
        key = key.replace(",", ".")
    if _PRINTED_FLOAT.fullmatch(key):
        return as_text(float(key))
    return key[:-1] if key.endswith(".") and key[-2:-1].isalpha() else key


def _number(key: str) -> str | float:
    return float(key) if NUMBER.fullmatch(key) and len(key) < 16 else key


def usual_spellings(uses: Mapping[str, int]) -> dict[str, str]:
    """The class of each label, given how often each is used: its commonest spelling.

    >>> usual_spellings({"Oak": 1, "oak": 5, "2.0": 3})
    {'oak': 'oak', '2.0': '2', 'Oak': 'oak'}
    """
    usual: dict[str, str] = {}
    class_of = {}
    for label in sorted(uses, key=lambda label: (-uses[label], label.swapcase())):
        key = spelling(label)
        class_of[label] = usual.setdefault(key, key if NUMBER.fullmatch(key) else label)
    return class_of


def by_text(values: Iterable[Any]) -> dict[str, Any]:
    """The values that are not text, each under its name."""
    return {as_text(value): value for value in values if not isinstance(value, str)}


def check_names(argument: str, names: Iterable[Any]) -> list[str]:
    """A list of names from a Python caller, as text."""
    if isinstance(names, str | bytes) or not isinstance(names, Iterable):
        raise ValueError(f"{argument} must be a sequence of names, not {names!r}")
    return list(map(as_text, names))


def check_classes(argument: str, names: Iterable[Any]) -> list[str]:
    """A list of classes as text, if none is empty or repeated."""
    classes = check_names(argument, names)
    if not 0 < len(classes) <= MAX_CLASSES or "" in classes:
        raise ValueError(
            f"{argument} must list from 1 to the limit of {MAX_CLASSES:,} classes, none of them "
            f"empty, but it has {len(classes):,} entries"
        )
    if len(set(classes)) < len(classes):
        twice = [name for name, uses in Counter(classes).items() if uses > 1]
        raise ValueError(f"{argument} names {listing(twice)} more than once; keep one of each")
    return classes


def split_list(text: str) -> list[str]:
    """The names in a list as it is typed, which is a row of CSV."""
    try:
        return [name.strip() for name in next(csv.reader([text], skipinitialspace=True))]
    except csv.Error as error:
        raise ValueError(f"the list {show(text)} cannot be read: {error}") from None


def read_classes(
    file_or_comma_list: str | os.PathLike[str], *, encoding: str | None = None
) -> list[str]:
    """Class names in order.

    file_or_comma_list: `cat,dog,bird`, or a file: a name on each line, a table with a column
        `class`, or a JSON list.
    encoding: that of the file, where it is not to be recognised.

    >>> read_classes("oak, elm")
    ['oak', 'elm']
    """
    given = os.fspath(file_or_comma_list)
    suffix = os.path.splitext(given)[1].lower()
    if suffix == ".json":
        names = opened(read_text(given, encoding).strip())
        if not isinstance(names, list):
            raise ValueError(f'{given} is not a JSON list; write it like ["cat", "dog"]')
        return check_classes(given, map(cell_text, names))
    if suffix in _TABLES:
        table = open_table(given, encoding=encoding)
        return check_classes(given, filter(None, table.column(table.require("class")).cells()))
    if suffix != ".txt" and not os.path.isfile(given):
        return check_classes(f"the list {show(given)}", split_list(given))
    lines = [line.strip() for line in read_text(given, encoding).splitlines() if line.strip()]
    return check_classes(given, split_list(lines[0]) if len(lines) == 1 else lines)
