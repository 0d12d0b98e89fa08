"""Splitters inside a model, at any depth, respect groups and time."""

from importlib.util import find_spec
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import ensemble
from sklearn import model_selection as ms
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.linear_model import LassoCV, LogisticRegression, LogisticRegressionCV, Ridge, RidgeCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, TargetEncoder

import kfold_jupyter as kj

from .differential.tables import pick
from .helpers import finding, folds_of, predicted, score_of

pytestmark = pytest.mark.filterwarnings("ignore")


class Spy(BaseEstimator):
    """The first column holds the group or time. It notes those it was fitted on and asked about."""

    seen: ClassVar = []

    def __init__(self, knob=0):
        self.knob = knob

    def fit(self, X, y):
        self.units_, self.classes_ = set(np.asarray(X)[:, 0]), np.unique(y)
        return self

    def _noted(self, X):
        self.seen.append((self.units_, set(np.asarray(X)[:, 0])))
        return np.asarray(X)[:, 1]


class SpyRegressor(RegressorMixin, Spy):
    def predict(self, X):
        return self._noted(X)


class SpyClassifier(ClassifierMixin, Spy):
    def predict_proba(self, X):
        weights = np.exp(np.outer(self._noted(X), np.arange(len(self.classes_))))
        return weights / weights.sum(axis=1, keepdims=True)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def nested(rng, classify):
    """A spy under one to three layers, and whether any of them must test every row."""
    model, partitions = (SpyClassifier if classify else SpyRegressor)(), False
    suffix = "Classifier" if classify else "Regressor"
    extra = ["calibrate", "one versus rest"] if classify else ["target"]
    extra += ["sampler"] if classify and find_spec("imblearn") else []
    layers = [pick(rng, "search", "stack", "vote", "pipe", *extra) for _ in range(rng.integers(3))]
    for layer in [pick(rng, "search", "stack"), *layers]:
        cv = pick(rng, 2, 3, ms.KFold(2, shuffle=True), ms.GroupKFold(2), ms.TimeSeriesSplit(2))
        if layer == "search":
            model = ms.GridSearchCV(model, {}, cv=cv, error_score="raise")
        elif layer == "stack":
            settings = (
                {"stack_method": "predict_proba"} if classify else {"final_estimator": Ridge()}
            )
            model, partitions = (
                getattr(ensemble, f"Stacking{suffix}")([("m", model)], cv=cv, **settings),
                True,
            )
            model.set_params(final_estimator=model.final_estimator or LogisticRegression())
        elif layer == "vote":
            settings = {"voting": "soft"} if classify else {}
            model = getattr(ensemble, f"Voting{suffix}")([("m", model)], **settings)
        elif layer == "calibrate":
            model, partitions = (
                CalibratedClassifierCV(model, cv=cv, ensemble=pick(rng, True, False)),
                True,
            )
        elif layer == "one versus rest":
            model = OneVsRestClassifier(model)
        elif layer == "target":
            model = TransformedTargetRegressor(model, func=np.negative, inverse_func=np.negative)
        elif layer == "pipe":
            model = make_pipeline(FunctionTransformer(np.asarray), model)
        else:
            from imblearn import over_sampling, pipeline, under_sampling

            sampler = pick(
                rng, over_sampling.RandomOverSampler(), under_sampling.RandomUnderSampler()
            )
            model = pipeline.make_pipeline(sampler, model)
    return model, partitions


@pytest.mark.parametrize("seed", range(60))
def test_no_inner_split_mixes_groups_or_times(seed):
    rng = np.random.default_rng(seed)
    role, classify = pick(rng, "groups", "time"), rng.random() < 0.5
    units, y = np.tile(np.arange(48.0), 6), np.repeat([0, 1, 2, 0, 1, 1], 48) if classify else None
    # Equal sizes and sorted labels make the training sets of one splitter hardest to tell apart.
    order = pick(rng, rng.permutation(288), np.lexsort((rng.random(288), y if classify else units)))
    X = np.column_stack([units, rng.normal(size=288)])[order]
    y = y[order] if classify else X[:, 1] + rng.normal(size=288)
    model, partitions = nested(rng, classify)
    Spy.seen.clear()
    result = kj.evaluate({"m": model}, X, y, k=2, n_jobs=1, **{role: X[:, 0]})
    result.refit()
    assert result.failures.empty
    assert len(Spy.seen) > 4
    for train, test in Spy.seen:
        assert not train & test
        assert role == "groups" or partitions or max(train) < min(test)
    assert "The inner folds of m" in repr(result)


@pytest.fixture
def subjects(rng):
    groups = rng.permutation(np.repeat(np.arange(60), 5))
    traits = rng.normal(size=(60, 4))
    X = pd.DataFrame(traits[groups] + 0.02 * rng.normal(size=(300, 4)), columns=list("abcd"))
    return X, (traits[:, 0] + rng.normal(size=60))[groups], groups


@pytest.mark.parametrize("kind", [LassoCV, RidgeCV])
@pytest.mark.parametrize("own", [None, ms.GroupKFold(3)])
def test_inner_folds_are_scikit_learns_group_folds(subjects, kind, own):
    X, y, groups = subjects
    result = kj.evaluate({"m": kind(cv=own)}, X, y, k=3, groups=groups)
    splitter = own or ms.GroupKFold(5, shuffle=True, random_state=0)
    for train, test in result.splits:
        inner = list(splitter.split(train, groups=groups[train]))
        expected = kind(cv=inner).fit(X.iloc[train], y[train]).predict(X.iloc[test])
        assert_allclose(predicted(result)[test], expected)


def test_target_encoding_learns_nothing_from_a_groups_own_name(subjects):
    X, y, groups = subjects
    X = X[["a"]].assign(clinic=[f"c{group}" for group in groups])
    own = make_pipeline(
        make_column_transformer((TargetEncoder(), ["clinic"]), remainder="passthrough"), Ridge()
    )
    result = kj.evaluate({"ours": "linear", "own": own}, X, y, k=4, groups=groups)
    without = score_of(kj.evaluate("linear", X, y, k=4, groups=groups, drop="clinic"))
    exec(result.to_code(), scope := {"X": X, "y": y, "groups": groups})
    for name in ("ours", "own"):
        assert score_of(result, name) > without - 0.1
        assert_allclose(scope["scores"][name], folds_of(result, name))


def test_rows_that_cannot_be_followed_are_refused_and_the_remedy_works(subjects):
    X, y, groups = subjects
    with pytest.raises(
        kj.InputError, match="BaggingRegressor draws or makes the rows that LassoCV"
    ):
        kj.evaluate(ensemble.BaggingRegressor(LassoCV()), X, y, groups=groups)
    pipeline = pytest.importorskip("imblearn.pipeline")
    from imblearn.over_sampling import SMOTE

    with pytest.raises(
        kj.InputError, match="put SMOTE and a plain estimator inside a GridSearchCV"
    ):
        kj.evaluate(
            pipeline.make_pipeline(SMOTE(), LogisticRegressionCV()), X, y > 1, groups=groups
        )
    search = ms.GridSearchCV(pipeline.make_pipeline(SMOTE(), LogisticRegression()), {}, cv=2)
    assert kj.evaluate(search, X, y > 1, k=2, groups=groups).failures.empty


def test_a_split_that_takes_no_splitter_is_named(subjects):
    X, y, groups = subjects
    result = kj.evaluate(
        {"net": MLPRegressor(max_iter=2, early_stopping=True)}, X, y, k=2, groups=groups
    )
    assert "Inside net" in finding(result, "inner_folds").message


def test_a_split_that_a_grid_turns_on_is_named(subjects):
    X, y, groups = subjects
    search = ms.GridSearchCV(MLPRegressor(max_iter=2), {"early_stopping": [True]}, cv=2)
    result = kj.evaluate({"net": search}, X, y, k=2, groups=groups)
    assert "Inside net" in finding(result, "inner_folds").message


def test_a_grid_cannot_put_plain_folds_back(subjects):
    X, y, groups = subjects
    with pytest.raises(kj.InputError, match="searches over 'cv'"):
        kj.evaluate(ms.GridSearchCV(LassoCV(), {"cv": [2, 3]}), X, y, groups=groups)


def test_ridge_that_stores_its_results_still_takes_the_folds(subjects):
    X, y, groups = subjects
    models = {"storing": RidgeCV(store_cv_results=True), "plain": RidgeCV()}
    result = kj.evaluate(models, X, y, k=2, groups=groups)
    assert_allclose(folds_of(result, "storing"), folds_of(result, "plain"))
