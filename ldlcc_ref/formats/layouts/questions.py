"""Ballots that answer several questions, or tick check-boxes: refused, or parted by question."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from ldlcc_ref.errors import InputError, Message, Option
from ldlcc_ref.formats.classes import LISTED, multi_label, usual_spellings
from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.layouts.ballots import Ballots
from ldlcc_ref.formats.layouts.grouping import n_distinct, paired, varies_within
from ldlcc_ref.formats.layouts.layout import NOBODY, UNNAMED_QUESTION, Choices, Kind, separated
from ldlcc_ref.formats.layouts.nested import parsed
from ldlcc_ref.formats.layouts.second_answers import are_ticks, firmly
from ldlcc_ref.formats.messages import MAX_CLASSES, counted, listing, show
from ldlcc_ref.formats.spellings import NO, YES, label_key
from ldlcc_ref.formats.tables.nesting import cell_text
from ldlcc_ref.names import natural_order
from ldlcc_ref.paper.checks import Ints, Mask

MAX_QUESTIONS = 1_000
_SEPARATORS = "|;\n,#"
_ALL = Option("questions", "all")


def check_one_question(ballots: Ballots, choices: Choices) -> None:
    """Refuse, with the list of its questions, what `by_question` is for."""
    answered = ballots
    if any(ballots.void.names) or "" in ballots.label.names:
        answered = ballots.take(~ballots.void.where(bool) & ballots.label.where(bool))
    if len(ballots.question.names) > 1:
        questions = [name for name in answered.question.compact().names if name]
        if len(questions) > 1 and not _may_be_pooled(answered, choices):
            raise _several_questions(answered, questions)

    labels = answered.label.compact().names
    if len(labels) > 2 * MAX_CLASSES:
        return
    several = None if choices.skip_others else _several_in_one(labels, choices)
    if several is not None:
        _check_not_structured(answered, labels, choices)
        cause = (
            f"{answered.place(answered.label.first_row(several))}: {show(several)} is multi-label"
        )
        other = Message("list it in ", Option("classes"), " if it is one class")
        lists = [value for value in map(parsed, labels) if isinstance(value, list)]
        if any(len(set(map(cell_text, value))) < len(value) for value in lists):
            other = Message("pass ", Option("worker", NOBODY), " if such lists hold votes")
    elif Kind.TICKS in ballots.kinds.values():
        cause = f"{ballots.name} lets a worker tick any number of labels"
        column = next(iter(ballots.layouts[0].label_names.values()), None)
        other = Message("if each has to choose one, pass ", Option("label", column))
    else:
        return
    boxes = sorted({box for ticked in _ticks(labels, ()).values() for box in ticked})
    raise InputError(
        f"{cause}; read the check-boxes {listing(boxes, 8)} with ", _ALL, ", or ", other
    )


def _may_be_pooled(answered: Ballots, choices: Choices) -> bool:
    """Whether the questions are one after all, because the user or the rows say so."""
    if choices.is_firm:
        return _can_be_one(answered)
    if not all(layout.may_pool for layout in answered.layouts):
        return False
    if varies_within(answered.question, answered.item):
        return False
    # Each item has one question, which may be its text. Then all have the same classes.
    question, label = answered.question.compact(), answered.label.renamed(label_key)
    if choices.batch or len(question.names) > 50:
        return True
    labels = [set(label.codes[question.codes == code]) for code in range(len(question.names))]
    varied = [some for some in labels if len(some) > 1]
    return not any(some.isdisjoint(other) for some in varied for other in varied)


def _can_be_one(answered: Ballots) -> bool:
    """Whether the questions share their column of answers, and pooling them would lose none."""
    if any(len(layout.label_names) > 1 for layout in answered.layouts):
        return False
    pairs = answered.pairs()
    return n_distinct(pairs) == n_distinct(paired(pairs, answered.question))


def _several_questions(ballots: Ballots, questions: list[str]) -> InputError:
    layout = ballots.layouts[0]
    column = layout.question_name
    where = "" if column is None else f" in the column {show(column)}"
    picks = [Option("label", layout.label_names[q]) for q in questions if q in layout.label_names]
    advice = [Message("read them all with ", _ALL)]
    if len(picks) > 1:
        advice.append(Message("pick one, as in ", separated(" or ", picks[:3])))
    elif "," not in questions[0]:
        advice.append(Message("pick one, as in ", Option("questions", [questions[0]])))
    apart = Option("item", f"{layout.item_name},{column or 'question'}")
    advice.append(Message("make each an item of its own with ", apart))
    if layout.question_is_guess or _can_be_one(ballots):
        advice.append(Message("if they are one question, pass ", firmly(ballots)))
    cause = f"answers {len(questions):,} questions{where}: {listing(questions, 13)}"
    return InputError(f"{ballots.name} {cause}; ", separated("; or ", advice))


def _several_in_one(labels: Collection[str], choices: Choices) -> str | None:
    answers = [label for label in labels if choices.classes.code(label) != LISTED]
    return multi_label(answers, choices.classes.names)


def _check_not_structured(ballots: Ballots, labels: Collection[str], choices: Choices) -> None:
    for label in labels:
        value = parsed(label)
        entries = value if isinstance(value, list) else [value]
        is_cut = isinstance(value, str) and re.match(r"""[\[{]\s*["'\[{]""", value)
        is_nested = any(isinstance(entry, dict | list) for entry in entries)
        if (is_cut or is_nested) and choices.classes.code(label) != LISTED:
            raise InputError(
                f"{ballots.place(ballots.label.first_row(label))}: {show(label)} is a structured "
                "answer, such as spans or boxes, and a vote must be one class; pick another with ",
                Option("label"),
                ", which may be a dotted path into the cell",
            )


def _ticks(labels: Collection[str], known: Collection[str]) -> dict[str, list[str]]:
    """The boxes that each label ticks, if it is a list or joins them with a separator."""
    singles = set(map(label_key, [*labels, *known]))

    def n_joined(separator: str) -> int:
        joined = [label.split(separator) for label in labels if separator in label]
        return sum(all(parts) and not singles.isdisjoint(map(label_key, parts)) for parts in joined)

    separator = max(_SEPARATORS, key=n_joined)
    is_joined = n_joined(separator) > 0
    ticks = {}
    for label in labels:
        value = parsed(label)
        if isinstance(value, list):
            parts = list(map(cell_text, value))
        elif is_joined and label not in known:
            parts = label.split(separator)
        else:
            parts = [label]
        ticks[label] = [part.strip() for part in parts if part.strip()]
    return ticks


def by_question(ballots: Ballots, choices: Choices, notes: list[str]) -> dict[str, Ballots]:
    """The ballots of each question that is asked for. A check-box is a question of yes or no."""
    asked = choices.questions or ()
    found: dict[str, Ballots] = {}
    groups = {}
    for question, part in _parted(ballots, choices, notes):
        if asked and not choices.asks_for(question):
            groups[question] = ""
        elif _has_boxes(question, part, choices):
            boxes = _boxes(question, part, choices, notes)
            groups |= dict.fromkeys(boxes, question)
            found |= boxes
        elif (part.are_live() & part.label.where(bool)).any():
            groups[question] = question.rpartition("/")[0]
            found[question] = part
        _check_limit(ballots.name, len(found))

    if asked:
        chosen = [name for each in asked for name in _meant(ballots, each, groups, choices)]
        found = {name: found[name] for name in chosen if name in found}
    if not found:
        cause = f"has no votes on {listing(asked) if asked else 'any question'}"
        raise InputError(f"{ballots.name} {cause}; check the export and the columns")
    return {
        name: replace(part, name=f"{ballots.name}, question {show(name)}")
        for name, part in found.items()
    }


def _parted(ballots: Ballots, choices: Choices, notes: list[str]) -> Iterator[tuple[str, Ballots]]:
    """Each question's ballots, with only the items and the workers that it was put to."""
    question = ballots.question.compact()
    _check_limit(ballots.name, len(question.names))
    if list(question.names) == [""]:
        question = question.replaced({"": UNNAMED_QUESTION})
    order = np.argsort(question.codes, kind="stable")
    parts = np.split(order, np.cumsum(question.counts())[:-1])
    rows_of = dict(zip(question.names, parts, strict=False))
    unasked = ballots.take(rows_of.pop("", order[:0]))
    n_lost = int(unasked.label.where(bool).sum())
    if n_lost:
        notes.append(f"{ballots.name}: {counted(n_lost, 'answer')} without a question left out")

    names = list(rows_of)
    if len(ballots.layouts[0].label_names) < 2:  # the order of the rows must not matter
        names = [names[position] for position in natural_order(names)]
    for name in names:
        part = ballots.take(rows_of[name])
        columns = {role: getattr(part, role).compact() for role in ("item", "worker", "label")}
        yield name, replace(part, **columns)


def _check_limit(name: str, n_questions: int) -> None:
    if n_questions > MAX_QUESTIONS:
        raise InputError(
            f"{name} has more than the limit of {MAX_QUESTIONS:,} questions and check-boxes, so "
            "they look like free text or ids; see ",
            Option("item"),
            " and ",
            Option("label"),
        )


def _meant(ballots: Ballots, name: str, groups: dict[str, str], choices: Choices) -> list[str]:
    """The questions that a name stands for: itself, or the check-boxes of its group."""
    found = [question for question, group in groups.items() if name in (question, group)]
    if not found and not choices.batch:
        raise InputError(
            f"{ballots.name} has no answers to the question {show(name)}; choose from "
            f"{listing(list(groups), 13)}, or pass ",
            _ALL,
        )
    return found


def _named_boxes(group: str, choices: Choices) -> list[str]:
    start = f"{group}/"
    return [name.removeprefix(start) for name in choices.questions or () if name.startswith(start)]


def _has_boxes(question: str, ballots: Ballots, choices: Choices) -> bool:
    if ballots.kinds.get(question) == Kind.BOX:
        return False
    if _named_boxes(question, choices):
        return True
    if choices.batch and choices.questions:
        return False
    answered = ballots.take(ballots.are_live() & ballots.label.where(bool))
    if ballots.kinds.get(question) == Kind.TICKS:
        return True
    if not choices.skip_others and _several_in_one(answered.label.compact().names, choices):
        return True
    return are_ticks(answered, choices)


def _boxes(group: str, ballots: Ballots, choices: Choices, notes: list[str]) -> dict[str, Ballots]:
    """For each check-box of a group, a yes or a no from every worker who answered the group."""
    is_live = ballots.are_live()
    is_missing = ballots.label.where(lambda label: choices.classes.code(label) == LISTED)
    labels = ballots.label.take(is_live & ~is_missing).compact()
    _check_not_structured(ballots, labels.names, choices)
    named = _named_boxes(group, choices)
    ticks = _ticks(labels.names, named)
    box_of = _box_names(labels, ticks, named)
    boxes = list({*box_of.values(), *(named if choices.batch else ())})
    _check_limit(ballots.name, len(boxes))
    n_empty = int(labels.where(lambda label: not ticks[label]).sum())
    if n_empty:
        empty = counted(n_empty, "empty answer")
        notes.append(f"{ballots.name}: {empty} to {show(group)} read as no on every check-box")

    answer: Ints = np.arange(len(ballots))
    is_in_cells = ballots.kinds.get(group) == Kind.TICKS or any(len(t) > 1 for t in ticks.values())
    if not is_in_cells:
        answer = _first_of_each_pair(ballots, is_live & ~is_missing)
    is_further = answer != np.arange(len(ballots))
    further = Column(is_further.astype(np.int32), ["", "further tick of one answer"])
    answers = replace(ballots, void=ballots.void.combined(further, max))

    found = {}
    for position in natural_order(boxes):
        box = boxes[position]
        ticking = {label for label in ticks if box in map(box_of.get, ticks[label])}
        is_ticked = np.bincount(answer, ballots.label.where(ticking.__contains__), len(ballots)) > 0
        codes = np.where(is_missing, 2, is_ticked).astype(np.int32)
        name = f"{group}/{box}"
        found[name] = replace(answers, label=Column(codes, [NO, YES, ""]), kinds={name: Kind.BOX})
    return found


def _box_names(labels: Column, ticks: dict[str, list[str]], named: list[str]) -> dict[str, str]:
    """For each spelling of a tick, its box: as the user named it, or its commonest spelling."""
    uses = Counter[str]()
    for label, count in zip(labels.names, labels.counts().tolist(), strict=True):
        for tick in ticks[label]:
            uses[tick] += count
    if not uses:
        return {}
    usual = usual_spellings(Column(np.repeat(np.arange(len(uses)), [*uses.values()]), list(uses)))
    preferred = {label_key(name): name for name in named}
    return {tick: preferred.get(label_key(tick), usual[tick]) for tick in uses}


def _first_of_each_pair(ballots: Ballots, counts: Mask) -> Ints:
    """For a ballot that `counts`, the first by its worker on its item; for another, itself."""
    own = -1 - np.arange(len(ballots))
    return Column(np.where(counts, ballots.pairs(), own), []).first_rows()
