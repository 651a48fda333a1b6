"""From a table to `Labels`: a stored result, anyone's ids and labels, or probabilities."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ldlcc_ref.errors import InputError, Message
from ldlcc_ref.formats.classes import Classes, found_classes
from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.distributions import distributions_of, has_probabilities
from ldlcc_ref.formats.joins import id_column
from ldlcc_ref.formats.labels import RESULT_COLUMNS, Labels, Majority, status_marks
from ldlcc_ref.formats.messages import MAX_CLASSES, listing, show
from ldlcc_ref.formats.spellings import id_key, label_key, spelling_note
from ldlcc_ref.formats.tables import as_table
from ldlcc_ref.formats.tables.headers import ROLES, candidates, header_key
from ldlcc_ref.formats.tables.numbers import number_columns, require_numbers
from ldlcc_ref.formats.tables.sources import PathLike
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.formats.version_1 import Tallies, migrate_tallies
from ldlcc_ref.formats.writing import input_paths
from ldlcc_ref.names import NUMBER, as_text, natural_order
from ldlcc_ref.paper.checks import Ints, Mask
from ldlcc_ref.paper.labels import label_entries, winning_labels

_PREDICTIONS = {"prediction", "predicted", "predictedlabel", "predictedclass", "pred", "ypred"}
# Beside `prediction`, a column `label` often holds the truth, so neither outranks the other.
_LABEL_NAMES = ({*ROLES["label"][0], *_PREDICTIONS}, ROLES["label"][1])
_ROUNDING = 1e-6  # of a float32 probability
_FURTHER_NUMBERS = ("majority_share", "runner_up_confidence", "within_one")
_FURTHER_TEXTS = ("tally", "majority_tie", "other_classes", "withdrawn_by")


def read_result(path: PathLike, *, encoding: str | None = None) -> Labels:
    """Read what `ldlcc label` or `calibrate` wrote. It may have further columns and status words.

    path: the result or queue, of this release or an earlier one.
    encoding: of the file, if a spreadsheet has saved it in another code page.

    >>> from pathlib import Path
    >>> _ = Path("result.csv").write_text(",".join(RESULT_COLUMNS) + "\\na,oak,0.9,1,3,ok")
    >>> read_result("result.csv").labels
    ('oak',)
    """
    table = as_table(path, name="path", encoding=encoding)
    absent = [name for name in RESULT_COLUMNS if _find(table, name) is None]
    if absent:
        raise InputError(
            f"{table.name} has no column {listing(absent)}; give a result of ldlcc label"
        )
    by_question = labels_in(table)
    if len(by_question) > 1:
        raise InputError(
            f"{table.name} holds several questions ({listing(by_question)}); give the rows of one"
        )
    [labels] = by_question.values()
    return replace(labels, inputs=input_paths(path))


def labels_in(table: Table, classes: Sequence[Any] | None = None) -> dict[str, Labels]:
    """The labels of each question in a table; the one question of a plain table is called ""."""
    if not table.n_rows:
        raise InputError(f"{table.name} has nothing under its header; export it again")
    if _is_result(table):
        table = table.with_spaces()
    question = _find(table, "question")
    ids = id_column(table, repeats=True)
    plain_id = _find(table, "id")
    if ids == question and plain_id is not None:
        ids = plain_id  # the other holds a question's name or text
    if question is None or question == ids or not _names_questions(table, ids, question):
        return {"": _labels_of(table, ids, classes)}
    names = table[question].compact()
    table.refuse(~names.where(bool), "has no question; add it or delete the row")
    return {
        name: _labels_of(table.take(names.codes == code), ids, classes, question)
        for code, name in enumerate(names.names)
    }


def _find(table: Table, name: str) -> int | None:
    found = candidates(table.header, [{header_key(name)}])
    if not found:
        return None
    return table.only(name, found, Message("keep one of them"))


def _is_result(table: Table) -> bool:
    return all(_find(table, name) is not None for name in RESULT_COLUMNS)


def _names_questions(table: Table, ids: int, question: int) -> bool:
    """In anyone else's table, a column `question` may as well hold each item's text."""
    repeats_items = len(table[ids].compact().names) < table.n_rows
    return repeats_items or (question == 0 and _is_result(table))


def _labels_of(
    table: Table, item: int, declared: Sequence[Any] | None, question: int | None = None
) -> Labels:
    ids = table[item]
    table.refuse(~ids.where(bool), "has no item id; add it or delete the row")
    table.refuse(
        ids.first_rows() != np.arange(table.n_rows),
        "repeats an earlier item; keep one row for each, or run ldlcc label if these are votes",
    )
    names = ROLES["label"] if _is_result(table) else _LABEL_NAMES
    found = [index for index in candidates(table.header, names) if index != item]
    if not found and (has_probabilities(table) or _has_only_numbers(table, item)):
        return _from_probabilities(table, item, declared)
    label = table.only("label", found, Message("keep one, and call it 'label'"))

    given = table[label].compact()
    if not _is_result(table):
        given = _as_classes(table, given, ids, declared)

    columns: dict[str, Any] = {
        "item": _typed_cells(ids, table.typed(item)),
        "label": _typed_cells(given, table.typed(label)),
    }
    columns |= _measures(table)
    columns |= _further_columns(table, {item, label, question}, columns)
    missing = np.full(table.n_rows, np.nan)
    votes = columns.get("votes", np.zeros(table.n_rows, np.int64))

    values = _named_classes(table, columns, given, table.typed(label))
    tallies = _old_tallies(table, votes, values)
    if tallies is not None:
        values = {name: name for name in tallies.classes} | values
    values = _without_respelled(values, given)
    classes = tuple(values)
    codes = _class_codes(given, classes)
    for name in ("confidence", "raw_confidence"):
        if name in columns:
            columns[name] = np.where(codes >= 0, columns[name], np.nan)
    return Labels(
        items=tuple(ids.cells()),
        classes=classes,
        class_values=tuple(values.values()),
        codes=codes,
        confidence=columns.get("confidence", missing),
        raw_confidence=columns.get("raw_confidence", missing),
        votes=votes,
        marks=_marks(table),
        columns=columns,
        majority=_majority(table, columns, tallies, classes),
        withdrawn_by=next(filter(None, columns.get("withdrawn_by", ())), ""),
        notes=tuple(table.notes),
    )


def _has_only_numbers(table: Table, item: int) -> bool:
    """Whether there are several columns beside the ids, which may then be headed by classes."""
    cells = [cell for row in table.head for index, cell in enumerate(row) if index != item]
    return len(table.header) > 2 and all(map(NUMBER.fullmatch, filter(None, cells)))


def _as_classes(
    table: Table, labels: Column, ids: Column, declared: Sequence[Any] | None
) -> Column:
    """Anyone else's labels are respelled as votes are, and a word for no answer becomes ""."""
    if len(labels.names) > MAX_CLASSES:
        return labels  # to be refused
    classes = Classes.declared(declared)
    class_of = classes.spellings(labels.names)
    class_of |= dict.fromkeys(classes.no_votes(labels.names), "")
    others = labels.where(lambda name: name not in class_of)
    if others.any():
        class_of |= found_classes(table.name, labels.take(others).compact(), ids.take(others))
    note = spelling_note(class_of)
    if note:
        table.note(note)
    return labels.replaced(class_of)


def _from_probabilities(table: Table, item: int, declared: Sequence[Any] | None) -> Labels:
    """Each item's likeliest class, with its probability as the confidence."""
    given = distributions_of(table, declared, column=table.header[item])
    codes = winning_labels(given.P)
    confidence = label_entries(given.P, codes)
    own_ids = table.typed(item)
    columns = {
        "item": [own_ids.get(name, name) for name in given.items],
        "label": [given.classes[code] for code in codes.tolist()],
        "confidence": confidence,
    }
    return Labels(
        items=given.items,
        classes=given.classes,
        class_values=given.classes,
        codes=codes,
        confidence=confidence,
        raw_confidence=np.full(len(codes), np.nan),
        votes=np.zeros(len(codes), np.int64),
        marks=status_marks(_all_ok(len(codes))),
        columns=columns,
        notes=given.notes,
    )


def _measures(table: Table) -> dict[str, Any]:
    """Those of the confidences, the votes and the status that the table has, checked."""
    names = {}
    for name in ("confidence", "raw_confidence", "votes"):
        index = _find(table, name)
        if index is not None:
            names[index] = name
    found = number_columns(table, list(names)) if names else {}
    columns: dict[str, Any] = {}
    for index, name in names.items():
        values = np.asarray(require_numbers(table, index, found[index]), float)
        if values.ndim != 1:
            raise InputError(f"{table.name}: {show(name)} must hold single numbers")
        if name == "votes":
            is_count = (values >= 0) & (values < 2**53) & (values % 1 == 0)
            table.refuse(~is_count, "has no whole number of votes; correct it")
            columns[name] = values.astype(np.int64)
        else:
            outside = (values < 0) | (values > 1 + _ROUNDING)
            table.refuse(outside, "has a confidence outside 0 to 1; give a probability")
            columns[name] = np.minimum(values, 1)
    if _find(table, "status") is not None:
        status = _status(table)
        if _is_result(table):
            table.refuse(~status.where(bool), "has no status; run ldlcc label again")
        columns["status"] = status.cells()
    return columns


def _status(table: Table) -> Column:
    index = _find(table, "status")
    if index is None:
        return _all_ok(table.n_rows)
    return table[index].renamed(lambda text: "".join(label_key(text).split()))


def _marks(table: Table) -> dict[str, Mask]:
    """An audit believes the mark `expert`, so only our own ways of writing it count."""
    marks = status_marks(_status(table))
    marks["expert"] &= marks["gold"]
    is_final_file = {"source", "crowd_label"} <= set(table.header)
    if is_final_file:
        marks["expert"] = table[table.header.index("source")].where(lambda text: text == "expert")
    return marks


def _all_ok(n_items: int) -> Column:
    return Column(np.zeros(n_items, np.int32), ["ok"])


def _further_columns(table: Table, taken: set[int | None], known: dict[str, Any]) -> dict[str, Any]:
    """Our own numbers as floats, and any other column as it came, with None for an empty cell."""
    keys = set(map(header_key, known))
    indices = []
    for index, name in enumerate(table.header):
        if name and index not in taken and header_key(name) not in keys:
            indices.append(index)
    columns: dict[str, Any] = {}
    for index, column in zip(indices, table.columns(indices), strict=True):
        name = table.header[index]
        filled = list(filter(None, column.compact().names))
        if name.startswith("p_") and not filled:
            continue  # a class of another question
        is_ours = name.startswith("p_") or name in _FURTHER_NUMBERS
        if is_ours and all(map(NUMBER.fullmatch, filled)):
            column = column.compact()
            columns[name] = np.array([cell or "nan" for cell in column.names], float)[column.codes]
        elif name in _FURTHER_TEXTS:
            columns[name] = column.cells()
        else:
            columns[name] = _typed_cells(column, table.typed(index))
    return columns


def _typed_cells(column: Column, own: Mapping[str, Any]) -> list[Any]:
    values = [own.get(name, name) if name else None for name in column.names]
    return list(map(values.__getitem__, column.codes.tolist()))


def _named_classes(
    table: Table, columns: dict[str, Any], labels: Column, typed: Mapping[str, Any]
) -> dict[str, Any]:
    """The caller's value for each class that any column names."""
    names = [name[2:] for name in columns if name.startswith("p_") and _is_result(table)]
    for cell in set(columns.get("other_classes", ())):
        names += _listed(table, cell)
    values = {name: name for name in names}
    for index in (_find(table, "runner_up"), _find(table, "majority")):
        if index is not None:
            own = table.typed(index)
            values |= {name: own.get(name, name) for name in table[index].compact().names if name}
    values |= {name: typed.get(name, name) for name in labels.compact().names if name}
    if len(values) > MAX_CLASSES:
        raise InputError(
            f"{table.name} has more labels than the limit of {MAX_CLASSES:,} classes, so they "
            "look like free text or ids; call the column of classes 'label'"
        )
    return values


def _listed(table: Table, cell: str) -> tuple[str, ...]:
    """The classes in a cell of `other_classes` or `majority_tie`, which holds a JSON list."""
    try:
        return tuple(map(as_text, json.loads(cell or "[]")))
    except (ValueError, TypeError, RecursionError):
        raise InputError(
            f"{table.name}: {show(cell)} is not a list of classes; clear that cell"
        ) from None


def _old_tallies(table: Table, votes: Ints, known: Collection[str]) -> Tallies | None:
    tally = _find(table, "tally")
    if tally is None or _find(table, "majority") is not None:
        return None
    return migrate_tallies(table[tally], votes, known)


def _majority(
    table: Table, columns: dict[str, Any], tallies: Tallies | None, classes: Sequence[str]
) -> Majority | None:
    if tallies is not None:
        first = Column(tallies.kind, [names[0] if names else "" for names in tallies.leaders])
        ties = [names if len(names) > 1 else () for names in tallies.leaders]
        return Majority(_class_codes(first, classes), tallies.share, tallies.kind, ties)
    label = _find(table, "majority")
    tie = _find(table, "majority_tie")
    share = columns.get("majority_share")
    if label is None or tie is None or not isinstance(share, np.ndarray):
        return None
    cells = table[tie].compact()
    ties = [_listed(table, cell) for cell in cells.names]
    return Majority(_class_codes(table[label], classes), share, cells.codes, ties)


def _without_respelled(values: dict[str, Any], labels: Column) -> dict[str, Any]:
    """In natural order. A spreadsheet makes TRUE of the label true, but leaves a header alone."""
    in_use = set(labels.compact().names)
    keys_in_use = set(map(id_key, in_use))
    names = [name for name in values if name in in_use or id_key(name) not in keys_in_use]
    return {names[index]: values[names[index]] for index in natural_order(names)}


def _class_codes(column: Column, classes: Sequence[str]) -> Ints:
    position = {id_key(name): index for index, name in enumerate(classes)}
    exact = {name: index for index, name in enumerate(classes)}
    codes = [exact.get(name, position.get(id_key(name), -1)) for name in column.names]
    return np.array(codes)[column.codes]
