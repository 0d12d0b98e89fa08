"""Means and centred cross-products, which merge across folds without subtracting."""

from dataclasses import dataclass

import numpy as np

from ...common.types import Array
from ...data.table import take_rows

_CHUNK_CELLS = 2**17
_HEAD = 128


@dataclass(frozen=True)
class Moments:
    """Of the features and, in the last place, the target."""

    weight: float
    mean: Array
    scatter: Array

    def __add__(self, other: "Moments") -> "Moments":
        if not (self.weight and other.weight):
            return self if self.weight else other
        weight, shift = self.weight + other.weight, other.mean - self.mean
        between = np.outer(shift, shift * (self.weight * other.weight / weight))
        mean = self.mean + shift * (other.weight / weight)
        return Moments(weight, mean, self.scatter + other.scatter + between)

    @property
    def spread(self) -> Array:
        """The features' standard deviations."""
        return np.asarray(np.sqrt(self.scatter.diagonal()[:-1] / self.weight))

    def normal_equations(self, columns: Array, scale: Array) -> tuple[Array, Array]:
        """X'X and X'y for some columns, each divided by its scale."""
        gram = self.scatter[:-1, :-1][np.ix_(columns, columns)] / np.outer(scale, scale)
        return gram, self.scatter[:-1, -1][columns] / scale


NOTHING = Moments(0.0, np.empty(0), np.empty(0))


def moments_of(X: Array, y: Array, weights: Array | None, rows: Array | None = None) -> Moments:
    """Works in chunks that fit the CPU's cache, so the data are never copied whole."""
    rows = np.arange(len(y)) if rows is None else rows
    if weights is not None:
        rows = rows[weights[rows] > 0]
    step = max(min(_CHUNK_CELLS // X.shape[1], 100 * _HEAD), 8 * X.shape[1])
    total = NOTHING
    for start in range(0, len(rows), step):
        chunk = rows[start : start + step]
        block = take_rows(X, chunk).astype(float, copy=False)
        total += _of_chunk(block, y[chunk], None if weights is None else weights[chunk])
    return total


def _of_chunk(X: Array, y: Array, weights: Array | None) -> Moments:
    """Overwrites X."""
    shares = np.ones(len(y)) if weights is None else weights
    weight = float(shares.sum())
    # Measured from one of its values, a constant column is exactly zero.
    head = slice(_HEAD if weights is None else None)
    origin = X[0] + shares[head] @ (X[head] - X[0]) / shares[head].sum()
    X -= origin
    y_mean = shares @ y / weight
    y = y - y_mean
    shift = np.append(shares @ X, shares @ y) / weight
    if weights is not None:
        X *= np.sqrt(weights)[:, None]
        y *= np.sqrt(weights)
    scatter = np.empty((len(shift), len(shift)))
    scatter[:-1, :-1], scatter[-1] = X.T @ X, np.append(y @ X, y @ y)
    scatter[:, -1] = scatter[-1]
    # The origin is the mean of some of the rows, so this correction costs two digits at most.
    scatter -= np.outer(weight * shift, shift)
    return Moments(weight, np.append(origin, y_mean) + shift, scatter)
