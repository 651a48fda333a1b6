"""Responses to several questions: parted by question, and a check-box as one of yes or no."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import numpy as np

from ldlcc_ref.formats.classes import BLANK, NO, YES, Classes, spelling, usual_spellings
from ldlcc_ref.formats.layouts import Word
from ldlcc_ref.formats.limits import MAX_QUESTIONS
from ldlcc_ref.formats.refusals import check_single_labels, remedy
from ldlcc_ref.formats.responses import Responses, filled_only, groups, plain_name, uses_of, varies
from ldlcc_ref.formats.second_answers import are_many
from ldlcc_ref.formats.table import Column
from ldlcc_ref.formats.titles import Flags
from ldlcc_ref.messages import listing, show
from ldlcc_ref.names import in_order


def check_one_question(responses: Responses, votes: Responses) -> None:
    """Refuse votes on several questions, with their names."""
    layout = votes.layout
    if _has_empty_lists(responses):
        raise ValueError(
            f"{votes.name} has answers that choose nothing; read the options as check-boxes with "
            f"`--questions all`, or skip them with {remedy('skip', layout.label[0] + '=')}"
        )
    questions = uses_of(votes.question) if layout.question else {}
    if len(questions) > 1:
        is_column = layout.question in votes.table.titles
        as_one = "--format long ignores the column" if is_column else "ticks need --format counts"
        raise ValueError(
            f"{votes.name} answers {len(questions):,} questions: {listing(questions, 13)}; read "
            f"them with `--questions all`, or some, as in {remedy('questions', [max(questions)])}, "
            f"or make each an item with {remedy('item', [*layout.item, layout.question])}. "
            f"If they are no questions, {as_one}"
        )


def by_question(
    responses: Responses, flags: Flags, classes: Classes, known: Collection[str]
) -> Iterator[tuple[str, Responses, bool]]:
    """The name and responses of each question asked for, and whether it is a check-box.

    The `known` questions are a saved model's, and may be absent.
    """
    asked = set(flags.questions or ())
    found, valid = [], set(known)  # the questions, and all that --questions may name
    for group, own in _parted(responses):
        prefix = _box_prefix(group, own, flags, known)
        parts: Iterable[tuple[str, Responses]] = [(group, own)]
        if prefix is not None:
            parts = _boxes(_with_unticked(responses, own, group), prefix, classes, known)
        for name, part in parts:
            found.append(name)
            _check_limit(responses, found)
            ways_to_ask = {name, group, f"{group}/*"}
            valid |= ways_to_ask
            if not asked or asked & ways_to_ask:
                yield name, part, prefix is not None
    if asked - valid:
        raise ValueError(
            f"{responses.name} has no answers to the question {show(min(asked - valid))}; choose "
            f"from {listing(found, 13)}, or pass `--questions all`"
        )


def _check_limit(responses: Responses, questions: Collection[str]) -> None:
    if len(questions) > MAX_QUESTIONS:
        raise ValueError(
            f"{responses.name} has more than the limit of {MAX_QUESTIONS:,} questions and "
            "check-boxes, so they look like free text or ids; see --item and --label"
        )


def _parted(responses: Responses) -> Iterator[tuple[str, Responses]]:
    """The responses to each question that somebody answered, in the order of the columns."""
    layout, votes = responses.layout, responses.votes()
    names = uses_of(votes.question)
    _check_limit(responses, names)
    if list(names) == [""]:
        is_one_column = not set("*{") & set(layout.label[0]) and not layout.is_grid
        yield plain_name(layout.label[0]) if is_one_column else "label", responses
        return
    if "" in names:
        place = votes.take(~votes.question.where(bool)).place()
        skip = remedy("skip", f"{layout.question}=")
        raise ValueError(f"{place}: a vote has no question; skip it with {skip}")
    question = responses.question
    order = np.argsort(question.codes, kind="stable")
    ends = np.cumsum(np.bincount(question.codes, minlength=len(question.names)))
    rows_of = dict(zip(question.names, np.split(order, ends[:-1]), strict=True))
    column_of = {plain_name(title): index for index, title in enumerate(responses.table.titles)}
    for name in sorted(in_order(names), key=lambda name: column_of.get(name, -1)):
        yield name, responses.take(rows_of[name])


def _box_prefix(group: str, own: Responses, flags: Flags, known: Collection[str]) -> str | None:
    """What comes before the names of a group's check-boxes; None for an ordinary question."""
    asked = flags.questions or ()
    if any(name.startswith(f"{group}/") for name in (*asked, *known)):
        return f"{group}/"
    if own.layout.worker == (Word.NOBODY,):
        return None
    if own.layout.counts:
        return ""
    is_open = group not in known and (not asked or group in asked)
    return f"{group}/" if is_open and _has_several(own, flags.keep_last) else None


def _has_several(responses: Responses, keep_last: bool) -> bool:
    """Whether workers give an item several labels: in one list, or often in rows of their own."""
    votes = responses.votes()
    if _has_empty_lists(responses) or varies(votes.label.codes, votes.submissions()).any():
        return True
    pairs = votes.pairs()
    _, different = np.unique(groups(pairs, votes.label.codes), return_index=True)
    return not keep_last and are_many(pairs[different])


def _has_empty_lists(responses: Responses) -> bool:
    if not responses.layout.may_tick_none:
        return False
    return not (responses.label.where(bool) | responses.skipped.where(bool)).all()


def _with_unticked(responses: Responses, own: Responses, group: str) -> Responses:
    """A group's responses, and an empty one where a tool wrote nothing as none was ticked."""
    if not responses.layout.is_tool or own is responses:
        return own
    is_own = responses.question.where(group.__eq__)
    pairs = responses.pairs()
    is_silent = ~np.isin(pairs, pairs[is_own])
    return replace(responses, label=filled_only(responses.label, is_own)).take(is_own | is_silent)


def _boxes(
    responses: Responses, prefix: str, classes: Classes, known: Collection[str]
) -> Iterator[tuple[str, Responses]]:
    """For each check-box, a yes or a no from every worker who answered the group."""
    responses = responses.take(responses.worker.where(bool) & responses.item.where(bool))
    known = [name.removeprefix(prefix) for name in known if name.startswith(prefix)]
    uses = uses_of(responses.votes().label)
    uses = {text: count for text, count in uses.items() if classes.code(text) != BLANK}
    _check_limit(responses, uses)
    check_single_labels(responses, [text for text in uses if text not in known], known)
    as_known = {spelling(box): box for box in known}
    box_of = {
        text: as_known.get(spelling(text), box) for text, box in usual_spellings(uses).items()
    }

    has_lists = any(any(source.labels.places) for source in responses.sources)
    if has_lists or responses.layout.split or responses.layout.counts:
        submission = responses.submissions()
    else:  # a row for each tick
        submission = groups(responses.pairs(), responses.skipped.codes)
    answers = responses.take(np.unique(submission, return_index=True)[1])
    is_missing = responses.label.where(lambda text: text and classes.code(text) == BLANK)
    is_answered = np.bincount(submission, is_missing) == 0
    ticked = responses.label.renamed(lambda text: box_of.get(text, ""))
    for box in in_order({*box_of.values(), *known}):
        is_ticked = np.bincount(submission, ticked.where(box.__eq__)) > 0
        label = filled_only(Column(is_ticked.astype(np.int32), [NO, YES]), is_answered)
        yield prefix + box, replace(answers, label=label)


def check_not_ticks(responses: Responses, classes: Classes) -> None:
    """A column of only `on` and gaps is a check-box, whose gaps would be lost as no answers."""
    keys = set(map(spelling, uses_of(responses.label)))
    ticks = {"on", "x"} if classes.names else {"on", "x", "1", "true"}
    if "" in keys and keys - {""} <= ticks and responses.layout.question == Word.HEADER:
        raise ValueError(
            f"{responses.name} holds only ticks and gaps; read the gaps as 'no' with "
            "`--format counts`, naming the check-boxes in --label"
        )
