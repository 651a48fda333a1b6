"""From any export or frame to Votes, with every row accounted for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Number
from typing import Any, Literal

import numpy as np

from ldlcc_ref.errors import InputError, Option
from ldlcc_ref.formats.classes import Classes, check_names
from ldlcc_ref.formats.layouts import ids
from ldlcc_ref.formats.layouts.ballots import Ballots
from ldlcc_ref.formats.layouts.fields import Cells, Field, Renamed, RowNumber, Text
from ldlcc_ref.formats.layouts.labels import as_votes
from ldlcc_ref.formats.layouts.layout import UNKNOWN_WORKER, Choices, Kind
from ldlcc_ref.formats.layouts.presets import VOTE_FORMATS
from ldlcc_ref.formats.layouts.questions import by_question, check_one_question
from ldlcc_ref.formats.layouts.second_answers import later_last
from ldlcc_ref.formats.layouts.sources import ballots_of, vote_tables
from ldlcc_ref.formats.spellings import NO, YES
from ldlcc_ref.formats.tables.table import Table
from ldlcc_ref.names import as_text
from ldlcc_ref.paper import checks
from ldlcc_ref.votes import Votes, votes_from_codes, with_items

REPEAT = "repeat of the same answer"
CONFLICT = "conflict with a later answer"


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
    rows_read: int  # where a row or record holds several answers, each one counts
    skipped: Mapping[str, int]  # by reason
    notes: tuple[str, ...]
    originals: Originals = field(default_factory=Originals)  # empty for files, which hold text
    item_column: str | None = None  # the name of the items' column, if they have one
    row_items: tuple[str, ...] | None = None  # by row, for `Votes` or a grid that is in memory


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
    batch: bool = False,
) -> VoteFile:
    """Read the votes on one question. Items and workers that have no vote are kept.

    Args:
        sources: A path or several (files, folders, zips, or "-" for standard input), a data frame,
            a dict of columns, an array with a column for each worker, a tuple
            `(items, workers, labels)`, or `Votes`.
        format: The layout, where it is not to be recognised.
        item: The column of the items, as `--item` names it.
        worker: The column of the workers, as `--worker` names it.
        label: The column of the labels, as `--label` names it.
        classes: The classes, in order. Any other label is then an error.
        missing: Labels that mean no answer.
        skip_others: Skip the labels that are not in `classes`.
        encoding: That of a text file, where it is not to be recognised.
        sheet: The sheet of a workbook.
        batch: The votes are a saved model's batch, and `classes` are that model's. Nothing then
            depends on how the labels are spread, as there may be very few.

    >>> read_votes({"item": ["a", "b"], "ada": ["oak", "elm"], "bea": ["elm", "elm"]}).votes
    Votes(4 votes, 2 items, 2 workers, 2 classes)
    """
    if classes is not None and not isinstance(classes, str):
        classes = list(classes)
    choices = _choices(format, item, worker, label, skip_others, batch)
    choices = _with_classes(choices, classes, missing)
    if isinstance(sources, Votes | VoteFile):
        return _read_again(sources, choices, classes)

    notes: list[str] = []
    tables = vote_tables(sources, choices, encoding, sheet, notes)
    ballots = ids.with_sound_ids(ballots_of(tables, choices), choices, notes)
    check_one_question(ballots, choices)
    file = _vote_file(ballots, choices, notes)
    return _with_originals(file, sources, tables[0], ballots, classes)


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
    batch: bool = False,
) -> dict[str, VoteFile]:
    """Read the votes on each of several questions, as `read_votes` would read them alone.

    A check-box is the question `GROUP/BOX`, with the classes `no` and `yes`.

    Args:
        sources: As for `read_votes`.
        questions: "all", or the names of questions, of check-boxes or of groups of them.
        format: As for `read_votes`.
        item: As for `read_votes`.
        worker: As for `read_votes`.
        label: The columns of answers, where they are not to be recognised.
        classes: The classes of every question that is no check-box, or a dict by question.
        missing: Labels that mean no answer.
        skip_others: Skip the labels that are not in a question's `classes`.
        encoding: As for `read_votes`.
        sheet: As for `read_votes`.
        batch: As for `read_votes`. A question that the batch does not answer is left out.

    >>> tags = {"item": ["a", "a"], "worker": ["ada", "bea"], "tags": ["oak;elm", "oak"]}
    >>> list(read_questions(tags))
    ['tags/elm', 'tags/oak']
    """
    asked = () if isinstance(questions, str) and questions == "all" else _asked(questions)
    choices = _choices(format, item, worker, label, skip_others, batch)
    choices = replace(choices, questions=asked, classes=Classes.declared(None, missing))
    if classes is not None and not isinstance(classes, Mapping):
        classes = classes if isinstance(classes, str) else list(classes)
        choices = _with_classes(choices, classes, choices.classes.missing)
    elif classes is not None and batch:
        boxes = [name for name in classes if tuple(map(as_text, classes[name])) == (NO, YES)]
        choices = replace(choices, boxes=frozenset(boxes))
    if isinstance(sources, Votes | VoteFile):
        sources = _as_columns(sources if isinstance(sources, Votes) else sources.votes)

    notes: list[str] = []
    tables = vote_tables(sources, choices, encoding, sheet, notes)
    ballots = ids.with_sound_ids(ballots_of(tables, choices), choices, notes)
    files = {}
    for question, part in by_question(ballots, choices, notes).items():
        own = classes.get(question) if isinstance(classes, Mapping) else classes
        is_box = part.kinds.get(question) == Kind.BOX
        own = (NO, YES) if is_box else own
        rules = replace(choices, skip_others=skip_others and own is not None)
        file = _vote_file(part, _with_classes(rules, own, choices.classes.missing), list(notes))
        files[question] = _with_originals(file, sources, tables[0], part, own)
    return files


def _asked(questions: Iterable[str]) -> tuple[str, ...]:
    names = check_names("questions", [questions] if isinstance(questions, str) else questions)
    if not names:
        raise InputError("questions is empty; name some, or pass ", Option("questions", "all"))
    return tuple(dict.fromkeys(names))


def _choices(
    format: str | None, item: Any, worker: Any, label: Any, skip_others: bool, batch: bool
) -> Choices:
    if format is not None:
        checks.one_of("format", format, VOTE_FORMATS)
    return Choices(
        format, _names(item), _names(worker), _names(label), skip_others=skip_others, batch=batch
    )


def _names(columns: Any) -> str | None:
    """A column's name, or a list of them, as the command line takes it."""
    if isinstance(columns, list | tuple):
        quoted = [f'"{name}"' if "," in name else name for name in map(as_text, columns)]
        return ",".join(quoted)
    return None if columns is None else as_text(columns)


def _with_classes(
    choices: Choices, classes: Iterable[Any] | None, missing: Iterable[Any]
) -> Choices:
    if choices.skip_others and classes is None:
        raise InputError(Option("skip_others", True), " needs the list of ", Option("classes"))
    return replace(choices, classes=Classes.declared(classes, missing))


def _vote_file(ballots: Ballots, choices: Choices, notes: list[str]) -> VoteFile:
    kept, skipped = as_votes(ballots, choices, notes)
    ids.check_content(kept)
    order = later_last(kept, choices)
    is_anonymous = UNKNOWN_WORKER in kept.worker.names
    votes = votes_from_codes(
        kept.item.codes[order],
        None if is_anonymous else kept.worker.codes[order],
        kept.label.codes[order],
        kept.item.names,
        kept.worker.names,
        kept.label.names,
        choices.classes.names or None,
    )
    for reason, count in ((REPEAT, votes.repeats), (CONFLICT, votes.conflicts)):
        if count:
            skipped[reason] = count
    for role, column in (("item", kept.item), ("worker", kept.worker)):
        notes.extend(f"{ballots.name}: {note}" for note in ids.id_notes(role, column))

    layout = ballots.layouts[0]
    formats = "+".join(dict.fromkeys(each.format for each in ballots.layouts))
    item_column = (
        layout.item_name if layout.item_name in filter(None, layout.table.header) else None
    )
    once = tuple(dict.fromkeys(notes))
    return VoteFile(votes, formats, len(ballots), dict(skipped), once, item_column=item_column)


def _read_again(
    given: Votes | VoteFile, choices: Choices, classes: Iterable[Any] | None
) -> VoteFile:
    """Votes that were read before, under a new list of classes or of missing labels."""
    file = given if isinstance(given, VoteFile) else VoteFile(given, "long", len(given), {}, ())
    votes = file.votes
    file = replace(file, row_items=file.row_items or votes.items)
    if choices.classes.missing or choices.classes.names not in ((), votes.classes):
        choices = replace(choices, format="long", item="item", worker=None, label="label")
        tables = vote_tables(_as_columns(votes), choices, None, None, [])
        again = _vote_file(ballots_of(tables, choices), choices, list(file.notes))
        skipped = dict(file.skipped)
        for reason, count in again.skipped.items():
            skipped[reason] = skipped.get(reason, 0) + count
        votes = with_items(again.votes, votes.items)
        file = replace(file, votes=votes, skipped=skipped, notes=again.notes)
    own = file.originals.classes | _by_name(classes or ())
    return replace(file, originals=replace(file.originals, classes=own))


def _as_columns(votes: Votes) -> tuple[Any, Any, Any]:
    def cells(names: Sequence[str], codes: Any) -> Any:
        return np.array(names, object)[codes]

    workers = None if votes.anonymous else cells(votes.workers, votes.worker)
    return cells(votes.items, votes.item), workers, cells(votes.classes, votes.label)


def _with_originals(
    file: VoteFile, source: Any, table: Table, ballots: Ballots, classes: Iterable[Any] | None
) -> VoteFile:
    """With the caller's own ids and labels, where `table` was made from a `source` in memory."""
    declared = _by_name(classes or ())
    if table.path is not None:
        return file
    layout = ballots.layouts[0]
    titles = {} if layout.is_long else _by_name(_column_names(source))
    found: dict[str, dict[str, Any]] = {}
    for role in ("item", "worker", "label"):
        found[role] = {}
        for place in dict.fromkeys(getattr(slot, role) for slot in layout.slots):
            found[role] |= _values_at(place, layout.table, table, titles)
    row_items = None
    if not layout.is_long and layout.format != "transposed":
        row_items = tuple(layout.slots[0].item.read(layout.table).cells())
    originals = Originals(found["item"], found["worker"], found["label"] | declared)
    return replace(file, originals=originals, row_items=row_items)


def _values_at(place: Field, flat: Table, table: Table, titles: dict[str, Any]) -> dict[str, Any]:
    """The values behind a field of `flat`, which is `table` with its JSON opened."""
    if isinstance(place, Renamed):
        place = place.field
    if isinstance(place, RowNumber):
        return _by_name(range(flat.n_rows))
    if isinstance(place, Text) and place.text in titles:
        return {place.text: titles[place.text]}
    if isinstance(place, Cells) and flat.header[place.index] in table.header:
        return table.typed(table.header.index(flat.header[place.index]))
    return {}


def _column_names(source: Any) -> list[Any]:
    """Those that are numbers. Any other has become its text."""
    if isinstance(source, np.ndarray):
        return list(range(source.shape[-1]))
    names = source if isinstance(source, Mapping) else getattr(source, "columns", ())
    return [name for name in names if isinstance(name, Number)]


def _by_name(values: Iterable[Any]) -> dict[str, Any]:
    return {as_text(value): value for value in values if not isinstance(value, str)}
