"""The lines that make `scoring`."""

import numpy as np
from sklearn.metrics import (
    cohen_kappa_score,
    get_scorer,
    get_scorer_names,
    make_scorer,
    precision_score,
    recall_score,
)

from ...common.sklearn_compat import scorer_parts
from ...common.types import Array
from ...scoring.metrics.adapters import accepts, refuses_weights
from ...scoring.metrics.base import Metric
from ...scoring.metrics.named import scorer_name
from .script import Script
from .source import UnwritableError, Verbatim, bracketed

# Metrics that scikit-learn lacks.
_ON_NUMBERS = {
    "wape": "np.average(abs(p - y), 0, sample_weight) / np.average(abs(y), 0, sample_weight)",
    "bias": "np.average(p - y, 0, sample_weight)",
}
_OF_THE_OTHER_CLASS = {"specificity": recall_score, "npv": precision_score}


def scoring_section(script: Script) -> str:
    entries = []
    for metric in script.board.asked:
        try:
            entries.append(f"{metric.name!r}: {_scorer(script, metric)}")
        except UnwritableError:
            script.remarks.append(
                f"# The metric {metric.name!r} is code that cannot be written out. Add it to "
                f"`scoring` yourself,\n# as {_example(metric)}."
            )
    return f"scoring = {bracketed('{', entries, '}')}"


def _example(metric: Metric) -> str:
    return f"{metric.name!r}: " + ("your_scorer" if metric.direct is None else metric.as_scorer())


def _scorer(script: Script, metric: Metric) -> str:
    target, given, call = script.data.target, metric.scorer, script.source.call
    labels = np.arange(target.n_classes)
    labels = labels if script.coded else target.labels(labels)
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


def _own_formula(script: Script, metric: Metric, labels: Array) -> str:
    target, name, source = script.data.target, metric.scorer, script.source
    if name in _ON_NUMBERS:
        formula = Verbatim(f"lambda y, p, sample_weight=None: {_ON_NUMBERS[name]}")
        return source.call(make_scorer, formula, greater_is_better=metric.sign > 0)
    if name == "gini":
        auc = source.call(get_scorer, scorer_name("roc_auc", target))
        return f"lambda model, X, y, **extra: 2 * {auc}(model, X, y, **extra) - 1"
    if name == "kappa":
        return source.call(make_scorer, cohen_kappa_score)
    if name == "quadratic_kappa" and target.ranks is not None:
        in_order = labels[np.argsort(target.ranks)].tolist()
        return source.call(make_scorer, cohen_kappa_score, labels=in_order, weights="quadratic")
    function = source.name(_OF_THE_OTHER_CLASS[name])
    if target.positive is not None:
        return source.call(make_scorer, Verbatim(function), pos_label=labels[1 - target.positive])
    each = f"[{function}(y != c, p != c, **extra) for c in np.union1d(y, p)]"
    return source.call(make_scorer, Verbatim(f"lambda y, p, **extra: np.mean({each})"))
