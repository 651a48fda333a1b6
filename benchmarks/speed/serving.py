"""One item through a saved model: in a running process, and from a fresh one."""

import tempfile
import timeit
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.speed.jobs import large_job
from benchmarks.speed.measure import Row, race_processes, require
from ldlcc_ref import label_items, load_model

METHODS = {"cross-vote": {}, "LDLCC": {"aggregator": "mv", "method": "ldlcc", "epochs": 20}}


def measure(data: Path, quick: bool) -> Iterator[Row]:
    job, repeats = large_job(500 if quick else 20_000, 16), 1 if quick else 5
    votes = ["new"] * 3, list(job.votes.workers[:3]), [job.votes.classes[job.truth[0]]] * 3
    features = {"new": job.features[0].tolist()}
    for name, options in METHODS.items():
        with tempfile.TemporaryDirectory() as folder:
            path = str(Path(folder, "job.npz"))
            label_items(job.votes, job.features, **options).model.save(path)
            one = partial(load_model(path).label_items, votes, features)
            times = timeit.repeat(lambda one=one: one().columns, number=1, repeat=100 * repeats)
            call = f"load_model({path!r}).label_items({votes}, {features}).columns['label']"
            ours = ["-c", f"from ldlcc_ref import load_model; print({call})"]
            runs = race_processes({"ours": ours, "torch": ["-c", "import torch"]}, repeats)
        require(runs["ours"].said == f"{votes[2][:1]}\n", f"{name} gave {runs['ours'].said}")
        yield Row(f"{name}: one item, the median call", median(times))
        what = f"{name}: a fresh process to its first answer, against `import torch`"
        yield Row(what, runs["ours"].seconds, runs["torch"].seconds)
