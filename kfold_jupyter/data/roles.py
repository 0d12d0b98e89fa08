"""The columns that steer an evaluation: groups, times and weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..common.errors import InputError
from ..common.types import Array
from ..common.words import count, show
from .columns import Column, Kind, read_column, sorted_levels
from .groups import DUPLICATES, group_codes, holds_numbers, merged_levels
from .notation import title_of
from .table import Table, is_name
from .times import read_time


@dataclass(frozen=True, eq=False)
class Role:
    """One column in a role. `values` are group numbers, ranks in time, or weights."""

    given: Any  # A name, or the values as they were passed.
    values: Array
    read: Column | None = None  # How text was read, if it was.


def listed(given: Any, table: Table) -> list[Any]:
    """The columns that `groups` or `time` stands for. A list may also hold one value per row."""
    if given is None:
        return []
    if not isinstance(given, list | tuple) or is_name(given, table) or not given:
        return [given]
    if len(given) == len(table) and not all(
        np.ndim(each) == 1 == len(each) // len(table) for each in given
    ):
        return [given]

    def is_column(each: Any) -> bool:
        return not is_name(each, table) or table.has(each) or is_duplicates(each, table)

    few_names = len(given) <= len(table.names) and all(isinstance(each, str) for each in given)
    if len(given) > len(table.names) + 2 or not (few_names or any(map(is_column, given))):
        return [given]
    return list({each if is_name(each, table) else id(each): each for each in given}.values())


def is_duplicates(given: Any, table: Table) -> bool:
    return isinstance(given, str) and given == DUPLICATES and not table.matches(given)


def read_role(role: str, given: Any, column: pd.Series, is_part: bool) -> Role:
    if role == "weights":
        return _weights(given, column)
    if role == "time":
        read = read_time(column, is_part)
        _refuse_missing(read.missing if read else column.isna().to_numpy(), column, role)
        return Role(given, pd.factorize(read.values if read else column, sort=True)[0], read)
    read = None
    if not holds_numbers(column):
        read = Column(column.name, Kind.CATEGORY, *sorted_levels(column))
    _refuse_missing(read.missing if read else column.isna().to_numpy(), column, role)
    return Role(
        given, merged_levels(read.levels)[read.values] if read else group_codes(column), read
    )


def ranks_in_time(parts: list[Any]) -> Any:
    """Each row's rank among the distinct times, from their parts, the largest unit first."""
    ranks = np.zeros(len(parts[0]), dtype=np.int64)
    for part in parts:
        codes, levels = pd.factorize(part, sort=True)
        ranks = pd.factorize(ranks * len(levels) + codes, sort=True)[0]
    return ranks


def _weights(given: Any, column: pd.Series) -> Role:
    read, name = read_column(column.name, column, as_codes=False), title_of(column.name, "weights")
    read.notation.refuse_ambiguity(column.name, "weights")
    if read.kind is not Kind.NUMBER:
        raise InputError(f"{name} holds {show(column.iloc[0])}. Weights must be numbers.")
    _refuse_missing(read.missing, column, "weights")
    weights = read.values
    if (bad := np.isinf(weights) | (weights < 0)).any() or not weights.any():
        raise InputError(
            f"{name} holds {weights[bad.argmax()]:g}. Weights must be finite, none negative "
            "and some above zero."
        )
    return Role(given, weights, read)


def _refuse_missing(missing: Array, column: pd.Series, role: str) -> None:
    if missing.any():
        rows, first = count(int(missing.sum()), "row"), column.index[int(missing.argmax())]
        raise InputError(
            f"{title_of(column.name, role)} is missing or unreadable in {rows}, first at index "
            f"{show(first)}. Fill or remove those rows."
        )
