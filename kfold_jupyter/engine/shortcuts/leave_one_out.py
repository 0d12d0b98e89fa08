"""Leave-one-out least squares and ridge, by taking each row out of one fit."""

import numpy as np

from ...common.types import Array, Estimator
from ...data.table import take_rows
from .linear import LEAST_RCOND, cutoff, penalty, varying_columns
from .moments import Moments

# Taking a row out subtracts it, which is safe only while enough remains.
_LEAST_REMAINDER = 1e-3
_MOST_REFINEMENTS = 40
_CHUNK_CELLS = 2**20


def leave_one_out(
    model: Estimator,
    X: Array,
    y: Array,
    weights: Array | None,
    moments: Moments,
    unweighted: Moments | None,
) -> Array:
    """Each row's prediction by the fit on all other rows; NaN where that needs a real fit.

    `unweighted` is given if a scaler stands in front of the model.
    """
    predicted = np.full(len(y), np.nan)
    if (varying := varying_columns(moments)) is None:
        return predicted
    scale = np.ones(varying.sum()) if unweighted is None else unweighted.spread[varying]
    gram, moment = moments.normal_equations(varying, scale)
    alpha = penalty(model)
    system = gram + alpha * np.eye(len(gram))
    size = np.outer(*[np.sqrt(system.diagonal())] * 2)
    low, high = np.linalg.eigvalsh(system / size)[[0, -1]]
    if low < LEAST_RCOND * high:
        return predicted
    inverse = np.linalg.inv(system / size) / size
    slopes = inverse @ moment
    # Without a row the smallest eigenvalue keeps at least the share `remainder` of its size.
    seen_low, seen_high = np.linalg.eigvalsh(system)[[0, -1]]
    headroom = 100 * cutoff(model, len(y)) * seen_high / max(seen_low, np.finfo(float).tiny)
    least = max(_LEAST_REMAINDER, headroom, LEAST_RCOND * high / low)

    step = max(1, _CHUNK_CELLS // X.shape[1])
    for start in range(0, len(y), step):
        rows = np.arange(start, min(start + step, len(y)))
        block = take_rows(X, rows)
        weight = 1.0 if weights is None else weights[rows]
        stretch = moments.weight / (moments.weight - weight)  # The mean moves away from the row.
        pull = weight * stretch
        z = (block[:, varying] - moments.mean[:-1][varying]) / scale
        deviation = y[rows] - moments.mean[-1]
        lever = z @ inverse
        remainder = 1 - pull * _dot(lever, z)
        own = slopes - lever * (pull * (deviation - z @ slopes) / remainder)[:, None]
        safe = (remainder > least) & (stretch < 1 / _LEAST_REMAINDER)
        safe &= pull * deviation**2 < (1 - _LEAST_REMAINDER) * moments.scatter[-1, -1]
        safe &= (block[:, ~varying] == moments.mean[:-1][~varying]).all(axis=1)
        if unweighted is not None:
            n_rows = len(y)
            squares = ((block[:, varying] - unweighted.mean[:-1][varying]) / scale) ** 2
            variance = (n_rows - squares * n_rows / (n_rows - 1)) / (n_rows - 1)
            safe &= variance.min(axis=1) > 0.1
            if alpha:
                change = alpha * (variance - 1)
                own, settled = _refine(own, change, inverse, lever, pull / remainder, safe)
                safe &= settled
        values = moments.mean[-1] - (stretch - 1) * deviation + stretch * _dot(z, own)
        predicted[rows] = np.where(safe, values, np.nan)
    return predicted


def _refine(
    start: Array, change: Array, inverse: Array, lever: Array, gain: Array, safe: Array
) -> tuple[Array, Array]:
    """Account for the scaler being refitted without the row, which shifts the penalty a little."""
    slopes, rows = start.copy(), np.flatnonzero(safe)
    for _ in range(_MOST_REFINEMENTS):
        push = change[rows] * slopes[rows]
        sideways = lever[rows] * (gain[rows] * _dot(lever[rows], push))[:, None]
        better = start[rows] - push @ inverse - sideways
        moving = ~(np.abs(better - slopes[rows]).max(axis=1) <= 1e-13 * np.abs(better).max(axis=1))
        slopes[rows] = better
        if not len(rows := rows[moving]):
            break
    settled = np.ones(len(start), dtype=bool)
    settled[rows] = False
    return slopes, settled


def _dot(left: Array, right: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", left, right))
