"""Put the rows of a time column in calendar order, or refuse where that order is in doubt."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from ..common.errors import InputError
from ..common.types import Array
from ..common.words import listing, show
from .columns import Column, Kind, is_numeric, read_column
from .dates import CLOCKS
from .notation import Notation, expression, title_of
from .readers import as_date, parse_dates

MONTH_NAMES = ("%b", "%B")
# Dates that a file reader takes for numbers: how to write one out again, and how to read that.
_PACKED = (
    ("{:.4f}", "%m.%Y"),
    ("{:06.0f}", "%m%Y"),
    ("{:.0f}", "%Y%m"),
    ("{:08.0f}", "%d%m%Y"),
    ("{:08.0f}", "%m%d%Y"),
    ("{:.4f} 1", "%V.%G %u"),
    ("{:.2f}", "%m.%y"),
    *(("{:06.0f}", layout) for layout in ("%d%m%y", "%m%d%y", "%y%m%d")),
    *(("{:04.0f}", layout) for layout in ("%y%m", "%m%y")),
    ("{:02.0f}", "%y"),
)
_MOST_WEEKS = 53
_DAY = 86_400


def read_time(column: pd.Series, is_part: bool) -> Column | None:
    """How to read a time column, or None if its values sort as they are.

    A part, such as the month beside a year, may go round.
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        if column.dtype.ordered:
            return None
        column = column.astype(object)
    if is_numeric(column.dtype):
        _refuse_packed(column, column.dropna().unique())
        return None
    read = read_column(column.name, column, as_codes=False)
    read.notation.refuse_ambiguity(column.name, "time")
    if len(read.levels) and is_part and as_date(column, MONTH_NAMES).notna().any():
        notation = Notation({"formats": MONTH_NAMES})
        return Column(column.name, Kind.DATE, as_date(column, MONTH_NAMES), notation=notation)
    if len(read.levels):
        source = expression(column.name, "time")
        raise InputError(
            f"{title_of(column.name, 'time')} holds text such as {show(read.levels[-1])}, in "
            "which no order in time could be found. Convert it with pd.to_datetime and its format; "
            f"or, if the rows are in order, pass time=pd.factorize({source})[0]."
        )
    if read.kind is Kind.NUMBER:
        _refuse_packed(column, pd.unique(read.values[~read.missing]))
    elif not is_part and {*read.notation.settings.get("formats", [""])} <= {*CLOCKS}:
        _refuse_midnight(column, read)
    return read


def refuse_parts_out_of_order(parts: list[pd.Series]) -> None:
    """A year after a month, or a date after an hour, would sort by the wrong one first."""

    def has_year(column: pd.Series) -> bool:
        read = read_column(column.name, column.iloc[:: max(1, len(column) // 200)], as_codes=False)
        if read.kind is Kind.NUMBER:
            return bool(1800 < np.nanmin(read.values) <= np.nanmax(read.values) < 2200)
        return read.kind is Kind.DATE and read.values.year.max() != 1900

    if len(parts) > 1 and not has_year(parts[0]) and (late := [p for p in parts if has_year(p)]):
        raise InputError(
            f"{title_of(late[0].name, 'time')} holds the year, but is not the first part of time. "
            "List the parts from the largest unit to the smallest."
        )


def _refuse_packed(column: pd.Series, distinct: Any) -> None:
    numbers, own = np.sort(np.asarray(distinct, dtype=float)), expression(column.name, "time")
    source, result = f"pd.to_numeric({own})", "time" if column.name is None else own
    calls = [
        f"{result} = pd.to_datetime({source}.map({text!r}.format), format={layout!r})"
        for text, layout in islice(_other_orders(numbers), 2)
    ]
    if calls:
        remedy = f"Convert it with {listing(calls, 2, 'or')}."
    elif _may_be_periods(numbers):
        remedy = (
            "Read the file with dtype=str, which keeps 2023.10 apart from 2023.1, or pass the "
            "year and the period as time=[year, period]."
        )
    else:
        return
    raise InputError(
        f"{title_of(column.name, 'time')} holds {numbers[0]:.10g} to {numbers[-1]:.10g}, which "
        f"look like dates but do not sort in calendar order. {remedy} If they are plain numbers, "
        f"pass time={source}.rank()."
    )


def _other_orders(numbers: Array) -> Iterator[tuple[str, str]]:
    if len(numbers) < 2 or not 0 <= numbers[0] < numbers[-1] < 1e8:
        return
    for text, layout in _PACKED:
        # The largest rules out most columns at once.
        if all(_dates(part, text, layout) is not None for part in (numbers[-1:], numbers)):
            dates = _dates(numbers, text, layout)
            if dates is None or dates.is_monotonic_increasing:
                continue
            # Many numbers could have a two-digit year, so the dates must also fit together better.
            is_closer = layout == "%y" and 2 * np.ptp(dates.dt.year) < np.ptp(numbers)
            if (
                is_closer
                or "%y" not in layout
                or 3 * _unevenness(dates.astype("int64")) < _unevenness(numbers)
            ):
                yield text, layout


def _unevenness(values: Any) -> float:
    steps = np.diff(np.sort(values))
    return float(steps.max() / max(np.median(steps), 1e-9))


def _dates(numbers: Array, text: str, layout: str) -> pd.Series | None:
    words = pd.Series([text.format(number) for number in numbers], dtype=object)
    dates = parse_dates(words, layout)
    fits = np.allclose(words.str.removesuffix(" 1").astype(float), numbers, rtol=0, atol=1e-6)
    return dates if fits and dates.dt.year.between(1900, 2100).all() else None


def _may_be_periods(numbers: Array) -> bool:
    """Years with an unpadded month or week, where 2023.2 comes before 2023.11."""
    if len(numbers) < 2 or not 1900 < numbers[0] < numbers[-1] < 2100:
        return False
    hundredths = numbers % 1 * 100
    if not np.allclose(hundredths, digits := hundredths.round(), rtol=0, atol=0.02):
        return False
    long, short = digits[digits % 10 > 0], digits[digits % 10 == 0]
    return bool(
        len(long)
        and digits.min() >= 10
        and long.max() <= _MOST_WEEKS
        and (short > long.min()).any()
    )


def _refuse_midnight(column: pd.Series, read: Column) -> None:
    """Rows that are in order may show the clock going round, and then span several days."""
    steps = np.asarray(read.values.dropna().diff().total_seconds()[1:])
    forward, back = steps[steps > 0], steps[steps < 0]
    turn = _DAY / 2 if 1 <= read.values.hour.min() <= read.values.hour.max() <= 12 else _DAY
    if 0 < len(back) < len(forward) / 4 and (back + turn <= 2 * np.median(forward) + 3600).any():
        source = expression(column.name, "time")
        edge, other = "noon without AM or PM", "add those"
        if turn == _DAY:
            one_day = f"time=pd.to_datetime({source}.astype(str), format='mixed')"
            edge, other = "midnight", f"pass time=[date, clock]; or, for one day, {one_day}"
        raise InputError(
            f"{title_of(column.name, 'time')} holds clock times that pass {edge}. If the rows are "
            f"in order, pass time=range(len(X)). Otherwise {other}."
        )
