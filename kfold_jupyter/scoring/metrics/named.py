"""The metrics that have names of their own."""

from typing import Any

import numpy as np

from ...common.types import CLASSIFICATION, REGRESSION, Array
from ...common.words import count
from . import formulas as f
from .base import Metric, Response, Sample, Shape
from .ranking import over_classes, precision_area, roc_area


class _Named(Metric):
    def __reduce_ex__(self, protocol: Any) -> Any:
        """By name, since the formulas do not pickle."""
        is_known = KNOWN.get(self.name) is self
        return (named_metric, (self.name,)) if is_known else super().__reduce_ex__(protocol)


def _rows(sample: Sample) -> float:
    return len(sample.truth)


def _rarest(sample: Sample) -> float:
    counts = np.bincount(sample.truth)
    return float(counts[counts > 0].min())


def _positive_count(sample: Sample, labels: Array) -> float:
    positive = sample.target.positive
    return _rarest(sample) if positive is None else float(np.count_nonzero(labels == positive))


def _positives(sample: Sample) -> float:
    return _positive_count(sample, sample.truth)


def _predicted_positives(sample: Sample) -> float:
    return _positive_count(sample, sample.prediction.values)


def _negatives(sample: Sample) -> float:
    return _rows(sample) - _positives(sample)


def _zero_targets(sample: Sample) -> str:
    zeros = int(np.count_nonzero(sample.target.values == 0))
    return f"undefined: the target is zero in {count(zeros, 'row')}" if zeros else ""


def _share(name: str, label: str, **parts: Any) -> Metric:
    parts = {"tally": f.counts if "formula" in parts else None, "scorer": name} | parts
    return _Named(name, label, CLASSIFICATION, Shape.UNIT, **parts)


def _ranking(name: str, label: str, area: Any, trials: Any) -> Metric:
    direct = over_classes(area)
    return _share(name, label, direct=direct, trials=trials, needs=Response.SCORES, averaged=True)


def _loss(name: str, label: str, scorer: str, term: Any, **parts: Any) -> Metric:
    parts.setdefault("formula", f.mean)
    task = CLASSIFICATION if "needs" in parts else REGRESSION
    return _Named(
        name, label, task, Shape.ERROR, True, tally=f.sums(term), scorer=f"neg_{scorer}", **parts
    )


def _squared(sample: Sample) -> Array:
    return f.error(sample) ** 2


_ALL = (
    _share("accuracy", "accuracy", formula=f.accuracy, trials=_rows),
    _share("balanced_accuracy", "balanced accuracy", formula=f.balanced_accuracy, trials=_rarest),
    _share(
        "precision", "precision", formula=f.over_classes(f.precision), trials=_predicted_positives
    ),
    _share("recall", "recall", formula=f.over_classes(f.recall), trials=_positives),
    _share("f1", "F1", formula=f.over_classes(f.f1), trials=_positives),
    _share("specificity", "specificity", formula=f.specificity, trials=_negatives, scorer=None),
    _Named("mcc", "MCC", CLASSIFICATION, tally=f.counts, formula=f.mcc, scorer="matthews_corrcoef"),
    _ranking("roc_auc", "ROC AUC", roc_area, _rarest),
    _ranking("average_precision", "average precision", precision_area, _positives),
    _loss("log_loss", "log loss", "log_loss", f.surprise, needs=Response.PROBABILITIES),
    _loss("brier", "Brier score", "brier_score", f.squared_miss, needs=Response.PROBABILITIES),
    _Named(
        "r2",
        "R²",
        REGRESSION,
        Shape.EXPLAINED,
        tally=f.sums(_squared, f.deviation, lambda sample: f.deviation(sample) ** 2),
        formula=f.r2,
        scorer="r2",
    ),
    _loss(
        "rmse",
        "RMSE",
        "root_mean_squared_error",
        _squared,
        formula=lambda tallies, target: np.sqrt(f.mean(tallies, target)),
    ),
    _loss("mse", "MSE", "mean_squared_error", _squared),
    _loss("mae", "MAE", "mean_absolute_error", lambda sample: abs(f.error(sample))),
    _loss(
        "mape",
        "MAPE",
        "mean_absolute_percentage_error",
        lambda sample: abs(f.error(sample) / sample.truth),
        objection=_zero_targets,
    ),
)
METRICS = {metric.name: metric for metric in _ALL}
# scikit-learn's explicit averages. They are too many for a menu, but much quicker from tallies.
KNOWN = METRICS | {
    name: _share(name, name, formula=f.over_classes(of_class, average), trials=trials)
    for of_class in (f.precision, f.recall, f.f1)
    for average, trials in (("macro", _rarest), ("micro", _rows), ("weighted", _rows))
    for name in [f"{of_class.__name__}_{average}"]
}
USUAL = {
    CLASSIFICATION: ("accuracy", "balanced_accuracy", "f1", "roc_auc", "log_loss"),
    REGRESSION: ("r2", "rmse", "mae"),
}


def named_metric(name: str) -> Metric:
    return KNOWN[name]


def names_for(task: str) -> list[str]:
    return [name for name, metric in METRICS.items() if metric.task == task]
