"""A column that names the person, place or thing that several rows describe."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..common.types import Array
from ..common.words import show
from ..data.columns import Column, Kind, name_words, named_like_id
from ..data.dataset import Dataset
from ..problem.problem import Problem
from .evidence import agreement, sample_rows
from .finding import Finding

_SUBJECTS = {
    *("subject", "subj", "patient", "participant", "person", "individual", "user", "customer"),
    *("client", "respondent", "student", "employee", "animal", "speaker", "author", "household"),
    *("account", "device", "player", "donor", "firm", "company"),
}
_MEASURES = {"year", "yr", "month", "week", "day", "days", "hour", "age", "time", "date", "count"}
_FEWEST_LEVELS, _MANY_LEVELS = 5, 15
_HEAD = 3000
_MOST_ROWS = 150_000


@dataclass(frozen=True)
class _Signs:
    name: Any
    named: bool  # Like a patient or a customer.
    coded: bool  # Like an ID, which ordinary categories can be too.
    levels: int
    rows_each: float
    in_runs: bool
    even: bool  # Most levels have the same number of rows, as in a planned study.
    agreement: float

    @property
    def telling(self) -> bool:
        many = self.levels >= _MANY_LEVELS and self.rows_each <= 2 * self.levels
        if self.named or (self.coded and many):
            return self.agreement > 0.1 or (many and self.in_runs)
        if self.in_runs:
            return many and (self.agreement > 0.15 or self.even)
        return many and 2.5 <= self.rows_each <= self.levels and self.agreement > 0.6


def repeated_groups(problem: Problem) -> Iterator[Finding]:
    data = problem.data
    if data.groups is not None or data.times is not None or not data.table.named:
        return
    head = np.arange(min(len(data), _HEAD))
    suspects = [data.column(c.name) for c in data.sampled_columns(head) if _may_be_subject(c)]
    found = [signs for column in suspects if (signs := _measure(data, column)) and signs.telling]
    found = [signs for signs in found if _is_split(problem, data.column(signs.name))]
    if found:
        top = max(
            found, key=lambda signs: (signs.named, signs.coded, signs.in_runs, signs.agreement)
        )
        evidence = [f"{top.levels:,} values with about {top.rows_each:.0f} rows each"]
        if top.in_runs:
            evidence.append("in runs")
        if top.agreement > 0.1:
            evidence.append(f"target agreement {top.agreement:.2f} within one")
        yield Finding(
            "repeated_groups",
            top.name,
            f"{show(top.name)} looks like a repeated subject ({', '.join(evidence)}). Its rows "
            "are on both sides of a split, so scores may not hold for new ones.",
            change={"groups": top.name},
        )


def _is_named(name: Any) -> bool:
    words = name_words(name)
    suffixes = {"id", "name", "code", "no", "nr", "num", "number"}
    return bool(words) and words[0].removesuffix("id") in _SUBJECTS and set(words[1:]) <= suffixes


def _may_be_subject(head: Column) -> bool:
    """A quick look at the first rows, which rules out most columns of a large table."""
    if head.kind is Kind.DATE or set(name_words(head.name)) & _MEASURES:
        return False
    values = head.values[~head.missing]
    if len(values) < 2 or (head.kind is Kind.NUMBER and (values != np.round(values)).any()):
        return False
    if _is_named(head.name) or named_like_id(head.name):
        return True
    return len(pd.unique(values)) >= _MANY_LEVELS or (values[1:] == values[:-1]).mean() > 0.9


def _measure(data: Dataset, column: Column) -> _Signs | None:
    """The signs that a column names subjects, or None if its values hardly repeat."""
    rows = np.flatnonzero(~column.missing)
    if len(rows) < max(2, len(data) / 2):
        return None
    values = column.values[rows]
    run_share = float((values[1:] == values[:-1]).mean())
    thinning = -(-len(rows) // (_MOST_ROWS // 5)) if len(rows) > _MOST_ROWS else 1
    if thinning > 1:  # Whole levels are sampled, so that each keeps its rows.
        rows = rows[(values.astype(np.int64) * 2654435761 >> 7) % thinning == 0][:_MOST_ROWS]
    if len(rows) < 2:
        return None
    rows = rows[sample_rows(len(rows), len(rows))]
    order = np.argsort(column.values[rows], kind="stable")
    values = column.values[rows][order]
    same = values[1:] == values[:-1]
    levels, repeats = len(rows) - int(same.sum()), float(same.mean())
    if levels * thinning < _FEWEST_LEVELS or repeats < 0.33:
        return None
    within = agreement(data, rows, order[:-1][same], order[1:][same])
    named, coded = _is_named(column.name), named_like_id(column.name)
    if column.kind is Kind.NUMBER and not (named or coded):
        # A measurement also agrees with the values next to it. A code does not.
        lag = round(len(rows) / levels)
        apart = values[lag:] != values[:-lag]
        nearby = max(0.0, agreement(data, rows, order[:-lag][apart], order[lag:][apart]))
        within = (within - nearby) / (1 - nearby) if nearby < 0.6 else 0.0
    within = within if within > 3 / np.sqrt(same.sum()) else 0.0
    sizes = np.diff(np.flatnonzero(np.concatenate([[True], ~same, [True]])))
    even = bool(np.bincount(sizes).max() > 0.7 * levels)
    shape = (levels * thinning, len(rows) / levels, run_share > 0.9 * repeats, even)
    return _Signs(column.name, named, coded, *shape, within)


def _is_split(problem: Problem, column: Column) -> bool:
    """A cv of the user's own may already keep each subject on one side."""
    if problem.options.cv is None:
        return True
    values: Array = column.values
    splits = problem.splits
    folds = range(min(len(splits), 20))
    return any(np.isin(values[splits.test(f)], values[splits.train(f)]).any() for f in folds)
