import csv
import io
import json
import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ldlcc_ref.formats.table import open_table
from ldlcc_ref.formats.writing import check_outputs, input_paths, write_files

SUFFIXES = ["csv", "tsv", "jsonl", "parquet", "xlsx"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and signals")


@pytest.fixture
def save(tmp_path):
    def save(text, name="job.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return path

    return save


def write_table(path, columns):
    write_files([(path, columns)], inputs=())


class Fatal(list):
    """A column that ends the program when its cells are written."""

    def __getitem__(self, rows):
        raise KeyboardInterrupt


def test_formulas_stay_text_and_numbers_are_untouched(tmp_path):
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "＝1", "'=1", "\t=1", " =1", "\r=1"]
    plain = ["-1", "+2.5e3", "<script>", "$x$", "'tis", "a;=1"]
    names, path = risky + plain, tmp_path / "out.csv"
    write_table(path, {"item": names, "worker": names, "label": names, "=header": names})
    with open(path, newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert header[3] == "'=header"
    assert all(row[0].startswith(f"'{name}") for name, row in zip(risky, rows, strict=False))
    assert [row[0] for row in rows[len(risky) :]] == plain
    assert b'"a;=1"' in path.read_bytes()
    assert open_table(path).column(0).cells() == names


def test_kinds_of_value(tmp_path):
    columns = {
        "%s": np.array(["=é", "b"]),
        "x": np.array([0.30000000000000004, np.nan]),
        "n": np.array([1, -2]),
        "mixed": [None, np.float32(0.5)],
    }
    write_table(tmp_path / "out.csv", columns)
    text = (tmp_path / "out.csv").read_bytes().decode()
    assert text == "%s,x,n,mixed\n'=é,0.30000000000000004,1,\nb,,-2,0.5\n"
    write_table(tmp_path / "out.JSONL", columns)
    assert list(map(json.loads, (tmp_path / "out.JSONL").read_bytes().splitlines())) == [
        {"%s": "=é", "x": 0.30000000000000004, "n": 1, "mixed": None},
        {"%s": "b", "x": None, "n": -2, "mixed": 0.5},
    ]


def test_numbers_that_recur_are_spelled_as_others_are(tmp_path):
    write_table(tmp_path / "out.csv", {"x": np.array([0.1, 2.0] * 10 + [np.nan]), "n": range(21)})
    assert (tmp_path / "out.csv").read_text().split()[-3:] == ["0.1,18", "2.0,19", ",20"]


def test_standard_output_is_utf8_in_any_locale(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    write_table(None, {"item": ["猫"]})
    assert sys.stdout.buffer.getvalue() == "item\n猫\n".encode()


@pytest.mark.parametrize("name", ["out.xls", "out.json", "out.csv.gz"])
def test_other_formats_are_refused(tmp_path, name):
    with pytest.raises(ValueError, match="are not written"):
        write_table(tmp_path / name, {"x": [1]})
    with pytest.raises(ValueError, match="are not written"):
        check_outputs([tmp_path / name], [])


def test_columns_must_be_of_one_length():
    with pytest.raises(ValueError, match="equal length"):
        write_table(None, {"x": [1], "y": [1, 2]})


def test_an_interruption_leaves_every_output_as_it_was(save, tmp_path):
    old = save("old", "out.csv")
    with pytest.raises(KeyboardInterrupt):
        write_files([(old, {"x": [1]}), (tmp_path / "new.csv", {"x": Fatal([1])})], inputs=())
    assert list(tmp_path.iterdir()) == [old] and old.read_text() == "old"


@pytest.mark.parametrize("content", [{"x": [1]}, "page", b"model"])
def test_no_output_replaces_an_input_wherever_the_program_has_moved(save, monkeypatch, content):
    votes = save("votes")
    monkeypatch.chdir(votes.parent)
    result = SimpleNamespace(inputs=input_paths(["job.csv", {"item": [1]}], None, "oak,elm"))
    assert result.inputs == (votes,)
    assert not input_paths((["job.csv"], ["ada"], ["oak"]))  # an id, in a tuple of columns
    monkeypatch.chdir(votes.parent.parent)
    with pytest.raises(ValueError, match="also the input"):
        write_files([(votes, content)], inputs=input_paths(result))
    assert votes.read_text() == "votes"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_sheet_is_replaced_only_while_it_is_untouched(tmp_path, suffix):
    def is_blank(table):
        return table.column(1).names == [""]

    path = tmp_path / f"sheet.{suffix}"
    for columns in ({"x": [1]}, {"item": ["a"], "answer": [""], "ticket": ["t"]}):
        write_table(path, columns)
    answered = {"item": ["a"], "answer": ["oak"], "ticket": ["t"]}
    write_files([(path, answered)], inputs=(), is_untouched=is_blank)
    for is_untouched in (None, is_blank):
        with pytest.raises(ValueError, match="may hold answers"):
            write_files([(path, {"x": [1]})], inputs=(), is_untouched=is_untouched)


@pytest.mark.parametrize(
    "text",
    [
        "item,answer\na,oak\n",
        "a,oak,/row=0123456789abcdef\n",
        'Round 1\nitem;Ticket\n"a;t\n',
        "PK\3\4 a workbook that was cut short",
    ],
)
def test_what_is_left_of_a_sheet_is_not_replaced(save, text):
    with pytest.raises(ValueError, match="may hold answers"):
        write_files([(save(text), {"x": [1]})], inputs=(), is_untouched=lambda table: True)


def test_a_model_and_a_result_with_such_words_are_replaced(save, tmp_path):
    np.savez(tmp_path / "model.npz", x=[1])
    check_outputs([tmp_path / "model.npz", save("item,label\na,ticket\n")], (), [".npz"])


def run(code, path):
    start = (
        "import os, resource, sys; from ldlcc_ref.formats.writing import write_files\n"
        "path = sys.argv[1]\n"
    )
    return subprocess.run(
        [sys.executable, "-c", start + code, path], capture_output=True, text=True
    )


@posix_only
def test_a_failed_write_leaves_the_old_output(save, tmp_path):
    old = save("old")
    limit = "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    ended = run(f"{limit}; write_files([(path, {{'x': range(100_000)}})], inputs=())", old)
    assert f"ValueError: {old} cannot be written" in ended.stderr
    assert list(tmp_path.iterdir()) == [old] and old.read_text() == "old"


@posix_only
def test_a_killed_write_leaves_the_old_output(save):
    old = save("old")
    code = (
        "class Fatal(list): __getitem__ = lambda *_: os.kill(os.getpid(), 9)\n"
        "write_files([(path, {'x': Fatal([1])})], inputs=())"
    )
    assert run(code, old).returncode == -9
    assert old.read_text() == "old"


@posix_only
def test_links_permissions_and_pipes_survive(save, tmp_path):
    target, link, pipe = save("old"), tmp_path / "link.csv", tmp_path / "pipe"
    target.chmod(0o640)
    link.symlink_to(target)
    write_table(link, {"x": [1]})
    assert link.is_symlink() and target.read_text() == "x\n1\n"
    assert target.stat().st_mode & 0o777 == 0o640
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_table(pipe, {"x": [2]})
        assert reader.read() == "x\n2\n" and pipe.is_fifo()


@posix_only
@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        (["votes.csv"], "also the input"),
        (["soft.csv"], "also the input"),
        (["hard.csv"], "also the input"),
        (["export/out.csv"], "inside the input folder"),
        (["out.csv", "./out.csv"], "two outputs"),
        (["absent/out.csv"], "does not exist"),
        (["export"], "Is a directory"),
        (["new/"], "no file's name"),
        (["x" * 300], "too long"),
    ],
)
def test_outputs_are_checked_before_any_work(save, tmp_path, monkeypatch, outputs, message):
    monkeypatch.chdir(tmp_path)
    inputs = [save("votes", "votes.csv"), None, save("votes", "export/x.jsonl").parent]
    os.symlink("votes.csv", "soft.csv")
    os.link("votes.csv", "hard.csv")
    check_outputs([None, "out.csv", "page.html"], inputs)
    with pytest.raises(ValueError, match=message):
        check_outputs(outputs, inputs)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("content", [{"x": [1]}, "page", b"model"])
@pytest.mark.parametrize("step", [1, -1])
def test_a_full_disk_is_blamed_on_its_own_file_and_nothing_is_written(tmp_path, content, step):
    with pytest.raises(ValueError, match="^/dev/full cannot be written"):
        write_files([(tmp_path / "out.csv", {"x": [1]}), ("/dev/full", content)][::step], inputs=())
    assert not list(tmp_path.iterdir())


def test_a_terminal_is_sent_no_escape_sequence(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stdout", terminal)
    write_table(None, {"item": ["a\x1b[2Jb"]})
    assert terminal.getvalue() == "item\na\\x1b[2Jb\n"


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.text(" '\"=-,;|\t\r\n#[é07.\x1b", max_size=6), min_size=1, max_size=5))
@example(["tile_x0000_y0001", "<r><t>a</t></r>", "{=1}", "http://a.example", "007", "#REF!"])
def test_any_text_reads_back_exactly(tmp_path_factory, suffix, texts):
    path = tmp_path_factory.mktemp("out") / f"out.{suffix}"
    numbers = np.arange(len(texts)) + 0.5
    write_table(path, {"item": texts, **dict.fromkeys("uvwxyz", numbers)})
    table = open_table(path)
    assert table.titles == ["item", *"uvwxyz"]
    assert table.column(0, exact=True).cells() == texts
    assert table.column(2).cells() == list(map(str, numbers))


def test_parquet_takes_a_column_of_mixed_types_as_text(tmp_path):
    write_table(tmp_path / "out.parquet", {"item": [7, "a", 2**70]})
    assert open_table(tmp_path / "out.parquet").column(0).cells() == ["7", "a", str(2**70)]


def test_a_dash_is_no_name_for_an_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="no file's name"):
        write_files([("-", {"item": ["a"]})], inputs=())
    assert not list(tmp_path.iterdir())
