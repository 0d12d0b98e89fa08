"""What each column holds, judged without the target."""

import re
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd

from ..common.errors import InputError
from ..common.types import Array
from ..common.words import show
from .dates import date_notation, dotted_months
from .notation import Notation
from .numbers import number_notation
from .readers import as_date, as_number, distinct_text
from .texts import measure_text

MOST_ONE_HOT_LEVELS = 40
NUMBER_OBJECTS = ("integer", "floating", "mixed-integer-float", "decimal")
_ID_ENDINGS = frozenset(["id", "uid", "pid", "uuid", "guid", "identifier", "key"])
_ID_NAME = re.compile(
    r"(row|record|obs|observation|case|sample|serial|line|entry|s|sr|sl)?"
    r"(id|idx|index|ix|no|nr|num|number|names?|counter)|rows?|obs|serial|seq|order|record"
    r"|unnamed\d*|level0|(user|customer|patient|passenger|order|item|subject)id|"
)


class Kind(Enum):
    NUMBER = "number"
    DATE = "date"
    CATEGORY = "category"
    MANY_VALUED = "many-valued category"
    TEXT = "free text"


@dataclass(frozen=True, eq=False)
class Column:
    """A column as read: floats for numbers, dates, or codes into the sorted `levels`."""

    name: Any
    kind: Kind
    values: Any
    levels: Array = field(default_factory=lambda: np.empty(0, dtype=object))
    notation: Notation = field(default_factory=Notation)
    ngrams: tuple[int, int] | None = None  # For free text whose words are not parted by spaces.

    @property
    def missing(self) -> Array:
        if len(self.levels):
            return np.asarray((self.levels == "")[self.values])
        return np.asarray(pd.isna(self.values))

    @property
    def sortable(self) -> Array:
        return np.asarray(self.values.asi8 if self.kind is Kind.DATE else self.values)

    @property
    def constant(self) -> bool:
        missing = self.missing
        return bool(missing.all() or (not missing.any() and (self.values == self.values[0]).all()))


def is_numeric(dtype: Any) -> bool:
    return dtype.kind in "biuf"


def read_column(name: Any, column: pd.Series, as_codes: bool = True) -> Column:
    """Judge by the values: text may hold numbers or dates, and with `as_codes` 007 is a code."""
    dtype = column.dtype
    if dtype.kind == "c":
        raise InputError(
            f"Column {show(name)} holds complex numbers, which models cannot use. Split it into "
            "real and imaginary parts, or leave it out with drop."
        )
    if dtype.kind in "biufm" or (
        pd.api.types.is_object_dtype(dtype) and pd.api.types.infer_dtype(column) in NUMBER_OBJECTS
    ):
        return Column(name, Kind.NUMBER, as_number(column))
    if dtype.kind == "M" or isinstance(dtype, pd.PeriodDtype):
        return Column(name, Kind.DATE, as_date(column))
    codes, levels = sorted_levels(column)
    notation = Notation()
    if not isinstance(dtype, pd.CategoricalDtype):
        words, counts = pd.Series(levels, dtype=object), np.bincount(codes)
        months = dotted_months(words, counts)
        found = months or number_notation(words, counts, as_codes)
        if found and not months and found.settings.get("decimal", "."):
            return Column(
                name, Kind.NUMBER, as_number(words, **found.settings)[codes], notation=found
            )
        found = found or date_notation(words, counts)
        if found and not (found.ambiguous or found.is_code):
            return Column(name, Kind.DATE, as_date(words, **found.settings)[codes], notation=found)
        notation = found or notation
    length, ngrams = measure_text(levels)
    return Column(name, _text_kind(levels, len(codes), length), codes, levels, notation, ngrams)


def sorted_levels(column: pd.Series) -> tuple[Array, Array]:
    """Each row's code into the column's trimmed, sorted, distinct texts."""
    codes, words = distinct_text(column)
    texts = words.to_numpy() if (codes < 0).any() else words.to_numpy()[:-1]
    ranks, levels = pd.factorize(texts, sort=True)
    return ranks[codes], np.asarray(levels, dtype=object)


def _text_kind(levels: Array, n_rows: int, length: float) -> Kind:
    few = len(levels) <= MOST_ONE_HOT_LEVELS
    if (len(levels) > n_rows / 2 and length >= 1.5) or (length >= 3 and not few):
        return Kind.TEXT
    return Kind.CATEGORY if few else Kind.MANY_VALUED


def name_words(name: Any) -> list[str]:
    """'customerID' gives customer and id."""
    return re.findall(r"[^\W_]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", str(name)).lower())


def named_like_id(name: Any) -> bool:
    if not isinstance(name, str):
        return False
    words = name_words(name)
    return bool(_ID_NAME.fullmatch("".join(words))) or words[-1] in _ID_ENDINGS


def may_be_row_id(name: Any, column: pd.Series) -> bool:
    """A quick look, before the column is read."""
    if column.dtype.kind in "bMmc":
        return False
    if is_numeric(column.dtype):
        return named_like_id(name)
    return column.iloc[:64].dropna().astype(str).is_unique


def is_row_id(column: Column) -> bool:
    """Unique per row, and either named like an ID or a code or single name in each row."""
    present = column.values[~column.missing]
    if len(present) < 0.9 * len(column.values) or not pd.Index(present).is_unique:
        return False
    if column.kind is Kind.NUMBER:
        return named_like_id(column.name) and bool((present == np.round(present)).all())
    if column.kind is Kind.DATE or column.notation.ambiguous:
        return False
    is_prose = column.kind is Kind.TEXT or any(" " in level for level in column.levels)
    return named_like_id(column.name) or not is_prose
