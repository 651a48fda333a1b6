"""Responses to several questions: parted by question, and a check-box as one of yes or no."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from ldlcc_ref.formats.classes import BLANK, NO, YES, Classes, spelling, usual_spellings
from ldlcc_ref.formats.layouts import HEADER, NOBODY
from ldlcc_ref.formats.limits import MAX_QUESTIONS
from ldlcc_ref.formats.paths import compact
from ldlcc_ref.formats.refusals import check_single_labels, in_order, remedy
from ldlcc_ref.formats.responses import Responses, filled_only, groups, plain_name, tally, varies
from ldlcc_ref.formats.second_answers import are_many
from ldlcc_ref.formats.table import Column
from ldlcc_ref.formats.titles import Flags
from ldlcc_ref.messages import flag, listing, show

Question = tuple[str, Responses, bool]  # its name, its responses, and whether it is a check-box


def check_one_question(responses: Responses, votes: Responses) -> None:
    """Refuse votes on several questions, with their names."""
    if _has_empty_lists(responses):
        raise ValueError(
            f"{votes.name} has answers that choose nothing; read the options as check-boxes with "
            "`--questions all`, or skip those answers with "
            f"{remedy(flag('skip', votes.layout.label[0] + '='))}"
        )
    questions = compact(votes.question).names if len(votes.question.names) > 1 else []
    if len(questions) < 2:
        return
    layout = votes.layout
    is_column = layout.question in votes.table.titles
    as_items = remedy(flag("item", [*layout.item, layout.question if is_column else "question"]))
    as_one = "--format long ignores the column" if is_column else "ticks need --format counts"
    raise ValueError(
        f"{votes.name} answers {len(questions):,} questions: {listing(questions, 13)}; read them "
        f"with `--questions all`, or some, as in {remedy(flag('questions', [max(questions)]))}, or "
        f"make each an item of its own with {as_items}. If they are no questions, {as_one}"
    )


def by_question(
    responses: Responses, flags: Flags, classes: Classes, known: Collection[str]
) -> Iterator[Question]:
    """Each question that is asked for. `known` ones are a saved model's, and may be absent."""
    asked = flags.questions or ()
    answers_to: dict[str, list[str]] = {}  # each question, and the names that ask for it
    for group, own in _parted(responses):
        prefix = _box_prefix(group, own, flags, known)
        if prefix is None:
            answers_to[group] = [group]
            if not asked or group in asked:
                yield group, own, False
            continue
        boxes = [name.removeprefix(prefix) for name in known if name.startswith(prefix)]
        for box, answers in _boxes(_with_unticked(responses, own, group), flags, classes, boxes):
            names = answers_to[prefix + box] = [prefix + box, group, f"{group}/*"]
            if not asked or set(names) & set(asked):
                yield prefix + box, answers, True
        _check_limit(responses, len(answers_to))

    unknown = set(asked).difference(known, *answers_to.values())
    if unknown:
        raise ValueError(
            f"{responses.name} has no answers to the question {show(min(unknown))}; choose from "
            f"{listing(answers_to, 13)}, or pass `--questions all`"
        )


def _box_prefix(group: str, own: Responses, flags: Flags, known: Collection[str]) -> str | None:
    """What comes before the names of a group's check-boxes; None for an ordinary question."""
    asked = flags.questions or ()
    if any(name.startswith(f"{group}/") for name in (*asked, *known)):
        return f"{group}/"
    if own.layout.worker == (NOBODY,):
        return None
    if own.layout.counts:
        return ""
    is_open = group not in known and (not asked or group in asked)
    return f"{group}/" if is_open and _has_several(own, flags) else None


def _parted(responses: Responses) -> Iterator[tuple[str, Responses]]:
    """The responses to each question that somebody answered."""
    question = responses.question
    votes = responses.votes()
    names = compact(votes.question).names
    _check_limit(responses, len(names))
    if names == [""]:
        yield _column_name(responses), responses
        return
    if "" in names:
        first = int(votes.question.where(bool).argmin())
        skip = remedy(flag("skip", f"{responses.layout.question}="))
        raise ValueError(f"{votes.place(first)}: a vote has no question; skip it with {skip}")
    order = np.argsort(question.codes, kind="stable")
    ends = np.cumsum(np.bincount(question.codes, minlength=len(question.names)))
    rows_of = dict(zip(question.names, np.split(order, ends[:-1]), strict=True))
    column_of = {plain_name(title): index for index, title in enumerate(responses.table.titles)}
    for name in sorted(in_order(names), key=lambda name: column_of.get(name, -1)):
        yield name, responses.take(rows_of[name])


def _column_name(responses: Responses) -> str:
    """The name of a question that has none but its column's."""
    layout = responses.layout
    is_one_column = not set("*{") & set(layout.label[0]) and not layout.is_grid
    return plain_name(layout.label[0]) if is_one_column else "label"


def _check_limit(responses: Responses, n_questions: int) -> None:
    if n_questions > MAX_QUESTIONS:
        raise ValueError(
            f"{responses.name} has more than the limit of {MAX_QUESTIONS:,} questions and "
            "check-boxes, so they look like free text or ids; see --item and --label"
        )


def _has_several(responses: Responses, flags: Flags) -> bool:
    """Whether workers give an item several labels: in one list, or often in rows of their own."""
    if _has_empty_lists(responses):
        return True
    votes = responses.votes()
    pairs = votes.pairs()
    is_changed = varies(votes.label.codes, pairs)
    if not is_changed.any():
        return False
    if varies(votes.label.codes, votes.forms()).any():
        return True
    _, different = np.unique(groups(pairs, votes.label.codes), return_index=True)
    return not flags.keep_last and are_many(pairs[different])


def _has_empty_lists(responses: Responses) -> bool:
    if not responses.layout.may_tick_none:
        return False
    return not (responses.label.where(bool) | responses.void.where(bool)).all()


def _with_unticked(responses: Responses, own: Responses, group: str) -> Responses:
    """A group's responses, and an empty one where a tool wrote nothing as none was ticked."""
    if not responses.layout.marks or own is responses:
        return own
    is_own = responses.question.where(group.__eq__)
    pairs = responses.pairs()
    is_silent = ~np.isin(pairs, pairs[is_own])
    return replace(responses, label=filled_only(responses.label, is_own)).only(is_own | is_silent)


def _boxes(
    responses: Responses, flags: Flags, classes: Classes, known: Collection[str]
) -> Iterator[tuple[str, Responses]]:
    """For each check-box, a yes or a no from every worker who answered the group."""
    responses = responses.only(responses.worker.where(bool) & responses.item.where(bool))
    label = responses.label
    is_live = ~responses.void.where(bool)
    is_missing = label.where(lambda text: text and classes.code(text) == BLANK)
    uses = tally(label.take(is_live & ~is_missing & label.where(bool)))
    _check_limit(responses, len(uses))
    check_single_labels(responses, [text for text in uses if text not in known], known)
    as_known = {spelling(box): box for box in known}
    box_of = {
        text: as_known.get(spelling(text), box) for text, box in usual_spellings(uses).items()
    }

    form = responses.forms()
    are_plain = all(source.labels.places == [()] for source in responses.sources)
    if are_plain and not flags.split and not responses.layout.counts:  # a row for each tick
        form = groups(responses.pairs(), responses.void.codes)
    _, firsts, form = np.unique(form, return_index=True, return_inverse=True)
    forms = responses.take(firsts)
    is_unanswered = np.bincount(form, is_missing) > 0
    ticked = label.renamed(lambda text: box_of.get(text, ""))
    for box in in_order({*box_of.values(), *known}):
        is_tick = ticked.where(box.__eq__)
        codes = np.where(is_unanswered, 2, np.bincount(form, is_tick) > 0).astype(np.int32)
        yield box, replace(forms, label=Column(codes, [NO, YES, ""]))


def check_not_ticks(responses: Responses, classes: Classes) -> None:
    """A column of only `on` and gaps is a check-box, whose gaps would be lost as no answers."""
    keys = set(map(spelling, compact(responses.label).names))
    ticks = {"on", "x"} if classes.names else {"on", "x", "1", "true"}
    if "" in keys and keys - {""} <= ticks and responses.layout.question == HEADER:
        raise ValueError(
            f"{responses.name} holds only ticks and gaps; read the gaps as 'no' with "
            "`--format counts`, naming the check-boxes in --label"
        )
