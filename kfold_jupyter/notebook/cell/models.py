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
from ...models.prefitted import fitted_variables
from ...models.spec import ModelSpec, is_model_function, unnamed_specs
from . import syntax
from .source import Cell, writes

_MAKERS = ("make_pipeline", "grid")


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
        value = eval(cell.compile_value(statement.value), scope, local)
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


def refuse_fitted_models(specs: list[ModelSpec], allowed: list[str]) -> None:
    for spec in specs:
        for name in fitted_variables(spec.model) if is_model_function(spec.model) else ():
            if name not in allowed:
                raise InputError(
                    f"{spec.name or 'A function in the cell'} uses the notebook's fitted {name!r}, "
                    "which may have seen the test rows. Fit it inside the function, on X_train and "
                    f"y_train. For a pretrained model, add --allow {name}."
                )


def looks_like_a_body(cell: Cell, namespace: Mapping[str, Any]) -> bool:
    """Whether lines would be of use only under `%%kfold`, judged without running them."""
    for statement in cell.statements:
        if syntax.fits(statement):
            return True
        value = statement.value if isinstance(statement, ast.Expr) else None
        for part in getattr(value, "elts", None) or getattr(value, "values", [value]):
            is_call = isinstance(part, ast.Call)
            thing = namespace.get(syntax.called(part) if is_call else getattr(part, "id", ""))
            if hasattr(thing, "predict") or (is_call and syntax.called(part) in _MAKERS):
                return True
    return False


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
