"""Gold labels, and lists of classes."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from ldlcc_ref.formats.arff import read_arff
from ldlcc_ref.formats.columns import Column, respelled
from ldlcc_ref.formats.content import as_table, read_content
from ldlcc_ref.formats.delimited import split_cells
from ldlcc_ref.formats.formulas import unguard
from ldlcc_ref.formats.headers import GOLD, ROLES, all_numbers, candidates, header_key, known_names
from ldlcc_ref.formats.joins import id_column, one_row_per_item, require_overlap
from ldlcc_ref.formats.limits import MAX_CLASSES
from ldlcc_ref.formats.messages import counted, listing, show
from ldlcc_ref.formats.records import Records, cell_text, parse_json
from ldlcc_ref.formats.sources import PathLike, opened_file
from ldlcc_ref.formats.spellings import (
    MISSING_WORDS,
    check_classes,
    check_names,
    is_whole,
    label_key,
    matched_spellings,
    merged_spellings,
    multi_label,
    numbered_classes,
    spelling_note,
)
from ldlcc_ref.formats.table import Table, too_many_classes
from ldlcc_ref.formats.text import Text, decode, filled_lines


@dataclass(frozen=True, eq=False)
class GoldFile:
    labels: dict[str, str]  # class name by item, in natural order
    notes: tuple[str, ...]


def read_gold(
    path: PathLike,
    items: Sequence[str],
    classes: Sequence[str],
    *,
    encoding: str | None = None,
    declared: bool = False,
) -> GoldFile:
    """Read true labels for some of `items` from a table, CEKA's gold text or an ARFF `class`.

    Labels are spelled as in `classes`; any other label is kept as a new class. Pass `declared`
    when `classes` is the user's own ordered list: only then can a class number stand for a name.
    """
    items, classes, notes = (
        check_names("items", items),
        check_names("classes", classes),
        list[str](),
    )
    with opened_file(path) as source:
        table, item, label = _gold_columns(read_content(source, encoding, notes), items, notes)
        lines, (ids, labels) = table.columns([item, label], label)
    known = set(map(label_key, classes))
    filled = labels.where(lambda name: name and label_key(name) not in MISSING_WORDS - known)
    if not filled.any():
        raise ValueError(f"{table.name} has no labels under its header; export it again")
    if not filled.all():
        table.note(
            f"{counted(int((~filled).sum()), 'row')} without a label left out, "
            f"the first on {table.unit} {lines[~filled][0]}"
        )
    lines, ids = lines[filled], respelled(ids.take(filled).compact(), items)
    require_overlap(table.name, ids.names, items)
    in_job = ids.where({"", *items}.__contains__)
    if unmatched := ids.take(~in_job).compact().names:
        table.note(
            f"{counted(len(unmatched), 'unmatched item')} left out, as not in the job: "
            f"{listing(unmatched)}"
        )
    lines, ids, labels = lines[in_job], ids.take(in_job), labels.take(filled).take(in_job).compact()
    if (several := multi_label([*labels.names, *classes])) and several not in classes:
        raise ValueError(
            f"{table.place(lines[labels.first_row(several)])}: {show(several)} is a multi-label "
            "or structured answer; keep one class"
        )
    labels = _as_classes(table, labels, classes, declared)
    rows = one_row_per_item(table, lines, ids, labels.codes[:, None])
    pairs = zip(ids.take(rows).cells(), labels.take(rows).cells(), strict=True)
    return GoldFile(dict(pairs), tuple(notes))


def read_classes(file_or_comma_list: str) -> list[str]:
    """Class names in order, from `cat,dog,bird`, or a file with one on each line or a JSON list."""
    given = os.fspath(file_or_comma_list)
    if not (os.path.exists(given) or given.lower().endswith((".txt", ".csv", ".tsv", ".json"))):
        return check_classes(f"the list {show(given)}", map(str.strip, split_cells(given)))
    with opened_file(given) as source:
        numbered = filled_lines(decode(source, None, []))
        lines = [line for _, line in islice(numbered, MAX_CLASSES + 3)]
    if source.suffix == ".json":
        names = parse_json("\n".join(lines), given)
        if not isinstance(names, list):
            raise ValueError(f'{given} is not a JSON list; write it like ["cat", "dog"]')
        return check_classes(given, map(cell_text, names))
    if len(lines) == 1:
        return check_classes(given, map(str.strip, split_cells(lines[0])))
    if source.suffix == ".csv":
        lines = lines[header_key(lines[0]) in ("class", "classes", "label", "labels", "name") :]
        lines = [unguard(",".join(split_cells(line))) for line in lines]
    return check_classes(given, lines)


def _gold_columns(
    content: Table | Records | Text, items: Sequence[str], notes: list[str]
) -> tuple[Table, int, int]:
    if isinstance(content, Text):
        arff = read_arff(content, items, notes)
        if arff.gold is None:
            raise ValueError(f"{arff.table.name} has no gold attribute; call the right one class")
        return arff.table, arff.item, arff.gold
    table = as_table(content)
    used = [index for index, name in enumerate(table.header) if name]
    is_data = len(used) == 2 and (all_numbers(table.header) or table.header[used[0]] in items)
    if is_data and table.header_line and not known_names(table.header):
        table.note("there is no header, so the columns were read as item and label")
        return table.headless(), used[0], used[1]
    item = id_column(table, items)
    others = [index for index in used if index != item]
    found = candidates(table.header, [GOLD, *ROLES["label"]]) or others
    label = table.only("label", [index for index in found if index != item], flag=False)
    if len(others) > 1:
        table.note(f"the gold labels are from column {show(table.header[label])}")
    return table, item, label


def _as_classes(table: Table, labels: Column, classes: Sequence[str], declared: bool) -> Column:
    # A few gold labels may not show whether numbers start at 0 or 1, and a guess could differ
    # from what the votes showed.
    shows_start = not {"0", str(len(classes))}.isdisjoint(map(label_key, labels.names))
    class_of = numbered_classes(labels.names, classes) if declared and shows_start else {}
    if len(class_of) < len(labels.names):
        class_of = matched_spellings(labels.names, classes)
    new = labels.take(labels.where(lambda name: name not in class_of)).compact()
    all_whole = [all(map(is_whole, names)) for names in (labels.names, classes)]
    if classes and not class_of and (all_whole[0] != all_whole[1] or len(new.names) > 1):
        raise ValueError(
            f"{table.name}: none of its labels ({listing(labels.names)}) is one of the job's "
            f"classes ({listing(classes)}); spell them the same way in both"
        )
    if len(new.names) + len(classes) > MAX_CLASSES:
        raise too_many_classes(table.name, new.names)
    if new.names:
        merged = merged_spellings(new)
        class_of |= merged
        table.note(f"kept labels that are new classes: {listing(sorted({*merged.values()}))}")
    if note := spelling_note(class_of):
        table.note(note)
    return labels.replaced(class_of)
