"""What a metric is, and the rows that it scores."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np

from ..common.types import Array
from ..data.target import Target
from ..folds.splits import Splits
from ..models.prediction import Prediction


class Response(Enum):
    PREDICTIONS = "predictions"
    PROBABILITIES = "probabilities"
    SCORES = "probabilities or decision values"
    MODEL = "the fitted model"


class Direction(Enum):
    HIGHER = "higher is better"
    LOWER = "lower is better"
    ZERO = "nearest to zero is best"
    UNKNOWN = "neither direction is known to be better"


class Shape(Enum):
    """The range of a metric, which shapes its interval."""

    UNIT = "0 to 1"
    ERROR = "0 and up"
    EXPLAINED = "up to 1"
    SIGNED = "-1 to 1"
    OTHER = "unknown"


@dataclass(frozen=True)
class Sample:
    target: Target
    truth: Array
    prediction: Prediction
    weights: Array | None = None

    def take(self, rows: Any) -> "Sample":
        weights = None if self.weights is None else self.weights[rows]
        return Sample(self.target, self.truth[rows], self.prediction.take(rows), weights)

    def ranks(self, label: int, by_proba: bool) -> Array:
        """How strongly each row is taken for one class.

        As in scikit-learn, decision values come first, since probabilities round to ties near 0
        and 1. Beyond two classes, its ROC AUC alone goes `by_proba`.
        """
        decision, proba = self.prediction.decision, self.prediction.proba
        if decision is not None and self.target.n_classes == 2:
            return np.asarray(decision[:, 0] * (1 if label else -1))
        scores = proba if decision is None or (by_proba and proba is not None) else decision
        assert scores is not None
        return scores[:, label]


# Sums over the rows of each part: (sample, part of each row, number of parts) -> (parts, sums).
Tally = Callable[[Sample, Array, int], Array]


@dataclass(frozen=True, eq=False)
class Metric:
    """Either a `formula` over tallies that add up across folds, or a `direct` function of rows."""

    name: str
    label: str
    task: str | None
    shape: Shape = Shape.OTHER
    direction: Direction = Direction.HIGHER
    needs: Response = Response.PREDICTIONS
    tally: Tally | None = None
    formula: Callable[[Array, Target], Array] | None = None
    direct: Callable[[Sample], float] | None = None
    averaged: bool = False  # The score is the mean over folds, since pooling would bias it.
    trials: Callable[[Sample], float] | None = None  # N in the Wilson interval.
    objection: Callable[[Sample], str] | None = None  # Why the metric is undefined, if it is.
    scorer: Any = None  # Its name in scikit-learn or else here, or the user's own object.
    part: tuple[str, Any] | None = None  # For an entry of a dict: its metric's name, and its key.
    # What trying the user's function showed.
    fed_labels: bool = False  # It is made for scores, and gets labels.
    contradicted: bool = False  # Its stated direction is the wrong one.

    @property
    def measure(self) -> str:
        """The name under which a fit returns this score, if it needs the fitted model."""
        return self.part[0] if self.part else self.name

    @property
    def sign(self) -> int:
        return -1 if self.direction is Direction.LOWER else 1

    @property
    def is_own(self) -> bool:
        return not isinstance(self.scorer, str)

    def as_scorer(self, scores: bool = False, flipped: bool = False) -> str:
        """How the user would state all that is known of their function, for a remedy."""
        higher = (self.direction is not Direction.LOWER) != flipped
        wants = scores or self.needs in (Response.PROBABILITIES, Response.SCORES)
        response = ", response_method='predict_proba'" if wants else ""
        return f"make_scorer(your_function{response}, greater_is_better={higher})"

    def sign_at(self, score: Any) -> Any:
        """1 where a higher score than this would be better, and -1 where a lower one would."""
        return np.where(score > 0, -1, 1)[()] if self.direction is Direction.ZERO else self.sign

    def merit(self, score: Any) -> Any:
        """The score on a scale where higher is better."""
        return self.sign_at(score) * score

    def averages_over(self, splits: Splits) -> bool:
        # Pooling over time folds would credit a model with the trend between them.
        trending = self.shape is Shape.EXPLAINED and splits.times is not None
        return self.needs is Response.MODEL or (
            (self.averaged or trending) and not splits.leaves_one_out
        )

    def obstacle(self, sample: Sample) -> str:
        found = sample.prediction
        lacks_scores = found.proba is None and found.decision is None
        if (self.needs is Response.PROBABILITIES and found.proba is None) or (
            self.needs is Response.SCORES and lacks_scores
        ):
            return "needs probabilities"
        return self.objection(sample) if self.objection else ""

    def from_tallies(self, tallies: Array, target: Target) -> Array:
        assert self.formula
        with np.errstate(all="ignore"):
            return np.asarray(self.formula(tallies, target), dtype=float)

    def score(self, sample: Sample) -> float:
        if self.tally:
            whole = np.zeros(len(sample.truth), dtype=int)
            return float(self.from_tallies(self.tally(sample, whole, 1), sample.target)[0])
        assert self.direct
        return self.direct(sample)
