"""The layout of a table whose headers are workers, items or classes."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain, filterfalse

import numpy as np

from ldlcc_ref.errors import InputError, Message, Option
from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.joins import INDEX_NAMES
from ldlcc_ref.formats.layouts import counts, fields, roles
from ldlcc_ref.formats.layouts.counts import COUNT, SUMS, TALLY, Numbers
from ldlcc_ref.formats.layouts.fields import Cells, CopyNumber, Field, RowNumber, Text
from ldlcc_ref.formats.layouts.grouping import is_free_text
from ldlcc_ref.formats.layouts.layout import (
    EMPTY,
    HEADER,
    ROW,
    UNKNOWN_WORKER,
    UNNAMED_QUESTION,
    Choices,
    Layout,
    Slot,
    options,
)
from ldlcc_ref.formats.layouts.question_column import named_column
from ldlcc_ref.formats.messages import listing, show
from ldlcc_ref.formats.spellings import is_gap, is_whole, label_key
from ldlcc_ref.formats.tables.headers import GOLD_NAMES, ITEM_NAMES, PERSON, REMARKS, TOTALS
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.names import NUMBER

AS_LONG = Message("for a vote on each row, name the columns with ", roles.ALL_ROLES)
PEOPLE = f"({PERSON}|ann|[rw])[0-9]+|{PERSON}[ _][a-z]"
SURVEY = "(start|completion)time|startdate|responseid|emailaddress"
_ROW_NUMBERS = "|".join(INDEX_NAMES)
_NOT_COUNTS = f"{SUMS}|{TALLY}|{_ROW_NUMBERS}|.*_id|id|label|class|(gold|true)(label|class)"
_NOT_VOTES = "|".join(sorted(GOLD_NAMES | ITEM_NAMES | REMARKS | TOTALS)) + (
    f"|{SURVEY}|{SUMS}|{_ROW_NUMBERS}|labels?|class|ytrue|name|(.*[_ ])?(majority|consensus|final"
    "|adjudicated|agreement|gold|mean|avg|average|median|prediction|conf|confidence)"
    "([_ ].*|vote|label)?|timestamp|(end|recorded)?date|(lastmodified)?time|seconds|duration.*"
    "|email|status|finished|progress|ipaddress|recipient.*|location.*|userlanguage"
    "|externalreference|distributionchannel|(is|has)[_ ].*"
)
_NO_VOTE_IN = {"cleanlab": "nan", "matrix": "-1"}  # by the format's own definition
_STRANGER = Text("a column that shares no label")


@dataclass(frozen=True, eq=False)
class _Grid:
    table: Table
    format: str
    key: list[int]  # the columns that name a row; none if the rows go by number
    question: int | None
    columns: list[int]  # those that may hold votes
    aside: list[int]  # those whose names show that they do not

    @property
    def ids(self) -> Field:
        return fields.joined(*map(Cells, self.key)) if self.key else RowNumber()

    @property
    def has_workers_in_rows(self) -> bool:
        return self.format == "transposed"

    def without_mark(self, cell: str) -> str:
        return "" if label_key(cell) == _NO_VOTE_IN.get(self.format) else cell

    def layout(self, slots: list[Slot]) -> Layout:
        name = ",".join(self.table.header[index] for index in self.key) if self.key else ROW
        name = HEADER if self.has_workers_in_rows else name
        layout = Layout(self.format, self.table, tuple(slots), name)
        if self.question is None:
            return layout
        slots = [replace(slot, question=Cells(self.question)) for slot in slots]
        name = self.table.header[self.question]
        return replace(layout, slots=tuple(slots), question_name=name, may_pool=True)


def grid_layout(table: Table, format: str, choices: Choices, chosen: list[int]) -> Layout:
    """A slot for each of the `chosen` columns, or else for all that are not set aside."""
    named = _named_columns(table, format, choices)
    chosen = named or chosen
    grid = _find_grid(table, format, choices, chosen)
    _check_shape(grid)
    is_guess = not (choices.format or choices.worker or HEADER in (choices.item, choices.label))
    is_guess_by_item = is_guess and format in ("wide", "cleanlab")
    if is_guess_by_item and not named:
        _check_not_pairs_or_shares(grid)

    numbers = chosen or _columns_of_numbers(grid)
    if format == "counts" or is_guess_by_item:
        if not chosen:
            _check_no_total(table, numbers)
        if format == "counts" or _holds_counts(grid, numbers, choices):
            return _counts_layout(replace(grid, format="counts", columns=numbers or grid.columns))

    _check_first_row(grid, choices)
    if is_guess or format == "matrix":
        _check_mark_for_no_vote(grid, choices)
    if grid.aside:
        cause = f"not read as votes: {table.named(grid.aside)}"
        table.note(f"{cause}; ", Option("label"), " lists columns")
    may_have_strangers = is_guess and not chosen and not choices.batch
    return _cells_layout(grid, _strangers(grid) if may_have_strangers else [], choices)


def _named_columns(table: Table, format: str, choices: Choices) -> list[int]:
    """The columns of votes, if the user lists them as labels or as what heads them."""
    for role in ("label", "item" if format == "transposed" else "worker"):
        given = getattr(choices, role)
        if roles.is_name(given):
            return roles.select(table, role, given)
    return []


def _find_grid(table: Table, format: str, choices: Choices, chosen: list[int]) -> _Grid:
    role = "worker" if format == "transposed" else "item"
    question = None if role == "worker" else named_column(table, choices, chosen)
    key = _key(table, format, role, getattr(choices, role), question)
    if question in key:
        question = None
    if not key:
        table = table.with_empty_rows()
    if chosen:
        table.columns(key + chosen)
        return _Grid(table, format, key, question, chosen, [])

    table.columns(range(len(table.header)))
    rest = []
    for index, name in enumerate(table.header):
        is_in_use = name or (index > 0 and any(table[index].names))  # 0 is an unnamed index
        if is_in_use and index not in key and index != question:
            rest.append(index)
    aside = {*table.matching(_NOT_VOTES), *_tallies(table, rest)}.intersection(rest)
    return _Grid(table, format, key, question, sorted(set(rest) - aside), sorted(aside))


def _columns_of_numbers(grid: _Grid) -> list[int]:
    """Those that could be counts. A class may have a name like `text`, which a worker has not."""
    others = grid.table.matching(_NOT_COUNTS)
    columns = sorted(set(grid.columns + grid.aside).difference(others))
    return [index for index in columns if counts.are_whole(grid.table[index])]


def _key(
    table: Table, format: str, role: str, given: str | None, question: int | None
) -> list[int]:
    """The columns that name the rows; none if they go by number."""
    if given == ROW or (given is None and format in ("cleanlab", "matrix")):
        return []
    if given is not None:
        names = roles.listed(table, given) or [given]
        return [roles.only(table, role, roles.select(table, role, name)) for name in names]
    found = roles.usual(table, role, [] if question is None else [question])
    if role == "worker":
        found = table.matching("responseid") or found or table.matching("id|name|emailaddress")[:1]
    if found:
        return [roles.only(table, role, found)]
    return [0] if _first_names_rows(table, format) else []


def _first_names_rows(table: Table, format: str) -> bool:
    """Whether the first column holds ids, when none has a name for them."""
    if not table.has_header or 0 in table.matching("timestamp"):
        return False
    if table.index == 0 or not table.header[0]:
        return True
    may_lack_ids = format == "transposed" or table.path is None  # a frame's ids are its index
    if may_lack_ids and first_holds_labels(table):
        return False
    holds_text = not all(COUNT.fullmatch(row[0] or "0") for row in table.head)
    return format == "wide" or holds_text


def first_holds_labels(table: Table) -> bool:
    """Whether the first column is like the others, and so holds no ids."""
    first = [label_key(row[0]) for row in table.head if row[0]]
    others = {label_key(cell) for row in table.head for cell in row[1:]}
    n_shared = sum(cell in others for cell in first)
    could_be_row_numbers = len(set(first)) == len(table.head) and all(map(COUNT.fullmatch, first))
    return n_shared == len(first) if could_be_row_numbers else 2 * n_shared >= len(first)


def _tallies(table: Table, columns: list[int]) -> list[int]:
    """Columns like `n`, unless they hold only labels, as those of a worker called N would."""
    found = table.matching(TALLY)
    if not found:
        return []
    labels = {name for index in columns if index not in found for name in table[index].names}
    return [index for index in found if not labels.issuperset(table[index].names)]


def _counts_layout(grid: _Grid) -> Layout:
    table = grid.table
    table.note(f"read as counts of votes by unknown workers: {table.named(grid.columns)}")
    classes = roles.short_names([table.header[index] for index in grid.columns])
    if not table.has_header:
        classes = [str(number) for number in range(len(classes))]
    slots = [
        Slot(grid.ids, Text(UNKNOWN_WORKER), Text(name), count=index)
        for index, name in zip(grid.columns, classes, strict=True)
    ]
    return grid.layout(slots)


def _cells_layout(grid: _Grid, strangers: list[int], choices: Choices) -> Layout:
    table = grid.table
    columns = [i for i in grid.columns if i not in strangers or not is_free_text(table[i])]
    ids = grid.ids
    tally = _tally_of_patterns(grid, columns, choices)
    if tally is not None:
        table.note(f"each row is as many items as {table.named([tally])} says")
        grid = replace(grid, table=table.take(counts.copies(table, tally)))
        ids = fields.joined(ids, CopyNumber())

    titles = [str(index) if grid.format == "matrix" else table.header[index] for index in columns]
    if table.inner is not None:
        titles = roles.short_names(titles)
    question = Text(UNNAMED_QUESTION if choices.by_question else "")
    slots = []
    for index, title in zip(columns, titles, strict=True):
        label: Field = Cells(index)
        if grid.format in _NO_VOTE_IN:
            label = fields.Renamed(label, grid.without_mark)
        head, void = (EMPTY, _STRANGER) if index in strangers else (Text(title), EMPTY)
        item, worker = (head, ids) if grid.has_workers_in_rows else (ids, head)
        slots.append(Slot(item, worker, label, question, void))
    return grid.layout(slots)


def _tally_of_patterns(grid: _Grid, columns: list[int], choices: Choices) -> int | None:
    """The column that says how many items had a row's votes, if no two rows have the same."""
    table = grid.table
    tallies = [index for index in _tallies(table, columns) if index not in grid.key]
    if not tallies or grid.has_workers_in_rows or choices.batch:
        return None
    n_votes = np.sum([table[index].where(bool) for index in columns], axis=0)
    counts_votes = table[tallies[0]].cells() == n_votes.astype(str).tolist()
    patterns = np.unique([table[index].codes for index in columns], axis=1)
    return tallies[0] if patterns.shape[1] == table.n_rows and not counts_votes else None


def _holds_counts(grid: _Grid, numbers: list[int], choices: Choices) -> bool:
    table = grid.table
    if table.matching(PEOPLE):
        return False
    words = [i for i in grid.columns if i not in numbers and not is_free_text(table[i])]
    if len(words) > 1 and not choices.batch:
        return False
    judged = counts.judge_numbers(table, numbers, choices)
    if judged == Numbers.UNCLEAR:
        raise InputError(
            f"{table.name}: the numbers under {table.named(numbers)} can be read in two ways; "
            "pass ",
            Option("format", "counts"),
            " if they count each class's votes, or ",
            Option("format", grid.format),
            " if they are each worker's labels",
        )
    return judged == Numbers.COUNTS


def _check_shape(grid: _Grid) -> None:
    table = grid.table
    names = Counter(table.header[index] for index in grid.columns if table.header[index])
    if not names or not table.n_rows:
        raise InputError(f"{table.name} has no votes under its header; ", AS_LONG)
    name, uses = names.most_common(1)[0]
    if uses > 1:
        raise InputError(f"{table.name} has two columns called {show(name)}; rename one")
    if not grid.key:
        return

    ids = grid.ids.read(table)
    rows = ids if grid.question is None else ids.combined(table[grid.question], "{} {}".format)
    first = rows.first_rows()
    is_again = (first != np.arange(table.n_rows)) & ids.where(bool)
    if is_again.any() and not grid.has_workers_in_rows:
        row = int(is_again.argmax())
        raise InputError(
            f"{table.at(row)}: item {show(ids[row])} is also on {table.unit} "
            f"{table.lines[first[row]]}; ",
            AS_LONG,
            "; if each row is an item of its own, pass ",
            Option("item", ROW),
        )
    is_total = label_key(ids[-1]).replace(" ", "").rstrip(":") in TOTALS
    if is_total and any(table[i].counts()[table[i].codes[-1]] == 1 for i in grid.columns):
        raise InputError(f"{table.at(-1)} looks like a row of totals; delete it")


def _check_not_pairs_or_shares(grid: _Grid) -> None:
    table, columns = grid.table, grid.columns
    halves = [re.fullmatch("(.+?[_ .])(.+)", table.header[index]) for index in columns]
    starts = {half[1] for half in halves if half}
    ends = {half[2] for half in halves if half}
    if min(len(starts), len(ends)) > 1 and len(starts) * len(ends) == len(columns) and all(halves):
        raise InputError(
            f"{table.name}: {table.named(columns)} seem to pair workers with questions; pick one "
            "with ",
            Option("label", f"{min(starts)}*"),
            " or ",
            Option("label", f"*{min(ends)}"),
            ", or pass ",
            Option("format", grid.format),
        )
    rows = [[row[index] or "0" for index in columns] for row in table.head]
    if rows and all(NUMBER.fullmatch(cell) for row in rows for cell in row):
        shares = np.array(rows, float).clip(-2, 2)
        if np.allclose(shares.sum(axis=1), 1, atol=0.02) and (shares.round() != shares).any():
            cause = f"{table.name} holds shares, not votes; pass it as "
            raise InputError(cause, Option("probabilities"))


def _check_no_total(table: Table, numbers: list[int]) -> None:
    """A column of sums, by whatever name, would pass for a class or a worker."""
    if len(table.head) < 10 or len(numbers) < 3:
        return
    rows = [[row[index] for index in numbers] for row in table.head]
    values = np.array([[int(cell) if COUNT.fullmatch(cell) else 0 for cell in row] for row in rows])
    is_total = (2 * values == values.sum(axis=1, keepdims=True)).all(axis=0)
    if is_total.sum() == 1:
        total = numbers[is_total.argmax()]
        others = ",".join(table.header[index] for index in numbers if index != total)
        raise InputError(
            f"{table.name}: {table.named([total])} is the sum of the other numbers; pass ",
            options(format="counts", label=others),
        )


def _check_first_row(grid: _Grid, choices: Choices) -> None:
    """Where rows go by number, one of units under the header would shift them all."""
    if grid.key or choices.classes.names or grid.table.n_rows < 3:
        return
    columns = grid.table.columns(grid.columns)
    first = set(filter(grid.without_mark, (column[0] for column in columns)))
    rest = np.arange(1, grid.table.n_rows)
    below = {name for column in columns for name in column.take(rest).compact().names}
    is_over_numbers = any(map(is_whole, below)) and not any(map(NUMBER.fullmatch, first))
    are_units = is_over_numbers or all(cell == "-" or cell.startswith("(") for cell in first)
    are_labels = any(cell in below or cell in choices.classes.missing for cell in first)
    if first and are_units and not are_labels:
        raise InputError(
            f"{grid.table.at(0)} holds only {listing(sorted(first))}, unlike every other row; "
            "delete it if it belongs to the header, or else pass ",
            Option("classes"),
        )


def _check_mark_for_no_vote(grid: _Grid, choices: Choices) -> None:
    """In a grid without one empty cell, -1 or NA may well stand for the votes that it lacks."""
    labels = {name for index in grid.columns for name in grid.table[index].names}
    has_gaps = not all(map(grid.without_mark, labels)) or choices.classes.no_votes(labels)
    if has_gaps or choices.classes.names:
        return
    marks = [label for label in labels if label in ("NA", "NaN", "nan", "<NA>", "NULL", "\\N")]
    if all(map(NUMBER.fullmatch, labels)):
        marks = [label for label in labels if float(label) < 0]
        marks = marks if set(map(label_key, marks)) == {"-1"} else []
    if marks:
        raise InputError(
            f"{grid.table.name} has no empty cell, but holds {show(min(marks))}; pass ",
            Option("missing", [min(marks)]),
            " if that is no vote, or ",
            Option("classes") if grid.format == "matrix" else Option("format", grid.format),
            " if it is a class",
        )


def _strangers(grid: _Grid) -> list[int]:
    """The columns that clearly hold no votes. Any that might or might not is refused."""
    table = grid.table
    keys = {index: table[index].renamed(_first_tick).compact() for index in grid.columns}
    words = {index: set(filterfalse(is_gap, keys[index].names)) for index in keys}
    users = Counter(chain.from_iterable(words.values()))
    series = set(table.matching(PEOPLE))
    holds = {index: _holds_votes(grid, keys[index], users, index in series) for index in keys}
    dropped = [index for index in keys if holds[index] is False]
    kept = [index for index in keys if holds[index] is not False]

    unclear = [index for index in keys if holds[index] is None]
    unclear += _unlike(grid, {index: words[index] for index in kept if words[index]}, series)
    if unclear or sum(any(table[index].names) for index in kept) < 2:
        raise _unclear_columns(grid, sorted({*unclear, *dropped}))
    if dropped:
        cause = f"left out for sharing few labels: {table.named(dropped)}"
        table.note(f"{cause}; see ", Option("format"))
    role = "an item" if grid.has_workers_in_rows else "a worker"
    table.note(f"read with {role} in each column: {table.named(kept)}")
    return dropped


def _holds_votes(grid: _Grid, keys: Column, users: Counter[str], is_workers: bool) -> bool | None:
    """By how many columns use each of this one's labels. None if that leaves it open."""
    words = set(filterfalse(is_gap, keys.names))
    own = {word for word in words if users[word] == 1}
    is_apart = bool(own) and own == words
    n_filled = keys.where(bool).sum()
    is_full = 2 * n_filled > grid.table.n_rows
    if not is_full or 2 * keys.where(own.__contains__).sum() <= n_filled:
        could_be_remarks = grid.table.has_header and not all(map(NUMBER.fullmatch, own))
        return None if is_apart and could_be_remarks and not is_workers else True

    can_tell = grid.format != "cleanlab" and grid.table.n_rows > 4
    if can_tell and is_free_text(keys):
        return False
    if grid.has_workers_in_rows:  # on an item, most may choose a class that no other has
        return None if is_apart else True
    return False if can_tell and is_apart else None


def _unlike(grid: _Grid, words: dict[int, set[str]], series: set[int]) -> list[int]:
    """Columns of a second kind: `resolved` beside rater1 and rater2, or names beside labels."""
    if grid.has_workers_in_rows:
        return []
    least = max(4, grid.table.n_rows / 2)
    full = [index for index in words if grid.table[index].where(bool).sum() > least]
    unlike = [index for index in full if words[index].isdisjoint(words[full[0]])]
    return unlike + list(words.keys() - series if len(series) > 1 else ())


def _first_tick(cell: str) -> str:
    """So that columns which join the same check-boxes in other ways share their labels."""
    return min(map(label_key, re.split("[|;#]|, ", cell))) or label_key(cell)


def _unclear_columns(grid: _Grid, odd: list[int]) -> InputError:
    table = grid.table
    others = [table.header[index] for index in grid.columns if index not in odd]
    can_list = odd and 1 < len(others) < 9 and not any("," in name for name in others)
    return InputError(
        f"{table.name}: {table.named(odd or grid.columns)} can be read in two ways, as they are "
        "unlike the other columns; pass ",
        Option("format", grid.format),
        " if all hold votes, or list those that do with ",
        options(label=",".join(others) if can_list else None),
        "; ",
        AS_LONG,
    )
