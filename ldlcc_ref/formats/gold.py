"""Gold labels, for a job or for one of its questions."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from ldlcc_ref.formats.classes import BLANK, OTHER, Classes, check_names, spelling
from ldlcc_ref.formats.joins import Items, Join, join, open_by_item
from ldlcc_ref.formats.paths import column_at, compact
from ldlcc_ref.formats.table import Column, Table, is_gap, open_table, title_key
from ldlcc_ref.formats.votes import known_answers
from ldlcc_ref.messages import counted, flag, listing, show
from ldlcc_ref.names import text_key
from ldlcc_ref.paper.checks import Ints, Mask

GOLD_TITLES = ("gold", "truth", "label", "class", "ground_truth", "gold_label", "true_label")
_OUR_FILES = ("raw_confidence", "crowd_label", "ticket")  # titles that only we write
_OUR_LABELS = ("label", "crowd_label", "runner_up", "majority")


@dataclass(frozen=True, eq=False)
class GoldFile:
    """True labels for some of a job's items."""

    labels: dict[str, str]  # class name by item, in natural order
    notes: tuple[str, ...]


def read_gold(
    path: Any,
    items: Items | Sequence[Any],
    classes: Sequence[Any],
    *,
    encoding: str | None = None,
    declared: bool = False,
    column: str | None = None,
    missing: Iterable[Any] = (),
    question: str = "",
    questions: Sequence[str] = (),
) -> GoldFile:
    """The true labels that a table gives to a job's items.

    path: a file, a data frame, a Series, or a mapping from ids to labels. A tool's export gives
        its known answers.
    items: the job's ids.
    classes: the job's classes. Any other label is refused.
    encoding: that of a text file, where it is not to be recognised.
    declared: whether `classes` is the user's own ordered list, so that a class's number can
        stand for its name.
    column: the labels' column, unless it is the only one titled like `gold`, `truth` or `label`.
    missing: labels that mean no answer.
    question: the one to read, from a column `question` or from the column of that title.
    questions: all of the job's. The table must have gold for one of them.

    >>> read_gold({"a": "OAK"}, ["a", "b"], ["elm", "oak"]).labels
    {'a': 'oak'}
    """
    job = Items.of(items)
    known = Classes(tuple(check_names("classes", classes)), tuple(check_names("missing", missing)))
    table = _gold_table(path, job, encoding, column, question)
    if table.path is None and not len(table):
        return GoldFile({}, ())
    joined = join(table, job)
    if question:
        labels = _answers_to(joined, question, questions, column)
    else:
        labels = _gold_column(joined, column)
    codes = _class_codes(labels.names, known, declared)[labels.codes]
    is_in_job = joined.ids.where(lambda name: name in job.known or not name)
    is_used = is_in_job & (codes != BLANK)
    _refuse_other_labels(table, labels, is_used & (codes == OTHER), known, question)
    if not is_used.any() and not question:
        raise ValueError(f"{table.name} has no label for any item of the job; fill some in")

    ids, rows = joined.one_row_each(codes[:, None], is_used)
    notes = list(table.notes)
    strangers = compact(joined.ids.take(~is_in_job & (codes != BLANK))).names
    if strangers:
        count = counted(len(strangers), "item")
        notes.append(f"{table.name}: {count} left out, as not in the job: {listing(strangers, 3)}")
    names = map(known.names.__getitem__, codes[rows].tolist())
    return GoldFile(dict(zip(ids, names, strict=True)), tuple(notes))


def _gold_table(
    source: Any, items: Items, encoding: str | None, column: str | None, question: str
) -> Table:
    """The table, with a title for labels that come without one."""
    if isinstance(source, str | os.PathLike) and str(source).endswith(".gold.txt"):  # CEKA's
        table = open_table(source, encoding=encoding, has_header=False)
        if len(table.titles) == 2:
            return replace(table, titles=["item", column or "gold"])
    table = open_by_item(source, "gold", encoding, items, column or "gold")
    is_series = hasattr(source, "to_frame") and not hasattr(source, "columns")
    if is_series or (table.is_array and len(table.titles) == 1):
        return replace(table, titles=[*table.titles[:-1], column or "gold"])
    pairs = None if column else known_answers(table, items.column or "", question)
    if pairs is None:
        return table
    if not pairs and not question:
        raise ValueError(f"{table.name} marks no answer as known; name the gold with --gold-column")
    records = [{"item": item, question or "gold": label} for item, label in pairs]
    return open_table(records, name=table.name)


def _gold_column(joined: Join, column: str | None) -> Column:
    """The cells of --gold-column, or of the one column with a usual title."""
    table = joined.table
    is_ours = table.find_all("label") and table.find_all(*_OUR_FILES)
    if is_ours and title_key(column or "label") in map(title_key, _OUR_LABELS):
        raise ValueError(
            f"{table.name} is a result, sheet or final file, whose labels are not the truth; "
            "name the column of the expert's answers with --gold-column"
        )
    if column is not None:
        return Column(*column_at(table, column, "--gold-column"))
    found = table.find_all(*GOLD_TITLES)
    if len(found) == 1:
        if len(joined.other_columns) > 1 and table.find("question") is None:
            table.notes.append(f"{table.name}: the gold is from {show(table.titles[found[0]])}")
        return table.column(found[0])
    titles = [table.titles[index] for index in found or joined.other_columns if table.titles[index]]
    if not titles:
        raise ValueError(f"{table.name} has only ids; add a column 'gold'")
    cause = "several columns" if found else "no column"
    choices = " or ".join(f"`{flag('gold-column', title)}`" for title in titles[:5])
    raise ValueError(f"{table.name} has {cause} titled like gold, truth or label; pass {choices}")


def _answers_to(
    joined: Join, question: str, questions: Sequence[str], column: str | None
) -> Column:
    """Each row's label for `question`, which is empty if the row says nothing of it."""
    table = joined.table
    index = table.find("question")
    if index is not None:
        asked = table.column(index).renamed(text_key)
        if set(asked.names).intersection(map(text_key, [question, *questions])):
            labels = _gold_column(joined, column)
            codes = np.where(asked.where(text_key(question).__eq__), labels.codes, -1)
            return compact(Column.of([*labels.names, ""]).take(codes))
    # A check-box `GROUP/BOX` may go by the name of its box.
    for title in (question, question.rpartition("/")[2]):
        if table.find_all(title):
            return table.column(table.require(title))
    if table.find_all(*questions, *(other.rpartition("/")[2] for other in questions)):
        return Column.of([""] * len(table))
    raise ValueError(
        f"{table.name} has no gold for the questions {listing(questions or [question])}; give it "
        "the columns item, question and label, or a column titled like each question"
    )


def _class_codes(labels: list[str], classes: Classes, declared: bool) -> Ints:
    """The position of each label's class, or BLANK or OTHER. NA is blank, unless it is a class."""
    codes = classes.codes(labels)
    codes[(codes == OTHER) & np.array(list(map(is_gap, labels)))] = BLANK
    numbers = [spelling(label) for label in compress(labels, codes != BLANK)]
    are_numbered = all(map(str.isdecimal, numbers)) and not any(map(str.isdecimal, classes.names))
    if declared and are_numbered and "0" in numbers:  # so that they cannot count from 1
        position = {str(code): code for code in range(len(classes.names))}
        codes[codes != BLANK] = [position.get(number, OTHER) for number in numbers]
    return codes


def _refuse_other_labels(
    table: Table, labels: Column, is_other: Mask, classes: Classes, question: str
) -> None:
    if not is_other.any():
        return
    row = int(is_other.argmax())
    everything = [*classes.names, *compact(labels.take(is_other)).names]
    remedy = f"`{flag('classes', everything)}`"
    if question or len(everything) > 20:
        remedy = "--classes with every class, for one question at a time,"
    raise ValueError(
        f"{table.place(row)}: {show(labels[row])} is not one of the classes "
        f"{listing(classes.names)}; correct it, or pass "
        f"`{flag('missing', [*classes.missing, labels[row]])}` if it means no answer, "
        f"or {remedy} if it is a class"
    )
