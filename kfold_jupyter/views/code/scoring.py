"""The lines that make `scoring`."""

from typing import Any

import numpy as np
from sklearn.metrics import (
    average_precision_score,
    cohen_kappa_score,
    get_scorer,
    get_scorer_names,
    make_scorer,
    precision_score,
    recall_score,
    roc_auc_score,
)

from ...common.sklearn_compat import scorer_parts
from ...common.types import Array
from ...metrics.adapters import accepts, refuses_weights
from ...metrics.base import Metric
from ...metrics.named import scorer_name
from .class_scorers import loss_scorer, ranking_scorer
from .script import Script
from .source import UnwritableError, Verbatim, bracketed

# Metrics that scikit-learn lacks.
_ON_NUMBERS = {
    "wape": "np.average(abs(p - y), 0, sample_weight) / np.average(abs(y), 0, sample_weight)",
    "bias": "np.average(p - y, 0, sample_weight)",
}
_AREAS = {
    "roc_auc": roc_auc_score,
    "gini": roc_auc_score,
    "average_precision": average_precision_score,
}
_GINI = "lambda model, X, y, **extra: 2 * {}(model, X, y, **extra) - 1"
_OF_THE_OTHER_CLASS = {"specificity": recall_score, "npv": precision_score}


def scoring_section(script: Script) -> str:
    entries = []
    for metric in script.board.asked:
        try:
            entries.append(f"{metric.name!r}: {_scorer(script, metric)}")
        except UnwritableError:
            script.caveats.append(
                f"The metric {metric.name!r} is code that cannot be written out. Add it to "
                f"`scoring` yourself, as {_example(metric)}."
            )
    if any(np.isnan(script.board.estimate(plan.name).folds).any() for plan in script.plans):
        script.caveats.append(
            f"Where a fold has no {script.board.metric.label} in the report, this may give 0 or "
            "NaN."
        )
    return f"scoring = {bracketed('{', entries, '}')}"


def _example(metric: Metric) -> str:
    return f"{metric.name!r}: " + ("your_scorer" if metric.direct is None else metric.as_scorer())


def _scorer(script: Script, metric: Metric) -> str:
    target, given, call = script.data.target, metric.scorer, script.source.call
    labels = np.arange(target.n_classes)
    labels = labels if script.coded else target.labels(labels)
    if isinstance(given, str) and (text := _for_any_classes(script, metric, labels.tolist())):
        return text
    if isinstance(given, str) and given not in get_scorer_names():
        return _own_formula(script, metric, labels)
    parts = scorer_parts(get_scorer(given) if isinstance(given, str) else given)
    if parts is None:
        raise UnwritableError(metric.name)
    settings = parts.keywords
    of_one_class = settings.get("average", "binary") == "binary"
    if target.positive is not None and of_one_class and accepts(parts.function, "pos_label"):
        settings = {"pos_label": labels[target.positive]} | settings
    elif given == "average_precision":
        # Older scikit-learn looks for the label 1 if the function has a pos_label.
        function = (
            f"lambda y, scores, **extra: {script.source.name(parts.function)}(y, scores, **extra)"
        )
        return call(make_scorer, Verbatim(function), response_method=parts.responses)
    elif isinstance(given, str):
        return repr(scorer_name(given, target))
    text = script.source.scorer(parts._replace(keywords=settings, sign=metric.sign))
    return f"lambda model, X, y, **_: {text}(model, X, y)" if refuses_weights(given) else text


def _for_any_classes(script: Script, metric: Metric, labels: list[Any]) -> str:
    """Empty if scikit-learn's own scorer will do."""
    name, target, call = metric.name, script.data.target, script.source.call
    if name not in (*_AREAS, "log_loss", "brier") or metric.is_own:
        return ""
    by_proba = _AREAS.get(name) is roc_auc_score and len(labels) > 2
    predictions = (script.board.estimation(plan.name).sample.prediction for plan in script.plans)
    lacks_proba = by_proba and any(each.proba is None for each in predictions)
    is_too_new = name == "brier" and len(labels) > 2  # scikit-learn 1.6 has it for two classes.
    if not (lacks_proba or is_too_new or _lacks_a_class(script)):
        return ""
    if name not in _AREAS:
        return call(loss_scorer, name, labels)
    methods = sorted(["decision_function", "predict_proba"], reverse=by_proba)
    chosen = labels if target.positive is None else [labels[target.positive]]
    scorer = call(ranking_scorer, _AREAS[name], labels, chosen, methods)
    return _GINI.format(scorer) if name == "gini" else scorer


def _lacks_a_class(script: Script) -> bool:
    splits, target = script.board.splits, script.data.target
    sides = (side(fold) for fold in range(len(splits)) for side in (splits.test, splits.train))
    return not all(np.bincount(target.values[rows], None, target.n_classes).all() for rows in sides)


def _own_formula(script: Script, metric: Metric, labels: Array) -> str:
    target, name, source = script.data.target, metric.scorer, script.source
    if name in _ON_NUMBERS:
        formula = Verbatim(f"lambda y, p, sample_weight=None: {_ON_NUMBERS[name]}")
        return source.call(make_scorer, formula, greater_is_better=metric.sign > 0)
    if name == "gini":
        auc = source.call(get_scorer, scorer_name("roc_auc", target))
        return _GINI.format(auc)
    if name == "kappa":
        return source.call(make_scorer, cohen_kappa_score)
    if name == "quadratic_kappa" and target.ranks is not None:
        in_order = labels[np.argsort(target.ranks)].tolist()
        return source.call(make_scorer, cohen_kappa_score, labels=in_order, weights="quadratic")
    function = source.name(_OF_THE_OTHER_CLASS[name])
    if target.positive is not None:
        return source.call(make_scorer, Verbatim(function), pos_label=labels[1 - target.positive])
    each = f"[{function}(y != c, p != c, zero_division=np.nan, **extra) for c in np.union1d(y, p)]"
    return source.call(make_scorer, Verbatim(f"lambda y, p, **extra: np.nanmean({each})"))
