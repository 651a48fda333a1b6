"""Nested exports of labelling tools. Each reader turns one record into its answers."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ldlcc_ref.formats.answers import Answers, Choices, void_reason
from ldlcc_ref.formats.messages import listing, show
from ldlcc_ref.formats.tables.records import Record, Records, cell_text, cell_texts, read_records
from ldlcc_ref.formats.tables.sources import STANDARD_INPUT, Source, reading, unpacked
from ldlcc_ref.formats.tables.table import Row, Table, in_chunks
from ldlcc_ref.formats.tables.text import decode


class Answer(NamedTuple):
    item: Any
    worker: Any = None
    label: Any = None
    void: str = ""  # why it is no vote
    question: Any = None


def label_studio(records: Records, choices: Choices) -> Answers:
    def answers(task: Record) -> Iterator[Answer]:
        item = _field(task, choices.item or "id")
        annotations = task["completions" if "completions" in task else "annotations"]
        if not annotations:
            yield Answer(item)
        for annotation in annotations or ():
            worker = annotation[choices.worker or "completed_by"]
            if isinstance(worker, dict):
                worker = worker.get("email") or worker["id"]
            void = "cancelled" if _is_set(annotation.get("was_cancelled")) else ""
            picked = defaultdict[str, list[Any]](list)
            for result in annotation["result"] or ():
                value = result.get("value", {})
                if "choices" in value or "rating" in value:
                    picked[result["from_name"]] += _as_list(
                        value.get("choices", value.get("rating"))
                    )
            if not picked:
                yield Answer(item, worker, None, void)
            for question, label in picked.items():
                yield Answer(item, worker, label, void, question)

    return _collect(records, "labelstudio", answers, choices)


def prodigy(records: Records, choices: Choices) -> Answers:
    def answers(task: Record) -> Iterator[Answer]:
        if "accept" not in task and "options" not in task:
            raise ValueError("only Prodigy's choice interface is read; export a choice task")
        session = task.get("_annotator_id") or task.get("_session_id")
        worker = _field(task, choices.worker) if choices.worker else session
        void = void_reason(cell_text(task["answer"]), ("accept",))
        yield Answer(_field(task, choices.item or "_input_hash"), worker, task.get("accept"), void)

    choices.refuse(records.source.name, "prodigy", "label")
    return _collect(records, "prodigy", answers, choices)


def doccano(records: Records, choices: Choices) -> Answers:
    name, worker = records.source.name, records.source.path.stem
    if worker == "all" or name == STANDARD_INPUT:
        raise ValueError(
            f"{name} does not say who gave each label; give doccano's export with one file per "
            "member, from a project that does not share annotations"
        )

    def answers(task: Record) -> Iterator[Answer]:
        label = task[choices.label or ("cats" if "cats" in task else "label")]
        yield Answer(_field(task, choices.item or "id"), worker if label else None, label)

    choices.refuse(name, "doccano", "worker")
    return _collect(records, "doccano", answers, replace(choices, label=None))


def argilla(records: Records, choices: Choices) -> Answers:
    def responses(record: Record) -> Iterator[tuple[str, Any, Any, Any]]:
        if "responses" in record:
            for question, given in (record["responses"] or {}).items():
                for one in given:
                    yield question, one["user_id"], one["value"], one.get("status", "submitted")
        for key, labels in record.items():
            if key.endswith(".responses") and labels:
                users, states = _as_list(record[f"{key}.users"]), record.get(f"{key}.status")
                states = _as_list(states or ["submitted"] * len(users))
                if not len(users) == len(_as_list(labels)) == len(states):
                    raise ValueError(f"the lists under {show(key)} differ in length; export again")
                for response in zip(users, _as_list(labels), states, strict=True):
                    yield key.removesuffix(".responses"), *response

    def answers(record: Record) -> Iterable[Answer]:
        item = _field(record, choices.item or "id")
        return [
            Answer(item, user, label, void_reason(cell_text(status), ("submitted",)), question)
            for question, user, label, status in responses(record)
        ] or [Answer(item)]

    choices.refuse(records.source.name, "argilla", "worker")
    result = _collect(records, "argilla", answers, choices)
    if "responses" in records.first():
        result.table.note("Argilla's nested export hides which answers are drafts; prefer the flat")
    return result


def peerannot(records: Records, choices: Choices, *, workers_first: bool = False) -> Answers:
    def answers(document: Record) -> Iterator[Answer]:
        for outer, given in document.items():
            for inner, label in given.items() or [("", None)]:
                yield Answer(inner, outer, label) if workers_first else Answer(outer, inner, label)

    choices.refuse(records.source.name, "peerannot", "item", "worker", "label")
    return _collect(records, "peerannot", answers, choices)


def sagemaker(
    name: str, files: Sequence[Source], choices: Choices, encoding: str | None, notes: list[str]
) -> Answers:
    """`files` are .../iteration-I/N/TIME.json, where N is the item's line in the manifest."""

    def file_rows(file: Source) -> Iterator[tuple[int, Row]]:
        iteration, number = file.path.parent.parent.name, file.path.parent.name
        item = number if iteration == "iteration-1" else f"{iteration}/{number}"

        def answers(document: Record) -> Iterator[Answer]:
            for answer in document["answers"]:
                for question, content in (answer["answerContent"] or {"": None}).items():
                    if isinstance(content, dict):
                        content = content.get("label", content.get("labels", content))
                    yield Answer(item, answer["workerId"], content, "", question)

        with reading(file.name):
            records = read_records(decode(unpacked(file), encoding, notes), notes)
            yield from ((0, row) for _, row in _rows(records, "sagemaker", answers))

    choices.refuse(name, "sagemaker", "item", "worker")
    rows = (row for file in files for row in file_rows(file))
    result = _one_question(_table(name, rows, notes, "file"), choices.label)
    if any("/" in item for item in result.item.names):
        result.table.note("items of later iterations are kept apart, with ids like iteration-2/0")
    return result


Reader = Callable[[Record], Iterable[Answer]]


def _collect(records: Records, layout: str, answers: Reader, choices: Choices) -> Answers:
    rows = _rows(records, layout, answers)
    table = _table(records.source.name, rows, records.notes, records.unit)
    return _one_question(table, choices.label)


def _rows(records: Records, layout: str, answers: Reader) -> Iterator[tuple[int, Row]]:
    for number, record in records.numbered():
        try:
            rows = list(map(cell_texts, answers(record)))
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            cause = str(error)
            if not isinstance(error, ValueError):
                fault = (
                    f"has no {error}" if isinstance(error, KeyError) else "has a misshapen value"
                )
                cause = f"it {fault}, unlike a {layout} export; export again, or change --format"
            raise ValueError(f"{records.source.name}, {records.unit} {number}: {cause}") from None
        yield from ((number, row) for row in rows)


def _table(name: str, rows: Iterator[tuple[int, Row]], notes: list[str], unit: str) -> Table:
    header = list(Answer._fields)
    return Table(name, header, lambda: in_chunks(rows), notes, unit=unit, clean=str.strip)


def _one_question(table: Table, wanted: str | None) -> Answers:
    lines, (item, worker, label, void, question) = table.columns(range(len(table.header)))
    asked = sorted(filter(None, question.names))
    if len(asked) > 1 if wanted is None else wanted not in asked:
        raise ValueError(
            f"{table.name} answers {listing(asked) or 'nothing'}; pick one with --label"
        )
    other = question.renamed(
        lambda q: "another question" if wanted and q not in ("", wanted) else ""
    )
    return Answers(table, lines, item, worker, label, [other, void])


def _field(record: Record, key: str) -> Any:
    """A value of the record itself, or of the task data inside it."""
    for part in (record, *map(record.get, ("data", "fields", "meta", "metadata"))):
        if isinstance(part, dict) and key in part:
            return part[key]
    raise KeyError(key)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _is_set(flag: Any) -> bool:
    return cell_text(flag).strip().lower() not in ("", "false", "0")
