"""Signs that the ids of items or workers are not what they seem."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

from ldlcc_ref.errors import InputError, Option
from ldlcc_ref.formats.columns import Column
from ldlcc_ref.formats.layouts.ballots import Ballots
from ldlcc_ref.formats.layouts.fields import UPLOAD_PREFIX, upload_name
from ldlcc_ref.formats.layouts.layout import (
    FILE,
    NOBODY,
    ROW,
    UNKNOWN_WORKER,
    UPLOAD,
    Choices,
    options,
)
from ldlcc_ref.formats.messages import counted, listing, show
from ldlcc_ref.formats.spellings import label_key

_SCIENTIFIC = re.compile(r"[0-9](?:[.,]([0-9]+))?[Ee]\+([0-9]{2,3})")
_DECIMAL = re.compile(r"(-?[0-9]+)\.([0-9]+)")
_LIST = re.compile(r"\[.+,.+\]")


def with_sound_ids(ballots: Ballots, choices: Choices, notes: list[str]) -> Ballots:
    """With one spelling for each id. Ids that cannot tell items or workers apart are refused."""
    _check_files_can_be_joined(ballots)
    columns = {}
    for role in ("item", "worker"):
        ids = getattr(ballots, role).respelled()
        is_named = choices.format is not None and getattr(choices, role) is not None
        if not is_named:
            _check_not_lists(ballots.name, role, ids)
        text = "".join(ids.names)  # so that a million plain ids are not looked at one by one
        if "+" in text:
            _check_not_rounded(ballots.name, role, ids)
        if ".0" in text:
            ids = _without_floats(ballots.name, role, ids, notes)
        columns[role] = ids
    ballots = replace(ballots, **columns)
    if len(ballots.layouts) > 1 and not choices.is_firm:
        _check_uploads(ballots, choices)
    return ballots


def _check_files_can_be_joined(ballots: Ballots) -> None:
    layouts = ballots.layouts
    numbered = [each for each in layouts if each.item_name == ROW or each.table.unit == "file"]
    if len(numbered) > 1:
        raise InputError(
            f"{numbered[0].table.name} and another file each number their items from 0, so they "
            "cannot be joined; convert each alone, and give the items ids"
        )
    workers = set(ballots.worker.names[:3]) - {"", UNKNOWN_WORKER}
    if workers and UNKNOWN_WORKER in ballots.worker.names:
        cause = f"{ballots.name}: only some files name their workers; pass "
        raise InputError(cause, Option("worker", NOBODY))


def _check_not_lists(name: str, role: str, ids: Column) -> None:
    first = ids.names[:100]
    lists = list(filter(_LIST.fullmatch, first))
    if 2 * len(lists) > len(first):
        raise InputError(f"{name}: the {role} {show(lists[0])} is a list; see ", Option(role))


def _check_not_rounded(name: str, role: str, ids: Column) -> None:
    for match in filter(None, map(_SCIENTIFIC.fullmatch, ids.names)):
        n_digits, exponent = len(match[1] or ""), int(match[2])
        if n_digits < exponent and exponent > 10:  # a spreadsheet shows 11 digits in full
            raise InputError(
                f"{name}: {role} ids like {show(match[0])} were rounded, so different {role}s may "
                "have become one; export the votes again, and keep that column as text"
            )


def _without_floats(name: str, role: str, ids: Column, notes: list[str]) -> Column:
    """`7.0` beside `7` is that id, saved as a float, unless there are ids like `7.1` too."""
    decimals = list(filter(None, map(_DECIMAL.fullmatch, ids.names)))
    if any(match[2].strip("0") for match in decimals):
        return ids
    whole = {match[0]: match[1] for match in decimals}
    twins = sorted(set(whole.values()).intersection(ids.names))
    if not twins:
        return ids
    notes.append(f"{name}: {role} ids like {show(twins[0] + '.0')} were read as {show(twins[0])}")
    return ids.replaced(whole)


def _check_uploads(ballots: Ballots, choices: Choices) -> None:
    """Each Label Studio gives a file that is uploaded to it an id and a prefix of its own."""
    paths = ballots.item if choices.item else ballots.beside(lambda layout: layout.content)
    is_upload = paths.where(UPLOAD_PREFIX.match)
    uploads = ballots.take(is_upload)
    names = paths.take(is_upload).renamed(upload_name)
    first = names.first_rows()
    is_split = uploads.item.codes != uploads.item.codes[first]
    is_split &= uploads.file != uploads.file[first]
    if not is_split.any():
        return
    as_one = {"item": UPLOAD}
    if len(uploads.worker.compact().names) == 1:
        as_one["worker"] = FILE
    layout = ballots.layouts[0]
    raise InputError(
        f"{ballots.name}: {show(names[int(is_split.argmax())])} was uploaded under several ids; "
        "pass ",
        options(**as_one),
        " if uploads of one name are one item, or else ",
        options(format=layout.format, item=layout.item_name),
    )


def check_content(ballots: Ballots) -> None:
    """One id must not stand for two texts or images."""
    layout = ballots.layouts[0]
    if layout.content is None:
        return
    shown = ballots.beside(lambda each: each.content)
    shown = shown.renamed(lambda cell: label_key(re.sub(r"\?\S*$", "", upload_name(cell))))
    first = ballots.item.first_rows()
    is_filled = shown.where(bool)
    differs = (shown.codes != shown.codes[first]) & is_filled & is_filled[first]
    if differs.any():
        index = int(differs.argmax())
        column = layout.table.header[layout.content]
        raise InputError(
            f"{ballots.name}: item {show(ballots.item[index])} has the {column} "
            f"{show(shown[first[index]])} and also {show(shown[index])}; pass ",
            Option("item", f"{layout.item_name},{column}"),
            " to keep them apart, or ",
            Option("item", layout.item_name),
            " if they are one item",
        )


def id_notes(role: str, ids: Column) -> Iterator[str]:
    idle = list(compress(ids.names, (ids.counts() == 0).tolist()))
    if idle:
        yield f"{counted(len(idle), role)} without votes: {listing(idle)}"
    if role == "item":  # which may be millions
        return
    first_like: dict[str, str] = {}
    for name in ids.names:
        twin = first_like.setdefault(label_key(name), name)
        if twin != name:
            yield f"{show(twin)} and {show(name)} were kept as different {role}s"
            return
