"""Code the labels for a classifier that cannot take them as they are."""

import copy
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from ..common.errors import InputError
from ..common.types import Estimator
from ..data.target import Target
from .introspect import active_steps, is_a, library_bases, parts_of
from .traits import SEMI_SUPERVISED, gets_labels_as_codes_only, tunes_for_label_one, uses_target
from .wrappers import CodedLabels


def with_codes_where_needed(model: Estimator, target: Target, name: str) -> Estimator:
    if target.classes is None:
        return model
    if "-1" in target.classes.tolist() and any(is_a(p, *SEMI_SUPERVISED) for p in parts_of(model)):
        raise InputError(
            f"{name} takes the number -1 for a row without a label, but these labels are text. "
            "Number the classes from 0, and keep -1 for those rows."
        )
    return _wrapped(model, target) if _needs_codes(model, target) else model


def _needs_codes(model: Estimator, target: Target) -> bool:
    assert target.classes is not None
    if target.classes.dtype.kind == "f":  # scikit-learn takes fractions for quantities.
        bases = (base for part in parts_of(model) for base in library_bases(type(part)))
        checks = any("fit" in vars(base) for base in bases)
        return checks and uses_target(model)
    lacks_one = target.n_classes == 2 and 1 not in target.classes.tolist()
    return gets_labels_as_codes_only(model) or (lacks_one and tunes_for_label_one(model))


def _wrapped(model: Estimator, target: Target) -> Any:
    """As little of the model as can be, so that earlier steps keep the user's labels."""
    if isinstance(model, Pipeline) and not any(
        _needs_codes(step, target) for step in active_steps(model)[:-1]
    ):
        *steps, (name, last) = model.steps
        pipeline: Any = copy.copy(model)
        pipeline.steps = [*steps, (name, _wrapped(last, target))]
        return pipeline
    # Labels that are codes already mean to the library what they always do.
    already = np.array_equal(
        target.labels(np.arange(target.n_classes)), np.arange(target.n_classes)
    )
    return CodedLabels(model, reverse=target.positive == 0 and not already)
