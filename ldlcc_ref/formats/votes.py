"""The readers of votes. Each goes from Table to Layout to Responses to a VoteFile."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from ldlcc_ref.formats import refusals
from ldlcc_ref.formats.classes import BLANK, NO, YES, Classes, by_text, check_names
from ldlcc_ref.formats.layouts import KNOWN_ANSWER, ROLES, VOTE_FORMATS, WORDS, Layout, Word
from ldlcc_ref.formats.paths import INDEX, Paths, compact, no_such_path
from ldlcc_ref.formats.questions import by_question, check_not_ticks, check_one_question
from ldlcc_ref.formats.responses import Responses, filled_only, joined, read_responses, uses_of
from ldlcc_ref.formats.table import Table, open_tables
from ldlcc_ref.formats.titles import Flags, as_flags, choose_layout
from ldlcc_ref.formats.vote_file import Originals, VoteFile, no_votes, vote_file
from ldlcc_ref.messages import show
from ldlcc_ref.names import as_text
from ldlcc_ref.paper import checks
from ldlcc_ref.votes import Votes, with_items

__all__ = ["VOTE_FORMATS", "Originals", "VoteFile", "known_answers", "read_questions", "read_votes"]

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
    flags = _flags(format, (item, worker, label), split, skip, keep_last, skip_others)
    declared = Classes.declared(classes, missing)
    if skip_others and not declared.names:
        raise ValueError("--skip-others needs the list of --classes")
    if isinstance(sources, Votes):
        return _from_votes(sources, flags, declared)
    responses, about = _read(sources, flags, declared, encoding, sheet)
    return vote_file(responses, about, flags, declared)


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
    flags = _flags(format, (item, worker, label), split, skip, keep_last, skip_others)
    flags = replace(flags, questions=() if asked == ["all"] else tuple(asked))
    known = classes if isinstance(classes, Mapping) else {}
    shared = Classes.declared(None if isinstance(classes, Mapping) else classes, missing)
    if isinstance(sources, Votes):
        return {"label": _from_votes(sources, flags, shared)}

    responses, about = _read(sources, flags, shared, encoding, sheet)
    files = {}
    for name, own, is_box in by_question(responses, flags, shared, known):
        declared = shared
        if is_box or name in known:
            declared = Classes.declared(known.get(name, (NO, YES)), shared.missing)
        asked_items = compact(filled_only(own.item, own.label.where(bool)))
        own = replace(own, name=f"{own.name}, question {show(name)}", item=asked_items)
        check_not_ticks(own, declared)
        files[name] = vote_file(own, about, flags, declared, name)
    if not files:
        raise no_votes(responses, {})
    return {name: files[name] for name in asked if name in files} | files


def known_answers(table: Table, item: str = "", question: str = "") -> list[tuple[str, str]] | None:
    """The items and labels that a tool's export marks as gold; None for any other table.

    `item` is the path of the ids, if it is not the tool's own, and `question` picks one of several.
    """
    flags = Flags(item=item)
    layout = choose_layout(tuple(table.titles), flags, False)
    if layout.gold:
        layout = replace(layout, label=(layout.gold,), question=Word.KEY, skips=())
    elif not layout.label or all(skip.reason != KNOWN_ANSWER for skip in layout.skips):
        return None
    responses = read_responses({Paths(table): layout}, flags, table.name)
    is_known = responses.skipped.where(lambda reason: layout.gold or reason == KNOWN_ANSWER)
    known = responses.take(is_known & responses.label.where(bool))
    if question:
        known = known.take(known.question.where(lambda own: own.removesuffix("_gold") == question))
    return list(dict.fromkeys(zip(known.item.cells(), known.label.cells(), strict=True)))


def _flags(
    format: Any, roles: Iterable[Any], split: Any, skip: Any, keep_last: bool, skip_others: bool
) -> Flags:
    """The caller's arguments, checked, and as the command line takes them."""
    if format is not None:
        checks.one_of("--format", format, VOTE_FORMATS)
    rules = (skip,) if isinstance(skip, str) else tuple(skip or ())
    for rule in rules:
        if not isinstance(rule, str) or "=" not in rule:
            raise ValueError(f"--skip takes COLUMN=VALUE, like status=rejected, not {rule!r}")
    item, worker, label = map(_as_typed, roles)
    return Flags(format or "", item, worker, label, split or "", rules, keep_last, skip_others)


def _as_typed(titles: Any) -> str:
    if titles is None:
        return ""
    if isinstance(titles, str) or not isinstance(titles, Iterable):
        return as_text(titles)
    return ",".join('"' + as_text(title).replace('"', '""') + '"' for title in titles)


def _implied(source: Any, flags: Flags) -> tuple[Any, Flags]:
    """A triple as a dict of columns, and the flags that a kind of source brings with it."""
    first = source[0] if isinstance(source, list | tuple) and source else source
    if isinstance(first, str | os.PathLike):
        is_ceka = str(first).endswith(".response.txt") and not flags.format and not flags.item
        return source, replace(flags, format="ceka") if is_ceka else flags
    if not isinstance(source, tuple) or len(source) != 3:
        return source, flags
    if source[1] is None:
        return {"item": source[0], "label": source[2]}, replace(flags, worker=Word.NOBODY)
    return dict(zip(ROLES, source, strict=True)), flags


def _open(source: Any, flags: Flags, encoding: str | None, sheet: str | None) -> list[Table]:
    """The tables. Where columns go by position, they are titled 1, 2, 3 and so on."""
    has_positions = _POSITIONS.fullmatch(flags.item) and not hasattr(source, "keys")
    by_position = has_positions or flags.format == "ceka"
    header = not by_position and flags.format != "matrix"
    tables = open_tables(source, name="votes", encoding=encoding, sheet=sheet, has_header=header)
    is_three_lists = isinstance(source, list) and len(source) == 3 and tables[0].is_array
    if is_three_lists and not flags.format and not flags.item:
        raise ValueError(
            "votes is a list of three lists; pass (items, workers, labels) as a tuple, or "
            "`--format cleanlab` if they are rows with a column for each annotator"
        )
    if by_position:
        return [replace(own, titles=[str(n + 1) for n in range(len(own.titles))]) for own in tables]
    return tables


def _read(
    source: Any, flags: Flags, classes: Classes, encoding: str | None, sheet: str | None
) -> tuple[Responses, dict[str, Any]]:
    """The responses, if nothing speaks against their reading, and what a VoteFile says of it."""
    source, flags = _implied(source, flags)
    tables = _open(source, flags, encoding, sheet)
    if tables[0].is_array and flags.format == "counts" and not flags.item:
        flags = replace(flags, item=Word.ROW)
    name = tables[0].name + (f" and {len(tables) - 1:,} more" if len(tables) > 1 else "")
    layouts = {}
    for table in filter(len, tables):
        paths = Paths(table)
        in_memory = table.path is None or table.is_array
        layouts[paths] = choose_layout(tuple(table.titles), flags, in_memory)
        refusals.check_layout(paths, layouts[paths], flags)
    if not layouts:
        raise ValueError(f"{name} has no rows, and so no votes")
    for path in (rule.partition("=")[0] for rule in flags.skip):
        if not any(refusals.leads_somewhere(paths, path) for paths in layouts):
            raise no_such_path(tables[0], path, "--skip")

    responses = read_responses(layouts, flags, name)
    paths, layout = next(iter(layouts.items()))
    unused = _unused(paths, layout)
    _check(responses, flags, classes, unused)
    has_item_column = not any(path in (*WORDS, INDEX) or "|" in path for path in layout.item)
    return responses, {
        "format": "+".join(dict.fromkeys(own.format for own in layouts.values())),
        "reading": "; ".join(dict.fromkeys(as_flags(own, flags) for own in layouts.values())),
        "unused": unused,
        "notes": tuple(dict.fromkeys(note for table in tables for note in table.notes)),
        "originals": [_originals(source, responses, role) for role in ROLES],
        "item_column": ",".join(layout.item) if has_item_column else None,
        "row_items": _row_items(paths, layout),
    }


def _check(responses: Responses, flags: Flags, classes: Classes, unused: tuple[str, ...]) -> None:
    """Each refusal that applies to the layout. Those of labels follow, question by question."""
    votes, layout = responses.votes(), responses.layout
    if not len(votes):
        raise no_votes(responses, uses_of(responses.skipped))
    refusals.check_ids(votes)
    takes_all_columns = layout.is_grid and layout.label == ("*",) and not flags.label
    if takes_all_columns and flags.format not in ("cleanlab", "matrix"):
        refusals.check_grid(votes, classes)
    if not layout.is_tool and not layout.is_grid and flags.format != "long":
        refusals.check_rejections(votes)
    if flags.questions is None:
        check_one_question(responses, votes)
    refusals.check_contents(votes, flags)
    if unused and not flags.item and not layout.is_tool:
        refusals.check_items_recur(votes, unused)
    if flags.questions is None and not flags.label and not layout.is_tool:
        refusals.check_label_varies(votes, unused, classes)


def _unused(paths: Paths, layout: Layout) -> tuple[str, ...]:
    titles = paths.table.titles
    if layout.label == ("*.*",) or {*layout.label, *layout.other_paths}.issuperset(titles):
        return ()
    used: set[int] = set()
    for path in (*layout.label, *layout.content, *layout.other_paths):
        used.update(index for index, _, _ in paths.columns(path))
    return tuple(title for index, title in enumerate(titles) if index not in used)


def _originals(given: Any, responses: Responses, role: str) -> dict[str, Any]:
    """The caller's own values for one role, if the votes were `given` in memory."""
    found: dict[str, Any] = {}
    for source in responses.sources:
        table = source.paths.table
        path, *others = getattr(source.layout, role)
        if table.path is not None or others:
            continue
        if path == Word.ROW:
            found |= by_text(range(len(table)))
        elif path in (Word.HEADER, Word.KEY) or (role == "label" and source.layout.counts):
            titles: Any = getattr(given, "columns", table.mapping or range(len(table.titles)))
            found |= by_text(filter(np.isscalar, titles))
        else:
            for index, _, _ in source.paths.columns(path):
                found |= table.originals(index)
    return found


def _row_items(paths: Paths, layout: Layout) -> tuple[str, ...] | None:
    """The item of each row, if the votes are one table in memory with a row for each item."""
    has_row_for_each = layout.counts or Word.HEADER in layout.worker
    if paths.table.path is not None or not has_row_for_each or Word.KEY in layout.item:
        return None
    if layout.item == (Word.ROW,):
        return tuple(map(str, range(len(paths.table))))
    return tuple(joined(list(map(paths.by_row, layout.item))).cells())


def _from_votes(votes: Votes, flags: Flags, classes: Classes) -> VoteFile:
    """Votes that were coded before, under a new list of classes or of missing labels."""
    own = Originals(classes=classes.originals)
    file = VoteFile(votes, "long", len(votes), {}, (), own, row_items=votes.items)
    if not classes.missing and classes.names in ((), votes.classes):
        return file
    coded = ((votes.items, votes.item), (votes.workers, votes.worker), (votes.classes, votes.label))
    items, workers, labels = (np.array(names, object)[codes] for names, codes in coded)
    again = read_votes(
        (items, None if votes.anonymous else workers, labels),
        format="long",
        classes=classes.names or [name for name in votes.classes if classes.code(name) != BLANK],
        missing=classes.missing,
        skip_others=flags.skip_others,
    )
    return replace(file, votes=with_items(again.votes, votes.items), skipped=again.skipped)
