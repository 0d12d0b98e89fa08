"""95% intervals: Nadeau and Bengio's corrected t, shaped to the metric's range."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from ..common.types import Array
from ..folds.splits import Splits
from ..metrics.base import Shape

Z_SQUARED = 1.96**2


@dataclass(frozen=True)
class Uncertainty:
    error: float  # The corrected standard error.
    freedom: int

    @property
    def critical(self) -> float:
        return float(stdtrit(self.freedom, 0.975))

    @property
    def half_width(self) -> float:
        return self.critical * self.error


def uncertainty(values: Array, splits: Splits) -> Uncertainty:
    """From a value per fold. Folds share training rows, so the error is more than s/√k."""
    values = values[np.isfinite(values)]
    # Repeats reuse the same rows, so they add no degrees of freedom.
    freedom = min(splits.k, len(values)) - 1
    if freedom < 1:
        return Uncertainty(np.nan, 1)
    if splits.partition:
        overlap = 1 / (splits.k - 1)
    else:
        overlap = splits.n_test.mean() / splits.n_train.mean()
    return Uncertainty(float(values.std(ddof=1) * np.sqrt(1 / len(values) + overlap)), freedom)


def jackknife(whole: Array, without: Array, k: int) -> Array:
    """A value for each of k folds, from the pooled score and the scores without each fold."""
    with np.errstate(invalid="ignore"):
        return np.asarray(k * whole - (k - 1) * without)


def interval(shape: Shape, score: float, half_width: float, trials: float) -> tuple[float, float]:
    if not (np.isfinite(score) and np.isfinite(half_width)):
        return np.nan, np.nan
    if shape is Shape.UNIT:
        low, high = wilson(score, trials)
        return max(0.0, min(low, score - half_width)), min(1.0, max(high, score + half_width))
    if shape is Shape.SIGNED:
        low, high = interval(Shape.UNIT, (score + 1) / 2, half_width / 2, trials)
        return 2 * low - 1, 2 * high - 1
    if shape is Shape.ERROR:
        return _multiplicative(score, half_width)
    if shape is Shape.EXPLAINED:
        least, most = _multiplicative(1 - score, half_width)
        return 1 - most, 1 - least
    if half_width <= 1e-12 * abs(score):
        return np.nan, np.nan
    return score - half_width, score + half_width


def wilson(share: float, trials: float) -> tuple[float, float]:
    centre = share * trials + Z_SQUARED / 2
    reach = np.sqrt(Z_SQUARED * (max(0.0, share * (1 - share)) * trials + Z_SQUARED / 4))
    return (centre - reach) / (trials + Z_SQUARED), (centre + reach) / (trials + Z_SQUARED)


def _multiplicative(size: float, half_width: float) -> tuple[float, float]:
    factor = float(np.exp(min(half_width / size, 700))) if size > 0 else 1.0
    return size / factor, size * factor
