"""Decide what a model is given: which columns, and whether they must be prepared.

A table that scikit-learn can fit the model on is passed as it is.
"""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ..common.errors import InputError
from ..common.types import Estimator
from ..common.words import count, listing, show
from ..data.columns import Kind, is_numeric
from ..data.dataset import Dataset, no_features
from ..preparation.encoded import Needs, encoded
from ..preparation.in_place import in_place
from ..preparation.plan import Preparation, as_dicts, as_documents, as_given, as_kernel, as_numbers
from . import traits
from .catalog import CATALOG
from .introspect import input_tag, is_a, is_estimator, walk
from .native import converts_to_numbers, layout_for, worded_columns
from .spec import ModelSpec

Choice = Callable[[], Preparation]


@dataclass(frozen=True)
class ModelInputs:
    data: Dataset
    seed: int
    prepare: bool | str
    _made: dict[Hashable, Preparation] = field(default_factory=dict)
    _bound: dict[Any, Any] = field(default_factory=dict)

    def scales(self, spec: ModelSpec) -> bool:
        return self.prepare is True or (isinstance(spec.model, str) and CATALOG[spec.model].scaled)

    def choices(self, spec: ModelSpec, model: Any) -> list[Choice]:
        """Ways to pass the table. Where its classes do not tell what a model takes, several."""
        data = self.data
        if isinstance(spec.model, str):
            return [partial(self._for_catalog, spec, model)]
        if not is_estimator(model):
            return [partial(self._for_function, model)]
        firsts = traits.first_steps(model)
        if any(input_tag(step, "pairwise") for step in firsts):
            _require_square(data, spec.name)
            return [partial(self._make, as_kernel)]
        if data.table.tabular and all(is_a(step, *traits.VECTORIZERS) for step in firsts):
            return [partial(self._make, as_documents, _text_column(data, spec.name))]
        if (
            data.table.named
            and not data.table.single
            and all(is_a(s, "DictVectorizer") for s in firsts)
        ):
            return [partial(self._make, as_dicts, data.features)]
        columns = self._columns(_ids_asked_for(model, data))
        choices: list[Choice] = [partial(self._for_estimator, spec, model, columns)]
        if not data.table.tabular or (self.prepare is True and not traits.reads_raw_table(model)):
            return choices
        own = traits.own_steps(model)
        if self.prepare is not False and not data.finite and _is_opaque(model, data):
            choices.insert(0, partial(self._as_given, columns))
        if own and len(everything := self._columns(data.row_ids)) > len(columns):
            if (
                not data.finite
                and not worded_columns(data, everything)
                and not traits.reads_raw_table(model)
            ):
                choices[-1] = partial(self._for_estimator, spec, model, everything)
            choices.insert(0, partial(self._as_given, everything))
        return choices

    def _columns(self, row_ids: list[Any]) -> list[Any]:
        wanted = {*self.data.features, *row_ids}
        return [n for n in self.data.table.names if n in wanted] if row_ids else self.data.features

    def _make(self, build: Callable[..., Preparation], *arguments: Any) -> Preparation:
        """Models that are prepared alike share one preparation, and so its work."""
        if arguments and isinstance(arguments[0], list) and not arguments[0]:
            raise no_features(self.data)
        key = (build, *(tuple(each) if isinstance(each, list) else each for each in arguments))
        if key not in self._made:
            self._made[key] = build(self.data, *arguments)
        return self._made[key]

    def _as_given(self, columns: list[Any]) -> Preparation:
        return self._make(as_given, columns, "")

    def _encoded(self, columns: list[Any], needs: Needs) -> Preparation:
        self._refuse_infinities()
        return self._make(encoded, columns, needs, self.seed)

    def for_table(self, code: Any) -> Any:
        """Once for all of a cell's models, which then share each run of it."""
        if code not in self._bound:
            self._bound[code] = code.for_table(self.data, self.prepare is True)
        return self._bound[code]

    def _for_function(self, function: Any) -> Preparation:
        is_ours = self.prepare is True and not getattr(function, "prepares_itself", False)
        if is_ours and self.data.table.tabular:
            return self._encoded(self.data.features, Needs(scaled=True))
        columns = getattr(function, "columns", None) or self._columns(self.data.row_ids)
        return self._make(as_given, columns, None)

    def _for_catalog(self, spec: ModelSpec, model: Estimator) -> Preparation:
        data = self.data
        if (dimensions := data.table.rows.ndim) > 2:
            raise InputError(
                f"X has {dimensions} dimensions, and {spec.name} needs rows and columns. Flatten "
                "each row with X.reshape(len(X), -1)."
            )
        if data.finite or not data.table.tabular or self.prepare is False:
            return self._as_given(data.features)
        needs = _needs_of(model, self.scales(spec))
        if data.numeric and needs.takes_missing:
            self._refuse_infinities()
            return self._as_given(data.features)
        # Only ridge's penalty keeps a slope that rests on a few outliers in check.
        needs = replace(needs, tails=is_a(model, "Ridge"), ordinal=is_a(model, traits.HISTOGRAM))
        return self._encoded(data.features, needs)

    def _for_estimator(self, spec: ModelSpec, model: Estimator, columns: list[Any]) -> Preparation:
        data, scaled = self.data, self.prepare is True
        if not data.table.tabular or self.prepare is False:
            return self._as_given(columns)
        if traits.reads_raw_table(model) and (
            not scaled or traits.own_steps(model) or traits.uses_names([model])
        ):
            return self._as_given(columns)
        forbidden, worded = traits.forbidden_in_names(model), worded_columns(data, columns)
        by_column = bool(traits.column_settings(model))
        if data.finite and not (worded or scaled or by_column):
            return self._make(as_given, columns, forbidden)
        firsts = traits.first_steps(model)
        are_boosters = all(map(traits.takes_categories, firsts))
        if not are_boosters or any(is_a(step, traits.XGBOOST) for step in firsts):
            self._refuse_infinities()
        needs = _needs_of(model, scaled)
        if not (scaled or (are_boosters and data.table.named)) and self._converts(columns, needs):
            return self._make(as_numbers if worded else as_given, columns, forbidden)
        if are_boosters or by_column:
            layout = layout_for(model, spec.name, data, columns, scaled)
            return self._make(in_place, columns, layout, self.seed)
        return self._encoded(columns, needs)

    def _converts(self, columns: list[Any], needs: Needs) -> bool:
        """Whether scikit-learn can make numbers of these columns, and the model takes those."""
        data = self.data
        if not all(converts_to_numbers(data, name) for name in worded_columns(data, columns)):
            return False
        return needs.takes_missing or not any(data.column(name).missing.any() for name in columns)

    def _refuse_infinities(self) -> None:
        data = self.data
        fractional = (name for name in data.features if data.dtypes[name].kind not in "biu")
        for column in () if data.finite else map(data.column, fractional):
            if column.kind is Kind.NUMBER and (found := int(np.isinf(column.values).sum())):
                raise InputError(
                    f"Column {show(column.name)} is infinite in {count(found, 'row')}, often from "
                    "a division by zero. Make those values missing with "
                    "X.replace([np.inf, -np.inf], np.nan), or leave the column out with drop."
                )


def _is_opaque(model: Estimator, data: Dataset) -> bool:
    """Whether only a fit can show that a model takes an untidy table."""
    if traits.reads_raw_table(model):
        return False
    if any(not traits.is_library(step) for step in traits.first_steps(model)):
        return True
    # Alone, dates pass for numbers with some estimators.
    only_dates = all(data.dtypes[name].kind in "mM" for name in data.features)
    wraps = any(traits.hides_input(step) for step in traits.first_steps(model))
    if only_dates or wraps or traits.swaps_steps(model):
        return True
    if traits.takes_missing(model) or traits.surely_refuses_missing(model):
        return False
    numbers = all(converts_to_numbers(data, name) for name in worded_columns(data, data.features))
    return numbers and any(column.missing.any() for column in data.columns)


def _needs_of(model: Estimator, scaled: bool) -> Needs:
    return Needs(
        scaled=scaled,
        takes_missing=traits.takes_missing(model),
        sparse_text=traits.takes_sparse_text(model),
        non_negative=traits.needs_non_negative(model),
    )


def _ids_asked_for(model: Estimator, data: Dataset) -> list[Any]:
    """The row IDs that a model's settings name, or all of them if any goes by position."""
    if not data.row_ids:
        return []
    named = set()
    for setting, value in traits.column_settings(model):
        picks = [each for _, each in walk(_listed(value)) if not isinstance(each, list | tuple)]
        counts_features = len(picks) == len(data.features) and traits.has_one_per_column(
            setting, picks
        )
        by_name = all(isinstance(pick, str) and data.table.matches(pick) for pick in picks)
        if not (counts_features or by_name):
            return data.row_ids
        named |= {pick for pick in picks if isinstance(pick, str)}
    for pattern in traits.name_patterns(model):
        if not all(re.search(pattern, str(name)) for name in data.features):
            named |= {name for name in data.row_ids if re.search(pattern, str(name))}
    return [name for name in data.row_ids if name in named]


def _listed(value: Any) -> Any:
    if isinstance(value, str | slice) or not hasattr(value, "__iter__"):
        return [value]
    return value.tolist() if hasattr(value, "tolist") else list(value)


def _text_column(data: Dataset, name: str) -> Any:
    """The one column that a text vectorizer should get."""
    worded = [n for n in data.features + data.row_ids if not is_numeric(data.dtypes[n])]
    if len(worded) == 1:
        return worded[0]
    free = [column for column in worded if data.column(column).kind is Kind.TEXT]
    for found in ([column for column in worded if column in data.features], free):
        if len(found) == 1:
            return found[0]
    which = f": {listing(map(show, worded))}" if worded else ""
    raise InputError(
        f"{name} starts with a text vectorizer, which reads one column, but X has "
        f"{count(len(worded), 'text column')}{which}. Pass that column alone, or choose it with "
        "a ColumnTransformer."
    )


def _require_square(data: Dataset, name: str) -> None:
    if len(data.features) != len(data.given):
        raise InputError(
            f"{name} takes a precomputed kernel or distances, so X must be square, but it is "
            f"{len(data.given):,} by {len(data.features):,}. Pass the full matrix."
        )
