"""What a cell's split returns: this fold's rows of each array, without the held-out targets."""

from typing import Any

import numpy as np
import pandas as pd

from ...common.types import Array
from ...common.words import show
from ...data.dataset import read_dataset
from ...data.table import Table
from ...preparation.encoded import Needs, encoded
from .served import as_array
from .withheld import Reason, Source, blanks


def rows_of(value: Any, rows: Array) -> Any:
    if isinstance(value, list | tuple):
        return [value[row] for row in rows]
    return value.take(rows) if hasattr(value, "iloc") else value[rows]


def withholding(train: Any, test: Any, columns: dict[int, Reason], name: str) -> Any:
    """`test` with blanks in these columns."""
    n_rows, width = len(test), int(np.prod(np.shape(as_array(test[:1]))[1:]))
    if len(columns) == width or np.ndim(as_array(test[:1])) != 2:
        column = blanks(n_rows, Source(train, repr(name)))
        if isinstance(test, pd.Series):
            return pd.Series(column, test.index, name=test.name)
        whole = column if np.ndim(as_array(test[:1])) == 1 else np.tile(column[:, None], width)
        return (
            pd.DataFrame(whole, test.index, test.columns)
            if isinstance(test, pd.DataFrame)
            else whole
        )
    ours, frame = pd.DataFrame(as_array(train)), pd.DataFrame(as_array(test))
    for place, reason in columns.items():
        label = (
            show(frame.columns[place])
            if isinstance(test, pd.DataFrame)
            else f"column {place} of {name!r}"
        )
        frame.isetitem(place, blanks(n_rows, Source(ours.iloc[:, place], label, reason)))
    return frame if isinstance(test, pd.DataFrame) else frame.to_numpy()


def prepared(value: Any, y: Array, train: Array, task: str, kept: list[int], seed: int) -> Any:
    """Imputed, encoded and scaled by the training rows, but for the columns that are `kept`."""
    frame = pd.DataFrame(value)
    features = frame.drop(columns=frame.columns[kept])
    data = read_dataset(
        Table.snapshot(features),
        y,
        task,
        drop=(),
        positive=None,
        groups=None,
        time=None,
        weights=None,
    )
    preparation = encoded(data, data.features, Needs(scaled=True), seed)
    encoder, read = preparation.encoder, preparation.read(data)
    assert encoder is not None
    seen = encoder.fit_transform(read.take(train), data.target.as_array(train))
    matrix = encoder.transform(read)
    matrix[train] = seen  # Target encoding treats the training rows differently.
    found = pd.DataFrame(matrix, frame.index, encoder.get_feature_names_out())
    return (
        pd.concat([frame.iloc[:, kept], found], axis=1)
        if isinstance(value, pd.DataFrame)
        else matrix
    )
