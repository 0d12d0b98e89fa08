"""The columns that steer an evaluation: groups, times and weights."""

from collections.abc import Iterable
from itertools import chain

import numpy as np
import pandas as pd

from ..common.errors import InputError
from ..common.types import Array
from ..common.words import count, show
from .columns import Column, Kind, is_numeric, read_column, sorted_levels

DUPLICATES = "duplicates"


def read_groups(column: pd.Series) -> tuple[Array, Column | None]:
    """Each row's group, numbered in sorted order, and how text was read, if it was."""
    if is_numeric(column.dtype):
        _refuse_missing(column.isna().to_numpy(), column, "groups")
        return np.asarray(pd.factorize(column, sort=True)[0]), None
    read = Column(column.name, Kind.CATEGORY, *sorted_levels(column))
    _refuse_missing(read.missing, column, "groups")
    return read.values, read


def read_times(column: pd.Series) -> tuple[Array, Column | None]:
    """Each row's rank among the distinct times, and how text was read, if it was."""
    ordered = isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered
    if ordered or is_numeric(column.dtype):
        _refuse_missing(column.isna().to_numpy(), column, "time")
        return np.asarray(pd.factorize(column, sort=True)[0]), None
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    read = read_column(column.name, column)
    read.notation.refuse_ambiguity(_title(column, "time"))
    if read.kind not in (Kind.NUMBER, Kind.DATE):
        raise InputError(
            f"{_title(column, 'time')} holds text such as {show(read.levels[-1])}, which has no "
            "order in time. Convert it with pd.to_datetime, or to an ordered category."
        )
    _refuse_missing(read.missing, column, "time")
    return np.asarray(pd.factorize(read.values, sort=True)[0]), read


def read_weights(column: pd.Series) -> tuple[Array, Column]:
    read = read_column(column.name, column)
    title = _title(column, "weights")
    read.notation.refuse_ambiguity(title)
    if read.kind is not Kind.NUMBER:
        raise InputError(f"{title} holds {show(column.iloc[0])}. Weights must be numbers.")
    _refuse_missing(read.missing, column, "weights")
    weights = read.values
    if (bad := np.isinf(weights) | (weights < 0)).any() or not weights.any():
        raise InputError(
            f"{title} holds {weights[bad.argmax()]:g}. Weights must be finite, none negative "
            "and some above zero."
        )
    return weights, read


def duplicate_groups(columns: Iterable[Array]) -> Array:
    """A code for each row, shared by the rows that agree in every column."""
    columns = iter(columns)
    n_rows = len(first := next(columns))
    rows, codes = np.arange(n_rows), np.zeros(n_rows, dtype=np.int64)
    for column in chain([first], columns):
        # Rows already told apart drop out, so one continuous column ends the search.
        values, distinct = pd.factorize(column[rows], use_na_sentinel=False)
        codes = pd.factorize(codes * len(distinct) + values)[0] if codes.any() else values
        shared = np.bincount(codes)[codes] > 1
        rows, codes = rows[shared], codes[shared]
        if not len(rows):
            return np.arange(n_rows)
    groups = np.arange(n_rows)
    groups[rows] = n_rows + codes
    return np.asarray(pd.factorize(groups)[0])


def _title(column: pd.Series, role: str) -> str:
    return role if column.name is None else f"The {role} column {show(column.name)}"


def _refuse_missing(missing: Array, column: pd.Series, role: str) -> None:
    if missing.any():
        rows, first = count(int(missing.sum()), "row"), column.index[int(missing.argmax())]
        raise InputError(
            f"{_title(column, role)} is missing or unreadable in {rows}, first at index "
            f"{show(first)}. Fill or remove those rows."
        )
