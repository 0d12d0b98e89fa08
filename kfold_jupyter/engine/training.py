"""Fit one predictor, with the weights and the inner folds that it should have."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import is_classifier

from ..common.checks import is_whole
from ..common.types import Array, Estimator, Rows
from ..folds.make import Folding, Structure, make_folds
from ..folds.splits import SplitList
from ..models.introspect import is_search, last_step, weight_parameter
from ..models.naming import value_text
from ..models.wrappers import CodedLabels
from ..problem.problem import Problem
from .isolation import keeping_random_state

USUAL_INNER_K = 5


def train(
    model: Estimator,
    X: Rows,
    y: Any,
    weights: Array | None,
    structure: Structure,
    rows: Array,
    seed: int,
    gap: int,
) -> None:
    """Fit in place. X, y and `weights` hold the given `rows` of `structure`."""
    inner = model.estimator if isinstance(model, CodedLabels) else model
    tuner = last_step(inner)
    if tunes_by_folds(tuner) and (structure.groups is not None or structure.times is not None):
        tuner.cv = inner_folds(tuner, structure.take(rows), seed, gap)
    keyword = None if weights is None else weight_parameter(inner)
    # With routing on, scikit-learn refuses keywords such as ridge__sample_weight.
    with config_context(enable_metadata_routing=False):
        model.fit(X, y, **({keyword: weights} if keyword else {}))


def refit(problem: Problem, name: str) -> Estimator:
    data, options, plan = problem.data, problem.options, problem.plan(name)
    model, X = plan.standalone(data), data.table.rows.copy()
    y: Any = data.target.labels(data.target.values).copy()
    if data.table.named:
        y = pd.Series(y, index=X.index, name=data.target.name, dtype=y.dtype)
    weights = data.weights if plan.takes_weights else None
    with keeping_random_state():
        train(
            model,
            X,
            y,
            weights,
            Structure.of(data),
            np.arange(len(data)),
            options.seed,
            options.gap,
        )
    return model


def tunes_by_folds(model: Estimator) -> bool:
    return hasattr(model, "cv") and (is_search(model) or type(model).__name__.endswith("CV"))


def inner_folds(tuner: Estimator, structure: Structure, seed: int, gap: int) -> Any:
    """Folds for a search that respect groups and time, unless it has a splitter of its own."""
    cv = tuner.cv
    if cv is None or is_whole(cv):
        k = inner_k(tuner, structure)
        stratify = bool(is_classifier(tuner))
        settings = Folding(k=k, seed=seed, stratify=stratify, gap=gap)
        return list(SplitList(make_folds(structure, settings), np.arange(structure.n_rows)))
    if structure.groups is not None and "Group" in type(cv).__name__:
        return list(cv.split(structure.groups, structure.classes, structure.groups))
    return cv


def inner_k(tuner: Estimator, structure: Structure) -> int:
    return int(max(2, min(tuner.cv or USUAL_INNER_K, structure.most_folds()[0])))


def tuning_of(model: Estimator) -> dict[str, Any] | None:
    """What a fitted search chose, and the score that it claimed."""
    search = last_step(model.estimator_ if isinstance(model, CodedLabels) else model)
    if not hasattr(search, "best_params_"):
        return None
    chosen = {
        name: value if value is None or np.isscalar(value) else value_text(value)
        for name, value in search.best_params_.items()
    }
    return {"chosen": chosen, "score": float(getattr(search, "best_score_", np.nan))}
