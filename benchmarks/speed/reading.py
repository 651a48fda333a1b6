"""Reading simulated votes in each way of saving, and a wide table of features, beside the peers."""

import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.speed.jobs import large_job
from benchmarks.speed.measure import Row, race, require
from ldlcc_ref import Votes
from ldlcc_ref.formats import read_features, read_votes
from ldlcc_ref.formats.writing import write_files


def as_frame(votes: Votes) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "item": np.array(votes.items, object)[votes.item],
            "worker": np.array(votes.workers, object)[votes.worker],
            "label": np.array(votes.classes, object)[votes.label],
        }
    )


def as_label_studio(frame: pd.DataFrame) -> str:
    tasks: dict[str, dict] = {}
    for item, worker, label in frame.itertuples(index=False):
        task = tasks.setdefault(item, {"id": item, "data": {"text": item}, "annotations": []})
        result = {"from_name": "tree", "type": "choices", "value": {"choices": [label]}}
        task["annotations"].append(
            {"completed_by": worker, "result": [result], "was_cancelled": False}
        )
    return json.dumps(list(tasks.values()))


def race_votes(what: str, source: object, frame: pd.DataFrame, peer: Callable, repeats: int) -> Row:
    """The time to get checked and coded votes, against a peer's time only to parse the source."""
    sides = {"ours": lambda: read_votes(source).votes, "peer": lambda: peer(source)}
    times, found = race(sides, repeats)
    is_same = set(as_frame(found["ours"]).itertuples(False)) == set(frame.itertuples(False))
    require(is_same, f"the votes in {what} did not come back")
    return Row(f"{len(frame):,} votes, {what}", *times.values(), cost=True)


def measure_votes(folder: Path, n_items: int, repeats: int) -> Iterator[Row]:
    frame = as_frame(large_job(n_items).votes)
    tenth = frame[: len(frame) // 10]
    files = {"a.csv": frame, "a.jsonl": frame, "a.xlsx": tenth}
    write_files([(folder / name, own.to_dict("list")) for name, own in files.items()], inputs=())
    in_five_columns = frame.assign(worker=frame.groupby("item").cumcount().map("rater{}".format))
    in_five_columns.pivot(index="item", columns="worker", values="label").to_csv(folder / "b.csv")
    (folder / "a.json").write_text(as_label_studio(tenth))

    def read_lines(path: Path) -> pd.DataFrame:
        return pd.read_json(path, lines=True)

    def read_json(path: Path) -> list:
        return json.loads(path.read_text())

    def code_columns(table: pd.DataFrame) -> list:
        return [pd.factorize(table[title], sort=True) for title in table]

    for what, source, votes, peer in (
        ("CSV: against `pd.read_csv`", folder / "a.csv", frame, pd.read_csv),
        ("JSON Lines: against `pd.read_json`", folder / "a.jsonl", frame, read_lines),
        ("a wide CSV: against `pd.read_csv`", folder / "b.csv", in_five_columns, pd.read_csv),
        ("a frame: against `pd.factorize`", frame, frame, code_columns),
        ("a workbook: against `pd.read_excel`", folder / "a.xlsx", tenth, pd.read_excel),
        ("from Label Studio: against `json.loads`", folder / "a.json", tenth, read_json),
    ):
        yield race_votes(what, source, votes, peer, repeats)


def measure_features(folder: Path, n: int, m: int, repeats: int) -> Row:
    table = np.column_stack([np.arange(n), np.random.default_rng(0).normal(size=(n, m))])
    header, items = ",".join(["item", *(f"x{j}" for j in range(m))]), list(map(str, range(n)))
    path = folder / "features.csv"
    np.savetxt(path, table, "%.8g", ",", header=header, comments="")
    sides = {
        "ours": lambda: read_features(path, items).table.values,
        "NumPy": lambda: np.loadtxt(path, delimiter=",", skiprows=1)[:, 1:],
    }
    times, found = race(sides, repeats)
    require(np.array_equal(*found.values()), "the features are not NumPy's")
    return Row(
        f"features, a CSV of {n:,} × {m:,}: against `np.loadtxt`", *times.values(), cost=True
    )


def measure(data: Path, quick: bool) -> Iterator[Row]:
    n_items, n, m, repeats = (200, 50, 20, 1) if quick else (200_000, 5000, 1536, 3)
    with tempfile.TemporaryDirectory() as folder:
        yield from measure_votes(Path(folder), n_items, repeats)
        yield measure_features(Path(folder), n, m, repeats)
