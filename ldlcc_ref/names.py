"""Ids, labels and categories: their text, their natural order and their integer codes."""

import re
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from itertools import compress, count
from operator import eq
from typing import Any

import numpy as np

from ldlcc_ref.paper.checks import Ints

NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
LONG_NUMBER = 10**15  # from here on, a float or a spreadsheet may have rounded a whole number
_WIDEST_NUMBER = 100  # digits; longer runs in a name are ordered as text
_LEADING_ZEROS = re.compile(rb"0(?<![0-9]0)0*(?=[0-9])")  # with a 0 first, the search is quick
_BLOCK = 10_000  # names


class Coder:
    """Gives each distinct value a code, in order of first appearance. Values may come in chunks."""

    def __init__(self) -> None:
        self.code_of: defaultdict[Any, int] = defaultdict(count().__next__)
        self._codes = array("i")

    def add(self, values: Iterable[Any]) -> "Coder":
        self._codes.fromlist(list(map(self.code_of.__getitem__, values)))
        return self

    def codes_of(self, values: Collection[Any]) -> Ints:
        """For a caller that keeps the codes itself."""
        return np.fromiter(map(self.code_of.__getitem__, values), np.int32, len(values))

    def result(self) -> tuple[Ints, list[Any]]:
        """Codes (V,), and the distinct values that they index."""
        return np.frombuffer(self._codes, np.int32), list(self.code_of)


def coded(values: Iterable[Any]) -> tuple[Ints, list[Any]]:
    return Coder().add(values).result()


def natural_order(names: Sequence[str]) -> list[int]:
    """The positions that sort `names`: numbers by value, then text with `w2` before `w10`."""
    if len(names) == 1:  # as when a model labels one item
        return [0]
    is_number = np.fromiter(map(bool, map(NUMBER.fullmatch, names)), bool, len(names))
    order = []
    for chosen, keys_of in ((is_number, _values), (~is_number, _word_keys)):
        positions = np.flatnonzero(chosen)
        if len(positions):
            group = list(compress(names, chosen.tolist()))
            order += positions[_sorted_by(keys_of(group), group)].tolist()
    return order


def _sorted_by(keys: Sequence[Any], names: list[str]) -> list[int]:
    """Spelling settles what the keys leave equal, such as `007` and `7`."""
    order = sorted(range(len(names)), key=keys.__getitem__)
    in_order = list(map(keys.__getitem__, order))
    if any(map(eq, in_order, in_order[1:])):
        order.sort(key=lambda position: (keys[position], names[position]))
    return order


def _values(numbers: list[str]) -> Sequence[Any]:
    return list(map(float, numbers))


def _word_keys(words: list[str]) -> Sequence[Any]:
    keys = []
    for start in range(0, len(words), _BLOCK):
        keys += _with_lengths(words[start : start + _BLOCK])
    return keys


def _with_lengths(words: list[str]) -> list[bytes]:
    """In lower case, with each number's length before it, so that text order is number order.

    For speed, all are done in one string, joined by a capital letter, which folded text lacks.
    """
    joined = "A".join(map(str.casefold, words)).encode(errors="surrogatepass")
    text = np.frombuffer(_LEADING_ZEROS.sub(b"", joined), np.uint8)
    is_digit = (text >= ord("0")) & (text <= ord("9"))
    edges = np.flatnonzero(np.diff(is_digit, prepend=False, append=False))
    starts, lengths = edges[0::2], edges[1::2] - edges[0::2]
    # A length takes two bytes: a digit, to sort as one, and a byte that cannot be the capital.
    marks = np.full((len(starts), 2), ord("0"), np.uint8)
    marks[:, 1] = 128 + np.minimum(lengths, _WIDEST_NUMBER)
    return np.insert(text, starts.repeat(2), marks.ravel()).tobytes().split(b"A")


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
        microseconds = value.astype("datetime64[us]")
        value = microseconds.item() if microseconds == value else str(value).replace("T", " ")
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
