"""Support vector machines with the RBF kernel: one matrix of distances serves every C and gamma."""

from collections.abc import Hashable, Iterator
from functools import lru_cache

import numpy as np
from sklearn import config_context

from ...common.checks import is_positive
from ...common.types import Array, Estimator
from ...models.prediction import Prediction, predict
from ..transforming import is_float_matrix
from .protocol import NOTHING_TO_SHARE, FoldData, altered, decline, is_exactly, step_aside

_MOST_BYTES = 2**29
_LARGEST_EXPONENT = 1e4  # Beyond it, rounding in the distances shows in the kernel.
_TIE = 1e-9


def key(model: Estimator) -> Hashable:
    if not is_exactly(model, "SVC", "SVR", "NuSVC", "NuSVR") or model.kernel != "rbf":
        return None
    is_valid = (
        model.gamma in ("scale", "auto")
        if isinstance(model.gamma, str)
        else is_positive(model.gamma)
    )
    return is_valid and model.probability is not True


def solve(models: list[Estimator], fold: FoldData) -> Iterator[Prediction | None]:
    if reason := _obstacle(models, fold):
        return iter(step_aside(models, reason))
    train = np.ascontiguousarray(fold.train)
    both = np.vstack([train, fold.test])
    norms = np.einsum("ij,ij->i", both, both)
    distances = both @ train.T
    distances *= -2
    distances += norms[:, None]
    distances += norms[: len(train)]
    np.fill_diagonal(distances, 0)
    return _each(models, fold, distances, [_gamma(model, train) for model in models], norms.max())


def _obstacle(models: list[Estimator], fold: FoldData) -> str:
    sides = (fold.train, fold.test)
    if len(models) == 1:
        return NOTHING_TO_SHARE
    if not all(is_float_matrix(side) and np.isfinite(side).all() for side in sides):
        return "the data are not a finite float64 array"
    if 24 * len(fold.train) * sum(map(len, sides)) > _MOST_BYTES:
        return "the distances would take too much memory"
    # libsvm leaves such rows out, and then misreads a precomputed kernel.
    has_idle_rows = fold.weights is not None and fold.weights.min() <= 0
    return "some weights are zero" if has_idle_rows else ""


def _gamma(model: Estimator, train: Array) -> float:
    if model.gamma == "scale":
        return float(1 / (train.shape[1] * spread)) if (spread := train.var()) else 1.0
    return 1 / train.shape[1] if model.gamma == "auto" else float(model.gamma)


def _each(
    models: list[Estimator], fold: FoldData, distances: Array, gammas: list[float], largest: float
) -> Iterator[Prediction | None]:
    n_train, room = len(fold.y), max(1, _MOST_BYTES // distances.nbytes - 2)

    @lru_cache(maxsize=room)
    def kernel(gamma: float) -> Array:
        scaled = distances * -gamma
        return np.exp(scaled, out=scaled)

    for model, gamma in zip(models, gammas, strict=True):
        if gamma * largest > _LARGEST_EXPONENT:
            yield decline(model, "the features are far from zero")
        else:
            yield _fit(model, kernel(gamma)[:n_train], kernel(gamma)[n_train:], fold)


def _fit(model: Estimator, train: Array, test: Array, fold: FoldData) -> Prediction | None:
    machine = altered(model, kernel="precomputed")
    with config_context(assume_finite=True):
        machine.fit(train, fold.y, sample_weight=fold.weights)
        found = predict(machine, test, fold.classes)
        if fold.classes is None:
            return found
        margins = found.decision
        if len(fold.classes) > 2 or margins is None:
            margins = altered(machine, decision_function_shape="ovo").decision_function(test)
    # A row on the boundary would get its label from rounding.
    return None if (np.abs(margins) < _TIE).any() else found
