"""For speed: a delimited file with one full row on each line, read without a list for each row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.tables.text import Text
from ldlcc_ref.names import Coder
from ldlcc_ref.paper.checks import Floats, Ints

_BLOCK = 2**21  # bytes
_LINE_END = re.compile(rb"\r\n?|\n")
_NEWLINE, _QUOTE = b'\n"'
_WORD = 8  # bytes
_LONGEST_KEY = 8 * _WORD
_FEWEST_ROWS = 200  # below this, NumPy's calls cost more than they save
_FIRST_BYTES = np.array([256**n - 1 for n in range(_WORD + 1)], np.uint64)  # masks for a word
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class PlainLines:
    """Each method gives None for a file that needs more care, which is then read row by row.

    `above` lines are passed over, and each of the others must have `width` cells.
    """

    text: Text
    separator: str  # one ASCII character

    def columns(self, above: int, width: int, indices: Sequence[int]) -> dict[int, Column] | None:
        coders = {index: Coder() for index in indices}
        codes: dict[int, list[Ints]] = {index: [] for index in indices}
        size = _BLOCK * min(1 + width // 200, 8)  # each column of a block has a fixed cost
        for block in self._blocks(above, size):
            ends = _cell_ends(block, ord(self.separator), width)
            if ends is None:
                return None
            line_starts = np.append(0, ends[-1, :-1] + 1)
            padded = block + bytes(_LONGEST_KEY)
            for index, coder in coders.items():
                starts = ends[index - 1] + 1 if index else line_starts
                cells, which = _distinct_cells(padded, starts, ends[index])
                codes[index].append(coder.codes_of(cells)[which])
        if not all(codes.values()):
            return None
        return {i: _column(np.concatenate(codes.pop(i)), list(coders[i].code_of)) for i in indices}

    def numbers(
        self, above: int, width: int, indices: Sequence[int]
    ) -> tuple[dict[int, Floats], dict[int, Column]] | None:
        """The columns `indices` as numbers, and all the others as text."""
        coders = {index: Coder().code_of for index in set(range(width)).difference(indices)}
        try:
            values = np.loadtxt(
                islice(self.text.lines(), above, None),
                delimiter=self.separator,
                quotechar='"',
                comments=None,
                converters={index: code_of.__getitem__ for index, code_of in coders.items()},
                ndmin=2,
            )
        except (ValueError, TypeError):
            return None
        n_rows = 1 + self.text.data.count(b"\n", *self._span(above))
        has_stray_quote = any('"' in "".join(code_of) for code_of in coders.values())
        if values.shape != (n_rows, width) or has_stray_quote:
            return None
        texts = {i: Column(values[:, i].astype(np.int32), list(coders[i])) for i in coders}
        return {index: values[:, index] for index in indices}, texts

    def _span(self, above: int) -> tuple[int, int]:
        """Where the rows start in the bytes, and where the last one ends."""
        data = self.text.data
        start = 0
        for line_end in islice(_LINE_END.finditer(data), above):
            start = line_end.end()
        if above and not start:
            return 0, 0
        tail = data[-1000:]
        return start, len(data) - len(tail) + len(tail.rstrip(b"\r\n"))

    def _blocks(self, above: int, size: int) -> Iterator[bytes]:
        """Whole lines, each ending in LF."""
        data = self.text.data
        start, end = self._span(above)
        while start < end:
            cut = data.find(b"\n", start + size, end)
            block = data[start : end if cut < 0 else cut] + b"\n"
            start += len(block)
            yield block.replace(b"\r\n", b"\n") if b"\r" in block else block


def _cell_ends(block: bytes, separator: int, width: int) -> Ints | None:
    """The position (width, rows) of the separator or line end after each cell."""
    if b"\r" in block:
        return None
    raw = np.frombuffer(block, np.uint8)
    is_newline = raw == _NEWLINE
    n_rows = np.count_nonzero(is_newline)
    ends = np.flatnonzero(is_newline | (raw == separator))
    if b'"' in block:
        quotes = np.flatnonzero(raw == _QUOTE)
        # A quote opens a cell, closes one, or is doubled. Index -1 is the block's last line end.
        outer_neighbours = np.append(raw[quotes[0::2] - 1], raw[quotes[1::2] + 1])
        if not np.isin(outer_neighbours, [separator, _NEWLINE, _QUOTE]).all():
            return None
        ends = ends[np.searchsorted(quotes, ends) % 2 == 0]
    if len(ends) != n_rows * width or not is_newline[ends[width - 1 :: width]].all():
        return None
    return ends.reshape(n_rows, width).T.astype(np.int32, order="C")


def _distinct_cells(block: bytes, starts: Ints, ends: Ints) -> tuple[list[bytes], Ints]:
    """Cells in order of first appearance, and which of them each row holds. Some may repeat."""
    lengths = ends - starts
    if len(starts) < _FEWEST_ROWS or lengths.max() > _LONGEST_KEY:
        spans = zip(starts.tolist(), ends.tolist(), strict=True)
        return [block[start:end] for start, end in spans], np.arange(len(starts))
    words = _as_words(block, starts, lengths)
    twins = _earlier_twins(words)
    firsts = np.flatnonzero(twins == np.arange(len(twins)))
    position = np.empty(len(twins), np.int32)
    position[firsts] = np.arange(len(firsts))
    cells = np.stack([word[firsts] for word in words], axis=1).astype("<u8", copy=False)
    return cells.view(f"S{_WORD * len(words)}").ravel().tolist(), position[twins]


def _as_words(block: bytes, starts: Ints, lengths: Ints) -> list[NDArray[np.uint64]]:
    """Each cell as a few 64-bit numbers, filled up with zeros, which no text holds."""
    word_at: NDArray[np.uint64] = np.ndarray(len(block) - _WORD + 1, "<u8", block, strides=[1])
    return [
        word_at[starts + offset] & _FIRST_BYTES.take(lengths - offset, mode="clip")
        for offset in range(0, max(lengths.max(), 1), _WORD)
    ]


def _earlier_twins(words: list[NDArray[np.uint64]]) -> Ints:
    """For each row, the first row with the same words, by a hash table; on a collision, itself."""
    rows = np.arange(len(words[0]), dtype=np.int32)
    hashes = np.zeros(len(rows), np.uint64)
    for word in words:
        hashes ^= word
        hashes ^= hashes >> np.uint64(29)
        hashes *= _MIXER
    n_bits = len(rows).bit_length() + 2
    slots = (hashes >> np.uint64(64 - n_bits)).astype(np.intp)
    first_in_slot = np.empty(2**n_bits, np.int32)
    first_in_slot[slots[::-1]] = rows[::-1]  # the last to be stored is the earliest
    twins = first_in_slot[slots]
    is_twin = np.logical_and.reduce([word[twins] == word for word in words])
    return np.where(is_twin, twins, rows)


def _column(codes: Ints, cells: list[bytes]) -> Column:
    column = Column(codes, list(map(bytes.decode, cells)))
    return column.renamed(_unquoted) if '"' in "".join(column.names) else column


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell.startswith('"') else cell
