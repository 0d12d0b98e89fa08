"""Give every splitter inside a model folds that respect groups and time."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from ..common.errors import InputError
from ..common.sklearn_compat import target_encoder_takes_splitter
from ..common.types import Estimator
from ..folds.inner import InnerFolds, inner_folds
from ..preparation.encoders import SplitTargetEncoder
from .introspect import active_steps, children, is_a, parts_of
from .traits import draws_by_target, draws_rows, grids, has_inner_folds, is_sampler, needs_partition


def splits_inside(model: Estimator) -> bool:
    return any(map(has_inner_folds, parts_of(model)))


def allow_inner_folds(model: Estimator, name: str, role: str) -> None:
    """Make a model ready for `set_inner_folds`, or refuse one whose rows cannot be followed."""
    for part in parts_of(model):
        if type(part).__name__ == "TargetEncoder" and not target_encoder_takes_splitter():
            part.__class__ = SplitTargetEncoder
        if is_a(part, "_BaseRidgeCV"):  # Its leave-one-out results go with its own folds.
            part.set_params(store_cv_results=False)
        if tuned := [key for grid in grids(part) for key in grid if key.split("__")[-1] == "cv"]:
            raise InputError(
                f"{name} searches over {tuned[0]!r}, and those inner folds would not respect "
                f"{role}. Take it out of the grid, and set it on the estimator."
            )
        drawer, later = (part, children(part)) if draws_rows(part) else (None, [])
        steps = active_steps(part) if isinstance(part, Pipeline) else []
        for place, step in reversed(list(enumerate(steps))):
            if is_sampler(step) and not draws_by_target(step):
                drawer, later = step, steps[place + 1 :]
        if splitters := [p for each in later for p in parts_of(each) if has_inner_folds(p)]:
            first, second = type(drawer).__name__, type(splitters[0]).__name__
            raise InputError(
                f"In {name}, {first} draws or makes the rows that {second} then splits, so those "
                f"inner folds cannot respect {role}. Do the splitting outside: put {first} and a "
                "plain estimator inside a GridSearchCV, a stack or a calibrator."
            )


def inner_needs(part: Estimator, classify: bool) -> tuple[bool, bool]:
    """Whether its folds are stratified, and whether they must test every row once."""
    return classify and not is_a(part, "TargetEncoder"), needs_partition(part)


def splitter_parameters(model: Estimator) -> dict[str, Estimator] | None:
    """The parts with folds by the name of their `cv`, if each is fitted on the model's own rows."""
    splitting = [part for part in parts_of(model) if has_inner_folds(part)]
    nested = any(splits_inside(child) for part in splitting for child in children(part))
    named = {"cv": model} | {f"{name}__cv": part for name, part in model.get_params().items()}
    found = {name: part for name, part in named.items() if any(part is each for each in splitting)}
    plain = (
        len(found) == len(splitting) and not nested and not any(map(is_sampler, parts_of(model)))
    )
    return found if plain else None


def set_inner_folds(
    model: Estimator, y: Any, groups: Any, times: Any, classify: bool, seed: int, gap: int
) -> None:
    """Replace each `cv` in a model that is about to be fitted on these rows."""
    y = np.ravel(y)
    known = np.unique(y, return_inverse=True)[1] if classify else y
    generator = np.random.default_rng(seed)

    def folds_of(part: Estimator, rows: Any) -> list[Any]:
        its_groups, its_times = (
            None if v is None else np.asarray(v)[rows] for v in (groups, times)
        )
        stratify, partition = inner_needs(part, classify)
        return inner_folds(part.cv, y[rows], its_groups, its_times, stratify, partition, seed, gap)

    def visit(part: Any, row_sets: list[Any]) -> None:
        """`row_sets` holds each set of rows that the part may be fitted on."""
        if has_inner_folds(part):
            cases = [folds_of(part, rows) for rows in row_sets]
            # In a shuffled order, sets of equal size can be told apart by their targets.
            if any(map(splits_inside, children(part))) and (classify or times is None):
                cases = [[(generator.permutation(a), b) for a, b in splits] for splits in cases]
            pairs = list(zip(row_sets, cases, strict=True))
            part.cv = InnerFolds([(known[rows], splits) for rows, splits in pairs], classify)
            row_sets = row_sets + [rows[train] for rows, splits in pairs for train, _ in splits]
        for child in children(part):
            if splits_inside(child):
                visit(child, row_sets)
            if draws_by_target(child):
                drawn = [clone(child).fit_resample(rows[:, None], y[rows]) for rows in row_sets]
                row_sets = [rows.ravel() for rows, _ in drawn]

    visit(model, [np.arange(len(y))])
