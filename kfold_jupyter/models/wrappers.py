"""What stands around a model: labels coded as 0, 1, 2..., and the pipeline that reads a table."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.metaestimators import available_if

from ..common.sklearn_compat import positive_label, with_positive_label
from ..common.standalone import standalone
from ..common.types import Array, Estimator, Rows
from .traits import LABEL_PARAMETERS


def _offers(method: str) -> Any:
    return available_if(lambda self: hasattr(vars(self).get("estimator_", self.estimator), method))


def _learnt(holder: Any, name: str) -> Any:
    """A fitted attribute of the estimator inside, such as `coef_`."""
    if holder is None or name.startswith("_") or not name.endswith("_"):
        raise AttributeError(f"{name!r} is not here, but the estimator inside may have it.")
    return getattr(holder, name)


@standalone
class CodedLabels(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Fits `estimator` on 0, 1, 2... and predicts the original labels.

    With `reverse`, the first of two classes is the one that becomes 1.
    """

    def __init__(self, estimator: Estimator, reverse: bool = False) -> None:
        self.estimator = estimator
        self.reverse = reverse

    def __getattr__(self, name: str) -> Any:
        return _learnt(vars(self).get("estimator_"), name)

    def get_metadata_routing(self) -> Any:
        return get_routing_for_object(self.estimator)

    def fit(self, X: Rows, y: Any, **fit_params: Any) -> "CodedLabels":
        self.classes_, codes = np.unique(np.ravel(y), return_inverse=True)
        self.order_ = np.arange(len(self.classes_))[:: -1 if self.reverse else 1]
        code_of = dict(zip(self.classes_.tolist(), self.order_.tolist(), strict=True))
        self.estimator_ = clone(self.estimator, safe=False)
        recode_labels(self.estimator_, code_of)
        self.estimator_.fit(X, self.order_[codes], **fit_params)
        return self

    def predict(self, X: Rows) -> Any:
        codes = np.asarray(self.estimator_.predict(X), dtype=int).ravel()
        return self.classes_[self.order_[codes]]

    @_offers("predict_proba")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Rows) -> Any:
        return self.estimator_.predict_proba(X)[:, self.order_]

    @_offers("decision_function")  # type: ignore[untyped-decorator]
    def decision_function(self, X: Rows) -> Any:
        return self.estimator_.decision_function(X) * (-1 if self.reverse else 1)


def recode_labels(estimator: Estimator, code_of: dict[Any, Any]) -> None:
    """Replace the labels that its parameters name."""
    for name, value in estimator.get_params().items():
        if (recoded := _recoded(name, value, code_of)) is not value:
            estimator.set_params(**{name: recoded})


def _recoded(name: str, value: Any, code_of: dict[Any, Any]) -> Any:
    if name.endswith("scoring") and isinstance(value, dict):
        return {key: _recoded(name, scorer, code_of) for key, scorer in value.items()}
    if name.endswith("scoring") and positive_label(value) in code_of:
        return with_positive_label(value, code_of[positive_label(value)])
    if name.endswith(("pos_label", "constant")) and np.isscalar(value):
        return code_of.get(value, value)
    if name.endswith((*LABEL_PARAMETERS, "param_grid", "param_distributions")):
        if isinstance(value, list):
            return [_recoded(name, each, code_of) for each in value]
        if isinstance(value, dict) and name.endswith(LABEL_PARAMETERS):
            return {code_of[label]: each for label, each in value.items() if label in code_of}
        if isinstance(value, dict):
            return {key: _recoded(key, each, code_of) for key, each in value.items()}
    return value


@standalone
class TablePipeline(Pipeline):  # type: ignore[misc]
    """A pipeline from raw rows. It shows its last step's fitted attributes as its own."""

    def __getattr__(self, name: str) -> Any:
        return _learnt(self.steps[-1][1] if "steps" in vars(self) else None, name)

    def __sklearn_is_fitted__(self) -> bool:
        return True  # Its steps say if they are not. The usual check needs tags, which some lack.

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the features that the predictor gets."""
        names, steps = input_features, [step for _, step in self.steps]
        while steps:
            step = steps.pop(0)
            step = step.estimator_ if type(step).__name__ == "CodedLabels" else step
            if isinstance(step, Pipeline):
                steps[:0] = [inner for _, inner in step.steps]
            elif hasattr(step, "transform") and (steps or not hasattr(step, "predict")):
                names = step.get_feature_names_out(names)
        return np.asarray(names, dtype=object)
