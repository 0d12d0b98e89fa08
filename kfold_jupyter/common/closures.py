"""What a function of the user's refers to, and copies of it that later assignments cannot reach."""

import copy
import dis
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import pairwise
from types import CellType, CodeType, FunctionType
from typing import Any

from .platform import is_installed
from .standalone import PACKAGE

_CUTS = ("<", "<=", ">", ">=", "clip", "round", "rint", "around", "maximum", "minimum")


def is_own_function(thing: Any) -> bool:
    if not isinstance(thing, FunctionType):
        return False
    scope = thing.__globals__
    is_ours = str(scope.get("__name__")).partition(".")[0] == PACKAGE
    return not (is_ours or is_installed(scope.get("__file__")))


def names_in(code: CodeType) -> Iterator[str]:
    """The global and attribute names that code uses, at any depth."""
    yield from code.co_names
    for part in code.co_consts:
        if isinstance(part, CodeType):
            yield from names_in(part)


def uses_in(code: CodeType) -> Iterator[tuple[str, str]]:
    """Each name that code loads, with the attribute that it then takes. Either may be empty."""
    for step, following in pairwise(dis.get_instructions(code)):
        name = step.argval if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_NAME") else ""
        takes = following.opname in ("LOAD_ATTR", "LOAD_METHOD")
        if name or takes:
            yield name, following.argval if takes else ""
    for part in code.co_consts:
        if isinstance(part, CodeType):
            yield from uses_in(part)


def cuts_or_rounds(function: FunctionType, parameter: str) -> bool:
    """Whether it applies a threshold, a limit or rounding straight to one of its parameters."""
    steps = list(dis.get_instructions(function))
    for place, step in enumerate(steps):
        loaded = step.argval if isinstance(step.argval, tuple) else (step.argval,)
        if step.opname.startswith(("LOAD_FAST", "LOAD_DEREF")) and parameter in loaded:
            near = steps[max(0, place - 2) : place + 3]
            if any(each.opname != "LOAD_CONST" and each.argval in _CUTS for each in near):
                return True
    return False


def variables_of(function: FunctionType) -> dict[str, Any]:
    """The globals, enclosing variables and default arguments that a function can read."""
    code, scope = function.__code__, function.__globals__
    found = {name: scope[name] for name in names_in(code) if name in scope}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # Not assigned yet.
            found[name] = cell.cell_contents
    positional = reversed(code.co_varnames[: code.co_argcount])
    defaults = zip(positional, reversed(function.__defaults__ or ()), strict=False)
    return found | dict(defaults) | (function.__kwdefaults__ or {})


class Detacher:
    """Copies functions, each with variables of its own.

    `keep` deals with any other value. With `module`, that includes functions from elsewhere.
    """

    def __init__(self, keep: Callable[[Any], Any] = lambda value: value, module: str = "") -> None:
        self._keep, self._module = keep, module
        self._copies: dict[int, Any] = {}
        self._scopes: dict[int, dict[str, Any]] = {}

    def __call__(self, value: Any) -> Any:
        if id(value) not in self._copies:
            if is_own_function(value) and self._module in ("", value.__module__):
                self._detach(value)
            elif type(value) is partial:
                keywords = {name: self(each) for name, each in value.keywords.items()}
                self._copies[id(value)] = partial(self(value.func), *value.args, **keywords)
            else:
                self._copies[id(value)] = self._keep(value)
        return self._copies[id(value)]

    def _detach(self, function: FunctionType) -> None:
        theirs = function.__globals__
        headers = ("__name__", "__package__", "__file__", "__builtins__")
        scope = self._scopes.setdefault(id(theirs), {n: theirs[n] for n in headers if n in theirs})
        cells = tuple(CellType() for _ in function.__closure__ or ())
        twin = self._copies[id(function)] = FunctionType(function.__code__, scope, closure=cells)
        vars(twin).update(vars(function))
        twin.__name__, twin.__qualname__ = function.__name__, function.__qualname__
        twin.__defaults__ = tuple(map(self, function.__defaults__ or ()))
        twin.__kwdefaults__ = {n: self(v) for n, v in (function.__kwdefaults__ or {}).items()}
        scope |= {n: self(theirs[n]) for n in names_in(function.__code__) if n in theirs}
        for cell, original in zip(cells, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # Not assigned yet.
                cell.cell_contents = self(original.cell_contents)


class Frozen:
    """Calls a function with its variables bound as they were when this was made."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.__wrapped__ = function
        self._twin = Detacher()(function)
        if self._twin is function and hasattr(function, "__dict__"):
            with suppress(TypeError):  # An object with `__call__` keeps its attributes.
                self._twin = copy.copy(function)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._twin(*arguments, **keywords)

    def __getstate__(self) -> dict[str, Any]:
        """`pickle` finds a function by its name, under which there is no twin."""
        import cloudpickle

        try:
            return {**vars(self), "_twin": cloudpickle.dumps(self._twin)}
        except Exception:  # Pickling runs the user's code.
            return {**vars(self), "_twin": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__wrapped__ = state["__wrapped__"]
        self._twin = pickle.loads(state["_twin"]) if state["_twin"] else self.__wrapped__
