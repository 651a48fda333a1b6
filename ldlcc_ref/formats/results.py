"""Labels from a stored result, queue or final file of any release, or from anyone's table."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ldlcc_ref.formats.classes import BLANK, Classes, usual_spellings
from ldlcc_ref.formats.distributions import (
    PREDICTION_TITLES,
    read_distributions,
)
from ldlcc_ref.formats.joins import (
    Items,
    as_saved,
    join,
    open_by_item,
    refuse_row,
    required_numbers,
)
from ldlcc_ref.formats.labels import RESULT_COLUMNS, Labels
from ldlcc_ref.formats.layouts import USUAL
from ldlcc_ref.formats.limits import MAX_CLASSES, MAX_QUESTIONS
from ldlcc_ref.formats.paths import compact
from ldlcc_ref.formats.table import Column, PathLike, Table, is_gap, open_table, title_key
from ldlcc_ref.formats.writing import input_paths
from ldlcc_ref.messages import listing, show
from ldlcc_ref.names import NUMBER, as_text, natural_order, text_key
from ldlcc_ref.paper.checks import Floats, Ints
from ldlcc_ref.paper.labels import winning_labels

_FURTHER_NUMBERS = ("majority_share", "runner_up_confidence", "within_one")
_NEVER_NONE = ("status", "tally", "majority_tie", "other_classes", "withdrawn_by")
_COUNT = re.compile(r": ([0-9]{1,15})(?:, |\Z)")  # ends an entry of a tally

Cells = dict[str, Column | Floats | Ints]  # a table's columns under our titles for them


def read_result(path: PathLike, *, encoding: str | None = None) -> Labels:
    """What `ldlcc label` or `calibrate` wrote. It may have further columns and status words.

    path: the result or queue, of this release or an earlier one.
    encoding: that of the file, if a spreadsheet has saved it in another code page.

    >>> from pathlib import Path
    >>> _ = Path("result.csv").write_text(",".join(RESULT_COLUMNS) + "\\na,oak,0.9,1,3,ok")
    >>> read_result("result.csv").labels
    ('oak',)
    """
    table = open_table(path, name="path", encoding=encoding)
    absent = [title for title in RESULT_COLUMNS if table.find(title) is None]
    if absent:
        raise ValueError(f"{table.name} has no column {listing(absent)}; give a result of ldlcc")
    by_question = _labels_in(table, None)
    if len(by_question) > 1:
        raise ValueError(
            f"{table.name} holds several questions ({listing(by_question)}); give the rows of one"
        )
    [labels] = by_question.values()
    return replace(labels, inputs=input_paths(path))


def read_labels(
    source: Any, *, classes: Iterable[Any] | None = None, encoding: str | None = None
) -> dict[str, Labels]:
    """The labels of each question. An ordinary job is the one question "".

    source: a result, fresh or stored; or a table of ids with labels or with probabilities.
    classes: come first among the classes, and may add some.
    encoding: that of a text file.
    """
    declared = classes if classes is None or isinstance(classes, str) else list(classes)
    names = Classes.declared(declared).names
    if isinstance(source, Labels):
        by_question = {"": source}
    elif isinstance(source, Mapping) and isinstance(next(iter(source.values()), None), Labels):
        by_question = dict(source)
    else:
        found = _labels_in(open_by_item(source, "result", encoding, Items()), names or None)
        inputs = input_paths(source)
        by_question = {name: replace(labels, inputs=inputs) for name, labels in found.items()}
    if declared is None:
        return by_question
    return {name: _with_classes(labels, declared) for name, labels in by_question.items()}


def _labels_in(table: Table, declared: Sequence[str] | None) -> dict[str, Labels]:
    is_result = all(table.find(title) is not None for title in RESULT_COLUMNS)
    is_final = {"label", "source", "crowd_label"} <= set(table.titles)
    label = table.find("label") if is_result or is_final else _label_column(table)
    if label is None:
        return {"": _from_probabilities(table, declared)}
    id_columns = join(table, Items()).id_columns
    if not id_columns:
        raise ValueError(f"{table.name} has no item ids; add a column 'item'")
    indices = _our_titles(table, id_columns[0], label)
    cells = _cells(table, indices, is_result, is_final)
    originals = {title: table.originals(indices[title]) for title in ("item", "label")}

    by_question = {}
    for question, rows in _questions(table, cells, is_result).items():
        part = {title: _taken(column, rows) for title, column in cells.items()}
        if question:
            del part["question"]
        if not is_result and not is_final:
            part["label"] = _respelled(_text(part, "label"), Classes.declared(declared))
        by_question[question] = _labels(table, part, originals, is_result)
    return by_question


def _label_column(table: Table) -> int | None:
    """The labels in anyone's table. Beside `prediction`, `label` often holds the truth."""
    found = table.find_all(*PREDICTION_TITLES) or table.find_all(*USUAL["label"], "class")
    if len(found) > 1:
        titles = listing([table.titles[index] for index in found])
        raise ValueError(f"{table.name}: {titles} could each be the label; keep one of them")
    return found[0] if found else None


def _cells(table: Table, indices: dict[str, int], is_result: bool, is_final: bool) -> Cells:
    """Our columns of numbers as arrays, and all others as text."""
    cells: Cells = {}
    for title, index in indices.items():
        is_further = title.startswith("p_") or title in _FURTHER_NUMBERS
        if is_further and not is_result:  # in anyone's table, `p_name` may hold anything
            is_further = all(map(NUMBER.fullmatch, filter(None, table.column(index).names)))
        if is_further or title in ("confidence", "raw_confidence", "votes"):
            cells[title] = _numbers(table, index, title)
        else:
            cells[title] = table.column(index, exact=is_result or is_final)
    if is_final:
        sources = _text(cells, "source")
        cells["status"] = sources.renamed(lambda by: by if by in ("expert", "gold") else "ok")
    elif "status" in cells:
        cells["status"] = _text(cells, "status").renamed(_status_words)
    if is_result:
        is_blank = ~_text(cells, "status").where(bool)
        refuse_row(table, is_blank, "has no status; run ldlcc label again")
    return cells


def _our_titles(table: Table, item: int, label: int) -> dict[str, int]:
    """The index of each column that has a title: ours first, and as we spell them."""
    indices = {"item": item, "label": label}
    for title in RESULT_COLUMNS[2:]:
        index = table.find(title)
        if index is not None:
            indices[title] = index
    taken = set(indices.values())
    for index, title in enumerate(table.titles):
        if title and index not in taken:
            indices.setdefault("question" if title_key(title) == "question" else title, index)
    return indices


def _numbers(table: Table, index: int, title: str) -> Floats | Ints:
    numbers = required_numbers(table, index).astype(float)
    if numbers.ndim > 1:
        raise ValueError(f"{table.name}: {show(title)} must hold one number in each row")
    if title == "votes":
        is_count = (numbers >= 0) & (numbers < 2**53) & (numbers % 1 == 0)
        refuse_row(table, ~is_count, "has no whole number of votes; correct it")
        return numbers.astype(np.int64)
    if title in ("confidence", "raw_confidence"):
        is_outside = (numbers < 0) | (numbers > 1 + 1e-6)  # a float32 may be just over 1
        refuse_row(table, is_outside, "has a confidence outside 0 to 1; give a probability")
        return np.minimum(numbers, 1)
    return numbers


def _status_words(status: str) -> str:
    """The status in lower case. An audit believes `expert`, so it counts only beside `gold`."""
    words = "".join(text_key(status).split()).split("+")
    if "expert" in words and "gold" not in words:
        return "+".join(word for word in words if word != "expert") or "ok"
    return "+".join(words)


def _text(cells: Cells, title: str) -> Column:
    """A column of text. One that is absent has no rows."""
    column = cells.get(title)
    return column if isinstance(column, Column) else Column.of([])


def _taken(column: Column | Floats | Ints, rows: Ints) -> Column | Floats | Ints:
    if len(rows) == len(column):
        return column
    return compact(column.take(rows)) if isinstance(column, Column) else column[rows]


def _questions(table: Table, cells: Cells, is_result: bool) -> dict[str, Ints]:
    """The rows of each question, in which no item may recur."""
    ids, asked = _text(cells, "item"), _text(cells, "question")
    refuse_row(table, ~ids.where(bool), "has no item id; add it, or delete the row")
    # In anyone else's table, a column `question` may as well hold each item's text.
    items_recur = len(ids.names) < len(ids)
    if len(asked) and (items_recur or (is_result and table.find("question") == 0)):
        refuse_row(table, ~asked.where(bool), "has no question; add it, or delete the row")
    else:
        asked = Column(np.zeros(len(ids), np.int32), [""])
    if items_recur:
        _, first = np.unique(ids.codes + asked.codes * np.int64(len(ids)), return_index=True)
        is_repeat = np.bincount(first, minlength=len(ids)) == 0
        cause = "repeats an earlier item; keep one row for each, or run ldlcc label on votes"
        refuse_row(table, is_repeat, cause)
    if len(asked.names) > MAX_QUESTIONS:
        raise ValueError(f"{table.name} is past the limit of {MAX_QUESTIONS:,} questions; split it")
    order = np.argsort(asked.codes, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(asked.codes[order])) + 1)
    return {asked[rows[0]]: rows for rows in sorted(groups, key=lambda rows: rows[0])}


def _respelled(labels: Column, classes: Classes) -> Column:
    """Anyone else's labels with one spelling for each class. Among numbers, NA is no label."""
    uses = Counter(labels.cells())
    are_numbers = all(NUMBER.fullmatch(text) or is_gap(text) for text in uses)
    class_of = usual_spellings(uses)
    for text in uses:
        code = classes.code(text)
        if code >= 0:
            class_of[text] = classes.names[code]
        elif code == BLANK or (are_numbers and is_gap(text)):
            class_of[text] = ""
    return labels.renamed(class_of.__getitem__)


def _labels(
    table: Table, cells: Cells, originals: Mapping[str, Mapping[str, Any]], is_result: bool
) -> Labels:
    """The labels in the cells of one question."""
    labels = _text(cells, "label")
    named = {*labels.names, *_text(cells, "runner_up").names, *_text(cells, "majority").names}
    for title, column in list(cells.items()):
        if title.startswith("p_") and not isinstance(column, Column):
            if np.isnan(column).all():
                del cells[title]  # a class of another question
            elif is_result:
                named.add(title.removeprefix("p_"))
    for cell in _text(cells, "other_classes").names:
        named.update(_listed(table, cell))
    if is_result and "tally" in cells and "majority" not in cells:
        named.update(_migrate_tally(cells, named))

    class_names = _class_names(table, named, labels.names)
    codes = Classes(class_names).codes(labels.names)[labels.codes]
    columns: dict[str, Any] = {}
    for title, column in cells.items():
        if isinstance(column, Column):
            own = originals.get(title, {})
            columns[title] = _values(column, own, "" if title in _NEVER_NONE else None)
        elif title in ("confidence", "raw_confidence"):
            columns[title] = np.where(codes >= 0, column, np.nan)
        else:
            columns[title] = column
    return Labels(
        items=tuple(_text(cells, "item").cells()),
        class_names=class_names,
        classes=tuple(_values(Column.of(class_names), originals["label"], None)),
        codes=codes,
        confidence=columns.get("confidence", np.full(len(codes), np.nan)),
        table=columns,
        withdrawn_by=max(_text(cells, "withdrawn_by").names, default=""),
    )


def _values(column: Column, originals: Mapping[str, Any], empty: str | None) -> list[Any]:
    """Each cell as the caller gave it, or else as text."""
    values = [originals.get(name, name) if name else empty for name in column.names]
    return list(map(values.__getitem__, column.codes.tolist()))


def _listed(table: Table, cell: str) -> list[str]:
    try:
        return list(map(as_text, json.loads(cell or "[]")))
    except (ValueError, TypeError, RecursionError):
        cause = f"{show(cell)} is not a JSON list of classes"
        raise ValueError(f"{table.name}: {cause}; clear that cell") from None


def _class_names(table: Table, named: set[str], in_use: Collection[str]) -> tuple[str, ...]:
    """The classes in natural order. A spreadsheet makes TRUE of a label, but leaves `p_true`."""
    if len(named - {""}) > MAX_CLASSES:
        raise ValueError(
            f"{table.name} has more labels than the limit of {MAX_CLASSES:,} classes, so they "
            "look like free text or ids; title the column of classes 'label'"
        )
    saved = set(map(as_saved, in_use))
    unused = [name for name in named if as_saved(name) not in saved]
    names = list(filter(None, [*in_use, *unused]))
    return tuple(names[position] for position in natural_order(names))


def _migrate_tally(cells: Cells, known: Collection[str]) -> set[str]:
    """The classes in a tally of version 1, from which the majority's columns are added."""
    tally, votes = _text(cells, "tally"), np.asarray(cells["votes"])
    awkward = sorted(filter(_COUNT.search, known), key=len, reverse=True)
    tallies = [_counts(text, awkward) for text in tally.names]
    totals = np.array([sum(counts.values()) for counts in tallies])
    if (totals[tally.codes] != votes).any():  # a spreadsheet makes a time of "1: 3"
        return set()
    most = [max(counts.values(), default=np.nan) for counts in tallies]
    first, ties = [], []
    for counts, highest in zip(tallies, most, strict=True):
        leaders = [name for name, count in counts.items() if count == highest]
        first.append(leaders[0] if leaders else "")
        ties.append(json.dumps(leaders if len(leaders) > 1 else [], ensure_ascii=False))
    cells["majority"] = Column.of(first).take(tally.codes)
    cells["majority_share"] = np.array(most)[tally.codes] / np.maximum(votes, 1)
    cells["majority_tie"] = Column.of(ties).take(tally.codes)
    return set().union(*tallies)


def _counts(tally: str, awkward: list[str]) -> dict[str, int]:
    """The votes by class in `cat: 2, dog: 1`. The `awkward` names hold what looks like a count."""
    counts = {}
    start = 0
    while start < len(tally):
        name = next((name for name in awkward if tally.startswith(f"{name}: ", start)), "")
        count = _COUNT.search(tally, start + len(name))
        if count is None:
            return {}
        counts[tally[start : count.start()]] = int(count[1])
        start = count.end()
    return counts


def _from_probabilities(table: Table, declared: Sequence[str] | None) -> Labels:
    """Each item's likeliest class, with its probability as the confidence."""
    try:
        file = read_distributions(table, classes=declared)
    except ValueError as error:
        cause = "without a column 'label' or 'prediction', a table is read as probabilities"
        raise ValueError(f"{error} ({cause})") from None
    columns = {
        "item": [file.typed_items.get(name, name) for name in file.items],
        "label": [file.classes[code] for code in winning_labels(file.P).tolist()],
        "confidence": file.P.max(axis=1),
    }
    labels = _labels_in(open_table(columns, name=table.name), file.classes)[""]
    return _with_classes(labels, file.classes)


def _with_classes(labels: Labels, declared: Iterable[Any]) -> Labels:
    """The same labels, with the `declared` classes first, whether or not any item has them."""
    known = Classes(labels.class_names)
    values = {}
    for value in declared:
        code = known.code(as_text(value))
        values[known.names[code] if code >= 0 else as_text(value)] = value
    values.update(zip(labels.class_names, labels.classes, strict=True))
    new_codes = np.append(Classes(tuple(values)).codes(labels.class_names), -1)
    return Labels(
        items=labels.items,
        class_names=tuple(values),
        classes=tuple(values.values()),
        codes=new_codes[labels.codes],
        confidence=labels.confidence,
        table=labels.columns,
        withdrawn_by=labels.withdrawn_by,
        inputs=labels.inputs,
    )
