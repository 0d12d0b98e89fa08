"""What goes with the rows into a fit: labels, weights and inner folds."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from sklearn import config_context

from ..common.types import Array, Estimator, Rows
from ..data.target import Target
from .inner_folds import set_inner_folds
from .weights import WEIGHT, weight_keyword


@dataclass(frozen=True, eq=False)
class Training:
    target: Target
    seed: int
    # For the user's own code: the type of y, and the index that a Series gets.
    container: type | None = None
    index: pd.Index | None = None
    weights: Array | None = None  # None if the model takes none.
    routed: tuple[str, ...] = ()  # The names under which metadata routing passes them.
    # Set only if the model has inner folds.
    groups: Array | None = None
    times: Array | None = None
    gap: int = 0

    @property
    def has_inner_folds(self) -> bool:
        return self.groups is not None or self.times is not None

    def labels(self, rows: Array, for_library: bool = False) -> Any:
        if for_library or self.container is None or self.index is None:
            return self.target.as_array(rows)
        return self.target.as_given(rows, self.index, self.container)

    def set_inner_folds(self, estimator: Estimator, y: Any, rows: Array) -> None:
        if self.has_inner_folds:
            groups, times = (None if p is None else p[rows] for p in (self.groups, self.times))
            classify = bool(self.target.n_classes)
            set_inner_folds(estimator, y, groups, times, classify, self.seed, self.gap)

    def weight_keywords(self, model: Any) -> tuple[str, ...]:
        if self.weights is None:
            return ()
        return self.routed or (weight_keyword(model, any_keyword=True) or WEIGHT,)

    def fit(self, model: Estimator, X: Rows, y: Any, rows: Array) -> None:
        """Fit in place on X and y, which hold these `rows` of the data."""
        self.set_inner_folds(model, y, rows)
        if self.weights is None:
            model.fit(X, y)
            return
        # With routing on, scikit-learn refuses keywords such as ridge__sample_weight.
        with config_context(enable_metadata_routing=bool(self.routed)):
            model.fit(X, y, **dict.fromkeys(self.weight_keywords(model), self.weights[rows]))
