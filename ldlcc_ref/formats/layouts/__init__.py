"""From files to ballots: recognising the layout, and reshaping it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from ldlcc_ref.formats.layouts.ballots import Ballots, Choices
from ldlcc_ref.formats.layouts.grids import AS_LONG, PEOPLE, SURVEY, read_grid
from ldlcc_ref.formats.layouts.long import read_long
from ldlcc_ref.formats.layouts.nested import unnested
from ldlcc_ref.formats.layouts.presets import GRIDS, LONG, recognised
from ldlcc_ref.formats.layouts.roles import is_name, listed, numbered, select, usual
from ldlcc_ref.formats.messages import listing
from ldlcc_ref.formats.spellings import MISSING_WORDS, is_whole, label_key
from ldlcc_ref.formats.tables.headers import MANY, PERSON, REMARKS, header_key, known_names
from ldlcc_ref.formats.tables.records import records_table
from ldlcc_ref.formats.tables.sources import Source, reading, unpacked
from ldlcc_ref.formats.tables.table import Table

_DATA_FILE = re.compile(r"(?!readme|licen[cs]e).*\.([ct]sv|txt|(nd)?jsonl?|xlsx|parquet)", re.I)
_NO_CONTENT = b"[] \t\r\n\xef\xbb\xbf"  # an empty list, white space and a byte-order mark
_SAGEMAKER_FILE = re.compile(r"(?:^|/)(iteration-[0-9]+/[0-9]+)/[^/]+\.json$")
_ITEM_LIKE = r"(i|q|item|img|image|pic|clip|question|case|doc)[0-9]+|.+\.(jpe?g|png|wav|mp[34])"
Reader = Callable[[Source], Table]


def read_ballots(
    name: str, files: list[Source], choices: Choices, read: Reader, notes: list[str]
) -> Iterator[Ballots]:
    """The ballots in each of the `files` that were found at the path `name`."""
    responses = [(m[1], f) for f in files if (m := _SAGEMAKER_FILE.search(f.path.as_posix()))]
    if responses and choices.format in (None, "sagemaker"):  # the folder names the item
        records = []
        for number, (folder, file) in enumerate(responses, 1):
            table = read(unpacked(file))
            item = {"datasetObjectId": folder.removeprefix("iteration-1/")}
            for _, row in table.cleaned_rows():
                records.append((number, dict(zip(table.header, row, strict=True)) | item))
        yield _reshaped(records_table(name, records.__iter__, "file", notes), choices)
        return
    passed = []
    for file in files:
        with reading(file.name):
            is_data = _DATA_FILE.fullmatch(file.path.name) and file.start.strip(_NO_CONTENT)
            found = read(unpacked(file)) if is_data or len(files) == 1 else None
            if found and (len(files) == 1 or found.head or found.lacks_header()):
                yield replace(_reshaped(found, choices), file=file.path)
            else:
                passed.append(file.path.name)
    if len(passed) == len(files):
        raise ValueError(f"{name} holds no CSV, JSON or .xlsx file with rows; check the path")
    if passed:
        notes.append(f"{name}: files passed over: {listing(passed)}")


def _reshaped(table: Table, choices: Choices) -> Ballots:
    layout, named = choices.format, (choices.item, choices.worker, choices.label)
    if layout is None and re.search(r"\.response\.txt(\.gz)?$", table.name) and not any(named):
        layout = "ceka"
    used = [str(index + 1) for index, name in enumerate(table.header) if name]
    has_names = layout in ("ceka", "matrix") and known_names(table.header) > 1
    if has_names or (layout == "ceka" and len(used) != 3):
        raise ValueError(
            f"{table.place(table.header_line)} is {listing(table.header)}, but the {layout} layout "
            "has no header, and ceka has three columns; try --format long, or wide"
        )
    if layout == "ceka":
        choices = Choices(layout, used[1], used[0], used[2])
    if layout == "ceka" or (all(name in used for name in named) and table.lacks_header()):
        return replace(read_long(table.headless(), LONG, choices), format=layout or "long")
    preset, columns = recognised(table, layout, choices.worker), list[int]()
    table = unnested(table, preset, choices)
    if preset.note and layout is None and not table.matching(preset.void[0]):
        table.note(preset.note)
    if layout is None:
        layout, columns = _guess(table, choices) if preset is LONG else (preset.name, [])
    if layout in GRIDS:
        table = table.headless() if layout == "matrix" else table
        return read_grid(table, layout, choices, columns)
    return replace(read_long(table, preset, choices), format=layout)


def _guess(table: Table, choices: Choices) -> tuple[str, list[int]]:
    """The layout of no known tool's export, and a grid's columns if their names give them away."""
    header, slots, people = table.header, numbered(table, "label"), table.matching(PEOPLE)
    item, worker, label = (name or usual(table, role) for role, name in choices.roles().items())
    columns = select(table, "label", choices.label) if is_name(choices.label) else []
    lacks_items = not item or item == table.matching("id")
    may_be_items = lacks_items and (len(columns) > 1 or not (label or people or slots))
    is_survey = table.matching(SURVEY) or header_key(header[0]) == "timestamp"
    if choices.item == ":header" or (may_be_items and (is_survey or (worker and not item))):
        return "transposed", []
    if choices.label == ":header":
        return "counts", []
    if choices.worker == ":header" or len(listed(table, choices.worker)) > 1:
        return "wide", []
    if worker or (slots and numbered(table, "worker")):
        is_crowdkit = table.matching("task") and table.matching("worker|performer")
        return "crowdkit" if is_crowdkit else "long", []
    if len(columns := columns or _mapped(table) or slots) > 1:
        return "wide" if item else "cleanlab", columns
    cells = {row[index] for row in table.head for index in people} - {""}
    labels = [] if choices.label else usual(table, "label")
    is_summary = len(people) > 1 and any(row[i] in cells for row in table.head for i in labels)
    if label and not is_summary:
        return "long", []
    has_people_in_rows = any(re.match(rf"{PERSON}[ _]?\w\b", row[0], re.I) for row in table.head)
    has_items_in_columns = len(table.matching(_ITEM_LIKE)) > 1
    if (has_people_in_rows or has_items_in_columns) and not (people or table.matching("item")):
        raise ValueError(
            f"{table.name}: {listing(header, 8)} can be read in two ways; pass --format transposed "
            "if each row is a worker's, or --format wide if each row is an item's"
        )
    return "wide" if item or (len(people) > 1 and people[0]) else _without_names(table), []


def _mapped(table: Table) -> list[int]:
    """The columns from a map like "annotations": {"ann": "oak"}, or from a map of counts."""
    parents = [name.split(".")[0] if "." in name else "" for name in table.header]
    found = [i for i, n in enumerate(parents) if MANY.fullmatch(re.sub("_?count(er|s)?$", "s", n))]
    labels, inner = usual(table, "label"), table.inner or frozenset[int]()
    if found and inner and {*labels} <= inner - {*found}:
        table.only("label", [*labels, found[0]], f"pass --label {parents[found[0]]}, or another")
    return sorted({*found} & {*labels} - inner or {*found} - inner)


def _without_names(table: Table) -> str:
    first, is_bare = [label_key(cell) for cell in table.header], table.lacks_header()
    used = [index for index, name in enumerate(first) if name and header_key(name) not in REMARKS]
    cells = {label_key(row[index]) for row in table.head for index in used}
    gaps = cells & {"", *MISSING_WORDS}
    kinds = set(map(is_whole, cells - gaps))
    index = [row[0] for row in table.head]  # as pandas and R write one, without a name
    is_index = all(index) and len({*index}) == len(index) and len({*first}) == len(first)
    if not first[0] and any(index) and (is_index or not is_bare):
        return "wide"
    if is_bare and len(used) == 3 and "" not in first[: used[-1]] and not (gaps and len(first) > 3):
        advice = (
            "pass --format ceka if they are worker, item and label, or their places as in --item 1 "
            "--worker 2 --label 3, or --format matrix if they are three workers' answers"
        )
    elif is_bare:
        has_twins = len({*first}) < len(first) and (gaps or "-1" in cells)
        if False not in kinds and ("-1" in first or "" in first[:-1] or has_twins):
            return "matrix"
        advice = "pass --format matrix if these are answers, or --format cleanlab if workers"
    elif len(kinds) < 2 if table.matching(PEOPLE) else all(kinds) and (gaps or len(used) != 3):
        return "cleanlab"
    else:
        advice = (
            f"{AS_LONG}; for a worker in each column, pass --format wide (cleanlab, if without "
            "ids); for an item in each, --format transposed; for a class in each, --format counts"
        )
    cause = "seems to have no header, as it starts with" if is_bare else "has no usual name among"
    raise ValueError(f"{table.name} {cause} {listing(table.header, 8)}; {advice}")
