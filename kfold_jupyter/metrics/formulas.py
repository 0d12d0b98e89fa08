"""Tallies, and the formulas over them. A formula gives NaN where the metric is undefined."""

from collections.abc import Callable, Iterable

import numpy as np

from ..common.types import Array
from ..data.target import Target
from .base import Sample, Tally


def counts(sample: Sample, parts: Array, n_parts: int) -> Array:
    """For each class: the hits, the true rows and the predicted rows."""
    n_classes, truth, guess = sample.target.n_classes, sample.truth, sample.prediction.values
    hit = truth == guess
    weights, cells, size = sample.weights, parts * n_classes, n_parts * n_classes
    tallies = (
        np.bincount(cells + truth, hit if weights is None else hit * weights, size),
        np.bincount(cells + truth, weights, size),
        np.bincount(cells + guess, weights, size),
    )
    return np.hstack([tally.reshape(n_parts, n_classes) for tally in tallies]).astype(float)


def sums(*terms: Callable[[Sample], Array]) -> Tally:
    """The weight, then the weighted sum of each term."""

    def tally(sample: Sample, parts: Array, n_parts: int) -> Array:
        return _sums((term(sample) for term in terms), sample.weights, parts, n_parts)

    return tally


def _sums(terms: Iterable[Array], weights: Array | None, parts: Array, n_parts: int) -> Array:
    values = (term if weights is None else term * weights for term in terms)
    return np.column_stack([np.bincount(parts, v, n_parts) for v in (weights, *values)])


def mean(tallies: Array, target: Target) -> Array:
    return np.asarray(tallies[..., 1] / tallies[..., 0])


def root_mean(tallies: Array, target: Target) -> Array:
    return np.sqrt(mean(tallies, target))


def ratio(tallies: Array, target: Target) -> Array:
    return np.where(tallies[..., 2] > 0, tallies[..., 1] / tallies[..., 2], np.nan)


def squared_log_error(sample: Sample) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray((np.log1p(sample.truth) - np.log1p(sample.prediction.values)) ** 2)


def error(sample: Sample) -> Array:
    return np.asarray(sample.truth - sample.prediction.values)


def deviation(sample: Sample) -> Array:
    return np.asarray(sample.truth - sample.target.values.mean())


def r2(tallies: Array, target: Target) -> Array:
    weight, errors, first, second = np.moveaxis(tallies, -1, 0)
    variation = second - first**2 / weight
    return np.where(variation > 1e-12 * second, 1 - errors / variation, np.nan)


def surprise(sample: Sample) -> Array:
    proba = sample.prediction.proba
    assert proba is not None
    if proba.shape[1] == 2:  # From one column, so that it rounds as scikit-learn's scorer does.
        given = np.where(sample.truth == 1, proba[:, 1], 1 - proba[:, 1])
    else:
        given = proba[np.arange(len(sample.truth)), sample.truth]
    least = np.finfo(given.dtype).eps
    return np.asarray(-np.log(np.clip(given, least, 1 - least), dtype=float))


def squared_miss(sample: Sample) -> Array:
    proba = sample.prediction.proba
    assert proba is not None
    given = proba[np.arange(len(sample.truth)), sample.truth]
    total = np.einsum("ij,ij->i", proba, proba) - given**2 + (1 - given) ** 2
    return np.asarray(total / 2 if sample.target.n_classes == 2 else total)


def accuracy(tallies: Array, target: Target) -> Array:
    hits, true, _ = np.split(tallies, 3, axis=-1)
    return np.asarray(hits.sum(axis=-1) / true.sum(axis=-1))


def balanced_accuracy(tallies: Array, target: Target) -> Array:
    hits, true, _ = np.split(tallies, 3, axis=-1)
    return _macro(hits / true, true > 0)


def precision(hits: Array, true: Array, guessed: Array) -> Array:
    # Missing every positive scores 0, as in scikit-learn. Having none to find is undefined.
    return np.where((guessed == 0) & (true > 0), 0, hits / guessed)


def recall(hits: Array, true: Array, guessed: Array) -> Array:
    return np.asarray(hits / true)


def f1(hits: Array, true: Array, guessed: Array) -> Array:
    return np.asarray(2 * hits / (true + guessed))


def over_classes(
    of_class: Callable[[Array, Array, Array], Array], average: str = ""
) -> Callable[[Array, Target], Array]:
    """Without `average`: for the positive class if there is one, else the macro average."""

    def formula(tallies: Array, target: Target) -> Array:
        hits, true, guessed = np.split(tallies, 3, axis=-1)
        if average == "micro":
            return accuracy(tallies, target)
        values = of_class(hits, true, guessed)
        if not average and target.positive is not None:
            return values[..., target.positive]
        shares = true if average == "weighted" else true + guessed > 0
        return np.asarray((np.nan_to_num(values) * shares).sum(axis=-1) / shares.sum(axis=-1))

    return formula


def _of_the_rest(
    of_class: Callable[[Array, Array, Array], Array],
) -> Callable[[Array, Target], Array]:
    """The formula applied to all other classes taken as one, for each class in turn."""

    def formula(tallies: Array, target: Target) -> Array:
        hits, true, guessed = np.split(tallies, 3, axis=-1)
        total = true.sum(axis=-1, keepdims=True)
        rest = (total - true - guessed + hits, total - true, total - guessed)
        values = of_class(*(np.where(part > 1e-12 * total, part, 0) for part in rest))
        if target.positive is not None:
            return values[..., target.positive]
        return _macro(values, (true + guessed > 0) & np.isfinite(values))

    return formula


specificity, negative_predictive_value = _of_the_rest(recall), _of_the_rest(precision)


def kappa(tallies: Array, target: Target) -> Array:
    hits, true, guessed = np.split(tallies, 3, axis=-1)
    total = true.sum(axis=-1)
    return _beyond_chance(total - hits.sum(axis=-1), total - (true * guessed).sum(axis=-1) / total)


def rank_moments(sample: Sample, parts: Array, n_parts: int) -> Array:
    assert sample.target.ranks is not None
    true, guessed = (sample.target.ranks[v] for v in (sample.truth, sample.prediction.values))
    terms = (true, guessed, true**2 + guessed**2, (true - guessed) ** 2)
    return _sums(terms, sample.weights, parts, n_parts)


def quadratic_kappa(tallies: Array, target: Target) -> Array:
    weight, true, guessed, squares, errors = np.moveaxis(tallies, -1, 0)
    return _beyond_chance(errors, squares - 2 * true * guessed / weight)


def _beyond_chance(errors: Array, by_chance: Array) -> Array:
    return np.where(by_chance > 1e-9, 1 - errors / by_chance, np.nan)


def mcc(tallies: Array, target: Target) -> Array:
    hits, true, guessed = np.split(tallies, 3, axis=-1)
    total = true.sum(axis=-1)
    covariance = hits.sum(axis=-1) * total - (true * guessed).sum(axis=-1)
    spread = (total**2 - (true**2).sum(axis=-1)) * (total**2 - (guessed**2).sum(axis=-1))
    value = np.where((guessed > 0).sum(axis=-1) > 1, covariance / np.sqrt(spread), 0)
    return np.where((true > 0).sum(axis=-1) > 1, value, np.nan)


def _macro(by_class: Array, present: Array) -> Array:
    return np.asarray(np.where(present, by_class, 0).sum(axis=-1) / present.sum(axis=-1))
