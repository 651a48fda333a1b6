import ast
import csv
import doctest
import inspect
import os
import pkgutil
import re
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import openpyxl
import pytest

import ldlcc_ref
from ldlcc_ref.cli import main
from ldlcc_ref.cli.demo import save_job
from ldlcc_ref.simulation import simulate_job
from released import interface

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
MANUAL = [page for page in PAGES if page.name != "changelog.md"]
PUBLIC_FUNCTIONS = {
    name: getattr(module, name)
    for module in (import_module(f"ldlcc_ref{suffix}") for suffix in interface.MODULES)
    for name in module.__all__
    if inspect.isfunction(getattr(module, name))
}


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page):
    """Each example's language and text."""
    return re.findall(r"^```(sh|python)\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)


def commands(block):
    """Each command of a shell block, with the text that it takes from a here-document."""
    one_command = r"^[^\n]*<<-? *'?(\w+)'?[^\n]*\n.*?^\1$|^[^\n#][^\n]*"
    joined = block.replace("\\\n", "")
    return [match[0] for match in re.finditer(one_command, joined, re.DOTALL | re.MULTILINE)]


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def answer_as_the_expert(path):
    """Fill in a sheet with the demo's true labels."""
    with open("job/gold.csv", newline="") as file:
        truth = dict(csv.reader(file))
    if path.endswith(".xlsx"):
        book = openpyxl.load_workbook(path)
        header, *rows = book.worksheets[0].iter_rows()
        item, answer = ([cell.value for cell in header].index(c) for c in ("item", "answer"))
        for row in rows:
            row[answer].value = truth[row[item].value]
        book.save(path)
        return
    with open(path, newline="", encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    for row in rows:
        row[header.index("answer")] = truth[row[header.index("item")]]
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])


def run_command(command, request):
    if re.search(r"\bpip install|-m venv", command):
        return  # .ci/run runs these, in fresh environments
    if not command.startswith("ldlcc ") or "<<" in command:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        subprocess.run(
            ["bash", "-ec", command], check=True, env=os.environ | {"PATH": path}, timeout=60
        )
        return
    words = shlex.split(command, comments=True)[1:]
    if words == ["demo", "--save", "job"]:  # the demo's own tests run the rest of it
        save_job(simulate_job(), Path("job"))
        return
    if words[0] == "demo" and set(words) & {"music", "labelme", "income"}:
        request.getfixturevalue("paper_server")
    assert main(words) == (2 if "# refused" in command else 0), command
    if words[0] == "sheet":
        answer_as_the_expert(words[words.index("-o") + 1])


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_every_example_runs(page, empty_folder, request):
    assert blocks(page), "each page starts with a command that runs"
    names = {}
    for language, block in blocks(page):
        if language == "python":
            exec(block, names)
        else:
            for command in commands(block):
                run_command(command, request)


def test_the_manual_is_short():
    assert sum(len(text_of(page).split()) for page in MANUAL) <= 13_000


def test_python_examples_pass_strict_type_checks(empty_folder):
    for page in ("README.md", "docs/python.md", "docs/audit.md", "docs/testing.md"):
        code = "".join(block for language, block in blocks(page) if language == "python")
        Path(f"example_{Path(page).stem}.py").write_text(code)
    Path("wrong.py").write_text("import ldlcc_ref\nldlcc_ref.label_items('v.csv', method='best')")
    mypy = [sys.executable, "-m", "mypy", "--strict", "--config-file", ROOT / "pyproject.toml"]
    files = [*map(str, empty_folder.iterdir()), "--follow-imports=silent", "--no-error-summary"]
    done = subprocess.run([*mypy, *files], cwd=ROOT, capture_output=True, text=True)
    assert re.fullmatch(r'.*wrong.py:2: error: Argument "method".*\n', done.stdout), done.stdout


@pytest.mark.parametrize("name", PUBLIC_FUNCTIONS)
def test_each_public_function_has_an_example(name):
    assert ">>>" in PUBLIC_FUNCTIONS[name].__doc__


@pytest.mark.parametrize("name", PUBLIC_FUNCTIONS)
def test_each_public_parameter_is_described(name):
    prose = PUBLIC_FUNCTIONS[name].__doc__.partition(">>>")[0]
    parameters = inspect.signature(PUBLIC_FUNCTIONS[name]).parameters
    assert set(parameters) <= set(re.findall(r"\w+", prose))


def test_docstring_examples_run(empty_folder):
    names = [module.name for module in pkgutil.walk_packages(ldlcc_ref.__path__, "ldlcc_ref.")]
    results = [doctest.testmod(import_module(name)) for name in names if "__main__" not in name]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > len(PUBLIC_FUNCTIONS)


def test_every_flag_is_in_the_manual():
    flags = {flag.partition("=")[0] for flags in interface.commands().values() for flag in flags}
    assert flags - {"-h"} <= set(re.findall(r"--?[a-z][a-z-]*", "".join(map(text_of, MANUAL))))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_paper_notes_name_real_functions_and_tests():
    references = re.findall(r"`([\w/]+\.py)::(\w+)`", text_of("paper_notes.md"))
    assert references
    for path, name in references:
        folder = "tests" if name.startswith("test_") else "ldlcc_ref"
        assert name in [getattr(n, "name", "") for n in ast.parse(text_of(f"{folder}/{path}")).body]
