"""Prepare a table so that each column keeps its name and its place."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.preprocessing import StandardScaler

from ..common.types import Estimator
from ..data.columns import Kind, is_numeric, sorted_levels
from ..data.dataset import Dataset
from .encoded import Needs, chained, ordinal_encoder, target_encoder, words
from .encoders import InPlace
from .plan import Conversion, Preparation, Treatment, make_reader, text_labels


@dataclass(frozen=True)
class Layout:
    treatments: tuple[tuple[Any, Treatment], ...]  # Other columns are numbers already.
    takes_missing: bool
    blank_level: bool  # The model takes no missing category.
    scaled: bool
    forbidden: str  # A pattern for the characters that the model refuses in names.


def in_place(data: Dataset, names: list[Any], layout: Layout, seed: int) -> Preparation:
    """Only the treatments that learn from the data need an encoder."""
    treatments = dict(layout.treatments)
    label_of = dict(zip(names, text_labels(names, layout.forbidden), strict=True))
    conversions = {
        name: _conversion(data, name, treatment, layout)
        for name, treatment in treatments.items()
        if treatment is not Treatment.KEPT
    }
    reader = make_reader(data, names, list(label_of.values()), conversions)

    def labels(*wanted: Treatment) -> list[str]:
        return [label_of[n] for n in names if treatments.get(n, Treatment.NUMBER) in wanted]

    unknown = np.nan if layout.takes_missing else -1
    parts = [
        (_number_steps(layout), labels(Treatment.NUMBER, Treatment.YEAR)),
        ([ordinal_encoder(unknown)], labels(Treatment.CODES)),
        ([target_encoder(data.target.n_classes, seed)], labels(Treatment.TARGET_MEANS)),
    ]
    for name, treatment in treatments.items():
        if treatment is Treatment.WORDS:
            parts.append((words(data.column(name), "", Needs(), seed).steps, [label_of[name]]))
    used = [(chained(steps), picks) for steps, picks in parts if steps and picks]
    untold = (Treatment.NUMBER, Treatment.KEPT)
    actions = {name: each for name, each in treatments.items() if each not in untold}
    if not layout.takes_missing:
        plain = (name for name in names if name not in actions)
        actions |= {name: Treatment.IMPUTED for name in plain if data.column(name).missing.any()}
    categories = tuple(labels(Treatment.KEPT, Treatment.CATEGORY, Treatment.TEXT))
    encoder = InPlace(used) if used else None
    return Preparation(reader, encoder, layout, actions, layout.scaled, categories=categories)


def _conversion(data: Dataset, name: Any, treatment: Treatment, layout: Layout) -> Conversion:
    column = data.column(name)
    if treatment is Treatment.NUMBER:
        return "as_number", column.notation.settings if column.kind is Kind.NUMBER else {}
    if treatment in (Treatment.DATE_PARTS, Treatment.YEAR):
        return (
            "as_year" if treatment is Treatment.YEAR else "as_date_parts",
            column.notation.settings,
        )
    if treatment in (Treatment.TEXT, Treatment.WORDS):
        return "as_text", {}
    parsed = len(column.levels) and not is_numeric(data.dtypes[name])
    levels = (column.levels if parsed else sorted_levels(data.table.column(name))[1]).tolist()
    if layout.blank_level or treatment is not Treatment.CATEGORY:
        return "as_category", {"levels": levels}
    return "as_category", {"blank": False, "levels": [level for level in levels if level]}


def _number_steps(layout: Layout) -> list[Estimator]:
    from sklearn.impute import SimpleImputer

    steps = [] if layout.takes_missing else [SimpleImputer(keep_empty_features=True)]
    return [*steps, StandardScaler()] if layout.scaled else steps
