"""Tables as people save them."""

import csv
import gzip
import io
import json
import re
import unicodedata

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobs import vote_triples
from ldlcc_ref.formats import read_votes

LONG = "item,worker,label\na,x,chêne\na,y,elm\nb,x,elm\n"
VOTES = [("a", "x", "chêne"), ("a", "y", "elm"), ("b", "x", "elm")]

awkward = st.text(st.sampled_from("ab1 ,;|\t\"'\n\r#=é猫😀\\{[") | st.characters(), max_size=6)
# Spaces around a name are stray by definition, and a leading apostrophe may be the guard.
names = awkward.map(lambda text: unicodedata.normalize("NFC", text).strip()).filter(
    lambda text: text and text[0] not in "'\ufeff" and "\0" not in text and is_encodable(text)
)


def is_encodable(text):
    return not any("\ud800" <= letter <= "\udfff" for letter in text)


@st.composite
def jobs(draw):
    items, workers, labels = (
        draw(st.lists(names, min_size=1, max_size=4, unique=True)) for _ in "iwl"
    )
    pairs = st.tuples(st.sampled_from(items), st.sampled_from(workers))
    answers = draw(st.dictionaries(pairs, st.sampled_from(labels), min_size=1))
    return [(*pair, label) for pair, label in answers.items()], labels


dialects = st.fixed_dictionaries(
    {
        "separator": st.sampled_from(",;\t|"),
        "end": st.sampled_from(["\n", "\r\n", "\r"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "above": st.sampled_from([[], [["Tree survey"], []], [["# saved today"], ["# by us"]]]),
        "extras": st.sets(st.sampled_from(["sep", "gaps", "spaces", "trailing", "gzip", "cut"])),
    }
)


def render(rows, *, separator, end, encoding, quoting, above, extras):
    if "spaces" in extras:
        rows = [[f" {cell} " for cell in row] for row in rows]
    if "trailing" in extras:
        rows = [[*row, ""] for row in rows]
    if "gaps" in extras:
        rows = [rows[0], [], *rows[1:], [""] * len(rows[0])]
    lines = [f"sep={separator}"] if "sep" in extras else []
    for row in above + rows:
        buffer = io.StringIO()
        csv.writer(buffer, delimiter=separator, quoting=quoting).writerow(row)
        lines.append(buffer.getvalue()[:-2])
    data = (end.join(lines) + ("" if "cut" in extras else end)).encode(encoding)
    return gzip.compress(data) if "gzip" in extras else data


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("dialects") / "job"


@settings(max_examples=200)
@given(jobs(), dialects, st.permutations(range(3)), st.sampled_from([str.lower, str.upper]))
def test_long_tables_read_back_unchanged(path, job, dialect, order, case):
    votes, classes = job
    rows = [[case(name) for name in ("item", "worker", "label")], *votes]
    path.write_bytes(render([[row[i] for i in order] for row in rows], **dialect))
    assert sorted(vote_triples(read_votes(path, classes=classes).votes)) == sorted(votes)


@settings(max_examples=100)
@given(jobs(), dialects)
def test_wide_tables_read_back_unchanged(path, job, dialect):
    votes, classes = [(item, f"w{worker}", label) for item, worker, label in job[0]], job[1]
    items, workers = (sorted({vote[part] for vote in votes}) for part in (0, 1))
    cell = {(item, worker): label for item, worker, label in votes}
    rows = [[item, *(cell.get((item, worker), "") for worker in workers)] for item in items]
    path.write_bytes(render([["item", *workers], *rows], **dialect))
    file = read_votes(path, format="wide", classes=classes)
    assert sorted(vote_triples(file.votes)) == sorted(votes)


@given(jobs(), st.booleans(), st.booleans())
def test_json_reads_back_unchanged(path, job, by_line, ascii_only):
    votes, classes = job
    records = [dict(zip(("item", "worker", "label"), vote, strict=True)) for vote in votes]
    parts = [
        json.dumps(part, ensure_ascii=ascii_only) for part in (records if by_line else [records])
    ]
    path.write_bytes("\n".join(parts).encode())
    assert sorted(vote_triples(read_votes(path, classes=classes).votes)) == sorted(votes)


@pytest.mark.parametrize(
    "content",
    [
        LONG.encode("cp1252"),
        LONG.encode("utf-16-le"),
        LONG.encode("utf-16-be"),
        LONG.replace(",", "  "),
        "Tree survey,,\n,,\nExported by,admin,\n" + LONG,
        LONG.replace(",", " | ").replace("\n", "\n---|---|:--\n", 1),
        "Task,Trees\n" + LONG,
        "What,Who,Said\n" + LONG,
        LONG.replace("\nb", "\n   \n\ufeffitem,worker,label\r\nb"),
        "".join(f",{line}\n" for line in LONG.splitlines()),
    ],
)
def test_other_ways_of_saving(save, content):
    assert vote_triples(read_votes(save(content)).votes) == VOTES


def test_a_late_accent_and_damaged_utf8(save):
    text = "item,worker,label\n" + "a,x,oak\n" * 30_000 + "b,x,chêne\n"
    assert "chêne" in read_votes(save(text.encode("cp1252"))).votes.classes
    with pytest.raises(ValueError, match="line 5 is not valid utf-8.*--encoding"):
        read_votes(save(LONG.encode() + b"c,x,\xe9\n"))


def test_a_guessed_encoding_is_shown(save):
    assert "Windows-1252, which gives 'chêne'" in read_votes(save(LONG.encode("cp1252"))).notes[0]


@pytest.mark.parametrize(
    ("word", "encoding"),
    [("дуб", "cp1251"), ("да", "cp1251"), ("樫", "shift_jis"), ("橡树", "gbk"), ("dąb", "cp1250")],
)
def test_other_code_pages_need_naming(save, word, encoding):
    path = save(LONG.replace("chêne", word).encode(encoding))
    assert re.search("Windows-1252, which gives .*--encoding", read_votes(path).notes[0])
    assert word in read_votes(path, encoding=encoding).votes.classes


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        ("c,x\n", "line 1206 has 2 cells"),
        ("c,x,oak,red\n", "line 1206 has 4 cells.*quotes"),
        ('c,x,"oak\nd,x,elm\n', "line 1206: a quote is not closed"),
        ("c,x,oak\0\n", "line 1206 has a NUL"),
        ("c,x,ash\n", "line 1206, item 'c'"),
    ],
)
def test_faults_are_placed_past_cells_with_line_breaks(save, tail, message):
    text = "item,worker,label\n" + '"a\nb",x,oak\n' + "a,x,oak\n" * 1200 + '"a\nc",x,oak\n'
    with pytest.raises(ValueError, match=message):
        read_votes(save(text + tail), classes=["oak"])


def test_rows_lost_between_stray_quotes_are_noted(save):
    text = 'item;worker;label;text\na;x;oak;"tall\nb;x;oak;wide\nc;x;elm;9"\n'
    assert "line 2: a quoted cell seems to hold whole rows" in read_votes(save(text)).notes[0]


def test_the_limit_of_the_csv_module_is_left_alone(save):
    before = csv.field_size_limit()
    assert len(read_votes(save(f"item,worker,label\n{'a' * 200_000},x,oak\n")).votes) == 1
    assert csv.field_size_limit() == before < 200_000


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_workbooks(tmp_path):
    rows = [["Survey"], [], [None, "Item", "Worker", "Label"], [None, 7.0, "x", 1], [None, 8, "x"]]
    path = workbook(tmp_path / "job.xlsx", about=[["Read me"], ["Trees of the park"]], votes=rows)
    file = read_votes(path)
    assert vote_triples(file.votes) == [("7", "x", "1")]
    assert file.skipped == {"no label": 1}
    workbook(path, first=rows, second=[["item", "worker", "label"], *VOTES])
    with pytest.raises(ValueError, match="'first', 'second'.*--sheet"):
        read_votes(path)
    with pytest.raises(ValueError, match="no sheet 'third'"):
        read_votes(path, sheet="third")
    assert vote_triples(read_votes(path, sheet="second").votes) == VOTES
