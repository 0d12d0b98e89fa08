"""The frames that a result hands out."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import sklearn.metrics
from sklearn.metrics import make_scorer

from ..common.checks import require_count
from ..common.errors import InputError
from ..common.sklearn_compat import is_search
from ..common.types import Array
from ..data.target import Target
from ..folds.splits import Splits
from ..metrics.base import Metric, Response
from ..metrics.choice import read_metrics
from ..models.introspect import last_step
from ..models.naming import settings_text
from ..models.plan import library_positive
from .score_table import ScoreTable


def _numbered(splits: Splits, folds: Any) -> dict[str, Array]:
    repeat, fold = np.divmod(folds, splits.k)
    return {"repeat": repeat + 1, "fold": fold + 1}


def summary(board: ScoreTable) -> pd.DataFrame:
    rows = [
        (name, metric.name, e.score, e.low, e.high, e.mean, e.std, len(e.defined))
        for name in board.ranking
        for metric in board.metrics
        for e in [board.estimate(name, metric)]
    ]
    columns = ["model", "metric", "score", "low", "high", "mean", "std", "folds"]
    return pd.DataFrame(dict(zip(columns, map(list, zip(*rows, strict=True)), strict=True)))


def scores(board: ScoreTable) -> pd.DataFrame:
    splits, parts = board.splits, []
    for name in board.ranking:
        held = board.held[name]
        ran = np.flatnonzero(held.done | np.isin(np.arange(len(splits)), list(held.failures)))
        folds = np.repeat(ran, len(board.metrics))
        values = [board.estimate(name, metric).folds[ran] for metric in board.metrics]
        part = {
            "model": name,
            **_numbered(splits, folds),
            "metric": np.tile(np.array([m.name for m in board.metrics], dtype=object), len(ran)),
            "score": np.column_stack(values).ravel(),
            "n_train": splits.n_train[folds],
            "n_test": splits.n_test[folds],
            "fit_seconds": held.seconds[folds],
        }
        parts += [pd.DataFrame(part)] if len(ran) else []
    return pd.concat(parts, ignore_index=True)


def predictions(board: ScoreTable, models: list[str]) -> pd.DataFrame:
    splits, data, target = board.splits, board.data, board.target
    parts = []
    for name in models:
        estimation = board.estimation(name)
        folds, rows = splits.fold_of[estimation.entries], splits.tested[estimation.entries]
        order = np.lexsort((rows, folds // splits.k))
        sample, rows = estimation.sample.take(order), data.positions[rows[order]]
        part: dict[str, Any] = {
            "model": name,
            **_numbered(splits, folds[order]),
            "row": rows,
            "y_true": target.labels(sample.truth),
            "y_pred": target.labels(sample.prediction.values),
        }
        proba = sample.prediction.proba
        for code, label in enumerate(target.class_names):
            part[f"proba_{label}"] = np.nan if proba is None else proba[:, code].astype(float)
        parts.append(pd.DataFrame(part, index=data.given.index[rows]))
    return pd.concat([part for part in parts if len(part)] or parts)


def failures(board: ScoreTable) -> pd.DataFrame:
    rows = [
        (name, *_numbered(board.splits, fold).values(), failure.error, failure.traceback)
        for name in board.models
        for fold, failure in sorted(board.held[name].failures.items())
    ]
    return pd.DataFrame(rows, columns=["model", "repeat", "fold", "error", "traceback"])


def tuning(board: ScoreTable) -> pd.DataFrame:
    """What each fold's search chose, what it claimed, and what held-out rows then showed."""
    rows = []
    for name in board.models:
        if not (choices := board.held[name].tuning):
            continue
        metric = search_metric(board, name)
        outer = board.estimate(name, metric).folds
        for fold, found in sorted(choices.items()):
            place = _numbered(board.splits, fold).values()
            claimed = metric.sign * found["score"]
            chosen = settings_text(found["chosen"])
            rows.append((name, *place, chosen, metric.name, claimed, outer[fold]))
    columns = ["model", "repeat", "fold", "chosen", "metric", "search_score", "held_out_score"]
    return pd.DataFrame(rows, columns=columns)


def search_metric(board: ScoreTable, name: str) -> Metric:
    """The metric that a model's last step tuned for."""
    plan = board.problem.plan(name)
    return tuned_metric(last_step(plan.spec.model), board.target, library_positive(plan))


def tuned_metric(search: Any, target: Target, its_positive: int | None = None) -> Metric:
    scoring = getattr(search, "scoring", None)
    if isinstance(scoring, dict | list | tuple):
        refit = search.refit if isinstance(getattr(search, "refit", None), str) else None
        scoring = scoring.get(refit) if isinstance(scoring, dict) else refit
    if scoring in ("f1", "precision", "recall") and its_positive is not None:
        function = getattr(sklearn.metrics, f"{scoring}_score")
        scoring = {scoring: make_scorer(function, pos_label=target.labels(its_positive))}
    with suppress(InputError):  # A search of the user's own may mean anything by `scoring`.
        if scoring or is_search(search):
            return read_metrics(scoring or ("accuracy" if target.n_classes else "r2"))[0]
    return Metric("its own score", "score", None, needs=Response.MODEL)


def worst_rows(board: ScoreTable, n: int, model: str) -> pd.DataFrame:
    """By absolute error, or by the probability withheld from the true class.

    A row that was tested several times gets the mean of its predictions.
    """
    require_count("n", n, 1)
    estimation, data = board.estimation(model), board.data
    sample, rows = estimation.sample, board.splits.tested[estimation.entries]
    found, truth, tests = sample.prediction, data.target.values, np.bincount(rows, None, len(data))

    def mean(values: Array) -> Array:
        return np.asarray(np.bincount(rows, values, len(data)) / np.maximum(tests, 1))

    if not data.target.n_classes:
        miss = np.abs(mean(found.values) - truth)
    elif found.proba is not None:
        miss = mean(1 - found.proba[np.arange(len(rows)), sample.truth])
    else:
        miss = mean(found.values != sample.truth)
    worst = np.argsort(-np.where(tests > 0, miss, -1), kind="stable")[: min(n, (tests > 0).sum())]
    mine = np.isin(rows, worst)
    by_row = pd.Series(found.values[mine]).groupby(rows[mine])
    usual = by_row.agg(lambda codes: codes.mode()[0]) if data.target.n_classes else by_row.mean()
    positions = data.positions[worst]
    table = pd.DataFrame(
        {
            "row": positions,
            "y_true": data.target.labels(truth[worst]),
            "y_pred": data.target.labels(usual.reindex(worst).to_numpy()),
            "error": miss[worst],
        }
    )
    if data.given.tabular:
        original = pd.DataFrame(data.given.take(positions).rows).reset_index(drop=True)
        clashes = {name: f"{name} (data)" for name in table.columns}
        table = pd.concat([table, original.rename(columns=clashes)], axis=1)
    return table.set_axis(data.given.index[positions])
