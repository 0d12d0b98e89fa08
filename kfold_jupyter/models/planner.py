"""Match each model to the data, and make its plan."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import clone

from ..common.generators import Generators
from ..common.isolation import capture_output
from ..common.log import log
from ..common.types import Array, Estimator
from ..data.dataset import Dataset
from ..data.table import take_rows
from ..preparation.plan import KERNEL, Preparation
from .catalog import behind_scaler, catalog_model
from .inner_folds import allow_inner_folds, splits_inside
from .introspect import is_estimator, unfitted_copy
from .labels import for_labels
from .model_inputs import Choice, ModelInputs
from .native import adapt_to_columns
from .plan import FitPlan
from .seeds import give_seeds
from .spec import ModelSpec
from .training import Training
from .traits import own_steps, reads_raw_table
from .weights import WEIGHT, request_weights, route_weights, weight_keyword, withholds_weights

_TRIAL_ROWS, _TRIAL_ROWS_PER_CLASS = 200, 10
# What a trial showed holds for as long as the data do, which in a panel is many runs.
_tried: WeakKeyDictionary[Dataset, dict[Any, tuple[Any, int]]] = WeakKeyDictionary()


def plan_models(
    specs: list[ModelSpec], data: Dataset, seed: int, gap: int, prepare: bool | str
) -> list[FitPlan]:
    planner = _Planner(ModelInputs(data, seed, prepare), gap)
    return [planner.plan(spec) for spec in specs]


@dataclass(frozen=True)
class _Planner:
    inputs: ModelInputs
    gap: int

    def plan(self, spec: ModelSpec) -> FitPlan:
        """The first way of giving a model the table that works. Mostly there is only one."""
        data = self.inputs.data
        model = catalog_model(spec.model, data) if isinstance(spec.model, str) else spec.model
        if hasattr(model, "for_table"):  # A cell of training code, which needs to know the data.
            model = self.inputs.for_table(model)
        choices = self.inputs.choices(spec, model)
        ways = [partial(self._complete, spec, model, choice) for choice in choices]
        # A library model that fails on the raw sample is not given the raw table.
        fallback = 0 if not is_estimator(model) or own_steps(model) else -1
        plan = self._first_working(ways, (id(model), self.inputs.prepare), model, fallback)
        if data.weights is None or plan.is_function or plan.training.weights is not None:
            return plan
        if weight_keyword(plan.model) or not weight_keyword(plan.model, any_keyword=True):
            return plan
        weighted = replace(plan, training=replace(plan.training, weights=data.weights))
        return self._first_working([lambda: weighted, lambda: plan], (id(model), WEIGHT), model, 0)

    def _first_working(
        self, ways: Sequence[Callable[[], FitPlan]], key: Any, model: Any, fallback: int
    ) -> FitPlan:
        """If none works, the small sample may be the cause, and the run will tell."""
        if len(ways) == 1:
            return ways[0]()
        known = _tried.setdefault(self.inputs.data, {})
        if key not in known:
            # The model is kept, so that its id stays its own.
            known[key] = (
                model,
                next((n for n, way in enumerate(ways) if self._works(way)), fallback),
            )
        return ways[known[key][1]]()

    def _works(self, way: Callable[[], FitPlan]) -> bool:
        data = self.inputs.data
        rows = _trial_rows(data)
        try:
            with capture_output(), Generators(0).for_own_code():
                way().fit(data, rows).predict(take_rows(data.table.rows, rows))
        except Exception as error:  # The user's code may raise anything.
            log.debug("A trial fit failed: %r", error)
            return False
        return True

    def _complete(self, spec: ModelSpec, model: Any, choice: Choice) -> FitPlan:
        """Add the seeds, the inner folds, the codes for labels and the weights."""
        data, seed, preparation = self.inputs.data, self.inputs.seed, choice()
        target = data.target
        if not is_estimator(model):
            beside_frame = data.table.named and preparation.encoder is None
            is_category = isinstance(target.examples.dtype, pd.CategoricalDtype)
            container = pd.Series if beside_frame or is_category else np.ndarray
            weights = data.weights if WEIGHT in inspect.signature(model).parameters else None
            training = Training(target, seed, container, data.table.index, weights)
            return FitPlan(spec, preparation, model, training)
        from_catalog = isinstance(spec.model, str)
        model = model if from_catalog else unfitted_copy(model)
        seeded = give_seeds(model, seed, stratify=bool(target.n_classes)) and not from_catalog
        adapt_to_columns(model, preparation)
        unscaled = self.inputs.scales(spec) and not preparation.scaled
        if unscaled and preparation.key != KERNEL and not reads_raw_table(model):
            model = behind_scaler(model, data.is_sparse)
        training = self._with_inner_folds(Training(target, seed), spec, model, preparation)
        model = for_labels(model, target, spec.name)
        if data.weights is not None:
            routed = route_weights(model)
            if routed and preparation.encoder is not None:
                preparation = replace(preparation, encoder=_refusing_weights(preparation.encoder))
            if routed or (weight_keyword(model) and not withholds_weights(model)):
                training = replace(training, weights=data.weights, routed=routed)
        plan = FitPlan(spec, preparation, model, training, seeded)
        if plan.library_only:
            return plan
        own = replace(training, container=target.container, index=data.table.index)
        return replace(plan, training=own)

    def _with_inner_folds(
        self, training: Training, spec: ModelSpec, model: Estimator, preparation: Preparation
    ) -> Training:
        data = self.inputs.data
        if data.groups is None and data.times is None:
            return training
        parts = [part for part in (preparation.encoder, model) if part is not None]
        if not any(map(splits_inside, parts)):
            return training
        for part in parts:
            allow_inner_folds(part, spec.name, "time" if data.groups is None else "groups")
        return replace(training, groups=data.groups, times=data.times, gap=self.gap)


def _refusing_weights(encoder: Estimator) -> Estimator:
    duplicate: Estimator = clone(encoder)
    with config_context(enable_metadata_routing=True):
        request_weights(duplicate, wanted=False)
    return duplicate


def _trial_rows(data: Dataset) -> Array:
    """A sample with every class, and a missing value from each column that has one."""
    rows = np.random.default_rng(0).permutation(len(data))
    picked = [rows[:_TRIAL_ROWS]]
    for code in range(data.target.n_classes):
        picked.append(rows[data.target.values[rows] == code][:_TRIAL_ROWS_PER_CLASS])
    if not data.finite:
        picked += [np.flatnonzero(column.missing)[:1] for column in data.columns]
    return np.unique(np.concatenate(picked))
