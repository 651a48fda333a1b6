"""From the responses to one question to Votes, with every answer accounted for."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ldlcc_ref.formats import refusals
from ldlcc_ref.formats.classes import BLANK, OTHER, Classes, spelling, usual_spellings
from ldlcc_ref.formats.layouts import HEADER, KEY, NOBODY, ROLES, ROW, WORDS, Layout
from ldlcc_ref.formats.limits import MAX_CLASSES
from ldlcc_ref.formats.paths import INDEX, compact, in_full, paths_in, whole_column
from ldlcc_ref.formats.responses import Responses, constant, tally
from ldlcc_ref.formats.second_answers import later_last
from ldlcc_ref.formats.table import Column, is_error
from ldlcc_ref.formats.titles import Flags
from ldlcc_ref.messages import counted, listing, show
from ldlcc_ref.names import NUMBER, as_text
from ldlcc_ref.votes import Votes, votes_from_codes

NO_LABEL, LISTED, NOT_A_CLASS = "no label", "listed as missing", "not among the classes"
REPEAT, CONFLICT = "repeat of the same answer", "conflict with a later answer"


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
class Reading:
    """What all the questions of some tables have in common."""

    responses: Responses
    flags: Flags
    format: str
    as_flags: str
    unused: tuple[str, ...]
    notes: tuple[str, ...]
    originals: Originals


def vote_file(
    reading: Reading, responses: Responses, classes: Classes, values: Any, question: str = ""
) -> VoteFile:
    """The votes among the responses to one question."""
    flags, layout = reading.flags, responses.layout
    skipped = void_counts(responses)
    live = responses.only(~responses.void.where(bool)) if skipped else responses
    class_of = _classes_of_labels(live, classes, flags, skipped)
    if not class_of:
        raise no_votes(responses, skipped)
    kept = live
    if len(class_of) < len(live.label.names):
        kept = live.only(live.label.where(class_of.__contains__))
    if not classes.names:
        refusals.check_found_classes(kept, class_of, classes, question)
    some_class = next(iter(class_of.values()))  # for the labels that no kept row has
    kept = replace(kept, label=kept.label.renamed(lambda text: class_of.get(text, some_class)))

    if layout.counts and layout.worker == (NOBODY,):
        refusals.check_one_row_each(kept)
    votes = _as_votes(kept, classes)
    if votes.conflicts:
        votes = _as_votes(kept.take(later_last(kept, flags)), classes)
    skipped.update({REPEAT: votes.repeats, CONFLICT: votes.conflicts})

    notes = reading.notes
    respelled = [text for text, name in class_of.items() if text != name]
    if respelled and not layout.numbered:
        example = f"{show(respelled[0])} as {show(class_of[respelled[0]])}"
        notes += (f"{counted(len(respelled), 'spelling')} read as another, such as {example}",)
    own_classes = reading.originals.classes | by_text(values or ())
    is_named = not any(path in (*WORDS, INDEX) or "|" in path for path in layout.item)
    return VoteFile(
        votes,
        reading.format,
        len(responses),
        {reason: count for reason, count in skipped.items() if count},
        notes,
        replace(reading.originals, classes=own_classes),
        ",".join(layout.item) if is_named else None,
        _row_items(responses),
        reading.as_flags,
        reading.unused,
    )


def void_counts(responses: Responses) -> Counter[str]:
    """How many responses are no vote, by reason."""
    counts = Counter(tally(responses.void) if any(responses.void.names) else ())
    del counts[""]
    return counts


def _classes_of_labels(
    live: Responses, classes: Classes, flags: Flags, skipped: Counter[str]
) -> dict[str, str]:
    """The class of each label that is a vote. The answers with other labels join `skipped`."""
    uses = tally(live.label)
    if len(uses) > MAX_CLASSES and not classes.names:
        raise ValueError(
            f"{live.name} has more than the limit of {MAX_CLASSES:,} classes, so its labels look "
            "like free text or ids; name another column in --label"
        )
    class_of, found = {}, {}
    for text, count in uses.items():
        code = _class_code(text, classes, live.layout)
        if code == BLANK:
            skipped[LISTED if text and not is_error(text) else NO_LABEL] += count
        elif not classes.names:
            found[text] = count
        elif code != OTHER:
            class_of[text] = classes.names[code]
        elif flags.skip_others:
            skipped[NOT_A_CLASS] += count
        else:
            raise refusals.unknown_label(live, text, classes)
    return class_of or usual_spellings(found)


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
        item = Column(item.codes - (item.codes > blank), list(filter(None, item.names)))
    worker = compact(kept.worker)
    if "" in worker.names and len(worker.names) > 1:
        raise ValueError(f"{kept.name}: only some votes have workers; pass `--worker :none`")
    return votes_from_codes(
        item.codes,
        None if worker.names == [""] else worker.codes,
        kept.label.codes,
        item.names,
        worker.names,
        kept.label.names,
        classes.names or None,
    )


def no_votes(responses: Responses, skipped: Mapping[str, int]) -> ValueError:
    if skipped:
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in skipped.items())
        return ValueError(f"{responses.name} has no votes; skipped were {reasons}")
    return ValueError(
        f"{responses.name} has no votes to read at {listing(responses.layout.label)}, "
        f"and spans and boxes are not read. --label takes {in_full(paths_in(responses.table))}"
    )


def originals(given: Any, responses: Responses) -> Originals:
    """The caller's own ids and labels, if the votes were `given` in memory."""
    if responses.table.path is not None:
        return Originals()
    return Originals(*(_own_values(given, responses, role) for role in ROLES))


def _own_values(given: Any, responses: Responses, role: str) -> dict[str, Any]:
    table, layout = responses.table, responses.layout
    paths = getattr(layout, role)
    if paths == (ROW,):
        return by_text(range(len(table)))
    if paths in ((HEADER,), (KEY,)) or (role == "label" and layout.counts):
        titles: Any = getattr(given, "columns", table.mapping or ())
        return by_text(range(len(table.titles)) if table.is_array else filter(np.isscalar, titles))
    found: dict[str, Any] = {}
    for source in responses.sources:
        paths = getattr(source.layout, role)
        if len(paths) == 1 and paths[0] not in WORDS:
            for index, _, _ in source.paths.columns(paths[0]):
                found |= source.paths.table.originals(index)
    return found


def by_text(values: Iterable[Any]) -> dict[str, Any]:
    return {as_text(value): value for value in values if not isinstance(value, str)}


def _row_items(responses: Responses) -> tuple[str, ...] | None:
    """The item of each row, if the votes are one table in memory with a row for each item."""
    layout, table = responses.layout, responses.table
    if (
        table.path is not None
        or HEADER not in (*layout.worker, layout.counts)
        or KEY in layout.item
    ):
        return None
    every_row = replace(responses.sources[0], labels=whole_column(constant("", len(table))))
    return tuple(every_row.joined(layout.item).cells())
