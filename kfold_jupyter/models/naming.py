"""Short names for models that the user did not name."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from sklearn.pipeline import Pipeline

from ..common.sklearn_compat import is_search
from ..common.words import show
from .introspect import active_steps, changed_parameters, is_a, last_step, members

BASELINE = "baseline"
_INCIDENTAL = frozenset(["random_state", "n_jobs", "verbose", "verbosity", "max_iter"])
_LONGEST_SETTINGS = 40


def model_names(model: Any) -> Iterator[str]:
    """Names from the shortest to the most telling, which are slow to make and seldom needed."""
    if isinstance(model, str):
        yield model
        return
    if not hasattr(model, "fit"):
        name = getattr(getattr(model, "func", model), "__name__", type(model).__name__)
        yield "function" if name == "<lambda>" else name
        return
    steps = active_steps(model) if isinstance(model, Pipeline) else [model]
    yield _step_name(last_step(model), brief=True)
    yield " + ".join(_step_name(step, brief=True) for step in steps)
    yield " + ".join(_step_name(step, brief=False) for step in steps)


def distinguish(choices: list[Iterator[str]]) -> list[str]:
    """For each series of names, the first that no other model shares."""
    names = longer = [next(each) for each in choices]
    for _ in range(2):
        uses = Counter([*names, BASELINE])
        if len(uses) > len(names):
            break
        longer = [next(each, last) for each, last in zip(choices, longer, strict=True)]
        kinds = Counter(name for name, _ in set(zip(names, longer, strict=True)))
        names = [
            long if uses[name] > 1 and (kinds[name] > 1 or name == BASELINE) else name
            for name, long in zip(names, longer, strict=True)
        ]
    return unique_names(names)


def unique_names(names: list[str]) -> list[str]:
    taken = {BASELINE: None}
    for name in names:
        unique, number = name, 1
        while unique in taken:
            number += 1
            unique = f"{name} #{number}"
        taken[unique] = None
    return list(taken)[1:]


def settings_text(settings: Mapping[str, Any], digits: int = 4) -> str:
    short = [key.rpartition("__")[2] for key in settings]
    keys = short if len(set(short)) == len(short) else list(settings)
    values = (value_text(value, digits) for value in settings.values())
    return ", ".join(f"{key}={value}" for key, value in zip(keys, values, strict=True))


def value_text(value: Any, digits: int = 4) -> str:
    if isinstance(value, float):
        return f"{value:.{digits}g}"
    return (
        _step_name(last_step(value), brief=True)
        if hasattr(value, "fit")
        else show(value, 8 * digits)
    )


def _step_name(step: Any, brief: bool) -> str:
    if is_search(step):
        return f"tuned {_step_name(last_step(step.estimator), brief)}"
    name = re.sub(r"(?<=.)(Classifier|Regressor)$", "", type(step).__name__)
    changed = changed_parameters(step)
    text = settings_text({k: v for k, v in changed.items() if not (brief and k in _INCIDENTAL)})
    return f"{name}({text})" if text and not (brief and len(text) > _LONGEST_SETTINGS) else name


def estimator_name(model: Any) -> str:
    """The class that makes the predictions, inside any pipeline, search or target scaler."""
    final = last_step(model)
    wraps = is_search(final) or is_a(final, "TransformedTargetRegressor")
    return estimator_name(inner[0]) if wraps and (inner := members(final)) else type(final).__name__
