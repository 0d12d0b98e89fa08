"""Findings about how a model's settings meet the data."""

from collections.abc import Iterator

import numpy as np

from ..common.words import listing, show
from ..data.columns import Kind
from ..models.introspect import is_a
from ..models.plan import library_positive
from ..models.traits import (
    boosts_last_class,
    first_steps,
    is_scale_sensitive,
    own_steps,
    scales_input,
    splits_in_its_own_way,
    uses_names,
)
from ..problem.problem import Problem
from .evidence import sample_rows
from .finding import Finding

_UNEVEN_SCALES = 30
# LinearRegression drops directions that are a million times fainter than the strongest.
_UNEVEN_FOR_LEAST_SQUARES = 1e5


def unscaled(problem: Problem) -> Iterator[Finding]:
    """Columns of very different spread, in front of a model that minds and has no scaler."""
    data = problem.data
    limits = {}
    for each in problem.plans:
        preparation = each.preparation
        if each.is_function or each.is_pairwise or preparation.scaled or scales_input(each.model):
            continue
        if own_steps(each.model) or uses_names([each.model]) or preparation.reader.form == "series":
            continue
        steps = [*first_steps(each.model), each.predictor]
        if any(map(is_scale_sensitive, steps)):
            limits[each.name] = _UNEVEN_SCALES
        elif any(is_a(step, "LinearRegression") for step in steps):
            limits[each.name] = int(_UNEVEN_FOR_LEAST_SQUARES)
    if not limits:
        return
    rows, spreads = sample_rows(len(data)), {}
    for column in data.columns:
        if column.kind is Kind.NUMBER:
            values = column.values[rows][np.isfinite(column.values[rows])]
            # Indicators and near-constant columns are small by nature.
            if len(values) and np.subtract(*np.percentile(values, [75, 25])) > 0:
                spreads[column.name] = values.std()
    if len(spreads) < 2:
        return
    narrow, *_, wide = sorted(spreads, key=spreads.__getitem__)
    ratio = spreads[wide] / spreads[narrow]
    if names := [name for name, limit in limits.items() if ratio > limit]:
        yield Finding(
            "unscaled",
            wide,
            f"{show(wide)} varies {float(f'{ratio:.2g}'):,.0f} times as much as {show(narrow)}, "
            f"and {listing(names, 3)} {'is' if len(names) == 1 else 'are'} sensitive to scale.",
            change={"prepare": True},
        )


def unweighted(problem: Problem) -> Iterator[Finding]:
    if problem.data.weights is None:
        return
    if names := [each.name for each in problem.plans if each.training.weights is None]:
        yield Finding(
            "fit_warning",
            None,
            f"{listing(names)} {'takes' if len(names) == 1 else 'take'} no weights: fitted "
            "without them, but scored with them.",
            "Use a model whose fit has a sample_weight parameter.",
        )


def positive_class(problem: Problem) -> Iterator[Finding]:
    target = problem.data.target
    for plan in problem.plans:
        if (theirs := library_positive(plan)) is not None:
            other, ours = (show(target.labels(code)) for code in (theirs, 1 - theirs))
            setting = "scale_pos_weight" if boosts_last_class(plan.model) else "scoring"
            yield Finding(
                "positive_class",
                target.name,
                f"The {setting} of {plan.name} takes {other} for the positive class, but the "
                f"scores here take {ours}.",
                f"Pass y == {ours} as the target, or choose {other} with --positive.",
            )
            return


def inner_folds(problem: Problem) -> Iterator[Finding]:
    data = problem.data
    if data.groups is None and data.times is None:
        return
    names = [
        plan.name
        for plan in problem.plans
        if not plan.is_function and splits_in_its_own_way(plan.model)
    ]
    if names:
        role = "time" if data.groups is None else "groups"
        yield Finding(
            "inner_folds",
            None,
            f"Inside {listing(names, 3)}, the training rows are split again in a way that cannot "
            f"be made to respect {role}. The scores are fair, but the model may be poorly tuned.",
            "Tune with GridSearchCV, or calibrate with CalibratedClassifierCV.",
        )
