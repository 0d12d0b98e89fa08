"""Read the `models` argument into named specs."""

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..common.errors import InputError, suggest
from ..common.types import CLASSIFICATION, REGRESSION
from ..common.words import show
from .catalog import CATALOG, quick_names
from .grid import GridKey
from .introspect import is_model, task_of, unfitted_copy
from .naming import BASELINE, distinguish, model_names


@dataclass(frozen=True, eq=False)
class ModelSpec:
    """A catalog name, a function or an unfitted copy of an estimator."""

    name: str
    model: Any
    key: GridKey | None = None  # Its place in a grid.
    output: str | None = None  # Its name among the predictions of a function that gives several.
    colour: int | None = None  # Set by a panel, so that ticking a model recolours no other.

    @property
    def settings(self) -> dict[str, Any]:
        return self.key.settings if self.key else {}

    @property
    def title(self) -> str:
        """The name, after its estimator's if it is only a grid's settings."""
        is_bare = self.key and self.name == self.key
        return (
            f"{next(model_names(self.key.base))} with {self.name}"
            if self.key and is_bare
            else self.name
        )

    @property
    def task(self) -> str | None:
        if isinstance(self.model, str):
            return None if CATALOG[self.model].regressor else CLASSIFICATION
        return task_of(self.model) if hasattr(self.model, "fit") else None


def read_models(models: Any, is_sparse: bool = False) -> list[ModelSpec]:
    found = list(unnamed_specs(quick_names(is_sparse) if models is None else models))
    if not found:
        raise InputError("models is empty. Pass an estimator, a catalog name or a function.")
    found = _with_estimators_named(found)
    choices = [iter([each.name]) if each.name else model_names(each.model) for each in found]
    return [replace(e, name=name) for e, name in zip(found, distinguish(choices), strict=True)]


def with_outputs(
    specs: list[ModelSpec], function: ModelSpec, outputs: list[str]
) -> list[ModelSpec]:
    """With a spec for each of a function's predictions in place of its own."""
    is_only = sum(spec.task is None and not isinstance(spec.model, str) for spec in specs) == 1
    names = (name if is_only else f"{function.name} {name}" for name in outputs)
    parts = [
        ModelSpec(name, function.model, output=key)
        for name, key in zip(names, outputs, strict=True)
    ]
    return [each for spec in specs for each in (parts if spec is function else [spec])]


def _with_estimators_named(specs: list[ModelSpec]) -> list[ModelSpec]:
    """Where grids of several estimators meet, each name starts with its estimator's."""
    bare = {spec: spec.key for spec in specs if spec.key and spec.name == spec.key}
    bases = {key.identity[0]: key.base for key in bare.values()}
    if len(bases) < 2:
        return specs
    name_of = dict(zip(bases, distinguish(list(map(model_names, bases.values()))), strict=True))
    return [
        replace(spec, name=f"{name_of[bare[spec].identity[0]]} {spec.name}")
        if spec in bare
        else spec
        for spec in specs
    ]


def is_model_function(thing: Any) -> bool:
    if not callable(thing) or inspect.isclass(thing) or hasattr(thing, "fit"):
        return False
    try:
        inspect.signature(thing).bind(1, 2, 3)
    except (TypeError, ValueError):
        return False
    return True


def agreed_task(specs: list[ModelSpec], asked: str | None) -> str | None:
    """The task that the option and the estimators call for, if any does."""
    examples = {each.task: each.name for each in reversed(specs) if each.task}
    for task, name in examples.items():
        if task not in (CLASSIFICATION, REGRESSION):
            raise InputError(
                f"{name} is a {task.replace('_', ' ')}, which does not learn from a target. "
                "Pass a classifier or a regressor."
            )
        if asked not in (None, task):
            raise InputError(f"task={asked!r}, but {name} is a model for {task}. Change either.")
    if len(examples) > 1:
        raise InputError(
            f"{examples[CLASSIFICATION]} is a classifier and {examples[REGRESSION]} a regressor, "
            "so their scores cannot be compared. Keep the kind that suits the target."
        )
    return asked or next(iter(examples), None)


def unnamed_specs(models: Any, name: str = "") -> Iterator[ModelSpec]:
    """The models one by one. Only those under a dict's key have a name yet."""
    if isinstance(models, ModelSpec):
        yield models
    elif isinstance(models, Mapping):
        for key, model in models.items():
            if key == BASELINE and not name:
                raise InputError(
                    f"The name {BASELINE!r} belongs to the built-in reference, which is always "
                    "shown. Give your model another name."
                )
            for spec in unnamed_specs(model, f"{name} {key}" if name else str(key)):
                yield replace(spec, key=key) if isinstance(key, GridKey) else spec
    elif isinstance(models, tuple) and _is_named_pair(models):
        yield from unnamed_specs({models[0]: models[1]}, name)
    elif isinstance(models, list | tuple | Iterator):
        for model in models:
            yield from unnamed_specs(model, name)
    else:
        _check(models)
        yield ModelSpec(name, unfitted_copy(models) if is_model(models) else models)


def _is_named_pair(pair: tuple[Any, ...]) -> bool:
    named = len(pair) == 2 and isinstance(pair[0], str) and pair[0] not in CATALOG
    return named and is_model(pair[1])


def _check(model: Any) -> None:
    if isinstance(model, str):
        if model not in CATALOG:
            advice = suggest(model, CATALOG, "catalog's models")
            raise InputError(f"There is no catalog model {show(model)}. {advice}")
    elif inspect.isclass(model):
        raise InputError(
            f"{model.__name__} is a class, not an instance. Add parentheses: {model.__name__}()."
        )
    elif hasattr(model, "shape"):
        raise InputError("models holds data. The order is evaluate(models, X, y).")
    elif hasattr(model, "fit") and not is_model(model):
        raise InputError(
            f"{show(model)} has no predict method. End the pipeline with a classifier or a "
            "regressor."
        )
    elif not is_model(model) and not is_model_function(model):
        raise InputError(
            f"{show(model)} is not a model. Pass an estimator, a catalog name, or a function "
            "f(X_train, y_train, X_test) that returns predictions."
        )
