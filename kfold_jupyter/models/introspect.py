"""Look inside estimators: their parameters and their parts."""

import copy
import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import FeatureUnion, Pipeline

from ..common.sklearn_compat import clones_plainly, defaults, estimator_type, tags_of
from ..common.types import CLASSIFICATION, REGRESSION, Estimator

LIBRARIES = frozenset(["sklearn", "imblearn", "lightgbm", "xgboost", "catboost"])


def package_of(thing: Any) -> str:
    """The top-level package that defines a class, a function or an object's class."""
    owner = thing if inspect.isclass(thing) or inspect.isroutine(thing) else type(thing)
    return str(getattr(owner, "__module__", "")).partition(".")[0]


def is_a(thing: Any, *names: str) -> bool:
    """Whether it is of one of these library classes, without importing them."""
    return not _library_names(type(thing)).isdisjoint(names)  # type: ignore[arg-type]


@lru_cache(maxsize=512)
def library_bases(kind: type) -> tuple[type, ...]:
    return tuple(base for base in kind.__mro__ if package_of(base) in LIBRARIES)


@lru_cache(maxsize=512)
def _library_names(kind: type) -> frozenset[str]:
    return frozenset(base.__name__ for base in library_bases(kind))


def has_parameters(thing: Any) -> bool:
    return hasattr(type(thing), "get_params")


def is_estimator(thing: Any) -> bool:
    return hasattr(type(thing), "fit")


def is_model(thing: Any) -> bool:
    """Whether this is an estimator instance that can predict."""
    if not is_estimator(thing):
        return False
    return hasattr(thing, "predict") or hasattr(type(last_step(thing)), "predict")


def parameters(estimator: Estimator) -> dict[str, Any]:
    if package_of(estimator) == "sklearn":  # get_params inspects the signature anew on every call.
        return {name: getattr(estimator, name) for name in defaults(type(estimator))}
    return dict(estimator.get_params(deep=False))


def changed_parameters(estimator: Estimator) -> dict[str, Any]:
    if not has_parameters(estimator):
        return {}
    usual: dict[str, Any] = {}
    for kind in reversed(type(estimator).__mro__[:-1]):  # XGBoost spreads them over its bases.
        usual |= defaults(kind)
    return {
        name: value
        for name, value in parameters(estimator).items()
        if name not in usual or not _is_same(value, usual[name])
    }


def _is_same(value: Any, usual: Any) -> bool:
    # By repr, since arrays have no truth value. That is slow, so the type is compared first.
    return value is usual or (type(value) is type(usual) and repr(value) == repr(usual))


def walk(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Every value nested in `value`, itself first, each with the parameter that holds it."""
    yield name, value
    if has_parameters(value):
        for inner_name, inner in parameters(value).items():
            yield from walk(inner, inner_name)
    elif isinstance(value, list | tuple | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from walk(inner, name)


def children(value: Any) -> list[Any]:
    """The estimators that are fitted as parts of this one, or that this container holds."""
    if is_a(value, "FrozenEstimator"):
        return []
    if has_parameters(value):
        value = parameters(value)
    if not isinstance(value, list | tuple | dict):
        return []
    found = []
    for inner in value.values() if isinstance(value, dict) else value:
        if is_estimator(inner):
            found.append(inner)
        elif isinstance(inner, list | tuple | dict):
            found += children(inner)
    return found


def parts_of(estimator: Estimator) -> list[Estimator]:
    """The estimator, and all that are fitted inside it at any depth."""
    return [estimator, *(part for child in children(estimator) for part in parts_of(child))]


def unfitted_copy(estimator: Estimator) -> Any:
    """A clone that shares nothing with the original, so that either may be changed."""
    try:
        duplicate = clone(estimator, safe=False)
    except RuntimeError:  # CatBoost copies the lists that it is given, which `clone` refuses.
        duplicate = copy.deepcopy(estimator)
        for part in parts_of(duplicate):
            if package_of(part) == "catboost":
                settings = vars(part)["_init_params"]
                settings |= {k: tuple(v) for k, v in settings.items() if isinstance(v, list)}
        duplicate = clone(duplicate, safe=False)
    if not all(map(clones_plainly, parts_of(duplicate))):
        with suppress(TypeError):  # What cannot be copied is shared, as scikit-learn would.
            return copy.deepcopy(duplicate)
    return duplicate


def active_steps(pipeline: Pipeline) -> list[Estimator]:
    return [step for _, step in pipeline.steps if step is not None and not isinstance(step, str)]


def unrolled(model: Estimator) -> list[Estimator]:
    """A pipeline's steps. A subclass, such as imbalanced-learn's, fits in its own way."""
    if type(model) is not Pipeline or not active_steps(model):
        return [model]
    *steps, last = active_steps(model)
    return [*steps, *unrolled(last)]


def last_step(estimator: Estimator) -> Estimator:
    while isinstance(estimator, Pipeline) and estimator.steps:
        estimator = estimator.steps[-1][1]
    return estimator


def members(estimator: Estimator) -> list[Estimator]:
    """The estimators to which a search, an ensemble or a union hands its own input."""
    if isinstance(estimator, FeatureUnion):
        inner = [part for _, part in estimator.transformer_list]
    elif package_of(estimator) in LIBRARIES and not isinstance(estimator, Pipeline):
        found = vars(estimator)
        inner = [part for _, part in found.get("estimators", ())]
        inner += [found.get(name) for name in ("estimator", "regressor")]
    else:
        inner = []
    return [part for part in inner if is_estimator(part)]


def input_tag(estimator: Estimator, name: str) -> bool:
    return bool(getattr(getattr(tags_of(estimator), "input_tags", None), name, False))


def task_of(estimator: Estimator) -> str | None:
    kind = estimator_type(last_step(estimator))
    task: str | None = {"classifier": CLASSIFICATION, "regressor": REGRESSION}.get(kind, kind)
    return task


def map_scorers(change: Callable[[Any], Any], scoring: Any) -> Any:
    """Apply `change` to each scorer of a `scoring` parameter. Several come back as a dict."""
    if isinstance(scoring, list | tuple | set):
        scoring = {name: name for name in scoring}
    if isinstance(scoring, dict):
        return {name: map_scorers(change, each) for name, each in scoring.items()}
    return change(scoring)
