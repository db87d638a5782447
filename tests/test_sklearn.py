"""`RecalibratedClassifier` among scikit-learn's own tools."""

import numpy as np
import pytest
import sklearn
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning, UnsetMetadataPassedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Perceptron, RidgeClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, GroupKFold, TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from calibcore import InputError, fit_recalibrator
from calibcore.sklearn import RecalibratedClassifier

X, Y = make_classification(2_000, n_redundant=15, flip_y=0.1, random_state=0)
TRAIN, TEST = slice(1_000), slice(1_000, None)


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([RecalibratedClassifier(cv=2)])
def test_the_estimator_checks(estimator, check):
    check(estimator)


def test_isotonic_matches_calibrated_classifier_cv():
    ours = RecalibratedClassifier(GaussianNB(), "isotonic").fit(X[TRAIN], Y[TRAIN])
    peer = CalibratedClassifierCV(GaussianNB(), method="isotonic", ensemble=False)
    expected = peer.fit(X[TRAIN], Y[TRAIN]).predict_proba(X[TEST])
    assert np.abs(ours.predict_proba(X[TEST]) - expected).mean() < 1e-3


def test_auto_mends_a_bad_model_and_leaves_a_good_one():
    bad = RecalibratedClassifier(GaussianNB()).fit(X[TRAIN], Y[TRAIN])
    losses = (log_loss(Y[TEST], model.predict_proba(X[TEST])) for model in (bad, bad.estimator_))
    assert next(losses) < 0.7 * next(losses)
    y = np.random.default_rng(0).random(len(X)) < 1 / (1 + np.exp(-X[:, 0]))
    good = RecalibratedClassifier(LogisticRegression()).fit(X[:, :1], y)
    assert good.predict_proba(X[:, :1]) == pytest.approx(good.estimator_.predict_proba(X[:, :1]))


def test_groups_keep_a_subjects_rows_from_leaking_in_a_pipeline_and_a_search():
    groups = np.tile(np.arange(200), 5)
    x, y = X[groups], np.random.default_rng(0).integers(2, size=200)[groups]
    model = RecalibratedClassifier(DecisionTreeClassifier(random_state=0), "histogram")
    pipeline = make_pipeline(StandardScaler(), model)

    def confidence(fitted):
        return fitted.predict_proba(X[TEST]).max(axis=1).mean()

    assert confidence(pipeline.fit(x, y)) > 0.9
    assert confidence(pipeline.fit(x, y, recalibratedclassifier__groups=groups)) < 0.6
    grid = {"recalibratedclassifier__method": ["none", "histogram"]}
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(pipeline, grid, cv=GroupKFold(2), scoring="neg_log_loss")
        assert confidence(search.fit(x, y, groups=groups)) < 0.6


def test_a_frozen_model_is_recalibrated_on_the_given_rows_with_its_own_class_names():
    names = np.array(["1", "2"])[Y]
    fitted = GaussianNB().fit(X[TRAIN], names[TRAIN])
    model = RecalibratedClassifier(FrozenEstimator(fitted), "platt").fit(X[TEST], names[TEST])
    p = fitted.predict_proba(X[TEST])[:, 1]
    expected = fit_recalibrator("platt", Y[TEST], p).apply(p)
    assert model.predict_proba(X[TEST])[:, 1] == pytest.approx(expected)
    assert model.score(X[TEST], names[TEST]) > 0.8


def test_margins_of_several_classes_on_splits_in_time():
    x, y = make_classification(900, n_informative=6, n_classes=3, random_state=0)
    model = RecalibratedClassifier(RidgeClassifier(), "temperature", cv=TimeSeriesSplit(2))
    assert model.fit(x, y).recalibrator_.n == 600
    assert np.array_equal(model.predict(x), model.estimator_.predict(x))


def test_a_class_with_one_row_is_missing_from_a_fold():
    y = np.where(np.arange(len(Y)) == 0, 2, Y)
    with pytest.warns(UserWarning, match="least populated"):
        model = RecalibratedClassifier(DecisionTreeClassifier(max_depth=2), "temperature").fit(X, y)
    assert model.predict_proba(X[:5]).sum(axis=1) == pytest.approx(1)


def test_a_method_that_cannot_be_fitted_warns_and_changes_nothing():
    with pytest.warns(ConvergenceWarning, match="Platt.*separate"):
        model = RecalibratedClassifier(method="platt").fit(Y[:, None], Y)
    assert model.recalibrator_.method == "none"


def test_routing_takes_weights_and_groups_to_whatever_asked_for_them():
    weights, groups = np.where(Y, 5.0, 1.0), np.arange(len(Y)) // 4
    with sklearn.config_context(enable_metadata_routing=True):

        def intercept(request):
            last = LogisticRegression().set_fit_request(sample_weight=request)
            inner = make_pipeline(StandardScaler().set_fit_request(sample_weight=False), last)
            model = RecalibratedClassifier(inner, "platt", cv=2).fit(X, Y, sample_weight=weights)
            return model.estimator_[-1].intercept_[0], model.recalibrator_.map.intercept

        assert intercept(True) == pytest.approx((np.log(5), 0), abs=0.3)
        assert intercept(False) == pytest.approx((0, np.log(5)), abs=0.3)
        with pytest.raises(UnsetMetadataPassedError):
            intercept(None)
        search = GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9]}, cv=GroupKFold(2))
        model = RecalibratedClassifier(search, "platt", cv=2).fit(X, Y, groups=groups)
        assert model.estimator_.n_splits_ == 2


@pytest.mark.parametrize("n_classes", [3, 4])
def test_one_against_one_values_are_refused(n_classes):
    x, y = make_classification(200, n_informative=6, n_classes=n_classes, random_state=0)
    pairs = make_pipeline(StandardScaler(), SVC(decision_function_shape="ovo"))
    for estimator in (pairs, FrozenEstimator(sklearn.clone(pairs).fit(x, y))):
        with pytest.raises(InputError, match="pairs of classes"):
            RecalibratedClassifier(estimator).fit(x, y)


@pytest.mark.filterwarnings("ignore:.*Venn-Abers is used")
@pytest.mark.parametrize(("n", "gap"), [(16, 0), (300, 0), (300, 20)])
@pytest.mark.parametrize("method", ["auto", "platt"])
def test_margins_never_come_back_as_zeros_and_ones(method, n, gap):
    x = 1_000 * (X[:n, :1] + gap * (2 * Y[:n, None] - 1))
    p = RecalibratedClassifier(Perceptron(), method, cv=2).fit(x, Y[:n]).predict_proba(x)
    assert p.min() > 1e-9


def test_auto_warns_where_the_rows_are_too_few():
    with pytest.warns(ConvergenceWarning, match="under ten.*left alone"):
        assert RecalibratedClassifier(cv=2).fit(X[:16], Y[:16]).recalibrator_.method == "none"
