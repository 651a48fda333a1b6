import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from jobs import from_rows, independent_crowd, vote_triples
from ldlcc_ref.crossvote import constants
from ldlcc_ref.crossvote.algorithm import cross_vote
from ldlcc_ref.crossvote.model import CrossVoteModel
from ldlcc_ref.votes import Votes, only_items

VOTES, TRUTH = independent_crowd([0.95, 0.7, 0.6, 0.5, 0.05], 400, 3, seen=0.7)
RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 3)) + 2 * np.eye(3)[TRUTH]
P = (RNG.dirichlet([1] * 3, 400) + 0.5 * np.eye(3)[TRUTH]) / 1.5
P[::5] = np.nan
DESCRIBED = np.arange(400) % 3 > 0
EVIDENCE = {"X": X, "has_features": DESCRIBED, "probabilities": P}
GOLD = np.where(np.arange(400) < 40, TRUTH, -1)


@pytest.fixture(scope="module")
def fitted():
    return cross_vote(VOTES, gold=GOLD, random_gold=True, groups=[[1, 2]], **EVIDENCE)


def chance_of_first(model, *rows):
    return model.apply(from_rows([("item", *row) for row in rows], model.classes))[0, 0]


def test_it_nearly_repeats_the_fit_on_its_own_items(fitted):
    apart = abs(fitted.model.apply(VOTES, **EVIDENCE) - fitted.distribution)[40:]
    assert fitted.gold_is_random and apart.mean() < 0.01


@pytest.mark.parametrize("rows", [[7], [0, 3, 399], range(0, 400, 2)])
def test_an_answer_does_not_depend_on_the_batch_or_the_order_of_votes(fitted, rows):
    chosen = np.isin(np.arange(400), rows)
    batch = from_rows(vote_triples(only_items(VOTES, chosen))[::-1], VOTES.classes)
    voted = [int(item) for item in batch.items]
    found = fitted.model.apply(batch, **{name: given[voted] for name, given in EVIDENCE.items()})
    np.testing.assert_allclose(found, fitted.model.apply(VOTES, **EVIDENCE)[voted], atol=1e-12)


def test_workers_are_known_by_name_and_a_new_one_is_average(fitted):
    best, new, worst = (chance_of_first(fitted.model, (name, 0)) for name in ("0", "new", "4"))
    assert best > new > worst
    assert chance_of_first(fitted.model, ("new", 0), ("newer", 0)) > new
    unnamed = Votes.from_columns(["item"], None, [0], VOTES.classes)
    assert fitted.model.apply(unnamed)[0, 0] == new


def test_a_group_still_counts_once(fitted):
    both = chance_of_first(fitted.model, ("1", 0), ("2", 0))
    assert both == chance_of_first(fitted.model, ("2", 0))


def test_it_survives_a_file_without_pickle_and_many_threads(fitted):
    np.savez(file := io.BytesIO(), **fitted.model.to_arrays())
    file.seek(0)
    loaded = CrossVoteModel.from_arrays(dict(np.load(file, allow_pickle=False)))
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: loaded.apply(VOTES, **EVIDENCE), range(8)))
    assert all(np.array_equal(found, fitted.model.apply(VOTES, **EVIDENCE)) for found in answers)


def test_other_classes_or_columns_are_refused(fitted):
    with pytest.raises(ValueError, match="the model's classes"):
        fitted.model.apply(from_rows([("item", "0", "2")]))
    with pytest.raises(ValueError, match="X has 2 columns, but the model has 3"):
        fitted.model.apply(VOTES, X[:, :2])


def test_features_far_from_any_seen_say_nothing(fitted):
    far, farther = (fitted.model.apply(VOTES, X * 0 + value) for value in (1e3, -1.7e308))
    np.testing.assert_allclose(far, farther)


def test_evidence_that_the_fit_never_had_has_no_weight():
    model = cross_vote(VOTES).model
    assert np.array_equal(model.apply(VOTES, **EVIDENCE), model.apply(VOTES))


def test_a_sample_of_the_items_teaches_nearly_as_much_as_all(monkeypatch):
    whole = cross_vote(VOTES, X).distribution
    monkeypatch.setattr(constants, "TRAINING_ITEMS", 200)
    monkeypatch.setattr(constants, "LANDMARKS", 40)
    sampled, plain = (abs(cross_vote(VOTES, x).distribution - whole).mean() for x in (X, None))
    assert 0 < sampled < plain / 3


def test_neither_fitting_nor_applying_needs_numba():
    code = (
        "import sys; from ldlcc_ref import Votes, cross_vote;"
        "votes = Votes.from_columns([1, 1, 2], [1, 2, 1], [1, 1, 2]);"
        "cross_vote(votes).model.apply(votes); sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_columns_of_frames_go_by_name():
    pd = pytest.importorskip("pandas")
    features = pd.DataFrame(X, columns=["x", "y", "z"])
    predicted = pd.DataFrame(P, columns=VOTES.classes)
    model = cross_vote(VOTES, features, probabilities=predicted[["2", "0", "1"]]).model
    model = CrossVoteModel.from_arrays(model.to_arrays())
    expected = cross_vote(VOTES, X, probabilities=P).model.apply(VOTES, X, probabilities=P)
    found = model.apply(VOTES, features[["z", "x", "y"]], probabilities=predicted[["1", "2", "0"]])
    np.testing.assert_allclose(found, expected, atol=1e-9)
    with pytest.raises(ValueError, match="X lacks the column 'y'"):
        model.apply(VOTES, features.rename(columns={"y": "w"}))
