"""Linear models, bare or behind a StandardScaler: every fold from one pass over the data."""

from collections.abc import Iterator
from time import perf_counter

import numpy as np

from ...common.log import log
from ...common.types import Array, Rows
from ...data.table import take_rows
from ...folds.splits import Splits
from ...models.prediction import Prediction
from ..outcome import Outcome
from ..tasks import Chain
from ..transforming import is_plain_scaler
from . import linear
from .leave_one_out import leave_one_out
from .moments import NOTHING, Moments, moments_of

_MOST_STORED_CELLS = 2**25


def suits(chain: Chain, splits: Splits) -> bool:
    scaled_at_most = len(chain.stages) <= 1 and all(
        is_plain_scaler(s.estimator) for s in chain.stages
    )
    return splits.complementary and scaled_at_most and not chain.pairwise


def solve(chains: dict[int, Chain], X: Rows, splits: Splits) -> Iterator[Outcome]:
    if not linear.suits(X, int(splits.n_train.min())) or (
        not splits.leaves_one_out and splits.k * X.shape[1] ** 2 > _MOST_STORED_CELLS
    ):
        log.debug("Linear models are fitted fold by fold: the data are too wide, or not float64.")
        return
    predict, name = _each_fold, "all folds from one pass"
    if splits.leaves_one_out:
        predict, name = _each_row, "leave-one-out in closed form"
    training, started = next(iter(chains.values())).training, perf_counter()
    with np.errstate(all="ignore"):
        found = predict(list(chains.values()), X, training.target.values, training.weights, splits)
    seconds = (perf_counter() - started) / len(chains) / len(splits)
    for number, values in zip(chains, found, strict=True):
        solved = np.isfinite(values)
        if len(folds := np.flatnonzero(solved[splits.bounds[:-1]])):
            yield Outcome(number, folds, Prediction(values[solved]), seconds, (name,))


def _each_row(
    chains: list[Chain], X: Array, y: Array, weights: Array | None, splits: Splits
) -> list[Array]:
    moments = moments_of(X, y, weights)
    plain = moments if weights is None else moments_of(X, y, None)
    found = (
        leave_one_out(c.final.estimator, X, y, weights, moments, plain if c.stages else None)
        for c in chains
    )
    return [values[splits.tested] for values in found]


def _each_fold(
    chains: list[Chain], X: Array, y: Array, weights: Array | None, splits: Splits
) -> list[Array]:
    models = [chain.final.estimator for chain in chains]
    found = [np.full(len(splits.tested), np.nan) for _ in chains]
    for first in range(0, len(splits), splits.k):
        folds = range(first, first + splits.k)
        weighted = _complements([moments_of(X, y, weights, splits.test(f)) for f in folds])
        plain = None  # The scaler is fitted without the weights.
        if weights is not None and any(chain.stages for chain in chains):
            plain = _complements([moments_of(X, y, None, splits.test(f)) for f in folds])
        for fold, moments in zip(folds, weighted, strict=True):
            seen = next(plain) if plain else moments
            scales = [seen.spread if chain.stages and seen.weight else None for chain in chains]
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
