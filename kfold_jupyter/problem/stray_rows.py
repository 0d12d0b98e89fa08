"""Rows of a spreadsheet that are not data: a repeated header, a line of totals."""

import re

import numpy as np
import pandas as pd

from ..common.errors import InputError
from ..common.words import show
from .columns import is_numeric
from .tidy import as_number

_TOTAL = re.compile(r"\s*(grand |sub)?(totals?|sum)\s*:?\s*", re.IGNORECASE)


def refuse_stray_rows(frame: pd.DataFrame) -> None:
    numeric = [is_numeric(dtype) for dtype in frame.dtypes]
    if all(numeric) or frame.shape[1] < 2 or len(frame) < 4:
        return
    if not any(numeric):
        _refuse_repeated_header(frame)
    _refuse_totals(frame)


def _refuse_repeated_header(frame: pd.DataFrame) -> None:
    rows = frame
    for position, name in enumerate(frame.columns):
        column = rows.iloc[:, position]
        if not (isinstance(name, str) and pd.api.types.is_string_dtype(column.dtype)):
            return
        rows = rows[(column.astype(str) == name).to_numpy(dtype=bool)]
        if rows.empty:
            return
    raise InputError(
        f"The row at index {show(rows.index[0])} repeats the header, as happens when files are "
        f"joined. Remove it, as with X[X[{show(frame.columns[0])}] != {show(frame.columns[0])}]."
    )


def _refuse_totals(frame: pd.DataFrame) -> None:
    tail = frame.iloc[-4:].to_numpy(dtype=object)
    for back, row in zip(range(4, 0, -1), tail, strict=True):
        label = next((c for c in row if isinstance(c, str) and _TOTAL.fullmatch(c)), None)
        if label is None:
            continue
        end = len(frame) - back
        for position, name in enumerate(frame.columns):
            numbers = as_number(frame.iloc[: end + 1, position])
            summed = np.isclose(np.nansum(numbers[:-1]), numbers[-1], rtol=1e-3)
            if summed and np.count_nonzero(np.nan_to_num(numbers[:-1])) > 1:
                raise InputError(
                    f"The row at index {show(frame.index[end])} is labelled {show(label)} and "
                    f"holds the sum of {show(name)}, so it is not data. Remove it, as with "
                    f"X.iloc[:-{back}]."
                )
