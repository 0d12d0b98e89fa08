"""The seed reaches every part of a model, and never the user's own objects."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import StackingRegressor, VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder
from sklearn.svm import LinearSVR
from sklearn.tree import ExtraTreeRegressor

import kfold_jupyter as kj

from .helpers import folds_of, predicted, score_of


class Committee(RegressorMixin, BaseEstimator):
    def __init__(self, member=None):
        self.member = member

    def fit(self, X, y):
        self.members_ = [clone(self.member).fit(X, y) for _ in range(6)]
        return self

    def predict(self, X):
        return np.mean([member.predict(X) for member in self.members_], axis=0)


class Jitter(TransformerMixin, BaseEstimator):
    def fit(self, X, y):
        self.shift_ = np.random.normal(size=X.shape[1])
        return self

    def transform(self, X):
        return X * self.shift_


def trees(n):
    return [(f"t{number}", ExtraTreeRegressor()) for number in range(n)]


@pytest.mark.parametrize(
    "ensemble",
    [
        VotingRegressor(trees(6)),
        VotingRegressor([("a", VotingRegressor(trees(3))), ("b", VotingRegressor(trees(3)))]),
        VotingRegressor([(name, make_pipeline(PCA(), tree)) for name, tree in trees(6)]),
        StackingRegressor(trees(6), cv=2),
        Committee(ExtraTreeRegressor()),
    ],
)
def test_siblings_get_different_seeds(diabetes, ensemble):
    def members(model):
        inner = getattr(model, "estimators_", getattr(model, "members_", None))
        return [model] if inner is None else [leaf for each in inner for leaf in members(each)]

    first, again = (kj.evaluate(ensemble, *diabetes, k=2, cache=False) for _ in range(2))
    assert_allclose(predicted(first), predicted(again))
    new = diabetes[0][:30] + 0.01
    assert len({tuple(leaf.predict(new)) for leaf in members(first.refit())}) == 6


def test_a_lone_model_gets_the_seed_itself(diabetes):
    result = kj.evaluate(ExtraTreeRegressor(), *diabetes, k=2, seed=4)
    expected = cross_val_predict(ExtraTreeRegressor(random_state=4), *diabetes, cv=result.splits)
    assert_allclose(predicted(result), expected)
    assert "Unseeded parts of ExtraTree follow seed 4." in repr(result)


def test_a_seed_under_another_name_is_kept(diabetes):
    model = LGBMRegressor(n_estimators=5, colsample_bytree=0.3, seed=9, verbose=-1)
    result = kj.evaluate(model, *diabetes, k=2)
    assert_allclose(predicted(result), cross_val_predict(model, *diabetes, cv=result.splits))


def test_own_steps_draw_from_one_stream_as_in_a_plain_fit(diabetes):
    (X, y), model = diabetes, make_pipeline(Jitter(), PCA(), Jitter(), Ridge())
    result = kj.evaluate(model, X, y, k=2, seed=3)
    for train, test in result.splits:
        np.random.seed(3)
        assert_allclose(
            predicted(result)[test], clone(model).fit(X[train], y[train]).predict(X[test])
        )
    np.random.seed(3)
    assert_allclose(result.refit().predict(X), clone(model).fit(X, y).predict(X))


def test_the_seed_reaches_target_encoder_and_catboost(rng):
    catboost = pytest.importorskip("catboost")
    X, y = pd.DataFrame({"s": rng.choice(list("abcdefgh"), 100)}), rng.normal(size=100)
    models = {
        "encoder": make_pipeline(make_column_transformer((TargetEncoder(), ["s"])), Ridge(0)),
        "catboost": catboost.CatBoostRegressor(5, verbose=0, allow_writing_files=False),
    }
    folds = [(np.arange(70), np.arange(70, 100))]
    runs = [kj.evaluate(models, X, y, cv=folds, seed=seed, cache=False) for seed in (1, 1, 2)]
    exec(runs[0].to_code(), scope := {"X": X, "y": y})
    for name in models:
        assert score_of(runs[0], name) == score_of(runs[1], name) != score_of(runs[2], name)
        assert_allclose(scope["scores"][name], folds_of(runs[0], name))


TORCH = """
import numpy as np, kfold_jupyter as kj
X = np.random.default_rng(0).normal(size=(120, 3)).astype("float32")
y = X @ np.float32([[2], [-1], [0]])

def lazy(X, y, test):
    import torch
    return torch.rand(len(test)).numpy()

runs = [kj.evaluate(lazy, X, y, k=2, seed=5, shuffle=False, n_jobs=n) for n in (1, 2)]
import torch, skorch
torch.manual_seed(5)
expected = np.tile(torch.rand(60).numpy(), 2)
for run in runs:
    assert (run.predictions.y_pred[:120] == expected).all()

net = skorch.NeuralNetRegressor(torch.nn.Linear, module__in_features=3, module__out_features=1,
                                max_epochs=30, lr=0.1, train_split=None, verbose=0)
state = torch.get_rng_state()
result = kj.evaluate(net, X, y, k=2, seed=5, n_jobs=1)
assert torch.equal(state, torch.get_rng_state())
for (train, test), score in zip(result.splits, result.scores.query("metric == 'r2'").score):
    torch.manual_seed(5)
    assert abs(net.fit(X[train], y[train]).score(X[test], y[test]) - score) < 1e-6 and score > 0.9
"""


@pytest.mark.slow
def test_the_seed_and_the_targets_shape_reach_torch():
    pytest.importorskip("skorch")
    done = subprocess.run([sys.executable, "-c", TORCH], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


class KeepsItself(Ridge):
    def __sklearn_clone__(self):
        return self


def test_inputs_are_never_changed(diabetes):
    X, y = diabetes
    frozen = FrozenEstimator(ExtraTreeRegressor().fit(X[:50], y[:50]))
    models = [frozen, make_pipeline(FrozenEstimator(PCA().fit(X)), Ridge()), KeepsItself()]
    before = pickle.dumps(models)
    result = kj.evaluate(
        dict(zip("abc", models, strict=True)), X, y, k=2, groups=np.arange(442) % 30
    )
    result.refit("c")
    assert pickle.dumps(models) == before
    assert_allclose(predicted(result, "a"), frozen.predict(X))


def test_a_grid_cannot_take_the_seed_away(diabetes):
    searches = {
        str(seed): GridSearchCV(ExtraTreeRegressor(), {"random_state": [seed]}, cv=2)
        for seed in (None, 0)
    }
    result = kj.evaluate(searches, *diabetes, k=3)
    assert_allclose(folds_of(result, "None"), folds_of(result, "0"))


def test_the_seed_is_named_only_where_it_matters(diabetes):
    models = {"exact": Ridge(), "sampling": Ridge(solver="sag")}
    assert "Unseeded parts of sampling follow" in repr(kj.evaluate(models, *diabetes, k=2))


def test_liblinear_repeats_itself_in_threads(rng):
    X, y = rng.normal(size=(3000, 10)), rng.normal(size=3000)
    model = LinearSVR(max_iter=50, random_state=0)
    with ThreadPoolExecutor(4) as executor:
        result = kj.evaluate(model, X, y, executor=executor, cache=False)
    assert_allclose(predicted(result), cross_val_predict(model, X, y, cv=result.splits))
