"""Findings about the table as it was read."""

from collections.abc import Iterator

import numpy as np

from ..common.words import count, listing, show
from ..data.columns import Column, Kind
from ..data.dataset import LeftOut
from ..data.target import case_variants
from ..problem.problem import Problem
from .finding import Finding

_ENOUGH_GROUPS = 20


def id_column(problem: Problem) -> Iterator[Finding]:
    for name in problem.data.row_ids:
        users = [each.name for each in problem.plans if name in each.columns]
        if users:
            rest = ", and left out for the others" if len(users) < len(problem.plans) else ""
            message = (
                f"{show(name)} is a row ID. It is kept for {listing(users)}, whose code or "
                f"settings may count on it{rest}."
            )
            yield Finding("id_column", name, message, "If they do not, leave it out with drop.")
        else:
            message = f"{show(name)} is a row ID and is left out."
            yield Finding(
                "id_column", name, message, "To use it, rename it or name it in a pipeline."
            )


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
        name = next((name for name, role in data.left_out.items() if role is LeftOut.GROUPS), None)
        message = f"With only {data.n_groups} groups, the intervals can be too narrow."
        yield Finding("few_groups", name, message, f"Collect {_ENOUGH_GROUPS} groups or more.")


def numbers_as_text(problem: Problem) -> Iterator[Finding]:
    data, target = problem.data, problem.data.target
    prepared = any(each.preparation.changes_values for each in problem.plans)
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
