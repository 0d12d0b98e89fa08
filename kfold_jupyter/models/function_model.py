"""Call a function model, directly or dressed as an estimator."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from ..common.standalone import standalone
from ..common.types import Array, Rows
from ..data.target import Target
from .introspect import last_step
from .prediction import Prediction, PredictionError, predict, read_output


def call_function(
    function: Callable[..., Any],
    X_train: Rows,
    y_train: Any,
    X_test: Rows,
    classes: Array | None,
    **keywords: Any,
) -> Prediction:
    n_rows, index = X_test.shape[0], getattr(X_test, "index", None)
    seen = None if classes is None else np.flatnonzero(pd.Index(classes).isin(np.ravel(y_train)))
    output = function(X_train, y_train, X_test, **keywords)
    if isinstance(output, pd.Series | pd.DataFrame) and isinstance(index, pd.Index):
        output = _in_test_order(output, index)
    return read_output(output, n_rows, classes, seen)


def _in_test_order(output: Any, index: pd.Index) -> Any:
    """Code that sorts or groups X_test returns its rows in another order."""
    theirs = output.index
    renumbered = theirs.equals(pd.RangeIndex(len(theirs)))
    if renumbered or len(theirs) != len(index) or theirs.equals(index):
        return output
    if index.is_unique and theirs.is_unique and theirs.nlevels == index.nlevels:
        return output.loc[index] if index.isin(theirs).all() else output
    return output


class FunctionModel(BaseEstimator):  # type: ignore[misc]
    """Keeps the training rows, and calls the function on them for each prediction."""

    def __init__(self, function: Callable[..., Any], classes: Array | None = None) -> None:
        self.function = function
        self.classes = classes

    def __sklearn_clone__(self) -> "FunctionModel":
        return type(self)(self.function, self.classes)

    def fit(self, X: Rows, y: Any, sample_weight: Array | None = None) -> "FunctionModel":
        self.X_, self.y_ = X.copy(), y.copy()
        self.keywords_ = {} if sample_weight is None else {"sample_weight": sample_weight}
        self.classes_ = self.classes
        return self

    def prediction(self, X: Rows) -> Prediction:
        copies = self.X_.copy(), self.y_.copy(), X.copy()
        return call_function(self.function, *copies, self.classes, **self.keywords_)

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


def as_estimator(function: Callable[..., Any], target: Target) -> Any:
    return (FunctionClassifier if target.n_classes else FunctionRegressor)(function, target.classes)


def predict_any(
    model: Any, X: Rows, classes: Array | None, copy: bool, scored: bool = True
) -> Prediction:
    """`predict`, but a function is called once only and may return labels or probabilities."""
    if not isinstance(final := last_step(model), FunctionModel):
        return predict(model, X, classes, copy, scored)
    return final.prediction(X if final is model else model[:-1].transform(X))
