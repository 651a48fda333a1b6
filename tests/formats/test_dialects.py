"""Tables as people save them."""

import csv
import gzip
import io
import json
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobs import vote_triples
from ldlcc_ref.errors import InputError
from ldlcc_ref.formats import read_votes
from ldlcc_ref.formats.guards import NOT_TEXT
from ldlcc_ref.formats.tables import as_table, as_tables, plain
from ldlcc_ref.formats.tables.cells import SPREADSHEET_ERRORS

LONG = "item,worker,label\na,x,chêne\na,y,elm\nb,x,elm\n"
VOTES = [("a", "x", "chêne"), ("a", "y", "elm"), ("b", "x", "elm")]

awkward = st.text(st.sampled_from("ab1 ,;|\t\"'\n\r#=é猫😀\\{[") | st.characters(), max_size=6)
# Spaces around a name are stray by definition, and a leading apostrophe may be the guard.
names = awkward.map(lambda text: unicodedata.normalize("NFC", text).strip()).filter(
    lambda text: text and text[0] not in "'\ufeff" and is_a_value(text)
)


def is_a_value(text):
    may_pass_for_rows = set(text) & set("\r\n") and set(text) & set(",;|\t")
    return not (NOT_TEXT.search(text) or text in SPREADSHEET_ERRORS or may_pass_for_rows)


@st.composite
def jobs(draw):
    items, workers, labels = (
        draw(st.lists(names, min_size=1, max_size=4, unique=True)) for _ in "iwl"
    )
    workers = [f"w{name}" for name in workers]  # or one might be called `gold`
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
    votes, classes = job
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
        "```csv\n" + LONG + "```\n",
        "What,Who,Said\n" + LONG,
        LONG.replace("\nb", "\n   \n\ufeffitem,worker,label\r\nb"),
        "".join(f",{line}\n" for line in LONG.splitlines()),
    ],
)
def test_other_ways_of_saving(save, content):
    assert vote_triples(read_votes(save(content)).votes) == VOTES


def test_a_late_accent_and_damaged_utf8(save):
    text = "item,worker,label\n" + "a,x,oak\n" * 150_000 + "b,x,chêne\n"
    assert "chêne" in read_votes(save(text.encode("cp1252"))).votes.classes
    with pytest.raises(ValueError, match="line 5 is not valid utf-8.*encoding="):
        read_votes(save(LONG.encode() + b"c,x,\xe9\n"))


def test_a_terminals_colours_are_no_encoding(save):
    rows = [["a", "\x1b[31moak\x1b[0m"], *[["b", "elm"]] * 200]
    table = as_table(save("item,label\n" + "\n".join(map(",".join, rows))))
    assert (table.head[0], table.notes) == (rows[0], [])


def test_an_unnamed_column_may_stand_anywhere_in_the_header(save):
    assert as_table(save("ada,bea,cy,\n1,1,2,0\n2,1,2,1\n")).header == ["ada", "bea", "cy", ""]


def test_a_guessed_encoding_is_shown(save):
    assert "Windows-1252, which gives 'chêne'" in read_votes(save(LONG.encode("cp1252"))).notes[0]


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("старый дуб в парке", "cp1251"),
        ("μια μεγάλη βελανιδιά", "cp1253"),
        ("公園の古い樫の木です", "shift_jis"),
        ("公园里的老橡树", "gbk"),
    ],
)
def test_other_code_pages_are_refused_with_advice_that_works(save, words, encoding):
    path = save(LONG.replace("chêne", words).encode(encoding))
    with pytest.raises(InputError) as error:
        read_votes(path)
    advice = error.value.options[0]
    assert words in read_votes(path, **{advice.name: advice.value}).votes.classes


def test_a_named_encoding_is_used_unless_the_file_is_sound_utf8(save):
    for written in ("cp1250", "utf-8", "utf-16"):
        path = save(LONG.replace("chêne", "dąb").encode(written))
        assert "dąb" in read_votes(path, encoding="cp1250").votes.classes
    with pytest.raises(ValueError, match="'cp125' is unknown"):
        read_votes(path, encoding="cp125")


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


STRAY = 'item;worker;text;label\na;x;"tall;oak\nb;x;wide;oak\nc;x;9";elm\n'


@pytest.mark.parametrize(
    "content", [STRAY, "Trees\n" + STRAY.replace(";", "\t"), 'item,label\n1,"oak\n2,9"\n']
)
def test_rows_between_stray_quotes_are_never_lost(save, content):
    with pytest.raises(ValueError, match="a quoted cell runs to line .* whole rows"):
        read_votes(save(content))


def test_with_as_many_tabs_on_each_line_a_stray_quote_is_text(save):
    table = as_table(save(STRAY.replace(";", "\t").replace("wide", '"a ""b"""')))
    assert table[2].cells() == ['"tall', 'a "b"', '9"']


@pytest.mark.parametrize("text", ["Oak\nold, tall", "Oak\nworth 1,000", "Which?\noak,elm"])
def test_text_with_a_comma_and_a_line_break_is_one_cell(save, text):
    assert as_table(save(f'item,text\n1,"{text}"\n')).head == [["1", text]]


def test_the_limit_of_the_csv_module_is_left_alone(save):
    before = csv.field_size_limit()
    assert len(read_votes(save(f"item,worker,label\n{'a' * 200_000},x,oak\n")).votes) == 1
    assert csv.field_size_limit() == before < 200_000


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ('"item","ada"\n"a",NA\n"NA","x,NA,y"\n', [["a", ""], ["NA", "x,NA,y"]]),
        ('"item";"ada"\r\nNA;"NA"\r\n"b";NAN\r\n', [["", "NA"], ["b", "NAN"]]),
        ("item,ada\na,NA\n", [["a", "NA"]]),
    ],
)
def test_na_without_quotes_is_empty_where_text_is_quoted(save, content, rows):
    assert as_table(save(content)).head == rows


def test_a_word_that_is_a_class_is_never_read_as_empty(save):
    (table,) = as_tables(save('"item","ada","bea"\n"a",NA,"#N/A"\n'), keep=["NA", "#N/A"])
    assert table.head == [["a", "NA", "#N/A"]]


@pytest.mark.parametrize("gap", ["n/a", "#DIV/0!"])
def test_a_sparse_first_row_of_numbers_is_no_title(save, gap):
    table = as_table(save(f"{gap},,1,,\n,1,1,0,0\n0,0,,0,1\n"))
    assert table.lacks_header() and table.headless().n_rows == 3


def test_a_first_row_of_answers_may_recur(save):
    table = as_table(save("1,,1\n2,2,2\n1,,1\n"))
    assert table.lacks_header()
    assert table.headless()[0].cells() == ["1", "2", "1"]
    assert not table.notes


lines = st.lists(st.sampled_from(["a", "é", "longer than 8", '"', '""', ",", " ", "\r", "\n"]))
cells = st.sampled_from(["", "a", "ab", '"a"', '"a,""b"', " c", "x" * 9, "é" * 40, "item"])


@settings(max_examples=150)
@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=5), lines, st.sampled_from([1, 250]))
def test_the_quick_way_through_a_file_gives_what_the_careful_one_does(path, rows, odd, times):
    text = "item,label\n" + "".join(f"{a},{b}\n" for a, b in rows) * times + "".join(odd)
    path.write_bytes(text.encode())

    def outcome(is_quick):
        try:
            table = as_table(path)
            if not is_quick:
                table.cells.plain = None
            return table[1].cells(), table[0].names, table[0].cells(), table.lines.tolist()
        except ValueError as error:
            return str(error)

    assert outcome(is_quick=True) == outcome(is_quick=False)


def test_the_quick_way_joins_its_blocks_and_survives_equal_hashes(save, monkeypatch):
    items = [f"item {number % 700}" for number in range(2000)]
    path = save("item,label\r\n" + "".join(f'{item},"oak"\r\n' for item in items))
    monkeypatch.setattr(plain, "_BLOCK", 5000)
    for mixer in (plain._MIXER, np.uint64(0)):
        monkeypatch.setattr(plain, "_MIXER", mixer)
        table = as_table(path)
        assert table[0].cells() == items and table[1].names == ["oak"]
        assert table.cells.plain is not None
