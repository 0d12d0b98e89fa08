"""The columns that may hold each row's time, alone or in parts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..common.types import Array
from ..data.columns import Column, Kind, name_words
from ..data.dataset import Dataset
from ..data.dates import CLOCKS
from ..data.readers import as_date
from ..data.times import MONTH_NAMES
from .evidence import glimpse, whole_column

_TIME_WORD = re.compile(
    r"\w?(year|yr)|date|datetime|time|timestamp|ts|t|period|quarter|qtr|week|\w{0,3}day|month|season"
)
_NOT_THE_ROWS_TIME = re.compile(r"birth\w*|dob|born|built|founded|since|age")
# The parts of a time after its year: their names, and the least and the most that they hold.
_PARTS = {
    "quarter": (r"quarter|qtr|qrt", 1, 4),
    "month": (r"month|mnth|mon|mo|mth", 1, 12),
    "week": (r"week|wk|weekofyear", 1, 53),
    "yearday": (r"doy|yday|dayofyear|julian", 1, 366),
    "day": (r"day|dy|dom|dayofmonth|mday", 1, 31),
    "hour": (r"hour|hr|hourofday", 0, 23),
    "minute": (r"minute|min", 0, 59),
}
_DAYS = (("month", "day"), ("yearday",), ("week",), ("month",), ("quarter",))
_MOST_CLOCKS = 6


@dataclass(frozen=True, eq=False)
class Clock:
    names: list[Any]  # The largest unit first.
    times: Array  # NaN where unknown.
    is_calendar: bool  # As against a count, which may start anew for each subject.
    hours: Array | None
    relatives: list[Any]  # These names, and all other parts of a time.


def clocks(data: Dataset) -> Iterator[Clock]:
    heads = [
        c for c in glimpse(data) if not any(map(_NOT_THE_ROWS_TIME.fullmatch, name_words(c.name)))
    ]
    parts = _parts(heads)
    of_day = [parts[unit] for unit in ("hour", "minute") if unit in parts and "hour" in parts]
    of_year = {"month", "day"} <= set(parts)
    found: list[tuple[list[Any], bool]] = []
    for head in heads:
        if head.kind is Kind.DATE and not _is_clock_time(head):
            is_day = (head.values.dropna() == head.values.dropna().normalize()).all()
            found.append(([head.name, *(of_day if is_day else [])], True))
        elif head.kind is Kind.NUMBER and _is_year(head, has_parts=bool(parts)):
            finer = _within_year(parts, of_day) if len(_whole_numbers(head)) else []
            found.append(([head.name, *finer], True))
        elif head.kind is Kind.NUMBER and _counts_time(head):
            found.append(([head.name, *(of_day if head.name not in of_day else [])], False))
    if not any(is_calendar for _, is_calendar in found) and (of_year or "yearday" in parts):
        found.insert(0, (_within_year(parts, of_day), True))
    if any(is_calendar for _, is_calendar in found):  # A part of a date is no time by itself.
        found = [each for each in found if each[1] or each[0][0] not in parts.values()]
    found += [([head.name], False) for head in heads if not found and _is_clock_time(head)]
    for names, is_calendar in found[:_MOST_CLOCKS]:
        values = [_numbers(whole_column(data, name)) for name in names]
        times = values[0]
        for part in values[1:]:
            times = _ranks(times) * (len(part) + 1) + _ranks(part)
        hours = values[names.index(of_day[0])] if of_day and of_day[0] in names[1:] else None
        yield Clock(names, times, is_calendar, hours, [*names, *parts.values()])


def _within_year(parts: dict[str, Any], of_day: list[Any]) -> list[Any]:
    units = next((units for units in _DAYS if set(units) <= set(parts)), ())
    return [parts[unit] for unit in units] + (of_day if units in _DAYS[:2] else [])


def _parts(heads: list[Column]) -> dict[str, Any]:
    """By their names if their values fit, and else if they take just the values of that unit."""
    found: dict[str, Any] = {}
    called: dict[str, Any] = {}
    for head in heads:
        if _is_clock_time(head):
            found.setdefault("hour", head.name)
        elif 1 < len(head.levels) <= 12 and head.levels[0][:1].isalpha() and _names_months(head):
            found.setdefault("month", head.name)
        elif head.kind is Kind.NUMBER and len(values := _whole_numbers(head)):
            words, low, high = name_words(head.name), values.min(), values.max()
            for unit, (pattern, least, most) in _PARTS.items():
                if _is_called(words, pattern) and 0 <= low < high <= most + 1:
                    called.setdefault(unit, head.name)
                elif unit in ("month", "day", "hour") and (low, high) == (least, most):
                    counts = np.bincount(values.astype(int))[least:]
                    if counts.min() > counts.max() / 4:
                        found.setdefault(unit, head.name)
    return {unit: name for unit, name in found.items() if name not in called.values()} | called


def _is_called(words: list[str], pattern: str) -> bool:
    """pickup_day is a day, but day_of_week is no week and cups_per_day no day."""
    ending = words[-1:] if not {"of", "per"} & {*words} else []
    return any(re.fullmatch(pattern, word) for word in ["".join(words), *ending])


def _names_months(head: Column) -> bool:
    starts = {level[:3].lower() for level in head.levels}
    return starts <= {*"jan feb mar apr may jun jul aug sep oct nov dec".split()}  # noqa: SIM905


def _is_clock_time(head: Column) -> bool:
    return head.kind is Kind.DATE and {*head.notation.settings.get("formats", [""])} <= {*CLOCKS}


def _whole_numbers(head: Column) -> Array:
    values = head.values[~head.missing]
    return np.asarray(values if (values == np.round(values)).all() else values[:0])


def _is_year(head: Column, has_parts: bool) -> bool:
    """Years that run down the rows, or are called that. A year of purchase is neither."""
    values, words = head.values[~head.missing], name_words(head.name)
    if not len(values):
        return False
    is_called = len(words) == 1 and words[0] in ("year", "yr")
    if not 1500 < values.min() <= values.max() < 2200:
        return is_called and (has_parts or values.min() >= 50) and len(_whole_numbers(head)) > 0
    is_named = len(words) == 1 and bool(_TIME_WORD.fullmatch(words[0]))
    is_named = is_named or (has_parts and _is_called(words, "year|yr"))
    return is_named or (_runs_down(values, 0.75) and _is_regular(values))


def _counts_time(head: Column) -> bool:
    """A weekday goes round, and a time may be a duration, so these must run evenly."""
    words, values = name_words(head.name), head.values
    if not any(map(_TIME_WORD.fullmatch, words)) or head.missing.any():
        return False
    if values.min() > 1e8 or any(word in ("date", "timestamp") for word in words):
        return True
    return _runs_down(values, 0.9) and _is_regular(values)


def _runs_down(values: Array, share: float) -> bool:
    steps = np.diff(values)
    steps = steps[steps != 0]
    return bool(len(steps) == 0 or max((steps > 0).mean(), (steps < 0).mean()) >= share)


def _is_regular(values: Array) -> bool:
    steps = np.diff(np.unique(values))
    return bool(len(steps) == 0 or np.isclose(steps, np.median(steps), rtol=0.1).mean() > 0.7)


def _numbers(column: Column) -> Array:
    if len(column.levels):
        months = as_date(pd.Series(column.levels), MONTH_NAMES).month
        return np.asarray(months[column.values], dtype=float)
    return np.where(column.missing, np.nan, column.sortable)


def _ranks(values: Array) -> Array:
    codes = pd.factorize(values, sort=True)[0]
    return np.where(codes < 0, np.nan, codes)
