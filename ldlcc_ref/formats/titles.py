"""Titles and flags choose a layout. No cell is looked at."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from ldlcc_ref.formats.classes import split_list
from ldlcc_ref.formats.layouts import (
    CONTENTS,
    HEADER,
    KEY,
    NOBODY,
    ROLES,
    ROW,
    SHAPES,
    TOOLS,
    USUAL,
    WORDS,
    Layout,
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
    has_positions: bool = False  # columns are named by number, from 1, as there is no header

    @property
    def confirms(self) -> bool:
        """Whether the user has settled what the other columns mean."""
        return self.format == "long" or bool(self.format and self.item)


@lru_cache(maxsize=8)
def choose_layout(titles: Names, flags: Flags, in_memory: bool) -> Layout:
    """The layout of a table with these titles. A role that they leave open has no path.

    >>> choose_layout(("task", "ada", "bea"), Flags(worker="ada,bea"), False).label
    ('ada', 'bea')
    """
    item, worker, label = (_paths(getattr(flags, role), titles, flags) for role in ROLES)
    layout = _tool(titles, flags.format)
    if layout is None:
        shape = flags.format or _shape(titles, item, worker, label, in_memory)
        layout = replace(SHAPES[shape], content=_titled(titles, CONTENTS), times=_times(titles))
    elif flags.format == "counts":
        layout = replace(layout, format="counts", counts=True)
    elif flags.format in ("wide", "transposed"):
        layout = _with_roles(layout, SHAPES[flags.format].item, SHAPES[flags.format].worker, ())
    if layout.worker == (HEADER,) and worker and worker[0] not in WORDS and not label:
        worker, label = (), worker  # the workers' columns hold the labels
    layout = _with_roles(layout, item, worker, label)
    return _with_question(_completed(layout, titles, flags), titles, flags)


def _with_roles(layout: Layout, item: Names, worker: Names, label: Names) -> Layout:
    return replace(
        layout,
        item=item or layout.item,
        worker=worker or layout.worker,
        label=label or layout.label,
    )


def _completed(layout: Layout, titles: Names, flags: Flags) -> Layout:
    """The layout, with usual titles in the roles that are still open."""
    if not layout.item:
        layout = replace(layout, item=_owner_by_title("item", titles, layout))
    if not layout.worker:
        layout = replace(layout, worker=_owner_by_title("worker", titles, layout))
    if not layout.label:
        layout = replace(layout, label=_label_by_title(titles, layout, flags))
    has_tally = _titled(_free(titles, layout), ("count", "n"))
    if has_tally and layout.worker == (NOBODY,) and not layout.counts:
        refusal = f"a tally in {has_tally[0]!r}; give each class a column, and pass --format counts"
        layout = replace(layout, refusal=refusal)
    return replace(layout, content=_free(layout.content, layout))


def _paths(text: str, titles: Names, flags: Flags) -> Names:
    if not text:
        return ()
    if text in titles and not flags.has_positions:
        return (text,)
    paths = split_list(text)
    if flags.has_positions:
        return tuple(str(int(path) - 1) if path.isdecimal() else path for path in paths)
    return tuple(paths)


def _titled(titles: Names, keys: Names) -> Names:
    return tuple(title for title in titles if title_key(title) in keys)


def _tool(titles: Names, format: str) -> Layout | None:
    """The tool whose marks the titles have, or else the one that is named."""
    lines = "\n".join(titles)

    def has(pattern: str) -> bool:
        return bool(pattern and re.search(f"^(?:{pattern})$", lines, re.MULTILINE))

    is_named = bool(format) and format not in SHAPES
    tools = [tool for tool in TOOLS if tool.format == format or not is_named]
    marked = [tool for tool in tools if all(map(has, tool.marks)) and not has(tool.unless)]
    if not marked and not is_named:
        return None
    tool = marked[0] if marked else tools[-1]
    if tool.own:
        return replace(tool, content=tool.content or _titled(titles, CONTENTS))
    if tool.inputs:
        inputs = tuple(title for title in titles if re.fullmatch(tool.inputs, title))
        is_named_by_inputs = len(inputs) == 1 or (inputs and tool.item[0] not in titles)
        return replace(tool, item=inputs if is_named_by_inputs else tool.item, content=inputs)
    return tool


def _shape(titles: Names, item: Names, worker: Names, label: Names, in_memory: bool) -> str:
    """The format of a table that no tool wrote, if none is given."""
    if label:
        return "long"
    if worker:
        return "wide" if len(worker) > 1 or "*" in worker[0] else "long"
    if in_memory and not any(_titled(titles, keys) for keys in USUAL.values()):
        return "cleanlab"
    ids = ("", *item, *_titled(titles, USUAL["item"]))
    others = [title_key(title) for title in titles if title not in ids]
    return "wide" if len(others) > 1 and all(map(_RATER.fullmatch, others)) else "long"


def _times(titles: Names) -> Names:
    times = [title for title in titles if _TIME.fullmatch(title_key(title))]
    return tuple(sorted(times, key=lambda title: "updated" not in title_key(title)))


def _free(titles: Names, layout: Layout) -> Names:
    taken = {*layout.item, *layout.worker, *layout.label}
    return tuple(title for title in titles if title not in taken)


def _owner_by_title(role: str, titles: Names, layout: Layout) -> Names:
    """The one column with a usual title for the item or the worker, or what stands in for it."""
    if found := _titled(_free(titles, layout), USUAL[role]):
        return found if len(found) == 1 else ()
    if role == "worker" and layout.counts:
        return (NOBODY,)
    if (layout.is_grid or layout.counts) and titles[0] in ("", "Unnamed: 0"):
        return (INDEX,)
    return (ROW,) if layout.is_grid else ()  # but beside counts, an id could pass for one


def _label_by_title(titles: Names, layout: Layout, flags: Flags) -> Names:
    """The one column of labels. With --questions, those that it names, or else all others."""
    if layout.marks and not layout.own:
        return ()
    free = _free(titles, layout)
    no_answers = {*_titled(free, CONTENTS), *layout.times}
    no_answers.update(title for title in free if re.fullmatch(layout.own, title))
    others = tuple(title for title in free if title not in no_answers)
    found = others if layout.own else _titled(others, USUAL["label"])
    if flags.questions is None or _titled(titles, ("question",)):
        return found if len(found) == 1 else ()
    names = {*flags.questions, *(name.rpartition("/")[0] for name in flags.questions)} - {""}
    return tuple(filter(names.__contains__, free)) or found or others


def _with_question(layout: Layout, titles: Names, flags: Flags) -> Layout:
    """Questions are named by a tool, by a column, or by a star that nothing else uses."""
    is_asked = flags.questions is not None
    question = _free_star(layout, titles, is_asked) or layout.question
    if not question and (is_asked or flags.format != "long"):
        question = "".join(_titled(titles, ("question",))[:1])
    if question and "question" not in titles:  # the word stands for whatever names the questions
        item = tuple(question if path == "question" else path for path in layout.item)
        layout = replace(layout, item=item)
    is_taken = question in (*layout.item, *layout.worker, *layout.label)
    return replace(layout, question="" if is_taken else question)


def _free_star(layout: Layout, titles: Names, is_asked: bool) -> str:
    """The word for a star of the label that no other role uses. Several labels are as one star."""
    owners = (*layout.item, *layout.worker)
    are_several = len(layout.label) > 1
    are_paired = are_several and len(layout.worker) == len(layout.label)
    first_is_used = KEY in owners or "*" in "".join(owners)
    last_is_used = HEADER in owners or layout.counts or are_paired
    start, *stars = "".join(layout.label[:1]).split("*")
    if max(len(stars), are_several) <= first_is_used + last_is_used:
        return ""
    # Keys deep in JSON may only repeat the label, so it takes --questions to tell them apart.
    if is_asked or are_several or any(title.startswith(start) for title in titles):
        return KEY if last_is_used else HEADER
    return ""


@lru_cache(maxsize=8)
def as_flags(layout: Layout, flags: Flags) -> str:
    """The reading, as it could be typed. Paths that the format fixes are left out."""
    fixed = [row for row in (*SHAPES.values(), *TOOLS) if row.format == layout.format]
    words = [] if layout.format == "long" else [flag("format", layout.format)]
    for role in ROLES:
        paths = getattr(layout, role)
        if flags.has_positions and getattr(flags, role):
            words.append(flag(role, getattr(flags, role)))
        elif all(paths != getattr(row, role) for row in fixed):
            words.append(flag(role, paths))
    if flags.split:
        words.append(flag("split", flags.split))
    words += [flag("skip", rule) for rule in flags.skip]
    if flags.keep_last:
        words.append("--keep-last")
    return " ".join(words)
