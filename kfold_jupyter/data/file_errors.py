"""Signs that a file was misread: a wrong separator or header, a row that is not data."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..common.errors import InputError
from ..common.words import show
from .columns import is_numeric
from .numbers import number_notation
from .readers import as_number

SEPARATORS = {"semicolon": ";", "tab": "\t", "bar": "|", "comma": ","}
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


@dataclass(frozen=True)
class Misreading:
    cause: str
    in_code: str
    in_panel: str
    is_doubtful: bool = False

    @property
    def for_code(self) -> str:
        return f"{self.cause}. {self.in_code}."


def misread_file(frame: pd.DataFrame, wanted: Any = None) -> Misreading | None:
    """Recognise what a wrong separator or header row leaves behind."""
    names = [str(name) for name in frame.columns]
    for word, mark in SEPARATORS.items():
        if len(names) == 1 and mark in names[0] and not names[0].startswith("sep="):
            return Misreading(
                f"The table is one column full of {word}s, so the file was read with the wrong "
                "separator",
                f"Read it with sep={mark!r}",
                f"Set Separator to {word}",
            )
    top = frame.head(20).reset_index(allow_duplicates=True).astype(str)
    cells = top.map(lambda cell: str(cell).strip())
    below = wanted is not None and (cells == str(wanted)).to_numpy().any()
    unnamed = sum(name.startswith("Unnamed") for name in names) >= max(2, len(names)) / 2
    if below or (unnamed and len(names) > 2) or names[0].startswith("sep="):
        sign = f"{show(wanted)} stands in a row of data" if below else "Most columns are Unnamed"
        return Misreading(
            f"{sign}, so the file was read with the wrong header row",
            "Skip the lines above the header with skiprows= or header=",
            "Set Header row to the line that holds the column names",
        )
    if len(names) == 1 and len(names[0].split()) > 1 and str(wanted) in names[0].split():
        cause = "The file was read with the wrong separator"
        return Misreading(cause, r"Read it with sep=r'\s+'", "Set Separator to spaces")
    numbers = [name for name in names if number_notation(pd.Series([name]), np.ones(1))]
    if len(numbers) > len(names) / 2 and isinstance(frame.columns[0], str):
        return Misreading(
            "Most column names are numbers, so the file may have no header row",
            "Read it with header=None and names=[...]",
            "If so, set Header row to 0",
            is_doubtful=True,
        )
    return None
