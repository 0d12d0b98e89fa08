"""A Series keeps its column's name through any arithmetic, so the values must say what it is."""

import numpy as np
import pandas as pd

from ..common.errors import InputError
from ..common.types import Array
from ..common.words import show
from .columns import Column, Kind, read_column
from .groups import group_codes

_MOST_TURNS = 2  # As in abs(x), or x.between(a, b).
_MOST_LAGS = 60
_NEARLY_ALL = 0.8
_FEW_VALUES = 20


def gives_target(column: pd.Series, labels: pd.Series) -> bool:
    """Whether each label follows from its row's value. A logarithm does, and a shift does not."""
    if column.array.equals(labels.array):
        return True
    codes = pd.factorize(pd.concat([column.astype(object), labels.astype(object)]))[0]
    ours, theirs = np.split(codes, 2)
    both = (ours >= 0) & (theirs >= 0)
    if (same := ours[both] == theirs[both]).all():
        return True
    if _is_shifted(ours, theirs):
        return False
    source, target = (read_column(None, each) for each in (column, labels))
    rows = np.flatnonzero(~(source.missing | target.missing))
    x, y = (each.sortable[rows].astype(float) for each in (source, target))
    order = np.argsort(x, kind="stable")
    with np.errstate(all="ignore"):
        follows = _is_function(x[order], y[order], source, target)
        # In a column that only rises, any later value rises with it too.
        in_doubt = _turns(x) == 0 and not _is_smooth(x[order], y[order], source, target)
    if in_doubt if follows else same.mean() >= _NEARLY_ALL:
        name = show(column.name)
        raise InputError(
            f"y has the name of the column {name} and follows it closely, but may come from other "
            f"rows. If it is made from each row's own value, pass drop={name}. If not, pass "
            "y.rename('target')."
        )
    return follows


def holds_role(column: pd.Series, values: pd.Series, role: str) -> bool:
    """Whether these are the column's own weights, groups or times, and not made from a feature."""
    if column.array.equals(values.array):
        return True
    rows = (column.notna().to_numpy()) & values.notna().to_numpy()
    if role == "weights":
        ours, theirs = (read_column(None, each[rows]) for each in (column, values))
        if ours.kind is not Kind.NUMBER or theirs.kind is not Kind.NUMBER:
            return False
        return bool(
            np.allclose(
                ours.values * theirs.values.sum(), theirs.values * ours.values.sum(), atol=0
            )
        )
    first, second = (pd.factorize(group_codes(each[rows]))[0] for each in (column, values))
    return bool(np.array_equal(first, second))


def _is_shifted(ours: Array, theirs: Array) -> bool:
    changes = np.flatnonzero((theirs[1:] != theirs[:-1]) & (theirs[1:] >= 0) & (theirs[:-1] >= 0))
    if not len(changes):
        return False
    row = changes[len(changes) // 2]
    lags = np.flatnonzero((ours[:-1] == theirs[row]) & (ours[1:] == theirs[row + 1])) - row
    for lag in sorted(lags[lags != 0], key=abs)[:_MOST_LAGS]:
        moved, kept = (ours[lag:], theirs[:-lag]) if lag > 0 else (ours[:lag], theirs[-lag:])
        if len(kept) > len(ours) / 2 and ((moved == kept) | (kept < 0)).all():
            return True
    return False


def _is_function(x: Array, y: Array, source: Column, target: Column) -> bool:
    """`x` is sorted. Where no value repeats, anything is a function, so it must be a simple one."""
    tied, level = x[1:] == x[:-1], np.isclose(y[1:], y[:-1], rtol=1e-12, atol=0)
    if (tied & ~level).any():
        return False
    if len(source.levels) or tied.sum() >= max(_FEW_VALUES, len(x) / 2):
        return True
    if len(target.levels):
        return bool(np.count_nonzero(~level) <= len(target.levels))
    return _turns(y) <= _MOST_TURNS


def _is_smooth(x: Array, y: Array, source: Column, target: Column) -> bool:
    if len(source.levels) or len(target.levels) or len(pd.unique(y)) <= _FEW_VALUES:
        return True
    slopes = np.diff(y) / np.diff(x)
    slopes = slopes[np.isfinite(slopes)]
    return _turns(slopes, 1e-3) < len(slopes) / 5


def _turns(values: Array, tolerance: float = 1e-12) -> int:
    """How often they change from rising to falling, or back."""
    steps = np.diff(values)
    rising = steps[np.abs(steps) > tolerance * np.abs(values[1:])] > 0
    return int(np.count_nonzero(rising[1:] != rising[:-1]))
