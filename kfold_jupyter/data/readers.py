"""Row-by-row readers that turn raw columns into numbers, dates and trimmed text.

They learn nothing, so they may run once on the whole table without leaking.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

CURRENCIES = "$€£¥₹₩₽"
USUAL_LAST_YEAR = 2068  # Of the hundred that pandas gives to two-digit years.
DATE_PARTS = ("weekday", "hour", "year_sin", "year_cos", "day_sin", "day_cos")


def is_foreign_frame(rows: Any) -> bool:
    """Such as a polars frame or a pyarrow table."""
    return hasattr(rows, "schema") and hasattr(rows, "columns") and not hasattr(rows, "iloc")


def as_frame(rows: Any) -> pd.DataFrame:
    if isinstance(rows, pd.DataFrame):
        return rows
    if not is_foreign_frame(rows):
        return pd.DataFrame(rows)
    import narwhals

    # Column by column, since `to_pandas` needs pyarrow.
    frame = narwhals.from_native(rows, eager_only=True)
    columns = {}
    for name, dtype in frame.schema.items():
        if dtype == narwhals.Enum:
            column = pd.Series(
                frame[name].to_list(), dtype=pd.CategoricalDtype(dtype.categories, True)
            )
        elif dtype == narwhals.Categorical:
            column = pd.Series(frame[name].to_list(), dtype="category")
        elif zone := getattr(dtype, "time_zone", None):
            instants = frame[name].dt.convert_time_zone("UTC").dt.replace_time_zone(None)
            column = pd.Series(instants.to_numpy()).dt.tz_localize("UTC").dt.tz_convert(zone)
        else:
            column = pd.Series(frame[name].to_numpy())
        columns[name] = column
    return pd.DataFrame(columns)


def as_array(frame: pd.DataFrame) -> Any:
    """A frame of numbers, in the one dtype that scikit-learn would give it."""
    dtypes: Any = set(frame.dtypes)
    if all(isinstance(dtype, np.dtype) for dtype in dtypes):
        return frame.to_numpy(dtype=np.result_type(*dtypes))
    return frame.to_numpy(dtype=float, na_value=np.nan)


def as_records(frame: pd.DataFrame) -> pd.Series:
    """A dict for each row, without its missing values."""
    rows = frame.to_dict("records")
    return pd.Series([{k: v for k, v in row.items() if pd.isna(v) is not True} for row in rows])


def trimmed(value: Any) -> str:
    return " ".join(str(value).split())


def distinct_text(column: pd.Series) -> tuple[Any, pd.Series]:
    """Each row's code, and the trimmed text of each code. A missing value is the empty text."""
    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        column = column.map(str, na_action="ignore")
    codes, values = pd.factorize(column)
    return codes, pd.Series([*map(trimmed, values.tolist()), ""], dtype=object)


def as_text(column: pd.Series) -> Any:
    codes, words = distinct_text(column)
    return words.to_numpy()[codes]


def as_documents(column: pd.Series) -> Any:
    """For a text vectorizer, which takes no missing values."""
    return column.astype(object).where(column.notna(), "").to_numpy()


def as_category(column: pd.Series, blank: bool = True, levels: Sequence[str] = ()) -> Any:
    """Sorted categories of trimmed text. With `blank`, missing values are one of them."""
    codes, words = distinct_text(column)
    if not len(levels):
        levels = sorted({word for word in words.to_numpy()[np.unique(codes)] if word or blank})
    categories = pd.Index(list(levels), dtype=object)
    return pd.Categorical.from_codes(categories.get_indexer(pd.Index(words))[codes], categories)


def without_unit(words: pd.Series, unit: str) -> pd.Series:
    pattern = f"(?i)^{re.escape(unit)} ?| ?{re.escape(unit)}s?$"
    return words.str.replace(pattern, "", regex=True) if unit else words


def as_number(column: pd.Series, decimal: str = ".", unit: str = "") -> Any:
    """Numbers, also from text such as '$1,200' or '45%'. Other text becomes missing."""
    if column.dtype.kind in "biuf":
        return column.to_numpy(dtype=float, na_value=np.nan)
    if column.dtype.kind == "m":
        return column.dt.total_seconds().to_numpy(dtype=float, na_value=np.nan)
    codes, words = distinct_text(column)
    words = without_unit(words, unit).str.lower().str.normalize("NFKC")
    words = words.str.replace(f"[{CURRENCIES}%' ’]", "", regex=True)
    words = words.str.replace("−", "-").str.replace(r"^\((.+)\)$|^(.+)-$", r"-\1\2", regex=True)
    words = words.str.replace("," if decimal == "." else ".", "").str.replace(decimal, ".")
    numbers = np.full(len(words), np.nan)
    plain = words.str.fullmatch(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf)").to_numpy(dtype=bool)
    numbers[plain] = words[plain].to_numpy(dtype=float)
    numbers[words == "true"], numbers[words == "false"] = 1, 0
    return numbers[codes]


def parse_dates(words: pd.Series, layout: str) -> pd.Series:
    """In UTC if a text has an offset. Beside the usual codes, %q is a quarter."""
    if "%q" in layout:
        words = words.str.replace(r"(?i)Q(\d+)", lambda q: f"Q{3 * int(q[1]) - 2}", regex=True)
        layout = layout.replace("%q", "%m")
    elif "%V" in layout and "%u" not in layout:
        words, layout = words + " 1", layout + " %u"
    return pd.to_datetime(words, format=layout, errors="coerce", utc=True).dt.tz_localize(None)


def as_date(
    column: pd.Series,
    formats: tuple[str, ...] = ("ISO8601",),
    zone: str = "",
    last_year: int = USUAL_LAST_YEAR,
) -> pd.DatetimeIndex:
    """Dates, from text in any of `formats`. No two-digit year is later than `last_year`."""
    if isinstance(column.dtype, pd.PeriodDtype):
        return pd.PeriodIndex(column).to_timestamp()
    if column.dtype.kind == "M":
        return pd.DatetimeIndex(column)
    codes, words = distinct_text(column)
    dates = np.full(len(words), np.datetime64("NaT", "us"))
    for layout in formats:
        left = np.isnat(dates)
        read = parse_dates(words[left], layout)
        if "%y" in layout:
            read = read.mask(read.dt.year > last_year, read - pd.DateOffset(years=100))
        dates[left] = read.to_numpy(dtype=dates.dtype)
    found = pd.DatetimeIndex(dates[codes])
    return found.tz_localize("UTC").tz_convert(zone) if zone else found


def as_date_parts(column: pd.Series, **notation: Any) -> Any:
    """The year with its fraction, then the DATE_PARTS."""
    dates = as_date(column, **notation)
    hour = dates.hour + dates.minute / 60 + dates.second / 3600
    season = (dates.day_of_year - 1 + hour / 24) / 366
    turns = [2 * np.pi * season, 2 * np.pi * hour / 24]
    waves = [wave(turn) for turn in turns for wave in (np.sin, np.cos)]
    return np.column_stack([dates.year + season, dates.day_of_week, hour, *waves])


def as_year(column: pd.Series, **notation: Any) -> Any:
    return as_date_parts(column, **notation)[:, 0]


def date_part_names(name: str) -> list[str]:
    return [f"{name}__{part}" for part in DATE_PARTS]


def read_columns(frame: pd.DataFrame, readers: dict[Any, Callable[[pd.Series], Any]]) -> Any:
    """Apply each reader to its column, in place. A date's further parts go at the end."""
    columns = {name: column.array for name, column in frame.items()}
    for name, read in readers.items():
        columns[name] = values = read(frame[name])
        if values.ndim == 2:
            columns.update(zip([name, *date_part_names(name)], values.T, strict=True))
    return pd.DataFrame(columns, index=frame.index, copy=False)
