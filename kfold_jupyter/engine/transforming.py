"""Fit a transformer on the training rows and apply it to both sides of a fold."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn import get_config

from ..common.sklearn_compat import output_format
from ..common.types import Array, Estimator, Rows
from ..models.introspect import changed_parameters
from .shortcuts.protocol import is_exactly
from .word_counts import WordCounts, vectorize

_EPSILON = np.finfo(float).eps
_MOST_CODES = 10_000


def fit_transform(
    step: Estimator, train: Rows, y: Any, test: Rows, owned: bool
) -> tuple[Rows, Rows]:
    """`owned` says that nothing else holds `train` and `test`, so they may be overwritten."""
    if isinstance(train, WordCounts):
        if found := vectorize(step, train, test):
            return found
        train, test = train.texts, test.texts
    if converts_to_float(step) and is_float_matrix(train) and is_float_matrix(test):
        mean = train.sum(axis=0) / len(train)
        if np.isfinite(mean).all() and np.isfinite(test).all():
            # With nothing missing, an imputer has nothing to do.
            return (
                _standardize(train, test, mean, owned) if is_plain_scaler(step) else (train, test)
            )
        if getattr(step, "strategy", "") == "mean" and (filled := _fill_means(step, train, test)):
            return filled
    if _is_plain_one_hot(step) and _are_codes(train) and _are_codes(test):
        return _one_hot(train, test, step.sparse_output)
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


def _fill_means(imputer: Estimator, train: Array, test: Array) -> tuple[Array, Array] | None:
    """SimpleImputer's result, or None for an empty or infinite column, which it must judge."""
    missing = np.isnan(train)
    with np.errstate(all="ignore"):
        means = np.nansum(train, axis=0) / (len(train) - missing.sum(axis=0))
    if not np.isfinite(means).all() or np.isinf(test).any():
        return None
    flagged = np.flatnonzero(missing.any(axis=0) & bool(imputer.add_indicator))

    def fill(rows: Array, absent: Array) -> Array:
        filled = rows.copy(order="K")
        np.copyto(filled, means, where=absent)
        return np.hstack([filled, absent[:, flagged]]) if len(flagged) else filled

    return fill(train, missing), fill(test, np.isnan(test))


def _is_plain_one_hot(step: Estimator) -> bool:
    if not (is_exactly(step, "OneHotEncoder") and gives_arrays(step)):
        return False
    changed = changed_parameters(step)
    as_matrix = get_config().get("sparse_interface", "spmatrix") == "spmatrix"
    valid = as_matrix and changed.pop("sparse_output", False) is False
    return valid and changed.pop("handle_unknown", "") == "ignore" and not changed


def _are_codes(X: Rows) -> bool:
    whole = type(X) is np.ndarray and X.ndim == 2 and X.dtype == np.intp and X.size > 0
    return bool(whole and X.min() >= 0 and X.max() < _MOST_CODES)


def _one_hot(train: Array, test: Array, as_sparse: bool) -> tuple[Rows, Rows]:
    """OneHotEncoder's result by table look-up, where it sorts and searches each column."""
    starts = np.cumsum([0, *(np.maximum(train.max(axis=0), test.max(axis=0)) + 1)])
    seen = np.bincount((train + starts[:-1]).ravel(), minlength=starts[-1]) > 0
    place = np.cumsum(seen) - 1

    def encode(codes: Array) -> Rows:
        cells = codes + starts[:-1]
        known = seen[cells]
        bounds = np.append(0, np.cumsum(known.sum(axis=1)))
        parts = (np.ones(bounds[-1]), place[cells][known], bounds)
        matrix = sparse.csr_matrix(parts, shape=(len(codes), place[-1] + 1))
        return matrix if as_sparse else matrix.toarray()

    return encode(train), encode(test)
