"""Run the lines above a split twice with made-up targets, to see what depends on the target."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...common.errors import InputError
from ...common.types import Array
from ...common.words import show
from ...data.dataset import Dataset
from . import syntax
from .own_split import OwnSplit
from .served import Layout, as_array, is_same, length_of
from .source import writes
from .withheld import Cause, Reason

# Runs the lines above the split. It returns the split's arguments, all the variables, and the names
# of those that hold the table.
Above = Callable[[Layout], tuple[list[Any], dict[str, Any], set[str]]]
_MOVERS = {"sample", "sort_values", "sort_index", "shuffle", "permutation", "dropna", "query"}
_MOVERS |= {"drop_duplicates", "head", "tail", "concat", "merge", "resample", "explode"}


@dataclass(frozen=True)
class Preview:
    withheld: list[dict[int, Reason]]  # For each argument, the columns that follow the target.
    whole: dict[str, Reason]  # The variables that the lines below the split must not use.
    columns: list[Any] | None  # The table's columns that are the features, if that is certain.


def preview(split: OwnSplit, data: Dataset, above: Above) -> Preview:
    rows, generator = np.arange(len(data)), np.random.default_rng(0)
    # The second has other means and extremes, but still every class.
    half = generator.permutation(rows)[: len(rows) // 2]
    if data.target.n_classes:
        half = np.append(np.unique(data.target.values, return_index=True)[1], half)
    donors = generator.permutation(rows), generator.permutation(np.resize(half, len(rows)))
    (first, before, _), (second, after, served) = (above(Layout(rows, each)) for each in donors)
    if len(first) != len(split.names(split.places[0])) / 2:
        raise InputError(
            f"On line {split.statement().lineno}, train_test_split gives two parts for each of its "
            f"{len(first)} arrays. Give it as many names."
        )
    nodes = [*split.arguments, *split.arguments[-1:] * len(first)]
    withheld, y = [], data.target.values[donors[1]]
    for node, one, other in zip(nodes, first, second, strict=False):
        if length_of(other) != len(data) or _is_moved(other, data, y):
            raise _rows_changed(split, node)
        withheld.append(found := _following(one, other, y))
        if found and Reason.TARGET not in found.values():
            raise _made_from_target(split, node, other, min(found))
    if not any(withheld):
        name = "" if data.target.name is None else f" {show(data.target.name)}"
        raise InputError(
            f"On line {split.statement().lineno}, train_test_split is not given the target{name}. "
            "Name the cell's own table and target on the %%kfold line."
        )
    whole = _whole(split, served, len(data), before, after)
    return Preview(withheld, whole, None if withheld[0] else _own_columns(first[0], data))


def columns_of(value: Any) -> list[pd.Series]:
    value = as_array(value)
    if sparse.issparse(value) or np.ndim(value[:1]) > 2:
        return []
    return [column for _, column in pd.DataFrame(value).items()]


def _following(one: Any, other: Any, y: Array) -> dict[int, Reason]:
    """The columns that differ. Those that are equal wherever the target is are the target."""
    pairs = list(zip(columns_of(one), columns_of(other), strict=False))
    if not pairs or np.shape(one[:1])[1:] != np.shape(other[:1])[1:]:
        return {} if is_same(one, other) else {0: Reason.DERIVED}
    classes = pd.factorize(y)[0]
    examples = np.unique(classes, return_index=True)[1][classes]
    return {
        place: Reason.TARGET if is_same(theirs, theirs.iloc[examples]) else Reason.DERIVED
        for place, (ours, theirs) in enumerate(pairs)
        if not is_same(ours, theirs)
    }


def _is_moved(value: Any, data: Dataset, y: Array) -> bool:
    """Whether it holds the target, or one of the table's columns, in another order."""
    features = {name for name in data.features if isinstance(name, str)}
    for column in columns_of(value):
        is_feature = column.name in features
        known = data.table.column(column.name) if is_feature else pd.Series(data.target.labels(y))
        if column.dtype.kind == known.dtype.kind and not is_same(column, known):
            ours, theirs = np.split(pd.factorize(pd.concat([column, known]))[0], 2)
            is_recoded = (
                is_same(pd.factorize(ours)[0], pd.factorize(theirs)[0])
                and ours.max() < len(ours) / 2
            )
            if is_same(np.sort(ours), np.sort(theirs)) and not is_recoded:
                return True
    return False


def _rows_changed(split: OwnSplit, node: ast.expr) -> InputError:
    def moves(statement: ast.stmt) -> bool:
        picks = (each.slice for each in ast.walk(statement) if isinstance(each, ast.Subscript))
        filters = any(isinstance(n, ast.Compare | ast.Slice) for p in picks for n in ast.walk(p))
        return filters or bool(_MOVERS.intersection(map(syntax.called, syntax.calls(statement))))

    statements = [*split.leading_to(node), split.statement()]
    line = next(filter(moves, statements), statements[0]).lineno
    return InputError(
        f"Line {line} changes the rows above the split, so they are no longer those of the table "
        "on the %%kfold line. Move it to an earlier cell, and name its result on that line. If it "
        "resamples, move it below the split and apply it to the training rows."
    )


def _made_from_target(split: OwnSplit, node: ast.expr, value: Any, place: int) -> InputError:
    label = value.columns[place] if isinstance(value, pd.DataFrame) else ast.unparse(node)
    statements = split.leading_to(node) or [split.statement()]
    naming = (s for s in statements if re.search(rf"\b{re.escape(str(label))}\b", ast.unparse(s)))
    return Cause(Reason.DERIVED, next(naming, statements[-1]).lineno, show(label)).error()


def _whole(
    split: OwnSplit, served: set[str], n_rows: int, before: dict[str, Any], after: dict[str, Any]
) -> dict[str, Reason]:
    found = dict.fromkeys(served, Reason.WHOLE)
    derived = set(served)
    for statement in split.above:
        if syntax.uses(statement) & derived and not isinstance(
            statement, ast.FunctionDef | ast.ClassDef
        ):
            derived |= {*writes(split.cell.compile(statement)), *syntax.changed(statement)}
    for name in (derived - served) & before.keys() & after.keys():
        one, other = before[name], after[name]
        if length_of(other) == n_rows or not _is_plain(other):
            found[name] = Reason.WHOLE
        elif not (is_same(one, other) or _is_same_set(one, other)):
            found[name] = Reason.DERIVED
    return found


def _is_plain(value: Any) -> bool:
    """As against a lazy view of the rows, such as a groupby."""
    known = np.isscalar(value) or value is None or isinstance(value, list | tuple | dict | set)
    return (
        known
        or hasattr(value, "__array__")
        or hasattr(value, "get_params")
        or isinstance(value, type(np))
    )


def _is_same_set(one: Any, other: Any) -> bool:
    """The classes in order of appearance."""
    are_lists = all(
        isinstance(each, list | np.ndarray) and np.ndim(each) == 1 for each in (one, other)
    )
    return are_lists and sorted(map(str, one)) == sorted(map(str, other))


def _own_columns(features: Any, data: Dataset) -> list[Any] | None:
    if not (isinstance(features, pd.DataFrame) and data.table.named and features.columns.is_unique):
        return None
    names = [name for name in features.columns if name in data.features or name in data.row_ids]
    is_plain = len(names) == features.shape[1] and all(
        is_same(features[n], data.table.column(n)) for n in names
    )
    return [name for name in data.table.names if name in names] if is_plain else None
