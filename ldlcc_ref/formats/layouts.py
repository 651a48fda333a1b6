"""Recognising which layout a file of votes has."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain

from ldlcc_ref.formats import json_layouts, long_layouts, wide_layouts
from ldlcc_ref.formats.answers import Answers, Choices
from ldlcc_ref.formats.messages import listing, show
from ldlcc_ref.formats.spellings import MISSING_WORDS, is_whole, label_key
from ldlcc_ref.formats.tables.content import as_table, read_content
from ldlcc_ref.formats.tables.headers import (
    REMARKS,
    ROLES,
    all_numbers,
    candidates,
    header_key,
    known_names,
)
from ldlcc_ref.formats.tables.records import Records
from ldlcc_ref.formats.tables.sources import PathLike, Source, opened, reading, unpacked
from ldlcc_ref.formats.tables.table import Table

_TABLE_READERS: dict[str, Callable[..., Answers]] = {
    "long": long_layouts.long,
    "wide": wide_layouts.wide,
    "crowdkit": long_layouts.long,
    "cleanlab": wide_layouts.cleanlab,
    "matrix": wide_layouts.matrix,
    "ceka": long_layouts.ceka,
    "mturk": long_layouts.mturk,
    "toloka": long_layouts.toloka,
    "labelstudio": long_layouts.label_studio,
}
_JSON_READERS: dict[str, Callable[[Records, Choices], Answers]] = {
    "labelstudio": json_layouts.label_studio,
    "prodigy": json_layouts.prodigy,
    "doccano": json_layouts.doccano,
    "argilla": json_layouts.argilla,
    "peerannot": json_layouts.peerannot,
    "peerannot-by-worker": partial(json_layouts.peerannot, workers_first=True),
}
VOTE_FORMATS = (*{**_TABLE_READERS, **_JSON_READERS}, "sagemaker")
"""The names that `read_votes(format=...)` and `--format` take."""

WITH_CLASS_NUMBERS = ("cleanlab", "matrix", "ceka", "peerannot", "peerannot-by-worker")
WITHOUT_IDS = ("cleanlab", "matrix", "sagemaker")
_DATA_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xlsx")
_SAGEMAKER_FILE = re.compile(r"(^|/)iteration-[0-9]+/[0-9]+/[^/]+\.json$")


def read_answers(
    path: PathLike,
    layout: str | None,
    choices: Choices,
    encoding: str | None,
    sheet: str | None,
    notes: list[str],
) -> Iterator[tuple[str, Answers]]:
    """The layout and the answers of each file at `path`."""
    with opened(path) as files:
        responses = [file for file in files if _SAGEMAKER_FILE.search(file.path.as_posix())]
        if responses and layout in (None, "sagemaker"):
            yield (
                "sagemaker",
                json_layouts.sagemaker(str(path), responses, choices, encoding, notes),
            )
            return
        if layout == "sagemaker":
            raise ValueError(f"{path} has no iteration-1/0/*.json; give the worker-response folder")
        for file in files if len(files) == 1 else _data_files(path, files, notes):
            with reading(file.name):
                content = read_content(unpacked(file), encoding, notes, sheet)
                if isinstance(content, Records) and (nested := _json_layout(content, layout)):
                    yield nested, _JSON_READERS[nested](content, choices)
                else:
                    yield _read_table(as_table(content), layout, choices)


def _data_files(path: PathLike, files: Sequence[Source], notes: list[str]) -> list[Source]:
    data = [file for file in files if file.suffix in _DATA_SUFFIXES]
    if not data:
        raise ValueError(f"{path} holds no CSV, JSON or .xlsx file; give the path of the export")
    if others := [file.path.name for file in files if file.suffix not in _DATA_SUFFIXES]:
        notes.append(f"{path}: files passed over: {listing(others)}")
    return data


def _json_layout(records: Records, layout: str | None) -> str | None:
    """The nested layout of these records, or None if they are rows of a table."""
    record = records.first()
    if layout is not None:
        is_flat = layout == "labelstudio" and "annotator" in record
        return layout if layout in _JSON_READERS and not is_flat else None
    if "data" in record and ("annotations" in record or "completions" in record):
        return "labelstudio"
    if "_input_hash" in record:
        return "prodigy"
    if isinstance(record.get("responses"), dict) or any(k.endswith(".responses") for k in record):
        return "argilla"
    has_worker = candidates(list(record), ROLES["worker"])
    if "id" in record and isinstance(record.get("label", record.get("cats")), list):
        return None if has_worker else "doccano"
    if record and all(isinstance(value, dict) for value in record.values()):
        if known_names(list(record)[:100]):
            raise ValueError(
                f"{records.source.name} holds one object per column; write one per row "
                '(in pandas, orient="records"), or pass --format peerannot if the keys are items'
            )
        records.notes.append(
            f"{records.source.name}: the outer keys were read as items and the inner as workers; "
            "for the reverse, pass --format peerannot-by-worker"
        )
        return "peerannot"
    return None


def _read_table(table: Table, layout: str | None, choices: Choices) -> tuple[str, Answers]:
    if layout is None:
        layout = _table_layout(table, choices)
        if layout in ("wide", "cleanlab"):
            return layout, _TABLE_READERS[layout](table, choices, guessed=True)
    if layout not in _TABLE_READERS:
        raise ValueError(f"{table.name} is a table, but {layout} exports are JSON; omit --format")
    return layout, _TABLE_READERS[layout](table, choices)


def _table_layout(table: Table, choices: Choices) -> str:
    keys = set(map(header_key, table.header))
    if "assignmentworkerid" in keys:
        return "toloka"
    has_answers = any(key.startswith("answer") for key in keys - {"answer"})
    if has_answers and "workerid" in keys and keys & {"hitid", "assignmentstatus"}:
        return "mturk"
    if keys >= {"annotationid", "annotator", "id"}:
        return "labelstudio"
    lists_workers = "," in (choices.worker or "") and choices.worker not in table.header
    item, worker, label = (
        getattr(choices, role) is not None or candidates(table.header, ROLES[role])
        for role in ROLES
    )
    if (worker or label) and not lists_workers:
        return "crowdkit" if "task" in keys and keys & {"worker", "performer"} else "long"
    if item:
        return "wide"
    if all_numbers(table.header) and table.header[0]:
        return _bare_numbers_layout(table)
    if not table.header[0] and any(row[0] for row in table.head()):
        return "wide"  # under pandas' unnamed index
    used = [index for index, name in enumerate(table.header) if header_key(name) not in REMARKS]
    cells = {label_key(row[index]) for row in table.head() for index in used}
    gaps = cells & {"", *MISSING_WORDS}
    words = sorted(cell for cell in cells - gaps if not is_whole(cell))
    if not words and (gaps or len(used) != 3):
        return "cleanlab"
    is_stray = 0 < 2 * len(words) < len(cells - gaps)
    not_numbers = f", and {show(words[0])} is not a class number" if is_stray else ""
    raise ValueError(
        f"{table.name}: no column among {listing(table.header, 8)} is recognised{not_numbers}; "
        f"{wide_layouts.AS_LONG} (add a header if there is none); for a worker in each column, "
        "pass --format wide, or --format cleanlab if there are no item ids"
    )


def _bare_numbers_layout(table: Table) -> str:
    first = [label_key(cell) for cell in table.header if cell]
    if len(first) == 3:
        raise ValueError(
            f"{table.name} has three columns of numbers and no header; pass --format ceka if they "
            "are worker, item and label, or --format matrix if they are three workers' answers"
        )
    cells = map(label_key, chain(first, *table.head()))
    if ("-1" in first or len(set(first)) < len(first)) and "-1" in cells:
        return "matrix"
    raise ValueError(
        f"{table.name} has only numbers on its first row; pass --format matrix if they are "
        "answers, or --format cleanlab if they are the workers' names"
    )
