"""Forests: with one seed, the smaller are the start of the largest.

On small tables most of a fit is the Python around each tree, so the trees are also built directly.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np
from scipy import sparse

from ...common.checks import is_whole
from ...common.sklearn_compat import defaults
from ...common.sklearn_trees import TreeGrower
from ...common.types import Array, Estimator, Rows
from ...models.introspect import parameters
from ...models.patches import is_patched
from ...models.prediction import Prediction, predict
from .protocol import (
    NOTHING_TO_SHARE,
    FoldData,
    altered,
    decline,
    is_exactly,
    key_apart_from,
    step_aside,
)

_FORESTS = [f"{a}{b}" for a in ("RandomForest", "ExtraTrees") for b in ("Classifier", "Regressor")]
_UNDERSTOOD = (
    *("n_estimators", "random_state", "n_jobs", "criterion", "max_depth", "max_features"),
    *("bootstrap", "max_samples", "min_impurity_decrease", "class_weight"),
)
_COUNTS = ("min_samples_leaf", "min_samples_split")
# Past these the trees themselves are all the cost, and the forest's own threads may count.
_MOST_ROWS, _MOST_THREADED_ROWS = 20_000, 3000


def key(model: Estimator) -> Hashable:
    suits = is_exactly(model, *_FORESTS) and is_whole(model.random_state) and not model.oob_score
    return key_apart_from(model, "n_estimators") if suits else None


def solve(models: list[Estimator], fold: FoldData) -> list[Prediction | None]:
    sizes = [model.n_estimators for model in models]
    if _is_plain(models[0], len(fold.y)) and (found := _built_directly(models[0], sizes, fold)):
        return [found[size] for size in sizes]
    if len(models) == 1:
        return step_aside(models, NOTHING_TO_SHARE)
    largest = _fitted(altered(models[0], n_estimators=max(sizes)), fold)
    predictions: list[Prediction | None] = []
    for size in sizes:
        smaller = altered(largest, n_estimators=size, estimators_=largest.estimators_[:size])
        predictions.append(predict(smaller, fold.test, fold.classes))
    return predictions


def _fitted(forest: Estimator, fold: FoldData) -> Estimator:
    forest.fit(fold.train, fold.y, sample_weight=fold.weights)
    return forest


def _is_plain(model: Estimator, n_rows: int) -> bool:
    usual = defaults(type(model))
    if not (model.n_jobs is None or (is_whole(model.n_jobs) and model.n_jobs)):
        return False
    weighs_each_tree = getattr(model, "class_weight", None) == "balanced_subsample"
    return (
        not weighs_each_tree
        and n_rows <= (_MOST_ROWS if model.n_jobs in (None, 1) else _MOST_THREADED_ROWS)
        and all(
            is_whole(value) if name in _COUNTS else name in _UNDERSTOOD or value == usual[name]
            for name, value in parameters(model).items()
        )
    )


def _built_directly(model: Estimator, sizes: list[int], fold: FoldData) -> dict[int, Prediction]:
    """A real forest of one tree checks the input, resolves the settings and vouches for us."""
    forest = _fitted(altered(model, n_estimators=1, n_jobs=None), fold)
    real = forest.estimators_[0]
    if is_patched(real):
        return {}
    train, test = _as_read(fold.train, "csc"), _as_read(fold.test, "csr")
    real.apply(test)  # Refuses what the forest would.
    seeds = np.random.RandomState(model.random_state).randint(2**31 - 1, size=max(sizes)).tolist()
    labels = fold.y if fold.classes is None else np.searchsorted(forest.classes_, fold.y)
    grower = TreeGrower(forest, train, labels, fold.weights)
    total, found = 0.0, {}
    for size, seed in enumerate(seeds, 1):
        tree = grower.grow(seed)
        if size == 1 and not _are_equal(tree, real.tree_):
            decline(model, "its own first tree differs")
            return {}
        total += tree.predict(test)
        if size in sizes:
            found[size] = _prediction(np.asarray(total) / size, forest, fold)
    return found


def _as_read(rows: Rows, form: str) -> Rows:
    if sparse.issparse(rows):
        return rows.asformat(form).astype(np.float32).sorted_indices()
    return np.asarray(rows, dtype=np.float32)


def _are_equal(ours: Any, theirs: Any) -> bool:
    names = ("feature", "threshold", "weighted_n_node_samples", "value")
    return all(np.array_equal(getattr(ours, n), getattr(theirs, n), equal_nan=True) for n in names)


def _prediction(means: Array, forest: Estimator, fold: FoldData) -> Prediction:
    if fold.classes is None:
        return Prediction(means[:, 0])
    proba = np.zeros((len(means), len(fold.classes)))
    proba[:, forest.classes_] = means
    return Prediction(proba.argmax(axis=1), proba)
