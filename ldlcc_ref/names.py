"""Ids, labels and categories: their text, their natural order and their integer codes."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import compress, count, repeat
from operator import not_
from typing import Any

import numpy as np

from ldlcc_ref.paper.checks import Ints

NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
LONG_NUMBER = 10**15  # from here on, a float or a spreadsheet may have rounded a whole number
_DIGIT_RUN = re.compile(r"([0-9]+)")


class Coder:
    """Gives each distinct value a code, in order of first appearance. Values may come in chunks."""

    def __init__(self) -> None:
        self.code_of: defaultdict[Any, int] = defaultdict(count().__next__)
        self._codes = array("i")

    def add(self, values: Iterable[Any]) -> "Coder":
        self._codes.fromlist(list(map(self.code_of.__getitem__, values)))
        return self

    def result(self) -> tuple[Ints, list[Any]]:
        """Codes (V,), and the distinct values that they index."""
        return np.frombuffer(self._codes, np.int32), list(self.code_of)


def coded(values: Iterable[Any]) -> tuple[Ints, list[Any]]:
    return Coder().add(values).result()


def natural_order(names: Sequence[str]) -> list[int]:
    """The positions that sort `names`: numbers by value, then text with `w2` before `w10`."""
    # Both later sorts are stable, so spelling settles what they leave equal (`007` and `7`).
    spelled = sorted(range(len(names)), key=names.__getitem__)
    is_number = list(map(bool, map(NUMBER.fullmatch, map(names.__getitem__, spelled))))
    numbers, words = [*compress(spelled, is_number)], [*compress(spelled, map(not_, is_number))]
    numbers.sort(key=lambda position: float(names[position]))
    # Runs of digits are padded to one width, so that text order is number order. All names are
    # done in one string, joined by a capital letter, which folded text cannot hold.
    parts = _DIGIT_RUN.split("A".join([names[position].casefold() for position in words]))
    width = min(max(map(len, parts[1::2]), default=0), 100)
    parts[1::2] = map(str.zfill, parts[1::2], repeat(width))
    keys = "".join(parts).split("A")
    return numbers + [words[index] for index in sorted(range(len(words)), key=keys.__getitem__)]


def is_missing(value: Any) -> bool:
    """Whether a Python value stands for "none": None, NaN, pandas' NA or empty text."""
    if isinstance(value, str):
        return value == ""
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas' NA has no truth value
        return True


def as_text(value: object) -> str:
    """A value's name, which is the same from a frame, a workbook or a Parquet file."""
    if isinstance(value, float | np.floating):
        if abs(float(value)) >= LONG_NUMBER:  # written in full, it would show digits it has lost
            return np.format_float_scientific(value, trim="0")
        if value.is_integer():  # pandas turns integers into floats
            return str(int(value))
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]").item()
    if isinstance(value, datetime):  # a workbook stores a day as its midnight
        return str(value).removesuffix(" 00:00:00")
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def code_names(argument: str, values: Iterable[Any]) -> tuple[Ints, list[str]]:
    """Codes (V,) and the distinct names that they index, in order of first appearance."""
    if isinstance(values, str | bytes) or getattr(values, "ndim", 1) != 1:
        raise ValueError(f"{argument} must be a one-dimensional sequence of names")
    try:
        codes, distinct = coded(values.tolist() if hasattr(values, "tolist") else values)
    except TypeError as error:
        raise ValueError(f"{argument} must be a sequence of single names: {error}") from None
    for code, value in enumerate(distinct):
        if is_missing(value):
            raise ValueError(f"{argument}[{np.argmax(codes == code)}] is missing; drop that row")
        if isinstance(value, tuple | frozenset):
            raise ValueError(f"{argument}[{np.argmax(codes == code)}] holds several values")
    merged, names = coded(map(as_text, distinct))  # 7 and "7" are two values with one name
    return merged[codes], names
