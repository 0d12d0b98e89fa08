"""Racing: who drops out, and what may still be said of the winner."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.linear_model import Ridge
from sklearn.model_selection import ParameterSampler
from sklearn.tree import DecisionTreeRegressor

import kfold_jupyter as kj

from .helpers import Witness, folds_of, new_fits, pids, row_of
from .panels import assert_like, control, the_panel

TREES = kj.grid(DecisionTreeRegressor(), {"min_samples_leaf": [1, 2, 3, 20, 25, 30, 300]})


def ran(result):
    return (
        result.summary.query("metric == metric.iloc[0]").set_index("model").folds.drop("baseline")
    )


def test_the_dropped_stay_in_the_tables_and_never_lead(diabetes):
    full, raced = (kj.evaluate(TREES, *diabetes, race=race, cache=False) for race in (False, True))
    folds = ran(raced)
    assert (raced.complete, raced.best, folds[raced.best]) == (True, full.best, 10)
    assert set(folds.index) == set(TREES)
    assert folds["min_samples_leaf=1"] < 5
    for name, n_folds in folds.items():
        assert_array_equal(folds_of(raced, name), folds_of(full, name)[:n_folds])
        assert n_folds == 10 or f"dropped after {n_folds} of 10 folds" in repr(raced)
    assert set(raced.comparison.model) == {*folds.index[folds == 10], "baseline"} - {raced.best}
    assert "raced" in raced.describe()
    assert "judged by R²" in repr(raced.with_metric("mae"))
    crosses = raced.plot("race").collections[-1].get_offsets()
    assert sorted(crosses[:, 0]) == sorted(folds[folds < 10])


def test_the_outcome_depends_on_neither_the_backend_nor_the_cache(diabetes):
    first = kj.evaluate(TREES, *diabetes, race=True, n_jobs=1)
    kj.evaluate(TREES, *diabetes)
    with ThreadPoolExecutor(3) as pool:
        for options in ({}, {"n_jobs": 2, "cache": False}, {"executor": pool, "cache": False}):
            again = kj.evaluate(TREES, *diabetes, race=True, **options)
            pd.testing.assert_frame_equal(again.summary, first.summary)


def test_a_dropped_model_is_fitted_no_more(diabetes, tmp_path):
    models = {"ridge": Ridge(0.01), "mean": Witness(tmp_path / "log")}
    assert ran(kj.evaluate(models, *diabetes, race=True, n_jobs=1))["mean"] == 2
    assert len(pids(tmp_path / "log")) == 2


@pytest.mark.parametrize(
    "options",
    [
        {"groups": np.arange(442) // 10},
        {"time": np.arange(442)},
        {"repeats": 3},
        {"k": "loo", "metric": "mae"},
        {"weights": np.linspace(1, 3, 442)},
        {"metric": lambda model, X, y: model.score(X, y)},
    ],
    ids=lambda options: next(iter(options)),
)
def test_any_folds_and_metric_keep_the_best_and_drop_the_worst(diabetes, options):
    result = kj.evaluate(kj.grid(Ridge(), {"alpha": [0.05, 1e3]}), *diabetes, race=True, **options)
    assert (result.best, result.complete) == ("alpha=0.05", True)
    assert "The race dropped 1 of 2" in repr(result)


def test_equal_and_failing_models_are_not_dropped(diabetes):
    result = kj.evaluate({"a": Ridge(), "b": Ridge(), "c": Ridge(-1)}, *diabetes, race=True)
    assert ran(result).to_dict() == {"a": 10, "b": 10, "c": 0}
    assert len(result.failures) == 10


def test_the_correction_holds_for_the_winner_of_a_race_on_noise():
    picked, corrected = [], []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X, y = rng.integers(2, size=(400, 20)), rng.integers(2, size=400)
        guessers = {f"m{n}": lambda X, y, test, n=n: test[:, n] for n in range(20)}
        result = kj.evaluate(guessers, X, y, seed=seed, race=True, n_jobs=1)
        picked.append(row_of(result).score)
        corrected.append(result.corrected_score)
    assert np.mean(picked) > 0.535
    assert np.mean(corrected) == pytest.approx(0.5, abs=0.015)


@pytest.mark.usefixtures("close_panels")
def test_the_flag_and_the_control(shell):
    shell.names["trees"], cars = TREES, shell.names["cars"]
    shell.run("%%kfold cars target --race\ntrees")
    panel = the_panel()
    assert_like(panel, TREES, cars, "target", race=True)
    panel.metric = "bias"
    assert_like(panel, TREES, cars, "target", race=True, metric="bias")
    control(panel, "race").value = False
    assert_like(panel, TREES, cars, "target", metric="bias")
    assert new_fits(panel.result) < 70 - 14


def test_a_grid_draws_as_a_random_search_does(diabetes):
    space = {"alpha": stats.loguniform(1e-3, 10), "fit_intercept": [True, False]}
    drawn = kj.grid(Ridge(), space, n=12, seed=4)
    expected = [each["alpha"] for each in ParameterSampler(space, 12, random_state=4)]
    assert_allclose([model.alpha for model in drawn.values()], expected)
    assert len(kj.grid(Ridge(), space)) == 30
    assert [len(kj.grid(Ridge(), {"alpha": [1, 2, 3]}, n=n)) for n in (2, 9)] == [2, 3]
    with pytest.raises(kj.InputError, match="n=0"):
        kj.grid(Ridge(), space, n=0)


@pytest.mark.parametrize("fold", [0, 4, 9])
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_the_race_goes_on_without_a_leader_that_fails(diabetes, fold, n_jobs):
    (X, y), rest = diabetes, {"knn": "knn", "tree": "tree"}
    expected = kj.evaluate(rest, X, y, race=True, cache=False)
    marker = X[expected.splits[fold][1][0]]

    def cheat(X_train, y_train, X_test):
        assert not (X_test == marker).all(axis=1).any()
        return [y[(row == X).all(axis=1)][0] for row in X_test]

    result = kj.evaluate({"cheat": cheat, **rest}, X, y, race=True, n_jobs=n_jobs, cache=False)
    assert (result.best, result.complete, len(result.failures)) == ("knn", True, 1)
    assert ran(result).drop("cheat").equals(ran(expected))


def test_a_scorer_that_refits_keeps_the_race(diabetes):
    raced = kj.evaluate(TREES, *diabetes, race=True)
    rescored = raced.with_metric(lambda estimator, X, y: estimator.score(X, y))
    assert ran(rescored).sort_index().equals(ran(raced).sort_index())
    assert "raced on R²" in rescored.describe()
