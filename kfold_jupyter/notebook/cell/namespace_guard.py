"""Which of the notebook's variables training code may read.

Whatever could have seen the test rows stays out. Only what is known to be harmless gets in.
"""

import copy
import dataclasses
import datetime
import enum
import functools
import inspect
import logging
import numbers
import os
import random
import re
from collections.abc import Iterable, Mapping
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from ...common.closures import Detacher
from ...common.sklearn_compat import clones_plainly
from ...models.introspect import has_parameters, package_of, walk
from ...models.seeds import seeded_copy
from .source import reads

_SETTINGS = (
    *(str, bytes, numbers.Number, np.generic, type(None), range, slice, np.dtype, np.ufunc),
    *(os.PathLike, re.Pattern, enum.Enum, datetime.date, datetime.timedelta, logging.Logger),
    *(random.Random, np.random.Generator, np.random.RandomState, ModuleType),
)
_CONTAINERS = (list, tuple, set, frozenset)
_LONGEST_SETTINGS_LIST = 100
_FEWEST_ROWS = 20


class Gate:
    def __init__(self, namespace: Mapping[str, Any], n_rows: int, allowed: Iterable[str]) -> None:
        self._namespace, self._n_rows, self._allowed = namespace, n_rows, set(allowed)
        self._seen: set[int] = set()

    def objection(self, name: str) -> tuple[str, str] | None:
        """The variable at fault and what it is, or None if `name` may be read."""
        self._seen.clear()
        return self._object_to_variable(name, copied=True)

    def _object_to_variable(self, name: str, copied: bool) -> tuple[str, str] | None:
        if name in self._allowed or name not in self._namespace:
            return None
        return self._object(name, self._namespace[name], copied)

    def _object(self, name: str, value: Any, copied: bool) -> tuple[str, str] | None:
        """`copied` says that the code gets a fresh copy, in which estimators are unfitted."""
        if isinstance(value, _SETTINGS) or id(value) in self._seen:
            return None
        kind = type(value).__name__
        if inspect.isfunction(value) or inspect.isclass(value):
            self._seen.add(id(value))
            return self._object_to_code(name, value)
        if hasattr(value, "fit") and has_parameters(value):
            if not copied:
                return name, f"{kind}, which may be fitted"
            inner = [part for _, part in walk(value)]
            if any(has_parameters(p) and _keeps_its_fit(p) for p in inner):
                return name, f"{kind}, which keeps its fit when cloned"
            code = [type(part) if has_parameters(part) else part for part in inner]
            parts = [part for part in code if callable(part) or hasattr(part, "iloc")]
        elif isinstance(value, (*_CONTAINERS, dict)):
            parts = list(value.values() if isinstance(value, dict) else value)
            worded = all(isinstance(part, str) for part in parts)
            if len(parts) == self._n_rows >= _FEWEST_ROWS or (
                len(parts) > _LONGEST_SETTINGS_LIST
                and not (worded and len(set(parts)) == len(parts))
            ):
                return name, f"{kind} of {len(parts):,} values"
        elif isinstance(value, SimpleNamespace) or dataclasses.is_dataclass(value):
            parts, copied = [getattr(value, key) for key in _fields(value)], False
        elif isinstance(value, functools.partial):
            parts, copied = [value.func, *value.args, *value.keywords.values()], False
        elif inspect.isroutine(value) and hasattr(value, "__self__"):
            parts, copied = [value.__self__], False
        elif _is_library_helper(value):
            return None
        elif hasattr(value, "__wrapped__"):
            parts = [value.__wrapped__]
        else:
            return name, kind
        self._seen.add(id(value))
        return next(filter(None, (self._object(name, part, copied) for part in parts)), None)

    def _object_to_code(self, name: str, value: Any) -> tuple[str, str] | None:
        """Functions and classes from the notebook can reach its variables themselves."""
        if value.__module__ != self._namespace.get("__name__", "__main__"):
            return None
        if inspect.isclass(value):
            members = [v for k, v in vars(value).items() if not k.startswith("_") or callable(v)]
            members = [getattr(m, "__func__", getattr(m, "fget", m)) for m in members]
            held = [m for m in members if not inspect.isdatadescriptor(m) and not _is_descriptor(m)]
            parts, names = [*held, *value.__bases__], []
        else:
            cells = inspect.getclosurevars(value).nonlocals.values()
            parts = [*cells, *(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
            names = reads(value.__code__)
        found = [self._object(name, part, copied=False) for part in parts]
        found += [self._object_to_variable(each, copied=False) for each in names]
        return next(filter(None, found), None)


def _fields(value: Any) -> list[str]:
    if isinstance(value, SimpleNamespace):
        return list(vars(value))
    return [field.name for field in dataclasses.fields(value)]


def _is_descriptor(member: Any) -> bool:
    return not inspect.isfunction(member) and hasattr(type(member), "__get__")


def _keeps_its_fit(estimator: Any) -> bool:
    return type(estimator).__name__ == "FrozenEstimator" or (
        package_of(estimator) == "__main__" and not clones_plainly(estimator)
    )


def _is_library_helper(value: Any) -> bool:
    """Compiled functions, splitters, scorers, kernels and a table's column names."""
    if hasattr(value, "get_level_values"):
        return bool(len(value) <= 10_000 and value.inferred_type == "string")
    if package_of(value) == "sklearn":
        return callable(value) or hasattr(value, "get_n_splits")
    return inspect.isroutine(value) or type(value).__name__ == "_ArrayFunctionDispatcher"


def fresh(value: Any, seed: int) -> Any:
    """A copy for one fold, so that nothing reaches the notebook or the next fold."""
    if hasattr(value, "fit") and has_parameters(value):
        return seeded_copy(value, seed)
    if type(value) in _CONTAINERS:
        return type(value)(fresh(part, seed) for part in value)
    if isinstance(value, dict):
        duplicate = copy.copy(value)
        for key, part in value.items():
            duplicate[key] = fresh(part, seed)
        return duplicate
    if isinstance(value, tuple):
        return type(value)(*(fresh(part, seed) for part in value))
    return value if isinstance(value, ModuleType) or callable(value) else copy.deepcopy(value)


def fresh_scope(variables: dict[str, Any], allowed: dict[str, Any], seed: int) -> dict[str, Any]:
    """The notebook's functions get copies too, so that none remembers an earlier fold."""
    shared = set(map(id, allowed.values()))
    detach = Detacher(
        lambda value: value if id(value) in shared else fresh(value, seed), "__main__"
    )
    return {name: detach(value) for name, value in variables.items()} | allowed
