import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from ldlcc_ref import Votes, cross_vote
from ldlcc_ref.sklearn import CrowdClassifier


@pytest.fixture(scope="module")
def job():
    """Simulated: five workers, right four times in five, who each skip a third of the items."""
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=200)
    X = rng.normal(3 * truth[:, None], size=(200, 2))
    Y = (truth[:, None] ^ (rng.random((200, 5)) > 0.8)).astype(float)
    Y[:, 1:][rng.random((200, 4)) < 1 / 3] = np.nan
    return X, Y, truth


class Recording(LogisticRegression):
    def fit(self, X, y, sample_weight=None):
        self.seen_ = X, y, sample_weight
        return super().fit(X, y, sample_weight)


NOT_APPLICABLE = {
    "check_supervised_y_2d": "it wants a warning for a y of one column, which here is one worker"
}


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [CrowdClassifier(LogisticRegression())], expected_failed_checks=lambda _: NOT_APPLICABLE
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_on_request_the_classifier_gets_cross_votes_soft_labels(job, in_pipeline):
    _, Y, _ = job
    item, worker = np.nonzero(~np.isnan(Y))
    P = cross_vote(Votes.from_columns(item, worker, Y[item, worker])).distribution
    inner = make_pipeline(Recording()) if in_pipeline else Recording()
    fitted = CrowdClassifier(inner, soft_labels=True).fit(np.arange(200)[:, None], Y).classifier_
    rows, labels, weights = (fitted[-1] if in_pipeline else fitted).seen_
    given = np.zeros_like(P)
    given[rows[:, 0], labels.astype(int)] = weights
    np.testing.assert_array_equal(given, np.where(P >= 0.01, P, 0))
    assert len(rows) > 300


def test_it_works_in_a_pipeline_and_in_cross_validation(job):
    X, Y, truth = job
    pipeline = make_pipeline(StandardScaler(), CrowdClassifier(LogisticRegression()))
    assert cross_val_score(pipeline, X, Y, cv=KFold(3)).mean() == pytest.approx(0.79, abs=0.04)
    grid = {"crowdclassifier__classifier__C": [1e-9, 1]}
    search = GridSearchCV(pipeline, grid, cv=KFold(3)).fit(X, Y)
    assert search.best_params_ == {"crowdclassifier__classifier__C": 1}
    assert search.score(X, truth) > 0.95


def test_a_classifier_without_sample_weights_gets_each_item_once(job):
    X, Y, truth = job
    fitted = CrowdClassifier(KNeighborsClassifier(9)).fit(X, Y)
    assert fitted.classifier_.n_samples_fit_ == 200 and fitted.score(X, truth) > 0.95
    with pytest.raises(ValueError, match="takes no sample weights"):
        CrowdClassifier(KNeighborsClassifier(), soft_labels=True).fit(X, Y)


def majority(Y):
    return (np.nanmean(Y, axis=1) > 0.5).astype(int)


def test_the_votes_are_trained_on_and_not_y(job):
    X, Y, truth = job
    item, worker = np.nonzero(~np.isnan(Y))
    labels = cross_vote(Votes.from_columns(item, worker, Y[item, worker])).labels
    fitted = CrowdClassifier(Recording()).fit(X, 1 - truth, votes=Y).classifier_
    np.testing.assert_array_equal(fitted.seen_[0], X)
    np.testing.assert_array_equal(fitted.seen_[1], labels)
    assert fitted.seen_[2] is None


@pytest.mark.parametrize(
    "inner",
    [
        LogisticRegression(class_weight="balanced"),
        SVC(class_weight="balanced"),
        DecisionTreeClassifier(max_depth=2, class_weight="balanced", random_state=0),
    ],
)
def test_balanced_class_weights_find_a_rare_class(inner):
    rng = np.random.default_rng(0)
    truth = (rng.random(1500) < 0.05).astype(int)
    X = rng.normal(truth[:, None], size=(1500, 2))
    Y = truth[:, None] ^ (rng.random((1500, 5)) > 0.8)
    predicted = CrowdClassifier(inner).fit(X, Y).predict(X)
    assert predicted[truth == 1].mean() > 0.6


def test_the_out_of_bag_score_is_that_of_unseen_items(job):
    X, Y, _ = job
    forest = RandomForestClassifier(30, oob_score=True, random_state=0)
    fitted = CrowdClassifier(forest).fit(X, Y).classifier_
    assert len(fitted.oob_decision_function_) == len(X)
    assert fitted.oob_score_ == pytest.approx(forest.fit(X, majority(Y)).oob_score_, abs=0.05)


@pytest.mark.parametrize("routing", [False, True])
def test_stratified_splits_scorers_and_predictions_work_with_votes(job, routing):
    X, Y, truth = job
    names = np.array(["cat", "dog", None])
    y, params = names[majority(Y)], {"votes": names[np.nan_to_num(Y, nan=2).astype(int)]}
    model = CrowdClassifier(LogisticRegression())
    with config_context(enable_metadata_routing=routing):
        labels = cross_val_predict(model, X, y, params=params)
        P = cross_val_predict(model, X, y, params=params, method="predict_proba")
        accuracy = cross_val_score(model, X, y, params=params, scoring="accuracy")
        area = cross_val_score(CrowdClassifier(LinearSVC()), X, y, params=params, scoring="roc_auc")
    assert np.mean(labels == names[truth]) > 0.95
    assert P.shape == (200, 2) and (names[P.argmax(axis=1)] == labels).all()
    assert accuracy.mean() == pytest.approx(np.mean(labels == y)) and area.mean() > 0.8


@pytest.mark.parametrize("soft_labels", [False, True])
def test_pipelines_work_under_metadata_routing(job, soft_labels):
    X, Y, truth = job
    inner = make_pipeline(StandardScaler(), LogisticRegression())
    outer = make_pipeline(StandardScaler(), CrowdClassifier(inner, soft_labels=soft_labels))
    with config_context(enable_metadata_routing=True):
        assert outer.fit(X, 1 - truth, votes=Y).score(X, truth) > 0.95


def test_masked_cells_are_no_votes(job):
    X, Y, _ = job
    masked = np.ma.masked_equal(np.nan_to_num(Y, nan=9).astype(int), 9)
    found, expected = (CrowdClassifier(LogisticRegression()).fit(X, y) for y in (masked, Y))
    assert found.classes_.tolist() == [0, 1]
    np.testing.assert_array_equal(found.predict_proba(X), expected.predict_proba(X))


def test_texts_names_and_an_item_without_votes():
    texts = ["it purrs", "unlabelled", "it barks", "purrs again", "barks again"]
    Y = pd.DataFrame(
        {"w1": ["cat", None, "dog", "cat", ""], "w2": ["cat", None, "dog", None, "dog"]}
    )
    fitted = CrowdClassifier(make_pipeline(CountVectorizer(), LogisticRegression())).fit(texts, Y)
    assert fitted.predict(["purrs", "barks"]).tolist() == ["cat", "dog"]
    assert "unlabelled" not in fitted.classifier_[0].vocabulary_


def test_minus_one_is_not_guessed_to_be_a_class_or_a_blank(job):
    X, Y, _ = job
    Y = np.nan_to_num(Y, nan=-1).astype(int)
    Y[0] = -1
    with pytest.raises(ValueError, match=r"missing=\[-1\]"):
        CrowdClassifier(LogisticRegression()).fit(X, Y)
    for missing, classes in (([-1], [0, 1]), ([], [-1, 0, 1])):
        fitted = CrowdClassifier(LogisticRegression(), missing=missing).fit(X, Y)
        assert fitted.classes_.tolist() == classes
