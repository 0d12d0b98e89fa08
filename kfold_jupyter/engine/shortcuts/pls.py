"""Partial least squares finds one component after another, so the largest fit holds the smaller."""

from collections.abc import Hashable

import numpy as np

from ...common.types import Estimator
from ...models.prediction import Prediction
from ..transforming import gives_arrays
from .protocol import NOTHING_TO_SHARE, FoldData, altered, is_exactly, key_apart_from, step_aside

_MOST_CONDITION = 1e5
_FAINTEST_COMPONENT = 1e-6


def key(model: Estimator) -> Hashable:
    suits = is_exactly(model, "PLSRegression") and model.copy is True and gives_arrays(model)
    return key_apart_from(model, "n_components") if suits else None


def solve(models: list[Estimator], fold: FoldData) -> list[Prediction | None]:
    sizes = [model.n_components for model in models if model.n_components <= min(fold.train.shape)]
    if len(sizes) < 2:
        return step_aside(models, NOTHING_TO_SHARE)
    largest = altered(models[0], n_components=max(sizes))
    # Past the rank of the data, a component is made of rounding errors.
    strengths = np.linalg.norm(largest.fit(fold.train, fold.y).x_scores_, axis=0)
    mixing = largest.x_loadings_.T @ largest.x_weights_
    if (
        strengths.min() <= _FAINTEST_COMPONENT * strengths.max()
        or np.linalg.cond(mixing) > _MOST_CONDITION
    ):
        return step_aside(models, "the data have fewer directions than components")
    unit = fold.y.std(ddof=1) if largest.scale else 1.0
    shares = largest.transform(fold.test) * largest.y_loadings_[0]
    values = shares.cumsum(axis=1) * unit + fold.y.mean()
    return [
        Prediction(values[:, model.n_components - 1].copy())
        if model.n_components in sizes
        else None
        for model in models
    ]
