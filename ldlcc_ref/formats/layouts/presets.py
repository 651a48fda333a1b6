"""What is known about each tool's export."""

import re
from dataclasses import dataclass

from ldlcc_ref.formats.tables.headers import CONTENT_NAMES, find_columns
from ldlcc_ref.formats.tables.table import Table


@dataclass(frozen=True)
class Preset:
    """Patterns for the paths of columns. Spaces part them, and "" means the usual names."""

    name: str
    marks: str = ""  # all are in the header
    item: str = ""  # the first that fits
    worker: str = ""  # the first that is filled
    label: str = ""  # each match is a question
    void: tuple[str, str, str] = ("assignmentstatus", "(?!approved|submitted|accepted).*", "")
    data: str = ""  # is the same wherever the item's id is
    nested: str = ""  # holds JSON that is to be opened
    lists: bool = False  # whether a list in it can hold several workers' answers
    own: str = ""  # if given, the answers lie among the task's data, in the other columns
    refusal: str = ""
    note: str = ""  # if it has no `void` column


_CONTENT = "|".join(sorted(CONTENT_NAMES))
_SESSION, _INPUT = "annotatorid sessionid :file", "inputhash"
LONG = Preset("long", data=_CONTENT, nested=".*", lists=True)
# fmt: off
PRESETS = (  # `void` is a column, its values that are no vote, and the reason if not the value
    Preset("toloka", "assignmentworkerid", "input.+ assignmenttaskid", "assignmentworkerid",
           "output.+", nested="output.+"),
    Preset("mturk", "workerid hitid|assignmentstatus answer[.:_].+", "input[.:_].+ hitid",
           "workerid", "answer[.:_].+", nested="answer.+"),
    Preset("appen", "_unit_id _trusted_judgments", refusal="Appen's aggregated report, without "
           "the judgments; download the full report"),
    Preset("appen", "_unit_id _worker_id", "unitid", "workerid", own="_.*|orig_.*|.*_gold(_.*)?",
           void=("_tainted", "true|1", "tainted"), data=_CONTENT),
    Preset("zooniverse", "classificationid annotations subjectids", "subjectids", "username",
           "annotations.*", data="workflowid", nested="annotations"),
    Preset("labelstudio", "annotationid annotator id", "id", "annotator", data=_CONTENT,
           own="id|annotat(or|ionid)|(cre|upd)atedat|leadtime|agreement", nested=".*"),
    Preset("labelstudio", "data annotations|completions", "id", r"[a-z]+\.completed_by",
           r"(annotations|completions)\.result\..+", (r"\w+\.was_cancelled", "true|1", "cancelled"),
           f"data({_CONTENT}) data.+", "data|meta|annotations|completions", True),
    Preset("prodigy", "_input_hash accept|options", _INPUT, _SESSION, "accept",
           ("answer", "(?!accept$).*", ""), nested="accept|meta"),
    Preset("prodigy", "_input_hash tokens", refusal="Prodigy's export of spans, not of classes"),
    Preset("prodigy", "_input_hash answer", _INPUT, _SESSION, "answer",
           ("answer", "(?!accept$|reject$).*", ""), "label taskhash", "meta"),
    Preset("doccano", ":never", "id", ":file", "cats|label", data="text|filename", nested="label"),
    Preset("argilla", r"(.+\.)?responses\.users|.+-suggestion|_server_id", "id externalid :row",
           r".+\.(user_id|users)", r".+\.(value|responses)", (r".+\.status", "(?!submitted).+", ""),
           nested="(?!vectors|.*suggestion).*", lists=True,
           note="Argilla's nested export hides which answers are drafts; prefer the flat one"),
    Preset("sagemaker", ".+-metadata source(-ref)?", refusal="SageMaker's output manifest, without "
           "the workers' answers; give the folder annotations/worker-response"),
    Preset("sagemaker", "datasetobjectid", "datasetobjectid", ".*workerid",
           r"(answer|.*data\.)content(\..+)?", nested="answercontent|annotations", lists=True),
    Preset("peerannot", "outerkey innerkey", "outerkey", "innerkey", "value", note="the outer keys "
           "were read as items; if they are workers, pass --format peerannot-by-worker"),
    Preset("peerannot-by-worker", ":never", "innerkey", "outerkey", "value"),
)
# fmt: on
GRIDS = ("wide", "cleanlab", "matrix", "transposed", "counts")
VOTE_FORMATS = ("long", "crowdkit", *GRIDS, "ceka", *dict.fromkeys(p.name for p in PRESETS))
"""The names that `read_votes(format=...)` and `--format` take."""


def recognised(table: Table, name: str | None, worker: str | None) -> Preset:
    """The preset that the header shows, among those called `name` if it is given."""
    for preset in PRESETS:
        if name in (None, preset.name) and all(map(table.matching, preset.marks.split())):
            if preset.refusal:
                raise ValueError(f"{table.name} is {preset.refusal}")
            return preset
    if name is None and table.matching("id|external_id"):  # these two show only in their cells
        cells = [(key, row[i][:999]) for row in table.head for i, key in enumerate(table.header)]
        has_worker = worker or find_columns(table.header)["worker"]
        has_list = {"label", "cats"} & {*table.lists} and not has_worker
        if "Comments" in table.lists or ("Comments", "[]") in cells or has_list:
            name = "doccano"
        elif any(re.match(r"""(?=\[?\{.*user_id['"]).*value['"]:""", cell) for _, cell in cells):
            name = "argilla"
    return [LONG, *(preset for preset in PRESETS if preset.name == name)][-1]
