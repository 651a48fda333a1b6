"""`ldlcc demo`, and the job that it simulates."""

import re

import numpy as np
import pytest

from ldlcc_ref import label_items
from ldlcc_ref.cli import main
from ldlcc_ref.simulation import simulate_job


def figures(printed, title):
    (line,) = (line for line in printed.splitlines() if line.startswith(title))
    return [float(figure) for figure in re.findall(r"\d\.\d+", line)]


@pytest.mark.parametrize("seed", range(3))
def test_the_votes_are_like_those_of_labelme(seed):
    job = simulate_job(seed=seed)
    counts = job.votes.counts()
    n_votes = counts.sum(axis=1)
    pairs_that_agree = (counts * (counts - 1)).sum() / (n_votes * (n_votes - 1)).sum()
    assert pairs_that_agree == pytest.approx(0.72, abs=0.04)
    assert np.mean(counts.argmax(axis=1) == job.truth) == pytest.approx(0.77, abs=0.03)
    assert np.mean(counts.max(axis=1) / n_votes) == pytest.approx(0.86, abs=0.02)
    loads = np.bincount(job.votes.worker)
    assert loads.max() > 20 * loads.min()


def test_no_worker_votes_twice_on_an_item():
    votes = simulate_job(n_items=50, n_workers=4, n_classes=3, votes_per_item=4).votes
    assert votes.worker.reshape(50, 4).tolist() == [[0, 1, 2, 3]] * 50
    with pytest.raises(ValueError, match="n_workers"):
        simulate_job(n_workers=2)


def test_the_demo_prints_the_figures_of_the_job_that_it_saves(tmp_path, capsys):
    assert main(["demo", "--save", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    assert len(printed.splitlines()) <= 20
    assert re.search("simulated job.*most public sets.*simulated expert.*95%", printed, re.DOTALL)

    files = tmp_path / "votes.csv", tmp_path / "features.csv"
    gold = tmp_path / "gold.csv"
    ours = label_items(*files, check_gold=gold).scores
    paper = label_items(*files, check_gold=gold, aggregator="mv", method="ldlcc").scores
    scores = paper["before"], paper["after"], ours["after"]
    assert figures(printed, "ECE") == pytest.approx([s.ece.value for s in scores], abs=1e-4)
    assert figures(printed, "accuracy") == pytest.approx([s.accuracy.value for s in scores])
    assert (tmp_path / "items.csv").read_text().splitlines()[:1] == ["item,text"]

    assert main(["demo", "--save", str(tmp_path)]) == 2
    assert "already exists" in capsys.readouterr().err


def test_the_plain_demo_fetches_nothing_and_repeats_itself(paper_server, capsys):
    printed = []
    for seed in "11":
        assert main(["demo", "--seed", seed]) == 0
        printed.append(capsys.readouterr().out)
    assert printed[0] == printed[1]
    assert f"{len(simulate_job(seed=1).votes):,} votes" in printed[0]
    assert paper_server.requested == []


def test_music_gives_the_papers_cell_with_cross_vote_beside_it(paper_server, capsys):
    assert main(["demo", "music"]) == 0
    printed = capsys.readouterr().out
    assert figures(printed, "ECE in the paper") == [0.1263, 0.1113]
    shares, ldlcc, _ = figures(printed, "ECE (")
    assert (shares, ldlcc) == (0.1263, pytest.approx(0.1113, abs=0.006))
    assert paper_server.requested == ["/WSLC.zip"]
