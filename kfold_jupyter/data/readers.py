"""Row-by-row readers that turn raw columns into numbers and trimmed text.

They learn nothing, so they may run once on the whole table without leaking. `Result.to_code`
prints their source, so they use only numpy, pandas and each other.
"""

from typing import Any

import numpy as np
import pandas as pd


def as_frame(rows: Any) -> pd.DataFrame:
    if isinstance(rows, pd.DataFrame):
        return rows
    if hasattr(rows, "get_columns"):  # polars
        return pd.DataFrame({column.name: column.to_numpy() for column in rows.get_columns()})
    return pd.DataFrame(rows)


def distinct_text(column: pd.Series) -> tuple[Any, pd.Series]:
    """Each row's code, and the trimmed text of each code. A gap is the empty text."""
    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        column = column.map(str, na_action="ignore")
    codes, values = pd.factorize(column)
    words = [" ".join(str(value).split()) for value in values.tolist()]
    return codes, pd.Series([*words, ""], dtype=object)


def as_text(column: pd.Series) -> Any:
    codes, words = distinct_text(column)
    return words.to_numpy()[codes]


def as_number(column: pd.Series, decimal: str = ".") -> Any:
    """Numbers, also from text such as '$1,200' or '45%'. Other text becomes a gap."""
    if column.dtype.kind in "biuf":
        return column.to_numpy(dtype=float, na_value=np.nan)
    if column.dtype.kind == "m":
        return column.dt.total_seconds().to_numpy(dtype=float, na_value=np.nan)
    codes, words = distinct_text(column)
    words = words.str.lower().str.replace(r"^'|[$€£¥%' ’]", "", regex=True)
    words = words.str.replace("−", "-").str.replace(r"^\((.+)\)$|^(.+)-$", r"-\1\2", regex=True)
    words = words.str.replace("," if decimal == "." else ".", "").str.replace(decimal, ".")
    numbers = np.full(len(words), np.nan)
    plain = words.str.fullmatch(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf)").to_numpy(dtype=bool)
    numbers[plain] = words[plain].to_numpy(dtype=float)
    numbers[words == "true"], numbers[words == "false"] = 1, 0
    return numbers[codes]


def as_date(column: pd.Series, formats: tuple[str, ...] = ("ISO8601",)) -> pd.DatetimeIndex:
    """Dates, from text in any of `formats`. Text with an offset is converted to UTC."""
    if isinstance(column.dtype, pd.PeriodDtype):
        return pd.DatetimeIndex(column.dt.to_timestamp())
    if column.dtype.kind == "M":
        return pd.DatetimeIndex(column)
    codes, words = distinct_text(column)
    dates = np.full(len(words), np.datetime64("NaT", "us"))
    for layout in formats:
        left = np.isnat(dates)
        read = pd.to_datetime(words[left], format=layout, errors="coerce", utc=True)
        dates[left] = read.dt.tz_localize(None).to_numpy(dtype=dates.dtype)
    return pd.DatetimeIndex(dates[codes])


def as_date_parts(column: pd.Series, formats: tuple[str, ...] = ("ISO8601",)) -> Any:
    """The trend, the weekday, the hour, and the places in the yearly and daily cycles."""
    dates = as_date(column, formats)
    hour = dates.hour + dates.minute / 60 + dates.second / 3600
    season = (dates.day_of_year - 1 + hour / 24) / 366
    turns = [2 * np.pi * season, 2 * np.pi * hour / 24]
    waves = [wave(turn) for turn in turns for wave in (np.sin, np.cos)]
    return np.column_stack([dates.year + season, dates.day_of_week, hour, *waves])


def with_tails(scaled: Any) -> Any:
    """Add each column's excess beyond 3 sd, so that outliers do not bend the main slope."""
    return np.hstack([scaled, scaled - np.clip(scaled, -3, 3)])


def select(rows: Any, columns: list[Any], form: str = "frame") -> Any:
    """The feature columns of raw rows, as a 'frame', an 'array', a 'series' or 'text'."""
    frame = as_frame(rows)
    if form in ("series", "text"):
        column = frame.iloc[:, 0] if frame.shape[1] == 1 else frame[columns[0]]
        return column if form == "series" else column.astype(object).where(column.notna(), "")
    frame = frame[columns]
    if form == "frame":
        mixed_names = len({isinstance(name, str) for name in columns}) > 1
        return frame.rename(columns=str) if mixed_names else frame
    if all(isinstance(dtype, np.dtype) for dtype in frame.dtypes):
        return frame.to_numpy(dtype=np.result_type(*set(frame.dtypes)))
    return np.column_stack([as_number(frame[name]) for name in columns])


def tidy(rows: Any, recipe: list[tuple[Any, Any, dict[str, Any]]]) -> pd.DataFrame:
    """Apply each (column, reader, settings) in turn. The result's columns are numbered."""
    frame = as_frame(rows)
    if frame.shape[1] == 1:
        frame = frame.set_axis([recipe[0][0]], axis=1)
    parts = [pd.DataFrame(read(frame[name], **settings)) for name, read, settings in recipe]
    return pd.concat(parts, axis=1, ignore_index=True)
