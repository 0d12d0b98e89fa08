"""What the engine may assume of each step of a model."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..common.sklearn_compat import is_search
from ..common.types import Rows
from ..data.target import Target
from ..models import traits
from ..models.fingerprint import fingerprint
from ..models.introspect import is_estimator, package_of, parameters, parts_of
from ..models.patches import is_patched
from ..models.training import Training
from .column_blocks import BlockEncoder
from .shortcuts.registry import shortcut_key
from .tasks import Stage
from .word_counts import tokenised, tokens_key


def stage_of(estimator: Any, target: Target) -> Stage:
    found, parts = fingerprint(estimator), parts_of(estimator)
    known = found.library_only and is_estimator(estimator) and not any(map(is_patched, parts))
    has_text_labels = target.classes is not None and target.classes.dtype == object
    labels = id(target) if not known or traits.uses_target(estimator) else None
    shortcut = shortcut_key(estimator, is_step=True) if known else None
    return Stage(
        estimator,
        (found.key, labels),
        library_only=known,
        takes_codes=known and has_text_labels and traits.sees_only_classes(estimator),
        preserves_input=known and not traits.works_in_place(estimator),
        flat=known
        and package_of(estimator) == "sklearn"
        and all(v is None or np.isscalar(v) for v in parameters(estimator).values()),
        draws_in_c=traits.draws_in_c(estimator),
        proves_itself=known and not any(map(is_search, parts)),
        shortcut=shortcut and (*shortcut, labels),
    )


def final_shortcut(final: Stage, training: Training) -> tuple[Hashable, ...] | None:
    """Shortcuts work on class codes, so the model must not tell those from its labels."""
    target = training.target
    key = shortcut_key(final.estimator) if final.library_only and not training.routed else None
    if key and target.classes is not None and not traits.sees_only_classes(final.estimator):
        are_codes = target.classes.tolist() == list(range(target.n_classes))
        key = key if are_codes and target.classes.dtype.kind in "iu" else None
    return key and (*key, id(target), training.weights is None)


@dataclass(frozen=True)
class Front:
    """A first stage, part of whose work `read` does once for all folds."""

    key: Hashable
    stage: Stage
    read: Callable[[Rows], Rows]

    @classmethod
    def of(cls, stage: Stage, columns: list[Any] | None) -> "Front | None":
        """`columns` are those of the frame that the stage gets, if it gets one."""
        if not stage.preserves_input:
            return None
        if columns is None:
            key = tokens_key(stage.estimator)
            return cls(key, stage, partial(tokenised, stage.estimator)) if key else None
        blocks = BlockEncoder.of(stage.estimator, columns)
        assert isinstance(stage.key, tuple)
        return cls(stage.key[0], replace(stage, estimator=blocks), blocks.read) if blocks else None
