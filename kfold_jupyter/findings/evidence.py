"""Measures that several checks share."""

from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from ..common.types import Array
from ..common.words import show
from ..data.columns import Column, read_column
from ..data.dataset import Dataset, LeftOut

FEWEST_ROWS = 20
_SAMPLE, _MOST_COLUMNS = 4000, 200  # A wider array holds pixels or spectra.
_STRETCHES, _STRETCH = 8, 400
_Found = TypeVar("_Found")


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


def once_per_dataset(measure: Callable[[Dataset], _Found]) -> Callable[[Dataset], _Found]:
    """For evidence that other folds or models would not change."""
    known: WeakKeyDictionary[Dataset, _Found] = WeakKeyDictionary()

    def remembered(data: Dataset) -> _Found:
        if data not in known:
            known[data] = measure(data)
        return known[data]

    return remembered


@once_per_dataset
def glimpse(data: Dataset) -> list[Column]:
    """A few stretches of each column that may show how the rows hang together.

    Leaving out a patient's number does not make the visits independent, so the dropped columns
    and the index count too.
    """
    if not data.table.tabular or (not data.table.named and len(data.features) > _MOST_COLUMNS):
        return []
    starts = np.linspace(0, max(0, len(data) - _STRETCH), _STRETCHES).astype(int)
    table, rows = data.table, np.unique(starts[:, None] + np.arange(min(len(data), _STRETCH)))
    aside = [n for n, why in data.left_out.items() if why in (LeftOut.DROPPED, LeftOut.GROUPS)]
    aside = [name for name in aside if data.dtypes[name].kind != "c"]
    levels = [] if isinstance(table.index, pd.RangeIndex) else table.index_levels
    head = table.take(rows)
    others = (read_column(name, head.vector(name, "")[0]) for name in [*aside, *levels])
    return [*data.sampled_columns(rows), *others]


def whole_column(data: Dataset, name: Any) -> Column:
    if name in data.table.index_levels:
        return read_column(name, data.table.vector(name, "")[0])
    return data.column(name)


def named(data: Dataset, name: Any) -> str:
    if name not in data.table.index_levels:
        return show(name)
    return "the index" if data.table.index.nlevels == 1 else f"the index level {show(name)}"


def numeric_target(data: Dataset, rows: Array) -> Array:
    """The target, or whether it is the commonest class."""
    y = data.target.values[rows]
    return np.asarray((y == np.bincount(y).argmax()) * 1.0 if data.target.n_classes else y)


def correlation(first: Array, second: Array) -> float:
    """0 unless it is beyond chance."""
    if len(first) < FEWEST_ROWS or not (first.std() > 0 and second.std() > 0):
        return 0.0
    found = float(np.corrcoef(first, second)[0, 1])
    return found if found > 3 / np.sqrt(len(first)) else 0.0
