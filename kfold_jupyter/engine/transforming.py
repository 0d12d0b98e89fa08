"""Fit a transformer on the training rows and apply it to both sides of a fold."""

from typing import Any

import numpy as np
from sklearn import get_config

from ..common.sklearn_compat import output_format
from ..common.types import Array, Estimator, Rows
from .shortcuts.protocol import is_exactly

_EPSILON = np.finfo(float).eps


def fit_transform(
    step: Estimator, train: Rows, y: Any, test: Rows, owned: bool
) -> tuple[Rows, Rows]:
    """`owned` says that nothing else holds `train` and `test`, so they may be overwritten."""
    if converts_to_float(step) and is_float_matrix(train) and is_float_matrix(test):
        mean = train.sum(axis=0) / len(train)
        if np.isfinite(mean).all() and np.isfinite(test).all():
            # With nothing missing, an imputer has nothing to do.
            return (
                _standardize(train, test, mean, owned) if is_plain_scaler(step) else (train, test)
            )
    if hasattr(step, "fit_transform"):
        return step.fit_transform(train, y), step.transform(test)
    return step.fit(train, y).transform(train), step.transform(test)


def is_float_matrix(X: Rows) -> bool:
    return type(X) is np.ndarray and X.ndim == 2 and X.dtype == np.float64 and X.size > 0


def gives_arrays(step: Estimator) -> bool:
    return (output_format(step) or get_config()["transform_output"]) == "default"


def is_plain_scaler(step: Estimator) -> bool:
    named = is_exactly(step, "StandardScaler")
    return named and step.with_mean is True and step.with_std is True and gives_arrays(step)


def converts_to_float(step: Estimator) -> bool:
    """A plain scaler, or an imputer that fills NaN with the mean or the median."""
    if not is_exactly(step, "SimpleImputer"):
        return is_plain_scaler(step)
    fills_nan = isinstance(step.missing_values, float) and np.isnan(step.missing_values)
    return fills_nan and step.strategy in ("mean", "median") and gives_arrays(step)


def _standardize(train: Array, test: Array, mean: Array, owned: bool) -> tuple[Array, Array]:
    """StandardScaler's result without its checks and copies, which cost several times the sums.

    The sums run in the same order, so that ties between distances break in the same way.
    """
    n_rows = len(train)
    train = np.subtract(train, mean, out=train if owned else None)
    if train.flags.f_contiguous:
        squares = np.array([np.square(column).sum() for column in train.T])
    else:
        squares = np.einsum("ij,ij->j", train, train)
    variance = (squares - train.sum(axis=0) ** 2 / n_rows) / n_rows
    within_rounding = variance <= n_rows * _EPSILON * variance + (n_rows * mean * _EPSILON) ** 2
    scale = np.sqrt(np.where(within_rounding, 1.0, variance))
    train /= scale
    return train, (test - mean) / scale
