"""Measures that several checks share."""

import numpy as np

from ..common.types import Array
from ..data.dataset import Dataset

_SAMPLE = 4000


def sample_rows(n_rows: int, most: int = _SAMPLE) -> Array:
    """Rows in random order, so that the table's own order is no evidence."""
    return np.random.default_rng(0).choice(n_rows, min(n_rows, most), replace=False)


def agreement(data: Dataset, rows: Array, first: Array, second: Array, spare: int = 0) -> float:
    """How alike the target is in pairs of rows: 0 by chance, 1 if equal in every pair.

    `first` and `second` are positions in `rows`. `spare` pairs of classes may differ for free.
    """
    y = data.target.values[rows]
    if data.target.n_classes:
        chance = 1 - np.square(np.bincount(y) / len(y)).sum()
        differ = max(0, int((y[first] != y[second]).sum()) - spare) / max(len(first), 1)
    else:
        chance, differ = 2 * y.var(), np.square(y[first] - y[second]).sum() / max(len(first), 1)
    return float(1 - differ / chance) if chance > 0 and len(first) else 0.0
