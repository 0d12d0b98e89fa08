"""Everyday cross-validation jobs, each for us and for scikit-learn."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets, metrics
from sklearn.base import is_classifier
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LeaveOneOut,
    StratifiedKFold,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import kfold_jupyter as kj

FIVE = ["accuracy", "precision", "recall", "f1", "roc_auc"]


@dataclass
class Workload:
    models: list
    X: Any
    y: Any
    metrics: list
    grid: dict = field(default_factory=dict)
    k: Any = 10

    @property
    def candidates(self):
        return kj.grid(self.models[0], self.grid) if self.grid else self.models

    def ours(self, **options):
        result = kj.evaluate(
            self.candidates, self.X, self.y, k=self.k, metric=self.metrics, cache=False, **options
        )
        summary = result.summary
        mine = summary[(summary.metric == summary.metric[0]) & (summary.model != "baseline")]
        return np.sort(mine["mean"].abs())

    def theirs(self, n_jobs):
        kind = StratifiedKFold if is_classifier(self.models[0]) else KFold
        cv = LeaveOneOut() if self.k == "loo" else kind(self.k, shuffle=True, random_state=0)
        scoring = {name: self._scorer(name) for name in self.metrics}
        settings, first = {"cv": cv, "scoring": scoring, "n_jobs": n_jobs}, self.metrics[0]
        if self.grid:
            search = GridSearchCV(self.models[0], self.grid, refit=False, **settings)
            return np.sort(abs(search.fit(self.X, self.y).cv_results_[f"mean_test_{first}"]))
        found = [cross_validate(model, self.X, self.y, **settings) for model in self.models]
        return np.sort([abs(each[f"test_{first}"].mean()) for each in found])

    def _scorer(self, name):
        if isinstance(self.y[0], str) and name in ("precision", "recall", "f1"):
            return metrics.make_scorer(getattr(metrics, f"{name}_score"), pos_label="yes")
        return name


def classes(rows, columns, seed=0):
    shape = {"n_informative": max(2, columns // 2), "n_redundant": columns // 10}
    return datasets.make_classification(rows, columns, random_state=seed, **shape)


def numbers(rows, columns, seed=0):
    return datasets.make_regression(rows, columns, noise=30, random_state=seed)


def mixed(rows, seed=0):
    """Eight numeric columns, two with gaps, and four text columns."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 8)), columns=[f"x{i}" for i in range(8)])
    signal = frame.to_numpy() @ rng.normal(size=8) + rng.normal(size=rows)
    for place, levels in enumerate((3, 5, 8, 12)):
        codes = rng.integers(levels, size=rows)
        frame[f"c{place}"] = [f"level {code}" for code in codes]
        signal += rng.normal(size=levels)[codes]
    for name in ("x0", "x1"):
        frame.loc[rng.random(rows) < 0.05, name] = np.nan
    return frame, signal


def encoder():
    return make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), [f"x{i}" for i in range(8)]),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), [f"c{i}" for i in range(4)]),
    )


def scaled(model):
    return make_pipeline(StandardScaler(), model)


def small_logistic(names):
    return Workload(
        [scaled(LogisticRegression())], *datasets.load_breast_cancer(return_X_y=True), names
    )


def five_models(rows=5000):
    X, signal = mixed(rows)
    models = [
        LogisticRegression(),
        RidgeClassifier(),
        LinearDiscriminantAnalysis(),
        GaussianNB(),
        DecisionTreeClassifier(max_depth=4, random_state=0),
    ]
    return Workload([make_pipeline(encoder(), m) for m in models], X, (signal > 0) * 1, FIVE)


def large_logistic(rows=150_000, columns=20):
    X, y = classes(rows, columns)
    labels = np.array(["no", "yes"], dtype=object)[y]
    return Workload([scaled(LogisticRegression())], X, labels, FIVE)


def ridge_grid(rows=30_000):
    alphas = {"ridge__alpha": list(np.logspace(-2, 3, 12))}
    return Workload([make_pipeline(encoder(), Ridge())], *mixed(rows), ["r2"], alphas)


def neighbour_grid(rows=6000, columns=10):
    sizes = {"kneighborsclassifier__n_neighbors": list(range(1, 31, 2))}
    return Workload([scaled(KNeighborsClassifier())], *classes(rows, columns), ["accuracy"], sizes)


def wide_ridge(rows=150_000, columns=120):
    return Workload([scaled(Ridge())], *numbers(rows, columns), ["r2"])


def leave_one_out(rows=2500):
    return Workload([LinearRegression()], *numbers(rows, 10), ["neg_mean_squared_error"], k="loo")


def real_logistic():
    X, y = datasets.load_digits(return_X_y=True, as_frame=True)
    return Workload([scaled(LogisticRegression())], X, y, ["accuracy", "f1_macro", "neg_log_loss"])


def real_models():
    from ..data import rdata

    table = rdata("modeldata", "lending_club")
    X, y = table.drop(columns="Class"), (table["Class"] == "bad").to_numpy() * 1
    text = list(X.select_dtypes(exclude="number"))
    hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    front = make_column_transformer((hot, text), remainder=StandardScaler())
    models = [
        LogisticRegression(),
        GaussianNB(),
        DecisionTreeClassifier(max_depth=3, random_state=0),
    ]
    return Workload([make_pipeline(front, m) for m in models], X, y, ["roc_auc", "accuracy", "f1"])


# Title, goal, maker.
GOALS = [
    ("Scaled logistic regression, 569 rows, five metrics", "3x", lambda: small_logistic(FIVE)),
    ("The same, one metric", "1.5x", lambda: small_logistic(FIVE[:1])),
    ("Five quick models behind one ColumnTransformer, 5,000 rows, five metrics", "3x", five_models),
    ("Scaled logistic regression, 150,000 x 20, text labels, five metrics", "3x", large_logistic),
    ("12 ridge alphas behind a ColumnTransformer, 30,000 rows", "10x", ridge_grid),
    ("15 values of `n_neighbors`, 6,000 x 10", "8x", neighbour_grid),
    ("Scaled ridge, 150,000 x 120", "10x", wide_ridge),
    ("Leave-one-out linear regression, 2,500 rows", "100x", leave_one_out),
]
OTHER_SHAPES = [
    ("Scaled logistic regression on digits, 10 classes, three metrics", "", real_logistic),
    ("Three models behind a ColumnTransformer on lending_club, three metrics", "", real_models),
    (
        "Scaled logistic regression, 20,000 x 200, five metrics",
        "",
        lambda: large_logistic(20_000, 200),
    ),
    ("15 values of `n_neighbors`, 10,000 x 40", "", lambda: neighbour_grid(10_000, 40)),
    ("Scaled ridge, 5,000 x 600", "", lambda: wide_ridge(5000, 600)),
    ("Scaled ridge, 400 x 8", "", lambda: wide_ridge(400, 8)),
]
