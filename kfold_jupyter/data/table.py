"""A private copy of the user's table, and look-ups in it."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..common.errors import InputError, suggest
from ..common.types import Array, Rows
from ..common.words import count, show
from .file_errors import misread_file
from .readers import as_frame, is_foreign_frame


@dataclass(frozen=True, eq=False)
class Table:
    """`rows` is a frame, an array or a CSR matrix. `single` marks a lone Series or list."""

    rows: Rows
    single: bool = False
    was_frame: bool = False

    @classmethod
    def snapshot(cls, X: Any) -> "Table":
        if isinstance(X, Table):
            return X
        table = cls(*_copy(X), was_frame=isinstance(X, pd.DataFrame))
        if 0 in table.rows.shape:
            raise InputError(
                f"X is empty: its shape is {table.rows.shape}. Check the step that loaded or "
                "filtered it."
            )
        if table.named and not (names := table.rows.columns).is_unique:
            raise InputError(
                f"X has more than one column named {show(names[names.duplicated()][0])}. Rename "
                "one, or keep the first with X.loc[:, ~X.columns.duplicated()]."
            )
        return table

    def __len__(self) -> int:
        return int(self.rows.shape[0])

    @property
    def named(self) -> bool:
        return isinstance(self.rows, pd.DataFrame)

    @property
    def tabular(self) -> bool:
        """Whether there are columns to inspect, unlike in sparse data or a stack of images."""
        return not sparse.issparse(self.rows) and self.rows.ndim == 2

    @property
    def index(self) -> pd.Index:
        return self.rows.index if self.named else pd.RangeIndex(len(self))

    @cached_property
    def names(self) -> list[Any]:
        return list(self.rows.columns if self.named else range(self.rows.shape[1]))

    def column(self, name: Any) -> pd.Series:
        if not self.named:
            return pd.Series(self.rows[:, name], name=name, copy=False)
        column: pd.Series = self.rows.iloc[:, self.rows.columns.get_loc(name)]
        return column

    def places(self, names: list[Any]) -> list[int]:
        if not self.named:
            return names
        place_of = {name: place for place, name in enumerate(self.names)}
        return [place_of[name] for name in names]

    def equals(self, other: "Table") -> bool:
        if type(self.rows) is not type(other.rows) or self.rows.shape != other.rows.shape:
            return False
        if sparse.issparse(self.rows):
            return not (self.rows != other.rows).nnz
        ours, theirs = (t.rows if t.named else pd.Series(t.rows.ravel()) for t in (self, other))
        return bool(ours.equals(theirs))

    def take(self, positions: Array) -> "Table":
        return replace(self, rows=take_rows(self.rows, positions))

    def matches(self, name: Any) -> list[Any]:
        """The columns that `name` means. Stray spaces and line breaks in a header do not count."""
        if not self.named and isinstance(name, str):
            return []
        exact = [known for known in self.names if known is name or (known == name) is True]
        words = str(name).split()
        return exact or [known for known in self.names if str(known).split() == words]

    @cached_property
    def index_levels(self) -> dict[Any, int]:
        """The position of each level of the index, under the name that `reset_index` gives it."""
        names = self.index.names if self.named else []
        unnamed = ["index"] if len(names) == 1 else [f"level_{n}" for n in range(len(names))]
        found = (unnamed[n] if name is None else name for n, name in enumerate(names))
        return {name: place for place, name in enumerate(found) if not self.matches(name)}

    def has(self, name: Any) -> bool:
        return bool(self.matches(name)) or name in self.index_levels

    def find(self, name: Any, role: str) -> Any:
        if len(found := self.matches(name)) == 1:
            return found[0]
        if not self.named:
            raise InputError(
                f"{role}={show(name)} names a column, but X is an array without column names. "
                "Pass a frame, or the values themselves."
            )
        misread = misread_file(self.rows, name)
        advice = misread.for_code if misread else suggest(name, self.names, "columns")
        raise InputError(f"{role}={show(name)} is not a column of the table. {advice}")

    def vector(self, given: Any, role: str) -> tuple[pd.Series, Any]:
        """One value per row, from a name or an array-like, and the column of that name."""
        if is_name(given, self):
            if given in self.index_levels:
                level = self.index.get_level_values(self.index_levels[given])
                return pd.Series(level, index=self.index), None
            name = self.find(given, role)
            return self.column(name), name
        values = _as_series(given, role)
        if len(values) != len(self):
            raise InputError(
                f"X has {count(len(self), 'row')} but {role} has {count(len(values), 'value')}. "
                "They must match: filter both in the same way."
            )
        if self.named and isinstance(given, pd.Series | pd.DataFrame):
            _check_order(self.index, values.index, role)
        twins = self.matches(values.name) if isinstance(values.name, str) else []
        return values, twins[0] if twins and not self.single else None


def is_name(given: Any, table: Table) -> bool:
    if isinstance(given, tuple):
        return all(isinstance(part, Hashable) for part in given) and bool(table.matches(given))
    return isinstance(given, str) or not hasattr(given, "__len__")


def take_rows(rows: Rows, positions: Array) -> Rows:
    """A copy of some rows, which the caller may change."""
    if isinstance(rows, list):
        return [take_rows(block, positions) for block in rows]
    if sparse.issparse(rows):
        return rows[positions]
    if isinstance(rows, np.ndarray) and rows.ndim == 2 and rows.strides[0] < rows.strides[1]:
        # Stay column-major, as a frame's rows do: the layout decides how sums are rounded.
        return rows.T.take(positions, axis=1).T
    return rows.take(positions, axis=0)


def _copy(X: Any) -> tuple[Rows, bool]:
    """The rows as a frame, an array or a CSR matrix, and whether X was a single column."""
    if isinstance(X, pd.DataFrame):
        return X.copy(), False
    if sparse.issparse(X):
        return X.tocsr(copy=True), False
    if is_foreign_frame(X) or (isinstance(X, dict) and "data" not in X):
        try:
            return as_frame(X).copy(), False
        except (TypeError, ValueError) as error:
            raise InputError(f"X cannot be read as a table: {error}. Pass a frame.") from None
    if isinstance(X, str | PathLike):
        raise InputError(f"X={show(X)} is a name, not a table. Read it first, as with pd.read_csv.")
    if not hasattr(X, "__len__") or isinstance(X, dict | set) or getattr(X, "ndim", 1) == 0:
        raise InputError(
            f"X is a {type(X).__name__}, not a table. Pass a pandas or polars frame, an array, "
            "a sparse matrix or a list of texts."
        )
    if isinstance(X, list | tuple) and X and np.ndim(X[0]) + isinstance(X[0], dict) == 1:
        if len({len(row) if hasattr(row, "__len__") else -1 for row in X}) > 1:
            raise InputError("The rows of X differ in length. Give every row the same columns.")
        frame = pd.DataFrame(list(X))
        numeric = not isinstance(X[0], dict) and all(t.kind in "biuf" for t in frame.dtypes)
        return (np.array(X) if numeric else frame), False
    if isinstance(X, np.ndarray) and X.dtype.names:
        return pd.DataFrame(X).copy(), False
    if not isinstance(X, list | tuple) and np.ndim(X) > 1:
        return np.array(X, order="C"), False
    column = _as_series(X, "X")
    name = ("x" if column.dtype.kind in "biuf" else "text") if column.name is None else column.name
    return column.to_frame(name), True


def _as_series(given: Any, role: str) -> pd.Series:
    if isinstance(given, pd.Series):
        return given.copy()
    if isinstance(given, pd.Index | pd.api.extensions.ExtensionArray):
        return pd.Series(given, copy=True)
    if is_foreign_frame(given):
        given = as_frame(given)
    if isinstance(given, dict | set):
        raise InputError(f"{role} is a {type(given).__name__}. Pass one value per row, in order.")
    listed = isinstance(given, list | tuple)
    values = np.array(given, dtype=object) if listed else given
    shape = np.shape(values)
    if len(shape) != 1 and shape[1:] != (1,):
        raise InputError(
            f"{role} has shape {shape}, but it must be one column: several outputs at once are "
            "not supported. Evaluate one column at a time; for one-hot labels pass their argmax."
        )
    if isinstance(values, pd.DataFrame):
        return values.iloc[:, 0].copy()
    column = pd.Series(np.array(values).ravel(), name=getattr(given, "name", None) or None)
    return column.infer_objects() if listed else column


def _check_order(ours: pd.Index, theirs: pd.Index, role: str) -> None:
    if ours.nlevels != theirs.nlevels or ours.equals(theirs):
        return
    if ours.isin(theirs).all() and theirs.isin(ours).all():
        raise InputError(
            f"X and {role} have the same index labels in a different order, so pairing them by "
            f"position would mix up the rows. Pass {role}.loc[X.index] to pair by label, or "
            f"{role}.to_numpy() to pair by position."
        )
