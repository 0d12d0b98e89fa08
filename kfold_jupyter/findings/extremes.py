"""Find the rows and the column behind an absurd error."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..common.types import Array
from ..common.words import count, listing, show
from ..data.columns import Column, Kind
from ..data.dataset import Dataset
from ..scoring.score_table import ScoreTable
from .evidence import sample_rows
from .finding import Finding

_ABSURD = 3.0  # The squared error over the target's variance: an R² below -2.
_BURDEN = 0.9
_FAR = 4.0  # Standard deviations beyond the training rows' usual range.


def extreme_rows(board: ScoreTable) -> Iterator[Finding]:
    data, splits = board.data, board.splits
    models: dict[tuple[Any, ...], list[str]] = {}
    for name in [] if data.target.n_classes else board.contenders:
        sample = board.estimation(name).sample
        squares = (sample.truth - sample.prediction.values) ** 2
        if not squares.mean() > _ABSURD * data.target.values.var():
            continue
        order = np.argsort(-squares)
        excess = squares.sum() - len(squares) * data.target.values.var()
        worst = order[: np.searchsorted(np.cumsum(squares[order]), _BURDEN * excess) + 1]
        fold = int(splits.fold_of[worst[0]])
        in_fold = splits.tested[worst[splits.fold_of[worst] == fold]]
        column, cause = _cause(data, board.problem.plan(name).columns, in_fold, splits.train(fold))
        if cause or len(worst) < len(squares) / 20:
            rows = tuple(dict.fromkeys(splits.tested[worst].tolist()))
            models.setdefault((rows, column, cause), []).append(name)
    for (rows, column, cause), names in list(models.items())[:3]:
        sample = board.estimation(names[0]).sample
        entry = np.abs(sample.truth - sample.prediction.values).argmax()
        yield Finding(
            "extreme_rows",
            column,
            f"{count(len(rows), 'row')} (index {index_labels(data, rows)}) "
            f"{'causes' if len(rows) == 1 else 'cause'} most of the error of {listing(names, 3)}"
            f", which predicts {sample.prediction.values[entry]:.3g} for {sample.truth[entry]:.3g}."
            f" {cause}".rstrip(),
            "Correct, clip or take the logarithm of such values, or use a model made of trees."
            if cause
            else "Columns that nearly repeat each other cause this. Try 'ridge'.",
        )


def index_labels(data: Dataset, rows: Any) -> str:
    labels = data.given.index[data.positions[list(rows[:3])]].tolist()
    return ", ".join([*(show(label, 30) for label in labels), *["…"] * (len(rows) > 3)])


def _cause(data: Dataset, names: list[Any], rows: Array, train: Array) -> tuple[Any, str]:
    """The column in which these rows lie furthest from the training rows, and how."""
    if not data.table.tabular:
        return None, ""
    train = train[sample_rows(len(train), 50_000)]
    found = [(*_strangeness(data.column(name), rows[:200], train), name) for name in names]
    distance, how, name = max(found, key=lambda each: each[0])
    label = show(name) if data.table.named else f"column {name}"
    return (name, f"There {label} {how}.") if distance >= _FAR else (None, "")


def _strangeness(column: Column, rows: Array, train: Array) -> tuple[float, str]:
    missing = column.missing
    if missing[rows].all() and not missing[train].any():
        return _FAR, "is missing, as in no training row"
    if len(column.levels):
        is_new = (
            column.kind is Kind.CATEGORY
            and not np.isin(column.values[rows], column.values[train]).any()
        )
        return (
            _FAR * is_new,
            f"is {show(column.levels[column.values[rows[0]]])}, as in no training row",
        )
    rows, train = rows[~missing[rows]], train[~missing[train]]
    if not (len(rows) and len(train)):
        return 0.0, ""
    theirs, seen = column.sortable[rows] * 1.0, column.sortable[train] * 1.0
    # Without the ends, where other wild values may lie.
    usual = np.argsort(seen)[len(seen) // 50 : len(seen) - len(seen) // 50]
    seen, train = seen[usual], train[usual]
    beyond = np.maximum(theirs - seen[-1], seen[0] - theirs)
    distance = np.median(beyond) / seen.std() if seen.std() else _FAR * (beyond > 0).all()
    ends = [rows[beyond.argmax()], train[0], train[-1]]
    value, low, high = (
        f"{each:%Y-%m-%d}" if column.kind is Kind.DATE else f"{each:.4g}"
        for each in column.values[ends]
    )
    return float(distance), f"is {value}, where nearly all training rows have {low} to {high}"
