"""The reference that knows nothing about the features."""

import numpy as np

from ..common.types import Array
from ..data.dataset import Dataset
from ..folds.splits import Splits
from ..models.prediction import Prediction
from .held_out import HeldOut
from .outcome import Outcome


def baseline(data: Dataset, splits: Splits) -> HeldOut:
    """The whole data's class shares or mean; under time folds, only what the past shows.

    Training shares would be unfair to it: in a left-out row's fold its class is the rarest.
    """
    n_classes = data.target.n_classes
    if splits.times is None:
        guesses = _summary(data, slice(None))[None]
        guess_of = np.zeros(len(splits.tested), dtype=int)
    else:
        guesses = np.array([_from_past(data, splits, fold) for fold in range(len(splits))])
        guess_of = splits.fold_of
    if n_classes:
        found = Prediction(guesses.argmax(axis=1)[guess_of], guesses[guess_of])
    else:
        found = Prediction(guesses[guess_of])
    held = HeldOut.empty(splits, bool(n_classes))
    held.record(Outcome(-1, np.arange(len(splits)), found), splits)
    return held


def _from_past(data: Dataset, splits: Splits, fold: int) -> Array:
    rows = splits.train(fold)
    if splits.times is not None and not data.target.n_classes:
        rows = rows[splits.times[rows] == splits.times[rows].max()]
    return _summary(data, rows)


def _summary(data: Dataset, rows: Array | slice) -> Array:
    y = data.target.values[rows]
    weights = None if data.weights is None or not data.weights[rows].any() else data.weights[rows]
    if not data.target.n_classes:
        return np.asarray(np.average(y, weights=weights))
    totals = np.bincount(y, weights, data.target.n_classes)
    return np.asarray(totals / totals.sum())
