"""How a model's columns are read, and what is then fitted to them in each fold."""

import re
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..common.types import Estimator, Rows
from ..data.columns import Column, Kind, is_numeric
from ..data.dataset import Dataset
from ..data.readers import as_frame
from .reader import ColumnReader

Conversion = tuple[str, dict[str, Any]]  # The name of a reader, and its settings.
KERNEL = "kernel"
_KIND_READ_BY = {"as_number": Kind.NUMBER, "as_date_parts": Kind.DATE, "as_year": Kind.DATE}


class Treatment(Enum):
    """What becomes of a column. The value is what the report says of it."""

    NUMBER = "read as numbers"
    IMPUTED = "imputed"
    CONSTANT = "constant, left out"
    KEPT = "passed as categories"
    CATEGORY = "made categories"
    TEXT = "passed as text"
    DATE_PARTS = "split into date parts"
    YEAR = "read as years"
    ENCODED = "encoded"
    CODES = "numbered in sorted order"
    TARGET_MEANS = "target-encoded"
    WORDS = "encoded by its words"


@dataclass(frozen=True, eq=False)
class Preparation:
    """`reader` learns nothing, so it runs once. `encoder` is fitted in each fold."""

    reader: ColumnReader
    encoder: Estimator | None = None
    key: Hashable = "as given"  # With the columns, all that sets it apart from others.
    actions: dict[Any, Treatment] = field(default_factory=dict)
    scaled: bool = False
    tails: bool = False
    categories: tuple[Any, ...] = ()  # The labels that reach the model as categories.

    @property
    def columns(self) -> list[Any]:
        return self.reader.columns

    @property
    def is_needed(self) -> bool:
        """Whether the model gets anything but the user's own values."""
        return self.encoder is not None or bool(self.actions)

    @property
    def changes_values(self) -> bool:
        return self.encoder is not None or bool(self.reader.conversions)

    @property
    def only_picks(self) -> bool:
        reader = self.reader
        same_form = reader.form in ("frame", "matrix") and reader.labels == reader.columns
        return same_form and not self.changes_values

    def read(self, data: Dataset) -> Rows:
        """What `reader` makes of the training table, whose text is already parsed."""
        reader, rows = self.reader, data.select(self.columns)
        if self.only_picks:
            return rows
        readers = reader.readers()
        for name, label in zip(self.columns, reader.labels, strict=True):
            how, settings = reader.conversions.get(label, ("as_documents", {}))
            if how != "as_documents" and not is_numeric(data.dtypes[name]):
                column = data.column(name)
                if len(column.levels) or column.kind is _KIND_READ_BY.get(how):
                    is_final = how == "as_category" and settings["levels"] == column.levels.tolist()
                    read = None if is_final else readers[label]
                    read = np.asarray if how == "as_text" else read
                    readers[label] = partial(_from_parsed, read, data.parsed(name))
        labels = pd.Index(reader.labels, tupleize_cols=False)
        return reader.convert(as_frame(rows).set_axis(labels, axis=1), readers)


def _from_parsed(read: Callable[[pd.Series], Any] | None, parsed: Any, raw: pd.Series) -> Any:
    return read(pd.Series(parsed, copy=False)) if read else parsed


def as_given(data: Dataset, columns: list[Any], forbidden: str | None = "") -> Preparation:
    """Names stay, unless they are of mixed types or match `forbidden`. With None they always do."""
    if not data.table.named:
        return Preparation(make_reader(data, columns, form="matrix"))
    labels = columns
    if forbidden is not None:
        mixed = len({type(name) is str for name in columns}) > 1  # scikit-learn refuses those.
        if mixed or (forbidden and any(re.search(forbidden, str(name)) for name in columns)):
            labels = text_labels(columns, forbidden)
    form = "series" if data.table.single and not data.numeric else "frame"
    reader = make_reader(data, columns, labels, form=form)
    return Preparation(reader, key=("as given", labels is columns))


def as_numbers(data: Dataset, columns: list[Any], forbidden: str) -> Preparation:
    """For text and categories that scikit-learn would take for numbers."""
    worded: dict[Any, Conversion] = {
        name: ("as_number", {}) for name in columns if not is_numeric(data.dtypes[name])
    }
    reader = make_reader(data, columns, text_labels(columns, forbidden), worded)
    return Preparation(reader, key="numbers")


def as_documents(data: Dataset, name: Any) -> Preparation:
    reader = make_reader(data, [name], None, {name: ("as_documents", {})}, "series")
    return Preparation(reader, key="documents")


def as_dicts(data: Dataset, columns: list[Any]) -> Preparation:
    return Preparation(make_reader(data, columns, form="records"), key="records")


def as_kernel(data: Dataset) -> Preparation:
    """A column for each row that has a target."""
    columns = [data.features[position] for position in data.positions]
    form = "array" if data.table.named else "matrix"
    return Preparation(make_reader(data, columns, form=form), key=KERNEL)


def make_reader(
    data: Dataset,
    columns: list[Any],
    labels: list[Any] | None = None,
    conversions: Mapping[Any, Conversion] = {},
    form: str = "frame",
) -> ColumnReader:
    table, labels = data.table, labels or columns
    label_of = dict(zip(columns, labels, strict=True)) if conversions else {}
    worded = [name for name in conversions if not is_numeric(data.dtypes[name])]
    return ColumnReader(
        columns,
        [] if form == "matrix" else [data.dtypes[name] for name in columns],
        table.places(columns),
        len(table.names),
        table.named and not table.single,
        labels,
        {label_of[name]: conversions[name] for name in columns if name in conversions},
        {label_of[name]: data.column(name).notation.unread for name in worded},
        form,
    )


def text_labels(columns: list[Any], forbidden: str = "") -> list[str]:
    """Distinct names of type str, with an underscore for each match of `forbidden`."""
    labels: dict[str, str] = {}
    for name in columns:
        label = re.sub(forbidden, "_", str(name)) if forbidden else str(name)
        while label.replace(" ", "_") in labels:  # LightGBM makes that change itself.
            label += "_"
        labels[label.replace(" ", "_")] = label
    return list(labels.values())


def conversion_of(column: Column, dtype: Any) -> Conversion | None:
    """The usual way to read a column, unless it needs no reading."""
    if column.kind is Kind.NUMBER:
        ready = isinstance(dtype, np.dtype) and (dtype == np.float64 or dtype.kind in "iu")
        return None if ready else ("as_number", column.notation.settings)
    if column.kind is Kind.DATE:
        return "as_date_parts", column.notation.settings
    if column.kind is Kind.TEXT:
        return "as_text", {}
    return "as_category", {"levels": column.levels.tolist()}
