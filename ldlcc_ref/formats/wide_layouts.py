"""Tables with one item on each row and one worker in each column."""

from collections import Counter
from dataclasses import replace
from itertools import chain, compress
from operator import itemgetter

import numpy as np

from ldlcc_ref.checks import Ints, Mask
from ldlcc_ref.formats.answers import Answers, Choices
from ldlcc_ref.formats.messages import listing, show
from ldlcc_ref.formats.spellings import MISSING_WORDS, is_whole, label_key
from ldlcc_ref.formats.tables.columns import Coder, Column, first_rows
from ldlcc_ref.formats.tables.delimited import split_cells
from ldlcc_ref.formats.tables.headers import GOLD, ITEM_NAMES, REMARKS, ROLES, TOTALS, header_key
from ldlcc_ref.formats.tables.table import Table

_NOT_WORKERS = GOLD.union(
    ITEM_NAMES,
    ("label", "class"),
    ("majority", "majorityvote", "consensus", "final", "finallabel", "agreement", "total"),
    REMARKS,
    ("prediction", "confidence", "timestamp", "date", "time", "seconds", "duration"),
)
AS_LONG = "for a vote on each row, name the columns with --item, --worker and --label"


def wide(table: Table, choices: Choices, *, guessed: bool = False) -> Answers:
    choices.refuse(table.name, "wide", "label")
    item = table.find("item", choices.item)
    if item is None:
        item = 0
    answers = _cells(table, item, _worker_columns(table, choices, item))
    return answers if choices.worker else _without_strangers(answers, guessed)


def cleanlab(table: Table, choices: Choices, *, guessed: bool = False) -> Answers:
    choices.refuse(table.name, "cleanlab", "item", "label")
    answers = _cells(table, None, _worker_columns(table, choices, None))
    answers = _keep(answers, ~answers.label.where(lambda name: label_key(name) in MISSING_WORDS))
    return _without_strangers(answers, guessed, may_drop=False) if guessed else answers


def matrix(table: Table, choices: Choices) -> Answers:
    choices.refuse(table.name, "matrix", *ROLES)
    used = [index for index, name in enumerate(table.header) if name]
    answers = _cells(table.headless(), None, used, blank="-1")
    answers = replace(
        answers, worker=Column(answers.worker.codes, list(map(str, range(len(used)))))
    )
    answers = _keep(answers, answers.label.where(lambda name: label_key(name) != "-1"))
    if len(bad := np.flatnonzero(~answers.label.where(is_whole))):
        raise ValueError(
            f"{table.place(answers.lines[bad[0]])}: {show(answers.label[bad[0]])} is not a class "
            "number or -1, as an answer matrix needs; correct it, or try --format wide"
        )
    return answers


def _worker_columns(table: Table, choices: Choices, item: int | None) -> list[int]:
    if choices.worker is not None:
        named = (table.find("worker", name.strip()) for name in split_cells(choices.worker))
        workers = [index for index in named if index is not None]
    else:
        others = [index for index in range(len(table.header)) if index != item]
        workers = [i for i in others if header_key(table.header[i]) not in _NOT_WORKERS]
        if left_out := [table.header[index] for index in sorted({*others} - {*workers})]:
            table.note(f"not read as workers: {listing(left_out)}; --worker A,B,C lists workers")
    names = Counter(table.header[index] for index in workers if table.header[index])
    if not names:
        raise ValueError(f"{table.name} has no columns for workers; {AS_LONG}")
    if max(names.values()) > 1:
        raise ValueError(
            f"{table.name} has two columns called {show(names.most_common(1)[0][0])}; rename one"
        )
    return workers


def _cells(table: Table, item: int | None, workers: list[int], blank: str = "") -> Answers:
    """An answer for each cell that is not `blank`, so that memory follows the votes."""
    ids, labels = Coder(), Coder()
    lines: list[int] = []
    positions = [np.zeros(0, np.intp)]
    for numbers, rows in table.chunks(keep_empty=item is None and not blank):
        cells = list(chain.from_iterable(map(row.__getitem__, workers) for row in rows))
        filled = list(map(blank.__ne__, cells))
        positions.append(np.flatnonzero(filled) + len(lines) * len(workers))
        labels.add(compress(cells, filled))
        table.check_class_limit(labels.code_of)
        counting = map(str, range(len(lines), len(lines) + len(rows)))
        ids.add(counting if item is None else map(itemgetter(item), rows))
        lines.extend(numbers)
    row, column = np.divmod(np.concatenate(positions), len(workers))
    row_lines = np.array(lines, np.int64)
    items, label = table.cleaned(ids.column(), row_lines), labels.column()
    _check_rows(table, items, row_lines, row, label)
    worker = Column(column, list(map(str, workers))).renamed(lambda i: table.header[int(i)])
    label = table.cleaned(label, row_lines[row])
    answers = Answers(table, row_lines[row], items.take(row), worker, label)
    return _keep(answers, label.where(bool))


def _check_rows(table: Table, items: Column, lines: Ints, row: Ints, label: Column) -> None:
    first = first_rows(items)
    again = np.flatnonzero((first != np.arange(len(first))) & items.where(bool))
    if len(again):
        raise ValueError(
            f"{table.place(lines[again[0]])}: item {show(items[again[0]])} is also on {table.unit} "
            f"{lines[first[again[0]]]}; for a worker in each column (--format wide), keep one row "
            f"per item; {AS_LONG}"
        )
    if len(lines) and header_key(items[-1]) in TOTALS:
        last = row == len(lines) - 1
        if not np.isin(label.codes[last], label.codes[~last]).all():
            raise ValueError(f"{table.place(lines[-1])} looks like a row of totals; delete it")


def _without_strangers(answers: Answers, guessed: bool, *, may_drop: bool = True) -> Answers:
    """A column whose values are mostly found in no other column is unlikely to be a worker."""
    table, worker = answers.table, answers.worker
    if len(answers.lines) == 0:
        return answers
    label = answers.label.renamed(label_key)
    pairs = np.unique(label.codes.astype(np.int64) * len(worker.names) + worker.codes)
    users = np.bincount(pairs // len(worker.names), minlength=len(label.names))
    unshared = (users[label.codes] == 1) & ~label.where(MISSING_WORDS.__contains__)
    alone = np.bincount(worker.codes, unshared, len(worker.names))
    votes = worker.counts()
    strange = (2 * alone > votes) & (2 * votes > len(answers.item.names))
    names = worker.names_where(strange)
    if not guessed:
        if names and np.count_nonzero(votes) > 1:
            table.note(f"{listing(names)} share few labels with other columns; are they workers?")
        return answers
    if np.count_nonzero(votes[~strange]) < 2 or (names and not may_drop):
        raise ValueError(
            f"{table.name}: the columns {listing(table.header, 8)} can be read in two ways; for a "
            f"worker in each column, pass --format wide (or cleanlab, if without ids); {AS_LONG}"
        )
    if names:
        table.note(
            f"not read as workers, as they share few labels with other columns: {listing(names)}; "
            "--format wide reads them too"
        )
    answers = _keep(answers, ~strange[worker.codes])
    answers = replace(answers, worker=answers.worker.only(~strange))
    table.note(
        f"read with a worker in each column: {listing([*filter(None, answers.worker.names)])}"
    )
    return answers


def _keep(answers: Answers, rows: Mask) -> Answers:
    item, worker, label = (
        part.take(rows) for part in (answers.item, answers.worker, answers.label)
    )
    return Answers(answers.table, answers.lines[rows], item, worker, label)
