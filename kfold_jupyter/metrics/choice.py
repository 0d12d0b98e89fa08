"""Read the `metric` argument, and check it against the problem."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from sklearn.metrics import get_scorer, get_scorer_names

from ..common.errors import InputError
from ..common.sklearn_compat import ScorerParts, scorer_parts
from ..common.types import CLASSIFICATION
from ..common.words import listing, show
from ..data.dataset import Dataset
from ..data.target import Target
from ..models.naming import unique_names
from .adapters import Replay, accepts, from_function, from_scorer, refuses_weights
from .base import Direction, Metric
from .named import KNOWN, METRICS, USUAL, names_for
from .spelling import meant_by, usual_name
from .trial import tried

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
    """Refuse those that do not suit the data, and try the user's own."""
    checked = []
    for metric in metrics:
        _check_target(metric, data.target)
        if data.weights is not None:
            _check_weights(metric)
        is_tried = metric.is_own and isinstance(metric.direct, Replay)
        checked += tried(metric, data) if is_tried else [metric]
    if checked and checked[0].direction is Direction.UNKNOWN:
        raise InputError(
            f"metric={checked[0].name!r} ranks the models, but perfect predictions give it neither "
            "its highest nor its lowest value, so its direction is unclear. Pass "
            f"{checked[0].as_scorer()} or False, or list another metric first."
        )
    return with_unique_names(checked)


def suits(metric: Metric, target: Target) -> bool:
    try:
        _check_target(metric, target)
    except InputError:
        return False
    return True


def _check_target(metric: Metric, target: Target) -> None:
    if metric.task not in (None, target.task):
        raise InputError(
            f"metric={metric.name!r} is for {metric.task}, but this is {target.task}. Use "
            f"{listing(names_for(target.task), 20, 'or')}."
        )
    if not metric.is_own and (
        metric.name.endswith("_samples")
        or (metric.name in _FOR_TWO_CLASSES and target.n_classes != 2)
    ):
        raise InputError(
            f"metric={metric.name!r} does not apply to one label of {target.n_classes} "
            f"classes. Use {listing(names_for(CLASSIFICATION), 20, 'or')}."
        )
    if metric.scorer == "quadratic_kappa" and target.ranks is None:
        raise InputError(
            f"metric={metric.name!r} needs the order of the classes, and "
            f"{listing(map(show, target.class_names))} have none. Convert the target with "
            "pd.Categorical(y, [lowest, ..., highest], ordered=True), or use 'kappa'."
        )


def _check_weights(metric: Metric) -> None:
    function = metric.direct.function if isinstance(metric.direct, Replay) else metric.scorer
    if callable(function) and not (
        refuses_weights(metric.scorer) or accepts(function, "sample_weight")
    ):
        raise InputError(
            f"metric={metric.name!r} takes no sample_weight, so it would ignore the weights. "
            "Give it that parameter, or choose another metric."
        )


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
    return _by_name(name) if name else from_function(given, _library_scorers())


def _by_name(given: str) -> Metric:
    name = usual_name(given)
    for metric in KNOWN.values():
        if name in (metric.name, metric.scorer.removeprefix("neg_")):
            return metric
    known = {full.removeprefix("neg_"): full for full in get_scorer_names()}
    if name not in known:
        meant = meant_by(name, [*METRICS, *known])
        advice = (
            f"Did you mean {meant!r}?"
            if meant
            else f"Use one of {listing(METRICS, len(METRICS), 'or')}; a scikit-learn scorer's "
            "name; or a function f(y_true, y_pred)."
        )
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


@cache
def _library_scorers() -> dict[Any, ScorerParts]:
    return {function: _parts(name) for function, name in _library_functions().items()}


def _parts(name: str) -> ScorerParts:
    parts = scorer_parts(get_scorer(name))
    assert parts
    return parts
