"""What stands in a cell where the held-out targets would be, and why a statement cannot run."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from ...common.errors import InputError
from ...common.types import Array


class Reason(Enum):
    """The value is the error for a prediction that depends on such a statement."""

    TARGET = (
        "On line {line} the cell reads the held-out targets ({name}) before it has a prediction. "
        "A model that sees the answers gets a score that means nothing. For early stopping, split "
        "X_train and y_train again. Otherwise keep the targets out of the frames, loaders and "
        "functions that lead to the prediction."
    )
    DERIVED = (
        "On line {line} the cell uses {name}, which is made from the target above the split, and "
        "so from held-out answers. Compute it below the split, from the training rows. If it only "
        "looks back in time, make it a column in an earlier cell."
    )
    WHOLE = (
        "On line {line} the cell uses {name}, which holds the test rows too. Work from the "
        "training rows and the test features, or make the split with train_test_split. To score a "
        "model as it is, leave out its fit."
    )
    HIDDEN = (
        "On line {line} the cell scores a model inside a function, a comprehension or a skipped "
        "statement, where its predictions cannot be had. Collect them in a dict, as in "
        "y_pred = {{name: model.predict(X_test)}}."
    )
    OUTPUT = (
        "On line {line} the cell draws or saves, which is skipped, but its prediction depends on "
        "that. Give the drawing or saving a statement of its own."
    )
    RELOADED = (
        "On line {line} the cell loads a file that it saves. Saving is skipped, so the file would "
        "be an old one that has seen the test rows. Use the variable itself; for a checkpoint, "
        "keep a copy.deepcopy of it."
    )


@dataclass(frozen=True)
class Cause:
    reason: Reason
    line: int
    name: str = ""

    def error(self) -> InputError:
        return InputError(self.reason.value.format(line=self.line, name=self.name))


@dataclass(frozen=True, eq=False)
class Source:
    """One withheld column. `shadow` is its training side, which shows its scale or its codes."""

    shadow: Any
    name: str
    reason: Reason = Reason.TARGET


class TouchedError(BaseException):
    """Not an `Exception`, so that no library takes it for a failed conversion and carries on."""

    def __init__(self, source: Source) -> None:
        self.source = source


class Blank:
    """One held-out target. It has no value, and any attempt to compute with it stops the cell."""

    __slots__ = ("row", "source")

    def __init__(self, row: int, source: Source) -> None:
        self.row, self.source = row, source

    def __repr__(self) -> str:
        return "<held out>"

    def __deepcopy__(self, memo: Any) -> "Blank":
        return self

    def _touched(self, *_: Any) -> NoReturn:
        raise TouchedError(self.source)

    __float__ = __int__ = __bool__ = __hash__ = __neg__ = __abs__ = __round__ = _touched
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __pow__ = __rpow__ = _touched
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _touched
    __truediv__ = __rtruediv__ = __floordiv__ = __mod__ = _touched


def blanks(n_rows: int, source: Source) -> Array:
    found = np.empty(n_rows, dtype=object)
    found[:] = [Blank(row, source) for row in range(n_rows)]
    return found


def blank_column(value: Any) -> Array | None:
    """The first withheld column in a value."""
    columns: Iterator[Any]
    if isinstance(value, pd.DataFrame):
        places = (n for n, dtype in enumerate(value.dtypes) if pd.api.types.is_object_dtype(dtype))
        columns = (value.iloc[:, place].to_numpy() for place in places)
    elif isinstance(value, pd.Series | np.ndarray) and value.dtype == object and value.size:
        columns = iter(np.asarray(value).reshape(len(value) if value.ndim else 1, -1).T)
    elif isinstance(value, list) and value and type(value[0]) is Blank:
        return np.array(value, dtype=object)
    else:
        return None
    return next((each for each in columns if len(each) and type(each[0]) is Blank), None)


def source_of(value: Any) -> Source | None:
    """The source of a value that holds nothing but withheld targets."""
    if type(value) is Blank:
        return value.source
    if isinstance(value, pd.DataFrame | np.ndarray) and value.ndim == 2 and value.shape[1] > 1:
        row: Any = np.asarray(value[:1]).ravel() if len(value) else [None]
        return row[0].source if all(type(each) is Blank for each in row) else None
    column = blank_column(value)
    return None if column is None else column[0].source
