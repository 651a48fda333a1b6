"""Real jobs with several questions: accuracy beside the majority's, and how memory grows.

    python -m benchmarks.questions QUESTION_DATA

Each set is a folder with votes.csv (item, worker, question, label) and gold.csv (item, question,
label), whose answers are yes or no.
"""

import argparse
import tracemalloc
from pathlib import Path

import pandas as pd

from benchmarks.markdown import markdown_table
from ldlcc_ref import label_questions

KEYS = ["item", "question"]
TOLERANCE = 0.01
GROWTH = 10


def ours(votes: pd.DataFrame) -> pd.Series:
    """Whether each item's answer to each question is yes."""
    return pd.DataFrame(label_questions(votes).columns).set_index(KEYS)["label"] == "yes"


def majority(votes: pd.DataFrame) -> pd.Series:
    """The same, with a tie as one half."""
    share = votes.assign(yes=votes["label"] == "yes").groupby(KEYS)["yes"].mean()
    return (share > 0.5) + (share == 0.5) / 2


def credit(yes: pd.Series, gold: pd.Series) -> pd.Series:
    """Each item's share of right answers."""
    right = 1 - (yes.astype(float).loc[gold.index] - gold).abs()
    return right.groupby("item").mean()


def peak_bytes(votes: pd.DataFrame) -> int:
    tracemalloc.start()
    ours(votes)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.questions", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of sets")
    jobs = {
        path.parent: pd.read_csv(path, dtype=str)
        for path in sorted(parser.parse_args().data.glob("*/votes.csv"))
    }
    rows, behind = [], []
    for folder, votes in jobs.items():
        gold = pd.read_csv(folder / "gold.csv", dtype=str).set_index(KEYS)["label"] == "yes"
        counted, found = (credit(method(votes), gold * 1.0) for method in (majority, ours))
        gain, error = (found - counted).mean(), (found - counted).sem()
        rows.append(
            [
                folder.name,
                f"{len(votes):,}",
                f"{counted.mean():.3f}",
                f"{found.mean():.3f}",
                f"{gain:+.3f} ± {error:.3f}",
            ]
        )
        if gain + error < -TOLERANCE:
            behind.append(folder.name)
    print(markdown_table(["set", "votes", "majority", "ours", "gain ± s.e."], rows))

    smallest = min(jobs.values(), key=len)
    copies = [smallest.assign(item=smallest["item"] + f"/{copy}") for copy in range(GROWTH)]
    growth = peak_bytes(pd.concat(copies, ignore_index=True)) / peak_bytes(smallest)
    print(f"\n{GROWTH} times the items take {growth:.1f} times the memory.")
    if growth > 1.5 * GROWTH:
        raise SystemExit("wrong answer: memory grows faster than the votes")
    if behind:
        raise SystemExit(
            f"wrong answer: over {TOLERANCE} behind the majority on {', '.join(behind)}"
        )


if __name__ == "__main__":
    main()
