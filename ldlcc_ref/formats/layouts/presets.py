"""What is known about each tool's export."""

import re
from dataclasses import dataclass

from ldlcc_ref.errors import InputError
from ldlcc_ref.formats.layouts.layout import FILE, KNOWN_ANSWER, ROW, Choices
from ldlcc_ref.formats.layouts.roles import usual
from ldlcc_ref.formats.spellings import label_key
from ldlcc_ref.formats.tables.headers import CONTENT_NAMES
from ldlcc_ref.formats.tables.table import Table


@dataclass(frozen=True)
class Void:
    """Rows that are no vote: those whose cell in a certain column fits `cells`."""

    column: str
    cells: str
    reason: str = ""  # the cell itself, if there is none

    def reason_for(self, cell: str) -> str:
        key = label_key(cell)
        if not re.fullmatch(self.cells, key):
            return ""
        return self.reason or f"status {key[:30] or 'empty'}"


@dataclass(frozen=True)
class Tool:
    """Each text is a pattern for `Table.matching`. Without one, the usual names apply."""

    name: str
    marks: tuple[str, ...] = ()  # all are in the header
    items: tuple[str, ...] = ()  # the first that fits one column
    workers: tuple[str, ...] = ()  # the first that is filled
    answers: str = ""  # each match is a question
    own: str = ""  # if the answers lie among the task's data: the columns that are neither
    prefix: str = ""  # of an answer's column, before the question's name
    tag: str = ""  # the column that says what an answer accepts or rejects
    voids: tuple[Void, ...] = ()
    contents: tuple[str, ...] = ()  # is the same wherever the item's id is
    nested: str = ""  # may hold JSON that is to be opened
    has_lists: bool = False  # whether a list in that JSON can hold several workers' answers
    refusal: str = ""
    note: str = ""  # given if none of the columns of `voids` is there


_CONTENT = "|".join(sorted(CONTENT_NAMES))
_TRUE = "true|1"
_UNAPPROVED = Void("assignmentstatus", "(?!approved|submitted|accepted).+")
_TAINTED = Void(r"(.+\.)?tainted", _TRUE, "tainted")
_DISCARDED = (
    "reject(ed)?|declined|denied|invalid|spam|cancell?ed|discarded|deleted|skipped|ignored|draft"
    "|expired|returned|timed.?out"
)
_PRODIGY_WORKERS = ("annotatorid", "sessionid", FILE)
_PRODIGY_REVIEWER = Void("isreviewer", _TRUE, KNOWN_ANSWER)

_STATUS = r"(.+\.)?(review|annotation|approval|submission|answer|vote|work|task|qa|qc)?_?stat(us|e)"

NO_TOOL = Tool(
    "long",
    voids=(
        _UNAPPROVED,
        Void(_STATUS, _DISCARDED),
        Void(r"(.+\.)?(is|was)?_?approved", "false|0", "status rejected"),
        _TAINTED,
        Void(r"(.+\.)?(is|was)?_?rejected", _TRUE, "status rejected"),
        Void(r"(.+\.)?(is|was)?_?(cancell?ed|skipped)", _TRUE, "cancelled"),
    ),
    contents=(_CONTENT,),
    nested=".*",
    has_lists=True,
)
TOOLS = (
    Tool(
        "toloka",
        marks=("assignmentworkerid",),
        items=("input.+", "assignmenttaskid"),
        workers=("assignmentworkerid",),
        answers="output.+",
        prefix="output.",
        voids=(_UNAPPROVED,),
        nested="output.+",
    ),
    Tool(
        "mturk",
        marks=("workerid", "hitid|assignmentstatus", "answer[.:_].+"),
        items=("input[.:_].+", "hitid"),
        workers=("workerid",),
        answers="answer[.:_].+",
        prefix=r"answer.(taskanswers\.)?",
        voids=(_UNAPPROVED, Void("reject", ".+", "status rejected")),
        nested="answer.+",
    ),
    Tool(
        "appen",
        marks=("_unit_id", "_trusted_judgments"),
        refusal="Appen's aggregated report, without the judgments; download the full report",
    ),
    Tool(
        "appen",
        marks=("_unit_id", "_worker_id"),
        items=("unitid",),
        workers=("workerid",),
        own="_.*|orig_.*|.*_gold(_.*)?",
        voids=(_TAINTED,),
        contents=(_CONTENT,),
        nested=".*",
    ),
    Tool(
        "zooniverse",
        marks=("classificationid", "annotations", "subjectids"),
        items=("subjectids",),
        workers=("username",),
        answers="annotations.*",
        prefix=r"annotations\.",
        voids=(Void("goldstandard", _TRUE, KNOWN_ANSWER),),
        contents=("workflowid",),
        nested="annotations",
    ),
    Tool(
        "labelstudio",
        marks=("annotationid", "annotator", "id"),
        items=("id",),
        workers=("annotator",),
        own="id|annotat(or|ionid)|(cre|upd)atedat|leadtime|agreement",
        voids=(Void("was_cancelled", _TRUE, "cancelled"),),
        contents=(_CONTENT,),
        nested=".*",
    ),
    Tool(
        "labelstudio",
        marks=("data", "annotations|completions"),
        items=("id",),
        workers=(r"[a-z]+\.completed_by",),
        answers=r"(annotations|completions)\.result\..+",
        prefix=r"\w+\.result\.",
        voids=(
            Void(r"(annotations|completions)\.(was_cancelled|skipped)", _TRUE, "cancelled"),
            Void(r"(annotations|completions)\.last_action", "rejected|skipped"),
            Void(r"(annotations|completions)\.ground_truth", _TRUE, KNOWN_ANSWER),
        ),
        contents=(f"data({_CONTENT})", "data.+"),
        nested="data|meta|annotations|completions",
        has_lists=True,
    ),
    Tool(
        "prodigy",
        marks=("_input_hash", "accept|options"),
        items=("inputhash",),
        workers=_PRODIGY_WORKERS,
        answers="accept",
        voids=(Void("answer", "(?!accept$).*"), _PRODIGY_REVIEWER),
        nested="accept|meta|config|versions",
    ),
    Tool(
        "prodigy",
        marks=("_input_hash", "tokens"),
        refusal="Prodigy's export of spans, not of classes",
    ),
    Tool(
        "prodigy",
        marks=("_input_hash", "answer"),
        items=("inputhash",),
        workers=_PRODIGY_WORKERS,
        answers="answer",
        tag="label",
        voids=(Void("answer", "(?!accept$|reject$).*"), _PRODIGY_REVIEWER),
        contents=("label", "taskhash"),
        nested="meta|versions",
    ),
    Tool(
        "doccano",
        items=("id",),
        workers=(FILE,),
        answers="cats|label",
        contents=("text|filename",),
        nested="label",
    ),
    Tool(
        "argilla",
        marks=(r"(.+\.)?responses\.users|.+-suggestion|_server_id",),
        items=("id", "externalid", ROW),
        workers=(r".+\.(user_id|users)",),
        answers=r".+\.(value|responses)",
        prefix=r"responses\.",
        voids=(Void(r".+\.status", "(?!submitted).+"),),
        nested="(?!vectors|.*suggestion).*",
        has_lists=True,
        note="Argilla's nested export hides which answers are drafts; prefer the flat one",
    ),
    Tool(
        "sagemaker",
        marks=(".+-metadata", "source(-ref)?"),
        refusal="SageMaker's output manifest; give the folder annotations/worker-response",
    ),
    Tool(
        "sagemaker",
        marks=("datasetobjectid",),
        items=("datasetobjectid",),
        workers=(".*workerid",),
        answers=r"(answer|.*data\.)content(\..+)?",
        prefix=r"(answer|.*?data\.)content\.",
        nested="answercontent|annotations",
        has_lists=True,
    ),
    Tool(
        "peerannot",
        marks=("outerkey", "innerkey"),
        items=("outerkey",),
        workers=("innerkey",),
        answers="value",
        note="the outer keys were read as items; if they are workers, the format is "
        "peerannot-by-worker",
    ),
    Tool("peerannot-by-worker", items=("innerkey",), workers=("outerkey",), answers="value"),
)
GRIDS = ("wide", "cleanlab", "matrix", "transposed", "counts")
VOTE_FORMATS = ("long", "crowdkit", *GRIDS, "ceka", *dict.fromkeys(tool.name for tool in TOOLS))
"""The names that `read_votes(format=...)` and `--format` take."""

_ARGILLA_RESPONSE = re.compile(r"""(?=\[?\{.*user_id['"]).*value['"]:""")


def recognise_tool(table: Table, choices: Choices) -> Tool:
    """The tool whose marks the header has, or else the one that is named."""
    for tool in TOOLS:
        is_marked = tool.marks and all(table.matching(mark) for mark in tool.marks)
        if is_marked and choices.format in (None, tool.name):
            _check_holds_votes(table, tool)
            return tool
    name = choices.format or _name_from_cells(table, choices)
    named = [tool for tool in TOOLS if tool.name == name]
    return named[-1] if named else NO_TOOL


def _check_holds_votes(table: Table, tool: Tool) -> None:
    if tool.refusal:
        raise InputError(f"{table.name} is {tool.refusal}")
    if tool.tag:
        # In a manual interface, `accept` only saves what the worker drew.
        for index in table.matching("_?view_id"):
            if any(view.endswith("_manual") for view in table[index].names):
                raise InputError(f"{table.name} is Prodigy's export of boxes or spans, not classes")


def _name_from_cells(table: Table, choices: Choices) -> str | None:
    """Two tools have nothing of their own in the header."""
    if not table.matching("id|external_id"):
        return None
    has_worker = choices.worker or usual(table, "worker")
    if "Comments" in table.lists:
        return "doccano"
    if "Comments" in table.header:
        comments = {row[table.header.index("Comments")] for row in table.head}
        if "[]" in comments or (table.header[-2:] == ["label", "Comments"] and not has_worker):
            return "doccano"
    if ("label" in table.lists or "cats" in table.lists) and not has_worker:
        return "doccano"
    if any(_ARGILLA_RESPONSE.match(cell[:999]) for row in table.head for cell in row):
        return "argilla"
    return None
