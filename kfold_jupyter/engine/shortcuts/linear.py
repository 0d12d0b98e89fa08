"""Least squares and ridge from moments: one Gram matrix serves every alpha."""

from collections.abc import Hashable
from numbers import Real
from typing import Any

import numpy as np
from scipy.linalg import lapack

from ...common.sklearn_compat import tol_drops_directions
from ...common.types import Array, Estimator, Rows
from ...models.prediction import Prediction
from ..stacked_columns import StackedColumns
from .moments import Moments, moments_of
from .protocol import FoldData, is_exactly, step_aside

# The normal equations lose about one digit for each factor of ten in the condition number.
LEAST_RCOND = 1e-7
# Beyond this, rounding in scikit-learn's own centring shows in its predictions.
_LARGEST_OFFSET = 1e6
_LEAST_ROWS_PER_COLUMN = 1.2
_ROUNDING = 1e-14


def key(model: Estimator) -> Hashable:
    if not is_exactly(model, "LinearRegression", "Ridge"):
        return None
    plain = model.fit_intercept is True and model.positive is False
    numbers = [getattr(model, name, 0) for name in ("alpha", "tol")]
    plain = plain and all(isinstance(x, Real) and 0 <= float(x) < np.inf for x in numbers)
    return plain and getattr(model, "solver", "auto") in ("auto", "cholesky", "svd")


def penalty(model: Estimator) -> float:
    return float(getattr(model, "alpha", 0.0))


def cutoff(model: Estimator, n_rows: int) -> float:
    """The share of the top eigenvalue below which LinearRegression drops a direction."""
    if not is_exactly(model, "LinearRegression"):
        return 0.0
    return float(model.tol if tol_drops_directions() else n_rows * np.finfo(float).eps) ** 2


def suits(X: Rows, n_train: int) -> bool:
    """scikit-learn fits float32 in float32 and sparse data iteratively; neither is exact."""
    if type(X) not in (np.ndarray, StackedColumns) or X.ndim != 2:
        return False
    exact = X.dtype == np.float64 or X.dtype.kind in "iu"
    return exact and 0 < X.shape[1] * _LEAST_ROWS_PER_COLUMN < n_train


def as_arrays(fold: FoldData) -> tuple[Rows, Rows]:
    if hasattr(fold.train, "columns"):
        return fold.train.to_numpy(), fold.test.to_numpy()
    return fold.train, fold.test


def solve(models: list[Estimator], fold: FoldData) -> list[Prediction | None]:
    train, test = as_arrays(fold)
    if not suits(train, len(fold.y)):
        return step_aside(models, "the data are too wide, or not float64")
    moments = moments_of(train, fold.y, fold.weights)
    found = predict_all(models, moments, [None] * len(models), len(fold.y), test)
    if any(values is None for values in found):
        step_aside(models, "the data are ill-conditioned")
    return [None if values is None else Prediction(values) for values in found]


def predict_all(
    models: list[Estimator], moments: Moments, scales: list[Any], n_train: int, test: Array
) -> list[Array | None]:
    """Each model's predictions. Its entry in `scales` is what a scaler divides by, or None."""
    if (varying := varying_columns(moments)) is None:
        return [None] * len(models)
    slopes = np.zeros((len(varying), len(models)))
    solved = []
    for place, (model, scale) in enumerate(zip(models, scales, strict=True)):
        scale = np.ones(varying.sum()) if scale is None else scale[varying]
        found = _slopes(model, *moments.normal_equations(varying, scale), n_train)
        solved.append(found is not None)
        if found is not None:
            slopes[varying, place] = found / scale
    predicted = (test @ slopes + (moments.mean[-1] - moments.mean[:-1] @ slopes)).T
    return [
        values if done and np.isfinite(values).all() else None
        for values, done in zip(predicted, solved, strict=True)
    ]


def varying_columns(moments: Moments) -> Array | None:
    """The columns that are not constant, or None if the data are too extreme to trust."""
    if not moments.weight or not np.isfinite(moments.scatter).all():
        return None
    spread, offset = moments.spread, np.abs(moments.mean[:-1])
    varying = spread > 0
    limit = np.where(varying, _LARGEST_OFFSET * spread, 1e4 * np.min(spread[varying], initial=1.0))
    exact_constant = ~varying & (offset == np.round(offset)) & (offset < _LARGEST_OFFSET)
    return varying if varying.any() and ((offset <= limit) | exact_constant).all() else None


def _slopes(model: Estimator, gram: Array, moment: Array, n_train: int) -> Array | None:
    if limit := cutoff(model, n_train):
        values, vectors = np.linalg.eigh(gram)
        shares = values / values[-1]
        if shares[0] < max(10 * limit, _ROUNDING):
            # Exactly collinear columns, such as one-hot blocks, leave a wide gap around the cut.
            kept = shares > LEAST_RCOND
            if not 10 * _ROUNDING <= limit <= LEAST_RCOND / 10:
                return None
            if (np.abs(shares[~kept]) > _ROUNDING).any():
                return None
            return np.asarray(vectors[:, kept] @ (moment @ vectors[:, kept] / values[kept]))
    system = gram + penalty(model) * np.eye(len(gram))
    size = np.sqrt(system.diagonal())
    system /= np.outer(size, size)
    factor, failed = lapack.dpotrf(system)
    if failed or lapack.dpocon(factor, np.abs(system).sum(axis=0).max())[0] < LEAST_RCOND:
        return None
    return np.asarray(lapack.dpotrs(factor, moment / size)[0] / size)
