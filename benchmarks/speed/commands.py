"""The commands of a labelling job, as whole processes, at two sizes."""

import csv
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from benchmarks.speed.jobs import large_job, write_votes
from benchmarks.speed.measure import Process, Row, require, run_python
from ldlcc_ref.formats.writing import write_files

COMMANDS = {
    "label": "votes.csv -o result.csv",
    "evaluate": "result.csv --gold gold.csv",
    "sheet": "result.csv --budget 500 -o sheet.csv",
    "deliver": "result.csv --answers sheet.csv -o final.csv",
}


def answer(path: str, truth: dict[str, str]) -> None:
    with open(path, newline="", encoding="utf-8-sig") as file:
        rows = [row | {"answer": truth[row["item"]]} for row in csv.DictReader(file)]
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def run_job(n_votes: int) -> dict[str, Process]:
    job = large_job(n_votes // 5)
    labels = [job.votes.classes[q] for q in job.truth]
    runs = {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_votes("votes.csv", job.votes)
        write_files([("gold.csv", {"item": job.votes.items, "label": labels})], inputs=())
        for name, flags in COMMANDS.items():
            runs[name] = run_python(["-m", "ldlcc_ref", name, *flags.split()])
            if name == "sheet":
                answer("sheet.csv", dict(zip(job.votes.items, labels, strict=True)))
    require(f"of these {len(labels):,} labels" in runs["deliver"].said, runs["deliver"].said)
    return runs


def measure(data: Path, quick: bool) -> Iterator[Row]:
    n_votes = 5000 if quick else 500_000
    small = run_job(n_votes)
    large = run_job(10 * n_votes)
    for name in COMMANDS:
        what = f"`ldlcc {name}`: {10 * n_votes:,} votes, against {n_votes:,}"
        seconds = large[name].seconds, small[name].seconds
        yield Row(what, *seconds, cost=True, gigabytes=large[name].gigabytes)
