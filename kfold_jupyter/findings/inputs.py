"""Findings about the table as it was read."""

from collections.abc import Iterator

import numpy as np

from ..common.words import count, listing, show
from ..data.columns import Column, Kind
from ..data.target import case_variants
from ..models.introspect import first_steps, last_step, walk
from ..problem.problem import Problem
from .evidence import sample_rows
from .finding import Finding

_ENOUGH_GROUPS = 20
_UNEVEN_SCALES = 30
_SCALE_SENSITIVE = (
    *("KNeighbors", "RadiusNeighbors", "SVC", "SVR", "NuSV", "LinearSV", "MLP", "SGD", "PCA"),
    *("LogisticRegression", "Perceptron", "Ridge", "Lasso", "ElasticNet", "KernelRidge"),
)
_SCALERS = ("Scaler", "Normalizer", "QuantileTransformer", "PowerTransformer")
# LinearRegression drops directions that are a million times fainter than the strongest.
_UNEVEN_FOR_LEAST_SQUARES = 1e5


def id_column(problem: Problem) -> Iterator[Finding]:
    for name in problem.data.row_ids:
        users = [each.name for each in problem.plans if name in each.columns]
        fate = f"is kept only for {listing(users)}, which asks for it" if users else "is left out"
        message = f"{show(name)} is a row ID and {fate}."
        yield Finding("id_column", name, message, "To use it, rename it or name it in a pipeline.")


def missing_target(problem: Problem) -> Iterator[Finding]:
    data = problem.data
    if missing := len(data.given) - len(data):
        yield Finding(
            "missing_target",
            data.target.name,
            f"{count(missing, 'row')} of {len(data.given):,} "
            f"{'has no target and is' if missing == 1 else 'have no target and are'} left out.",
            "Check that these rows are like the others.",
        )


def rare_class(problem: Problem) -> Iterator[Finding]:
    target, k = (
        problem.data.target,
        0 if problem.splits.leaves_one_out else min(problem.splits.k, 10),
    )
    if not target.n_classes:
        return
    rare = np.flatnonzero(target.class_counts < max(k, 3))
    if len(rare):
        names = listing(
            f"{show(label)} ({count(rows, 'row')})"
            for label, rows in zip(target.labels(rare), target.class_counts[rare], strict=True)
        )
        subject = f"Class {names} is" if len(rare) == 1 else f"Classes {names} are"
        message = f"{subject} too rare to learn and test in every fold."
        yield Finding("rare_class", target.name, message, "Merge rare classes, or add rows.")


def few_groups(problem: Problem) -> Iterator[Finding]:
    data = problem.data
    if 0 < data.n_groups < _ENOUGH_GROUPS:
        name = next((name for name, role in data.left_out.items() if role == "groups"), None)
        message = f"With only {data.n_groups} groups, the intervals can be too narrow."
        yield Finding("few_groups", name, message, f"Collect {_ENOUGH_GROUPS} groups or more.")


def numbers_as_text(problem: Problem) -> Iterator[Finding]:
    data, target = problem.data, problem.data.target
    prepared = any(each.preparation for each in problem.plans)
    columns: list[Column | None] = [*data.roles.values(), *data.text_columns]
    notations = {column.name: column.notation for column in columns if column}
    for name, notation in (notations | {target.name: target.notation}).items():
        if notation and notation.remark:
            raw = not prepared and name in data.features
            message = f"{show(name)} {notation.remark}."
            message += " Your code gets it as text." if raw else ""
            yield Finding("numbers_as_text", name, message, notation.remedy)


def spelling(problem: Problem) -> Iterator[Finding]:
    for column in problem.data.text_columns:
        if column.kind in (Kind.CATEGORY, Kind.MANY_VALUED) and (
            variants := case_variants(column.levels[:20_000])
        ):
            yield Finding(
                "spelling",
                column.name,
                f"In {show(column.name)}, {listing(map(show, variants))} count as different.",
                "If they mean the same, apply .str.lower() first.",
            )


def unscaled(problem: Problem) -> Iterator[Finding]:
    data = problem.data
    limits = {}
    for each in problem.plans:
        scaled = each.preparation and each.preparation.needs.scaled
        if each.is_function or each.pairwise or scaled or each.form != "array":
            continue
        if not any(type(part).__name__.endswith(_SCALERS) for _, part in walk(each.model)):
            kinds = [type(s).__name__ for s in (*first_steps(each.model), last_step(each.model))]
            if any(kind.startswith(_SCALE_SENSITIVE) for kind in kinds):
                limits[each.name] = _UNEVEN_SCALES
            elif "LinearRegression" in kinds:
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
    if names := [each.name for each in problem.plans if not each.takes_weights]:
        yield Finding(
            "fit_warning",
            None,
            f"{listing(names)} {'takes' if len(names) == 1 else 'take'} no weights: fitted "
            "without them, but scored with them.",
            "Use a model whose fit has a sample_weight parameter.",
        )
