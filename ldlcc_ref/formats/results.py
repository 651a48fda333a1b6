"""Labels from a stored result, queue or final file of any release, or from anyone's table."""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ldlcc_ref.formats.classes import Classes
from ldlcc_ref.formats.distributions import PREDICTION_TITLES, read_distributions
from ldlcc_ref.formats.joins import Items, as_saved, join, open_by_item, refuse_row
from ldlcc_ref.formats.labels import RESULT_COLUMNS, Labels
from ldlcc_ref.formats.layouts import USUAL
from ldlcc_ref.formats.limits import MAX_CLASSES, MAX_QUESTIONS
from ldlcc_ref.formats.table import (
    Column,
    PathLike,
    Table,
    is_error,
    is_gap,
    numbers_in,
    open_table,
)
from ldlcc_ref.formats.writing import input_paths
from ldlcc_ref.messages import listing, show
from ldlcc_ref.names import NUMBER, as_text, coded, in_order, text_key
from ldlcc_ref.paper.checks import Ints
from ldlcc_ref.paper.labels import winning_labels

_CONFIDENCES = ("confidence", "raw_confidence")
_FURTHER_NUMBERS = re.compile(r"p_.*|majority_share|runner_up_confidence|within_one", re.DOTALL)
_NEVER_NONE = ("status", "tally", "majority_tie", "other_classes", "withdrawn_by")
_COUNT = re.compile(r": ([0-9]{1,15})(?:, |\Z)")  # ends an entry of a tally
_FLOAT = re.compile(r"[+-]?[0-9]{1,15}(\.[0-9]*(e[+-]?[0-9]+)?|e[+-][0-9]+|,00?)")
_WHOLE = re.compile(r"-?[0-9]{1,15}")
_PLAIN = str.maketrans("−", "-", "\u200b\u200e\u200f\u2060\ufeff")

Arrays = dict[str, NDArray[Any]]  # columns under our titles: numbers, or objects that are text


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
    is_result = all(map(table.find_all, RESULT_COLUMNS))
    is_final = {"label", "source", "crowd_label"} <= set(table.titles)
    is_ours = is_result or is_final
    found = [table.require("label")] if is_ours else table.find_all(*PREDICTION_TITLES)
    found = found or table.find_all(*USUAL["label"], "class")
    if not found:
        return {"": _from_probabilities(table, declared)}
    if len(found) > 1:  # beside `prediction`, `label` often holds the truth
        titles = listing([table.titles[index] for index in found])
        raise ValueError(f"{table.name}: {titles} could each be the label; keep one of them")
    indices = _our_titles(table, found[0])
    columns = {}
    for title, index in indices.items():
        if _holds_numbers(table, index, title, is_result):
            columns[title] = _numbers(table, index, title)
        else:
            column = table.column(index, exact=is_ours)
            names = list(map(_status, column.names)) if title == "status" else column.names
            columns[title] = np.array(names, object)[column.codes]
    if is_final:
        is_settled = np.isin(columns["source"], ["expert", "gold"])
        columns["status"] = np.where(is_settled, columns["source"], "ok")
    if is_result:
        refuse_row(table, columns["status"] == "", "has no status; run ldlcc label again")

    originals = {title: table.originals(indices[title]) for title in ("item", "label")}
    by_question = {}
    for question, rows in _questions(table, columns, is_result).items():
        own = {title: column[rows] for title, column in columns.items()}
        if not is_ours:
            class_of = _spellings(Counter(own["label"]), declared or ())
            own["label"] = np.array(list(map(class_of.get, own["label"])), object)
        by_question[question] = _labels(own, _classes(table, own, is_result), originals)
    return by_question


def _our_titles(table: Table, label: int) -> dict[str, int]:
    """The index of each column that has a title: ours first, and as we spell them."""
    id_columns = join(table, Items()).id_columns
    if not id_columns:
        raise ValueError(f"{table.name} has no item ids; add a column 'item'")
    indices = {"item": id_columns[0], "label": label}
    for title in filter(table.find_all, [*RESULT_COLUMNS[2:], "question"]):
        indices[title] = table.require(title)
    ours = set(indices.values())
    for index, title in enumerate(table.titles):
        if title and index not in ours:
            indices.setdefault(title, index)
    return indices


def _holds_numbers(table: Table, index: int, title: str, is_result: bool) -> bool:
    """Whether a title is ours for numbers. In anyone's table, `p_name` may hold anything."""
    if not _FURTHER_NUMBERS.fullmatch(title):
        return title in (*_CONFIDENCES, "votes")
    return is_result or all(map(NUMBER.fullmatch, filter(None, table.column(index).names)))


def _numbers(table: Table, index: int, title: str) -> NDArray[Any]:
    numbers = numbers_in(table, index).astype(float)
    if numbers.ndim > 1:
        raise ValueError(f"{table.name}: {show(title)} must hold one number in each row")
    if title == "votes":
        is_count = (numbers >= 0) & (numbers < 2**53) & (numbers == numbers.round())
        refuse_row(table, ~is_count, "has no whole number of votes; correct it")
        return numbers.astype(np.int64)
    if title in _CONFIDENCES:
        is_outside = (numbers < 0) | (numbers > 1 + 1e-6)  # a float32 may be just over 1
        refuse_row(table, is_outside, "has a confidence outside 0 to 1; give a probability")
        return np.minimum(numbers, 1)
    return numbers


def _status(text: str) -> str:
    """The status in lower case. An audit believes `expert`, so it counts only beside `gold`."""
    words = "".join(text_key(text).split()).split("+")
    if "expert" in words and "gold" not in words:
        words = [word for word in words if word != "expert"] or ["ok"]
    return "+".join(words)


def _questions(table: Table, columns: Arrays, is_result: bool) -> dict[str, Ints]:
    """The rows of each question, in which no item may recur. Their column leaves `columns`."""
    items, N = columns["item"], len(table)
    refuse_row(table, items == "", "has no item id; add it, or delete the row")
    items_recur = len(set(items)) < N
    asked = Column(np.zeros(N, np.int32), [""])
    # In anyone else's table, a column `question` may as well hold each item's text.
    if "question" in columns and (items_recur or (is_result and table.find("question") == 0)):
        asked = Column.of(columns.pop("question"))
        refuse_row(table, ~asked.where(bool), "has no question; add it, or delete the row")
    if items_recur:
        pairs, _ = coded(zip(items, asked.codes.tolist(), strict=True))
        cause = "repeats an earlier item; keep one row for each, or run ldlcc label on votes"
        refuse_row(table, pairs != np.arange(N), cause)
    if len(asked.names) > MAX_QUESTIONS:
        raise ValueError(f"{table.name} is past the limit of {MAX_QUESTIONS:,} questions; split it")
    return {name: np.flatnonzero(asked.codes == code) for code, name in enumerate(asked.names)}


def _spellings(uses: Mapping[str, int], declared: Sequence[str]) -> dict[str, str]:
    """The class of each label in anyone's table: a declared one, or its commonest spelling.

    Stored sheets hold a hash of the outcome, so this rule and `_label_key` may never change.
    """
    alike = defaultdict(list)
    for name in declared:
        alike[as_saved(_label_key(name))].append(name)
    key_of = {text: _label_key(text) for text in uses}
    class_of = {}
    for text, key in key_of.items():
        names = alike[as_saved(key)]
        if text in names or len(names) == 1:
            class_of[text] = text if text in names else names[0]
        elif not key or is_error(text):
            class_of[text] = ""
    gaps = {text for text in uses.keys() - class_of if is_gap(key_of[text]) or text == "*"}
    answers = [text for text in uses.keys() - gaps if class_of.get(text) != ""]
    if answers and all(map(NUMBER.fullmatch, answers)):  # among numbers, NA is no label
        class_of |= dict.fromkeys(gaps, "")
    others = uses.keys() - class_of
    are_whole = all(_WHOLE.fullmatch(key_of[text]) for text in others)
    usual: dict[str, str] = {}
    for text in sorted(others, key=lambda text: (-uses[text], len(text), text.swapcase())):
        class_of[text] = usual.setdefault(key_of[text], key_of[text] if are_whole else text)
    return class_of


def _label_key(label: str) -> str:
    """What labels share if they differ in case, spacing, a full stop or a whole number's form."""
    key = " ".join(unicodedata.normalize("NFKC", label.translate(_PLAIN)).casefold().split())
    if _FLOAT.fullmatch(key) and float(key.replace(",", ".")).is_integer():
        return str(int(float(key.replace(",", "."))))
    return key.removesuffix(".") if key[-2:-1].isalpha() else key


def _classes(table: Table, columns: Arrays, is_result: bool) -> tuple[str, ...]:
    """The classes that any column names, in natural order."""
    in_use = set(columns["label"])
    named = in_use.union(columns.get("runner_up", ()), columns.get("majority", ()))
    for title, column in columns.items():
        if is_result and title.startswith("p_") and not np.isnan(column).all():
            named.add(title.removeprefix("p_"))
    for cell in set(columns.get("other_classes", ())):
        try:
            named.update(map(as_text, json.loads(cell or "[]")))
        except (ValueError, TypeError, RecursionError):
            raise ValueError(f"{table.name}: {show(cell)} is not a JSON list; clear it") from None
    if is_result and "tally" in columns and "majority" not in columns:
        named.update(_tallied(set(zip(columns["tally"], columns["votes"], strict=True)), named))
    if len(named - {""}) > MAX_CLASSES:
        cause = f"{table.name} has more labels than the limit of {MAX_CLASSES:,} classes"
        raise ValueError(f"{cause}; title the column of classes 'label'")
    saved = set(map(as_saved, in_use))  # a spreadsheet makes TRUE of a label, but leaves `p_true`
    names = [name for name in named - {""} if name in in_use or as_saved(name) not in saved]
    return tuple(in_order(names))


def _tallied(tallies: Iterable[tuple[str, int]], known: Collection[str]) -> list[str]:
    """The classes in version 1's tallies, such as `cat: 2, dog: 1`, each beside its sum."""
    awkward = sorted(filter(_COUNT.search, known), key=len, reverse=True)  # like `ratio: 1, low`
    entry = re.compile(
        "(" + "|".join([*map(re.escape, awkward), "(?s:.+?)"]) + ")" + _COUNT.pattern
    )
    names = []
    for tally, n_votes in tallies:
        entries = entry.findall(tally)
        total = sum(int(count) for _, count in entries)
        if total != n_votes:  # a spreadsheet made a time of "1: 3"
            return []
        names += [name for name, _ in entries]
    return names


def _labels(arrays: Arrays, names: tuple[str, ...], originals: Mapping[str, Any]) -> Labels:
    """The labels of one question. Ids and labels from Python get their own types back."""
    codes = Classes(names).codes(arrays["label"])
    columns: dict[str, Any] = {}
    for title, column in arrays.items():
        if column.dtype == object:
            value_of = {**originals.get(title, {}), "": "" if title in _NEVER_NONE else None}
            columns[title] = list(map(value_of.get, column, column))
        elif title in _CONFIDENCES:
            columns[title] = np.where(codes >= 0, column, np.nan)
        elif not title.startswith("p_") or not np.isnan(column).all():  # another question's class
            columns[title] = column
    return Labels(
        items=tuple(arrays["item"]),
        class_names=names,
        classes=tuple(map(originals["label"].get, names, names)),
        codes=codes,
        confidence=columns.get("confidence", np.full(len(codes), np.nan)),
        table=columns,
        withdrawn_by=max(columns.get("withdrawn_by", ()), default=""),
    )


def _from_probabilities(table: Table, declared: Sequence[str] | None) -> Labels:
    """Each item's likeliest class, with its probability as the confidence."""
    try:
        file = read_distributions(table, classes=declared)
    except ValueError as error:
        cause = "without a column 'label' or 'prediction', a table is read as probabilities"
        raise ValueError(f"{error} ({cause})") from None
    arrays = {
        "item": np.array(file.items, object),
        "label": np.array(file.classes, object)[winning_labels(file.P)],
        "confidence": file.P.max(axis=1),
    }
    return _labels(arrays, file.classes, {"item": file.typed_items, "label": {}})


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
