"""Responses to several questions: parted by question, and a check-box as one of yes or no."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from ldlcc_ref.formats.classes import BLANK, NO, TICKS, YES, Classes, spelling, usual_spellings
from ldlcc_ref.formats.layouts import HEADER, KEY, NOBODY, Flags
from ldlcc_ref.formats.limits import MAX_QUESTIONS
from ldlcc_ref.formats.paths import compact
from ldlcc_ref.formats.refusals import check_single_labels, in_order, remedy
from ldlcc_ref.formats.responses import Responses, filled_only, groups, varies
from ldlcc_ref.formats.second_answers import are_many, question_name
from ldlcc_ref.formats.table import Column
from ldlcc_ref.messages import flag, listing, show

Question = tuple[str, Responses, bool]  # its name, its responses, and whether it is a check-box


def check_one_question(responses: Responses, votes: Responses) -> None:
    """Refuse votes on several questions, with their names."""
    if _has_empty_lists(responses):
        raise ValueError(
            f"{votes.name} has answers that choose nothing; read the options as check-boxes with "
            f"{remedy('--questions all')}, or skip those answers with "
            f"{remedy(flag('skip', votes.layout.label[0] + '='))}"
        )
    questions = compact(votes.question).names if len(votes.question.names) > 1 else []
    if len(questions) < 2:
        return
    layout = votes.layout
    is_column = layout.question in votes.table.titles
    item = [*layout.item, layout.question if is_column else "question"]
    ways = [
        f"read them all with {remedy('--questions all')}",
        f"or some, as in {remedy(flag('questions', [max(questions)]))}",
        f"or make each an item of its own with {remedy(flag('item', item))}",
    ]
    if is_column and not layout.marks and not varies(votes.question.codes, votes.pairs()).any():
        ways.append(f"or pass over that column with {remedy('--format long')}")
    if layout.question == HEADER and set(map(spelling, compact(votes.label).names)) <= set(TICKS):
        ways.append(f"or read them as ticks of one class with {remedy('--format counts')}")
    raise ValueError(
        f"{votes.name} answers {len(questions):,} questions: {listing(questions, 13)}; "
        + ", ".join(ways)
    )


def by_question(
    responses: Responses, flags: Flags, classes: Classes, known: Collection[str]
) -> Iterator[Question]:
    """Each question that is asked for. `known` ones are a saved model's, and may be absent."""
    asked = flags.questions or ()
    found: list[str] = []
    for group, own in _parted(responses):
        named = [name for name in (*asked, *known) if name.startswith(f"{group}/")]
        is_ticked = responses.layout.count == HEADER and responses.layout.worker != (NOBODY,)
        if asked and not (group in asked or named or is_ticked):
            found.append(group)
            continue
        if not (is_ticked or named or (group not in known and _has_several(own, flags))):
            found.append(group)
            yield group, own, False
            continue
        prefix = "" if is_ticked and not named else f"{group}/"
        boxes = [name.removeprefix(prefix) for name in known if name.startswith(prefix)]
        for box, answers in _boxes(_with_unticked(responses, own, group), flags, classes, boxes):
            found += [group, f"{group}/*", prefix + box]
            if not asked or {group, f"{group}/*", prefix + box} & set(asked):
                yield prefix + box, answers, True
        _check_limit(responses, len(set(found)))

    for name in asked:
        if name not in found and name not in known:
            choices = [name for name in dict.fromkeys(found) if not name.endswith("/*")]
            raise ValueError(
                f"{responses.name} has no answers to the question {show(name)}; choose from "
                f"{listing(choices, 13)}, or pass {remedy('--questions all')}"
            )


def _parted(responses: Responses) -> Iterator[tuple[str, Responses]]:
    """The responses to each question that somebody answered."""
    question = responses.question
    votes = responses.votes()
    names = compact(votes.question).names
    _check_limit(responses, len(names))
    if not responses.layout.question or names == [""]:
        yield question_name(responses), responses
        return
    if "" in names:
        first = int(votes.question.where(bool).argmin())
        skip = remedy(flag("skip", f"{responses.layout.question}="))
        raise ValueError(f"{votes.place(first)}: a vote has no question; skip it with {skip}")
    order = np.argsort(question.codes, kind="stable")
    ends = np.cumsum(np.bincount(question.codes, minlength=len(question.names)))
    rows_of = dict(zip(question.names, np.split(order, ends[:-1]), strict=True))
    are_titles = responses.layout.question in (HEADER, KEY) and not responses.table.mapping
    for name in names if are_titles else in_order(names):
        yield name, responses.take(rows_of[name])


def _check_limit(responses: Responses, n_questions: int) -> None:
    if n_questions > MAX_QUESTIONS:
        raise ValueError(
            f"{responses.name} has more than the limit of {MAX_QUESTIONS:,} questions and "
            "check-boxes, so they look like free text or ids; see --item and --label"
        )


def _has_several(responses: Responses, flags: Flags) -> bool:
    """Whether workers give an item several labels: in one list, or often in rows of their own."""
    if responses.layout.worker == (NOBODY,):
        return False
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
    """A group's responses, and empty ones for workers whose tool wrote nothing as none was ticked."""
    if not responses.layout.marks or own is responses:
        return own
    is_own = responses.question.where(group.__eq__)
    is_silent = ~np.isin(responses.pairs(), responses.pairs()[is_own]) & responses.worker.where(
        bool
    )
    return replace(responses, label=filled_only(responses.label, is_own)).only(is_own | is_silent)


def _boxes(
    responses: Responses, flags: Flags, classes: Classes, known: Collection[str]
) -> Iterator[tuple[str, Responses]]:
    """For each check-box, a yes or a no from every worker who answered the group."""
    responses = responses.only(responses.worker.where(bool) & responses.item.where(bool))
    label = responses.label
    is_live = ~responses.void.where(bool)
    is_missing = label.where(lambda text: text and classes.code(text) == BLANK)
    counts = np.bincount(label.codes[is_live & ~is_missing], minlength=len(label.names)).tolist()
    uses = {text: count for text, count in zip(label.names, counts, strict=True) if text and count}
    _check_limit(responses, len(uses))
    check_single_labels(responses, [text for text in uses if text not in known], known)
    as_known = {spelling(box): box for box in known}
    box_of = {
        text: as_known.get(spelling(text), box) for text, box in usual_spellings(uses).items()
    }

    form = responses.forms()
    is_in_lists = (
        flags.split
        or responses.layout.count
        or any(source.labels.places != [()] for source in responses.sources)
    )
    if not is_in_lists:  # a row for each tick
        form = groups(responses.pairs(), responses.void.codes)
    _, firsts, form = np.unique(form, return_index=True, return_inverse=True)
    forms = responses.take(firsts)
    is_unanswered = np.bincount(form, is_missing) > 0
    for box in in_order({*box_of.values(), *known}):
        is_tick = label.where(lambda text, box=box: box_of.get(text) == box)  # type: ignore[misc]
        codes = np.where(is_unanswered, 2, np.bincount(form, is_tick) > 0).astype(np.int32)
        yield box, replace(forms, label=Column(codes, [NO, YES, ""]))


def check_not_ticks(responses: Responses, classes: Classes) -> None:
    """A column of only `on` and gaps is a check-box, whose gaps would be lost as no answers."""
    keys = set(map(spelling, compact(responses.label).names))
    ticks = {"on", "x"} if classes.names else {"on", "x", "1", "true"}
    if "" in keys and keys - {""} <= ticks and responses.layout.question == HEADER:
        raise ValueError(
            f"{responses.name} holds only ticks and gaps; read the gaps as 'no' with "
            f"{remedy('--format counts')}, naming the check-boxes in --label"
        )
