"""Write Python source for estimators and plain values."""

import inspect
import math
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline, make_pipeline

from ...common.sklearn_compat import defaults
from ...data import readers
from ...models.fingerprint import clones_plainly, is_library_name, signature
from ...models.introspect import changed_parameters, has_parameters, package_of

_WIDTH = 76


class UnwritableError(Exception):
    """The value holds user code or state, which has no source of its own."""


class Source:
    """Collects the imports and helper functions that the written values need."""

    def __init__(self) -> None:
        self._imports: dict[str, set[str]] = {}
        self._helpers: dict[str, str] = {}

    def preamble(self) -> str:
        lines = ["from typing import Any", ""] * bool(self._helpers)
        lines += ["import numpy as np", "import pandas as pd", *self.imports()]
        return "\n\n\n".join(["\n".join(lines), *self._helpers.values()])

    def imports(self) -> list[str]:
        return [
            f"from {module} import {', '.join(sorted(names))}"
            for module, names in sorted(self._imports.items())
        ]

    def name(self, thing: Any) -> str:
        """Import a library's class or function, or include one of the column readers."""
        name: str = thing.__name__
        if getattr(thing, "__module__", "") == readers.__name__:
            if name not in self._helpers:
                self._helpers[name] = inspect.getsource(thing).rstrip()
                for used in _names_in(thing.__code__):
                    if inspect.isfunction(helper := vars(readers).get(used)):
                        self.name(helper)
            return name
        if not is_library_name(thing):
            raise UnwritableError(name)
        parts = getattr(thing, "__module__", "numpy").split(".")
        if parts == ["builtins"]:
            return name
        paths = (".".join(parts[:end]) for end in range(1, len(parts) + 1))
        module = next(path for path in paths if vars(sys.modules[path]).get(name) is thing)
        # imbalanced-learn has a Pipeline too.
        alias = f"{parts[0]}_{name}" if name == "Pipeline" and parts[0] != "sklearn" else name
        self._imports.setdefault(module, set()).add(name + f" as {alias}" * (alias != name))
        return alias

    def value(self, thing: Any) -> str:
        if isinstance(thing, np.generic):
            thing = thing.item()
        if isinstance(thing, float) and not math.isfinite(thing):
            return f'float("{thing}")'
        if isinstance(thing, bool | int | float | str | slice | range | None):
            return repr(thing)
        if isinstance(thing, np.dtype):
            return repr(thing.name)
        if isinstance(thing, np.ndarray):
            return f"np.array({self.value(thing.tolist())})"
        if isinstance(thing, list | pd.Index):
            return bracketed("[", map(self.value, thing), "]")
        if isinstance(thing, tuple):
            return bracketed("(", map(self.value, thing), ",)" if len(thing) == 1 else ")")
        if isinstance(thing, dict):
            pairs = (f"{self.value(key)}: {self.value(value)}" for key, value in thing.items())
            return bracketed("{", pairs, "}")
        if inspect.isclass(thing) or inspect.isroutine(thing) or isinstance(thing, np.ufunc):
            return self.name(thing)
        return self._instance(thing)

    def call(self, function: Any, *arguments: Any, **settings: Any) -> str:
        parts = [
            *map(self.value, arguments),
            *(f"{k}={self.value(v)}" for k, v in settings.items()),
        ]
        return bracketed(f"{self.name(function)}(", parts, ")")

    def _instance(self, thing: Any) -> str:
        kind = type(thing)
        if has_parameters(thing) and clones_plainly(thing):
            settings = changed_parameters(thing)
            if kind is Pipeline and _has_usual_names(thing):
                text = self.call(make_pipeline, *(s for _, s in settings.pop("steps")), **settings)
            else:
                text = self.call(kind, **settings)
            if output := getattr(thing, "_sklearn_output_config", None):
                text += f".set_output(transform={output['transform']!r})"
            return text
        if package_of(thing) != "sklearn" or not signature(thing).library_only:
            raise UnwritableError(kind.__name__)
        state = vars(thing) | vars(thing).get("cvargs", {})  # Repeated splitters keep k there.
        return self.call(kind, **{name: state[name] for name in defaults(kind) if name in state})


def _has_usual_names(pipeline: Pipeline) -> bool:
    usual = make_pipeline(*(step for _, step in pipeline.steps))
    return list(usual.named_steps) == list(pipeline.named_steps)


def bracketed(opening: str, parts: Iterable[str], closing: str) -> str:
    parts = list(parts)
    flat = ", ".join(parts)
    if len(opening + flat) <= _WIDTH and "\n" not in flat:
        return opening + flat + closing
    lines, plain = [""], not any(mark in flat for mark in ("(", "[", "=", ": "))
    for part in parts:
        if lines[-1] and not (plain and len(lines[-1] + part) < _WIDTH):
            lines.append("")
        lines[-1] += " " * bool(lines[-1]) + part + ","
    body = "\n".join(lines).replace("\n", "\n    ")
    return f"{opening}\n    {body}\n{closing.lstrip(',')}"


def _names_in(code: Any) -> list[str]:
    inner = [name for part in code.co_consts if inspect.iscode(part) for name in _names_in(part)]
    return [*code.co_names, *inner]
