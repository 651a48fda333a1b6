"""The readers of votes: from an export or a frame to a VoteFile for each question."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from ldlcc_ref.formats import refusals
from ldlcc_ref.formats.classes import BLANK, NO, YES, Classes, check_names
from ldlcc_ref.formats.layouts import KEY, KNOWN_ANSWER, NOBODY, ROLES, ROW, VOTE_FORMATS, Layout
from ldlcc_ref.formats.paths import Paths, compact
from ldlcc_ref.formats.questions import by_question, check_not_ticks, check_one_question
from ldlcc_ref.formats.responses import Responses, filled_only, read_responses, used_columns
from ldlcc_ref.formats.table import Table, open_tables
from ldlcc_ref.formats.titles import Flags, as_flags, choose_layout
from ldlcc_ref.formats.vote_file import (
    Originals,
    Reading,
    VoteFile,
    by_text,
    no_votes,
    originals,
    void_counts,
    vote_file,
)
from ldlcc_ref.messages import show
from ldlcc_ref.names import as_text
from ldlcc_ref.paper import checks
from ldlcc_ref.votes import Votes, with_items

__all__ = ["VOTE_FORMATS", "Originals", "VoteFile", "known_answers", "read_questions", "read_votes"]

_PATH = (str, os.PathLike)
_POSITIONS = re.compile(r'"?[1-9][0-9]*"?(,"?[1-9][0-9]*"?)*')


def read_votes(
    sources: Any,
    *,
    format: str | None = None,
    item: Any = None,
    worker: Any = None,
    label: Any = None,
    classes: Iterable[Any] | None = None,
    missing: Iterable[Any] = (),
    skip_others: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    split: str | None = None,
    skip: Iterable[str] = (),
    keep_last: bool = False,
) -> VoteFile:
    """The votes on one question. Items that have no vote are kept.

    Args:
        sources: A path or several (files, folders, zips, or "-" for standard input), a data frame,
            a dict of columns, an array with a column for each worker, a tuple
            `(items, workers, labels)`, or `Votes`.
        format: The layout, where the titles do not settle it.
        item: The column or path of the items, or several, as in `--item`.
        worker: That of the workers, as in `--worker`.
        label: That of the labels, as in `--label`.
        classes: The classes, in order. Any other label is then an error.
        missing: Labels that mean no answer.
        skip_others: Skip the labels that are not in `classes`.
        encoding: That of a text file, where it is not to be recognised.
        sheet: The sheet of a workbook.
        split: The mark between several values in one cell.
        skip: Rows that are no vote, each rule like "status=rejected".
        keep_last: Where a worker gave an item two labels, take the later one.

    >>> table = {"item": ["a", "b"], "ada": ["oak", "elm"], "bea": ["elm", "elm"]}
    >>> read_votes(table, worker=["ada", "bea"]).votes
    Votes(4 votes, 2 items, 2 workers, 2 classes)
    """
    flags = _flags(format, item, worker, label, split, skip, keep_last, skip_others)
    values = _listed(classes)
    declared = Classes.declared(values, missing)
    if skip_others and values is None:
        raise ValueError("--skip-others needs the list of --classes")
    if isinstance(sources, Votes):
        return _from_votes(sources, flags, declared, values)
    reading = _read(sources, flags, declared, encoding, sheet)
    return vote_file(reading, reading.responses, declared, values)


def read_questions(
    sources: Any,
    questions: Literal["all"] | Iterable[str] = "all",
    *,
    format: str | None = None,
    item: Any = None,
    worker: Any = None,
    label: Any = None,
    classes: Iterable[Any] | Mapping[str, Iterable[Any]] | None = None,
    missing: Iterable[Any] = (),
    skip_others: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    split: str | None = None,
    skip: Iterable[str] = (),
    keep_last: bool = False,
) -> dict[str, VoteFile]:
    """The votes on each of several questions, over the items that somebody was asked about.

    A check-box is the question `GROUP/BOX`, with the classes `no` and `yes`.

    Args:
        questions: "all", or the names of questions, of check-boxes or of groups of them.
        label: The columns of answers, where the titles do not settle them.
        classes: The classes of every question that is no check-box, or a dict by question. A
            question in that dict may be absent from the votes, and is then left out.

    `sources`, `format`, `item`, `worker`, `missing`, `skip_others`, `encoding`, `sheet`, `split`,
    `skip` and `keep_last` are as for `read_votes`.

    >>> tags = {"item": ["a", "a"], "worker": ["ada", "bea"], "tags": ["oak;elm", "oak"]}
    >>> list(read_questions(tags, split=";"))
    ['tags/elm', 'tags/oak']
    """
    asked = check_names("--questions", [questions] if isinstance(questions, str) else questions)
    if not asked:
        raise ValueError("--questions is empty; name some, or pass `--questions all`")
    flags = _flags(format, item, worker, label, split, skip, keep_last, skip_others)
    flags = replace(flags, questions=() if asked == ["all"] else tuple(asked))
    by_name = classes if isinstance(classes, Mapping) else {}
    shared = None if isinstance(classes, Mapping) else _listed(classes)
    declared = Classes.declared(shared, missing)
    if isinstance(sources, Votes):
        return {"label": _from_votes(sources, flags, declared, shared)}

    reading = _read(sources, flags, declared, encoding, sheet)
    files = {}
    for name, responses, is_box in by_question(reading.responses, flags, declared, by_name):
        values = _listed(by_name.get(name, (NO, YES) if is_box else shared))
        own = Classes.declared(values, declared.missing)
        responses = replace(responses, name=f"{responses.name}, question {show(name)}")
        check_not_ticks(responses, own)
        files[name] = vote_file(reading, _on_asked_items(responses), own, values, name)
    if not files:
        raise no_votes(reading.responses, Counter())
    return {name: files[name] for name in asked if name in files} | files


def known_answers(table: Table, item: str = "", question: str = "") -> list[tuple[str, str]] | None:
    """The items and labels that a tool's export marks as gold; None for any other table.

    `item` is the path of the ids, if it is not the tool's own, and `question` picks one of several.
    """
    flags = Flags(item=item)
    layout = choose_layout(tuple(table.titles), flags, False)
    if layout.gold:
        layout = replace(layout, label=(layout.gold,), question=KEY, skips=())
    elif not layout.label or all(skip.reason != KNOWN_ANSWER for skip in layout.skips):
        return None
    responses = read_responses([Paths(table)], [layout], flags, table.name)
    is_known = responses.void.where(lambda reason: layout.gold or reason == KNOWN_ANSWER)
    known = responses.take(is_known & responses.label.where(bool))
    if question:
        known = known.take(known.question.where((question, f"{question}_gold").__contains__))
    return list(dict.fromkeys(zip(known.item.cells(), known.label.cells(), strict=True)))


def _flags(
    format: str | None,
    item: Any,
    worker: Any,
    label: Any,
    split: str | None,
    skip: Iterable[str],
    keep_last: bool,
    skip_others: bool,
) -> Flags:
    if format is not None:
        checks.one_of("--format", format, VOTE_FORMATS)
    rules = (skip,) if isinstance(skip, str) else tuple(skip or ())
    for rule in rules:
        if not isinstance(rule, str) or "=" not in rule:
            raise ValueError(f"--skip takes COLUMN=VALUE, like status=rejected, not {rule!r}")
    item, worker, label = map(_as_typed, (item, worker, label))
    return Flags(format or "", item, worker, label, split or "", rules, keep_last, skip_others)


def _as_typed(columns: Any) -> str:
    """A column's title, or several, as the command line takes them."""
    if columns is None:
        return ""
    if isinstance(columns, str) or not isinstance(columns, Iterable):
        return as_text(columns)
    return ",".join('"' + as_text(title).replace('"', '""') + '"' for title in columns)


def _listed(classes: Any) -> Any:
    """A list, which can be gone through twice. What is no sequence is left for the check."""
    is_sequence = isinstance(classes, Iterable) and not isinstance(classes, str)
    return list(classes) if is_sequence else classes


def _open(
    source: Any, flags: Flags, encoding: str | None, sheet: str | None
) -> tuple[list[Table], Flags]:
    """The tables, and the flags with what the kind of source adds to them."""
    if isinstance(source, tuple) and len(source) == 3 and not isinstance(source[0], _PATH):
        source = dict(zip(ROLES, source, strict=True))
        if source["worker"] is None:
            del source["worker"]
            flags = replace(flags, worker=NOBODY)
    first = source[0] if isinstance(source, list | tuple) and source else source
    is_ceka = isinstance(first, _PATH) and str(first).endswith(".response.txt")
    if is_ceka and not flags.format and not flags.item:
        flags = replace(flags, format="ceka")
    if _POSITIONS.fullmatch(flags.item) and not hasattr(first, "keys"):
        flags = replace(flags, has_positions=True)
    has_header = flags.format not in ("matrix", "ceka") and not flags.has_positions
    tables = open_tables(
        source, name="votes", encoding=encoding, sheet=sheet, has_header=has_header
    )
    return tables, _for_array(source, flags) if tables[0].is_array else flags


def _for_array(source: Any, flags: Flags) -> Flags:
    """The flags for a bare array, which has a row for each item and no ids."""
    if flags.format == "counts" and not flags.item:
        return replace(flags, item=ROW)
    if isinstance(source, list) and len(source) == 3 and not (flags.format or flags.item):
        raise ValueError(
            "votes is a list of three lists; pass (items, workers, labels) as a tuple, or "
            "`--format cleanlab` if they are rows with a column for each annotator"
        )
    return flags


def _read(
    source: Any, flags: Flags, classes: Classes, encoding: str | None, sheet: str | None
) -> Reading:
    """The responses in the sources, if nothing in them speaks against the reading."""
    opened, flags = _open(source, flags, encoding, sheet)
    tables = [Paths(table) for table in opened if len(table)]
    name = opened[0].name + (f" and {len(opened) - 1:,} more" if len(opened) > 1 else "")
    if not tables:
        raise ValueError(f"{name} has no rows, and so no votes")
    layouts = [_layout(paths, flags) for paths in tables]
    refusals.check_skips(tables, flags)
    responses = read_responses(tables, layouts, flags, name)
    votes = responses.votes()
    if not len(votes):
        raise no_votes(responses, void_counts(responses))

    notes = [note for table in opened for note in table.notes]
    refusals.check_ids(votes)
    refusals.check_grid(votes, flags, classes)
    notes += refusals.check_rejections(votes, flags)
    if flags.questions is None:
        check_one_question(responses, votes)
    refusals.check_contents(votes, flags)
    unused = _unused(tables[0], layouts[0], flags)
    if flags.questions is None and not flags.label and len(layouts[0].label) == 1:
        refusals.check_label_varies(votes, () if layouts[0].marks else unused, classes)
    formats = "+".join(dict.fromkeys(layout.format for layout in layouts))
    as_typed = "; ".join(as_flags(layout, flags) for layout in dict.fromkeys(layouts))
    once = tuple(dict.fromkeys(notes))
    return Reading(responses, flags, formats, as_typed, unused, once, originals(source, responses))


def _layout(paths: Paths, flags: Flags) -> Layout:
    table = paths.table
    layout = choose_layout(tuple(table.titles), flags, table.path is None or table.is_array)
    refusals.check_layout(paths, layout, flags)
    return layout


def _unused(paths: Paths, layout: Layout, flags: Flags) -> tuple[str, ...]:
    titles = paths.table.titles
    if {*layout.item, *layout.worker, *layout.label}.issuperset(titles):
        return ()
    used = used_columns(paths, layout, flags)
    for path in (*layout.label, *layout.content, *(skip.path for skip in layout.skips)):
        used.update(index for index, _, _ in paths.columns(path))
    return tuple(title for index, title in enumerate(titles) if index not in used)


def _on_asked_items(responses: Responses) -> Responses:
    """The responses, where an item that has only empty ones loses its name, and so is left out."""
    item = filled_only(responses.item, responses.label.where(bool))
    return replace(responses, item=compact(item))


def _from_votes(votes: Votes, flags: Flags, classes: Classes, values: Any) -> VoteFile:
    """Votes that were coded before, under a new list of classes or of missing labels."""
    own = Originals(classes=by_text(values or ()))
    if not classes.missing and classes.names in ((), votes.classes):
        return VoteFile(votes, "long", len(votes), {}, (), own, row_items=votes.items)
    coded = ((votes.items, votes.item), (votes.workers, votes.worker), (votes.classes, votes.label))
    items, workers, labels = (np.array(names, object)[codes] for names, codes in coded)
    if not classes.names:
        names = tuple(name for name in votes.classes if classes.code(name) != BLANK)
        classes = replace(classes, names=names)
    columns = (items, None if votes.anonymous else workers, labels)
    reading = _read(columns, Flags("long", skip_others=flags.skip_others), classes, None, None)
    file = vote_file(reading, reading.responses, classes, values)
    votes, row_items = with_items(file.votes, votes.items), votes.items
    return replace(file, votes=votes, originals=own, row_items=row_items)
