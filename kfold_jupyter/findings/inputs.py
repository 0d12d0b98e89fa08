"""Findings about the table as it was read."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..common.words import count, listing, show
from ..data.columns import Kind, is_numeric, name_words
from ..data.dataset import LeftOut
from ..data.notation import expression
from ..data.target import case_variants
from ..models.traits import reads_raw_table
from ..problem.problem import Problem
from .evidence import agreement
from .finding import Finding
from .persistence import persistences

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
            renaming = "rename it or " if is_numeric(problem.data.dtypes[name]) else ""
            yield Finding(
                "id_column", name, message, f"To use it, {renaming}name it in a pipeline."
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


def sorted_rows(problem: Problem) -> Iterator[Finding]:
    """Unshuffled folds of a table that is sorted by its target each get a target of their own."""
    data, splits, options = problem.data, problem.splits, problem.options
    unshuffled = not options.shuffle or options.cv is not None
    if (
        not unshuffled
        or data.groups is not None
        or data.times is not None
        or splits.k > len(data) / 4
    ):
        return
    y, rows = data.target.values, splits.tested[: splits.bounds[splits.k]]
    steps = np.diff(y)[np.diff(y) != 0]
    if data.target.n_classes:
        is_sorted = len(steps) < max(2 * data.target.n_classes, len(y) / 100)
    else:
        is_sorted = max((steps > 0).mean(), (steps < 0).mean()) > 0.95
    mixed = np.lexsort((np.random.default_rng(0).random(len(rows)), splits.fold_of[: len(rows)]))
    alike = agreement(data, np.arange(len(y)), rows[mixed[:-1]], rows[mixed[1:]])
    if is_sorted and alike > 0.2 and not any(each.strength for each in persistences(data)):
        what = "class" if data.target.n_classes else "the target"
        change = {"shuffle": True} | ({} if options.cv is None else {"cv": None})
        yield Finding(
            "sorted_rows",
            data.target.name,
            f"The rows are sorted by {what} and not shuffled, so each fold is tested on values "
            "that it has hardly seen, and the scores are far too low.",
            change=change,
        )


def few_groups(problem: Problem) -> Iterator[Finding]:
    data = problem.data
    if 0 < data.n_groups < _ENOUGH_GROUPS:
        name = next((name for name, role in data.left_out.items() if role is LeftOut.GROUPS), None)
        message = f"With only {data.n_groups} groups, the intervals can be too narrow."
        yield Finding("few_groups", name, message, f"Collect {_ENOUGH_GROUPS} groups or more.")


def numbers_as_text(problem: Problem) -> Iterator[Finding]:
    data, target = problem.data, problem.data.target
    prepared = any(each.preparation.changes_values for each in problem.plans)
    steering = [(role, each.read) for role, parts in data.roles.items() for each in parts]
    columns = [*steering, *(("X", column) for column in data.text_columns)]
    notations = {column.name: (role, column.notation) for role, column in columns if column}
    for name, (role, notation) in (notations | {target.name: ("y", target.notation)}).items():
        if notation and notation.is_code:
            yield from _codes_as_numbers(problem, name, notation.remark)
        elif notation and notation.remark:
            raw = not prepared and name in data.features
            message = f"{'The target' if name is None else show(name)} {notation.remark}."
            message += " Your code gets it as text." if raw else ""
            yield Finding("numbers_as_text", name, message, notation.remedy_for(name, role))


def serial_dates(problem: Problem) -> Iterator[Finding]:
    """A spreadsheet's days since 1900 keep their order, but lose their weekdays and seasons."""
    data = problem.data
    for name in data.features if data.table.named else ():
        if "date" in name_words(name) and is_numeric(data.dtypes[name]):
            values = pd.Series(data.column(name).values).dropna()
            if len(values) and values.between(20_000, 60_000).all():
                yield Finding(
                    "numbers_as_text",
                    name,
                    f"{show(name)} holds numbers such as {values.iloc[0]:.0f}, which look like a "
                    "spreadsheet's dates.",
                    f"Convert it with pd.to_datetime({expression(name, 'X')}, unit='D', "
                    "origin='1899-12-30').",
                )


def _codes_as_numbers(problem: Problem, name: Any, remark: str) -> Iterator[Finding]:
    users = [
        plan.name
        for plan in problem.plans
        if name in plan.columns
        and plan.library_only
        and name not in plan.preparation.actions
        and not reads_raw_table(plan.model)
    ]
    if users and problem.options.prepare == "auto":
        message = f"{show(name)} {remark}, which {listing(users, 3)} would take for quantities."
        yield Finding("numbers_as_text", name, message, change={"prepare": True})


def spelling(problem: Problem) -> Iterator[Finding]:
    for role in problem.data.roles.get("groups", []):
        if role.read and len(role.read.levels) > role.values.max() + 1:
            group_of = np.empty(len(role.read.levels), dtype=int)
            group_of[role.read.values] = role.values
            spellings = role.read.levels[group_of == (np.bincount(group_of) > 1).argmax()]
            source = expression(role.read.name, "groups")
            yield Finding(
                "spelling",
                role.read.name,
                f"{listing(map(show, spellings))} count as one group.",
                f"If they differ, pass groups=pd.factorize({source}.astype(str))[0].",
            )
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
