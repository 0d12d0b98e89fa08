"""A long frame's numbers as a source of arrays, without a second copy of them all."""

import numpy as np
import pandas as pd

from ..common.types import Array

_CHUNK_ROWS = 8192


class StackedColumns:
    ndim = 2

    def __init__(self, frame: pd.DataFrame, names: list[object]) -> None:
        self._columns = [frame.iloc[:, frame.columns.get_loc(name)].to_numpy() for name in names]
        self.dtype = np.result_type(*{column.dtype for column in self._columns})
        self.shape = (len(frame), len(names))
        self.size = len(frame) * len(names)

    def take(self, rows: Array, axis: int = 0) -> Array:
        """Row-major, which most estimators would otherwise make one more copy to get."""
        taken = np.empty((len(rows), self.shape[1]), self.dtype)
        for start in range(0, len(rows), _CHUNK_ROWS):
            chunk = slice(start, start + _CHUNK_ROWS)
            for place, column in enumerate(self._columns):
                taken[chunk, place] = column[rows[chunk]]
        return taken
