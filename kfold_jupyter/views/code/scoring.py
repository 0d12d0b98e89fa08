"""The lines that make `scoring`."""

import numpy as np
from sklearn.metrics import get_scorer, make_scorer, recall_score

from ...common.sklearn_compat import scorer_parts
from ...scoring.metrics.adapters import accepts, refuses_weights
from ...scoring.metrics.base import Metric
from .script import Script
from .source import UnwritableError, Verbatim, bracketed

_OVER_CLASSES = {"roc_auc": "roc_auc_ovr"} | {
    n: f"{n}_macro" for n in ("f1", "precision", "recall")
}


def scoring_section(script: Script) -> str:
    entries = []
    for metric in script.board.asked:
        try:
            entries.append(f"{metric.name!r}: {_scorer(script, metric)}")
        except UnwritableError:
            script.remarks.append(
                f"# The metric {metric.name!r} is code that cannot be written out. Add a scorer "
                "for it to `scoring` yourself."
            )
    return f"scoring = {bracketed('{', entries, '}')}"


def _scorer(script: Script, metric: Metric) -> str:
    target, given, call = script.data.target, metric.scorer, script.source.call
    labels = np.arange(target.n_classes)
    labels = labels if script.coded else target.labels(labels)
    if given is None and target.positive is not None:  # Specificity.
        return call(make_scorer, recall_score, pos_label=labels[1 - target.positive])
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
        return repr(_OVER_CLASSES.get(given, given) if target.n_classes > 2 else given)
    text = script.source.scorer(parts._replace(keywords=settings, sign=metric.sign))
    return f"lambda model, X, y, **_: {text}(model, X, y)" if refuses_weights(given) else text
