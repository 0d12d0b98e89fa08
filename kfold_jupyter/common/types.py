"""Type names."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Estimator: TypeAlias = Any
Rows: TypeAlias = Any  # A frame, a Series, an array or a sparse matrix.
