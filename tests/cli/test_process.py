"""The command as a process: signals, pipes, terminals and missing extras."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import ldlcc_ref
from ldlcc_ref.cli import main, terminal

pytestmark = pytest.mark.usefixtures("job")
LDLCC = [sys.executable, "-m", "ldlcc_ref"]
FIT = ["calibrate", "votes.csv", "--features", "features.csv"]


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="this system has no pseudo-terminals")
def test_a_terminal_shows_progress_and_ctrl_c_leaves_the_old_output():
    Path("result.csv").write_text("old")
    ours, theirs = os.openpty()
    pytest.importorskip("termios").tcsetwinsize(theirs, (24, 80))
    with subprocess.Popen(
        [*LDLCC, *FIT, "--epochs", "1000000", "-o", "result.csv"],
        stderr=theirs,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a runner may ignore it
    ) as process:
        os.close(theirs)
        shown = b""
        while b"training" not in shown:
            shown += os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        while b"interrupted" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert process.returncode == 130
    assert b"Traceback" not in shown
    assert Path("result.csv").read_text() == "old"
    assert len(os.listdir()) == 5


def test_standard_input_to_standard_output():
    votes = Path("votes.csv").read_bytes()
    done = subprocess.run([*LDLCC, "convert", "-"], input=votes, capture_output=True)
    assert done.stdout == votes
    assert b"450 rows = 450 votes + 0 skipped" in done.stderr


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*LDLCC, "convert", "votes.csv"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_missing_extra_is_named_before_any_work(ldlcc, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    run = ldlcc("calibrate", "votes.csv", "--report", "page.html", status=2)
    assert run.err.endswith('pip install ".[plot]"\n')
    assert run.err.count("\n") == 1


def test_the_version(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"ldlcc {ldlcc_ref.__version__}\n"


@pytest.mark.parametrize("command", ["convert votes.csv", "demo", "calibrate --help"])
def test_a_closed_standard_output_gives_no_traceback(command):
    done = subprocess.run(
        [*LDLCC, *command.split()], preexec_fn=lambda: os.close(1), stderr=subprocess.PIPE
    )
    assert b"Traceback" not in done.stderr
    assert done.returncode == (0 if "help" in command else 2)


def test_control_characters_are_spelled_out(capsys):
    terminal.say("a\x1b[2J\nb")
    assert capsys.readouterr().err == "a\\x1b[2J\\nb\n"
