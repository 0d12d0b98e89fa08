"""Decide whether a text column really holds numbers, and in which notation."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from ..common.types import Array
from ..common.words import listing, show
from .notation import COLUMN, LEAST_READABLE_SHARE, MISSING_MARKS, Notation, filled, spread_sample
from .readers import CURRENCIES, as_number, without_unit

_FEW_LEVELS = 12
_SAMPLE = 200
_SIGNED = r"['(+\-−{0} ]*(?:{1})(?:[eE][+-]?\d+)?[)\-%{0} ]*"
POINT_NUMBER = re.compile(
    _SIGNED.format(
        CURRENCIES, r"(?:[1-9]\d{0,2}(?:[, '’]\d{2,3})*[, '’]\d{3}|\d+)(?:\.\d*)?|\.\d+|inf"
    )
)
COMMA_NUMBER = re.compile(
    _SIGNED.format(CURRENCIES, r"(?:[1-9]\d{0,2}(?:[. '’]\d{3})+|\d+)(?:,\d+)?|,\d+")
)
_WITH_UNIT = re.compile(
    r"[-+−$€£]?[\d.,][\d.,'’ ]*((?:[^\W\d_]|°)\D{0,11})"
    r"|(usd|eur|gbp|chf|inr|aud|cad|rs\.?|kr\.?|[a-z]{1,2}\$) ?-?[\d.,][\d.,'’ ]*"
)
_MULTIPLES = {"k", "m", "b", "mn", "bn"}
_MEASURES = _MULTIPLES | {
    *("mg", "g", "kg", "t", "lb", "oz", "mm", "cm", "km", "in", "ft", "mi", "ml", "cl", "l"),
    *("kb", "mb", "gb", "tb", "ms", "s", "sec", "min", "h", "hr", "hour", "day", "week"),
    *("month", "year", "usd", "eur", "gbp", "°c", "°f", *CURRENCIES),
}


def number_notation(words: pd.Series, counts: Array, as_codes: bool = True) -> Notation | None:
    """How the words read as numbers, if most do. `as_codes` allows that they only name things."""
    occurring = words[counts > 0]
    words, counts = filled(words, counts)
    if words.empty:
        return None
    if {word.lower() for word in words[:7]} <= {"true", "false"}:
        return Notation()
    units = _units(words) or _currencies(words)
    if len(units) > 1:
        return _mixed_units(words, units)
    unit = units[0] if units and (len(words) > _FEW_LEVELS or not as_codes) else ""
    bare = without_unit(words, unit)
    if not any(POINT_NUMBER.fullmatch(w) or COMMA_NUMBER.fullmatch(w) for w in bare[:_SAMPLE]):
        return None
    point, comma = (
        bare.str.fullmatch(form).to_numpy(dtype=bool) for form in (POINT_NUMBER, COMMA_NUMBER)
    )
    decimal = "," if counts[comma].sum() > counts[point].sum() else "."
    readable, enough = comma if decimal == "," else point, LEAST_READABLE_SHARE * counts.sum()
    if (comma & ~point).any() and (point & ~comma).any() and counts[point | comma].sum() >= enough:
        both = listing(show(words[only].iloc[0]) for only in (point & ~comma, comma & ~point))
        remark = f"mixes decimal points and commas, as in {both}"
        remedy = f"If no mark is for thousands, use {COLUMN}.str.replace(',', '.')."
        return Notation({"decimal": None}, remark, remedy, ambiguous=True)
    if counts[readable].sum() < enough or (len(words) <= _FEW_LEVELS and not readable.all()):
        return None  # Such as 0, 1, 2, 3+.
    if as_codes and (code := _code_among(bare[readable], bare[~readable], counts.sum())):
        return Notation({"decimal": None}, f"holds codes such as {show(code)}", is_code=True)
    marks = [word for word in occurring if word and word.lower() in MISSING_MARKS]
    settings = ({"decimal": decimal} if decimal == "," else {}) | ({"unit": unit} if unit else {})
    return _described(words[readable], settings, comma[readable], [*marks, *words[~readable]])


def _units(words: pd.Series) -> list[str]:
    """The units that most of the numbers carry, such as kg. A bare number has the empty one."""
    sample = [word.lower() for word in spread_sample(words, _SAMPLE).tolist()]
    if sum(bool(_WITH_UNIT.fullmatch(word)) for word in sample) < len(sample) / 2:
        return []
    matches = (_WITH_UNIT.fullmatch(word.lower()) for word in words.tolist())
    found = Counter((match[1] or match[2]) if match else "" for match in matches)
    units = {unit.removesuffix("s") if len(unit) > 2 else unit for unit in found if unit}
    has_bare = units <= _MULTIPLES and words.str.fullmatch(r"[1-9][\d.,]*").any()
    return sorted(units | ({""} if has_bare else set()))


def _currencies(words: pd.Series) -> list[str]:
    """The currency signs, if these are amounts in more than one."""
    if not all(POINT_NUMBER.fullmatch(w) or COMMA_NUMBER.fullmatch(w) for w in words[:5]):
        return []
    signs = sorted({*"".join(words.tolist())} & {*CURRENCIES})
    return signs if len(signs) > 1 else []


def _mixed_units(words: pd.Series, units: list[str]) -> Notation | None:
    if len(words) <= _FEW_LEVELS or not {*units} - {""} <= _MEASURES:
        return None  # Such as the seats 12A and 14C.
    remark = f"mixes units: {listing(show(unit) if unit else 'none' for unit in units)}"
    return Notation({"decimal": None}, remark, "Convert every value to one unit.", ambiguous=True)


def _code_among(numbers: pd.Series, others: pd.Series, n_rows: int) -> str:
    """A word that no quantity would be written as: 008.45, V30.00 beside 250.01, 7A beside 7."""
    if len(lettered := others[others.str.fullmatch(r"[A-Za-z]\d[\d.]+").astype(bool)]) > 1:
        return str(lettered.iloc[0])
    suffixed = others[others.str.fullmatch(r"\d+[A-JNa-jn]").astype(bool)]
    if len(suffixed) and numbers.str.isdecimal().all() and suffixed.str[:-1].isin(numbers).all():
        return str(suffixed.iloc[0])
    padded = numbers[numbers.str.fullmatch(r"0\d{2,}(\.\d+)?|0\d\.\d+")]
    if padded.empty:
        return ""
    # Instruments pad their readings to one width, and those seldom repeat.
    fixed = numbers.str.len().nunique() == 1 and numbers.str.contains(".", regex=False).all()
    return "" if fixed and len(numbers) > n_rows / 4 else str(padded.iloc[0])


def _described(
    words: pd.Series, settings: dict[str, str], comma: Array, unread: list[str]
) -> Notation:
    remark, with_comma = "holds numbers as text", words[words.str.contains(",")]
    sample = pd.concat([with_comma[:5], spread_sample(words, _SAMPLE)])
    if not with_comma.empty or "unit" in settings:
        remark += f"; {show(sample.iloc[0])} reads as {as_number(sample[:1], **settings)[0]:.10g}"
    # These currencies are written with a decimal point.
    in_doubt = comma.all() and not with_comma.str.contains("[$£¥₹₩]").any()
    if ambiguous := "decimal" not in settings and not with_comma.empty and bool(in_doubt):
        remark += ", though the comma could be a decimal mark"
        remedy = _either_mark(",")
        if not unread and _reading_options(sample, settings, unread):
            remedy += " Or read the file with thousands=',' or decimal=','."
    elif (
        ambiguous := "decimal" not in settings
        and bool(comma.all())
        and _may_be_thousands(words, settings)
    ):
        remark += ", with points that could mark decimals or thousands"
        remedy = _either_mark(".")
    else:
        remedy = _reading_options(sample, settings, unread) or _conversion(sample, settings)
    if unread:
        verb = "counts" if len(unread) == 1 else "count"
        remark += f"; {listing(map(show, unread), 3)} {verb} as missing"
    return Notation(settings, remark, remedy, ambiguous, tuple(unread))


def _either_mark(mark: str) -> str:
    """A fourth decimal shows that the mark is not for thousands."""
    decimals = rf"{COLUMN}.str.replace(r'[{mark}](\d+)', r'.\g<1>0', regex=True)"
    return f"Use {COLUMN}.str.replace('{mark}', '') for thousands, or {decimals} for decimals."


def _may_be_thousands(words: pd.Series, settings: dict[str, str]) -> bool:
    """For words whose every point has three digits after it, such as 1.229 € beside 502 €."""
    pointed, numbers = (
        words.str.contains(".", regex=False).to_numpy(bool),
        as_number(words, **settings),
    )
    if not pointed.any():
        return False
    if pointed.all():
        return settings.get("unit") in ("r$", "kr", "eur") or bool(words.str.contains("€").any())
    return bool(np.median(abs(numbers[~pointed])) > 10 * np.median(abs(numbers[pointed])))


def _reading_options(sample: pd.Series, settings: dict[str, str], unread: list[str]) -> str:
    """What pd.read_csv needs to be told, if that is enough. It takes no symbols or units."""
    thousands, options = (".", ["decimal=','"]) if "decimal" in settings else (",", [])
    options += [f"thousands={thousands!r}"] if any(thousands in word for word in sample) else []
    options += [f"na_values={unread!r}"] if unread else []
    is_enough = len(unread) <= 5 and sample.str.fullmatch(r"[+-]?[\d.,]+").all()
    return f"Read the file with {', '.join(options)}." if options and is_enough else ""


def _conversion(sample: pd.Series, settings: dict[str, str]) -> str:
    """The simplest pandas expression that reads the sample as we do, if one does."""
    signs = r"[^\d,-]" if "decimal" in settings else r"[^\d.-]"
    stripped = sample.str.replace(signs, "", regex=True).str.replace(",", ".")
    steps = f".str.replace(r'{signs}', '', regex=True)"
    steps += ".str.replace(',', '.')" if "decimal" in settings else ""
    for how, texts in (("", sample), (steps, stripped)):
        if np.allclose(pd.to_numeric(texts, errors="coerce"), as_number(sample, **settings)):
            return f"To convert it yourself, use pd.to_numeric({COLUMN}{how}, errors='coerce')."
    return ""
