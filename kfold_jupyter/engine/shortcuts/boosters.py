"""Boosters that differ only in their number of rounds: the longest holds the shorter."""

import re
from collections.abc import Hashable
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.base import clone

from ...common.checks import is_whole
from ...common.sklearn_compat import first_stages
from ...common.types import Estimator
from ...models.introspect import package_of
from ...models.prediction import Prediction, predict
from ...models.wrappers import CodedLabels
from .protocol import NOTHING_TO_SHARE, FoldData, altered, is_exactly, key_apart_from, step_aside

_KINDS = ("LGBM", "XGB", "GradientBoosting", "HistGradientBoosting")
_NAMES = [kind + task for kind in _KINDS for task in ("Classifier", "Regressor")]
# Other names for the rounds, and settings under which a later round changes an earlier one.
_ABOUT_ROUNDS = re.compile("iter|round|num_tree|estimator|stop|boost|drop|callbacks|process_type")
_USUAL = {"boosting_type": ("gbdt", "goss"), "booster": ("gbtree",)}
_METHODS = ("predict", "predict_proba", "decision_function")


def key(model: Estimator) -> Hashable:
    booster = _booster(model)
    if not is_exactly(booster, *_NAMES) or not is_whole(booster.random_state):
        return None
    if package_of(booster) != "sklearn":
        for name, value in booster.get_params().items():
            is_usual = value is None or name == "n_estimators" or value in _USUAL.get(name, ())
            if _ABOUT_ROUNDS.search(name) and not is_usual:
                return None
    found = key_apart_from(booster, _rounds(booster))
    return found and (found, getattr(model, "reverse", None))


def solve(models: list[Estimator], fold: FoldData) -> list[Prediction | None]:
    if len(models) == 1:
        return step_aside(models, NOTHING_TO_SHARE)
    first = _booster(models[0])
    if package_of(first) == "sklearn" and not _agrees(type(first)):
        return step_aside(models, "this scikit-learn keeps its stages differently")
    sizes = [getattr(_booster(model), _rounds(first)) for model in models]
    longest = clone(models[int(np.argmax(sizes))])
    longest.fit(
        fold.train, fold.y, **{} if fold.weights is None else {"sample_weight": fold.weights}
    )
    return [predict(_shortened(longest, size), fold.test, fold.classes) for size in sizes]


def _booster(model: Estimator) -> Estimator:
    return model.estimator if type(model) is CodedLabels else model


def _rounds(booster: Estimator) -> str:
    return "max_iter" if type(booster).__name__.startswith("Hist") else "n_estimators"


def _shortened(fitted: Estimator, size: int) -> Any:
    if type(fitted) is CodedLabels:
        return altered(fitted, estimator_=_shortened(fitted.estimator_, size))
    if package_of(fitted) == "sklearn":
        return first_stages(fitted, size)
    limit: dict[str, Any] = {"iteration_range": (0, size)}
    if package_of(fitted) == "lightgbm":
        limit = {"num_iteration": size}
    methods = {n: partial(getattr(fitted, n), **limit) for n in _METHODS if hasattr(fitted, n)}
    return SimpleNamespace(**methods, classes_=getattr(fitted, "classes_", None))


@cache
def _agrees(kind: type) -> bool:
    X = np.random.default_rng(0).normal(size=(60, 2))
    short, long = (kind(random_state=0) for _ in range(2))
    for model, size in ((short, 2), (long, 3)):
        model.set_params(**{_rounds(model): size}).fit(X, X.sum(axis=1) > 0)
    method = "predict_proba" if hasattr(short, "predict_proba") else "predict"
    return np.array_equal(*(getattr(each, method)(X) for each in (short, first_stages(long, 2))))
