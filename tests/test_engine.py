"""Sharing, reuse, and leaving the user's things alone."""

import pickle
import random
import subprocess
import sys
import warnings
from unittest import mock

import matplotlib
import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    StandardScaler,
)
from sklearn.tree import DecisionTreeRegressor

import kfold_jupyter as kj
from kfold_jupyter.api import progress
from kfold_jupyter.engine import store

from .helpers import Witness, finding, folds_of, held_of, new_fits, pids, score_of


class Vandal(TransformerMixin, BaseEstimator):
    def fit(self, X, y):
        y *= 0
        return self

    def transform(self, X):
        X *= -3
        return X


class Logged(TransformerMixin, Witness):
    def transform(self, X):
        return X


def test_a_shared_step_is_fitted_once_per_fold(diabetes, tmp_path):
    finals = (Lasso(), Ridge(), Lasso(2))
    result = kj.evaluate(
        [make_pipeline(Logged(str(tmp_path / "log")), m) for m in finals], *diabetes, k=4
    )
    assert len(pids(tmp_path / "log")) == 4
    assert [held.n_shared for held in held_of(result).values()] == [4, 4, 4]


def test_steps_that_work_in_place_harm_no_other_model(diabetes):
    models = {
        "own": make_pipeline(PCA(), Vandal(), Lasso()),
        "scaler": make_pipeline(PCA(), StandardScaler(copy=False), Lasso()),
        "final": make_pipeline(PCA(), Lasso(0.2, copy_X=False)),
        "function": make_pipeline(
            PCA(), FunctionTransformer(lambda X: np.square(X, out=X)), Ridge()
        ),
        "plain": make_pipeline(PCA(), MinMaxScaler(), Lasso(0.1)),
    }
    result = kj.evaluate(models, *diabetes, k=3)
    for name in list(models)[1:]:
        assert_allclose(
            folds_of(result, name), cross_val_score(models[name], *diabetes, cv=result.splits)
        )


def test_equal_work_is_reused(diabetes):
    frame = pd.DataFrame(diabetes[0]).assign(kind=["a", "b"] * 221, y=diabetes[1])

    def fits(depths, **options):
        trees = [DecisionTreeRegressor(max_depth=d) for d in depths]
        return new_fits(kj.evaluate(trees, frame.copy(), "y", **options))

    assert [fits([1], k=3), fits([1, 2], k=3), fits([1], k=4)] == [3, 3, 4]
    assert fits([2, 1], k=3, metric="mae") == 0
    assert fits([1], k=3, repeats=2) == 3
    assert fits([1], k=3, cache=False) == 3
    for change in ({"seed": 1}, {"weights": np.arange(442)}, {"drop": 0}, {"prepare": True}):
        assert fits([1], k=3, **change) == 3
    for column, value in ((0, 5.0), ("kind", "b"), ("y", 1.5)):
        frame.loc[200, column] = value
        assert fits([1], k=3) == 3


@pytest.mark.parametrize(
    ("owner", "name", "patch"),
    [
        (Lasso, "predict", lambda self, X: np.zeros(len(X))),
        (Lasso.__mro__[1], "_decision_function", mock.Mock(side_effect=lambda X: np.zeros(len(X)))),
        (DecisionTreeRegressor, "predict", lambda self, X, **_: np.zeros(len(X))),
        (sys.modules[RandomForestRegressor.__module__], "_accumulate_prediction", lambda *_: None),
    ],
)
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_patch_counts_while_it_lasts_and_no_longer(
    diabetes, monkeypatch, owner, name, patch, n_jobs
):
    model = Lasso(0.01) if owner in Lasso.__mro__ else RandomForestRegressor(3, max_depth=2)
    models = {"model": model, "function": lambda X, y, test: clone(model).fit(X, y).predict(test)}
    before = kj.evaluate(models, *diabetes, k=2, n_jobs=n_jobs)
    with monkeypatch.context() as patched:
        patched.setattr(owner, name, patch)
        during = kj.evaluate(models, *diabetes, k=2, n_jobs=n_jobs)
    assert not during.predictions.query("model != 'baseline'").y_pred.any()
    after = kj.evaluate(models, *diabetes, k=2, n_jobs=n_jobs)
    pd.testing.assert_frame_equal(after.predictions, before.predictions)
    assert held_of(after)["model"].n_reused == 2


def test_user_code_and_fitted_state_are_never_reused(diabetes):
    X, y = diabetes
    state = {"factor": 1}
    step = FunctionTransformer(lambda X: X * state["factor"])
    models = {"pipe": make_pipeline(step, Ridge()), "f": lambda X, y, t: t[:, 2] * state["factor"]}
    first = kj.evaluate(models, X, y)
    state["factor"] = 100
    second = kj.evaluate(models, X, y)
    assert all(score_of(second, name) > score_of(first, name) for name in models)
    frozen = [make_pipeline(FrozenEstimator(PCA(1).fit(part)), Ridge()) for part in (X, X[:3])]
    assert len({score_of(kj.evaluate(model, X, y)) for model in frozen}) == 2


def test_the_cache_stays_within_its_bound(diabetes, monkeypatch):
    monkeypatch.setattr(store, "MOST_BYTES", 14_000)
    fits = [new_fits(kj.evaluate("tree", *diabetes, k=2, seed=seed)) for seed in (0, 1, 2, 3, 3, 0)]
    assert fits == [2, 2, 2, 2, 0, 2]


def test_the_seed_decides_everything(diabetes):
    models = {"forest": RandomForestRegressor(3), "dice": lambda X, y, t: np.random.rand(len(t))}
    runs = [
        kj.evaluate(models, *diabetes, k=3, seed=s, n_jobs=j, cache=False)
        for s, j in [(0, 1), (0, 2), (1, 1)]
    ]
    pd.testing.assert_frame_equal(runs[0].predictions, runs[1].predictions)
    assert not np.allclose(runs[0].summary.score, runs[2].summary.score)


def test_nothing_of_the_users_is_changed(penguins):
    def messy(X_train, y_train, X_test):
        warnings.simplefilter("ignore")
        X_train.iloc[:, 1] = np.random.rand() + random.random()
        y_train.iloc[:] = "Adelie"
        return ["Adelie"] * len(X_test)

    def state():
        settings = dict(matplotlib.rcParams), sklearn.get_config(), list(warnings.filters)
        return repr((settings, np.random.get_state()[1:], random.getstate())), pickle.dumps(model)

    model, original = make_pipeline(StandardScaler(), LogisticRegression()), penguins.copy()
    kj.evaluate("linear", penguins, "species").to_html()  # Imports add their own filters.
    before = state()
    result = kj.evaluate([model, messy], penguins, "species", k=3)
    result.to_html()
    result.refit()
    result.importance(1)
    assert state() == before
    pd.testing.assert_frame_equal(penguins, original)


def test_a_result_keeps_its_own_snapshot(diabetes):
    X, y, model = diabetes[0].copy(), diabetes[1].copy(), Ridge()
    result = kj.evaluate(model, X, y)
    X[:], y[:], model.alpha = 0, 0, 99
    table = result.summary
    table["score"] = 0.0
    result.splits[0][1][:] = 0
    assert_array_equal(result.refit().coef_, Ridge().fit(*diabetes).coef_)
    assert result.summary.equals(kj.evaluate(Ridge(), *diabetes).summary)
    assert result.splits[0][1].any()
    with pytest.raises(AttributeError, match="immutable"):
        result.best = "other"


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_warnings_and_prints_are_said_once(binary, capfd, n_jobs):
    def chatty(X, y, test):
        print("hello")
        warnings.warn(f"only {len(X)} rows", stacklevel=1)
        return np.zeros(len(test), int)

    with warnings.catch_warnings(action="error"):
        result = kj.evaluate(chatty, *binary, k=7, n_jobs=n_jobs)
    assert capfd.readouterr().out == "hello\n"
    assert list(result.findings.code).count("fit_warning") == 1
    assert "chatty warned in 7 fits: UserWarning: only" in finding(result, "fit_warning").message


def test_importing_and_quick_work_start_nothing():
    code = """
import sys, threading, psutil, kfold_jupyter as kj
assert "sklearn" not in sys.modules
print(kj.evaluate("linear", kj.load_example("iris"), "target"))
assert not {"matplotlib", "IPython", "ipywidgets"} & set(sys.modules)
assert threading.active_count() == 1 and not psutil.Process().children()
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("linear has accuracy 0.9")


@pytest.mark.parametrize(
    "encoder",
    [
        OneHotEncoder(handle_unknown="ignore", drop="first"),
        OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=4),
        OneHotEncoder(handle_unknown="ignore", categories=[["b", "a"], ["x"]]),
        OrdinalEncoder(
            handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-2
        ),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_encoders_of_text_give_scikit_learns_scores(encoder, rng):
    words = ["a", "a ", "B", "b", "é", "10", "9", "rare"]
    frame = pd.DataFrame(
        {"word": rng.choice(words, 80, p=[0.14] * 7 + [0.02]), "gappy": ["x", None] * 40}
    )
    y = rng.normal(size=80) + frame.word.str.len()
    model = make_pipeline(make_column_transformer((encoder, ["word", "gappy"])), Lasso(0.01))
    result = kj.evaluate(model, frame, y.to_numpy(), k=4)
    assert_allclose(
        folds_of(result), cross_val_score(model, frame, y, cv=result.splits), rtol=1e-12
    )


@pytest.mark.parametrize("remainder", ["drop", "passthrough", StandardScaler()])
@pytest.mark.parametrize("threshold", [0, 0.3, 1])
@pytest.mark.parametrize("text", [["country", "continent"], ["continent", "year"]])
def test_column_transformers_give_scikit_learns_scores(gapminder, remainder, threshold, text):
    front = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler(), PCA(1)), ["pop", "year"]),
        (OneHotEncoder(handle_unknown="ignore"), text),
        ("drop", ["country"]),
        (MinMaxScaler(), []),
        ("passthrough", ["year"]),
        remainder=remainder,
        sparse_threshold=threshold,
    )
    models = {"tree": DecisionTreeRegressor(random_state=0), "ridge": Ridge(solver="lsqr")}
    models = {name: make_pipeline(front, model) for name, model in models.items()}
    result = kj.evaluate(models, gapminder, "lifeExp", k=3)
    X, y = gapminder.drop(columns="lifeExp"), gapminder.lifeExp
    for name, model in models.items():
        assert_allclose(folds_of(result, name), cross_val_score(model, X, y, cv=result.splits))


@pytest.mark.parametrize("model", ["ridge", "linear", Lasso()])
def test_a_long_frame_gives_the_arrays_scores(rng, model):
    frame = pd.DataFrame({"a": rng.normal(size=500_000), "b": rng.integers(9, size=500_000)})
    y = frame.to_numpy() @ [2, 1] + rng.normal(size=len(frame))
    k = "loo" if model == "linear" else 2
    scores = [score_of(kj.evaluate(model, X, y, k=k)) for X in (frame, frame.to_numpy())]
    assert scores[0] == pytest.approx(scores[1], rel=1e-12)


def test_only_a_long_run_shows_a_progress_bar(diabetes, capsys, monkeypatch):
    monkeypatch.setattr(progress, "_PATIENCE_SECONDS", 600)
    kj.evaluate("tree", *diabetes, cache=False)
    assert "".join(capsys.readouterr()) == ""
    monkeypatch.setattr(progress, "_PATIENCE_SECONDS", 0)
    kj.evaluate("tree", *diabetes, cache=False)
    assert "/10" in "".join(capsys.readouterr())
