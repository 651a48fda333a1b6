"""What a table is. It is read without flags only if one format fits, and otherwise refused."""

import re
from dataclasses import dataclass, replace
from itertools import combinations

from ldlcc_ref.errors import InputError, Message, Option
from ldlcc_ref.formats.layouts import roles
from ldlcc_ref.formats.layouts.ballots import read_ballots
from ldlcc_ref.formats.layouts.fields import Cells
from ldlcc_ref.formats.layouts.grids import AS_LONG, PEOPLE, SURVEY, first_holds_labels, grid_layout
from ldlcc_ref.formats.layouts.grouping import is_free_text
from ldlcc_ref.formats.layouts.layout import HEADER, Choices, Layout, Slot, options, separated
from ldlcc_ref.formats.layouts.long import long_layout
from ldlcc_ref.formats.layouts.nested import opened
from ldlcc_ref.formats.layouts.presets import GRIDS, NO_TOOL, recognise_tool
from ldlcc_ref.formats.messages import listing
from ldlcc_ref.formats.spellings import is_gap, is_whole, label_key
from ldlcc_ref.formats.tables.headers import MANY, PERSON, REMARKS, header_key, known_names
from ldlcc_ref.formats.tables.table import Table

_ITEM_LIKE = r"(i|q|item|img|image|pic|clip|question|case|doc)[0-9]+|.+\.(jpe?g|png|wav|mp[34])"
_MEANINGS = {
    "wide": "each row is an item's, with a worker in each column",
    "cleanlab": "each column is a worker's and there are no ids",
    "transposed": "each row is a worker's, with an item in each column",
    "counts": "each column counts a class's votes",
    "matrix": "each column holds a worker's answers",
    "ceka": "they are worker, item and label",
}
_NO_CHOICES = Choices()


def detect_layout(table: Table, choices: Choices = _NO_CHOICES) -> Layout:
    """Where the votes of `table` lie. `choices` holds what the user named.

    >>> from ldlcc_ref.formats.tables import as_table
    >>> detect_layout(as_table({"item": ["a"], "ada": ["oak"], "bea": ["oak"]})).format
    'wide'
    """
    if table.is_arff:
        raise InputError(
            f"{table.name} is ARFF; pass it as ", Option("features"), " or ", Option("gold")
        )
    is_ceka_file = re.search(r"\.response\.txt(\.gz)?$", table.name)
    if is_ceka_file and not (choices.format or choices.item or choices.worker or choices.label):
        choices = replace(choices, format="ceka")
    if choices.format in ("ceka", "matrix"):
        return _bare_layout(table, choices)
    if _names_positions(table, choices):
        table = table.headless()

    plain = _three_usual_columns(table, choices)
    if plain is not None:
        return plain
    tool = recognise_tool(table, choices)
    table = opened(table, tool, choices)
    if tool is not NO_TOOL:
        has_status = any(table.matching(void.column) for void in tool.voids)
        if tool.note and choices.format is None and not has_status:
            table.note(tool.note)
        return long_layout(table, tool, choices, tool.name)
    return _layout_without_tool(table, choices)


def _three_usual_columns(table: Table, choices: Choices) -> Layout | None:
    """The commonest table leaves nothing to decide, which halves the cost of a small batch."""
    is_named = choices.format or choices.item or choices.worker or choices.label
    if is_named or choices.by_question or sorted(table.header) != ["item", "label", "worker"]:
        return None
    if table.lists or any(cell.startswith(("[", "{")) for row in table.head for cell in row):
        return None
    table.columns(range(3))
    item, worker, label = (Cells(table.header.index(role)) for role in ("item", "worker", "label"))
    return Layout("long", table, (Slot(item, worker, label),), "item", is_long=True)


def _layout_without_tool(table: Table, choices: Choices) -> Layout:
    """The layout of a table that no known tool wrote."""
    if choices.format in GRIDS:
        _check_has_header(table, choices)
        return grid_layout(table, choices.format, choices, [])
    formats = [choices.format] if choices.format else _fitting_formats(table, choices)
    if len(formats) > 1:
        raise _several_readings(table, choices, formats)
    if formats[0] == "matrix":
        return _bare_layout(table, replace(choices, format="matrix"))
    if formats[0] in GRIDS:
        return grid_layout(table, formats[0], choices, _columns_of_labels(table, choices))
    return long_layout(table, NO_TOOL, choices, formats[0])


def _bare_layout(table: Table, choices: Choices) -> Layout:
    """The two formats that have no header."""
    used = [str(index + 1) for index, name in enumerate(table.header) if name]
    if known_names(table.header) > 1 or (choices.format == "ceka" and len(used) != 3):
        raise InputError(
            f"{table.place(table.header_line)} is {listing(table.header)}, but the "
            f"{choices.format} layout has no header, and ceka has three columns; see ",
            Option("format"),
        )
    if choices.format == "matrix":
        return grid_layout(table.headless(), "matrix", choices, [])
    worker, item, label = used
    choices = replace(choices, item=item, worker=worker, label=label)
    return long_layout(table.headless(), NO_TOOL, choices, "ceka")


def _names_positions(table: Table, choices: Choices) -> bool:
    """Whether the user names columns by their place in a file that has no header."""
    given = [name for name in (choices.item, choices.worker, choices.label) if roles.is_name(name)]
    names = {name for value in given for name in value.split(",")}
    places = {str(index + 1) for index in range(len(table.header))}
    if not names or not names <= places or table.path is None or not table.has_header:
        return False
    return table.lacks_header() or not (names <= set(table.header) or known_names(table.header))


def _check_has_header(table: Table, choices: Choices) -> None:
    """Or the first row of counts would be lost, and would name the classes."""
    if choices.format != "counts" or choices.item or table.path is None or not table.header[0]:
        return
    titles = table.header[1:]
    if not table.lacks_header() or not all(map(is_whole, titles)):
        return
    numbers = [int(label_key(title)) for title in titles]
    if any(later != earlier + 1 for earlier, later in zip(numbers, numbers[1:], strict=False)):
        raise InputError(
            f"{table.name} seems to have no header, as it starts with {listing(table.header, 8)}; "
            "add one, or if the first column holds the items, pass ",
            Option("item", "1"),
        )


def _fitting_formats(table: Table, choices: Choices) -> list[str]:
    """The formats that the header and the user's names leave open."""
    if choices.item == HEADER or _rows_are_workers(table, choices):
        return ["transposed"]
    if choices.label == HEADER:
        return ["counts"]
    if choices.worker == HEADER or len(roles.listed(table, choices.worker)) > 1:
        return ["wide"]

    has_slots = roles.numbered(table, "worker") and roles.numbered(table, "label")
    if choices.worker or roles.usual(table, "worker") or has_slots:
        is_crowdkit = table.matching("task") and table.matching("worker|performer")
        return ["crowdkit" if is_crowdkit else "long"]
    return _formats_without_workers(table, choices)


def _formats_without_workers(table: Table, choices: Choices) -> list[str]:
    """Where no column names the workers, they may head the columns."""
    has_ids = bool(choices.item or roles.usual(table, "item") or table.index is not None)
    if _columns_of_labels(table, choices):
        return ["wide" if has_ids else "cleanlab"]
    if choices.label or (roles.usual(table, "label") and not _label_sums_up_workers(table)):
        return ["long"]

    people = table.matching(PEOPLE)
    if _may_be_transposed(table) and not (people or table.matching("item")):
        return ["transposed", "wide"]
    if has_ids:
        return ["wide"]
    if len(people) > 1 and 0 not in people:
        return ["cleanlab" if first_holds_labels(table) else "wide"]
    return _formats_without_names(table)


def _rows_are_workers(table: Table, choices: Choices) -> bool:
    """As in a survey, whose rows name a respondent and no item."""
    items = roles.usual(table, "item")
    if choices.item or (items and items != table.matching("id")):
        return False
    if roles.is_name(choices.label):
        has_one_answer = len(roles.select(table, "label", choices.label)) == 1
    else:
        labels = roles.usual(table, "label") or roles.numbered(table, "label")
        has_one_answer = bool(choices.label or labels or table.matching(PEOPLE))
    if has_one_answer:
        return False

    workers = roles.usual(table, "worker")
    if roles.is_name(choices.worker):
        workers = roles.select(table, "worker", choices.worker)
    if len(workers) == 1:
        names = [row[workers[0]] for row in table.head]
        if 2 * len(set(names)) <= len(names) > 3:  # each has many rows
            return False
    is_survey = table.matching(SURVEY) or header_key(table.header[0]) == "timestamp"
    return bool(is_survey or (not items and (len(workers) == 1 or choices.worker)))


def _columns_of_labels(table: Table, choices: Choices) -> list[int]:
    """Several columns whose names show that each holds labels, or else none."""
    if roles.is_name(choices.label):
        columns = roles.select(table, "label", choices.label)
    elif _rows_are_workers(table, choices) or roles.is_name(choices.worker):
        columns = []
    else:
        columns = _mapped(table) or roles.numbered(table, "label")
    return columns if len(columns) > 1 else []


def _mapped(table: Table) -> list[int]:
    """The columns from a map like "annotations": {"ada": "oak"}, or from a map of counts."""
    parents = [name.split(".")[0] if "." in name else "" for name in table.header]
    found = [
        index
        for index, parent in enumerate(parents)
        if MANY.fullmatch(re.sub("_?count(er|s)?$", "s", parent))
    ]
    labels = roles.usual(table, "label")
    inner = table.inner or frozenset()
    if found and labels and all(index in inner and index not in found for index in labels):
        raise InputError(
            f"{table.name}: {table.named(labels)} and {listing([parents[found[0]]])} could each be "
            "the votes; pass ",
            Option("label", parents[found[0]]),
            " or ",
            Option("label", table.header[labels[0]]),
        )
    outer = [index for index in found if index not in inner]
    return [index for index in outer if index in labels] or outer


def _label_sums_up_workers(table: Table) -> bool:
    """Whether `label` repeats what is in columns like rater1 and rater2."""
    people = table.matching(PEOPLE)
    votes = {row[index] for row in table.head for index in people if row[index]}
    labels = {row[index] for row in table.head for index in roles.usual(table, "label")}
    return len(people) > 1 and not votes.isdisjoint(labels)


def _may_be_transposed(table: Table) -> bool:
    person = re.compile(rf"{PERSON}[ _]?\w\b", re.IGNORECASE)
    return any(person.match(row[0]) for row in table.head) or len(table.matching(_ITEM_LIKE)) > 1


def _may_be_form(table: Table) -> bool:
    """Columns like `Leaf 1` and `Leaf 2` could be items, with a row for each respondent."""
    stems = {roles.stem(name).lower() for name in table.header if roles.stem(name) != name}
    return any(len(stem) > 3 and stem not in ("model", "system") for stem in stems)


def _formats_without_names(table: Table) -> list[str]:
    """Only the cells can tell, when no column has a usual name."""
    if not table.has_header:
        return ["cleanlab"]
    if table.matching("timestamp"):
        return ["transposed", "wide", "cleanlab"]
    head = _Head.of(table)
    is_bare = _lacks_header(table, head)
    if _starts_with_index(table, head, is_bare):
        return ["wide"]
    if is_bare:
        return _formats_without_header(head)

    if table.matching(PEOPLE):
        lacks_ids = head.are_numbers or not any(map(is_whole, head.cells))
    elif head.are_numbers:
        lacks_ids = head.has_gaps or not _may_be_triples(table, head)
    else:
        lacks_ids = first_holds_labels(table) and not _may_be_form(table)
    return ["cleanlab"] if lacks_ids else ["wide", "cleanlab", "transposed", "counts"]


@dataclass(frozen=True)
class _Head:
    """The top of a table, as `label_key` spells it."""

    first: list[str]  # the row that may be a header
    used: list[int]  # its filled columns, but for remarks
    cells: set[str]  # under those

    @staticmethod
    def of(table: Table) -> "_Head":
        first = [label_key(name) for name in table.header]
        used = [i for i, name in enumerate(first) if name and header_key(name) not in REMARKS]
        return _Head(first, used, {label_key(row[index]) for row in table.head for index in used})

    @property
    def has_gaps(self) -> bool:
        return any(map(is_gap, self.cells))

    @property
    def are_numbers(self) -> bool:
        return all(is_whole(cell) or is_gap(cell) for cell in self.cells)

    @property
    def has_twins(self) -> bool:
        return len(set(self.first)) < len(self.first)


def _may_be_triples(table: Table, head: _Head) -> bool:
    """Three columns of numbers, two of which seldom repeat together, as an item and a worker."""
    if len(head.used) != 3:
        return False
    pairs = [{(row[i], row[j]) for row in table.head} for i, j in combinations(head.used, 2)]
    return max(map(len, pairs)) >= 0.8 * len(table.head)


def _lacks_header(table: Table, head: _Head) -> bool:
    if table.path is None:
        return False
    unnamed = [index for index, name in enumerate(head.first) if index and not name]
    fills_unnamed = any(row[index] for row in table.head for index in unnamed)
    return table.lacks_header() or (fills_unnamed and head.are_numbers)


def _starts_with_index(table: Table, head: _Head, is_bare: bool) -> bool:
    """As pandas and R write one, without a name."""
    ids = [row[0] for row in table.head]
    if head.first[0] or not any(ids):
        return False
    are_distinct = all(ids) and len(set(ids)) == len(ids) and not head.has_twins
    return are_distinct or not is_bare


def _formats_without_header(head: _Head) -> list[str]:
    first = head.first
    has_three = len(head.used) == 3 and "" not in first[: head.used[-1]]
    if has_three and not (head.has_gaps and len(first) > 3):
        return ["ceka", "matrix"]
    lacks_votes = head.has_gaps or "-1" in head.cells
    cannot_be_header = "-1" in first or "" in first[:-1] or (head.has_twins and lacks_votes)
    if cannot_be_header and head.are_numbers:
        return ["matrix"]
    return ["matrix", "cleanlab", "counts"]


def _several_readings(table: Table, choices: Choices, formats: list[str]) -> InputError:
    """Each reading is tried first, so that the advice works."""
    is_bare = "matrix" in formats
    readings = []
    for format in formats:
        named = {"format": format}
        if is_bare and format == "counts":
            named["item"] = "1"
        if _can_be_read(table, replace(choices, **named)):  # type: ignore[arg-type]
            readings.append(Message(options(**named), f" if {_MEANINGS[format]}"))
    if "ceka" in formats and _items_may_come_first(table):
        places = options(item="1", worker="2", label="3")
        readings.insert(1, Message(places, " if they are item, worker and label"))

    if is_bare:
        cause = f"seems to have no header, as it starts with {listing(table.header, 8)}"
    else:
        cause = f"can be read in two ways or more, going by {listing(table.header, 8)}"
    advice = [Message("pass ", separated(", or ", readings))] if readings else []
    return InputError(f"{table.name} {cause}; ", separated("; ", [*advice, AS_LONG]))


def _items_may_come_first(table: Table) -> bool:
    """A job has at least as many items as workers, as a rule."""
    first, second = table.headless().columns([0, 1])
    return len(first.names) >= len(second.names)


def _can_be_read(table: Table, choices: Choices) -> bool:
    first_holds_ids = len(table.head) > 3 and not first_holds_labels(table)
    if choices.format in ("matrix", "cleanlab") and first_holds_ids:
        return False
    try:
        ballots = read_ballots(detect_layout(table, choices))
    except InputError as error:
        return any(option.name == "missing" for option in error.options)  # the next thing to say
    return not is_free_text(ballots.label)
