"""The notebook's table as a cell gets it, with training targets in place of all the others."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...common.types import Array
from ...data.dataset import Dataset, LeftOut
from ...data.table import take_rows

_HOLDS_TARGET = (LeftOut.TARGET, LeftOut.TARGET_SOURCE)
_TABLES = (pd.DataFrame, pd.Series, np.ndarray, list, tuple)
_HEAD = 8


@dataclass(frozen=True)
class Layout:
    """The rows that a cell sees. Row i has the features of `rows[i]` and the target of `donors[i]`.

    `new` holds the features of the last rows, by column, if those are not the table's own.
    """

    rows: Array
    donors: Array
    new: Any = None


@dataclass(frozen=True, eq=False)
class View:
    """How a variable with a row for each of the table's relates to it."""

    kept: Array | None  # The rows that have a target, if the variable has the others too.
    features: dict[int, Any]  # The table's column at each position.
    answers: list[int]  # The positions that hold the target.
    is_exact: bool  # It has no other columns.
    # Dropped columns. Those that the cell names must still exist, and are made constant instead.
    omitted: list[int] = field(default_factory=list)
    flattened: list[int] = field(default_factory=list)

    def serve(self, value: Any, layout: Layout) -> Any:
        if isinstance(value, list | tuple):
            holder = pd.DataFrame(value) if np.ndim(value[0]) else pd.Series(value)
            return self.serve(holder, layout).to_numpy().tolist()
        rows, donors = (
            p if self.kept is None else self.kept[p] for p in (layout.rows, layout.donors)
        )
        served = take_rows(value.tocsr() if sparse.issparse(value) else value, rows)
        if not _has_columns(value):
            stack = sparse.vstack if sparse.issparse(value) else np.concatenate
            return served if (new := layout.new) is None else stack([served[: -new.shape[0]], new])
        picks = dict.fromkeys(self.answers, donors) | dict.fromkeys(self.flattened, 0 * rows)
        if not (picks or self.omitted) and layout.new is None:
            return served
        original, frame = pd.DataFrame(value), pd.DataFrame(served)
        for place, taken in picks.items():
            frame.isetitem(place, original.iloc[taken, place].array)
        if layout.new is not None:
            frame = self._with_new_rows(frame, layout.new)
        if isinstance(value, np.ndarray):
            served[...] = frame.to_numpy().reshape(served.shape)
            return served
        if isinstance(value, pd.Series):
            return pd.Series(frame.iloc[:, 0].array, frame.index, name=value.name)
        return frame.drop(columns=frame.columns[self.omitted])

    def _with_new_rows(self, frame: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
        for place, name in self.features.items():
            if name in new.columns:
                frame.isetitem(place, pd.concat([frame.iloc[: -len(new), place], new[name]]).array)
        return frame.reset_index(drop=True)


@dataclass(frozen=True, eq=False)
class Bunch:
    """Views of the items of a dict, such as scikit-learn's datasets."""

    views: dict[Any, View]
    is_exact: bool

    def serve(self, value: Any, layout: Layout) -> Any:
        served = copy.copy(value)
        for key, view in self.views.items():
            served[key] = view.serve(value[key], layout)
        return served


class Matcher:
    """Finds the table's columns and its target in the notebook's variables, by their values."""

    def __init__(self, data: Dataset, named: set[str]) -> None:
        """`named` holds the words of the cell."""
        self._data, self._named = data, named

    def view_of(self, value: Any) -> View | Bunch | None:
        if isinstance(value, dict) and len(value) < 20:
            found = {key: self.view_of(each) for key, each in value.items()}
            views = {key: view for key, view in found.items() if isinstance(view, View)}
            return Bunch(views, all(view.is_exact for view in views.values())) if views else None
        data = self._data
        if not isinstance(value, _TABLES) and not sparse.issparse(value):
            return None
        if length_of(value) not in (len(data), len(data.given)) or not self._is_in_order(value):
            return None
        kept = None if length_of(value) == len(data) else data.positions
        if not isinstance(value, list | tuple) and not _has_columns(value):
            rows = value if kept is None else take_rows(value, kept)
            return View(kept, {}, [], is_same(rows, data.table.rows))
        frame = pd.DataFrame(value)
        features, answers = {}, []
        for place, (label, column) in enumerate(
            (frame if kept is None else frame.take(kept)).items()
        ):
            name = self._column_like(label, column)
            if data.left_out.get(name) in _HOLDS_TARGET or self._is_answer(label, column, name):
                answers.append(place)
            elif name is not None:
                features[place] = name
        dropped = [p for p, name in features.items() if data.left_out.get(name) is LeftOut.DROPPED]
        is_frame = isinstance(value, pd.DataFrame)
        omitted = [p for p in dropped if is_frame and str(features[p]) not in self._named]
        is_exact = len(features) + len(answers) == frame.shape[1]
        return View(
            kept, features, answers, is_exact, omitted, [p for p in dropped if p not in omitted]
        )

    def _is_in_order(self, value: Any) -> bool:
        if not (isinstance(value, pd.Series | pd.DataFrame) and self._data.table.named):
            return True
        table = self._data.table if len(value) == len(self._data) else self._data.given
        return any(map(value.index.equals, (table.index, pd.RangeIndex(len(value)))))

    @cached_property
    def _by_head(self) -> dict[str, list[Any]]:
        table, found = self._data.table, dict[str, list[Any]]()
        for name in table.names if table.tabular else []:
            found.setdefault(_head(table.column(name)), []).append(name)
        return found

    def _column_like(self, label: Any, column: pd.Series) -> Any:
        names = sorted(self._by_head.get(_head(column), []), key=lambda name: name != label)
        return next((n for n in names if is_same(column, self._data.table.column(n))), None)

    def _is_answer(self, label: Any, column: pd.Series, feature: Any) -> bool:
        """The target under its own name, in other codes or on another scale."""
        target = self._data.target
        if feature is None and isinstance(label, str) and label == target.name:
            return bool(label != self._data.namesake)
        if target.n_classes:
            head = [pd.factorize(each[:200])[0] for each in (column.to_numpy(), target.values)]
            return is_same(*head) and is_same(
                pd.factorize(column)[0], pd.factorize(target.values)[0]
            )
        if feature is not None or column.dtype.kind not in "iuf":
            return False
        return is_same(column.rank(method="dense"), pd.Series(target.values).rank(method="dense"))


def length_of(value: Any) -> int:
    """The number of rows, or -1 for what has none."""
    if isinstance(shape := getattr(value, "shape", None), tuple):
        return int(shape[0]) if shape else -1
    return len(value) if isinstance(value, list | tuple) else -1


def as_array(value: Any) -> Any:
    """A torch tensor as an array, and anything else as it is."""
    return value.detach().cpu().numpy() if hasattr(value, "detach") else value


def _has_columns(value: Any) -> bool:
    return not sparse.issparse(value) and value.ndim <= 2


def _head(column: pd.Series) -> str:
    cells = column.iloc[:_HEAD].tolist()
    return repr(
        [None if pd.isna(c) is True else float(c) if isinstance(c, int) else c for c in cells]
    )


def is_same(first: Any, second: Any) -> bool:
    """By value. Objects that cannot be compared count as the same."""
    if sparse.issparse(first) or sparse.issparse(second):
        alike = sparse.issparse(first) and sparse.issparse(second) and first.shape == second.shape
        return bool(alike and not (first != second).nnz)
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        return list(first) == list(second) and all(is_same(first[k], second[k]) for k in first)
    if (
        hasattr(first, "get_params")
        and hasattr(second, "get_params")
        and not isinstance(first, type)
    ):
        return is_same(first.get_params(), second.get_params())
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(is_same, first, second))
    if not (np.isscalar(first) or hasattr(first, "__array__")) or isinstance(first, type):
        return True
    ours, theirs = (np.asarray(as_array(each)) for each in (first, second))
    if ours.shape != theirs.shape:
        return False
    present = ~np.asarray(pd.isna(ours))
    return bool(
        np.array_equal(~present, pd.isna(theirs)) and np.array_equal(ours[present], theirs[present])
    )
