"""From files to ballots: recognising the layout, and reshaping it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ldlcc_ref.formats.layouts.ballots import Ballots, Choices
from ldlcc_ref.formats.layouts.grids import read_grid
from ldlcc_ref.formats.layouts.guess import guess
from ldlcc_ref.formats.layouts.long import read_long
from ldlcc_ref.formats.layouts.nested import unnested
from ldlcc_ref.formats.layouts.presets import GRIDS, LONG, recognised
from ldlcc_ref.formats.messages import listing
from ldlcc_ref.formats.tables.headers import known_names
from ldlcc_ref.formats.tables.records import records_table
from ldlcc_ref.formats.tables.sources import Source, reading
from ldlcc_ref.formats.tables.table import Table

_DATA_FILE = re.compile(r"(?!readme|licen[cs]e).*\.([ct]sv|txt|(nd)?jsonl?|xlsx|parquet)", re.I)
_SAGEMAKER_FILE = re.compile(r"(?:^|/)(iteration-[0-9]+/[0-9]+)/[^/]+\.json$")
Reader = Callable[[Source], Table]


def read_ballots(
    name: str, files: Sequence[Source], choices: Choices, read: Reader, notes: list[str]
) -> Iterator[Ballots]:
    """The ballots in each of the `files` that were found at the path `name`."""
    responses = [(m[1], f) for f in files if (m := _SAGEMAKER_FILE.search(f.path.as_posix()))]
    if responses and choices.format in (None, "sagemaker"):  # the folder names the item
        records = []
        for number, (folder, file) in enumerate(responses, 1):
            table, item = read(file), {"datasetObjectId": folder.removeprefix("iteration-1/")}
            rows = (row for _, rows in table.chunks() for row in rows)
            records += [(number, dict(zip(table.header, row, strict=True)) | item) for row in rows]
        yield _reshaped(records_table(name, records.__iter__, "file", notes), choices)
        return
    passed = []
    for file in files:
        with reading(file.name):
            is_data = _DATA_FILE.fullmatch(file.path.name) and not file.is_blank()
            found = read(file) if is_data or len(files) == 1 else None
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
        layout, columns = guess(table, choices) if preset is LONG else (preset.name, [])
    if layout in GRIDS:
        table = table.headless() if layout == "matrix" else table
        return read_grid(table, layout, choices, columns)
    return replace(read_long(table, preset, choices), format=layout)
