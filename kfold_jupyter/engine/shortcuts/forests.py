"""Forests that differ only in size: with one seed, the smaller are the start of the largest."""

import copy
from collections.abc import Hashable

from sklearn.base import clone

from ...common.checks import is_whole
from ...common.types import Estimator
from ...models.prediction import Prediction, predict
from .protocol import FoldData, is_exactly, key_apart_from, step_aside

_FORESTS = [f"{a}{b}" for a in ("RandomForest", "ExtraTrees") for b in ("Classifier", "Regressor")]


def key(model: Estimator) -> Hashable:
    suits = is_exactly(model, *_FORESTS) and is_whole(model.random_state) and not model.oob_score
    return key_apart_from(model, "n_estimators") if suits else None


def solve(models: list[Estimator], fold: FoldData) -> list[Prediction | None]:
    if len(models) == 1:
        return step_aside(models, "there is no second size to share with")
    largest = clone(max(models, key=lambda model: model.n_estimators))
    largest.fit(fold.train, fold.y, sample_weight=fold.weights)
    predictions: list[Prediction | None] = []
    for model in models:
        smaller = copy.copy(largest)
        smaller.n_estimators = model.n_estimators
        smaller.estimators_ = largest.estimators_[: model.n_estimators]
        predictions.append(predict(smaller, fold.test, fold.classes))
    return predictions
