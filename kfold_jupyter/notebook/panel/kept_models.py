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
from ...models.introspect import has_parameters, parameters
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


def _twin(value: Any, detach: Detacher) -> Any:
    """A copy whose functions and methods have variables of their own, or else the value itself."""
    if is_own_function(value) or type(value) is partial:
        return detach(value)
    if type(value) in (list, tuple, dict):
        parts = value if type(value) is dict else dict(enumerate(value))
        if not (changed := _twins(parts, detach)):
            return value
        return parts | changed if type(value) is dict else type(value)((parts | changed).values())
    kind = type(value)
    members = {name: member for base in kind.__mro__[::-1] for name, member in vars(base).items()}
    methods = {name: detach(member) for name, member in members.items() if is_own_function(member)}
    changed = _twins(parameters(value), detach) if has_parameters(value) else {}
    with suppress(Exception):  # Copying runs the user's code, and not every class has subclasses.
        if methods or changed:
            twin = copy.copy(value)
            vars(twin).update(changed)
            if methods:
                own = {**methods, "__module__": kind.__module__}
                twin.__class__ = type(kind.__name__, (kind,), own)
            return twin
    return value


def _twins(parts: dict[Any, Any], detach: Detacher) -> dict[Any, Any]:
    """Those of the parts that need one."""
    found = {key: _twin(part, detach) for key, part in parts.items()}
    return {key: twin for key, twin in found.items() if twin is not parts[key]}


def _copied(value: Any) -> Any:
    if isinstance(value, _CHANGED_IN_PLACE) or has_parameters(value):
        with suppress(Exception):  # Copying runs the user's code.
            return copy.deepcopy(value)
    return value
