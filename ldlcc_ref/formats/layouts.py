"""Where each part of a vote is: a row for each tool, and for each shape of table."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from email.utils import parsedate_to_datetime


class Word:
    """Words that stand where a path can."""

    KEY, HEADER = ":key", ":header"  # what the label's first and last star matched
    ROW, FILE, FOLDER, NOBODY = ":row", ":file", ":folder", ":none"
    UPLOAD = ":upload"  # the task's text or file, without Label Studio's prefix


WORDS = (Word.KEY, Word.HEADER, Word.ROW, Word.FILE, Word.FOLDER, Word.NOBODY, Word.UPLOAD)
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


@dataclass(frozen=True)
class Skip:
    """Answers that are no vote: those whose value at `path` fits the pattern, in lower case."""

    path: str
    pattern: str
    reason: str = ""  # without one, the value is a status that speaks for itself


def _iso_seconds(time: str) -> float:
    return datetime.fromisoformat(time.removesuffix(" UTC")).timestamp()


@dataclass(frozen=True)
class Layout:
    """The paths of a vote's parts. Of paths joined by `|`, the first that is filled counts."""

    format: str = "long"
    item: tuple[str, ...] = ()  # several are joined by a slash
    worker: tuple[str, ...] = ()  # the same, unless each goes with a label
    label: tuple[str, ...] = ()
    question: str = ""
    split: str = ""  # the mark between several values in one text
    counts: bool = False  # the label's title is the class, and its cell counts or ticks it
    content: tuple[str, ...] = ()  # is the same wherever the item's id is
    times: tuple[str, ...] = ()  # the first that can order a worker's two answers does
    seconds: Callable[[str], float] = _iso_seconds  # reads one of those times
    skips: tuple[Skip, ...] = ()
    blank: str = ""  # the label that is written for no answer
    numbered: bool = False  # a label is a position in --classes
    gold: str = ""  # the path of known answers
    may_tick_none: bool = False  # an empty answer was handed in on purpose

    # Patterns for titles, by which a tool is known.
    known_by: tuple[str, ...] = ()  # each fits some title
    unless: str = ""  # fits none
    inputs: str = ""  # the task's data; if there is one such column, it is the item
    own_titles: str = ""  # neither data nor answer, where the tool mixes those two

    @property
    def is_grid(self) -> bool:
        """Whether the labels' titles are workers or items."""
        return Word.HEADER in self.item or Word.HEADER in self.worker

    @property
    def is_tool(self) -> bool:
        return bool(self.known_by)

    @property
    def has_slots(self) -> bool:
        """Whether several paths of workers go with as many of labels, in order."""
        return len(self.worker) == len(self.label) > 1

    @property
    def other_paths(self) -> set[str]:
        """The paths of the ids, the question and the skips."""
        paths = [*self.item, *self.worker, self.question, *(skip.path for skip in self.skips)]
        return {*paths, *"|".join(paths).split("|")} - {"", *WORDS}


_TRUE = "true|1"
_UNAPPROVED = "(?!approved|submitted|accepted).+"
_STUDIO = "{annotations,completions}"
_REVIEW = Skip(
    "_view_id|view_id", "review", "a review of other annotators, whose data set has the votes"
)
_PRODIGY = Layout(
    "prodigy",
    item=("_input_hash",),
    worker=(f"_annotator_id|_session_id|{Word.FILE}",),
    times=("_timestamp",),
    seconds=float,
)
_ARGILLA = Layout("argilla", item=(f"id|external_id|{Word.ROW}",), question=Word.HEADER)
TOOLS = (
    Layout(
        "mturk",
        known_by=("WorkerId", "HITId|AssignmentStatus", r"Answer\..+"),
        inputs=r"Input\..+",
        item=("HITId",),
        worker=("WorkerId",),
        label=("Answer.*",),
        times=("SubmitTime",),
        seconds=lambda time: parsedate_to_datetime(time).timestamp(),
        skips=(Skip("AssignmentStatus", _UNAPPROVED), Skip("Reject", ".+", "status rejected")),
    ),
    Layout(
        "toloka",
        known_by=("ASSIGNMENT:worker_id",),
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
        known_by=("_unit_id", "_worker_id"),
        own_titles="_.*|orig_.*|.*_gold(_.*)?",
        item=("_unit_id",),
        worker=("_worker_id",),
        content=(Word.UPLOAD,),
        times=("_created_at",),
        seconds=lambda time: datetime.strptime(time, "%m/%d/%Y %H:%M:%S").timestamp(),
        skips=(Skip("_tainted", _TRUE, "tainted"),),
        gold="*_gold",
    ),
    Layout(
        "zooniverse",
        known_by=("classification_id", "annotations", "subject_ids"),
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
        known_by=("annotation_id", "annotator", "id"),
        own_titles="id|annotation_id|annotator|(cre|upd)ated_at|lead_time|agreement|history|reviews"
        "|was_cancelled",
        item=("id",),
        worker=("annotator",),
        content=(Word.UPLOAD,),
        times=("updated_at", "created_at"),
        skips=(Skip("was_cancelled", _TRUE, "cancelled"),),
    ),
    Layout(
        "labelstudio",
        known_by=("data", "annotations|completions"),
        item=("id",),
        worker=(f"{_STUDIO}.completed_by.email|{_STUDIO}.completed_by",),
        label=(f"{_STUDIO}.result.value.{{choices,rating,number,taxonomy,selected}}",),
        question=f"{_STUDIO}.result.from_name",
        content=(Word.UPLOAD,),
        times=(f"{_STUDIO}.updated_at", f"{_STUDIO}.created_at"),
        skips=(
            Skip(f"{_STUDIO}.{{was_cancelled,skipped}}", _TRUE, "cancelled"),
            Skip(f"{_STUDIO}.last_action", "rejected|skipped"),
            Skip(f"{_STUDIO}.ground_truth", _TRUE, KNOWN_ANSWER),
        ),
    ),
    replace(
        _PRODIGY,
        known_by=("_input_hash", "accept|options"),
        label=("accept",),
        may_tick_none=True,
        skips=(Skip("answer", "ignore|reject"), _REVIEW),
    ),
    replace(
        _PRODIGY,
        known_by=("_input_hash", "answer"),
        label=("answer",),
        question="label",
        skips=(Skip("answer", "ignore"), Skip("_view_id", ".+_manual", "spans or boxes"), _REVIEW),
    ),
    Layout(
        "doccano",
        known_by=("id", "label|cats", "Comments"),
        unless="(?i:worker|annotator|rater|coder|judge).*",
        item=("id",),
        worker=(Word.FILE,),
        label=("{label,cats}",),
        content=("text",),
        skips=(Skip(Word.FILE, "all", "shared annotations, without their annotator"),),
    ),
    replace(
        _ARGILLA,
        known_by=("responses", "_server_id"),
        worker=("responses.*.user_id",),
        label=("responses.*.value",),
    ),
    replace(
        _ARGILLA,
        known_by=(r".+\.responses\.users",),
        worker=("*.responses.users",),
        label=("*.responses",),
        skips=(Skip("*.responses.status", _UNAPPROVED),),
    ),
    Layout(
        "sagemaker",
        known_by=("datasetObjectId",),
        item=("datasetObjectId",),
        worker=("annotations.workerId",),
        label=("annotations.annotationData.content.*.{label,labels}",),
        question=Word.HEADER,
    ),
    Layout(
        "sagemaker",
        known_by=("answers",),
        unless="(?!answers$).+",
        item=(Word.FOLDER,),
        worker=("answers.workerId",),
        label=("answers.answerContent.*.{label,labels}",),
        question=Word.HEADER,
        times=("answers.submissionTime",),
    ),
)
_WIDE = Layout("wide", worker=(Word.HEADER,), label=("*",))
SHAPES = {
    shape.format: shape
    for shape in (
        Layout("long"),
        Layout("crowdkit"),
        _WIDE,
        replace(_WIDE, format="cleanlab", numbered=True),
        replace(_WIDE, format="matrix", item=(Word.ROW,), numbered=True, blank="-1"),
        Layout("transposed", item=(Word.HEADER,), label=("*",)),
        Layout("counts", label=("*",), counts=True),
        Layout("ceka", item=("2",), worker=("1",), label=("3",), numbered=True),
        Layout("peerannot", (Word.KEY,), (Word.HEADER,), ("*.*",), numbered=True),
        Layout("peerannot-by-worker", (Word.HEADER,), (Word.KEY,), ("*.*",), numbered=True),
    )
}
VOTE_FORMATS = tuple(dict.fromkeys([*SHAPES, *(tool.format for tool in TOOLS)]))
"""The names that `read_votes(format=...)` and `--format` take."""
