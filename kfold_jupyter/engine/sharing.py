"""Plan a job: the stages of each model, and the tables that they start from."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import sklearn

from ..common.types import Array, Estimator, Rows
from ..data.dataset import Dataset
from ..folds.make import Structure
from ..models.fingerprint import signature
from ..models.introspect import is_patched, package_of, unrolled, walk
from ..models.plan import FitPlan
from ..models.wrappers import LABEL_PARAMETERS, CodedLabels, holds_xgboost
from ..problem.problem import Problem
from .column_blocks import column_parts, part_data
from .encoder import BlockEncoder, block_data
from .shortcuts.registry import shortcut_key
from .stacked_columns import StackedColumns
from .tasks import Job, Probe, Route, Stage

_LONG_TABLE = 500_000
_NAME_LABELS = ("constant", "pos_label", "scoring", "labels")
_IGNORE_TARGET = (
    *("Scaler", "Imputer", "OneHotEncoder", "OrdinalEncoder", "PolynomialFeatures", "PCA", "SVD"),
    *("Vectorizer", "TfidfTransformer", "ColumnTransformer", "Pipeline", "FeatureUnion"),
    *("SplineTransformer", "QuantileTransformer", "PowerTransformer", "Normalizer"),
)


def build_job(
    problem: Problem, wanted: list[int], probe: Probe | None, targets: Sequence[Array]
) -> Job:
    """With several `targets`, candidate i learns target i."""
    data = problem.data
    routes: dict[int, Route] = {}
    sources: dict[Hashable, Rows] = {}
    for number in wanted:
        plan = problem.plans[number]
        if probe:
            routes[number], sources["raw rows"] = _whole_route(plan, data), data.table.rows
            continue
        routes[number], read = _route(plan, data, number if targets else 0)
        if routes[number].source not in sources:
            sources[routes[number].source] = read()
    return Job(
        routes,
        sources,
        targets or [data.target.values],
        data.target.classes,
        data.target.name,
        data.weights,
        Structure.of(data),
        problem.splits,
        problem.options.seed,
        problem.options.gap,
        sklearn.get_config(),
        probe,
    )


def _whole_route(plan: FitPlan, data: Dataset) -> Route:
    """A probe needs one fitted model that takes raw rows, so nothing is shared."""
    model = plan.standalone(data)
    return _completed(Route("raw rows", [], Stage(model, id(model))), plan, data)


def _route(plan: FitPlan, data: Dataset, target: int) -> tuple[Route, Callable[[], Rows]]:
    """The route, and a way to read its source."""
    *steps, last = unrolled(plan.model)
    stages = [_stage(step, target) for step in steps]
    source: Hashable = (plan.form, tuple(plan.columns))
    read = partial(_plain_source, plan, data)
    plain_front = (
        stages and stages[0].preserves_input and stages[0].takes_codes and data.table.named
    )
    if preparation := plan.preparation:
        source = preparation.needs
        learns = any(_uses_target(block.steps) for block in preparation.blocks)
        stages.insert(0, Stage(BlockEncoder.of(preparation), learns and target, True, True))
        read = partial(_blocks, block_data, preparation.blocks)
    elif plain_front and (parts := column_parts([*steps, last], plan.columns)):
        source = (source, signature(steps[0]).key)
        encoder = BlockEncoder([inner for inner, _ in parts], steps[0].sparse_threshold)
        stages[0] = replace(stages[0], estimator=encoder)
        read = partial(_blocks, partial(part_data, frame=data.table.rows), parts)
    final = _stage(last, target)
    key = shortcut_key(last) if final.takes_codes or not data.target.n_classes else None
    if plan.coded and (not final.takes_codes or holds_xgboost(last)):
        final = Stage(CodedLabels(last), final.key, final.takes_codes, final.preserves_input)
    route = Route(source, stages, final, target, shortcut=key and (key, target))
    return _completed(route, plan, data), read


def _completed(route: Route, plan: FitPlan, data: Dataset) -> Route:
    return replace(
        route,
        weighted=data.weights is not None and plan.takes_weights,
        pairwise=plan.pairwise,
        library_only=plan.signature.library_only and not plan.is_function,
        patched=any(is_patched(part) for _, part in walk(plan.model)),
    )


def _blocks(read: Callable[[Any], Rows], blocks: Sequence[Any]) -> Rows:
    return [read(block) for block in blocks]


def _plain_source(plan: FitPlan, data: Dataset) -> Rows:
    table = data.table
    if table.named and plan.is_function and plan.form == "frame":
        return table.rows[plan.columns]
    long = table.named and plan.form == "array" and len(data) >= _LONG_TABLE
    if long and all(isinstance(data.dtypes[name], np.dtype) for name in plan.columns):
        return StackedColumns(table.rows, plan.columns)
    return data.rows(plan.columns, plan.form)


def _stage(estimator: Estimator, target: int) -> Stage:
    found = signature(estimator)
    known = found.library_only and hasattr(estimator, "fit")
    values = list(walk(estimator))[1:] if known else []
    names_labels = any(
        (name in LABEL_PARAMETERS and isinstance(value, dict))
        or (name in _NAME_LABELS and value is not None and not _ignores_labels(value))
        or (name in ("param_grid", "param_distributions") and _tunes_labels(value))
        for name, value in values
    )
    in_place = any(name.startswith("copy") and value is False for name, value in values)
    return Stage(
        estimator,
        (found.key, target if target and _uses_target(estimator) else 0),
        takes_codes=known and not names_labels,
        preserves_input=known and not in_place,
        flat=known
        and package_of(estimator) == "sklearn"
        and all(value is None or np.isscalar(value) for _, value in values),
    )


def _ignores_labels(scoring: Any) -> bool:
    return isinstance(scoring, str) and scoring in ("accuracy", "roc_auc", "neg_log_loss")


def _tunes_labels(grid: Any) -> bool:
    return isinstance(grid, dict) and any(str(key).endswith(LABEL_PARAMETERS) for key in grid)


def _uses_target(steps: Any) -> bool:
    parts = [part for _, part in walk(steps) if hasattr(part, "fit")]
    return not all(
        package_of(p) == "sklearn" and type(p).__name__.endswith(_IGNORE_TARGET) for p in parts
    )
