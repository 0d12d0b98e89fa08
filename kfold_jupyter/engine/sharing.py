"""Cut plans into stages that models can share, and find the quickest form of their rows.

Nothing here decides what a model gets. Each choice gives the same fit as the plan itself.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import sklearn

from ..common.generators import Generators
from ..common.types import Rows
from ..data.dataset import Dataset
from ..models import traits
from ..models.fingerprint import fingerprint
from ..models.introspect import is_a, is_estimator, package_of, parameters, parts_of, unrolled
from ..models.patches import is_patched
from ..models.plan import FitPlan
from ..preparation.plan import Preparation
from ..problem.problem import Problem
from .column_blocks import BlockEncoder
from .shortcuts.registry import shortcut_key
from .stacked_columns import StackedColumns
from .tasks import Chain, Job, Measure, Stage

_LONG_TABLE = 500_000


class Sharing:
    """A problem's chains. Each source is read when a job first needs it."""

    def __init__(self, problem: Problem, measures: dict[str, Measure]) -> None:
        self._data, self._measures = problem.data, measures
        self._generators, self._config = Generators(problem.options.seed), sklearn.get_config()
        self._sources: dict[Hashable, Callable[[], Rows]] = {}
        self._stages: dict[Hashable, Stage] = {}
        self._blocks: dict[Hashable, BlockEncoder | None] = {}
        cut = self._whole if measures else self._cut
        self.chains = [cut(plan) for plan in problem.plans]

    def job(self, models: Iterable[int]) -> Job:
        chains = {number: self.chains[number] for number in models}
        sources = {chain.source: self._sources[chain.source]() for chain in chains.values()}
        return Job(chains, sources, self._measures, len(self._data), self._generators, self._config)

    def _source(self, key: Hashable, read: Callable[[], Rows]) -> Hashable:
        if key not in self._sources:
            self._sources[key] = cache(read)
        return key

    def _whole(self, plan: FitPlan) -> Chain:
        """A measure needs the fitted model in one piece: the user's own, if it needs no more."""
        preparation, data = plan.preparation, self._data
        reads = not (preparation.only_picks or plan.is_pairwise)
        rows = partial(data.select, plan.columns) if reads else partial(preparation.read, data)
        model = plan.estimator(reads)
        final = Stage(model, id(model), plan.library_only, draws_in_c=traits.draws_in_c(model))
        source = self._source((id(preparation), reads), rows)
        return Chain(source, [], final, plan.training, plan.is_pairwise)

    def _cut(self, plan: FitPlan) -> Chain:
        preparation, training = plan.preparation, plan.training
        # Metadata routing may send weights to any step.
        steps = [plan.model] if training.routed else unrolled(plan.model)
        if preparation.encoder is not None:
            steps.insert(0, preparation.encoder)
        *stages, final = (self._stage(step, plan) for step in steps)
        if stages and (blocks := self._as_blocks(stages[0], preparation)):
            stages[0] = replace(stages[0], estimator=blocks)
            source = self._source(id(blocks), lambda: blocks.read(preparation.read(self._data)))
        elif self._takes_array(plan):
            source = self._source(tuple(plan.columns), partial(_array, self._data, plan.columns))
        else:
            source = self._source(id(preparation.reader), partial(preparation.read, self._data))
        target = training.target
        key = shortcut_key(final.estimator) if final.library_only and not training.routed else None
        if key and target.n_classes and not traits.sees_only_classes(final.estimator):
            key = None  # Shortcuts work on class codes.
        shortcut = key and (*key, id(target), training.weights is None)
        return Chain(source, stages, final, training, plan.is_pairwise, shortcut, plan.spec.output)

    def _stage(self, estimator: Any, plan: FitPlan) -> Stage:
        target = plan.training.target
        if (seen := (id(estimator), id(target))) in self._stages:
            return self._stages[seen]
        found, parts = fingerprint(estimator), parts_of(estimator)
        known = found.library_only and is_estimator(estimator) and not any(map(is_patched, parts))
        has_text_labels = target.classes is not None and target.classes.dtype == object
        self._stages[seen] = Stage(
            estimator,
            (found.key, id(target) if not known or traits.uses_target(estimator) else None),
            library_only=known,
            takes_codes=known and has_text_labels and traits.sees_only_classes(estimator),
            preserves_input=known and not traits.works_in_place(estimator),
            flat=known
            and package_of(estimator) == "sklearn"
            and all(v is None or np.isscalar(v) for v in parameters(estimator).values()),
            draws_in_c=traits.draws_in_c(estimator),
        )
        return self._stages[seen]

    def _as_blocks(self, front: Stage, preparation: Preparation) -> BlockEncoder | None:
        if not (front.preserves_input and preparation.reader.form == "frame"):
            return None
        assert isinstance(front.key, tuple)
        if (key := (id(preparation.reader), front.key[0])) not in self._blocks:
            self._blocks[key] = BlockEncoder.of(front.estimator, preparation.reader.labels_out)
        return self._blocks[key]

    def _takes_array(self, plan: FitPlan) -> bool:
        """Whether the model gets a frame of numbers, and would make this array of it."""
        preparation, dtypes = plan.preparation, plan.preparation.reader.dtypes
        if preparation.reader.form != "frame" or preparation.changes_values:
            return False
        if not plan.library_only or any(dtype.kind not in "biuf" for dtype in set(dtypes)):
            return False
        # LightGBM rounds an array of whole numbers, but not a frame, to single precision.
        rounds = any(is_a(step, traits.LIGHTGBM) for step in traits.first_steps(plan.model))
        return not (rounds or traits.uses_names([plan.model]))


def _array(data: Dataset, columns: list[Any]) -> Rows:
    long = len(data) >= _LONG_TABLE
    if long and all(isinstance(data.dtypes[name], np.dtype) for name in columns):
        return StackedColumns([data.table.column(name).to_numpy() for name in columns])
    return data.array(columns)
