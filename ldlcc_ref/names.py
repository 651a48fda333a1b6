"""Ids, labels and categories: their text, their natural order and their integer codes."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import count
from os.path import commonprefix
from typing import Any

import numpy as np

from ldlcc_ref.paper.checks import Ints

NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
LONG_NUMBER = 10**15  # from here on, a float or a spreadsheet may have rounded a whole number
_DIGITS = re.compile(r"[0-9]+")
_SHORT_NUMBER = re.compile(r"[0-9]{1,15}")
_LENGTH_MARKS = {length: "0" + chr(length) for length in range(100)}  # longer runs sort as text
_WHOLE_FLOAT = re.compile(r"(-?[0-9]+)[.,]0")


def coded(values: Iterable[Any]) -> tuple[Ints, list[Any]]:
    """Codes (V,), and the distinct values that they index, in order of first appearance."""
    code_of: defaultdict[Any, int] = defaultdict(count().__next__)
    return np.fromiter(map(code_of.__getitem__, values), np.int32), list(code_of)


def text_key(text: str) -> str:
    """A key that is equal for texts that differ only in case, Unicode form, spacing or `.0`."""
    key = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    whole = _WHOLE_FLOAT.fullmatch(key)
    return whole[1] if whole else key


def natural_order(names: Sequence[str]) -> list[int]:
    """The positions that sort `names`: numbers by value, then text with `w2` before `w10`."""
    # Most ids are one word and a number. The word decides nothing, and numbers sort much faster.
    word = commonprefix(list(names)).rstrip("0123456789")
    endings = [name[len(word) :] for name in names]
    is_word = not word or not NUMBER.fullmatch(word + "0")
    are_numbered = is_word and all(map(_SHORT_NUMBER.fullmatch, endings))
    keys = list(map(float, endings) if are_numbered else map(_sort_key, names))
    by_spelling = sorted(range(len(names)), key=names.__getitem__)  # settles `007` and `7`
    numbers = [position for position in by_spelling if isinstance(keys[position], float)]
    words = [position for position in by_spelling if isinstance(keys[position], str)]
    return sorted(numbers, key=keys.__getitem__) + sorted(words, key=keys.__getitem__)


def in_order(names: Iterable[str]) -> list[str]:
    """The `names`, sorted by `natural_order`."""
    names = list(names)
    return [names[position] for position in natural_order(names)]


def _sort_key(name: str) -> Any:
    return float(name) if NUMBER.fullmatch(name) else _DIGITS.sub(_with_length, name.casefold())


def _with_length(number: re.Match[str]) -> str:
    """A number's digits after their count, so that the order of text is that of numbers."""
    digits = number[0].lstrip("0")
    return _LENGTH_MARKS.get(len(digits), "0\xff") + digits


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
