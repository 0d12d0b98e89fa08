"""Linear models, bare or behind a StandardScaler: every fold from one pass over the data."""

from collections.abc import Hashable, Iterator
from time import perf_counter

import numpy as np

from ...common.types import Array
from ...data.table import take_rows
from ...models.prediction import Prediction
from ..outcome import Outcome
from ..tasks import Job, Route
from ..transforming import is_plain_scaler
from . import linear
from .leave_one_out import leave_one_out
from .moments import NOTHING, Moments, moments_of

_MOST_STORED_CELLS = 2**25


def is_linear_route(job: Job, number: int) -> bool:
    route, splits = job.routes[number], job.splits
    if not (route.shortcut and linear.key(route.final.estimator) and splits.complementary):
        return False
    if len(route.stages) > 1 or not all(is_plain_scaler(s.estimator) for s in route.stages):
        return False
    X = job.sources[route.source]
    if not linear.suits(X, int(splits.n_train.min())):
        return False
    return splits.leaves_one_out or splits.k * X.shape[1] ** 2 <= _MOST_STORED_CELLS


def solve_all_folds(job: Job) -> Iterator[Outcome]:
    groups: dict[Hashable, list[int]] = {}
    for number, route in job.routes.items():
        if is_linear_route(job, number):
            groups.setdefault((route.source, route.target), []).append(number)
    splits = job.splits
    solve, name = _each_fold, "all folds from one pass"
    if splits.leaves_one_out:
        solve, name = _each_row, "leave-one-out in closed form"
    for numbers in groups.values():
        routes, started = [job.routes[number] for number in numbers], perf_counter()
        with np.errstate(all="ignore"):
            found = solve(job, routes, job.sources[routes[0].source], job.targets[routes[0].target])
        seconds = (perf_counter() - started) / len(numbers) / len(splits)
        for number, values in zip(numbers, found, strict=True):
            solved = np.isfinite(values)
            if len(folds := np.flatnonzero(solved[splits.bounds[:-1]])):
                yield Outcome(number, folds, Prediction(values[solved]), seconds, shortcut=name)


def _each_row(job: Job, routes: list[Route], X: Array, y: Array) -> list[Array]:
    moments = moments_of(X, y, job.weights)
    plain = moments if job.weights is None else moments_of(X, y, None)
    return [
        leave_one_out(r.final.estimator, X, y, job.weights, moments, plain if r.stages else None)[
            job.splits.tested
        ]
        for r in routes
    ]


def _each_fold(job: Job, routes: list[Route], X: Array, y: Array) -> list[Array]:
    splits, models = job.splits, [route.final.estimator for route in routes]
    found = [np.full(len(splits.tested), np.nan) for _ in routes]
    for first in range(0, len(splits), splits.k):
        folds = range(first, first + splits.k)
        weighted = _complements([moments_of(X, y, job.weights, splits.test(f)) for f in folds])
        plain = None  # The scaler is fitted without the weights.
        if job.weights is not None and any(route.stages for route in routes):
            plain = _complements([moments_of(X, y, None, splits.test(f)) for f in folds])
        for fold, moments in zip(folds, weighted, strict=True):
            seen = next(plain) if plain else moments
            scales = [seen.spread if route.stages and seen.weight else None for route in routes]
            test = take_rows(X, splits.test(fold))
            predicted = linear.predict_all(models, moments, scales, splits.n_train[fold], test)
            for values, part in zip(found, predicted, strict=True):
                values[splits.span(fold)] = np.nan if part is None else part
    return found


def _complements(parts: list[Moments], outside: Moments = NOTHING) -> Iterator[Moments]:
    """For each part, the sum of all the others.

    The total minus the part would be quicker, but then an outlier among the test rows would
    leave its rounding error in the model.
    """
    if len(parts) == 1:
        yield outside
        return
    left, right = parts[: len(parts) // 2], parts[len(parts) // 2 :]
    yield from _complements(left, sum(right, outside))
    yield from _complements(right, sum(left, outside))
