"""Metrics from scikit-learn scorers and from users' functions."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...common.quiet import ignoring
from ...common.sklearn_compat import requests_of, scorer_parts
from ...common.types import CLASSIFICATION, REGRESSION, Array, Estimator, Rows
from ...models.introspect import package_of
from ...models.naming import settings_text
from .base import Metric, Response, Sample

_RANKING_FUNCTIONS = ("roc_auc_score", "average_precision_score")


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
    responses: tuple[str, ...] = ("predict",)
    weighted: bool = True
    key: Any = None  # The entry to take, if the function returns a dict.

    def __call__(self, sample: Sample) -> float:
        found = self.output(sample)
        return float(found if self.key is None else found[self.key])

    def output(self, sample: Sample) -> Any:
        target, keywords = sample.target, dict(self.keywords)
        if sample.weights is not None and self.weighted:
            keywords["sample_weight"] = sample.weights
        labels = target.labels(np.arange(target.n_classes))
        if target.positive is not None and self.follows_positive:
            labels = (np.arange(2) == target.positive).astype(int)
        response = self._response(sample, labels)
        if response.ndim == 2 and accepts(self.function, "labels"):
            keywords.setdefault("labels", labels)
        truth = labels[sample.truth] if target.n_classes else sample.truth.copy()
        with ignoring("sklearn"), np.errstate(all="ignore"):
            return self.function(truth, response, **keywords)

    @property
    def follows_positive(self) -> bool:
        """scikit-learn's functions are told our positive class, unless the user named labels."""
        return package_of(self.function) == "sklearn" and not {"pos_label", "labels"} & set(
            self.keywords
        )

    def _response(self, sample: Sample, labels: Array) -> Array:
        found = sample.prediction
        offered = {"predict_proba": found.proba, "decision_function": found.decision}
        for name in self.responses:
            if (scores := offered.get(name)) is None:
                continue
            if len(labels) > 2:
                return scores.copy()
            last = labels.tolist().index(self.keywords.get("pos_label", labels.max()))
            if name == "predict_proba":
                return scores[:, last].copy()
            return np.asarray(scores[:, 0] * (1 if last else -1))
        return labels[found.values] if len(labels) else found.values.copy()


def refuses_weights(scorer: Any) -> bool:
    return requests_of(scorer).get("score", {}).get("sample_weight") is False


def from_scorer(scorer: Any, name: str = "", source: Any = None) -> Metric:
    parts = scorer_parts(scorer)
    assert parts
    function, keywords, responses, sign = parts
    needs = Response.SCORES if "decision_function" in responses else Response.PROBABILITIES
    if "predict" in responses:
        needs = Response.PREDICTIONS
    name = name or _name(function) + (f"({settings_text(keywords)})" if keywords else "")
    return Metric(
        name,
        name,
        _task(function) if needs is Response.PREDICTIONS else CLASSIFICATION,
        lower_is_better=sign < 0,
        needs=needs,
        direct=Replay(function, keywords, responses, not refuses_weights(scorer)),
        averaged=_name(function) in _RANKING_FUNCTIONS,
        scorer=source or scorer,
    )


def from_function(function: Callable[..., Any], name: str = "") -> Metric:
    """f(y_true, y_pred), or f(estimator, X, y) as scikit-learn's scorers are."""
    name = name or _name(function)
    try:
        inspect.signature(function).bind(1, 2)
        of_model = type(function).__name__.endswith("Scorer")
    except TypeError:
        of_model = True
    if of_model:
        return Metric(name, name, None, needs=Response.MODEL, averaged=True, scorer=function)
    return Metric(name, name, _task(function), direct=Replay(function), scorer=function)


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
