"""The metrics that have names of their own."""

from typing import Any

import numpy as np

from ..common.types import CLASSIFICATION, REGRESSION, Array
from ..common.words import count
from ..data.target import Target
from . import formulas as f
from .base import Direction, Metric, Response, Sample, Shape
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


def _predicted_negatives(sample: Sample) -> float:
    return _rows(sample) - _predicted_positives(sample)


def _below_logarithm(sample: Sample) -> str:
    for noun, values in (
        ("target", sample.target.values),
        ("prediction", sample.prediction.values),
    ):
        if low := int(np.count_nonzero(values <= -1)):
            return f"undefined: the {noun} is -1 or less in {count(low, 'row')}"
    return ""


def _zero_targets(sample: Sample) -> str:
    zeros = int(np.count_nonzero(sample.target.values == 0))
    return f"undefined: the target is zero in {count(zeros, 'row')}" if zeros else ""


def _share(name: str, label: str, **parts: Any) -> Metric:
    tally = f.counts if "formula" in parts else None
    parts = {"tally": tally, "scorer": name, "shape": Shape.UNIT} | parts
    return _Named(name, label, CLASSIFICATION, **parts)


def _ranking(name: str, label: str, direct: Any, trials: Any, **parts: Any) -> Metric:
    parts |= {"needs": Response.SCORES, "averaged": True}
    return _share(name, label, direct=direct, trials=trials, **parts)


def _loss(name: str, label: str, scorer: str, term: Any, **parts: Any) -> Metric:
    parts.setdefault("formula", f.mean)
    task = CLASSIFICATION if "needs" in parts else REGRESSION
    parts |= {"tally": f.sums(term), "scorer": f"neg_{scorer}"}
    return _Named(name, label, task, Shape.ERROR, Direction.LOWER, **parts)


def _squared(sample: Sample) -> Array:
    return f.error(sample) ** 2


def _absolute(sample: Sample) -> Array:
    return abs(f.error(sample))


_roc_auc = over_classes(roc_area)
_ALL = (
    _share("accuracy", "accuracy", formula=f.accuracy, trials=_rows),
    _share("balanced_accuracy", "balanced accuracy", formula=f.balanced_accuracy, trials=_rarest),
    _share(
        "precision", "precision", formula=f.over_classes(f.precision), trials=_predicted_positives
    ),
    _share("recall", "recall", formula=f.over_classes(f.recall), trials=_positives),
    _share("f1", "F1", formula=f.over_classes(f.f1), trials=_positives),
    _share(
        "sensitivity",
        "sensitivity",
        formula=f.over_classes(f.recall),
        trials=_positives,
        scorer="recall",
    ),
    _share("specificity", "specificity", formula=f.specificity, trials=_negatives),
    _share(
        "ppv",
        "PPV",
        formula=f.over_classes(f.precision),
        trials=_predicted_positives,
        scorer="precision",
    ),
    _share("npv", "NPV", formula=f.negative_predictive_value, trials=_predicted_negatives),
    _share("kappa", "kappa", formula=f.kappa, trials=_rows, shape=Shape.SIGNED),
    _share(
        "quadratic_kappa",
        "quadratic kappa",
        tally=f.rank_moments,
        formula=f.quadratic_kappa,
        trials=_rows,
        shape=Shape.SIGNED,
    ),
    _Named("mcc", "MCC", CLASSIFICATION, tally=f.counts, formula=f.mcc, scorer="matthews_corrcoef"),
    _ranking("roc_auc", "ROC AUC", _roc_auc, _rarest),
    _ranking("gini", "Gini", lambda sample: 2 * _roc_auc(sample) - 1, _rarest, shape=Shape.SIGNED),
    _ranking("average_precision", "average precision", over_classes(precision_area), _positives),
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
    _loss("rmse", "RMSE", "root_mean_squared_error", _squared, formula=f.root_mean),
    _loss("mse", "MSE", "mean_squared_error", _squared),
    _loss("mae", "MAE", "mean_absolute_error", _absolute),
    _loss(
        "mape",
        "MAPE",
        "mean_absolute_percentage_error",
        lambda sample: abs(f.error(sample) / sample.truth),
        objection=_zero_targets,
    ),
    _loss(
        "rmsle",
        "RMSLE",
        "root_mean_squared_log_error",
        f.squared_log_error,
        formula=f.root_mean,
        objection=_below_logarithm,
    ),
    _Named(
        "wape",
        "WAPE",
        REGRESSION,
        Shape.ERROR,
        Direction.LOWER,
        tally=f.sums(_absolute, lambda sample: abs(sample.truth)),
        formula=f.ratio,
        scorer="wape",
    ),
    _Named(
        "bias",
        "bias",
        REGRESSION,
        direction=Direction.ZERO,
        tally=f.sums(lambda sample: -f.error(sample)),
        formula=f.mean,
        scorer="bias",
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


_OVER_CLASSES = {"roc_auc": "roc_auc_ovr"} | {
    n: f"{n}_macro" for n in ("f1", "precision", "recall")
}


def scorer_name(name: str, target: Target) -> str:
    """Beyond two classes, scikit-learn wants to be told how to average."""
    return _OVER_CLASSES.get(name, name) if target.n_classes > 2 else name


def named_metric(name: str) -> Metric:
    return KNOWN[name]


def names_for(task: str) -> list[str]:
    return [name for name, metric in METRICS.items() if metric.task == task]
