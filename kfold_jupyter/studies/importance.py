"""Permutation importance on held-out rows, by original column."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..common.checks import require_count
from ..common.digits import digits_for
from ..common.errors import InputError
from ..common.types import Array, Estimator, Rows
from ..common.words import show
from ..data.target import Target
from ..engine.run import Run
from ..metrics.base import Metric, Response, Sample
from ..models.function_model import predict_any
from ..scoring.estimate import mean_of
from ..scoring.intervals import jackknife, uncertainty
from .study import StudyContext, StudyResult

_STACK_CELLS = 2**21


@dataclass(frozen=True)
class _Shuffler:
    """Scores a fitted model on its test rows as they are, then with each column shuffled."""

    columns: list[int]
    repeats: int
    metric: Metric
    target: Target
    weights: Array | None
    seed: int

    @property
    def library_only(self) -> bool:
        return self.metric.tally is not None

    def __call__(self, model: Estimator, X: Rows, y: Any, rows: Array) -> Array:
        generator = np.random.default_rng([self.seed, int(rows[0])])
        shuffled = [-1, *np.repeat(self.columns, self.repeats)]
        # Many copies go through the model in one call, which costs far less than one call each.
        per_call = max(1, _STACK_CELLS // X.size)
        found, scored = [], self.metric.needs is not Response.PREDICTIONS
        for start in range(0, len(shuffled), per_call):
            chunk = np.array(shuffled[start : start + per_call])
            stack = _stacked(X, chunk, generator)
            prediction = predict_any(model, stack, self.target.classes, False, scored)
            tiled = np.tile(rows, len(chunk))
            weights = None if self.weights is None else self.weights[tiled]
            sample = Sample(self.target, self.target.values[tiled], prediction, weights)
            found.append(self._measure(sample, len(chunk)))
        return np.concatenate(found)

    def _measure(self, sample: Sample, copies: int) -> Array:
        entries = np.arange(len(sample.truth)).reshape(copies, -1)
        if self.metric.tally:
            return self.metric.tally(sample, np.repeat(np.arange(copies), entries.shape[1]), copies)
        return np.array([self.metric.score(sample.take(each)) for each in entries])


def _stacked(X: Rows, shuffled: Array, generator: np.random.Generator) -> Rows:
    """Copies of X, one below the other, each with one column shuffled (-1 for none)."""
    plain = np.tile(np.arange(len(X)), (len(shuffled), 1))
    mixed = generator.permuted(plain, axis=1)
    stack = X.take(plain.ravel(), axis=0)
    if isinstance(X, pd.DataFrame):
        stack = stack.reset_index(drop=True)
    for column in set(shuffled.tolist()) - {-1}:
        picks = np.where((shuffled == column)[:, None], mixed, plain).ravel()
        if isinstance(X, pd.DataFrame):
            stack.isetitem(column, X.iloc[picks, column].reset_index(drop=True))
        else:
            stack[:, column] = X[picks, column]
    return stack


def importance(context: StudyContext, repeats: int) -> StudyResult:
    """Fit each fold once, and score it there with each column shuffled in turn."""
    require_count("repeats", repeats, 1)
    data, metric, plan = context.problem.data, context.metric, context.problem.plans[0]
    if not data.table.tabular or plan.is_pairwise:
        raise InputError(
            "importance shuffles the columns of a table, and X is sparse, a kernel or not 2-D. "
            "Pass a frame."
        )
    splits = context.few_folds("importance")
    columns = list(range(len(plan.columns)))
    seed = context.problem.options.seed
    shuffler = _Shuffler(columns, repeats, metric, data.target, data.weights, seed)
    run = Run(replace(context.problem, splits=splits), {"shuffled": shuffler})
    context.drive(run)
    found = np.array([each["shuffled"] for each in run.held_out()[context.model].measured.values()])

    def drops(scores: Array) -> Array:
        scores = metric.merit(scores)
        shuffled = scores[..., 1:].reshape(*scores.shape[:-1], len(columns), repeats).mean(axis=-1)
        return np.asarray(scores[..., :1] - shuffled)

    if metric.tally:
        total, k = found.sum(axis=0), len(found)
        pooled = drops(metric.from_tallies(total, data.target))
        values = jackknife(pooled, drops(metric.from_tallies(total - found, data.target)), k)
    else:
        values = drops(found)
        pooled = np.array([mean_of(column) for column in values.T])
    reach = np.array([uncertainty(column, splits).half_width for column in values.T])
    table = pd.DataFrame(
        {
            "column": plan.columns,
            "importance": pooled,
            "low": pooled - reach,
            "high": pooled + reach,
        }
    ).sort_values("importance", ascending=False, ignore_index=True, kind="stable")
    top = table.iloc[0]
    sentence = f"No single column clearly matters to {context.model}."
    if top["low"] > 0:
        sentence = (
            f"{context.model} leans most on {show(table['column'][0])}: shuffling it worsens "
            f"{metric.label} by {digits_for([top['importance']])(top['importance'])}."
        )
    return StudyResult("importance", sentence, table, metric)
