"""The first step of a refitted model: raw rows in, features out."""

from collections.abc import Callable
from typing import Any

from sklearn.base import BaseEstimator, TransformerMixin

from ..common.types import Rows


class Reader(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Like FunctionTransformer, which however refuses column names of mixed types."""

    def __init__(self, func: Callable[..., Any], kw_args: dict[str, Any]) -> None:
        self.func = func
        self.kw_args = kw_args

    def fit(self, X: Rows, y: Any = None) -> "Reader":
        return self

    def transform(self, X: Rows) -> Rows:
        return self.func(X, **self.kw_args)

    def __sklearn_is_fitted__(self) -> bool:
        return True
