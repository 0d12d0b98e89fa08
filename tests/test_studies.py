import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import RepeatedKFold, cross_val_predict, permutation_test_score

import kfold_jupyter as kj

from .helpers import scaled, score_of

STUDIES = {
    "choose_k": [2, 3],
    "versus_holdout": 3,
    "learning_curve": [0.5, 1],
    "importance": 1,
    "permutation_test": 3,
}


def test_choose_k_against_a_plain_loop(diabetes):
    X, y = diabetes
    study = kj.evaluate(Ridge(), X, y).choose_k()
    assert list(study.table.k) == [2, 3, 5, 10, 20, "loo"]
    folds = list(RepeatedKFold(n_splits=3, n_repeats=5, random_state=0).split(X))
    scores = [
        r2_score(y, cross_val_predict(Ridge(), X, y, cv=folds[i : i + 3])) for i in range(0, 15, 3)
    ]
    row = study.table.iloc[1]
    assert (row.score, row.reshuffle_std) == pytest.approx(
        (np.mean(scores), np.std(scores, ddof=1))
    )
    assert (row.n_train, row.n_test, study.k) == (295, 147, 10)


def test_the_recommendation_follows_the_data(rng):
    X = rng.normal(size=(120_000, 1))
    for rows, y, options, k, words in [
        (100, X[:100, 0], {}, 10, "5 repeats"),
        (100, np.arange(100) < 6, {}, 6, "rarest class has 6 rows"),
        (100, X[:100, 0], {"groups": np.arange(100) % 4}, 4, "only 4 groups"),
        (120_000, X[:, 0], {}, 5, "120,000 rows"),
    ]:
        study = kj.evaluate("ridge", X[:rows], y, **options).choose_k([2])
        assert study.k == k
        assert words in study.sentence


def test_k_fold_is_steadier_than_one_split(diabetes):
    spread = kj.evaluate("ridge", *diabetes).versus_holdout().table.groupby("method").score
    assert dict(spread.size()) == {"single split": 20, "10-fold": 20}
    assert spread.std()["single split"] > 5 * spread.std()["10-fold"]


def test_the_learning_curve_ends_at_the_result(diabetes):
    result = kj.evaluate(Ridge(), *diabetes, k=5)
    table = result.learning_curve().table
    assert list(table.n_train) == pytest.approx([35, 115, 194, 274, 354], abs=1)
    assert table.score.iloc[-1] == pytest.approx(score_of(result))
    assert table.score.is_monotonic_increasing
    X, y = diabetes
    training = [Ridge().fit(X[rows], y[rows]).score(X[rows], y[rows]) for rows, _ in result.splits]
    assert table.train_score.iloc[-1] == pytest.approx(np.mean(training), abs=0.002)


@pytest.mark.parametrize("metric", ["accuracy", "roc_auc"])
def test_importance_against_scikit_learn(binary, metric):
    X, y = binary
    result = kj.evaluate(LogisticRegression(), X, y, k=3, metric=metric)
    expected = [
        permutation_importance(
            LogisticRegression().fit(X[a], y[a]),
            X[b],
            y[b],
            scoring=metric,
            n_repeats=60,
            random_state=0,
        ).importances_mean
        for a, b in result.splits
    ]
    table = result.importance(60).table.sort_values("column")
    assert_allclose(table.importance, np.mean(expected, axis=0), atol=0.012)


def test_importance_is_by_original_column_on_held_out_rows(rng):
    frame = pd.DataFrame({"kind": rng.choice(list("abcd"), 400), "noise": rng.normal(size=400)})
    y = frame.kind.map({"a": 0, "b": 5, "c": 1, "d": 9}).to_numpy() + rng.normal(size=400)
    for model in ("tree", lambda X, y, test: test.kind.map(y.groupby(X.kind).mean())):
        table = kj.evaluate(model, frame, y).importance().table
        assert list(table.column) == ["kind", "noise"]
        assert table.importance[0] > 1
        assert abs(table.importance[1]) < 0.03


def test_permutation_test_against_scikit_learn(binary):
    model = scaled(LogisticRegression())
    result = kj.evaluate(model, *binary, k=4)
    study = result.permutation_test(60)
    score, by_chance, p_value = permutation_test_score(
        model, *binary, cv=result.splits, n_permutations=60
    )
    assert (study.score, study.p_value) == pytest.approx((score, p_value))
    assert study.table.score.mean() == pytest.approx(by_chance.mean(), abs=0.015)


def test_permutation_p_values_are_even_on_noise(rng):
    groups = np.repeat(np.arange(30), 3)
    p_values = []
    for _ in range(30):
        X, y = rng.normal(size=(30, 3))[groups], rng.normal(size=30)[groups]
        p_values.append(kj.evaluate("ridge", X, y, k=3, groups=groups).permutation_test(19).p_value)
    assert 0.35 < np.mean(p_values) < 0.7


@pytest.mark.parametrize("role", ["groups", "time"])
@pytest.mark.parametrize("name", STUDIES)
def test_studies_respect_groups_and_time_and_show_themselves(name, role, rng):
    def guard(X_train, y_train, X_test):
        seen, new = set(X_train[:, 0]), set(X_test[:, 0])
        leaks = max(seen) >= min(new) if role == "time" else seen & new
        # A learning curve also scores some training rows.
        assert not leaks or (
            name == "learning_curve"
            and new - seen
            and (role == "groups" or max(seen) < min(new - seen))
        )
        calls.append(1)
        return np.full(len(X_test), y_train.mean())

    calls, units = [], np.tile(np.arange(20.0), 4)
    result = kj.evaluate(guard, units[:, None], rng.normal(size=80), k=4, n_jobs=1, **{role: units})
    calls.clear()
    study = getattr(result, name)(STUDIES[name])
    assert len(calls) >= 4
    assert not study.table.iloc[:, 1].isna().any()
    assert study.plot().has_data()
    assert "<img" in study._repr_html_()
    assert repr(study).startswith(study.sentence)
