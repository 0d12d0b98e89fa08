"""Run a cell of models and collect its candidates."""

import ast
import inspect
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from ...common.errors import InputError
from ...models.catalog import CATALOG
from ...models.fingerprint import fingerprint
from ...models.introspect import is_model, walk
from ...models.naming import BASELINE
from ...models.spec import ModelSpec, is_model_function, unnamed_specs
from .source import Cell, writes


def cell_models(cell: Cell, scope: dict[str, Any], local: dict[str, Any]) -> list[ModelSpec]:
    """The models that its expressions give, or else those that it assigns."""
    found: dict[Any, list[ModelSpec]] = {}
    assigned: dict[str, None] = {}
    kept_alive = []  # Keys below hold ids, which must not be used again.
    for statement in cell.statements:
        if not isinstance(statement, ast.Expr):
            code = cell.compile(statement)
            exec(code, scope, local)
            assigned |= dict.fromkeys(writes(code))
            continue
        value = eval(cell.compile_value(statement), scope, local)
        value = list(value) if inspect.isgenerator(value) else value
        if _gives_models(value):
            kept_alive.append(value)
            name = statement.value.id if isinstance(statement.value, ast.Name) else ""
            # Copied now, since a later line may change the estimator.
            found[id(value), fingerprint(value).key] = list(_specs(value, name))
    specs = [spec for each in found.values() for spec in each]
    specs = specs or list(_assigned({n: local[n] for n in assigned if n in local}))
    if not specs:
        raise InputError(
            "The cell gives no model. Write one on a line of its own, such as "
            "RandomForestClassifier(), or write training code that predicts on X_test."
        )
    return specs


def _gives_models(value: Any) -> bool:
    if isinstance(value, Mapping | list | tuple):
        parts = list(value.values() if isinstance(value, Mapping) else value)
        if all(isinstance(part, str) for part in parts):
            return any(part in CATALOG for part in parts)
        return any(not isinstance(part, str) and _gives_models(part) for part in parts)
    if isinstance(value, str):
        return value.isidentifier()  # A misspelt name must be an error, and a docstring not.
    if inspect.isclass(value):
        return hasattr(value, "predict")
    return is_model(value) or is_model_function(value)


def _specs(value: Any, variable: str) -> Iterator[ModelSpec]:
    single = is_model(value) or is_model_function(value)
    for spec in unnamed_specs(value):
        named = single and variable not in ("", BASELINE)
        yield replace(spec, name=variable) if named else spec


def _assigned(values: dict[str, Any]) -> Iterator[ModelSpec]:
    """The estimators that the cell assigns and that are no part of another, else its functions."""
    chosen = {name: value for name, value in values.items() if _models_in(value)}
    listed = {id(m) for value in chosen.values() if not is_model(value) for m in _models_in(value)}
    models = [model for value in chosen.values() for model in _models_in(value)]
    parts = {id(part) for model in models for _, part in list(walk(model))[1:]}
    for name, value in {id(value): (name, value) for name, value in chosen.items()}.values():
        if id(value) not in listed and not parts.issuperset(map(id, _models_in(value))):
            yield from _specs(value, name)
    for name, value in () if chosen else values.items():
        if is_model_function(value) and getattr(value, "__module__", "") == "__main__":
            yield from _specs(value, name)


def _models_in(value: Any) -> list[Any]:
    """An estimator, or the members of a list or dict that holds nothing else."""
    members = list(value.values()) if isinstance(value, Mapping) else value
    members = list(members) if isinstance(members, list | tuple) else [value]
    return members if all(map(is_model, members)) else []
