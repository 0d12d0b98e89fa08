"""A column that names the person, place or thing that several rows describe."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..common.types import Array
from ..data.columns import Column, Kind, name_words, named_like_id
from ..data.dataset import Dataset
from ..data.groups import duplicate_groups
from ..problem.problem import Problem
from . import fixes
from .evidence import agreement, glimpse, named, once_per_dataset, sample_rows, whole_column
from .finding import Finding
from .leaks import giveaways
from .persistence import LONG_SERIES, panel_of, persistences

_SUBJECTS = {
    *("subject", "subj", "patient", "participant", "person", "individual", "user", "customer"),
    *("client", "respondent", "student", "employee", "animal", "speaker", "author", "household"),
    *("account", "device", "player", "donor", "firm", "company"),
    *("family", "mother", "school", "hospital", "clinic", "site", "village", "litter", "cluster"),
    *("lot", "batch", "plot"),
}
_NOT_CODES = r"(a|ac|val|ip|br|lu|qu|m|ol|gr|ro)id$"  # Such as paid, acid, valid or humid.
_MEASURES = {"year", "yr", "month", "week", "day", "days", "hour", "age", "time", "date", "count"}
_FEWEST_LEVELS, _SOME_LEVELS, _MANY_LEVELS = 3, 8, 15
_MOST_ROWS = 30_000
_MOST_SUSPECTS, _MOST_TRAITS = 30, 40


@dataclass(frozen=True)
class _Signs:
    name: Any
    named: bool  # Like a patient or a customer.
    coded: bool  # Like an ID, which ordinary categories can be too.
    is_number: bool
    levels: int
    rows_each: float
    in_runs: bool
    in_turns: bool  # The levels come round in a fixed order, as in waves of a survey.
    even: bool  # Most levels have the same number of rows, as in a planned study.
    agreement: float
    is_series: bool  # With the time, it tells the rows apart.
    traits: int = 0  # Other columns that are constant within each level, as a patient's age is.

    @property
    def is_measure(self) -> bool:
        return bool(_MEASURES & set(name_words(self.name))) and not (self.named or self.coded)

    @property
    def telling(self) -> bool:
        small = self.rows_each <= 2 * self.levels
        many = small and self.levels >= _MANY_LEVELS
        planned = self.even and (self.in_runs or self.in_turns)
        if self.is_measure:
            return many and planned and self.agreement > 0.15
        if self.named:
            is_laid_out = (self.in_runs or planned) and self.levels >= _SOME_LEVELS
            return self.agreement > 0.1 or is_laid_out or (many and self.traits > 0)
        if self.coded and many:
            is_bare = name_words(self.name) == ["id"]
            return is_bare or self.agreement > 0 or self.in_runs or planned or self.traits > 0
        if self.is_series and planned and self.levels >= _SOME_LEVELS:
            return True
        if self.in_runs and self.levels >= 3 * _MANY_LEVELS and self.rows_each >= 2:
            return True
        if self.in_runs and many:
            return self.agreement > 0.05 or self.even or self.traits > 1
        if planned and small and self.levels >= _SOME_LEVELS:
            return self.agreement > 0.15 or (many and self.rows_each <= self.levels / 5)
        if self.in_runs and self.is_number and self.levels >= _SOME_LEVELS:
            return self.agreement > 0.15
        least = 0.1 if self.traits > 1 else 0.6 if self.is_number else 0.4
        return many and 2 <= self.rows_each <= self.levels and self.agreement > least


def repeated_groups(problem: Problem) -> Iterator[Finding]:
    data = problem.data
    for signs in _subjects(data):
        column = whole_column(data, signs.name)
        codes = np.where(column.missing, -1, pd.factorize(column.values)[0])
        crossing, tested = problem.splits.count_crossing(codes)
        if crossing > 0.1 * tested and not _is_forecast(problem, signs, codes):
            change = {} if column.missing.any() else fixes.grouping(problem, signs.name, codes)
            yield _finding(problem, signs, change, bool(column.missing.any()))
            return


def _finding(problem: Problem, signs: _Signs, change: dict[str, Any], incomplete: bool) -> Finding:
    rows_each = round(signs.rows_each, None if signs.rows_each >= 2 else 1)
    evidence = [f"{signs.levels:,} values with about {rows_each} rows each"]
    if signs.in_runs:
        evidence.append("in runs")
    if signs.agreement > 0.1:
        evidence.append(f"target agreement {signs.agreement:.2f} within one")
    subject = named(problem.data, signs.name)
    return Finding(
        "repeated_groups",
        signs.name,
        f"{subject[0].upper()}{subject[1:]} looks like a repeated subject ({', '.join(evidence)}). "
        "Its rows are on both sides of a split, so scores may not hold for new ones.",
        "Fill or remove the rows where it is missing, and pass it as groups."
        if incomplete
        else "No folds keep it apart as well. To test on new ones, pass it alone as groups.",
        change,
    )


def _is_forecast(problem: Problem, signs: _Signs, codes: Array) -> bool:
    """In a panel the same series are meant to recur, and it is time that must be respected."""
    data = problem.data
    if (panel := panel_of(data)) is None or signs.named:
        return False
    if panel.length < LONG_SERIES and problem.splits.times is None:
        return False
    rows = sample_rows(len(data), _MOST_ROWS)
    keys = [whole_column(data, name).sortable[rows] for name in panel.series]
    return bool(duplicate_groups([*keys, codes[rows]]).max() == duplicate_groups(keys).max())


@once_per_dataset
def _subjects(data: Dataset) -> list[_Signs]:
    """The likeliest first."""
    # These have checks of their own, with other fixes.
    taken = {name for each in persistences(data) if each.is_strong for name in each.clock.relatives}
    taken |= {name for name, _ in giveaways(data)}
    heads = [head for head in glimpse(data) if head.name not in taken and _may_be_subject(head)]
    heads.sort(key=lambda head: not (_is_named(head.name) or _is_coded(head.name)))
    measured = (_measure(data, whole_column(data, head.name)) for head in heads[:_MOST_SUSPECTS])
    found = [signs for signs in measured if signs and signs.telling]
    return sorted(found, key=lambda s: (s.named, s.coded, s.in_runs, s.agreement), reverse=True)


def _is_named(name: Any) -> bool:
    words = name_words(name)
    suffixes = {"id", "name", "code", "no", "nr", "num", "number"}
    return bool(words) and words[0].removesuffix("id") in _SUBJECTS and set(words[1:]) <= suffixes


def _is_coded(name: Any) -> bool:
    ending = re.search(r"\w\w(id|num|nr|code)$|[_. ]no$", str(name).lower())
    return named_like_id(name) or (bool(ending) and not re.search(_NOT_CODES, str(name).lower()))


def _may_be_subject(head: Column) -> bool:
    """A quick look at some rows, which rules out most columns of a large table."""
    is_called = _is_named(head.name) or _is_coded(head.name)
    if head.kind is Kind.DATE:
        return False
    values = head.values[~head.missing]
    if len(values) < 2 or (head.kind is Kind.NUMBER and (values != np.round(values)).any()):
        return False
    if is_called:
        return True
    sizes = np.unique(values, return_counts=True)[1]
    if len(values) > 1000 and (values[1:] == values[:-1]).mean() > 0.9:
        return True
    return len(sizes) >= _SOME_LEVELS and not (head.kind is Kind.NUMBER and _is_quantity(sizes))


def _is_quantity(sizes: Array) -> bool:
    """Counts and measurements crowd around their usual values, and codes do not."""
    thirds = np.array([part.mean() for part in np.array_split(sizes, min(3, len(sizes)))])
    return bool(thirds.max() > 2.5 * thirds.min())


def _measure(data: Dataset, column: Column) -> _Signs | None:
    """The signs that a column names subjects, or None if its values hardly repeat."""
    rows = np.flatnonzero(~column.missing)
    is_named, coded = _is_named(column.name), _is_coded(column.name)
    if len(rows) < max(2, len(data) / (10 if is_named else 2)):
        return None
    values = column.values[rows]
    turn = len(pd.unique(values[:_MOST_ROWS]))
    in_turns = 2 * turn <= len(values) and bool((values[turn:] == values[:-turn]).mean() > 0.9)
    run_share = float((values[1:] == values[:-1]).mean())
    thinning = -(-len(rows) // _MOST_ROWS) if len(rows) > 5 * _MOST_ROWS else 1
    if thinning > 1:  # Whole levels are sampled, so that each keeps its rows.
        rows = rows[(values.astype(np.int64) * 2654435761 >> 7) % thinning == 0][: 5 * _MOST_ROWS]
    if len(rows) < 2:
        return None
    rows = rows[sample_rows(len(rows), len(rows))]
    order = np.argsort(column.values[rows], kind="stable")
    values = column.values[rows][order]
    same = values[1:] == values[:-1]
    levels, repeats = len(rows) - int(same.sum()), float(same.mean())
    if levels * thinning < _FEWEST_LEVELS or repeats < (0.05 if is_named or coded else 0.25):
        return None
    pairs = order[:-1][same], order[1:][same]
    within = agreement(data, rows, *pairs)
    sizes = np.diff(np.flatnonzero(np.concatenate([[True], ~same, [True]])))
    in_runs = run_share > 0.8 * repeats
    if column.kind is Kind.NUMBER and not (is_named or coded):
        if _is_quantity(sizes):
            return None
        # A measurement also agrees with the values next to it. A code does not.
        lag = round(len(rows) / levels)
        apart = values[lag:] != values[:-lag]
        nearby = max(0.0, agreement(data, rows, order[:-lag][apart], order[lag:][apart]))
        within = (within - nearby) / (1 - nearby) if nearby < 0.6 else 0.0
    within = within if within > (1.5 if is_named else 3) / np.sqrt(same.sum()) else 0.0
    is_counter = column.name in data.table.index_levels and not (
        is_named or in_runs or len(column.levels)
    )
    if is_counter and within <= 0.1:
        return None  # Tables that were stacked each number their rows from 0.
    even = bool(np.bincount(sizes)[2:].max() > 0.7 * levels)
    shape = (levels * thinning, len(rows) / levels, in_runs, in_turns, even)
    is_series = any(each.series == (column.name,) for each in persistences(data))
    signs = _Signs(
        column.name, is_named, coded, column.kind is Kind.NUMBER, *shape, within, is_series
    )
    if not signs.telling and replace(signs, traits=2).telling:  # They are slow to count.
        return replace(signs, traits=_count_traits(data, column, rows[order], same))
    return signs


def _count_traits(data: Dataset, subject: Column, rows: Array, same: Array) -> int:
    """`rows` are sorted by subject. A trait changes only between subjects, and then at random."""
    inside, between = np.flatnonzero(same), np.flatnonzero(~same)
    places = [each[sample_rows(len(each), 300)] for each in (inside, between)]
    picked = np.concatenate([rows[each + step] for each in places for step in (0, 1)])
    bounds, traits = np.cumsum([len(places[0])] * 2 + [len(places[1])]), 0
    for column in data.sampled_columns(picked)[:_MOST_TRAITS]:
        values = np.nan_to_num(column.sortable)
        first, second, before, after = np.split(values, bounds)
        # A function of a measurement, such as its square, only ever rises.
        goes_both_ways = min((after > before).mean(), (after < before).mean()) > 0.1
        traits += column.name != subject.name and goes_both_ways and (first == second).mean() > 0.98
    return int(traits)
