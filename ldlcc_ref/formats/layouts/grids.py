"""Tables whose headers are workers, items or classes."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.layouts import ballots, roles
from ldlcc_ref.formats.layouts.ballots import COUNT, TALLY, Ballots, Choices, short_names
from ldlcc_ref.formats.messages import show
from ldlcc_ref.formats.spellings import MISSING_WORDS, label_key
from ldlcc_ref.formats.tables.headers import GOLD_NAMES, ITEM_NAMES, PERSON, REMARKS, TOTALS
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.names import NUMBER, coded
from ldlcc_ref.paper.checks import Ints

AS_LONG = "for a vote on each row, name the columns with --item, --worker and --label"
PEOPLE = f"({PERSON}|ann|[rw])[0-9]+"
SURVEY = "(start|completion)time|startdate|responseid|emailaddress"
_SUMS = "total.*|sum|n(um)?(votes|annotations)"
_NOT_COUNTS = f"{_SUMS}|{TALLY}|unnamed0|index|.*_id|id|label|class|(gold|true)(label|class)"
_NOT_VOTES = "|".join(GOLD_NAMES | ITEM_NAMES | REMARKS | TOTALS) + (
    f"|{SURVEY}|{_SUMS}|unnamed0|label|class|name|(.*[_ ])?(majority|consensus|final|adjudicated"
    "|agreement|gold|mean|avg|average|median|prediction|conf|confidence)([_ ].*|vote|label)?"
    "|timestamp|(end|recorded)?date|(lastmodified)?time|seconds|duration.*"
    "|email|status|finished|progress|ipaddress|recipient.*|location.*|userlanguage"
    "|externalreference|distributionchannel"
)


def read_grid(table: Table, layout: str, choices: Choices, chosen: list[int]) -> Ballots:
    """The ballots in the `chosen` columns, or else in all that are not set aside."""
    role, other = ("worker", "item") if layout == "transposed" else ("item", "worker")
    key = _key(table, layout, role, getattr(choices, role))
    table.keep_empty = key is None and table.separator != " "
    guessed = not (choices.format or choices.worker or ":header" in (choices.item, choices.label))
    if given := [name for name in (choices.label, getattr(choices, other)) if roles.is_name(name)]:
        chosen = roles.select(table, other, given[0])
    rest = [index for index, name in enumerate(table.header) if index != key and (name or index)]
    table.columns([*(chosen or rest), key or 0])
    ids = ballots.row_numbers(table) if key is None else table[key]
    aside = {*table.matching(_NOT_VOTES), *_tallies(table, [] if chosen else rest)} & {*rest}
    rest = [i for i in rest if chosen or table.header[i] or any(table[i].names)]
    columns = chosen or [index for index in rest if index not in aside]
    _check_shape(table, role, ids, columns)
    if guessed and role == "item" and not given:
        _check_guess(table, columns)
    name = ":header" if role == "worker" else ":row" if key is None else table.header[key]

    others = {*table.matching(_NOT_COUNTS)}
    counts = [i for i in chosen or rest if chosen or (i not in others and _are_whole(table[i]))]
    may_count = guessed and layout in ("wide", "cleanlab") and not table.matching(PEOPLE)
    words = [i for i in columns if i not in counts and not roles.is_free_text(table[i])]
    if layout == "counts" or (may_count and len(words) < 2 and _are_counts(table, counts)):
        return replace(_counts(table, ids, counts or columns), format="counts", item_name=name)
    if aside and not chosen:
        table.note(f"not read as votes: {table.named(sorted(aside))}; --label A,B lists columns")
    result = _cells(table, layout, ids, columns, guessed and not chosen and layout != "matrix")
    return replace(result, format=layout, item_name=name)


def _counts(table: Table, ids: Column, columns: list[int]) -> Ballots:
    table.note(f"read as counts of votes by unknown workers: {table.named(columns)}")
    classes = short_names([table.header[index] for index in columns])
    parts = (ballots.on_each_row(table, ids, ballots.STAND_INS[":none"], c) for c in classes)
    return ballots.stacked(map(Ballots.take, parts, (ballots.repeats(table, i) for i in columns)))


def _cells(table: Table, layout: str, ids: Column, columns: list[int], guessed: bool) -> Ballots:
    """A ballot for each filled cell."""
    blank = {"cleanlab": MISSING_WORDS, "matrix": ["-1"]}.get(layout, [])
    cells = {i: table[i].renamed(lambda c: "" if label_key(c) in blank else c) for i in columns}
    void = _strangers(table, layout, cells, guessed)
    cells = {i: cell for i, cell in cells.items() if i not in void or not roles.is_free_text(cell)}
    names = [str(index) if layout == "matrix" else table.header[index] for index in cells]
    names = names if table.inner is None else short_names(names)
    source: Ints = np.arange(len(table.lines))
    for tally in [] if layout == "transposed" else _tallies(table, columns)[:1]:
        n_votes = np.sum([cell.where(bool) for cell in cells.values()], axis=0).astype(str).tolist()
        patterns = np.unique([cell.codes for cell in cells.values()], axis=1)
        if patterns.shape[1] == len(source) and table[tally].cells() != n_votes:
            source = ballots.repeats(table, tally)
            copies = np.arange(len(source)) - np.searchsorted(source, source) + 1
            ids = Column(*coded(map("{}/{}".format, ids.take(source).cells(), copies)))
            table.note(f"each row is as many items as {table.named([tally])} says")
    read = []
    for (index, cell), name in zip(cells.items(), names, strict=True):
        at = np.flatnonzero(cell.where(bool)[source])
        texts = ("", "a column that shares no label") if index in void else (name, "")
        head, reason = (Column(np.zeros(len(at), np.int32), [text]) for text in texts)
        item, worker = (head, ids.take(at)) if layout == "transposed" else (ids.take(at), head)
        read.append(Ballots(table, source[at], item, worker, cell.take(source[at]), reason))
    return ballots.stacked(read)


def _key(table: Table, layout: str, role: str, given: str | None) -> int | None:
    """The column that names the rows; None if they go by number."""
    if given == ":row" or (given is None and layout in ("cleanlab", "matrix")):
        return None
    if given is not None:
        return table.only(role, roles.select(table, role, given))
    found = roles.usual(table, role)
    if role == "worker":
        found = table.matching("responseid") or found or table.matching("id|name|emailaddress")[:1]
    if found:
        return table.only(role, found)
    is_text = not table.header[0] or not all(COUNT.fullmatch(row[0] or "0") for row in table.head)
    return 0 if (layout == "wide" or is_text) and 0 not in table.matching("timestamp") else None


def _tallies(table: Table, columns: list[int]) -> list[int]:
    """Columns like `n`, unless they hold only labels, as those of a worker called N would."""
    found = table.matching(TALLY) if columns else []
    labels = {name for i in columns if found and i not in found for name in table[i].names}
    return [index for index in found if not labels.issuperset(table[index].names)]


def _check_shape(table: Table, role: str, ids: Column, columns: list[int]) -> None:
    names, first = Counter(table.header[i] for i in columns if table.header[i]), ids.first_rows()
    if not names or not len(first):
        raise ValueError(f"{table.name} has no votes under its header; {AS_LONG}")
    if twice := [name for name, uses in names.items() if uses > 1]:
        raise ValueError(f"{table.name} has two columns called {show(twice[0])}; rename one")
    again = (first != np.arange(len(first))) & ids.where(bool)
    if role == "item" and (row := int(again.argmax())):
        raise ValueError(
            f"{table.at(row)}: item {show(ids[row])} is also on {table.unit} "
            f"{table.lines[first[row]]}; for a worker in each column (--format wide), keep one row "
            f"per item; {AS_LONG}"
        )
    is_total = label_key(ids[-1]).replace(" ", "").rstrip(":") in TOTALS
    if is_total and any(table[i].counts()[table[i].codes[-1]] == 1 for i in columns):
        raise ValueError(f"{table.at(-1)} looks like a row of totals; delete it")


def _check_guess(table: Table, columns: list[int]) -> None:
    pairs = [re.fullmatch("(.+?[_ .])(.+)", table.header[index]) for index in columns]
    starts, ends = ({pair[part] for pair in pairs if pair} for part in (1, 2))
    if all(pairs) and min(len(starts), len(ends)) > 1 and len(starts) * len(ends) == len(pairs):
        raise ValueError(
            f"{table.name}: {table.named(columns)} seem to pair workers with questions; pick one "
            f"with --label '{min(starts)}*' or --label '*{min(ends)}', or pass --format wide"
        )
    rows = [[row[index] or "0" for index in columns] for row in table.head]
    if rows and all(NUMBER.fullmatch(cell) for row in rows for cell in row):
        shares = np.array(rows, float)
        if np.allclose(shares.sum(axis=1), 1, atol=0.02) and (shares.round() != shares).any():
            raise ValueError(f"{table.name} holds shares, not votes; pass it as --probabilities")


def _are_whole(column: Column) -> bool:
    """Whether most cells are, so that one slip hides no column of counts."""
    return bool(column.where(lambda cell: COUNT.fullmatch(label_key(cell) or "0")).mean() > 0.7)


def _are_counts(table: Table, columns: list[int]) -> bool:
    """Counts have a steady or stated sum. Workers agree. Numbers that do neither are refused."""
    cells = [table[index].renamed(label_key) for index in columns if _are_whole(table[index])]
    numbers = ([int(n) if COUNT.fullmatch(n) else -1 for n in cell.names] for cell in cells)
    values = np.array([np.take(n, cell.codes) for n, cell in zip(numbers, cells, strict=True)])
    if len(cells) < 2 or values.max() < 1:
        return False
    sums, spread = values.clip(0).sum(axis=0), np.sqrt(values.clip(0).var(axis=1).sum())
    stated = ([*map(label_key, table[i].cells())] for i in table.matching(f"{_SUMS}|{TALLY}"))
    # How many times steadier the sums are than those of unrelated columns.
    gain = spread / (0.4 + (0 if sums.astype(str).tolist() in stated else sums.std()))
    if gain > 1.5 and len(sums) * np.log(gain) > np.log(5000):
        return True
    # Pairs of cells in a row that are equal and not 0, against those expected by chance.
    shown = (values >= 0).sum(axis=0)
    alike = [(values == value).sum(axis=0) for value in np.unique(values[values > 0])[:50]]
    agreed = sum(k @ (k - 1) / 2 for k in alike)
    chance = shown @ (shown - 1) / 2 * sum((k.sum() / shown.sum()) ** 2 for k in alike)
    could_be_classes = all(re.fullmatch(r"\D{3,}|[0-9]+", table.header[i]) for i in columns)
    margin = 2 * np.sqrt(1 + chance) if could_be_classes else -1 if values.min() < 1 else -np.inf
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
    kept = [index for index in cells if index not in free + apart]
    rest = [words[index] for index in full if index not in odd and filled[index] > 4]
    is_split = any(some and not some & rest[0] for some in rest)  # as names and labels would be
    may_drop = layout == "wide" and len(table.lines) > 4
    is_sure = not odd or (may_drop and odd == sorted(free + apart))
    # On an item, all may agree in a class that is found nowhere else.
    is_unclear = bool(apart) if layout == "transposed" else is_split or not is_sure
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
