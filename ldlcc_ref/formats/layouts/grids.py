"""Tables whose headers are workers, items or classes."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from ldlcc_ref.checks import Ints
from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.layouts import ballots, roles
from ldlcc_ref.formats.layouts.ballots import STAND_INS, TALLY, Ballots, Choices, short_names
from ldlcc_ref.formats.messages import show
from ldlcc_ref.formats.spellings import MISSING_WORDS, is_whole, label_key
from ldlcc_ref.formats.tables import headers
from ldlcc_ref.formats.tables.table import Table

AS_LONG = "for a vote on each row, name the columns with --item, --worker and --label"
PEOPLE = f"({headers.PERSON}|ann|[rw])[0-9]+"
SURVEY = "(start|completion)time|startdate|responseid|emailaddress"
_SUMS = f"{TALLY}|total.*|sum|n(um)?(votes|annotations)"
_NOT_COUNTS = f"{_SUMS}|unnamed0|index|.*_id|id|label|class|(gold|true)(label|class)"
_NOT_VOTES = "|".join(
    headers.GOLD_NAMES | headers.ITEM_NAMES | headers.REMARKS | headers.TOTALS
) + (
    f"|{SURVEY}|{_SUMS}|unnamed0|label|class|(majority|consensus|final)(vote|label)?|agreement|name"
    "|prediction|confidence|timestamp|(end|recorded)?date|(lastmodified)?time|seconds|duration.*"
    "|email|status|finished|progress|ipaddress|recipient.*|location.*|userlanguage"
    "|externalreference|distributionchannel"
)


def read_grid(table: Table, layout: str, choices: Choices, chosen: list[int]) -> Ballots:
    """A ballot for each filled cell of the `chosen` columns, or of all that are not set aside."""
    role, other = ("worker", "item") if layout == "transposed" else ("item", "worker")
    key = _key(table, layout, role, getattr(choices, role))
    table.keep_empty = key is None and table.separator != " "
    guessed = not (choices.format or choices.worker or ":header" in (choices.item, choices.label))
    if given := [n for n in (choices.label, getattr(choices, other)) if n and n[0] != ":"]:
        chosen = roles.select(table, other, given[0])
    rest = [index for index, name in enumerate(table.header) if index != key and (name or index)]
    aside = set() if chosen else {*table.matching(_NOT_VOTES)} & {*rest}
    table.columns([*(chosen or rest), key or 0])
    columns = chosen or [
        i for i in rest if i not in aside and (table.header[i] or any(table[i].names))
    ]
    ids = ballots.row_numbers(table) if key is None else table[key]
    _check_shape(table, role, ids, columns)
    item_name = ":header" if role == "worker" else ":row" if key is None else table.header[key]

    others = table.matching(_NOT_COUNTS)
    counts = chosen or [
        i for i in rest if table.header[i] and i not in others and _is_whole(table[i])
    ]
    if layout == "counts" or (
        guessed and layout in ("wide", "cleanlab") and _are_counts(table, counts)
    ):
        counts = counts if len(counts) > 1 else columns
        table.note(f"read as counts of votes by unknown workers: {table.named(counts)}")
        classes = short_names([table.header[index] for index in counts])
        parts = (ballots.on_each_row(table, ids, STAND_INS[":none"], name) for name in classes)
        rows = (ballots.repeats(table, index) for index in counts)
        result = ballots.stacked(map(Ballots.take, parts, rows))
        return replace(result, format="counts", item_name=item_name)

    if aside:
        table.note(f"not read as votes: {table.named(sorted(aside))}; --label A,B lists columns")
    blank = {"cleanlab": MISSING_WORDS, "matrix": ["-1"]}.get(layout, [])
    cells = {i: table[i].renamed(lambda c: "" if label_key(c) in blank else c) for i in columns}
    void = _strangers(table, layout, cells, guessed and not chosen and layout != "matrix")
    cells = {i: cell for i, cell in cells.items() if i not in void or not roles.is_free_text(cell)}
    names = [str(index) if layout == "matrix" else table.header[index] for index in cells]
    source: Ints = np.arange(len(table.lines))
    if role == "item" and (tally := _tally(table, [*cells.values()])) is not None:
        source = ballots.repeats(table, tally)
        copies = np.arange(len(source)) - np.searchsorted(source, source) + 1
        ids = Column(
            np.arange(len(source)), [*map("{}/{}".format, ids.take(source).cells(), copies)]
        )
        table.note(f"each row is as many items as {table.named([tally])} says")
    read = []
    for index, name in zip(
        cells, names if table.inner is None else short_names(names), strict=True
    ):
        at = np.flatnonzero(cells[index].where(bool)[source])
        texts = ("", "a column that shares no label") if index in void else (name, "")
        head, reason = (Column(np.zeros(len(at), np.int32), [text]) for text in texts)
        item, worker = (ids.take(at), head) if role == "item" else (head, ids.take(at))
        read.append(Ballots(table, source[at], item, worker, cells[index].take(source[at]), reason))
    return replace(ballots.stacked(read), format=layout, item_name=item_name)


def _key(table: Table, layout: str, role: str, given: str | None) -> int | None:
    """The column that names the rows; None if they go by number."""
    if given is not None or layout in ("cleanlab", "matrix"):
        return (
            None if given in (None, ":row") else table.only(role, roles.select(table, role, given))
        )
    found = roles.usual(table, role)
    if role == "worker":
        found = (table.matching("responseid") or found or table.matching("id|name|emailaddress"))[
            :1
        ]
    if found:
        return table.only(role, found)
    is_text = not table.header[0] or not all(is_whole(row[0] or "0") for row in table.head())
    return 0 if (layout == "wide" or is_text) and not table.matching("timestamp") else None


def _check_shape(table: Table, role: str, ids: Column, columns: list[int]) -> None:
    names, first = Counter(table.header[i] for i in columns if table.header[i]), ids.first_rows()
    if not names:
        raise ValueError(f"{table.name} has no columns of votes; {AS_LONG}")
    if max(names.values()) > 1:
        raise ValueError(
            f"{table.name} has two columns called {names.most_common()[0][0]!r}; rename one"
        )
    if role == "item" and (again := (first != np.arange(len(first))) & ids.where(bool)).any():
        row = int(np.argmax(again))
        raise ValueError(
            f"{table.place(table.lines[row])}: item {show(ids[row])} is also on {table.unit} "
            f"{table.lines[first[row]]}; for a worker in each column (--format wide), keep one row "
            f"per item; {AS_LONG}"
        )
    is_total = len(first) and headers.header_key(ids[-1]) in headers.TOTALS
    if is_total and any(table[i].counts()[table[i].codes[-1]] == 1 for i in columns):
        raise ValueError(f"{table.place(table.lines[-1])} looks like a row of totals; delete it")


def _is_whole(column: Column) -> bool:
    return all(ballots.COUNT.fullmatch(label_key(cell) or "0") for cell in column.names)


def _are_counts(table: Table, columns: list[int]) -> bool:
    """Counts have a fixed or stated sum. Workers agree. Numbers that do neither are refused."""
    if len(columns) < 2 or table.matching(PEOPLE) or not all(_is_whole(table[i]) for i in columns):
        return False
    cells = (table[index].renamed(lambda cell: label_key(cell) or "-1") for index in columns)
    values = np.array([np.array(cell.names, np.int32)[cell.codes] for cell in cells])
    if values.max(initial=0) < 1:
        return False
    sums, spread = values.clip(0).sum(axis=0), np.sqrt(values.clip(0).var(axis=1).sum())
    stated = ([*map(label_key, table[index].cells())] for index in table.matching(_SUMS))
    is_no_chance = len(sums) * np.log(2.5 * spread + 1e-9) > np.log(5000)
    if is_no_chance and (np.ptp(sums) == 0 or sums.astype(str).tolist() in stated):
        return True
    # Pairs of cells in a row that are equal and not 0, against those expected by chance.
    shown, alike = (
        (values >= 0).sum(axis=0),
        [(values == v).sum(0) for v in np.unique(values[values > 0])[:50]],
    )
    agreed = sum(k @ (k - 1) / 2 for k in alike)
    chance = shown @ (shown - 1) / 2 * sum((k.sum() / shown.sum()) ** 2 for k in alike)
    could_be_classes = all(re.fullmatch(r"\D{3,}|[0-9]+", table.header[i]) for i in columns)
    margin = 2 * np.sqrt(1 + chance) if could_be_classes else 0 if values.min() < 1 else -np.inf
    if agreed - chance >= margin or (values.max() == 1 and agreed and len(sums) > 9):
        return False
    raise ValueError(
        f"{table.name}: the numbers under {table.named(columns)} can be read in two ways; pass "
        "--format counts if they count each class's votes (--label A,B lists the classes' "
        "columns), or --format wide (cleanlab, if without ids) if they are each worker's labels"
    )


def _strangers(table: Table, layout: str, cells: dict[int, Column], guessed: bool) -> list[int]:
    """The well-filled columns that hold no votes, as their values are found in no other."""
    keys = {index: cell.renamed(label_key).compact() for index, cell in cells.items()}
    words = {index: {*key.names} - {"", *MISSING_WORDS} for index, key in keys.items()}
    users = Counter(word for index in words for word in words[index])
    filled = {index: key.where(bool).sum() for index, key in keys.items()}
    full = [index for index in keys if 2 * filled[index] > len(table.lines)]
    odd = [i for i in full if 2 * keys[i].where(lambda word: users[word] == 1).sum() > filled[i]]
    if not guessed:
        if odd and len(cells) > 1:
            table.note(f"{table.named(odd)} share few labels with other columns; are they votes?")
        return []
    free = [index for index in odd if roles.is_free_text(keys[index])]
    apart = [i for i in odd if i not in free and all(users[word] == 1 for word in words[i])]
    if layout == "transposed":  # all may agree on an item, in a class that is found nowhere else
        is_unclear = bool(apart)
    else:
        rest = [words[index] for index in full if index not in odd and filled[index] > 4]
        is_unclear = len(odd) > len(free) + (len(apart) if len(table.lines) > 4 else 0)
        is_unclear |= any(some and not some & rest[0] for some in rest) or bool(
            odd and layout == "cleanlab"
        )
    kept = [index for index in cells if index not in free + apart]
    if is_unclear or sum(filled[index] > 0 for index in kept) < 2:
        raise ValueError(
            f"{table.name}: {table.named(odd or cells)} can be read in two ways, as they share few "
            f"labels with other columns; pass --format {layout} if all hold votes, or list those "
            f"that do with --label A,B or a pattern like 'Q*'; {AS_LONG}"
        )
    if free + apart:
        table.note(f"left out for sharing few labels: {table.named(free + apart)}; see --format")
    role = "an item" if layout == "transposed" else "a worker"
    table.note(f"read with {role} in each column: {table.named(kept)}")
    return free + apart


def _tally(table: Table, cells: list[Column]) -> int | None:
    """The column that says how many items have each pattern of votes, if patterns never recur."""
    for index in table.matching(TALLY)[:1]:
        n_votes = np.sum([cell.where(bool) for cell in cells], axis=0).astype(str).tolist()
        patterns = np.unique([cell.codes for cell in cells], axis=1)
        if patterns.shape[1] == len(n_votes) and table[index].cells() != n_votes:
            return index
    return None
