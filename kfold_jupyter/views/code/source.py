"""Write Python source for estimators and plain values."""

import inspect
import math
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from textwrap import indent
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import config_context
from sklearn.metrics import make_scorer
from sklearn.pipeline import Pipeline, make_pipeline

from ...common.sklearn_compat import (
    ScorerParts,
    clones_plainly,
    defaults,
    output_format,
    requests_of,
    scorer_parts,
)
from ...common.standalone import PACKAGE, Bundle
from ...models.fingerprint import fingerprint, is_library_name
from ...models.introspect import changed_parameters, has_parameters, package_of

_WIDTH = 76


class UnwritableError(Exception):
    """The value holds user code or state, which has no source of its own."""


class Verbatim(str):
    """Source that is already written."""


@dataclass
class Source(Bundle):
    """Collects the imports and the helpers of ours that the written values need."""

    sets_requests: bool = False
    own_names: dict[str, None] = field(default_factory=dict)  # The notebook's, which it uses.

    def __post_init__(self) -> None:
        self.modules |= {"numpy as np", "pandas as pd"}

    def name(self, thing: Any) -> str:
        """Import a library's class or function, or include one of ours."""
        name: str = getattr(thing, "__name__", type(thing).__name__)
        if package_of(thing) == PACKAGE:
            self.include(thing.__module__, name)
            return name
        if vars(sys.modules["__main__"]).get(name) is thing and package_of(thing) == "__main__":
            self.own_names[name] = None
            return name
        if not is_library_name(thing):
            raise UnwritableError(name)
        parts = getattr(thing, "__module__", "numpy").split(".")
        if parts == ["builtins"]:
            return name
        paths = (".".join(parts[:end]) for end in range(1, len(parts) + 1))
        module = next(path for path in paths if vars(sys.modules[path]).get(name) is thing)
        # imbalanced-learn has a Pipeline too.
        if name == "Pipeline" and parts[0] != "sklearn":
            self.names.setdefault(module, set()).add(f"{name} as {parts[0]}_{name}")
            return f"{parts[0]}_{name}"
        self.names.setdefault(module, set()).add(name)
        return name

    def value(self, thing: Any) -> str:
        """An expression that rebuilds the value."""
        if isinstance(thing, Verbatim):
            return str(thing)
        if isinstance(thing, np.generic):
            thing = thing.item()
        if isinstance(thing, float) and not math.isfinite(thing):
            return f'float("{thing}")'
        if isinstance(thing, bool | int | float | str | slice | range | None):
            return repr(thing)
        if isinstance(thing, np.dtype):
            return repr(thing.name)
        if isinstance(thing, np.ndarray):
            dtype = ", dtype='float32'" if thing.dtype == np.float32 else ""
            return f"np.array({self.value(thing.tolist())}{dtype})"
        if isinstance(thing, list | pd.Index):
            return bracketed("[", map(self.value, thing), "]")
        if isinstance(thing, tuple):
            return bracketed("(", map(self.value, thing), ",)" if len(thing) == 1 else ")")
        if isinstance(thing, dict):
            pairs = (f"{self.value(key)}: {self.value(value)}" for key, value in thing.items())
            return bracketed("{", pairs, "}")
        if isinstance(thing, partial):
            self.names.setdefault("functools", set()).add("partial")
            return self.call(Verbatim("partial"), thing.func, *thing.args, **thing.keywords)
        if inspect.isroutine(thing) and getattr(np.random, name := thing.__name__, None) is thing:
            return f"np.random.{name}"
        if inspect.isclass(thing) or inspect.isroutine(thing) or isinstance(thing, np.ufunc):
            return self.name(thing)
        return self._instance(thing) + self._requests(thing)

    def call(self, function: Any, *arguments: Any, **settings: Any) -> str:
        parts = [
            *map(self.value, arguments),
            *(f"{k}={self.value(v)}" for k, v in settings.items()),
        ]
        return bracketed(f"{self.value(function)}(", parts, ")")

    def _instance(self, thing: Any) -> str:
        kind = type(thing)
        if has_parameters(thing) and clones_plainly(thing):
            settings = changed_parameters(thing)
            if kind is Pipeline and _has_usual_names(thing):
                text = self.call(make_pipeline, *(s for _, s in settings.pop("steps")), **settings)
            else:
                text = self.call(kind, **settings)
            output = output_format(thing)
            return f"{text}.set_output(transform={output!r})" if output else text
        if scorer := scorer_parts(thing):
            return self.scorer(scorer)
        if (
            package_of(thing) == "scipy"
            and hasattr(thing, "dist")
            and hasattr(stats, thing.dist.name)
        ):
            self.names.setdefault("scipy", set()).add("stats")
            return self.call(Verbatim(f"stats.{thing.dist.name}"), *thing.args, **thing.kwds)
        if package_of(thing) != "sklearn" or not fingerprint(thing).library_only:
            raise UnwritableError(kind.__name__)
        state = vars(thing) | vars(thing).get("cvargs", {})  # Repeated splitters keep k there.
        return self.call(kind, **{name: state[name] for name in defaults(kind) if name in state})

    def scorer(self, parts: ScorerParts) -> str:
        settings = dict(parts.keywords)
        if parts.responses != ("predict",):
            settings["response_method"] = parts.responses
        if parts.sign < 0:
            settings["greater_is_better"] = False
        return self.call(make_scorer, parts.function, **settings)

    def allowing_requests(self, text: str) -> str:
        """Metadata can be requested only while routing is on."""
        if not self.sets_requests:
            return text
        context = self.call(config_context, enable_metadata_routing=True)
        return f"with {context}:\n{indent(text, '    ')}"

    def _requests(self, thing: Any) -> str:
        calls = [
            self.call(Verbatim(f".set_{method}_request"), **aliases)
            for method, aliases in requests_of(thing).items()
        ]
        self.sets_requests |= bool(calls)
        return "".join(calls)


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
        lines[-1] += (" " if lines[-1] else "") + part + ","
    body = "\n".join(lines).replace("\n", "\n    ")
    return f"{opening}\n    {body}\n{closing.lstrip(',')}"
