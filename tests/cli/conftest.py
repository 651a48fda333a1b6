import csv
import io
from types import SimpleNamespace

import pytest

from ldlcc_ref.cli import main
from ldlcc_ref.cli.demo import save_job
from ldlcc_ref.simulation import simulate_job


@pytest.fixture
def ldlcc(capsys):
    """Run a command that must end with `status`. `rows` is its CSV output, by first column."""

    def run(*arguments, status=0):
        code = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert code == status, err
        rows = {next(iter(row.values())): row for row in csv.DictReader(io.StringIO(out))}
        return SimpleNamespace(out=out, err=err, rows=rows)

    return run


@pytest.fixture
def job(tmp_path, monkeypatch):
    """A working folder with a simulated votes.csv, features.csv and gold.csv of 150 items."""
    simulated = simulate_job(n_items=150, n_workers=8, n_classes=3, n_features=4, votes_per_item=3)
    save_job(simulated, tmp_path)
    monkeypatch.chdir(tmp_path)
    return simulated
