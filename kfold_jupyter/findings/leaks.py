"""Columns that give the target away."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..common.types import Array
from ..common.words import listing, show
from ..data.columns import Column, Kind
from ..data.dataset import Dataset, LeftOut
from ..problem.problem import Problem
from . import fixes
from .evidence import FEWEST_ROWS, agreement, once_per_dataset, sample_rows
from .finding import Finding
from .persistence import persistences

_GIVEAWAY = 0.985
_PURE = 0.99
_TELLING_ID = 0.1


def target_leak(problem: Problem) -> Iterator[Finding]:
    for name, how in giveaways(problem.data):
        if not any(name in plan.columns for plan in problem.plans):
            continue
        message = f"{show(name)} {how}. It may be derived from the target, or recorded afterwards."
        change = fixes.dropping(problem, name) if len(problem.data.features) > 1 else {}
        yield Finding("target_leak", name, message, "Find other features.", change)


@once_per_dataset
def giveaways(data: Dataset) -> list[tuple[Any, str]]:
    """The columns that decide the target by themselves, and how."""
    # A lone feature that gives the target is a lesson, unless it is what the fixes have left.
    is_lone = len(data.features) + (LeftOut.DROPPED in data.left_out.values()) < 2
    if len(data) < FEWEST_ROWS or is_lone or not (data.table.tabular and data.features):
        return []
    rows = sample_rows(len(data), int(np.clip(400_000 / len(data.features), 200, 4000)))
    spare = max(0, data.target.n_classes - 1)
    # A few rows of a class line up in some column by luck.
    is_enough = not spare or np.sort(np.bincount(data.target.values[rows]))[:-1].sum() >= 8 * spare
    # A series that hardly moves is predicted well by anything that moves with it.
    memory = _memory(data)
    least = max(_GIVEAWAY, 1 - max(1 - memory, 1e-5) / 4) if memory > 0.9 else _GIVEAWAY
    clocks = {name for each in persistences(data) if memory > 0.9 for name in each.clock.names}
    outcomes, found, y = _outcomes(data, rows), [], data.target.values[rows]
    by_target = np.argsort(y)
    for column in data.sampled_columns(rows):
        order = np.argsort(column.sortable, kind="stable")
        strength = _agreement_in_order(data, rows, column, order) if is_enough else 0.0
        if strength > least and column.name not in {*clocks, data.namesake}:
            how = "perfectly" if strength > 0.9999 else "almost perfectly"
            found.append(
                (column.name, f"alone predicts the target {how} (agreement {strength:.3f})")
            )
        elif memory <= 0.9 and _bins_target(column, y, by_target):
            found.append((column.name, "is the target cut into bins"))
        elif outcomes and (how := _filled_for_one(column, order, *outcomes)):
            found.append((column.name, how))
    return found


def _memory(data: Dataset) -> float:
    """How alike the target is from one time to the next."""
    found = [each.strength for each in persistences(data)]
    if data.times is not None and data.times.max() + 1 == len(data):
        order = np.argsort(data.times)
        found.append(agreement(data, np.arange(len(data)), order[:-1], order[1:]))
    return 0.0 if data.target.n_classes else max(found, default=0.0)


def _agreement_in_order(data: Dataset, rows: Array, column: Column, order: Array) -> float:
    """Neighbours in the column's order share their target only if the column decides it."""
    order = order if len(column.levels) else order[~column.missing[order]]
    first, second, spare = order[:-1], order[1:], max(0, data.target.n_classes - 1)
    if len(column.levels):
        if len(column.levels) > len(rows) / 20 + spare + 1:
            return 0.0  # Many small levels are subjects, which have their own check.
        same = column.values[first] == column.values[second]
        first, second = first[same], second[same]
    return agreement(data, rows, first, second, spare) if len(first) >= len(rows) / 2 else 0.0


def _bins_target(column: Column, y: Array, by_target: Array) -> bool:
    """Each level has its own stretch of a continuous target, and those stretches touch."""
    levels, steps = np.nan_to_num(column.sortable[by_target]), np.diff(y[by_target])
    changes = levels[1:] != levels[:-1]
    if not 0 < 5 * (n_changes := int(changes.sum())) < np.count_nonzero(steps) - FEWEST_ROWS:
        return False
    is_balanced = np.unique(levels, return_counts=True)[1].max() < len(levels) - FEWEST_ROWS / 2
    touch = np.median(steps[changes]) < 10 * np.median(steps[steps > 0])
    return bool(is_balanced and touch and n_changes + 1 == len(pd.unique(levels)))


def _outcomes(data: Dataset, rows: Array) -> tuple[Array, list[str]] | None:
    """Each row's class and the words for each. A quantity that is often zero has two."""
    y = data.target.values[rows]
    if data.target.classes is not None:
        return y, [f"is {show(label)}" for label in data.target.classes]
    return ((y != 0) * 1, ["is 0", "is not 0"]) if (y == 0).mean() > 0.2 else None


def _filled_for_one(column: Column, order: Array, codes: Array, words: list[str]) -> str:
    """Such as a reason for leaving, which only those who left have."""
    missing = column.missing
    # Each set of rows, what they have in common, and the least share of a class that they hold.
    sets = [(~missing, "filled in", 0.3), (missing, "missing", 0.9)] if missing.any() else []
    if len(words) == 2 and column.kind is not Kind.DATE:
        for usual in {column.values[order[place]] for place in (0, len(order) // 2, -1)}:
            if (same := column.values == usual).mean() > 0.05:
                value = show(column.levels[usual]) if len(column.levels) else f"{usual:g}"
                sets.append((~same & ~missing, f"other than {value}", 0.9))
    totals = np.bincount(codes, minlength=len(words))
    for rows, state, least in sets:
        counts = np.bincount(codes[rows], minlength=len(words))
        code, size = counts.argmax(), counts.sum()
        # Purity means little if that class is nearly all there is.
        strays, expected = size - counts[code], size * (1 - totals[code] / len(codes))
        is_pure = strays <= min((1 - _PURE) * size, expected / 20) and expected >= 12
        if is_pure and counts[code] >= least * totals[code]:
            return (
                f"is {state} {'almost ' if strays else ''}only where the target {words[code]}, in "
                f"{counts[code] / totals[code]:.0%} of those rows"
            )
    return ""


def telling_id(problem: Problem) -> Iterator[Finding]:
    """A row ID that some model gets, in a table that is sorted by the target or nearly so."""
    data = problem.data
    for name in data.row_ids if len(data) >= FEWEST_ROWS else ():
        if not (users := [plan.name for plan in problem.plans if name in plan.columns]):
            continue
        rows, ids = sample_rows(len(data)), data.column(name).sortable
        order = np.argsort(ids[rows], kind="stable")
        first, second = order[:-1], order[1:]
        if data.groups is not None:  # Rows of one group agree anyway, and stay on one side.
            apart = data.groups[rows[first]] != data.groups[rows[second]]
            first, second = first[apart], second[apart]
        strength = agreement(data, rows, first, second)
        pairs = np.full(len(data), -1)
        pairs[rows[order]] = np.arange(len(rows)) // 2
        crossing, tested = problem.splits.count_crossing(pairs)
        crosses = crossing > 0.2 * tested * len(rows) / len(data)
        if crosses and strength > max(_TELLING_ID, 4 / np.sqrt(max(1, len(first)))):
            yield Finding(
                "target_leak",
                name,
                f"The row ID {show(name)} predicts the target (agreement {strength:.2f} between "
                f"neighbours) and reaches {listing(users, 3)}. New rows will not have that order.",
                change=fixes.dropping(problem, name),
            )
