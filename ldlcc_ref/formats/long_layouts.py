"""Tables with one vote on each row."""

from dataclasses import replace
from functools import partial

from ldlcc_ref.formats.answers import Answers, Choices, void_reason
from ldlcc_ref.formats.messages import listing, show
from ldlcc_ref.formats.spellings import label_key
from ldlcc_ref.formats.tables.columns import first_rows
from ldlcc_ref.formats.tables.headers import ITEM_NAMES, ROLES, all_numbers, candidates, header_key
from ldlcc_ref.formats.tables.table import Table

_VOID = ("rejected", "cancelled", "canceled", "discarded", "skipped", "ignored", "draft", "expired")
_LABEL_STUDIO_OWN = ("id", "annotator", "annotationid", "createdat", "updatedat", "leadtime")


def long(table: Table, choices: Choices) -> Answers:
    if choices.worker is None and not candidates(table.header, ROLES["worker"]):
        raise ValueError(
            f"{table.name}: no worker column is recognised among {listing(table.header, 12)}; "
            "name it with --worker, or pass --format wide if each worker has a column"
        )
    item, worker, label = (_by_name(table, role, choices) for role in ROLES)
    answers = _answers(table, item, worker, label)
    rivals = [i for i in candidates(table.header, [ITEM_NAMES]) if i not in (item, worker, label)]
    is_vague = choices.item is None and header_key(table.header[item]) in ("id", "uid")
    if is_vague and len(table.header) > 3 and answers.item.counts().max(initial=0) == 1:
        if rivals:  # the ids may only number the rows
            table.only("item", [item, *rivals])
        table.note("no two rows have one id; if it numbers the rows, name the items with --item")
    return answers


def mturk(table: Table, choices: Choices) -> Answers:
    # Approve and Reject are for the requester to fill in, and the rows stop short of them.
    unfilled = candidates(table.header, [{"approve", "reject"}])
    table = replace(table, shortest=min([table.shortest, *unfilled]))
    hit = None if _prefixed(table, "input") else "HITId"
    item = _by_prefix(table, "item", choices.item or hit, "input")
    worker = _named(table, "worker", choices.worker or "WorkerId")
    label = _by_prefix(table, "label", choices.label, "answer")
    return _answers(table, item, worker, label)


def toloka(table: Table, choices: Choices) -> Answers:
    item = _by_prefix(table, "item", choices.item, "input")
    worker = _named(table, "worker", choices.worker or "ASSIGNMENT:worker_id")
    label = _by_prefix(table, "label", choices.label, "output")
    return _answers(table, item, worker, label)


def label_studio(table: Table, choices: Choices) -> Answers:
    item = _named(table, "item", choices.item or "id")
    worker = _named(table, "worker", choices.worker or "annotator")
    if choices.label is not None:
        return _answers(table, item, worker, _named(table, "label", choices.label))
    # The answer's column is named by the project. Unlike task data, it varies within a task.
    keys = list(map(header_key, table.header))
    others = [i for i, key in enumerate(keys) if key and key not in _LABEL_STUDIO_OWN]
    _, (tasks, *columns) = table.columns([item, *others])
    first = first_rows(tasks)
    varying = [i for i, c in zip(others, columns, strict=True) if (c.codes != c.codes[first]).any()]
    usual = candidates(table.header, ROLES["label"])
    found = [index for index in varying if index in usual] or varying or usual or others
    label = table.only("label", found)
    if len(varying) != 1:
        table.note(f"the labels are from column {show(table.header[label])}; --label picks another")
    return _answers(table, item, worker, label)


def ceka(table: Table, choices: Choices) -> Answers:
    choices.refuse(table.name, "ceka", *ROLES)
    used = [index for index, name in enumerate(table.header) if name]
    if len(used) != 3 or (not all_numbers(table.header) and table.find("worker") is not None):
        raise ValueError(
            f"{table.place(table.header_line)} is {listing(table.header)}, but the ceka layout "
            "has a worker, an item and a label on each line, and no header; try another --format"
        )
    worker, item, label = used
    return _answers(table.headless(), item, worker, label)


def _answers(table: Table, item: int, worker: int, label: int) -> Answers:
    if len({item, worker, label}) < 3:
        raise ValueError(
            f"{table.name}: item, worker and label must be three different columns, not "
            f"{listing([table.header[i] for i in (item, worker, label)])}; "
            "name them with --item, --worker and --label"
        )
    assignment = candidates(table.header, [{"assignmentstatus"}])
    status = assignment or candidates(table.header, [{"status"}])
    lines, columns = table.columns([item, worker, label, *status[:1]], label)
    reason = partial(void_reason, accepted=("approved", "submitted", "accepted"))
    void = [columns[3].renamed(reason)] if assignment else []
    if status and not void and (bad := [s for s in columns[3].names if label_key(s) in _VOID]):
        table.note(f"rows whose status is {listing(bad)} count as votes; delete any that are not")
    return Answers(table, lines, columns[0], columns[1], columns[2], void)


def _named(table: Table, role: str, name: str | None) -> int:
    found = table.find(role, name)
    return table.only(role, [] if found is None else [found])


def _by_name(table: Table, role: str, choices: Choices) -> int:
    given = getattr(choices, role)
    if given is not None:
        return _named(table, role, given)
    # A column that was given another role is out of the running.
    taken = {header_key(name) for name in vars(choices).values() if name is not None}
    groups = [group - taken for group in ROLES[role]]
    index = table.only(role, candidates(table.header, groups))
    is_sure = header_key(table.header[index]) in groups[0]
    plausible = set[str]().union(*groups[: 2 if is_sure else None])
    if rivals := set(candidates(table.header, [plausible])) - {index}:
        table.note(
            f"the {role} is column {show(table.header[index])}, not "
            f"{listing([table.header[i] for i in sorted(rivals)])}; --{role} picks another"
        )
    return index


def _prefixed(table: Table, prefix: str) -> list[int]:
    starts = tuple(prefix + mark for mark in ".:_ ")
    return [i for i, name in enumerate(table.header) if name.lower().startswith(starts)]


def _by_prefix(table: Table, role: str, given: str | None, prefix: str) -> int:
    if given is not None:
        return _named(table, role, given)
    return table.only(role, _prefixed(table, prefix))
