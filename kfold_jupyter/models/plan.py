"""A model matched to the data: seeded, with its columns and its preparation."""

import inspect
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline

from ..common.errors import InputError
from ..common.types import Estimator
from ..data import readers
from ..data.dataset import Dataset, no_features
from ..preparation.plan import Needs, Preparation, plan_preparation
from ..preparation.reader import Reader
from . import model_inputs
from .catalog import CATALOG, behind_scaler, catalog_model
from .fingerprint import Signature, signature
from .function_model import as_estimator
from .introspect import first_steps, input_tag, last_step, seeded_copy, weight_parameter
from .spec import ModelSpec
from .wrappers import CodedLabels, needs_codes


@dataclass(frozen=True, eq=False)
class FitPlan:
    spec: ModelSpec
    model: Any
    columns: list[Any]
    form: str = "frame"  # As in `readers.select`.
    preparation: Preparation | None = None
    coded: bool = False
    pairwise: bool = False

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def is_function(self) -> bool:
        return not hasattr(self.model, "fit")

    @cached_property
    def signature(self) -> Signature:
        return signature(self.model)

    @property
    def takes_weights(self) -> bool:
        if self.is_function:
            return "sample_weight" in inspect.signature(self.model).parameters
        return weight_parameter(self.model) is not None

    @property
    def gives_scores(self) -> bool:
        final = last_step(self.model)
        return hasattr(final, "predict_proba") or hasattr(final, "decision_function")

    def front(self, data: Dataset) -> list[tuple[str, Estimator]]:
        """The pipeline steps that lead from raw rows to the model."""
        if self.preparation:
            return self.preparation.transformers()
        table = data.table
        whole = len(self.columns) == len(table.names) and not table.single
        plain_names = len({isinstance(name, str) for name in self.columns}) == 1
        if not table.tabular or (whole and plain_names and self.form != "text"):
            return []
        form = self.form if table.named or self.form == "text" else "array"
        settings = {"columns": self.columns, "form": form}
        return [("select", Reader(readers.select, settings))]

    def standalone(self, data: Dataset) -> Estimator:
        """An unfitted estimator that takes raw rows and labels."""
        model = as_estimator(self.model, data.target) if self.is_function else self.model
        if front := self.front(data):
            model = Pipeline([*front, ("model", model)])
        model = clone(model, safe=False)
        return CodedLabels(model) if self.coded else model


def match_models(
    specs: list[ModelSpec], data: Dataset, seed: int, prepare: bool | str
) -> list[FitPlan]:
    plans: dict[Needs, Preparation] = {}
    return [_match(spec, data, seed, prepare, plans) for spec in specs]


def _match(
    spec: ModelSpec, data: Dataset, seed: int, prepare: bool | str, plans: dict[Needs, Preparation]
) -> FitPlan:
    model, scaled = spec.model, prepare is True
    if from_catalog := isinstance(model, str):
        scaled = scaled or CATALOG[model].scaled
        model = catalog_model(model, data)
    as_passed = "series" if data.table.single and not data.numeric else "frame"
    plan = FitPlan(spec, model, data.features, as_passed)
    own_preparation = plan.is_function
    if not plan.is_function:
        model = seeded_copy(model, seed)
        classes = data.target.classes
        coded = classes is not None and needs_codes(model, classes)
        plan = replace(plan, model=model, coded=coded)
        if any(input_tag(step, "pairwise") for step in first_steps(model)):
            return _pairwise(plan, data)
        if model_inputs.reads_text(model) and data.table.tabular:
            return replace(plan, columns=[model_inputs.text_column(data, spec.name)], form="text")
        own_preparation = model_inputs.prepares_itself(model)
    if kept := model_inputs.asked_for(model, data):
        wanted = {*data.features, *kept}
        plan = replace(plan, columns=[n for n in data.table.names if n in wanted])
    if not plan.columns:
        raise no_features(data)

    if (dimensions := data.table.rows.ndim) > 2 and from_catalog:
        raise InputError(
            f"X has {dimensions} dimensions, and {spec.name} needs rows and columns. Flatten "
            "each row with X.reshape(len(X), -1)."
        )
    asked = prepare is True
    if data.table.tabular and prepare is not False and (asked or not own_preparation):
        if not data.finite:
            model_inputs.refuse_infinities(data)
        ready = data.finite or (data.numeric and model_inputs.takes_missing(model))
        if own_preparation and not plan.is_function and _may_use_names(plan):
            return plan  # Encoding would take away the columns that it picks.
        if not ready or (asked and not from_catalog):
            # Only ridge's penalty keeps a slope that rests on a few outliers in check.
            tails = from_catalog and type(model).__name__ == "Ridge"
            needs = replace(model_inputs.needs_of(model, scaled), tails=tails)
            if needs not in plans:
                plans[needs] = plan_preparation(data, needs, seed)
            return replace(plan, preparation=plans[needs], form="array")
    if scaled and not own_preparation:
        plan = replace(plan, model=behind_scaler(model, data.is_sparse))
    if data.numeric and not kept and not _may_use_names(plan):
        return replace(plan, form="array")
    return plan


def _may_use_names(plan: FitPlan) -> bool:
    if plan.is_function or not plan.signature.library_only:
        return True
    return model_inputs.uses_names(plan.model)


def _pairwise(plan: FitPlan, data: Dataset) -> FitPlan:
    if len(data.features) != len(data.given):
        raise InputError(
            f"{plan.name} takes a precomputed kernel or distances, so X must be square, but "
            f"it is {len(data.given):,} by {len(data.features):,}. Pass the full matrix."
        )
    columns = [data.features[position] for position in data.positions]
    return replace(plan, columns=columns, form="array", pairwise=True)
