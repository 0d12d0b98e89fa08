"""ROC and precision-recall, from one sort, with tied scores taken as one threshold."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..common.types import Array
from .base import Sample


@dataclass(frozen=True)
class Curve:
    """The weight of true and of false alarms at each threshold, from the strictest."""

    hits: Array
    false_alarms: Array

    @property
    def roc(self) -> tuple[Array, Array]:
        rates = (np.append(0, part / part[-1]) for part in (self.false_alarms, self.hits))
        return next(rates), next(rates)

    @property
    def precision_recall(self) -> tuple[Array, Array]:
        alarms = self.hits + self.false_alarms
        precision = np.divide(self.hits, alarms, out=np.ones(len(alarms)), where=alarms > 0)
        return np.append(0, self.hits / self.hits[-1]), np.append(precision[0], precision)


def curve(sample: Sample, label: int, for_roc: bool) -> Curve | None:
    """One class against the rest; None unless both occur."""
    ranks, positive = sample.ranks(label, by_proba=for_roc), sample.truth == label
    if positive.all() or not positive.any():
        return None
    order = np.argsort(ranks)[::-1]
    ranks, positive = ranks[order], positive[order]
    ends = np.append(np.flatnonzero(ranks[1:] != ranks[:-1]), len(ranks) - 1)
    weights = 1.0 if sample.weights is None else sample.weights[order]
    found = Curve(np.cumsum(positive * weights)[ends], np.cumsum(~positive * weights)[ends])
    return found if found.hits[-1] and found.false_alarms[-1] else None


def roc_area(found: Curve) -> float:
    false_rate, true_rate = found.roc
    return float(np.diff(false_rate) @ (true_rate[1:] + true_rate[:-1]) / 2)


def precision_area(found: Curve) -> float:
    recall, precision = found.precision_recall
    return float(np.diff(recall) @ precision[1:])


def over_classes(area: Callable[[Curve], float]) -> Callable[[Sample], float]:
    """For the positive class, or the mean over each class against the rest."""

    def score(sample: Sample) -> float:
        target = sample.target
        areas = []
        for label in range(target.n_classes) if target.positive is None else [target.positive]:
            if (found := curve(sample, label, area is roc_area)) is None:
                return np.nan
            areas.append(area(found))
        return sum(areas) / len(areas)

    return score
