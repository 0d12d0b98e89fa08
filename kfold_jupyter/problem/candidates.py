"""A model matched to the data: seeded, with its columns and its preparation."""

import inspect
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline

from ..common.errors import InputError
from ..common.types import Estimator
from . import intake, tidy
from .catalog import CATALOG, behind_scaler, catalog_model
from .coded_labels import CodedLabels, needs_codes
from .dataset import Dataset, no_features
from .estimators import first_steps, input_tag, last_step, seeded_copy, weight_parameter
from .function_model import as_estimator
from .models import Entrant
from .options import Options
from .preparation import Needs, Preparation, plan_preparation
from .reader import Reader
from .signature import Signature, signature


@dataclass(frozen=True, eq=False)
class Candidate:
    entrant: Entrant
    model: Any
    columns: list[Any]
    form: str = "frame"  # As in `tidy.select`.
    preparation: Preparation | None = None
    coded: bool = False
    pairwise: bool = False

    @property
    def name(self) -> str:
        return self.entrant.name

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
        return [("select", Reader(tidy.select, settings))]

    def standalone(self, data: Dataset) -> Estimator:
        """An unfitted estimator that takes raw rows and labels."""
        model = as_estimator(self.model, data.target) if self.is_function else self.model
        if front := self.front(data):
            model = Pipeline([*front, ("model", model)])
        model = clone(model, safe=False)
        return CodedLabels(model) if self.coded else model


def match_models(entrants: list[Entrant], data: Dataset, options: Options) -> list[Candidate]:
    plans: dict[Needs, Preparation] = {}
    return [_match(entrant, data, options, plans) for entrant in entrants]


def _match(
    entrant: Entrant, data: Dataset, options: Options, plans: dict[Needs, Preparation]
) -> Candidate:
    model, scaled = entrant.model, options.prepare is True
    if from_catalog := isinstance(model, str):
        scaled = scaled or CATALOG[model].scaled
        model = catalog_model(model, data)
    as_passed = "series" if data.table.single and not data.numeric else "frame"
    candidate = Candidate(entrant, model, data.features, as_passed)
    own_preparation = candidate.is_function
    if not candidate.is_function:
        model = seeded_copy(model, options.seed)
        classes = data.target.classes
        coded = classes is not None and needs_codes(model, classes)
        candidate = replace(candidate, model=model, coded=coded)
        if any(input_tag(step, "pairwise") for step in first_steps(model)):
            return _pairwise(candidate, data)
        if intake.reads_text(model) and data.table.tabular:
            return replace(candidate, columns=[intake.text_column(data, entrant.name)], form="text")
        own_preparation = intake.prepares_itself(model)
    if kept := intake.asked_for(model, data):
        wanted = {*data.features, *kept}
        candidate = replace(candidate, columns=[n for n in data.table.names if n in wanted])
    if not candidate.columns:
        raise no_features(data)

    if (dimensions := data.table.rows.ndim) > 2 and from_catalog:
        raise InputError(
            f"X has {dimensions} dimensions, and {entrant.name} needs rows and columns. Flatten "
            "each row with X.reshape(len(X), -1)."
        )
    asked = options.prepare is True
    if data.table.tabular and options.prepare is not False and (asked or not own_preparation):
        if not data.finite:
            intake.refuse_infinities(data)
        ready = data.finite or (data.numeric and intake.takes_gaps(model))
        if own_preparation and not candidate.is_function and _may_use_names(candidate):
            return candidate  # Encoding would take away the columns that it picks.
        if not ready or (asked and not from_catalog):
            # Only ridge's penalty keeps a slope that rests on a few outliers in check.
            tails = from_catalog and type(model).__name__ == "Ridge"
            needs = replace(intake.needs_of(model, scaled), tails=tails)
            if needs not in plans:
                plans[needs] = plan_preparation(data, needs, options.seed)
            return replace(candidate, preparation=plans[needs], form="array")
    if scaled and not own_preparation:
        candidate = replace(candidate, model=behind_scaler(model, data.is_sparse))
    if data.numeric and not kept and not _may_use_names(candidate):
        return replace(candidate, form="array")
    return candidate


def _may_use_names(candidate: Candidate) -> bool:
    if candidate.is_function or not candidate.signature.portable:
        return True
    return intake.uses_names(candidate.model)


def _pairwise(candidate: Candidate, data: Dataset) -> Candidate:
    if len(data.features) != len(data.given):
        raise InputError(
            f"{candidate.name} takes a precomputed kernel or distances, so X must be square, but "
            f"it is {len(data.given):,} by {len(data.features):,}. Pass the full matrix."
        )
    columns = [data.features[position] for position in data.positions]
    return replace(candidate, columns=columns, form="array", pairwise=True)
