"""Steps that differ only in how many features they keep: one fit ranks them for all."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
from sklearn import config_context

from ...common.sklearn_compat import is_exact_for_any_size
from ...common.types import Estimator, Rows
from ..transforming import gives_arrays, is_float_matrix
from .protocol import Sides, altered, is_exactly, key_apart_from, step_aside


def pca_key(step: Estimator) -> Hashable:
    suits = is_exactly(step, "PCA") and step.copy is True and gives_arrays(step)
    return key_apart_from(step, "n_components") if suits else None


def pca_solve(steps: list[Estimator], train: Rows, y: Any, test: Rows) -> list[Sides | None]:
    if not (is_float_matrix(train) or hasattr(train, "columns")):
        return step_aside(steps, "the data are neither a float64 array nor a frame")
    sizes = [step.n_components for step in steps if step.n_components <= min(train.shape)]
    if len(sizes) < 2 or not is_exact_for_any_size(steps[0], train.shape):
        return step_aside(steps, "it is randomised on data of this shape")
    largest = altered(steps[0], n_components=max(sizes))
    sides = largest.fit_transform(train), largest.transform(test)
    if not is_exact_for_any_size(largest, train.shape):
        return step_aside(steps, "this scikit-learn chooses its solver differently")

    def first(size: int) -> tuple[Rows, Rows]:
        return np.array(sides[0][:, :size]), np.array(sides[1][:, :size])

    return [partial(first, s.n_components) if s.n_components in sizes else None for s in steps]


def best_key(step: Estimator) -> Hashable:
    return key_apart_from(step, "k") if is_exactly(step, "SelectKBest") else None


def best_solve(steps: list[Estimator], train: Rows, y: Any, test: Rows) -> list[Sides | None]:
    scored = altered(steps[0], k="all").fit(train, y)

    def best(step: Estimator) -> tuple[Rows, Rows]:
        chooser = altered(scored, k=step.k)
        with config_context(assume_finite=True):  # The fit has checked these rows.
            seen = chooser.transform(train)
        return seen, chooser.transform(test)

    return [partial(best, step) if step.k <= train.shape[1] else None for step in steps]
