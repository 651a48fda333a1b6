"""Which columns hold the item, the worker and the answers."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple, TypeGuard

import numpy as np

from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.layouts.ballots import STAND_INS, Choices, row_numbers
from ldlcc_ref.formats.layouts.presets import LONG, Preset
from ldlcc_ref.formats.messages import listing, show
from ldlcc_ref.formats.spellings import label_key
from ldlcc_ref.formats.tables.delimited import split_cells
from ldlcc_ref.formats.tables.headers import REMARKS, ROLES, candidates, header_key, role_of
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.paper.checks import Mask

Source = list[int] | str  # a role's columns, or what stands for one, such as :row
_FLAGS = ({"", "false", "true"}, {"", "0", "1"}, {"", "x", "on"})


class Roles(NamedTuple):
    items: list[Source]
    workers: list[Source]
    ids: list[int]  # all columns of both
    labels: list[int]
    asked: list[int]  # the tool's columns of answers
    by_question: bool  # whether each question on an item is an item of its own


def stem(path: str) -> str:
    """`Answer.tree_2` without its number."""
    return re.sub(r"[_ -]?[0-9]+", "", path)


def is_name(given: str | None) -> TypeGuard[str]:
    """As opposed to nothing, or a word like :row."""
    return given not in (None, ":row", ":header", *STAND_INS)


def listed(table: Table, given: str | None) -> list[str]:
    names = [given] if given in table.header else split_cells(given or "")
    return [name.strip() for name in names if name]


def select(table: Table, role: str, given: str, among: Sequence[int] = ()) -> list[int]:
    """The columns that the user means by names, parts of paths or patterns; first from `among`."""
    if len(names := listed(table, given)) > 1:
        return sorted({index for name in names for index in select(table, role, name, among)})
    name, key = "".join(names), header_key(given)

    def fit(path: str) -> int:
        is_alike = fnmatchcase(path, name) if "*" in name else header_key(path) == key != ""
        is_part = f".{name}." in f".{path}. .{stem(path)}."
        return [path == name, is_alike, path.endswith(f".{name}"), is_part, True].index(True)

    for scope in (among, range(len(table.header))):
        fits = {index: fit(table.header[index]) for index in scope}
        if (best := min([4, *fits.values()])) < 4:
            return [index for index in scope if fits[index] == best]
    choice = f"choose from {listing(table.header, 12)}"
    raise ValueError(f"{table.name} has no column {show(given)} for the {role}; {choice}")


def usual(table: Table, role: str, taken: Collection[int] = ()) -> list[int]:
    """The columns with the likeliest names for `role`. In opened records, a path's end counts."""
    names = ["" if index in taken else name for index, name in enumerate(table.header)]
    if table.inner is None:
        return candidates(names, ROLES[role])
    ends = [name.rpartition(".")[2] for name in names]
    inner = [end if index in table.inner else "" for index, end in enumerate(ends)]
    plurals = [role_of(name, plural=True) for name in inner]
    found = candidates(inner, ROLES[role]) or candidates(plurals, [{role}])
    if found and (role != "item" or candidates(table.header, ROLES["worker"])):
        return found
    ends = ["" if name == "id" else end for name, end in zip(inner, ends, strict=True)]
    return candidates(names, ROLES[role]) or candidates(ends, ROLES[role])


def numbered(table: Table, role: str) -> list[int]:
    """Slots like Answer1, Answer2."""
    stems = {i: stem(name) for i, name in enumerate(table.header) if stem(name) != name}
    found = [index for index, name in stems.items() if role_of(name, role == "label") == role]
    return found if len(found) > 1 else []


def find_roles(table: Table, preset: Preset, choices: Choices) -> Roles:
    def given(role: str, names: list[str]) -> list[Source]:
        words = (":row", *STAND_INS) if role == "worker" else (":row", ":header")
        return [name if name in words else select(table, role, name) for name in names]

    def indices(sources: list[Source]) -> list[int]:
        return [index for source in sources if isinstance(source, list) for index in source]

    names, asked = listed(table, choices.item), table.matching(preset.label)
    by_question = "question" in names[1:] and not table.matching("question")
    items = given("item", [name for name in names if name != "question" or not by_question])
    workers = given("worker", [choices.worker] if choices.worker else [])
    labels = select(table, "label", choices.label, asked) if choices.label else []
    workers = workers or _likely_sources(table, preset, "worker", {*labels, *indices(items)})
    items = items or _likely_sources(table, preset, "item", {*labels, *indices(workers)})
    ids = indices(items + workers)
    labels = labels if labels or preset.label else _likely_answers(table, preset, ids)
    if {*labels} & {*ids} or items[0] == workers[0]:
        cause = "item, worker and label must be three different columns"
        raise ValueError(f"{table.name}: {cause}; name them with --item, --worker and --label")
    return Roles(items, workers, ids, labels, asked, by_question)


def _likely_sources(table: Table, preset: Preset, role: str, taken: set[int]) -> list[Source]:
    """The alternatives for an item or a worker that the user left open."""
    if preset is not LONG:
        found = [p if p[0] == ":" else table.matching(p) for p in getattr(preset, role).split()]
        if ":row" in found:  # which stands in for ids that are left empty
            found = [s for s in found if isinstance(s, str) or any(any(table[i].names) for i in s)]
        remedy = f"it is not a {preset.name} export as we know them; see --format and --{role}"
        return [*filter(None, found)] or [[table.only(role, [], remedy)]]
    plain, slots = usual(table, role, taken), numbered(table, role)
    if slots and numbered(table, "label") and (role == "item" or not plain):
        return [slots, *([plain] if plain else [])]
    if role == "item" and not plain and (table.inner or numbered(table, "worker")):
        return [":row"]
    if role == "item" and not plain and len(ids := {*table.matching(".+[_ ]id")} - taken) == 1:
        table.note(f"the items are from {table.named(plain := [*ids])}; see --item")
    if role == "item" or plain:
        return [[table.only(role, plain)]]
    for index in (table.inner or set()) & {*usual(table, "label"), *taken}:
        if table[index].combined(row_numbers(table), "{} {}".format).counts().max() > 1:
            return [":none"]  # a list that repeats a label is of votes, and is not one answer
    raise ValueError(
        f"{table.name}: no worker column is recognised among {listing(table.header, 12)}; name it "
        "with --worker, or pass --worker :file if each file is one worker's, --worker :none if "
        "the workers are unknown, --format wide if each has a column, or --format counts"
    )


def _likely_answers(table: Table, preset: Preset, used: list[int]) -> list[int]:
    """Answers are told from the task's data by their names, and by varying within an item."""
    own = {*table.matching(preset.own), *table.matching(preset.data), *used}
    rest = [index for index, name in enumerate(table.header) if name and index not in own]

    def varying(indices: list[int]) -> list[int]:
        first = table.columns([*used, *indices] or [0])[0].first_rows()
        return [i for i in indices if (table[i].codes != table[i].codes[first]).any()]

    if preset.own:
        moving = varying(rest)
        marked = [index for index in rest if f"{table.header[index]}_gold" in table.header]
        rest = [index for index in rest if is_plausible(table.header[index], table[index])] or rest
        rest = [index for index in rest if len(table[index].names) > 1] or rest
        return [index for index in rest if index in moving] or [table.only("label", marked or rest)]
    plain, slots = usual(table, "label", used), numbered(table, "label")
    if slots and (not plain or len(used) > 2):
        return slots
    if not plain:
        return [index for group in one_hot_groups(table, rest) for index in group]
    label = table.only("label", plain)
    if rivals := [i for i in rest if i != label and role_of(table.header[i]) == "label"]:
        if label not in (moving := varying([label, *rivals])) and not table.inner:
            table.only("label", [label, *moving])
        table.note(f"the label is {table.named([label])}, not {table.named(rivals)}; see --label")
    return [label]


def is_plausible(path: str, column: Column) -> bool:
    """Whether a column holds something other than remarks, free text or drawings."""
    filled, parts = column.where(bool).sum(), set(map(header_key, stem(path).split(".")))
    is_drawn = 2 * column.where(re.compile(r"\[?\{").match).sum() > filled
    return bool(filled) and not (is_free_text(column) or is_drawn or parts & REMARKS)


def is_free_text(column: Column) -> bool:
    return len(column.names) > 20 and 2 * len(column.names) > column.where(bool).sum()


def are_set(table: Table, group: list[int]) -> Mask:
    """(flags, rows)."""
    is_set = {"true", "1", "x", "on"}.__contains__
    return np.array([table[index].renamed(label_key).where(is_set) for index in group])


def one_hot_groups(table: Table, indices: list[int]) -> list[list[int]]:
    """Columns of flags, of which at most one is set on any row and one on most rows."""
    alike, found = defaultdict[object, list[int]](list), list[list[int]]()
    for index, column in zip(indices, table.columns(indices), strict=True):
        values = set(map(label_key, column.names[:9]))
        for kind in [kind for kind, flags in enumerate(_FLAGS) if {""} != values <= flags]:
            for parent in (None, table.header[index].removesuffix(".on").rpartition(".")[0]):
                alike[kind, parent].append(index)
    for group in sorted(alike.values(), key=len, reverse=True):
        if len(group) > 1 and not any({*group} & {*other} for other in found):
            flags, shown = are_set(table, group), np.any([table[i].where(bool) for i in group], 0)
            is_one = flags.sum(axis=0).max(initial=0) == 1 and flags.sum() >= 0.7 * shown.sum()
            found += [group] if is_one else []
    return found
