"""Held-out rows with an exact copy among the training rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..common.types import Array
from ..data.columns import Column, Kind
from ..data.dataset import Dataset, same_rows
from ..data.groups import DUPLICATES, duplicate_groups
from ..problem.problem import Problem
from . import fixes
from .evidence import FEWEST_ROWS, once_per_dataset, sample_rows
from .finding import Finding

_SHARE = 0.04
_MOST_COPIES = 30


def duplicate_rows(problem: Problem) -> Iterator[Finding]:
    data = problem.data
    if (found := _copies(data)) is None:
        return
    features, copies = found
    crossing, tested = problem.splits.count_crossing(copies)
    if crossing < max(6, _SHARE * tested):
        return
    yield Finding(
        "duplicate_rows",
        None,
        f"{crossing:,} held-out rows ({crossing / tested:.0%}) have an exact copy among the "
        "training rows, so models can score by memory. Oversample inside a pipeline, not before.",
        "Remove the copies with drop_duplicates().",
        {} if data.table.matches(DUPLICATES) else fixes.grouping(problem, DUPLICATES, features),
    )


@once_per_dataset
def _copies(data: Dataset) -> tuple[Array, Array] | None:
    """Codes for equal features, and for an equal target too, unless chance explains them."""
    if not (data.table.tabular and data.features):
        return None
    features = same_rows(data)
    if features.max() + 1 > (1 - _SHARE / 4) * len(data) or _repeats_by_chance(data, features):
        return None
    # Rows that merely look alike mostly differ in their target.
    shuffled = sample_rows(len(data), len(data))
    order = shuffled[np.argsort(features[shuffled], kind="stable")]
    same = features[order[1:]] == features[order[:-1]]
    copies = duplicate_groups([features, data.target.values])
    if (copies[order[1:]] == copies[order[:-1]])[same].mean() < 0.75:
        return None
    return features, copies


def _repeats_by_chance(data: Dataset, features: Array) -> bool:
    """A few coarse columns make equal rows naturally: shuffling each still leaves some."""
    generator = np.random.default_rng(0)
    rows = sample_rows(len(data), 50_000)
    columns = data.sampled_columns(rows)
    if len(columns) <= 2 and any(map(_is_continuous, columns)):
        return False  # With so little to shuffle against, true copies would stay copies.
    shuffled = [generator.permutation(column.sortable) for column in columns]
    by_chance = len(rows) - duplicate_groups(shuffled).max() - 1
    return bool(by_chance > 0.05 * (len(rows) - len(pd.unique(features[rows]))))


def _is_continuous(column: Column) -> bool:
    """Whether it is recorded so finely that hardly any two rows would be equal."""
    if column.kind is not Kind.NUMBER:
        return column.kind is Kind.TEXT and int(np.bincount(column.values).max()) <= _MOST_COPIES
    values, counts = np.unique(column.values, return_counts=True)
    if len(values) < FEWEST_ROWS or counts.max() > _MOST_COPIES:
        return False
    gaps = np.diff(values[np.isfinite(values)])
    return bool(gaps.min() < np.median(gaps) / 30)
