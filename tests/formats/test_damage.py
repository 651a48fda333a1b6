"""Files that are cut short, garbled, or past a limit."""

import gzip
import io
import json
import os
import subprocess
import sys
import zipfile
from functools import partial

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ldlcc_ref import formats
from ldlcc_ref.errors import InputError

ITEMS = ("0", "1")
LONG = 'item,worker,label\n0,x,"chêne, red"\n0,y,elm\n1,x,elm\n'
ARFF = "@relation r\n@attribute x real\n@attribute e {u,'v w'}\n@attribute class {oak,elm}\n"
ARFF += "@data\n1.5,'v w',oak\n{0 2,2 elm}\n@ID-MAP\n0\n1\n"
RESULT = "item,label,confidence,raw_confidence,votes,status,p_a,p_b\n0,a,0.75,1.0,2,ok,0.75,0.25\n"
CHOICE = {"from_name": "q", "value": {"choices": ["oak"]}}
RECORDS = [
    [{"id": 0, "data": {}, "annotations": [{"completed_by": {"id": 1}, "result": [CHOICE]}]}],
    {"_input_hash": 1, "_session_id": "x", "accept": ["oak"], "answer": "accept"},
    {"id": 0, "label": ["oak"]},
    [{"id": 0, "responses": {"q": [{"user_id": "x", "value": "oak"}]}}],
    [{"id": 0, "q.responses": ["oak"], "q.responses.users": ["x"], "q.responses.status": None}],
    {"0": {"0": 1, "1": 0}, "1": {"0": 1}},
    [{"item": 0, "worker": "x", "label": "oak"}],
]


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def zipped(target, members):
    with zipfile.ZipFile(target, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


def workbook_parts():
    book = openpyxl.Workbook()
    for row in (["item", "worker", "label"], [0, "x", "oak"], [None, "y", "=C2"]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    with zipfile.ZipFile(io.BytesIO(written(book.save))) as archive:  # without times of day
        names = (name for name in archive.namelist() if name != "docProps/core.xml")
        return {name: archive.read(name) for name in names}


WORKBOOK = workbook_parts()
FRAME = pa.table({"item": [0, 1], "worker": ["x", "y"], "label": [["oak"], ["elm"]]})
read_features = partial(formats.read_features, items=ITEMS)
read_gold = partial(formats.read_gold, items=ITEMS, classes=["oak", "elm"])
CHECKSUMMED = [
    (formats.read_votes, gzip.compress(LONG.encode(), mtime=0)),
    (formats.read_votes, written(partial(zipped, members={"a.csv": LONG, "b.csv": LONG}))),
    (formats.read_votes, written(partial(zipped, members=WORKBOOK))),
    (formats.read_votes, written(partial(pq.write_table, FRAME, compression="none"))),
    (read_features, written(lambda file: np.save(file, np.eye(2)))),
]
FILES = [
    *CHECKSUMMED,
    (formats.read_votes, LONG.encode()),
    (formats.read_votes, LONG.encode("utf-16")),
    (formats.read_votes, b"item;x;y\n0;oak;oak\n1;elm;\n"),
    (formats.read_votes, b"x,y\n0,0\n1,\n"),
    (formats.read_votes, b"0 0 -1 1\n1 -1 1 1\n"),
    (formats.read_votes, b"HITId,WorkerId,AssignmentStatus,Answer.q,Reject\nh,x,Approved,oak\n"),
    (formats.read_votes, b"id,annotation_id,annotator,q\n0,1,x,oak\n0,2,y,elm\n"),
    (partial(formats.read_votes, format="ceka"), b"1\t0\t0\n2\t0\t1\n"),
    *((formats.read_votes, json.dumps(records).encode()) for records in RECORDS),
    (read_features, b"item;x;e\n0;1,5;u\n1;-2e3;v\n"),
    (read_features, ARFF.encode()),
    (read_gold, ARFF.encode()),
    (read_gold, b"item,label\n0,oak\n1,elm\n"),
    (formats.read_result, RESULT.encode()),
    (formats.read_distributions, RESULT.encode()),
    (formats.read_distributions, b"item,a,b\n0,0.5,0.5\n1,1,0\n"),
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("damage") / "job"


def is_refused(read, path, data):
    """Whether reading fails; it may do so only with one line that names the file."""
    path.write_bytes(data)
    try:
        file = read(path)
    except ValueError as error:
        assert isinstance(error, InputError) and str(path) in str(error), data
        assert len(str(error).splitlines()) == 1, data
        return True
    if isinstance(file, formats.VoteFile):
        assert file.rows_read == len(file.votes) + sum(file.skipped.values())
    return False


@pytest.mark.parametrize("index", range(len(FILES)))
def test_files_cut_short(path, index):
    read, data = FILES[index]
    assert not is_refused(read, path, data)
    shows_any_cut = index < len(CHECKSUMMED) or data[:1] in b"[{"
    for end in range(0, len(data), 1 + len(data) // 150):
        assert is_refused(read, path, data[:end]) or not shows_any_cut


pieces = st.binary(max_size=3) | st.text(",;\t\n\r\"'{}[] 0-.e?%@", max_size=3).map(str.encode)
edits = st.lists(st.tuples(st.integers(0, 10_000), st.integers(0, 6), pieces), max_size=3)


def garbled(data, changes):
    for position, length, piece in changes:
        start = position % (len(data) + 1)
        data = data[:start] + piece + data[start + length :]
    return data


@settings(max_examples=500)
@given(st.sampled_from(FILES), edits)
def test_garbled_files(path, file, changes):
    read, sound = file
    data = garbled(sound, changes)
    assert not is_refused(read, path, data) or data != sound


@settings(max_examples=60)
@given(st.integers(0, 100), st.sampled_from(["", "0", "A0", "A:A", "C9:A1", "A1:XFD1048576", "e"]))
def test_workbooks_with_a_garbled_sheet(path, position, value):
    name = "xl/worksheets/sheet1.xml"
    parts = WORKBOOK[name].split(b'"')
    parts[2 * (position % (len(parts) // 2)) + 1] = value.encode()  # an attribute's value
    data = written(partial(zipped, members=WORKBOOK | {name: b'"'.join(parts)}))
    if not is_refused(formats.read_votes, path, data):
        assert formats.read_votes(path).votes.classes == ("oak",)


def misshapen(value):
    """Copies of a JSON value with one part of it replaced."""
    yield from (None, 1, "", [], {}, [[1, 2]], [None], {"k": {}})
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        for part in misshapen(value[key]):
            copy = value.copy()
            copy[key] = part
            yield copy


@pytest.mark.parametrize("records", RECORDS)
def test_json_of_the_wrong_shape(path, records):
    texts = (json.dumps(value).encode() for value in misshapen(records))
    assert sum(is_refused(formats.read_votes, path, text) for text in texts) >= 8


def test_unreadable_paths(tmp_path, save):
    (tmp_path / "folder").mkdir()
    for target, cause in [
        (tmp_path / "absent.csv", "cannot be read"),
        (tmp_path / "folder", "holds no CSV"),
        (save(b"ARROW1\0"), "Arrow"),
        (save(b"<!DOCTYPE html>", "page.csv"), "web page"),
        (save(b" \n", "empty.csv"), "is empty"),
    ]:
        with pytest.raises(ValueError, match=cause):
            formats.read_votes(target)


def zip_claiming_too_much(name):
    data = bytearray(written(partial(zipped, members={name: LONG})))
    size = data.index(b"PK\x01\x02") + 24
    data[size : size + 4] = (2**30 + 1).to_bytes(4, "little")
    return data


HEADER = b"item,worker,label\n"
PAST_A_LIMIT = {
    "classes": lambda: HEADER + b"".join(b"%d,x,c%d\n" % (n % 9, n // 3) for n in range(30_003)),
    "free text": lambda: HEADER + b"".join(b"a,x,c%d\n" % n for n in range(100_000)),
    "columns": lambda: b"x," * 3_000_000,
    "cell": lambda: HEADER + b'a,x,"' + b"oak\n" * 250_001,
    "json cell": lambda: b'[{"item": "%s", "worker": 1, "label": 1}]' % (b"a" * 1_000_001),
    "line": lambda: HEADER + b"a," * 4_000_001,
    "nesting": lambda: b"[" * 5_000_000,
    "nesting in a line": lambda: b'{"item": 1}\n' + b'{"a":' * 1_000_000,
    "sparse records": lambda: b"".join(b'{"k%d": 1}\n' % n for n in range(20_000)),
    "gzip": lambda: gzip.compress(b"a,x,oak\n" * 2**17) * 1025,
    "zip": lambda: zip_claiming_too_much("a.csv"),
    "workbook": lambda: zip_claiming_too_much("xl/workbook.xml"),
}
UNDER_A_CAP = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
from ldlcc_ref.formats import read_votes
for path in sys.argv[1:]:
    try:
        print(read_votes(path))
    except ValueError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on memory")
def test_input_past_each_limit_is_refused_within_one_gigabyte(save):
    paths = [save(bytes(make()), name) for name, make in PAST_A_LIMIT.items()]
    command = [sys.executable, "-c", UNDER_A_CAP, *paths]
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    ended = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=120)
    for path, message in zip(paths, ended.stdout.splitlines(), strict=True):
        assert message.startswith(str(path)) and "the limit of" in message
