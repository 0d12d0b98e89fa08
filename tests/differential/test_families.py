"""Shared work gives what a plain scikit-learn loop gives."""

import os

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Lasso, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline

import kfold_jupyter as kj
from kfold_jupyter.engine.word_counts import tokenised, vectorize

from ..helpers import held_of, predicted, shortcuts_of
from .check import THREADS
from .families import FAMILIES, N_ROWS, documents, vectorizer

pytestmark = pytest.mark.filterwarnings("ignore")
N_SEEDS = int(os.environ.get("KFOLD_SEEDS", 25))


def rows_of(X, rows):
    return getattr(X, "iloc", X)[rows]


def plain_fit(model, X, y, weights, train):
    labels = y
    if type(model).__name__ == "XGBClassifier":
        labels = np.unique(y, return_inverse=True)[1]
    extra = {} if weights is None else {"sample_weight": weights[train]}
    fitted = clone(model).fit(rows_of(X, train), labels[train], **extra)
    if hasattr(fitted, "bootstrap"):
        fitted.n_jobs = None  # Its threads add the trees up in any order, which breaks ties.
    return fitted


def compare(models, X, y, weights):
    try:
        result = kj.evaluate(
            models, X, y, k=3, weights=weights, n_jobs=1, prepare=False, cache=False
        )
    except ValueError:
        with pytest.raises(ValueError):
            plain_fit(next(iter(models.values())), X, y, weights, np.arange(60))
        return set()
    for name, model in models.items():
        ours, held = (
            result.predictions.query("model == @name").set_index("row"),
            held_of(result)[name],
        )
        for fold, (train, test) in enumerate(result.splits):
            if fold in held.failures:
                with pytest.raises(ValueError):
                    plain_fit(model, X, y, weights, train).predict(rows_of(X, test))
                continue
            fitted, unseen = plain_fit(model, X, y, weights, train), rows_of(X, test)
            theirs, mine = fitted.predict(unseen), ours.loc[test]
            if hasattr(fitted, "best_params_"):
                assert held.tuning[fold]["chosen"] == fitted.best_params_
                assert_allclose(held.tuning[fold]["score"], fitted.best_score_, rtol=1e-6)
            if not is_classifier(model):
                assert_allclose(mine.y_pred, theirs.ravel(), rtol=1e-7, atol=1e-7 * y.std())
                continue
            is_coded = type(model).__name__ == "XGBClassifier"
            assert_array_equal(mine.y_pred, np.unique(y)[theirs] if is_coded else theirs)
            if hasattr(fitted, "predict_proba"):
                assert_allclose(
                    mine.filter(like="proba_"),
                    fitted.predict_proba(unseen),
                    atol=1e-6 if is_coded else 1e-8,
                )
    return shortcuts_of(result)


@pytest.mark.parametrize("make", FAMILIES, ids=lambda make: make.__name__)
def test_a_family_gives_the_plain_fits(make):
    taken = []
    for seed in range(N_SEEDS):
        rng = np.random.default_rng(seed)
        models, X, y = make(rng, classify=seed % 2)
        takes_weights = make.__name__ in ("forests", "boosters", "kernels", "lassos")
        weights = (
            rng.choice([0.5, 1, 4, seed % 4 > 0], N_ROWS)
            if takes_weights and seed % 3 == 0
            else None
        )
        try:
            with THREADS.limit(limits=1):
                taken.append(compare(models, X, y, weights) & FAMILIES[make])
        except AssertionError as error:
            error.add_note(f"Seed {seed}: {next(iter(models.values()))!r}")
            raise
    assert set().union(*taken) == FAMILIES[make]
    assert sum(map(bool, taken)) > 0.4 * N_SEEDS


@pytest.mark.parametrize("make", FAMILIES, ids=lambda make: make.__name__)
def test_nothing_from_a_test_fold_reaches_its_model(make):
    models, X, y = make(np.random.default_rng(1), classify=False)
    before = kj.evaluate(models, X, y, k=3, n_jobs=1, prepare=False)
    kept, *others = test = before.splits[0][1]
    y = y.copy()
    y[test] = y[test][::-1] * 3
    order = np.arange(N_ROWS)
    order[others] = kept
    after = kj.evaluate(models, rows_of(X, order), y, cv=before.splits, n_jobs=1, prepare=False)
    for name in models:
        assert_allclose(predicted(after, name)[kept], predicted(before, name)[kept], rtol=1e-9)


@pytest.mark.parametrize("seed", range(60))
def test_a_folds_matrix_is_the_vectorizers_to_the_last_digit(seed):
    rng = np.random.default_rng(seed)
    texts, step = documents(rng)[0], vectorizer(rng)
    train, test = np.split(rng.permutation(N_ROWS), [60])
    counted = tokenised(step, texts)
    found = vectorize(step, counted.take(train), counted.take(test))
    expected = step.fit_transform(texts[train]), step.transform(texts[test])
    for ours, theirs in zip(found, expected, strict=True):
        assert (type(ours), ours.shape, ours.dtype) == (type(theirs), theirs.shape, theirs.dtype)
        for name in ("indptr", "indices", "data"):
            assert_array_equal(getattr(ours, name), getattr(theirs, name))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("model", [RandomForestClassifier(8), ExtraTreesRegressor(8)])
def test_one_forest_is_built_directly(binary, model, weighted, caplog):
    """This fails when a release of scikit-learn changes its private tree builder."""
    weights = np.linspace(1, 2, 240) if weighted else None
    with caplog.at_level("DEBUG", "kfold_jupyter"):
        result = kj.evaluate(model, *binary, k=2, weights=weights, n_jobs=1)
    assert (shortcuts_of(result), caplog.text) == ({"each tree grown once"}, "")


def test_a_warning_stays_with_the_model_that_gave_it(diabetes):
    models = {"slow": Lasso(1e-6, max_iter=3), "quick": Lasso(10)}
    held = held_of(kj.evaluate(models, *diabetes, k=2))
    assert [bool(held[name].warnings) for name in models] == [True, False]
    assert held["slow"].shortcuts


def test_a_search_keeps_groups_whole_on_our_engine(diabetes):
    (X, y), groups = diabetes, np.arange(442) % 20
    search = GridSearchCV(Ridge(), {"alpha": [0.001, 0.01, 0.1]}, cv=GroupKFold(3))
    result = kj.evaluate({"m": search}, X, y, groups=groups, k=4)
    fits = [clone(search).fit(X[t], y[t], groups=groups[t]) for t, _ in result.splits]
    assert_allclose(result.tuning.search_score, [fit.best_score_ for fit in fits])
    assert shortcuts_of(result) == {"the inner search with shared work"}


def test_a_fold_without_a_vocabulary_gives_scikit_learns_error():
    with pytest.raises(ValueError, match="no terms remain"):
        kj.evaluate(
            make_pipeline(TfidfVectorizer(min_df=80), Ridge()), *documents(np.random.default_rng(0))
        )


@pytest.mark.parametrize(
    "search",
    [
        GridSearchCV(Ridge(), {"alpha": [-1e-3, 10]}),
        GridSearchCV(Ridge(), {"fit_intercept": ["yes", False]}),
        GridSearchCV(ExtraTreesRegressor(5, random_state=0), {"min_samples_split": [1, 300]}),
    ],
)
def test_a_search_rejects_invalid_settings_in_every_fold(diabetes, search):
    compare({"m": search}, *diabetes, None)
    assert len(set(kj.evaluate(search, *diabetes, k=3, n_jobs=1).tuning.chosen)) == 1
