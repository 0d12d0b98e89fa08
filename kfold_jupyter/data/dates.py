"""Decide whether a text column really holds dates or clock times, and in which notation."""

import re
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ..common.types import Array
from ..common.words import listing, show
from .notation import COLUMN, LEAST_READABLE_SHARE, Notation, filled, spread_sample
from .readers import USUAL_LAST_YEAR, as_date, parse_dates
from .zones import offsets_of, zone_of

_SAMPLE = 200
_DATE_SHAPE = re.compile(
    r"\d{4}[-/]\d\d?(-\d\d|$)|\d\d?[-/]\d{4}$|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}( |$)"
    r"|(\d\d?[- ])?[A-Za-z]{3,9}[- ](\d\d?,? )?(\d\d){1,2}( |$)|\d{4}[- ][A-Za-z]{3,9}$"
    r"|\d{4}[-:/. ]?[QqWwMm]\d\d?$|[Qq]\d[-/' ]+(\d\d){1,2}$"
    r"|\d\d?[A-Za-z]{3}\d{4}$|[A-Za-z]{3,9}, |\d{4}年"
)
_CLOCK = re.compile(r"\d\d?(:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?| ?[AaPp][Mm])")
CLOCKS = (
    *("%H:%M", "%H:%M:%S", "%H:%M:%S.%f"),
    *(f"%I{rest}{gap}%p" for rest in (":%M", ":%M:%S", "") for gap in (" ", "")),
)
_DOTTED_MONTHS = {
    "%m.%Y": re.compile(r"(0?[1-9]|1[0-2])\.(19|20)\d\d"),
    "%Y.%m": re.compile(r"(19|20)\d\d\.(0?[1-9]|1[0-2])"),
}
_PLAIN_DAYS = (
    *("%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%d %b %y"),
    *("%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"),
    *("%d%b%Y", "%Y年%m月%d日", "%A, %d %B %Y", "%A, %B %d, %Y", "%a, %d %b %Y"),
)
_PERIODS = (
    *("%b %Y", "%B %Y", "%b-%Y", "%B-%Y", "%b-%y", "%b %y", "%Y %b", "%Y-%b", "%Y %B"),
    *("%m/%Y", "%m-%Y", "%Y/%m", "%Y-%m", "%YM%m", "%Y M%m", "%G-W%V", "%GW%V", "%G W%V"),
    *(f"%Y{mark}Q%q" for mark in ("", " ", "-", ":", "/", ".")),
    *(f"Q%q{mark}{year}" for mark in (" ", "-", "/", "'", " '") for year in ("%Y", "%y")),
)
_LATEST_LIKELY_YEAR = 2049


def dotted_months(words: pd.Series, counts: Array) -> Notation | None:
    """Months such as 7.2021 or 2023.10, which would otherwise pass for numbers."""
    if not len(words) or "." not in words.iloc[len(words) // 2]:
        return None
    words = filled(words, counts)[0]
    for layout, shape in _DOTTED_MONTHS.items():
        if len(words) > 1 and all(map(shape.fullmatch, words)):
            # Without a month of two digits, 2023.5 is as likely to be half a year.
            two_digits = layout[1] == "m" or any(len(word) == 7 for word in words)
            return Notation({"formats": (layout,)}) if two_digits else None
    return None


def date_notation(words: pd.Series, counts: Array) -> Notation | None:
    """How the words read as dates, if most do. Day first and month first are both tried."""
    words, counts = filled(words, counts)
    head = words[:_SAMPLE].tolist()
    if head and all(map(_CLOCK.fullmatch, head)):
        formats = tuple(_fitting(words, CLOCKS, [""]))
        # 45:10 is a duration, and then so are the others.
        return None if as_date(words, formats).hasnans else Notation({"formats": formats})
    if sum(bool(_DATE_SHAPE.match(word)) for word in head) < max(1, len(head) / 2):
        return None
    iso = np.asarray(as_date(words).notna())
    if iso.all():
        return _with_zone(words, {})
    clocks = ["", *(f" {clock}" for clock in CLOCKS if words[:_SAMPLE].str.contains(":").any())]
    plain = _fitting(words[~iso], _PLAIN_DAYS, clocks) or _fitting(words[~iso], _PERIODS, [""])
    readings = []
    for order in ("%m{0}%d{0}{1}", "%d{0}%m{0}{1}"):
        days = [order.format(mark, year) for year in ("%Y", "%y") for mark in "/-."]
        formats = ("ISO8601", *plain, *_fitting(words[~iso], days, clocks))
        dates = as_date(words, formats)
        readings.append((int(counts[dates.notna()].sum()), formats, dates))
    (read, formats, dates), (rival_read, rivals, rival) = sorted(readings, key=lambda r: -r[0])
    if read < LEAST_READABLE_SHARE * counts.sum():
        return None
    differs = np.asarray(dates.notna()) & (dates != rival)
    if differs.any() and (read == rival_read or rival[dates.isna()].notna().any()):
        example = words[differs].iloc[0]
        return _in_doubt(example, "day first or month first", formats, rivals)
    found = _with_century(words, dates, formats) or _with_zone(words, {"formats": formats})
    if found.ambiguous or (lost := words[dates.isna()]).empty:
        return found
    remark = f"holds dates as text; {listing(map(show, lost), 3)} could not be read"
    return Notation(found.settings, remark, "Correct those values.", unread=tuple(lost))


def _in_doubt(example: str, doubt: str, *readings: tuple[str, ...]) -> Notation:
    one = pd.Series([example])
    layouts = [next(f for f in each if parse_dates(one, f).notna().all()) for each in readings]
    calls = (f"pd.to_datetime({COLUMN}, format={layout!r})" for layout in layouts)
    remark = f"holds dates such as {show(example)}, {doubt}"
    return Notation({}, remark, f"Use {listing(calls, 2, 'or')}.", ambiguous=True)


def _with_zone(words: pd.Series, settings: dict[str, Any]) -> Notation:
    sample = spread_sample(words, 2000)
    dates = as_date(sample, **settings)
    sample, dates = sample[dates.notna()], dates.dropna()
    offsets = offsets_of(sample)
    if not (bare := np.isnan(offsets)).any():
        return Notation(settings | {"zone": zone_of(dates, offsets)})
    if not offsets[~bare].any():
        return Notation(settings)
    both = listing(show(sample[part].iloc[0]) for part in (~bare, bare))
    remark = f"holds times with and without a time zone, as in {both}"
    return Notation({}, remark, "Give every time its offset.", ambiguous=True)


def _with_century(
    words: pd.Series, dates: pd.DatetimeIndex, formats: tuple[str, ...]
) -> Notation | None:
    """Two-digit years start after their longest gap: 55 to 84, or 95 to 05."""
    if not (short := tuple(layout for layout in formats if "%y" in layout)):
        return None
    read = as_date(words, short)
    words, dates = words[read.notna()], read.dropna()
    if doubt := _years_may_be_days(words, dates, short[0]):
        return doubt
    years = np.unique(dates.year % 100)
    gaps = np.diff(years, append=years[0] + 100)
    second, longest = np.sort(np.append(gaps, 0))[-2:]
    if longest < max(2 * second, 5):
        remark = f"holds dates such as {show(words.iloc[0])}, whose centuries are unclear"
        return Notation({}, remark, "Write the years with four digits.", ambiguous=True)
    end = 2000 + int(years[gaps.argmax()])
    end -= 100 if end > _LATEST_LIKELY_YEAR else 0
    last_year = min(end + int(longest) // 2, USUAL_LAST_YEAR)
    moves = dates.year.max() > last_year
    return Notation({"formats": formats, "last_year": last_year}) if moves else None


def _years_may_be_days(words: pd.Series, dates: pd.DatetimeIndex, layout: str) -> Notation | None:
    """As in 21-03-15 or Jan-15, if that reading puts the dates much closer together."""
    other = layout.replace("%y", "%e").replace("%d", "%y").replace("%e", "%d")
    if not layout.startswith(("%d", "%b")) or (dates.year % 100).nunique() <= 12:
        return None
    if "%d" in layout:
        rival = parse_dates(words, other)
        closer = np.ptp(rival.dropna()) * 3 < np.ptp(dates) if rival.notna().all() else False
        return (
            _in_doubt(words.iloc[0], "day first or year first", (layout,), (other,))
            if closer
            else None
        )
    rival = parse_dates("2000 " + words, f"%Y {other}")
    steps = np.diff(np.unique(dates.year * 12 + dates.month))
    is_regular = (steps == np.median(steps)).mean() > 0.9
    if rival.isna().any() or (is_regular and np.ptp(rival).days >= steps.sum()):
        return None
    remark = f"holds dates such as {show(words.iloc[0])}, which may end in a day or in a year"
    remedy = (
        f"Use pd.to_datetime('2024 ' + {COLUMN}, format='%Y {other}') for the days of one year, "
        f"or pd.to_datetime({COLUMN}, format={layout!r})."
    )
    return Notation({}, remark, remedy, ambiguous=True)


def _fitting(words: pd.Series, days: Any, clocks: list[str]) -> list[str]:
    """The layouts that read at least one of the words, tried on a few words of each shape."""
    sample = spread_sample(words, 2000)
    sample = sample.groupby(sample.str.replace(r"\d", "0", regex=True)).head(40)
    layouts = (day + clock for day, clock in product(days, clocks))
    return [layout for layout in layouts if parse_dates(sample, layout).notna().any()]
