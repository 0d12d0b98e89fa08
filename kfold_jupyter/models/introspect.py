"""Look inside estimators: their parameters, their parts and what they accept."""

import inspect
from collections.abc import Iterator
from typing import Any

import sklearn
from sklearn.base import clone
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.validation import has_fit_parameter

from ..common.sklearn_compat import defaults
from ..common.types import Estimator
from ..data.target import CLASSIFICATION, REGRESSION
from ..folds.custom import seed_splitter

LIBRARIES = frozenset(["sklearn", "imblearn", "lightgbm", "xgboost"])


def package_of(thing: Any) -> str:
    """The top-level package that defines a class, a function or an object's class."""
    owner = thing if inspect.isclass(thing) or inspect.isroutine(thing) else type(thing)
    return str(getattr(owner, "__module__", "")).partition(".")[0]


def is_patched(estimator: Estimator) -> bool:
    """Whether a scikit-learn estimator's main methods were replaced in this process."""
    if package_of(estimator) != "sklearn":
        return False
    found = (getattr(type(estimator), name, None) for name in ("fit", "fit_transform", "predict"))
    files = (getattr(getattr(m, "__code__", None), "co_filename", "") for m in found if m)
    return not all(file.startswith(sklearn.__path__[0]) for file in files)


def has_parameters(thing: Any) -> bool:
    return hasattr(type(thing), "get_params")


def is_model(thing: Any) -> bool:
    """Whether this is an estimator instance that can predict."""
    if not hasattr(type(thing), "fit"):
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
        if name not in usual or repr(value) != repr(usual[name])
    }


def walk(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Every value nested in `value`, itself first, each with the parameter that holds it."""
    yield name, value
    if has_parameters(value):
        for inner_name, inner in parameters(value).items():
            yield from walk(inner, inner_name)
    elif isinstance(value, list | tuple | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from walk(inner, name)


def seeded_copy(estimator: Estimator, seed: int) -> Estimator:
    copy = clone(estimator, safe=False)
    for _, part in walk(copy):
        if not has_parameters(part):
            seed_splitter(part, seed)
        elif getattr(part, "random_state", 0) is None and "random_state" in parameters(part):
            part.random_state = seed
    return copy


def active_steps(pipeline: Pipeline) -> list[Estimator]:
    return [step for _, step in pipeline.steps if step is not None and not isinstance(step, str)]


def unrolled(model: Estimator) -> list[Estimator]:
    """A pipeline's steps. A subclass, such as imbalanced-learn's, fits in its own way."""
    if type(model) is not Pipeline or model.transform_input or not active_steps(model):
        return [model]
    *steps, last = active_steps(model)
    return [*steps, *unrolled(last)]


def last_step(estimator: Estimator) -> Estimator:
    while isinstance(estimator, Pipeline) and estimator.steps:
        estimator = estimator.steps[-1][1]
    return estimator


def is_search(estimator: Estimator) -> bool:
    return hasattr(type(estimator), "_run_search")


def members(estimator: Estimator) -> list[Estimator]:
    """The estimators to which a search, an ensemble or a union hands its own input."""
    if isinstance(estimator, FeatureUnion):
        inner = [part for _, part in estimator.transformer_list]
    elif package_of(estimator) in LIBRARIES and not isinstance(estimator, Pipeline):
        inner = [part for _, part in getattr(estimator, "estimators", ())]
        inner += [getattr(estimator, name, None) for name in ("estimator", "regressor")]
    else:
        inner = []
    return [part for part in inner if hasattr(part, "fit")]


def first_steps(estimator: Estimator) -> list[Estimator]:
    """The estimators that meet the data first."""
    if isinstance(estimator, Pipeline):
        return first_steps(active_steps(estimator)[0])
    inner = members(estimator) if hasattr(estimator, "predict") else []
    if isinstance(estimator, FeatureUnion):
        inner = members(estimator)
    return [step for part in inner for step in first_steps(part)] or [estimator]


def input_tag(estimator: Estimator, name: str) -> bool:
    return bool(getattr(getattr(_tags(estimator), "input_tags", None), name, False))


def _tags(estimator: Estimator) -> Any:
    try:
        return estimator.__sklearn_tags__()
    except (AttributeError, TypeError):  # Estimators need not declare tags.
        return None


def task_of(estimator: Estimator) -> str | None:
    step = last_step(estimator)
    kind: Any = getattr(_tags(step), "estimator_type", None) or getattr(
        step, "_estimator_type", None
    )
    return {"classifier": CLASSIFICATION, "regressor": REGRESSION}.get(kind, kind)


def weight_parameter(estimator: Estimator) -> str | None:
    """The keyword of `fit` that carries row weights to the predictor, if there is one."""
    if isinstance(estimator, Pipeline):
        if any(hasattr(step, "fit_resample") for step in active_steps(estimator)):
            return None  # Resampled rows no longer match their weights.
        name, step = estimator.steps[-1]
        inner = weight_parameter(step)
        return inner and f"{name}__{inner}"
    found = {weight_parameter(part) for part in members(estimator)}
    kind = type(estimator).__name__
    if found and (is_search(estimator) or kind == "TransformedTargetRegressor"):
        return found.pop()
    if kind.startswith(("Voting", "Stacking")):
        return "sample_weight" if found == {"sample_weight"} else None
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None
