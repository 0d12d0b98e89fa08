"""Racing 40 random LightGBM settings: the time that it saves, and what the winner gives up."""

import tempfile
from functools import partial

import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy import stats
from sklearn.model_selection import GridSearchCV

import kfold_jupyter as kj
from kfold_jupyter.engine.store import SHARED

from .shared_work import AMES, CELLS, CONCRETE, CREDIT
from .timing import row, seconds, span, table

SPACE = {
    "learning_rate": stats.loguniform(0.005, 0.5),
    "num_leaves": stats.randint(4, 64),
    "min_child_samples": stats.randint(5, 100),
    "colsample_bytree": stats.uniform(0.3, 0.7),
    "reg_lambda": stats.loguniform(0.01, 30),
}
TABLES = {
    "credit_data": (CREDIT, "roc_auc"),
    "cells": (partial(CELLS, rows=1000), "accuracy"),
    "ames": (AMES, "r2"),
    "concrete": (CONCRETE, "neg_mean_absolute_error"),
}
N_ORDERS = 40


def main(only=()):
    headers = ["Metric", "scikit-learn", "Ours", "Ratio", "Share of fits", "Same winner"]
    table("Racing", "Table", *headers, "Within 0.25 standard errors", "From the folder")
    for name, (load, metric) in TABLES.items():
        X, y = load()
        base = (LGBMRegressor if y.dtype.kind == "f" else LGBMClassifier)(
            random_state=0, verbose=-1
        )
        models = kj.grid(base, SPACE, n=40)
        run = partial(kj.evaluate, models, X, y, metric=metric)
        with tempfile.TemporaryDirectory() as folder:
            full = run(cache=folder)
            SHARED.clear()
            stored = seconds(lambda: repr(run(cache=folder)))  # noqa: B023
        grids = [{n: [value] for n, value in key.settings.items()} for key in models]
        search = GridSearchCV(
            base.set_params(n_jobs=1), grids, scoring=metric, cv=full.splits, refit=False, n_jobs=-1
        )
        theirs, ours = (
            seconds(partial(search.fit, X, y)),
            seconds(partial(run, race=True, cache=False)),
        )
        # Other orders of the same folds cost no fit.
        run()
        orders = np.random.default_rng(0).permuted(np.tile(np.arange(10), (N_ORDERS, 1)), axis=1)
        races = [run(cv=[full.splits[n] for n in order], race=True) for order in orders.tolist()]
        summary = full.summary[full.summary.metric == full.summary.metric[0]].set_index("model")
        error = summary["std"][full.best] / np.sqrt(10)
        losses = np.abs([summary.score[each.best] - summary.score[full.best] for each in races])
        share = np.mean(
            [
                (
                    len(each.scores.query("model != 'baseline'"))
                    / len(full.scores.query("model != 'baseline'"))
                )
                for each in races
            ]
        )
        shares = (
            f"{x:.0%}" for x in (share, np.mean(losses == 0), np.mean(losses <= 0.25 * error))
        )
        row(
            name,
            summary.metric.iloc[0],
            span(theirs),
            span(ours),
            f"{theirs / ours:.1f}x",
            *shares,
            span(stored),
        )
