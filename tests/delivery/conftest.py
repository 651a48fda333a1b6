import csv
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from ldlcc_ref.cli import main
from ldlcc_ref.formats.writing import write_files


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
        self.write("result.csv", self.result)

    def write(self, path, columns):
        write_files([(path, columns)], inputs=())

    def run(self, command, status=0, on="result.csv"):
        """What the command printed, standard output first."""
        name, *flags = shlex.split(command)
        actual = main([name, str(on), *flags])
        printed = self.capsys.readouterr()
        assert actual == status, printed.err
        return printed.out + printed.err

    def follow(self, printed, command, status=0):
        """Run the last `ldlcc COMMAND ...` that was printed, as it stands."""
        name, on, *flags = shlex.split(re.findall(f": ldlcc ({command} .*)", printed)[-1])
        return self.run(shlex.join([name, *flags]), status, on)

    def figures(self, flags, status=0, on="result.csv"):
        printed = self.run(f"deliver {flags} -o final.csv --json", status, on)
        return json.JSONDecoder().raw_decode(printed)[0]

    def take_truth(self, path):
        self.truth = {row["item"]: row["gold"] for row in self.rows(path)}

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
        """Fill in every blank. The truth of a question is under the key (item, question)."""
        rows = self.rows(path)
        for row in rows:
            for name, cell in row.items():
                role, _, question = name.partition(":")
                if role == "answer" and not cell:
                    row[name] = self.truth[(row["item"], question) if question else row["item"]]
        self.save(path, rows)
        return rows

    def all_sheets(self, goal="", on="result.csv"):
        """Answer sheets until one is empty. Returns the flag that lists them."""
        self.run(f"sheet {goal} -o sheet_0.csv", on=on)
        sheets = []
        while self.rows(f"sheet_{len(sheets)}.csv"):
            sheets.append(f"sheet_{len(sheets)}.csv")
            self.answer(sheets[-1])
            self.run(f"sheet --answers {' '.join(sheets)} -o sheet_{len(sheets)}.csv", on=on)
        return f"--answers {' '.join(sheets)}"

    def both_sheets(self):
        """On this result, the first look is followed by the review."""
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
