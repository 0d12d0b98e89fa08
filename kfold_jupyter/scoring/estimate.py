"""One model's score on one metric: by fold, pooled, and with its interval."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..common.types import Array
from ..data.dataset import Dataset
from ..engine.held_out import HeldOut
from ..folds.splits import Splits
from ..metrics.base import Metric, Response, Sample, Tally
from .intervals import interval, jackknife, uncertainty

# Without tallies, leaving out each fold in turn is quadratic.
_MOST_JACKKNIFE_FOLDS = 200


@dataclass(frozen=True)
class Estimate:
    folds: Array  # A score per fold; NaN where it is undefined or did not run.
    repeats: Array  # A score per repeat.
    values: Array  # The per-fold values whose spread gives the interval.
    score: float = np.nan
    low: float = np.nan
    high: float = np.nan
    trials: float = np.nan
    reason: str = ""  # Why there is no score.

    @cached_property
    def defined(self) -> Array:
        return np.asarray(self.folds[np.isfinite(self.folds)])

    @property
    def mean(self) -> float:
        return mean_of(self.folds)

    @property
    def std(self) -> float:
        return float(self.defined.std(ddof=1)) if len(self.defined) > 1 else np.nan


def mean_of(values: Array) -> float:
    values = values[np.isfinite(values)]
    return float(values.mean()) if len(values) else np.nan


class Estimation:
    """Scores one model's held-out predictions, sharing tallies between metrics."""

    def __init__(self, data: Dataset, splits: Splits, held: HeldOut) -> None:
        self._data, self._splits, self._held = data, splits, held
        self._tallies: dict[Tally, Array] = {}
        self._complaint = ""
        weights = None if data.weights is None else data.weights[splits.tested]
        self.everything = Sample(
            data.target, data.target.values[splits.tested], held.prediction, weights
        )
        self.entries: Array | slice = slice(None)
        if not held.complete:
            self.entries = np.flatnonzero(held.done[splits.fold_of])
        self.sample = self.everything.take(self.entries)

    def estimate(self, metric: Metric) -> Estimate:
        splits, held = self._splits, self._held
        self._complaint = ""
        if not held.done.any():
            return self._nothing("failed" if held.failures else "not run")
        if obstacle := metric.obstacle(self.sample):
            return self._nothing(obstacle)
        averaged = metric.averages_over(splits)
        folds = self._fold_scores(metric)
        by_repeat = folds.reshape(splits.repeats, splits.k)
        if averaged and (np.isfinite(folds).any() or metric.needs is Response.MODEL):
            repeats, values = np.array([mean_of(row) for row in by_repeat]), folds
            score = mean_of(folds)
        else:
            repeats, values = self._pool(metric)
            score = mean_of(repeats)
        if not np.isfinite(score):
            return Estimate(folds, repeats, values, reason=self._complaint or "undefined")
        if not held.complete:
            return Estimate(folds, repeats, values, score)
        trials = self._trials(metric, folds)
        half_width = uncertainty(values, splits).half_width
        low, high = interval(metric.shape, score, half_width, trials)
        return Estimate(folds, repeats, values, score, low, high, trials)

    def _nothing(self, reason: str) -> Estimate:
        blank = np.full(len(self._splits), np.nan)
        return Estimate(blank, np.full(self._splits.repeats, np.nan), blank, reason=reason)

    def _fold_tallies(self, tally: Tally) -> Array:
        if tally not in self._tallies:
            splits = self._splits
            self._tallies[tally] = tally(self.sample, splits.fold_of[self.entries], len(splits))
        return self._tallies[tally]

    def _fold_scores(self, metric: Metric) -> Array:
        splits, held = self._splits, self._held
        if metric.tally:
            return metric.from_tallies(self._fold_tallies(metric.tally), self._data.target)
        scores = np.full(len(splits), np.nan)
        if metric.needs is Response.MODEL:
            for fold, measured in held.measured.items():
                found = measured.get(metric.measure, np.nan)
                key = metric.part[1] if metric.part else None
                scores[fold] = found.get(key, np.nan) if isinstance(found, dict) else found
        elif not (metric.averaged and splits.leaves_one_out):
            for fold in np.flatnonzero(held.done).tolist():
                scores[fold] = self._direct(metric, splits.span(fold))
        return scores

    def _pool(self, metric: Metric) -> tuple[Array, Array]:
        """Each repeat's pooled score, and the jackknife value of each fold."""
        splits, k = self._splits, self._splits.k
        if metric.tally:
            tallies = self._fold_tallies(metric.tally).reshape(splits.repeats, k, -1)
            totals = tallies.sum(axis=1, keepdims=True)
            pooled = metric.from_tallies(totals, self._data.target)
            without = metric.from_tallies(totals - tallies, self._data.target)
        else:
            pooled, without = np.full((splits.repeats, 1), np.nan), np.full(len(splits), np.nan)
            leaves_out = (
                1 < k <= _MOST_JACKKNIFE_FOLDS and self._held.complete and not metric.averaged
            )
            for repeat in range(splits.repeats):
                rows = np.arange(splits.bounds[repeat * k], splits.bounds[(repeat + 1) * k])
                rows = rows[self._held.done[splits.fold_of[rows]]]
                pooled[repeat] = self._direct(metric, rows) if len(rows) else np.nan
                for fold in range(repeat * k, (repeat + 1) * k) if leaves_out else ():
                    without[fold] = self._direct(metric, rows[splits.fold_of[rows] != fold])
            without = without.reshape(splits.repeats, k)
        return pooled.ravel(), jackknife(pooled, without, k).ravel()

    def _direct(self, metric: Metric, rows: Array | slice) -> float:
        try:
            return metric.score(self.everything.take(rows))
        except Exception as error:  # A metric may be the user's code.
            self._complaint = f"undefined: {error}"
            return np.nan

    def _trials(self, metric: Metric, folds: Array) -> float:
        if not metric.trials:
            return np.nan
        splits, data = self._splits, self._data
        distinct: Array | slice = slice(splits.bounds[splits.k])
        if not splits.partition:
            distinct = np.unique(splits.tested, return_index=True)[1]
        trials = metric.trials(self.everything.take(distinct))
        # Perfect folds show no spread, and rows of one group are not separate evidence.
        perfect = data.n_groups and (folds[np.isfinite(folds)] >= 1 - 1e-12).all()
        return min(trials, data.n_groups) if perfect else trials
