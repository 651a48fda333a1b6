"""Signs that a reading is wrong, and which of a worker's answers is the later."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from shlex import quote

import numpy as np

from ldlcc_ref.formats.columns import Column, concatenate
from ldlcc_ref.formats.layouts.ballots import STAND_INS, Ballots, Choices
from ldlcc_ref.formats.messages import show
from ldlcc_ref.formats.spellings import label_key
from ldlcc_ref.paper.checks import Ints

_TIMES = ".*updatedat .*submi(t|ssion)(time|ted|tedat) .*createdat date|time|datetime|timestamp"
_UPLOAD = re.compile(r"^/data/upload/[0-9]+/[0-9a-f]{8}-|\?\S*$")  # Label Studio's; a URL's query


def check_ids(parts: Sequence[Ballots], items: Column, workers: Column, choices: Choices) -> None:
    table, ids = parts[0].table, parts[0].item_name
    if sum(part.item_name == ":row" or part.table.unit == "file" for part in parts) > 1:
        cause = "and another file each number their items from 0, so they cannot be joined"
        raise ValueError(f"{table.name} {cause}; convert each alone, and give the items ids")
    if STAND_INS[":none"] in workers.names and len(workers.names) > 1:
        raise ValueError(f"{table.name}: only some files name their workers; pass --worker :none")
    for role, names in (("item", items.names[:100]), ("worker", workers.names[:100])):
        lists = [name for name in names if re.fullmatch(r"\[.+,.+\]", name)]
        if 2 * len(lists) > len(names) and not (choices.format and getattr(choices, role)):
            raise ValueError(f"{table.name}: the {role} {show(lists[0])} is a list; see --{role}")
    if parts[0].data is not None:
        data, first = _across(parts, lambda part: part.data), items.first_rows()
        data = data.renamed(lambda cell: label_key(_UPLOAD.sub("", cell)))
        differ = (data.codes != data.codes[first]) & data.where(bool) & data.where(bool)[first]
        for row in np.flatnonzero(differ)[:1]:
            column = table.header[parts[0].data]
            raise ValueError(
                f"{table.name}: item {show(items[row])} has the {column} {show(data[first[row]])} "
                f"and also {show(data[row])}; pass --item {quote(f'{ids},{column}')} to keep them "
                f"apart, or --item {quote(ids)} if they are one item"
            )


def time_order(
    parts: Sequence[Ballots], items: Column, workers: Column, labels: Column, choices: Choices
) -> Ints | slice:
    """The order that puts a worker's later answer last. Too many second answers are refused."""
    pairs = items.codes.astype(np.int64) * len(workers.names) + workers.codes
    table, ids, n = parts[0].table, parts[0].item_name, len(pairs)
    if not (n_again := int(np.sum(np.diff(np.sort(pairs)) == 0))):
        return slice(None)
    first = Column(pairs, []).first_rows()

    def told_apart(codes: Ints) -> int:
        """How many second answers differ from the others in `codes`."""
        return len(np.unique(first * (int(codes.max()) + 1) + codes)) - (n - n_again)

    files = np.repeat(np.arange(len(parts)), [len(part.rows) for part in parts])
    is_one_each = n - n_again < 1.1 * np.count_nonzero(items.counts())
    if choices.worker is None and is_one_each and 5 * told_apart(files) > n:
        raise ValueError(
            f"{table.name} and other files have the same worker on the same items; pass --worker "
            ":file if each file is another person's, or else name the column with --worker"
        )
    conflicts = told_apart(labels.codes)
    if conflicts and 10 * n_again > n and not (choices.format and choices.item):
        remedy = f"--format {parts[0].format} --item {quote(ids)} to keep only the later answer"
        clocks = table.matching(_TIMES.replace(" ", "|"))
        cells = enumerate(table.head[0] if len(parts) == 1 else ())
        short = [index for index, cell in cells if len(cell) < 200 and index not in clocks]
        for index, column in zip(short, table.columns(short), strict=True):
            is_few = len(column.names) <= min(50, n / 2) and not {*labels.names} <= {*column.names}
            if is_few and told_apart(column.codes[parts[0].rows]) > 0.9 * n_again:
                raise ValueError(
                    f"{table.name}: workers answer an item once for each {table.named([index])}; "
                    f"pass --item {quote(f'{ids},{table.header[index]}')} to keep all, or {remedy}"
                )
        if conflicts > max(4, n / 10):
            raise ValueError(
                f"{table.name}: {conflicts:,} of {n:,} answers contradict the same worker on the "
                f"same item; check --worker and --item (which takes several), or pass {remedy}"
            )
    order = np.lexsort((np.concatenate([part.rows for part in parts]), files))
    again = np.bincount(first)[first[order]] > 1
    times = _across(parts, _clock).take(order[again]).compact()
    if conflicts and (seconds := _seconds(times.names)):
        order[again] = order[again][np.argsort(np.array(seconds)[times.codes], kind="stable")]
    elif conflicts and any(times.names):
        table.note("its times are unclear, so of a worker's answers on an item the last row counts")
    return order


def _across(parts: Sequence[Ballots], index_of: Callable[[Ballots], int | None]) -> Column:
    """One of each file's columns, for all votes; empty where a file lacks it."""
    found = zip(parts, map(index_of, parts), strict=True)
    return concatenate([p.void if i is None else p.table[i].take(p.rows) for p, i in found])


def _clock(part: Ballots) -> int | None:
    table = part.table
    found = [i for n in _TIMES.split() for i in table.matching(n) if table.header[i].count(".") < 2]
    return next((index for index in found if index in (table.inner or found)), None)


def _seconds(times: Sequence[str]) -> list[float]:
    """ISO, MTurk's, Unix's or a spreadsheet's; with slashes if their order is beyond doubt."""
    from email.utils import parsedate_to_datetime

    def slashed(days: str) -> Callable[[str], datetime]:
        return lambda text: datetime.strptime(text + ":00" * (2 - text.count(":")), f"{days} %X")

    readers = [*map(slashed, ("%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%d.%m.%Y"))]
    readers.append(lambda text: datetime.fromisoformat(text.removesuffix(" UTC")))
    if all(re.fullmatch(r"([0-9]{10,13}|[45][0-9]{4})(\.[0-9]+)?", text) for text in times):
        return list(map(float, times))
    orders = {}
    for read in (*readers, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            seconds = [t.replace(tzinfo=t.tzinfo or UTC).timestamp() for t in map(read, times)]
            orders[np.argsort(seconds).tobytes()] = seconds
    return orders.popitem()[1] if len(orders) == 1 else []
