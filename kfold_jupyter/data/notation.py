"""Decide whether a text column really holds numbers or dates, and in which notation."""

import re
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ..common.errors import InputError
from ..common.types import Array
from ..common.words import listing, show
from .readers import as_date, as_number

MISSING_MARKS = {
    *("", "?", "??", "-", "--", "---", "–", "—", ".", "..", "...", "*", "na", "n/a", "n.a."),
    *("nan", "nat", "null", "(null)", "none", "nil", "missing", "unknown", "<na>", "\\n"),
    *("(blank)", "tbd", "n.d.", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
}
_LEAST_READABLE_SHARE = 0.9
_FEW_LEVELS = 12
_SAMPLE = 200

_SIGNED = r"['(+\-−$€£¥ ]*(?:{})(?:[eE][+-]?\d+)?[)\-%$€£¥ ]*"
POINT_NUMBER = re.compile(
    _SIGNED.format(r"(?:[1-9]\d{0,2}(?:[, '’]\d{2,3})*[, '’]\d{3}|\d+)(?:\.\d*)?|\.\d+|inf")
)
COMMA_NUMBER = re.compile(_SIGNED.format(r"(?:[1-9]\d{0,2}(?:[. '’]\d{3})+|\d+)(?:,\d+)?|,\d+"))
_DATE_SHAPE = re.compile(
    r"\d{4}-\d\d(-\d\d|$)|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}( |$)"
    r"|(\d\d?[- ])?[A-Za-z]{3,9}[- ](\d\d?,? )?(\d\d){1,2}( |$)"
)
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_PLAIN_DAYS = (
    *("%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y"),
    *("%B %d, %Y", "%b %d %Y", "%B %d %Y", "%b %Y", "%B %Y", "%b-%Y", "%b-%y"),
)


@dataclass(frozen=True)
class Notation:
    """How to read a text column. `ambiguous` is set where another reading fits as well."""

    settings: dict[str, Any] = field(default_factory=dict)
    remark: str = ""
    remedy: str = ""
    ambiguous: bool = False
    unread: tuple[str, ...] = ()  # The texts that do not fit, and count as missing.

    def refuse_ambiguity(self, title: str) -> None:
        """For a column that steers the evaluation, where a guess would change every score."""
        if self.ambiguous:
            raise InputError(f"{title} {self.remark}. {self.remedy}")


def filled(words: pd.Series, counts: Array) -> tuple[pd.Series, Array]:
    """The distinct words that occur and do not mark a missing value, with their row counts."""
    keep = (counts > 0) & np.array([w.lower() not in MISSING_MARKS for w in words.tolist()], bool)
    return words[keep], counts[keep]


def number_notation(words: pd.Series, counts: Array) -> Notation | None:
    """How the words read as numbers, if most do and they are not codes."""
    occurring = words[counts > 0]
    words, counts = filled(words, counts)
    if words.empty:
        return None
    if {word.lower() for word in words[:7]} <= {"true", "false"}:
        return Notation()
    if not any(
        POINT_NUMBER.fullmatch(word) or COMMA_NUMBER.fullmatch(word) for word in words[:_SAMPLE]
    ):
        return None
    marks = [word for word in occurring if word and word.lower() in MISSING_MARKS]
    point, comma = (
        words.str.fullmatch(form).to_numpy(dtype=bool) for form in (POINT_NUMBER, COMMA_NUMBER)
    )
    decimal = "," if counts[comma].sum() > counts[point].sum() else "."
    readable = comma if decimal == "," else point
    is_code = words[readable].str.fullmatch(r"0\d{3,}").any()
    if (comma & ~point).any() and (point & ~comma).any():
        both = listing(show(words[only].iloc[0]) for only in (point & ~comma, comma & ~point))
        if counts[point | comma].sum() >= _LEAST_READABLE_SHARE * counts.sum():
            remark = f"mixes decimal points and commas, as in {both}"
            return Notation({"decimal": None}, remark, "Write one decimal mark throughout.", True)
    if is_code or counts[readable].sum() < _LEAST_READABLE_SHARE * counts.sum():
        return None
    if len(words) <= _FEW_LEVELS and not readable.all():
        return None  # Such as 0, 1, 2, 3+.
    return _describe_numbers(words[readable], decimal, comma[readable], [*marks, *words[~readable]])


def _describe_numbers(words: pd.Series, decimal: str, comma: Array, unread: list[str]) -> Notation:
    with_comma = words[words.str.contains(",")]
    remark, remedy = "holds numbers as text", "Convert it with pd.to_numeric."
    ambiguous = decimal == "." and not with_comma.empty and bool(comma.all())
    if not with_comma.empty:
        example = with_comma.iloc[:1]
        remark += f"; {show(example.iloc[0])} reads as {as_number(example, decimal)[0]:.10g}"
        remedy = f"Read the file with {'decimal' if decimal == ',' else 'thousands'}=','."
    if ambiguous:
        remark += ", though the comma could be a decimal mark"
        remedy = "Read the file with thousands=',' or decimal=',', whichever is meant."
    if unread:
        verb = "counts" if len(unread) == 1 else "count"
        remark += f"; {listing(map(show, unread), 3)} {verb} as missing"
        if with_comma.empty:
            remedy = f"Read the file with na_values={unread[:3]!r}."
    settings = {"decimal": decimal} if decimal == "," else {}
    return Notation(settings, remark, remedy, ambiguous, tuple(unread))


def date_notation(words: pd.Series, counts: Array) -> Notation | None:
    """How the words read as dates, if most do. Day first and month first are both tried."""
    words, counts = filled(words, counts)
    shaped = [word for word in words[:_SAMPLE] if _DATE_SHAPE.match(word)]
    if not shaped or len(shaped) < 0.5 * min(len(words), _SAMPLE):
        return None
    iso = np.asarray(as_date(words).notna())
    if iso.all():
        return Notation()
    plain = _fitting(words[~iso], _PLAIN_DAYS)
    readings = []
    for order in ("%m{0}%d{0}{1}", "%d{0}%m{0}{1}"):
        days = [order.format(mark, year) for year in ("%Y", "%y") for mark in "/-."]
        formats = ("ISO8601", *plain, *_fitting(words[~iso], days))
        dates = as_date(words, formats)
        readings.append((int(counts[dates.notna()].sum()), formats, dates))
    (read, formats, dates), (rival_read, _, rival) = sorted(readings, key=lambda r: -r[0])
    if read < _LEAST_READABLE_SHARE * counts.sum():
        return None
    remedy = "Convert it with pd.to_datetime and a format."
    differs = np.asarray(dates.notna()) & (dates != rival)
    if differs.any() and (read == rival_read or rival[dates.isna()].notna().any()):
        remark = f"holds dates such as {show(words[differs].iloc[0])}, day first or month first"
        return Notation({"formats": formats}, remark, remedy, ambiguous=True)
    lost = words[dates.isna()]
    if lost.empty:
        return Notation({"formats": formats})
    remark = f"holds dates as text; {listing(map(show, lost), 3)} could not be read"
    return Notation({"formats": formats}, remark, remedy, unread=tuple(lost))


def _fitting(words: pd.Series, days: Any) -> list[str]:
    """The layouts that read at least one of the words, tried on a few words of each shape."""
    sample = words[:: max(1, len(words) // 2000)]
    sample = sample.groupby(sample.str.replace(r"\d", "0", regex=True)).head(40)
    clocks = _CLOCKS if sample.str.contains(":").any() else _CLOCKS[:1]
    return [
        day + clock
        for day, clock in product(days, clocks)
        if pd.to_datetime(sample, format=day + clock, errors="coerce").notna().any()
    ]
