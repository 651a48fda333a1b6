"""Where each part of a vote is: a row for each tool, and for each shape of table."""

from dataclasses import dataclass, replace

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


@dataclass(frozen=True)
class Skip:
    """Answers that are no vote: those whose value at `path` fits the pattern, in lower case."""

    path: str
    pattern: str
    reason: str = ""  # without one, the value is a status that speaks for itself


@dataclass(frozen=True)
class Layout:
    """The paths of a vote's parts. Of paths joined by `|`, the first that is filled counts."""

    format: str = "long"
    item: tuple[str, ...] = ()  # several are joined by a slash
    worker: tuple[str, ...] = ()  # the same, unless each goes with a label
    label: tuple[str, ...] = ()
    question: str = ""
    counts: bool = False  # the label's title is the class, and its cell counts or ticks it
    content: tuple[str, ...] = ()  # is the same wherever the item's id is
    times: tuple[str, ...] = ()  # the first that can order a worker's two answers does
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
        content=(UPLOAD,),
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
        content=(UPLOAD,),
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
        Layout("counts", label=("*",), counts=True),
        Layout("ceka", item=("1",), worker=("0",), label=("2",), numbered=True),
        Layout("peerannot", (KEY,), (HEADER,), ("*.*",), numbered=True),
        Layout("peerannot-by-worker", (HEADER,), (KEY,), ("*.*",), numbered=True),
    )
}
VOTE_FORMATS = tuple(dict.fromkeys([*SHAPES, *(tool.format for tool in TOOLS)]))
"""The names that `read_votes(format=...)` and `--format` take."""
