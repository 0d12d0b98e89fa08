"""A problem in the form that is shipped to wherever the fits run."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import sklearn
from sklearn.pipeline import Pipeline

from ..common.types import Array, Estimator, Rows
from ..problem.candidates import Candidate
from ..problem.coded_labels import LABEL_PARAMETERS, CodedLabels, holds_xgboost
from ..problem.dataset import Dataset
from ..problem.estimators import active_steps, home, is_patched, walk
from ..problem.folds import Structure
from ..problem.problem import Problem
from ..problem.signature import signature
from ..problem.splits import Splits
from .encoder import BlockEncoder, block_data
from .shortcuts.table import shortcut_key

# Called with a fitted model that takes raw rows, the test rows, their labels and their positions.
Probe = Callable[[Estimator, Rows, Any, Array], Any]

_NAME_LABELS = ("constant", "pos_label", "scoring", "labels")
_IGNORE_TARGET = (
    *("Scaler", "Imputer", "OneHotEncoder", "OrdinalEncoder", "PolynomialFeatures", "PCA", "SVD"),
    *("Vectorizer", "TfidfTransformer", "ColumnTransformer", "Pipeline", "FeatureUnion"),
    *("SplineTransformer", "QuantileTransformer", "PowerTransformer", "Normalizer"),
)


@dataclass(frozen=True, eq=False)
class Stage:
    """One step of a model. Stages with equal keys behind equal stages are fitted once."""

    estimator: Estimator
    key: Hashable
    takes_codes: bool = False  # Class codes give the same fit as the labels, and are quicker.
    harmless: bool = False  # Known not to change its input.
    flat: bool = False  # Holds no other estimator, so a shallow copy is a clone.


@dataclass(frozen=True, eq=False)
class Route:
    """The way from a source of rows, through stages, to one candidate's predictions."""

    source: Hashable
    stages: list[Stage]
    final: Stage
    target: int = 0
    weighted: bool = False
    pairwise: bool = False
    portable: bool = False
    shortcut: Hashable = None
    patched: bool = False  # A worker would run the original methods instead.

    @property
    def family(self) -> Hashable:
        """Equal for routes that can share work within a fold."""
        shared = self.stages[0].key if self.stages else self.shortcut or id(self)
        return self.source, shared


class Task(NamedTuple):
    fold: int
    routes: tuple[int, ...]


@dataclass(eq=False)
class Job:
    routes: dict[int, Route]
    sources: dict[Hashable, Rows]
    targets: Sequence[Array]
    classes: Array | None
    target_name: Any
    weights: Array | None
    structure: Structure
    splits: Splits
    seed: int
    gap: int
    config: dict[str, Any]
    probe: Probe | None = None
    validated: set[int] = field(default_factory=set)  # Routes whose parameters proved valid.

    @property
    def size(self) -> int:
        """Roughly how many bytes a worker must hold."""
        parts = [p for s in self.sources.values() for p in (s if isinstance(s, list) else [s])]
        return 8 * sum(int(part.size) for part in parts)


def build_job(
    problem: Problem, wanted: list[int], probe: Probe | None, targets: Sequence[Array]
) -> Job:
    """With several `targets`, candidate i learns target i."""
    data = problem.data
    routes, sources = {}, {}
    for number in wanted:
        candidate = problem.candidates[number]
        route = _route(candidate, data, number if targets else 0, whole=probe is not None)
        if route.source not in sources:
            sources[route.source] = data.table.rows if probe else _source(candidate, data)
        routes[number] = route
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


def _source(candidate: Candidate, data: Dataset) -> Rows:
    if candidate.preparation:
        return [block_data(block) for block in candidate.preparation.blocks]
    if candidate.is_function and candidate.form == "frame" and data.table.named:
        return data.table.rows[candidate.columns]
    return data.rows(candidate.columns, candidate.form)


def _route(candidate: Candidate, data: Dataset, target: int, whole: bool) -> Route:
    weighted = data.weights is not None and candidate.takes_weights
    if whole:
        model = candidate.standalone(data)
        return Route("rows", [], Stage(model, id(model)), target, weighted, candidate.pairwise)
    *steps, last = _unroll(candidate.model)
    stages = [_stage(step, target) for step in steps]
    source: Hashable = (candidate.form, tuple(candidate.columns))
    if candidate.preparation:
        source = id(candidate.preparation)
        encoder = BlockEncoder(candidate.preparation)
        learns = any(_uses_target(block.steps) for block in candidate.preparation.blocks)
        stages.insert(0, Stage(encoder, (source, learns and target), True, True, True))
    final = _stage(last, target)
    shortcut = shortcut_key(last) if final.takes_codes or not data.target.n_classes else None
    if candidate.coded and (not final.takes_codes or holds_xgboost(last)):
        final = Stage(CodedLabels(last), final.key, final.takes_codes, final.harmless)
    portable = candidate.signature.portable and not candidate.is_function
    shortcut = shortcut and (shortcut, target)
    patched = any(is_patched(part) for _, part in walk(candidate.model))
    return Route(
        source, stages, final, target, weighted, candidate.pairwise, portable, shortcut, patched
    )


def _unroll(model: Estimator) -> list[Estimator]:
    # A subclass, such as imbalanced-learn's, fits in its own way and stays whole.
    if type(model) is not Pipeline or model.transform_input:
        return [model]
    *steps, last = active_steps(model)
    return [*steps, *_unroll(last)]


def _stage(estimator: Estimator, target: int) -> Stage:
    found = signature(estimator)
    known = found.portable and hasattr(estimator, "fit")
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
        harmless=known and not in_place,
        flat=known
        and home(estimator) == "sklearn"
        and all(value is None or np.isscalar(value) for _, value in values),
    )


def _ignores_labels(scoring: Any) -> bool:
    return isinstance(scoring, str) and scoring in ("accuracy", "roc_auc", "neg_log_loss")


def _tunes_labels(grid: Any) -> bool:
    return isinstance(grid, dict) and any(str(key).endswith(LABEL_PARAMETERS) for key in grid)


def _uses_target(steps: Any) -> bool:
    parts = [part for _, part in walk(steps) if hasattr(part, "fit")]
    return not all(
        home(p) == "sklearn" and type(p).__name__.endswith(_IGNORE_TARGET) for p in parts
    )


def labels_for(job: Job, route: Route, rows: Array, X: Rows, as_codes: bool) -> Any:
    """A fresh copy of the target, as a Series beside a frame."""
    values = job.targets[route.target][rows]
    if as_codes:
        return values
    labels = values if job.classes is None else job.classes[values]
    if isinstance(X, pd.DataFrame | pd.Series) and len(X) == len(labels):
        return pd.Series(labels, index=X.index, name=job.target_name, dtype=labels.dtype)
    return labels
