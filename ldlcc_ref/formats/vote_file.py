"""From the responses to one question to Votes, with every answer accounted for."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ldlcc_ref.formats import refusals
from ldlcc_ref.formats.classes import BLANK, OTHER, Classes, spelling, usual_spellings
from ldlcc_ref.formats.layouts import Word
from ldlcc_ref.formats.limits import MAX_CLASSES
from ldlcc_ref.formats.paths import choices, compact
from ldlcc_ref.formats.responses import Responses, uses_of
from ldlcc_ref.formats.second_answers import later_last
from ldlcc_ref.formats.table import Column, is_error
from ldlcc_ref.formats.titles import Flags
from ldlcc_ref.messages import counted, listing, show
from ldlcc_ref.names import NUMBER
from ldlcc_ref.votes import Votes, votes_from_codes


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


def vote_file(
    responses: Responses, about: dict[str, Any], flags: Flags, classes: Classes, question: str = ""
) -> VoteFile:
    """The votes among the responses to one question. `about` has the fields that all share."""
    layout, kept = responses.layout, responses
    skipped: Counter[str] = Counter()
    if any(responses.skipped.names):
        skipped.update(uses_of(responses.skipped))
        del skipped[""]
        kept = responses.take(~responses.skipped.where(bool))
    class_of = _classes_of_labels(kept, classes, flags, skipped)
    if not class_of:
        raise no_votes(responses, skipped)
    if len(class_of) < len(kept.label.names):
        kept = kept.take(kept.label.where(class_of.__contains__))
        kept = replace(kept, label=compact(kept.label))
    if not classes.names:
        refusals.check_found_classes(kept, class_of, classes, question)
    if layout.counts and layout.worker == (Word.NOBODY,):
        refusals.check_one_row_each(kept)

    notes = about["notes"]
    respelled = [text for text, name in class_of.items() if text != name]
    if respelled:
        kept = replace(kept, label=kept.label.renamed(class_of.__getitem__))
    if respelled and not layout.numbered:
        example = f"{show(respelled[0])} as {show(class_of[respelled[0]])}"
        notes += (f"{counted(len(respelled), 'spelling')} read as another, such as {example}",)
    votes = _as_votes(kept, classes)
    if votes.conflicts:
        votes = _as_votes(later_last(kept, flags.keep_last), classes)
        skipped["conflict with a later answer"] = votes.conflicts
    if votes.repeats:
        skipped["repeat of the same answer"] = votes.repeats

    items, workers, labels = about["originals"]
    originals = Originals(items, workers, labels | classes.originals)
    fields: dict[str, Any] = about | {"notes": notes, "originals": originals}
    return VoteFile(votes, rows_read=len(responses), skipped=dict(skipped), **fields)


def _classes_of_labels(
    responses: Responses, classes: Classes, flags: Flags, skipped: Counter[str]
) -> dict[str, str]:
    """The class of each label that is a vote. The answers with other labels join `skipped`."""
    uses = uses_of(responses.label)
    if len(uses) > MAX_CLASSES and not classes.names:
        raise ValueError(
            f"{responses.name} has more than the limit of {MAX_CLASSES:,} classes, so its labels "
            "look like free text or ids; name another column in --label"
        )
    class_of, undeclared = {}, {}
    for text, count in uses.items():
        code = classes.code(text)
        if code == OTHER and responses.layout.numbered:
            code = _position(text, classes)
        if code == BLANK:
            skipped["listed as missing" if text and not is_error(text) else "no label"] += count
        elif not classes.names:
            undeclared[text] = count
        elif code != OTHER:
            class_of[text] = classes.names[code]
        elif flags.skip_others:
            skipped["not among the classes"] += count
        else:
            refusals.check_single_labels(responses, [text], classes.names)
            as_missing = refusals.remedy("missing", [*classes.missing, text])
            raise ValueError(
                f"{refusals.first_use(responses, text)} is not among the classes "
                f"{listing(classes.names, 10)}; skip it with {as_missing}, or all such labels with "
                "`--skip-others`"
            )
    return class_of or usual_spellings(undeclared)


def _position(text: str, classes: Classes) -> int:
    """The class that a number stands for, from 0, if the classes are no numbers themselves."""
    number = spelling(text)
    is_position = number.isdecimal() and float(number) < len(classes.names)
    return int(number) if is_position and not any(map(NUMBER.fullmatch, classes.names)) else OTHER


def _as_votes(kept: Responses, classes: Classes) -> Votes:
    item, worker, label = kept.item, compact(kept.worker), kept.label
    if "" in item.names:  # the id of rows that are no vote
        blank = item.names.index("")
        item = Column(item.codes - (item.codes > blank), list(filter(None, item.names)))
    if "" in worker.names and len(worker.names) > 1:
        raise ValueError(f"{kept.name}: only some votes have workers; pass `--worker :none`")
    workers = None if worker.names == [""] else worker.codes
    names = item.names, worker.names, label.names
    return votes_from_codes(item.codes, workers, label.codes, *names, classes.names or None)


def no_votes(responses: Responses, skipped: Mapping[str, int]) -> ValueError:
    """The error for responses of which none is a vote."""
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in skipped.items() if reason)
    if reasons:
        return ValueError(f"{responses.name} has no votes; skipped were {reasons}")
    return ValueError(
        f"{responses.name} has no votes to read at {listing(responses.layout.label)}, and spans "
        f"and boxes are not read. --label takes {choices(responses.table)}"
    )
