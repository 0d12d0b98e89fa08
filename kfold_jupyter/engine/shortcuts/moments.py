"""Means and centred cross-products, which merge without ever subtracting."""

from dataclasses import dataclass

import numpy as np

from ...common.types import Array
from ...problem.table import take_rows

_CHUNK_CELLS = 2**18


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


NOTHING = Moments(0.0, np.empty(0), np.empty(0))


def moments_of(X: Array, y: Array, weights: Array | None, rows: Array | None = None) -> Moments:
    """Works in chunks that fit the CPU's cache, so the data are never copied whole."""
    n_rows = len(y if rows is None else rows)
    step = max(_CHUNK_CELLS // X.shape[1], 8 * X.shape[1])
    total = NOTHING
    for start in range(0, n_rows, step):
        chunk = slice(start, start + step) if rows is None else rows[start : start + step]
        features = X[chunk] if isinstance(chunk, slice) else take_rows(X, chunk)
        total += _of_chunk(features, y[chunk], None if weights is None else weights[chunk])
    return total


def _of_chunk(X: Array, y: Array, weights: Array | None) -> Moments:
    shares = np.ones(len(y)) if weights is None else weights
    if not (weight := float(shares.sum())):
        return NOTHING
    # Measured from one of its rows, a constant column is exactly zero.
    origin = np.append(X[shares.argmax()], y[shares.argmax()])
    block = np.empty((len(y), len(origin)), order="F" if X.strides[0] < X.strides[1] else "C")
    np.subtract(X, origin[:-1], out=block[:, :-1])
    np.subtract(y, origin[-1], out=block[:, -1])
    shift = shares @ block / weight
    block -= shift
    if weights is not None:
        block *= np.sqrt(weights)[:, None]
    return Moments(weight, origin + shift, block.T @ block)
