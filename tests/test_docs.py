import ast
import doctest
import inspect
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
from ldlcc_ref.simulation import simulate_job
from released import interface

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
PUBLIC_FUNCTIONS = {
    name: getattr(module, name)
    for module in (import_module(f"ldlcc_ref{suffix}") for suffix in interface.MODULES)
    for name in module.__all__
    if inspect.isfunction(getattr(module, name))
}


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)
    assert found, f"{page} has no {language} example"
    return found


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_python_examples_run(page, empty_folder, capsys):
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)
    assert capsys.readouterr().out
    assert all(0 <= confidence <= 1 for confidence in names["result"].confidence)


def test_python_examples_pass_strict_type_checks(empty_folder):
    for page in ("README.md", "docs/python.md", "docs/audit.md", "docs/testing.md"):
        Path(f"example_{Path(page).stem}.py").write_text("".join(blocks(page, "python")))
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


def test_the_readme_goes_from_an_export_to_a_final_file(empty_folder, capsys):
    job = simulate_job(n_items=300)
    votes = job.votes
    rows = (
        f"h{i},w{w},Approved,text {i},c{q}"
        for i, w, q in zip(votes.item, votes.worker, votes.label, strict=True)
    )
    header = "item,worker,status,text,label"
    Path("export.csv").write_text("\n".join([header, *rows]))
    lines = blocks("README.md", "sh")[-1].splitlines()
    for words in (shlex.split(line, comments=True) for line in lines if line.startswith("ldlcc ")):
        assert main(words[1:]) == 0
        if words[1] == "sheet":
            book = openpyxl.load_workbook(words[-1])
            header, *cells = book.worksheets[0].iter_rows()
            item, answer = ([cell.value for cell in header].index(c) for c in ("item", "answer"))
            for row in cells:
                row[answer].value = f"c{job.truth[int(row[item].value[1:])]}"
            book.save(words[-1])
    assert "At least 95% of these 300 labels" in capsys.readouterr().out
    assert Path("final.csv").read_text().startswith("item,label")


def test_every_flag_is_in_the_manual():
    flags = {flag.partition("=")[0] for flags in interface.commands().values() for flag in flags}
    assert flags - {"-h"} <= set(re.findall(r"--?[a-z][a-z-]*", text_of("docs/cli.md")))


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
