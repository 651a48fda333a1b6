"""Sheets as people return them. A row is understood, or refused with its place."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ldlcc_ref.delivery.frozen import Frozen, Ticket, is_path, read_ticket, texts
from ldlcc_ref.formats import (
    MISSING_WORDS,
    PathLike,
    counted,
    header_key,
    id_key,
    label_key,
    listing,
    match_ids,
    matched_spellings,
    read_columns,
    show,
)
from ldlcc_ref.frames import cells, frame_columns
from ldlcc_ref.names import NUMBER
from ldlcc_ref.paper.checks import Ints, Mask

UNSURE = "unsure"
_UNSURE_WORDS = MISSING_WORDS | {UNSURE, "not sure", "don't know", "unknown", "skip"}
_OUR_COLUMNS = ("item", "label", "tally", "votes", "answer", "ticket")
_BLANK, _UNSURE = -1, -2
_MOST_FAULTS = 10


@dataclass(frozen=True, eq=False)
class Table:
    """A file or a data frame, as text."""

    name: str
    header: list[str]
    columns: list[list[str]]
    place: Callable[[int], str]  # of a row, by its position

    def column(self, name: str) -> list[str] | None:
        keys = list(map(header_key, self.header))
        return self.columns[keys.index(name)] if name in keys else None


@dataclass(frozen=True, eq=False)
class Answers:
    ticket: Ticket
    given: Ints  # (N,) positions in the classes; -1 for none
    unsure: Mask  # (N,)
    notes: tuple[str, ...]


def as_table(argument: str, source: Any) -> Table:
    if is_path(source):
        file = read_columns(source)
        return Table(file.table.name, file.header, file.columns, file.table.at)
    frame = frame_columns(argument, source)
    columns = [texts(cells(column)) for column in frame.values()]
    return Table(argument, list(map(str, frame)), columns, f"{argument}, row {{}}".format)


def read_answers(frozen: Frozen, sheets: Any) -> Answers | None:
    """Merge one returned sheet or a list of them; None if the list is empty."""
    sheets = sheets if isinstance(sheets, list | tuple) else [sheets]
    if not (tables := [as_table(f"answers[{i}]", sheet) for i, sheet in enumerate(sheets)]):
        return None
    for table in tables:
        for name in ("item", "answer"):
            if table.column(name) is None:
                raise ValueError(
                    f"{table.name} has no column {name!r}, only {listing(table.header)}; "
                    "give a sheet from ldlcc sheet, with its header as it was"
                )
    ticket = _one_ticket(tables, frozen)
    by_code = {code: item for item, code in enumerate(ticket.row_codes(frozen.items))}
    given, names = np.full(len(frozen.items), _BLANK), list(frozen.classes)
    places: dict[int, str] = {}
    faults: list[str] = []
    for table in tables:
        for place, item, answer in _rows(table, frozen, by_code, faults):
            if answer >= 0 and given[item] >= 0 and answer != given[item]:
                faults.append(
                    f"{place}: item {show(frozen.items[item])} is {show(names[answer])} here, but "
                    f"{show(names[given[item]])} in {places[item]}; agree on one answer"
                )
            elif answer >= 0 or given[item] == _BLANK:  # a class settles an earlier "unsure"
                given[item], places[item] = answer, place
    if faults:
        rest = f". And {len(faults) - _MOST_FAULTS:,} more" if len(faults) > _MOST_FAULTS else ""
        raise ValueError(". ".join(faults[:_MOST_FAULTS]) + rest)
    notes = [
        f"{counted(len(rows), 'item')} {state}: {listing(rows)}"
        for code, state in ((_BLANK, "left blank"), (_UNSURE, "marked unsure"))
        if (rows := [frozen.items[item] for item in places if given[item] == code])
    ]
    return Answers(ticket, np.maximum(given, -1), given == _UNSURE, tuple(notes))


def answer_codes(answers: Iterable[str], classes: Sequence[str]) -> dict[str, int]:
    """For each cell that can be understood, a class's position, `_UNSURE` or `_BLANK`."""
    distinct = set(answers)
    codes = {cell: _UNSURE for cell in distinct if label_key(cell) in _UNSURE_WORDS}
    keys = list(map(id_key, classes))  # a spreadsheet strips the zeros from a class too
    codes |= {cell: keys.index(id_key(cell)) for cell in distinct if keys.count(id_key(cell)) == 1}
    codes |= {cell: classes.index(to) for cell, to in matched_spellings(distinct, classes).items()}
    return codes | {cell: _BLANK for cell in distinct if not cell.strip()}


def holds_classes(column: Sequence[str], classes: Sequence[str]) -> bool:
    """Whether most of a column's filled cells are classes."""
    codes = answer_codes(column, classes)
    return 2 * sum(codes.get(cell, -1) >= 0 for cell in column) > sum(map(bool, column))


def may_be_sheet(path: PathLike) -> bool:
    """Whether a file starts like a workbook, or shows a ticket in UTF-8 or UTF-16."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        start = file.read(2**16)
    return start.startswith(b"PK\3\4") or b"/row=" in start.replace(b"\0", b"")


def keep_answers(path: PathLike, new: Mapping[str, list[Any]]) -> None:
    """Refuse to put the columns `new` in place of a sheet that may have been worked on."""
    if not os.path.isfile(path) or not os.path.getsize(path):
        return
    try:
        table = as_table("path", path)
    except ValueError:
        if may_be_sheet(path):
            raise ValueError(f"{path} may hold answers; write to a new file") from None
        return
    if any(table.column("answer") or ()):
        raise ValueError(f"{path} holds answers; write to a new file")
    if tickets := table.column("ticket"):
        ours = dict(zip(new.get("ticket", ()), texts(new.get("label", ())), strict=False))
        labels = zip(tickets, table.column("label") or (), strict=False)
        retyped = any(label_key(ours.get(key, label)) != label_key(label) for key, label in labels)
        if retyped or not set(table.header) <= {*new, *_OUR_COLUMNS} or "ticket" not in new:
            raise ValueError(f"{path} may hold answers; write to a new file")


def _one_ticket(tables: list[Table], frozen: Frozen) -> Ticket:
    first: dict[Ticket, str] = {}
    for table in tables:
        for row, cell in enumerate(table.column("ticket") or ()):
            try:
                if cell and (ticket := read_ticket(cell)[0]) not in first:
                    first[ticket] = table.place(row)
            except ValueError as error:
                raise ValueError(f"{table.place(row)}: {error}") from None
    if not first:
        raise ValueError(
            f"{tables[0].name} has no tickets, so nothing shows that its items were drawn at "
            "random; give a sheet from ldlcc sheet, with its column 'ticket'"
        )
    for ticket, place in first.items():
        if ticket.fingerprint != frozen.fingerprint:
            raise ValueError(
                f"{place} was drawn from another result, or the result was refitted or edited "
                "since; give the result as it was, or start a new audit with ldlcc sheet"
            )
    if len(first) > 1:
        one, other = [f"{place} ({ticket})" for ticket, place in first.items()][:2]
        raise ValueError(f"{one} and {other} are of different audits; keep to the first one drawn")
    return next(iter(first))


def _rows(
    table: Table, frozen: Frozen, by_code: dict[str, int], faults: list[str]
) -> Iterator[tuple[str, int, int]]:
    """The place, the item and the answer's code of each row, but for those put in `faults`."""
    ids, answers = table.column("item") or [], table.column("answer") or []
    tickets, shown = (table.column(name) or [""] * len(ids) for name in ("ticket", "label"))
    classes, index = list(frozen.classes), {item: i for i, item in enumerate(frozen.items)}
    others = _other_answers(table, classes)
    codes = answer_codes([*answers, *shown, *(c for _, column in others for c in column)], classes)
    added = match_ids(
        [cell for cell, ticket in zip(ids, tickets, strict=True) if not ticket], index
    )

    def find_item(cell: str, ticket: str) -> int:
        if not ticket:
            if cell not in added:
                raise ValueError(f"the result has no item {show(cell)}; correct it")
            return index[added[cell]]
        if (item := by_code.get(read_ticket(ticket)[1])) is None:
            raise ValueError("the ticket was changed; copy it back from the sheet as it was sent")
        if cell and not _could_be(cell, frozen.items[item], cell in index):
            raise ValueError(
                f"the item is {show(cell)}, but the ticket is for {show(frozen.items[item])}; "
                "undo a sort of only some columns, or clear the item if a spreadsheet rewrote it"
            )
        return item

    def find_answer(row: int, item: int) -> int:
        if (answer := codes.get(answers[row])) is None:
            raise ValueError(
                f"{show(answers[row])} is not one of the classes ({listing(classes)}); "
                f"correct it, write {UNSURE}, or add the class with --classes"
            )
        edited = shown[row] and codes.get(shown[row]) != frozen.labels[item]
        strays = [("label", shown)] if edited and answer == _BLANK else []
        for name, column in others:
            is_rival = answer == _BLANK or header_key(name).startswith(("answer", "expert"))
            if is_rival and column[row] and codes.get(column[row]) != answer:
                strays.append((name, column))
        for name, column in strays[:1]:
            raise ValueError(
                f"{show(column[row])} is under {show(name)}, but not under 'answer'; "
                "move it there, or delete that column if it holds no answers"
            )
        return answer

    for row, (cell, ticket) in enumerate(zip(ids, tickets, strict=True)):
        try:
            if cell or ticket or answers[row]:
                item = find_item(cell, ticket)
                yield table.place(row), item, find_answer(row, item)
        except ValueError as error:
            faults.append(f"{table.place(row)}: {error}")


def _other_answers(table: Table, classes: Sequence[str]) -> list[tuple[str, list[str]]]:
    """Added columns that look like answers."""
    ours = [id(table.column(name)) for name in _OUR_COLUMNS]
    pairs = zip(table.header, table.columns, strict=True)
    return [pair for pair in pairs if id(pair[1]) not in ours and holds_classes(pair[1], classes)]


def _could_be(cell: str, item: str, names_an_item: bool) -> bool:
    """Whether a spreadsheet could have made `cell` of `item`: it keeps six digits at worst."""
    if id_key(cell) == id_key(item):
        return True
    numbers = all(NUMBER.fullmatch(text) for text in (cell.replace(",", "."), item))
    if names_an_item or not numbers or len(item) < 12:
        return False
    return math.isclose(float(cell.replace(",", ".")), float(item), rel_tol=1e-5)
