"""The first step of a refitted model: new rows in, read as the training table was."""

import copy
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from ..common.standalone import standalone
from ..common.types import Array, Rows
from ..common.words import listing, show
from ..data.readers import (
    as_array,
    as_category,
    as_date_parts,
    as_documents,
    as_frame,
    as_number,
    as_records,
    as_text,
    as_year,
    date_part_names,
    is_foreign_frame,
    read_columns,
)
from .conform import like_categories, like_dates, like_levels, like_numbers, refuse_column

# By name, since a pickle would refer to the functions through this package.
READERS: dict[str, Any] = {
    read.__name__: read
    for read in (as_number, as_date_parts, as_year, as_category, as_text, as_documents)
}


@standalone
class ColumnReader(BaseEstimator):  # type: ignore[misc]
    """Picks a model's columns by name, checks them against their `dtypes` and converts them.

    `places` are their positions in a table of `width` columns, for rows without names. `labels`
    are the names that the model sees. By label, `conversions` holds a reader's name and settings,
    and `unread` the texts that counted as missing. `form` is "frame", "series", "array",
    "records", or "matrix" for rows that need nothing but picking.
    """

    def __init__(
        self,
        columns: list[Any],
        dtypes: list[Any],
        places: list[int],
        width: int,
        named: bool,
        labels: list[Any],
        conversions: dict[Any, tuple[str, dict[str, Any]]],
        unread: dict[Any, tuple[str, ...]],
        form: str,
    ) -> None:
        self.columns, self.dtypes, self.places, self.width = columns, dtypes, places, width
        self.named, self.labels, self.form = named, labels, form
        self.conversions, self.unread = conversions, unread

    def __repr__(self, N_CHAR_MAX: int = 0) -> str:
        return f"ColumnReader({listing(map(show, self.columns))})"

    def __sklearn_clone__(self) -> "ColumnReader":
        return copy.copy(self)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    @property
    def feature_names_in_(self) -> Array:
        return np.array([str(name) for name in self.columns], dtype=object)

    @property
    def n_features_in_(self) -> int:
        return len(self.columns)

    @property
    def labels_out(self) -> list[Any]:
        dated = [label for label, (how, _) in self.conversions.items() if how == "as_date_parts"]
        return [*self.labels, *(part for label in dated for part in date_part_names(label))]

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return np.array([str(label) for label in self.labels_out], dtype=object)

    def fit(self, X: Rows, y: Any = None) -> "ColumnReader":
        return self

    def transform(self, X: Rows) -> Rows:
        if self.form == "matrix":
            rows = X.tocsr() if hasattr(X, "tocsr") else np.asarray(X)
            return rows[:, self._places_among(rows.shape[1])]
        frame = self._pick(X).set_axis(pd.Index(self.labels, tupleize_cols=False), axis=1)
        checks: dict[Any, Any] = {}
        for name, label, trained, dtype in zip(
            self.columns, self.labels, self.dtypes, frame.dtypes, strict=True
        ):
            if dtype.kind in "OU" or dtype != trained:
                checks[label] = partial(self._conform, name, label, trained)
        return self.convert(read_columns(frame, checks) if checks else frame, self.readers())

    def readers(self) -> dict[Any, Any]:
        pairs = self.conversions.items()
        return {label: partial(READERS[how], **settings) for label, (how, settings) in pairs}

    def convert(self, frame: pd.DataFrame, readers: dict[Any, Any]) -> Rows:
        frame = read_columns(frame, readers) if readers else frame
        if self.form == "series":
            return frame.iloc[:, 0]
        if self.form == "records":
            return as_records(frame)
        return as_array(frame) if self.form == "array" else frame

    def _pick(self, X: Rows) -> pd.DataFrame:
        frame = as_frame(X)
        has_names = isinstance(X, pd.DataFrame) or is_foreign_frame(X)
        if not (self.named and (has_names or not isinstance(frame.columns, pd.RangeIndex))):
            return frame.take(self._places_among(frame.shape[1]), axis=1)
        exact: dict[Any, list[int]] = {}
        trimmed: dict[str, list[int]] = {}
        for place, name in enumerate(frame.columns):
            exact.setdefault(name, []).append(place)
            trimmed.setdefault(str(name).strip(), []).append(place)
        found = [exact.get(name) or trimmed.get(str(name).strip(), []) for name in self.columns]
        if unclear := [
            n for n, places in zip(self.columns, found, strict=True) if len(places) != 1
        ]:
            raise ValueError(
                f"The rows lack, or hold twice, these columns of the training table: "
                f"{listing(map(show, unclear))}. Pass each once, under the same name."
            )
        return frame.take([places[0] for places in found], axis=1)

    def _places_among(self, width: int) -> list[int]:
        if width not in (len(self.columns), self.width):
            raise ValueError(
                f"The rows have {width:,} columns without names, and the model was trained on "
                f"{len(self.columns):,}. Pass the same columns in the same order."
            )
        return self.places if width == self.width else list(range(width))

    def _conform(self, name: Any, label: Any, trained: Any, column: pd.Series) -> Any:
        """The column in a form that reads as the training column did."""
        how, settings = self.conversions.get(label, ("", {}))
        unread = self.unread.get(label, ())
        if how == "as_documents" or self.form == "records":
            return column.array
        if column.dtype.kind == "U":  # Arrow's text.
            column = column.astype(object)
        trained = np.dtype(object) if trained.kind == "U" else trained
        if how in ("as_date_parts", "as_year") or (trained.kind == "M" and not how):
            return like_dates(name, column, trained, settings, unread)
        if how == "as_number" or (trained.kind in "biufm" and not how):
            return like_numbers(name, column, trained, settings, unread)
        if how == "as_category":
            return like_levels(name, column, trained, settings["levels"])
        if isinstance(trained, pd.CategoricalDtype) and not how:
            return like_categories(name, column, trained)
        if column.dtype.kind != trained.kind and column.notna().any():
            refuse_column(name, column.dropna().iloc[0], "text", "Read it with dtype=str.")
        return column.array if column.dtype == trained else column.astype(object).array
