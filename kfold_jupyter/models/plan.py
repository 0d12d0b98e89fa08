"""The one plan by which a model is run, refitted, studied and printed."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline

from ..common.generators import Generators
from ..common.types import Array, Estimator
from ..data.dataset import Dataset
from ..data.table import take_rows
from ..preparation.plan import KERNEL, Preparation, text_labels
from .fingerprint import Fingerprint, fingerprint
from .function_model import FoldRows, as_estimator, tell_fold
from .introspect import is_estimator, last_step, parts_of
from .spec import ModelSpec
from .training import Training
from .traits import boosts_last_class, label_one_scorers
from .wrappers import CodedLabels, TablePipeline


@dataclass(frozen=True, eq=False)
class FitPlan:
    """Rows pass through `preparation` to `model`, which is fitted as `training` says."""

    spec: ModelSpec
    preparation: Preparation
    model: Any  # A function, or an unfitted estimator with its seeds and its labels' codes.
    training: Training
    seeded: bool = False  # The user left some part of it without a seed.

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def columns(self) -> list[Any]:
        return self.preparation.columns

    @property
    def is_function(self) -> bool:
        return not is_estimator(self.model)

    @property
    def is_pairwise(self) -> bool:
        return self.preparation.key == KERNEL

    @property
    def codes_labels(self) -> bool:
        return any(isinstance(part, CodedLabels) for part in parts_of(self.model))

    @property
    def predictor(self) -> Any:
        """The last step, as the user wrote it."""
        final = last_step(self.model)
        return last_step(final.estimator) if isinstance(final, CodedLabels) else final

    @property
    def gives_scores(self) -> bool:
        return any(hasattr(self.predictor, n) for n in ("predict_proba", "decision_function"))

    @cached_property
    def fingerprint(self) -> Fingerprint:
        return fingerprint(self.model)

    @property
    def library_only(self) -> bool:
        return self.fingerprint.library_only and not self.is_function

    def estimator(self, reads: bool) -> Estimator:
        """An unfitted estimator for raw rows, or without `reads` for rows that are already read."""
        model = self.model
        if self.is_function:
            model = as_estimator(model, self.training.target, self.spec.output)
        reader, encoder = self.preparation.reader, self.preparation.encoder
        reads = reads and not (reader.form == "matrix" and len(self.columns) == reader.width)
        front: list[tuple[str, Any]] = [("read", reader)] if reads else []
        front += [] if encoder is None else [("prepare", encoder)]
        if front:
            steps = model.steps if type(model) is Pipeline else [("model", model)]
            names = text_labels([name for name, _ in [*steps, *front]])[len(steps) :]
            front = [(name, step) for name, (_, step) in zip(names, front, strict=True)]
            model = (TablePipeline if reads else Pipeline)([*front, *steps])
        fresh: Estimator = clone(model, safe=False)
        return fresh

    def fit(self, data: Dataset, rows: Array) -> Estimator:
        model, training = self.estimator(reads=True), self.training
        tell_fold(model, FoldRows(rows))
        with Generators(training.seed).for_own_code():
            training.fit(model, take_rows(data.table.rows, rows), training.labels(rows), rows)
        return model


def library_positive(plan: FitPlan) -> int | None:
    """The class that a model's settings favour or tune for, if it is not the positive one."""
    target = plan.training.target
    if target.positive is None or target.classes is None or plan.is_function:
        return None
    coders = [part for part in parts_of(plan.model) if isinstance(part, CodedLabels)]
    labels = target.classes.tolist()
    coded_one = 0 if coders and coders[0].reverse else 1  # The class that the library sees as 1.
    favoured = [coded_one] if boosts_last_class(plan.model) else []
    for _, sees_codes in label_one_scorers(plan.model):
        favoured.append(
            labels.index(1) if 1 in labels and not (coders or sees_codes) else coded_one
        )
    return next((code for code in favoured if code != target.positive), None)
