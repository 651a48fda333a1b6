"""Run the recipe of docs/cluster.md on two local processes, and compare it with one process."""

import re
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

from ldlcc_ref import load_model
from ldlcc_ref.simulation import simulate_job

PAGE = Path(__file__).parent.parent / "docs" / "cluster.md"
FILES = 4


def write_partitions() -> pd.DataFrame:
    """Simulated votes in random order, so that an item's votes lie in several files."""
    codes = simulate_job(n_items=20_000).votes
    labels = np.array(codes.classes)[codes.label]
    votes = pd.DataFrame({"item": codes.item, "worker": codes.worker, "label": labels})
    votes = votes.sample(frac=1, random_state=0)
    Path("votes").mkdir()
    for part in range(FILES):
        votes[part::FILES].to_parquet(f"votes/part{part}.parquet", index=False)
    return votes


def main() -> None:
    (recipe,) = re.findall(r"^```python\n(.*?)^```", PAGE.read_text("utf-8"), re.S | re.M)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        votes = write_partitions()
        options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with LocalCluster(n_workers=2, **options) as cluster, Client(cluster):
            exec(recipe, {"__name__": "__main__"})
        found = pd.read_parquet("labels").sort_values("item", ignore_index=True)
        alone = pd.DataFrame(load_model("job.npz").label_items(votes).columns)[found.columns]
    pd.testing.assert_frame_equal(found, alone, check_dtype=False, rtol=1e-12, atol=1e-12)
    print(f"two processes and one give the same {len(found):,} labels and confidences")


if __name__ == "__main__":
    main()
