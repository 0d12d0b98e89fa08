"""A model may return numbers in place of labels. They are read in the labels' sorted order."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..common.errors import InputError
from ..common.types import Array
from ..common.words import listing, show
from ..data.target import Target
from ..engine.run import Run
from ..models.prediction import CODES

_CLEAR = 3.0  # Standard errors.


def refuse_misread_codes(run: Run) -> None:
    """Refuse where another reading of the numbers clearly fits the truth better.

    The better reading is never adopted, since the held-out targets would have chosen it.
    """
    target, splits = run.problem.data.target, run.problem.splits
    if target.class_names in ([], ["0", "1"], ["False", "True"]):
        return
    for name, held in run.held_out().items():
        if held.assumed and held.complete:
            entries = slice(splits.bounds[splits.k])
            truth, guess = target.values[splits.tested[entries]], held.prediction.values[entries]
            if _is_misread(truth, guess, target.n_classes):
                raise InputError(f"{name} returns {_doubt(held.assumed, target)}")


def _is_misread(truth: Array, guess: Array, n_classes: int) -> bool:
    counts = np.bincount(guess * n_classes + truth, minlength=n_classes**2).reshape(n_classes, -1)
    by_chance = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(truth)
    excess = (counts - by_chance) / np.sqrt(np.maximum(by_chance, 1))
    best = excess[linear_sum_assignment(excess, maximize=True)].sum()
    margin = _CLEAR * np.sqrt(n_classes)
    if best > margin:
        return bool(best - np.trace(excess) > margin)
    # Predictions that do not follow the truth can still show which class is the common one.
    hits = counts[linear_sum_assignment(counts, maximize=True)].sum()
    return bool(hits - np.trace(counts) > max(_CLEAR * np.sqrt(len(truth)), len(truth) / 3))


def _doubt(assumed: str, target: Target) -> str:
    labels = [show(label, 1000) for label in target.labels(np.arange(target.n_classes))]
    if assumed == CODES:
        return (
            f"numbers that do not seem to stand for {listing(labels)} in that order. Return the "
            "labels themselves."
        )
    return (
        f"one probability per row, which is read as that of {labels[1]}, but seems to be that of "
        f"{labels[0]}. Name its class, as in pd.DataFrame({{{labels[0]}: p}})."
    )
