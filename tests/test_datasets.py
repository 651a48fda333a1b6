import os
import re
import shlex
from pathlib import Path

import pytest

from ldlcc_ref.cli import main
from ldlcc_ref.datasets.archives import REGISTRY, fetch
from ldlcc_ref.datasets.sets import PUBLICATIONS, load_paper_set


def test_every_archive_is_pinned_by_commit_and_hash():
    lines = [shlex.split(line) for line in REGISTRY.read_text().splitlines()[1:]]
    assert {line[0] for line in lines} == {entry.archive for entry in PUBLICATIONS.values()}
    for _, digest, address in lines:
        assert re.fullmatch("[0-9a-f]{64}", digest)
        assert re.fullmatch(r"https://github.com/\w+/\w+/raw/[0-9a-f]{40}/\S+", address)


@pytest.mark.parametrize(
    "name, votes, workers, shape",
    [
        ("music", 2945, 44, (700, 31)),
        ("labelme", 2547, 59, (1000, 512)),
        ("income", 6000, 67, (600, 10)),
    ],
)
def test_each_set_has_its_published_size(paper_server, name, votes, workers, shape):
    job = load_paper_set(name)
    assert (len(job.votes), job.votes.n_workers, job.features.shape) == (votes, workers, shape)
    assert (job.votes.counts().argmax(axis=1) == job.truth).mean() > 0.7


def test_an_archive_is_fetched_once(paper_server):
    load_paper_set("music")
    load_paper_set("music")
    assert paper_server.requested == ["/WSLC.zip"]


@pytest.mark.parametrize("fault", ["offline", "absent", "altered"])
def test_a_failed_download_says_which_file_to_put_where(paper_server, fault, capsys):
    served = Path(os.environ["LDLCC_REGISTRY"]).with_name("WSLC.zip")
    content = served.read_bytes()
    if fault == "offline":
        paper_server.shutdown()
        paper_server.server_close()
    elif fault == "absent":
        served.unlink()
    else:
        served.write_bytes(content + b"more")
    assert main(["demo", "music"]) == 2
    message = capsys.readouterr().err.splitlines()[-1]
    assert "/WSLC.zip " in message and ("SHA-256" in message) == (fault == "altered")
    place = Path(message.partition("save it as ")[2])
    assert not place.exists()
    place.write_bytes(content)
    assert load_paper_set("music").votes.n_items == 700


def test_a_damaged_file_in_the_cache_is_fetched_again(paper_server):
    path = fetch("WSLC.zip")
    content = path.read_bytes()
    path.write_bytes(content[:100])
    assert fetch("WSLC.zip").read_bytes() == content
