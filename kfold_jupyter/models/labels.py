"""Fit a classifier's settings to the labels, and code those where it cannot take them."""

import copy
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline

from ..common.errors import InputError
from ..common.sklearn_compat import with_positive_label
from ..common.types import Estimator
from ..data.readers import trimmed
from ..data.target import Target
from . import traits
from .introspect import active_steps, is_a, library_bases, map_scorers, parts_of
from .wrappers import CodedLabels, recode_labels


def for_labels(model: Estimator, target: Target, name: str) -> Estimator:
    """This changes the model in place, and may wrap it."""
    if target.classes is None:
        return model
    labels = target.classes.tolist()
    if "-1" in labels and any(is_a(part, *traits.SEMI_SUPERVISED) for part in parts_of(model)):
        raise InputError(
            f"{name} takes the number -1 for a row without a label, but these labels are text. "
            "Number the classes from 0, and keep -1 for those rows."
        )
    # The labels have lost their stray spaces, so the settings that name them must too.
    label_of = {text: trimmed(text) for text in traits.named_labels(model) if isinstance(text, str)}
    if any(text != label and label in labels for text, label in label_of.items()):
        recode_labels(model, label_of)
    if _needs_codes(model, target):
        model = _wrapped(model, target)
    if target.positive is not None and 1 not in labels:
        _aim_scorers(model, labels[target.positive])
    return model


def _aim_scorers(model: Estimator, positive: Any) -> None:
    """With no label 1, a scoring such as "f1" would be NaN for every candidate."""
    coders = (part for part in parts_of(model) if isinstance(part, CodedLabels))
    coded = {id(part) for coder in coders for part in parts_of(coder)}
    for part, sees_codes in traits.label_one_scorers(model):
        if not (sees_codes or id(part) in coded):
            vars(part)["scoring"] = map_scorers(partial(_aimed, positive=positive), part.scoring)


def _aimed(scoring: Any, positive: Any) -> Any:
    if not traits.scores_label_one(scoring):
        return scoring
    return with_positive_label(get_scorer(scoring), positive)


def _needs_codes(model: Estimator, target: Target) -> bool:
    assert target.classes is not None
    if target.classes.dtype.kind == "f":  # scikit-learn takes fractions for quantities.
        bases = (base for part in parts_of(model) for base in library_bases(type(part)))
        return any("fit" in vars(base) for base in bases) and traits.uses_target(model)
    return traits.gets_labels_as_codes_only(model)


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
    already = np.array_equal(target.labels(np.arange(target.n_classes)), range(target.n_classes))
    return CodedLabels(model, reverse=target.positive == 0 and not already)
