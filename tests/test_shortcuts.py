"""Each shortcut against a plain scikit-learn loop, on data chosen to break it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from threadpoolctl import ThreadpoolController

import kfold_jupyter as kj
from kfold_jupyter.engine.column_blocks import BlockEncoder
from kfold_jupyter.engine.schedule import tasks_for
from kfold_jupyter.engine.sharing import Sharing
from kfold_jupyter.engine.shortcuts.registry import SHORTCUTS
from kfold_jupyter.engine.transforming import fit_transform

from .helpers import held_of, plain_loop, predicted, scaled, shortcuts_of

pytestmark = pytest.mark.filterwarnings("ignore")
ONE_THREAD = ThreadpoolController()
SEEDS = st.integers(0, 10**6)
QUIRKS = (
    *(
        "offset",
        "huge offset",
        "scales",
        "outlier",
        "target outlier",
        "collinear",
        "near collinear",
    ),
    *("one row", "constant", "one-hot", "wide", "whole", "single precision", "column-major"),
)


def awkward(rng, quirks, n_rows):
    X = rng.normal(size=(n_rows, n_rows + 5 if "wide" in quirks else 5))
    y = X[:, :5] @ rng.normal(size=5) + rng.normal(size=n_rows)
    if "outlier" in quirks:
        X[3, 0] = 10.0 ** rng.integers(2, 10)
    if "target outlier" in quirks:
        y[4] = 10.0 ** rng.integers(2, 13)
    if "collinear" in quirks:
        X[:, 1] = 2 * X[:, 2]
    if "near collinear" in quirks:
        X[:, 1] = X[:, 2] + rng.normal(size=n_rows) * 10.0 ** -rng.integers(2, 9)
    if "one row" in quirks:
        X[:, 3] = np.arange(n_rows) == 7
    if "constant" in quirks:
        X[:, 4] = rng.choice([0, 0.1, 7, 1e9 + 0.3])
    if "one-hot" in quirks:
        X = np.column_stack([X, np.eye(3)[rng.integers(3, size=n_rows)]])
    if "scales" in quirks:
        X *= 10.0 ** rng.integers(-6, 7, X.shape[1])
    X += 1e3 * ("offset" in quirks) + 1e10 * ("huge offset" in quirks)
    if "whole" in quirks:
        X = X.round().astype(int)
    if "single precision" in quirks:
        X = X.astype(np.float32)
    return (np.asfortranarray(X) if "column-major" in quirks else X), y


@settings(max_examples=150)
@given(
    SEEDS,
    st.sets(st.sampled_from(QUIRKS), max_size=2),
    st.sampled_from([3, 7, "loo"]),
    st.booleans(),
)
def test_linear_models(seed, quirks, k, weighted):
    rng = np.random.default_rng(seed)
    X, y = awkward(rng, quirks, 24 if k == "loo" else 70)
    weights = rng.choice([0, 0.5, 1, 20], len(y), p=[0.1, 0.3, 0.5, 0.1]) if weighted else None
    alpha = 10.0 ** rng.integers(-3, 4)
    models = {
        "ols": LinearRegression(),
        "ridge": Ridge(alpha),
        "scaled ols": scaled(LinearRegression()),
        "scaled ridge": scaled(Ridge(alpha)),
        "other ridge": make_pipeline(MinMaxScaler(), Ridge(alpha)),
    }
    result = kj.evaluate(models, X, y, k=k, weights=weights, n_jobs=1)
    for name, model in models.items():
        with ONE_THREAD.limit(limits=1):  # On singular data, even threads change the answer.
            expected = plain_loop(model, X, y, result.splits, weights)
        typical = np.median(np.abs(expected))
        tolerance = 1e-8 if not quirks else 1e-6
        assert_allclose(predicted(result, name), expected, rtol=tolerance, atol=tolerance * typical)


@pytest.mark.parametrize(
    ("model", "options", "shortcut"),
    [
        (scaled(Ridge()), {}, "all folds from one pass"),
        (scaled(Ridge(30)), {"k": "loo"}, "leave-one-out in closed form"),
        (LinearRegression(), {"k": "loo"}, "leave-one-out in closed form"),
        (make_pipeline(MinMaxScaler(), Ridge()), {}, "one Gram matrix per fold"),
        (Ridge(), {"time": np.arange(442)}, "one Gram matrix per fold"),
    ],
)
def test_linear_shortcuts_are_taken_and_named(diabetes, model, options, shortcut):
    result = kj.evaluate(model, *diabetes, **options)
    assert f"Exact shortcut: {shortcut}." in repr(result)
    assert_allclose(predicted(result), plain_loop(model, *diabetes, result.splits), rtol=1e-9)


class Shifted(Ridge):
    def predict(self, X):
        return super().predict(X) + 1


@pytest.mark.parametrize(
    "model",
    [
        Shifted(),
        Ridge(fit_intercept=False),
        Ridge(positive=True),
        Ridge(solver="sag", random_state=0),
        Ridge(alpha=np.array([2.0])),
        LinearRegression(positive=True),
    ],
)
def test_unusual_linear_models_get_a_plain_fit(diabetes, model):
    result = kj.evaluate(model, *diabetes, k=3)
    assert "shortcut" not in repr(result)
    assert_allclose(predicted(result), plain_loop(model, *diabetes, result.splits))


@pytest.mark.parametrize("k", [5, "loo"])
@pytest.mark.parametrize("model", [LinearRegression(), scaled(Ridge())])
def test_test_rows_never_influence_their_model(diabetes, model, k):
    X, y = diabetes[0][:100], diabetes[1][:100]
    before = kj.evaluate(model, X, y, k=k)
    test = before.splits[0][1]
    X_wild, y_wild = X.copy(), y.copy()
    X_wild[test[1:]], y_wild[test] = 1e9, 1e15
    after = kj.evaluate(model, X_wild, y_wild, k=k)
    assert predicted(after)[test[0]] == pytest.approx(predicted(before)[test[0]], rel=1e-10)


@settings(max_examples=60)
@given(
    SEEDS,
    st.booleans(),
    st.booleans(),
    st.sampled_from(["uniform", "distance"]),
    st.sampled_from(["auto", "brute", "ball_tree"]),
    st.sampled_from([1, 2]),
)
def test_neighbours(seed, classify, tied, weights, algorithm, power):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(90, rng.choice([2, 20])))
    X = X.round() if tied else X
    y = rng.integers(3, size=90) if classify else rng.normal(size=90)
    kind = KNeighborsClassifier if classify else KNeighborsRegressor
    base = kind(weights=weights, algorithm=algorithm, p=power)
    models = kj.grid(base, {"n_neighbors": [1, 2, 5, 12, 40]})
    result = kj.evaluate(models, X, y, k=3, n_jobs=1)
    if not tied or algorithm == "ball_tree":
        assert shortcuts_of(result) == {"one neighbour search per fold"}
    for name, model in models.items():
        assert_allclose(predicted(result, name), plain_loop(model, X, y, result.splits), atol=1e-12)
        if classify:
            expected = plain_loop(model, X, y, result.splits, method="predict_proba")
            assert_allclose(predicted(result, name, "proba_1"), expected[:, 1], atol=1e-12)


@settings(max_examples=60)
@given(SEEDS, st.sets(st.sampled_from(QUIRKS), max_size=2), st.sampled_from([2, 4]), st.booleans())
def test_logistic_regression(seed, quirks, n_classes, weighted):
    rng = np.random.default_rng(seed)
    X, signal = awkward(rng, quirks, 80)
    y = signal.argsort().argsort() * n_classes // 80
    weights = rng.uniform(0, 3, 80) if weighted else None
    model = LogisticRegression(C=10.0 ** rng.integers(-2, 4), max_iter=rng.choice([5, 100]))
    result = kj.evaluate(model, X, y, k=3, weights=weights, n_jobs=1)
    assert bool(shortcuts_of(result)) == (X.dtype == np.float64)
    assert_array_equal(predicted(result), plain_loop(model, X, y, result.splits, weights))
    expected = plain_loop(model, X, y, result.splits, weights, "predict_proba")
    assert_allclose(predicted(result, column="proba_1"), expected[:, 1], atol=1e-9)


@given(SEEDS, st.sets(st.sampled_from(QUIRKS), max_size=3), st.sampled_from([20, 3000]))
def test_scaling_is_scikit_learns_to_the_last_digit(seed, quirks, n_rows):
    X, _ = awkward(np.random.default_rng(seed), quirks - {"wide"}, n_rows)
    scaler = StandardScaler().fit(X)
    train, test = fit_transform(StandardScaler(), X, None, X[:5], owned=False)
    assert_allclose(train, scaler.transform(X), rtol=1e-15)
    assert_allclose(test, scaler.transform(X[:5]), rtol=1e-15)


@given(SEEDS, st.sampled_from("CF"), st.booleans(), st.sampled_from([0.02, 0.9]))
def test_imputing_and_one_hot_are_scikit_learns_to_the_last_digit(seed, order, option, share):
    rng = np.random.default_rng(seed)
    shape = (rng.choice([12, 400]), rng.integers(1, 5))
    numbers = np.where(rng.random(shape) < share, np.nan, rng.lognormal(size=shape))
    for step, X in [
        (SimpleImputer(add_indicator=option, keep_empty_features=True), numbers),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=option), rng.poisson(4, shape)),
    ]:
        train, test = (np.array(side, order=order) for side in (X[5:], X[:5]))
        found = fit_transform(clone(step), train, None, test, owned=False)
        expected = step.fit_transform(train), step.transform(test)
        for ours, theirs in zip(found, expected, strict=True):
            assert (type(ours), ours.dtype) == (type(theirs), theirs.dtype)
            if isinstance(ours, np.ndarray):
                assert_array_equal(ours.sum(axis=0), theirs.sum(axis=0))  # Same layout.
            assert (ours != theirs).sum() == 0


def families():
    """For each shortcut, models that it must serve."""
    return {
        "one Gram matrix per fold": [Ridge(alpha) for alpha in (0.1, 10)],
        "one neighbour search per fold": [KNeighborsClassifier(n) for n in (1, 4)],
        "each tree grown once": [RandomForestClassifier(n, random_state=1) for n in (2, 5)],
        "the logistic solver called directly": [LogisticRegression(C=c) for c in (0.1, 10)],
        "the longest booster fitted once": [
            HistGradientBoostingClassifier(max_iter=n, random_state=1) for n in (2, 5)
        ],
        "one distance matrix per fold": [SVC(C=c) for c in (0.1, 10)],
        "the lasso solver on one Gram matrix": [Lasso(alpha) for alpha in (0.001, 0.1)],
        "the largest PLS fitted once": [PLSRegression(n) for n in (1, 3)],
        "the inner search with shared work": [
            GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, n]}) for n in (4, 9)
        ],
    }


@pytest.mark.parametrize("shortcut", SHORTCUTS, ids=lambda each: each.name)
@pytest.mark.parametrize("front", ["scaler", "columns", "ours"])
def test_every_shortcut_is_taken_behind_shared_steps(binary, shortcut, front, caplog):
    """A new release of a library can turn these off without changing any score."""
    X = pd.DataFrame(binary[0]).add_prefix("x").assign(kind=np.tile(["a", "b", "c"], 80))
    hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(
        (SimpleImputer(add_indicator=True), list(X)[:-1]), (hot, ["kind"])
    )
    X = X.drop(columns="kind") if front == "scaler" else X
    step = MinMaxScaler() if front == "scaler" else columns
    finals = families()[shortcut.name]
    if front == "ours" and "booster" in shortcut.name:  # That one would take the table as it is.
        finals = [GradientBoostingClassifier(n_estimators=n, random_state=1) for n in (2, 5)]
    by_hand = {f"m{n}": make_pipeline(step, final) for n, final in enumerate(finals)}
    with caplog.at_level("DEBUG", "kfold_jupyter"):
        models = dict(zip(by_hand, finals, strict=True)) if front == "ours" else by_hand
        result = kj.evaluate(models, X, binary[1], k=3, n_jobs=1)
    assert not caplog.records
    chains = Sharing(result._board.problem, {}).chains
    for (name, model), chain in zip(by_hand.items(), chains, strict=True):
        held = held_of(result)[name]
        assert (held.shortcuts, held.n_shared) == ({shortcut.name}, 3)
        assert isinstance(chain.stages[0].estimator, BlockEncoder) == (front != "scaler")
        expected = cross_val_predict(model, X, binary[1], cv=result.splits)
        assert_allclose(predicted(result, name), expected.ravel(), atol=1e-8)


def test_a_shortcut_that_steps_aside_logs_why(binary, caplog):
    with caplog.at_level("DEBUG", "kfold_jupyter"):
        result = kj.evaluate(LogisticRegression(), binary[0].astype("float32"), binary[1], n_jobs=1)
    assert not shortcuts_of(result)
    assert "LogisticRegression stepped aside: the data are not a float64 array" in caplog.text


@pytest.mark.parametrize(("seats", "sizes"), [(2, [6] * 3), (7, [3] * 6), (64, [1] * 18)])
def test_a_shared_kernel_leaves_no_cpu_idle(binary, seats, sizes):
    problem = kj.evaluate(kj.grid(SVC(), {"C": [1, 2, 3, 4, 5, 6]}), *binary, k=3)._board.problem
    done = dict.fromkeys(range(6), np.zeros(3, bool))
    tasks = tasks_for(Sharing(problem, {}).job(done), problem.splits, done, seats=seats)
    assert [len(task.models) for task in tasks] == sizes
    assert len({(task.fold.number, model) for task in tasks for model in task.models}) == 18
