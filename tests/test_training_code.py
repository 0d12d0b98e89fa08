"""Cells of training code, and what functions may return."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression, LogisticRegression

import kfold_jupyter as kj

from .helpers import folds_of, scaled, score_of

LINEAR = {
    "statsmodels": """
import statsmodels.api as sm
fit = sm.OLS(y_train, sm.add_constant(X_train)).fit()
fit.predict(sm.add_constant(X_test, has_constant="add"))""",
    "formula": """
import statsmodels.formula.api as smf
formula = "target ~ np.negative(age) + " + " + ".join(X_train.columns[1:])
y_pred = smf.ols(formula, X_train.join(y_train)).fit().predict(X_test)""",
    "numpy": """
def design(X):
    return np.column_stack([np.ones(len(X)), X])
y_pred = design(X_test) @ np.linalg.lstsq(design(X_train), y_train)[0]
y_pred.mean()""",
    "sorted rows": """
rows = X_test.sort_values("bmi")
pd.Series(LinearRegression().fit(X_train, y_train).predict(rows), rows.index)""",
}


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("name", LINEAR)
def test_any_library_gives_scikit_learns_scores(shell, name, n_jobs):
    before = set(shell.names)
    result = shell.kfold(f"cars target -k 4 --n-jobs {n_jobs}", LINEAR[name])
    expected = kj.evaluate(LinearRegression(), shell.names["cars"], "target", k=4)
    assert_allclose(folds_of(result), folds_of(expected))
    assert {name for name in set(shell.names) - before if name[0] != "_"} == {"result"}
    assert_allclose(*(each.refit().predict(shell.names["cars"][:3]) for each in (result, expected)))


@pytest.mark.parametrize(
    "body",
    [
        """import lightgbm as lgb
settings = {"objective": "multiclass", "num_class": 3, "verbose": -1}
lgb.train(settings, lgb.Dataset(X_train.to_numpy(), y_train), 20).predict(X_test.to_numpy())""",
        """import xgboost as xgb
settings = {"objective": "multi:softprob", "num_class": 3}
booster = xgb.train(settings, xgb.DMatrix(X_train, y_train), 5)
y_pred = booster.predict(xgb.DMatrix(X_test))""",
        """from imblearn.over_sampling import SMOTE
X_train, y_train = SMOTE().fit_resample(X_train, y_train)
LogisticRegression().fit(X_train, y_train).predict_proba(X_test)""",
    ],
)
def test_native_libraries(shell, body):
    pytest.importorskip(body.split()[1].partition(".")[0])
    result = shell.kfold("iris target -k 3", body)
    assert score_of(result) > 0.9
    assert score_of(result, metric="roc_auc") > 0.95


def test_a_train_test_cell_needs_one_more_line(shell):
    shell.run("model, depths, y_test = DecisionTreeClassifier(), [2], iris.target")
    shell.run(
        """%%kfold iris target -k 4 --static
print("training")
depths.append(3)
model.set_params(max_depth=len(depths)).fit(X_train, y_train)
y_pred = model.predict(X_test)
hits = accuracy_score(y_test, y_pred)
print(hits)"""
    )
    printed = shell.output.stdout
    assert printed.count("training\n") == 1
    assert "line 6: hits = accuracy_score(y_test, y_pred)\n  line 7: print(hits)" in printed
    assert shell.names["depths"] == [2]
    assert not hasattr(shell.names["model"], "tree_")


LEFTOVERS = """
from functools import partial
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import train_test_split
import statsmodels.api as sm
X, y = iris.iloc[:, :4], iris.target
X_val, labels, parts = X.to_numpy()[:9], list(y), {"all": X}
model = DecisionTreeClassifier().fit(X, y)
predict, frozen, ols = model.predict, FrozenEstimator(model), sm.OLS(y, X).fit()
bound, models, y_pred = partial(model.predict), [model], y
def helper(rows):
    return model.predict(rows)
def preset(rows, fitted=model):
    return fitted.predict(rows)
class Wrapper:
    def predict(self, rows):
        return y[rows.index]
"""


@pytest.mark.parametrize(
    ("code", "variable"),
    [
        ("y_pred = iris.target[X_test.index]", "iris"),
        ("model.fit(X_val, y_train[:9]).predict(X_test)", "X_val"),
        ("[labels[i] for i in X_test.index]", "labels"),
        ("model.fit(parts['all'][: len(y_train)], y_train).predict(X_test)", "parts"),
        ("predict(X_test)", "predict"),
        ("bound(X_test)", "bound"),
        ("frozen.predict(X_test)", "frozen"),
        ("ols.predict(X_test).round()", "ols"),
        ("helper(X_test)", "model"),
        ("preset(X_test)", "preset"),
        ("Wrapper().predict(X_test)", "y"),
        ("try: y_pred = y[X_test.index]\nexcept Exception: y_pred = [0] * len(X_test)", "y"),
    ],
)
def test_leftovers_are_refused_by_name_and_line(shell, code, variable):
    shell.run(LEFTOVERS)
    with pytest.raises(kj.InputError, match=f"line 3 .*'{variable}'"):
        shell.kfold("iris target", f"unrelated = 1\n{code}")


@pytest.mark.parametrize("old", ["model", "models[0]"])
def test_an_old_fit_is_never_used(shell, old):
    shell.run(LEFTOVERS)
    body = f"modle = DecisionTreeClassifier()\nmodle.fit(X_train, y_train)\n{old}.predict(X_test)"
    assert type(shell.attempt(f"%%kfold iris target -q\n{body}")).__name__ == "NotFittedError"
    assert re.search(r"-> 4 .*predict", re.sub(r"\x1b\[[\d;]*m", "", shell.output.stdout))


def test_harmless_and_allowed_variables_get_in(shell):
    shell.run(LEFTOVERS)
    shell.run(
        """
from dataclasses import dataclass
from numpy import sqrt
from sklearn.base import BaseEstimator
@dataclass
class Config:
    depth: int = 3
class Mine(DecisionTreeClassifier):
    def fit(self, X, y):
        return super().fit(X, y)
config, columns, settings = Config(), X.columns[2:], {"criterion": "entropy"}
factors = pd.Series(2.0, columns)
def features(rows):
    return sqrt(rows[columns])
"""
    )
    body = """X = features(X_train) * factors
model = Mine(max_depth=config.depth, **settings).fit(X, y_train)
model.predict(features(X_test) * factors)"""
    assert score_of(shell.kfold("iris target --allow factors", body)) > 0.9


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("Ridge().fit(X_train, y_train, (X_test, y_test)).predict(X_test)", "line 2.*y_test"),
        ("Ridge().fit(X_train, y_train)", "Assign it to y_pred"),
        ("if len(X_test) < 0:\n    y_pred = 1", "did not assign y_pred"),
        ("X_test.mean()", "each of the 45 rows of X_test, but got shape \\(10,\\)"),
    ],
)
def test_cells_without_a_valid_prediction(shell, body, message):
    shell.run("y_pred = y_test = cars.target[:45].tolist()")
    with pytest.raises(kj.InputError, match=message):
        shell.kfold("cars target", body)


def test_training_code_may_read_the_weights(shell):
    body = "LinearRegression().fit(X_train, y_train, sample_weight).predict(X_test)"
    shell.run("w = np.arange(442)")
    result = shell.kfold("cars target --weights w", body)
    expected = kj.evaluate(
        LinearRegression(), shell.names["cars"], "target", weights=np.arange(442)
    )
    assert_allclose(folds_of(result), folds_of(expected))


FORMS = {
    "labels": lambda m, X: m.predict(X),
    "a list": lambda m, X: list(m.predict(X)),
    "a column": lambda m, X: m.predict(X)[:, None],
    "codes": lambda m, X: m.predict_proba(X).argmax(axis=1),
    "an array": lambda m, X: m.predict_proba(X),
    "a frame in another order": lambda m, X: pd.DataFrame(
        m.predict_proba(X), columns=m.classes_
    ).iloc[:, ::-1],
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_prediction(iris, form):
    def function(X_train, y_train, X_test):
        return FORMS[form](scaled(LogisticRegression()).fit(X_train, y_train), X_test)

    y = np.array(["b", "c", "a"])[iris[1]]
    result = kj.evaluate({"f": function, "m": scaled(LogisticRegression())}, iris[0], y)
    assert_allclose(folds_of(result, "f"), folds_of(result, "m"))
    if "array" in form or "frame" in form:
        assert_allclose(folds_of(result, "f", "log_loss"), folds_of(result, "m", "log_loss"))


def test_pure_probabilities_are_not_mistaken_for_labels():
    X, y = np.arange(12.0)[:, None], np.repeat([1, 2], 6)

    def chance_of_two(X_train, y_train, X_test):
        return np.clip(X_test[:, 0] - 5.25, 0, 1)

    assert score_of(kj.evaluate(chance_of_two, X, y, k="loo")) == 1
    as_labels = kj.evaluate(lambda X, y, test: np.ones(len(test)), X, y, k=3, metric="log_loss")
    assert "needs probabilities" in repr(as_labels)


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (lambda n: None, "each of the 15 rows of X_test, but got None"),
        (lambda n: np.zeros(n + 1), r"got shape \(16,\)"),
        (lambda n: np.full((n, 2), 0.5), r"shape \(15, 3\), a column for each class"),
        (lambda n: np.ones((n, 3)), "sum to 1"),
        (lambda n: np.full(n, 0.4), "0.4 is not a class"),
        (
            lambda n: pd.DataFrame(np.eye(3)[[0] * n], columns=list("xyz")),
            "one for each class: 0, 1 and 2",
        ),
    ],
)
def test_wrong_predictions_say_what_was_expected(iris, output, message):
    with pytest.raises(kj.InputError, match=message):
        kj.evaluate(lambda X, y, test: output(len(test)), *iris, task="classification")
