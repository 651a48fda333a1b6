import csv
import io
import json
import os
import subprocess
import sys

import numpy as np
import pytest

from ldlcc_ref.formats import (
    check_outputs,
    read_columns,
    read_votes,
    replacing,
    write_files,
    write_table,
)

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and signals")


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
    votes = read_votes(path, classes=names).votes
    assert sorted(votes.items) == sorted(votes.workers) == sorted(names)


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


def test_standard_output_is_utf8_in_any_locale(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    write_table(None, {"item": ["猫"]})
    assert sys.stdout.buffer.getvalue() == "item\n猫\n".encode()


@pytest.mark.parametrize("name", ["out.xlsx", "out.json", "out.csv.gz"])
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
    with pytest.raises(KeyboardInterrupt), replacing(old) as table, replacing(tmp_path / "p.html"):
        write_table(table, {"x": [1]})
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [old] and old.read_text() == "old"


def test_an_open_file_takes_its_format_from_the_target(tmp_path):
    with replacing(tmp_path / "out.jsonl") as file:
        write_table(file, {"x": [1]})
    assert (tmp_path / "out.jsonl").read_text() == '{"x": 1}\n'


def run(code, path):
    start = (
        "import os, resource, sys; from ldlcc_ref.formats import replacing\n"
        "from ldlcc_ref.formats.writing import write_table; path = sys.argv[1]\n"
    )
    return subprocess.run(
        [sys.executable, "-c", start + code, path], capture_output=True, text=True
    )


@posix_only
def test_a_failed_write_leaves_the_old_output(save, tmp_path):
    old = save("old")
    limit = "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    ended = run(f"{limit}; write_table(path, {{'x': range(100_000)}})", old)
    assert f"ValueError: {old} cannot be written" in ended.stderr
    assert list(tmp_path.iterdir()) == [old] and old.read_text() == "old"


@posix_only
def test_a_killed_write_leaves_the_old_output(save):
    old = save("old")
    code = "with replacing(path) as file: write_table(file, {'x': [1]}); os.kill(os.getpid(), 9)"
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
        (["export"], "names a folder"),
        (["new/"], "names a folder"),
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
        write_files([(tmp_path / "out.csv", {"x": [1]}), ("/dev/full", content)][::step])
    assert not list(tmp_path.iterdir())


def test_a_terminal_is_sent_no_escape_sequence(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stdout", terminal)
    write_table(None, {"item": ["a\x1b[2Jb"]})
    assert terminal.getvalue() == "item\na\\x1b[2Jb\n"


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet"])
def test_any_table_reads_back_as_text(tmp_path, suffix):
    path = tmp_path / f"out.{suffix}"
    write_table(path, {"item": ["007", "=a"], "n": np.array([1, 2]), "x": np.array([0.5, np.nan])})
    table = read_columns(path)
    assert table.header == ["item", "n", "x"]
    assert table.columns == [["007", "=a"], ["1", "2"], ["0.5", ""]]
