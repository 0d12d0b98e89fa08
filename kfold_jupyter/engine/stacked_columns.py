"""A long frame's numbers as a source of arrays, without a second copy of them all."""

import numpy as np

from ..common.types import Array

_CHUNK_ROWS = 8192


class StackedColumns:
    ndim = 2

    def __init__(self, columns: list[Array]) -> None:
        self._columns = columns
        self.dtype = np.result_type(*{column.dtype for column in columns})
        self.shape = (len(columns[0]), len(columns))
        self.size = len(columns[0]) * len(columns)

    def take(self, rows: Array, axis: int = 0) -> Array:
        """Row-major, which most estimators would otherwise make one more copy to get."""
        taken = np.empty((len(rows), self.shape[1]), self.dtype)
        for start in range(0, len(rows), _CHUNK_ROWS):
            chunk = slice(start, start + _CHUNK_ROWS)
            for place, column in enumerate(self._columns):
                taken[chunk, place] = column[rows[chunk]]
        return taken
