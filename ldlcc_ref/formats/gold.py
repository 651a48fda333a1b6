"""Gold labels, for one question or for several."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ldlcc_ref.errors import InputError, Message, Option
from ldlcc_ref.formats.classes import (
    BLANK,
    GAP,
    LISTED,
    UNSURE,
    Classes,
    check_names,
    multi_label,
    usual_spellings,
)
from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.joins import Items, called, keyed, one_row_per_item, row_ids
from ldlcc_ref.formats.layouts.known import known_answers
from ldlcc_ref.formats.layouts.roles import usual
from ldlcc_ref.formats.messages import MAX_CLASSES, counted, listing, show
from ldlcc_ref.formats.spellings import NO, YES, is_whole, label_key, spelling_note, yes_or_no
from ldlcc_ref.formats.tables import as_table, headers
from ldlcc_ref.formats.tables.headers import header_key
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.paper.checks import Mask

_EXPERT = re.compile("expert|answer|correct|truth|gold|adjudic|verified|^(final|new|true|my)")
_OUR_LABELS = ("label", "crowdlabel", "runnerup")


@dataclass(frozen=True, eq=False)
class GoldFile:
    labels: dict[str, str]  # class name by item, in natural order
    notes: tuple[str, ...]
    typed_classes: Mapping[str, Any] = field(default_factory=dict)  # the caller's own values


@dataclass(frozen=True, eq=False)
class GoldRules:
    """What gold labels are read against."""

    items: Items
    classes: Classes
    declared: bool = False  # whether the classes are the user's own ordered list
    column: str | None = None  # of the labels
    votes_label: str | None = None  # the question that was picked from an export of several


def read_gold(
    path: Any,
    items: Sequence[Any],
    classes: Sequence[Any],
    *,
    encoding: str | None = None,
    declared: bool = False,
    column: str | None = None,
    missing: Iterable[Any] = (),
) -> GoldFile:
    """Read true labels for some of a job's items.

    path: a file, a data frame, a Series, or a mapping from ids to labels. A tool's export gives
        its known answers, and ARFF its `class`.
    items: the job's ids.
    classes: the job's classes. Any other label is a new class, unless it looks like a slip.
    encoding: of a text file that is neither Unicode nor Windows-1252.
    declared: whether `classes` is the user's own ordered list. Then there is no new class, and a
        class's number can stand for its name.
    column: the labels' column, if several could be.
    missing: labels that mean no answer.

    >>> read_gold({"a": "OAK"}, ["a", "b"], ["elm", "oak"]).labels
    {'a': 'oak'}
    """
    ids = check_names("items", items)
    known = Classes(tuple(check_names("classes", classes)), tuple(check_names("missing", missing)))
    table = as_table(path, name="gold", encoding=encoding, items=ids)
    return gold_of(table, GoldRules(Items(ids), known, declared, column))


def gold_of(table: Table, rules: GoldRules) -> GoldFile:
    if rules.column is None:
        table = known_answers(table, item=rules.items.column, label=rules.votes_label) or table
    if _lacks_header(table, rules.items):
        table.note("there is no header, so the columns were read as item and label")
        key, label = (index for index, name in enumerate(table.header) if name)
        return _read_labels(table.headless(), key, label, rules)
    table, id_column = keyed(table, rules.items, [rules.column or "gold"])
    return _read_labels(table, id_column, _label_column(table, id_column, rules), rules)


def gold_by_question(table: Table, rules: Mapping[str, GoldRules]) -> dict[str, GoldFile]:
    """From a table with a `question` column or a column for each question, or a tool's export."""
    found = {}
    for question, its_rules in rules.items():
        part, label = _question_part(table, question, its_rules)
        if part is None:
            continue
        # A column of this name is otherwise taken for the ids.
        part, key = keyed(part, its_rules.items, ["question", "Question", *rules])
        if label is None:
            label = _label_column(part, key, its_rules, _question_column(part))
        if _is_answered(part[label], its_rules.classes).any():
            found[question] = _read_labels(part, key, label, its_rules, is_question=True)
    if not found:
        raise InputError(
            f"{table.name} has no gold for the questions {listing(rules)}; give it the columns "
            "item, question and label, or a column named after each question"
        )
    no_gold = GoldFile({}, (f"{table.name} has no gold for this question",))
    return {question: found.get(question, no_gold) for question in rules}


def _question_part(
    table: Table, question: str, rules: GoldRules
) -> tuple[Table | None, int | None]:
    """The rows about one question, with notes of their own, and their column if it is named so."""
    part, label = None, None
    if rules.column is None:
        part = known_answers(table, question=question, item=rules.items.column)
    if part is not None and not part.n_rows:
        return None, None
    if part is None:
        asked = _question_column(table)
        if asked is None:
            label = _column_named_after(table, question)
            rows = np.full(table.n_rows, label is not None)
        else:
            rows = table[asked].where(lambda cell: label_key(cell) == label_key(question))
        if not rows.any():
            return None, None
        part = table.take(rows)
    part.notes = list(table.notes)
    return part, label


def _question_column(table: Table) -> int | None:
    return next(iter(table.matching("question")), None)


def _column_named_after(table: Table, question: str) -> int | None:
    """A check-box `GROUP/BOX` may go by the name of its box."""
    for name in (question, f"{question}_gold", question.rpartition("/")[2]):
        if name in table.header or headers.candidates(table.header, [{header_key(name)} - {""}]):
            return called(table, name, "gold label")
    return None


def _lacks_header(table: Table, items: Items) -> bool:
    """Whether a file is two bare columns, as CEKA writes its gold."""
    names = [name for name in table.header if name]
    if len(names) != 2 or not table.has_header or table.path is None or headers.known_names(names):
        return False
    return headers.all_numbers(names) or names[0] in items.position


def _label_column(table: Table, key: int | None, rules: GoldRules, asked: int | None = None) -> int:
    others = [index for index in range(len(table.header)) if index not in (key, asked)]
    if len(others) > 1:
        others = [index for index in others if table.header[index] and index != table.index]
    # Gold and held-out gold share one option, and one of them may be a bare column of labels.
    is_bare = len(others) == 1 and table.path is None
    label = None
    if rules.column is not None and not is_bare:
        label = called(table, rules.column, "gold label")
    _refuse_our_labels(table, label)
    if label is not None:
        return label

    found = _likely_labels(table, others, rules.classes)
    remedy = Message("give the classes in one column, and name it with ", Option("gold_column"))
    label = table.only("label", found, remedy)
    unread = [index for index in others if index != label]
    if unread and not table.is_arff:
        table.note(
            f"the gold labels are from {show(table.header[label])}, not {table.named(unread, 5)}"
        )
    return label


def _refuse_our_labels(table: Table, label: int | None) -> None:
    keys = list(map(header_key, table.header))
    is_ours = "label" in keys and ("rawconfidence" in keys or "crowdlabel" in keys)
    if is_ours and (label is None or keys[label] in _OUR_LABELS):
        raise InputError(
            f"{table.name} is a result, queue or final file, whose labels are not the truth; put "
            "the expert's answers in a column of their own, and name it with ",
            Option("gold_column"),
        )


def _likely_labels(table: Table, others: list[int], classes: Classes) -> list[int]:
    """Columns named as gold; or else as labels, with any that may as well hold the answers."""
    if table.is_arff:
        found = headers.candidates(table.header, [{"class"}, headers.GOLD_NAMES | {"label"}])
        if not found:
            cause = f"{table.name} has no gold attribute; name it with "
            raise InputError(cause, Option("gold_column"))
        return found[-1:]
    found = [index for index in others if headers.names_gold(table.header[index])]
    if set(found).intersection(table.matching("correct|target")):  # of a guess, or of an insult
        found += table.matching("label")
    found = found or table.matching("golden:.+|.+_gold")
    if found:
        return found
    found = [index for index in usual(table, "label") if index in others]
    if not found:
        return others
    rest = [index for index in others if index not in found]
    table.columns(rest)
    return found + [index for index in rest if _may_hold_answers(table, index, classes)]


def _may_hold_answers(table: Table, index: int, classes: Classes) -> bool:
    words = [name for name in table[index].names if name]
    n_classes = sum(classes.code(word) >= 0 and not is_whole(word) for word in words)
    is_experts = bool(words and _EXPERT.search(header_key(table.header[index])))
    return is_experts or 2 * n_classes > len(words)


def _is_answered(labels: Column, classes: Classes) -> Mask:
    return labels.where(lambda label: classes.code(label) not in (BLANK, LISTED, GAP))


def _read_labels(
    table: Table, key: int | None, label: int, rules: GoldRules, is_question: bool = False
) -> GoldFile:
    table.columns([label] if key is None else [key, label])  # in one pass
    answered = _is_answered(table[label], rules.classes)
    if not answered.any():
        raise InputError(f"{table.name} has no labels under its header; export it again")
    if not answered.all():
        lines = table.lines[~answered]
        count = counted(len(lines), "row")
        table.note(f"{count} without a label left out, the first on {table.unit} {lines[0]}")
    ids = row_ids(table, key, rules.items)
    in_job = ids.where(lambda name: name in rules.items.position or not name)
    unmatched = ids.take(answered & ~in_job).compact().names
    if unmatched:
        count = counted(len(unmatched), "unmatched item")
        table.note(f"{count} left out, as not in the job: {listing(unmatched)}")
    if not (answered & in_job).any():
        raise InputError(
            f"{table.name}: none of its items with a label ({listing(unmatched, 3)}) is in the "
            f"job ({listing(rules.items.names, 3)}); spell the ids the same way in both"
        )

    typed = table.typed(label)
    table, ids = table.take(answered & in_job), ids.take(answered & in_job)
    labels = table[label].compact()
    if is_question and rules.classes.names == (NO, YES):
        labels = labels.renamed(yes_or_no)
    labels = _as_classes(table, labels, rules)
    rows = one_row_per_item(table, ids, labels.codes[:, None])
    pairs = zip(ids.take(rows).cells(), labels.take(rows).cells(), strict=True)
    return GoldFile(dict(pairs), tuple(table.notes), typed)


def _as_classes(table: Table, labels: Column, rules: GoldRules) -> Column:
    """The labels as the job spells its classes. Any other must be plausible as a new class."""
    classes = rules.classes
    several = multi_label(labels.names, classes.names)
    if several:
        raise table.bad_cell(labels, several, "is multi-label or structured; keep one class")
    # A few gold labels may not show whether numbers start at 0 or 1, and a guess could differ
    # from what the votes showed.
    shows_start = any(label_key(label) in ("0", str(len(classes.names))) for label in labels.names)
    class_of = classes.spellings(labels.names, numbered=rules.declared and shows_start)

    new = labels.take(labels.where(lambda label: label not in class_of)).compact()
    if new.names:
        _check_new_classes(table, labels, new.names, set(class_of.values()), rules)
        spelled = usual_spellings(new)
        class_of |= spelled
        table.note(f"kept labels that are new classes: {listing(sorted(set(spelled.values())))}")
    note = spelling_note(class_of)
    if note:
        table.note(note)
    return labels.replaced(class_of)


def _check_new_classes(
    table: Table, labels: Column, new: Sequence[str], matched: Collection[str], rules: GoldRules
) -> None:
    classes = rules.classes
    if classes.names and not matched:
        are_of_one_kind = all(map(is_whole, new)) == all(map(is_whole, classes.names))
        is_one_rare_class = len(new) == 1 and len(labels.codes) <= 3 and are_of_one_kind
        if not is_one_rare_class and classes.code(new[0]) != UNSURE:
            raise InputError(
                f"{table.name}: none of its labels ({listing(new)}) is one of the job's "
                f"classes ({listing(classes.names)}); spell them the same way in both"
            )
    if len(new) + len(classes.names) > MAX_CLASSES:
        raise InputError(
            f"{table.name} has more labels than the limit of {MAX_CLASSES:,} classes, such as "
            f"{show(new[-1])}; name another column with ",
            Option("gold_column"),
        )
    for label in sorted(new):
        if rules.declared or _is_slip(label, classes) or _is_shifted(labels, classes):
            everything = [*classes.names, *sorted(new)]
            raise InputError(
                f"{table.at(labels.first_row(label))}: {show(label)} is not one of the classes "
                f"{listing(classes.names)}; correct it, or pass ",
                Option("missing", [*classes.missing, label]),
                " if it means no answer, or ",
                Option("classes", everything if len(everything) <= 12 else None),
                " with every class",
            )


def _is_slip(label: str, classes: Classes) -> bool:
    """Whether a new label is a mark for no answer, nearly a class, or a class with a remark."""
    if not is_whole(label):
        return classes.code(label) == UNSURE or classes.nearest(label) is not None
    # -1, 99 and the like mark an item without gold.
    numbers = [int(label_key(name)) for name in classes.names if is_whole(name)]
    lowest = min(numbers, default=0)
    lowest = lowest - 1 if lowest < 0 else 0
    return not numbers or not lowest <= int(label_key(label)) <= max(numbers) + 1


def _is_shifted(labels: Column, classes: Classes) -> bool:
    """Whether the gold counts its classes from 1 and the votes from 0, or the other way round."""
    if len(labels.codes) <= 3 or not all(map(is_whole, [*labels.names, *classes.names])):
        return False
    theirs = {int(label_key(label)) for label in labels.names}
    ours = {int(label_key(name)) for name in classes.names}
    return any(theirs == {number + step for number in ours} for step in (-1, 1))
