"""Signs that held-out rows are not really new to the model."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..common.types import Array
from ..common.words import count, listing, show
from ..data.columns import Kind, name_words
from ..data.dataset import Dataset, same_rows
from ..data.roles import DUPLICATES, duplicate_groups
from ..problem.problem import Problem
from .evidence import agreement, sample_rows
from .finding import Finding

_FEWEST_ROWS = 20
_GIVEAWAY = 0.985
_TELLING_ID = 0.1
_DUPLICATE_SHARE = 0.02
_FEWEST_TIMES = 8
_PERSISTENCE = 0.4
_TIME_NAME = re.compile(r"year|yr|date|datetime|time|timestamp|ts|period|quarter|week|day|month")


def target_leak(problem: Problem) -> Iterator[Finding]:
    """A column that decides the target by itself."""
    data = problem.data
    if len(data) < _FEWEST_ROWS or len(data.features) < 2 or not data.table.tabular:
        return
    rows = sample_rows(len(data), int(np.clip(400_000 / len(data.features), 200, 4000)))
    spare = data.target.n_classes - 1
    if spare > 0 and np.sort(np.bincount(data.target.values[rows]))[:-1].sum() < 8 * spare:
        return  # A few rows of a class line up in some column by luck.
    for column in data.sampled_columns(rows):
        # Neighbours in the column's order share their target only if the column decides it.
        order = np.argsort(column.sortable, kind="stable")
        first, second = order[:-1], order[1:]
        if len(column.levels):
            same = column.values[first] == column.values[second]
            first, second = first[same], second[same]
        if len(first) < len(rows) / 2 or (
            len(column.levels) and len(column.levels) > len(rows) / 20 + spare + 1
        ):
            continue  # Many small levels are subjects, which have their own check.
        if (strength := agreement(data, rows, first, second, max(spare, 0))) > _GIVEAWAY:
            how = "perfectly" if strength > 0.9999 else "almost perfectly"
            yield Finding(
                "target_leak",
                column.name,
                f"{show(column.name)} alone predicts the target {how} (agreement "
                f"{strength:.3f}). It may be derived from it, or recorded afterwards.",
                change={"drop": column.name},
            )


def telling_id(problem: Problem) -> Iterator[Finding]:
    """A row ID that some model gets, in a table that is sorted by the target or nearly so."""
    data = problem.data
    if len(data) < _FEWEST_ROWS or problem.splits.times is not None:
        return
    rows = sample_rows(len(data))
    for name in data.row_ids:
        if not (users := [plan.name for plan in problem.plans if name in plan.columns]):
            continue
        order = np.argsort(data.column(name).sortable[rows], kind="stable")
        first, second = order[:-1], order[1:]
        if data.groups is not None:  # Rows of one group agree anyway, and stay on one side.
            apart = data.groups[rows[first]] != data.groups[rows[second]]
            first, second = first[apart], second[apart]
        strength = agreement(data, rows, first, second)
        if strength > max(_TELLING_ID, 4 / np.sqrt(max(1, len(first)))):
            yield Finding(
                "target_leak",
                name,
                f"The row ID {show(name)} predicts the target (agreement {strength:.2f} between "
                f"neighbours) and reaches {listing(users, 3)}. New rows will not have that order.",
                change={"drop": name},
            )


def duplicate_rows(problem: Problem) -> Iterator[Finding]:
    data, splits = problem.data, problem.splits
    if not (data.table.tabular and data.features) or splits.cutoffs is not None:
        return
    features = same_rows(data)
    if features.max() > (1 - _DUPLICATE_SHARE / 2) * len(data):
        return
    groups = duplicate_groups([features, data.target.values])
    first = slice(splits.bounds[splits.k])
    tested, folds = groups[splits.tested[first]], splits.fold_of[first]
    places = pd.factorize(tested * splits.k + folds)[0]
    crossing = int(np.count_nonzero(np.bincount(places)[places] < np.bincount(groups)[tested]))
    if crossing < max(6, 2 * _DUPLICATE_SHARE * len(tested)) or _repeats_by_chance(data, features):
        return
    yield Finding(
        "duplicate_rows",
        None,
        f"{crossing:,} held-out rows ({crossing / len(tested):.0%}) have an exact copy in another "
        "fold, so models can score by memory. Oversample inside a pipeline, not before.",
        "Remove the copies with drop_duplicates().",
        {} if data.groups is not None or data.table.matches(DUPLICATES) else {"groups": DUPLICATES},
    )


def _repeats_by_chance(data: Dataset, features: Array) -> bool:
    """A few coarse columns make equal rows naturally: shuffling each still leaves some."""
    generator = np.random.default_rng(0)
    rows = sample_rows(len(data), 50_000)
    shuffled = [generator.permutation(column.sortable) for column in data.sampled_columns(rows)]
    by_chance = len(rows) - duplicate_groups(shuffled).max() - 1
    return bool(by_chance > 0.05 * (len(rows) - len(pd.unique(features[rows]))))


def time_order(problem: Problem) -> Iterator[Finding]:
    data = problem.data
    if problem.splits.times is not None or data.groups is not None or not data.table.named:
        return
    rows = sample_rows(len(data), 50_000)
    measured = [(*_persistence(data, rows, times), name) for name, times in _clocks(data, rows)]
    strength, n_times, name = max(measured, key=lambda each: each[0], default=(0, 0, None))
    if strength > _PERSISTENCE:
        message = (
            f"The target follows its own past over {count(n_times, 'time')} in "
            f"{'the index' if name is None else show(name)} (correlation {strength:.2f}), and "
            "these folds train on the future."
        )
        change = {} if name is None else {"time": name}
        yield Finding("time_order", name, message, "Pass time=X.index.", change)


def _clocks(data: Dataset, rows: Array) -> Iterator[tuple[Any, Array]]:
    index = data.table.index
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        yield index.name, index.asi8[rows]
    for column in data.sampled_columns(rows):
        words = name_words(column.name)
        if column.kind is Kind.DATE and not any(w.startswith(("birth", "dob")) for w in words):
            yield column.name, column.sortable
        elif column.kind is Kind.NUMBER and _TIME_NAME.fullmatch("".join(words)):
            # A month or weekday goes round, and a time may be a duration, so these must ascend.
            whole = data.column(column.name).values
            ascends = (np.diff(whole) >= 0).mean() > 0.99 and words != ["month"]
            if not column.missing.any() and (ascends or words[0] in ("year", "yr", "timestamp")):
                yield column.name, column.values


def _persistence(data: Dataset, rows: Array, times: Array) -> tuple[float, int]:
    """The correlation of each row's target with the mean target at the time before."""
    step = np.unique(times, return_inverse=True)[1]
    n_times, later = int(step.max()) + 1, step > 0
    if n_times < _FEWEST_TIMES or later.sum() < _FEWEST_ROWS:
        return 0.0, n_times
    y = data.target.values[rows]
    y = (y == np.bincount(y).argmax()) * 1.0 if data.target.n_classes else y
    before = (np.bincount(step, y) / np.bincount(step))[step[later] - 1]
    if not (before.std() and y[later].std()):
        return 0.0, n_times
    correlation = float(np.corrcoef(y[later], before)[0, 1])
    return (correlation if correlation > 3 / np.sqrt(later.sum()) else 0.0), n_times
