"""The rows and columns that an evaluation works on."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..common.errors import InputError
from ..common.types import Array, Rows
from ..common.words import listing, show
from .columns import Column, Kind, is_numeric, is_row_id, may_be_row_id, named_like_id, read_column
from .file_errors import refuse_stray_rows
from .groups import DUPLICATES, duplicate_groups, linked_groups
from .readers import as_array
from .roles import Role, is_duplicates, listed, ranks_in_time, read_role
from .source import gives_target, holds_role
from .table import Table, is_name
from .target import Target, read_target
from .times import refuse_parts_out_of_order

_MOST_ROWS_TO_COPY = 50_000


class LeftOut(StrEnum):
    """Why a column is no feature."""

    TARGET = "target"
    TARGET_SOURCE = "same as the target"
    DROPPED = "dropped"
    GROUPS = "groups"
    WEIGHTS = "weights"
    ROW_ID = "row ID"


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows that have a target. `positions` says where they stand in `given`."""

    given: Table
    table: Table
    positions: Array
    target: Target
    left_out: dict[Any, LeftOut]
    groups: Array | None = None
    times: Array | None = None
    weights: Array | None = None
    roles: dict[str, list[Role]] = field(default_factory=dict)
    namesake: Any = None  # A feature that has the target's name, but not its values.
    _read: dict[Any, Column] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def features(self) -> list[Any]:
        return [name for name in self.table.names if name not in self.left_out]

    @property
    def row_ids(self) -> list[Any]:
        return [name for name, reason in self.left_out.items() if reason is LeftOut.ROW_ID]

    @cached_property
    def n_groups(self) -> int:
        return 0 if self.groups is None else int(self.groups.max()) + 1

    @property
    def groups_by_duplicates(self) -> bool:
        return any(is_duplicates(role.given, self.given) for role in self.roles.get("groups", []))

    @property
    def is_sparse(self) -> bool:
        return bool(sparse.issparse(self.table.rows))

    def column(self, name: Any) -> Column:
        # Plain numbers are cheap to read again, and keeping them could double the memory.
        if is_numeric(self.dtypes[name]):
            return read_column(name, self.table.column(name))
        if name not in self._read:
            self._read[name] = read_column(name, self.table.column(name))
        return self._read[name]

    @property
    def columns(self) -> list[Column]:
        return [self.column(name) for name in self.features] if self.table.tabular else []

    @property
    def text_columns(self) -> list[Column]:
        named = self.features if self.table.tabular else []
        return [self.column(name) for name in named if not is_numeric(self.dtypes[name])]

    def sampled_columns(self, rows: Array) -> list[Column]:
        """The features on some rows, without converting whole columns of numbers."""
        numeric = [name for name in self.features if is_numeric(self.dtypes[name])]
        sample = self.table.take(rows)
        block = sample.rows if sample.named else pd.DataFrame(sample.rows)
        numbers = dict(zip(numeric, block[numeric].to_numpy(float, na_value=np.nan).T, strict=True))
        return [
            Column(name, Kind.NUMBER, numbers[name])
            if name in numbers
            else replace(self.column(name), values=self.column(name).values[rows])
            for name in self.features
        ]

    @cached_property
    def dtypes(self) -> dict[Any, Any]:
        rows = self.table.rows
        if self.table.named:
            return dict(zip(self.table.names, rows.dtypes, strict=True))
        return dict.fromkeys(self.table.names, rows.dtype)

    @cached_property
    def numeric(self) -> bool:
        return all(is_numeric(self.dtypes[name]) for name in self.features)

    @cached_property
    def finite(self) -> bool:
        """Whether every feature is a number, and none is missing or infinite."""
        if not (self.numeric and self.features):
            return self.numeric
        if self.table.named and len(self) > _MOST_ROWS_TO_COPY:
            return all(np.isfinite(self.column(name).values).all() for name in self.features)
        rows = self.array(self.features)
        return bool(np.isfinite(rows.data if self.is_sparse else rows).all())

    def select(self, columns: list[Any]) -> Rows:
        """Some columns as they are."""
        rows = self.table.rows
        if len(columns) == rows.shape[1]:
            return rows
        if not self.table.named:
            return rows[:, columns]
        return rows.take(self.table.places(columns), axis=1)

    def array(self, columns: list[Any]) -> Rows:
        """Columns of numbers as one array."""
        return as_array(self.select(columns)) if self.table.named else self.select(columns)

    def parsed(self, name: Any) -> Any:
        """A text column's values as read, which spares a reader from parsing them again."""
        column = self.column(name)
        if len(column.levels):
            return pd.Categorical.from_codes(column.values, pd.Index(column.levels, dtype=object))
        return column.values


def read_dataset(
    given: Table, y: Any, task: str | None, *, drop: Any, positive: Any, **steered_by: Any
) -> Dataset:
    """Choose the rows and columns. `steered_by` holds the groups, time and weights."""
    if y is None:
        raise InputError("y is None. Pass the name of the target column, or its values.")
    if isinstance(y, list) and 1 < len(y) != len(given) and all(map(given.matches, y)):
        raise InputError(
            f"y={show(y)} names several columns, and several outputs at once are not supported. "
            "Evaluate one target at a time."
        )
    labels, holder = given.vector(y, "y")
    if given.named:
        refuse_stray_rows(given.rows)
    target, present = read_target(labels, task, positive, timed=steered_by["time"] is not None)
    if not is_name(y, given):
        container = pd.Series if isinstance(y, pd.Series | pd.DataFrame) else np.ndarray
        target = replace(target, container=container, is_column=getattr(y, "ndim", 1) == 2)
    positions = np.flatnonzero(present)
    table = given if present.all() else given.take(positions)
    left_out = dict.fromkeys(dropped_columns(given, drop), LeftOut.DROPPED)
    namesake = None
    if holder is None and given.named and not is_name(y, given):
        holder = _copy_of(labels, given)
    elif not (
        is_name(y, given)
        or holder in (None, *left_out)
        or gives_target(given.column(holder), labels)
    ):
        holder, namesake = None, holder
    if holder is not None:
        left_out[holder] = LeftOut.TARGET if is_name(y, given) else LeftOut.TARGET_SOURCE
    data = Dataset(given, table, positions, target, left_out, namesake=namesake)
    roles, holders = _read_roles(data, steered_by, holder)
    left_out |= {name: LeftOut(role) for name, role in holders if role != "time"}
    if table.named and not table.single:
        taken = {*left_out, *(name for name, _ in holders)}
        for name, dtype in data.dtypes.items():
            suspect = name not in taken and (named_like_id(name) or not is_numeric(dtype))
            if suspect and may_be_row_id(name, table.column(name)) and is_row_id(data.column(name)):
                left_out[name] = LeftOut.ROW_ID
    if len(left_out) - len(data.row_ids) == len(table.names):
        raise no_features(data)
    if any(is_duplicates(each, given) for each in listed(steered_by["groups"], given)):
        roles.setdefault("groups", []).append(Role(DUPLICATES, same_rows(data)))
    return _with_roles(data, roles)


def _read_roles(
    data: Dataset, steered_by: dict[str, Any], target_column: Any
) -> tuple[dict[str, list[Role]], list[tuple[Any, str]]]:
    """Each role's columns, and the table's own columns among those, each with its role."""
    table, holders = data.given, []
    roles: dict[str, list[Role]] = {}
    for role, wanted in steered_by.items():
        parts = listed(wanted, table) if role != "weights" or wanted is None else [wanted]
        if role == "time" and len(parts) > 1:
            refuse_parts_out_of_order([table.vector(each, role)[0] for each in parts])
        for given in parts:
            if role == "groups" and is_duplicates(given, table):
                continue
            values, name = table.vector(given, role)
            if name is not None and holds_role(table.column(name), values, role):
                if name == target_column:
                    raise InputError(
                        f"{role}={show(name)} is the target itself. Choose another column."
                    )
                holders.append((name, role))
            found = read_role(role, given, values.take(data.positions), is_part=len(parts) > 1)
            roles.setdefault(role, []).append(found)
    return roles, holders


def same_rows(data: Dataset) -> Array:
    """A code for each row, shared by rows with the same features."""
    if not (data.table.tabular and data.features):
        raise InputError(
            f"groups={DUPLICATES!r} needs a frame or a dense 2-D array. Pass the groups as values."
        )
    return duplicate_groups(data.column(name).sortable for name in data.features)


def no_features(data: Dataset) -> InputError:
    gone = listing(f"{show(name)} ({reason})" for name, reason in data.left_out.items())
    return InputError(f"No feature is left without {gone}. Add a column to predict from.")


def _with_roles(data: Dataset, roles: dict[str, list[Role]]) -> Dataset:
    def joined(role: str, join: Any) -> Array | None:
        parts = [each.values for each in roles.get(role, [])]
        return join(parts) if len(parts) > 1 else next(iter(parts), None)

    groups, times = joined("groups", linked_groups), joined("time", ranks_in_time)
    if groups is not None and len(roles["groups"]) > 1 and not groups.any():
        raise InputError(
            "The columns in groups link every row to every other, so no fold can be kept apart. "
            "Pass only the one whose new values the model must cope with."
        )
    return replace(data, groups=groups, times=times, weights=joined("weights", None), roles=roles)


def dropped_columns(table: Table, drop: Any) -> list[Any]:
    if drop is None:
        return []
    names = [drop] if is_name(drop, table) else drop
    return list(dict.fromkeys(table.find(name, "drop") for name in names))


def _copy_of(labels: pd.Series, table: Table) -> Any:
    """The column that an unnamed y was taken from, as in `df["price"].to_numpy()`."""
    if isinstance(labels.name, str) or len(table.names) == 1:
        return None
    head = labels.iloc[:8].astype(str).tolist()
    top = table.rows.iloc[:8]
    for name, values in zip(table.names, top.to_numpy(dtype=object).T, strict=True):
        if all(str(a) == str(b) or pd.isna(a) is True for a, b in zip(values, head, strict=True)):
            column = table.column(name).reset_index(drop=True).astype(object)
            if column.equals(labels.reset_index(drop=True).astype(object)):
                return name
    return None
