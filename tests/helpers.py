"""Short ways to read a result, and models that report on themselves."""

import os
import time
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

ROOT = Path(__file__).parents[1]


def scaled(model):
    return make_pipeline(StandardScaler(), model)


def row_of(result, model=None, metric=None):
    table = result.summary
    chosen = (table.model == (model or table.model[0])) & (
        table.metric == (metric or table.metric[0])
    )
    return table[chosen].iloc[0]


def score_of(result, model=None, metric=None):
    return row_of(result, model, metric)["score"]


def folds_of(result, model=None, metric=None):
    row, table = row_of(result, model, metric), result.scores
    return table[(table.model == row.model) & (table.metric == row.metric)]["score"].to_numpy()


def codes_of(result):
    return set(result.findings["code"])


def finding(result, code):
    return result.findings.set_index("code", drop=False).loc[[code]].iloc[0]


def predicted(result, model=None, column="y_pred"):
    table = result.predictions
    return table[table.model == (model or result.summary.model[0])][column].to_numpy()


def plain_loop(model, X, y, splits, weights=None, method="predict"):
    """Held-out predictions by scikit-learn alone, in row order."""
    rows, parts = [], []
    for train, test in splits:
        key = f"{model.steps[-1][0]}__sample_weight" if hasattr(model, "steps") else "sample_weight"
        extra = {} if weights is None else {key: weights[train]}
        parts.append(getattr(clone(model).fit(X[train], y[train], **extra), method)(X[test]))
        rows.append(test)
    return np.concatenate(parts)[np.argsort(np.concatenate(rows))]


class Witness(RegressorMixin, BaseEstimator):
    """Predicts the mean, and logs its process id to a file at the start of each fit."""

    def __init__(self, log=None, seconds=0.0):
        self.log = log
        self.seconds = seconds

    def fit(self, X, y):
        with open(self.log, "a") as file:
            file.write(f"{os.getpid()}\n")
        time.sleep(self.seconds)
        self.mean_ = np.mean(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)


def pids(log):
    return [int(line) for line in log.read_text().split()] if log.exists() else []


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)


def held_of(result):
    """The engine's record of each model."""
    return {name: held for name, held in result._board.held.items() if name != "baseline"}


def plan_of(result, model):
    problem = result._board.problem
    return problem.plan(model), problem.data


def new_fits(result):
    return sum(held.done.sum() - held.n_reused for held in held_of(result).values())


def shortcuts_of(result):
    return {name for held in held_of(result).values() for name in held.shortcuts}
