"""The guard that keeps an expert's work from being overwritten.

It looks at bytes, not at a table, so it also protects a sheet that can no longer be read.
"""

import csv
import os
import re
import zipfile

from ldlcc_ref.errors import InputError
from ldlcc_ref.formats.guards import unguard
from ldlcc_ref.formats.tickets import is_as_sent

# The comment of a workbook's zip archive. A program that saves the workbook again drops it.
UNTOUCHED = b"a blank sheet, as ldlcc_ref wrote it"

_BYTES_SEARCHED = 2**20
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"  # .xls, and any workbook with a password
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype", "Index/Document.iwa"}  # Excel, ODS, Numbers
_TICKET = re.compile(rb"/row=[0-9a-f]{16}")
_ANSWER_HEADER = re.compile(rb'(^|[,;\t{]) ?"?answer"?([,;:\t]|$)', re.IGNORECASE)


def keep_answers(path: str | os.PathLike[str]) -> None:
    """Refuse `path` as an output if the file there may hold an expert's work."""
    if os.path.isfile(path) and _may_hold_answers(path):
        raise InputError(
            f"{path} may hold answers; write to a new file, or delete it first if it holds none"
        )


def _may_hold_answers(path: str | os.PathLike[str]) -> bool:
    with open(path, "rb") as file:
        start = file.read(_BYTES_SEARCHED)
        if start.startswith(b"PAR1"):  # Parquet has a sample of each column in its footer
            file.seek(max(os.path.getsize(path) - _BYTES_SEARCHED, 0))
            return bool(_TICKET.search(file.read()))
    if start.startswith(b"PK\3\4"):
        return _is_saved_workbook(path)
    if start.startswith(_OLD_EXCEL):
        return True
    text = start.replace(b"\0", b"")  # UTF-16 then reads like UTF-8
    header = re.split(rb"[\r\n]", text, maxsplit=1)[0]
    is_sheet = _TICKET.search(text) or _ANSWER_HEADER.search(header)
    return bool(is_sheet) and not _is_blank_csv(path)


def _is_blank_csv(path: str | os.PathLike[str]) -> bool:
    """Whether the file is a CSV sheet in which every row still has the cells of its ticket."""
    try:
        with open(path, encoding="utf-8", newline="") as file:
            rows = csv.reader(file)
            if next(rows)[-1] != "ticket":
                return False
            return all(is_as_sent(list(map(unguard, row))) for row in rows)
    except (ValueError, IndexError, csv.Error):
        return False


def _is_saved_workbook(path: str | os.PathLike[str]) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            is_workbook = not _WORKBOOK_PARTS.isdisjoint(archive.namelist())
            return is_workbook and archive.comment != UNTOUCHED
    except zipfile.BadZipFile:  # a damaged workbook can often be repaired
        return not os.fspath(path).endswith(".npz")
