import csv
from pathlib import Path

import numpy as np
import pytest

from ldlcc_ref.cli import main
from ldlcc_ref.formats import write_table


class Desk:
    """A simulated result in the working folder, and an expert who knows the truth."""

    def __init__(self, capsys):
        self.capsys = capsys
        self.make(["true", "false"], [f"{i:04}" for i in range(300)])

    def make(self, classes, items):
        random, N = np.random.default_rng(0), len(items)
        confidence, labels = 0.5 + random.beta(3, 1, N) / 2, random.integers(len(classes), size=N)
        truth = (labels + (random.random(N) > confidence)) % len(classes)
        self.truth = {item: classes[q] for item, q in zip(items, truth, strict=True)}
        self.result = {
            "item": items,
            "label": [classes[q] for q in labels],
            "confidence": confidence,
            "raw_confidence": confidence,
            "votes": [3] * N,
            "status": ["ok"] * N,
        }
        write_table("result.csv", self.result)

    def run(self, command, status=0):
        """What the command printed."""
        name, *flags = command.split()
        actual = main([name, "result.csv", *flags])
        printed = self.capsys.readouterr()
        assert actual == status, printed.err
        return printed.out + printed.err

    def rows(self, path):
        with open(path, newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def save(self, path, rows, **dialect):
        names = list(dict.fromkeys(name for row in rows for name in row))
        with open(path, "w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, names, **dialect)
            writer.writeheader()
            writer.writerows(rows)

    def answer(self, path):
        rows = [row | {"answer": self.truth[row["item"]]} for row in self.rows(path)]
        self.save(path, rows)
        return rows

    def both_sheets(self):
        self.run("sheet -o audit.csv")
        audit = self.answer("audit.csv")
        self.run("sheet --answers audit.csv -o review.csv")
        return audit, self.answer("review.csv")

    def deliver(self, sheets="audit.csv review.csv", status=0):
        printed = self.run(f"deliver --answers {sheets} -o final.csv", status)
        return printed, Path("final.csv").read_bytes() if status < 2 else None


@pytest.fixture
def desk(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return Desk(capsys)
