"""Features, gold and probabilities that are already in memory, by the ids of their items."""

from collections.abc import Mapping, Sequence, Sized
from datetime import date
from typing import Any

import numpy as np

from ldlcc_ref.features import Encoder, FeatureTable, feature_table
from ldlcc_ref.formats import (
    DistributionFile,
    FeatureFile,
    GoldFile,
    counted,
    find_columns,
    header_key,
    listing,
    match_ids,
    matched_spellings,
    names_gold,
)
from ldlcc_ref.frames import cells, frame_columns, is_numeric
from ldlcc_ref.job.frame_votes import LABELS_OR_ROW_NUMBERS, VoteReader, by_name, id_names
from ldlcc_ref.names import NUMBER, as_text, natural_order
from ldlcc_ref.paper import checks

_OUR_LABELS = (None, "label", "runner_up", "crowd_label")
_ROW_ORDER = "give a table with an item column, such as {'item': ids, 'x': values}"


class TableReader:
    def __init__(self, votes: VoteReader) -> None:
        self.votes, self.sources, self.fitting = votes, votes.sources, votes.fitting

    def features(self, items: Sequence[str], fitted: Encoder | None) -> FeatureFile:
        ids, columns = self._keyed("features", self.sources.features, items)
        odd = [name for name in columns if self.fitting and _is_no_feature(name, columns[name])]
        if len(odd) == len(columns):
            raise ValueError(f"features has only labels, ids or free text: {listing(odd)}")
        table = feature_table("features", {k: columns[k] for k in columns if k not in odd}, fitted)
        notes = [f"features: left out, as labels, ids or free text: {listing(odd)}"] * bool(odd)
        order = natural_order(ids)
        table = FeatureTable(table.values[order], table.names, table.categories)
        return FeatureFile(tuple(ids[row] for row in order), table, tuple(notes))

    def probabilities(self, items: Sequence[str], classes: Sequence[str]) -> DistributionFile:
        given = self.sources.probabilities
        ids, columns = self._keyed("probabilities", given, items)
        table = feature_table("probabilities", columns)
        names = [name.removeprefix("p_") for name in table.names]
        if len(columns) == 1:  # one matrix, whose columns have no names
            numbers = list(map(str, range(len(names))))
            names = numbers if set(classes) <= set(numbers) else list(classes)
            if names != numbers and (self.sources.classes is None or len(names) != len(numbers)):
                raise ValueError(
                    "probabilities has no class names; give a table with a column for each class"
                    + ", or list them in order in --classes" * self.fitting
                )
        if table.categories:
            raise ValueError("probabilities has a column of text; keep the ids and the classes")
        P = checks.distributions(table.values)
        order = natural_order(ids)
        return DistributionFile(tuple(ids[row] for row in order), tuple(names), P[order], ())

    def gold(self, argument: str, items: Sequence[str], classes: Sequence[str]) -> GoldFile:
        given = getattr(self.sources, argument)
        given = given.labels if isinstance(given, GoldFile) else given
        if is_empty(given):
            return GoldFile({}, ())
        ids, columns = self._keyed(argument, given, items, once=False)
        chosen = self.sources.gold_column
        if columns.keys() & {"raw_confidence", "crowd_label"} and chosen in _OUR_LABELS:
            raise ValueError(
                f"{argument} is a result of this package, whose labels are not gold; "
                "name the expert's column with --gold-column"
            )
        found = [chosen] if chosen in columns else list(columns)
        if len(found) > 1:
            found = [name for name in found if names_gold(str(name))]
        if len(found) != 1 or (chosen is not None and len(columns) > 1 and chosen not in columns):
            raise ValueError(
                f"{argument} has the columns {listing(list(map(str, columns)))}; "
                "name the one that holds the labels with --gold-column"
            )
        pairs = zip(ids, cells(columns[found[0]]), strict=True)
        answers = {
            (item, as_text(label)) for item, label in pairs if not self.votes.is_no_answer(label)
        }
        id_names(argument, sorted(item for item, _ in answers), once=True)
        given = dict(answers)
        class_of = matched_spellings(sorted({*given.values()}), classes)
        if unknown := sorted({*given.values()} - class_of.keys()):
            raise ValueError(
                f"{argument} has {listing(unknown)}, but the classes are {listing(classes)}; "
                "correct it, or add it to --classes or --missing"
            )
        strangers = sorted(given.keys() - set(items))
        notes = [f"{argument}: left out, as not in the job: {listing(strangers)}"] * bool(strangers)
        labels = {item: class_of[given[item]] for item in items if item in given}
        return GoldFile(labels, tuple(notes))

    def _keyed(
        self, argument: str, given: Any, items: Sequence[str], once: bool = True
    ) -> tuple[list[str], Any]:
        """The ids of a table that describes items, and its other columns."""
        index, known = getattr(given, "index", None), set(items)
        if isinstance(given, np.ndarray | list | tuple):
            columns, index = {"x": given}, None
        elif getattr(given, "ndim", 2) == 1 and hasattr(given, "items"):  # a pandas Series
            columns = {"x": given}
        elif isinstance(given, Mapping) and not known.isdisjoint(map(as_text, given)):
            columns, index = {"x": list(given.values())}, list(given)
        else:
            columns = frame_columns(argument, given)
            names = list(columns)
            usual = [names[position] for position in find_columns(names)["item"]]
            found = [
                n
                for n in (self.votes.id_column, getattr(index, "name", None), *usual)
                if n in names
            ]
            if found:
                has_ids = (
                    n for n in found if not known.isdisjoint(map(as_text, cells(columns[n])))
                )
                index = columns.pop(next(has_ids, found[0]))
        if not columns:
            raise ValueError(f"{argument} has no column beside the ids")
        if index is None:
            return self._by_position(argument, len(next(iter(columns.values()))), items), columns
        values = cells(index)
        ids = id_names(argument, values, once=False)
        # After a sort or a filter, row numbers show only by a 0 that is no item.
        numbered = type(index).__name__ == "RangeIndex" or ("0" in ids and "0" not in known)
        is_unnamed = index is getattr(given, "index", None) and given.index.name is None
        if numbered and is_unnamed and not known <= set(ids):
            raise ValueError(f"{argument} has row numbers but no item ids; {_ROW_ORDER}")
        item_of = match_ids(ids, items)  # pandas reads a file's 007 as 7
        ids = id_names(argument, [item_of.get(name, name) for name in ids], once)
        if known and known.isdisjoint(ids):
            raise ValueError(
                f"{argument}: none of its items ({listing(ids, 3)}) is in the job "
                f"({listing(items, 3)}); {_ROW_ORDER}"
            )
        if self.votes.originals.items or not known:
            self.votes.originals.items.update(by_name(values) | self.votes.originals.items)
        return ids, columns

    def _by_position(self, argument: str, n_rows: int, items: Sequence[str]) -> list[str]:
        numbers = list(map(str, range(n_rows)))
        if not items:
            self.votes.originals.items.update(by_name(range(n_rows)))
        rows = self.votes.rows or (items if len(items) == 1 or list(items) == numbers else ())
        if items and len(rows) != n_rows:
            raise ValueError(
                f"{argument} has {counted(n_rows, 'row')} and no ids, so it cannot be joined to "
                f"the job's {counted(len(items), 'item')} ({listing(items, 3)}); {_ROW_ORDER}"
            )
        return list(rows or numbers)


def is_empty(given: Any) -> bool:
    """Whether an object in memory has no rows."""
    parts = given.values() if isinstance(given, Mapping) else [given]
    return all(isinstance(p, Sized) and not isinstance(p, str) and not len(p) for p in parts)


def _is_no_feature(name: Any, column: Any) -> bool:
    """Whether a column would leak the label, or holds text that hardly ever repeats."""
    if header_key(str(name)) in LABELS_OR_ROW_NUMBERS:
        return True
    if is_numeric(column):
        return False
    texts = {cell for cell in cells(column) if isinstance(cell, str | date)}
    return len(texts) > max(10, 0.9 * len(column)) and not any(
        map(NUMBER.fullmatch, map(str, texts))
    )
