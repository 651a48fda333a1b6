"""Titles and flags choose a layout. No cell is looked at."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from ldlcc_ref.formats.classes import spelling, split_list
from ldlcc_ref.formats.layouts import (
    CONTENTS,
    ROLES,
    SHAPES,
    TOOLS,
    USUAL,
    WORDS,
    Layout,
    Skip,
    Word,
)
from ldlcc_ref.formats.paths import INDEX
from ldlcc_ref.formats.table import title_key
from ldlcc_ref.messages import flag

Names = tuple[str, ...]  # of columns, paths or questions
_TIME = re.compile(".*(time|date|timestamp|created|updated|submitted|(ed|time)at)")
_RATER = re.compile("(worker|annotator|rater|coder|judge)[0-9]+")


@dataclass(frozen=True)
class Flags:
    """What the user said about the reading. A list of paths is a row of CSV, as it is typed."""

    format: str = ""
    item: str = ""
    worker: str = ""
    label: str = ""
    split: str = ""
    skip: Names = ()
    keep_last: bool = False
    skip_others: bool = False
    questions: Names | None = None  # () stands for all


@lru_cache(maxsize=8)
def choose_layout(titles: Names, flags: Flags, in_memory: bool) -> Layout:
    """The layout of a table with these titles. A role that they leave open has no path.

    >>> choose_layout(("task", "ada", "bea"), Flags(worker="ada,bea"), False).label
    ('ada', 'bea')
    """
    layout = _tool(titles, flags.format) or _shape(titles, flags, in_memory)
    if layout.is_tool and flags.format in ("wide", "transposed", "counts"):
        shape = SHAPES[flags.format]
        layout = replace(layout, format=shape.format, counts=shape.counts)
        layout = _with_paths(layout, item=shape.item, worker=shape.worker)

    item, worker, label = (_paths(getattr(flags, role), titles) for role in ROLES)
    if layout.worker == (Word.HEADER,) and not label and flags.worker not in WORDS:
        worker, label = (), worker  # the workers' columns hold the labels
    layout = _with_paths(layout, item=item, worker=worker, label=label)
    layout = replace(layout, item=layout.item or _usual_ids("item", titles, layout))
    layout = replace(layout, worker=layout.worker or _usual_ids("worker", titles, layout))
    layout = replace(layout, label=layout.label or _usual_labels(titles, layout, flags))
    return replace(
        layout,
        question=_question(titles, layout, flags),
        split=flags.split,
        content=_free(layout.content, layout),
        skips=(*layout.skips, *map(_skip, flags.skip)),
    )


def _with_paths(layout: Layout, **roles: Any) -> Layout:
    return replace(layout, **{role: paths for role, paths in roles.items() if paths})


def _paths(text: str, titles: Names) -> Names:
    if not text:
        return ()
    return (text,) if text in titles else tuple(split_list(text))


def _skip(rule: str) -> Skip:
    path, _, value = rule.partition("=")
    return Skip(path, re.escape(spelling(value)), rule)


def _titled(titles: Names, keys: Names) -> Names:
    return tuple(title for title in titles if title_key(title) in keys)


def _free(titles: Names, layout: Layout) -> Names:
    """The titles that have no role yet."""
    taken = {*layout.item, *layout.worker, *layout.label}
    return tuple(title for title in titles if title not in taken)


def fitting(titles: Names, pattern: str) -> Names:
    """The titles that fit a pattern of a tool's."""
    return tuple(filter(re.compile(pattern).fullmatch, titles)) if pattern else ()


def _tool(titles: Names, format: str) -> Layout | None:
    """The tool that is known by these titles, or else the one that is named."""
    named = [tool for tool in TOOLS if tool.format == format]
    known = [
        tool
        for tool in named or TOOLS
        if all(fitting(titles, mark) for mark in tool.known_by) and not fitting(titles, tool.unless)
    ]
    if not known and not named:
        return None
    tool = known[0] if known else named[-1]
    inputs = fitting(titles, tool.inputs)
    if len(inputs) == 1 or (inputs and tool.item[0] not in titles):
        return replace(tool, item=inputs, content=inputs)
    return replace(tool, content=inputs or tool.content)


def _shape(titles: Names, flags: Flags, in_memory: bool) -> Layout:
    """The layout of a table that no tool wrote."""
    shape = SHAPES[flags.format or _unnamed_shape(titles, flags, in_memory)]
    if shape.label == ("*.*",):  # its titles are ids
        return shape
    times = [title for title in titles if _TIME.fullmatch(title_key(title))]
    times.sort(key=lambda title: "updated" not in title_key(title))
    return replace(shape, content=_titled(titles, CONTENTS), times=tuple(times))


def _unnamed_shape(titles: Names, flags: Flags, in_memory: bool) -> str:
    if flags.label:
        return "long"
    if flags.worker:
        are_several = len(_paths(flags.worker, titles)) > 1 or "*" in flags.worker
        return "wide" if are_several else "long"
    if in_memory and not any(_titled(titles, keys) for keys in USUAL.values()):
        return "cleanlab"
    ids = ("", *_paths(flags.item, titles), *_titled(titles, USUAL["item"]))
    others = [title_key(title) for title in titles if title not in ids]
    return "wide" if len(others) > 1 and all(map(_RATER.fullmatch, others)) else "long"


def _usual_ids(role: str, titles: Names, layout: Layout) -> Names:
    """The one column with a usual title for the item or the worker, or what stands in for it."""
    found = _titled(_free(titles, layout), USUAL[role])
    if found:
        return found if len(found) == 1 else ()
    if role == "worker" and layout.counts:
        return (Word.NOBODY,)
    if (layout.is_grid or layout.counts) and titles[0] in ("", "Unnamed: 0"):
        return (INDEX,)
    return (Word.ROW,) if layout.is_grid else ()  # but beside counts, an id could pass for one


def _usual_labels(titles: Names, layout: Layout, flags: Flags) -> Names:
    """The one column of labels. With --questions, those that it names, or else all others."""
    free = _free(titles, layout)
    no_answers = {*_titled(free, CONTENTS), *layout.times, *fitting(free, layout.own_titles)}
    others = tuple(title for title in free if title not in no_answers)
    usual = others if layout.is_tool else _titled(others, USUAL["label"])
    if flags.questions is None or _titled(titles, ("question",)):
        return usual if len(usual) == 1 else ()
    groups = [name.rpartition("/")[0] or name for name in flags.questions]
    asked = tuple(title for title in free if title in flags.questions or title in groups)
    return asked or usual or others


def _question(titles: Names, layout: Layout, flags: Flags) -> str:
    """The path of the questions: a tool's, a star that nothing else uses, or a column."""
    question = _free_star(titles, layout, flags) or layout.question
    ignores_column = flags.format == "long" and flags.questions is None
    if not question and not ignores_column:
        question = next(iter(_titled(titles, ("question",))), "")
    return "" if question in (*layout.item, *layout.worker, *layout.label) else question


def _free_star(titles: Names, layout: Layout, flags: Flags) -> str:
    """The word for a star of the label that no other role uses. Several labels are as one star."""
    ids = (*layout.item, *layout.worker)
    first_is_used = Word.KEY in ids or "*" in "".join(ids)
    last_is_used = Word.HEADER in ids or layout.counts or layout.has_slots
    before_star, *after_stars = "".join(layout.label).split("*")
    n_stars = 1 if len(layout.label) > 1 else len(after_stars)
    if n_stars <= first_is_used + last_is_used:
        return ""
    is_in_titles = len(layout.label) > 1 or any(title.startswith(before_star) for title in titles)
    if not is_in_titles and flags.questions is None:  # keys deep in JSON may only repeat the label
        return ""
    return Word.KEY if last_is_used else Word.HEADER


@lru_cache(maxsize=8)
def as_flags(layout: Layout, flags: Flags) -> str:
    """The reading, as it could be typed. Paths that the format fixes are left out."""
    fixed = [row for row in (*SHAPES.values(), *TOOLS) if row.format == layout.format]
    words = [] if layout.format == "long" else [flag("format", layout.format)]
    for role in ROLES:
        paths = getattr(layout, role)
        if all(paths != getattr(row, role) for row in fixed):
            words.append(flag(role, paths))
    if flags.split:
        words.append(flag("split", flags.split))
    words += [flag("skip", rule) for rule in flags.skip]
    if flags.keep_last:
        words.append("--keep-last")
    return " ".join(words)
