"""Type names."""

from typing import Any, Protocol, TypeAlias

from numpy.typing import NDArray

CLASSIFICATION, REGRESSION = "classification", "regression"

Array: TypeAlias = NDArray[Any]
Rows: TypeAlias = Any  # A frame, a Series, an array or a sparse matrix.


class Estimator(Protocol):
    """Anything with scikit-learn's `fit`. Its other members differ from class to class."""

    def fit(self, X: Rows, y: Any, /, **params: Any) -> Any: ...
    def __getattr__(self, name: str) -> Any: ...
