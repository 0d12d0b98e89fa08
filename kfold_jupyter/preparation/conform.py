"""Bring a column of new rows into the form of its training column, or refuse it."""

from typing import Any, NoReturn

import numpy as np
import pandas as pd

from ..common.words import show
from ..data.columns import NUMBER_OBJECTS
from ..data.notation import MISSING_MARKS
from ..data.numbers import COMMA_NUMBER, POINT_NUMBER
from ..data.readers import as_date, as_number, as_text, distinct_text, without_unit
from ..data.zones import offsets_in, offsets_of


def refuse_column(name: Any, value: Any, expected: str, remedy: str) -> NoReturn:
    raise ValueError(
        f"Column {show(name)} holds {show(value)}, which cannot be read like the {expected} that "
        f"the model was trained on. {remedy}"
    )


def _filled_words(column: pd.Series, unread: tuple[str, ...]) -> pd.Series:
    words = distinct_text(column)[1]
    return words[~(words.str.lower().isin(MISSING_MARKS) | words.isin(unread))]


def like_numbers(
    name: Any, column: pd.Series, trained: Any, settings: dict[str, Any], unread: tuple[str, ...]
) -> Any:
    kind, remedy = column.dtype.kind, "Convert it with pd.to_numeric."
    if column.isna().all():
        return np.full(len(column), np.nan)
    if kind == "M" or (kind == "m") != (trained.kind == "m"):
        remedy = f"Give it the dtype {trained}."
        refuse_column(
            name, column.dropna().iloc[0], "durations" if trained.kind == "m" else "numbers", remedy
        )
    if isinstance(column.dtype, np.dtype) and kind != "O":
        return column.array
    if kind != "O" or pd.api.types.infer_dtype(column) in NUMBER_OBJECTS:
        return as_number(column)
    words = _filled_words(column, unread)
    form = COMMA_NUMBER if "decimal" in settings else POINT_NUMBER
    fits = without_unit(words, settings.get("unit", "")).str.fullmatch(form).astype(bool)
    if trained.kind != "O":  # Nothing then says what a comma or a per cent sign means.
        fits &= ~words.str.contains("[,%]")
    if len(odd := words[~(fits | words.str.lower().isin(["true", "false"]))]):
        refuse_column(name, odd.iloc[0], "numbers", remedy)
    return as_number(column, **settings)


def like_dates(
    name: Any, column: pd.Series, trained: Any, settings: dict[str, Any], unread: tuple[str, ...]
) -> Any:
    column = column.infer_objects() if column.dtype == object else column
    dtypes = (getattr(dtype, "pyarrow_dtype", dtype) for dtype in (trained, column.dtype))
    zone, new_zone = (getattr(dtype, "tz", None) for dtype in dtypes)
    zone = settings.get("zone", zone)
    if column.isna().all():
        return pd.DatetimeIndex([pd.NaT] * len(column), tz=zone).array
    offsets = np.array([np.nan])
    if new_zone is not None:
        offsets = offsets_in(pd.DatetimeIndex(column.dropna()))
    elif column.dtype.kind != "M" and not isinstance(column.dtype, pd.PeriodDtype):
        words = _filled_words(column, unread)
        odd = words if column.dtype.kind != "O" else words[as_date(words, **settings).isna()]
        if len(odd):
            refuse_column(
                name, odd.iloc[0], "dates", "Convert it with pd.to_datetime and a format."
            )
        offsets = offsets_of(words)
        if zone is None:  # Text in UTC passes for times without a zone, as in training.
            offsets = offsets[offsets != 0]
    _check_offsets(name, column, offsets, zone, is_guess="zone" in settings)
    dates = as_date(column, **(settings if zone is None else settings | {"zone": "UTC"}))
    return (dates if zone is None else dates.tz_convert(zone)).array


def _check_offsets(name: Any, column: pd.Series, offsets: Any, zone: Any, is_guess: bool) -> None:
    value = column.dropna().iloc[0]
    if (np.isnan(offsets) != (zone is None)).any():
        remedy = f"Convert it with pd.to_datetime, {'with a' if zone else 'without a'} time zone."
        refuse_column(name, value, "dates", remedy)
    if is_guess and zone[0] in "+-":
        trained = offsets_of(pd.Series([f":00{zone}"]))[0]
        if ((abs(offsets - trained) == 60) & (offsets != 0)).any():
            remedy = (
                f"Those were all at {zone}, so this may be summer time or another zone. Train on "
                "a column with a named zone, or convert these to UTC to keep the old offset."
            )
            refuse_column(name, value, "dates", remedy)


def like_levels(name: Any, column: pd.Series, trained: Any, levels: list[str]) -> Any:
    """Texts spelled as the levels are: 7, 7.0 and "07" are one code if only the dtype changed."""
    codes, words = distinct_text(column)
    kinds = [getattr(dtype, "categories", dtype) for dtype in (trained, column.dtype)]
    was, now = (getattr(each, "dtype", each).kind for each in kinds)
    strange = ~words.isin([*levels, ""]).to_numpy()
    if was != now and strange.any():
        numbers = pd.Series(levels, as_number(pd.Series(levels, dtype=object)), dtype=object)
        numbers = numbers[numbers.index.notna()]
        if numbers.empty or not numbers.index.is_unique:
            refuse_column(
                name, words[strange].iloc[0], "categories", "Write them as in that table."
            )
        matched = numbers.reindex(as_number(words)).to_numpy()
        words = words.mask(strange & pd.notna(matched), matched)
    return words.to_numpy()[codes]


def like_categories(name: Any, column: pd.Series, trained: pd.CategoricalDtype) -> Any:
    """The training categories with their codes, then any new ones."""
    known = trained.categories
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.categories.equals(known):
        return pd.Categorical.from_codes(column.cat.codes, dtype=trained)
    levels = as_text(known.to_series()).tolist()
    code_of = {"": -1} | {level: code for code, level in enumerate(levels)}
    codes = (
        pd.Series(like_levels(name, column, trained, levels))
        .map(code_of)
        .to_numpy(float, copy=True)
    )
    codes = np.where((exact := known.get_indexer(pd.Index(column))) >= 0, exact, codes)
    is_new = np.isnan(codes)
    new_codes, new = pd.factorize(column[is_new].astype(object))
    codes[is_new] = len(known) + new_codes
    categories = known.append(new.infer_objects()) if len(new) else known
    return pd.Categorical.from_codes(codes.astype(int), categories, bool(trained.ordered))
