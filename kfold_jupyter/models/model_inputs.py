"""Decide what a model is given: which columns, in which form, prepared or not."""

from types import CodeType
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from ..common.errors import InputError
from ..common.types import Estimator
from ..common.words import count, listing, show
from ..data.columns import Kind, is_numeric
from ..data.dataset import Dataset
from ..preparation.plan import Needs
from .introspect import (
    LIBRARIES,
    active_steps,
    first_steps,
    input_tag,
    last_step,
    members,
    package_of,
    walk,
)

_PREPARERS = ("ColumnTransformer", "FunctionTransformer", "Imputer", "Encoder", "SMOTEN", "SMOTENC")
_VECTORIZERS = ("CountVectorizer", "TfidfVectorizer", "HashingVectorizer")
_SPARSE_LEARNERS = (
    *("LogisticRegression", "LogisticRegressionCV", "Ridge", "RidgeClassifier", "LinearSVC"),
    *("LinearSVR", "SVC", "SGDClassifier", "SGDRegressor", "Perceptron", "MultinomialNB"),
    *("ComplementNB", "BernoulliNB"),
)
_BOOSTERS = ("HistGradientBoosting", "LGBM", "XGB")


def _kind(step: Any) -> str:
    return type(step).__name__


def prepares_itself(model: Estimator) -> bool:
    return any(
        not hasattr(step, "predict")
        and (package_of(step) not in LIBRARIES or _kind(step).endswith(_PREPARERS + _VECTORIZERS))
        for step in first_steps(model)
    )


def reads_text(model: Estimator) -> bool:
    return all(
        any(base.__name__ in _VECTORIZERS for base in type(step).__mro__)
        for step in first_steps(model)
    )


def text_column(data: Dataset, name: str) -> Any:
    """The one column that a text vectorizer should get."""
    usable = data.features + data.row_ids
    worded = [column for column in usable if not is_numeric(data.dtypes[column])]
    free = [column for column in worded if data.column(column).kind is Kind.TEXT]
    for found in (worded, [column for column in worded if column in data.features], free):
        if len(found) == 1:
            return found[0]
    raise InputError(
        f"{name} starts with a text vectorizer, which reads one column, but X has "
        f"{count(len(worded), 'text column')}{': ' * bool(worded)}{listing(map(show, worded))}. "
        "Pass that column alone, or choose it with a ColumnTransformer."
    )


def uses_names(model: Estimator) -> bool:
    """Whether a model made of library parts may look at column names or dtypes."""
    for parameter, value in walk(model):
        if _kind(value) in ("ColumnTransformer", "FunctionTransformer", "SMOTENC"):
            return True
        if (
            "constraints" in parameter or parameter in ("monotonic_cst", "categorical_features")
        ) and (isinstance(value, dict | list | tuple | np.ndarray | pd.Index)):
            return True
    return False


def asked_for(model: Any, data: Dataset) -> list[Any]:
    """The row IDs that a model names, or all of them if it picks columns by position."""
    if not data.row_ids:
        return []
    code = getattr(model, "__code__", None)
    texts = _constants(code) if code else set()
    for _, value in walk(model):
        if _kind(value) == "ColumnTransformer":
            picks = [pick for _, _, pick in value.transformers if not callable(pick)]
            if any(isinstance(p, slice) or np.asarray(p).dtype.kind in "bi" for p in picks):
                return data.row_ids
            texts |= {name for pick in picks for name in np.ravel(pick).tolist()}
        elif _kind(value) == "FunctionTransformer":
            texts |= _constants(getattr(value.func, "__code__", None))
        elif package_of(value) not in LIBRARIES and hasattr(value, "fit"):
            texts |= {part for _, part in walk(value) if isinstance(part, str)}
    return [name for name in data.row_ids if name in texts]


def _constants(code: Any) -> set[Any]:
    if isinstance(code, CodeType):
        return _constants(code.co_consts)
    if isinstance(code, tuple | frozenset):
        return {text for part in code for text in _constants(part)}
    return {code} if isinstance(code, str) else set()


def takes_missing(model: Estimator) -> bool:
    if isinstance(model, Pipeline):
        for step in active_steps(model):
            if _kind(step).endswith("Imputer"):
                return True
            if not takes_missing(step):
                return False
        return True
    inner = members(model)
    if inner and not _kind(model).startswith(("RandomForest", "ExtraTrees", "AdaBoost")):
        return all(map(takes_missing, inner))
    return input_tag(model, "allow_nan")


def needs_of(model: Estimator, scaled: bool) -> Needs:
    firsts = first_steps(model)
    alone = not isinstance(model, Pipeline) or len(active_steps(model)) == 1
    return Needs(
        scaled=scaled,
        takes_missing=takes_missing(model),
        sparse_text=alone
        and all(_kind(step) in _SPARSE_LEARNERS for step in firsts)
        and getattr(model, "solver", None) not in ("cholesky", "svd"),
        non_negative=any(
            getattr(value, "__name__", "") == "chi2"
            or (hasattr(value, "fit") and input_tag(value, "positive_only"))
            for _, value in walk(model)
        ),
        ordinal=alone and _kind(last_step(model)).startswith(_BOOSTERS),
    )


def refuse_infinities(data: Dataset) -> None:
    for column in data.columns:
        if column.kind is Kind.NUMBER and (found := int(np.isinf(column.values).sum())):
            raise InputError(
                f"Column {show(column.name)} is infinite in {count(found, 'row')}, often from a "
                "division by zero. Make those gaps with X.replace([np.inf, -np.inf], np.nan), "
                "or leave the column out with drop."
            )
