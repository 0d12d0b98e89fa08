"""Find what a model's code knows from before the folds: fitted models, and means of the target."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..common.closures import is_own_function, uses_in, variables_of
from ..data.dataset import Dataset
from .introspect import is_estimator, package_of, parts_of

FITS = re.compile(r"(partial_|re)?fit(_\w+)?|train")
_FEWEST_KEYS = 5
_MOST_VARIABLES = 500


def fitted_variables(function: Any) -> Iterator[str]:
    """The fitted models that a function uses, and does not fit again."""
    variables, calls = reachable([function])
    # Code that fits anything may well fit this again, unless it only ever asks it to predict.
    fits = any(FITS.fullmatch(word) for name, uses in calls.items() for word in (name, *uses))
    for name, value in variables.items():
        only_predicts = all(use.startswith("predict") for use in calls.get(name, [""]))
        held = value.values() if isinstance(value, dict) else [value]
        if (only_predicts or not fits) and any(map(_is_fitted, held)):
            yield name


def target_lookups(variables: Mapping[str, Any], data: Dataset) -> Iterator[tuple[str, Any]]:
    """Each variable that holds the target's mean for the levels of a column, with that column."""
    for name, value in variables.items():
        if (column := _column_of_means(data, value)) is not None:
            yield name, column


def _is_fitted(value: Any) -> bool:
    if not hasattr(type(value), "predict") or isinstance(value, type):
        return False
    if not is_estimator(value):  # Such as a native booster, or statsmodels' results.
        return package_of(value) in ("lightgbm", "xgboost", "statsmodels")
    learnt = (name for part in parts_of(value) for name in getattr(part, "__dict__", ()))
    return any(name.endswith("_") or name == "_Booster" for name in learnt if name[:2] != "__")


def reachable(steps: list[Any]) -> tuple[dict[str, Any], dict[str, set[str]]]:
    """What the user's code can reach by name, and what it asks of each name."""
    found: dict[str, Any] = {}
    calls: dict[str, set[str]] = {}
    waiting, seen = [getattr(step, "func", step) for step in steps] + steps, set[int]()
    while waiting and len(seen) < _MOST_VARIABLES:
        if id(thing := waiting.pop()) in seen:
            continue
        seen.add(id(thing))
        reached: dict[str, Any] = {}
        if is_own_function(thing):
            reached = variables_of(thing)
            for name, attribute in uses_in(thing.__code__):
                calls.setdefault(name, set()).add(attribute)
        elif isinstance(thing, partial):
            reached = {"function": thing.func, **thing.keywords}
        elif any(thing is step for step in steps):
            reached = getattr(thing, "allowed", {})  # What --allow has let into a cell.
        elif is_estimator(owner := getattr(thing, "__self__", None)):
            reached = {type(owner).__name__: owner}
        found |= reached
        waiting += [value for value in reached.values() if callable(value)]
    return found, calls


def _column_of_means(data: Dataset, lookup: Any) -> Any:
    if not isinstance(lookup, Mapping | pd.Series) or not data.table.named:
        return None
    if not _FEWEST_KEYS <= len(lookup) < len(data) or data.target.n_classes > 2:
        return None
    if (values := pd.Series(lookup)).dtype.kind != "f" or not values.index.is_unique:
        return None
    for name in data.features:
        column = data.table.column(name)
        if column.dtype.kind == "O" and not isinstance(next(iter(values.index)), str):
            continue
        if not column.iloc[:20].dropna().isin(values.index).all():
            continue
        means = pd.Series(data.target.values).groupby(column.to_numpy()).mean()
        pair = pd.concat([means, values], axis=1, join="inner").dropna().to_numpy()
        varies = len(pair) >= _FEWEST_KEYS and pair.std(axis=0).all()
        if varies and abs(np.corrcoef(pair.T)[0, 1]) > 1 - min(0.05, len(pair) / 5000):
            return name
    return None
