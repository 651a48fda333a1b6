"""From an export or a frame to Votes, with every answer accounted for."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from ldlcc_ref.formats import refusals
from ldlcc_ref.formats.classes import (
    BLANK,
    NO,
    OTHER,
    YES,
    Classes,
    check_names,
    spelling,
    usual_spellings,
)
from ldlcc_ref.formats.layouts import (
    HEADER,
    KEY,
    KNOWN_ANSWER,
    NOBODY,
    ROLES,
    ROW,
    VOTE_FORMATS,
    WORDS,
    Flags,
    Layout,
    as_flags,
    choose_layout,
)
from ldlcc_ref.formats.limits import MAX_CLASSES
from ldlcc_ref.formats.paths import INDEX, Paths, compact, in_full, paths_in, whole_column
from ldlcc_ref.formats.questions import by_question, check_not_ticks, check_one_question
from ldlcc_ref.formats.responses import (
    Responses,
    constant,
    filled_only,
    read_responses,
    used_columns,
)
from ldlcc_ref.formats.second_answers import later_last
from ldlcc_ref.formats.table import Column, Table, is_error, open_tables
from ldlcc_ref.messages import listing, show
from ldlcc_ref.names import NUMBER, as_text
from ldlcc_ref.paper import checks
from ldlcc_ref.paper.checks import Ints
from ldlcc_ref.votes import Votes, votes_from_codes, with_items

__all__ = ["VOTE_FORMATS", "Originals", "VoteFile", "known_answers", "read_questions", "read_votes"]

NO_LABEL, LISTED, NOT_A_CLASS = "no label", "listed as missing", "not among the classes"
REPEAT, CONFLICT = "repeat of the same answer", "conflict with a later answer"
_PATH = (str, os.PathLike)
_POSITIONS = re.compile(r'"?[1-9][0-9]*"?(,"?[1-9][0-9]*"?)*')


@dataclass(frozen=True, eq=False)
class Originals:
    """The caller's own values, by the names that stand for them. Text stands for itself."""

    items: dict[str, Any] = field(default_factory=dict)
    workers: dict[str, Any] = field(default_factory=dict)
    classes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class VoteFile:
    """The votes that were read. `rows_read` is `len(votes)` plus all that were `skipped`."""

    votes: Votes
    format: str  # several are joined by "+"
    rows_read: int  # where a row holds several answers, each one counts
    skipped: Mapping[str, int]  # by reason
    notes: tuple[str, ...] = ()
    originals: Originals = field(default_factory=Originals)  # empty for files, which hold text
    item_column: str | None = None  # the path of the ids; several are joined by commas
    row_items: tuple[str, ...] | None = None  # by row, for `Votes` or a wide table in memory
    reading: str = ""  # as flags
    unused: tuple[str, ...] = ()  # the titles of columns that play no part


@dataclass(frozen=True)
class _Reading:
    """What all the questions of some tables have in common."""

    responses: Responses
    flags: Flags
    format: str
    as_flags: str
    unused: tuple[str, ...]
    notes: tuple[str, ...]
    source: Any  # as the caller gave it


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
    return _vote_file(reading, reading.responses, declared, values)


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
        sources: As for `read_votes`.
        questions: "all", or the names of questions, of check-boxes or of groups of them.
        format: As for `read_votes`.
        item: As for `read_votes`.
        worker: As for `read_votes`.
        label: The columns of answers, where the titles do not settle them.
        classes: The classes of every question that is no check-box, or a dict by question. A
            question in that dict may be absent from the votes, and is then left out.
        missing: Labels that mean no answer.
        skip_others: Skip the labels that are not in a question's `classes`.
        encoding: As for `read_votes`.
        sheet: As for `read_votes`.
        split: As for `read_votes`.
        skip: As for `read_votes`.
        keep_last: As for `read_votes`.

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
        files[name] = _vote_file(reading, _on_asked_items(responses), own, values, name)
    if not files:
        raise _no_votes(reading.responses, Counter())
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
    paths = map(_as_typed, (item, worker, label))
    return Flags(format or "", *paths, split or "", rules, keep_last, skip_others)  # type: ignore[arg-type]


def _as_typed(columns: Any) -> str:
    """A column's title, or several, as the command line takes them."""
    if columns is None:
        return ""
    if isinstance(columns, str) or not isinstance(columns, Iterable):
        return as_text(columns)
    return ",".join('"' + as_text(title).replace('"', '""') + '"' for title in columns)


def _listed(classes: Iterable[Any] | None) -> Any:
    return (
        list(classes) if isinstance(classes, Iterable) and not isinstance(classes, str) else classes
    )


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
    return tables, flags


def _read(
    source: Any, flags: Flags, classes: Classes, encoding: str | None, sheet: str | None
) -> _Reading:
    """The responses in the sources, if nothing in them speaks against the reading."""
    opened, flags = _open(source, flags, encoding, sheet)
    tables = [Paths(table) for table in opened if len(table)]
    name = opened[0].name + (f" and {len(opened) - 1:,} more" if len(opened) > 1 else "")
    if not tables:
        raise ValueError(f"{name} has no rows, and so no votes")
    layouts = [_layout(paths, flags) for paths in tables]
    responses = read_responses(tables, layouts, flags, name)
    votes = responses.votes()
    if not len(votes):
        raise _no_votes(responses, _void_counts(responses))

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
    return _Reading(
        responses, flags, formats, as_typed, unused, tuple(dict.fromkeys(notes)), source
    )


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


def _vote_file(
    reading: _Reading, responses: Responses, classes: Classes, values: Any, question: str = ""
) -> VoteFile:
    """The votes among the responses to one question."""
    flags, layout = reading.flags, responses.layout
    skipped = _void_counts(responses)
    live = responses.only(~responses.void.where(bool)) if skipped else responses
    code, names, class_of = _coded_labels(live, classes, flags, skipped)
    kept = live if code.min() >= 0 else live.only(code[live.label.codes] >= 0)
    if not len(kept):
        raise _no_votes(responses, skipped)
    if not classes.names:
        refusals.check_found_classes(kept, class_of, classes, question)
    kept = replace(kept, label=Column(code[kept.label.codes], names))

    if layout.count == HEADER and layout.worker == (NOBODY,):
        refusals.check_one_row_each(kept)
    votes = _as_votes(kept, classes)
    if votes.conflicts:
        votes = _as_votes(kept.take(later_last(kept, flags, question)), classes)
    skipped.update({REPEAT: votes.repeats, CONFLICT: votes.conflicts})

    notes = reading.notes
    if (
        layout.worker == (HEADER,)
        and votes.n_workers < len(responses.worker.names)
        and not question
    ):
        idle = [name for name in responses.worker.names if name not in votes.workers]
        notes += (f"no votes from {listing(idle)}",)
    is_named = not any(path in (*WORDS, INDEX) or "|" in path for path in layout.item)
    return VoteFile(
        votes,
        reading.format,
        len(responses),
        {reason: count for reason, count in skipped.items() if count},
        notes,
        _originals(reading, responses, class_of, values),
        ",".join(layout.item) if is_named else None,
        _row_items(responses),
        reading.as_flags,
        reading.unused,
    )


def _void_counts(responses: Responses) -> Counter[str]:
    void = responses.void
    if not any(void.names):
        return Counter()
    counts = zip(void.names, np.bincount(void.codes).tolist(), strict=False)
    return Counter({reason: count for reason, count in counts if reason and count})


def _coded_labels(
    live: Responses, classes: Classes, flags: Flags, skipped: Counter[str]
) -> tuple[Ints, list[str], dict[str, str]]:
    """A class code for each name of a label, the classes, and the class of each label in use.

    A code is negative for what is no vote, and those answers are added to `skipped`.
    """
    label = live.label
    counts = np.bincount(label.codes, minlength=len(label.names)).tolist()
    uses = {text: count for text, count in zip(label.names, counts, strict=True) if count}
    if len(uses) > 2 * MAX_CLASSES and not classes.names:
        raise _too_many_classes(live)
    answers = {}
    for text, count in uses.items():
        code = _class_code(text, classes, live.layout)
        if code == BLANK:
            skipped[LISTED if text and not is_error(text) else NO_LABEL] += count
        elif code == OTHER and classes.names and not flags.skip_others:
            raise refusals.unknown_label(live, text, classes)
        elif code == OTHER and classes.names:
            skipped[NOT_A_CLASS] += count
        else:
            answers[text] = code

    if classes.names:
        class_of = {text: classes.names[code] for text, code in answers.items()}
    else:
        class_of = usual_spellings({text: uses[text] for text in answers})
    names = list(classes.names or dict.fromkeys(class_of.values()))
    if len(names) > MAX_CLASSES:
        raise _too_many_classes(live)
    position = {name: code for code, name in enumerate(names)}
    codes = [position[class_of[text]] if text in class_of else BLANK for text in label.names]
    return np.array(codes, np.int32), names, class_of


def _class_code(text: str, classes: Classes, layout: Layout) -> int:
    """As `Classes.code`, but where a layout numbers its classes, 0 is the first name."""
    code = classes.code(text)
    if code == OTHER and layout.numbered and not any(map(NUMBER.fullmatch, classes.names)):
        number = spelling(text)
        if number.isdecimal() and float(number) < len(classes.names):
            return int(number)
    return code


def _as_votes(kept: Responses, classes: Classes) -> Votes:
    item = kept.item
    if "" in item.names:  # the id of rows that are no vote
        blank = item.names.index("")
        item = Column(
            item.codes - (item.codes > blank), item.names[:blank] + item.names[blank + 1 :]
        )
    worker = compact(kept.worker)
    if "" in worker.names and len(worker.names) > 1:
        raise ValueError(
            f"{kept.name}: only some votes have workers; pass {refusals.remedy('--worker :none')}"
        )
    return votes_from_codes(
        item.codes,
        None if worker.names == [""] else worker.codes,
        kept.label.codes,
        item.names,
        worker.names,
        kept.label.names,
        classes.names or None,
    )


def _no_votes(responses: Responses, skipped: Mapping[str, int]) -> ValueError:
    if skipped:
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in skipped.items())
        return ValueError(f"{responses.name} has no votes; skipped were {reasons}")
    return ValueError(
        f"{responses.name} has no votes at {listing(responses.layout.label)} on the questions "
        f"asked; spans and boxes are not read. --label takes {in_full(paths_in(responses.table))}"
    )


def _too_many_classes(responses: Responses) -> ValueError:
    return ValueError(
        f"{responses.name} has more than the limit of {MAX_CLASSES:,} classes, so its labels look "
        "like free text or ids; name another column in --label"
    )


def _originals(
    reading: _Reading, responses: Responses, class_of: Mapping[str, str], values: Any
) -> Originals:
    """The caller's own ids and labels, where the votes were in memory."""
    if responses.table.path is not None:
        return Originals()
    titles = reading.source if isinstance(reading.source, Mapping) else ()
    titles = getattr(reading.source, "columns", titles)
    if responses.table.is_array:
        titles = range(len(responses.table.titles))

    found: dict[str, dict[str, Any]] = {"item": {}, "worker": {}, "label": {}}
    for source in responses.sources:
        table = source.paths.table
        for role, own in found.items():
            paths = getattr(source.layout, role)
            if paths == (ROW,):
                own |= _by_name(range(len(table)))
            elif paths in ((HEADER,), (KEY,)) or (
                role == "label" and source.layout.count == HEADER
            ):
                own |= _by_name(title for title in titles if np.isscalar(title))
            elif len(paths) == 1 and paths[0] not in WORDS:
                for index, _, _ in source.paths.columns(paths[0]):
                    own |= table.originals(index)
    labels = {name: found["label"][name] for name in class_of.values() if name in found["label"]}
    return Originals(found["item"], found["worker"], labels | _by_name(values or ()))


def _by_name(values: Iterable[Any]) -> dict[str, Any]:
    return {as_text(value): value for value in values if not isinstance(value, str)}


def _row_items(responses: Responses) -> tuple[str, ...] | None:
    """The item of each row, if the votes are one table in memory with a row for each item."""
    layout, table = responses.layout, responses.table
    if table.path is not None or HEADER not in (*layout.worker, layout.count) or KEY in layout.item:
        return None
    every_row = replace(responses.sources[0], labels=whole_column(constant("", len(table))))
    return tuple(every_row.joined(layout.item).cells())


def _from_votes(votes: Votes, flags: Flags, classes: Classes, values: Any) -> VoteFile:
    """Votes that were coded before, under a new list of classes or of missing labels."""
    originals = Originals(classes=_by_name(values or ()))
    if not classes.missing and classes.names in ((), votes.classes):
        return VoteFile(votes, "long", len(votes), {}, (), originals, row_items=votes.items)
    coded = ((votes.items, votes.item), (votes.workers, votes.worker), (votes.classes, votes.label))
    items, workers, labels = (np.array(names, object)[codes] for names, codes in coded)
    if not classes.names:
        names = tuple(name for name in votes.classes if classes.code(name) != BLANK)
        classes = replace(classes, names=names)
    columns = (items, None if votes.anonymous else workers, labels)
    reading = _read(columns, Flags("long", skip_others=flags.skip_others), classes, None, None)
    file = _vote_file(reading, reading.responses, classes, values)
    votes, row_items = with_items(file.votes, votes.items), votes.items
    return replace(file, votes=votes, originals=originals, row_items=row_items)
