"""Nearest-neighbour models that differ only in `n_neighbors`: one search serves them all."""

from collections.abc import Hashable

import numpy as np
from sklearn.base import clone

from ...common.sklearn_compat import searches_by_tree
from ...common.types import Array, Estimator
from ...models.prediction import Prediction
from ..transforming import is_float_matrix
from .protocol import NOTHING_TO_SHARE, FoldData, decline, is_exactly, key_apart_from, step_aside

_TIE = 1e-9


def key(model: Estimator) -> Hashable:
    if not is_exactly(model, "KNeighborsClassifier", "KNeighborsRegressor"):
        return None
    suits = model.weights in ("uniform", "distance") and model.metric != "precomputed"
    return key_apart_from(model, "n_neighbors") if suits else None


def solve(models: list[Estimator], fold: FoldData) -> list[Prediction | None]:
    # From half the rows up, scikit-learn switches algorithm, and with it how ties break.
    sizes = [model.n_neighbors for model in models if model.n_neighbors < len(fold.y) // 2]
    if len(sizes) < 2:
        return step_aside(models, NOTHING_TO_SHARE)
    index = clone(models[0]).set_params(n_neighbors=max(sizes)).fit(fold.train, fold.y)
    distances, nearest = index.kneighbors(fold.test, max(sizes) + 1)
    # A tree answers each row on its own, so tied rows can be asked again. Brute force cannot.
    by_tree = searches_by_tree(index)
    tolerance = _TIE if is_float_matrix(fold.train) or by_tree else 1e-4

    def answer(size: int) -> Prediction | None:
        near, far = distances[:, size - 1], distances[:, size]
        tied = np.flatnonzero(far - near <= tolerance * far)
        found = distances[:, :size].copy(), nearest[:, :size].copy()
        if len(tied):
            if not by_tree:
                return decline(index, "distances are tied")
            test = fold.test.iloc[tied] if hasattr(fold.test, "iloc") else fold.test[tied]
            found[0][tied], found[1][tied] = index.kneighbors(test, size)
        return _vote(*found, fold, by_distance=index.weights == "distance")

    return [answer(model.n_neighbors) if model.n_neighbors in sizes else None for model in models]


def _vote(distances: Array, nearest: Array, fold: FoldData, by_distance: bool) -> Prediction:
    weights = np.ones_like(distances)
    if by_distance:
        exact = distances == 0
        with np.errstate(divide="ignore"):
            weights = np.where(exact.any(axis=1, keepdims=True), exact, 1 / distances)
    targets = fold.y[nearest]
    if fold.classes is None:
        return Prediction((targets * weights).sum(axis=1) / weights.sum(axis=1))
    n_rows, n_classes = len(targets), len(fold.classes)
    cells = targets + n_classes * np.arange(n_rows)[:, None]
    votes = np.bincount(cells.ravel(), weights.ravel(), n_rows * n_classes).reshape(n_rows, -1)
    proba = votes / votes.sum(axis=1, keepdims=True)
    return Prediction(proba.argmax(axis=1), proba)
