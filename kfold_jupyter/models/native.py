"""Tables for models that take categories themselves, or whose settings refer to columns."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..common.errors import InputError
from ..common.types import Estimator
from ..common.words import listing, show
from ..data.columns import Column, Kind, is_numeric
from ..data.dataset import Dataset
from ..preparation.in_place import Layout
from ..preparation.plan import Preparation, Treatment
from . import traits
from .introspect import is_a, parameters
from .traits import CATBOOST, CATEGORY_SETTINGS, HISTOGRAM, XGBOOST


def worded_columns(data: Dataset, columns: list[Any]) -> list[Any]:
    return [name for name in columns if not is_numeric(data.dtypes[name])]


def converts_to_numbers(data: Dataset, name: Any) -> bool:
    """Whether scikit-learn would take a column of text or categories for numbers."""
    column = data.table.column(name)
    if column.dtype.kind not in "OU":
        return False
    try:
        for rows in (column.iloc[:50], column):
            rows.dropna().astype(object).astype(float)
    except (TypeError, ValueError):
        return False
    return True


def layout_for(
    model: Estimator, name: str, data: Dataset, columns: list[Any], scaled: bool
) -> Layout:
    """What must be done to each column, if it is to keep its place."""
    firsts, settings = traits.first_steps(model), traits.column_settings(model)
    # Settings with a value for each column allow no further columns.
    rigid = [
        setting
        for setting, value in settings
        if setting not in CATEGORY_SETTINGS or np.asarray(value).dtype == bool
    ]
    declared = {
        column for s, v in settings if s in CATEGORY_SETTINGS for column in _picked(v, columns)
    }
    takes_missing = traits.takes_missing(model)
    policy = _Policy(model, name, data, firsts, declared, rigid, takes_missing)
    treatments = {column: policy.treatment(column) for column in columns}
    # Where nothing else stops scikit-learn, it takes codes such as "007" for numbers.
    others = [column for column, each in treatments.items() if each not in (None, Treatment.KEPT)]
    strict = any(is_a(step, traits.LIGHTGBM, XGBOOST, CATBOOST) for step in firsts)
    if not strict and all(converts_to_numbers(data, n) for n in worded_columns(data, others)):
        treatments |= dict.fromkeys(others, Treatment.NUMBER)
    for column, treatment in treatments.items():
        policy.check(column, treatment)
    return Layout(
        tuple((column, each) for column, each in treatments.items() if each),
        takes_missing,
        policy.has(CATBOOST) or not takes_missing,
        scaled,
        traits.forbidden_in_names(model),
    )


def _picked(value: Any, columns: list[Any]) -> list[Any]:
    """The columns that a list of names or positions, or a mask, stands for."""
    if isinstance(value, str):  # LightGBM's "0,2" or "name:a,b".
        words = re.split(r"\s*,\s*", value.removeprefix("name:"))
        value = [int(word) if word.isdecimal() else word for word in words]
    picks = list(value)
    if np.asarray(picks).dtype == bool:
        picks = np.flatnonzero(picks).tolist()
    places = range(-len(columns), len(columns))
    return [
        columns[pick] if not isinstance(pick, str) and pick in places else pick for pick in picks
    ]


@dataclass(frozen=True)
class _Policy:
    model: Estimator
    name: str
    data: Dataset
    firsts: list[Estimator]
    declared: set[Any]  # The columns that a setting calls categorical.
    rigid: list[str]
    takes_missing: bool

    def has(self, kind: str) -> bool:
        return any(is_a(step, kind) for step in self.firsts)

    def treatment(self, name: Any) -> Treatment | None:
        dtype = self.data.dtypes[name]
        if is_numeric(dtype) and name not in self.declared:
            return None if isinstance(dtype, np.dtype) else Treatment.NUMBER
        column = self.data.column(name)
        if name in self.declared or isinstance(dtype, pd.CategoricalDtype):
            return self._as_category(column, dtype)
        if column.kind is Kind.NUMBER:
            return Treatment.NUMBER
        if column.missing.all():
            return Treatment.CODES
        if column.kind is Kind.DATE:
            return Treatment.YEAR if self.rigid or not self.takes_missing else Treatment.DATE_PARTS
        if column.kind is Kind.TEXT:
            return Treatment.WORDS
        # Trees learn a category by heart if most of its levels have a row or two. CatBoost copes.
        scattered = column.kind is Kind.MANY_VALUED and len(column.levels) > len(self.data) / 2
        if scattered and not self.has(CATBOOST):
            return self._as_numbers(column)
        return self._as_category(column, dtype)

    def _as_numbers(self, column: Column) -> Treatment:
        """One column of numbers in place of a category."""
        many = column.kind is Kind.MANY_VALUED and self.data.target.n_classes <= 2
        return (
            Treatment.TARGET_MEANS if many and column.name not in self.declared else Treatment.CODES
        )

    def _as_category(self, column: Column, dtype: Any) -> Treatment:
        complete = not column.missing.any()
        if not all(self._takes(step, column) for step in self.firsts):
            if is_numeric(dtype) and (complete or self.takes_missing):
                return Treatment.KEPT
            return self._as_numbers(column)
        if self._is_ready(column, dtype) and (
            complete or (self.takes_missing and not self.has(CATBOOST))
        ):
            return Treatment.KEPT
        only_catboost = all(is_a(step, CATBOOST) for step in self.firsts)
        return Treatment.TEXT if only_catboost else Treatment.CATEGORY

    def _takes(self, step: Estimator, column: Column) -> bool:
        if not is_a(step, HISTOGRAM) or column.name in self.declared:
            return traits.takes_categories(step)
        by_dtype = isinstance(step.categorical_features, str)
        return by_dtype and np.count_nonzero(column.levels != "") <= step.max_bins

    def _is_ready(self, column: Column, dtype: Any) -> bool:
        """Whether each library takes this dtype for a category."""
        is_category = isinstance(dtype, pd.CategoricalDtype)
        values = dtype.categories if is_category else self.data.table.column(column.name)
        held = pd.api.types.infer_dtype(values)
        if self.has(CATBOOST) or self.has(XGBOOST):
            usable = held in ("string", "integer") or (held == "boolean" and not is_category)
        else:
            usable = held in ("string", "integer", "floating", "boolean")
        if is_category or is_numeric(dtype):
            return usable
        takes_text = all(is_a(step, CATBOOST, HISTOGRAM) for step in self.firsts)
        return usable and takes_text and column.name in self.declared

    def check(self, name: Any, treatment: Treatment | None) -> None:
        if treatment is Treatment.WORDS and (self.rigid or not self._has_trees()):
            problem = "is free text, which takes many columns"
        elif treatment is Treatment.CODES and name in self.declared and self.has(CATBOOST):
            problem = "must be numbers for one part of the model and categories for another"
        elif treatment is Treatment.CODES and not self._has_trees():
            if len(self.data.column(name).levels) <= 2:
                return
            problem = "holds categories, which take a column each"
        else:
            return
        settings = dict.fromkeys(setting for setting, _ in traits.column_settings(self.model))
        raise InputError(
            f"{show(name)} {problem}, but {self.name} has {listing(settings)}, which goes by the "
            "table's own columns. Encode it in your pipeline with a ColumnTransformer, and give "
            "the setting for the columns as it then gets them; or leave it out of both."
        )

    def _has_trees(self) -> bool:
        return traits.is_made_of_trees(self.model)


def adapt_to_columns(model: Estimator, preparation: Preparation) -> None:
    reader = preparation.reader
    if reader.labels is not reader.columns and traits.forbidden_in_names(model):
        pairs = zip(reader.columns, reader.labels, strict=True)
        _rename(
            model, {name: label for name, label in pairs if isinstance(name, str) and name != label}
        )
    _allow_categories(model, preparation)


def _rename(model: Estimator, label_of: dict[str, str]) -> None:
    """Settings that name columns follow them to their new names."""

    def renamed(value: Any) -> Any:
        if isinstance(value, dict):
            return {renamed(key): each for key, each in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(renamed, value))
        return label_of.get(value, value) if isinstance(value, str) else value

    for step in traits.first_steps(model) if label_of else ():
        settings = traits.column_settings(step) if is_a(step, *traits.BOOSTERS) else []
        step.set_params(**{name: renamed(value) for name, value in settings})


def _allow_categories(model: Estimator, preparation: Preparation) -> None:
    """XGBoost and CatBoost must be told that they get categories."""
    for step in traits.first_steps(model) if preparation.categories else ():
        if is_a(step, XGBOOST):
            step.set_params(enable_categorical=True)
        elif is_a(step, CATBOOST):
            labels, settings = preparation.reader.labels, parameters(step)
            told = {name: _picked(settings.get(name, ()), labels) for name in CATEGORY_SETTINGS}
            known = {label for picked in told.values() for label in picked}
            if untold := [label for label in preparation.categories if label not in known]:
                step.set_params(cat_features=(*told["cat_features"], *untold))
