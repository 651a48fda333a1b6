"""Which ballots are votes, and for what classes."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from ldlcc_ref.errors import InputError, Message, Option
from ldlcc_ref.formats import classes
from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.layouts.ballots import Ballots
from ldlcc_ref.formats.layouts.grouping import is_free_text
from ldlcc_ref.formats.layouts.layout import KNOWN_ANSWER, Choices
from ldlcc_ref.formats.layouts.second_answers import firmly
from ldlcc_ref.formats.messages import MAX_CLASSES, counted, listing, show
from ldlcc_ref.formats.spellings import is_gap, spelling_note
from ldlcc_ref.names import NUMBER

_WITH_CLASS_NUMBERS = {"cleanlab", "matrix", "ceka", "peerannot", "peerannot-by-worker"}
_REASONS = {
    classes.BLANK: "no label",
    classes.GAP: "no label",
    classes.LISTED: "label listed as missing",
}
_OTHER = "not one of the classes"
_WORKER_ID = re.compile(r"A(?=.*[0-9])[0-9A-Z]{11,20}|[0-9a-f]{24,32}|[\w.]+@\w+\.[\w.]+")


def as_votes(ballots: Ballots, choices: Choices, notes: list[str]) -> tuple[Ballots, Counter[str]]:
    """The ballots that are votes, with classes for labels, and the others by their first reason."""
    skipped = Counter[str]()
    experts = set(ballots.worker.take(ballots.void.where(KNOWN_ANSWER.__eq__)).compact().names)
    if experts:
        cause = "the answers of a reviewer or of an answer key are no votes"
        notes.append(
            Message(f"{ballots.name}: {cause}; pass it as ", Option("gold"), " to use them")
        )
    votes = _without(ballots, ballots.void, skipped)
    votes = replace(votes, label=votes.label.compact())
    if len(votes.label.names) > 2 * MAX_CLASSES and not choices.skip_others:
        raise _free_text(votes, votes.label)
    votes = _without(votes, _no_vote_reasons(votes, choices, notes), skipped)
    for role in ("item", "worker"):
        votes = _without_unnamed(votes, role, choices, skipped, notes)
    votes = replace(votes, label=votes.label.compact())

    if choices.classes.names:
        votes = _in_declared_classes(votes, choices, skipped, notes)
    elif len(votes):
        votes = replace(votes, label=_in_found_classes(votes, notes))
    if not len(votes):
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in skipped.items())
        cause = f"every row was skipped ({reasons})" if skipped else "no cell holds one"
        raise InputError(f"{votes.name} has no votes: {cause}; check the export and the columns")
    item = _without_names(votes.item, {""})
    worker = _without_names(votes.worker, {"", *experts})
    return replace(votes, item=item, worker=worker), skipped


def _without(ballots: Ballots, reasons: Column, skipped: Counter[str]) -> Ballots:
    """Without the ballots that have a reason, which are added to `skipped`."""
    if not any(reasons.names):
        return ballots
    for reason, count in zip(reasons.names, reasons.counts().tolist(), strict=True):
        if reason and count:
            skipped[reason] += count
    return ballots.take(~reasons.where(bool))


def _without_names(ids: Column, names: set[str]) -> Column:
    """Without those of `names` that no vote has."""
    if names.isdisjoint(ids.names):
        return ids
    return ids.only((ids.counts() > 0) | np.array([name not in names for name in ids.names]))


def _no_vote_reasons(ballots: Ballots, choices: Choices, notes: list[str]) -> Column:
    code_of = choices.classes.no_votes(ballots.label.names)
    if choices.batch:  # whether a label stands among numbers is for the model's classes to say
        code_of = choices.classes.no_votes([*ballots.label.names, *choices.classes.names])
    gaps = sorted(label for label, code in code_of.items() if code == classes.GAP)
    if gaps:
        cause = f"among numbers, {listing(gaps)} is no vote"
        notes.append(Message(f"{ballots.name}: {cause}; see ", Option("classes")))
    return ballots.label.renamed(lambda label: _REASONS[code_of[label]] if label in code_of else "")


def _without_unnamed(
    ballots: Ballots, role: str, choices: Choices, skipped: Counter[str], notes: list[str]
) -> Ballots:
    ids = getattr(ballots, role)
    if "" not in ids.names:
        return ballots
    blank = np.flatnonzero(~ids.where(bool))
    if not len(blank):
        return ballots
    cause = f"{ballots.place(blank[0])} has no {role}; {counted(len(blank), 'such row')}"
    if len(blank) > 4 and 3 * len(blank) > len(ballots) and not choices.is_firm:
        raise InputError(  # as where a name stands once for a block of rows
            f"{cause} would be lost; fill in the {role} on every row, or skip them with ",
            firmly(ballots),
        )
    notes.append(f"{cause} skipped")
    return _without(ballots, ids.renamed(lambda name: "" if name else f"no {role}"), skipped)


def _in_declared_classes(
    votes: Ballots, choices: Choices, skipped: Counter[str], notes: list[str]
) -> Ballots:
    numbered = all(layout.format in _WITH_CLASS_NUMBERS for layout in votes.layouts)
    labels = votes.label.names
    if numbered and choices.batch:  # its few labels cannot show whether the numbers start at 1
        labels = ["0", *labels]
    class_of = choices.classes.spellings(labels, numbered)
    class_of = {label: name for label, name in class_of.items() if label in votes.label.names}
    unknown = [label for label in votes.label.names if label not in class_of]
    if unknown and not choices.skip_others:
        raise _unknown_label(votes, unknown[0], choices)
    if unknown:
        notes.append(f"{votes.name}: skipped, as they are none of the classes: {listing(unknown)}")
        reasons = votes.label.renamed(lambda label: "" if label in class_of else _OTHER)
        votes = _without(votes, reasons, skipped)
    note = spelling_note(class_of)
    if note:
        notes.append(f"{votes.name}: {note}, following the list of classes")
    return replace(votes, label=votes.label.compact().replaced(class_of))


def _unknown_label(votes: Ballots, label: str, choices: Choices) -> InputError:
    place = votes.place(votes.label.first_row(label))
    cause = f"the label {show(label)} is not one of the classes {listing(choices.classes.names)}"
    if choices.batch:
        advice = Message("add it to ", Option("missing"), ", or fit a new model")
    else:
        advice = Message(
            "correct it, add it to ",
            Option("classes"),
            " or ",
            Option("missing"),
            ", or skip all such labels with ",
            Option("skip_others", True),
        )
    return InputError(f"{place}: {cause}; ", advice)


def _in_found_classes(votes: Ballots, notes: list[str]) -> Column:
    name = votes.name
    class_of = classes.found_classes(name, votes.label, votes.item)
    labels = votes.label.replaced(class_of)
    _check_are_classes(votes, labels)

    note = spelling_note(class_of)
    if note:
        notes.append(
            Message(f"{name}: {note}; list both in ", Option("classes"), " to keep them apart")
        )
    gaps = list(filter(is_gap, labels.names))
    if gaps:
        cause = f"kept as classes, though they look like missing values: {listing(gaps)}"
        notes.append(Message(f"{name}: {cause}; list them in ", Option("missing"), " to skip them"))
    uses = dict(zip(labels.names, labels.counts().tolist(), strict=True))
    words = [word for word in uses if not NUMBER.fullmatch(word)]
    usual = classes.Classes(tuple(word for word in words if uses[word] > 1))
    for rare in [word for word in words if uses[word] == 1][:5]:
        near = usual.nearest(rare)
        if near:
            notes.append(f"{name}: {show(rare)} is kept as a class, but may be {show(near)}")
    return labels


def _check_are_classes(votes: Ballots, labels: Column) -> None:
    n_classes = len(labels.names)
    is_one_per_item = n_classes > 50 and n_classes >= np.count_nonzero(votes.item.counts())
    are_people = len(list(filter(_WORKER_ID.fullmatch, labels.names))) > 2
    if n_classes > MAX_CLASSES or is_one_per_item or is_free_text(labels) or are_people:
        raise _free_text(votes, labels)


def _free_text(votes: Ballots, labels: Column) -> InputError:
    n_labels = len(labels.names)
    cause = f"{n_labels:,} different labels in {len(votes):,} rows"
    remedy = Message(", or list them with ", Option("classes"), " if they are classes")
    if n_labels > MAX_CLASSES:
        cause = f"more labels than the limit of {MAX_CLASSES:,} classes"
        remedy = Message()
    return InputError(
        f"{votes.name} has {cause}, such as {show(labels.names[0])}, so they look like free text "
        "or ids; pick another column with ",
        Option("label"),
        remedy,
    )
