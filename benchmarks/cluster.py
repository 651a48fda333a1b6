"""Run the Dask recipe of docs/python.md on two local processes, and compare it with one."""

import re
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

from ldlcc_ref import load_model
from ldlcc_ref.simulation import simulate_job

PAGE = Path(__file__).parent.parent / "docs" / "python.md"


def simulated_votes() -> pd.DataFrame:
    """In random order, so that an item's votes lie in several files."""
    codes = simulate_job(n_items=20_000).votes
    labels = np.array(codes.classes)[codes.label]
    votes = pd.DataFrame({"item": codes.item, "worker": codes.worker, "label": labels})
    return votes.sample(frac=1, random_state=0)


def check(recipe: str, votes: pd.DataFrame, n_files: int, categorical: bool) -> int:
    shutil.rmtree("votes", ignore_errors=True)
    Path("votes").mkdir()
    for number in range(n_files):
        part = votes[number::n_files]
        if categorical:  # each file has categories of its own
            part = part.astype("category")
        part.to_parquet(f"votes/part{number}.parquet", index=False)
    exec(recipe, {"__name__": "__main__"})

    found = pd.read_parquet("labels")
    alone = pd.DataFrame(load_model("job.npz").label_items(votes).columns)[found.columns]
    found, alone = (table.sort_values("item", ignore_index=True) for table in (found, alone))
    pd.testing.assert_frame_equal(found, alone, check_dtype=False, rtol=1e-12, atol=1e-12)
    return len(found)


def main() -> None:
    (recipe,) = re.findall(r"^```py\n(.*?)^```", PAGE.read_text("utf-8"), re.S | re.M)
    votes = simulated_votes()
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        LocalCluster(n_workers=2, **options) as cluster,
        Client(cluster),
    ):
        check(recipe, votes, n_files=4, categorical=False)
        # Fewer partitions, into the same folder: none of the first run's may be left.
        count = check(recipe, votes.astype(str), n_files=3, categorical=True)
    print(f"two processes and one give the same {count:,} labels and confidences")


if __name__ == "__main__":
    main()
