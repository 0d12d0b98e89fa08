"""Call a function model, directly or dressed as an estimator."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from ..common.standalone import standalone
from ..common.types import Array, Rows
from ..common.words import listing
from ..data.target import Target
from .introspect import last_step
from .prediction import Prediction, PredictionError, predict, read_output

MOST_OUTPUTS = 100


@dataclass(frozen=True)
class FoldRows:
    """For a function that sets `takes_fold`. A refit has no test rows, and the number 0."""

    train: Array
    test: Array | None = None
    number: int = 0


class Outputs(dict[str, Any]):
    """Several models' predictions by name. `distinct` leaves out second names for one."""

    def __init__(self, pairs: Iterable[tuple[str, Any]], distinct: list[str]) -> None:
        super().__init__(pairs)
        self.distinct = distinct


class SeveralOutputsError(PredictionError):
    """A function that was taken for one model is several."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(f"The code predicts for several models: {listing(names)}.")
        self.names = names


def call_function(
    function: Callable[..., Any],
    X_train: Rows,
    y_train: Any,
    X_test: Rows,
    weights: Array | None,
    fold: FoldRows | None,
) -> Callable[[Array | None, str | None], Prediction]:
    """Call it once. What comes back reads its output, or one named part of that, in the classes."""
    n_rows, index, labels = (
        X_test.shape[0],
        getattr(X_test, "index", None),
        pd.unique(np.ravel(y_train)),
    )
    keywords: dict[str, Any] = {} if weights is None else {"sample_weight": weights}
    keywords |= {"fold": fold} if getattr(function, "takes_fold", False) else {}
    whole = function(X_train, y_train, X_test, **keywords)

    def read(classes: Array | None, name: str | None) -> Prediction:
        output = _named_part(whole, name) if isinstance(whole, Mapping) else whole
        if isinstance(output, Prediction):
            return output
        if isinstance(output, pd.Series | pd.DataFrame) and isinstance(index, pd.Index):
            output = _in_test_order(output, index)
        seen = None if classes is None else np.flatnonzero(pd.Index(classes).isin(labels))
        return read_output(output, n_rows, classes, seen)

    return read


def _named_part(outputs: Mapping[Any, Any], name: str | None) -> Any:
    parts = {str(key): value for key, value in outputs.items()}
    if not 0 < len(parts) <= MOST_OUTPUTS:
        raise PredictionError(
            f"The code predicts {len(parts):,} times, and 1 to {MOST_OUTPUTS} can be compared. "
            "Score or keep only the predictions that matter."
        )
    if name is None:
        raise SeveralOutputsError(getattr(outputs, "distinct", list(parts)))
    if name not in parts:
        raise PredictionError(f"This fold has no prediction {name!r}. Use the same names in all.")
    return parts[name]


def _in_test_order(output: Any, index: pd.Index) -> Any:
    """Code that sorts or groups X_test returns its rows in another order."""
    theirs = output.index
    renumbered = theirs.equals(pd.RangeIndex(len(theirs)))
    if renumbered or len(theirs) != len(index) or theirs.equals(index):
        return output
    if theirs.nlevels != index.nlevels or not index.isin(theirs).all():
        return output
    if not index.is_unique:
        raise PredictionError(
            "The predictions are in another order than X_test, and its index has repeats, so they "
            "cannot be matched. Keep the order, or pass X.reset_index(drop=True)."
        )
    return output.loc[index]


class FunctionModel(BaseEstimator):  # type: ignore[misc]
    """Keeps the training rows, and calls the function on them for each prediction."""

    fold: FoldRows | None = None

    def __init__(
        self, function: Callable[..., Any], classes: Array | None = None, output: str | None = None
    ) -> None:
        self.function, self.classes, self.output = function, classes, output

    def __sklearn_clone__(self) -> "FunctionModel":
        return type(self)(self.function, self.classes, self.output)

    def fit(self, X: Rows, y: Any, sample_weight: Array | None = None) -> "FunctionModel":
        self.X_, self.y_, self.weights_ = X.copy(), y.copy(), sample_weight
        self.classes_ = self.classes
        return self

    def prediction(self, X: Rows) -> Prediction:
        copies = self.X_.copy(), self.y_.copy(), X.copy()
        read = call_function(self.function, *copies, self.weights_, self.fold)
        return read(self.classes, self.output)

    def predict(self, X: Rows) -> Array:
        values = self.prediction(X).values
        return values if self.classes is None else self.classes[values]


@standalone
class FunctionRegressor(RegressorMixin, FunctionModel):  # type: ignore[misc]
    pass


@standalone
class FunctionClassifier(ClassifierMixin, FunctionModel):  # type: ignore[misc]
    def predict_proba(self, X: Rows) -> Array:
        if (proba := self.prediction(X).proba) is None:
            raise PredictionError("The function returns labels. Return probabilities instead.")
        return proba


def as_estimator(function: Callable[..., Any], target: Target, output: str | None) -> Any:
    kind = FunctionClassifier if target.n_classes else FunctionRegressor
    return kind(function, target.classes, output)


def tell_fold(model: Any, fold: FoldRows) -> None:
    final = last_step(model)
    if isinstance(final, FunctionModel) and getattr(final.function, "takes_fold", False):
        final.fold = fold


def predict_any(
    model: Any, X: Rows, classes: Array | None, copy: bool, scored: bool = True
) -> Prediction:
    """`predict`, but a function is called once only and may return labels or probabilities."""
    if not isinstance(final := last_step(model), FunctionModel):
        return predict(model, X, classes, copy, scored)
    return final.prediction(X if final is model else model[:-1].transform(X))
