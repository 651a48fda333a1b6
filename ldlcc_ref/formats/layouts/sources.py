"""From whatever holds a job's votes to its tables, and from those to its ballots."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ldlcc_ref.errors import InputError
from ldlcc_ref.formats.layouts.ballots import Ballots, of_all_files, read_ballots
from ldlcc_ref.formats.layouts.detect import detect_layout
from ldlcc_ref.formats.layouts.grouping import varies_within
from ldlcc_ref.formats.layouts.layout import KNOWN_ANSWER, UNKNOWN_WORKER, Choices
from ldlcc_ref.formats.tables import as_tables
from ldlcc_ref.formats.tables.records import records_table
from ldlcc_ref.formats.tables.sources import STANDARD_INPUT
from ldlcc_ref.formats.tables.table import Table

_SAGEMAKER_FILE = re.compile(r"(?:^|/)(iteration-[0-9]+/[0-9]+)/[^/]+\.json$")


def vote_tables(
    sources: Any, choices: Choices, encoding: str | None, sheet: str | None, notes: list[str]
) -> list[Table]:
    keep = choices.classes.names  # a declared class is never taken for an empty cell
    if isinstance(sources, str | os.PathLike):
        sources = [sources]
    if isinstance(sources, Mapping):  # or it would be taken for a label by item
        for name, column in sources.items():
            if isinstance(column, str | Mapping) or not isinstance(column, Iterable):
                raise InputError(f"votes: {name!r} must be a column, not {type(column).__name__}")
    if not isinstance(sources, list | tuple):
        return as_tables(sources, name="votes", notes=notes, keep=keep)
    if not sources:
        raise InputError("votes is empty; give a table, or at least one path")
    if not all(isinstance(source, str | os.PathLike) for source in sources):
        return as_tables(_as_columns(sources), name="votes", notes=notes, keep=keep)

    prefer = _SAGEMAKER_FILE if choices.format in (None, "sagemaker") else None
    tables = []
    for path in sources:
        found = as_tables(
            path, encoding=encoding, sheet=sheet, notes=notes, prefer=prefer, keep=keep
        )
        if prefer and _sagemaker_folder(found[0]):
            found = [_sagemaker_table(str(path), found)]
        tables += found
    return tables


def _as_columns(given: Sequence[Any]) -> Any:
    """A list of records, or (items, workers, labels) where the workers may be None."""
    if all(isinstance(row, Mapping) for row in given):
        return given
    if len(given) == 3 and hasattr(given[0], "__iter__") and not isinstance(given[0], str):
        could_be_rows = isinstance(given[0], tuple) or np.size(given[0]) == 3
        if isinstance(given, tuple) or not could_be_rows:
            columns = zip(("item", "worker", "label"), given, strict=True)
            return {role: column for role, column in columns if column is not None}
    raise InputError("votes must be a data frame, or a tuple (items, workers, labels)")


def _sagemaker_folder(table: Table) -> re.Match[str] | None:
    return _SAGEMAKER_FILE.search(table.path.as_posix()) if table.path else None


def _sagemaker_table(name: str, responses: list[Table]) -> Table:
    """One table from a file for each item, whose folder names that item."""
    records = []
    jobs = set()
    for number, table in enumerate(responses, 1):
        folder = _sagemaker_folder(table)
        assert folder is not None
        jobs.add(folder.string[: folder.start()])
        item = {"datasetObjectId": folder[1].removeprefix("iteration-1/")}
        for _, row in table.rows():
            records.append((number, dict(zip(table.header, row, strict=True)) | item))
    if len(jobs) > 1:
        raise InputError(
            f"{name} holds {len(jobs)} SageMaker jobs, which each number their items from 0; give "
            f"the folder of one, such as {min(jobs)}"
        )
    table = records_table(name, records.__iter__, "file", responses[0].notes)
    return replace(table, path=responses[0].path, lists={"answers"})


def ballots_of(tables: list[Table], choices: Choices) -> Ballots:
    parts = []
    for table, file_name in zip(tables, _file_names(tables), strict=True):
        part = read_ballots(detect_layout(table, replace(choices, file_name=file_name)))
        parts.append(_with_workers(part, file_name))
    name = tables[0].name
    if len(tables) > 1:
        name += f" and {len(tables) - 1} more"
    return _unless_all_known(of_all_files(name, parts))


def _unless_all_known(ballots: Ballots) -> Ballots:
    """Label Studio marks all that is imported as ground truth. Then the mark says nothing."""
    if KNOWN_ANSWER not in ballots.void.names:
        return ballots
    known = ballots.take(ballots.void.where(KNOWN_ANSWER.__eq__))
    n_workers = len(known.worker.compact().names)
    are_all = not (~ballots.void.where(bool) & ballots.label.where(bool)).any()
    is_studio = ballots.layouts[0].format == "labelstudio"  # which has one truth for each task
    if not ((are_all and n_workers > 1) or (is_studio and varies_within(known.worker, known.item))):
        return ballots
    ballots.layouts[0].table.note("several workers' answers are marked as true; they are votes")
    return replace(ballots, void=ballots.void.replaced({KNOWN_ANSWER: ""}))


def _file_names(tables: list[Table]) -> list[str | None]:
    """The worker that each file would stand for: its name, or its folder's if all have one name."""
    stems = {table.path.stem for table in tables if table.path}
    names: list[str | None] = []
    for table in tables:
        if table.path is None or table.path.stem in ("all", STANDARD_INPUT, ""):
            names.append(None)
        elif len(tables) > 1 and len(stems) == 1:
            names.append(table.path.parent.name)
        else:
            names.append(table.path.stem)
    return names


def _with_workers(ballots: Ballots, file_name: str | None) -> Ballots:
    """An empty column of workers means unknown ones, and a file without a label is no worker."""
    has_labels = ballots.label.where(bool).any()
    if has_labels and not any(ballots.worker.names):
        ballots.layouts[0].table.note("no worker is named, so the votes are by unknown workers")
        return replace(ballots, worker=ballots.worker.replaced({"": UNKNOWN_WORKER}))
    if not has_labels and file_name is not None:
        return replace(ballots, worker=ballots.worker.replaced({file_name: ""}))
    return ballots
