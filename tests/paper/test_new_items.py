"""From raw votes to the confidence of new items, by way of a file."""

import shutil
import subprocess
import sys
from dataclasses import is_dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ldlcc_ref.paper
from ldlcc_ref.paper import Calibration, brier_score, calibrate, standardize, vote_shares
from ldlcc_ref.paper.network import Network
from ldlcc_ref.paper.new_items import new_item_confidence
from real_sets import load

RNG = np.random.default_rng(0)
X = 1000 + 50 * RNG.normal(size=(40, 3))
P = RNG.dirichlet([1, 1, 1], 40)


def test_vote_shares():
    assert vote_shares([2, 0, 2, 2, 2], [1, 0, 1, 1, 0]).tolist() == [
        [1, 0],
        [0.5, 0.5],
        [0.25, 0.75],
    ]
    assert vote_shares([0], [1], 2, 4).tolist() == [[0, 1, 0, 0], [0.25] * 4]


def test_small_integer_types_do_not_overflow():
    assert vote_shares(np.uint8([255]), np.uint8([2]))[255].tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a"], [0]), "item must be a vector of integers"),
        (([0], [-1]), "label must be a vector of integers"),
        (([0], [0.5]), "label must be a vector of integers"),
        (([0], np.ma.masked_equal([1], 1)), "label must be a vector of integers"),
        (([0, 1], [0]), "item has 2 entries, but label has 1"),
        (([0], [2], 1, 2), "n_classes must be a whole number of at least 3"),
    ],
)
def test_bad_codes_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        vote_shares(*arguments)


def test_the_rule_worked_by_hand():
    identity = Network((3, 3), np.eye(4, 3).ravel())
    outputs = np.array([[3.0, 1, -2], [3, 1, -2], [-1, -1, -1]])
    found = new_item_confidence(
        identity, None, outputs, np.array([0, 2, 1]), np.array([0.5, 1, 0.9]), np.array([2, 1, 0])
    )
    np.testing.assert_allclose(found, [(2 * 0.5 + 0.75 / 4) / 2.25, 1 / 1.25, 1 / 3])


def test_the_fits_own_scaling_is_that_of_standardize():
    own = calibrate(X[:30], P[:30], standardize=True, epochs=20)
    by_hand = calibrate(standardize(X[:30]), P[:30], epochs=20)
    np.testing.assert_array_equal(own.confidence, by_hand.confidence)
    expected = by_hand.apply(standardize(X[30:], like=X[:30]), P[30:], range(10))
    np.testing.assert_array_equal(own.apply(X[30:], P[30:], range(10)), expected)
    assert own.apply(X[39:], P[39:], n_votes=9) == expected[-1]


def test_a_given_label_gets_its_own_confidence():
    fit = calibrate(X, P, standardize=True, epochs=5)
    of_each = [fit.apply(X, P, labels=[q] * 40) for q in range(3)]
    np.testing.assert_allclose(np.sum(of_each, axis=0), 1)


def test_a_frames_columns_are_found_by_name_before_scaling(tmp_path):
    frame = pd.DataFrame(X * [1, 10, 100], columns=list("abc"))
    fit = calibrate(frame, P, standardize=True, epochs=5)
    fit.save(tmp_path / "fit.npz")
    found = Calibration.load(tmp_path / "fit.npz").apply(frame[list("cab")], P)
    np.testing.assert_array_equal(found, fit.apply(frame.to_numpy(), P))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X[:, :2], P), "X has 2 columns, but the network takes 3"),
        ((X[:5], P), "X has 5 rows, but there are 40 items"),
        ((X, np.ones((40, 1))), "P has 1 columns, but the fit had 3 classes"),
        ((X, P, [3]), "n_votes must be a number of at least 0, or 40"),
        ((X, P, -1), "n_votes must be a number of at least 0"),
    ],
)
def test_bad_new_items_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        calibrate(X, P, standardize=True, epochs=1).apply(*arguments)


def test_new_items_need_a_network():
    with pytest.raises(ValueError, match="learning=False"):
        calibrate(X, P, learning=False).apply(X, P)


def plain(value):
    if not is_dataclass(value):
        return value
    return {name: plain(getattr(value, name)) for name in value.__dataclass_fields__}


@pytest.mark.parametrize("options", [{}, {"learning": False}, {"refinement": False}])
def test_every_field_survives_a_file(options, tmp_path):
    fit = calibrate(X, P, standardize=True, epochs=2, **options)
    fit.save(tmp_path / "fit")
    np.testing.assert_equal(plain(Calibration.load(tmp_path / "fit")), plain(fit))
    assert [path.name for path in tmp_path.iterdir()] == ["fit"]


def test_a_file_of_format_1_gives_the_answers_that_it_gave():
    fit = Calibration.load(Path(__file__).with_name("calibration_1.npz"))
    found = fit.apply([[10], [30]], [[0.6, 0.4], [0.6, 0.4]], n_votes=1)
    np.testing.assert_allclose(found, [0.6799999844, 0.4800000167], atol=1e-9)


def test_another_file_is_refused(tmp_path):
    path = tmp_path / "fit.npz"
    calibrate(X, P, standardize=True, epochs=1).save(path)
    whole = path.read_bytes()
    np.savez(path, format=np.array([{}], object))
    pickled = path.read_bytes()
    np.savez(path, weights=[1])
    garbled = whole.replace(b",), }", b",(, }")
    for content in (b"", b"item,label", whole[:-50], garbled, pickled, path.read_bytes()):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="is not a whole file of Calibration.save"):
            Calibration.load(path)


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    def full_disk(file, **arrays):
        file.write(b"PK")
        raise OSError("no space left")

    (tmp_path / "fit.npz").write_text("earlier")
    monkeypatch.setattr(np, "savez", full_disk)
    with pytest.raises(OSError, match="no space"):
        calibrate(X, P, learning=False).save(tmp_path / "fit.npz")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


APPLY = """
import sys
import numpy as np
sys.modules.update(numba=None, scipy=None, ldlcc_ref=None)
from borrowed import Calibration, vote_shares
new = np.load("new.npz")
fit = Calibration.load("fit.npz")
P = vote_shares(new["item"], new["label"], n_classes=fit.outputs.shape[1])
np.save("confidence.npy", fit.apply(new["X"], P, np.bincount(new["item"])))
"""


@pytest.mark.parametrize("name", ["music", "labelme"])
def test_a_renamed_copy_judges_a_held_out_fifth_with_numpy_alone(name, data_folder, tmp_path):
    job = load(data_folder, name)
    item, label = job.votes.item, job.votes.label
    shares = vote_shares(item, label)
    new = np.arange(len(shares)) % 5 == 0
    calibrate(job.features[~new], shares[~new], standardize=True).save(tmp_path / "fit.npz")
    np.savez(
        tmp_path / "new", item=item[new[item]] // 5, label=label[new[item]], X=job.features[new]
    )
    shutil.copytree(Path(ldlcc_ref.paper.__file__).parent, tmp_path / "borrowed")
    subprocess.run([sys.executable, "-c", APPLY], cwd=tmp_path, check=True)

    right = (shares.argmax(axis=1) == job.gold)[new]
    confidence, raw = np.load(tmp_path / "confidence.npy"), shares[new].max(axis=1)
    assert brier_score(confidence, right) <= brier_score(raw, right) + 0.003
    assert np.abs(confidence - raw).mean() > 0.01
