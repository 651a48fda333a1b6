"""For speed: a delimited file with one full row on each line, read without a list for each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.tables.text import Text
from ldlcc_ref.names import Coder
from ldlcc_ref.paper.checks import Floats


@dataclass(frozen=True, eq=False)
class PlainLines:
    """Each method gives None for a file that needs more care, which is then read row by row."""

    text: Text
    separator: str

    def columns(self, above: int, width: int, indices: Sequence[int]) -> dict[int, Column] | None:
        found = self._load(above, width, indices, np.int32, len)
        return None if found is None else found[1]

    def numbers(
        self, above: int, width: int, indices: Sequence[int]
    ) -> tuple[dict[int, Floats], dict[int, Column]] | None:
        """The columns `indices` as numbers, and all the others as text."""
        others = sorted(set(range(width)).difference(indices))
        found = self._load(above, width, others, float, None)
        if found is None:
            return None
        return {index: found[0][:, index] for index in indices}, found[1]

    def _load(self, above: int, width: int, texts: Sequence[int], dtype: type, other: Any) -> Any:
        coders = {index: Coder().code_of for index in texts}
        converters = dict.fromkeys(range(width) if other else (), other)
        converters |= {index: code_of.__getitem__ for index, code_of in coders.items()}
        dialect: Any = {"delimiter": self.separator, "quotechar": '"', "comments": None, "ndmin": 2}
        n_rows = len(self.text.data.rstrip().splitlines()) - above
        if n_rows < 1:
            return None
        try:
            rows = islice(self.text.lines(), above, None)
            values = np.loadtxt(rows, dtype, converters=converters, **dialect)
        except (ValueError, TypeError):
            return None
        if values.shape != (n_rows, width) or any('"' in "".join(c) for c in coders.values()):
            return None
        return values, {
            i: Column(values[:, i].astype(np.int32), list(c)) for i, c in coders.items()
        }
