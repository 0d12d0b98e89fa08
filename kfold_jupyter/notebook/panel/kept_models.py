"""A panel's own models as its cell ran them, whatever later cells do to what they read."""

import copy
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...common.closures import Detacher, is_own_function
from ...engine.keys import code_digest
from ...models.introspect import has_parameters, walk
from ...models.spec import ModelSpec

_CHANGED_IN_PLACE = (list, dict, set, np.ndarray, pd.DataFrame, pd.Series)


class KeptModels:
    """The originals serve while nothing has changed, since only they pickle by name."""

    def __init__(self, specs: list[ModelSpec]) -> None:
        self._specs, detach = specs, Detacher(_copied)
        twins = {spec: _twin(spec.model, detach) for spec in specs}
        self._twins = {s: replace(s, model=t) for s, t in twins.items() if t is not s.model}
        self._digests: dict[ModelSpec, str | None] = {}

    def settle(self) -> None:
        """After the first run, since code may change its own variables as it runs."""
        self._digests = {spec: code_digest(spec.model) for spec in self._twins}

    def changed(self) -> list[ModelSpec]:
        known = self._digests.items()
        return [spec for spec, digest in known if digest and digest != code_digest(spec.model)]

    def now(self) -> list[ModelSpec]:
        unsure = [spec for spec, digest in self._digests.items() if digest is None]
        replaced = [*unsure, *self.changed()]
        return [self._twins[spec] if spec in replaced else spec for spec in self._specs]


def _twin(model: Any, detach: Detacher) -> Any:
    """A copy whose functions and methods have variables of their own, if it has any such."""
    twins: dict[int, Any] = {}
    for _, value in walk(model):
        if is_own_function(value) or type(value) is partial:
            twins[id(value)] = detach(value)
        members = {n: v for kind in type(value).__mro__[::-1] for n, v in vars(kind).items()}
        if methods := {n: detach(v) for n, v in members.items() if is_own_function(v)}:
            with suppress(TypeError):  # Not every class can have a subclass.
                twins[id(type(value))] = _subclass(type(value), methods)
    with suppress(Exception):  # Copying runs the user's code.
        return copy.deepcopy(model, twins) if twins else model
    return model


def _subclass(kind: type, methods: dict[str, Any]) -> type:
    return type(kind.__name__, (kind,), {**methods, "__module__": kind.__module__})


def _copied(value: Any) -> Any:
    if isinstance(value, _CHANGED_IN_PLACE) or has_parameters(value):
        with suppress(Exception):  # Copying runs the user's code.
            return copy.deepcopy(value)
    return value
