"""Cut plans into stages that models can share, and find the quickest form of their rows.

Nothing here decides what a model gets. Each choice gives the same fit as the plan itself.
"""

from collections.abc import Callable, Hashable, Iterable
from functools import cache, partial
from typing import Any

import numpy as np
import sklearn

from ..common.generators import Generators
from ..common.types import Rows
from ..data.dataset import Dataset
from ..models import traits
from ..models.introspect import is_a, unrolled
from ..models.plan import FitPlan
from ..preparation.plan import Preparation
from ..problem.problem import Problem
from .chains import Front, final_shortcut, stage_of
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
        self._fronts: dict[Hashable, Front | None] = {}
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
        if stages and (front := self._front(stages[0], preparation)):
            stages[0], key = front.stage, (id(preparation.reader), front.key)
            source = self._source(key, lambda: front.read(preparation.read(self._data)))
        elif self._takes_array(plan):
            source = self._source(tuple(plan.columns), partial(_array, self._data, plan.columns))
        else:
            source = self._source(id(preparation.reader), partial(preparation.read, self._data))
        shortcut = final_shortcut(final, training)
        return Chain(source, stages, final, training, plan.is_pairwise, shortcut, plan.spec.output)

    def _stage(self, estimator: Any, plan: FitPlan) -> Stage:
        target = plan.training.target
        if (seen := (id(estimator), id(target))) not in self._stages:
            self._stages[seen] = stage_of(estimator, target)
        return self._stages[seen]

    def _front(self, stage: Stage, preparation: Preparation) -> Front | None:
        reader = preparation.reader
        if (key := (id(reader), stage.key)) not in self._fronts:
            columns = reader.labels_out if reader.form == "frame" else None
            self._fronts[key] = Front.of(stage, columns)
        return self._fronts[key]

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
