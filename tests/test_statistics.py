"""Intervals and comparisons against published values and plain formulas."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import f1_score, median_absolute_error, r2_score
from sklearn.model_selection import GridSearchCV, ShuffleSplit, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from statsmodels.stats.multitest import multipletests

import kfold_jupyter as kj
from kfold_jupyter.metrics.base import Shape
from kfold_jupyter.scoring.intervals import interval

from .data import rdata
from .helpers import folds_of, row_of, score_of


@pytest.mark.parametrize(
    ("shape", "score", "spread", "trials", "expected"),
    [
        (Shape.UNIT, 1, 0, 50, (0.92865, 1)),
        (Shape.UNIT, 0.8, 0.05, 200, (0.73914, 0.85197)),
        (Shape.ERROR, 2, 0.4, 0, (1.62461, 2.46213)),
        (Shape.EXPLAINED, 0.5, 0.15, 0, (0.31705, 0.63394)),
    ],
)
def test_interval_values(shape, score, spread, trials, expected):
    half_width = stats.t.ppf(0.975, 9) * spread * np.sqrt(1 / 10 + 1 / 9)
    assert interval(shape, score, half_width, trials) == pytest.approx(expected, abs=1e-5)


def jackknife(result, model, score):
    values, pooled = [], []
    for _, rows in result.predictions.query("model == @model").groupby("repeat"):
        whole, k = score(rows.y_true, rows.y_pred), rows.fold.max()
        rests = (rows[rows.fold != fold] for fold in range(1, k + 1))
        values += [k * whole - (k - 1) * score(rest.y_true, rest.y_pred) for rest in rests]
        pooled.append(whole)
    return np.mean(pooled), np.array(values)


def half_width(values, k):
    return stats.t.ppf(0.975, k - 1) * values.std(ddof=1) * np.sqrt(1 / len(values) + 1 / (k - 1))


def test_intervals_follow_the_plain_formula(diabetes, binary):
    result = kj.evaluate("ridge", *diabetes, k=5, repeats=3, metric=["r2", "median_absolute_error"])
    score, values = jackknife(result, "ridge", r2_score)
    factor = np.exp(half_width(values, 5) / (1 - score))
    expected = [score, 1 - (1 - score) * factor, 1 - (1 - score) / factor]
    assert list(row_of(result)[["score", "low", "high"]]) == pytest.approx(expected)

    score, values = jackknife(result, "ridge", median_absolute_error)
    assert row_of(result, metric="median_absolute_error").low == pytest.approx(
        score - half_width(values, 5)
    )

    result = kj.evaluate("linear", *binary, metric="f1")
    score, values = jackknife(result, "linear", f1_score)
    assert row_of(result).low <= score - half_width(values, 10) + 1e-12


def test_overlapping_folds_use_their_own_ratio(diabetes):
    result = kj.evaluate("ridge", *diabetes, cv=ShuffleSplit(8, test_size=0.5), metric="mae")
    folds = folds_of(result)
    reach = stats.t.ppf(0.975, 7) * folds.std(ddof=1) * np.sqrt(1 / 8 + 1)
    assert row_of(result).high == pytest.approx(folds.mean() * np.exp(reach / folds.mean()))


def test_perfect_grouped_folds_count_groups_not_rows():
    groups = np.repeat(np.arange(10), 30)
    result = kj.evaluate("tree", (groups % 2)[:, None] * 1.0, groups % 2, groups=groups, k=5)
    assert row_of(result).low == pytest.approx(10 / (10 + 1.96**2))


def test_islp_polynomials():
    auto = rdata("ISLR", "Auto")
    models = {
        str(degree): make_pipeline(StandardScaler(), PolynomialFeatures(degree), LinearRegression())
        for degree in range(1, 6)
    }
    one_out = kj.evaluate(models, auto[["horsepower"]], auto.mpg, k="loo", metric="mse")
    ten = kj.evaluate(models, auto[["horsepower"]], auto.mpg, k=10, metric="mse")
    assert_allclose(
        [score_of(one_out, name) for name in models],
        [24.2315, 19.2482, 19.3350, 19.4244, 19.0332],
        atol=1e-4,
    )
    assert_allclose(
        [row_of(ten, name)["mean"] for name in models],
        [24.2077, 19.1853, 19.2763, 19.4785, 19.1372],
        atol=1e-4,
    )


def test_esl_selection_must_be_inside_the_folds(rng):
    inside, before, y = [], [], np.arange(50) % 2
    for _ in range(12):
        X, nearest = rng.normal(size=(50, 5000)), KNeighborsClassifier(1)
        inside.append(score_of(kj.evaluate(make_pipeline(SelectKBest(k=100), nearest), X, y, k=5)))
        before.append(
            score_of(kj.evaluate(nearest, SelectKBest(k=100).fit_transform(X, y), y, k=5))
        )
    assert 0.4 < 1 - np.mean(inside) < 0.6
    assert 1 - np.mean(before) < 0.1


def test_comparison_is_a_corrected_paired_t_with_holm(diabetes):
    result = kj.evaluate(kj.grid(Ridge(), {"alpha": [0.01, 0.5, 3]}), *diabetes, metric="mse")

    def mse(truth, guess):
        return np.mean((truth - guess) ** 2)

    best, ours = jackknife(result, result.best, mse)
    table, raw = result.comparison, []
    for row in table.itertuples():
        score, theirs = jackknife(result, row.model, mse)
        reach = half_width(theirs - ours, 10)
        assert (row.gap, row.low) == pytest.approx((score - best, score - best - reach))
        raw.append(2 * stats.t.sf(row.gap / reach * stats.t.ppf(0.975, 9), 9))
    assert_allclose(table.p_value, multipletests(raw, method="holm")[1])
    assert list(table.verdict) == ["can't tell", "worse", "worse"]


def test_equal_models_are_never_called_different(binary, diabetes):
    same = kj.evaluate({"a": LogisticRegression(), "b": LogisticRegression()}, *binary)
    first = same.comparison.iloc[0]
    assert (first.verdict, first.p_value) == ("can't tell", 1)
    assert first.high == pytest.approx(3.8416 / (240 + 3.8416))
    rounding = kj.evaluate({"a": Ridge(), "b": Ridge(solver="lsqr", tol=1e-15)}, *diabetes)
    assert rounding.comparison.verdict[0] == "can't tell"


def test_the_corrected_score_removes_the_winners_luck(rng):
    def guesser(seed):
        return lambda X, y, test: np.random.default_rng([seed, *test[:, 0].astype(int)]).integers(
            2, size=len(test)
        )

    X, raw, corrected = np.arange(200.0)[:, None], [], []
    for trial in range(25):
        models = {str(i): guesser(100 * trial + i) for i in range(20)}
        result = kj.evaluate(models, X, rng.integers(2, size=200), k=4, n_jobs=1)
        raw.append(score_of(result))
        corrected.append(result.corrected_score)
    assert np.mean(raw) > 0.55
    assert np.mean(corrected) == pytest.approx(0.5, abs=0.015)
    assert "Corrected for being picked" in repr(result)


def test_nested_tuning_reports_each_choice(diabetes):
    search = GridSearchCV(
        Ridge(), {"alpha": [0.01, 0.1, 1]}, cv=3, scoring="neg_mean_absolute_error"
    )
    result = kj.evaluate(search, *diabetes, k=4)
    plain = cross_validate(
        search, *diabetes, cv=result.splits, scoring=search.scoring, return_estimator=True
    )
    table = result.tuning
    assert list(table.chosen) == [f"alpha={s.best_params_['alpha']}" for s in plain["estimator"]]
    assert_allclose(table.search_score, [-s.best_score_ for s in plain["estimator"]])
    assert_allclose(table.held_out_score, -plain["test_score"])
    assert f"own best MAE averaged {table.search_score.mean():.2f}" in repr(result)
