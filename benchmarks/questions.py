"""Real jobs with several questions: accuracy, time, and how time and memory grow.

python -m benchmarks.questions QUESTION_DATA [--quick]

Each set is a folder with votes.csv (item, worker, question, label) and gold.csv (item, question,
label), whose answers are yes or no.
"""

import argparse
import time
import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from crowdkit.aggregation import BinaryRelevance, DawidSkene, MajorityVote

from benchmarks.markdown import markdown_table
from ldlcc_ref import label_questions

KEYS = ["item", "question"]
TOLERANCE = 0.01
GROWTH = 10


def timed(run: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return run(), time.process_time() - start


def ours(votes: pd.DataFrame) -> pd.Series:
    """Whether each item's answer to each question is yes."""
    return pd.DataFrame(label_questions(votes).columns).set_index(KEYS)["label"] == "yes"


def majority(votes: pd.DataFrame) -> pd.Series:
    """The same, with a tie as one half."""
    share = votes.assign(yes=votes["label"] == "yes").groupby(KEYS)["yes"].mean()
    return (share > 0.5) + (share == 0.5) / 2


def ticks(votes: pd.DataFrame) -> pd.DataFrame:
    """A list of ticked boxes for each item and worker, as crowd-kit takes them."""
    ticked = votes["question"].where(votes["label"] == "yes")
    lists = ticked.groupby([votes["item"], votes["worker"]]).agg(lambda boxes: [*boxes.dropna()])
    return lists.rename("label").rename_axis(["task", "worker"]).reset_index()


def binary_relevance(table: pd.DataFrame, base: Any) -> pd.Series:
    with warnings.catch_warnings(action="ignore"):
        return BinaryRelevance(base).fit_predict(table)


def credit(yes: pd.Series, gold: pd.Series) -> pd.Series:
    """Each item's share of right answers."""
    right = 1 - (yes.astype(float).loc[gold.index] - gold).abs()
    return right.groupby("item").mean()


def compare(folder: Path, quick: bool) -> tuple[list[str], float, float]:
    """A row of the table, our gain over the majority, and its standard error over the items."""
    votes = pd.read_csv(folder / "votes.csv", dtype=str)
    gold = (pd.read_csv(folder / "gold.csv", dtype=str).set_index(KEYS)["label"] == "yes") * 1.0
    counted = credit(majority(votes), gold)
    labels, seconds = timed(partial(ours, votes))
    found = credit(labels, gold)
    gain = (found - counted).mean()
    error = (found - counted).sem()
    row = [folder.name, f"{len(votes):,}", f"{counted.mean():.3f}", f"{found.mean():.3f}"]
    row += [f"{gain:+.3f} ± {error:.3f}", f"{seconds:.2f}"]

    table = ticks(votes)
    for base in [MajorityVote()] if quick else [MajorityVote(), DawidSkene()]:
        lists, seconds = timed(partial(binary_relevance, table, base))
        yes = pd.Series([question in lists[item] for item, question in gold.index], gold.index)
        row += [f"{credit(yes, gold).mean():.3f}", f"{seconds:.2f}"]
    return row, gain, error


def cost(votes: pd.DataFrame) -> tuple[float, int]:
    """CPU seconds, and then the peak of bytes allocated in a second run."""
    _, seconds = timed(lambda: label_questions(votes).columns)
    tracemalloc.start()
    assert label_questions(votes).columns
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def growth(folder: Path) -> list[str]:
    """The same workers answer ten copies of each item."""
    votes = pd.read_csv(folder / "votes.csv", dtype=str)
    copies = [votes.assign(item=votes["item"] + f"/{copy}") for copy in range(GROWTH)]
    seconds, peak = cost(votes)
    more_seconds, higher_peak = cost(pd.concat(copies, ignore_index=True))
    if higher_peak > 1.5 * GROWTH * peak:
        raise SystemExit(f"wrong answer: on {folder.name}, memory grows faster than the votes")
    times = [f"{seconds:.2f}", f"{more_seconds:.2f}", f"{more_seconds / seconds:.1f}"]
    sizes = [f"{peak / 1e6:.0f}", f"{higher_peak / 1e6:.0f}", f"{higher_peak / peak:.1f}"]
    return [folder.name, *times, *sizes]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.questions", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of sets")
    parser.add_argument("--quick", action="store_true", help="no Dawid-Skene; one set grows")
    flags = parser.parse_args()
    folders = sorted(path.parent for path in flags.data.glob("*/votes.csv"))
    ours(pd.read_csv(folders[0] / "votes.csv", dtype=str))  # so that no import is timed

    results = [compare(folder, flags.quick) for folder in folders]
    header = ["set", "votes", "majority", "ours", "gain ± s.e.", "s"]
    header += ["binary relevance, majority", "s"]
    if not flags.quick:
        header += ["binary relevance, Dawid-Skene", "s"]
    print("Accuracy over all answers with gold, and CPU seconds:\n")
    print(markdown_table(header, [row for row, _, _ in results]))
    for row, gain, _ in results:
        if gain < -TOLERANCE:
            print(f"\nMissed: on {row[0]} we are more than {TOLERANCE} below the majority.")

    header = ["set", "s", f"s, x{GROWTH}", "ratio", "MB", f"MB, x{GROWTH}", "ratio"]
    print(f"\nWith {GROWTH} times the items:\n")
    print(markdown_table(header, map(growth, folders[:1] if flags.quick else folders)))
    if any(gain + error < -TOLERANCE for _, gain, error in results):
        raise SystemExit("wrong answer: a set misses the target by more than a standard error")


if __name__ == "__main__":
    main()
