"""Gold labels, for a job or for one of its questions."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any

import numpy as np

from ldlcc_ref.formats.classes import (
    BLANK,
    Classes,
    check_names,
    spelling,
    usual_spellings,
)
from ldlcc_ref.formats.joins import Items, Join, join, open_by_item
from ldlcc_ref.formats.limits import MAX_CLASSES
from ldlcc_ref.formats.paths import column_at, compact
from ldlcc_ref.formats.table import Column, Table, is_gap, open_table, title_key
from ldlcc_ref.formats.votes import known_answers
from ldlcc_ref.messages import counted, flag, listing, show
from ldlcc_ref.names import text_key
from ldlcc_ref.paper.checks import Mask

GOLD_TITLES = ("gold", "truth", "label", "class", "ground_truth", "gold_label", "true_label")
_OUR_FILES = ("raw_confidence", "crowd_label", "ticket")  # titles that only we write
_OUR_LABELS = ("label", "crowd_label", "runner_up", "majority")
_UNSURE = ("unsure", "not sure", "unknown", "unclear", "skip", "maybe", "don't know", "tbd")


@dataclass(frozen=True, eq=False)
class GoldFile:
    """True labels for some of a job's items."""

    labels: dict[str, str]  # class name by item, in natural order
    notes: tuple[str, ...]
    typed_classes: Mapping[str, Any] = field(default_factory=dict)  # the caller's own values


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
    classes: the job's classes. Any other label is a new class, unless it looks like a slip.
    encoding: that of a text file, where it is not to be recognised.
    declared: whether `classes` is the user's own ordered list. Then there is no new class, and a
        class's number can stand for its name.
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
    # A word such as NA is no answer, unless the job has such a class.
    is_answered = labels.where(
        lambda text: known.code(text) >= 0 or not (known.code(text) == BLANK or is_gap(text))
    )
    is_in_job = joined.ids.where(lambda name: name in job.known or not name)
    is_used = is_answered & is_in_job
    if not is_used.any():
        if question:
            return GoldFile({}, (f"{table.name} has no gold for {show(question)}",))
        raise ValueError(f"{table.name} has no label for an item of the job; check its ids")

    class_of = _classes_of(table, labels, is_used, known, declared)
    labels = labels.renamed(lambda text: class_of.get(text, ""))
    ids, rows = joined.in_order(joined.one_row_each(labels.codes[:, None], is_used), job)
    notes = list(table.notes)
    if strangers := compact(joined.ids.take(is_answered & ~is_in_job)).names:
        count = counted(len(strangers), "item")
        notes.append(f"{table.name}: {count} left out, as not in the job: {listing(strangers, 3)}")
    typed = {}
    if new := sorted(set(class_of.values()).difference(known.names)):
        notes.append(f"{table.name} adds classes that no annotator chose: {listing(new)}")
        for index in joined.other_columns:
            typed |= {name: own for name, own in table.originals(index).items() if name in new}
    return GoldFile(dict(zip(ids, labels.take(rows).cells(), strict=True)), tuple(notes), typed)


def _gold_table(
    source: Any, items: Items, encoding: str | None, column: str | None, question: str
) -> Table:
    """The table, with a title for labels that come without one."""
    table = open_by_item(source, "gold", encoding, items)
    titles = table.titles
    is_series = hasattr(source, "to_frame") and not hasattr(source, "columns")
    is_map = table.unit == "key" and titles == ["item", "value"]
    if is_series or is_map or (table.is_array and len(titles) == 1):
        return replace(table, titles=[*titles[:-1], column or "gold"])
    if isinstance(source, str | os.PathLike) and len(titles) <= 2 and not table.is_array:
        starts_with_an_id = titles[0] in items.known or titles[0].partition(" ")[0] in items.known
        if starts_with_an_id or table.name.endswith(".gold.txt"):  # as CEKA writes it
            table = open_table(source, encoding=encoding, has_header=False)
            if len(table.titles) == 2:
                return replace(table, titles=["item", column or "gold"])
    pairs = None if column else known_answers(table, items.column or "", question)
    if pairs is None:
        return table
    if not pairs and not question:
        raise ValueError(f"{table.name} marks no answer as known; name the gold with --gold-column")
    columns = {"item": [item for item, _ in pairs], question or "gold": [own for _, own in pairs]}
    return open_table(columns, name=table.name)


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
        return table.column(found[0])
    titles = [table.titles[index] for index in found or joined.other_columns]
    if not any(titles):
        raise ValueError(f"{table.name} has only ids; add a column 'gold'")
    cause = "several columns" if found else "no column"
    choices = " or ".join(
        f"`{flag('gold-column', title)}`" for title in list(filter(None, titles))[:5]
    )
    raise ValueError(f"{table.name} has {cause} titled like gold, truth or label; pass {choices}")


def _answers_to(
    joined: Join, question: str, questions: Sequence[str], column: str | None
) -> Column:
    """Each row's label for `question`, which is empty if the row says nothing of it."""
    table = joined.table
    index = table.find("question")
    if index is not None and _column_of(table, question) is None:
        asked = table.column(index).renamed(text_key)
        if set(asked.names).intersection(map(text_key, [question, *questions])):
            labels = _gold_column(joined, column)
            codes = np.where(asked.where(text_key(question).__eq__), labels.codes, -1)
            return Column.of([*labels.names, ""]).take(codes)
    if (index := _column_of(table, question)) is not None:
        return table.column(index)
    if any(_column_of(table, other) is not None for other in questions):
        return Column.of([""] * len(table))
    raise ValueError(
        f"{table.name} has no gold for the questions {listing(questions or [question])}; give it "
        "the columns item, question and label, or a column titled like each question"
    )


def _column_of(table: Table, question: str) -> int | None:
    """The column of a question's gold. A check-box `GROUP/BOX` may go by the name of its box."""
    for title in (f"{question}_gold", question, question.rpartition("/")[2]):
        if (index := table.find(title)) is not None:
            return index
    return None


def _classes_of(
    table: Table, labels: Column, is_used: Mask, classes: Classes, declared: bool
) -> dict[str, str]:
    """The class of each label in use. One that is none of `classes` must be plausible as new."""
    uses = Counter(labels.take(is_used).cells())
    class_of = numbered_classes(list(uses), classes.names) if declared else {}
    class_of |= {text: classes.names[code] for text in uses if (code := classes.code(text)) >= 0}
    new = {text: count for text, count in uses.items() if text not in class_of}
    if len(new) + len(classes.names) > MAX_CLASSES:
        raise ValueError(
            f"{table.name} has more labels than the limit of {MAX_CLASSES:,} classes; "
            "name the column of classes with --gold-column"
        )
    shares_no_class = not class_of and is_used.sum() > 1
    for text in new:
        if declared or (classes.names and (shares_no_class or _is_slip(text, classes.names))):
            row = int(np.argmax(is_used & labels.where(text.__eq__)))
            raise ValueError(
                f"{table.place(row)}: {show(text)} is not one of the classes "
                f"{listing(classes.names)}; correct it, or pass "
                f"`{flag('missing', [*classes.missing, text])}` if it means no answer, or "
                f"{_all_classes([*classes.names, *new])} if it is a class"
            )
    return class_of | usual_spellings(new)


def _all_classes(names: list[str]) -> str:
    return f"`{flag('classes', names)}`" if len(names) <= 20 else "--classes with every class"


def _is_slip(label: str, classes: Sequence[str]) -> bool:
    """Whether a label is a number like -1, a word of doubt, or nearly one of the classes."""
    key = spelling(label)
    keys = list(map(spelling, classes))
    if not any(map(str.isalpha, key)) or key.startswith(("[", "{")) or key.strip("?!") in _UNSURE:
        return True
    holds_a_class = any(len(known) > 2 and known in key for known in keys)
    return holds_a_class or bool(get_close_matches(key, keys, 1, 0.65))


def numbered_classes(labels: Sequence[str], classes: Sequence[str]) -> dict[str, str]:
    """The class that each label is the number of, if the labels show where the count starts."""
    keys = list(map(spelling, labels))
    if not all(map(str.isdecimal, keys)) or any(map(str.isdecimal, classes)):
        return {}
    if "0" not in keys and str(len(classes)) not in keys:
        return {}
    class_at = {str(number): name for number, name in enumerate(classes, int("0" not in keys))}
    return {text: class_at[key] for text, key in zip(labels, keys, strict=True) if key in class_at}
