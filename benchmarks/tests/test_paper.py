"""The whole experiment, on simulated votes under the names of the paper's sets."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks.datasets import PAPER_SETS, load
from benchmarks.paper.contest import verdict
from benchmarks.paper.fits import Fit, data_set, features_file
from benchmarks.paper.plan import all_fits
from benchmarks.paper.scores import Experiment
from benchmarks.paper.store import open_store
from benchmarks.paper.tables import MEASURES, iwmv_unclipped, tally
from jobs import simulated_job
from ldlcc_ref import calibrate, expected_calibration_error, majority_vote, standardize


def run_quickly(data, out, *flags):
    command = [sys.executable, "-m", "benchmarks.paper", data, "--quick", "--out", out, *flags]
    root = Path(__file__).parents[2]
    return subprocess.run([*command, "--processes", "1"], cwd=root, capture_output=True, text=True)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for seed, name in enumerate(PAPER_SETS):
        grid, X, truth = simulated_job(seed, n_items=70)
        voted = np.flatnonzero(grid.max(axis=1) >= 0)
        files = {
            "votes.csv": ["item,worker,label"]
            + [f"i{i},w{r},c{grid[i, r]}" for i, r in np.argwhere(grid >= 0)],
            "gold.csv": ["item,label"] + [f"i{i},c{truth[i]}" for i in voted],
            features_file(name): ["item,a,b,c"] + ["i{},{},{},{}".format(i, *X[i]) for i in voted],
        }
        (folder / name).mkdir()
        for table, lines in files.items():
            (folder / name / table).write_text("\n".join(lines) + "\n")
    return folder


def test_it_resumes_writes_everything_and_fails_on_figures_that_are_not_the_papers(data, tmp_path):
    store, fits = open_store(data, 10, tmp_path), all_fits(2)
    store.add(fits[0])
    written = store.path(fits[0]).stat().st_mtime_ns
    run = run_quickly(data, tmp_path)
    assert run.stderr.startswith(f"1 of {len(fits)} fits are already in")
    assert store.missing(fits) == [] and store.path(fits[0]).stat().st_mtime_ns == written
    assert (tmp_path / "tables.md").read_text("utf-8").count("| Music | KFNN |") == 2
    assert len(list(tmp_path.glob("paper_*.png"))) == 5
    assert run.returncode == 1 and "but the paper has 0.1263" in run.stderr


def test_other_settings_or_data_get_another_store(data, tmp_path):
    copy = shutil.copytree(data, tmp_path / "copy")
    folder = open_store(data, 10, tmp_path).folder
    assert open_store(copy, 10, tmp_path).folder == folder
    assert open_store(copy, 11, tmp_path).folder != folder
    with (copy / "income" / "votes.csv").open("a") as votes:
        votes.write("i0,w9,c0\n")
    data_set.cache_clear()  # as in a new run
    assert open_store(copy, 10, tmp_path).folder != folder


def test_a_missing_file_is_named(tmp_path):
    run = run_quickly(tmp_path, tmp_path / "out")
    assert run.returncode == 2 and "votes.csv is missing" in run.stderr


def test_without_a_folder_the_sets_are_the_published_ones(paper_server, data_folder):
    for name in ("labelme", "music"):
        published, ours = data_set(None, name), data_set(data_folder, name)
        assert published.features.shape == ours.features.shape
        assert sorted(published.votes.counts().tolist()) == sorted(ours.votes.counts().tolist())
    assert paper_server.requested == ["/DCTNC.rar", "/WSLC.zip"]


METHODS = """
def counted(X, P, votes):
    return votes.counts().max(axis=1) / votes.counts().sum(axis=1)
def short(X, P):
    return [1]
"""


def test_a_quick_contest_trains_ldlcc_in_full_and_shows_every_score(data, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(METHODS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    run = run_quickly(data, tmp_path, "--method", "mine:counted")
    assert run.returncode == 0 and "after 1000 epochs" in run.stdout
    rows = [line.split(" | ") for line in run.stdout.splitlines() if line.startswith("| Music")]
    scores = {row[2]: row[3:6] for row in rows}
    assert list(scores) == ["LDLCC", "mine:counted", "No calibration", "A constant", "Cross-vote"]
    assert scores["mine:counted"] == scores["No calibration"] != scores["LDLCC"]
    assert scores["A constant"][2].startswith(".500")


def test_a_faulty_entry_is_named(data, tmp_path, monkeypatch):
    (tmp_path / "unchanged.py").write_text(METHODS)
    monkeypatch.syspath_prepend(tmp_path)
    store = open_store(data, 10, tmp_path)
    store.add(Fit("music", method="none"))
    with pytest.raises(ValueError, match="unchanged:short gave 1 confidences for"):
        store.add(Fit("music", method="unchanged:short"))
    with pytest.raises(ValueError, match="unchanged:absent cannot be imported"):
        store.add(Fit("music", method="unchanged:absent"))


@pytest.mark.parametrize(
    ("ece", "brier", "auroc", "expected"),
    [
        (0.0, 0.2, 0.7, "neither"),  # ECE alone
        (0.0, 0.1, 0.5, "neither"),
        (0.0, 0.3, 0.5, "neither"),  # as a constant scores
        (0.2, 0.1, 0.7, "neither"),
        (0.1, 0.1, 0.7, "better"),
        (0.2, 0.3, 0.7, "worse"),
    ],
)
def test_a_verdict_needs_the_brier_score_and_no_score_against_it(ece, brier, auroc, expected):
    def scores(*values):
        return {name: np.full(3, value) for name, value in zip(MEASURES, values, strict=True)}

    assert verdict(scores(0.1, 0.2, 0.7), scores(ece, brier, auroc)) == expected


def test_each_fit_is_planned_once_and_after_its_aggregation():
    fits = all_fits(10)
    assert len(set(fits)) == len(fits)
    assert all(fits.index(fit.before) <= position for position, fit in enumerate(fits))
    assert Fit("music", "cl", seed=7).before == Fit("music", "cl", "none", seed=7)
    assert Fit("music", k=5, seed=7).before == Fit("music", "mv", "none")


def test_a_rise_is_better_for_auroc_alone():
    class EverythingRises(Experiment):
        def scores(self, fit):
            values = np.array([0.5, 0.5]) + 0.1 * (fit.method == "ldlcc")
            return dict.fromkeys(("ece", "brier", "auroc"), values)

    rows = tally(EverythingRises(None, 2)).splitlines()[2:]
    assert rows == ["| ECE | 0 | 0 | 21 |", "| Brier | 0 | 0 | 21 |", "| AUROC | 21 | 0 | 0 |"]


@pytest.mark.parametrize("name, ece", [("music", 0.0874), ("labelme", 0.0983), ("income", 0.0883)])
def test_dropping_items_from_the_bins_gives_the_papers_iwmv_column(name, ece, data_folder):
    assert iwmv_unclipped(load(data_folder, name))[0] == pytest.approx(ece, abs=0.0005)


def test_musics_attributes_are_those_of_the_published_file(data_folder, samples_folder):
    text = (samples_folder / "originals" / "music_genre.arffx").read_text("utf-8")
    published = np.loadtxt(text.partition("@data")[2].split(), delimiter=",", max_rows=700)[:, :-1]
    job = data_set(data_folder, "music")
    derived = job.features[np.argsort([int(item.removeprefix("i")) for item in job.votes.items])]
    assert derived.shape == published.shape == (700, 31)
    signs = np.sign(np.sum(derived * published, axis=0))  # a component's sign is arbitrary
    np.testing.assert_allclose(derived * signs, published, atol=1e-3)


@pytest.mark.parametrize(("name", "ece"), [("music", 0.1113), ("income", 0.069)])
def test_ldlcc_moves_the_ece_of_majority_vote_as_documented(name, ece, data_folder):
    """Music's figure is the paper's. Doing nothing misses either by more than the seed does."""
    job = data_set(data_folder, name)
    result = calibrate(standardize(job.features), majority_vote(job.votes))
    before, after = (
        expected_calibration_error(confidence, result.labels == job.gold)
        for confidence in (result.raw_confidence, result.confidence)
    )
    assert abs(after - ece) < 0.7 * abs(before - ece)
