"""Read the `metric` argument, and check it against the problem."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from numbers import Real
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer, get_scorer_names

from ...common.errors import InputError, suggest
from ...common.sklearn_compat import ScorerParts, scorer_parts
from ...common.types import CLASSIFICATION
from ...common.words import listing, show
from ...data.dataset import Dataset
from ...models.naming import unique_names
from ...models.prediction import Prediction
from .adapters import Replay, accepts, from_function, from_scorer, refuses_weights, split_metric
from .base import Metric, Response, Sample
from .named import KNOWN, METRICS, USUAL, names_for

_SPELLINGS = {"auc": "roc_auc", "r²": "r2", "logloss": "log_loss"}
_FOR_TWO_CLASSES = ("jaccard", "positive_likelihood_ratio", "negative_likelihood_ratio")


def read_metrics(given: Any) -> list[Metric]:
    """The metrics asked for. An empty list leaves the choice to `default_metric`."""
    if given is None:
        return []
    if isinstance(given, Mapping):
        found = [replace(_read(m), name=str(n), label=str(n)) for n, m in given.items()]
    else:
        found = [_read(each) for each in (given if isinstance(given, list | tuple) else [given])]
    if not found:
        raise InputError("metric is empty. Name a metric, or leave it out for the default.")
    return with_unique_names(list(dict.fromkeys(found)))


def with_unique_names(found: list[Metric]) -> list[Metric]:
    names = unique_names([metric.name for metric in found])
    return [
        metric if metric.name == name else replace(metric, name=name, label=name)
        for metric, name in zip(found, names, strict=True)
    ]


def task_hint(metrics: list[Metric]) -> str | None:
    return next((metric.task for metric in metrics if metric.task), None)


def default_metric(data: Dataset, all_give_scores: bool) -> Metric:
    target = data.target
    if not target.n_classes:
        return METRICS["r2" if data.times is None else "mae"]
    if not target.imbalanced:
        return METRICS["accuracy"]
    return METRICS["roc_auc" if target.n_classes == 2 and all_give_scores else "balanced_accuracy"]


def with_usual(metrics: list[Metric], task: str) -> list[Metric]:
    taken = {metric.name for metric in metrics}
    return [*metrics, *(METRICS[name] for name in USUAL[task] if name not in taken)]


def checked_metrics(metrics: list[Metric], data: Dataset) -> list[Metric]:
    """Refuse those that do not suit the data, and split those that give several values."""
    target, checked = data.target, []
    for metric in metrics:
        if metric.task not in (None, target.task):
            raise InputError(
                f"metric={metric.name!r} is for {metric.task}, but this is {target.task}. Use "
                f"{listing(names_for(target.task), 12, 'or')}."
            )
        if metric.name.endswith("_samples") or (
            metric.name in _FOR_TWO_CLASSES and target.n_classes != 2
        ):
            raise InputError(
                f"metric={metric.name!r} does not apply to one label of {target.n_classes} "
                f"classes. Use {listing(names_for(CLASSIFICATION), 12, 'or')}."
            )
        replay = metric.direct if isinstance(metric.direct, Replay) else None
        function = replay.function if replay else metric.scorer
        if (
            data.weights is not None
            and callable(function)
            and not refuses_weights(metric.scorer)
            and not accepts(function, "sample_weight")
        ):
            raise InputError(
                f"metric={metric.name!r} takes no sample_weight, so it would ignore the weights. "
                "Give it that parameter, or choose another metric."
            )
        if replay and metric.needs is Response.PREDICTIONS and not isinstance(metric.scorer, str):
            # A mistake in the user's function should show before the fits, not after them.
            truth = target.values
            found = replay.output(
                Sample(target, truth, Prediction(np.roll(truth, 1)), data.weights)
            )
            checked += split_metric(metric, found)
            if not isinstance(found, Mapping) and not isinstance(
                np.squeeze(found)[()], Real | np.bool_
            ):
                raise InputError(
                    f"metric={metric.name!r} returns {show(found, 40)}. Return one number, or a "
                    "dict of numbers."
                )
        else:
            checked.append(metric)
    return with_unique_names(checked)


def _read(given: Any) -> Metric:
    if isinstance(given, Metric):
        return given
    if isinstance(given, str):
        return _by_name(given)
    if not callable(given) or isinstance(given, type):
        raise InputError(
            f"metric={show(given)} is not valid. Use a name such as 'f1', a scikit-learn scorer "
            "or a function f(y_true, y_pred)."
        )
    scorer = scorer_parts(given)
    # scikit-learn's own functions are known: its errors rank lowest first, however they came.
    function = scorer.function if scorer else given
    name = next((n for known, n in _library_functions().items() if known is function), None)
    plain = scorer and name and not scorer.keywords and scorer.responses == _parts(name).responses
    if scorer and (not plain or refuses_weights(given)):
        return from_scorer(given)
    return _by_name(name) if name else from_function(given)


def _by_name(given: str) -> Metric:
    name = given.strip().lower().replace("-", "_").replace(" ", "_").removeprefix("neg_")
    name = _SPELLINGS.get(name, name)
    for metric in KNOWN.values():
        if name in (metric.name, (metric.scorer or metric.name).removeprefix("neg_")):
            return metric
    known = {full.removeprefix("neg_"): full for full in get_scorer_names()}
    if name not in known:
        advice = suggest(name, [*METRICS, *known], "metrics")
        raise InputError(f"There is no metric {show(given)}. {advice}")
    return _library_metric(name, known[name])


@cache
def _library_metric(name: str, full_name: str) -> Metric:
    return from_scorer(get_scorer(full_name), name, full_name)


@cache
def _library_functions() -> dict[Any, str]:
    named = {name: _parts(name) for name in get_scorer_names()}
    plain = [{}, {"average": "binary"}]
    return {parts.function: name for name, parts in named.items() if parts.keywords in plain}


def _parts(name: str) -> ScorerParts:
    parts = scorer_parts(get_scorer(name))
    assert parts
    return parts
