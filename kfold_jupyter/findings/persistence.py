"""A target that follows its own past, under folds that train on the future."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ..common.types import Array
from ..common.words import count, listing, show
from ..data.columns import Column, Kind, named_like_id
from ..data.dataset import Dataset
from ..folds.splits import Splits
from ..problem.problem import Problem
from . import fixes
from .clocks import Clock, clocks
from .evidence import (
    correlation,
    glimpse,
    named,
    numeric_target,
    once_per_dataset,
    sample_rows,
    whole_column,
)
from .finding import Finding

_FEWEST_TIMES = 8
_PERSISTENCE = 0.3
LONG_SERIES = 20
_MOST_ROWS = 20_000
_PARTNERS = 12
_MOST_KEYS = 8


@dataclass(frozen=True, eq=False)
class Persistence:
    clock: Clock
    overall: float  # Of each row with other groups' rows at the time before.
    within: float = 0.0  # Of each row with the one before it in its own series.
    series: tuple[Any, ...] = ()  # The columns that, with the time, tell the rows apart.
    length: float = 0.0  # The rows in each series.

    @property
    def strength(self) -> float:
        return max(self.overall, self.within)

    @property
    def is_strong(self) -> bool:
        return self.strength > _PERSISTENCE


def time_order(problem: Problem) -> Iterator[Finding]:
    data = problem.data
    for found in persistences(data):
        clock = found.clock
        # A count, such as a visit's number, is no date that the subjects share.
        has_subjects = data.groups is not None or 0 < found.length < LONG_SERIES
        if not clock.is_calendar and (has_subjects or data.times is not None):
            continue
        if not found.is_strong or not _trains_on_future(problem.splits, clock.times):
            continue
        ranks, times = pd.factorize(clock.times, sort=True)
        where = listing(named(data, name) for name in clock.names)
        if found.within > found.overall:
            where += f", within each {listing(map(show, found.series))}"
        message = (
            f"The target follows its own past over {count(len(times), 'time')} in {where} "
            f"(correlation {found.strength:.2f}), and these folds train on the future."
        )
        advice, change = "Test on later times: pass them as time, without groups.", {}
        if (ranks < 0).any():
            advice = "Remove the rows without a time, and pass it as time."
        elif data.times is not None:
            advice = f"If that is when each row became known, pass time={clock.names!r}."
        else:
            change = fixes.timing(problem, clock.names, ranks)
        yield Finding("time_order", clock.names[0], message, advice, change)
        return


def panel_of(data: Dataset) -> Persistence | None:
    """The evidence that the table holds several series, each of which follows its own past."""
    return next((each for each in persistences(data) if each.within > _PERSISTENCE), None)


@once_per_dataset
def persistences(data: Dataset) -> list[Persistence]:
    """For each clock, the strongest first, and of equals that with the fewest parts."""
    found = (_measure(data, clock) for clock in clocks(data))
    return sorted(found, key=lambda each: 0.01 * len(each.clock.names) - each.strength)


def _measure(data: Dataset, clock: Clock) -> Persistence:
    known = np.flatnonzero(~np.isnan(clock.times))
    samples = [known[sample_rows(len(known), _MOST_ROWS)]]
    if len(known) > _MOST_ROWS:
        # A random sample shows a slow drift, and only a stretch of time shows a short memory.
        times = np.sort(clock.times[samples[0]])
        distinct = np.unique(times)
        end = max(times[_MOST_ROWS**2 // len(known)], distinct[: 2 * _FEWEST_TIMES][-1])
        if len(stretch := np.flatnonzero(clock.times <= end)) <= 10 * _MOST_ROWS:
            samples.append(stretch)
    steps = [pd.factorize(clock.times[rows], sort=True)[0] for rows in samples]
    if not len(known) or steps[0].max() + 1 < _FEWEST_TIMES:
        return Persistence(clock, 0.0)
    targets = [numeric_target(data, rows) for rows in samples]
    if clock.hours is not None:  # A daily cycle is there to be learnt, and is no leak.
        targets = [_centred(y, clock.hours[r]) for y, r in zip(targets, samples, strict=True)]
    overall = max(map(lambda *each: _overall(data, *each), samples, steps, targets))
    rows, step, y = samples[-1], steps[-1], targets[-1]
    found = Persistence(clock, overall)
    for names, series, is_key in _series(data, clock, rows, step):
        order = np.lexsort((step, series))
        later, earlier = order[1:], order[:-1]
        paired = (series[later] == series[earlier]) & (step[later] != step[earlier])
        if data.groups is not None:
            paired &= data.groups[rows[later]] != data.groups[rows[earlier]]
        centred = _centred(y, series)
        within = correlation(centred[later[paired]], centred[earlier[paired]])
        if is_key or within > max(found.within, overall + 0.1, 1.5 * _PERSISTENCE):
            found = Persistence(clock, overall, within, names, len(known) / (series.max() + 1))
        if is_key:
            break
    return found


def _overall(data: Dataset, rows: Array, step: Array, y: Array) -> float:
    """The correlation of each row's target with the mean of some rows at the time before."""
    sizes, order = np.bincount(step), np.argsort(step, kind="stable")
    later = np.flatnonzero(step > 0)[:_MOST_ROWS]
    before = step[later, None] - 1
    draws = np.random.default_rng(0).random((len(later), min(_PARTNERS, sizes.max())))
    partners = order[(np.cumsum(sizes) - sizes)[before] + (draws * sizes[before]).astype(int)]
    usable = np.ones(partners.shape, dtype=bool)
    if data.groups is not None:
        usable = data.groups[rows[partners]] != data.groups[rows[later, None]]
    counts = usable.sum(axis=1)
    if np.count_nonzero(counts) < len(later) / 4:
        return 0.0  # Neighbours in time mostly stay on one side.
    means = (y[partners] * usable).sum(axis=1)[counts > 0] / counts[counts > 0]
    return correlation(y[later][counts > 0], means)


def _series(
    data: Dataset, clock: Clock, rows: Array, step: Array
) -> Iterator[tuple[tuple[Any, ...], Array, bool]]:
    """Up to three columns that may name series, each row's code, and whether no time repeats."""
    if step.max() + 1 > 0.9 * len(rows):
        return
    heads = [
        head for head in glimpse(data) if head.name not in clock.relatives and _may_be_key(head)
    ]
    heads.sort(key=lambda head: not (len(head.levels) or named_like_id(head.name)))
    codes = {
        head.name: pd.factorize(whole_column(data, head.name).values[rows], use_na_sentinel=False)[
            0
        ]
        for head in heads[:_MOST_KEYS]
    }
    # With more levels than this, too few rows are left in each to show a memory.
    most = len(rows) / 4
    keys = sorted(
        (name for name in codes if codes[name].max() < most), key=lambda n: codes[n].max()
    )
    for names in [*combinations(keys, 1), *(c for n in (2, 3) for c in combinations(keys[:4], n))]:
        series = codes[names[0]]
        for name in names[1:]:
            series = pd.factorize(series * len(rows) + codes[name])[0]
        cells = len(pd.unique(series * len(rows) + step))
        if series.max() < most and cells > 0.2 * len(rows):
            yield names, series, cells > 0.95 * len(rows)


def _may_be_key(head: Column) -> bool:
    if head.kind is not Kind.NUMBER:
        return head.kind is not Kind.DATE
    return bool((head.values == np.round(head.values)).all())


def _centred(y: Array, levels: Array) -> Array:
    codes = pd.factorize(levels, use_na_sentinel=False)[0]
    return np.asarray(y - (np.bincount(codes, y) / np.bincount(codes))[codes])


def _trains_on_future(splits: Splits, times: Array) -> bool:
    """Whether, on average, a tenth of the training rows are later than most test rows."""
    if splits.complementary and splits.k > 1:
        return True
    shares = []
    for fold in np.unique(np.linspace(0, len(splits) - 1, 5).astype(int)).tolist():
        tested = times[splits.test(fold)]
        middle = np.nanmedian(tested) if not np.isnan(tested).all() else np.inf
        shares.append((times[splits.train(fold)] > middle).mean())
    return bool(np.mean(shares) > 0.1)
