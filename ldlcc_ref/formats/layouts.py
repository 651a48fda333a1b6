"""Where each part of a vote is. Titles and flags choose that, and no cell is looked at."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache

from ldlcc_ref.formats.classes import split_list
from ldlcc_ref.formats.paths import INDEX
from ldlcc_ref.formats.table import title_key
from ldlcc_ref.messages import flag

# Words that stand where a path can.
ROW, KEY, HEADER, NOBODY = ":row", ":key", ":header", ":none"
FILE, FOLDER, UPLOAD, ITERATION = ":file", ":folder", ":upload", ":iteration"
WORDS = (ROW, KEY, HEADER, NOBODY, FILE, FOLDER, UPLOAD, ITERATION)

ROLES = ("item", "worker", "label")
KNOWN_ANSWER = "known answer"


def _with_ids(*nouns: str) -> tuple[str, ...]:
    return tuple(noun + ending for noun in nouns for ending in ("", "id", "name"))


# Usual titles, without case or punctuation.
USUAL = {
    "item": (*_with_ids("item", "task", "example", "instance", "image"), "id", "uid"),
    "worker": _with_ids("worker", "annotator", "rater", "performer", "coder", "judge", "user"),
    "label": ("label", "answer", "vote", "choice", "rating", "response"),
}
CONTENTS = ("text", "sentence", "image", "audio", "video", "url", "left", "right")
_TIME = re.compile(".*(time|date|timestamp|created|updated|submitted|(ed|time)at)")


@dataclass(frozen=True)
class Skip:
    """Answers that are no vote: those whose value at `path` fits the pattern, in lower case."""

    path: str
    pattern: str
    reason: str = ""  # without one, the value is a status that speaks for itself


def _iso_time(text: str) -> float:
    return datetime.fromisoformat(text.removesuffix(" UTC")).timestamp()


@dataclass(frozen=True)
class Layout:
    """The paths of a vote's parts. Of paths joined by `|`, the first that is filled counts."""

    format: str = "long"
    item: tuple[str, ...] = ()  # several are joined by a slash
    worker: tuple[str, ...] = ()  # the same, unless each goes with a label
    label: tuple[str, ...] = ()
    question: str = ""
    count: str = ""  # how often the answer was given; with HEADER, the label's title is the class
    content: tuple[str, ...] = ()  # is the same wherever the item's id is
    times: tuple[str, ...] = ()  # the first that can order a worker's two answers does
    clock: Callable[[str], float] = _iso_time
    skips: tuple[Skip, ...] = ()
    blank: str = ""  # the label that is written for no answer
    numbered: bool = False  # a label is a position in --classes
    gold: str = ""  # the path of known answers
    may_tick_none: bool = False  # an empty answer was handed in on purpose

    # Patterns for titles, by which a tool is known.
    marks: tuple[str, ...] = ()  # each fits some title
    unless: str = ""  # fits none
    inputs: str = ""  # the task's data; if there is one such column, it is the item
    own: str = ""  # neither data nor answer, where the tool mixes those two
    refusal: str = ""

    @property
    def is_grid(self) -> bool:
        """Whether the labels' titles are workers or items."""
        return HEADER in self.item or HEADER in self.worker


_TRUE = "true|1"
_UNAPPROVED = "(?!approved|submitted|accepted).+"
_STUDIO = "{annotations,completions}"
_PRODIGY = Layout(
    "prodigy",
    item=("_input_hash",),
    worker=(f"_annotator_id|_session_id|{FILE}",),
    times=("_timestamp",),
    clock=float,
)
_ARGILLA = Layout("argilla", item=(f"id|external_id|{ROW}",), question=HEADER)
TOOLS = (
    Layout(
        "mturk",
        marks=("WorkerId", "HITId|AssignmentStatus", r"Answer\..+"),
        inputs=r"Input\..+",
        item=("HITId",),
        worker=("WorkerId",),
        label=("Answer.*",),
        times=("SubmitTime",),
        clock=lambda text: parsedate_to_datetime(text).timestamp(),
        skips=(Skip("AssignmentStatus", _UNAPPROVED), Skip("Reject", ".+", "status rejected")),
    ),
    Layout(
        "toloka",
        marks=("ASSIGNMENT:worker_id",),
        inputs="INPUT:.+",
        item=("ASSIGNMENT:task_id",),
        worker=("ASSIGNMENT:worker_id",),
        label=("OUTPUT:*",),
        times=("ASSIGNMENT:submitted", "ASSIGNMENT:started"),
        skips=(
            Skip("ASSIGNMENT:status", _UNAPPROVED),
            Skip("ASSIGNMENT:rejected", ".+", "status rejected"),
            Skip("ACCEPT:verdict", "-", "status rejected"),
        ),
        gold="GOLDEN:*",
    ),
    Layout(
        "appen",
        marks=("_unit_id", "_trusted_judgments"),
        refusal="Appen's aggregated report, without the judgments; download the full report",
    ),
    Layout(
        "appen",
        marks=("_unit_id", "_worker_id"),
        own="_.*|orig_.*|.*_gold(_.*)?",
        item=("_unit_id",),
        worker=("_worker_id",),
        times=("_created_at",),
        clock=lambda text: datetime.strptime(text, "%m/%d/%Y %H:%M:%S").timestamp(),
        skips=(Skip("_tainted", _TRUE, "tainted"),),
        gold="*_gold",
    ),
    Layout(
        "zooniverse",
        marks=("classification_id", "annotations", "subject_ids"),
        item=("subject_ids",),
        worker=("user_name",),
        label=("annotations.value",),
        question="annotations.task_label|annotations.task",
        times=("created_at",),
        skips=(Skip("gold_standard", _TRUE, KNOWN_ANSWER),),
        blank="unknown answer label",
    ),
    Layout(
        "labelstudio",
        marks=("annotation_id", "annotator", "id"),
        own="id|annotation_id|annotator|(cre|upd)ated_at|lead_time|agreement|history|reviews"
        "|was_cancelled",
        item=("id",),
        worker=("annotator",),
        times=("updated_at", "created_at"),
        skips=(Skip("was_cancelled", _TRUE, "cancelled"),),
    ),
    Layout(
        "labelstudio",
        marks=("data", "annotations|completions"),
        item=("id",),
        worker=(f"{_STUDIO}.completed_by.email|{_STUDIO}.completed_by",),
        label=(f"{_STUDIO}.result.value.{{choices,rating,number,taxonomy,selected}}",),
        question=f"{_STUDIO}.result.from_name",
        content=("data",),
        times=(f"{_STUDIO}.updated_at", f"{_STUDIO}.created_at"),
        skips=(
            Skip(f"{_STUDIO}.{{was_cancelled,skipped}}", _TRUE, "cancelled"),
            Skip(f"{_STUDIO}.last_action", "rejected|skipped"),
            Skip(f"{_STUDIO}.ground_truth", _TRUE, KNOWN_ANSWER),
        ),
    ),
    Layout(
        "prodigy",
        marks=("_input_hash", "versions"),
        refusal="Prodigy's review of other annotators; export the data set that was reviewed",
    ),
    replace(
        _PRODIGY,
        marks=("_input_hash", "accept|options"),
        label=("accept",),
        may_tick_none=True,
        skips=(Skip("answer", "ignore|reject"),),
    ),
    replace(
        _PRODIGY,
        marks=("_input_hash", "answer"),
        label=("answer",),
        question="label",
        skips=(Skip("answer", "ignore"), Skip("_view_id", ".+_manual", "spans or boxes")),
    ),
    Layout(
        "doccano",
        marks=("id", "label|cats", "Comments"),
        unless="(?i:worker|annotator|rater|coder|judge).*",
        item=("id",),
        worker=(FILE,),
        label=("{label,cats}",),
        content=("text",),
        skips=(Skip(FILE, "all", "shared annotations, without their annotator"),),
    ),
    replace(
        _ARGILLA,
        marks=("responses", "_server_id"),
        worker=("responses.*.user_id",),
        label=("responses.*.value",),
    ),
    replace(
        _ARGILLA,
        marks=(".+-suggestion",),
        worker=("*.user_id",),
        label=("*.value",),
        skips=(Skip("*.status", _UNAPPROVED),),
    ),
    replace(
        _ARGILLA,
        marks=(r".+\.responses\.users",),
        worker=("*.responses.users",),
        label=("*.responses",),
        skips=(Skip("*.responses.status", _UNAPPROVED),),
    ),
    Layout(
        "sagemaker",
        marks=("source|source-ref", ".+-metadata"),
        refusal="SageMaker's manifest, without the votes; give the folder worker-response",
    ),
    Layout(
        "sagemaker",
        marks=("datasetObjectId",),
        item=("datasetObjectId",),
        worker=("annotations.workerId",),
        label=("annotations.annotationData.content.*.{label,labels}",),
        question=HEADER,
    ),
    Layout(
        "sagemaker",
        marks=("answers",),
        unless="(?!answers$).+",
        item=(f"{ITERATION}|{FOLDER}",),
        worker=("answers.workerId",),
        label=("answers.answerContent.*.{label,labels}",),
        question=HEADER,
        times=("answers.submissionTime",),
    ),
    Layout(  # a survey from Qualtrics, whose header has two more rows
        "transposed",
        marks=("StartDate", "ResponseId"),
        item=(HEADER,),
        worker=("ResponseId",),
        skips=(Skip("ResponseId", "(?!r_).+", "header"),),
    ),
)
_WIDE = Layout("wide", worker=(HEADER,), label=("*",))
SHAPES = {
    shape.format: shape
    for shape in (
        Layout("long"),
        Layout("crowdkit"),
        _WIDE,
        replace(_WIDE, format="cleanlab", numbered=True),
        replace(_WIDE, format="matrix", item=(ROW,), numbered=True, blank="-1"),
        Layout("transposed", item=(HEADER,), label=("*",)),
        Layout("counts", label=("*",), count=HEADER),
        Layout("ceka", item=("1",), worker=("0",), label=("2",), numbered=True),
        Layout("peerannot", (KEY,), (HEADER,), ("*.*",), numbered=True),
        Layout("peerannot-by-worker", (HEADER,), (KEY,), ("*.*",), numbered=True),
    )
}
VOTE_FORMATS = tuple(dict.fromkeys([*SHAPES, *(tool.format for tool in TOOLS)]))
"""The names that `read_votes(format=...)` and `--format` take."""

_RATER = re.compile("(worker|annotator|rater|coder|judge)[0-9]+")


@dataclass(frozen=True)
class Flags:
    """What the user said about the reading. A list of paths is a row of CSV, as it is typed."""

    format: str = ""
    item: str = ""
    worker: str = ""
    label: str = ""
    split: str = ""
    skip: tuple[str, ...] = ()
    keep_last: bool = False
    skip_others: bool = False
    questions: tuple[str, ...] | None = None  # () stands for all
    has_positions: bool = False  # columns are named by number, from 1, as there is no header

    @property
    def confirms(self) -> bool:
        """Whether the user has settled what the other columns mean."""
        return self.format == "long" or bool(self.format and self.item)


@lru_cache(maxsize=8)
def choose_layout(titles: tuple[str, ...], flags: Flags, in_memory: bool) -> Layout:
    """The layout of a table with these titles. A role that they leave open has no path.

    >>> choose_layout(("task", "ada", "bea"), Flags(worker="ada,bea"), False).label
    ('ada', 'bea')
    """
    tool = _tool(titles, flags.format)
    given = {role: _paths(getattr(flags, role), titles, flags) for role in ROLES}
    shape = SHAPES.get(flags.format) or tool or _shape(titles, given, in_memory)
    layout = tool or replace(shape, **_plain_parts(titles))
    if tool and flags.format in ("wide", "transposed", "counts"):
        roles = {role: getattr(shape, role) or getattr(tool, role) for role in ("item", "worker")}
        layout = replace(tool, format=shape.format, count=shape.count, **roles)
    if layout.worker == (HEADER,) and layout.label == ("*",) and _are_columns(given["worker"]):
        given |= {"worker": (HEADER,), "label": given["worker"]}
    layout = replace(layout, **{role: paths for role, paths in given.items() if paths})

    layout = replace(layout, item=layout.item or _owner_by_title("item", titles, layout))
    layout = replace(layout, worker=layout.worker or _owner_by_title("worker", titles, layout))
    layout = replace(layout, label=layout.label or _label_by_title(titles, layout, flags))
    if layout.worker == (NOBODY,) and not layout.count:
        counts = _titled(_free(titles, layout), ("count", "n"))
        layout = replace(layout, count="".join(counts[:1]))
    content = tuple(_free(layout.content, layout))
    return _with_question(replace(layout, content=content), titles, flags)


def _paths(text: str, titles: Sequence[str], flags: Flags) -> tuple[str, ...]:
    if not text:
        return ()
    if text in titles and not flags.has_positions:
        return (text,)
    paths = split_list(text)
    if flags.has_positions:
        return tuple(str(int(path) - 1) if path.isdecimal() else path for path in paths)
    return tuple(paths)


def _titled(titles: Sequence[str], keys: Sequence[str]) -> tuple[str, ...]:
    return tuple(title for title in titles if title_key(title) in keys)


def _are_columns(paths: Sequence[str]) -> bool:
    return bool(paths) and paths[0] not in WORDS


def _tool(titles: Sequence[str], format: str) -> Layout | None:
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
        return replace(tool, content=_titled(titles, CONTENTS))
    if tool.inputs:
        inputs = tuple(title for title in titles if re.fullmatch(tool.inputs, title))
        is_named_by_inputs = len(inputs) == 1 or (inputs and tool.item[0] not in titles)
        return replace(tool, item=inputs if is_named_by_inputs else tool.item, content=inputs)
    return tool


def _shape(titles: Sequence[str], given: dict[str, tuple[str, ...]], in_memory: bool) -> Layout:
    """The shape of a table that no tool wrote, if --format is not given."""
    workers = given["worker"]
    if given["label"] or workers:
        names_raters = len(workers) > 1 or any("*" in path for path in workers)
        return _WIDE if names_raters and not given["label"] else SHAPES["long"]
    if in_memory and not any(_titled(titles, keys) for keys in USUAL.values()):
        return SHAPES["cleanlab"]
    ids = ("", *given["item"], *_titled(titles, USUAL["item"]))
    others = [title_key(title) for title in titles if title not in ids]
    return _WIDE if len(others) > 1 and all(map(_RATER.fullmatch, others)) else SHAPES["long"]


def _plain_parts(titles: Sequence[str]) -> dict[str, tuple[str, ...]]:
    times = [title for title in titles if _TIME.fullmatch(title_key(title))]
    times.sort(key=lambda title: "updated" not in title_key(title))
    return {"content": _titled(titles, CONTENTS), "times": tuple(times)}


def _free(titles: Sequence[str], layout: Layout) -> list[str]:
    taken = (*layout.item, *layout.worker, *layout.label)
    return [title for title in titles if title not in taken]


def _owner_by_title(role: str, titles: Sequence[str], layout: Layout) -> tuple[str, ...]:
    """The one column with a usual title for the item or the worker, or what stands in for it."""
    if found := _titled(_free(titles, layout), USUAL[role]):
        return found if len(found) == 1 else ()
    if role == "worker" and layout.count:
        return (NOBODY,)
    if (layout.is_grid or layout.count) and titles[0] in ("", "Unnamed: 0"):
        return (INDEX,)
    return (ROW,) if layout.is_grid else ()  # but beside counts, an id could pass for one


def _label_by_title(titles: Sequence[str], layout: Layout, flags: Flags) -> tuple[str, ...]:
    """The one column of labels. With --questions, those that it names, or else all that are left."""
    if layout.marks and not layout.own:
        return ()
    others = [
        title for title in _free(titles, layout) if title not in (*layout.content, *layout.times)
    ]
    others = [title for title in others if not re.fullmatch(layout.own, title)]
    found = tuple(others) if layout.own else _titled(others, USUAL["label"])
    if flags.questions is None or _titled(titles, ("question",)):
        return found if len(found) == 1 else ()
    names = {*flags.questions, *(name.rpartition("/")[0] for name in flags.questions)}
    return tuple(title for title in others if title in names) or found or tuple(others)


def _with_question(layout: Layout, titles: Sequence[str], flags: Flags) -> Layout:
    """Questions are named by a tool, by a column, or by a star that nothing else uses."""
    owners = (*layout.item, *layout.worker)
    first_star = KEY in owners or any("*" in path for path in owners)
    last_star = HEADER in (*owners, layout.count) or len(layout.worker) == len(layout.label) > 1
    n_stars = max((path.count("*") for path in layout.label), default=0)
    has_free_star = max(n_stars, len(layout.label) > 1) > first_star + last_star
    # Keys deep in JSON may only repeat the label, so it takes --questions to tell them apart.
    is_in_titles = any(_is_title_star(path, titles) for path in layout.label)
    is_asked = flags.questions is not None

    question = layout.question
    if has_free_star and (is_asked or is_in_titles or len(layout.label) > 1):
        question = KEY if last_star else HEADER
    elif not question and (is_asked or flags.format != "long"):
        question = "".join(_titled(titles, ("question",))[:1])
    if "question" in layout.item and "question" not in titles and question:
        item = tuple(question if path == "question" else path for path in layout.item)
        layout = replace(layout, item=item)
    is_taken = question in (*layout.item, *layout.worker, *layout.label, layout.count)
    return replace(layout, question="" if is_taken else question)


def _is_title_star(path: str, titles: Sequence[str]) -> bool:
    start = path.partition("*")[0]
    return "*" in path and any(title.startswith(start) for title in titles)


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
    words += [flag("split", flags.split)] if flags.split else []
    words += [flag("skip", rule) for rule in flags.skip]
    words += ["--keep-last"] if flags.keep_last else []
    return " ".join(words)
