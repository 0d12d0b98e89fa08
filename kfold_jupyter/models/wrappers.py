"""A wrapper for classifiers that cannot take the labels as they are."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.metaestimators import available_if

from ..common.types import Array, Estimator, Rows
from .introspect import has_parameters, package_of, walk

LABEL_PARAMETERS = ("class_weight", "sampling_strategy")


def needs_codes(model: Estimator, classes: Array) -> bool:
    """XGBoost wants 0, 1, 2..., and scikit-learn takes fractional labels for quantities."""
    return classes.dtype.kind == "f" or holds_xgboost(model)


def holds_xgboost(model: Estimator) -> bool:
    return any(package_of(part) == "xgboost" for _, part in walk(model))


def _offers(method: str) -> Any:
    return available_if(lambda self: hasattr(self.estimator, method))


class CodedLabels(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Fits `estimator` on 0, 1, 2... and predicts the original labels."""

    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator

    def fit(self, X: Rows, y: Any, **fit_params: Any) -> "CodedLabels":
        self.classes_, codes = np.unique(np.asarray(y), return_inverse=True)
        code_of = {label: code for code, label in enumerate(self.classes_.tolist())}
        self.estimator_ = clone(self.estimator, safe=False)
        for _, part in walk(self.estimator_):
            for name in LABEL_PARAMETERS if has_parameters(part) else ():
                if isinstance(by_label := getattr(part, name, None), dict):
                    by_code = {code_of[k]: v for k, v in by_label.items() if k in code_of}
                    part.set_params(**{name: by_code})
        self.estimator_.fit(X, codes, **fit_params)
        return self

    def predict(self, X: Rows) -> Any:
        return self.classes_[np.asarray(self.estimator_.predict(X), dtype=int).ravel()]

    @_offers("predict_proba")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Rows) -> Any:
        return self.estimator_.predict_proba(X)

    @_offers("decision_function")  # type: ignore[untyped-decorator]
    def decision_function(self, X: Rows) -> Any:
        return self.estimator_.decision_function(X)
