"""Gold labels, and lists of classes."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice

from ldlcc_ref.formats import spellings
from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.messages import MAX_CLASSES, counted, listing, show
from ldlcc_ref.formats.spellings import check_classes, check_names, is_whole, label_key
from ldlcc_ref.formats.tables import headers, read_table
from ldlcc_ref.formats.tables.arff import Arff
from ldlcc_ref.formats.tables.delimited import split_cells
from ldlcc_ref.formats.tables.headers import header_key
from ldlcc_ref.formats.tables.joins import as_items, id_column, one_row_per_item
from ldlcc_ref.formats.tables.records import cell_text, parse_json
from ldlcc_ref.formats.tables.sources import PathLike, decode, opened_file
from ldlcc_ref.formats.tables.table import Table

_EXPERT = re.compile("expert|answer|correct|truth|gold|adjudic|verified|^(final|new|true|my)")
_NO_ANSWER = re.compile(
    r"(unsure|not sure|uncertain|unclear|unknown|undecided|ambiguous|skip(ped)?|maybe|idk|tbd|todo"
    r"|(i )?(don.?t|do not) know|(can.?t|cannot) (tell|say)|no (answer|idea))?[?!]*"
)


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
    column: str | None = None,
    missing: Iterable[str] = (),
    strict: bool = False,
) -> GoldFile:
    """Read true labels for some of `items` from a table, CEKA's gold text or an ARFF `class`.

    Labels are spelled as in `classes`; any other label is kept as a new class. Pass `declared`
    when `classes` is the user's own ordered list: only then can a class number stand for a name.
    `column` names the labels' column, and `missing` lists labels that mean no answer. `strict`
    refuses a new class that looks like a slip, and any new class if the classes are `declared`.

    >>> from pathlib import Path
    >>> _ = Path("gold.csv").write_text("item,truth\\na,OAK")
    >>> read_gold("gold.csv", ["a", "b"], ["elm", "oak"]).labels
    {'a': 'oak'}
    """
    items, classes = check_names("items", items), check_names("classes", classes)
    known, notes = set(map(label_key, classes)), list[str]()
    no_answer = {"", *map(label_key, check_names("missing", missing))}
    no_answer |= spellings.MISSING_WORDS - known
    with opened_file(path) as source:
        table = read_table(source, encoding, notes, items=items)
        table, item, label = _gold_columns(table, items, known, column)
        _, labels = table.columns([item, label])
    filled = labels.where(lambda name: label_key(name) not in no_answer)
    if not filled.any():
        raise ValueError(f"{table.name} has no labels under its header; export it again")
    if not filled.all():
        empty, line = counted(int((~filled).sum()), "row"), table.lines[~filled][0]
        table.note(f"{empty} without a label left out, the first on {table.unit} {line}")
    table.keep(filled)
    ids = as_items(table, table[item], items)
    in_job = ids.where({"", *items}.__contains__)
    if unmatched := ids.take(~in_job).compact().names:
        absent = counted(len(unmatched), "unmatched item")
        table.note(f"{absent} left out, as not in the job: {listing(unmatched)}")
    table.keep(in_job)
    ids, labels = ids.take(in_job), table[label]
    if several := spellings.multi_label(labels.names, classes):
        raise table.bad_cell(labels, several, "is multi-label or structured; keep one class")
    labels = _as_classes(table, labels, classes, declared)
    is_foreign = len(table.lines) > 3 and set(classes).isdisjoint(labels.names)
    for name in sorted({*labels.names} - {*classes}) if strict else ():
        near = [] if is_whole(name) else get_close_matches(label_key(name), known, 1, 0.65)
        near += [key for key in known if len(key) > 2 and key in label_key(name)]  # with a remark
        if declared or is_foreign or near or _NO_ANSWER.fullmatch(label_key(name)):
            remedy = "list it in --missing if it means no answer, or every class in --classes"
            cause = f"is not one of the classes {listing(classes)}; correct it, or {remedy}"
            raise table.bad_cell(labels, name, cause)
    rows = one_row_per_item(table, ids, labels.codes[:, None])
    pairs = zip(ids.take(rows).cells(), labels.take(rows).cells(), strict=True)
    return GoldFile(dict(pairs), tuple(notes))


def read_classes(file_or_comma_list: str, *, encoding: str | None = None) -> list[str]:
    """Class names in order, from `cat,dog,bird`, or a file with one on each line or a JSON list.

    >>> read_classes("oak, elm")
    ['oak', 'elm']
    """
    given = os.fspath(file_or_comma_list)
    if not (os.path.exists(given) or given.lower().endswith((".txt", ".csv", ".tsv", ".json"))):
        return check_classes(f"the list {show(given)}", map(str.strip, split_cells(given)))
    with opened_file(given) as source:
        numbered = decode(source, encoding, []).filled_lines()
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
        lines = [spellings.unguard(",".join(split_cells(line))) for line in lines]
    return check_classes(given, lines)


def _gold_columns(
    table: Table, items: Sequence[str], classes: set[str], column: str | None
) -> tuple[Table, int, int]:
    if isinstance(table, Arff):
        if (gold := table.gold if column is None else _called(table, column)) is None:
            raise ValueError(f"{table.name} has no gold attribute; name it with --gold-column")
        return table, len(table.header) - 1, gold
    used = [index for index, name in enumerate(table.header) if name]
    is_bare = len(used) == 2 and table.header_line and not headers.known_names(table.header)
    if is_bare and (headers.all_numbers(table.header) or table.header[used[0]] in items):
        table.note("there is no header, so the columns were read as item and label")
        return table.headless(), used[0], used[1]
    item, keys = id_column(table, items), list(map(header_key, table.header))
    others = [index for index in used if index != item]
    label = None if column is None else _called(table, column)
    is_ours = "label" in keys and not {"rawconfidence", "crowdlabel"}.isdisjoint(keys)
    if is_ours and (label is None or keys[label] in ("label", "crowdlabel", "runnerup")):
        raise ValueError(
            f"{table.name} is a result, queue or final file, whose labels are not the truth; put "
            "the expert's answers in a column of their own, and name it with --gold-column"
        )
    if label is not None:
        return table, item, label
    found = [i for i in others if headers.names_gold(table.header[i])]
    found = found or table.matching("golden:.+|.+_gold")
    if not found:  # then any column of class names, or with an expert's name, is as likely
        found = [i for i in headers.find_columns(table.header)["label"] if i != item] or others
        rest = sorted({*others} - {*found})
        for index, cells in zip(rest, table.columns(rest), strict=True):
            words = {*map(label_key, cells.names)} - {""}
            named = 2 * sum(word in classes and not is_whole(word) for word in words) > len(words)
            found += [index] * bool(named or (words and _EXPERT.search(keys[index])))
    label = table.only("label", found, "name the right one with --gold-column")
    if unread := [table.header[index] for index in others if index != label]:
        table.note(f"the gold labels are from {show(table.header[label])}, not {listing(unread)}")
    return table, item, label


def _called(table: Table, column: str) -> int:
    found = [index for index, name in enumerate(table.header) if name == column]
    if found := found or headers.candidates(table.header, [{header_key(column)} - {""}]):
        return table.only("gold label", found, "name it in full with --gold-column")
    choice = f"choose from {listing(table.header, 12)}"
    raise ValueError(f"{table.name} has no column {show(column)} for the gold label; {choice}")


def _as_classes(table: Table, labels: Column, classes: Sequence[str], declared: bool) -> Column:
    # A few gold labels may not show whether numbers start at 0 or 1, and a guess could differ
    # from what the votes showed.
    shows_start = not {"0", str(len(classes))}.isdisjoint(map(label_key, labels.names))
    class_of = spellings.as_classes(labels.names, classes, declared and shows_start)
    if len(class_of) < len(labels.names):
        class_of = spellings.matched_spellings(labels.names, classes)
    new = labels.take(labels.where(lambda name: name not in class_of)).compact()
    all_whole = [all(map(is_whole, names)) for names in (labels.names, classes)]
    if classes and not class_of and (all_whole[0] != all_whole[1] or len(new.names) > 1):
        raise ValueError(
            f"{table.name}: none of its labels ({listing(labels.names)}) is one of the job's "
            f"classes ({listing(classes)}); spell them the same way in both"
        )
    if len(new.names) + len(classes) > MAX_CLASSES:
        raise spellings.too_many_classes(table.name, new.names)
    if new.names:
        merged = spellings.merged_spellings(new)
        class_of |= merged
        table.note(f"kept labels that are new classes: {listing(sorted({*merged.values()}))}")
    if note := spellings.spelling_note(class_of):
        table.note(note)
    return labels.replaced(class_of)
