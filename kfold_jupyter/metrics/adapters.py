"""Metrics from scikit-learn scorers and from users' functions."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ..common.closures import Frozen
from ..common.errors import InputError
from ..common.quiet import ignoring
from ..common.sklearn_compat import ScorerParts, requests_of, scorer_parts
from ..common.types import CLASSIFICATION, REGRESSION, Array, Estimator, Rows
from ..data.columns import name_words
from ..models.introspect import package_of
from ..models.naming import settings_text
from .base import Direction, Metric, Response, Sample

PREDICT = ("predict",)
_RANKING_FUNCTIONS = ("roc_auc_score", "average_precision_score")
_TRUTH_WORDS = {"true", "truth", "ytrue", "actual", "actuals", "observed", "target", "targets"}
# What a function asks for by a word in the name of its second parameter.
_RESPONSE_WORDS = {
    r"prob(s|as?|abilit(y|ies))?|p?y?probas?": ("predict_proba",),
    r"decisions?|logits?|margins?": ("decision_function",),
    r"y?scores?|risks?|confidences?": ("predict_proba", "decision_function"),
}


def accepts(function: Any, keyword: str) -> bool:
    try:
        return keyword in inspect.signature(function).parameters
    except (TypeError, ValueError):
        return False


@dataclass(frozen=True)
class Replay:
    """Calls a function of (truth, response) on stored predictions, so nothing is refitted."""

    function: Callable[..., Any]
    keywords: dict[str, Any] = field(default_factory=dict)
    responses: tuple[str, ...] = PREDICT
    weighted: bool = True
    key: Any = None  # The entry to take, if the function returns a dict.
    stated: bool = True  # `make_scorer` gave its direction and its input.
    as_indicator: bool = False  # The truth is 1 for the positive class, and 0 for the other.
    scored_class: int | None = None  # Of two, that whose scores it gets, if not as in scikit-learn.
    swapped: bool = False  # It takes the prediction first.

    def __call__(self, sample: Sample) -> float:
        found = self.output(sample)
        return float(found if self.key is None else found[self.key])

    def output(self, sample: Sample) -> Any:
        target, keywords = sample.target, dict(self.keywords)
        if sample.weights is not None and self.weighted:
            keywords["sample_weight"] = sample.weights
        labels = target.labels(np.arange(target.n_classes))
        if target.positive is not None and self.as_indicator:
            labels = (np.arange(2) == target.positive).astype(int)
        response = self._response(sample, labels)
        if response.ndim == 2 and accepts(self.function, "labels"):
            keywords.setdefault("labels", labels)
        truth = labels[sample.truth] if target.n_classes else sample.truth.copy()
        with ignoring("sklearn"), np.errstate(all="ignore"):
            pair = (response, truth) if self.swapped else (truth, response)
            return self.function(*pair, **keywords)

    def _response(self, sample: Sample, labels: Array) -> Array:
        found = sample.prediction
        offered = {"predict_proba": found.proba, "decision_function": found.decision}
        for name in self.responses:
            if (scores := offered.get(name)) is None:
                continue
            if len(labels) > 2:
                return scores.copy()
            last = labels.tolist().index(self.keywords.get("pos_label", labels.max()))
            last = last if self.scored_class is None else self.scored_class
            if name == "predict_proba":
                return scores[:, last].copy()
            return np.asarray(scores[:, 0] * (1 if last else -1))
        return labels[found.values] if len(labels) else found.values.copy()


def refuses_weights(scorer: Any) -> bool:
    return requests_of(scorer).get("score", {}).get("sample_weight") is False


def needs_of(responses: tuple[str, ...]) -> Response:
    if "predict" in responses:
        return Response.PREDICTIONS
    return Response.SCORES if "decision_function" in responses else Response.PROBABILITIES


def from_scorer(scorer: Any, name: str = "", source: Any = None) -> Metric:
    parts = scorer_parts(scorer)
    assert parts
    function, keywords, responses, sign = parts
    needs = needs_of(responses)
    name = name or _name(function) + (f"({settings_text(keywords)})" if keywords else "")
    return Metric(
        name,
        name,
        _task(function) if needs is Response.PREDICTIONS else CLASSIFICATION,
        direction=Direction.LOWER if sign < 0 else Direction.HIGHER,
        needs=needs,
        direct=_replay(function, keywords, responses, weighted=not refuses_weights(scorer)),
        averaged=_name(function) in _RANKING_FUNCTIONS,
        scorer=source or scorer,
    )


def from_function(given: Callable[..., Any], known: Mapping[Any, ScorerParts]) -> Metric:
    """f(y_true, y_pred), or f(estimator, X, y) as scikit-learn's scorers are.

    `known` says what scikit-learn's own functions take. The direction is left for a trial.
    """
    name, function, keywords = _name(given), given, dict[str, Any]()
    if not (pair := _parameters(given, 2)) and (pair := _parameters(given, 2, sample_weight=None)):
        keywords["sample_weight"] = None
    if type(given).__name__.endswith("Scorer") or (not pair and _parameters(given, 3)):
        return Metric(name, name, None, needs=Response.MODEL, averaged=True, scorer=given)
    if not pair:
        raise InputError(
            f"metric={name!r} cannot be called with two arrays. Write it as f(y_true, y_pred), "
            "and give any other parameter a default."
        )
    if isinstance(given, partial) and not given.args:
        function, keywords = given.func, keywords | given.keywords
    parts = known.get(function) if inspect.isfunction(function) else None
    swapped = _is_truth(pair[-1]) and not _is_truth(pair[0]) and not parts
    responses = parts.responses if parts else _asked_for(pair[0 if swapped else -1])
    responses = ("predict_proba",) if "multi_class" in keywords else responses
    replay = _replay(function, keywords, responses, stated=False, swapped=swapped)
    return Metric(
        name, name, _task(function), direction=Direction.UNKNOWN, direct=replay, scorer=given
    )


def _replay(
    function: Any, keywords: dict[str, Any], responses: tuple[str, ...], **details: Any
) -> Replay:
    if package_of(function) != "sklearn":
        return Replay(Frozen(function), keywords, responses, **details)
    # scikit-learn's functions are told our positive class, unless the user named labels.
    as_indicator = not {"pos_label", "labels"} & set(keywords)
    return Replay(function, keywords, responses, as_indicator=as_indicator, **details)


def _parameters(function: Any, n_values: int, **keywords: Any) -> list[str]:
    """Those that would take this many values, or none if it cannot be called so."""
    try:
        bound = inspect.signature(function).bind(*range(n_values), **keywords)
    except TypeError:
        return []
    return [name for name in bound.arguments if name not in keywords]


def _is_truth(parameter: str) -> bool:
    return bool(_TRUTH_WORDS.intersection(name_words(parameter)))


def _asked_for(parameter: str) -> tuple[str, ...]:
    words = name_words(parameter)
    for pattern, responses in _RESPONSE_WORDS.items():
        if any(re.fullmatch(pattern, word) for word in words):
            return responses
    return PREDICT


def split_metric(metric: Metric, found: Any) -> list[Metric]:
    """One metric for each key, if a function or a scorer gave a dict."""
    if not isinstance(found, Mapping) or metric.part is not None:
        return [metric]
    return [
        replace(
            metric,
            name=str(key),
            label=str(key),
            part=(metric.name, key),
            direct=replace(metric.direct, key=key) if isinstance(metric.direct, Replay) else None,
        )
        for key in found
    ]


@dataclass(frozen=True)
class ScorerMeasure:
    """Runs a scorer that needs the fitted model, where the model is."""

    scorer: Callable[..., Any]
    weights: Array | None

    def __call__(self, model: Estimator, X: Rows, y: Any, rows: Array) -> Any:
        extra = {} if self.weights is None else {"sample_weight": self.weights[rows]}
        found = self.scorer(model, X, y, **extra)
        return (
            {k: float(v) for k, v in found.items()} if isinstance(found, Mapping) else float(found)
        )


def measures_for(metrics: list[Metric], weights: Array | None) -> dict[str, ScorerMeasure]:
    of_model = (metric for metric in metrics if metric.needs is Response.MODEL)
    return {metric.measure: ScorerMeasure(metric.scorer, weights) for metric in of_model}


def _name(function: Any) -> str:
    name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
    return "custom" if name == "<lambda>" else name


def _task(function: Any) -> str | None:
    if package_of(function) != "sklearn":
        return None
    return REGRESSION if function.__module__.endswith("_regression") else CLASSIFICATION
